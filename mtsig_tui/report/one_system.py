"""One system on several test sets: its scores and intervals, with no rival to test against."""

from collections.abc import Sequence

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.format import format_score
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted
from mtsig_tui.report import wording
from mtsig_tui.report.layout import Plot, Row, Table, cells
from mtsig_tui.report.set_tables import AVERAGE
from mtsig_tui.report.tables import score_span


def named_parts(result: Analysis) -> dict[str, Comparison]:
    """Return the test sets, the groups and the average, keyed by their displayed names."""
    parts = {
        result.set_title(name) or result.label_of(result.systems[0]): result.part(name)
        for name in (*result.test_sets, *result.groups)
    }
    if result.has_average:
        parts[AVERAGE] = result.average
    return {name: part for name, part in parts.items() if part}


def scores_table(result: Analysis, metrics: Sequence[MetricInfo]) -> Table:
    has_intervals = bool(result.example.intervals)
    headings = [(result.average_by or "test set").capitalize(), "Entries"]
    for metric in metrics:
        headings.append(metric.title)
        if has_intervals:
            headings.append(wording.confidence(result.example))
    rows = []
    for name, part in named_parts(result).items():
        texts = [name, f"{part.n_entries:,}"]
        for metric in metrics:
            texts.append(wording.score_text(part, metric, 0))
            if has_intervals:
                texts.append(wording.score_interval_text(part, metric, 0))
        rows.append(Row(cells(*texts), score_span(part, metrics[0], 0), name == AVERAGE))
    plot = Plot(metrics[0].title, against_zero=False, decimals=result.example.decimals(metrics[0]))
    title = f"Scores of {result.label_of(result.systems[0])}"
    return Table(title, headings, "l" + "r" * (len(headings) - 1), rows, plot=plot)


def summary(result: Analysis, metric: MetricInfo) -> str:
    part = result.overall
    assert part
    sets = counted(len(result.test_sets), "test set")
    where = f"on average over {sets}" if result.has_average else f"on {wording.size(part)}"
    score = wording.score_text(part, metric, 0)
    sentence = f"{part.systems[0].label} scores {score} {metric.title} {where}"
    if span := score_span(part, metric, 0):
        lower, upper = (
            format_score(end, part.decimals(metric)) for end in (span.lower, span.upper)
        )
        sentence += f" ({wording.confidence(part)} {lower} to {upper})"
    return f"{sentence}."
