"""The bootstrap and approximate randomisation, over per-unit statistics."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtsig_tui.arrays import Floats, Ints
from mtsig_tui.stats.methods import TIE

_DRAWS_PER_BATCH = 2**18


@dataclass(frozen=True, eq=False)
class Sample:
    """One metric's statistics, shaped (runs, units, k), and its score from their sums.

    `score` maps (..., k) to (...), and gives NaN where there is nothing to score.
    """

    statistics: Floats
    score: Callable[[Floats], Floats]

    @property
    def n_units(self) -> int:
        return int(self.statistics.shape[1])

    @cached_property
    def totals(self) -> Floats:
        # Run by run, so that no sum's rounding depends on the company that its run keeps.
        return np.stack([run.sum(axis=0) for run in self.statistics])

    @cached_property
    def observed(self) -> Floats:
        return self.score(self.totals)

    def differing(self, a: int, b: int) -> Ints:
        """The units on which two runs' statistics differ."""
        return np.flatnonzero((self.statistics[a] != self.statistics[b]).any(axis=1))


def random_rows(high: int, n_units: int, count: int, seed: int) -> Iterator[Ints]:
    """`default_rng(seed).integers(0, high, size=(count, n_units))`, a batch of rows at a time."""
    generator = np.random.default_rng(seed)
    batch = min(max(_DRAWS_PER_BATCH // n_units, 16), 500)
    for start in range(0, count, batch):
        yield generator.integers(0, high, size=(min(batch, count - start), n_units))


def bootstrap(
    samples: Sequence[Sample], scores: Sequence[Floats], seed: int
) -> Generator[int, None, None]:
    """Fill `scores`, one (runs, resamples) array a sample. Yields how many resamples are done."""
    n_units, done = samples[0].n_units, 0
    for rows in random_rows(n_units, n_units, scores[0].shape[1], seed):
        weights = _draw_counts(rows)
        for sample, own in zip(samples, scores, strict=True):
            own[:, done : done + len(rows)] = sample.score(weights @ sample.statistics)
        done += len(rows)
        yield done


def _draw_counts(rows: Ints) -> Floats:
    """How often each row draws each unit."""
    rows += np.arange(0, rows.size, rows.shape[1])[:, None]
    return np.bincount(rows.ravel(), minlength=rows.size).reshape(rows.shape).astype(np.float64)


class Randomisation:
    """Approximate randomisation of some pairs of runs on one metric, fed trials in batches."""

    def __init__(self, sample: Sample, pairs: Sequence[tuple[int, int]]) -> None:
        self._sample = sample
        self._a, self._b = np.array(pairs).T
        self._gaps = np.abs(sample.observed[self._a] - sample.observed[self._b])[:, None]
        self._extreme = np.zeros(len(pairs))
        self._trials = np.zeros(len(pairs))

    def add(self, swaps: Floats, units: Ints | slice) -> Iterator[None]:
        """Count trials in which 1 swaps a unit. Yields between pairs, which can be thousands."""
        sample = self._sample
        handed_over = swaps @ sample.statistics[:, units]
        for start in range(0, len(self._a), 32):
            some = slice(start, start + 32)
            a, b = self._a[some], self._b[some]
            gain = handed_over[b] - handed_over[a]
            gaps = np.abs(
                sample.score(sample.totals[a, None] + gain)
                - sample.score(sample.totals[b, None] - gain)
            )
            self._extreme[some] += np.count_nonzero(gaps >= self._gaps[some] - TIE, axis=1)
            self._trials[some] += np.count_nonzero(~np.isnan(gaps), axis=1)
            yield

    @property
    def p_values(self) -> Floats:
        return (self._extreme + 1) / (self._trials + 1)


def randomise(
    tests: Sequence[Randomisation], n_units: int, n_trials: int, seed: int, only: Ints | None = None
) -> Generator[int, None, None]:
    """Run the trials, yielding how many are done. `only` names the units that are swapped."""
    done = 0
    for rows in random_rows(2, n_units if only is None else len(only), n_trials, seed):
        swaps = rows.astype(np.float64)
        for test in tests:
            for _ in test.add(swaps, slice(None) if only is None else only):
                yield done
        done += len(rows)
    yield done
