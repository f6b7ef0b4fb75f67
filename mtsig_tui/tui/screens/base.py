"""What all full screens have in common: a title, a key bar, messages, the help and the palette."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import Static

from mtsig_tui.data.model import Run
from mtsig_tui.errors import InputError
from mtsig_tui.tui import keys, text
from mtsig_tui.tui.screens.dialogs import Findable, Palette, ReadingDialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.themes import DARK, LIGHT
from mtsig_tui.tui.widgets.basics import Bar, KeyBar

WIDE = 100  # From this many columns on, a screen is laid out more generously.


class FullScreen(Screen[None]):
    GUIDE: ClassVar[dict[str, str]] = {}  # Terms on the screen, and what they mean.
    NUMBERS: ClassVar[dict[int, str]] = {}  # What each numbered thing on the screen is.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.title_bar = Bar("title")
        self.key_bar = KeyBar()
        self._notice = Static(id="notice")

    def parts(self) -> ComposeResult:
        """The widgets between the title and the key bar."""
        return ()

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, *self.parts(), self.key_bar, self._notice)

    @on(events.Compose)
    @on(events.Resize)
    def _class_by_width(self) -> None:
        # Textual's own breakpoints would come only after a first layout, in the wrong shape.
        is_wide = self.app.size.width >= WIDE
        self.update_classes({"-wide": is_wide, "-narrow": not is_wide}, animate=False)

    def press(self, key: str, action: keys.Action) -> None:
        self.tell("")
        keys.perform(action, self)
        self.key_bar.refresh()

    def tell(self, message: str, *, is_failure: bool = False) -> None:
        """Show a message above the key bar, until the next key or a click on the message."""
        if message:
            self._notice.update(text.styled(message))
            self._notice.set_class(is_failure, "-failure")
        self._notice.display = bool(message)

    def tell_failure(self, message: str) -> None:
        self.tell(message, is_failure=True)

    def on_click(self, click: events.Click) -> None:
        if click.widget is self._notice:
            self.tell("")

    @contextmanager
    def telling_failures(self) -> Iterator[None]:
        """Show any `InputError` from the block as a message."""
        try:
            yield
        except InputError as error:
            self.tell_failure(error.message)

    def copy(self, noun: str, content: str) -> None:
        self.app.copy_to_clipboard(content)
        self.tell(f"Copied the {noun}, if this terminal allows it.")

    def files_changed(self, paths: Collection[Path]) -> None:
        """Called when files in the folder have changed, even if the screen is not in view."""

    def runs_arrived(self, runs: Sequence[Run]) -> None:
        """Called when finished runs have appeared, even if the screen is not in view."""

    def findable(self) -> Iterable[Findable]:
        """What the palette offers on this screen, besides the actions."""
        return ()

    def do_back(self) -> None:
        self.dismiss()

    def do_next_pane(self) -> None:
        self.focus_next()

    def do_quit(self) -> None:
        self.app.exit()

    def do_theme(self) -> None:
        self.app.theme = (LIGHT if self.app.current_theme.dark else DARK).name

    def do_help(self) -> None:
        sections = {"How to read this screen": list(self.GUIDE.items())}
        for heading, actions in keys.GROUPS.items():
            sections[heading] = [
                (" ".join(action.spelled_keys) or "ctrl+p", self._purpose_of(action))
                for action in actions
                if keys.handler_of(action, self)
            ]
        self.app.push_screen(ReadingDialog("Help", sections))

    def do_palette(self) -> None:
        offered, elsewhere = [], []
        for heading, actions in keys.GROUPS.items():
            if heading == keys.MOVING:
                continue
            for action in actions:
                purpose = self._purpose_of(action)
                if keys.handler_of(action, self):
                    go = partial(self.press, "", action)
                    offered.append(Findable(purpose, go, " ".join(action.spelled_keys)))
                elif action.argument is None:
                    excuse = f"“{purpose}” does not apply here. It belongs to {heading.lower()}."
                    elsewhere.append(Findable(purpose, partial(self.tell, excuse), "not here"))
        self.app.push_screen(Palette([*offered, *self.findable(), *elsewhere]))

    def _purpose_of(self, action: keys.Action) -> str:
        if action.name == "number":
            return self.NUMBERS.get(action.argument or 0, "")
        return action.purpose
