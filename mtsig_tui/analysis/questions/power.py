"""The smallest gap that a test set can detect, and the entries that a smaller gap would take."""

import math

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import PairTest
from mtsig_tui.data.scores import PREFERENCE
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import HTER, RESERVED
from mtsig_tui.options.settings import RELIABLE_UNITS
from mtsig_tui.records import Record
from mtsig_tui.stats.inference import entries_needed

_LONGEST_SHORT_SCALE = 25  # The range of MQM and MetricX. Star and Likert scales are shorter.


class Power(Record):
    detectable_delta: float | None
    detect: float
    entries_needed: int | None


def power_of(comparison: Comparison, metric: MetricInfo, test: PairTest) -> Power:
    wanted = asked_gap(comparison, metric) or _usual_gap(comparison, metric)
    detectable = test.detectable_delta
    if detectable is None:
        return Power(None, wanted, None)
    n_entries = comparison.n_scored(metric)
    needed = entries_needed(n_entries, detectable, wanted, test.training_share or 0.0)
    return Power(detectable, wanted, None if needed is None else max(needed, RELIABLE_UNITS))


def asked_gap(comparison: Comparison, metric: MetricInfo) -> float | None:
    """Return the gap on this metric that the user asked to detect, if any."""
    asked = comparison.settings.detect
    gaps = asked if isinstance(asked, dict) else {"": asked}
    # `--detect 2` is in the primary metric's points; it would be absurd for a rate.
    is_on_its_scale = metric.is_rate == comparison.primary.is_rate
    return gaps.get(metric.name) or (gaps.get("") if is_on_its_scale else None)


def _usual_gap(comparison: Comparison, metric: MetricInfo) -> float:
    """Return a default gap to detect, of a size that matters on the metric's scale."""
    if metric.name == PREFERENCE:
        return 0.2  # A preference of 60 to 40.
    if metric.is_rate:
        return 0.1 if metric.is_human else 0.01
    scores = [abs(score) for score in comparison.scores[metric.name] if not math.isnan(score)]
    has_points = metric.name in (*RESERVED, HTER) or max(scores) > _LONGEST_SHORT_SCALE
    return 1.0 if has_points else 0.1
