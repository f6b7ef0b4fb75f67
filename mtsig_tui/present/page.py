"""Which tables and sentences make up a result, and in what order."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from mtsig_tui.comparison.main_table import MainTable, Result
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import gate_wording, pair_tables, ranking_tables, verdicts, wording
from mtsig_tui.present.layout import Block, Page, Row, Sentence, Table, cells
from mtsig_tui.present.methods import methods_sentence, test_summary
from mtsig_tui.present.pair_tables import Naming, featured_metrics
from mtsig_tui.present.table_page import table_page
from mtsig_tui.present.why_tables import why_blocks


def page_of(result: Result, *, for_terminal: bool = False, is_brief: bool = False) -> Page:
    """A brief page has the answer and what it takes to trust it, and whatever was asked for."""
    if isinstance(result, MainTable):
        return table_page(result, is_brief=is_brief)
    # A terminal shows the names that --metric takes, and that scripts look for.
    name: Naming = attrgetter("name" if for_terminal else "title")
    return _comparison_page(result, name, is_brief)


def _comparison_page(comparison: Comparison, name: Naming, is_brief: bool) -> Page:
    labels = [run.label for run in as_shown(comparison).runs]
    return Page(
        title=" vs ".join(labels) if len(labels) < 4 else f"{len(labels)} runs compared",
        heading=_heading(comparison),
        blocks=_blocks(comparison, name, is_brief),
        footnotes=_footnotes(comparison),
        notices=comparison.notices,
        methods=methods_sentence(comparison),
        test_summary=test_summary(comparison),
        signatures=[f"{m.name}: {m.signature}" for m in comparison.metrics if "|" in m.signature],
    )


def _heading(comparison: Comparison) -> str:
    parameters = f"{wording.parameters(comparison.settings)}, {wording.size(comparison)}"
    if comparison.tests:
        return f"Significance Tests ({wording.method(comparison)}, {parameters})"
    if comparison.intervals:
        kind = "t intervals" if comparison.has_repeats else "percentile bootstrap"
        return f"Scores ({kind}, {parameters})"
    return f"Scores ({wording.size(comparison)}, not resampled)"


def _blocks(comparison: Comparison, name: Naming, is_brief: bool) -> list[Block]:
    if len(comparison.runs) == 1:
        blocks = [*_one_run(comparison, name)]
    elif len(comparison.runs) == 2:
        blocks = [*_two_runs(as_shown(comparison), name, comparison.baseline is not None, is_brief)]
    else:
        blocks = [*_many_runs(comparison, name)]
    return [block for block in blocks if not isinstance(block, Table) or block.rows]


def as_shown(comparison: Comparison) -> Comparison:
    """Of two runs, a baseline is B, so that every Δ is run − baseline."""
    is_reversed = len(comparison.runs) == 2 and comparison.baseline == 0
    return comparison.between(1, 0) if is_reversed else comparison


def _footnotes(comparison: Comparison) -> list[str]:
    counts = [f"{wording.MARKER_LEGEND}. {wording.test_count(comparison.n_tests)}"]
    facts = (
        wording.other_sizes(comparison),
        wording.lower_is_better(_featured(comparison) if comparison.metrics else ()),
        wording.found_references([comparison]),
    )
    return [*(counts if comparison.tests else []), *filter(None, facts), *wording.notes(comparison)]


def _featured(comparison: Comparison) -> list[MetricInfo]:
    return featured_metrics(comparison.metrics, comparison.primary, comparison.settings)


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


def _two_runs(
    comparison: Comparison, name: Naming, has_baseline: bool, is_brief: bool
) -> Iterator[Block]:
    first, second = map(wording.run_name, comparison.runs)
    title = f"A: {first}; B: {second}{' (baseline)' if has_baseline else ''}"
    yield replace(pair_tables.metrics_table(comparison, name, is_brief), title=title)
    test = comparison.test(comparison.primary.name)
    if comparison.gate:
        yield Sentence(gate_wording.verdict(comparison.gate), bold=True)
        yield from map(Sentence, gate_wording.details(comparison, comparison.gate))
        yield from _luck(comparison)
    elif test:
        yield Sentence(verdicts.verdict(comparison, comparison.primary), bold=True)
        yield from _luck(comparison)
        if not test.identical and (comparison.settings.detect or not test.result.significant):
            yield Sentence(verdicts.power(comparison, comparison.primary, test))
        if comparison.settings.detect or not is_brief:
            yield pair_tables.power_table(comparison, name)
        if not is_brief:
            yield pair_tables.intervals_table(comparison, name)
    if comparison.why:
        yield from why_blocks(comparison, comparison.why)
    for field in comparison.slices:
        for metric in _featured(comparison):
            yield pair_tables.slices_table(comparison, field, metric, name)
    if comparison.top_entries and comparison.has_repeats:
        yield Sentence(wording.median_repeats(comparison))
    yield from pair_tables.top_examples(comparison, name)


def _many_runs(comparison: Comparison, name: Naming) -> Iterator[Block]:
    featured = _featured(comparison)
    if comparison.baseline is not None:
        for metric in featured:
            yield pair_tables.baseline_table(comparison, comparison.baseline, metric, name)
    else:
        others = [metric for metric in featured if metric != comparison.primary]
        yield ranking_tables.ranking_table(comparison, others)
        if comparison.tests:
            yield ranking_tables.win_matrix(comparison)
            yield Sentence(verdicts.ranking_verdict(comparison, comparison.primary), bold=True)
    yield from _luck(comparison)
    for field in comparison.slices:
        yield from ranking_tables.slice_rankings(comparison, field, name)


def _luck(comparison: Comparison) -> Iterator[Sentence]:
    if sentence := verdicts.luck(comparison, comparison.primary):
        yield Sentence(sentence)
