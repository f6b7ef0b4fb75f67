"""How a file is read. A key gives a field its role, and the preview follows."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from mtsig_tui.io.inspecting import Inspection, inspect_file, with_role
from mtsig_tui.messages import Option, worded
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.records import replace
from mtsig_tui.report import inspection
from mtsig_tui.report.safety import elided
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.base import ChooseDialog, FullScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import Bar, Item, KeyBar, Pane
from mtsig_tui.tui.widgets.row_list import Lines

_ROLE_KEYS = {
    "1": "output",
    "2": "reference",
    "3": "source",
    "4": "score",
    "5": "winner",
    "6": "id",
    "7": "system",
    "8": "document",
    "9": "set",
    "0": "repeat",
}


def _as_key_here(option: Option) -> str:
    if option.flag == "column":
        return option.value or "a role"
    return {"resegment": "cutting (key d)"}.get(option.flag) or text.as_key(option)


class InspectScreen(FullScreen):
    GUIDE = guides.INSPECTING
    AUTO_FOCUS = "Lines"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "apply", "Read the folder's files this way", "use"),
        key("escape", "dismiss", "Go back, and change nothing", "back"),
        *(
            key(digit, f"role('{role}')", f"Make this field the {role}, or undo that")
            for digit, role in _ROLE_KEYS.items()
        ),
        key("d", "cut", "Cut whole documents into the references' segments, or stop", "cut"),
        key("N", "missing", "Choose a score that stands for none", "missing"),
        key("u", "reset", "Forget what was said about the file", "reset"),
    ]

    def __init__(self, session: Session, path: Path, apply: Callable[[ReadOptions], None]) -> None:
        super().__init__(session)
        self._path = path
        self._apply = apply
        self._options = session.read
        self._found: Inspection | None = None
        self._job = Job(self, self.tell_failure)
        self._title = Bar("title")
        self._fields = Lines()
        self._roles = Pane("roles")
        self._preview = Pane("reading")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._fields, self._roles, self._preview, KeyBar())

    def on_mount(self) -> None:
        hints = list(_ROLE_KEYS.items())
        self._roles.show([text.key_hints(*hints[:5]), text.key_hints(*hints[5:])])
        self._inspect(self._options)

    def action_role(self, role: str) -> None:
        if self._found and self._found.fields:
            field = self._found.fields[self._fields.cursor]
            self._inspect(with_role(self._options, field, role))

    def action_reset(self) -> None:
        self._inspect(replace(self._options, columns=(), rows=None, missing=(), resegment=False))

    def action_cut(self) -> None:
        self._inspect(replace(self._options, resegment=not self._options.resegment))

    def action_missing(self) -> None:
        def leave_out(value: str | None) -> None:
            if value:
                self._inspect(replace(self._options, missing=(*self._options.missing, value)))

        if extremes := self._found and inspection.extreme_scores(self._found.runs):
            options = {value: (value, remark) for value, remark in extremes.items()}
            dialog = ChooseDialog("Which score stands for none?", options, next(iter(options)))
            self.app.push_screen(dialog, leave_out)

    def action_apply(self) -> None:
        self.dismiss()
        self._apply(self._options)

    def _inspect(self, options: ReadOptions) -> None:
        self._options = options
        self._job.start(lambda _: inspect_file(self._path, options), self._show)

    def _show(self, found: Inspection) -> None:
        if found.rows_at:
            self._inspect(replace(self._options, rows=found.rows_at))
            return
        self._found = found
        title = inspection.heading(replace(found, path=Path(self._path.name)))
        self._title.show([Item(text.styled(elided(title, self.size.width - 2), text.KEY))])
        self._fields.display = self._roles.display = bool(found.fields)
        self._fields.show(text.table_lines(inspection.fields_table(found)))
        self._preview.show(self._reading(found), "As it is read now")

    def _reading(self, found: Inspection) -> Iterator[Content]:
        for line in inspection.outcome(found):
            yield text.styled(worded(line, _as_key_here), text.BAD if found.problem else text.GOOD)
        if found.runs:
            for caption, texts in inspection.first_entries(found.runs).items:
                yield text.styled(caption, "bold")
                yield from (text.joined(text.styled(f"{a} ", text.MUTED), b) for a, b in texts)
        if not found.fields:
            yield from (text.styled(line, text.MUTED) for line in inspection.advice(found))
