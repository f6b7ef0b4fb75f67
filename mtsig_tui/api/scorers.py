"""Two ways to resample a list of entries, which give the same numbers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.comparison.progress import finish
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.metrics.base import TextMetric
from mtsig_tui.metrics.counting import count_texts
from mtsig_tui.runs.harness import read_entries
from mtsig_tui.runs.model import Run, Scoring
from mtsig_tui.stats.methods import TIE
from mtsig_tui.stats.resampling import Randomisation, Sample, bootstrap, random_rows, randomise

Entry = dict[str, Any]
MetricFunction = Callable[[list[Entry]], float]


class Summed:
    """The fast path: a built-in metric's statistics are counted once."""

    def __init__(self, runs: Sequence[Sequence[Entry]], metric: TextMetric) -> None:
        self._sample = Sample(np.concatenate([_statistics(metric, r) for r in runs]), metric.score)
        self.observed = self._sample.observed

    def resample(self, settings: Settings) -> Floats:
        scores = np.empty((len(self.observed), settings.n_bootstrap))
        finish(bootstrap([self._sample], [scores], settings.seed))
        return scores

    def randomised_p(self, settings: Settings) -> float:
        test = Randomisation(self._sample, [(0, 1)])
        finish(randomise([test], self._sample.n_units, settings.n_trials, settings.seed))
        return float(test.p_values[0])


class Rescored:
    """The slow path: the caller's function sees every resample."""

    def __init__(self, runs: Sequence[list[Entry]], metric_fn: MetricFunction) -> None:
        self._runs, self._metric_fn = runs, metric_fn
        self.observed = np.array([metric_fn(list(run)) if run else np.nan for run in runs], float)
        self._size = len(runs[0])

    def resample(self, settings: Settings) -> Floats:
        scores = [
            [self._metric_fn([run[position] for position in row]) for run in self._runs]
            for row in self._rows(self._size, settings.n_bootstrap, settings.seed)
        ]
        return np.array(scores, dtype=float).T

    def randomised_p(self, settings: Settings) -> float:
        def score(swaps: list[int], side: int) -> float:
            return self._metric_fn([self._runs[side ^ swap][i] for i, swap in enumerate(swaps)])

        rows = self._rows(2, settings.n_trials, settings.seed)
        gaps = np.array([score(swaps, 0) - score(swaps, 1) for swaps in rows], dtype=float)
        extreme = np.abs(gaps) >= abs(self.observed[0] - self.observed[1]) - TIE
        return float((1 + extreme.sum()) / (1 + np.count_nonzero(~np.isnan(gaps))))

    def _rows(self, high: int, count: int, seed: int) -> Iterator[list[int]]:
        for batch in random_rows(high, self._size, count, seed):
            yield from batch.tolist()


def _statistics(metric: TextMetric, rows: Sequence[Entry]) -> Floats:
    run = Run("", "", read_entries(rows), scoring=Scoring.OLD_HARNESS)
    references = run.entries.references or ((),) * len(rows)
    outputs = run.scored_outputs() or ("EMPTY",) * len(rows)
    [counted] = finish(count_texts([metric], [outputs], references))
    return metric.statistics([run], counted)
