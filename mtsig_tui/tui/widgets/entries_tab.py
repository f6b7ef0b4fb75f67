"""The entries behind a difference: filter, search and read them."""

import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import ClassVar, cast

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content, Span
from textual.message import Message
from textual.widgets import Input

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import is_blank
from mtsig_tui.format import NO_VALUE, format_influence, format_score
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import FAULTS
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.report.safety import elided
from mtsig_tui.report.tables import top_examples
from mtsig_tui.tui import text
from mtsig_tui.tui.differences import differing_stretches
from mtsig_tui.tui.entry_search import (
    EntryFilter,
    EntryOrder,
    Finding,
    FoundEntries,
    Query,
    find_entries,
)
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.base import FullScreen, OutputsWanted
from mtsig_tui.tui.widgets.basics import Bar, Item, Pane, SearchBox, excerpt, labelled
from mtsig_tui.tui.widgets.row_list import RowList

_LONGEST_ID = 16
_FAVOURED = {1: "A", -1: "B", 0: ""}


class EntryList(RowList):
    def __init__(self) -> None:
        super().__init__()
        self.matches: FoundEntries | None = None
        self._widths: list[int] = []

    @property
    def highlighted(self) -> int | None:
        if not (self.matches and self.row_count):
            return None
        return int(self.matches.entries[self.cursor])

    def show(self, matches: FoundEntries | None) -> None:
        """The cursor stays on its entry as long as the question is the same."""
        cursor = 0
        if matches and self.matches and matches.query == self.matches.query:
            cursor = next(iter((matches.entries == self.highlighted).nonzero()[0].tolist()), 0)
        self.matches = matches
        if matches:
            score = matches.decimals + 4
            longest_id = min(max(map(len, matches.near.pairing.ids)), _LONGEST_ID)
            self._widths = [max(longest_id, 3), score, score, max(score + 2, 8), 3]
        self.set_rows(len(matches.entries) if matches else 0, cursor)

    def draw_heading(self, width: int) -> Sequence[Content]:
        assert self.matches
        order = self.matches.query.order
        cells: list[Content | str] = [
            text.styled("id↑", "bold $foreground") if order is EntryOrder.ID else "id",
            text.styled("A↑" if order is EntryOrder.WORST_A else "A", f"bold {text.SIDES['A']}"),
            text.styled("B↑" if order is EntryOrder.WORST_B else "B", f"bold {text.SIDES['B']}"),
            text.styled("Adds↓", "bold $foreground") if order is EntryOrder.INFLUENCE else "Adds",
            "Win",
            "Source" if self.matches.near.pairing.sources else "",
        ]
        return [self._line(cells, width)]

    def heading_clicked(self, x: int) -> None:
        self.app.simulate_key("o")

    def draw_row(self, row: int, width: int) -> Content:
        assert self.matches
        pairing, effects = self.matches.near.pairing, self.matches.effects
        entry = int(self.matches.entries[row])
        decimals = self.matches.decimals
        side = _FAVOURED[int(effects.favour[entry])]
        references = pairing.references_of(entry)
        gist = pairing.sources[entry] if pairing.sources else next(iter(references), "")
        cells: list[Content | str] = [
            elided(pairing.ids[entry], self._widths[0]),
            *(
                NO_VALUE if math.isnan(score) else format_score(score, decimals)
                for score in effects.own_scores[:, entry].tolist()
            ),
            format_influence(-float(effects.delta_change[entry]), decimals),
            text.styled(side, f"bold {text.SIDES.get(side, '')}"),
            text.styled(gist[:width], text.MUTED),
        ]
        return self._line(cells, width)

    def _line(self, cells: Sequence[Content | str], width: int) -> Content:
        return text.columns(cells, [*self._widths, text.width_left(width, self._widths)], "rrrrcl")


_LONGEST_WORD = 12


class EntryDetail(Pane):
    class Resized(Message):
        """The texts are wrapped and cut to fit, so they must be shown again."""

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def show_entry(self, matches: FoundEntries, entry: int, *, in_full: bool) -> None:
        """Unless `in_full`, long texts are cut down to the part that is marked, or that differs."""
        near = matches.near
        pairing = near.pairing
        found = re.compile(matches.query.marked)
        rows = list(_texts(pairing, entry, matches.comparison.title_of))
        labels = [label for label, _ in rows]
        contents = [content.highlight_regex(found, style="reverse") for _, content in rows]
        texts = [labelled(*row, self.text_width) for row in zip(labels, contents, strict=True)]
        room = self.content_size.height
        has_room = in_full or sum(len(wrapped) + 1 for wrapped in texts) <= room
        spacing = [Content()] if has_room else []
        shares = _shares([len(wrapped) for wrapped in texts], sys.maxsize if in_full else room)
        lines: list[Content] = []
        places = _places_of_interest(contents, found)
        for label, content, wrapped, share, place in zip(
            labels, contents, texts, shares, places, strict=True
        ):
            if start := _start(content.plain, place, share / len(wrapped)):
                rest = text.joined(text.styled("…", text.KEY), content[start:])
                wrapped = labelled(label, rest, self.text_width)
            lines += wrapped[:share]
            if share < len(wrapped):
                lines[-1] = text.joined(
                    lines[-1].truncate(self.text_width - 1), text.styled("…", text.KEY)
                )
            lines += spacing
        faults = zip("AB", near.faults.known_at(entry), strict=False)
        facts = [f"Entry {pairing.ids[entry]}"]
        facts += [
            f"{side}: {FAULTS[fault.kind].lower()}" for side, found in faults for fault in found
        ]
        facts += [
            f"{name} {values[entry]}" for name, values in pairing.fields.items() if values[entry]
        ]
        self.show(lines or ["These runs have scores but no text."], " · ".join(facts))


def _places_of_interest(texts: Sequence[Content], marked: re.Pattern[str]) -> list[float]:
    """In each text, as a share of its length: the mark, or else the outputs' first difference."""
    marks = [found and found.start() / len(t) for t in texts for found in [marked.search(t.plain)]]
    differences = (
        span.start / len(content)
        for content in texts
        for span in content.spans
        if str(span.style).startswith("underline")
    )
    usual = next((mark for mark in marks if mark is not None), min(differences, default=0.0))
    return [usual if mark is None else mark for mark in marks]


def _start(content: str, place: float, in_view: float) -> int:
    """Where to begin a text of which this share fits, so that the place is in view."""
    if in_view >= 1 or place < in_view / 2:
        return 0
    start = int(min(place - in_view / 4, 1 - in_view * 3 / 4) * len(content))
    return content.rfind(" ", max(start - _LONGEST_WORD, 0), start) + 1 or start


def _shares(heights: list[int], room: int) -> list[int]:
    """Take lines from the longest texts, and from the source before the outputs, until all fit."""
    shares = [min(height, room) for height in heights]
    while sum(shares) > max(room, len(shares)):
        shares[shares.index(max(shares))] -= 1
    return [max(share, 1) for share in shares]


def _texts(
    pairing: Pairing, entry: int, title_of: Callable[[str], str]
) -> Iterator[tuple[Content, Content]]:
    if pairing.sources:
        yield text.styled("src  ", text.MUTED), Content(excerpt(pairing.sources[entry]))
    for reference in pairing.references_of(entry):
        yield text.styled("ref  ", text.MUTED), Content(excerpt(reference))
    runs = [run.entries for run in pairing.runs]
    outputs = [excerpt(entries.outputs[entry]) if entries.outputs else "" for entries in runs]
    for side, entries, output, stretches in zip(
        "AB", runs, outputs, differing_stretches(*outputs), strict=True
    ):
        colour = text.SIDES[side]
        label = text.joined(text.styled(f" {side} ", f"bold reverse {colour}"), "  ")
        marked = Content(output, [Span(*stretch, f"underline {colour}") for stretch in stretches])
        errors = [
            (name, error)
            for name, column in entries.scores.items()
            if column.spans
            for error in column.spans[entry]
        ]
        for _, error in errors:
            if place := error.place_in(output):
                marked = marked.stylize(
                    f"bold on {'$error' if error.severity == 'major' else '$warning'} 30%", *place
                )
        if entries.outputs:
            yield label, text.styled("(blank)", text.PROVISIONAL) if is_blank(output) else marked
        if errors:
            kinds = Counter(f"{error.severity} {error.category}".strip() for _, error in errors)
            found = ", ".join(kind + text.times(count) for kind, count in kinds.items())
            yield (
                Content("     "),
                text.styled(f"{title_of(errors[0][0])}: {found}", text.WARNING),
            )
        if entries.errors and entries.errors[entry]:
            yield (
                text.styled("err  ", text.BAD),
                text.styled(excerpt(entries.errors[entry]), text.BAD),
            )


class EntriesTab(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("f", "next_kind(1)", "Use the next filter", "filter"),
        key("F", "next_kind(-1)", "Use the filter before"),
        key("slash", "search", "Search the texts, or for an id", "search"),
        key("enter,space", "expand", "Show the texts in full, or the list again", "in full"),
        key("o", "reorder", "Sort by influence on Δ, id, either score or their gap", "sort"),
        key("E", "everyone", "Show every system's output for this entry", "all systems"),
        key("y", "copy", "Copy this entry's texts"),
        key("J", "scroll_detail(1)", "Scroll the texts down"),
        key("K", "scroll_detail(-1)", "Scroll the texts up"),
    ]

    def __init__(self, on_failure: Callable[[str], None]) -> None:
        super().__init__()
        self._bar = Bar("kinds", gap=0)
        self._list = EntryList()
        self._detail = EntryDetail()
        self._search = SearchBox(self._list, "search the texts, or for an id")
        self._repeats = Bar("repeats")
        self._job = Job(self, on_failure)
        self._query = Query()
        self._subject: tuple[Comparison, MetricInfo] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._bar, self._repeats, self._search, self._list, self._detail)

    def show(self, comparison: Comparison, metric: MetricInfo | None, waiting: str) -> None:
        near = comparison.close_up
        self._subject = None
        if near and metric and metric.name in near.by_metric:
            self._subject = (comparison, metric)
        if near and metric and not self._subject:
            waiting = f"Only the totals of {metric.title} were saved; c chooses another metric."
        shown = self._list.matches
        repeats = wording.median_repeats(comparison) if metric else ""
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
        self._query = Query(order=self._query.order, slice=part, finding=finding)

    def leave(self) -> Query:
        """Widen the list to the whole test set again. Returns what was in view."""
        before = self._query
        self._query = replace(self._query, slice=None, finding=None)
        return before

    def action_kind(self, number: int) -> None:
        self._ask(replace(self._query, kind=list(EntryFilter)[number % len(EntryFilter)]))

    def action_next_kind(self, step: int) -> None:
        self.action_kind(list(EntryFilter).index(self._query.kind) + step)

    def action_reorder(self) -> None:
        orders = [*EntryOrder, *EntryOrder]
        self._ask(replace(self._query, order=orders[orders.index(self._query.order) + 1]))

    def action_copy(self) -> None:
        if (matches := self._list.matches) and (entry := self._list.highlighted) is not None:
            pairing = matches.near.pairing
            texts = [("source", pairing.sources[entry])] if pairing.sources else []
            if pairing.references:
                texts += [("reference", each) for each in pairing.references[entry]]
            texts += [
                (label, own[entry])
                for label, run in zip(pairing.labels, pairing.runs, strict=True)
                if (own := run.entries.outputs)
            ]
            cast("FullScreen", self.screen).copy(
                "entry", "\n".join(f"{label}: {each}" for label, each in texts)
            )

    def action_everyone(self) -> None:
        if (matches := self._list.matches) and (entry := self._list.highlighted) is not None:
            pairing = matches.near.pairing
            self.post_message(OutputsWanted(pairing.runs, pairing.ids[entry]))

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
                matches,
                entry,
                in_full=self.has_class("-in-full"),
            )
            place = f"{self._list.cursor + 1:,} of {len(matches.entries):,}"
            scope = matches.query.scope and f" in {matches.query.scope}"
            if self.has_class("-in-full"):
                hints = [("J K", "scroll")]
            else:
                hints = [("o", f"by {matches.query.order}")]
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

    def _answered(self, matches: FoundEntries) -> None:
        self._list.show(matches)

    def _draw_bar(self) -> None:
        options = [
            Item.option(kind, f"kind({number})", is_current=kind is self._query.kind)
            for number, kind in enumerate(EntryFilter)
        ]
        about = [self._query.slice[1]] if self._query.slice else []
        if self._subject:
            about.append(self._subject[1].title)
        self._bar.show(options, [Item(text.joined(elided(" · ".join(about), 22)), "screen.metric")])


def _saved_examples(comparison: Comparison) -> Iterator[Content | str]:
    """What `--top` put in a saved file needs no runs."""
    for examples in top_examples(comparison):
        yield from ("", text.styled(examples.title, "bold"))
        for caption, texts in examples.items:
            yield text.styled(caption, text.MUTED)
            yield from (f"{label:<4}{excerpt(entry_text)}" for label, entry_text in texts)
