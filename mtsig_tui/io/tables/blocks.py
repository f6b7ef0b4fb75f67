"""Reshapes a table with a block of columns for each system, to have a row for each system."""

import re
from collections.abc import Collection, Mapping
from itertools import chain

from mtsig_tui.data.values import is_well_known_score
from mtsig_tui.errors import InputError
from mtsig_tui.io.tables.roles import COORDINATES, FALLBACKS, ROLES, column_name, known_names
from mtsig_tui.io.tables.sheet import Sheet
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.phrases import quoted
from mtsig_tui.records import replace

ColumnBlock = Mapping[str, Collection[object]]  # One system's cells, by the heading of their field.
_OUTPUTS = frozenset({*ROLES["output"], *FALLBACKS["output"]})


def long_rows(sheet: Sheet, options: ReadOptions) -> Sheet:
    """Return the sheet with a row for each system and entry, or unchanged if it has no blocks."""
    blocks, used = _blocks_of_repeated_headings(sheet)
    named_roles = {role.split(":")[0] for role, _ in options.columns}
    may_guess = named_roles.isdisjoint(["output", "system", "score"])
    if not blocks and may_guess and _OUTPUTS.isdisjoint(sheet.columns):
        blocks, used = _blocks_of_objects(sheet)
    if not blocks:
        return sheet
    shared = {
        sheet.headings[name]: cells for name, cells in sheet.columns.items() if name not in used
    }
    first_block = next(iter(blocks.values()))
    if any(column_name(heading) in COORDINATES["system"] for heading in first_block):
        tables = [{**shared, **block} for block in blocks.values()]
    else:
        tables = [
            {"system": [system] * len(sheet), **shared, **block} for system, block in blocks.items()
        ]
    stacked = {}
    for heading in tables[0]:
        stacked[heading] = list(chain.from_iterable(table[heading] for table in tables))
    return replace(sheet, columns={}, headings={}).with_fields(stacked)


def _blocks_of_repeated_headings(sheet: Sheet) -> tuple[dict[str, ColumnBlock], set[str]]:
    """Return the blocks under a header like `mt, comet, mt, comet`, and the columns they use."""
    copies: dict[str, list[str]] = {}
    for name in sheet.columns:
        copies.setdefault(re.sub(r"#\d+$", "", name), []).append(name)
    repeated = {name: columns for name, columns in copies.items() if len(columns) > 1}
    recognised = [name for name in repeated if name in known_names(()) or is_well_known_score(name)]
    if not recognised:
        return {}, set()
    if len(repeated) < 2 or len(set(map(len, repeated.values()))) > 1:
        raise InputError(f"two columns are named {quoted(recognised[0])}; rename or remove one")
    by_block = list(zip(*repeated.values(), strict=True))
    titles = [next(filter(None, map(sheet.titles.get, columns)), "") for columns in by_block]
    if len(set(titles) - {""}) < len(titles):
        titles = [f"system {number}" for number in range(1, len(titles) + 1)]
    blocks: dict[str, ColumnBlock] = {}
    for title, columns in zip(titles, by_block, strict=True):
        blocks[title] = {sheet.headings[name]: sheet.columns[name] for name in columns}
    first_headings = list(next(iter(blocks.values())))
    with_same_headings: dict[str, ColumnBlock] = {
        title: dict(zip(first_headings, block.values(), strict=True))
        for title, block in blocks.items()
    }
    return with_same_headings, set(chain.from_iterable(by_block))


def _blocks_of_objects(sheet: Sheet) -> tuple[dict[str, ColumnBlock], set[str]]:
    """Return the blocks of a table whose rows have an object for each system, and the columns used.

    The objects may be at the row's top level, or inside one field.
    """
    at_the_top = {sheet.headings[name]: cells for name, cells in sheet.columns.items()}
    if blocks := _alike_objects(at_the_top):
        return blocks, set(map(column_name, blocks))
    for name, cells in sheet.columns.items():
        if not isinstance(next(iter(cells), None), dict):
            continue
        if blocks := _alike_objects(_spread(cells)):
            return blocks, {name}
    return {}, set()


def _alike_objects(columns: ColumnBlock) -> dict[str, ColumnBlock]:
    """Return a block for each column of objects that have an output.

    The result is empty unless there are two or more such columns, all with the same keys.
    """
    found: dict[str, ColumnBlock] = {}
    for heading, cells in columns.items():
        first = next(iter(cells), None)
        if isinstance(first, dict) and not _OUTPUTS.isdisjoint(map(column_name, first)):
            found[heading] = _spread(cells)
    are_alike = len({frozenset(block) for block in found.values()}) == 1
    return found if len(found) > 1 and are_alike else {}


def _spread(cells: Collection[object]) -> ColumnBlock:
    """Turn a column of objects into one column for each key of the first object."""
    objects = [cell if isinstance(cell, dict) else {} for cell in cells]
    columns = {}
    for key in objects[0]:
        columns[key] = [each.get(key) for each in objects]
    return columns
