"""What a comparison could have detected, and the test set that would detect more."""

from dataclasses import dataclass

from mtsig_tui.comparison.result import RELIABLE_UNITS, Comparison, PairTest
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.stats.power import entries_needed


@dataclass(frozen=True)
class Power:
    detectable_delta: float | None
    detect: float
    entries_needed: int | None


def power_of(comparison: Comparison, metric: MetricInfo, test: PairTest) -> Power:
    wanted = comparison.settings.detect
    # `--detect 2` is in the primary metric's points; it would be absurd for a rate.
    if wanted is None or metric.is_rate != comparison.primary.is_rate:
        wanted = 0.01 if metric.is_rate else 1.0
    detectable = test.detectable_delta
    if detectable is None:
        return Power(None, wanted, None)
    needed = entries_needed(comparison.n_scored(metric), detectable, wanted)
    return Power(detectable, wanted, max(needed, RELIABLE_UNITS))
