"""One entry in full, followed by every other system's output for it."""

import math
import sys
from typing import NamedTuple

from textual.app import ComposeResult
from textual.content import Content

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.data.model import Run
from mtsig_tui.data.systems import label_runs
from mtsig_tui.errors import InputError
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.tui import text
from mtsig_tui.tui.entry_search import FoundEntries
from mtsig_tui.tui.jobs import Job, Task
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import Item, Pane, excerpt
from mtsig_tui.tui.widgets.entry_texts import entry_texts, fitted_texts


class _Output(NamedTuple):
    label: str
    text: str
    scores: str  # In words.
    merit: float  # Higher is better.


class EntryScreen(FullScreen):
    AUTO_FOCUS = "Pane"

    def __init__(self, session: Session, matches: FoundEntries, entry: int) -> None:
        super().__init__(session)
        self._matches = matches
        self._entry = entry
        self._others: list[_Output] = []
        self._pane = Pane("outputs")

    def parts(self) -> ComposeResult:
        yield self._pane

    def on_mount(self) -> None:
        labels = self._matches.near.pairing.labels
        title = text.styled(self._matches.title_of(self._entry), text.KEY)
        names = text.sides(labels, self.app.size.width // 5) if labels[1:] else text.joined(*labels)
        self.title_bar.show([Item(title)], [Item(names)])
        Job(self, self.tell_failure).start(self._score_the_others, self._show_the_others)

    def _score_the_others(self, task: Task) -> list[_Output]:
        pairing = self._matches.near.pairing
        entry_id = pairing.ids[self._entry]
        shown = {run.where for run in pairing.runs}
        beside = self.session.runs_beside(pairing.runs[0])
        settings = Settings(significance=False, lowercase=self.session.settings.lowercase)
        outputs = []
        for label, run in zip(label_runs(beside), beside, strict=True):
            task.check()
            if run.where not in shown and run.entries.outputs and entry_id in run.entries.ids:
                entries = run.entries.take([run.entries.ids.index(entry_id)])
                outputs.append(_scored(label, replace(run, entries=entries), settings))
        return sorted(outputs, key=lambda output: -output.merit)

    def _show_the_others(self, others: list[_Output]) -> None:
        self._others = others
        self.on_pane_resized()

    def on_pane_resized(self) -> None:
        matches = self._matches
        texts = list(entry_texts(matches.near, self._entry, matches.comparison.title_of))
        lines = fitted_texts(texts, self._pane.text_width, sys.maxsize, matches.query.marked)
        if self._others:
            lines.append(text.styled("The other systems' outputs, the best first", "bold"))
        for output in self._others:
            name = text.styled(output.label, text.KEY)
            heading = text.joined(name, "  ", text.styled(output.scores, text.MUTED))
            lines += [Content(), heading, Content(excerpt(output.text))]
        self._pane.show(lines)


def _scored(label: str, run: Run, settings: Settings) -> _Output:
    """The output of a run that has just one entry, with its scores."""
    output = "".join(run.entries.outputs or ())
    try:
        scored = finish(Experiment.of_run(run, Workspace()).test(settings)).only
    except InputError:
        return _Output(label, output, "", -math.inf)
    metrics = [metric for metric in scored.metrics if not (metric.is_plugin or metric.says_little)]
    scores = " · ".join(f"{each.title} {wording.score_text(scored, each, 0)}" for each in metrics)
    return _Output(
        label, output, scores, scored.primary.sign * scored.scores[scored.primary.name][0]
    )
