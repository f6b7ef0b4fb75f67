"""Describing how a file is read (its format, fields and runs), even if it would be refused."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mtsig_tui.data.model import Run
from mtsig_tui.errors import InputError
from mtsig_tui.io.choosing import chosen_rows
from mtsig_tui.io.content import Content, SavedResult
from mtsig_tui.io.formats.delimited import sheet_of_lines
from mtsig_tui.io.formats.text import NeedsReferenceError, tab_columns
from mtsig_tui.io.formats.workbooks import workbook_sheets
from mtsig_tui.io.patterns import RunPath
from mtsig_tui.io.reader import Reader
from mtsig_tui.io.registry import (
    HARNESS,
    JSON,
    JSON_AT_A_PATH,
    PLAIN_TEXT,
    TABLE,
    WORKBOOK,
    Files,
    Format,
    format_of,
)
from mtsig_tui.io.rows import Rows
from mtsig_tui.io.tables.entries import prepared
from mtsig_tui.io.tables.paths import is_nested, searched, text_paths, way_to_rows
from mtsig_tui.io.tables.roles import column_name
from mtsig_tui.io.tables.sheet import Sheet
from mtsig_tui.options.reading import NO_FIELD, ReadOptions
from mtsig_tui.paths import split_key
from mtsig_tui.records import Record, replace

_EXAMPLES = 3
_SAMPLE = 40
_FIXED_ROLES = ("id", "output", "reference", "source", "document", "post_edit")
_EMPTY: Collection[object] = (None, "", [], {})


class Field(Record):
    path: str  # As the user would name it.
    roles: Sequence[str]
    sample: Sequence[object]  # The field's first cells, including empty ones.

    @property
    def examples(self) -> list[object]:
        return [cell for cell in self.sample if cell not in _EMPTY][:_EXAMPLES]


class Inspection(Record):
    path: Path
    options: ReadOptions
    format: str = ""
    n_rows: int = 0
    rows_at: str = ""  # The JSON path at which rows were found, if `--rows` was not given.
    fields: Sequence[Field] = ()  # Plain text has none.
    sheets: Sequence[str] = ()
    runs: Sequence[Run] = ()
    problem: str = ""  # Why the file would be refused.


def inspect_file(named: Path, options: ReadOptions, files: Files | None = None) -> Inspection:
    """Return the file's format, fields and runs, and the reason if it would be refused.

    It raises InputError only if the file's bytes cannot be read.
    """
    path, key = split_key(named)
    files = files or Files()
    found = Inspection(named, options)
    try:
        content = files.content(path, options, key)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    found = _with_runs(found, files)
    with suppress(InputError):  # `_with_runs` has already recorded this error.
        form = format_of(content)
        found = replace(found, format=form.name)
        found = _with_fields(found, form, content)
    return found


def _with_runs(found: Inspection, files: Files) -> Inspection:
    path, key = split_key(found.path)
    target = RunPath(path, key=key)
    try:
        try:
            runs = Reader(found.options, files=files).read(target)
        except NeedsReferenceError:
            runs = Reader(replace(found.options, without_references=True), files=files).read(target)
    except InputError as error:
        return replace(found, problem=error.message)
    return found if isinstance(runs, SavedResult) else replace(found, runs=runs)


def _with_fields(found: Inspection, form: Format, content: Content) -> Inspection:
    options = content.options
    if form is HARNESS and found.problem and not options.rows:
        form = JSON_AT_A_PATH if way_to_rows(content.json_object) else JSON
        found = replace(found, rows_at=way_to_rows(content.json_object))
        options = replace(options, rows=found.rows_at or None)
    elif form is PLAIN_TEXT and tab_columns(content.head) > 1:
        form = TABLE
    # Asking for any field makes the formats keep the fields that have no role.
    content.options = replace(options, asked_fields=(*options.asked_fields, "id"))
    parts = [Rows.of_sheet("", sheet_of_lines(content))] if form is TABLE else form.read(content)
    if form is WORKBOOK:
        found = replace(found, sheets=[title for title, _ in workbook_sheets(content)])
    rows = max(chosen_rows(parts, options), key=len, default=None)
    if rows is None or rows.proposal.is_plain_text:
        return found
    sheet = rows.fields
    roles: dict[str, list[str]]
    try:
        table = prepared(rows, options)
        roles = table.roles
        if not rows.proposal.entries:
            sheet = table.sheet
    except InputError:
        roles = {role: [column_name(name)] for role, name in options.columns if name != NO_FIELD}
    if rows.proposal.entries:
        fixed = {role: [role] for role in _FIXED_ROLES if (role, NO_FIELD) not in options.columns}
        roles = fixed | roles
    fields = [field for field in _fields(sheet, roles) if field.examples]
    return replace(found, format=form.name, n_rows=len(sheet), fields=fields)


def _fields(sheet: Sheet, roles: Mapping[str, Sequence[str]]) -> Iterator[Field]:
    def field(name: str, path: str, cells: Collection[object]) -> Field:
        sample = list(islice(cells, _SAMPLE))
        if all(cell in _EMPTY for cell in sample):
            sample = list(islice((cell for cell in cells if cell not in _EMPTY), _EXAMPLES))
        return Field(path, [role for role, names in roles.items() if name in names], sample)

    for name, cells in sheet.columns.items():
        if not is_nested(cells):
            yield field(name, name if name.isdigit() else sheet.headings.get(name, name), cells)
    first_cells = {name: list(islice(cells, 20)) for name, cells in sheet.columns.items()}
    first_rows = replace(sheet, columns=first_cells)
    for path in text_paths(first_rows):
        path = path.replace("[]", "[0]")
        if column_name(path) not in sheet.columns:
            with suppress(InputError):
                yield field("", path, searched(path, first_rows.as_objects()))


def with_role(options: ReadOptions, field: Field, role: str) -> ReadOptions:
    """Return the options with the field's role toggled.

    If the field has `role`, it loses it. Otherwise `role` replaces any that the user gave it.
    """
    columns = [
        (other_role, path)
        for other_role, path in options.columns
        if path.lower() != field.path.lower()
    ]
    if role in field.roles:
        was_guessed = len(columns) == len(options.columns)
        if was_guessed:
            columns.append((role, NO_FIELD))
        return replace(options, columns=tuple(columns))
    takes_several = role in ("reference", "output", "system", "score")
    columns = [
        (other_role, path)
        for other_role, path in columns
        if other_role != role or (takes_several and path != NO_FIELD)
    ]
    return replace(options, columns=(*columns, (role, field.path)))
