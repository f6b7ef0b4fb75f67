"""The one screen that says what a file is: its role in the folder, and the role of each column."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual.app import ComposeResult
from textual.content import Content

from mtsig_tui.io.inspecting import Field, Inspection, inspect_file, with_role
from mtsig_tui.messages import Option, worded
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace
from mtsig_tui.report import inspection
from mtsig_tui.report.layout import Cell, Row, Table, cells
from mtsig_tui.report.safety import elided
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.roles import FILE_ROLES, OUTPUT, role_of, with_file_role
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.dialogs import ChooseDialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import Item, Pane
from mtsig_tui.tui.widgets.row_list import Lines

_COLUMN_ROLES = {
    "output": "a system's translation (the hypothesis)",
    "reference": "the translation that it is scored against",
    "source": "the text that was translated",
    "id": "what identifies the entry in every file",
    "score": "a number for each entry",
    "system": "the name of the system that the row belongs to",
    "document": "the document that the entry comes from",
    "set": "the name of the row's test set",
    "repeat": "the training seed or the sample",
    "winner": "the name of the better system, or a tie",
    "post_edit": "the output as a person corrected it",
    "terms": "the terms that the output must use",
}


class _FieldRow(NamedTuple):
    cells: Sequence[Cell]
    change: Callable[[], None]


class FileScreen(FullScreen):
    GUIDE = guides.FILE_SCREEN
    AUTO_FOCUS = "Lines"
    enter_hint = "change this row"
    back_hint = "done"

    def __init__(
        self,
        session: Session,
        path: Path,
        apply: Callable[[ReadOptions], None],
        *,
        asks_at_once: bool,
    ) -> None:
        """Call `apply` on leaving. With `asks_at_once`, start by asking for the file's role."""
        super().__init__(session)
        self._path = path
        self._apply = apply
        self._asks_at_once = asks_at_once
        self._options = session.read
        self._inspected = session.read  # The same, with any rows that had to be looked for.
        self._rows: list[_FieldRow] = []
        self._job = Job(self, self.tell_failure)
        self._list = Lines()
        self._preview = Pane("reading")

    def parts(self) -> ComposeResult:
        yield from (self._list, self._preview)

    def on_mount(self) -> None:
        self._inspect(self._options)
        if self._asks_at_once:
            self._choose_the_files_role()

    def do_enter(self) -> None:
        if self._rows:
            self._rows[self._list.cursor].change()

    def do_back(self) -> None:
        self.dismiss()
        if self._options != self.session.read:
            self._apply(self._options)

    def _change(self, options: ReadOptions) -> None:
        self._options = options
        self._inspect(options)

    def _inspect(self, options: ReadOptions) -> None:
        self._inspected = options
        self._job.start(lambda _: inspect_file(self._path, options), self._show)

    def _choose_the_files_role(self) -> None:
        def chosen(role: str) -> None:
            runs = self.session.catalogue.runs
            self._change(with_file_role(self._options, self._path, role, runs))
            if role != OUTPUT:
                self.do_back()

        role = role_of(self._options, self._path)
        current = role if self._options.references else "references"
        question = f"What is {self._path.name}?"
        self.app.push_screen(ChooseDialog(question, FILE_ROLES, chosen, current=current))

    def _choose_a_role(self, field: Field) -> None:
        def chosen(role: str) -> None:
            if role not in field.roles and (role or field.roles):
                self._change(with_role(self._inspected, field, role or field.roles[0]))

        options = {role: (role, meaning) for role, meaning in _COLUMN_ROLES.items()}
        options[""] = ("none", "this column has no role")
        question, current = f"What is the column {field.path}?", next(iter(field.roles), "output")
        self.app.push_screen(ChooseDialog(question, options, chosen, current=current))

    def _choose_a_missing_score(self, extremes: Mapping[str, str]) -> None:
        def chosen(value: str) -> None:
            self._change(replace(self._inspected, missing=(*self._options.missing, value)))

        options = {value: (value, remark) for value, remark in extremes.items()}
        self.app.push_screen(ChooseDialog("Which score means that there is none?", options, chosen))

    def _show(self, found: Inspection) -> None:
        if found.rows_at:
            self._inspect(replace(self._options, rows=found.rows_at))
            return
        title = inspection.heading(replace(found, path=Path(self._path.name)))
        self.title_bar.show([Item(text.styled(elided(title, self.size.width - 2), text.KEY))])
        is_first = not self._rows
        self._rows = list(self._rows_for(found))
        rows = [Row(row.cells) for row in self._rows]
        self._list.show(
            text.table_lines(Table("", ["Column", "Role", "First values"], "lll", rows))
        )
        if is_first and found.fields and found.problem:
            self._list.highlight(1)
        self._preview.show(_reading(found), "How the file is read now")

    def _rows_for(self, found: Inspection) -> Iterator[_FieldRow]:
        options = self._inspected
        role = FILE_ROLES[role_of(options, self._path)][0]
        yield _FieldRow(cells("The whole file", role, ""), self._choose_the_files_role)
        for field, row in zip(found.fields, inspection.fields_table(found).rows, strict=True):
            yield _FieldRow(row.cells, partial(self._choose_a_role, field))
        cut = partial(self._change, replace(options, resegment=not options.resegment))
        yield _FieldRow(cells("Cut into segments", "yes" if options.resegment else "no", ""), cut)
        if extremes := inspection.extreme_scores(found.runs):
            choose = partial(self._choose_a_missing_score, extremes)
            yield _FieldRow(
                cells("Score that means none", listed(options.missing) or "–", ""), choose
            )
        fresh = replace(options, columns=(), rows=None, missing=(), resegment=False)
        if fresh != options:
            yield _FieldRow(cells("Forget these choices", "", ""), partial(self._change, fresh))


def _as_on_this_screen(option: Option) -> str:
    return text.as_key(option).removesuffix(" (press i on the file)")


def _reading(found: Inspection) -> Iterator[Content]:
    for line in inspection.outcome(found):
        yield text.styled(
            worded(line, _as_on_this_screen), text.BAD if found.problem else text.GOOD
        )
    if found.runs:
        for caption, texts in inspection.first_entries(found.runs).items:
            yield text.styled(caption, "bold")
            for label, sample in texts:
                yield text.joined(text.styled(f"{label} ", text.MUTED), sample)
