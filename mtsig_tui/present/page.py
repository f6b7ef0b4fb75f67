"""Which tables and sentences make up a result, and in what order."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from mtsig_tui.comparison.result import Comparison, Result
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.present import (
    gate_wording,
    pair_tables,
    ranking_tables,
    set_tables,
    verdicts,
    wording,
)
from mtsig_tui.present.layout import Block, Page, Row, Sentence, Table, cells
from mtsig_tui.present.methods import methods_sentence, signatures, test_summary
from mtsig_tui.present.pair_tables import Naming
from mtsig_tui.present.why_tables import why_blocks

_MOST_SETS_BESIDE_THE_AVERAGE, _MOST_SETS_ON_A_TERMINAL = 4, 24


def page_of(result: Result, *, for_terminal: bool = False, is_brief: bool = False) -> Page:
    """A brief page has the answer and what it takes to trust it, and whatever was asked for."""
    lead = result.lead
    # A terminal's rows have the names that --metric takes, and that scripts look for.
    name: Naming = attrgetter("name" if for_terminal else "title")
    # A brief page leaves the cells of very many test sets to the exports.
    with_sets = not is_brief or len(result.test_sets) <= _MOST_SETS_ON_A_TERMINAL
    if result.is_table:
        blocks = _test_sets(result, with_sets, is_brief)
    elif len(lead.runs) == 2:
        blocks = _two_runs(result, name, is_brief)
    else:
        blocks = _many_runs(result) if lead.runs[1:] else _one_run(lead, name)
    return Page(
        title=_title(result),
        heading=_heading(result),
        blocks=[block for block in blocks if not isinstance(block, Table) or block.rows],
        footnotes=list(filter(None, _footnotes(result, with_sets))),
        notices=result.notices,
        methods=methods_sentence(result),
        signatures=[line for line in signatures(result, attrgetter("name")) if "|" in line],
        test_summary="The average is unweighted. " * result.is_table + test_summary(lead),
    )


def as_shown(comparison: Comparison) -> Comparison:
    """Of two runs, a baseline is B, so that every Δ is run − baseline."""
    is_reversed = len(comparison.runs) == 2 and comparison.baseline == 0
    return comparison.between(1, 0) if is_reversed else comparison


def verdict(result: Result, metric: MetricInfo) -> str:
    """The answer, in a sentence."""
    if result.is_gated:
        return gate_wording.verdict(result)
    if result.is_table:
        return set_tables.verdict(result, metric)
    if len(result.systems) > 2:
        return verdicts.ranking_verdict(result.lead, metric)
    return verdicts.verdict(as_shown(result.lead), metric)


def _featured(result: Result) -> list[MetricInfo]:
    """The metrics that get tables of their own. Plugins can be dozens, so those must be named."""
    is_named = result.settings.metrics
    return [m for m in result.metrics if is_named or not m.is_plugin or m == result.primary]


def _title(result: Result) -> str:
    if result.is_table:
        return (
            f"{counted(len(result.systems), 'system')} on "
            f"{counted(len(result.test_sets), 'test set')}"
        )
    labels = [run.label for run in as_shown(result.lead).runs]
    return " vs ".join(labels) if len(labels) < 4 else f"{len(labels)} runs compared"


def _heading(result: Result) -> str:
    lead, parameters = result.lead, wording.parameters(result.settings)
    if result.is_table:
        unit = ", documents resampled" * (result.settings.resample_by == "doc")
        return f"Table ({wording.method(lead)}, {parameters}{unit})"
    if lead.tests:
        return f"Significance Tests ({wording.method(lead)}, {parameters}, {wording.size(lead)})"
    if lead.intervals:
        kind = "t intervals" if lead.has_repeats else "percentile bootstrap"
        return f"Scores ({kind}, {parameters}, {wording.size(lead)})"
    return f"Scores ({wording.size(lead)}, not resampled)"


def _footnotes(result: Result, with_sets: bool) -> Iterator[str]:
    featured = _featured(result)
    if result.n_tests:
        yield f"{wording.MARKER_LEGEND}. " * (not result.is_table) + wording.test_count(
            result.n_tests
        )
    yield "" if result.is_table else wording.other_sizes(result.lead)
    yield wording.lower_is_better(featured)
    yield wording.found_references(result.parts)
    yield from wording.notes(result.lead)
    if not with_sets:
        yield f"--export gives the scores on each of the {len(result.test_sets):,} test sets."
    others = listed(metric.title for metric in result.metrics if metric not in featured)
    if others and result.is_table:
        yield f"The JSON and the CSV also have {others}; --metric shows one."


def _conclusion(result: Result) -> Iterator[Sentence]:
    yield Sentence(verdict(result, result.primary), bold=True)
    yield from map(Sentence, gate_wording.details(result) if result.is_gated else ())
    yield from _luck(result)


def _luck(result: Result) -> Iterator[Sentence]:
    part = result.average if result.is_table else result.lead
    if part and (sentence := verdicts.luck(part, result.primary)):
        yield Sentence(sentence)


def _one_run(comparison: Comparison, name: Naming) -> Iterator[Block]:
    width = 3 if comparison.intervals else 2
    rows = [
        cells(
            name(metric),
            wording.own_score(comparison, metric, 0),
            wording.own_interval(comparison, metric, 0),
        )
        for metric in comparison.metrics
    ]
    headings = ["Metric", "Score", wording.confidence(comparison)]
    title = comparison.runs[0].label
    yield Table(title, headings[:width], "lrr"[:width], [Row(row[:width]) for row in rows])


def _two_runs(result: Result, name: Naming, is_brief: bool) -> Iterator[Block]:
    pair, detect = as_shown(result.lead), result.settings.detect
    table = pair_tables.metrics_table(pair, name, is_brief)
    yield replace(table, title=table.title + " (baseline)" * (result.lead.baseline is not None))
    if test := pair.test(pair.primary.name):
        yield from _conclusion(result)
    if test and not pair.gate:
        if not test.identical and (detect or not test.result.significant):
            yield Sentence(verdicts.power(pair, pair.primary, test))
        if detect or not is_brief:
            yield pair_tables.power_table(pair, name)
        if not is_brief:
            yield pair_tables.intervals_table(pair, name)
    if pair.why:
        yield from why_blocks(pair, pair.why)
    for field in pair.slices:
        yield from (pair_tables.slices_table(pair, field, metric) for metric in _featured(result))
    if pair.top_entries and pair.has_repeats:
        yield Sentence(wording.median_repeats(pair))
    yield from pair_tables.top_examples(pair)


def _many_runs(result: Result) -> Iterator[Block]:
    comparison, featured = result.lead, _featured(result)
    if comparison.baseline is not None:
        yield from (ranking_tables.baseline_table(comparison, metric) for metric in featured)
        yield from _luck(result)
    else:
        others = [metric for metric in featured if metric != comparison.primary]
        yield ranking_tables.ranking_table(comparison, others)
        if comparison.tests:
            yield ranking_tables.win_matrix(comparison)
            yield from _conclusion(result)
    for field in comparison.slices:
        yield from ranking_tables.slice_rankings(comparison, field)


def _test_sets(table: Result, with_sets: bool, is_brief: bool) -> Iterator[Block]:
    # The marks and the interval say as much as p, and a few sets then fit in 80 columns.
    with_p = not (is_brief and 1 < len(table.test_sets) <= _MOST_SETS_BESIDE_THE_AVERAGE)
    primary = table.primary
    first, *others = (
        set_tables.main_table(table, metric, with_sets=with_sets, with_p=with_p)
        for metric in sorted(_featured(table), key=lambda metric: metric != primary)
    )
    yield first
    yield from others if table.is_gated else ()
    yield from _conclusion(table)
    for system in table.systems if table.settings.detect else ():
        pair = set_tables.against_baseline(table, table.average, system)
        if pair and (test := pair.test(primary.name)) and not test.identical:
            power = verdicts.power(pair, primary, test, "These test sets")
            yield Sentence(f"{system}, on average: {power}")
    yield from () if table.is_gated else others
    for name, part in table.test_sets.items() if with_sets else ():
        for field in part.slices:
            for sliced in ranking_tables.slice_rankings(part, field):
                yield replace(sliced, title=f"{name}: {sliced.title}")
