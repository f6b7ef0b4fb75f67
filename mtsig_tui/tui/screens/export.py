"""The dialog that writes a comparison to a file."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Button, Input, Label, Static

from mtsig_tui.analysis.results.result import Result, Shape
from mtsig_tui.errors import InputError
from mtsig_tui.export.command import with_export
from mtsig_tui.export.registry import EXPORTERS, check_export, export, inputs_of
from mtsig_tui.options.showing import Style
from mtsig_tui.paths import absolute_path
from mtsig_tui.records import replace
from mtsig_tui.report.layout import Table
from mtsig_tui.report.page import Page
from mtsig_tui.tui import text
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.base import ChooseDialog, Dialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import Pane
from mtsig_tui.tui.widgets.row_list import Menu

# Each a suffix, a layout, a figure and what it is.
_CHOICES = [
    (".tex", None, None, "LaTeX: one table with every metric, for a paper"),
    (".md", "one", None, "Markdown: the same table"),
    *(
        (suffix, "each" if suffix == ".tex" else None, None, each.description)
        for suffix, each in EXPORTERS.items()
    ),
    (".pdf", None, "matrix", "PDF: a figure of who beats whom"),
]
_SUFFIXES = [suffix for suffix, *_ in _CHOICES]


_HEIGHT_FOR_A_PREVIEW = 32
_PREVIEW_LINES = 40
_KINDS = {".tex": "Table", ".md": "Table", ".html": "Report", ".json": "Data", ".csv": "Data"}


def _kind_of(suffix: str, layout: str | None) -> str:
    is_everything = (suffix, layout) in ((".tex", "each"), (".md", None))
    return "Report" if is_everything else _KINDS.get(suffix, "Figure")


def _preview(result: Result, suffix: str) -> list[Content]:
    """A text's first lines; or, of a page or a figure, the numbers that it shows."""
    if suffix in (".tex", ".md", ".csv"):
        lines = str(EXPORTERS[suffix].render(result)).splitlines()
        return [text.joined(line) for line in lines if line[:1] not in "%"][:_PREVIEW_LINES]
    table = next(block for block in Page(result).blocks if isinstance(block, Table))
    return [text.styled(table.title, "bold"), *text.table_lines(table)[:_PREVIEW_LINES]]


class _Formats(Menu):
    def row_clicked(self, x: int, *, twice: bool) -> None:
        self.screen.call_later(self.screen.run_action, "format(0)")


class ExportDialog(Dialog[str]):
    """Its result is a message that says what was written."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("up", "format(-1)", "The format before"),
        key("down", "format(1)", "The next format"),
        key("ctrl+y", "copy", "Copy the command"),
    ]

    def __init__(
        self,
        session: Session,
        result: Result,
        command: Sequence[str] | None,
        protected: Sequence[Path],
        changed: str = "",
    ) -> None:
        """`command` gives the same result without the app, if any does."""
        super().__init__()
        self._session = session
        self._result = result
        self._words = command
        self._protected = protected
        self._changed = changed  # The names of inputs that are no longer as they were.
        self._sample = Pane("sample")
        self._sampling = Job(self, lambda problem: self._sample.show([problem], "Preview"))
        self._formats = _Formats(
            [
                (f"{_kind_of(suffix, layout):<7}{suffix}", description)
                for suffix, layout, figure, description in _CHOICES
                if not figure or len(result.systems) > 2
            ],
            focusable=False,
        )
        self._input = Input(f"{self._default_stem()}{_SUFFIXES[0]}", compact=True)
        self._command = Pane("command")
        self._problem = Static(classes="problem")
        self._job = Job(self, self._complain)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = "Export"
            frame.border_subtitle = text.key_hints(
                ("↑↓", "format"), ("enter", "write"), ("ctrl+y", "copy command"), ("esc", "cancel")
            )
            yield self._formats
            yield Horizontal(Label("File"), self._input, id="file")
            yield self._sample
            yield self._command
            yield self._problem
            yield Button("Write", "primary", action="screen.write", compact=True)

    @property
    def _path(self) -> Path:
        return Path(os.path.expanduser(self._input.value.strip()))  # noqa: PTH111 (never raises)

    @property
    def _style(self) -> Style:
        _, layout, figure, _ = _CHOICES[self._formats.cursor]
        style = self._result.style
        return replace(
            style,
            layout=layout,
            figure=figure or style.figure,
            transpose=self._result.is_transposed,
        )

    def action_format(self, step: int) -> None:
        self._formats.highlight(self._formats.cursor + step)
        suffix = self._path.suffix
        stem = self._input.value.strip().removesuffix(suffix if suffix.lower() in EXPORTERS else "")
        self._input.value = stem + _SUFFIXES[self._formats.cursor]
        self._input.cursor_position = len(stem)
        self._describe()

    def action_copy(self) -> None:
        if command := self._command_for(self._path):
            self.app.copy_to_clipboard(command)
            self.notify("Copied, if this terminal allows it. It is also printed when you quit.")

    @on(Input.Submitted)
    def action_write(self) -> None:
        path = self._path
        try:
            check_export(path, [*inputs_of(self._result), *self._protected])
        except InputError as error:
            self._complain(error.message)
            return
        if not path.exists():
            self._write(path)
            return
        options = {"keep": ("Keep it", "and choose another name"), "replace": ("Replace it", "")}
        dialog = ChooseDialog(f"{path.name} already exists", options, "keep")
        self.app.push_screen(
            dialog, lambda answer: self._write(path) if answer == "replace" else None
        )

    def action_close(self) -> None:
        if not self._job.is_running:  # The user must learn whether the file was written.
            super().action_close()

    @on(Input.Changed)
    def _describe(self) -> None:
        suffix = self._path.suffix.lower()
        if suffix in EXPORTERS and suffix != _SUFFIXES[self._formats.cursor]:
            self._formats.highlight(_SUFFIXES.index(suffix))
        command = self._command_for(self._path) if self._input.value.strip() else ""
        self._command.display = command is not None
        self._command.show([command or ""], "The same without the app")
        stale = f"These numbers are from before {self._changed} changed."
        self._problem.update(text.styled(stale if self._changed else "", text.WARNING))
        self._sample.display = self.app.size.height >= _HEIGHT_FOR_A_PREVIEW
        if self._sample.display:
            result, suffix = (
                replace(self._result, style=self._style),
                _SUFFIXES[self._formats.cursor],
            )
            self._sampling.start(
                lambda _: _preview(result, suffix),
                lambda lines: self._sample.show(lines, "Preview"),
            )

    def _write(self, path: Path) -> None:
        def written(_: None) -> None:
            self._session.exported[absolute_path(path)] = self._command_for(path)
            self._session.has_new_files = True
            self.dismiss(f"Wrote {absolute_path(path)}")

        style = self._style
        self._job.start(
            lambda _: export(replace(self._result, style=style), path, self._protected), written
        )

    def _complain(self, message: str) -> None:
        self._problem.update(text.joined(message))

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
        return "_vs_".join(labels) if len(labels) == 2 else many
