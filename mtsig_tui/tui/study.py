"""What a result screen shows, and the background work that produces it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mtsig_tui.arrays import Floats
from mtsig_tui.comparison.engine import Analysis, analyse
from mtsig_tui.comparison.progress import Progress, Tested, finish
from mtsig_tui.comparison.result import Comparison, RunInfo
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.present.stopwatch import Stopwatch
from mtsig_tui.readers.loading import reload_run
from mtsig_tui.runs.labels import label_runs, unique_ids
from mtsig_tui.runs.model import Origin, Run
from mtsig_tui.runs.systems import by_system
from mtsig_tui.tui.jobs import Task


@dataclass(frozen=True)
class Study:
    """A comparison, with as much of what lies behind it as is at hand."""

    comparison: Comparison
    runs: Sequence[Run] = ()  # A saved comparison has none until they are read again.
    resampled: Mapping[str, Floats] = field(default_factory=dict)
    analysis: Analysis | None = None
    saved_as: Path | None = None

    @classmethod
    def pending(cls, runs: Sequence[Run], settings: Settings) -> "Study":
        """Names alone, for the moment before there are numbers."""
        firsts = [repeats[0] for repeats in by_system(runs)]
        sizes, origins = [len(run.entries) for run in firsts], [run.origin for run in firsts]
        names = tuple(map(RunInfo, unique_ids(firsts), label_runs(firsts), sizes, origins))
        return cls(Comparison(settings, names, min(sizes), provisional=True), runs)

    def between(self, a: int, b: int) -> "Study":
        systems = by_system(self.runs)
        return Study(
            self.comparison.between(a, b),
            self.runs and (*systems[a], *systems[b]),
            {name: scores[[a, b]] for name, scores in self.resampled.items()},
            saved_as=self.saved_as,
        )


@dataclass(frozen=True)
class Update:
    progress: Progress
    detail: str
    preview: Study | None


def investigate(
    study: Study,
    settings: Settings,
    workspace: Workspace,
    show: Callable[[Update], None],
    task: Task,
) -> Study:
    """Compare the study's runs under `settings`."""
    runs = study.runs or [
        _reloaded(origin, system, task)
        for system in study.comparison.runs
        for origin in system.origins
    ]
    stopwatch = Stopwatch()

    def watch(progress: Progress) -> None:
        detail = stopwatch.describe(progress)

        def update() -> Update:
            so_far = progress.preview() if progress.preview else None
            if not isinstance(so_far, Tested):
                return Update(progress, detail, None)
            preview = Study(so_far.comparison, runs, so_far.resampled, saved_as=study.saved_as)
            return Update(progress, detail, preview)

        task.report(update, show)

    analysis = finish(analyse(runs, settings, workspace), watch)
    return replace(
        study,
        comparison=analysis.comparison,
        runs=runs,
        resampled=analysis.resampled,
        analysis=analysis,
    )


def _reloaded(origin: Origin | None, system: RunInfo, task: Task) -> Run:
    task.check()
    try:
        if origin is None:
            raise InputError("it does not record their files")
        run = reload_run(origin)
    except InputError as error:
        raise InputError(f"This needs the runs behind the saved comparison, but {error}") from None
    was_renamed = system.run_id == system.label != run.run_id
    return run.placed(replace(run.given, system=system.run_id)) if was_renamed else run
