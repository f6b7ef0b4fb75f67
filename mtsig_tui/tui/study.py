"""What a result screen shows, and the background work that produces it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mtsig_tui.arrays import Floats
from mtsig_tui.comparison.engine import Analysis, analyse
from mtsig_tui.comparison.progress import Progress, finish
from mtsig_tui.comparison.result import Comparison, RunInfo
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.present.stopwatch import Stopwatch
from mtsig_tui.readers.loading import reload_run
from mtsig_tui.runs.labels import label_runs, unique_ids
from mtsig_tui.runs.model import Run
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
        sizes = [len(run.entries) for run in runs]
        names = tuple(map(RunInfo, unique_ids(runs), label_runs(runs), sizes))
        return cls(Comparison(settings, names, min(sizes), provisional=True), runs)

    def between(self, a: int, b: int) -> "Study":
        return Study(
            self.comparison.between(a, b),
            self.runs and (self.runs[a], self.runs[b]),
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
    runs = study.runs or [_reloaded(run, task) for run in study.comparison.runs]
    stopwatch = Stopwatch()

    def watch(progress: Progress) -> None:
        detail = stopwatch.describe(progress)

        def update() -> Update:
            if progress.preview is None:
                return Update(progress, detail, None)
            so_far = progress.preview()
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


def _reloaded(run: RunInfo, task: Task) -> Run:
    task.check()
    try:
        if run.origin is None:
            raise InputError("it does not record their files")
        return reload_run(run.origin)
    except InputError as error:
        raise InputError(f"This needs the runs behind the saved comparison, but {error}") from None
