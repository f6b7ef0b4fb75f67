"""The explanation of the gap between two runs. It describes the gap, and tests no hypothesis."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from mtsig_tui.records import Record, field, replace
from mtsig_tui.stats.methods import SignificanceResult, mirrored

_T = TypeVar("_T")


class Sides(Record, Generic[_T]):
    a: _T
    b: _T

    def mirrored(self) -> "Sides[_T]":
        return Sides(self.b, self.a)


class Bucket(Record):
    """Two runs' word F1 (0 to 100) in one band of word frequency, or their errors of one kind."""

    bucket: str
    n: int  # The number of reference words, or of errors.
    a: float
    b: float
    delta: float
    ci_lower: float
    ci_upper: float

    @property
    def stands_out(self) -> bool:
        return self.ci_lower > 0 or self.ci_upper < 0

    def mirrored(self) -> "Bucket":
        ends = 0.0 - self.ci_upper, 0.0 - self.ci_lower
        return Bucket(self.bucket, self.n, self.b, self.a, 0.0 - self.delta, *ends)


class Phrase(Record):
    """An n-gram of the references, and how often each run matches it."""

    text: str
    favours: str  # "A" or "B"
    a: int
    b: int

    def mirrored(self) -> "Phrase":
        return Phrase(self.text, "B" if self.favours == "A" else "A", self.b, self.a)


class MissedTerm(Record):
    """A term that `n` entries require, and in how many of them each run misses it."""

    source: str
    target: str
    n: int
    a: int
    b: int

    def mirrored(self) -> "MissedTerm":
        return replace(self, a=self.b, b=self.a)


class Why(Record):
    """The explanation of a gap. Without references, it has no lengths, words or phrases."""

    # By kind of fault: the ids of the entries that have it, or the reason it was not checked.
    faults: Mapping[str, Sides[tuple[str, ...]]] = field(default_factory=dict)
    not_checked: Mapping[str, str] = field(default_factory=dict)
    without_faults: SignificanceResult | None = None  # None if no entry is left to test.
    n_without_faults: int = 0
    length_ratio: Sides[float] | None = None
    brevity_penalty: Sides[float] | None = None
    words: tuple[Bucket, ...] = ()
    phrases: tuple[Phrase, ...] = ()
    # The errors by kind, keyed by the metric that marked them.
    errors: Mapping[str, tuple[Bucket, ...]] = field(default_factory=dict)
    # The retests with uniform quotation marks and dashes in which the gap shrank by much.
    without_typography: tuple[SignificanceResult, ...] = ()
    terms: tuple[MissedTerm, ...] = ()

    @property
    def n_faults(self) -> tuple[int, int]:
        """The numbers of broken outputs of A and of B."""
        in_a = {key for ids in self.faults.values() for key in ids.a}
        in_b = {key for ids in self.faults.values() for key in ids.b}
        return len(in_a), len(in_b)

    def mirrored(self) -> "Why":
        phrases = sorted(map(Phrase.mirrored, self.phrases), key=lambda phrase: phrase.favours)
        return replace(
            self,
            faults={kind: ids.mirrored() for kind, ids in self.faults.items()},
            without_faults=self.without_faults and mirrored(self.without_faults),
            length_ratio=self.length_ratio and self.length_ratio.mirrored(),
            brevity_penalty=self.brevity_penalty and self.brevity_penalty.mirrored(),
            words=tuple(map(Bucket.mirrored, self.words)),
            phrases=tuple(phrases),
            terms=tuple(map(MissedTerm.mirrored, self.terms)),
            without_typography=tuple(map(mirrored, self.without_typography)),
            errors={
                name: tuple(map(Bucket.mirrored, parts)) for name, parts in self.errors.items()
            },
        )
