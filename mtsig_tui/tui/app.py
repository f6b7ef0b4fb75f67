"""The app: its themes, its global keys and its first screen."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from time import thread_time
from typing import ClassVar

from platformdirs import user_config_path
from textual import events
from textual.app import App
from textual.binding import BindingType
from textual.errors import NoWidget
from textual.message import Message
from textual.screen import Screen
from textual.theme import Theme
from textual.widgets import OptionList

from mtsig_tui.data.plan import Plan
from mtsig_tui.errors import describe_failure
from mtsig_tui.io.content import SavedResult
from mtsig_tui.paths import write_atomically
from mtsig_tui.report.safety import visible
from mtsig_tui.tui.jobs import Task
from mtsig_tui.tui.keys import caught_up, key
from mtsig_tui.tui.palette import Palette
from mtsig_tui.tui.screens.base import AverageWanted, FullScreen, OutputsWanted, RatingWanted
from mtsig_tui.tui.screens.runs import RunsScreen
from mtsig_tui.tui.session import Session

POLL_SECONDS = 0.75
_SHARE_OF_A_CORE = 0.012  # A huge folder is looked at less often.

DARK = Theme(
    "mtsig-dark",
    primary="#58a6ff",
    secondary="#8b9bb4",
    accent="#f59e4c",
    success="#4cc38a",
    warning="#e3b341",
    error="#f47067",
    foreground="#dfe5ee",
    background="#12161d",
    surface="#1a2029",
    panel="#252d3a",
    variables={
        "text-primary": "#79b8ff",
        "text-accent": "#ffb93d",
        "text-success": "#50e070",
        "text-error": "#ff6b62",
    },
)
LIGHT = Theme(
    "mtsig-light",
    primary="#0b62c4",
    secondary="#5b687c",
    accent="#c2570c",
    success="#17804d",
    warning="#a36a00",
    error="#c62f2f",
    foreground="#1d232c",
    background="#fcfcfa",
    surface="#f1f2f0",
    panel="#e1e4e8",
    dark=False,
    variables={
        "text-primary": "#0b5cb8",
        "text-accent": "#b04c06",
        "text-success": "#0b7d1a",
        "text-warning": "#8a5a00",
    },
)


def remembered_theme() -> str:
    with suppress(OSError, UnicodeError):
        return _file().read_text(encoding="utf-8").strip()
    return DARK.name


def remember_theme(name: str) -> None:
    with suppress(OSError):  # A read-only home folder must not stop the app.
        _file().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_file(), f"{name}\n".encode(), durable=False)


def _file() -> Path:
    return user_config_path("mtsig") / "theme"


@dataclass
class FilesChanged(Message):
    paths: set[Path]


class _Backdrop(FullScreen):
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
    BINDINGS: ClassVar[list[BindingType]] = [
        key("ctrl+q,ctrl+c", "quit", "Quit, even while typing", priority=True),
        key(
            "ctrl+p",
            "command_palette",
            "Search the actions, runs, metrics and themes",
            priority=True,
        ),
    ]

    def __init__(
        self,
        session: Session,
        opened: Plan | SavedResult | None = None,
        start: Callable[[FullScreen], None] | None = None,
    ) -> None:
        """With `start`, the app shows no list of runs, and ends with what that opens."""
        super().__init__()
        self._start = start
        self._has_ended = Event()
        self.session = session
        self._opened = opened
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        remembered = remembered_theme()
        self.theme = remembered if remembered in self.available_themes else DARK.name

    def get_default_screen(self) -> Screen[None]:
        if self._start:
            return _Backdrop(self.session, self._start)
        return RunsScreen(self.session, self._opened)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "command_palette" or isinstance(self.screen, FullScreen)

    def on_mount(self) -> None:
        self.watch(self, "theme", remember_theme, init=False)
        if not self._start:
            Thread(target=self._watch_files, daemon=True).start()

    def on_unmount(self) -> None:
        self._has_ended.set()

    def _watch_files(self) -> None:
        try:
            self._poll_until_the_end()
        except Exception as error:
            problem = f"New files will no longer show by themselves: {describe_failure(error)}"
            self.notify(visible(problem), severity="error", timeout=60, markup=False)

    def _poll_until_the_end(self) -> None:
        pause = 0.0
        while not self._has_ended.wait(pause):
            started = thread_time()
            if changed := self.session.watcher.poll(self.session.paths, self.session.read):
                self.post_message(FilesChanged(changed))
            pause = max(POLL_SECONDS, (thread_time() - started) / _SHARE_OF_A_CORE)

    def on_files_changed(self, news: FilesChanged) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, FullScreen):
                screen.files_changed(news.paths)

    def on_outputs_wanted(self, wanted: OutputsWanted) -> None:
        from mtsig_tui.tui.screens.outputs import OutputsScreen

        self.push_screen(OutputsScreen(self.session, wanted.runs, wanted.entry_id))

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            # Textual would send keys typed ahead to the screen that the key before is about to
            # replace. So each key waits for the last to take effect, and is then acted on at once.
            await caught_up(self)
            Task.give_way_to_a_key()
            if isinstance(self.screen, RunsScreen) and self.screen.holds_back(event):
                return
            if event.key in ("pageup", "pagedown") and self._list_awaits_layout():
                return
            for priority in (True, False):
                if await self._check_bindings(event.key, priority):
                    return
        elif isinstance(event, events.MouseDown) and not self._is_live_at(event.x, event.y):
            return
        await super().on_event(event)

    def _list_awaits_layout(self) -> bool:
        """Textual's lists raise an error if they are paged before they have a size."""
        screen = self.screen
        paged = screen.query_one(OptionList) if isinstance(screen, Palette) else screen.focused
        return isinstance(paged, OptionList) and not paged.scrollable_content_region

    def _is_live_at(self, x: int, y: int) -> bool:
        """A widget that has gone, such as a toast, stays on Textual's map until the next layout."""
        try:
            return self.get_widget_at(x, y)[0].is_attached
        except NoWidget:
            return False

    def on_rating_wanted(self, wanted: RatingWanted) -> None:
        from mtsig_tui.tui.screens.opening import rate_pair

        rate_pair(wanted.screen, wanted.runs)

    def on_average_wanted(self, wanted: AverageWanted) -> None:
        from mtsig_tui.tui.screens.opening import open_average

        open_average(wanted.screen, wanted.runs, wanted.field)

    def action_command_palette(self) -> None:
        self.push_screen(Palette())

    def action_toggle_dark(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name
