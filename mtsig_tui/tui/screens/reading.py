"""Dialogs that are only read: the help, and a comparison's warnings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from mtsig_tui.tui import text
from mtsig_tui.tui.keys import described_bindings, key
from mtsig_tui.tui.screens.dialog import Dialog

Terms = Sequence[tuple[str, str]]


class _Page(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("k", "scroll_up", "Scroll up"),
        key("j", "scroll_down", "Scroll down"),
        key("g", "scroll_home", "Go to the top"),
        key("G", "scroll_end", "Go to the end"),
    ]


class ReadingDialog(Dialog[None]):
    """Terms and their explanations, under headings."""

    BINDINGS: ClassVar[list[BindingType]] = [key("q,question_mark,f1,w,enter", "close", "Close")]

    def __init__(self, title: str, parts: Mapping[str, Terms]) -> None:
        super().__init__()
        self._heading = title
        self._parts = parts

    def compose(self) -> ComposeResult:
        page = _Page(*self._widgets(), classes="dialog")
        page.border_title = text.joined(self._heading)
        page.border_subtitle = text.key_hints(("↑↓", "scroll"), ("esc", "close"))
        yield page

    def _widgets(self) -> Iterator[Widget]:
        for heading, terms in self._parts.items():
            if terms:
                yield Static(text.joined(heading), classes="heading")
            width = max((len(term) for term, _ in terms), default=0) + text.GAP
            for term, meaning in terms:
                label: Content = text.styled(term.ljust(width), text.KEY)
                yield Horizontal(
                    Static(label, classes="term"), Static(text.joined(meaning), classes="meaning")
                )


def help_dialog(screen: Screen[None], guide: Mapping[str, str]) -> ReadingDialog:
    bindings = [active.binding for active in described_bindings(screen)]
    keys = [(str(binding.key_display), binding.tooltip) for binding in bindings]
    return ReadingDialog(
        "Help: the keys, then how to read this screen",
        {"Keys": keys, "How to read this screen": list(guide.items())},
    )
