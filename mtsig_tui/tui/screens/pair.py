"""Two runs: is the gap real, where is it, and which entries make it?"""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.reactive import var

from mtsig_tui.analysis.questions.agreement import camps
from mtsig_tui.analysis.questions.explain import why_skip_reason
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.data.plan import ONLY_SET
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.report.page import Page
from mtsig_tui.report.safety import elided, shortened
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.screens.rating import rate_pair
from mtsig_tui.tui.screens.result import ResultScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Bar, Item
from mtsig_tui.tui.widgets.entries_tab import EntriesTab
from mtsig_tui.tui.widgets.row_list import RowList
from mtsig_tui.tui.widgets.significance_tab import SignificanceTab
from mtsig_tui.tui.widgets.slices_tab import SlicesTab
from mtsig_tui.tui.widgets.why_tab import WhyTab

_TAB_NAMES = ("Significance", "Slices", "Entries", "Why")


class PairScreen(ResultScreen, shape=Shape.PAIR):
    GUIDE = guides.PAIR
    AUTO_FOCUS = "MetricList"
    NUMBERS: ClassVar = {n: f"Show the {name} tab" for n, name in enumerate(_TAB_NAMES, start=1)}

    tab = var(0, init=False, always_update=True)

    def __init__(self, session: Session, view: View, metric_name: str = "") -> None:
        super().__init__(session, view, metric_name)
        self._significance = SignificanceTab()
        self._slices = SlicesTab()
        self._entries = EntriesTab(self)
        self._why = WhyTab()
        self._tabs = (self._significance, self._slices, self._entries, self._why)
        self._has_glanced = False
        self._tab_bar = Bar("tabs", gap=0)
        self._given_fields = view.result.settings.by  # As opposed to those of the Slices tab.

    @property
    def _in_view(self) -> SignificanceTab | SlicesTab | EntriesTab | WhyTab:
        return self._tabs[self.tab]

    @property
    def asked(self) -> Analysis:
        return self._with_slices_by(self._given_fields)

    def _with_slices_by(self, fields: Sequence[str]) -> Analysis:
        pair = self.comparison
        if set(pair.slices) <= set(fields):
            return self.result
        kept = {field: parts for field, parts in pair.slices.items() if field in fields}
        only = replace(pair, slices=kept, settings=replace(pair.settings, by=tuple(kept)))
        return replace(self.result, settings=only.settings, test_sets={ONLY_SET: only})

    def do_export(self) -> None:
        """Export the result. From the Slices tab, the slices in view go into the file too."""
        self.export(self.result if self._in_view is self._slices else self.asked)

    def parts(self) -> ComposeResult:
        yield from (self.verdict, self._tab_bar, *self._tabs, self.status)

    def on_mount(self) -> None:
        if self.settings.why and not self.view.saved_as:
            self.call_after_refresh(self.show_tab, self._tabs.index(self._why))

    def state_verdict(self, page: Page) -> Content:
        assert self.metric
        test = self.comparison.test(self.metric.name)
        colour = text.SIDES.get(test.result.winner or "", "") if test else ""
        if all(camps(self.comparison)) or self.comparison.why_withheld(self.metric.name):
            colour = text.WARNING
        return text.verdict(page.verdict).stylize_before(colour)

    def draw(self) -> None:
        self._draw_bars()
        for tab in self._tabs:
            tab.display = tab is self._in_view
        waiting = "Working…" if self.job.is_running else self.problem or "Cancelled."
        self._in_view.show(self.comparison, self.metric, waiting)

    def computed(self) -> None:
        if not self._has_glanced:
            self._given_fields = self.result.settings.by  # Now under their full names.
        super().computed()
        self._fill_the_tab()

    def _fill_the_tab(self) -> None:
        """Compute what the tab in view still lacks."""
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
            self._has_glanced = True
            self.compute(replace(self.settings, by=(*self._given_fields, field)))
        self.draw()

    def choose_metric(self, name: str) -> None:
        self.metric_name = name

    def do_back(self) -> None:
        if self.tab == 0 or self.job.is_running:
            super().do_back()
        elif self._in_view is self._entries and (before := self._entries.leave()).scope:
            self.show_tab(self._tabs.index(self._why if before.finding else self._slices))
        else:
            self.show_tab(0)

    def do_rate(self) -> None:
        if near := self.comparison.close_up:
            rate_pair(self, near.pairing.runs)
        else:
            self.tell("Rating needs the runs' texts. Open the Entries tab first, which reads them.")

    def do_swap(self) -> None:
        self.rearrange(self.view.between(1, 0))

    def show_tab(self, tab: int) -> None:
        self.tab = tab

    def do_number(self, number: int) -> None:
        self.show_tab(number - 1)

    def watch_tab(self, tab: int) -> None:
        self.draw()
        self.set_focus(self._tabs[tab].query_one(RowList))
        self._fill_the_tab()

    def do_sideways(self, step: int) -> None:
        self.show_tab((self.tab + step) % len(self._tabs))

    @on(SignificanceTab.MetricChosen)
    def _follow_metric(self, message: SignificanceTab.MetricChosen) -> None:
        self.choose_metric(message.name)

    @on(SlicesTab.FieldChosen)
    def _slice(self) -> None:
        self.draw()
        self._fill_the_tab()

    @on(SlicesTab.SliceOpened)
    def _open_slice(self, message: SlicesTab.SliceOpened) -> None:
        self._entries.enter((message.field, message.value) if message.value else None)
        self.show_tab(self._tabs.index(self._entries))

    @on(WhyTab.EntriesWanted)
    def _find_entries(self) -> None:
        self.tell("Reading the runs to find these entries; press enter again in a moment.")
        self.compute(replace(self.settings, why=True))

    @on(WhyTab.FindingOpened)
    def _open_finding(self, message: WhyTab.FindingOpened) -> None:
        self._entries.enter(finding=message.finding)
        self.show_tab(self._tabs.index(self._entries))

    def _draw_bars(self) -> None:
        comparison = self.comparison
        size = self.view.facts(wording.size(comparison, self.metric))
        trail = "".join(f"{elided(step, 14)} › " for step in self.view.trail)
        counts = [text.times(len(run.repeats)) for run in comparison.systems]
        room = max((self.size.width - len(size + trail + "".join(counts)) - 18) // 2, 8)
        names = shortened([run.label for run in comparison.systems], room)
        sides = text.sides([name + count for name, count in zip(names, counts, strict=True)], 999)
        self.title_bar.show(
            [Item(text.joined(text.styled(trail, text.MUTED), sides), self.do_swap)],
            [Item(text.styled(size, text.MUTED))],
        )
        tabs = [f"{tab + 1} {name}" for tab, name in enumerate(_TAB_NAMES)]
        settings = wording.brief_settings(comparison).split(" · ")
        while settings and len("  ".join([*tabs, " · ".join(settings)])) > self.size.width - 5:
            settings.pop()
        self._tab_bar.show(
            [
                Item.option(tab, partial(self.show_tab, n), is_current=n == self.tab)
                for n, tab in enumerate(tabs)
            ],
            [Item(text.styled(" · ".join(settings), text.MUTED), self.do_settings)],
        )
