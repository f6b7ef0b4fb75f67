"""A result in words: its title, verdict, tables, notes and methods sentence."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter

from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.messages import Message, Option, Wording, as_flag, sentences, worded
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.report import no_verdict, one_system, resampling, set_tables, verdicts, wording
from mtsig_tui.report.blocks import (
    as_shown,
    curve_blocks,
    featured_metrics,
    further_answers,
    one_run_blocks,
    one_system_blocks,
    pair_blocks,
    ranking_blocks,
    table_blocks,
)
from mtsig_tui.report.costs import cheaper_choice
from mtsig_tui.report.curves import curve_verdict
from mtsig_tui.report.gate_verdicts import gate_details, gate_verdict
from mtsig_tui.report.layout import Block, Sentence, Table
from mtsig_tui.report.methods import methods_sentence, signatures, test_summary
from mtsig_tui.report.tables import (
    agreement_table,
)
from mtsig_tui.warning import Code, ResultWarning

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
            found.append(no_verdict.on_result(result, featured_metrics(result)))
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
                found = one_system_blocks(result, conclusion)
            case Shape.TABLE:
                found = table_blocks(result, conclusion, self._with_sets, self._is_brief)
            case Shape.STEPS:
                found = curve_blocks(result, conclusion, self._for_terminal, self._is_brief)
            case Shape.PAIR:
                found = pair_blocks(result, conclusion, self.power, self._name, self._is_brief)
            case Shape.RANKING:
                found = ranking_blocks(result, conclusion)
            case Shape.ONE_RUN:
                found = one_run_blocks(result.only, self._name)
        blocks = [*found, *further_answers(result)]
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
    featured = featured_metrics(result)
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
