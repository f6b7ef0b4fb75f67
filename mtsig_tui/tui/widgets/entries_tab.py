"""The entries behind a difference: filter, search and read them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Input

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import wording
from mtsig_tui.present.pair_tables import top_examples
from mtsig_tui.present.safety import elided
from mtsig_tui.tui import text
from mtsig_tui.tui.entry_search import Finding, Kind, Matches, Query, find_entries
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.widgets.bar import Bar, Item
from mtsig_tui.tui.widgets.entry_detail import EntryDetail
from mtsig_tui.tui.widgets.entry_list import EntryList
from mtsig_tui.tui.widgets.pane import excerpt
from mtsig_tui.tui.widgets.search_box import SearchBox


class EntriesTab(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("f", "next_kind(1)", "Use the next filter", "filter"),
        key("F", "next_kind(-1)", "Use the filter before"),
        key("slash", "search", "Search the texts, or for an id", "search"),
        key("enter,space", "expand", "Show the texts in full, or the list again", "in full"),
        key("o", "reorder", "Order by influence on Δ, or by id"),
        key("J", "scroll_detail(1)", "Scroll the texts down"),
        key("K", "scroll_detail(-1)", "Scroll the texts up"),
    ]

    def __init__(self, on_failure: Callable[[str], None]) -> None:
        super().__init__()
        self._bar, self._list, self._detail = Bar("kinds", gap=0), EntryList(), EntryDetail()
        self._search = SearchBox(self._list, "search the texts, or for an id")
        self._repeats = Bar("repeats")
        self._job = Job(self, on_failure)
        self._query = Query()
        self._subject: tuple[Comparison, MetricInfo] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._bar, self._repeats, self._search, self._list, self._detail)

    def show(self, comparison: Comparison, metric: MetricInfo | None, waiting: str) -> None:
        near = comparison.close_up
        self._subject = (
            (comparison, metric) if near and metric and metric.name in near.samples else None
        )
        if near and metric and not self._subject:
            waiting = f"Only the totals of {metric.title} were saved; c chooses another metric."
        shown, repeats = (
            self._list.matches,
            wording.median_repeats(comparison) if metric else "",
        )
        self._repeats.display = bool(repeats)
        self._repeats.show([Item(text.styled(repeats, text.MUTED))])
        if self._subject is None:
            self._job.cancel()
            self._list.show(None)
            self._detail.show([waiting, *_saved_examples(comparison)])
            self._draw_bar()
        elif shown and (shown.near, shown.metric, shown.query) == (near, metric, self._query):
            self._job.cancel()  # Or the answer to a question since withdrawn would still land.
            self._draw_bar()
        else:
            self._ask(self._query)

    def enter(self, part: tuple[str, str] | None = None, finding: Finding | None = None) -> None:
        """List a slice, given as a field and its value, or the entries behind a finding."""
        self._search.action_clear_and_leave()
        self._query = Query(by_influence=self._query.by_influence, slice=part, finding=finding)

    def leave(self) -> Query:
        """Widen the list to the whole test set again. Returns what was in view."""
        before, self._query = self._query, replace(self._query, slice=None, finding=None)
        return before

    def action_kind(self, number: int) -> None:
        self._ask(replace(self._query, kind=list(Kind)[number % len(Kind)]))

    def action_next_kind(self, step: int) -> None:
        self.action_kind(list(Kind).index(self._query.kind) + step)

    def action_reorder(self) -> None:
        self._ask(replace(self._query, by_influence=not self._query.by_influence))

    def action_expand(self) -> None:
        self.toggle_class("-in-full")
        self.call_after_refresh(self._describe)

    def action_search(self) -> None:
        self._search.open()

    def action_scroll_detail(self, step: int) -> None:
        self._detail.scroll_relative(y=step * self._detail.size.height // 2, animate=False)

    @on(Input.Changed)
    def _search_changed(self) -> None:
        self._ask(replace(self._query, search=self._search.value.strip()))

    @on(EntryList.Highlighted)
    @on(EntryDetail.Resized)
    def _describe(self) -> None:
        matches, entry = self._list.matches, self._list.highlighted
        if matches and entry is not None:
            self._detail.show_entry(
                matches.near,
                entry,
                matches.query.marked,
                in_full=self.has_class("-in-full"),
            )
            place = f"{self._list.cursor + 1:,} of {len(matches.entries):,}"
            scope = matches.query.scope and f" in {matches.query.scope}"
            hints = [("J K", "scroll")] if self.has_class("-in-full") else [("o", "order")]
            self._detail.border_subtitle = text.joined(text.key_hints(*hints), f"  {place}{scope}")
        else:
            self._detail.border_subtitle = ""
            if matches:
                self._detail.show(
                    ["No entry matches.", text.key_hints(("f", "changes the filter"))]
                )

    def _ask(self, query: Query) -> None:
        self._query = query
        self._draw_bar()
        if self._subject:
            self._job.start(partial(find_entries, *self._subject, query), self._answered)

    def _answered(self, matches: Matches) -> None:
        self._list.show(matches)

    def _draw_bar(self) -> None:
        options = [
            Item.option(kind, f"kind({number})", is_current=kind is self._query.kind)
            for number, kind in enumerate(Kind)
        ]
        about = [self._query.slice[1]] if self._query.slice else []
        about += [self._subject[1].title] if self._subject else []
        self._bar.show(options, [Item(text.joined(elided(" · ".join(about), 22)), "screen.metric")])


def _saved_examples(comparison: Comparison) -> Iterator[Content | str]:
    """What `--top` put in a saved file needs no runs."""
    for examples in top_examples(comparison):
        yield from ("", text.styled(examples.title, "bold"))
        for caption, texts in examples.items:
            yield text.styled(caption, text.MUTED)
            yield from (f"{label:<4}{excerpt(entry_text)}" for label, entry_text in texts)
