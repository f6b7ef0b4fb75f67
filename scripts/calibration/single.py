"""Two runs on one test set.

False alarms: two systems' outputs are swapped at random, so the two runs differ only by chance.
Coverage: entries are drawn with replacement, so the whole test set's scores are the truth.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from calibration.common import print_heading, print_row
from mtsig_tui.analysis.progress import finish
from mtsig_tui.analysis.result import Comparison
from mtsig_tui.analysis.selection import TestSetStats
from mtsig_tui.analysis.settings import Settings
from mtsig_tui.analysis.test import run_tests
from mtsig_tui.arrays import Floats, Ints
from mtsig_tui.metrics.registry import CHRF
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.resampling import SegmentStats

SIZES = (10, 20, 47, 92, 500)


class Simulation:
    def __init__(self, stats: TestSetStats, trials: int) -> None:
        self.stats = stats
        self.whole = self.stats.samples[CHRF]
        self.documents = np.unique(self.stats.documents or [], return_inverse=True)[1]
        self.trials, self.random = trials, np.random.default_rng(0)

    def test(self, statistics: Floats, settings: Settings, documents: Ints | None) -> Comparison:
        stats = replace(
            self.stats,
            settings=replace(settings, resample_by="entry" if documents is None else "doc"),
            ids=self.stats.ids[: statistics.shape[1]],
            documents=None if documents is None else self.stats.documents,
            samples={CHRF: SegmentStats(np.ascontiguousarray(statistics), self.whole.score)},
        )
        return finish(run_tests(stats))

    def swapped(self, entries: Ints, swaps: Ints) -> Floats:
        return self.whole.statistics[[swaps, 1 - swaps], entries]

    def null_entries(self, size: int) -> Iterator[tuple[Floats, None]]:
        for _ in range(self.trials):
            entries = self.random.choice(self.whole.n_units, size, replace=False)
            yield self.swapped(entries, self.random.integers(0, 2, size)), None

    def null_documents(self, by_document: bool) -> Iterator[tuple[Floats, Ints | None]]:
        for _ in range(self.trials):
            swaps = self.random.integers(0, 2, self.documents.max() + 1)[self.documents]
            statistics = self.swapped(np.arange(self.whole.n_units), swaps)
            yield statistics, self.documents if by_document else None

    def false_alarms(self, pairs: Iterator[tuple[Floats, Ints | None]]) -> list[int]:
        alarms = dict.fromkeys(Method, 0)
        for seed, (statistics, documents) in enumerate(pairs):
            for method in Method:
                # Outside `ar`, trials serve only the warning on fragile results.
                settings = Settings(method, seed=seed, n_trials=2000 if method is Method.AR else 1)
                test = self.test(statistics, settings, documents).tests[0, 1][CHRF]
                alarms[method] += test.result.significant
        return list(alarms.values())

    def covered(self, size: int) -> list[int]:
        score_a, score_b = self.whole.observed
        on_delta = on_score = 0
        for seed in range(self.trials):
            entries = self.random.integers(0, self.whole.n_units, size)
            found = self.test(
                self.whole.statistics[:, entries], Settings(seed=seed, n_trials=1), None
            )
            delta, own = found.tests[0, 1][CHRF].result, found.intervals[CHRF][0]
            on_delta += delta.ci_lower <= score_a - score_b <= delta.ci_upper
            on_score += own.ci_lower <= score_a <= own.ci_upper
        return [on_delta, on_score]


def report(stats: TestSetStats, trials: int) -> None:
    simulation = Simulation(stats, trials)
    print_heading("False alarms", [f"`{method}`" for method in Method], trials)
    for size in SIZES:
        print_row(f"{size} entries", simulation.false_alarms(simulation.null_entries(size)), trials)
    for by_document, unit in ((False, "entries"), (True, "documents")):
        alarms = simulation.false_alarms(simulation.null_documents(by_document))
        print_row(f"Documents swapped, {unit} resampled", alarms, trials)
    print_heading("Coverage", ["Interval on Δ", "Interval on a score"], trials)
    for size in SIZES:
        print_row(f"{size} entries", simulation.covered(size), trials)
