"""Bars, panes and the search box, which every screen uses."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from mtsig_tui.records import Record
from mtsig_tui.report.safety import visible
from mtsig_tui.tui.keys import described_bindings, key
from mtsig_tui.tui.text import GAP, MUTED, fitted, joined, key_hints, stacked, styled


class Item(Record):
    content: Content
    action: str = ""  # What a click runs.
    is_current: bool = False

    @classmethod
    def option(cls, label: str, action: str, *, is_current: bool) -> "Item":
        style = "bold reverse $text-secondary" if is_current else MUTED
        return cls(styled(f" {label} ", style), action, is_current)


class Bar(Widget):
    """Items from the left and from the right. Where room runs out, those on the left give way."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None, gap: int = GAP) -> None:
        super().__init__(id=id)
        self._gap = gap
        self._left: Sequence[Item] = ()
        self._right: Sequence[Item] = ()

    def show(self, left: Sequence[Item], right: Sequence[Item] = ()) -> None:
        self._left = left
        self._right = right
        self.refresh()

    def render(self) -> Content:
        return joined(*(item.content for item in self._laid_out()))

    async def on_click(self, event: events.Click) -> None:
        x = event.get_content_offset_capture(self).x
        for item in self._laid_out():
            if item.action and 0 <= x < item.content.cell_length:
                await self.app.run_action(item.action, self.parent)
            x -= item.content.cell_length

    def _laid_out(self) -> list[Item]:
        gap = Item(Content(" " * self._gap))
        right = [part for item in self._right for part in (gap, item)]
        room = self.size.width - _length(right)
        left = list(self._left)
        while len(left) > 1 and _length(left) + self._gap * (len(left) - 1) > room:
            left.pop(0 if left[-1].is_current else -1)
        left = [part for item in left for part in (gap, item)][1:]
        if _length(left) > room:
            return [*(Item(fitted(item.content, room), item.action) for item in left), *right]
        return [*left, Item(Content(" " * (room - _length(left)))), *right]


class KeyBar(Bar):
    """As many of the screen's keys as fit, and always those for help and quitting."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._show_keys())
        self._show_keys()

    def _show_keys(self) -> None:
        left: list[Item] = []
        right: list[Item] = []
        for _, binding, *_ in described_bindings(self.screen):
            if binding.show:
                hint = key_hints((str(binding.key_display).split()[0], binding.description))
                side = right if binding.action in ("help", "app.quit") else left
                side.append(Item(hint, f"app.simulate_key({binding.key!r})"))
        self.show(left, right)


def _length(items: Sequence[Item]) -> int:
    return sum(item.content.cell_length for item in items)


_MOST_CHARACTERS = 4000  # Wrapping more than this at every keystroke would be felt.


class Pane(VerticalScroll):
    """Scrolls with the mouse, or with the arrows once Tab has given it the focus."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._text = Static(markup=False)
        self._shown = Content()

    @property
    def text_width(self) -> int:
        """The scrollbar's column is kept free, so that its coming never rewraps the text."""
        return self.content_size.width - 1

    def compose(self) -> ComposeResult:
        yield self._text

    def show(self, lines: Iterable[Content | str], title: Content | str = "") -> None:
        self.border_title = joined(title)
        content = stacked(lines)
        if not content.is_same(self._shown):
            self._shown = content
            self._text.update(content)
            self.scroll_home(animate=False, immediate=True)


def excerpt(text: str, most: int = _MOST_CHARACTERS) -> str:
    rest = len(text) - most
    return visible(text if rest <= 0 else f"{text[:most]}… ({rest:,} more characters)")


def labelled(label: Content, text: Content, width: int) -> list[Content]:
    """`text` wrapped to hang beside its label."""
    indent = label.cell_length
    lines = text.wrap(max(width - indent, 8)) or [Content()]
    return [joined(" " * indent if n else label, line) for n, line in enumerate(lines)]


class SearchBox(Input):
    """Shown while it has the focus or some text, and hands the focus back to what it searches."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter,down", "leave", "Keep the search and go back to the list", "keep"),
        key("escape", "clear_and_leave", "Clear the search", "clear"),
    ]

    def __init__(self, searched: Widget, placeholder: str) -> None:
        super().__init__(placeholder=placeholder, compact=True)
        self._searched = searched
        self.display = False

    def open(self) -> None:
        self.display = True
        self.screen.set_focus(self)

    def action_leave(self) -> None:
        self.screen.set_focus(self._searched)
        self.display = bool(self.value)

    def action_clear_and_leave(self) -> None:
        self.value = ""
        self.action_leave()
