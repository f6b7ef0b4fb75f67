"""The tables and sentences that each shape of result is shown with, in their order."""

from collections.abc import Iterator, Sequence

from mtsig_tui.analysis.questions.power import asked_gap
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.records import replace
from mtsig_tui.report import no_verdict, one_system, set_tables, verdicts, wording
from mtsig_tui.report.costs import cheaper_choice, costs_table
from mtsig_tui.report.curve_chart import CurveChart
from mtsig_tui.report.curves import curve_table, curve_verdict
from mtsig_tui.report.faults import plain_cause
from mtsig_tui.report.layout import Block, Drawing, Row, Sentence, Table, cells
from mtsig_tui.report.tables import (
    Naming,
    baseline_table,
    intervals_table,
    metrics_table,
    pairs_power_table,
    power_table,
    ranking_table,
    slice_rankings,
    slices_table,
    top_examples,
    win_matrix,
)

_MOST_BESIDE_THE_AVERAGE = 4


def as_shown(comparison: Comparison) -> Comparison:
    """Return the comparison with a pair's baseline as B, so that every Δ is run − baseline."""
    is_reversed = len(comparison.systems) == 2 and comparison.baseline == 0
    return comparison.between(1, 0) if is_reversed else comparison


def featured_metrics(result: Analysis) -> list[MetricInfo]:
    """Return the metrics that get their own tables.

    A harness's plugin metrics can number dozens, so they are left out unless they are primary or
    the user named the metrics.
    """
    is_named = result.settings.metrics
    return [m for m in result.metrics if is_named or not m.is_plugin or m == result.primary]


def one_run_blocks(comparison: Comparison, name: Naming) -> Iterator[Block]:
    width = 3 if comparison.intervals else 2
    rows = [
        cells(
            name(metric),
            wording.score_text(comparison, metric, 0),
            wording.score_interval_text(comparison, metric, 0),
        )
        for metric in comparison.metrics
    ]
    headings = ["Metric", "Score", wording.confidence(comparison)]
    title = comparison.systems[0].label
    yield Table(title, headings[:width], "lrr"[:width], [Row(row[:width]) for row in rows])


def pair_blocks(
    result: Analysis, conclusion: Sequence[Sentence], power: str, name: Naming, is_brief: bool
) -> Iterator[Block]:
    pair = as_shown(result.only)
    detect = result.settings.detect
    table = metrics_table(pair, name, is_brief)
    if result.only.baseline is not None:
        table = replace(table, title=f"{table.title} (baseline)")
    yield table
    test = pair.test(pair.primary.name)
    if test or pair.why_withheld(pair.primary.name):
        yield from conclusion
    if test and not pair.gate:
        if power:
            yield Sentence(power)
        if detect or not is_brief:
            yield power_table(pair, name)
        if not is_brief:
            yield intervals_table(pair, name)
    yield from _why(pair)
    for field in pair.slices:
        yield from (slices_table(pair, field, metric) for metric in featured_metrics(result))
    yield from _top(pair)


def _why(pair: Comparison) -> Iterator[Block]:
    if pair.why:
        from mtsig_tui.report.why_tables import why_blocks

        yield from why_blocks(pair, pair.why)


def _top(pair: Comparison) -> Iterator[Block]:
    if pair.top_entries and pair.has_repeats:
        yield Sentence(wording.median_repeats(pair))
    yield from top_examples(pair)


def further_answers(result: Analysis) -> Iterator[Block]:
    """Yield the tables of costs and of power, if the user asked for them."""
    overall, settings = result.overall, result.settings
    if not overall:
        return
    has_cost_column = result.shape is Shape.RANKING and not settings.baseline
    if settings.cost and not has_cost_column:
        yield costs_table(overall)
    if settings.detect and result.shape in (Shape.RANKING, Shape.STEPS):
        yield pairs_power_table(overall, featured_metrics(result))


def one_system_blocks(result: Analysis, conclusion: Sequence[Sentence]) -> Iterator[Block]:
    metrics = sorted(featured_metrics(result), key=lambda metric: metric != result.primary)
    yield one_system.scores_table(result, metrics)
    yield from conclusion
    yield from _slices_by_set(result)


def ranking_blocks(result: Analysis, conclusion: Sequence[Sentence]) -> Iterator[Block]:
    comparison = result.only
    featured = featured_metrics(result)
    if comparison.baseline is not None:
        yield from (baseline_table(comparison, metric) for metric in featured)
        remarks = [plain_cause(comparison), cheaper_choice(comparison)]
        remarks.append(verdicts.variance_source(comparison, result.primary))
        if where := verdicts.on_few_documents(comparison):
            remarks.append(f"These results hold only{where}.")
        yield from map(Sentence, filter(None, remarks))
        if withheld := no_verdict.on_result(result, featured):
            yield Sentence(withheld, bold=True)
    else:
        others = [metric for metric in featured if metric != comparison.primary]
        yield ranking_table(comparison, comparison.primary, others)
        people = comparison.people
        if people and people in others:
            yield ranking_table(comparison, people, [comparison.primary])
        if comparison.is_tested:
            if comparison.contenders(comparison.primary.name):
                yield win_matrix(comparison)
            yield from conclusion
    for field in comparison.slices:
        yield from slice_rankings(comparison, field)


def curve_blocks(
    result: Analysis, conclusion: Sequence[Sentence], for_terminal: bool, is_brief: bool
) -> Iterator[Block]:
    comparison, primary = result.only, result.primary
    only_primary = is_brief and not result.settings.metrics
    metrics = [primary] if only_primary else featured_metrics(result)
    for metric in metrics:
        for curve in comparison.curves(metric):
            table = curve_table(comparison, metric, curve)
            if for_terminal:
                yield Drawing(table.title, CurveChart(comparison, metric, curve, 72, 12).lines())
                yield replace(table, title="")
            else:
                yield table
    if comparison.baseline is not None or any(system.step is None for system in comparison.systems):
        if comparison.baseline is None:
            yield ranking_table(comparison, primary, [])
        else:
            yield baseline_table(comparison, primary)
    yield from conclusion
    for field in comparison.slices:
        yield from slice_rankings(comparison, field)


def table_blocks(
    table: Analysis, conclusion: Sequence[Sentence], with_sets: bool, is_brief: bool
) -> Iterator[Block]:
    # A brief page drops p so that a few sets fit in 80 columns. The marks and interval remain.
    columns = table.columns if with_sets or table.groups else {}
    with_p = not (is_brief and table.has_average and 0 < len(columns) <= _MOST_BESIDE_THE_AVERAGE)
    primary = table.primary
    metrics = sorted(featured_metrics(table), key=lambda metric: metric != primary)
    first, *others = (
        set_tables.main_table(table, metric, columns, with_p=with_p) for metric in metrics
    )
    yield first
    yield set_tables.groups_table(table, primary)
    if table.is_gated:
        yield from others
    yield from conclusion
    if table.average and table.average.has_steps:
        yield Sentence(f"Averaged over the test sets: {curve_verdict(table.average, primary)}")
    if table.settings.detect:
        yield from _power_on_average(table)
    if not table.is_gated:
        if with_sets:
            yield set_tables.choices_table(table, primary)
        yield from others
    if with_sets and table.groups:
        yield from (set_tables.main_table(table, metric, table.test_sets) for metric in metrics)
    if with_sets:
        yield from _slices_by_set(table)
    for name, part in table.test_sets.items():
        if part.why or part.top_entries:
            pair = as_shown(part)
            a, b = (system.label for system in pair.systems)
            yield Sentence(f"On {table.set_title(name)}, A is {a} and B is {b}.", bold=True)
            yield from (*_why(pair), *_top(pair))


def _power_on_average(table: Analysis) -> Iterator[Sentence]:
    for system in table.systems:
        pair = set_tables.against_baseline(table, table.average, system)
        if not pair:
            continue
        for metric in table.metrics:
            is_asked = metric == table.primary or isinstance(table.settings.detect, dict)
            if not (is_asked and asked_gap(pair, metric)):
                continue
            test = pair.test(metric.name)
            if test and not test.identical:
                power = verdicts.power(pair, metric, test, "These test sets")
                on = "on average" if metric == table.primary else f"on average {metric.title}"
                yield Sentence(f"{table.label_of(system)}, {on}: {power}")


def _slices_by_set(table: Analysis) -> Iterator[Table]:
    for name, part in table.test_sets.items():
        for field in part.slices:
            for sliced in slice_rankings(part, field):
                yield replace(sliced, title=f"{table.set_title(name)}: {sliced.title}")
