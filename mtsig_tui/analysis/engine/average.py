"""Averaging a table over its test sets.

Resample i of an average is the mean of each test set's resample i. Test sets of the same size thus
share their draws, as translations of the same sources must.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from mtsig_tui.analysis.checks.table_warnings import review
from mtsig_tui.analysis.engine.paired import Design, tested
from mtsig_tui.analysis.engine.progress import Steps
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.metric_result import MetricResult
from mtsig_tui.analysis.results.result import Analysis, SetGroup
from mtsig_tui.analysis.results.systems import Repeat, System, find_run
from mtsig_tui.data.align import consecutive
from mtsig_tui.data.model import Texts
from mtsig_tui.data.names import matching
from mtsig_tui.data.plan import Plan
from mtsig_tui.data.scores import Signature
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import quoted
from mtsig_tui.records import replace
from mtsig_tui.stats.inference import BootstrapDistribution


class Tabulation:
    """Builds a table, one test set at a time."""

    def __init__(self, settings: Settings, plan: Plan) -> None:
        systems = [System(name, name, 0) for name in plan.systems]
        baseline = plan.usual_baseline
        if settings.baseline:
            baseline = plan.systems[find_run(systems, settings.baseline)]
        self.so_far = Analysis(
            replace(settings, baseline=baseline),
            plan.systems,
            {},
            pending=tuple(plan.test_sets),
            groups=_groups(settings, list(plan.test_sets)),
            is_baseline_named=bool(settings.baseline),
            average_by=plan.average_by,
        )
        self._of_all = _Average(plan, plan.test_sets)
        self._of_groups = {
            name: _Average(plan, group.test_sets) for name, group in self.so_far.groups.items()
        }
        self._sets_by_size: dict[int, dict[int, str]] = defaultdict(dict)

    def add(self, name: str, part: Comparison, ids: Texts) -> None:
        self._of_all.add(part)
        for title, group in self.so_far.groups.items():
            if name in group.test_sets:
                self._of_groups[title].add(part)
        sizes = [run.n_entries for run in part.systems]
        has_every_entry = set(sizes) == {len(ids)}
        entries_key = 0 if has_every_entry else hash(ids)
        self._sets_by_size[max(sizes)].setdefault(entries_key, name)
        self.so_far = _with_set(self.so_far, name, part.without_resamples())

    def conclude(self) -> Steps[Analysis]:
        table = self.so_far
        if not table.metrics:
            raise InputError(
                "the test sets have no metric in common that has the same direction on each. "
                "Check whether some files store their scores negated, or choose fewer test sets"
            )
        groups = {}
        for name, group in table.groups.items():
            groups[name] = replace(group, average=(yield from self._of_groups[name].tested(table)))
        average = yield from self._of_all.tested(table)
        primary = table.primary.name
        sets = {name: replace(part, primary_name=primary) for name, part in table.test_sets.items()}
        table = replace(table, test_sets=sets, groups=groups, average=average)
        if average and average.baseline is None and not table.is_baseline_named:
            # The first system has turned out to have too few entries on some test set.
            table = replace(table.against(average.systems[0].run_id), is_baseline_named=False)
        unaligned = [
            list(found.values()) for found in self._sets_by_size.values() if len(found) > 1
        ]
        return replace(table, warnings=tuple(review(table, unaligned)))


def _groups(settings: Settings, test_sets: Sequence[str]) -> dict[str, SetGroup]:
    patterns: dict[str, list[str]] = defaultdict(list)
    for name, given in settings.groups:
        if name in test_sets or name.lower() == "average":
            raise InputError(
                Option("group"),
                f": a test set or the average is already called {quoted(name)}. Choose another "
                "name for the group",
            )
        patterns[name].append(given)
    return {
        name: SetGroup(tuple(matching(group_patterns, test_sets, Option("group"))))
        for name, group_patterns in patterns.items()
    }


class _Average:
    """The average over some test sets. It keeps running sums instead of each set's resamples."""

    def __init__(self, plan: Plan, test_sets: Collection[str]) -> None:
        self._averaged = plan.systems_on_all(test_sets)
        self._has_several_sets = len(test_sets) > 1
        self._parts: list[Comparison] = []
        self._sums: dict[str, BootstrapDistribution] = {}

    def add(self, part: Comparison) -> None:
        self._keep_systems_in(part)
        rows = [row for system in self._positions(part) for row in part.rows[system]]
        if rows:
            found = {}
            for result in part.results:
                resamples = result.resamples
                if self._has_several_sets and result.for_average:
                    resamples = result.for_average
                if resamples:
                    found[result.info.name] = resamples.of_runs(rows)
            if self._parts:
                found = {m: self._sums[m] + found[m] for m in found.keys() & self._sums.keys()}
            self._sums = found
        self._parts.append(part.without_resamples())

    def tested(self, table: Analysis) -> Steps[Comparison | None]:
        if not self._averaged:
            return None
        parts = self._parts
        baseline = table.baseline if table.baseline in self._averaged else None
        settings = replace(table.settings, baseline=baseline)
        n_entries = sum(part.n_entries for part in parts)
        by_set = [self._systems_in(part) for part in parts]
        systems = tuple(_averaged_system(each, n_entries) for each in zip(*by_set, strict=True))
        rows = consecutive(len(system.provenances) for system in systems)
        results = tuple(self._averaged_result(metric) for metric in table.metrics)
        if settings.significance:
            means = {m.name: self._sums[m.name] / len(parts) for m in table.metrics}
            results = yield from tested(Design(settings, rows, n_entries), results, means)
        units = {part.resampled for part in parts}
        return Comparison(
            settings,
            systems,
            n_entries,
            n_documents=sum(part.n_documents for part in parts),
            results=results,
            primary_name=table.primary.name,
            resampled=units.pop() if len(units) == 1 else "entry",
            is_tested=settings.significance and len(systems) > 1,
            versions=parts[0].versions,
        )

    def _keep_systems_in(self, part: Comparison) -> None:
        """Drop from the average the systems that are not in `part`, having been set aside there."""
        kept = [system for system in self._averaged if part.position(system) is not None]
        if self._sums and kept != self._averaged:
            earlier = self._parts[0]
            sizes = [len(earlier.rows[system]) for system in self._positions(earlier)]
            rows = dict(zip(self._averaged, consecutive(sizes), strict=True))
            kept_rows = [row for system in kept for row in rows[system]]
            self._sums = {metric: sums.of_runs(kept_rows) for metric, sums in self._sums.items()}
        self._averaged = kept

    def _systems_in(self, part: Comparison) -> list[System]:
        return [part.systems[position] for position in self._positions(part)]

    def _positions(self, part: Comparison) -> list[int]:
        ids = [run.run_id for run in part.systems]
        return [ids.index(system) for system in self._averaged]

    def _averaged_result(self, metric: MetricInfo) -> MetricResult:
        """Return a metric's mean scores over the test sets, without intervals or tests.

        A pair whose verdict is withheld on any test set has it withheld on the average.
        """
        by_set = [
            part.by_metric[metric.name].among(self._positions(part), ()) for part in self._parts
        ]
        by_system = zip(*(result.repeat_scores for result in by_set), strict=True)
        return MetricResult(
            metric,
            tuple(tuple(np.mean(scores, axis=0).tolist()) for scores in by_system),
            n_entries=sum(part.n_scored(metric) for part in self._parts),
            n_units=sum(part.n_units(metric.name) for part in self._parts),
            withheld={pair: cause for each in by_set for pair, cause in each.withheld.items()},
        )


def _averaged_system(by_set: Sequence[System], n_entries: int) -> System:
    first = by_set[0]
    repeats = tuple(Repeat(repeat.label) for repeat in first.repeats)
    flaw = next((system.flaw for system in by_set if system.flaw), None)
    costs = [dict(system.expenses) for system in by_set]
    expenses = []
    for field in costs[0]:
        if all(field in each for each in costs):
            total = math.fsum(each[field] for each in costs)
            expenses.append((field, total))
    return System(first.run_id, first.label, n_entries, None, repeats, flaw, tuple(expenses))


def _in_common(one: MetricInfo, other: MetricInfo) -> MetricInfo:
    return replace(
        one,
        signature=one.signature if one.signature == other.signature else Signature(),
        is_rate=one.is_rate and other.is_rate,
        tokens=one.tokens + other.tokens,
    )


def _with_set(table: Analysis, name: str, part: Comparison) -> Analysis:
    metrics = list(part.metrics)
    if table.test_sets:
        pairs = ((metric, part.metric(metric.name)) for metric in table.metrics)
        metrics = [
            _in_common(ours, theirs)
            for ours, theirs in pairs
            if theirs and theirs.direction == ours.direction
        ]
    return replace(
        table,
        settings=replace(
            table.settings,
            metrics=part.settings.metrics,
            by=part.settings.by,
            detect=part.settings.detect,
        ),
        test_sets={**table.test_sets, name: part},
        metrics=tuple(metrics),
        primary_name=table.primary_name or part.primary_name,
        pending=table.pending[1:],
    )
