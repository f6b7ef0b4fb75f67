"""A list that draws only the lines in view, so that its length does not matter."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from mtsig_tui.tui import text
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.text import KEY, MUTED, fitted, joined, styled

GUTTER = 2


class RowList(ScrollView, can_focus=True, inherit_bindings=False):
    """Fixed headings over rows with a cursor. A subclass draws both."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"row-list--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        key("up,k", "move(-1)", "Move up"),
        key("down,j", "move(1)", "Move down"),
        key("pageup", "page(-1)", "Move up a page"),
        key("pagedown", "page(1)", "Move down a page"),
        key("g,home", "first", "Go to the first row"),
        key("G,end", "last", "Go to the last row"),
    ]
    ALLOW_SELECT = False
    heading_height = 1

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

    def draw_heading(self, width: int) -> Sequence[Content]:
        raise NotImplementedError

    def draw_row(self, row: int, width: int) -> Content:
        raise NotImplementedError

    def can_highlight(self, row: int) -> bool:
        return True

    def row_clicked(self, x: int, *, twice: bool) -> None:
        """The cursor has just been moved to the row. A double click is Enter."""
        if twice:
            self.app.simulate_key("enter")

    def heading_clicked(self, x: int) -> None:
        pass

    @property
    def row_width(self) -> int:
        return max(self.scrollable_content_region.width - GUTTER - 1, 1)

    @property
    def rows_in_view(self) -> range:
        first = self.scroll_offset.y
        return range(first, min(first + self._page, self.row_count))

    @property
    def _page(self) -> int:
        return max(self.scrollable_content_region.height - self.heading_height, 1)

    def set_rows(self, count: int, cursor: int | None = None) -> None:
        moved = cursor not in (None, self.cursor) or self.cursor >= count
        self.row_count = count
        self.virtual_size = Size(0, count + self.heading_height)
        self.highlight(self.cursor if cursor is None else cursor, reveal=moved)

    def highlight(self, row: int, direction: int = 1, *, reveal: bool = True) -> None:
        """Put the cursor on `row`, or else on the nearest row that can have it."""
        row = min(max(row, 0), self.row_count - 1)
        ways = [range(row, self.row_count), range(row, -1, -1)][::direction] if row >= 0 else []
        self.cursor = next(filter(self.can_highlight, chain(*ways)), 0)
        if reveal:
            self._reveal_cursor()
        self.refresh()
        self.post_message(self.Highlighted(self))

    def action_move(self, step: int) -> None:
        self.highlight(self.cursor + step, step)

    def action_page(self, step: int) -> None:
        self.highlight(self.cursor + step * self._page, step)

    def action_first(self) -> None:
        self.highlight(0)

    def action_last(self) -> None:
        self.highlight(self.row_count - 1, -1)

    def on_resize(self) -> None:
        self._reveal_cursor()

    def on_click(self, event: events.Click) -> None:
        if not self.row_count or (offset := event.get_content_offset(self)) is None:
            return
        row = offset.y - self.heading_height + self.scroll_offset.y
        if offset.y < self.heading_height:
            self.heading_clicked(offset.x - GUTTER)
        elif row < self.row_count and self.can_highlight(row):
            self.highlight(row)
            self.row_clicked(offset.x - GUTTER, twice=event.chain == 2)

    def render_line(self, y: int) -> Strip:
        row = y - self.heading_height + self.scroll_offset.y
        style, gutter, line = self.visual_style, Content(" " * GUTTER), Content()
        if self.row_count and y < self.heading_height:
            line = self.draw_heading(self.row_width)[y].stylize_before(MUTED)
        elif 0 <= row < self.row_count:
            line = self.draw_row(row, self.row_width)
            if row == self.cursor:
                style, gutter = self.get_visual_style("row-list--cursor"), styled("▸ ", KEY)
        width = max(self.scrollable_content_region.width, 1)
        content = fitted(joined(gutter, line), width)
        return Visual.to_strips(self, content, width, 1, style, apply_selection=False, pad=True)[0]

    def _reveal_cursor(self) -> None:
        # The row above stays in view too: it may be the heading of the cursor's group.
        first = max(min(self.scroll_offset.y, self.cursor - 1), self.cursor - self._page + 1, 0)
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
        self._label_width = text.column_widths([("", ""), *options])[0]
        self.set_rows(len(options), cursor)

    def draw_row(self, row: int, width: int) -> Content:
        label, remark = self._options[row]
        widths = [min(self._label_width, width), text.width_left(width, [self._label_width])]
        return text.columns([label, text.styled(remark, text.MUTED)], widths, "ll")
