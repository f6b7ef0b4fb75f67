"""Which tables and sentences make up a result, and the methods sentence that goes with them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Result
from mtsig_tui.messages import Message, Option, Wording, as_flag, sentences, worded
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.report import no_verdict, resampling, set_tables, verdicts, wording
from mtsig_tui.report.costs import cheaper_choice
from mtsig_tui.report.curves import curve_lines, curve_table, curve_verdict
from mtsig_tui.report.gate_verdicts import gate_details, gate_verdict
from mtsig_tui.report.layout import Block, Drawing, Row, Sentence, Table, cells
from mtsig_tui.report.methods import methods_sentence, signatures, test_summary
from mtsig_tui.report.tables import (
    Naming,
    agreement_table,
    baseline_table,
    intervals_table,
    metrics_table,
    power_table,
    ranking_table,
    slice_rankings,
    slices_table,
    top_examples,
    win_matrix,
)
from mtsig_tui.warning import Code, ResultWarning

_MOST_BESIDE_THE_AVERAGE = 4
_MOST_SETS_ON_A_TERMINAL = 24


class Page:
    """A result in words and tables, which the console, the app and the exports each draw.

    Each part is made when it is first asked for, so a screen pays only for what it shows.
    """

    def __init__(
        self,
        result: Result,
        metric: MetricInfo | None = None,
        *,
        for_terminal: bool = False,
        is_brief: bool = False,
        wording: Wording = as_flag,
    ) -> None:
        """The verdict is on `metric`, by default the primary one.

        A brief page has the answer and what it takes to trust it, and whatever was asked for.
        """
        self._result = result
        self._metric = metric or result.primary
        self._for_terminal = for_terminal
        self._is_brief = is_brief
        self._wording = wording
        # A brief page leaves the cells of grouped or very many test sets to the exports.
        is_crowded = result.groups or len(result.test_sets) > _MOST_SETS_ON_A_TERMINAL
        self._with_sets = not (is_brief and is_crowded)

    @property
    def title(self) -> str:
        return _title(self._result)

    @property
    def heading(self) -> str:
        choice = wording.reference_choice(self._result.parts)
        return f"{_heading(self._result)}, {choice}" if choice else _heading(self._result)

    @cached_property
    def verdict(self) -> str:
        """The answer, in a sentence."""
        result, metric = self._result, self._metric
        if result.is_gated:
            return gate_verdict(result)
        if result.is_table:
            return set_tables.average_verdict(result, metric)
        if result.lead.has_steps:
            return curve_verdict(result.lead, metric)
        if len(result.systems) > 2:
            return verdicts.ranking_verdict(result.lead, metric)
        return verdicts.verdict(as_shown(result.lead), metric)

    @cached_property
    def details(self) -> list[str]:
        """What must be read with the verdict."""
        result = self._result
        found: list[str] = []
        if result.is_gated:
            found += gate_details(result)
        elif not no_verdict.on_result(result, [self._metric]):
            found.append(no_verdict.on_result(result, _featured(result)))
        if not result.is_table and (len(result.systems) > 2 or result.settings.cost):
            found.append(cheaper_choice(result.lead))
        if result.overall:
            found.append(verdicts.variance_source(result.overall, self._metric))
        return self._worded(found)

    @cached_property
    def power(self) -> str:
        """What a pair's test set could have shown, if the gap is open or that was asked; or ""."""
        pair = as_shown(self._result.lead)
        test = pair.test(self._metric.name)
        if not test or test.identical or pair.gate or pair.provisional:
            return ""
        if test.result.significant and not pair.settings.detect:
            return ""
        return verdicts.power(pair, self._metric, test)

    @cached_property
    def blocks(self) -> list[Block]:
        result = self._result
        conclusion = []
        if len(result.systems) > 1 or result.is_table:
            conclusion = [Sentence(self.verdict, bold=True), *map(Sentence, self.details)]
        if result.is_table:
            found = _test_sets(result, conclusion, self._with_sets, self._is_brief)
        elif result.lead.has_steps:
            found = _checkpoints(result, conclusion, self._for_terminal, self._is_brief)
        elif len(result.systems) == 2:
            found = _two_runs(result, conclusion, self.power, self._name, self._is_brief)
        elif len(result.systems) > 2:
            found = _many_runs(result, conclusion)
        else:
            found = _one_run(result.lead, self._name)
        blocks = list(found)
        if result.agreement:
            blocks.append(agreement_table(result, result.agreement))
        return [self._worded_block(b) for b in blocks if not isinstance(b, Table) or b.rows]

    @cached_property
    def footnotes(self) -> list[str]:
        result = self._result
        found = list(_footnotes(result, self._with_sets))
        if not self._is_brief:
            found += [*resampling.few_documents(result), resampling.halves(result)]
        for warning in result.warnings:
            if warning.minor and (warning.code == Code.CLEANED or not self._is_brief):
                found.append(warning.message)
        return self._worded(found)

    @cached_property
    def notes(self) -> list[str]:
        """Remarks that are not warnings, for a screen that has a legend of its own."""
        minor = [warning.message for warning in self._result.warnings if warning.minor]
        choice = wording.reference_choice(self._result.parts)
        references = choice and f"Scored {choice}."
        return self._worded([references, *wording.notes(self._result.lead), *minor])

    @cached_property
    def warnings(self) -> list[ResultWarning]:
        return [
            replace(warning, message=worded(warning.message, self._wording))
            for warning in self._result.major_warnings
        ]

    @property
    def methods(self) -> str:
        return methods_sentence(self._result)

    @property
    def signatures(self) -> list[str]:
        return [line for line in signatures(self._result, attrgetter("name")) if "|" in line]

    @property
    def test_summary(self) -> str:
        """For the caption of a table with markers."""
        return test_summary(self._result)

    def _name(self, metric: MetricInfo) -> str:
        """A terminal's rows have the names that --metric takes, and that scripts look for."""
        if self._for_terminal:
            return metric.shown_as or metric.name
        return metric.title

    def _worded(self, texts: Iterable[str]) -> list[str]:
        return [worded(text, self._wording) for text in texts if text]

    def _worded_block(self, block: Block) -> Block:
        if isinstance(block, Sentence):
            return replace(block, text=worded(block.text, self._wording))
        if isinstance(block, Table):
            return replace(block, note=worded(block.note, self._wording))
        return block


def as_shown(comparison: Comparison) -> Comparison:
    """Of two runs, a baseline is B, so that every Δ is run − baseline."""
    is_reversed = len(comparison.systems) == 2 and comparison.baseline == 0
    return comparison.between(1, 0) if is_reversed else comparison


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
    labels = [run.label for run in as_shown(result.lead).systems]
    if len(labels) < 4:
        return " vs ".join(labels)
    return f"{len(labels)} runs compared"


def _heading(result: Result) -> str:
    lead = result.lead
    parameters = wording.parameters(result.settings)
    if result.is_table:
        return f"Table ({wording.method(lead)}, {parameters}{resampling.units(result)})"
    if lead.tests:
        return f"Significance Tests ({wording.method(lead)}, {parameters}, {wording.size(lead)})"
    if lead.intervals:
        kind = "t intervals" if lead.has_repeats else "percentile bootstrap"
        return f"Scores ({kind}, {parameters}, {wording.size(lead)})"
    return f"Scores ({wording.size(lead)}, not resampled)"


def _footnotes(result: Result, with_sets: bool) -> Iterator[str]:
    featured = _featured(result)
    if result.n_tests:
        legend = "" if result.is_table else f"{wording.MARKER_LEGEND}."
        yield sentences(legend, wording.test_count(result.n_tests))
    if result.is_table:
        yield wording.table_sample(result)
        yield wording.mixed_tokenizers(result, featured)
    else:
        yield wording.other_sizes(result.lead)
    yield wording.lower_is_better(featured)
    yield wording.found_references(result.parts)
    yield from wording.notes(result.lead)
    yield from (f"{m.title} used {counted(m.tokens, 'token')}." for m in result.metrics if m.tokens)
    if not with_sets:
        yield Message(
            Option("export"),
            f" gives the scores on each of the {len(result.test_sets):,} test sets.",
        )
    others = listed(metric.title for metric in result.metrics if metric not in featured)
    if others and result.is_table:
        yield Message(f"The JSON and the CSV also have {others}; ", Option("metric"), " shows one.")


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
    title = comparison.systems[0].label
    yield Table(title, headings[:width], "lrr"[:width], [Row(row[:width]) for row in rows])


def _two_runs(
    result: Result, conclusion: Sequence[Sentence], power: str, name: Naming, is_brief: bool
) -> Iterator[Block]:
    pair = as_shown(result.lead)
    detect = result.settings.detect
    table = metrics_table(pair, name, is_brief)
    if result.lead.baseline is not None:
        table = replace(table, title=f"{table.title} (baseline)")
    yield table
    if (test := pair.test(pair.primary.name)) or pair.why_withheld(pair.primary.name):
        yield from conclusion
    if test and not pair.gate:
        if power:
            yield Sentence(power)
        if detect or not is_brief:
            yield power_table(pair, name)
        if not is_brief:
            yield intervals_table(pair, name)
    if pair.why:
        from mtsig_tui.report.why_tables import why_blocks

        yield from why_blocks(pair, pair.why)
    for field in pair.slices:
        yield from (slices_table(pair, field, metric) for metric in _featured(result))
    if pair.top_entries and pair.has_repeats:
        yield Sentence(wording.median_repeats(pair))
    yield from top_examples(pair)


def _many_runs(result: Result, conclusion: Sequence[Sentence]) -> Iterator[Block]:
    comparison = result.lead
    featured = _featured(result)
    if comparison.baseline is not None:
        yield from (baseline_table(comparison, metric) for metric in featured)
        if source := verdicts.variance_source(comparison, result.primary):
            yield Sentence(source)
        if withheld := no_verdict.on_result(result, featured):
            yield Sentence(withheld, bold=True)
    else:
        others = [metric for metric in featured if metric != comparison.primary]
        yield ranking_table(comparison, comparison.primary, others)
        if (people := comparison.people) in others and people:
            yield ranking_table(comparison, people, [comparison.primary])
        if comparison.tests:
            if comparison.contenders(comparison.primary.name):
                yield win_matrix(comparison)
            yield from conclusion
    for field in comparison.slices:
        yield from slice_rankings(comparison, field)


def _checkpoints(
    result: Result, conclusion: Sequence[Sentence], for_terminal: bool, is_brief: bool
) -> Iterator[Block]:
    comparison, primary = result.lead, result.primary
    for metric in [primary] if is_brief and not result.settings.metrics else _featured(result):
        for curve in comparison.curves(metric):
            table = curve_table(comparison, metric, curve)
            if for_terminal:
                yield Drawing(table.title, list(curve_lines(comparison, metric, curve, 72, 9)))
            if for_terminal:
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


def _test_sets(
    table: Result, conclusion: Sequence[Sentence], with_sets: bool, is_brief: bool
) -> Iterator[Block]:
    # The marks and the interval say as much as p, and a few sets then fit in 80 columns.
    columns = table.columns if with_sets or table.groups else {}
    with_p = not (is_brief and table.has_average and 0 < len(columns) <= _MOST_BESIDE_THE_AVERAGE)
    primary = table.primary
    metrics = sorted(_featured(table), key=lambda metric: metric != primary)
    first, *others = (
        set_tables.main_table(table, metric, columns, with_p=with_p) for metric in metrics
    )
    yield first
    yield set_tables.groups_table(table, primary)
    if table.is_gated:
        yield from others
    yield from conclusion
    if table.average and table.average.has_steps:
        yield Sentence(f"On the average, {curve_verdict(table.average, primary)}")
    if table.settings.detect:
        yield from _power_on_average(table)
    if not table.is_gated:
        yield from others
    if with_sets and table.groups:
        yield from (set_tables.main_table(table, metric, table.test_sets) for metric in metrics)
    if with_sets:
        yield from _slices_by_set(table)


def _power_on_average(table: Result) -> Iterator[Sentence]:
    for system in table.systems:
        pair = set_tables.against_baseline(table, table.average, system)
        if pair and (test := pair.test(table.primary.name)) and not test.identical:
            power = verdicts.power(pair, table.primary, test, "These test sets")
            yield Sentence(f"{table.label_of(system)}, on average: {power}")


def _slices_by_set(table: Result) -> Iterator[Table]:
    for name, part in table.test_sets.items():
        for field in part.slices:
            for sliced in slice_rankings(part, field):
                yield replace(sliced, title=f"{name}: {sliced.title}")
