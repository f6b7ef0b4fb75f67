"""Scores against training steps: in words, as a table, and drawn in text."""

from collections.abc import Iterator
from itertools import pairwise

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Curve
from mtsig_tui.format import NO_VALUE, format_score
from mtsig_tui.messages import sentences
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.report import no_verdict, wording
from mtsig_tui.report.layout import Axis, Cell, Plot, Row, Span, Table, cells
from mtsig_tui.report.tables import own_span

FLATTERY = "A step chosen on this test set flatters its score: choose it on other data."


def curve_verdict(comparison: Comparison, metric: MetricInfo) -> str:
    findings = []
    for curve in comparison.curves(metric):
        if curve.best is None or curve.earliest is None:
            continue
        best, earliest = curve.steps[curve.best], curve.steps[curve.earliest]
        finding = (
            f"{curve.name} is {'best' if metric.direction else 'highest'} on {metric.title} "
            f"at step {best:,}"
        )
        if comparison.is_tested and curve.best != next(iter(curve.steps)):
            finding += (
                f"; step {earliest:,} is the earliest that cannot be told from it"
                if earliest < best
                else ", ahead of every earlier step"
            )
        findings.append(f"{finding}.")
    withheld = no_verdict.on_metric(comparison, metric)
    if not findings:
        return withheld
    return sentences(withheld and f"{withheld} Of the rest,", *findings, FLATTERY)


def curve_table(comparison: Comparison, metric: MetricInfo, curve: Curve) -> Table:
    rows = []
    for system, step in curve.steps.items():
        if curve.best is None:
            gap = cells(NO_VALUE, NO_VALUE)
        elif system == curve.best:
            gap = cells("best", "")
        else:
            shown = wording.figures_of(comparison, metric, system, curve.best)
            gap = cells(shown.delta, Cell(shown.p_value, marker=shown.marker))
        score = Cell(wording.own_score(comparison, metric, system), bold=system == curve.best)
        interval = wording.own_interval(comparison, metric, system)
        rows.append(
            Row(cells(f"{step:,}", score, interval, *gap), own_span(comparison, metric, system))
        )
    return Table(
        f"{metric.title} of {curve.name} by step",
        ["Step", metric.title, wording.confidence(comparison), "Δ from best", "p-value"],
        "rrrrl",
        rows,
        plot=Plot(metric.title, against_zero=False, decimals=comparison.decimals(metric)),
    )


def band(comparison: Comparison, metric: MetricInfo, system: int) -> Span:
    score = comparison.scores[metric.name][system]
    return own_span(comparison, metric, system) or Span(score, score, score)


def curve_lines(
    comparison: Comparison, metric: MetricInfo, curve: Curve, width: int, height: int
) -> Iterator[str]:
    """Dots over a band, on axes that all the curves share. The best step is a diamond."""
    points = {
        system: step for each in comparison.curves(metric) for system, step in each.steps.items()
    }
    scores = Axis.covering([band(comparison, metric, system) for system in points])
    steps = Axis(min(points.values()), max(points.values()))
    ends = [format_score(end, comparison.decimals(metric)) for end in (scores.upper, scores.lower)]
    margin = max(map(len, ends))
    width = max(width - margin - 2, 2)
    grid = [[" "] * width for _ in range(height)]

    def row_of(score: float) -> int:
        return round((1 - scores.share(score)) * (height - 1))

    places = [
        (round(steps.share(step) * (width - 1)), system) for system, step in curve.steps.items()
    ]
    for (left, one), (right, other) in pairwise(places):
        first, second = (band(comparison, metric, system) for system in (one, other))
        for x in range(left, right + 1):
            share = (x - left) / max(right - left, 1)
            top, bottom = (
                a + share * (b - a)
                for a, b in ((first.upper, second.upper), (first.lower, second.lower))
            )
            for y in range(row_of(top), row_of(bottom) + 1):
                grid[y][x] = "░"
    for x, system in sorted(places, key=lambda place: place[1] == curve.best):
        grid[row_of(comparison.scores[metric.name][system])][x] = "●"
        if system == curve.best:
            grid[row_of(comparison.scores[metric.name][system])][x] = "◆"
    labels = [ends[0], *[""] * (height - 2), ends[1]]
    yield from (
        f"{label:>{margin}} │{''.join(row)}".rstrip()
        for label, row in zip(labels, grid, strict=True)
    )
    first_step = f"{steps.lower:,}"
    yield f"{'':>{margin + 2}}{first_step}{steps.upper:>{max(width - len(first_step), 1)},}"
