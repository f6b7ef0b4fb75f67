"""Tables with an entry a row: CSV, TSV, JSON Lines, JSON arrays, MetricX and comet-score."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import TypeVar

from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.readers.tables.columns import (
    RESERVED_NAMES,
    ROLES,
    Chosen,
    assign_roles,
    column_name,
)
from mtsig_tui.readers.tables.numbers import BOOLEANS, MISSING, read_scores
from mtsig_tui.runs import values
from mtsig_tui.runs.model import (
    COMET_SCORE,
    METRICX_SCORE,
    SLICE_FIELDS,
    Entries,
    Run,
    Texts,
    require_entry_count,
)

Columns = Mapping[str, Sequence[object]]
_T = TypeVar("_T")
_STANDARD_NAMES = {"comet": COMET_SCORE, "metricx": METRICX_SCORE}
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|avg|overall):?", re.IGNORECASE)


def columns_of(rows: Sequence[object]) -> Columns:
    """Turn JSON objects into columns."""
    require_entry_count(len(rows))
    if not rows or not isinstance(rows[0], dict):
        raise NotARunError("not a run: expected a list of objects, one for each entry")
    columns: dict[str, list[object]] = {}
    for position, row in enumerate(rows):
        if not isinstance(row, dict):
            raise InputError(f"row {position + 1} {values.wrong_type(row, 'an object')}")
        for key, value in row.items():
            column = columns.setdefault(column_name(key), [])
            if len(column) > position:
                raise InputError(f"two columns are named {quoted(key)}; rename or remove one")
            column.extend([*[None] * (position - len(column)), value])
    return {name: [*cells, *[None] * (len(rows) - len(cells))] for name, cells in columns.items()}


def table_run(columns: Columns, name: str, chosen: Chosen, delimiter: str = "") -> Run:
    has_ids = "id" in dict(chosen) or not columns.keys().isdisjoint(ROLES["id"])
    return Run(name, name, read_table(columns, chosen, delimiter), numbered_by_position=not has_ids)


def read_table(columns: Columns, chosen: Chosen, delimiter: str = "") -> Entries:
    columns = _with_standard_names(columns, chosen, delimiter)
    roles = assign_roles(columns.keys(), chosen)

    def read(name: str, convert: Callable[[object], _T]) -> tuple[_T, ...] | None:
        if name not in columns:
            return None
        return values.convert_column(name, columns[name], convert, row="row")

    def role(name: str, convert: Callable[[object], str]) -> Texts | None:
        return read(roles[name][0], convert) if name in roles else None

    fields = {name: read(name, values.as_label) for name in SLICE_FIELDS}
    scores = {}
    spoken_for = {*chain(*roles.values()), *RESERVED_NAMES}
    for name, cells in columns.items():
        if name in spoken_for or any(isinstance(cell, list | dict) for cell in cells):
            continue
        numbers = read_scores(name, cells, delimiter)
        if numbers is None:
            fields[name] = read(name, values.as_label)
        elif not all(map(math.isnan, numbers)):
            scores[name] = numbers
    count = len(next(iter(columns.values()), ()))
    if count and not (scores or "output" in roles or "exact_match" in columns):
        raise NotARunError(
            f"not a run: its columns ({listed(columns, most=8)}) hold neither scores nor outputs; "
            f"call the output column {' or '.join(ROLES['output'][2:5])}, "
            "or name it with --column output=NAME"
        )

    per_column = [read(name, values.as_references) or () for name in roles.get("reference", ())]
    references = tuple(tuple(chain(*texts)) for texts in zip(*per_column, strict=True))
    documents = role("document", values.as_label)
    outputs = role("output", values.as_text)
    if count and not (outputs and outputs[-1].strip()):
        _require_no_summary_row(columns)
    entries = Entries(
        ids=role("id", values.as_id) or values.line_numbers(count),
        outputs=outputs,
        references=references if any(references) else None,
        sources=role("source", values.as_text),
        documents=documents if any(documents or ()) else None,
        errors=read("error", _as_error),
        exact_flags=read("exact_match", _as_flag),
        fields={name: texts for name, texts in fields.items() if texts and any(texts)},
        scores=scores,
    )
    entries.validate()
    return entries


def _require_no_summary_row(columns: Columns) -> None:
    """Spreadsheets often end in one, and its numbers would pass for an entry's scores."""
    for *above, last in columns.values():
        if isinstance(last, str) and _SUMMARY.fullmatch(last.strip()) and last not in above:
            raise InputError(f"its last row ({quoted(last)}) looks like a summary; remove it")


def _with_standard_names(columns: Columns, chosen: Chosen, delimiter: str) -> Columns:
    renamed = dict(_STANDARD_NAMES)
    if _has_metricx_predictions(columns, chosen, delimiter):
        renamed["prediction"] = METRICX_SCORE
    result: dict[str, Sequence[object]] = {}
    for name, cells in columns.items():
        standard = renamed.get(name, name)
        if standard in result:
            raise InputError(f"two columns could be {quoted(standard)}; rename or remove one")
        if name and not name.startswith("unnamed: "):  # What pandas calls a saved index.
            result[standard] = cells
    return result


def _has_metricx_predictions(columns: Columns, chosen: Chosen, delimiter: str) -> bool:
    """MetricX calls its score `prediction`, which elsewhere names the output."""
    return (
        {"hypothesis", "prediction"} <= columns.keys()
        and "prediction" not in {column_name(name) for _, name in chosen}
        and read_scores("prediction", columns["prediction"], delimiter) is not None
    )


def _as_flag(cell: object) -> bool | None:
    if not isinstance(cell, str):
        return values.as_flag(cell)
    word = cell.strip().lower()
    spellings = {**BOOLEANS, "1": True, "0": False, "1.0": True, "0.0": False}
    return None if word in MISSING else values.as_flag(spellings.get(word, cell))


def _as_error(cell: object) -> str:
    """Tables spell "no error" in many ways."""
    error = values.as_label(cell)
    return "" if error.lower() in {*MISSING, "false", "no", "0"} else error
