"""One run in depth: its scores, its settings, its faults and its entries, the worst first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.questions.agreement import heard
from mtsig_tui.analysis.results.comparison import CloseUp, Comparison
from mtsig_tui.data.model import Run
from mtsig_tui.format import NO_VALUE, format_score
from mtsig_tui.harness.reports import run_time
from mtsig_tui.metrics.registry import FAULTS
from mtsig_tui.phrases import counted
from mtsig_tui.records import Record, replace
from mtsig_tui.report import wording
from mtsig_tui.report.costs import expense_cells
from mtsig_tui.report.safety import elided
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.gaps import settings_for_gaps
from mtsig_tui.tui.jobs import Job, Task
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.base import FullScreen, OutputsWanted
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import Bar, Item, KeyBar, Pane, excerpt
from mtsig_tui.tui.widgets.row_list import RowList

_LONGEST_ID = 12
_FAULT_WIDTH = 14


class _Findings(Record):
    scored: Comparison
    near: CloseUp
    own_scores: Sequence[float]
    order: Sequence[int]
    faults: Sequence[str] = ()  # These come later, as they may need a model of languages.


class _WorstFirst(RowList):
    is_filterable = True
    found: _Findings | None = None

    def draw_heading(self, width: int) -> Sequence[Content]:
        assert self.found
        return [self._line(["id", f"{self.found.scored.primary.title}", "Fault", "Output"], width)]

    def draw_row(self, row: int, width: int) -> Content:
        found = self.found
        assert found
        entry, pairing = found.order[row], found.near.pairing
        score, outputs = found.own_scores[entry], pairing.runs[0].entries.outputs
        decimals = found.scored.decimals(found.scored.primary)
        cells: list[Content | str] = [
            elided(pairing.ids[entry], _LONGEST_ID),
            NO_VALUE if np.isnan(score) else format_score(score, decimals),
            text.styled(FAULTS.get(found.faults[entry], "") if found.faults else "", text.WARNING),
            text.styled(outputs[entry][:width] if outputs else "", text.MUTED),
        ]
        return self._line(cells, width)

    def _line(self, cells: Sequence[Content | str], width: int) -> Content:
        widths = [_LONGEST_ID, 8, _FAULT_WIDTH]
        return text.columns(cells, [*widths, text.width_left(width, widths)], "rrll")


class RunScreen(FullScreen):
    GUIDE = guides.ONE_RUN
    AUTO_FOCUS = "_WorstFirst"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape,left,h", "dismiss", "Go back", "back"),
        key("E", "everyone", "Show every system's output for this entry", "all systems"),
    ]

    def __init__(self, session: Session, run: Run) -> None:
        super().__init__(session)
        self._run = replace(run, repeat="", is_named=True)
        self._job = Job(self, lambda problem: self._about.show([text.styled(problem, text.BAD)]))
        self._title = Bar("title")
        self._about = Pane("about")
        self._entries = _WorstFirst()
        self._entry = Pane("entry")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._about, self._entries, self._entry, KeyBar())

    def on_mount(self) -> None:
        size = text.styled(counted(len(self._run.entries), "entry"), text.MUTED)
        self._title.show([Item(text.styled(self._run.name, text.KEY))], [Item(size)])
        self._about.show([text.styled("Scoring the run…", text.PROVISIONAL)])
        self._job.start(self._examine, self._show)

    def action_everyone(self) -> None:
        if found := self._entries.found:
            entry_id = found.near.pairing.ids[found.order[self._entries.cursor]]
            self.post_message(OutputsWanted([self._run], entry_id))

    def _examine(self, task: Task) -> _Findings:
        settings = replace(settings_for_gaps(self.session), metrics=(), sample=0)
        steps = Experiment.of_run(self._run, self.session.workspace).test(settings)
        scored = finish(steps, lambda _: task.check()).only
        near = scored.close_up
        assert near
        stats = near.by_metric[scored.primary.name]
        own = stats.score(stats.statistics[0])
        order = np.argsort(scored.primary.sign * own, kind="stable")
        found = _Findings(scored, near, own.tolist(), order.tolist())
        if not near.pairing.runs[0].entries.outputs:
            return found
        task.post(self._show, found)
        faults: list[str] = []
        for entry in range(len(own)):
            task.check()
            faults += (found[0].kind if found else "" for found in near.faults.at(entry))
        return replace(found, faults=faults)

    def _show(self, found: _Findings) -> None:
        self._entries.found = found
        self._entries.set_rows(len(found.order))
        self._about.show(self._facts(found))

    def _facts(self, found: _Findings) -> Iterator[Content]:
        scored, run = found.scored, self._run
        for metric in heard(scored, scored.metrics):
            score = text.styled(f"{metric.title} {wording.own_score(scored, metric, 0)}", "bold")
            interval = f"  {wording.confidence(scored)} {wording.own_interval(scored, metric, 0)}"
            yield text.joined(score, text.styled(interval, text.MUTED))
        expenses = (f"{name} {own}" for name, own in expense_cells(scored.systems[0]).items())
        errors = counted(run.entries.n_errors, "error") if run.entries.n_errors else ""
        settings = [run.test_set, run_time(run), *run.traits.values(), *expenses, errors]
        yield text.joined(" · ".join(filter(None, settings)))
        if found.faults:
            kinds = Counter(filter(None, found.faults)).most_common()
            counts = ", ".join(f"{FAULTS[kind].lower()} {count:,}" for kind, count in kinds)
            yield text.joined(f"Faults: {counts or 'none'}")
        yield from (text.warning(own.message) for own in scored.warnings if not own.minor)

    @on(RowList.Highlighted)
    def _describe(self) -> None:
        if not (found := self._entries.found):
            return
        entry, pairing = found.order[self._entries.cursor], found.near.pairing
        entries = pairing.runs[0].entries
        texts = [("src", entries.sources[entry])] if entries.sources else []
        texts += (("ref", reference) for reference in pairing.references_of(entry))
        for label, column in (("out", entries.outputs), ("err", entries.errors)):
            if column and column[entry]:
                texts.append((label, column[entry]))
        lines = (text.joined(text.styled(f"{a}  ", text.MUTED), excerpt(b)) for a, b in texts)
        self._entry.show(lines, f"Entry {pairing.ids[entry]}")
