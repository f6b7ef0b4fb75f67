"""What all the dialogs have in common."""

from typing import ClassVar, TypeVar

from textual.binding import BindingType
from textual.screen import ModalScreen

from mtsig_tui.tui.keys import key

_T = TypeVar("_T")


class Dialog(ModalScreen[_T | None]):
    """Its result is None if the user backs out."""

    BINDINGS: ClassVar[list[BindingType]] = [key("escape", "close", "Close", "close")]

    def action_close(self) -> None:
        self.finish(None)

    def finish(self, result: _T | None) -> None:
        if self.is_active:  # A double click can ask twice.
            self.dismiss(result)
