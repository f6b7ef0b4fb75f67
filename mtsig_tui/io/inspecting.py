"""How a file is read, even one that would be refused."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from mtsig_tui.data.model import Run
from mtsig_tui.errors import InputError
from mtsig_tui.harness.reports import read_harness
from mtsig_tui.io.content import Content, SavedResult
from mtsig_tui.io.formats.delimited import read_delimited, sheet_of_lines
from mtsig_tui.io.formats.objects import objects_in, read_objects
from mtsig_tui.io.formats.scores import read_json_lists, sheet_of_lists
from mtsig_tui.io.formats.text import NeedsReferenceError, read_plain_text, tab_columns
from mtsig_tui.io.formats.tools import INSPECT, Tool, inspect_sheet, read_inspect_archive
from mtsig_tui.io.formats.workbooks import read_excel, workbook_sheets
from mtsig_tui.io.patterns import RunPath
from mtsig_tui.io.reader import Reader
from mtsig_tui.io.registry import Files, Format, known_format
from mtsig_tui.io.tables.entries import prepared
from mtsig_tui.io.tables.paths import chosen_rows, is_nested, searched, text_paths, way_to_rows
from mtsig_tui.io.tables.roles import column_name
from mtsig_tui.io.tables.sheet import Sheet
from mtsig_tui.options.reading import NO_FIELD, ReadOptions
from mtsig_tui.paths import split_key

_EXAMPLES = 3
_EMPTY: Collection[object] = (None, "", [], {})


@dataclass(frozen=True)
class Field:
    path: str  # As the user would name it.
    roles: Sequence[str]
    examples: Sequence[object]


@dataclass(frozen=True)
class Inspection:
    path: Path
    options: ReadOptions
    format: str = ""
    n_rows: int = 0
    rows_at: str = ""  # Where its fields were found, if the user has yet to say so.
    fields: Sequence[Field] = ()  # None, for a format whose roles are fixed.
    sheets: Sequence[str] = ()
    runs: Sequence[Run] = ()
    problem: str = ""  # Why it would be refused.


def inspect_file(named: Path, options: ReadOptions, files: Files | None = None) -> Inspection:
    """Raises only if there is no such file."""
    path, key = split_key(named)
    files = files or Files()
    found = Inspection(named, options)
    try:
        content = files.content(path, options, key)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    found = _with_runs(found, files)
    with suppress(InputError):  # That is the problem that reading has met.
        form = known_format(content)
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
    if form.read is read_harness and found.problem and not options.rows:
        if rows_at := way_to_rows(content.json_object):
            found = replace(found, rows_at=rows_at)
            content.options = options = replace(options, rows=rows_at)
        form = Format("JSON", form.accepts, read_objects)
    elif form.read is read_plain_text and tab_columns(content.head) > 1:
        form = Format("a table", form.accepts, read_delimited)
    sheet, tool = _sheet_of(form, content)
    if sheet is None:
        return found
    if form.read is read_excel:
        found = replace(found, sheets=[title for title, _ in workbook_sheets(content)])
    roles: Mapping[str, Sequence[str]] = {}
    if tool:
        options = tool.options(options, sheet)
    try:
        table = prepared(sheet, options, guess=tool is None)
        sheet, roles = table.sheet, table.roles
    except InputError:
        roles = {role: [column_name(name)] for role, name in options.columns if name != NO_FIELD}
    name = f"{form.name}, from {tool.name}" if tool and form.read is read_objects else form.name
    fields = [field for field in _fields(sheet, roles) if field.examples]
    return replace(found, format=name, n_rows=len(sheet), fields=fields)


def _sheet_of(form: Format, content: Content) -> tuple[Sheet | None, Tool | None]:
    if form.read is read_objects:
        return objects_in(content)
    if form.read is read_inspect_archive:
        return inspect_sheet(content), INSPECT
    if form.read is read_json_lists:
        return sheet_of_lists(content), None
    if form.read is read_delimited:
        return chosen_rows(sheet_of_lines(content), content.options), None
    if form.read is read_excel:
        sheets = {}
        for title, read in workbook_sheets(content):
            with suppress(InputError):
                sheets[title] = read()
        chosen = sheets.get(content.key.partition("::")[0])
        return chosen or max(sheets.values(), key=len, default=None), None
    return None, None


def _fields(sheet: Sheet, roles: Mapping[str, Sequence[str]]) -> Iterator[Field]:
    def field(name: str, path: str, cells: Collection[object]) -> Field:
        examples = list(islice((cell for cell in cells if cell not in _EMPTY), _EXAMPLES))
        return Field(path, [role for role, names in roles.items() if name in names], examples)

    for name, cells in sheet.columns.items():
        if not is_nested(cells):
            yield field(name, name if name.isdigit() else sheet.headings.get(name, name), cells)
    first_rows = replace(sheet, columns={n: list(islice(c, 20)) for n, c in sheet.columns.items()})
    for path in text_paths(first_rows):
        path = path.replace("[]", "[0]")
        if column_name(path) not in sheet.columns:
            with suppress(InputError):
                yield field("", path, searched(path, first_rows.as_objects()))


def with_role(options: ReadOptions, field: Field, role: str) -> ReadOptions:
    """The field in that role and no other; or, if it has the role, without it."""
    columns = [(own, path) for own, path in options.columns if path.lower() != field.path.lower()]
    if role in field.roles:
        is_a_guess = len(columns) == len(options.columns)
        return replace(
            options, columns=(*columns, (role, NO_FIELD)) if is_a_guess else tuple(columns)
        )
    takes_several = role in ("reference", "output", "system", "score")
    columns = [
        (own, path) for own, path in columns if own != role or (takes_several and path != NO_FIELD)
    ]
    return replace(options, columns=(*columns, (role, field.path)))
