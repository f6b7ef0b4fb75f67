"""The app: its first screen, and how a key reaches the screen that it is meant for."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from textual.actions import SkipAction
from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Input

from mtsig_tui.data.plan import Plan
from mtsig_tui.io.content import SavedResult
from mtsig_tui.tui import keys
from mtsig_tui.tui.jobs import Task
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.runs import RunsScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.themes import DARK, LIGHT, remember_theme, remembered_theme

# Enter is left out, because it belongs to the dialog around a text field.
_EDITING = {
    key: binding.action
    for binding in Binding.make_bindings(Input.BINDINGS)
    if (key := binding.key) not in ("enter", "ctrl+c")
}


class _Backdrop(FullScreen):
    """An empty first screen. The app ends when the user comes back to it."""

    def __init__(self, session: Session, start: Callable[[FullScreen], None]) -> None:
        super().__init__(session)
        self._start: Callable[[FullScreen], None] | None = start

    def on_screen_resume(self) -> None:
        start = self._start
        self._start = None
        if start:
            start(self)
        elif self.is_active:
            self.app.exit()


class MtsigApp(App[None]):
    TITLE = "mtsig"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    # Textual finishes a priority binding before it takes the next key, so keys stay in order.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+q,ctrl+c", "quit", priority=True),
        *(Binding(key, f"press({key!r})", priority=True) for key in {*keys.BY_KEY, *_EDITING}),
    ]

    def __init__(
        self,
        session: Session,
        opened: Plan | SavedResult | None = None,
        start: Callable[[FullScreen], None] | None = None,
    ) -> None:
        """With `start`, the app has no list of runs, and shows only what that function opens."""
        super().__init__()
        self.session = session
        self._opened = opened
        self._start = start
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        remembered = remembered_theme()
        self.theme = remembered if remembered in self.available_themes else DARK.name

    def get_default_screen(self) -> Screen[None]:
        if self._start:
            return _Backdrop(self.session, self._start)
        return RunsScreen(self.session, self._opened)

    def on_mount(self) -> None:
        self.watch(self, "theme", remember_theme, init=False)

    async def action_press(self, key: str) -> None:
        await self._catch_up()
        # Background threads wait until the answer to the key is drawn.
        resume = Task.pause_all()
        try:
            await self._press(key)
        finally:
            self.screen.call_after_refresh(resume)

    async def _press(self, key: str) -> None:
        screen = self.screen
        if isinstance(screen.focused, Input) and key in _EDITING:
            await self.run_action(_EDITING[key], screen.focused)
            return
        action = keys.BY_KEY.get(key)
        if action and isinstance(screen, FullScreen):
            screen.press(key, action)
        elif not (action and keys.perform(action, screen)):
            raise SkipAction  # Textual then gives the key to the focused widget.
        await self._catch_up()

    async def _catch_up(self) -> None:
        """Wait until the top screen and its focused widget have dealt with all their messages."""
        seen = None
        while seen != (now := (self.screen, self.screen.focused)):
            screen, focused = seen = now
            # Messages bubble outwards, so the queues are emptied in that order.
            for node in (focused or screen).ancestors_with_self:
                reached = asyncio.get_running_loop().create_future()
                is_open = node is not self and node.is_running
                if is_open and node.call_later(reached.set_result, None):
                    await asyncio.wait([reached, node.task], return_when=asyncio.FIRST_COMPLETED)
