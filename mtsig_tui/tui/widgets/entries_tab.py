"""The entries of one run or of a pair: a list to filter, search and sort, and one entry's texts."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.format import NO_VALUE, format_influence, format_score
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import FAULTS
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.report.safety import elided
from mtsig_tui.tui import text
from mtsig_tui.tui.entry_search import (
    FILTERS_FOR_ONE_RUN,
    ORDERS_FOR_A_PAIR,
    ORDERS_FOR_ONE_RUN,
    EntryFilter,
    Finding,
    FoundEntries,
    Query,
    find_entries,
)
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.entry import EntryScreen
from mtsig_tui.tui.widgets.basics import Bar, Item, Pane
from mtsig_tui.tui.widgets.entry_texts import entry_texts, favouring_lines, fitted_texts
from mtsig_tui.tui.widgets.row_list import RowList

_LONGEST_ID = 16
_FAULT_WIDTH = 14
_FAVOURED = {1: "A", -1: "B", 0: ""}


class EntryList(RowList):
    SEARCHES = "Search the texts, or for an id"
    can_search = True
    search_hint = "search"

    class Searched(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.matches: FoundEntries | None = None
        self._widths: list[int] = []

    @property
    def highlighted(self) -> int | None:
        if not (self.matches and self.row_count):
            return None
        return int(self.matches.entries[self.cursor])

    def narrow(self, search: str) -> bool:
        self.search = search
        self.post_message(self.Searched())
        return True

    def _matching(self) -> Sequence[int]:
        return range(self.row_count)  # The matches are those that the search has found.

    def show(self, matches: FoundEntries | None) -> None:
        """List these entries. The cursor stays on its entry as long as the query is the same."""
        cursor = 0
        if matches and self.matches and matches.query == self.matches.query:
            cursor = next(iter((matches.entries == self.highlighted).nonzero()[0].tolist()), 0)
        self.matches = matches
        if matches:
            score = matches.decimals + 4
            ids = max(min(max(map(len, matches.near.pairing.ids)), _LONGEST_ID), 3)
            self._widths = [ids, score, score, max(score + 2, 8), len("Better")]
            if matches.is_one_run:
                self._widths = [ids, score, 0, 0, _FAULT_WIDTH]
        self.set_rows(len(matches.entries) if matches else 0, cursor)

    def draw_heading(self, width: int) -> Sequence[Content]:
        assert self.matches
        if self.matches.is_one_run:
            return [self._line(["id", "Score", "", "", "Fault", "Output"], width)]
        a, b = (text.styled(side, f"bold {colour}") for side, colour in text.SIDES.items())
        gist = "Source" if self.matches.near.pairing.sources else ""
        return [self._line(["id", a, b, "Adds", "Better", gist], width)]

    def heading_clicked(self, x: int) -> None:
        self.app.simulate_key("o")

    def draw_row(self, row: int, width: int) -> Content:
        matches = self.matches
        assert matches
        pairing, effects = matches.near.pairing, matches.effects
        entry = int(matches.entries[row])
        a, b = (_score_cell(score, matches) for score in effects.entry_scores[[0, -1], entry])
        side = _FAVOURED[int(effects.favour[entry])]
        outcome = text.styled(side, f"bold {text.SIDES.get(side, '')}")
        gist = (
            pairing.sources[entry] if pairing.sources else "".join(pairing.references_of(entry)[:1])
        )
        if matches.is_one_run:
            [faults] = matches.near.faults.known_at(entry)
            outcome = text.styled(FAULTS[faults[0].kind] if faults else "", text.WARNING)
            outputs = pairing.runs[0].entries.outputs
            gist = outputs[entry] if outputs else ""
        adds = format_influence(-float(effects.delta_change[entry]), matches.decimals)
        name = elided(pairing.ids[entry], self._widths[0])
        return self._line([name, a, b, adds, outcome, text.styled(gist[:width], text.MUTED)], width)

    def _line(self, cells: Sequence[Content | str], width: int) -> Content:
        return text.columns(cells, [*self._widths, text.width_left(width, self._widths)], "rrrrll")


def _score_cell(score: float, matches: FoundEntries) -> str:
    return NO_VALUE if math.isnan(score) else format_score(float(score), matches.decimals)


class EntriesTab(Vertical):
    enter_hint = "in full"

    def __init__(self, screen: FullScreen, *, is_one_run: bool = False) -> None:
        super().__init__()
        self._screen = screen
        self._kinds = FILTERS_FOR_ONE_RUN if is_one_run else tuple(EntryFilter)
        self._orders = ORDERS_FOR_ONE_RUN if is_one_run else ORDERS_FOR_A_PAIR
        self._bar = Bar("kinds", gap=0)
        self._list = EntryList()
        self._detail = Pane("entry")
        self._repeats = Bar("repeats")
        self._job = Job(self, screen.tell_failure)
        self._query = Query(order=self._orders[0])
        self._subject: tuple[Comparison, MetricInfo] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._bar, self._repeats, self._list, self._detail)

    def show(self, comparison: Comparison, metric: MetricInfo | None, waiting: str) -> None:
        near = comparison.close_up
        self._subject = None
        if near and metric and metric.name in near.by_metric:
            self._subject = (comparison, metric)
        elif near and metric:
            waiting = f"Only the totals of {metric.title} were saved. Press c for another metric."
        shown = self._list.matches
        repeats = wording.median_repeats(comparison) if metric else ""
        self._repeats.display = bool(repeats)
        self._repeats.show([Item(text.styled(repeats, text.MUTED))])
        if self._subject is None:
            self._job.cancel()
            self._list.show(None)
            labels = [system.label for system in comparison.systems]
            top = comparison.top_entries
            saved = favouring_lines(top, labels, self._detail.text_width, len(top)) if top else []
            self._detail.show([waiting, *saved])
        elif shown and (shown.near, shown.metric, shown.query) == (near, metric, self._query):
            self._job.cancel()  # Or the answer to a query that was withdrawn would still arrive.
        else:
            self._ask(self._query)
        self._draw_bar()

    def enter(self, part: tuple[str, str] | None = None, finding: Finding | None = None) -> None:
        """List a slice, given as a field and its value, or the entries behind a finding."""
        self._list.search = ""
        self._query = Query(order=self._query.order, slice=part, finding=finding)

    def leave(self) -> Query:
        """Widen the list to the whole test set again, and return the query that was in view."""
        before = self._query
        self._query = replace(self._query, slice=None, finding=None)
        return before

    def do_kind(self) -> None:
        self._ask(replace(self._query, kind=_after(self._query.kind, self._kinds)))

    @property
    def sort_hint(self) -> str:
        return f"by {self._query.order}"

    def do_sort(self) -> None:
        self._ask(replace(self._query, order=_after(self._query.order, self._orders)))

    @property
    def can_enter(self) -> bool:
        return self._list.highlighted is not None

    can_copy = can_enter

    def do_enter(self) -> None:
        matches, entry = self._list.matches, self._list.highlighted
        assert matches
        assert entry is not None
        self.app.push_screen(EntryScreen(self._screen.session, matches, entry))

    def do_copy(self) -> None:
        matches, entry = self._list.matches, self._list.highlighted
        assert matches
        assert entry is not None
        pairing = matches.near.pairing
        lines = [f"source: {pairing.sources[entry]}"] if pairing.sources else []
        lines += (f"reference: {reference}" for reference in pairing.references_of(entry))
        for label, run in zip(pairing.labels, pairing.runs, strict=True):
            if run.entries.outputs:
                lines.append(f"{label}: {run.entries.outputs[entry]}")
        self._screen.copy("entry", "\n".join(lines))

    @on(EntryList.Searched)
    def _search(self) -> None:
        self._ask(replace(self._query, search=self._list.search))

    @on(EntryList.Highlighted)
    @on(Pane.Resized)
    def _describe(self) -> None:
        matches, entry, pane = self._list.matches, self._list.highlighted, self._detail
        pane.border_subtitle = ""
        if matches and entry is not None:
            texts = list(entry_texts(matches.near, entry, matches.comparison.title_of))
            lines = fitted_texts(
                texts, pane.text_width, pane.content_size.height, matches.query.marked
            )
            pane.show(lines or ["These runs have scores but no text."], matches.title_of(entry))
            scope = matches.query.scope and f" in {matches.query.scope}"
            place = f"{self._list.cursor + 1:,} of {len(matches.entries):,}{scope}"
            pane.border_subtitle = text.joined(place)
        elif matches:
            pane.show(["No entry matches. Press f for another kind of entries."])

    def _ask(self, query: Query) -> None:
        self._query = query
        self._draw_bar()
        if self._subject:
            self._job.start(partial(find_entries, *self._subject, query), self._list.show)

    def _draw_bar(self) -> None:
        options = []
        for kind in self._kinds:
            choose = partial(self._ask, replace(self._query, kind=kind))
            options.append(Item.option(kind, choose, is_current=kind is self._query.kind))
        about = [self._query.slice[1]] if self._query.slice else []
        if self._subject:
            about.append(self._subject[1].title)
        self._bar.show(options, [Item(text.joined(elided(" · ".join(about), 22)))])


_T = TypeVar("_T")


def _after(current: _T, choices: Sequence[_T]) -> _T:
    return choices[(choices.index(current) + 1) % len(choices)]
