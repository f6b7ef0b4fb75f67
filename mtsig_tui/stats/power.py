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


def entries_needed(
    n_entries: int, detectable: float, wanted: float, training_share: float = 0.0
) -> int | None:
    """Only the test set's share of the variance shrinks with its size. None if no size will do."""
    room = (wanted / detectable) ** 2 - training_share
    if not training_share:
        return math.ceil(n_entries * (detectable / wanted) ** 2)
    return math.ceil(n_entries * (1 - training_share) / room) if room > 0 else None
