"""The tables about two runs."""

from collections.abc import Callable, Iterator

from mtsig_tui import figures
from mtsig_tui.comparison.power import power_of
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import wording
from mtsig_tui.present.layout import Cell, Examples, Plot, Row, Table, cells
from mtsig_tui.stats.power import POWER

Naming = Callable[[MetricInfo], str]


def metrics_table(comparison: Comparison, name: Naming, is_brief: bool = False) -> Table:
    folded = comparison.folded_metrics()
    alike = list(map(name, folded))
    if is_brief and len(alike) > 2:
        alike = [f"{len(alike)} more metrics, which --full names"]
    rows = [
        _row(comparison, metric, [name(metric)], [])
        for metric in comparison.metrics
        if metric not in folded
    ]
    headings, alignment = test_columns(comparison)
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


def slices_table(comparison: Comparison, field: str, metric: MetricInfo) -> Table:
    rows = [
        _row(
            part,
            metric,
            [value, f"{part.n_scored(metric):,}"],
            [wording.slice_remark(part, metric)],
        )
        for value, part in comparison.slices[field].items()
        if metric.name in part.scores
    ]
    headings, alignment = test_columns(comparison)
    return Table(
        f"{metric.title} by {field}",
        [field, "n", "A", "B", "Δ", *headings, ""],
        f"lrrrr{alignment}l",
        rows,
        full_headings=[field, "n", *_labels(comparison), "Δ", *headings, ""],
        plot=Plot("Δ against zero", against_zero=True, decimals=comparison.decimals(metric)),
    )


def top_examples(comparison: Comparison) -> Iterator[Examples]:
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
                f"Entries that favour {side} ({run.label}) most on {metric.title}", items
            )


def _labels(comparison: Comparison) -> list[str]:
    return [run.label for run in comparison.runs]


def test_columns(comparison: Comparison) -> tuple[list[str], str]:
    if not comparison.tests:
        return [], ""
    return [f"{wording.confidence(comparison)} on Δ", "p-value", "Sig?"], "rrl"


def test_cells(comparison: Comparison, shown: wording.Figures) -> list[Cell]:
    found = cells(shown.interval, shown.p_value, Cell(shown.answer, marker=shown.marker))
    return found if comparison.tests else []


def _row(comparison: Comparison, metric: MetricInfo, before: list[str], after: list[str]) -> Row:
    shown = wording.figures_of(comparison, metric)
    best = comparison.best_runs(metric) if metric.direction else set()
    scores = Cell(shown.score_a, bold=0 in best), Cell(shown.score_b, bold=1 in best)
    return Row(
        cells(*before, *scores, shown.delta, *test_cells(comparison, shown), *after), shown.span
    )
