"""A table as named columns, whether it came as rows of cells or as objects."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from mtsig_tui import limits
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.phrases import quoted
from mtsig_tui.readers.tables.columns import column_name
from mtsig_tui.runs.model import is_blank, require_entry_count
from mtsig_tui.runs.values import wrong_type

HEADER_SEARCH_ROWS = 50
_ROWS_A_BUNDLE = 10_000


@dataclass(frozen=True)
class Sheet:
    columns: Mapping[str, Collection[object]]  # By name in lower case.
    headings: Mapping[str, str]  # The names as they were written.
    delimiter: str = ""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))


class _Cells(Collection[object]):
    """A column of text, kept joined: as millions of strings it would take six times the room."""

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


def require_header(names: Sequence[str]) -> None:
    """A first row of data has numbers, or sentences."""
    numbers = sum(bool(re.fullmatch(r"[-+]?[\d.,]+", name)) for name in names)
    has_sentence = any(name.endswith((".", "!", "。")) and len(name) > 15 for name in names)
    if has_sentence or numbers > max(len(names) // 4, 1) or not any(map(is_heading, names)):
        raise NotARunError("the table has no header; name its columns in the first row")


def sheet_of_cells(
    headings: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], delimiter: str = ""
) -> Sheet:
    """Each row comes with its line number."""
    # A saved index has no heading.
    names = [column_name(heading) or "unnamed: 0" * (n == 0) for n, heading in enumerate(headings)]
    for name, times in Counter(filter(None, names)).items():
        if times > 1:
            raise InputError(f"two columns are named {quoted(name)}; rename or remove one")
    columns, count = {name: _Cells() for name in names if name}, 0
    filled = _filled_rows(names, rows, delimiter)
    while bundle := list(islice(filled, _ROWS_A_BUNDLE)):
        count += len(bundle)
        require_entry_count(count)
        for name, cells in zip(names, zip(*bundle, strict=False), strict=False):
            if name:
                columns[name].extend(cells)
    return Sheet(columns, dict(zip(names, map(str.strip, headings), strict=True)), delimiter)


def _filled_rows(
    names: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], delimiter: str
) -> Iterator[Sequence[str]]:
    width, n_named, gap = len(names), sum(map(bool, names)), None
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
        yield cells if len(cells) >= width else [*cells, *[""] * width]


def sheet_of_objects(rows: Iterable[object]) -> Sheet:
    columns: dict[str, list[object]] = {}
    headings: dict[str, str] = {}
    count = 0
    for count, row in enumerate(rows, start=1):
        if not isinstance(row, Mapping):
            if count == 1:
                break
            raise InputError(f"row {count} {wrong_type(row, 'an object')}")
        for key, value in row.items():
            name = column_name(key)
            if name not in columns:
                columns[name], headings[name] = [], key.strip()
            if len(column := columns[name]) >= count:
                raise InputError(f"two columns are named {quoted(key)}; rename or remove one")
            column += [None] * (count - 1 - len(column))
            column.append(value)
        require_entry_count(count)
        limits.require_key_count(len(columns), count)
    if not columns:
        raise NotARunError("not a run: expected a list of objects, one for each entry")
    for column in columns.values():
        column += [None] * (count - len(column))
    return Sheet(columns, headings)
