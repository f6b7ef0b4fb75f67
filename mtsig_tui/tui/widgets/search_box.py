"""The line that `/` opens."""

from typing import ClassVar

from textual.binding import BindingType
from textual.widget import Widget
from textual.widgets import Input

from mtsig_tui.tui.keys import key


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
