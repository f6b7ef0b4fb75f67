"""One test set of an experiment: its aligned runs, and what is counted and scored on them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache, cached_property, partial

import numpy as np

from mtsig_tui import limits
from mtsig_tui.analysis.checks.input_warnings import left_out_metrics, review
from mtsig_tui.analysis.checks.leftovers import cleaned
from mtsig_tui.analysis.checks.text_warnings import TextReview, cleaning_done, review_texts
from mtsig_tui.analysis.engine.progress import Progress, Steps, finish, relabelled
from mtsig_tui.analysis.engine.selection import (
    Selection,
    choose_primary,
    require_a_known_score,
    require_name,
    select_metrics,
)
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.engine.significance import run_tests
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.questions.breakage import with_breakage
from mtsig_tui.analysis.questions.cost import with_expenses
from mtsig_tui.analysis.questions.explain import Tally, why_skip_reason
from mtsig_tui.analysis.questions.slices import split
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.analysis.results.systems import System, find_run, systems_of
from mtsig_tui.analysis.results.withholding import Cause, pairs_of_mixed_origin, pairs_with
from mtsig_tui.arrays import Floats
from mtsig_tui.data.align import Pairing, pair_runs
from mtsig_tui.data.model import Run
from mtsig_tui.data.scores import ScoreColumn
from mtsig_tui.data.values import counts_entries, is_a_spread
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option, joined, sentences
from mtsig_tui.metrics.base import Metric, Setup, Step, TextMetric, UnavailableError
from mtsig_tui.metrics.chrf import lacks_word_bigrams
from mtsig_tui.metrics.counting import count_texts
from mtsig_tui.metrics.faults import Faults
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.languages import special_script
from mtsig_tui.metrics.registry import CHRF, CHRF_PLAIN, DEFAULTS
from mtsig_tui.options.settings import RELIABLE_UNITS, GapSizes, Settings
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.stats.methods import Pair
from mtsig_tui.stats.resampling import SegmentStats
from mtsig_tui.stats.units import numbered_documents

_BYTES_PER_TEST = 600


class TestSet:
    """One test set's aligned runs, with a cache of everything computed from their texts."""

    __test__ = False

    def __init__(self, runs: Sequence[Run], pairing: Pairing, faults: Faults | None = None) -> None:
        self._runs = runs
        self.pairing = pairing
        self.faults = faults or Faults(pairing)
        self._counts: dict[MetricInfo, Floats] = {}
        self._computed: dict[object, Sequence[ScoreColumn]] = {}
        self.tallies: dict[object, Tally] = {}  # The counts of words behind `--why`.
        self._variants: dict[tuple[bool, int, int], TestSet] = {}
        self.as_read = pairing  # The same entries, before any cleaning.
        self._whole: TestSet | None = None  # The whole test set, if this one is a sample of it.

    def of_systems(self, systems: Sequence[int]) -> "TestSet":
        """Return the test set of `systems`, in that order, reusing the cache if possible."""
        rows = [row for system in systems for row in self.pairing.systems[system]]
        runs = [self._runs[row] for row in rows]
        if len(rows) < len(self._runs) and not self.pairing.is_whole:
            return TestSet(runs, pair_runs(runs))  # Alone, they may share more entries.
        pairing = self.pairing.of_runs(
            [self.pairing.systems[system] for system in systems], systems
        )
        part = TestSet(runs, pairing, self.faults.of(pairing))
        part.as_read = self.as_read.of_runs([self.pairing.systems[n] for n in systems], systems)
        part._counts = {info: counts[rows] for info, counts in self._counts.items()}
        for scorer, columns in self._computed.items():
            part._computed[scorer] = [columns[row] for row in rows]
        return part

    def measure(
        self, settings: Settings, workspace: Workspace, defaults: Sequence[str] | None = None
    ) -> Steps[TestSetStats]:
        """Choose the metrics, check the input, and compute each metric's per-entry statistics.

        `defaults` are the text metrics to use unless the settings name some.
        """
        # Raise every possible input error before the slow work starts.
        selection = self._select(settings, workspace, defaults)
        members = dict(split(self.pairing, field) for field in settings.by)
        texts = self.text_review
        texts = texts.as_is() if settings.as_is else texts.with_as_is_hint()
        systems = with_expenses(systems_of(self.pairing, texts.flaws), self.pairing, settings.cost)
        _require_suitable_settings(self.pairing, settings, selection)
        if texts.stray_reference and not settings.as_is:
            raise InputError(texts.stray_reference, " If it does belong, add ", Option("as-is"))
        _require_memory(selection, settings, n_slices=sum(map(len, members.values())))
        # Names are kept in full, so that a comparison reads alike however it was asked for.
        baseline = settings.baseline and systems[find_run(systems, settings.baseline)].run_id
        in_full = replace(
            settings,
            by=tuple(members),
            metrics=settings.metrics and selection.wanted,
            baseline=baseline,
            detect=_with_full_names(settings.detect, selection.wanted),
        )
        if settings.significance and len(systems) > 1:
            systems = yield from relabelled(
                with_breakage(systems, self.pairing, self.faults),
                lambda done: Progress("Checking", done, len(self.pairing)),
            )
        selection = yield from self._prepared(selection, settings, workspace)
        by_metric = yield from self._statistics(selection, workspace)
        metrics = tuple(m.info for m in selection.metrics if by_metric[m.info.name].is_scored)
        if not settings.metrics and (not metrics or (settings.significance and len(systems) > 1)):
            require_a_known_score(selection, metrics)
        if not metrics:
            reasons = listed(left_out_metrics(selection, ()), separator="; ")
            problem = (
                f"there is nothing to score in {self.pairing.where}. mtsig needs translations "
                "with references, or a score for each entry"
            )
            raise InputError(joined(filter(None, [problem, reasons]), ": "))
        withheld = {
            m.info.name: _withheld_pairs(m, selection.setup, systems, as_is=settings.as_is)
            for m in selection.metrics
            if m.info in metrics
        }
        stats = TestSetStats(
            in_full,
            systems,
            self.pairing.ids,
            self.pairing.documents,
            self.pairing.known_texts,
            members,
            metrics,
            choose_primary(
                metrics,
                by_metric,
                is_named=bool(settings.metrics or self.pairing.runs[0].named_scores),
            ),
            {metric.name: by_metric[metric.name] for metric in metrics},
            gaps={m.info: m.gaps(selection.setup) for m in selection.metrics if m.info in metrics},
            withheld={name: causes for name, causes in withheld.items() if causes},
            samples={m.info.name: m.sampled_ids for m in selection.metrics if m.sampled_ids},
            computed={m.info.name: m.computed for m in selection.metrics if m.computed},
        )
        warnings = [*review(selection, stats), *workspace.warnings]
        has_text = self.pairing.has_text or any(m.reads_outputs for m in selection.metrics)
        if has_text and not stats.has_only_human_metrics:
            warnings = [*texts.warnings, *warnings]
        if settings.clean:
            warnings.insert(0, cleaning_done(self.as_read, self.pairing))
        return replace(stats, warnings=tuple(warnings))

    def built_in(
        self, name: str, settings: Settings, workspace: Workspace
    ) -> Steps[tuple[Metric, SegmentStats]]:
        """Return one built-in metric and its statistics, even if the settings do not name it."""
        selection = self._select(replace(settings, metrics=(name,)), workspace, None)
        selection = yield from self._prepared(selection, settings, workspace)
        statistics = yield from self._statistics(selection, workspace)
        return selection.metrics[0], statistics[name]

    def _prepared(
        self, selection: Selection, settings: Settings, workspace: Workspace
    ) -> Steps[Selection]:
        """Do each metric's slow work, and return the selection without the unavailable metrics."""
        preview = None
        if not all(metric.is_slow for metric in selection.metrics):
            preview = cache(partial(self._quick_result, selection, settings, workspace))
        ready = []
        left_out = list(selection.left_out)
        for metric in selection.metrics:
            try:
                with closing(metric.prepare(selection.setup)) as steps:
                    for step in steps:
                        yield _progress_of(metric, step, preview)
            except UnavailableError as error:
                left_out.append(error.message)
                continue
            if metric.reads_outputs:
                signature = replace(
                    metric.info.signature,
                    is_resegmented=any(run.uncut for run in self.pairing.runs),
                    is_cleaned=settings.clean,
                )
                metric.info = replace(metric.info, signature=signature)
            ready.append(metric)
        return replace(selection, metrics=tuple(ready), left_out=tuple(left_out))

    def _statistics(
        self, selection: Selection, workspace: Workspace
    ) -> Steps[dict[str, SegmentStats]]:
        pairing, setup = self.pairing, selection.setup
        new = [
            metric
            for metric in selection.metrics
            if isinstance(metric, TextMetric) and metric.info not in self._counts
        ]
        if new and pairing.has_text:
            steps = count_texts(
                new,
                [run.scored_outputs() for run in pairing.runs],
                setup.references,
                lowercase=setup.lowercase,
                caches=workspace.caches,
                workers=workspace.workers,
            )
            rows = yield from relabelled(
                steps, lambda done: Progress("Scoring", done, len(pairing))
            )
            self._counts.update(zip((metric.info for metric in new), rows, strict=True))
        return {metric.info.name: self._stats_of(metric, setup) for metric in selection.metrics}

    def _stats_of(self, metric: Metric, setup: Setup) -> SegmentStats:
        """Return a metric's statistics. A reference rated as a system gets only human scores."""
        statistics = metric.statistics(setup, self._counts.get(metric.info))
        is_a_system = [not run.is_a_rated_reference for run in self.pairing.runs]
        if metric.info.is_human or all(is_a_system):
            return SegmentStats(statistics, metric.score, metric.may_lack_runs)
        of_systems = statistics * np.array(is_a_system)[:, None, None]
        return SegmentStats(of_systems, metric.score, may_lack_runs=True)

    def _select(
        self, settings: Settings, workspace: Workspace, defaults: Sequence[str] | None
    ) -> Selection:
        setup = Setup(
            self.pairing,
            self._script,
            self.faults,
            settings.lowercase,
            settings.tokenize,
            settings.target_lang,
            as_is=settings.as_is,
            store=workspace.store,
            computed=self._computed,
        )
        defaults = defaults or with_plain_chrf(DEFAULTS, [setup.references])
        return select_metrics(setup, settings, workspace.scorers, defaults)

    def _quick_result(
        self, selection: Selection, settings: Settings, workspace: Workspace
    ) -> Analysis:
        """Return the result on the quick metrics alone, to show while the slow ones are scored."""
        names = tuple(metric.info.name for metric in selection.metrics if not metric.is_slow)
        quick = replace(settings, metrics=names, by=())
        comparison = finish(run_tests(finish(self.measure(quick, workspace)), workspace.memory))
        awaited = tuple(metric.info.title for metric in selection.metrics if metric.is_slow)
        # Keep the slow metrics in the settings, so that work based on this result includes them.
        asked = replace(comparison.settings, metrics=settings.metrics and selection.wanted)
        return Analysis.of(replace(comparison, settings=asked, awaited=awaited))

    def requests(self, settings: Settings, workspace: Workspace) -> Iterator[tuple[str, bytes]]:
        """Yield the metric's name and a key for each server request that scoring would make."""
        selection = self._select(settings, workspace, None)
        for metric in selection.metrics:
            keys = metric.requests(selection.setup)
            if keys and not settings.as_is:
                self._require_text_worth_judging()
            for key in keys:
                yield metric.info.name, key

    def _require_text_worth_judging(self) -> None:
        texts = self.text_review.with_as_is_hint()
        reasons = [warning.message for warning in texts.warnings if warning.code in texts.flaws]
        if reasons:
            refusal = "the judge was not asked, because its scores would get no verdict."
            raise InputError(sentences(refusal, *reasons))

    def prepared(self, settings: Settings) -> "TestSet":
        """Return this test set cleaned and sampled, if the settings ask for either."""
        size = settings.sample if settings.sample < len(self.pairing) else 0
        if not (size or settings.clean):
            return self
        key = (settings.clean, size, settings.seed if size else 0)
        if key not in self._variants:
            if size:
                whole = self.prepared(replace(settings, sample=0))
                self._variants[key] = whole._sampled(size, settings.seed)
            else:
                self._variants[key] = TestSet(self._runs, cleaned(self.as_read))
                self._variants[key].as_read = self.as_read
        return self._variants[key]

    def _sampled(self, size: int, seed: int) -> "TestSet":
        """Return a random sample. With one seed, a larger sample contains every smaller one."""
        drawn = sorted(np.random.default_rng(seed).permutation(len(self.pairing))[:size].tolist())
        sample = TestSet(self._runs, self.pairing.of_entries(drawn))
        sample.as_read = self.as_read.of_entries(drawn)
        sample._whole = self
        return sample

    @cached_property
    def _script(self) -> str | None:
        return special_script((self.pairing.references or ()) if self.pairing.has_text else ())

    @cached_property
    def text_review(self) -> TextReview:
        """The review of the texts. A sample uses the whole set's, as it could miss misalignment."""
        if self._whole:
            return self._whole.text_review
        return review_texts(self.pairing, self._cleaning_effects)

    def _cleaning_effects(self) -> list[float]:
        """Return how far cleaning would move each run's chrF++."""
        clean = TestSet(self._runs, cleaned(self.pairing))
        before, after = (
            finish(each.built_in(CHRF, Settings(), Workspace()))[1].observed
            for each in (self, clean)
        )
        return list(after - before)


def _progress_of(metric: Metric, step: Step, preview: Callable[[], Analysis] | None) -> Progress:
    if not metric.is_slow:
        return Progress("Checking", step.done, step.total)
    return Progress(metric.info.title, step.done, step.total, preview, is_slow=True, news=step.news)


def _withheld_pairs(
    metric: Metric, setup: Setup, systems: Sequence[System], *, as_is: bool
) -> dict[Pair, Cause]:
    """Return the pairs that get no verdict on a metric, each with the cause."""
    if metric.has_failed:
        return pairs_with([Cause.UNSCORED] * len(systems))
    flaws = [system.flaw if metric.reads_outputs else None for system in systems]
    recorded = metric.recorded_flaws(setup)
    for system, rows in enumerate(setup.pairing.systems):
        causes = [Cause(recorded[row]) for row in rows if recorded[row] in tuple(Cause)]
        for cause in causes:
            if not (as_is and cause.is_about_text):
                flaws[system] = cause
    by_run = metric.origins(setup)
    origins = []
    for rows in setup.pairing.systems:
        models = {by_run[row] for row in rows}
        origins.append(models - {""})
    return pairs_of_mixed_origin(origins, Cause(metric.mixed_origin)) | pairs_with(flaws)


def with_plain_chrf(
    defaults: Sequence[str], test_sets: Iterable[Sequence[tuple[str, ...]]]
) -> Sequence[str]:
    """Return `defaults`, plus plain chrF if any test set's references lack word bigrams."""
    if any(map(lacks_word_bigrams, test_sets)):
        return (*defaults, CHRF_PLAIN)
    return defaults


def _require_suitable_settings(pairing: Pairing, settings: Settings, selection: Selection) -> None:
    """Raise `InputError` if the settings ask for something that these runs cannot give."""
    if _holds_corpus_scores(pairing) and settings.significance and len(pairing.systems) > 1:
        raise InputError(
            f"{pairing.where}: this file seems to have one score for each whole corpus, which "
            "cannot be tested. Give mtsig a score for each entry (segment), or the translations"
        )
    if settings.why:
        has_judge = any(metric.info.judge for metric in selection.metrics)
        if skip_reason := why_skip_reason(pairing, has_judge):
            raise InputError(Option("why"), " ", skip_reason)
    if len(pairing.systems) < len(pairing.runs) and not settings.method.doubles_a_tail:
        raise InputError(
            Option("method", f"{settings.method}"),
            " cannot allow for the variation between a system's repeats, such as its training "
            "seeds. Leave ",
            Option("method"),
            " out to get the test for repeats, or name just one run of each system",
        )
    if settings.resample_by == "doc" and numbered_documents(pairing.documents or ()) is None:
        raise InputError(
            Option("resample-by", "doc"),
            f" needs document ids, but most entries of {pairing.where} have none. Add ",
            Option("docs", "FILE"),
            ", or a doc_id column",
        )


def _with_full_names(gaps: GapSizes, metrics: Sequence[str]) -> GapSizes:
    if not isinstance(gaps, dict):
        return gaps
    return {name and require_name(name, metrics, "detect"): gap for name, gap in gaps.items()}


def _holds_corpus_scores(pairing: Pairing) -> bool:
    """Return whether each system has one row of scores, or rows that each cover many sentences."""
    entries = pairing.runs[0].entries
    if entries.outputs or entries.sources or entries.references:
        return False
    sizes = (column.values for name, column in entries.scores.items() if counts_entries(name))
    has_sizes = any(min(values) >= RELIABLE_UNITS for values in sizes)
    is_short = len(pairing) < RELIABLE_UNITS
    has_spreads = any(map(is_a_spread, entries.scores))
    return set(pairing.original_sizes) == {1} or has_sizes or (is_short and has_spreads)


def _require_memory(selection: Selection, settings: Settings, n_slices: int) -> None:
    pairing = selection.setup.pairing
    n_runs = len(pairing.runs)
    n_metrics = len(selection.wanted)
    width = sum(max(metric.width, 4) for metric in selection.metrics)
    copies = 1 if settings.resample_by == "entry" and not n_slices else 2
    statistics = 8 * n_runs * len(pairing) * width * copies
    resampled = 8 * n_runs * n_metrics * settings.n_bootstrap * copies
    tests = _BYTES_PER_TEST * math.comb(n_runs, 2) * n_metrics * (1 + n_slices)
    limits.require_memory(
        statistics + (resampled + tests if settings.significance else 0),
        f"comparing {counted(n_runs, 'run')} on {counted(n_metrics, 'metric')}",
        "use fewer runs, metrics, slices or resamples",
    )
