"""A comparison: the systems on one test set, with all their scores, intervals and tests."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from statistics import stdev
from typing import TYPE_CHECKING

from mtsig_tui.analysis.results.findings import Agreement, Curve, Gate, PairTest, TopEntry
from mtsig_tui.analysis.results.metric_result import MetricResult
from mtsig_tui.analysis.results.systems import System, find_run
from mtsig_tui.analysis.results.why import Why
from mtsig_tui.analysis.results.withholding import Cause, Withheld
from mtsig_tui.data.align import Pairing, consecutive
from mtsig_tui.data.model import Texts
from mtsig_tui.data.terms import Term
from mtsig_tui.format import decimals_for
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.options.settings import FEWEST_DOCUMENTS, RELIABLE_UNITS, Settings, Unit
from mtsig_tui.records import PartlyCompared, Record, field, replace
from mtsig_tui.stats.methods import (
    ConfidenceInterval,
    Pair,
    difference,
)
from mtsig_tui.warning import ResultWarning

if TYPE_CHECKING:  # The app's first screen must not wait for NumPy.
    from mtsig_tui.metrics.faults import Faults
    from mtsig_tui.stats.inference import BootstrapDistribution
    from mtsig_tui.stats.resampling import SegmentStats


class CloseUp(Record, eq=False):
    """The texts, statistics and faults behind a comparison, entry by entry.

    A system with repeats is represented by its median repeat.
    """

    pairing: Pairing
    by_metric: Mapping[str, "SegmentStats"]
    faults: "Faults"
    missed_terms: Sequence[Sequence[Sequence[Term]]] = ()  # Indexed by run, then by entry.


class Comparison(PartlyCompared):
    """The results of the systems on one test set, one slice or the average over test sets.

    `scores`, `intervals` and similar mappings are keyed by metric name, and their tuples are in the
    order of `systems`.
    """

    UNCOMPARED = ("findings", "close_up")

    settings: Settings
    systems: tuple[System, ...]
    n_entries: int
    n_documents: int = 0
    results: tuple[MetricResult, ...] = ()
    primary_name: str | None = None
    resampled: Unit = "entry"
    is_tested: bool = False  # Whether the pairs were tested. Some may still have no verdict.
    slices: Mapping[str, Mapping[str, "Comparison"]] = field(default_factory=dict)
    top_entries: tuple[TopEntry, ...] = ()
    why: Why | None = None
    agreement: Agreement | None = None
    gate: Gate | None = None
    warnings: tuple[ResultWarning, ...] = ()
    versions: Mapping[str, str] = field(default_factory=dict)
    computed_by: str | None = None  # The other program, if mtsig did not make these numbers.
    saved_notes: tuple[str, ...] | None = None  # The notes read from a saved file.
    provisional: bool = False
    awaited: Texts = ()  # The titles of slow metrics that are still being scored.
    # `findings` has the entries behind each item of `why`. Neither it nor `close_up` is saved.
    findings: Mapping[object, Sequence[int]] = field(default_factory=dict)
    close_up: CloseUp | None = None

    @cached_property
    def metrics(self) -> tuple[MetricInfo, ...]:
        return tuple(result.info for result in self.results)

    @cached_property
    def by_metric(self) -> Mapping[str, MetricResult]:
        return {result.info.name: result for result in self.results}

    @cached_property
    def scores(self) -> Mapping[str, tuple[float, ...]]:
        return {name: result.scores for name, result in self.by_metric.items()}

    @cached_property
    def intervals(self) -> Mapping[str, tuple[ConfidenceInterval, ...]]:
        return {name: each.intervals for name, each in self.by_metric.items() if each.intervals}

    @cached_property
    def withheld(self) -> Withheld:
        return {name: each.withheld for name, each in self.by_metric.items() if each.withheld}

    def resamples(self, metric: str) -> "BootstrapDistribution | None":
        """Return a metric's resampled scores, or None if they were dropped, as on saving."""
        result = self.by_metric.get(metric)
        return result.resamples if result else None

    def without_resamples(self) -> "Comparison":
        return replace(
            self,
            results=tuple(replace(each, resamples=None, for_average=None) for each in self.results),
        )

    @property
    def has_repeats(self) -> bool:
        return any(run.repeats for run in self.systems)

    @cached_property
    def rows(self) -> tuple[range, ...]:
        """Each system's range of rows, in arrays that have a row for every repeat."""
        return consecutive(len(run.provenances) for run in self.systems)

    def position(self, run_id: str | None) -> int | None:
        return next((n for n, run in enumerate(self.systems) if run.run_id == run_id), None)

    def has(self, metric: str, *systems: int) -> bool:
        """Return whether all the systems have a score on the metric. An unrated one has NaN."""
        return not any(math.isnan(self.scores[metric][system]) for system in systems)

    @property
    def unit(self) -> str:
        """The noun for what was resampled: "entry", "document" or "passage"."""
        return "document" if self.resampled == "doc" else self.resampled

    @property
    def is_sample(self) -> bool:
        """Whether `--sample` left any entries out."""
        fewest = min(system.n_entries for system in self.systems)
        return self.settings.sample == self.n_entries < fewest

    def why_withheld(self, metric: str, a: int = 0, b: int = 1) -> Cause | None:
        return self.withheld.get(metric, {}).get((min(a, b), max(a, b)))

    def contenders(self, metric: str, systems: Iterable[int] | None = None) -> list[int]:
        """Return the systems that can be ranked on the metric, out of `systems` or out of all.

        A system with no score, or with no verdict against any other, is left out. If a pair of the
        remaining systems has no verdict, as when two models have each scored some of them, the list
        is empty.
        """
        if systems is None:
            systems = range(len(self.systems))
        scored = [system for system in systems if self.has(metric, system)]
        if metric not in self.withheld:
            return scored
        pairs = [pair for pair in combinations(scored, 2) if self.why_withheld(metric, *pair)]
        times = Counter(system for pair in pairs for system in pair)
        left_out = {system for system, count in times.items() if count == len(scored) - 1}
        if any(left_out.isdisjoint(pair) for pair in pairs):
            return []
        return [system for system in scored if system not in left_out]

    @property
    def people(self) -> MetricInfo | None:
        """The first metric of human ratings that has a direction, or None."""
        return next(
            (metric for metric in self.metrics if metric.is_human and metric.direction), None
        )

    def deviation(self, metric: str, run: int) -> float | None:
        """Return the standard deviation of a system's scores over its repeats, if it has any."""
        if not (self.systems[run].repeats and self.has(metric, run)):
            return None
        return stdev(self.by_metric[metric].repeat_scores[run])

    @property
    def primary(self) -> MetricInfo:
        return primary_of(self.metrics, self.primary_name)

    @property
    def pairs(self) -> list[Pair]:
        return list(combinations(range(len(self.systems)), 2))

    @property
    def baseline(self) -> int | None:
        wanted = self.settings.baseline
        return None if wanted is None else find_run(self.systems, wanted)

    @property
    def shown_pairs(self) -> list[Pair]:
        """The pairs of systems to show.

        With a baseline, each other system is paired with it. Otherwise each checkpoint is paired
        with the best one of its curve. If there are no such pairs, every pair is shown.
        """
        baseline = self.baseline
        if baseline is None:
            curves = self.curves(self.primary) if self.metrics else []
            to_best: list[Pair] = []
            for curve in curves:
                if curve.best is not None:
                    to_best += [(step, curve.best) for step in curve.steps if step != curve.best]
            return to_best or self.pairs
        return [(run, baseline) for run in range(len(self.systems)) if run != baseline]

    @property
    def has_steps(self) -> bool:
        names = [system.family for system in self.systems if system.step is not None]
        return len(self.systems) > 2 and len(set(names)) < len(names)

    def curves(self, metric: MetricInfo) -> list[Curve]:
        if not self.has_steps:
            return []
        families: dict[str, dict[int, int]] = {}
        for n, system in enumerate(self.systems):
            if system.step is not None and self.has(metric.name, n):
                families.setdefault(system.family, {})[n] = system.step
        found = []
        for name, steps in families.items():
            order = sorted(steps, key=steps.__getitem__)
            found.append(Curve(name, {n: steps[n] for n in order}, *self._peak(metric, order)))
        return found

    def _peak(self, metric: MetricInfo, steps: Sequence[int]) -> tuple[int | None, int | None]:
        """Return the best of the checkpoints, and the earliest that is not significantly worse."""
        contenders = self.contenders(metric.name, steps)
        if not contenders:
            return None, None
        best = max(contenders, key=lambda n: metric.sign * self.scores[metric.name][n])
        for step in contenders[: contenders.index(best)]:
            test = self.test(metric.name, step, best)
            if test and not test.result.winner:
                return best, step
        return best, best

    @property
    def n_tests(self) -> int:
        """The number of tests with a p-value that are shown, including those of the slices.

        A ranking hides the metrics of a harness's plugins, unless the user named the metrics.
        """
        is_folded = len(self.systems) > 2 and not self.settings.metrics
        hidden = {m.name for m in self.metrics if is_folded and m.is_plugin and m != self.primary}
        count = sum(len(self.p_tests(*pair).keys() - hidden) for pair in self.shown_pairs)
        return count + sum(
            part.n_tests for parts in self.slices.values() for part in parts.values()
        )

    def tests_between(self, one: int, other: int) -> Mapping[str, PairTest]:
        """Return a pair's tests by metric name. In each test, A is the earlier of the systems."""
        pair = (min(one, other), max(one, other))
        return {
            name: each.tests[pair] for name, each in self.by_metric.items() if pair in each.tests
        }

    def p_tests(self, one: int, other: int) -> Mapping[str, PairTest]:
        """Return the tests of a pair that have a p-value, by metric name."""
        tests = self.tests_between(one, other)
        return {m.name: tests[m.name] for m in self.metrics if m.has_p_value and m.name in tests}

    def test(self, metric: str, a: int = 0, b: int = 1) -> PairTest | None:
        result = self.by_metric.get(metric)
        return result.test(a, b) if result else None

    def delta(self, metric: str, a: int = 0, b: int = 1) -> float:
        test = self.test(metric, a, b)
        scores = self.scores[metric]
        return test.result.delta if test else difference(scores[a], scores[b])

    def best_runs(self, metric: MetricInfo, among: Iterable[int] | None = None) -> set[int]:
        """Return the systems with the best score, or an empty set if all are tied."""
        scores = {
            run: metric.sign * self.scores[metric.name][run]
            for run in self.contenders(metric.name, among)
        }
        most = max(scores.values(), default=0.0)
        best = {run for run, score in scores.items() if not difference(score, most)}
        return best if len(best) < len(scores) else set()

    def metric(self, name: str) -> MetricInfo | None:
        return next((metric for metric in self.metrics if metric.name == name), None)

    def title_of(self, name: str) -> str:
        metric = self.metric(name)
        return metric.title if metric else name

    def folded_metrics(self) -> list[MetricInfo]:
        """Return the metrics, other than the primary, on which two runs agree on every entry."""
        tests = self.p_tests(0, 1)
        same = [m for m in self.metrics if m.name in tests and tests[m.name].identical]
        return [metric for metric in same if metric != self.primary]

    def decimals(self, metric: MetricInfo) -> int:
        if metric.digits is not None:
            return metric.digits
        if metric.name not in self._decimals:
            tests = (self.tests_between(*pair).get(metric.name) for pair in self.shown_pairs)
            significant = (test.result for test in tests if test and test.result.significant)
            gaps = []
            for result in significant:
                gaps += [
                    (result.delta, 0.0),
                    (result.system_a_score, result.system_b_score),
                    (result.ci_lower, result.ci_upper),
                ]
            self._decimals[metric.name] = decimals_for(
                metric.is_rate, self.scores[metric.name], gaps
            )
        return self._decimals[metric.name]

    @cached_property
    def _decimals(self) -> dict[str, int]:
        return {}

    def n_scored(self, metric: MetricInfo) -> int:
        """Return the number of entries on which the metric has something to score."""
        result = self.by_metric.get(metric.name)
        return self.n_entries if result is None or result.n_entries is None else result.n_entries

    def n_units(self, metric: str) -> int:
        """Return the number of resampled units on which the metric has something to score."""
        result = self.by_metric.get(metric)
        if result and result.n_units is not None:
            return result.n_units
        return self.n_documents if self.resampled == "doc" else self.n_entries

    def is_unreliable(self, metric: str) -> bool:
        """Return whether the metric has too little to score for a test to mean anything."""
        if metric not in self.by_metric:
            return False
        n_entries = self.n_scored(self.by_metric[metric].info)
        fewest = RELIABLE_UNITS if self.resampled == "entry" else FEWEST_DOCUMENTS
        return n_entries < RELIABLE_UNITS or self.n_units(metric) < fewest

    @property
    def has_few_documents(self) -> bool:
        """Whether the documents are known, but too few for a test to generalise to others."""
        return 1 < self.n_documents < FEWEST_DOCUMENTS and self.resampled != "doc"

    def between(self, a: int, b: int) -> "Comparison":
        """Return the comparison of systems `a` and `b`, in that order, without recomputing."""
        is_swap = len(self.systems) == 2
        rows = [*self.rows[a], *self.rows[b]]
        top, why = (self.top_entries, self.why) if is_swap else ((), None)
        slices = {}
        for name, parts in self.slices.items():
            slices[name] = {value: part.between(a, b) for value, part in parts.items()}
        return replace(
            self,
            settings=replace(self.settings, baseline=None),
            systems=(self.systems[a], self.systems[b]),
            results=tuple(result.among([a, b], rows) for result in self.results),
            slices=slices,
            top_entries=top if a < b else tuple(entry.mirrored() for entry in top),
            why=why.mirrored() if why and a > b else why,
            gate=self.gate if is_swap and a < b else None,
            agreement=None,
            saved_notes=None,
            findings={},
            close_up=None,
        )

    def with_numbers_of(self, saved: "Comparison") -> "Comparison":
        """Return a copy that takes from `saved` its labels and whatever was not recomputed.

        The saved `why`, and the saved results of metrics that are scored entry by entry, are taken
        only if the settings and the number of entries are unchanged.
        """
        new_settings, saved_settings = (
            replace(c.settings, metrics=(), by=(), why=False) for c in (self, saved)
        )
        lost = {m.name for m in saved.metrics if m.reads is not None} - set(self.scores)
        is_same = new_settings == saved_settings and self.n_entries == saved.n_entries
        why = self.why
        if not why and is_same and saved.primary.name in (self.primary.name, *lost):
            why = saved.why
        labels = {system.run_id: system.label for system in saved.systems}
        systems = tuple(replace(s, label=labels.get(s.run_id, s.label)) for s in self.systems)
        if not (lost and is_same and lost <= set(self.settings.metrics or lost)):
            return replace(self, why=why, systems=systems)
        return replace(
            self,
            why=why,
            systems=systems,
            results=tuple(self.by_metric.get(each.info.name, each) for each in saved.results),
            primary_name=saved.primary.name,
        )


def median_repeat(comparison: Comparison, run: int) -> int:
    """Return the index of a system's median repeat on the primary metric.

    Of an even number of repeats, it is the lower of the middle two.
    """
    if not comparison.has_repeats:
        return 0
    scores = comparison.by_metric[comparison.primary.name].repeat_scores[run]
    return sorted(range(len(scores)), key=scores.__getitem__)[(len(scores) - 1) // 2]


def primary_of(metrics: Sequence[MetricInfo], name: str | None) -> MetricInfo:
    """Return the metric called `name` or, if it is absent, the first that has a p-value."""
    return min(metrics, key=lambda metric: (metric.name != name, not metric.has_p_value))
