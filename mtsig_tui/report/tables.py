"""The tables about one test set, for a pair of systems or for a ranking."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product, zip_longest

from mtsig_tui.analysis.questions.power import asked_gap, power_of
from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Agreement, PairTest
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.format import (
    NO_VALUE,
    format_influence,
    format_percent,
    format_range,
    format_roughly,
    format_share,
    format_size,
)
from mtsig_tui.messages import Message, Option, sentences
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted
from mtsig_tui.records import Record
from mtsig_tui.report import verdicts, wording
from mtsig_tui.report.expenses import expense_cells
from mtsig_tui.report.layout import Cell, Examples, Plot, Row, Span, Table, cells
from mtsig_tui.stats.inference import POWER

Naming = Callable[[MetricInfo], str]


def metrics_table(comparison: Comparison, name: Naming, is_brief: bool = False) -> Table:
    folded = comparison.folded_metrics()
    alike = list(map(name, folded))
    if is_brief and len(alike) > 2:
        alike = [Message(f"{len(alike)} more metrics, which ", Option("full"), " names")]
    rows = [
        _row(comparison, metric, [name(metric)], [])
        for metric in comparison.metrics
        if metric not in folded
    ]
    headings, alignment = test_columns(comparison)
    first, second = map(wording.run_name, comparison.systems)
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
    rows = []
    for metric in comparison.metrics:
        if metric.name in comparison.intervals and metric not in folded:
            intervals = [wording.score_interval_text(comparison, metric, run) for run in (0, 1)]
            rows.append(Row(cells(name(metric), *intervals)))
    title = f"Each run's own {wording.confidence(comparison)}"
    full_headings = ["Metric", *_labels(comparison)]
    return Table(title, ["Metric", "A", "B"], "lrr", rows, full_headings=full_headings)


def power_table(comparison: Comparison, name: Naming) -> Table:
    """Return the table of detectable gaps, for metrics whose gap is not significant.

    Metrics that `--detect` names are included too. The primary metric is left out, because it gets
    a sentence instead.
    """
    asked = comparison.settings.detect
    rows = []
    for metric in comparison.metrics:
        test = comparison.test(metric.name)
        is_named = isinstance(asked, dict) and metric.name in asked
        if (
            test is None
            or (test.result.significant and not is_named)
            or metric == comparison.primary
        ):
            continue
        rows += _power_rows(comparison, metric, test, [name(metric)])
    title = (
        "Not significant does not mean equal: the gaps that this test set can detect "
        f"({format_percent(POWER)} power)"
    )
    return Table(
        title,
        ["Metric", "Detectable Δ", "To detect", "Entries needed"],
        "lrrr",
        rows,
        full_title=f"{title} ({' against '.join(_labels(comparison))})",
    )


def pairs_power_table(comparison: Comparison, metrics: Sequence[MetricInfo]) -> Table:
    """Return the table of detectable gaps for three or more systems.

    Each system is paired with the baseline or the best step, or else with the next in the ranking.
    """
    pairs = comparison.shown_pairs
    if pairs == comparison.pairs:
        pairs = list(pairwise(standing.run for standing in rank(comparison, comparison.primary)))
    rows = []
    for metric, (a, b) in product(metrics, pairs):
        if asked_gap(comparison, metric) and (test := comparison.test(metric.name, a, b)):
            pair = f"{comparison.systems[a].label} vs {comparison.systems[b].label}"
            rows += _power_rows(comparison, metric, test, [metric.title, pair])
    headings = ["Metric", "Pair", "Detectable Δ", "To detect", "Entries needed"]
    title = f"The gaps that this test set can detect ({format_percent(POWER)} power)"
    return Table(title, headings, "llrrr", rows, key_columns=2)


def _power_rows(
    comparison: Comparison, metric: MetricInfo, test: PairTest, names: Sequence[str]
) -> list[Row]:
    power = power_of(comparison, metric, test)
    if power.detectable_delta is None:
        return []
    detectable = format_size(power.detectable_delta, comparison.decimals(metric))
    count = power.entries_needed
    needed = "more repeats" if count is None else format_roughly(count)
    return [Row(cells(*names, detectable, f"{power.detect:g}", needed))]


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
    if not comparison.top_entries:
        return
    metric = comparison.primary
    for side, run in zip("AB", comparison.systems, strict=True):
        items = []
        for entry in comparison.top_entries:
            if entry.favours != side:
                continue
            change = format_influence(entry.delta_change, comparison.decimals(metric))
            texts = [("src", entry.source), ("ref", entry.reference)]
            texts = [(label, text) for label, text in texts if text]
            if texts or entry.output_a or entry.output_b:
                texts += [("A", entry.output_a), ("B", entry.output_b)]
            rated = "".join(
                f"; {comparison.title_of(name)} A {a:g}, B {b:g}"
                for name, (a, b) in entry.ratings.items()
            )
            items.append(
                (f"Entry {entry.entry_id}: without it, Δ changes by {change}{rated}", texts)
            )
        if items:
            yield Examples(
                f"Entries that favour {side} ({run.label}) most on {metric.title}", items
            )


def _labels(comparison: Comparison) -> list[str]:
    return [run.label for run in comparison.systems]


def test_columns(comparison: Comparison) -> tuple[list[str], str]:
    """Return the headings and alignment of the test's columns, which are empty if untested."""
    if not comparison.is_tested:
        return [], ""
    return [f"{wording.confidence(comparison)} on Δ", "p-value", "Sig?"], "rrl"


def test_cells(comparison: Comparison, shown: wording.Figures) -> list[Cell]:
    found = cells(shown.interval, shown.p_value, Cell(shown.answer, marker=shown.marker))
    return found if comparison.is_tested else []


def _row(comparison: Comparison, metric: MetricInfo, before: list[str], after: list[str]) -> Row:
    shown = wording.figures_of(comparison, metric)
    best = comparison.best_runs(metric) if metric.direction else set()
    scores = Cell(shown.score_a, bold=0 in best), Cell(shown.score_b, bold=1 in best)
    return Row(
        cells(*before, *scores, shown.delta, *test_cells(comparison, shown), *after), shown.span
    )


_SLICES_A_TABLE = 4


class Line(Record):
    """A system's place in a ranking, as the console, the app and the exports all show it."""

    run: int
    number: str
    score: Cell
    interval: str
    span: Span | None
    ranks: str
    starts_cluster: bool


def score_span(comparison: Comparison, metric: MetricInfo, run: int) -> Span | None:
    if metric.name not in comparison.intervals or not comparison.has(metric.name, run):
        return None
    interval = comparison.intervals[metric.name][run]
    return Span(interval.ci_lower, interval.score, interval.ci_upper)


def ranking_lines(comparison: Comparison, metric: MetricInfo) -> list[Line]:
    """Return a line for each system: best first, then those with no verdict, then no score."""
    standings = rank(comparison, metric)
    best = comparison.best_runs(metric)
    untested = "…" if comparison.provisional else NO_VALUE
    ranked = {standing.run for standing in standings}
    unranked = [
        Line(
            run,
            NO_VALUE,
            Cell(wording.score_text(comparison, metric, run)),
            wording.score_interval_text(comparison, metric, run),
            score_span(comparison, metric, run),
            NO_VALUE,
            starts_cluster=False,
        )
        for run in range(len(comparison.systems))
        if run not in ranked
    ]
    unranked.sort(key=lambda line: not comparison.has(metric.name, line.run))
    is_tested = bool(comparison.by_metric[metric.name].tests)
    lines = []
    for place, standing in enumerate(standings):
        run = standing.run
        is_best = bool(metric.direction) and run in best
        ranks = format_range(standing.rank_best, standing.rank_worst) if is_tested else untested
        lines.append(
            Line(
                run,
                str(place + 1),
                Cell(wording.score_text(comparison, metric, run), is_best),
                wording.score_interval_text(comparison, metric, run),
                score_span(comparison, metric, run),
                ranks,
                starts_cluster=place > 0 and standing.cluster != standings[place - 1].cluster,
            )
        )
    return lines + unranked


def scored_lines(comparison: Comparison, metric: MetricInfo) -> list[Line]:
    lines = ranking_lines(comparison, metric)
    return [line for line in lines if comparison.has(metric.name, line.run)]


def _without_a_score(comparison: Comparison, metric: MetricInfo) -> str:
    systems = enumerate(comparison.systems)
    names = (system.label for run, system in systems if not comparison.has(metric.name, run))
    return wording.without_a_score(names, metric)


def _score_cells_by_run(comparison: Comparison, metric: MetricInfo) -> dict[int, Cell]:
    return {line.run: line.score for line in ranking_lines(comparison, metric)}


def ranking_table(
    comparison: Comparison, metric: MetricInfo, others: Sequence[MetricInfo]
) -> Table:
    lines = scored_lines(comparison, metric)
    rows = []
    other_scores = [_score_cells_by_run(comparison, other) for other in others]
    for line, below in zip_longest(lines, lines[1:]):
        row = cells(line.number, wording.run_name(comparison.systems[line.run]), line.score)
        if comparison.is_tested:
            shown = below and wording.figures_of(comparison, metric, line.run, below.run)
            p_value = Cell(shown.p_value, marker=shown.marker) if shown else ""
            row += cells(line.interval, line.ranks, p_value)
        else:
            row += cells(wording.figures_of(comparison, metric, line.run, lines[0].run).delta)
        row += (by_run[line.run] for by_run in other_scores)
        row += cells(*expense_cells(comparison.systems[line.run]).values())
        rows.append(Row(row, line.span, line.starts_cluster))
    last = [*(other.title for other in others), *expense_cells(comparison.systems[0])]
    if comparison.is_tested:
        middle = [wording.confidence(comparison), "Rank", "p vs next"]
        middle_alignment = "rrl"
    else:
        middle = ["Δ"]
        middle_alignment = "r"
    is_clustered = any(line.starts_cluster for line in lines)
    note = ""
    if is_clustered:
        note = f"Each run {verdicts.surely(metric)} beats every run in the clusters below its own."
    return Table(
        f"Ranking by {metric.title}",
        ["#", "Run", metric.title, *middle, *last],
        f"rlr{middle_alignment}{'r' * len(last)}",
        rows,
        note=sentences(note, _without_a_score(comparison, metric)),
        is_clustered=is_clustered,
        key_columns=2,
        plot=Plot(metric.title, against_zero=False, decimals=comparison.decimals(metric)),
    )


def baseline_table(comparison: Comparison, metric: MetricInfo) -> Table:
    headings, alignment = test_columns(comparison)
    baseline = comparison.baseline
    rows = []
    assert baseline is not None
    for line in scored_lines(comparison, metric):
        shown = wording.figures_of(comparison, metric, line.run, baseline)
        rest = cells(shown.delta, *test_cells(comparison, shown))
        if line.run == baseline:
            rest = cells("baseline", *[""] * len(headings))
        rows.append(
            Row(
                cells(wording.run_name(comparison.systems[line.run]), line.score, *rest), shown.span
            )
        )
    return Table(
        f"{metric.title} against {comparison.systems[baseline].label}",
        ["Run", "Score", "Δ", *headings],
        f"lrr{alignment}",
        rows,
        note=_without_a_score(comparison, metric),
        plot=Plot("Δ against zero", against_zero=True, decimals=comparison.decimals(metric)),
    )


def agreement_table(result: Analysis, agreement: Agreement) -> Table:
    def out_of(count: int, whole: int) -> str:
        return f"{count:,} of {whole:,}" + (f" ({format_share(count / whole)})" if whole else "")

    rows = [
        Row(
            cells(
                result.title_of(name),
                out_of(counts.same_winner, counts.pairs),
                out_of(counts.stars_against, counts.stars),
            )
        )
        for name, counts in agreement.metrics.items()
    ]
    return Table(
        f"Agreement with people ({result.title_of(agreement.human)}), on "
        f"{counted(agreement.n_entries, 'rated entry')}",
        ["Metric", "Same winner as people", "Significant, but people disagree"],
        "lrr",
        rows,
        note="The numbers count pairs of systems. A star is a significant gap on the metric.",
    )


def win_matrix(comparison: Comparison) -> Table:
    metric = comparison.primary
    lines = scored_lines(comparison, metric)
    rows = []
    for line in lines:
        signs = [verdicts.matchup(comparison, metric, line.run, other.run) for other in lines]
        rows.append(Row(cells(line.number, comparison.systems[line.run].label, *signs)))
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
    """Yield tables with a row for each system and a column for each slice of `field`.

    A cell has the score and its range of ranks or, with a baseline, the gap to the baseline.
    """
    metric, baseline = comparison.primary, comparison.baseline
    order = [line.run for line in ranking_lines(comparison, metric)]
    columns = {}
    for value, part in comparison.slices[field].items():
        if metric.name in part.scores:
            details = filter(
                None, [f"n={part.n_scored(metric)}", wording.slice_remark(part, metric)]
            )
            columns[f"{value} ({', '.join(details)})"] = _slice_column(part, metric, baseline)
    what = "score (rank)" if baseline is None else f"Δ against {comparison.systems[baseline].label}"
    for start in range(0, len(columns), _SLICES_A_TABLE):
        headings = list(columns)[start : start + _SLICES_A_TABLE]
        rows = []
        for run in order:
            slice_cells = [columns[heading][run] for heading in headings]
            rows.append(Row(cells(comparison.systems[run].label, *slice_cells)))
        title = f"{metric.title} by {field}: {what}"
        yield Table(title, ["Run", *headings], "l" * (1 + len(headings)), rows)


def _slice_column(part: Comparison, metric: MetricInfo, baseline: int | None) -> dict[int, Cell]:
    column = {}
    for line in ranking_lines(part, metric):
        if baseline is None:
            ranks = f" ({line.ranks})" if part.is_tested else ""
            column[line.run] = Cell(line.score.text + ranks, line.score.bold)
        else:
            shown = wording.figures_of(part, metric, line.run, baseline)
            column[line.run] = Cell(
                "baseline" if line.run == baseline else shown.delta, marker=shown.marker
            )
    return column
