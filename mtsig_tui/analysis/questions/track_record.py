"""How often people agreed with a metric's gaps of some size, at WMT21 to WMT24."""

from bisect import bisect_right

from mtsig_tui.analysis.questions.track_record_counts import COUNTS
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.records import Record

YEARS = "WMT21–24"
SIZES = (0, 1, 2, 4, 8)  # Where each range of gaps begins, in points.
_FEWEST_ENTRIES = 500  # On fewer entries, a gap is less reliable than one of its size at WMT.


class TrackRecord(Record):
    """How many pairs of systems were `low` to `high` points apart, and how often people agreed."""

    metric_name: str
    low: int
    high: int | None  # None for the largest gaps.
    pairs: int
    agreed: int


def size_class(gap: float) -> int:
    return bisect_right(SIZES, abs(gap)) - 1


def record_for(comparison: Comparison) -> TrackRecord | None:
    """Return WMT's record for gaps as large as a pair's, or None if it does not apply."""
    if len(comparison.systems) != 2 or not comparison.metrics or comparison.gate:
        return None
    metric = comparison.primary
    test = comparison.test(metric.name)
    if not (test and test.result.significant) or metric.is_user_named or metric.name not in COUNTS:
        return None
    has_people = any(other.is_human for other in comparison.metrics)
    if has_people or comparison.n_scored(metric) < _FEWEST_ENTRIES:
        return None
    size = size_class(test.result.delta)
    high = SIZES[size + 1] if size + 1 < len(SIZES) else None
    return TrackRecord(metric.name, SIZES[size], high, *COUNTS[metric.name][size])
