"""The dialog that opens another folder."""

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from textual.app import ComposeResult
from textual.widgets import Input

from mtsig_tui.errors import InputError
from mtsig_tui.io.patterns import is_pattern, matching_paths
from mtsig_tui.paths import is_folder, real_path
from mtsig_tui.tui.listing import short_path
from mtsig_tui.tui.screens.dialogs import Dialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.row_list import Menu

_MOST_EXAMINED = 5000


class _Folders(Menu):
    def row_clicked(self, x: int, *, twice: bool) -> None:
        self.app.simulate_key("tab")


class OpenDialog(Dialog[Session]):
    ENTER = "open"
    HINTS = (("↑↓", "move"), ("tab", "go into the folder"))

    def __init__(
        self, start: Path, session_on: Callable[[Path], Session], then: Callable[[Session], None]
    ) -> None:
        super().__init__("Open a folder, or a pattern such as out/{system}/{set}.txt", then)
        self._session_on = session_on
        self._input = Input(_typed(start), compact=True, select_on_focus=True)
        self._menu = _Folders([], focusable=False)
        self._offered: list[Path] = []

    def parts(self) -> ComposeResult:
        yield from (self._input, self._menu)

    def on_input_changed(self) -> None:
        typed = os.path.expanduser(self._input.value)  # noqa: PTH111 (pathlib's raises on `~x`)
        folder, start = os.path.split(typed)
        inside = _subfolders(Path(folder), start)
        options = [(f"{path.name}{os.sep}", "") for path in inside]
        self._offered = inside
        if is_folder(Path(typed)):
            self._offered = [Path(typed), real_path(Path(typed)).parent, *inside]
            options = [(".", "this folder"), ("..", "the one above"), *options]
        self._menu.show(options)
        self.complain("")

    def answer(self) -> Session:
        if self._offered:
            return self._session_on(self._offered[self._menu.cursor])
        typed = Path(self._input.value)
        if not is_pattern(typed):
            raise InputError(f"There is no folder {typed}.")
        matching_paths(typed)  # It raises an error if the pattern matches nothing.
        return self._session_on(typed)

    def do_move(self, step: int) -> None:
        self._menu.do_move(step)

    def do_next_pane(self) -> None:
        if self._offered:
            self._input.value = _typed(self._offered[self._menu.cursor])
            self._input.action_end()


def _typed(folder: Path) -> str:
    return short_path(real_path(folder)).rstrip(os.sep) + os.sep


def _subfolders(folder: Path, start: str) -> list[Path]:
    with suppress(OSError, ValueError):
        children = islice(folder.iterdir(), _MOST_EXAMINED)
        named = (p for p in children if p.name.startswith(start) and (start or p.name[0] != "."))
        return sorted(filter(is_folder, named))
    return []
