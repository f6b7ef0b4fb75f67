"""Fields below a row's top level, and lists that were printed into a cell."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from mtsig_tui.errors import InputError
from mtsig_tui.io.tables.roles import (
    RESERVED_NAMES,
    Chosen,
    MissingFieldError,
    column_name,
)
from mtsig_tui.io.tables.sheet import Sheet
from mtsig_tui.options.reading import NO_FIELD
from mtsig_tui.phrases import quoted

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""


_LIST = re.compile(rf"\s*\[\s*(?:(?:{_STRING})[\s,]*)*\]\s*", re.DOTALL)


_DEEPEST = 4
_MOST_NESTED = 200


def listed_texts(cell: object) -> list[str] | None:
    """Parse a list of strings as JSON, Python or NumPy (no commas) prints it, or return None."""
    if not (isinstance(cell, str) and _LIST.fullmatch(cell)):
        return None
    with suppress(ValueError):
        return list(json.loads(cell))
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return list(map(ast.literal_eval, re.findall(_STRING, cell)))
    return None


def with_lists_read(cells: Collection[object]) -> Collection[object]:
    """Return the cells parsed as lists of strings, or unchanged if any filled cell is not one.

    A sentence may look like a list now and then, but a whole column of sentences does not.
    """
    found: list[object] = []
    for cell in cells:
        texts = listed_texts(cell)
        if texts is None and cell:
            return cells
        found.append(texts)
    return found


def is_nested(cells: Collection[object]) -> bool:
    first = next(filter(None, cells), None)
    return isinstance(first[0] if isinstance(first, list) else first, dict)


def searched(path: str, documents: Iterable[object]) -> list[Any]:
    """Return what the JMESPath expression finds in each document."""
    import jmespath

    try:
        return list(map(jmespath.compile(path).search, documents))
    except (ValueError, TypeError):
        raise InputError(
            f"{quoted(path.removeprefix('@'))} is neither a column of this file nor a valid "
            "JMESPath expression. `mtsig inspect FILE` lists the columns"
        ) from None


def way_to_rows(document: object) -> str:
    """Return the path of the document's longest list of objects, or "" if it has none."""
    lengths = {}
    waiting = [("", document)]
    for path, value in waiting:
        if isinstance(value, dict) and path.count(".") < _DEEPEST:
            waiting += [
                (_below(path, key), item) for key, item in islice(value.items(), _MOST_NESTED)
            ]
        elif isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict):
            lengths[path] = len(value)
    return max(lengths, key=lengths.__getitem__, default="")


def _below(path: str, key: str) -> str:
    step = key if key.isidentifier() and key.isascii() else json.dumps(key)
    return f"{path}.{step}" if path else step


def with_paths_read(sheet: Sheet, chosen: Chosen) -> Sheet:
    """Return the sheet with a column for each path that the user named, like `targets[].text`."""
    for _, path in chosen:
        if column_name(path) in sheet.columns or path == NO_FIELD:
            continue
        tops = [
            name
            for name in sheet.columns
            if re.match(rf'"?{re.escape(name)}"?[.\[ ]', path.lower())
        ]
        if re.search(r"&&|\|\||\w\(", path):  # Such an expression may read several columns.
            cells = searched(path, sheet.as_objects())
        elif tops:
            top = max(tops, key=len)
            n_quotes = 2 if path.startswith('"') else 0
            rest = path[len(top) + n_quotes :]
            cells = searched(f"@{rest}", map(_parsed, sheet.columns[top]))
        else:
            continue
        if all(cell in (None, "", []) for cell in cells):
            raise MissingFieldError(
                f"no row has a value at {quoted(path)}. `mtsig inspect FILE` lists the fields"
            )
        sheet = sheet.with_fields({path: cells})
    return sheet


def _parsed(cell: object) -> object:
    """Return the value of a cell that holds JSON or a Python literal, or else the cell itself."""
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        with (
            suppress(ValueError, SyntaxError, RecursionError, TypeError),
            warnings.catch_warnings(action="ignore"),
        ):
            return ast.literal_eval(cell.strip())
    return cell


def nested_fields(sheet: Sheet) -> dict[str, list[object]]:
    """Return the numbers and the labels inside the sheet's objects as columns, keyed by path.

    Sentences are left out. The user has to name their paths.
    """
    found: dict[str, list[object]] = {}
    for name, cells in sheet.columns.items():
        if name in RESERVED_NAMES or not isinstance(next(filter(None, cells), None), dict):
            continue
        for row, cell in enumerate(cells):
            for path, value in _scalars(sheet.headings.get(name, name), cell):
                if path not in found and len(found) < _MOST_NESTED:
                    found[path] = [None] * len(cells)
                if path in found:
                    found[path][row] = value
    return {path: cells for path, cells in found.items() if not _has_a_sentence(cells)}


def _has_a_sentence(cells: Iterable[object]) -> bool:
    return any(isinstance(cell, str) and " " in cell.strip() for cell in cells)


def _scalars(path: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        if path.count(".") < _DEEPEST:
            for key, item in value.items():
                yield from _scalars(_below(path, key), item)
    elif isinstance(value, int | float) or (isinstance(value, str) and value.isascii()):
        yield path, value


def text_paths(sheet: Sheet) -> tuple[str, ...]:
    """Return the paths of the nested sentences, longest sentence first. `[]` marks a list."""
    lengths = {}
    for name, cells in sheet.columns.items():
        if not is_nested(cells):
            continue
        first_cell = next(filter(None, cells))
        for path, text in _leaves(sheet.headings.get(name, name), first_cell):
            if not text.isascii() or " " in text:
                lengths[path] = len(text)
    return tuple(sorted(lengths, key=lambda path: -lengths[path]))


def _leaves(path: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list) and value:
        yield from _leaves(f"{path}[]", value[0])
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(_below(path, key), item)
