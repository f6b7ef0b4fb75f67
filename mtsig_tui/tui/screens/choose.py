"""A dialog that asks for one of a few things."""

from collections.abc import Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical

from mtsig_tui.tui import text
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.dialog import Dialog
from mtsig_tui.tui.widgets.menu import Menu


class ChooseDialog(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [key("enter,space", "choose", "Choose")]

    def __init__(self, title: str, options: Mapping[str, tuple[str, str]], current: str) -> None:
        """`options` gives each possible answer its label and a remark."""
        super().__init__()
        self._heading = title
        self._answers = list(options)
        self._menu = Menu(list(options.values()), self._answers.index(current))

    def compose(self) -> ComposeResult:
        frame = Vertical(self._menu, classes="dialog")
        frame.border_title = text.joined(self._heading)
        frame.border_subtitle = text.key_hints(("enter", "choose"), ("esc", "cancel"))
        yield frame

    def action_choose(self) -> None:
        self.finish(self._answers[self._menu.cursor])
