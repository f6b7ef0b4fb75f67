"""`Sheet`, the table of named columns into which every structured file is read."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from mtsig_tui import limits
from mtsig_tui.data.model import is_blank, require_entry_count
from mtsig_tui.data.systems import numbered
from mtsig_tui.data.values import wrong_type
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.io.tables.roles import column_name
from mtsig_tui.messages import Option
from mtsig_tui.phrases import quoted
from mtsig_tui.records import Record, field, replace

HEADER_SEARCH_ROWS = 50
_ROWS_A_BUNDLE = 10_000


class Sheet(Record):
    columns: Mapping[str, Collection[object]]  # By name in lower case.
    headings: Mapping[str, str]  # The names as they were written.
    delimiter: str = ""
    titles: Mapping[str, str] = field(default_factory=dict)  # The cells above the headings.

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def with_fields(self, fields: Mapping[str, Collection[object]]) -> "Sheet":
        """Return the sheet with these columns added or replaced. `fields` is keyed by heading."""
        names = {column_name(heading): heading for heading in fields}
        columns = {name: fields[heading] for name, heading in names.items()}
        return replace(
            self, columns={**self.columns, **columns}, headings={**self.headings, **names}
        )

    def take(self, rows: Sequence[int]) -> "Sheet":
        kept = {}
        for name, column in self.columns.items():
            cells = list(column)
            kept[name] = [cells[row] for row in rows]
        return replace(self, columns=kept)

    def as_objects(self) -> list[dict[str, object]]:
        headings = [self.headings.get(name, name) for name in self.columns]
        rows = zip(*self.columns.values(), strict=True)
        return [dict(zip(headings, row, strict=True)) for row in rows]


class _Cells(Collection[object]):
    """A column of text, stored as a few joined strings.

    Millions of separate strings would take six times the memory.
    """

    def __init__(self) -> None:
        self._bundles: list[str] = []
        self._count = 0

    def extend(self, cells: Sequence[str]) -> None:
        self._bundles.append("\0".join(cells))  # No text that mtsig reads has a NUL.
        self._count += len(cells)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(bundle.split("\0") for bundle in self._bundles)

    def __len__(self) -> int:
        return self._count

    def __contains__(self, cell: object) -> bool:
        return any(cell == other for other in self)


def is_heading(cell: str) -> bool:
    return bool(re.fullmatch(r'"?[^\W\d][\w().+/ -]{0,39}(?<!\.)"?', cell)) and cell.count(" ") < 3


def is_an_entry(rows: Sequence[Sequence[str]], row: int, known: Collection[str]) -> bool:
    """Return whether a row is data, although a cell has a known column name such as `document`."""
    names = list(map(column_name, rows[row]))
    rows_below = [list(map(column_name, cells)) for cells in rows[row + 1 :] if cells != rows[row]]

    def occurs_below(column: int, name: str) -> bool:
        return any(column < len(cells) and cells[column] == name for cells in rows_below)

    comes_again = all(
        occurs_below(column, name) for column, name in enumerate(names) if name in known
    )
    is_below_a_header = any(
        len(cells) == len(names) > 1 and all(map(is_heading, cells)) for cells in rows[:row]
    )
    has_numbers = any(re.fullmatch(r"[-+]?[\d.,]+", name) for name in names)
    return (is_below_a_header and (comes_again or has_numbers)) or (comes_again and has_numbers)


def require_header(names: Sequence[str]) -> None:
    """Raise NotARunError if the first row looks like data, such as numbers or sentences."""
    numbers = sum(bool(re.fullmatch(r"[-+]?[\d.,]+", name)) for name in names)
    has_sentence = any(name.endswith((".", "!", "。")) and len(name) > 15 for name in names)
    if has_sentence or numbers > max(len(names) // 4, 1) or not any(map(is_heading, names)):
        raise NotARunError(*headerless(len(names)))


def headerless(width: int) -> list[str | Option]:
    """Return the parts of the error message for a table of `width` columns that has no header."""
    roles = ["source", "reference", "output"][-width:]
    parts: list[str | Option] = [
        f"the table has no header; name its {width} columns by position, as in"
    ]
    for position, role in enumerate(roles, start=width - len(roles) + 1):
        parts += [" ", Option("column", f"{role}={position}")]
    return parts


def sheet_of_cells(
    headings: Sequence[str],
    rows: Iterable[tuple[int, Sequence[str]]],
    delimiter: str = "",
    titles: Sequence[str] = (),
) -> Sheet:
    """Build a sheet from its headings and its rows, each of which comes with its line number.

    A repeated heading is numbered, as in `mt#2`.
    """
    names = list(map(column_name, headings))
    if names and not names[0]:  # A saved index has no heading.
        names[0] = "unnamed: 0"
    given = [position for position, name in enumerate(names) if name]
    for position, name in zip(given, numbered([names[n] for n in given]), strict=True):
        names[position] = name
    columns = {name: _Cells() for name in names if name}
    count = 0
    filled = _filled_rows(names, rows, delimiter)
    while bundle := list(islice(filled, _ROWS_A_BUNDLE)):
        count += len(bundle)
        require_entry_count(count)
        for name, cells in zip(names, zip(*bundle, strict=False), strict=False):
            if name:
                columns[name].extend(cells)
    by_name = dict(zip(names, map(str.strip, headings), strict=True))
    return Sheet(
        columns, by_name, delimiter, dict(zip(names, map(str.strip, titles), strict=False))
    )


def _filled_rows(
    names: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], delimiter: str
) -> Iterator[Sequence[str]]:
    """Yield the rows that are not blank, each with at least as many cells as the header."""
    width = len(names)
    n_named = sum(map(bool, names))
    gap = None
    for line, cells in rows:
        if is_blank("".join(cells)):
            gap = gap or line
            continue
        if gap and width == 1:
            raise InputError(
                f"line {gap} is empty, which could be a missing value or no entry at all; "
                "remove it, or add an id column"
            )
        if len(cells) != width and (len(cells) < n_named or not is_blank("".join(cells[width:]))):
            raise InputError(
                f"line {line} has {len(cells)} cells but the header has {width}; give every row "
                f"every cell, and put text that contains {delimiter!r} in quotes"
            )
        if len(cells) >= width:
            yield cells
        else:
            yield [*cells, *[""] * width]


def sheet_of_objects(rows: Iterable[object]) -> Sheet:
    columns: dict[str, list[object]] = {}
    headings: dict[str, str] = {}
    count = 0
    for count, row in enumerate(rows, start=1):
        if isinstance(row, str):
            row = {"output": row}
        elif isinstance(row, list):
            row = {str(position): cell for position, cell in enumerate(row, start=1)}
        if not isinstance(row, Mapping):
            if count == 1:
                break
            raise InputError(f"row {count} {wrong_type(row, 'an object')}")
        for key, value in row.items():
            name = column_name(key)
            if name not in columns:
                columns[name] = []
                headings[name] = key.strip()
            column = columns[name]
            if len(column) >= count:
                raise InputError(f"two columns are named {quoted(key)}; rename or remove one")
            column += [None] * (count - 1 - len(column))
            column.append(value)
        require_entry_count(count)
        limits.require_key_count(len(columns), count)
    if not columns:
        raise NotARunError(
            "this JSON is not a run. mtsig needs a list with an object for each entry"
        )
    for column in columns.values():
        column += [None] * (count - len(column))
    return Sheet(columns, headings)
