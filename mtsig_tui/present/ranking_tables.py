"""The tables about three or more runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from mtsig_tui import figures
from mtsig_tui.comparison.ranking import rank
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import verdicts, wording
from mtsig_tui.present.layout import Cell, Plot, Row, Span, Table, cells
from mtsig_tui.present.pair_tables import test_cells, test_columns

_SLICES_A_TABLE = 4


@dataclass(frozen=True)
class Line:
    """A system's place in a ranking, as the console, the app and the exports all show it."""

    run: int
    number: str
    score: Cell
    interval: str
    span: Span | None
    ranks: str
    starts_cluster: bool


def own_span(comparison: Comparison, metric: MetricInfo, run: int) -> Span | None:
    if metric.name not in comparison.intervals:
        return None
    interval = comparison.intervals[metric.name][run]
    return Span(interval.ci_lower, interval.score, interval.ci_upper)


def ranking_lines(comparison: Comparison, metric: MetricInfo) -> list[Line]:
    """Best first."""
    standings, best = rank(comparison, metric), comparison.best_runs(metric)
    untested = "…" if comparison.provisional else figures.NO_VALUE
    return [
        Line(
            own.run,
            str(place + 1),
            Cell(
                wording.own_score(comparison, metric, own.run),
                bool(metric.direction) and own.run in best,
            ),
            wording.own_interval(comparison, metric, own.run),
            own_span(comparison, metric, own.run),
            figures.format_range(own.rank_best, own.rank_worst)
            if comparison.test(metric.name)
            else untested,
            own.cluster != standings[max(place - 1, 0)].cluster,
        )
        for place, own in enumerate(standings)
    ]


def ranking_table(comparison: Comparison, others: Sequence[MetricInfo]) -> Table:
    metric = comparison.primary
    lines, rows = ranking_lines(comparison, metric), []
    scores = [{line.run: line.score for line in ranking_lines(comparison, m)} for m in others]
    for line, below in zip_longest(lines, lines[1:]):
        row = cells(line.number, wording.run_name(comparison.runs[line.run]), line.score)
        if comparison.tests:
            shown = below and wording.figures_of(comparison, metric, line.run, below.run)
            row += cells(
                line.interval, line.ranks, Cell(shown.p_value, marker=shown.marker) if shown else ""
            )
        else:
            row += cells(wording.figures_of(comparison, metric, line.run, lines[0].run).delta)
        rows.append(
            Row(row + [by_run[line.run] for by_run in scores], line.span, line.starts_cluster)
        )
    middle = [wording.confidence(comparison), "Rank", "p vs next"] if comparison.tests else ["Δ"]
    is_clustered = any(line.starts_cluster for line in lines)
    return Table(
        f"Ranking by {metric.title}",
        ["#", "Run", metric.title, *middle, *(other.title for other in others)],
        f"rlr{'rrl' if comparison.tests else 'r'}{'r' * len(others)}",
        rows,
        note=f"Each run {verdicts.surely(metric)} beats every run in the clusters below its own."
        * is_clustered,
        is_clustered=is_clustered,
        key_columns=2,
        plot=Plot(metric.title, against_zero=False, decimals=comparison.decimals(metric)),
    )


def baseline_table(comparison: Comparison, metric: MetricInfo) -> Table:
    (headings, alignment), baseline, rows = test_columns(comparison), comparison.baseline, []
    assert baseline is not None
    for line in ranking_lines(comparison, metric):
        shown = wording.figures_of(comparison, metric, line.run, baseline)
        rest = cells(shown.delta, *test_cells(comparison, shown))
        rest = cells("baseline", *[""] * len(headings)) if line.run == baseline else rest
        rows.append(
            Row(cells(wording.run_name(comparison.runs[line.run]), line.score, *rest), shown.span)
        )
    return Table(
        f"{metric.title} against {comparison.runs[baseline].label}",
        ["Run", "Score", "Δ", *headings],
        f"lrr{alignment}",
        rows,
        plot=Plot("Δ against zero", against_zero=True, decimals=comparison.decimals(metric)),
    )


def win_matrix(comparison: Comparison) -> Table:
    metric = comparison.primary
    lines = ranking_lines(comparison, metric)
    rows = [
        Row(
            cells(
                line.number,
                comparison.runs[line.run].label,
                *(verdicts.matchup(comparison, metric, line.run, other.run) for other in lines),
            )
        )
        for line in lines
    ]
    return Table(
        f"Wins on {metric.title}",
        ["#", "Run", *(line.number for line in lines)],
        "rl" + "c" * len(lines),
        rows,
        note=verdicts.matrix_legend(metric),
        compact=True,
        key_columns=2,
    )


def slice_rankings(comparison: Comparison, field: str) -> Iterator[Table]:
    """A column for each slice: scores with rank ranges, or differences from the baseline."""
    metric, baseline = comparison.primary, comparison.baseline
    order = [standing.run for standing in rank(comparison, metric)]
    columns = {}
    for value, part in comparison.slices[field].items():
        if metric.name in part.scores:
            details = filter(
                None, [f"n={part.n_scored(metric)}", wording.slice_remark(part, metric)]
            )
            columns[f"{value} ({', '.join(details)})"] = _slice_column(part, metric, baseline)
    what = "score (rank)" if baseline is None else f"Δ against {comparison.runs[baseline].label}"
    for start in range(0, len(columns), _SLICES_A_TABLE):
        headings = list(columns)[start : start + _SLICES_A_TABLE]
        rows = [
            Row(cells(comparison.runs[run].label, *(columns[key][run] for key in headings)))
            for run in order
        ]
        title = f"{metric.title} by {field}: {what}"
        yield Table(title, ["Run", *headings], "l" * (1 + len(headings)), rows)


def _slice_column(part: Comparison, metric: MetricInfo, baseline: int | None) -> dict[int, Cell]:
    column = {}
    for line in ranking_lines(part, metric):
        if baseline is None:
            ranks = f" ({line.ranks})" * bool(part.tests)
            column[line.run] = Cell(line.score.text + ranks, line.score.bold)
        else:
            shown = wording.figures_of(part, metric, line.run, baseline)
            column[line.run] = Cell(
                "baseline" if line.run == baseline else shown.delta, marker=shown.marker
            )
    return column
