"""What all the full screens have in common."""

from typing import ClassVar

from textual import events, on
from textual.binding import BindingType
from textual.notifications import SeverityLevel
from textual.screen import Screen

from mtsig_tui.present.safety import visible
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.palette import Command, PaletteDialog
from mtsig_tui.tui.screens.reading import help_dialog
from mtsig_tui.tui.session import Session

_WIDE = 100  # From this many columns on, the stylesheet lays a screen out more generously.


class FullScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "app.focus_next", "Move to the next pane, to scroll it"),
        key("t", "app.toggle_dark", "Switch between dark and light"),
        key("ctrl+p", "palette", "Search every action and theme", priority=True),
        key("question_mark,f1", "help", "Show the keys, and how to read this screen", "help"),
        key("q", "app.quit", "Quit", "quit"),
    ]
    GUIDE: ClassVar[dict[str, str]] = {}  # Terms on the screen, and what they mean.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @on(events.Compose)
    @on(events.Resize)
    def _class_by_width(self) -> None:
        """Textual's own breakpoints would come only after a first layout, in the wrong shape."""
        is_wide = self.app.size.width >= _WIDE
        self.update_classes({"-wide": is_wide, "-narrow": not is_wide}, animate=False)

    def tell(self, message: str, severity: SeverityLevel = "information") -> None:
        self.app.clear_notifications()
        seconds = 10 if severity == "error" else 4
        self.notify(visible(message), severity=severity, timeout=seconds, markup=False)

    def tell_failure(self, message: str) -> None:
        self.tell(message, "error")

    def action_help(self) -> None:
        self.app.push_screen(help_dialog(self, self.GUIDE))

    def action_palette(self) -> None:
        def run(command: Command | None) -> None:
            if command:
                self.call_later(command.run)

        self.app.push_screen(PaletteDialog(self), run)
