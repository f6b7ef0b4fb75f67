"""A finished comparison: all that a table, an export or a saved file holds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import combinations
from statistics import stdev

from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.why import Why
from mtsig_tui.errors import InputError
from mtsig_tui.figures import decimals_for
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import listed, quoted, suggestion
from mtsig_tui.runs.model import Origin
from mtsig_tui.runs.pairing import consecutive
from mtsig_tui.stats.methods import ConfidenceInterval, SignificanceResult, difference, mirrored

RELIABLE_UNITS = 10
Pair = tuple[int, int]


@dataclass(frozen=True)
class Notice:
    """A warning, as data."""

    code: str
    message: str


@dataclass(frozen=True)
class Repeat:
    label: str
    origin: Origin | None = None


@dataclass(frozen=True)
class RunInfo:
    """A system: one run, or several repeats."""

    run_id: str
    label: str
    n_entries: int
    origin: Origin | None = None
    repeats: tuple[Repeat, ...] = ()  # None, or two or more.

    @property
    def origins(self) -> list[Origin | None]:
        return [repeat.origin for repeat in self.repeats] or [self.origin]


@dataclass(frozen=True)
class PairTest:
    result: SignificanceResult
    detectable_delta: float | None = None
    identical: bool = False  # The runs agree on every entry.
    # Only where the test counted the luck of training too:
    degrees_of_freedom: float | None = None
    training_share: float | None = None  # Of the variance of Δ.

    def mirrored(self) -> "PairTest":
        return replace(self, result=mirrored(self.result))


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
    margins: Mapping[str, float] = field(default_factory=dict)  # Of single metrics.

    @property
    def outcome(self) -> Outcome:
        return worst([*self.metrics.values(), *(Outcome.UNDECIDED for _ in self.obstacles)])

    def margin_of(self, metric: str) -> float | None:
        return self.margins.get(metric, self.margin)


def worst(outcomes: Collection[Outcome]) -> Outcome:
    return next((o for o in (Outcome.FAIL, Outcome.UNDECIDED) if o in outcomes), Outcome.PASS)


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
    repeat_scores: Mapping[str, tuple[tuple[float, ...], ...]] = field(default_factory=dict)
    intervals: Mapping[str, tuple[ConfidenceInterval, ...]] = field(default_factory=dict)
    tests: Mapping[Pair, Mapping[str, PairTest]] = field(default_factory=dict)
    slices: Mapping[str, Mapping[str, "Comparison"]] = field(default_factory=dict)
    top_entries: tuple[TopEntry, ...] = ()
    why: Why | None = None
    gate: Gate | None = None
    notices: tuple[Notice, ...] = ()
    versions: Mapping[str, str] = field(default_factory=dict)
    computed_by: str | None = None  # The other program, if mtsig did not make these numbers.
    saved_notes: tuple[str, ...] | None = None  # A saved file keeps the remarks that it had.
    provisional: bool = False

    @property
    def has_repeats(self) -> bool:
        return any(run.repeats for run in self.runs)

    @cached_property
    def rows(self) -> tuple[range, ...]:
        """Where each system's repeats are, in arrays that have a row for every repeat."""
        return consecutive(len(run.origins) for run in self.runs)

    def position(self, run_id: str | None) -> int | None:
        return next((n for n, run in enumerate(self.runs) if run.run_id == run_id), None)

    def deviation(self, metric: str, run: int) -> float | None:
        """The standard deviation of a system's repeats."""
        if not self.runs[run].repeats:
            return None
        return stdev(self.repeat_scores[metric][run])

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
        top, why = (self.top_entries, self.why) if is_swap else ((), None)
        return replace(
            self,
            settings=replace(self.settings, baseline=None),
            runs=(self.runs[a], self.runs[b]),
            scores={name: (by_run[a], by_run[b]) for name, by_run in self.scores.items()},
            repeat_scores={
                name: (by_run[a], by_run[b]) for name, by_run in self.repeat_scores.items()
            },
            intervals={name: (by_run[a], by_run[b]) for name, by_run in self.intervals.items()},
            tests={(0, 1): tests} if self.tests else {},
            slices={
                name: {value: part.between(a, b) for value, part in parts.items()}
                for name, parts in self.slices.items()
            },
            top_entries=top if a < b else tuple(entry.mirrored() for entry in top),
            why=why.mirrored() if why and a > b else why,
            gate=self.gate if is_swap and a < b else None,
            saved_notes=None,
        )


def median_repeat(comparison: Comparison, run: int) -> int:
    """By the primary metric; of an even number, the lower of the middle two."""
    if not comparison.has_repeats:
        return 0
    scores = comparison.repeat_scores[comparison.primary.name][run]
    return sorted(range(len(scores)), key=scores.__getitem__)[(len(scores) - 1) // 2]


def primary_of(metrics: Sequence[MetricInfo], name: str | None) -> MetricInfo:
    """The one of that name, or else the first that has a p-value."""
    testable = [metric for metric in metrics if metric.has_p_value] or metrics
    return next((metric for metric in testable if metric.name == name), testable[0])


def find_run(runs: Sequence[RunInfo], wanted: str, asker: str = "--baseline") -> int:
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
    nearest = "" if found else suggestion(wanted, [run.label for run in runs])
    problem = "could be any of" if found else "is none of the runs:"
    candidates = listed((runs[index].label for index in found or range(len(runs))), most=8)
    raise InputError(f"{asker} {quoted(wanted)}{nearest} {problem} {candidates}")
