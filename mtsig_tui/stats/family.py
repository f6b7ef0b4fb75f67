"""Judging many tests together: is the worst of them worse than chance would explain?

Each gap is measured in its standard deviations. The lowest gap is compared with the lowest gap on
each resample, once the resamples are centred on 0 (Westfall and Young, 1993).
"""

import math
from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.stats.inference import Uncertainty, percentile_interval
from mtsig_tui.stats.methods import TIE

_Key = TypeVar("_Key", bound=Hashable)


class Family(Generic[_Key]):
    """A family of tests on the same resamples, which are corrected for multiple testing."""

    def __init__(self, n_resamples: int) -> None:
        self.scores: dict[_Key, float] = {}  # In standard deviations. Below 0 is worse.
        self._lowest = np.full(n_resamples, np.inf)

    def add(
        self, key: _Key, gain: float, gains: Floats, n_units: int, with_training: Uncertainty | None
    ) -> None:
        """Add a test, given its observed `gain` and its `gains` on each resample.

        `gains` has NaN where there is nothing to score. `with_training` is the uncertainty that
        includes the variance between training seeds, or None if there are no repeats.
        """
        spread = float(np.nanstd(gains))
        if spread > TIE:
            self._lowest = np.fmin(self._lowest, (gains - gain) / spread)
        uncertainty = with_training or Uncertainty(spread**2, n_units - 1, training_share=0.0)
        self.scores[key] = _standard_score(gain, uncertainty)

    @property
    def worst(self) -> _Key:
        return min(self.scores, key=self.scores.__getitem__)

    def beyond_chance(self, alpha: float) -> set[_Key]:
        """Return the tests that score lower than the lowest test does on all but α/2 of resamples.

        A single test needs no correction, so it is always returned.
        """
        if len(self.scores) < 2:
            return set(self.scores)
        threshold, _ = percentile_interval(self._lowest, alpha)
        return {key for key, score in self.scores.items() if score < min(threshold, 0)}


def _standard_score(gain: float, uncertainty: Uncertainty) -> float:
    """Return the gain as a z-score that has the same p-value as its t-test.

    It goes through Student's t because a spread estimated from few units is often too small.
    """
    from scipy.special import ndtri

    if not gain:
        return 0.0
    if uncertainty.variance <= TIE**2:
        return math.copysign(math.inf, gain)
    return math.copysign(ndtri(uncertainty.p_value(gain) / 2), gain)
