"""The result of an experiment, which screens, exports and saved files all draw on."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import cached_property

from mtsig_tui.analysis.results.comparison import Comparison, primary_of
from mtsig_tui.analysis.results.findings import (
    Agreement,
    MetricAgreement,
    Outcome,
    PairTest,
    Wins,
    worst,
)
from mtsig_tui.data.model import Texts
from mtsig_tui.data.plan import ONLY_SET
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.options.settings import Settings
from mtsig_tui.options.showing import Style
from mtsig_tui.records import Record, field, replace
from mtsig_tui.warning import ResultWarning


class Shape(Enum):
    ONE_RUN = auto()
    PAIR = auto()
    RANKING = auto()
    STEPS = auto()
    TABLE = auto()  # Any number of systems, on test sets that have names.


class SetGroup(Record):
    """A group of a table's test sets, with the average over that group."""

    test_sets: Texts
    average: Comparison | None = None  # Covers the systems that have every test set of the group.


class Analysis(Record):
    """The results of all systems on all test sets.

    A plain comparison is an analysis with a single test set and no average.
    """

    settings: Settings
    systems: Texts  # The run ids, which are the same in every comparison.
    test_sets: Mapping[str, Comparison]
    metrics: tuple[MetricInfo, ...] = ()  # The metrics that every test set has.
    primary_name: str | None = None
    average: Comparison | None = None  # Covers the systems that have every test set.
    warnings: tuple[ResultWarning, ...] = ()
    is_transposed: bool = False
    pending: Texts = ()  # The test sets that are still to come.
    style: Style = field(default_factory=Style)
    gate_on: str = "each"  # Or "average", if only the average's test decides the gate.
    set_titles: Mapping[str, str] = field(default_factory=dict)  # Only for renamed test sets.
    groups: Mapping[str, SetGroup] = field(default_factory=dict)
    is_baseline_named: bool = True  # A table has a baseline even if the user names none.
    average_by: str | None = None  # The field that split the entries into the test sets, if any.

    @classmethod
    def of(cls, only: Comparison) -> "Analysis":
        systems = tuple(run.run_id for run in only.systems)
        return cls(
            only.settings,
            systems,
            {ONLY_SET: only},
            only.metrics,
            only.primary_name,
            warnings=only.warnings,
        )

    @property
    def shape(self) -> Shape:
        """The layout of the result. Only pages, screens and the saved formats need it."""
        if ONLY_SET not in self.test_sets:
            return Shape.TABLE
        if self.only.has_steps:
            return Shape.STEPS
        return {1: Shape.ONE_RUN, 2: Shape.PAIR}.get(len(self.systems), Shape.RANKING)

    @property
    def only(self) -> Comparison:
        """The comparison on the only test set. There must be exactly one."""
        [only] = self.test_sets.values()
        return only

    @property
    def overall(self) -> Comparison | None:
        """The comparison behind the verdict: a table's average, or else the only test set."""
        return self.test_sets.get(ONLY_SET, self.average)

    @property
    def example(self) -> Comparison:
        """The test set that best shows how all of them were tested."""
        return max(self.test_sets.values(), key=lambda part: (part.has_repeats, len(part.systems)))

    @property
    def baseline(self) -> str:
        return self.settings.baseline or self.systems[0]

    @property
    def asked_settings(self) -> Settings:
        """The settings that reproduce this result. They omit a baseline that was not named."""
        return self.settings if self.is_baseline_named else replace(self.settings, baseline=None)

    @property
    def primary(self) -> MetricInfo:
        return primary_of(self.metrics, self.primary_name)

    @property
    def parts(self) -> list[Comparison]:
        """Every comparison: those of the test sets, the groups' averages and the average."""
        averages = [*(group.average for group in self.groups.values()), self.average]
        return [*self.test_sets.values(), *filter(None, averages)]

    @property
    def columns(self) -> Mapping[str, Comparison | None]:
        """The columns beside the average: the groups if there are any, or else the test sets."""
        return {name: group.average for name, group in self.groups.items()} or self.test_sets

    def part(self, name: str | None) -> Comparison | None:
        """Return the comparison of the named test set or group, or the average for None."""
        if name is None:
            return self.average
        return self.groups[name].average if name in self.groups else self.test_sets.get(name)

    @property
    def has_average(self) -> bool:
        """Whether there are several test sets, since an average of one would only repeat it."""
        return len(self.test_sets) + len(self.pending) > 1

    @property
    def n_tests(self) -> int:
        parts = self.parts if self.has_average else self.test_sets.values()
        return sum(p.n_tests for p in parts if p.settings.baseline or not self.settings.baseline)

    @property
    def major_warnings(self) -> list[ResultWarning]:
        return [warning for warning in self.warnings if not warning.minor]

    @property
    def agreement(self) -> Agreement | None:
        """The metrics' agreement with human ratings, summed over the test sets."""
        by_set = {name: part.agreement for name, part in self.test_sets.items() if part.agreement}
        if not by_set:
            return None
        human = next(iter(by_set.values())).human
        totals = dict[str, MetricAgreement]()
        n_entries = 0
        for test_set, agreement in by_set.items():
            if agreement.human != human:
                continue
            n_entries += agreement.n_entries
            for name, new in agreement.metrics.items():
                old = totals.get(name, MetricAgreement(0, 0, 0, 0))
                totals[name] = MetricAgreement(
                    old.pairs + new.pairs,
                    old.same_winner + new.same_winner,
                    old.stars + new.stars,
                    old.stars_against + new.stars_against,
                    (*old.against, *((test_set, a, b) for _, a, b in new.against)),
                )
        return Agreement(human, n_entries, totals)

    @property
    def is_gated(self) -> bool:
        return any(part.gate for part in self.parts)

    @property
    def outcome(self) -> Outcome:
        """The gate's outcome: the worst of the test sets' outcomes and the average's."""
        parts = [*self.test_sets.values(), self.overall]
        return worst(list(map(self.outcome_that_counts, parts)))

    def outcome_that_counts(self, part: Comparison | None) -> Outcome:
        """Return what one comparison contributes to the gate's outcome.

        If the average decides, a test set passes unless its input is missing or broken.
        """
        if self.gate_on == "average" and part is not self.average and part and part.gate:
            return Outcome.UNDECIDED if part.gate.obstacles else Outcome.PASS
        return outcome_of(part)

    def metric(self, name: str) -> MetricInfo | None:
        return next((metric for metric in self.metrics if metric.name == name), None)

    def title_of(self, metric: str) -> str:
        for part in self.parts:
            if info := part.metric(metric):
                return info.title
        return metric

    def label_of(self, system: str) -> str:
        return self._labels.get(system, system)

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {system.run_id: system.label for part in self.parts for system in part.systems}

    def set_title(self, name: str) -> str:
        return self.set_titles.get(name, name)

    def test(self, part: Comparison | None, metric: str, system: str) -> PairTest | None:
        """Return the test of `system`, as A, against the baseline, as B, in one comparison."""
        if part is None:
            return None
        a = part.position(system)
        b = part.position(self.baseline)
        return None if a is None or b is None else part.test(metric, a, b)

    def wins(self, metric: str, system: str) -> Wins:
        tests = (self.test(part, metric, system) for part in self.test_sets.values())
        winners = [test.result.winner for test in tests if test]
        return Wins(winners.count("A"), winners.count("B"), winners.count(None))

    def warned(self, *warnings: ResultWarning) -> "Analysis":
        """Return a copy with `warnings` placed before the existing warnings."""
        everything = (*warnings, *self.warnings)
        test_sets = dict(self.test_sets)
        if ONLY_SET in test_sets:
            test_sets[ONLY_SET] = replace(test_sets[ONLY_SET], warnings=everything)
        return replace(self, test_sets=test_sets, warnings=everything)

    def against(self, baseline: str | None) -> "Analysis":
        """Return a copy with another baseline, without recomputing anything."""

        def rebased(part: Comparison) -> Comparison:
            name = None if part.position(baseline) is None else baseline
            return replace(part, settings=replace(part.settings, baseline=name))

        settings = replace(self.settings, baseline=baseline)
        return replace(self.with_parts(rebased), settings=settings, is_baseline_named=True)

    def led_by(self, metric: str) -> "Analysis":
        """Return a copy with `metric` as the primary metric."""
        shown = (other.name for other in self.metrics)
        names = tuple(dict.fromkeys([metric, *shown, *self.settings.metrics]))
        result = self.with_parts(
            lambda part: replace(
                part, primary_name=metric, settings=replace(part.settings, metrics=names)
            )
        )
        return replace(result, primary_name=metric, settings=replace(self.settings, metrics=names))

    def with_parts(self, change: Callable[[Comparison], Comparison]) -> "Analysis":
        def changed(part: Comparison) -> Comparison:
            slices = {}
            for name, by_value in part.slices.items():
                slices[name] = {value: change(each) for value, each in by_value.items()}
            return replace(change(part), slices=slices)

        test_sets = {name: changed(part) for name, part in self.test_sets.items()}
        groups = {
            name: replace(group, average=group.average and changed(group.average))
            for name, group in self.groups.items()
        }
        average = self.average and changed(self.average)
        return replace(self, test_sets=test_sets, groups=groups, average=average)


def outcome_of(part: Comparison | None) -> Outcome:
    """Return the gate's outcome on a comparison, or UNDECIDED if it is missing or unjudged."""
    return part.gate.outcome if part and part.gate else Outcome.UNDECIDED
