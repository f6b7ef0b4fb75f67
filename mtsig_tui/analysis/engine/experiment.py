"""An experiment: systems on test sets, with a cache of what was computed from their texts.

The gate, the slices, `--why`, the app and the API all use it, so none of them rereads the files.
"""

import math
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext
from functools import cached_property, partial
from itertools import chain, compress
from statistics import median
from typing import NamedTuple

from mtsig_tui import limits
from mtsig_tui.analysis.checks.input_warnings import sparse_runs
from mtsig_tui.analysis.checks.text_warnings import left_out_references
from mtsig_tui.analysis.engine.explaining import explained
from mtsig_tui.analysis.engine.measuring import TestSet, with_plain_chrf
from mtsig_tui.analysis.engine.progress import Progress, Steps, relabelled
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.engine.significance import run_tests
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.analysis.results.systems import System, find_run, named_systems
from mtsig_tui.data.align import pair_runs
from mtsig_tui.data.model import Run, Texts
from mtsig_tui.data.names import matching
from mtsig_tui.data.plan import ONLY_SET, Plan
from mtsig_tui.data.systems import by_system
from mtsig_tui.errors import ApprovalNeededError, InputError, naming
from mtsig_tui.messages import Option
from mtsig_tui.metrics import languages
from mtsig_tui.metrics.cache import DiskCache
from mtsig_tui.metrics.registry import BLEU, CHRF
from mtsig_tui.metrics.workers import Workers, usable_cores
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import counted
from mtsig_tui.records import replace
from mtsig_tui.stats.methods import Method

_WORTH_CACHING = 200  # Entries. Smaller runs are counted faster than the cache is tidied.
_RUNS_WORTH_AN_INTERPRETER = 40
_TABLE_DEFAULTS = (CHRF, BLEU)


# A hook that may add to each test set's comparison while the texts are still in memory.
Review = Callable[[str, TestSet, TestSetStats, Comparison], Steps[Comparison]]


class FinishedSet(NamedTuple):
    """The result on one test set of a table, with the ids of its entries."""

    name: str
    comparison: Comparison
    ids: Texts


class Experiment:
    def __init__(self, plan: Plan, workspace: Workspace, *, allow_one: bool = False) -> None:
        if not allow_one:
            plan.require_rivals()
        self.plan = plan
        self.workspace = workspace
        self._test_sets: dict[str, TestSet] = {}
        self._named_baseline: str | None = None  # A table's baseline, if the user named it.
        self._set_aside: dict[str, list[System]] = {}  # By test set.

    @classmethod
    def of_run(cls, run: Run, workspace: Workspace) -> "Experiment":
        return cls(Plan.of_runs([run]), workspace, allow_one=True)

    @property
    def only(self) -> TestSet | None:
        """The test set of a plain comparison, or None in a table or before it has been read."""
        return self._test_sets.get(ONLY_SET)

    def between(self, a: int, b: int, name: str = ONLY_SET) -> "Experiment":
        """Return an experiment on the systems at positions `a` and `b` of one test set."""
        part = Experiment(self.plan.between(a, b, name), self.workspace)
        if name in self._test_sets:
            part._test_sets[ONLY_SET] = self._test_sets[name].of_systems([a, b])
        return part

    def test(self, settings: Settings, review: Review | None = None) -> Steps[Analysis]:
        """Compare the systems on each test set in turn, and in a table on their average too."""
        if len(self.plan.systems) > 1:
            names = map(self._name_of, self.plan.test_sets)
            matching(filter(None, settings.tokenizers), names, Option("tokenize"))
        if settings.groups and not self.plan.is_table:
            raise InputError(
                Option("group"),
                " averages over several test sets, but these runs are on only one. Leave it out",
            )
        _require_a_pair(settings, self.plan)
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
                only = yield from self._compare(ONLY_SET, settings, workspace, review)
                result = Analysis.of(only)
        if not self.plan.references:
            return result
        return result.warned(left_out_references(self.plan.references))

    def usual_stats(self, settings: Settings) -> Steps[TestSetStats]:
        """Return the first test set's statistics, which show what the primary metric is."""
        name = next(iter(self.plan.test_sets))
        test_set = yield from self._read(name, settings)
        untested = replace(settings.on_test_set(self._name_of(name)), baseline=None)
        return (yield from test_set.measure(untested, self.workspace, self._defaults(settings)))

    def _tabulate(
        self, settings: Settings, workspace: Workspace, review: Review | None
    ) -> Steps[Analysis]:
        from mtsig_tui.analysis.engine.average import Tabulation

        plan = self.plan
        table = Tabulation(settings, plan)
        settings = table.so_far.settings
        self._named_baseline = settings.baseline if table.so_far.is_baseline_named else None
        if settings.method is Method.AR:
            n_pairs = math.comb(len(plan.systems), 2)
            n_trials = n_pairs * settings.n_trials * (len(settings.metrics) or 2)
            limits.require_memory(
                24 * n_trials, "randomising this table", "use fewer systems or trials"
            )

        def so_far() -> Progress:
            done = len(table.so_far.test_sets)
            return Progress("Test sets", done, len(plan.test_sets), partial(replace, table.so_far))

        if review or not self._is_worth_sharing(workspace):
            for name in plan.test_sets:
                steps = self._compare_in_table(name, settings, workspace, review)
                table.add(*(yield from relabelled(steps, partial(so_far().around, name))))
        else:
            for finished in self._compare_in_workers(settings, workspace):
                if finished:
                    table.add(*finished)
                yield so_far()
        return (yield from relabelled(table.conclude(), lambda _: so_far()))

    def _is_worth_sharing(self, workspace: Workspace) -> bool:
        """Return whether to give the workers whole test sets, instead of only the counting."""
        has_work_for_all = len(self.plan.test_sets) >= 2 * usable_cores() > 2
        is_quick = workspace.workers and workspace.workers.start_at_once
        is_self_contained = not (workspace.scorers or workspace.memory)
        is_large = len(self.plan.specs) >= _RUNS_WORTH_AN_INTERPRETER
        return has_work_for_all and is_self_contained and bool(is_quick or is_large)

    def _compare_in_workers(
        self, settings: Settings, workspace: Workspace
    ) -> Iterator[FinishedSet | None]:
        """Have the workers compare the test sets. Yield each result, and None while waiting.

        The results come in the table's order, so that no sum depends on which worker was quicker.
        """
        assert workspace.workers
        plans = [
            Plan(self.plan.systems, {name: specs}) for name, specs in self.plan.test_sets.items()
        ]
        work = partial(
            _compare_in_worker,
            settings,
            self._defaults(settings),
            self._named_baseline,
            workspace.disk,
        )
        workspace.workers.start(len(plans))
        early: dict[int, FinishedSet] = {}
        n_done = 0
        with closing(workspace.workers.share(work, plans)) as steps:
            for step in steps:
                if step:
                    position, finished = step
                    early[position] = finished
                yield None
                while n_done in early:
                    next_in_order = early.pop(n_done)
                    self._leave_out_the_sparse(next_in_order)
                    n_done += 1
                    yield next_in_order

    def _leave_out_the_sparse(self, finished: FinishedSet) -> None:
        """Drop from the plan the systems that a worker set aside on this test set."""
        systems = dict.fromkeys(spec.place.system for spec in self.plan.test_sets[finished.name])
        kept = [finished.comparison.position(system) is not None for system in systems]
        self.plan = self.plan.keeping(finished.name, kept)

    def _compare_in_table(
        self, name: str, settings: Settings, workspace: Workspace, review: Review | None
    ) -> Steps[FinishedSet]:
        with naming(name):
            pairing = (yield from self._read(name, settings)).pairing
            if settings.baseline not in pairing.system_ids:
                settings = replace(settings, baseline=None)
            if len(pairing.systems) < 2:
                settings = replace(settings, why=False, top=0)
            comparison = yield from self._compare(name, settings, workspace, review)
        if not workspace.memory:  # Only the app comes back to a test set.
            del self._test_sets[name]
        return FinishedSet(name, replace(comparison, close_up=None, findings={}), pairing.ids)

    def _compare(
        self, name: str, settings: Settings, workspace: Workspace, review: Review | None
    ) -> Steps[Comparison]:
        test_set = yield from self._read(name, settings)
        settings = settings.on_test_set(self._name_of(name))
        stats = yield from test_set.measure(settings, workspace, self._defaults(settings))
        comparison = yield from run_tests(stats, workspace.memory, is_averaged=name != ONLY_SET)
        if name in self._set_aside:
            warning = sparse_runs(self._set_aside[name])
            comparison = replace(comparison, warnings=(warning, *comparison.warnings))
        comparison = yield from explained(comparison, test_set, stats, workspace)
        if review:
            comparison = yield from review(name, test_set, stats, comparison)
        return comparison

    def _name_of(self, test_set: str) -> str:
        """Return a test set's name. A plain comparison takes the name from its first run."""
        return test_set or self.plan.specs[0].run.test_set

    def _announce_requests(self, settings: Settings) -> Steps[None]:
        wanted: set[tuple[str, bytes]] = set()
        for name in self.plan.test_sets:
            with naming(name) if name else nullcontext():
                test_set = yield from self._read(name, settings)
                wanted.update(test_set.requests(settings, self.workspace))
        counts = Counter(name for name, _ in wanted)
        for scorer in self.workspace.scorers.values():
            if count := counts[scorer.name]:
                news = f"{scorer.info.judge} will get {counted(count, 'request')}"
                if count > limits.MAX_UNASKED_REQUESTS and not scorer.is_approved:
                    raise ApprovalNeededError(news, scorer.approve)
                yield Progress("Judging", 0, count, news=f"{news}.")

    def _read(self, name: str, settings: Settings) -> Steps[TestSet]:
        if name not in self._test_sets:
            specs = self.plan.test_sets[name]
            runs = list[Run]()
            for spec in specs:
                yield Progress("Pairing", len(runs), len(specs))
                runs.append(spec.load())
            runs = list(chain.from_iterable(by_system(self._without_sparse(name, runs, settings))))
            self._test_sets[name] = TestSet(runs, pair_runs(runs))
        return self._test_sets[name].prepared(settings)

    def _without_sparse(self, name: str, runs: list[Run], settings: Settings) -> list[Run]:
        """Return the runs without the systems that have under half the median number of entries.

        Pairing would otherwise cut every system down to those few entries. A baseline that the user
        named always stays, and nothing is set aside unless two systems remain.
        """
        systems = by_system(runs)
        sizes = [_fewest_entries(repeats) for repeats in systems]
        kept = [2 * size >= median(sizes) for size in sizes]
        if all(kept):
            return runs
        names = named_systems(runs)
        if name == ONLY_SET and settings.baseline:
            kept[find_run(names, settings.baseline)] = True
        kept = [
            is_kept or system.run_id == self._named_baseline
            for is_kept, system in zip(kept, names, strict=True)
        ]
        if all(kept) or sum(kept) < 2:
            return runs
        self._set_aside[name] = [
            system for system, is_kept in zip(names, kept, strict=True) if not is_kept
        ]
        self.plan = self.plan.keeping(name, kept)
        return list(chain.from_iterable(compress(systems, kept)))

    def _defaults(self, settings: Settings) -> Sequence[str] | None:
        if not (self.plan.is_table and not settings.metrics):
            return None
        return self._table_defaults

    @cached_property
    def _table_defaults(self) -> Sequence[str]:
        def references(name: str) -> Sequence[tuple[str, ...]]:
            with naming(name):
                entries = self.plan.test_sets[name][0].load().entries
            if entries.outputs and entries.references:
                return entries.references
            return ()

        return with_plain_chrf(_TABLE_DEFAULTS, map(references, self.plan.test_sets))


def _fewest_entries(runs: Sequence[Run]) -> int:
    return min(len(run.entries) for run in runs)


def _require_a_pair(settings: Settings, plan: Plan) -> None:
    """Raise `InputError` if `--detect`, `--why` or `--top` has the wrong number of systems."""
    count = len(plan.systems)
    if settings.detect and count == 1:
        raise InputError(Option("detect"), " is about a gap, so it needs two or more systems")
    if not (settings.why or settings.top) or count == 2:
        return
    problem = f" explains the gap between two systems, not {count}"
    if count == 1:
        raise InputError(Option("why" if settings.why else "top"), problem)
    two = Option("system", shlex.quote(",".join(plan.systems[:2])))
    raise InputError(Option("why" if settings.why else "top"), problem, "; choose two, as in ", two)


def _compare_in_worker(
    settings: Settings,
    defaults: Sequence[str] | None,
    named_baseline: str | None,
    disk: DiskCache | None,
    plan: Plan,
) -> Iterator[FinishedSet | None]:
    """Read and test a plan's only test set in a worker. Yield None until the result is ready."""
    [name] = plan.test_sets
    experiment = Experiment(plan, Workspace(disk=disk, workers=Workers(most=0)), allow_one=True)
    experiment._table_defaults = defaults or ()
    experiment._named_baseline = named_baseline
    steps = experiment._compare_in_table(name, settings, experiment.workspace, None)
    try:
        while True:
            next(steps)
            yield None
    except StopIteration as stop:
        yield stop.value


def headline_scores(run: Run, settings: Settings, workspace: Workspace) -> Steps[Comparison | None]:
    """Score one run on the default metrics from its text. Return None if it cannot be scored."""
    untested = Settings(
        tokenize=settings.tokenize,
        lowercase=settings.lowercase,
        cost=settings.cost,
        significance=False,
    )
    try:
        is_large = len(run.entries) >= _WORTH_CACHING
        experiment = Experiment.of_run(run, workspace if is_large else Workspace())
        result = yield from experiment.test(untested)
    except InputError:  # Comparing the run will give the reason.
        return None
    return result.only
