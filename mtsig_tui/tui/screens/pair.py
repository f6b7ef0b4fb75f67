"""Two runs: is the gap real, where is it, and which entries make it?"""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.reactive import var

from mtsig_tui.analysis.questions.agreement import camps
from mtsig_tui.analysis.questions.explain import why_skip_reason
from mtsig_tui.analysis.results.result import Result
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.report.page import Page
from mtsig_tui.report.safety import elided, shortened
from mtsig_tui.tui import text
from mtsig_tui.tui.guides import PAIR
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.base import RatingWanted
from mtsig_tui.tui.screens.result import RESULT_KEYS, ResultScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Bar, Item, KeyBar
from mtsig_tui.tui.widgets.entries_tab import EntriesTab
from mtsig_tui.tui.widgets.row_list import RowList
from mtsig_tui.tui.widgets.significance_tab import SignificanceTab
from mtsig_tui.tui.widgets.slices_tab import SlicesTab
from mtsig_tui.tui.widgets.why_tab import WhyTab

_TAB_NAMES = ("Significance", "Slices", "Entries", "Why")


class PairScreen(ResultScreen):
    GUIDE = PAIR
    AUTO_FOCUS = "MetricList"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("A", "average", "Average over domains, or another field's values, as WMT does"),
        *RESULT_KEYS,
        key("x", "swap", "Swap A and B", "swap"),
        key("c", "metric", "Choose the metric in view", "metric"),
        key("B", "rate", "Rate the two systems' outputs yourself, blind", "rate"),
        key("1", "tab(0)", "Show the Significance tab"),
        key("2", "tab(1)", "Show the Slices tab"),
        key("3", "tab(2)", "Show the Entries tab"),
        key("4", "tab(3)", "Show the Why tab"),
        key("left,h", "next_tab(-1)", "Move to the tab before"),
        key("right,l", "next_tab(1)", "Move to the next tab"),
    ]

    tab = var(0, init=False, always_update=True)

    def __init__(self, session: Session, view: View, metric_name: str = "") -> None:
        super().__init__(session, view, metric_name)
        self._significance = SignificanceTab()
        self._slices = SlicesTab()
        self._entries = EntriesTab(self.tell_failure)
        self._why = WhyTab()
        self._tabs = (self._significance, self._slices, self._entries, self._why)
        self._tab_bar = Bar("tabs", gap=0)
        self._given_fields = view.result.settings.by

    @classmethod
    def out_of(cls, whole: ResultScreen, view: View) -> "PairScreen":
        if not view.is_as_saved:  # The pair's own warnings are on their way.
            view = replace(view, result=Result.of(replace(view.result.only, warnings=())))
        trail = (whole.TRAIL, *view.trail)
        return cls(whole.session, replace(view, trail=trail), whole.result.primary.name)

    @property
    def _in_view(self) -> SignificanceTab | SlicesTab | EntriesTab | WhyTab:
        return self._tabs[self.tab]

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, self.verdict, self._tab_bar, *self._tabs, self.status, KeyBar())

    def on_mount(self) -> None:
        if self.settings.why and not self.view.saved_as:
            self.call_after_refresh(self.action_tab, self._tabs.index(self._why))

    def state_verdict(self, page: Page) -> Content:
        assert self.metric
        test = self.comparison.test(self.metric.name)
        sentence = page.verdict
        if self.result.is_gated:
            return text.styled(sentence, "bold")
        if all(camps(self.comparison)) or self.comparison.why_withheld(self.metric.name):
            return text.styled(sentence, f"bold {text.WARNING}")
        claim, bracket, evidence = sentence.rpartition(" (")
        colour = text.SIDES.get(test.result.winner or "", "") if test else ""
        line = text.joined(text.styled(claim, f"bold {colour}"), bracket + evidence)
        # A line break inside the evidence would part numbers from their names.
        if line.cell_length < self.size.width - 1:
            return line
        return text.broken_at(line, len(claim))

    def draw(self) -> None:
        self._draw_bars()
        for tab in self._tabs:
            tab.display = tab is self._in_view
        waiting = "Working…" if self.job.is_running else self.problem or "Cancelled."
        self._in_view.show(self.comparison, self.metric, waiting)

    def computed(self) -> None:
        """Fetch what the tab in view still lacks."""
        if self.tab == 0 or self.job.is_running:
            return
        field = self._slices.field_of(self.comparison)
        if self._in_view is self._why and self.comparison.why:
            return
        if self.comparison.close_up is None:
            self.compute(replace(self.settings, why=False))
        elif self._in_view is self._why:
            if not (self.comparison.why or why_skip_reason(self.comparison.close_up.pairing)):
                self.compute(replace(self.settings, why=True))
        elif self._in_view is self._slices and field and field not in self.comparison.slices:
            self.compute(replace(self.settings, by=(*self._given_fields, field)))
        self.draw()

    def choose_metric(self, name: str) -> None:
        self.metric_name = name

    def action_back(self) -> None:
        if self.tab == 0 or self.job.is_running:
            super().action_back()
        elif self._in_view is self._entries and (before := self._entries.leave()).scope:
            self.action_tab(self._tabs.index(self._why if before.finding else self._slices))
        else:
            self.action_tab(0)

    def action_rate(self) -> None:
        if near := self.comparison.close_up:
            self.app.post_message(RatingWanted(self, near.pairing.runs))
        else:
            self.tell("Rating needs the runs' texts; the Entries tab reads them.", "warning")

    def action_swap(self) -> None:
        self.rearrange(self.view.between(1, 0))

    def action_tab(self, tab: int) -> None:
        self.tab = tab

    def watch_tab(self, tab: int) -> None:
        self.draw()
        self.set_focus(self._tabs[tab].query_one(RowList))
        self.computed()

    def action_next_tab(self, step: int) -> None:
        self.action_tab((self.tab + step) % len(self._tabs))

    @on(SignificanceTab.MetricChosen)
    def _follow_metric(self, message: SignificanceTab.MetricChosen) -> None:
        self.choose_metric(message.name)

    @on(SlicesTab.FieldChosen)
    def _slice(self) -> None:
        self.draw()
        self.computed()

    @on(SlicesTab.Opened)
    def _open_slice(self, message: SlicesTab.Opened) -> None:
        self._entries.enter((message.field, message.value) if message.value else None)
        self.action_tab(self._tabs.index(self._entries))

    @on(WhyTab.EntriesWanted)
    def _find_entries(self) -> None:
        self.tell("Reading the runs to find these entries; press enter again in a moment.")
        self.compute(replace(self.settings, why=True))

    @on(WhyTab.Opened)
    def _open_finding(self, message: WhyTab.Opened) -> None:
        self._entries.enter(finding=message.finding)
        self.action_tab(self._tabs.index(self._entries))

    def _draw_bars(self) -> None:
        comparison = self.comparison
        size = self.view.facts(wording.size(comparison, self.metric))
        trail = "".join(f"{elided(step, 14)} › " for step in self.view.trail)
        counts = [text.times(len(run.repeats)) for run in comparison.systems]
        room = max((self.size.width - len(size + trail + "".join(counts)) - 18) // 2, 8)
        names = map(str.__add__, shortened([run.label for run in comparison.systems], room), counts)
        sides = text.joined(*map(text.side_label, "AB", names), separator="  vs  ")
        self.title_bar.show(
            [Item(text.joined(text.styled(trail, text.MUTED), sides), "swap")],
            [Item(text.styled(size, text.MUTED))],
        )
        tabs = [f"{tab + 1} {name}" for tab, name in enumerate(_TAB_NAMES)]
        settings = wording.brief_settings(comparison).split(" · ")
        while settings and len("  ".join([*tabs, " · ".join(settings)])) > self.size.width - 5:
            settings.pop()
        self._tab_bar.show(
            [Item.option(tab, f"tab({n})", is_current=n == self.tab) for n, tab in enumerate(tabs)],
            [Item(text.styled(" · ".join(settings), text.MUTED), "settings")],
        )
