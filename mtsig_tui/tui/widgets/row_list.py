"""A list that draws only the lines in view, so that its length does not matter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.screen import ModalScreen
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual
from textual.widgets import Input

from mtsig_tui.report.safety import elided
from mtsig_tui.tui import text
from mtsig_tui.tui.text import KEY, MUTED, fitted, joined, styled

GUTTER = 2
_WHOLE_ROW = 400


class _SearchLine(ModalScreen[None]):
    """A line to type in, under the list that it narrows."""

    def __init__(self, rows: "RowList") -> None:
        super().__init__()
        self._rows = rows
        placeholder = f"{rows.SEARCHES}; enter keeps the search, esc clears it"
        self._input = Input(rows.search, placeholder, compact=True)

    def compose(self) -> ComposeResult:
        yield self._input

    def on_input_changed(self) -> None:
        self._input.set_class(not self._rows.narrow(self._input.value.strip()), "-unmatched")

    def do_move(self, step: int) -> None:
        self._rows.do_move(step)

    def do_enter(self) -> None:
        self.dismiss()

    def do_back(self) -> None:
        self._rows.narrow("")
        self.dismiss()


class RowList(ScrollView, can_focus=True, inherit_bindings=False):
    """Rows with a cursor, under fixed headings. A subclass draws the rows and the headings."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"row-list--cursor"}
    SEARCHES = "Search the rows"
    ALLOW_SELECT = False
    heading_height = 1
    can_search = False

    @dataclass
    class Highlighted(Message):
        """The cursor is on another row, or the rows have changed."""

        rows: "RowList"

        @property
        def control(self) -> "RowList":
            return self.rows

    def __init__(self) -> None:
        super().__init__()
        self.row_count = 0
        self.cursor = 0
        self.search = ""
        self.sort_number = 0
        self._shown: Sequence[int] = ()  # The rows that pass the filter, in order.
        self._drawn: dict[int, tuple[Content, bool]] = {}  # What each line on the screen shows.

    def sort_keys(self) -> Mapping[str, Callable[[int], Any]]:
        """The orders that the list offers. Each has a name, and a function that ranks a row."""
        return {}

    @property
    def order(self) -> str:
        """The name of the order that the rows are in; or "" if they are as they were given."""
        names = ["", *self.sort_keys()]
        return names[self.sort_number % len(names)]

    @property
    def can_sort(self) -> bool:
        return bool(self.sort_keys()) and self.row_count > 1

    @property
    def sort_hint(self) -> str:
        return f"by {self.order}" if self.order else "sort"

    @property
    def search_hint(self) -> str:
        return "search" if self.row_count > self._page else ""

    def do_sort(self) -> None:
        self.sort_number += 1
        self.set_rows(self.row_count)
        self._reveal_cursor()

    def do_search(self) -> None:
        self.app.push_screen(_SearchLine(self))

    @property
    def can_back(self) -> bool:
        return bool(self.search)

    @property
    def back_hint(self) -> str:
        return f"clear “{elided(self.search, 12)}”"

    def do_back(self) -> None:
        self.narrow("")

    def narrow(self, search: str) -> bool:
        """Show only the rows that have this text, and say whether there are any."""
        self.search = search
        self.set_rows(self.row_count)
        self._reveal_cursor()
        return not search or bool(self._matching())

    def _matching(self) -> Sequence[int]:
        wanted = self.search.casefold()
        rows = filter(self.can_highlight, range(self.row_count))
        return [row for row in rows if wanted in self.draw_row(row, _WHOLE_ROW).plain.casefold()]

    @property
    def _place(self) -> int:
        return self._shown.index(self.cursor) if self.cursor in self._shown else 0

    def draw_heading(self, width: int) -> Sequence[Content]:
        raise NotImplementedError

    def draw_row(self, row: int, width: int) -> Content:
        raise NotImplementedError

    def can_highlight(self, row: int) -> bool:
        return True

    def row_clicked(self, x: int, *, twice: bool) -> None:
        """Called once a click has moved the cursor to a row. A double click acts as Enter."""
        if twice:
            self.app.simulate_key("enter")

    def heading_clicked(self, x: int) -> None:
        pass

    @property
    def row_width(self) -> int:
        return max(self.scrollable_content_region.width - GUTTER - 1, 1)

    @property
    def rows_in_view(self) -> Sequence[int]:
        return self._shown[self.scroll_offset.y : self.scroll_offset.y + self._page]

    @property
    def _page(self) -> int:
        return max(self.scrollable_content_region.height - self.heading_height, 1)

    def set_rows(self, count: int, cursor: int | None = None) -> None:
        moved = cursor not in (None, self.cursor) or self.cursor >= count
        self.row_count = count
        self._shown = range(count)
        self.cursor = min(self.cursor, max(count - 1, 0))
        if self.search:
            self._shown = self._matching() or self._shown
        if self.order:
            rows = filter(self.can_highlight, self._shown)
            self._shown = sorted(rows, key=self.sort_keys()[self.order])
        self.virtual_size = Size(0, len(self._shown) + self.heading_height)
        self.highlight(self.cursor if cursor is None else cursor, reveal=moved)

    def highlight(self, row: int, direction: int = 1, *, reveal: bool = True) -> None:
        """Put the cursor on `row`, or else on the nearest row that can have it."""
        row = min(max(row, 0), self.row_count - 1)
        self._move_to(self._shown.index(row) if row in self._shown else 0, direction, reveal=reveal)

    def _move_to(self, place: int, direction: int = 1, *, reveal: bool = True) -> None:
        place = min(max(place, 0), len(self._shown) - 1)
        ways = [self._shown[place:], self._shown[place::-1]]  # Downwards, and upwards.
        if direction < 0:
            ways.reverse()
        self.cursor = next(filter(self.can_highlight, chain(*ways)), 0)
        if reveal:
            self._reveal_cursor()
        self.redraw()
        self.post_message(self.Highlighted(self))
        if self.is_attached:
            self.screen.refresh_bindings()  # What the keys do may depend on the row.

    def do_move(self, step: int) -> None:
        self._move_to(self._place + step, step)

    def do_page(self, step: int) -> None:
        self._move_to(self._place + step * self._page, step)

    def do_first(self) -> None:
        self._move_to(0)

    def do_last(self) -> None:
        self._move_to(self.row_count - 1, -1)

    def on_resize(self) -> None:
        self._reveal_cursor()

    def on_click(self, event: events.Click) -> None:
        if not self.row_count or (offset := event.get_content_offset(self)) is None:
            return
        row = offset.y - self.heading_height + self.scroll_offset.y
        if offset.y < self.heading_height:
            self.heading_clicked(offset.x - GUTTER)
        elif row < len(self._shown) and self.can_highlight(self._shown[row]):
            self._move_to(row)
            self.row_clicked(offset.x - GUTTER, twice=event.chain == 2)

    def redraw(self) -> None:
        """Paint the lines that have changed. Painting all of them would slow every key."""
        self.call_next(self._refresh_changed_lines)

    def _refresh_changed_lines(self) -> None:
        if not self.size:  # The list is hidden, so there is no width to draw its lines in.
            self.refresh()
            return
        for y, (drawn, had_cursor) in self._drawn.items():
            line, has_cursor = self._line_at(y)
            if has_cursor != had_cursor or not line.is_same(drawn):
                self.refresh_line(y + self.scroll_offset.y)

    def render_line(self, y: int) -> Strip:
        line, has_cursor = self._drawn[y] = self._line_at(y)
        style = self.get_visual_style("row-list--cursor") if has_cursor else self.visual_style
        width = max(self.scrollable_content_region.width, 1)
        content = fitted(line, width)
        return Visual.to_strips(self, content, width, 1, style, apply_selection=False, pad=True)[0]

    def _line_at(self, y: int) -> tuple[Content, bool]:
        """The text on this line of the screen, and whether the cursor is on it."""
        row = y - self.heading_height + self.scroll_offset.y
        gutter = Content(" " * GUTTER)
        line = Content()
        has_cursor = False
        if self.row_count and y < self.heading_height:
            line = self.draw_heading(self.row_width)[y].stylize_before(MUTED)
            if self.search:
                gutter = styled("/ ", KEY)
        elif 0 <= row < len(self._shown):
            line = self.draw_row(self._shown[row], self.row_width)
            if has_cursor := self._shown[row] == self.cursor:
                gutter = styled("▸ ", KEY)
        return joined(gutter, line), has_cursor

    def _reveal_cursor(self) -> None:
        # The row above stays in view too: it may be the heading of the cursor's group.
        first = max(min(self.scroll_offset.y, self._place - 1), self._place - self._page + 1, 0)
        self.scroll_to(y=first, animate=False, immediate=True, force=True)


class Menu(RowList):
    heading_height = 0

    def __init__(
        self, options: Sequence[tuple[str, str]], cursor: int = 0, *, focusable: bool = True
    ) -> None:
        super().__init__()
        self.can_focus = focusable
        self._options = options
        self.cursor = cursor

    def on_mount(self) -> None:
        self.show(self._options, self.cursor)

    def show(self, options: Sequence[tuple[str, str]], cursor: int = 0) -> None:
        self._options = options
        self._label_width, self._remark_width = text.column_widths([("", ""), *options])
        self.set_rows(len(options), cursor)

    def draw_row(self, row: int, width: int) -> Content:
        label, remark = self._options[row]
        # Where both cannot fit, a short remark, such as a key, stays whole.
        label_width = min(self._label_width, width - min(self._remark_width + text.GAP, width // 4))
        widths = [label_width, text.width_left(width, [label_width])]
        return text.columns([label, text.styled(remark, text.MUTED)], widths, "ll")


class Lines(RowList):
    """A list whose heading and rows are given as finished lines of text."""

    _lines: Sequence[Content] = ()
    can_search = True

    def show(self, lines: Sequence[Content]) -> None:
        self._lines = lines
        self.set_rows(len(lines) - 1)

    def draw_heading(self, width: int) -> Sequence[Content]:
        return self._lines[:1]

    def draw_row(self, row: int, width: int) -> Content:
        return self._lines[row + 1]
