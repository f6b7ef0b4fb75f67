"""A test that counts the luck of the test set and the luck of training, once each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.stats.methods import TIE
from mtsig_tui.stats.resampling import Sample

_SHARE_OF_THE_SCORE, _SHARE_OF_THE_SPREAD, _STANDARD_ERRORS = 0.05, 1 / 3, 4


@dataclass(frozen=True)
class Uncertainty:
    """Of a system's mean score, or of the difference between two."""

    variance: float
    degrees_of_freedom: float
    training_share: float  # Of the variance.

    def p_value(self, delta: float) -> float:
        from scipy.special import stdtr

        if delta == 0:
            return 1.0
        return 2 * float(stdtr(self._finite_degrees, -abs(delta) / math.sqrt(self.variance)))

    def reach(self, probability: float) -> float:
        """The distance from the estimate to this quantile of Student's t."""
        from scipy.special import stdtrit

        return float(stdtrit(self._finite_degrees, probability)) * math.sqrt(self.variance)

    @property
    def _finite_degrees(self) -> float:
        return min(self.degrees_of_freedom, 1e12)  # The same as the normal, to rounding.


@dataclass(frozen=True, eq=False)
class Repeats:
    """One system's scores on the test set, (k,), and on the shared resamples, (k, resamples)."""

    observed: Floats
    resampled: Floats

    def __len__(self) -> int:
        return len(self.observed)

    @cached_property
    def resampled_mean(self) -> Floats:
        mean: Floats = self.resampled[0] if len(self) == 1 else self.resampled.mean(axis=0)
        return mean

    @cached_property
    def training_variance(self) -> float:
        """Of the mean, as its repeats' scores show it."""
        return _variance(self.observed) / len(self)

    @cached_property
    def overlap(self) -> float:
        """The part of the resamples' variance that `training_variance` has counted already."""
        k = len(self)
        deviations = self.resampled - self.resampled_mean
        return sum(map(_variance, deviations)) / (k * (k - 1)) if k > 1 else 0.0


def uncertainty(a: Repeats, b: Repeats | None = None) -> Uncertainty | None:
    """None where the ordinary bootstrap applies: there are no repeats, or nothing varies."""
    systems = [a] if b is None else [a, b]
    if all(len(system) == 1 for system in systems):
        return None
    resampled = a.resampled_mean if b is None else a.resampled_mean - b.resampled_mean
    training = sum(system.training_variance for system in systems)
    variance = training + max(0.0, _variance(resampled) - sum(system.overlap for system in systems))
    if variance == 0:
        return None
    # Satterthwaite's approximation. The test set's part is as good as known.
    shares = sum(
        (s.training_variance / variance) ** 2 / (len(s) - 1) for s in systems if len(s) > 1
    )
    return Uncertainty(variance, 1 / shares if shares else math.inf, training / variance)


def collapsed_repeats(sample: Sample, runs: range, sign: int) -> Iterator[tuple[int, int]]:
    """Each repeat that lies far below its system's best one, with that one.

    The gap must be large beside the score, beside the spread of single entries' scores, and beside
    what chance gives on this many entries. Each alone would flag healthy seeds on some scale.
    """
    best = max(runs, key=lambda run: sign * sample.observed[run])
    for run in runs:
        gap = sign * (sample.observed[best] - sample.observed[run])
        if gap > max(_SHARE_OF_THE_SCORE * abs(sample.observed[best]), TIE):
            own = sample.score(sample.statistics[[best, run]])
            spread = math.sqrt((_variance(own[0]) + _variance(own[1])) / 2)
            error = math.sqrt(_variance(own[0] - own[1]) / sample.n_scored)
            if gap > max(_SHARE_OF_THE_SPREAD * spread, _STANDARD_ERRORS * error):
                yield run, best


def _variance(values: Floats) -> float:
    """Of the values that are not NaN. A spread within the tolerance for ties is none."""
    values = values[~np.isnan(values)]
    return float(values.var(ddof=1)) if len(values) > 1 and np.ptp(values) > TIE else 0.0
