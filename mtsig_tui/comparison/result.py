"""A finished comparison: all that a table, an export or a saved file holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import combinations

from mtsig_tui.comparison.settings import Settings
from mtsig_tui.errors import InputError
from mtsig_tui.figures import decimals_for
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.runs.model import Origin
from mtsig_tui.stats.methods import ConfidenceInterval, SignificanceResult, difference

RELIABLE_UNITS = 10
Pair = tuple[int, int]


@dataclass(frozen=True)
class Notice:
    """A warning, as data."""

    code: str
    message: str


@dataclass(frozen=True)
class RunInfo:
    run_id: str
    label: str
    n_entries: int
    origin: Origin | None = None


@dataclass(frozen=True)
class PairTest:
    result: SignificanceResult
    detectable_delta: float | None = None
    identical: bool = False  # The runs agree on every entry.

    def mirrored(self) -> "PairTest":
        result = self.result
        # Subtracting from 0.0 negates without ever giving -0.0.
        mirror = replace(
            result,
            system_a_score=result.system_b_score,
            system_b_score=result.system_a_score,
            delta=0.0 - result.delta,
            winner={"A": "B", "B": "A", None: None}[result.winner],
            ci_lower=0.0 - result.ci_upper,
            ci_upper=0.0 - result.ci_lower,
        )
        return replace(self, result=mirror)


@dataclass(frozen=True)
class TopEntry:
    entry_id: str
    favours: str  # "A" or "B"
    delta_change: float  # Δ without this entry, minus Δ.
    source: str
    reference: str
    output_a: str
    output_b: str

    def mirrored(self) -> "TopEntry":
        return replace(
            self,
            favours="B" if self.favours == "A" else "A",
            delta_change=0.0 - self.delta_change,
            output_a=self.output_b,
            output_b=self.output_a,
        )


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Gate:
    """Whether run B, the candidate, may replace run A, the baseline."""

    margin: float | None
    metrics: Mapping[str, Outcome]
    obstacles: tuple[str, ...]  # Why the gate cannot pass, whatever the scores.

    @property
    def outcome(self) -> Outcome:
        outcomes = set(self.metrics.values())
        if Outcome.FAIL in outcomes:
            return Outcome.FAIL
        undecided = self.obstacles or Outcome.UNDECIDED in outcomes
        return Outcome.UNDECIDED if undecided else Outcome.PASS


@dataclass(frozen=True)
class Comparison:
    """Mappings are by metric name, and their tuples follow `runs`. A slice is one of these too."""

    settings: Settings
    runs: tuple[RunInfo, ...]
    n_entries: int
    n_documents: int = 0
    metrics: tuple[MetricInfo, ...] = ()
    primary_name: str | None = None  # By default, the first metric that has a p-value.
    scored_units: Mapping[str, int] = field(default_factory=dict)
    scored_entries: Mapping[str, int] = field(default_factory=dict)
    scores: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    intervals: Mapping[str, tuple[ConfidenceInterval, ...]] = field(default_factory=dict)
    tests: Mapping[Pair, Mapping[str, PairTest]] = field(default_factory=dict)
    slices: Mapping[str, Mapping[str, "Comparison"]] = field(default_factory=dict)
    top_entries: tuple[TopEntry, ...] = ()
    gate: Gate | None = None
    notices: tuple[Notice, ...] = ()
    versions: Mapping[str, str] = field(default_factory=dict)
    computed_by: str | None = None  # The other program, if mtsig did not make these numbers.
    provisional: bool = False

    @property
    def primary(self) -> MetricInfo:
        return primary_of(self.metrics, self.primary_name)

    @property
    def pairs(self) -> list[Pair]:
        return list(combinations(range(len(self.runs)), 2))

    @property
    def baseline(self) -> int | None:
        wanted = self.settings.baseline
        return None if wanted is None else find_run(self.runs, wanted)

    @property
    def shown_pairs(self) -> list[Pair]:
        """Every pair, or each run against the baseline."""
        baseline = self.baseline
        if baseline is None:
            return self.pairs
        return [(run, baseline) for run in range(len(self.runs)) if run != baseline]

    @property
    def n_tests(self) -> int:
        count = sum(len(self.tests_between(*pair)) for pair in self.shown_pairs)
        return count + sum(
            part.n_tests for parts in self.slices.values() for part in parts.values()
        )

    def tests_between(self, one: int, other: int) -> Mapping[str, PairTest]:
        """In these, A is whichever of the two runs comes first."""
        return self.tests.get((min(one, other), max(one, other)), {})

    def test(self, metric: str, a: int = 0, b: int = 1) -> PairTest | None:
        test = self.tests_between(a, b).get(metric)
        return test.mirrored() if test and a > b else test

    def delta(self, metric: str, a: int = 0, b: int = 1) -> float:
        test, scores = self.test(metric, a, b), self.scores[metric]
        return test.result.delta if test else difference(scores[a], scores[b])

    def best_runs(self, metric: MetricInfo) -> set[int]:
        """The runs with the best score; none if all are tied."""
        scores = [metric.sign * score for score in self.scores[metric.name]]
        best = {run for run, score in enumerate(scores) if not difference(score, max(scores))}
        return best if len(best) < len(scores) else set()

    def metric(self, name: str) -> MetricInfo | None:
        return next((metric for metric in self.metrics if metric.name == name), None)

    def folded_metrics(self) -> list[MetricInfo]:
        """Those on which two runs agree on every entry. The primary one always keeps its row."""
        tests = self.tests_between(0, 1)
        same = [m for m in self.metrics if m.name in tests and tests[m.name].identical]
        return [metric for metric in same if metric != self.primary]

    def decimals(self, metric: MetricInfo) -> int:
        return decimals_for(metric.is_rate, self.scores[metric.name])

    def n_scored(self, metric: MetricInfo) -> int:
        """The entries on which the metric has something to score."""
        return self.scored_entries.get(metric.name, self.n_entries)

    def is_unreliable(self, metric: str) -> bool:
        return self.scored_units.get(metric, RELIABLE_UNITS) < RELIABLE_UNITS

    def between(self, a: int, b: int) -> "Comparison":
        """Two of the runs, in this order, from the numbers at hand."""
        tests = {m.name: test for m in self.metrics if (test := self.test(m.name, a, b))}
        is_swap = len(self.runs) == 2
        top = self.top_entries if is_swap else ()
        return replace(
            self,
            settings=replace(self.settings, baseline=None),
            runs=(self.runs[a], self.runs[b]),
            scores={name: (by_run[a], by_run[b]) for name, by_run in self.scores.items()},
            intervals={name: (by_run[a], by_run[b]) for name, by_run in self.intervals.items()},
            tests={(0, 1): tests} if self.tests else {},
            slices={
                name: {value: part.between(a, b) for value, part in parts.items()}
                for name, parts in self.slices.items()
            },
            top_entries=top if a < b else tuple(entry.mirrored() for entry in top),
            gate=self.gate if is_swap and a < b else None,
        )


def primary_of(metrics: Sequence[MetricInfo], name: str | None) -> MetricInfo:
    """The one of that name, or else the first that has a p-value."""
    testable = [metric for metric in metrics if metric.has_p_value] or metrics
    return next((metric for metric in testable if metric.name == name), testable[0])


def find_run(runs: Sequence[RunInfo], wanted: str) -> int:
    """A run by its id, label or path, or by a part of one that only it has."""

    def names(run: RunInfo) -> tuple[str, ...]:
        return run.run_id, run.label, str(run.origin.file.path) if run.origin else ""

    for kind in range(3):
        for index, run in enumerate(runs):
            if names(run)[kind] == wanted:
                return index
    found = [i for i, run in enumerate(runs) if any(wanted in name for name in names(run)[:2])]
    if len(found) == 1:
        return found[0]
    problem = "could be any of" if found else "is none of the runs:"
    candidates = listed((runs[index].label for index in found or range(len(runs))), most=8)
    raise InputError(f"--baseline {quoted(wanted)} {problem} {candidates}")
