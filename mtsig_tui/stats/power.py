"""What a test set of a given size can detect."""

import math
from statistics import NormalDist

from mtsig_tui.stats.methods import TIE

POWER = 0.8


def detectable_delta(spread: float, alpha: float) -> float | None:
    """The true gap that is found with probability `POWER`, given the standard deviation of Δ*."""
    if spread <= TIE:
        return None
    normal = NormalDist()
    return (normal.inv_cdf(1 - alpha / 2) + normal.inv_cdf(POWER)) * spread


def entries_needed(n_entries: int, detectable: float, wanted: float) -> int:
    """The standard error shrinks with the square root of the size."""
    return math.ceil(n_entries * (detectable / wanted) ** 2)
