"""The bootstrap, halves and approximate randomisation, over per-unit statistics."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.arrays import Floats, Ints, read_only
from mtsig_tui.records import Record, replace
from mtsig_tui.stats.methods import TIE, Pair

_DRAWS_PER_BATCH = 2**18
_MOST_DRAWS = 2**21
_PAIRS_AT_A_TIME = 32
_EXACT_IN_SINGLE_PRECISION = 2**24  # float32 holds every whole number up to this one.
Counts = NDArray[np.float32]  # Whole numbers, as float32 for a fast matrix product.


class SegmentStats(Record, eq=False):
    """One metric's statistics, shaped (runs, units, k), and its score from their sums.

    `score` maps (..., k) to (...), and gives NaN where there is nothing to score.
    """

    statistics: Floats
    score: Callable[[Floats], Floats]
    # Whether some runs may have no score, as with human ratings. Their statistics are all zero.
    may_lack_runs: bool = False

    def __post_init__(self) -> None:
        read_only(self.statistics)

    @property
    def is_scored(self) -> bool:
        """Whether every run has a score or, with `may_lack_runs`, whether any run has one."""
        return not (np.all if self.may_lack_runs else np.any)(np.isnan(self.observed))

    @property
    def n_scored(self) -> int:
        """The number of units with something to score, in the run that has the fewest.

        With `may_lack_runs`, it is the number in the run that has the most.
        """
        counts = np.count_nonzero(self.statistics[..., -1], axis=1)
        return int(counts.max() if self.may_lack_runs else counts.min())

    @property
    def n_units(self) -> int:
        return int(self.statistics.shape[1])

    @cached_property
    def totals(self) -> Floats:
        # Sum each run separately, so that its rounding does not depend on the other runs.
        return np.stack([run.sum(axis=0) for run in self.statistics])

    @cached_property
    def observed(self) -> Floats:
        return self.score(self.totals)

    def weighted_sums(self, weights: Counts) -> Floats:
        """Return each run's statistics summed with each row of weights, shaped (runs, rows, k).

        The weights in a row must be whole numbers that add up to at most `n_units`.
        """
        if self._counts is None:
            return weights.astype(np.float64) @ self.statistics
        sums = (self._counts @ weights.T).astype(np.float64)
        return sums.reshape(len(self.statistics), -1, len(weights)).swapaxes(1, 2)

    @cached_property
    def _counts(self) -> Counts | None:
        """All runs' statistics as one float32 matrix, or None if float32 could round a sum.

        Multiplying this matrix is several times quicker.
        """
        if not all(
            np.abs(run).max() * self.n_units <= _EXACT_IN_SINGLE_PRECISION
            and (run == np.rint(run)).all()
            for run in self.statistics
        ):
            return None
        by_unit = self.statistics.swapaxes(1, 2).astype(np.float32, order="C")
        return by_unit.reshape(-1, self.n_units)

    def of_units(self, units: Sequence[int] | Ints) -> "SegmentStats":
        return replace(self, statistics=self.statistics.take(units, axis=1))

    def of_runs(self, runs: Sequence[int]) -> "SegmentStats":
        if list(runs) == list(range(len(self.statistics))):
            return self  # Statistics can be gigabytes.
        return replace(self, statistics=self.statistics.take(runs, axis=0))

    def grouped(self, groups: Ints) -> "SegmentStats":
        """Return the statistics summed within groups. `groups` numbers each unit's group from 0."""
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        sums = np.add.reduceat(self.statistics.take(order, axis=1), starts, axis=1)
        return replace(self, statistics=np.ascontiguousarray(sums))

    def differing(self, a: int, b: int) -> Ints:
        """Return the units on which the statistics of runs `a` and `b` differ."""
        return np.flatnonzero((self.statistics[a] != self.statistics[b]).any(axis=1))

    def close_pairs(self, runs: Sequence[int], few: int) -> list[Pair]:
        """Return the pairs of `runs`, which must be sorted, that differ on under `few` units."""
        # Units with different sums differ, which rules out most pairs at little cost.
        sums = self.statistics.sum(axis=2)[list(runs)]
        pairs = []
        for place, run in enumerate(runs):
            at_least = np.count_nonzero(sums[place + 1 :] != sums[place], axis=1)
            for other, count in zip(runs[place + 1 :], at_least.tolist(), strict=True):
                if count < few and len(self.differing(run, other)) < few:
                    pairs.append((run, other))
        return pairs


def random_rows(high: int, n_units: int, count: int, seed: int) -> Iterator[NDArray[np.int32]]:
    """Yield `default_rng(seed).integers(0, high, size=(count, n_units))` in batches of rows."""
    generator = np.random.default_rng(seed)
    # A few rows at once make the matrix product quick; more would only take memory.
    batch = min(max(_DRAWS_PER_BATCH // n_units, min(_MOST_DRAWS // n_units, 16), 1), 500)
    for start in range(0, count, batch):
        yield generator.integers(0, high, (min(batch, count - start), n_units), np.int32)


def bootstrap(
    all_stats: Sequence[SegmentStats], scores: Sequence[Floats], seed: int
) -> Generator[int, None, None]:
    """Fill `scores` with each run's score on each resample, yielding how many are done.

    `scores` has one (runs, resamples) array for each item of `all_stats`.
    """
    n_units = all_stats[0].n_units
    done = 0
    for rows in random_rows(n_units, n_units, scores[0].shape[1], seed):
        weights = _draw_counts(rows)
        for stats, resampled in zip(all_stats, scores, strict=True):
            resampled[:, done : done + len(rows)] = stats.score(stats.weighted_sums(weights))
        done += len(rows)
        yield done


def halves(
    all_stats: Sequence[SegmentStats], scores: Sequence[Floats], seed: int
) -> Generator[int, None, None]:
    """Resample as `bootstrap` does, but draw each unit twice or not at all (Hartigan, 1969)."""
    done = 0
    for rows in random_rows(2, all_stats[0].n_units, scores[0].shape[1], seed):
        chosen = rows.astype(np.float32)
        for stats, resampled in zip(all_stats, scores, strict=True):
            resampled[:, done : done + len(rows)] = stats.score(2 * stats.weighted_sums(chosen))
        done += len(rows)
        yield done


def _draw_counts(rows: NDArray[np.int32]) -> Counts:
    """Return how often each row draws each unit."""
    cells = rows + np.arange(0, rows.size, rows.shape[1])[:, None]
    return np.bincount(cells.ravel(), minlength=rows.size).reshape(rows.shape).astype(np.float32)


class Randomisation:
    """Approximate randomisation of some pairs of runs on one metric, fed trials in batches."""

    def __init__(
        self, stats: SegmentStats, pairs: Sequence[tuple[int, int]], keep: bool = False
    ) -> None:
        """With `keep`, every trial's Δ stays available as `deltas`."""
        self._stats = stats
        self._a, self._b = np.array(pairs).T
        self._observed = stats.observed[self._a] - stats.observed[self._b]
        self._tallies = np.zeros((2, len(pairs)))
        self._batches: list[Floats] | None = [] if keep else None

    def add(self, swaps: Counts) -> Iterator[None]:
        """Count a batch of trials. Each row of `swaps` is a trial, with 1 for a swapped unit.

        It yields between batches of pairs, because there can be thousands of pairs.
        """
        totals, score = self._stats.totals, self._stats.score
        swapped_sums = self._stats.weighted_sums(swaps)
        deltas = np.empty((len(self._a), len(swaps)))
        for start in range(0, len(self._a), _PAIRS_AT_A_TIME):
            some = slice(start, start + _PAIRS_AT_A_TIME)
            a, b = self._a[some], self._b[some]
            gain = swapped_sums[b] - swapped_sums[a]
            deltas[some] = score(totals[a, None] + gain) - score(totals[b, None] - gain)
            yield
        self._tallies += _tally(self._observed, deltas)
        if self._batches is not None:
            self._batches.append(deltas)

    @property
    def deltas(self) -> Floats:
        """Each pair's Δ in every trial, shaped (pairs, trials). It needs `keep`."""
        return np.concatenate(self._batches or [], axis=1)

    @property
    def p_values(self) -> Floats:
        return _p_values(self._tallies)


def randomised_p_values(observed: Floats, deltas: Floats) -> Floats:
    """Return each pair's p-value, given its observed Δ and its Δ in every trial."""
    return _p_values(_tally(observed, deltas))


def _tally(observed: Floats, deltas: Floats) -> Floats:
    """Count each pair's trials that are at least as extreme as observed, and its scored trials."""
    is_extreme = np.abs(deltas) >= np.abs(observed)[:, None] - TIE
    return np.array([is_extreme.sum(axis=1), (~np.isnan(deltas)).sum(axis=1)], dtype=np.float64)


def _p_values(tallies: Floats) -> Floats:
    p_values: Floats = (tallies[0] + 1) / (tallies[1] + 1)
    return p_values


def randomise(
    tests: Sequence[Randomisation], n_units: int, n_trials: int, seed: int
) -> Generator[int, None, None]:
    """Run the trials, yielding how many are done."""
    done = 0
    for rows in random_rows(2, n_units, n_trials, seed):
        swaps = rows.astype(np.float32)
        for test in tests:
            for _ in test.add(swaps):
                yield done
        done += len(rows)
    yield done
