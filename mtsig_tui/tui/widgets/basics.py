"""The bars and panes that every screen uses."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from mtsig_tui.records import Record
from mtsig_tui.report.safety import visible
from mtsig_tui.tui import keys
from mtsig_tui.tui.text import GAP, MUTED, fitted, joined, key_hints, stacked, styled

_MOST_CHARACTERS = 4000  # Wrapping more than this at every keystroke would be felt.
_ALWAYS_ON_THE_KEY_BAR = ("export", "back", "palette", "help", "quit")


class Item(Record):
    """A piece of a bar, and what a click on it does."""

    content: Content
    on_click: Callable[[], object] | None = None
    is_current: bool = False

    @classmethod
    def option(cls, label: str, on_click: Callable[[], object], *, is_current: bool) -> "Item":
        style = "bold reverse $text-secondary" if is_current else MUTED
        return cls(styled(f" {label} ", style), on_click, is_current)


class Bar(Widget):
    """One line, with items on its left and its right. If room is short, left items are dropped."""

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

    def key_item(self, key: str, spelling: str, hint: str) -> Item:
        """A key with a word on what it does. A click on it presses the key."""
        return Item(key_hints((spelling, hint)), partial(self.app.simulate_key, key))

    def render(self) -> Content:
        return joined(*(item.content for item in self._laid_out(self._left, self._right)))

    def on_click(self, event: events.Click) -> None:
        x = event.get_content_offset_capture(self).x
        for item in self._laid_out(self._left, self._right):
            if item.on_click and 0 <= x < item.content.cell_length and self.screen.is_active:
                item.on_click()
            x -= item.content.cell_length

    def _laid_out(self, left: Sequence[Item], right: Sequence[Item]) -> list[Item]:
        gap = Item(Content(" " * self._gap))
        right = [part for item in right for part in (gap, item)]
        room = self.size.width - _length(right)
        left = list(left)
        while len(left) > 1 and _length(left) + self._gap * (len(left) - 1) > room:
            left.pop(0 if left[-1].is_current else -1)
        left = [part for item in left for part in (gap, item)][1:]
        if _length(left) > room:
            return [*(Item(fitted(item.content, room), item.on_click) for item in left), *right]
        return [*left, Item(Content(" " * (room - _length(left)))), *right]


class KeyBar(Bar):
    """The bar of keys that apply now. The keys to export, go back and get help always fit."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        items = {
            action.name: self.key_item(
                action.keys.split(",")[0], action.spelled_keys[0].replace("ctrl+", "^"), hint
            )
            for action, hint in keys.hints_on(self.screen)
        }
        if "back" in items:
            items.pop("quit", None)
        self._right = [items.pop(name) for name in _ALWAYS_ON_THE_KEY_BAR if name in items]
        self._left = list(items.values())
        return super().render()


def _length(items: Sequence[Item]) -> int:
    return sum(item.content.cell_length for item in items)


class Pane(VerticalScroll):
    """Text that scrolls with the mouse, or with the arrows once Tab has given it the focus."""

    class Resized(Message):
        """Text that was cut to fit the pane must be laid out again."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._text = Static(markup=False)
        self._shown = Content()

    @property
    def text_width(self) -> int:
        """The width without the scrollbar's column, so that a scrollbar never rewraps the text."""
        return self.content_size.width - 1

    def compose(self) -> ComposeResult:
        yield self._text

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def show(self, lines: Iterable[Content | str], title: Content | str = "") -> None:
        self.border_title = joined(title)
        content = stacked(lines)
        if not content.is_same(self._shown):
            self._shown = content
            self._text.update(content)
            self.do_first()

    def do_move(self, step: int) -> None:
        self.scroll_relative(y=step, animate=False, immediate=True)

    def do_page(self, step: int) -> None:
        self.do_move(step * max(self.content_size.height - 1, 1))

    def do_first(self) -> None:
        self.scroll_home(animate=False, immediate=True)

    def do_last(self) -> None:
        self.scroll_end(animate=False, immediate=True)


def excerpt(text: str, most: int = _MOST_CHARACTERS) -> str:
    rest = len(text) - most
    return visible(text if rest <= 0 else f"{text[:most]}… ({rest:,} more characters)")


def labelled(label: Content, text: Content, width: int) -> list[Content]:
    """The text wrapped to this width, with the label before its first line."""
    indent = label.cell_length
    first, *others = text.wrap(max(width - indent, 8)) or [Content()]
    return [joined(label, first), *(joined(" " * indent, line) for line in others)]
