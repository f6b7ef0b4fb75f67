"""An experiment: systems on test sets, with what has been worked out about their texts.

The gate, the slices, `--why`, the app and the API all ask it, and none starts again from the files.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import chain

import numpy as np

from mtsig_tui import limits
from mtsig_tui.analysis.average import Tabulation
from mtsig_tui.analysis.explain import Tally, error_parts, explain, why_skip_reason
from mtsig_tui.analysis.input_warnings import left_out_metrics, review
from mtsig_tui.analysis.progress import Progress, Steps, finish, relabelled
from mtsig_tui.analysis.questions import split, top_entries, with_ratings
from mtsig_tui.analysis.result import (
    CloseUp,
    Comparison,
    Result,
    System,
    find_run,
    median_repeat,
    systems_of,
)
from mtsig_tui.analysis.selection import Selection, TestSetStats, choose_primary, select_metrics
from mtsig_tui.analysis.settings import Settings
from mtsig_tui.analysis.test import run_tests
from mtsig_tui.analysis.text_warnings import left_out_references, review_texts
from mtsig_tui.analysis.why import Why
from mtsig_tui.analysis.workspace import Workspace
from mtsig_tui.arrays import Floats
from mtsig_tui.data.align import Pairing, pair_runs
from mtsig_tui.data.model import Run
from mtsig_tui.data.plan import Plan
from mtsig_tui.data.systems import by_system
from mtsig_tui.errors import InputError, naming
from mtsig_tui.metrics import languages
from mtsig_tui.metrics.base import Setup, TextMetric
from mtsig_tui.metrics.bleu import Bleu
from mtsig_tui.metrics.chrf import lacks_word_bigrams
from mtsig_tui.metrics.counting import count_texts
from mtsig_tui.metrics.faults import Faults
from mtsig_tui.metrics.languages import special_script
from mtsig_tui.metrics.registry import BLEU, CHRF, CHRF_PLAIN, DEFAULTS, MetricInfo, kind_of
from mtsig_tui.metrics.scorer import (
    ApprovalNeededError,
    NotStoredError,
    Scorer,
    Step,
    unscored,
    with_scores_of,
)
from mtsig_tui.metrics.workers import Workers
from mtsig_tui.phrases import counted, listed
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.resampling import SegmentStats

_BYTES_PER_TEST = 600
_WORTH_CACHING = 200  # Entries. Smaller runs are counted faster than the cache is tidied.
_TABLE_DEFAULTS = (CHRF, BLEU)


class TestSet:
    """One test set's aligned runs. Whatever is worked out from their texts is worked out once."""

    __test__ = False

    def __init__(self, runs: Sequence[Run], pairing: Pairing, faults: Faults | None = None) -> None:
        self._runs, self.pairing = runs, pairing
        self.faults = faults or Faults(pairing)
        self._counts: dict[MetricInfo, Floats] = {}
        self._tallies: dict[object, Tally] = {}
        self._samples: dict[tuple[int, int], TestSet] = {}

    def of_systems(self, systems: Sequence[int]) -> "TestSet":
        """Some of the systems, in this order, with what is known of them."""
        rows = [row for system in systems for row in self.pairing.systems[system]]
        runs = [self._runs[row] for row in rows]
        if len(rows) < len(self._runs) and not self.pairing.is_whole:
            return TestSet(runs, pair_runs(runs))  # By themselves, they may share more entries.
        pairing = self.pairing.of_runs(
            [self.pairing.systems[system] for system in systems], systems
        )
        part = TestSet(runs, pairing, self.faults.of(pairing))
        part._counts = {info: counts[rows] for info, counts in self._counts.items()}
        return part

    def measure(
        self, settings: Settings, workspace: Workspace, defaults: Sequence[str] | None = None
    ) -> Steps[TestSetStats]:
        """`defaults` are the text metrics to use unless the settings name some."""
        # Whatever can be refused is refused before the slow work starts.
        selection = self._select(settings, workspace, defaults)
        members = dict(split(self.pairing, field) for field in settings.by)
        systems = systems_of(self.pairing)
        _require_fit(self.pairing, settings, selection)
        _require_memory(selection, settings, n_slices=sum(map(len, members.values())))
        # Names are kept in full, so that a comparison reads alike however it was asked for.
        baseline = settings.baseline and systems[find_run(systems, settings.baseline)].run_id
        in_full = replace(
            settings,
            by=tuple(members),
            metrics=settings.metrics and selection.wanted,
            baseline=baseline,
        )
        if selection.scorers:
            early = cache(partial(self._quick_result, selection, settings, workspace))
            steps = self._score(selection, workspace)
            lost = yield from relabelled(
                steps, partial(replace, preview=early) if selection.metrics else replace
            )
            selection = self._select(settings, workspace, defaults)
            selection = replace(selection, left_out=(*selection.left_out, *lost))

        samples = yield from self.count(selection, workspace)
        metrics = tuple(m.info for m in selection.metrics if samples[m.info.name].is_scored)
        if not metrics:
            reasons = listed(left_out_metrics(selection, ()), separator="; ")
            raise InputError(
                f"nothing to score in {self.pairing.where}{reasons and f': {reasons}'}"
            )
        stats = TestSetStats(
            in_full,
            systems,
            self.pairing.ids,
            self.pairing.documents,
            members,
            metrics,
            choose_primary(metrics, samples, is_named=bool(settings.metrics)),
            {metric.name: samples[metric.name] for metric in metrics},
            gaps={m.info: m.gaps(selection.setup) for m in selection.metrics if m.info in metrics},
        )
        warnings = review(selection, stats, self._text_warnings)
        return replace(stats, warnings=(*warnings, *workspace.warnings))

    def count(self, selection: Selection, workspace: Workspace) -> Steps[dict[str, SegmentStats]]:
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
        for metric in selection.metrics:
            yield from (Progress("Checking", done, len(pairing)) for done in metric.prepare(setup))
        return {
            m.info.name: SegmentStats(
                m.statistics(setup, self._counts.get(m.info)), m.score, m.info.is_human
            )
            for m in selection.metrics
        }

    def select(self, metric: str, settings: Settings, workspace: Workspace) -> Selection:
        """One built-in metric, whatever was asked for."""
        return self._select(replace(settings, metrics=(metric,)), workspace, None)

    def explained(
        self, comparison: Comparison, stats: TestSetStats, workspace: Workspace
    ) -> Steps[Comparison]:
        """With its entries at hand, and `--why` and `--top` if they were asked for."""
        settings, primary = comparison.settings, comparison.primary
        shown = [runs[median_repeat(comparison, n)] for n, runs in enumerate(self.pairing.systems)]
        near = CloseUp(self.pairing, stats.samples, self.faults)
        if comparison.has_repeats:
            pairing = self.pairing.of_runs([[row] for row in shown], range(len(shown)))
            samples = {name: sample.of_runs(shown) for name, sample in near.samples.items()}
            near = CloseUp(pairing, samples, self.faults.of(pairing))
        if settings.why:
            why, findings = Why(), dict[object, Sequence[int]]()
            if self.pairing.has_text:
                why, findings = yield from self._explain_texts(stats, shown, workspace)
            errors, behind = yield from error_parts(self.pairing, stats, shown, workspace.memory)
            comparison = replace(
                comparison, why=replace(why, errors=errors), findings={**findings, **behind}
            )
        if settings.top:
            top = top_entries(near.pairing, near.samples[primary.name], primary, settings.top)
            top = tuple(with_ratings(entry, near.pairing, comparison.metrics) for entry in top)
            comparison = replace(comparison, top_entries=top)
        return replace(comparison, close_up=near)

    def _explain_texts(
        self, stats: TestSetStats, shown: Sequence[int], workspace: Workspace
    ) -> Steps[tuple[Why, dict[object, Sequence[int]]]]:
        selection = self.select(BLEU, stats.settings, workspace)
        [bleu] = selection.metrics
        assert isinstance(bleu, Bleu)
        [sample] = (yield from self.count(selection, workspace)).values()
        if (tally := self._tallies.get((bleu.info, *shown))) is None:
            tally = Tally(self.pairing, bleu.words, bleu.tokenizer, shown)
            yield from (Progress("Explaining", done, len(self.pairing)) for done in tally.count())
            self._tallies[bleu.info, *shown] = tally
        return (
            yield from explain(self.pairing, stats, sample, tally, self.faults, workspace.memory)
        )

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
            human=settings.human,
        )
        defaults = defaults or _with_plain_chrf(DEFAULTS, [setup.references])
        return select_metrics(setup, settings, workspace.scorers, defaults)

    def _quick_result(
        self, selection: Selection, settings: Settings, workspace: Workspace
    ) -> Result:
        """Of the metrics that need no waiting for."""
        quick = replace(settings, metrics=tuple(m.info.name for m in selection.metrics), by=())
        comparison = finish(run_tests(finish(self.measure(quick, workspace)), workspace.memory))
        awaited = tuple(kind_of(scorer.name).title for scorer in selection.scorers)
        # Whatever is done with this result goes on to ask for the awaited metrics too.
        asked = replace(comparison.settings, metrics=settings.metrics and selection.wanted)
        return Result.of(replace(comparison, settings=asked, awaited=awaited))

    def requests(self, settings: Settings, workspace: Workspace) -> Iterator[tuple[str, bytes]]:
        """For each that scoring would make to a server, the metric's name and a key."""
        for scorer in self._select(settings, workspace, None).scorers:
            suited = scorer.suited_to(self.pairing, settings.target_lang)
            keys = unscored(suited, self.pairing, workspace.store) if scorer.is_metered else ()
            yield from ((scorer.name, key) for key in keys)

    def sampled(self, size: int, seed: int) -> "TestSet":
        """A larger sample keeps a smaller one's entries."""
        if not 0 < size < len(self.pairing):
            return self
        if (size, seed) not in self._samples:
            drawn = np.random.default_rng(seed).permutation(len(self.pairing))[:size]
            self._samples[size, seed] = TestSet(
                self._runs, self.pairing.of_entries(sorted(drawn.tolist()))
            )
        return self._samples[size, seed]

    def _score(self, selection: Selection, workspace: Workspace) -> Steps[list[str]]:
        """The runs then hold these scores like any others. Returns those that could not be had."""
        lost = []
        for scorer in selection.scorers:
            suited = scorer.suited_to(self.pairing, selection.setup.target_lang)
            steps = with_scores_of(suited, self.pairing, workspace.store)
            try:
                self.pairing = yield from relabelled(steps, partial(_scoring, scorer))
            except NotStoredError as error:
                lost.append(str(error))
        return lost

    @cached_property
    def _script(self) -> str | None:
        return special_script((self.pairing.references or ()) if self.pairing.has_text else ())

    @cached_property
    def _text_warnings(self) -> dict[str, str]:
        return review_texts(self.pairing)


# Sees each test set's comparison while its text is at hand, and may add to it.
Review = Callable[[str, TestSet, TestSetStats, Comparison], Steps[Comparison]]


class Experiment:
    def __init__(self, plan: Plan, workspace: Workspace, *, allow_one: bool = False) -> None:
        if not allow_one:
            plan.require_rivals()
        self.plan, self.workspace = plan, workspace
        self._test_sets: dict[str, TestSet] = {}

    @classmethod
    def of_run(cls, run: Run, workspace: Workspace) -> "Experiment":
        return cls(Plan.of_runs([run]), workspace, allow_one=True)

    @property
    def only(self) -> TestSet | None:
        """A comparison's test set, once it has been read."""
        return None if self.plan.is_table else self._test_sets.get("")

    def between(self, a: int, b: int, name: str = "") -> "Experiment":
        """Two of the systems on one test set, by their positions there."""
        part = Experiment(self.plan.between(a, b, name), self.workspace)
        if name in self._test_sets:
            part._test_sets[""] = self._test_sets[name].of_systems([a, b])
        return part

    def test(self, settings: Settings, review: Review | None = None) -> Steps[Result]:
        """Compare the systems on each test set in turn, and in a table on their average too."""
        if settings.why:
            languages.load_ahead()
        with ExitStack() as stack:
            for scorer in self.workspace.scorers.values():
                stack.callback(scorer.close)
            workspace = replace(self.workspace, workers=stack.enter_context(Workers()))
            if any(scorer.is_metered for scorer in workspace.scorers.values()):
                yield from self._announce_requests(settings)
            if self.plan.is_table:
                result = yield from self._tabulate(settings, workspace, review)
            else:
                result = Result.of((yield from self._compare("", settings, workspace, review)))
        if not self.plan.references:
            return result
        return result.warned(left_out_references(self.plan.references))

    def usual_stats(self, settings: Settings) -> Steps[TestSetStats]:
        """The first test set's, from which the primary metric is known."""
        name = next(iter(self.plan.test_sets))
        test_set = yield from self._read(name, settings)
        untested = replace(settings, baseline=None)
        return (yield from test_set.measure(untested, self.workspace, self._defaults(settings)))

    def _tabulate(
        self, settings: Settings, workspace: Workspace, review: Review | None
    ) -> Steps[Result]:
        plan = self.plan
        systems = [System(name, name, 0) for name in plan.systems]
        baseline = plan.systems[find_run(systems, settings.baseline) if settings.baseline else 0]
        settings = replace(settings, baseline=baseline, top=0)
        if settings.method is Method.AR:
            n_trials = math.comb(len(systems), 2) * settings.n_trials * (len(settings.metrics) or 2)
            limits.require_memory(
                24 * n_trials, "randomising this table", "use fewer systems or trials"
            )
        table = Tabulation(settings, plan.systems, list(plan.test_sets), plan.complete_systems)
        for done, (name, specs) in enumerate(plan.test_sets.items()):
            has_baseline = any(spec.place.system == baseline for spec in specs)
            own = settings if has_baseline else replace(settings, baseline=None)
            step = Progress("Test sets", done, len(plan.test_sets), partial(replace, table.so_far))
            with naming(name):
                steps = self._compare(name, own, workspace, review)
                comparison = yield from relabelled(steps, partial(step.around, name))
            table.add(name, comparison, (yield from self._read(name, settings)).pairing.ids)
            if not workspace.memory:  # Only the app comes back to a test set.
                del self._test_sets[name]
        return (yield from relabelled(table.conclude(), lambda _: step))

    def _compare(
        self, name: str, settings: Settings, workspace: Workspace, review: Review | None
    ) -> Steps[Comparison]:
        test_set = yield from self._read(name, settings)
        stats = yield from test_set.measure(settings, workspace, self._defaults(settings))
        comparison = yield from run_tests(stats, workspace.memory, keep_trials=self.plan.is_table)
        if not self.plan.is_table:
            comparison = yield from test_set.explained(comparison, stats, workspace)
        if review:
            comparison = yield from review(name, test_set, stats, comparison)
        return comparison

    def _announce_requests(self, settings: Settings) -> Steps[None]:
        wanted: set[tuple[str, bytes]] = set()
        for name in self.plan.test_sets:
            with naming(name) if name else nullcontext():
                wanted.update(
                    (yield from self._read(name, settings)).requests(settings, self.workspace)
                )
        counts = Counter(name for name, _ in wanted)
        for scorer in self.workspace.scorers.values():
            if count := counts[scorer.name]:
                news = f"{scorer.model} will get {counted(count, 'request')}"
                if count > limits.MAX_UNASKED_REQUESTS and not scorer.is_approved:
                    raise ApprovalNeededError(news, scorer)
                yield Progress("Judging", 0, count, news=f"{news}.")

    def _read(self, name: str, settings: Settings) -> Steps[TestSet]:
        if name not in self._test_sets:
            specs, runs = self.plan.test_sets[name], list[Run]()
            for spec in specs:
                yield Progress("Pairing", len(runs), len(specs))
                runs.append(spec.load())
            runs = list(chain.from_iterable(by_system(runs)))
            self._test_sets[name] = TestSet(runs, pair_runs(runs))
        return self._test_sets[name].sampled(settings.sample, settings.seed)

    def _defaults(self, settings: Settings) -> Sequence[str] | None:
        return self._table_defaults if self.plan.is_table and not settings.metrics else None

    @cached_property
    def _table_defaults(self) -> Sequence[str]:
        def references(name: str) -> Sequence[tuple[str, ...]]:
            with naming(name):
                entries = self.plan.test_sets[name][0].load().entries
            return (entries.outputs and entries.references) or ()

        return _with_plain_chrf(_TABLE_DEFAULTS, map(references, self.plan.test_sets))


def headline_scores(run: Run, settings: Settings, workspace: Workspace) -> Steps[Comparison | None]:
    """The default metrics, recomputed from the text; None if there is nothing to score."""
    untested = Settings(
        tokenize=settings.tokenize, lowercase=settings.lowercase, significance=False
    )
    try:
        is_large = len(run.entries) >= _WORTH_CACHING
        experiment = Experiment.of_run(run, workspace if is_large else Workspace())
        result = yield from experiment.test(untested)
    except InputError:  # Comparing the run will give the reason.
        return None
    return result.lead


def _scoring(scorer: Scorer, step: Step) -> Progress:
    return Progress(kind_of(scorer.name).title, step[0], step[1], is_slow=True, news=step[2])


def _with_plain_chrf(
    defaults: Sequence[str], test_sets: Iterable[Sequence[tuple[str, ...]]]
) -> Sequence[str]:
    """If one test set's references call for plain chrF, all must have it."""
    return (*defaults, CHRF_PLAIN) if any(map(lacks_word_bigrams, test_sets)) else defaults


def _require_fit(pairing: Pairing, settings: Settings, selection: Selection) -> None:
    """Refuse the settings that these runs cannot meet."""
    if settings.top and len(pairing.systems) != 2:
        raise InputError(f"--top explains the gap between two runs, not {len(pairing.systems)}")
    if settings.why and (
        skip_reason := why_skip_reason(pairing, any(s.is_metered for s in selection.scorers))
    ):
        raise InputError(f"--why {skip_reason}")
    if len(pairing.systems) < len(pairing.runs) and settings.method is not Method.BOOTSTRAP:
        raise InputError(
            f"--method {settings.method} cannot count the luck of training. Systems with repeats "
            "have a test of their own, so leave --method out, or name one run of each"
        )
    if settings.resample_by != "doc":
        return
    if pairing.documents is None:
        raise InputError(
            f"--resample-by doc needs document ids, and there are none in {pairing.where}; "
            "add --docs FILE, or a doc_id column"
        )
    documents = zip(pairing.ids, pairing.documents, strict=True)
    if lacking := [entry_id for entry_id, document in documents if not document]:
        raise InputError(
            f"--resample-by doc: no document id for {counted(len(lacking), 'entry')} "
            f"({listed(lacking, 3)}) in {pairing.where}"
        )


def _require_memory(selection: Selection, settings: Settings, n_slices: int) -> None:
    pairing = selection.setup.pairing
    n_runs, n_metrics = len(pairing.runs), len(selection.wanted)
    width = sum(max(metric.width, 4) for metric in selection.metrics) + 4 * len(selection.scorers)
    copies = 2 if n_slices or settings.resample_by == "doc" else 1
    statistics = 8 * n_runs * len(pairing) * width * copies
    resampled = 8 * n_runs * n_metrics * settings.n_bootstrap * copies
    tests = _BYTES_PER_TEST * math.comb(n_runs, 2) * n_metrics * (1 + n_slices)
    limits.require_memory(
        statistics + (resampled + tests if settings.significance else 0),
        f"comparing {counted(n_runs, 'run')} on {counted(n_metrics, 'metric')}",
        "use fewer runs, metrics, slices or resamples",
    )
