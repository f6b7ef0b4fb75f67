"""One entry, with every system's output for it."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.data.model import Run
from mtsig_tui.data.systems import label_runs
from mtsig_tui.errors import InputError
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import counted
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.tui import text
from mtsig_tui.tui.jobs import Job, Task
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import Bar, Item, KeyBar, Pane, excerpt

Scored = tuple[str, Run, Comparison | None]  # The run has just the one entry.


class OutputsScreen(FullScreen):
    AUTO_FOCUS = "Pane"
    BINDINGS: ClassVar[list[BindingType]] = [key("escape,E", "dismiss", "Go back", "back")]

    def __init__(self, session: Session, runs: Sequence[Run], entry_id: str) -> None:
        """These runs, and any others that the folder has on their test set."""
        super().__init__(session)
        others = session.runs_beside(runs[0])
        everyone = {run.where: run for run in (*others, *runs) if entry_id in run.entries.ids}
        self._runs = list(everyone.values())
        self._entry_id = entry_id
        self._title = Bar("title")
        self._pane = Pane("outputs")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._pane, KeyBar())

    def on_mount(self) -> None:
        title = text.styled(f"Entry {self._entry_id}", text.KEY)
        self._title.show([Item(title), Item(text.joined(counted(len(self._runs), "run")))])
        Job(self, self.tell_failure).start(self._scored, self._show)

    def _scored(self, task: Task) -> list[Scored]:
        settings = Settings(significance=False, lowercase=self.session.settings.lowercase)
        found: list[Scored] = []
        for label, whole in zip(label_runs(self._runs), self._runs, strict=True):
            task.check()
            run = replace(
                whole, entries=whole.entries.take([whole.entries.ids.index(self._entry_id)])
            )
            try:
                found.append(
                    (label, run, finish(Experiment.of_run(run, Workspace()).test(settings)).only)
                )
            except InputError:
                found.append((label, run, None))
        return sorted(found, key=_place)

    def _show(self, scored: list[Scored]) -> None:
        self._pane.show(self._lines(scored), "The best first")

    def _lines(self, scored: list[Scored]) -> Iterator[Content]:
        entries = scored[0][1].entries
        for source in entries.sources or ():
            yield text.joined(text.styled("src  ", text.MUTED), excerpt(source))
        for reference in entries.references[0] if entries.references else ():
            yield text.joined(text.styled("ref  ", text.MUTED), excerpt(reference))
        for label, run, own in scored:
            metrics = [m for m in own.metrics if not (m.is_plugin or m.says_little)] if own else []
            scores = (f"{m.title} {wording.own_score(own, m, 0)}" for m in metrics if own)
            yield Content()
            yield text.joined(
                text.styled(label, text.KEY), "  ", text.styled(" · ".join(scores), text.MUTED)
            )
            yield from (Content(excerpt(output)) for output in run.entries.outputs or ())


def _place(scored: Scored) -> tuple[bool, float]:
    own = scored[2]
    return (own is None, -own.primary.sign * own.scores[own.primary.name][0] if own else 0)
