"""The tables about differences: between two runs, or between each run and a baseline."""

from collections.abc import Callable, Iterator, Sequence

from mtsig_tui import figures
from mtsig_tui.comparison.power import power_of
from mtsig_tui.comparison.ranking import rank
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import wording
from mtsig_tui.present.layout import Cell, Examples, Plot, Row, Span, Table, cells
from mtsig_tui.stats.power import POWER

Naming = Callable[[MetricInfo], str]


def featured_metrics(
    metrics: Sequence[MetricInfo], primary: MetricInfo, settings: Settings
) -> list[MetricInfo]:
    """The metrics that get tables of their own. Plugins can be dozens, so those must be named."""
    return [m for m in metrics if settings.metrics or not m.is_plugin or m == primary]


def delta_span(comparison: Comparison, metric: MetricInfo, a: int = 0, b: int = 1) -> Span | None:
    test = comparison.test(metric.name, a, b)
    if test is None:
        return None
    return Span(
        test.result.ci_lower, test.result.delta, test.result.ci_upper, test.result.significant
    )


def metrics_table(comparison: Comparison, name: Naming, is_brief: bool = False) -> Table:
    folded = comparison.folded_metrics()
    alike = list(map(name, folded))
    if is_brief and len(alike) > 2:
        alike = [f"{len(alike)} more metrics, which --full names"]
    rows = [
        Row(cells(name(metric), *_pair_cells(comparison, metric)), delta_span(comparison, metric))
        for metric in comparison.metrics
        if metric not in folded
    ]
    headings, alignment = _test_columns(comparison)
    first, second = map(wording.run_name, comparison.runs)
    return Table(
        f"A: {first}; B: {second}",
        ["Metric", "A", "B", "Δ", *headings],
        f"lrrr{alignment}",
        rows,
        note=wording.folded(alike) if folded else "",
        plot=Plot("Δ against zero", against_zero=True, decimals=None),
        full_title=f"{first} against {second} on {wording.size(comparison)}",
        full_headings=["Metric", *_labels(comparison), "Δ", *headings],
    )


def intervals_table(comparison: Comparison, name: Naming) -> Table:
    folded = comparison.folded_metrics()
    rows = [
        Row(cells(name(metric), *(wording.own_interval(comparison, metric, run) for run in (0, 1))))
        for metric in comparison.metrics
        if metric.name in comparison.intervals and metric not in folded
    ]
    title = f"Each run's own {wording.confidence(comparison)}"
    full_headings = ["Metric", *_labels(comparison)]
    return Table(title, ["Metric", "A", "B"], "lrr", rows, full_headings=full_headings)


def power_table(comparison: Comparison, name: Naming) -> Table:
    """The primary metric has a sentence instead."""
    rows = []
    for metric in comparison.metrics:
        test = comparison.test(metric.name)
        if test is None or test.result.significant or metric == comparison.primary:
            continue
        power = power_of(comparison, metric, test)
        if power.detectable_delta is not None:
            detectable = figures.format_size(power.detectable_delta, comparison.decimals(metric))
            count = power.entries_needed
            needed = "more repeats" if count is None else figures.format_roughly(count)
            rows.append(Row(cells(name(metric), detectable, f"{power.detect:g}", needed)))
    return Table(
        f"Not significant is not the same: what {figures.format_percent(POWER)} power can detect",
        ["Metric", "Detectable Δ", "To detect", "Entries needed"],
        "lrrr",
        rows,
    )


def slices_table(comparison: Comparison, field: str, metric: MetricInfo, name: Naming) -> Table:
    rows = []
    for value, part in comparison.slices[field].items():
        if metric.name in part.scores:
            remark = wording.slice_remark(part, metric)
            row = cells(value, f"{part.n_entries:,}", *_pair_cells(part, metric), remark)
            rows.append(Row(row, delta_span(part, metric)))
    headings, alignment = _test_columns(comparison)
    return Table(
        f"{name(metric)} by {field}",
        [field, "n", "A", "B", "Δ", *headings, ""],
        f"lrrrr{alignment}l",
        rows,
        full_headings=[field, "n", *_labels(comparison), "Δ", *headings, ""],
        plot=Plot("Δ against zero", against_zero=True, decimals=comparison.decimals(metric)),
    )


def baseline_table(
    comparison: Comparison, baseline: int, metric: MetricInfo, name: Naming
) -> Table:
    headings, alignment = _test_columns(comparison)
    rows, best = [], comparison.best_runs(metric)
    for standing in rank(comparison, metric):
        run = standing.run
        shown = wording.figures_of(comparison, metric, run, baseline)
        score = Cell(shown.score_a, bold=run in best)
        if run == baseline:
            rest = cells("baseline", *[""] * len(headings))
        else:
            rest = cells(shown.delta, *_test_cells(comparison, metric, run, baseline))
        span = delta_span(comparison, metric, run, baseline)
        rows.append(Row([Cell(wording.run_name(comparison.runs[run])), score, *rest], span))
    return Table(
        f"{name(metric)} against {comparison.runs[baseline].label}",
        ["Run", "Score", "Δ", *headings],
        f"lrr{alignment}",
        rows,
        plot=Plot("Δ against zero", against_zero=True, decimals=comparison.decimals(metric)),
    )


def top_examples(comparison: Comparison, name: Naming) -> Iterator[Examples]:
    metric = comparison.primary
    for side, run in zip("AB", comparison.runs, strict=True):
        items = []
        for entry in comparison.top_entries:
            if entry.favours != side:
                continue
            change = figures.format_influence(entry.delta_change, comparison.decimals(metric))
            texts = [("src", entry.source), ("ref", entry.reference)]
            texts = [(label, text) for label, text in texts if text]
            if texts or entry.output_a or entry.output_b:
                texts += [("A", entry.output_a), ("B", entry.output_b)]
            items.append((f"Entry {entry.entry_id}: without it, Δ changes by {change}", texts))
        if items:
            yield Examples(
                f"Entries that favour {side} ({run.label}) most on {name(metric)}", items
            )


def _labels(comparison: Comparison) -> list[str]:
    return [run.label for run in comparison.runs]


def _test_columns(comparison: Comparison) -> tuple[list[str], str]:
    if not comparison.tests:
        return [], ""
    return [f"{wording.confidence(comparison)} on Δ", "p-value", "Sig?"], "rrl"


def _pair_cells(comparison: Comparison, metric: MetricInfo) -> list[Cell]:
    shown = wording.figures_of(comparison, metric)
    best = comparison.best_runs(metric) if metric.direction else set()
    scores = Cell(shown.score_a, bold=0 in best), Cell(shown.score_b, bold=1 in best)
    return cells(*scores, shown.delta, *_test_cells(comparison, metric, 0, 1))


def _test_cells(comparison: Comparison, metric: MetricInfo, a: int, b: int) -> list[Cell]:
    if not comparison.tests:
        return []
    shown, test = wording.figures_of(comparison, metric, a, b), comparison.test(metric.name, a, b)
    answer = figures.NO_VALUE if test is None else "Yes" if test.result.significant else "No"
    return cells(shown.interval, shown.p_value, Cell(answer, marker=shown.marker))
