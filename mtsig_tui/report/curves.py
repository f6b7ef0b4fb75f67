"""The verdict and the table for scores against training steps."""

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Curve
from mtsig_tui.format import NO_VALUE
from mtsig_tui.messages import sentences
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.report import no_verdict, wording
from mtsig_tui.report.layout import Cell, Plot, Row, Span, Table, cells
from mtsig_tui.report.tables import score_span

FLATTERY = "The best of many steps is partly lucky, so report its score on another test set."


def curve_verdict(comparison: Comparison, metric: MetricInfo) -> str:
    findings = []
    for curve in comparison.curves(metric):
        if curve.best is None or curve.earliest is None:
            continue
        best, earliest = curve.steps[curve.best], curve.steps[curve.earliest]
        top = "best" if metric.direction else "highest"
        finding = f"Step {best:,} of {curve.name} has the {top} {metric.title}"
        if comparison.is_tested and earliest < best:
            finding += f". Step {earliest:,} is the earliest that is not significantly worse"
        elif comparison.is_tested and curve.best != next(iter(curve.steps)):
            finding += ", and is significantly ahead of every earlier step"
        findings.append(f"{finding}.")
    withheld = no_verdict.on_metric(comparison, metric)
    if not findings:
        return withheld
    return sentences(withheld, *findings, FLATTERY)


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
        score = Cell(wording.score_text(comparison, metric, system), bold=system == curve.best)
        interval = wording.score_interval_text(comparison, metric, system)
        rows.append(
            Row(cells(f"{step:,}", score, interval, *gap), score_span(comparison, metric, system))
        )
    return Table(
        f"{metric.title} of {curve.name} by step",
        ["Step", metric.title, wording.confidence(comparison), "Δ from best", "p-value"],
        "rrrrl",
        rows,
        plot=Plot(metric.title, against_zero=False, decimals=comparison.decimals(metric)),
    )


def band(comparison: Comparison, metric: MetricInfo, system: int) -> Span:
    """Return a system's score with its interval, which has zero width if none was computed."""
    score = comparison.scores[metric.name][system]
    return score_span(comparison, metric, system) or Span(score, score, score)
