"""Per-entry scores, and what is known of how they were computed."""

import math
import re
from array import array
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from itertools import accumulate
from typing import Literal, NamedTuple

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted
from mtsig_tui.records import Record
from mtsig_tui.warning import ResultWarning

COMET_SCORE = "comet_score"


METRICX_SCORE = "metricx_score"


PREFERENCE = "preference"


HUMAN_SCORES = ("esa", "mqm", "da", "human", PREFERENCE)


Direction = Literal["higher", "lower"] | None  # Whether higher or lower scores are better.


DIRECTIONS: Mapping[str, Direction] = {"higher": "higher", "lower": "lower"}


_RESEGMENTED = "|reseg:yes"
_CLEANED = "|clean:yes"
_LOG = re.compile(r"cut:([0-9]{1,9})\|failed:([0-9]{1,9})\|flaw:(\w*)\|own:([01])\|judge:(.*)")


class ErrorSpan(NamedTuple):
    """An error that a person or an LLM marked in an output."""

    text: str  # The marked text; "" for an omission, or if only the position is known.
    category: str
    severity: str
    penalty: float | None = None  # The error's penalty, if the entry's score sums penalties.
    start: int = -1
    end: int = -1
    is_utf16: bool = False  # Whether offsets count UTF-16 units, in which an emoji is two.

    def place_in(self, output: str) -> tuple[int, int] | None:
        if self.is_utf16:
            ends = list(accumulate(1 + (ord(character) > 0xFFFF) for character in output))
            return bisect_right(ends, self.start), bisect_right(ends, self.end - 1) + 1
        if self.start >= 0:
            return self.start, self.end
        start = output.find(self.text) if self.text else -1
        return None if start < 0 else (start, start + len(self.text))


class Rating(NamedTuple):
    """One row of a rating campaign, whose files may rate an entry several times."""

    line: str
    rater: str
    ended: float
    score: float
    document: str
    spans: tuple[ErrorSpan, ...]


def is_human(name: str, also: Sequence[str] = ()) -> bool:
    return name.lower() in (*HUMAN_SCORES, *map(str.lower, also))


class ScoringLog(NamedTuple):
    """A record of what happened while a run's entries were scored."""

    n_cut: int = 0
    n_failed: int = 0
    tokens: int = 0
    note: str = ""
    warnings: tuple[ResultWarning, ...] = ()
    is_computed: bool = False  # True if computed from the texts, False if read from a file.
    stored_as: str = ""  # The signature under which the score store keeps the scores.
    flaw: str = ""  # A code for why saved scores got no verdict when they were computed.
    # True if the user chose the metric's name, so that the name does not identify a known metric.
    is_user_named: bool = False
    judge: str = ""  # The LLM that gave the scores.
    sampled_ids: frozenset[str] = frozenset()  # The entries that were scored, if not all were.

    def as_text(self) -> str:
        """Return the fields that a file of scores must keep, as text that `from_text` reads."""
        return (
            f"cut:{self.n_cut}|failed:{self.n_failed}|flaw:{self.flaw}|own:{self.is_user_named:d}|"
            f"judge:{self.judge}"
        )

    @classmethod
    def from_text(cls, text: str) -> "ScoringLog":
        found = _LOG.fullmatch(text.strip())
        if not found:
            raise InputError(
                f"the record of how these scores were computed is damaged: {quoted(text)}. Save "
                "the scores again"
            )
        cut, failed, flaw, user_named, judge = found.groups()
        return cls(int(cut), int(failed), flaw=flaw, is_user_named=user_named == "1", judge=judge)


class Signature(Record):
    """The settings that affect a metric's scores. Its `str` is what a paper should report."""

    settings: str = ""  # The metric's own settings, in sacreBLEU's style.
    tokenizer: str = ""  # `tokenizer` and `model` repeat parts of `settings`, for easy access.
    model: str = ""
    is_resegmented: bool = False
    is_cleaned: bool = False

    def __str__(self) -> str:
        text = self.settings
        if self.is_resegmented:
            text += _RESEGMENTED
        if self.is_cleaned:
            text += _CLEANED
        return text

    def __bool__(self) -> bool:
        return bool(self.settings)

    @classmethod
    def from_a_file(cls, text: str) -> "Signature":
        """Read a signature that a file holds as text."""
        settings = text.removesuffix(_CLEANED).removesuffix(_RESEGMENTED)
        parts = {}
        for part in settings.split("|"):
            key, _, value = part.partition(":")
            parts[key] = value
        marks = text[len(settings) :]
        tokenizer, model = parts.get("tok", ""), parts.get("model", "")
        return cls(settings, tokenizer, model, _RESEGMENTED in marks, _CLEANED in marks)


class Origin(Enum):
    """The reason why a column of numbers is taken for a score."""

    NAMED = auto()  # The user named the column as a score, so it comes first in the result.
    DECLARED = auto()  # The file's format declares it, or it was attached or computed as a score.
    PLUGIN = auto()  # A plugin of the harness gave it.
    FOUND = auto()  # It is a number in a row, and may be no score at all.
    NESTED = auto()  # It is a number below a row's top level, where most are settings.


class ScoreColumn(NamedTuple):
    """One run's values of one score, with all that is known about them."""

    values: Sequence[float]  # NaN where an entry has no score.
    totals: Sequence[float] | None = None  # If the values are hits, what each is out of.
    spans: Sequence[tuple[ErrorSpan, ...]] | None = None
    direction: Direction = None
    signature: Signature = Signature()
    log: ScoringLog | None = None
    origin: Origin = Origin.DECLARED
    spelling: str = ""  # The score's name, capitalised as in its file.

    @property
    def is_declared(self) -> bool:
        return self.origin in (Origin.NAMED, Origin.DECLARED)

    def take(self, rows: Sequence[int | None]) -> "ScoreColumn":
        """Return the column with only these rows, in order. A row of None gets NaN."""

        def pick(numbers: Sequence[float]) -> Sequence[float]:
            return array("d", [math.nan if row is None else numbers[row] for row in rows])

        spans = self.spans and [() if row is None else self.spans[row] for row in rows]
        return self._replace(
            values=pick(self.values), totals=self.totals and pick(self.totals), spans=spans
        )

    def with_record(self, record: "ScoreRecord") -> "ScoreColumn":
        """Return the column with the signature, direction and log that were saved with it."""
        return self._replace(
            signature=Signature.from_a_file(record.signature),
            direction=record.direction or self.direction,
            log=ScoringLog.from_text(record.log) if record.log else self.log,
            origin=self.origin if self.is_declared else Origin.DECLARED,
        )


class ScoreRecord(NamedTuple):
    """The details that mtsig saves beside the scores that it has computed."""

    signature: str
    direction: Direction
    log: str


COST, LATENCY = "cost_usd", "latency_s"  # Fields that a harness records for each entry.
