"""Spreadsheets often end in rows of totals, whose numbers would pass for an entry's scores."""

import math
import re
from collections.abc import Sequence
from itertools import islice

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted
from mtsig_tui.readers.tables.sheet import Sheet
from mtsig_tui.runs.model import Entries, Texts

_LABEL = re.compile(
    r"((grand |sub)?totals?|sum|count|mean|average|avg|median|overall"
    r"|std ?(dev)?|stdev|sd|min|max)[.:]?",
    re.IGNORECASE,
)
_LAST_ROWS = 8


def require_no_summary_rows(sheet: Sheet, entries: Entries) -> None:
    if entries.outputs and entries.outputs[-1].strip():
        return
    count = len(entries)
    for cells in sheet.columns.values():
        for cell in islice(cells, max(count - _LAST_ROWS, min(count - 1, 1)), None):
            is_label = isinstance(cell, str) and _LABEL.fullmatch(cell.strip())
            # A system or a category may have such a name, but then it has many rows.
            if is_label and sum(other == cell for other in cells) == 1:
                raise _summary(quoted(cell))
    if count > _LAST_ROWS and _is_word_among_numbers(entries.ids):
        raise _summary(quoted(entries.ids[-1]))
    for name, values in entries.scores.items():
        if count > _LAST_ROWS and _is_total(values):
            raise _summary(f"its {name} is the sum or the mean of the others")


def _summary(evidence: str) -> InputError:
    return InputError(f"a closing row ({evidence}) looks like a summary, not an entry; remove it")


def _is_word_among_numbers(ids: Texts) -> bool:
    above = islice(ids, len(ids) - _LAST_ROWS)
    return (
        ids[-1].replace(" ", "").isalpha()
        and len(ids) > 2 * _LAST_ROWS
        and all(map(str.isdigit, above))
    )


def _is_total(values: Sequence[float]) -> bool:
    last, above = values[-1], [*filter(math.isfinite, islice(values, len(values) - 1))][: 10**5]
    if len(set(above)) < _LAST_ROWS:  # Among few distinct values, such a match is often chance.
        return False
    total = math.fsum(above)
    is_mean = (
        math.isclose(last, total / len(above), rel_tol=1e-7) and last not in above and last % 0.5
    )
    return bool(is_mean) or (
        math.isclose(last, total, rel_tol=1e-7) and abs(last) > max(map(abs, above))
    )
