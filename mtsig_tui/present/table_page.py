"""Which tables and sentences make up a table of systems by test sets."""

from collections.abc import Iterator
from dataclasses import replace

from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.phrases import counted, listed
from mtsig_tui.present import gate_wording, set_tables, verdicts, wording
from mtsig_tui.present.layout import Block, Page, Sentence, Table
from mtsig_tui.present.methods import (
    fullest_part,
    table_methods_sentence,
    table_signatures,
    test_summary,
)
from mtsig_tui.present.pair_tables import featured_metrics
from mtsig_tui.present.ranking_tables import slice_rankings

_MOST_SETS_BESIDE_THE_AVERAGE, _MOST_SETS_ON_A_TERMINAL = 4, 24


def table_page(table: MainTable, *, is_brief: bool = False) -> Page:
    """A brief page leaves the cells of very many test sets to the exports."""
    example, sets = fullest_part(table), counted(len(table.test_sets), "test set")
    with_sets = not is_brief or len(table.test_sets) <= _MOST_SETS_ON_A_TERMINAL
    featured = featured_metrics(table.metrics, table.primary, table.settings)
    facts = wording.lower_is_better(featured), wording.found_references(table.parts)
    footnotes = [wording.test_count(table.n_tests), *filter(None, facts), *wording.notes(example)]
    if not with_sets:
        footnotes.append(f"--export gives the scores on each of the {sets}.")
    if others := listed(metric.name for metric in table.metrics if metric not in featured):
        footnotes.append(f"The JSON and the CSV also have {others}; --metric shows one.")
    blocks = list(_blocks(table, with_sets))
    if is_brief and 1 < len(table.test_sets) <= _MOST_SETS_BESIDE_THE_AVERAGE:
        blocks = list(map(_without_p, blocks))
    unit = ", documents resampled" * (table.settings.resample_by == "doc")
    signatures = table_signatures(table, lambda metric: metric.name)
    return Page(
        title=f"{counted(len(table.systems), 'system')} on {sets}",
        heading=f"Table ({wording.method(example)}, {wording.parameters(table.settings)}{unit})",
        blocks=blocks,
        footnotes=footnotes,
        notices=table.notices,
        methods=table_methods_sentence(table),
        signatures=[line for line in signatures if "|" in line],
        test_summary=f"The average is unweighted. {test_summary(example)}",
    )


def _without_p(block: Block) -> Block:
    """The marks and the interval say as much, and a few sets then fit in 80 columns."""
    if not (isinstance(block, Table) and block.summary_columns):
        return block
    columns = [n for n in range(1, len(block.headings)) if n != len(block.headings) - 2]
    return replace(block.of_columns(columns), summary_columns=block.summary_columns - 1)


def _blocks(table: MainTable, with_sets: bool) -> Iterator[Block]:
    primary = table.primary
    yield set_tables.main_table(table, primary, with_sets=with_sets)
    if not table.is_gated:
        yield Sentence(set_tables.verdict(table, primary), bold=True)
    if table.average and (luck := verdicts.luck(table.average, primary)):
        yield Sentence(luck)
    for system in table.systems if table.settings.detect else ():
        pair = set_tables.against_baseline(table, table.average, system)
        if pair and (test := pair.test(primary.name)) and not test.identical:
            yield Sentence(
                f"{system}, on average: {verdicts.power(pair, primary, test, 'These test sets')}"
            )
    for metric in featured_metrics(table.metrics, primary, table.settings):
        if metric != primary:
            yield set_tables.main_table(table, metric, with_sets=with_sets)
    if table.is_gated:
        yield Sentence(gate_wording.table_verdict(table), bold=True)
        yield from map(Sentence, gate_wording.table_details(table))
    for name, part in table.test_sets.items() if with_sets else ():
        for field in part.slices:
            for sliced in slice_rankings(part, field, lambda metric: metric.title):
                yield replace(sliced, title=f"{name}: {sliced.title}")
