"""Cells that hold more than one value: objects, and lists that were saved as text."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted
from mtsig_tui.readers.tables.columns import Chosen, column_name
from mtsig_tui.readers.tables.sheet import Sheet

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_LIST = re.compile(rf"\s*\[\s*(?:(?:{_STRING})[\s,]*)*\]\s*", re.DOTALL)


def listed_texts(cell: object) -> list[str] | None:
    """A list of strings as JSON, Python or NumPy (with no commas) prints it; else None."""
    if not (isinstance(cell, str) and _LIST.fullmatch(cell)):
        return None
    with suppress(ValueError):
        return list(json.loads(cell))
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return list(map(ast.literal_eval, re.findall(_STRING, cell)))
    return None


def with_lists_read(cells: Collection[object]) -> Collection[object]:
    """A sentence may look like a list now and then, but not every one in a column."""
    found: list[object] = []
    for cell in cells:
        if (texts := listed_texts(cell)) is None and cell:
            return cells
        found.append(texts)
    return found


def is_nested(cells: Collection[object]) -> bool:
    first = next(filter(None, cells), None)
    return isinstance(first[0] if isinstance(first, list) else first, dict)


def with_paths_read(sheet: Sheet, chosen: Chosen) -> Sheet:
    """With a column for each name, such as `targets[].text`, that leads into another's cells."""
    for _, path in chosen:
        top = column_name(re.split(r"[.\[]", path)[0])
        if column_name(path) in sheet.columns or top not in sheet.columns:
            continue
        import jmespath

        try:
            expression = jmespath.compile(f"@{path[len(top) :]}")
            cells = [expression.search(cell) for cell in sheet.columns[top]]
        except ValueError:
            raise InputError(f"{quoted(path)} is no column, and no JMESPath expression") from None
        if not any(cells):
            raise InputError(f"the path {quoted(path)} leads to nothing in any row")
        sheet = replace(
            sheet,
            columns={**sheet.columns, column_name(path): cells},
            headings={**sheet.headings, column_name(path): path},
        )
    return sheet


def text_paths(sheet: Sheet) -> tuple[str, ...]:
    """The ways to the sentences below the top level, with `[]` for a list. The longest first."""
    found = {
        path: len(text)
        for name, cells in sheet.columns.items()
        if is_nested(cells)
        for path, text in _leaves(sheet.headings.get(name, name), next(filter(None, cells)))
        if not text.isascii() or " " in text
    }
    return tuple(sorted(found, key=lambda path: -found[path]))


def _leaves(path: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list) and value:
        yield from _leaves(f"{path}[]", value[0])
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(f"{path}.{key if key.isidentifier() else json.dumps(key)}", item)
