"""A pandas DataFrame, read as a table file is."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mtsig_tui.api.columns import is_missing
from mtsig_tui.errors import InputError, naming
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.readers.tables.layouts import table_runs
from mtsig_tui.readers.tables.sheet import sheet_of_objects
from mtsig_tui.runs.model import ReadOptions, Run, is_blank
from mtsig_tui.runs.values import as_json_value, is_bookkeeping

_NAME = "the DataFrame"


def frame_runs(frame: Any, *, has_references: bool) -> list[Run]:
    frame = frame.reset_index() if any(frame.index.names) else frame
    names = [str(name) for name in frame.columns]
    with naming(_NAME):
        if len(set(names)) < len(names):
            raise InputError(f"some of its columns have the same name: {listed(names, 12)}")
        rows = [
            {name: _cell(value) for name, value in zip(names, row, strict=True)}
            for row in frame.itertuples(index=False, name=None)
        ]
        sheet = sheet_of_objects(rows)
        options = ReadOptions(references=(Path("references"),) * has_references)
        runs = list(table_runs(sheet, _NAME, options).values())
        if runs[0].name == _NAME and not runs[0].entries.outputs:
            # A file with such columns would be one run, but one run is never meant here.
            entries = runs[0].entries
            systems = [name for name in entries.scores if not is_bookkeeping(name)]
            systems = list(entries.fields) if has_references and not systems else systems
            columns = tuple(("system", name) for name in systems) if len(systems) > 1 else ()
            runs = list(table_runs(sheet, _NAME, replace(options, columns=columns)).values())
        if runs[0].name == _NAME:
            raise InputError(
                "expected a `system` column, or a column for each system beside `reference`; "
                f"it has {listed(names, 12)}"
            )
        blank_cells = sum(isinstance(x, str) and is_blank(x) for row in rows for x in row.values())
        blanks = [run.name for run in runs for text in run.entries.outputs or () if is_blank(text)]
        if len(blanks) > blank_cells:
            raise InputError(
                f"{quoted(blanks[0])} has None or NaN among its texts; if those are blank "
                'outputs, use .fillna("")'
            )
    return runs


def _cell(value: Any) -> object:
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if is_missing(value) else as_json_value(value)
