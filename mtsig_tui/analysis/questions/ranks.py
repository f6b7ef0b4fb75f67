"""The order of several systems, and the ranks that the tests allow each of them."""

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.records import Record


class Standing(Record):
    run: int
    score: float
    rank_best: int
    rank_worst: int
    cluster: int


def beats(comparison: Comparison, metric: MetricInfo, run: int, other: int) -> bool:
    """Return whether `run` is significantly better than `other`."""
    test = comparison.tests_between(run, other).get(metric.name)
    return test is not None and test.result.winner == ("A" if run < other else "B")


def rank(comparison: Comparison, metric: MetricInfo) -> list[Standing]:
    """Return the standings, best first. A cluster ends where all runs above beat all runs below."""
    scores = comparison.scores[metric.name]
    order = sorted(comparison.contenders(metric.name), key=lambda run: -metric.sign * scores[run])

    def wins_of(run: int) -> list[bool]:
        return [beats(comparison, metric, run, other) for other in order]

    wins = [wins_of(run) for run in order]
    standings = []
    cluster = 1
    for place, run in enumerate(order):
        better = sum(row[place] for row in wins)
        worse = sum(wins[place])
        standings.append(Standing(run, scores[run], 1 + better, len(order) - worse, cluster))
        ends_cluster = all(all(row[place + 1 :]) for row in wins[: place + 1])
        if ends_cluster:
            cluster += 1
    return standings
