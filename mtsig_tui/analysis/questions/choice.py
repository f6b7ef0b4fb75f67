"""Which system to choose for a test set: the best, those as good, and the cheapest of them."""

from mtsig_tui.analysis.questions.ranks import beats, rank
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.records import Record


class Shortlist(Record):
    """The best system and its close rivals, each given by its position in the comparison."""

    best: int
    as_good: tuple[int, ...]  # The others that are not significantly worse, best first.
    cheapest: int | None  # The cheapest of `best` and `as_good`, or None if costs are unknown.


def shortlist(comparison: Comparison, metric: MetricInfo) -> Shortlist | None:
    """Return the shortlist on a metric, or None if the systems are untested or unranked on it."""
    if not (comparison.is_tested and metric.direction and metric.name in comparison.scores):
        return None
    order = [standing.run for standing in rank(comparison, metric)]
    if not order:
        return None
    best, *others = order
    as_good = tuple(
        run
        for run in others
        if comparison.test(metric.name, best, run) and not beats(comparison, metric, best, run)
    )
    cheapest = None
    if comparison.systems[best].expenses:
        cheapest = min([best, *as_good], key=lambda run: comparison.systems[run].expenses[0][1])
    return Shortlist(best, as_good, cheapest)
