"""Which tables and sentences make up a result, and the methods sentence that goes with them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter

from mtsig_tui.analysis.questions.power import asked_gap
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.messages import Message, Option, Wording, as_flag, sentences, worded
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.report import no_verdict, one_system, resampling, set_tables, verdicts, wording
from mtsig_tui.report.costs import cheaper_choice, costs_table
from mtsig_tui.report.curve_chart import CurveChart
from mtsig_tui.report.curves import curve_table, curve_verdict
from mtsig_tui.report.faults import plain_cause
from mtsig_tui.report.gate_verdicts import gate_details, gate_verdict
from mtsig_tui.report.layout import Block, Drawing, Row, Sentence, Table, cells
from mtsig_tui.report.methods import methods_sentence, signatures, test_summary
from mtsig_tui.report.tables import (
    Naming,
    agreement_table,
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
from mtsig_tui.warning import Code, ResultWarning

_MOST_BESIDE_THE_AVERAGE = 4
_MOST_SETS_ON_A_TERMINAL = 24


class Page:
    """A result in words and tables, which the console, the app and the exports each draw.

    Each part is made when it is first asked for, so a screen pays only for what it shows.
    """

    def __init__(
        self,
        result: Analysis,
        metric: MetricInfo | None = None,
        *,
        for_terminal: bool = False,
        is_brief: bool = False,
        wording: Wording = as_flag,
    ) -> None:
        """Prepare a page whose verdict is on `metric`, by default the primary one.

        A brief page has only the answer, the evidence needed to trust it, and whatever the user
        asked for.
        """
        self._result = result
        self._metric = metric or result.primary
        self._for_terminal = for_terminal
        self._is_brief = is_brief
        self._wording = wording
        # A brief page omits the scores on single test sets if they are grouped or very many.
        is_crowded = result.groups or len(result.test_sets) > _MOST_SETS_ON_A_TERMINAL
        self._with_sets = not (is_brief and is_crowded and len(result.systems) > 1)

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
        if len(result.systems) == 1:
            return one_system.summary(result, metric)
        match result.shape:
            case Shape.TABLE:
                return set_tables.average_verdict(result, metric)
            case Shape.STEPS:
                return curve_verdict(result.only, metric)
            case Shape.RANKING:
                return verdicts.ranking_verdict(result.only, metric)
        return verdicts.verdict(as_shown(result.only), metric)

    @cached_property
    def details(self) -> list[str]:
        """The sentences that qualify or explain the verdict, and must be shown with it."""
        result = self._result
        found: list[str] = []
        if result.is_gated:
            found += gate_details(result)
        elif not no_verdict.on_result(result, [self._metric]):
            found.append(no_verdict.on_result(result, _featured(result)))
        if len(result.test_sets) == 1:
            found.append(verdicts.track_record(result.only, self._metric))
        if result.overall:
            if len(result.systems) > 2 or result.settings.cost:
                found.append(cheaper_choice(result.overall))
            found.append(verdicts.variance_source(result.overall, self._metric))
        return self._worded(found)

    @cached_property
    def power(self) -> str:
        """Sentences on the smallest gap that a pair's test set can detect, or "".

        They are given if the gap is not significant, or if `--detect` asked for them.
        """
        pair = as_shown(self._result.only)
        test = pair.test(self._metric.name)
        if not test or test.identical or pair.gate or pair.provisional:
            return ""
        if test.result.significant and not pair.settings.detect:
            return ""
        return verdicts.power(pair, self._metric, test)

    @cached_property
    def blocks(self) -> list[Block]:
        result = self._result
        conclusion = [Sentence(self.verdict, bold=True), *map(Sentence, self.details)]
        match result.shape:
            case Shape.TABLE if len(result.systems) == 1:
                found = _one_system(result, conclusion)
            case Shape.TABLE:
                found = _test_sets(result, conclusion, self._with_sets, self._is_brief)
            case Shape.STEPS:
                found = _checkpoints(result, conclusion, self._for_terminal, self._is_brief)
            case Shape.PAIR:
                found = _two_runs(result, conclusion, self.power, self._name, self._is_brief)
            case Shape.RANKING:
                found = _many_runs(result, conclusion)
            case Shape.ONE_RUN:
                found = _one_run(result.only, self._name)
        blocks = [*found, *_further_answers(result)]
        if result.agreement:
            blocks.append(agreement_table(result, result.agreement))
        not_empty = (block for block in blocks if not isinstance(block, Table) or block.rows)
        return [self._worded_block(block) for block in not_empty]

    @cached_property
    def footnotes(self) -> list[str]:
        result = self._result
        found = list(_footnotes(result, self._with_sets))
        if not self._is_brief:
            found += [*resampling.about_the_units(result), resampling.halves(result)]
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
        return self._worded([references, *wording.notes(self._result.example), *minor])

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
        """A short description of the test, for the caption of a table with markers."""
        return test_summary(self._result)

    def _name(self, metric: MetricInfo) -> str:
        """Return the metric's name for a table row.

        A terminal shows the name that `--metric` takes and that scripts look for. Other formats
        show the title.
        """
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
    """Return the comparison with a pair's baseline as B, so that every Δ is run − baseline."""
    is_reversed = len(comparison.systems) == 2 and comparison.baseline == 0
    return comparison.between(1, 0) if is_reversed else comparison


def _featured(result: Analysis) -> list[MetricInfo]:
    """Return the metrics that get their own tables.

    A harness's plugin metrics can number dozens, so they are left out unless they are primary or
    the user named the metrics.
    """
    is_named = result.settings.metrics
    return [m for m in result.metrics if is_named or not m.is_plugin or m == result.primary]


def _title(result: Analysis) -> str:
    if result.shape is Shape.TABLE:
        return (
            f"{counted(len(result.systems), 'system')} on "
            f"{counted(len(result.test_sets), 'test set')}"
        )
    if result.shape is Shape.STEPS:
        families = (system.family for system in result.only.systems if system.step is not None)
        return f"Checkpoints of {listed(dict.fromkeys(families))}"
    labels = [run.label for run in as_shown(result.only).systems]
    if len(labels) < 4:
        return " vs ".join(labels)
    return f"{len(labels)} runs compared"


def _heading(result: Analysis) -> str:
    example = result.example
    parameters = wording.parameters(result.settings)
    if result.shape is Shape.TABLE:
        how = wording.method(example) if len(result.systems) > 1 else "percentile bootstrap"
        return f"Table ({how}, {parameters}{resampling.units(result)})"
    if example.is_tested:
        return (
            f"Significance Tests ({wording.method(example)}, {parameters}, {wording.size(example)})"
        )
    if example.intervals:
        kind = "t intervals" if example.has_repeats else "percentile bootstrap"
        return f"Scores ({kind}, {parameters}, {wording.size(example)})"
    return f"Scores ({wording.size(example)}, not resampled)"


def _footnotes(result: Analysis, with_sets: bool) -> Iterator[str]:
    featured = _featured(result)
    if result.n_tests:
        legend = "" if result.shape is Shape.TABLE else f"{wording.MARKER_LEGEND}."
        yield sentences(legend, wording.test_count(result.n_tests))
    if result.shape is Shape.TABLE:
        yield wording.table_sample(result)
        yield wording.mixed_tokenizers(result, featured)
    else:
        yield wording.other_sizes(result.only)
    yield wording.lower_is_better(featured)
    yield wording.found_references(result.parts)
    yield from wording.notes(result.example)
    yield from (f"{m.title} used {counted(m.tokens, 'token')}." for m in result.metrics if m.tokens)
    if not with_sets:
        yield Message(
            Option("export"),
            f" gives the scores on each of the {len(result.test_sets):,} test sets.",
        )
    others = listed(metric.title for metric in result.metrics if metric not in featured)
    if others and result.shape is Shape.TABLE:
        yield Message(f"The JSON and the CSV also have {others}; ", Option("metric"), " shows one.")


def _one_run(comparison: Comparison, name: Naming) -> Iterator[Block]:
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


def _two_runs(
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
        yield from (slices_table(pair, field, metric) for metric in _featured(result))
    yield from _top(pair)


def _why(pair: Comparison) -> Iterator[Block]:
    if pair.why:
        from mtsig_tui.report.why_tables import why_blocks

        yield from why_blocks(pair, pair.why)


def _top(pair: Comparison) -> Iterator[Block]:
    if pair.top_entries and pair.has_repeats:
        yield Sentence(wording.median_repeats(pair))
    yield from top_examples(pair)


def _further_answers(result: Analysis) -> Iterator[Block]:
    """Yield the tables of costs and of power, if the user asked for them."""
    overall, settings = result.overall, result.settings
    if not overall:
        return
    has_cost_column = result.shape is Shape.RANKING and not settings.baseline
    if settings.cost and not has_cost_column:
        yield costs_table(overall)
    if settings.detect and result.shape in (Shape.RANKING, Shape.STEPS):
        yield pairs_power_table(overall, _featured(result))


def _one_system(result: Analysis, conclusion: Sequence[Sentence]) -> Iterator[Block]:
    metrics = sorted(_featured(result), key=lambda metric: metric != result.primary)
    yield one_system.scores_table(result, metrics)
    yield from conclusion
    yield from _slices_by_set(result)


def _many_runs(result: Analysis, conclusion: Sequence[Sentence]) -> Iterator[Block]:
    comparison = result.only
    featured = _featured(result)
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


def _checkpoints(
    result: Analysis, conclusion: Sequence[Sentence], for_terminal: bool, is_brief: bool
) -> Iterator[Block]:
    comparison, primary = result.only, result.primary
    only_primary = is_brief and not result.settings.metrics
    metrics = [primary] if only_primary else _featured(result)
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


def _test_sets(
    table: Analysis, conclusion: Sequence[Sentence], with_sets: bool, is_brief: bool
) -> Iterator[Block]:
    # A brief page drops p so that a few sets fit in 80 columns. The marks and interval remain.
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
