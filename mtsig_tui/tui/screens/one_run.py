"""One run by itself: its scores and its faults, over the list of its entries."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from mtsig_tui.analysis.questions.agreement import heard
from mtsig_tui.analysis.results.result import Shape
from mtsig_tui.harness.reports import run_time
from mtsig_tui.phrases import counted
from mtsig_tui.report import wording
from mtsig_tui.report.expenses import expense_cells
from mtsig_tui.report.page import Page
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.gaps import count_faults
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.screens.result import ResultScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.entries_tab import EntriesTab


class RunScreen(ResultScreen, shape=Shape.ONE_RUN):
    GUIDE = guides.ONE_RUN
    AUTO_FOCUS = "EntryList"

    def __init__(self, session: Session, view: View, metric_name: str = "") -> None:
        super().__init__(session, view, metric_name)
        self._entries = EntriesTab(self, is_one_run=True)
        self._counting = Job(self, self.tell_failure)
        self._faults: list[str] = []

    def parts(self) -> ComposeResult:
        yield from (self.verdict, self._entries, self.status)

    def state_verdict(self, page: Page) -> Content:
        scored, run = self.comparison, self.view.runs[0]
        others = [metric for metric in heard(scored, scored.metrics) if metric != self.metric]
        facts = [f"{metric.title} {wording.score_text(scored, metric, 0)}" for metric in others]
        facts += (f"{name} {amount}" for name, amount in expense_cells(scored.systems[0]).items())
        if run.entries.n_errors:
            facts.append(counted(run.entries.n_errors, "error"))
        facts += [run_time(run), *run.traits.values()]
        lines = [" · ".join(filter(None, facts)), *(f"Faults: {each}" for each in self._faults)]
        return text.stacked([text.verdict(page.verdict), *filter(None, lines)])

    def draw(self) -> None:
        comparison = self.comparison
        self.show_title(comparison.systems[0].label, wording.size(comparison, self.metric))
        self._entries.show(comparison, self.metric, self.problem or "Working…")

    def computed(self) -> None:
        super().computed()
        if near := self.comparison.close_up:
            self._counting.start(partial(count_faults, near, near.faults.at), self._show_faults)

    def _show_faults(self, faults: list[str]) -> None:
        self._faults = faults
        self.redraw()
