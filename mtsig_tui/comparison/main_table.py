"""A finished table of systems by test sets: all that a screen, an export or a saved file holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from mtsig_tui.comparison.result import Comparison, Notice, Outcome, PairTest, primary_of, worst
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.runs.model import Texts


@dataclass(frozen=True)
class Wins:
    """On how many test sets a system is significantly better than the baseline, and so on."""

    better: int
    worse: int
    neither: int


@dataclass(frozen=True)
class MainTable:
    """In each comparison, the run ids are the systems' names."""

    settings: Settings
    systems: Texts
    test_sets: Mapping[str, Comparison]
    metrics: tuple[MetricInfo, ...] = ()  # Those that every test set has.
    primary_name: str | None = None
    average: Comparison | None = None  # Of the systems that have every test set.
    notices: tuple[Notice, ...] = ()
    is_transposed: bool = False
    pending: Texts = ()  # The test sets that are still to come.
    gate_on: str = "each"  # Or "average", if only that one's test decides.

    @property
    def baseline(self) -> str:
        return self.settings.baseline or self.systems[0]

    @property
    def primary(self) -> MetricInfo:
        return primary_of(self.metrics, self.primary_name)

    @property
    def parts(self) -> list[Comparison]:
        return [*self.test_sets.values(), *filter(None, [self.average])]

    @property
    def n_tests(self) -> int:
        return sum(part.n_tests for part in self.parts if part.baseline is not None)

    @property
    def is_gated(self) -> bool:
        return any(part.gate for part in self.parts)

    @property
    def outcome(self) -> Outcome:
        """The gate's: the worst of each set's and the average's."""
        return worst(list(map(self.say_of, (*self.test_sets.values(), self.average))))

    def say_of(self, part: Comparison | None) -> Outcome:
        """Where the average decides, a test set counts only if its input is missing or broken."""
        if self.gate_on == "average" and part is not self.average and part and part.gate:
            return Outcome.UNDECIDED if part.gate.obstacles else Outcome.PASS
        return outcome_of(part)

    def metric(self, name: str) -> MetricInfo | None:
        return next((metric for metric in self.metrics if metric.name == name), None)

    def test(self, part: Comparison | None, metric: str, system: str) -> PairTest | None:
        """The system as A against the baseline as B, on a test set or on the average."""
        if part is None:
            return None
        a, b = part.position(system), part.position(self.baseline)
        return None if a is None or b is None else part.test(metric, a, b)

    def wins(self, metric: str, system: str) -> Wins:
        tests = (self.test(part, metric, system) for part in self.test_sets.values())
        winners = [test.result.winner for test in tests if test]
        return Wins(winners.count("A"), winners.count("B"), winners.count(None))

    def against(self, baseline: str) -> "MainTable":
        """With another baseline, from the numbers at hand."""

        def rebased(part: Comparison) -> Comparison:
            name = None if part.position(baseline) is None else baseline
            return replace(part, settings=replace(part.settings, baseline=name))

        return replace(self.with_parts(rebased), settings=replace(self.settings, baseline=baseline))

    def led_by(self, metric: str) -> "MainTable":
        """With another primary metric."""
        names = (metric, *(other.name for other in self.metrics if other.name != metric))
        table = self.with_parts(lambda part: replace(part, primary_name=metric))
        return replace(table, primary_name=metric, settings=replace(self.settings, metrics=names))

    def with_parts(self, change: Callable[[Comparison], Comparison]) -> "MainTable":
        def changed(part: Comparison) -> Comparison:
            slices = {
                field: {value: change(each) for value, each in values.items()}
                for field, values in part.slices.items()
            }
            return replace(change(part), slices=slices)

        test_sets = {name: changed(part) for name, part in self.test_sets.items()}
        return replace(self, test_sets=test_sets, average=self.average and changed(self.average))


def outcome_of(part: Comparison | None) -> Outcome:
    """What the candidate lacks cannot be decided."""
    return part.gate.outcome if part and part.gate else Outcome.UNDECIDED


Result = Comparison | MainTable
