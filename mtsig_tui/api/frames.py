"""Reads runs from a pandas DataFrame."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from mtsig_tui.api.columns import is_missing
from mtsig_tui.data.model import Run, is_blank
from mtsig_tui.data.values import as_json_value, is_bookkeeping
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io.choosing import runs_in
from mtsig_tui.io.rows import Rows
from mtsig_tui.io.tables.roles import FALLBACKS, ROLES, column_name
from mtsig_tui.io.tables.sheet import sheet_of_objects
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.records import replace

_NAME = "the DataFrame"
_OUTPUT_NAMES = (*ROLES["output"], *FALLBACKS["output"])
FrameRow = dict[str, object]


def frame_runs(frame: Any, options: ReadOptions, *, has_references: bool) -> list[Run]:
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = [str(name) for name in frame.columns]
    with naming(_NAME):
        if len(set(names)) < len(names):
            raise InputError(
                f"the DataFrame has several columns with the same name: {listed(names, 12)}. "
                "Rename or drop them"
            )
        tuples = frame.itertuples(index=False, name=None)
        rows = [dict(zip(names, map(_cell, row), strict=True)) for row in tuples]
        runs = _read(rows, options, has_references)
        if runs[0].name == _NAME:
            raise InputError(
                "expected a `system` column, or a column for each system beside `reference`; "
                f"it has {listed(names, 12)}"
            )
        _require_whole_texts(rows, runs)
    return runs


def _read(rows: Sequence[FrameRow], given: ReadOptions, has_references: bool) -> list[Run]:
    options = replace(given.without_set_files(), without_references=False)
    parts = [Rows.of_sheet(_NAME, sheet_of_objects(rows))]
    if has_references:
        options = replace(options, references=(Path("references"),))
    runs = list(runs_in(parts, options).values())
    entries = runs[0].entries
    if runs[0].name != _NAME or entries.outputs:
        return runs
    # No column names the systems or holds the outputs, so try each column as a system. A file
    # like this would be read as one run, but a DataFrame is always passed to compare several.
    if has_references or entries.references:
        systems = list(entries.fields)
    else:
        systems = [name for name in entries.scores if not is_bookkeeping(name)]
    columns = given.columns
    if len(systems) > 1:
        columns += tuple(("system", name) for name in systems)
    return list(runs_in(parts, replace(options, columns=columns)).values())


def _require_whole_texts(rows: Sequence[FrameRow], runs: Sequence[Run]) -> None:
    """Raise `InputError` if a column of outputs has None or NaN, or holds token ids.

    An empty cell in a file is a blank output, but None or NaN in a DataFrame is more often a
    mistake.
    """
    types_by_column = {}
    for name in rows[0]:
        types_by_column[name] = {type(row[name]) for row in rows}
    is_wide = runs[0].name in types_by_column
    for name, cell in rows[0].items():
        has_token_ids = isinstance(cell, list) and int in map(type, cell)
        if is_wide and (has_token_ids or types_by_column[name] == {type(None)}):
            raise InputError(
                f"the column {quoted(name)} is empty or holds token ids. Drop the column, or "
                "decode the ids to text"
            )
    texts_with_gaps = [
        name for name, types in types_by_column.items() if types >= {str, type(None)}
    ]
    for run, name in product(runs, texts_with_gaps):
        is_output = name == run.name or column_name(name) in _OUTPUT_NAMES
        if is_output and any(map(is_blank, run.entries.outputs or ())):
            raise InputError(
                f"{quoted(run.name)} has None or NaN among its texts; if those are blank outputs, "
                'use .fillna("")'
            )


def _cell(value: Any) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    return None if is_missing(value) else as_json_value(value)
