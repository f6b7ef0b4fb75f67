"""The app: its themes, its global keys and its first screen."""

from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import BindingType
from textual.errors import NoWidget
from textual.screen import Screen

from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.runs.model import Run
from mtsig_tui.tui import themes
from mtsig_tui.tui.keys import caught_up, key
from mtsig_tui.tui.screens.runs import RunsScreen
from mtsig_tui.tui.session import Session


class MtsigApp(App[None]):
    TITLE = "mtsig"
    ENABLE_COMMAND_PALETTE = False  # The screens have their own.
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("ctrl+q,ctrl+c", "quit", "Quit, even while typing", priority=True),
    ]

    def __init__(self, session: Session, opened: list[Run] | SavedResult | None = None) -> None:
        super().__init__()
        self.session = session
        self._opened = opened
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        remembered = themes.remembered_theme()
        self.theme = remembered if remembered in self.available_themes else themes.DARK.name

    def get_default_screen(self) -> Screen[None]:
        return RunsScreen(self.session, self._opened)

    def on_mount(self) -> None:
        self.watch(self, "theme", themes.remember_theme, init=False)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            # Textual would send keys typed ahead to the screen that the key before is about to
            # replace. So each key waits for the last to take effect, and is then acted on at once.
            await caught_up(self)
            for priority in (True, False):
                if await self._check_bindings(event.key, priority):
                    return
        elif isinstance(event, events.MouseDown) and not self._is_live_at(event.x, event.y):
            return
        await super().on_event(event)

    def _is_live_at(self, x: int, y: int) -> bool:
        """A widget that has gone, such as a toast, stays on Textual's map until the next layout."""
        try:
            return self.get_widget_at(x, y)[0].is_attached
        except NoWidget:
            return False

    def action_toggle_dark(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name
