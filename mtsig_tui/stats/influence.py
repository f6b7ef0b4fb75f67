"""How much each unit moves a difference."""

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.stats.resampling import Sample


def change_without(sample: Sample, a: int, b: int) -> Floats:
    """For each unit, Δ without it minus Δ; 0 where nothing would be left to score."""
    without = [sample.score(sample.totals[run] - sample.statistics[run]) for run in (a, b)]
    change: Floats = (without[0] - without[1]) - (sample.observed[a] - sample.observed[b])
    return np.nan_to_num(change)
