"""The tables about three or more runs."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from mtsig_tui import figures
from mtsig_tui.comparison.ranking import rank
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import verdicts, wording
from mtsig_tui.present.layout import Cell, Plot, Row, Span, Table, cells
from mtsig_tui.present.pair_tables import Naming

_SLICES_A_TABLE = 4


def own_span(comparison: Comparison, metric: MetricInfo, run: int) -> Span | None:
    if metric.name not in comparison.intervals:
        return None
    interval = comparison.intervals[metric.name][run]
    return Span(interval.ci_lower, interval.score, interval.ci_upper)


def ranking_table(comparison: Comparison, others: Sequence[MetricInfo]) -> Table:
    metric = comparison.primary
    standings = rank(comparison, metric)
    best = {each.name: comparison.best_runs(each) for each in (metric, *others)}

    def score(each: MetricInfo, run: int) -> Cell:
        bold = bool(each.direction) and run in best[each.name]
        return Cell(wording.own_score(comparison, each, run), bold=bold)

    rows = []
    for place, (standing, below) in enumerate(zip_longest(standings, standings[1:])):
        run = standing.run
        row = cells(str(place + 1), wording.run_name(comparison.runs[run]), score(metric, run))
        if comparison.tests:
            shown = below and wording.figures_of(comparison, metric, run, below.run)
            row += cells(
                wording.own_interval(comparison, metric, run),
                figures.format_range(standing.rank_best, standing.rank_worst),
                Cell(shown.p_value, marker=shown.marker) if shown else "",
            )
        else:
            row += cells(wording.figures_of(comparison, metric, run, standings[0].run).delta)
        row += [score(other, run) for other in others]
        new_cluster = place > 0 and standing.cluster != standings[place - 1].cluster
        rows.append(Row(row, own_span(comparison, metric, run), starts_group=new_cluster))
    middle = [wording.confidence(comparison), "Rank", "p vs next"] if comparison.tests else ["Δ"]
    return Table(
        f"Ranking by {metric.title}",
        ["#", "Run", metric.title, *middle, *(other.title for other in others)],
        f"rlr{'rrl' if comparison.tests else 'r'}{'r' * len(others)}",
        rows,
        note="Each run significantly beats every run in the clusters below its own."
        if any(row.starts_group for row in rows)
        else "",
        is_clustered=any(row.starts_group for row in rows),
        key_columns=2,
        plot=Plot(metric.title, against_zero=False, decimals=comparison.decimals(metric)),
    )


def win_matrix(comparison: Comparison) -> Table:
    metric = comparison.primary
    order = [standing.run for standing in rank(comparison, metric)]
    numbers = [str(place + 1) for place in range(len(order))]
    rows = [
        Row(
            cells(
                number,
                comparison.runs[run].label,
                *(verdicts.matchup(comparison, metric, run, other) for other in order),
            )
        )
        for number, run in zip(numbers, order, strict=True)
    ]
    return Table(
        f"Wins on {metric.title}",
        ["#", "Run", *numbers],
        "rl" + "c" * len(order),
        rows,
        note=verdicts.matrix_legend(metric),
        compact=True,
        key_columns=2,
    )


def slice_rankings(comparison: Comparison, field: str, name: Naming) -> Iterator[Table]:
    """A column for each slice: scores with rank ranges, or differences from the baseline."""
    metric, baseline = comparison.primary, comparison.baseline
    order = [standing.run for standing in rank(comparison, metric)]
    columns = {}
    for value, part in comparison.slices[field].items():
        if metric.name in part.scores:
            details = filter(None, [f"n={part.n_entries}", wording.slice_remark(part, metric)])
            columns[f"{value} ({', '.join(details)})"] = _slice_column(part, metric, baseline)
    what = "score (rank)" if baseline is None else f"Δ against {comparison.runs[baseline].label}"
    for start in range(0, len(columns), _SLICES_A_TABLE):
        headings = list(columns)[start : start + _SLICES_A_TABLE]
        rows = [
            Row(cells(comparison.runs[run].label, *(columns[key][run] for key in headings)))
            for run in order
        ]
        title = f"{name(metric)} by {field}: {what}"
        yield Table(title, ["Run", *headings], "l" * (1 + len(headings)), rows)


def _slice_column(part: Comparison, metric: MetricInfo, baseline: int | None) -> dict[int, Cell]:
    column, best = {}, part.best_runs(metric)
    for standing in rank(part, metric):
        run = standing.run
        if baseline is None:
            ranks = figures.format_range(standing.rank_best, standing.rank_worst)
            score = wording.own_score(part, metric, run)
            column[run] = Cell(f"{score} ({ranks})" if part.tests else score, bold=run in best)
        else:
            shown = wording.figures_of(part, metric, run, baseline)
            column[run] = Cell("baseline" if run == baseline else shown.delta, marker=shown.marker)
    return column
