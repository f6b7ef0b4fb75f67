"""Dialogs that are only read: the help, and a comparison's warnings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from mtsig_tui.tui import text
from mtsig_tui.tui.keys import described_bindings, key
from mtsig_tui.tui.screens.dialog import Dialog
from mtsig_tui.tui.widgets.pane import labelled

Terms = Sequence[tuple[str, str]]


class _Page(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("k", "scroll_up", "Scroll up"),
        key("j", "scroll_down", "Scroll down"),
        key("g", "scroll_home", "Go to the top"),
        key("G", "scroll_end", "Go to the end"),
    ]


class _Glossary(Widget):
    """Terms and their explanations, under headings. A widget for each would be slow to open."""

    def __init__(self, parts: Mapping[str, Terms]) -> None:
        super().__init__()
        self._parts = parts

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(list(self._lines(width)))

    def render(self) -> Content:
        return text.stacked(self._lines(self.size.width))

    def _lines(self, width: int) -> Iterator[Content]:
        for heading, terms in self._parts.items():
            if terms:
                yield from (Content(), text.styled(heading, "bold"))
            indent = max((len(term) for term, _ in terms), default=0) + text.GAP
            for term, meaning in terms:
                label = text.styled(term.ljust(indent), text.KEY)
                yield from labelled(label, text.styled(meaning), width)


class ReadingDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [key("q,question_mark,f1,w,enter", "close", "Close")]

    def __init__(self, title: str, parts: Mapping[str, Terms]) -> None:
        super().__init__()
        self._heading = title
        self._parts = parts

    def compose(self) -> ComposeResult:
        page = _Page(_Glossary(self._parts), classes="dialog")
        page.border_title = text.joined(self._heading)
        page.border_subtitle = text.key_hints(("↑↓", "scroll"), ("esc", "close"))
        yield page


def help_dialog(screen: Screen[None], guide: Mapping[str, str]) -> ReadingDialog:
    bindings = [active.binding for active in described_bindings(screen)]
    keys = [(str(binding.key_display), binding.tooltip) for binding in bindings]
    return ReadingDialog(
        "Help: the keys, then how to read this screen",
        {"Keys": keys, "How to read this screen": list(guide.items())},
    )
