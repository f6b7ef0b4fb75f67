"""One metric's scores, intervals and tests, for the systems of one test set."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import TYPE_CHECKING

from mtsig_tui.analysis.results.findings import PairTest
from mtsig_tui.analysis.results.withholding import Cause
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.records import PartlyCompared, field, replace
from mtsig_tui.stats.methods import ConfidenceInterval, Pair

if TYPE_CHECKING:  # The app's first screen must not wait for NumPy.
    from mtsig_tui.stats.inference import BootstrapDistribution


class MetricResult(PartlyCompared):
    """One metric's scores, intervals and tests.

    Each tuple has an item for each system. In a pair, the earlier system comes first.
    """

    UNCOMPARED = ("resamples", "for_average")

    info: MetricInfo
    repeat_scores: tuple[tuple[float, ...], ...]  # A system without repeats has one score.
    n_entries: int | None = None  # The entries with something to score. Some saved files lack it.
    n_units: int | None = None  # The resampled units with something to score.
    withheld: Mapping[Pair, Cause] = field(default_factory=dict)
    preferred: tuple[int, ...] = ()  # For blind ratings of two systems, how many entries each won.
    intervals: tuple[ConfidenceInterval, ...] = ()
    tests: Mapping[Pair, PairTest] = field(default_factory=dict)
    resamples: "BootstrapDistribution | None" = None
    # The resamples of long passages, if an average over test sets needs them.
    for_average: "BootstrapDistribution | None" = None

    @property
    def scores(self) -> tuple[float, ...]:
        """Each system's score, which is the mean of its repeats' scores."""
        return tuple(map(fmean, self.repeat_scores))

    def test(self, a: int, b: int) -> PairTest | None:
        """Return the test of two systems with `a` as A, or None if they were not tested."""
        test = self.tests.get((min(a, b), max(a, b)))
        return test.mirrored() if test and a > b else test

    def among(self, systems: Sequence[int], rows: Sequence[int]) -> "MetricResult":
        """Return the result for `systems`, in that order. `rows` are the rows of their repeats."""
        pairs = {(a, b): (systems[a], systems[b]) for a, b in combinations(range(len(systems)), 2)}
        causes = {pair: self.withheld.get((min(old), max(old))) for pair, old in pairs.items()}
        return replace(
            self,
            repeat_scores=tuple(self.repeat_scores[system] for system in systems),
            withheld={pair: cause for pair, cause in causes.items() if cause},
            preferred=self.preferred and tuple(self.preferred[system] for system in systems),
            intervals=self.intervals and tuple(self.intervals[system] for system in systems),
            tests={pair: test for pair, old in pairs.items() if (test := self.test(*old))},
            resamples=self.resamples and self.resamples.of_runs(rows),
            for_average=None,
        )


def grouped_by_system(
    scores: Sequence[float], rows: Sequence[range]
) -> tuple[tuple[float, ...], ...]:
    """Group the scores of all the runs by their systems."""
    return tuple(tuple(scores[runs.start : runs.stop]) for runs in rows)
