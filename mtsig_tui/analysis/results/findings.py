"""The parts of a comparison: a pair's test, a curve, the gate's decision, and so on."""

from collections.abc import Collection, Mapping
from enum import StrEnum

from mtsig_tui.records import Record, field, replace
from mtsig_tui.stats.methods import (
    SignificanceResult,
    mirrored,
)


class Curve(Record):
    """The checkpoints of one training run. Each is given by its position among the systems."""

    name: str
    steps: Mapping[int, int]  # Each checkpoint's training step, from the earliest to the latest.
    best: int | None  # None if the steps get no verdict.
    earliest: int | None  # The first checkpoint that is not significantly worse than the best.


class PairTest(Record):
    result: SignificanceResult
    detectable_delta: float | None = None
    identical: bool = False  # The runs agree on every entry.
    # These two are set only if the test allowed for the variance between training seeds.
    degrees_of_freedom: float | None = None
    training_share: float | None = None  # The seeds' share of the variance of Δ.
    halves: bool = False  # So few units differ that the pair was resampled by halves.

    def mirrored(self) -> "PairTest":
        return replace(self, result=mirrored(self.result))


class TopEntry(Record):
    entry_id: str
    favours: str  # "A" or "B"
    delta_change: float  # Δ without this entry, minus Δ.
    source: str
    reference: str
    output_a: str
    output_b: str
    # The human ratings of A and B, by metric name.
    ratings: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def mirrored(self) -> "TopEntry":
        return replace(
            self,
            favours="B" if self.favours == "A" else "A",
            delta_change=0.0 - self.delta_change,
            output_a=self.output_b,
            output_b=self.output_a,
            ratings={name: (b, a) for name, (a, b) in self.ratings.items()},
        )


class MetricAgreement(Record):
    """How often one metric agrees with human ratings about pairs of systems."""

    pairs: int  # The pairs whose gap in human ratings is not 0.
    same_winner: int
    stars: int  # Pairs on which the metric's interval leaves out 0.
    stars_against: int
    # For each of `stars_against`: the test set, the metric's winner and the raters' winner.
    against: tuple[tuple[str, str, str], ...] = ()


class Agreement(Record):
    human: str
    n_entries: int
    metrics: Mapping[str, MetricAgreement]


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNDECIDED = "undecided"


class BrokenOutputs(Record):
    """The number of broken outputs on each side, and an example that only the candidate broke."""

    baseline: int
    candidate: int
    kind: str  # The commonest fault among those that only the candidate has.
    detail: str
    entry_id: str
    output: str


class Gate(Record):
    """The decision on whether run B, the candidate, may replace run A, the baseline."""

    margin: float | None
    metrics: Mapping[str, Outcome]
    obstacles: tuple[str, ...]  # Why the gate cannot pass, whatever the scores.
    # Overrides of `margin`, by metric name.
    margins: Mapping[str, float | None] = field(default_factory=dict)
    # How many tests were judged together: those without a margin, on this and other test sets.
    n_tests: int = 1
    worst: str | None = None  # The metric of the worst of those tests, if it is on this test set.
    broken: BrokenOutputs | None = None

    @property
    def outcome(self) -> Outcome:
        return worst([*self.metrics.values(), *(Outcome.UNDECIDED for _ in self.obstacles)])

    def margin_of(self, metric: str) -> float | None:
        return self.margins.get(metric, self.margin)


def worst(outcomes: Collection[Outcome]) -> Outcome:
    for outcome in (Outcome.FAIL, Outcome.UNDECIDED):
        if outcome in outcomes:
            return outcome
    return Outcome.PASS


class Wins(Record):
    """The numbers of test sets on which a system beats the baseline, loses, or does neither."""

    better: int
    worse: int
    neither: int
