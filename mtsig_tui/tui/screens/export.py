"""The dialog that writes a comparison to a file."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label

from mtsig_tui.analysis.results.result import Shape
from mtsig_tui.errors import InputError
from mtsig_tui.export.command import with_export
from mtsig_tui.export.registry import EXPORTERS, check_export, export, inputs_of
from mtsig_tui.options.showing import Style
from mtsig_tui.paths import absolute_path
from mtsig_tui.records import replace
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.screens.dialogs import ChooseDialog, Dialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Pane
from mtsig_tui.tui.widgets.row_list import Menu


class _Kind(NamedTuple):
    name: str
    purpose: str
    suffixes: tuple[str, ...]  # The usual one first.
    layout: str | None = None


_KINDS = (
    _Kind("A table", "for a paper", (".tex", ".md", ".csv"), "one"),
    _Kind("A figure", "for a paper or slides", (".pdf", ".svg", ".png")),
    _Kind("A report", "for a colleague", (".html", ".md", ".tex"), "each"),
    _Kind("The data", "with every number", (".json", ".csv"), "each"),
)


class ExportDialog(Dialog[str]):
    """Asks what to export and where, and answers with a message that says what was written."""

    AUTO_FOCUS = "Input"
    ENTER = "write"
    HINTS = (("↑↓", "kind"), ("The file's suffix", "sets the format"))

    def __init__(
        self,
        session: Session,
        view: View,
        then: Callable[[str], None],
        changed: str = "",
    ) -> None:
        """`changed` names the input files that have changed since the result was computed."""
        super().__init__("Export", then)
        self._session = session
        self._result = view.result
        self._words = view.command(session.options)
        self._protected = [*view.inputs, *session.options.inputs]
        self._changed = changed
        self._kind = _KINDS[1 if view.result.style.figure else 0]
        labels = [(kind.name, f"{kind.purpose:<24}{'  '.join(kind.suffixes)}") for kind in _KINDS]
        self._kinds = Menu(labels, _KINDS.index(self._kind), focusable=False)
        self._input = Input(self._default_stem() + self._kind.suffixes[0], compact=True)
        self._command = Pane("command")
        self._job = Job(self, self.complain)

    def parts(self) -> ComposeResult:
        yield from (self._kinds, Horizontal(Label("File"), self._input, id="file"))
        yield self._command

    @property
    def _path(self) -> Path:
        return Path(os.path.expanduser(self._input.value.strip()))  # noqa: PTH111 (never raises)

    @property
    def _style(self) -> Style:
        """The result's style. A layout is named only if the file's suffix does not imply it."""
        suffix = self._path.suffix.lower()
        usual = "one" if suffix == ".tex" else "each"
        layout = None if self._kind.layout == usual else self._kind.layout
        return replace(self._result.style, layout=layout)

    def do_move(self, step: int) -> None:
        self._kinds.do_move(step)
        self._follow_the_menu()

    @on(Menu.Highlighted)
    def _follow_the_menu(self) -> None:
        if self._kind != _KINDS[self._kinds.cursor]:
            self._kind = _KINDS[self._kinds.cursor]
            stem = self._input.value.strip()
            if self._path.suffix.lower() in EXPORTERS:
                stem = stem.removesuffix(self._path.suffix)
            self._input.value = stem + self._kind.suffixes[0]
            self._input.cursor_position = len(stem)

    @on(Input.Changed)
    def _describe(self) -> None:
        suffix = self._path.suffix.lower()
        if suffix in EXPORTERS and suffix not in self._kind.suffixes:
            self._kind = next(kind for kind in _KINDS if suffix in kind.suffixes)
            self._kinds.highlight(_KINDS.index(self._kind))
        command = self._command_for(self._path) if self._input.value.strip() else ""
        self._command.display = command is not None
        self._command.show([command or ""], "This command writes the same file")
        self.complain(self._changed and f"These numbers are from before {self._changed} changed.")

    def do_enter(self) -> None:
        path = self._path
        try:
            check_export(path, [*inputs_of(self._result), *self._protected])
        except InputError as error:
            self.complain(error.message)
            return
        if path.exists():
            options = {"": ("Keep it", "and choose another name"), "yes": ("Replace it", "")}
            question = f"{path.name} already exists"
            self.app.push_screen(ChooseDialog(question, options, partial(self._replace, path)))
        else:
            self._write(path)

    def do_back(self) -> None:
        if not self._job.is_running:  # The user must learn whether the file was written.
            self.dismiss()

    def _replace(self, path: Path, answer: str) -> None:
        if answer:
            self._write(path)

    def _write(self, path: Path) -> None:
        def written(_: None) -> None:
            self._session.exported[absolute_path(path)] = self._command_for(path)
            self._session.has_new_files = True
            if self.is_active:
                self.close_with(f"Wrote {absolute_path(path)}")

        result = replace(self._result, style=self._style)
        self._job.start(lambda _: export(result, path, self._protected), written)

    def _command_for(self, path: Path) -> str | None:
        return with_export(self._words, self._style, path) if self._words else None

    def _default_stem(self) -> str:
        if self._result.shape is Shape.TABLE:
            return "table"
        labels = [
            re.sub(r"[^\w.+-]+", "-", run.label).strip("-.")[:40]
            for run in self._result.only.systems
        ]
        many = "curve" if self._result.only.has_steps else "ranking"
        return "_vs_".join(labels) if len(labels) <= 2 else many
