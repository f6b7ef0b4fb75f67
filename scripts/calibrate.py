"""Measure false alarms and interval coverage with mtsig's own engine, on real WMT outputs.

False alarms: two systems' outputs are swapped at random, so the two runs differ only by chance.
Coverage: entries are drawn with replacement, so the whole test set's scores are the truth.
"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from mtsig_tui.arrays import Floats, Ints
from mtsig_tui.comparison.engine import pair_and_measure
from mtsig_tui.comparison.inferring import infer
from mtsig_tui.comparison.progress import finish
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.metrics.names import CHRF
from mtsig_tui.readers.loading import load_runs
from mtsig_tui.readers.reader import Reader
from mtsig_tui.runs.model import ReadOptions
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.resampling import Sample

SIZES = (10, 20, 47, 92, 500)


class Simulation:
    def __init__(self, paths: list[Path], trials: int) -> None:
        runs = load_runs(paths, Reader(ReadOptions()))
        settings = Settings(metrics=(CHRF,), significance=False)
        _, self.measurements = finish(pair_and_measure(runs, settings, Workspace()))
        self.whole = self.measurements.samples[CHRF]
        self.documents = np.unique(self.measurements.documents or [], return_inverse=True)[1]
        self.trials, self.random = trials, np.random.default_rng(0)

    def test(self, statistics: Floats, settings: Settings, documents: Ints | None) -> Comparison:
        measurements = replace(
            self.measurements,
            settings=replace(settings, resample_by="entry" if documents is None else "doc"),
            ids=self.measurements.ids[: statistics.shape[1]],
            documents=None if documents is None else self.measurements.documents,
            samples={CHRF: Sample(np.ascontiguousarray(statistics), self.whole.score)},
        )
        return finish(infer(measurements)).comparison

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

    def row(self, label: str, counts: list[int]) -> None:
        shares = (count / self.trials for count in counts)
        cells = (
            f"{100 * s:.1f} ± {100 * math.sqrt(s * (1 - s) / self.trials):.1f}" for s in shares
        )
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pair", default="en-de")
    parser.add_argument("--systems", nargs=2, default=["GPT-4", "ONLINE-B"])
    parser.add_argument("--trials", type=int, default=4000)
    arguments = parser.parse_args()
    folder = arguments.folder / "system-outputs" / arguments.pair
    simulation = Simulation(
        [folder / f"{name}.txt" for name in arguments.systems], arguments.trials
    )

    print(f"Percent ± one standard error, over {arguments.trials:,} pairs a row.\n")
    print(f"| False alarms | {' | '.join(f'`{own}`' for own in Method)} |\n{'|---' * 5}|")
    for size in SIZES:
        simulation.row(f"{size} entries", simulation.false_alarms(simulation.null_entries(size)))
    for by_document, unit in ((False, "entries"), (True, "documents")):
        alarms = simulation.false_alarms(simulation.null_documents(by_document))
        simulation.row(f"Documents swapped, {unit} resampled", alarms)
    print("\n| Coverage | Interval on Δ | Interval on a score |\n|---|---|---|")
    for size in SIZES:
        simulation.row(f"{size} entries", simulation.covered(size))


if __name__ == "__main__":
    main()
