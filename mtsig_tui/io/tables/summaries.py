"""Finds the rows of sums or means that people put under a table, by checking their numbers."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from statistics import median, pstdev, stdev

from mtsig_tui.errors import InputError
from mtsig_tui.io.tables.numbers import is_number, number_in
from mtsig_tui.io.tables.roles import Roles
from mtsig_tui.io.tables.sheet import Sheet
from mtsig_tui.phrases import quoted

_LAST_ROWS = 8
_PRECISE_DIGITS = 6
# A row with one of these labels must still match a statistic, but a rounded match is enough.
_A_STATISTIC = re.compile(r"(?:grand )?(?:total|sum|mean|average|avg|median|overall)\W?", re.I)
_A_SUBTOTAL = re.compile(r"\s*(?:sub-? ?total\b|total (?:of |for )?[^\W\d]+\W*$)", re.I)


def count_closing_rows(sheet: Sheet, roles: Roles) -> int:
    """Return how many rows at the end of the table are statistics of the rows above them."""
    _require_no_subtotals(sheet, roles)
    size = len(sheet)
    start = max(size - _LAST_ROWS, 2)
    odd_start = _start_of_odd_rows(sheet, roles, start)
    if odd_start == size and "output" in roles:
        return 0
    keys = {name for role, names in roles.items() if role != "score" for name in names}
    if len(roles.get("system", ())) > 1:  # Each of these columns may hold one system's scores.
        keys.difference_update(roles["system"])
    columns = [
        list(map(_text, cells))
        for name, cells in sheet.columns.items()
        if name not in keys and any(map(_is_a_number, islice(cells, start, None)))
    ]
    for first in range(start, size):
        if any(_sums_up(cells, first, is_odd=first >= odd_start) for cells in columns):
            return size - first
    _require_no_word_among_numbers(sheet, roles, start)
    return 0


def _start_of_odd_rows(sheet: Sheet, roles: Roles, start: int) -> int:
    """Return the index from which the last rows do not look like entries, as with no output."""
    odd = set[int]()
    for role in ("output", "id", "system"):
        if not roles.get(role):
            continue
        name = roles[role][0]
        cells = sheet.columns[name]
        usual_shapes = set(map(_has_a_digit, islice(cells, max(start - 1000, 0), start)))
        for row, cell in enumerate(islice(cells, start, None), start):
            is_unlike = (
                name not in roles.get("output", ()) and _has_a_digit(cell) not in usual_shapes
            )
            if not _text(cell) or is_unlike:
                odd.add(row)
    for cells in sheet.columns.values():
        last_rows = enumerate(islice(cells, start, None), start)
        odd.update(row for row, cell in last_rows if _A_STATISTIC.fullmatch(_text(cell)))
    first = len(sheet)
    while first - 1 in odd:
        first -= 1
    return first


def _has_a_digit(cell: object) -> bool:
    """Return whether the cell has a digit. Most ids have one, and labels like "Total" do not."""
    return any(map(str.isdigit, _text(cell)))


def _sums_up(cells: Sequence[str], first: int, *, is_odd: bool) -> bool:
    """Return whether a cell from index `first` on is a statistic of the cells before `first`.

    A row that looks like an entry must match to many digits, as a rounded match may be chance.
    """
    above = [number_in(cell) for cell in cells[:first] if _is_a_number(cell)]
    if len(above) < 2 or (not is_odd and len(set(above)) < _LAST_ROWS):
        return False
    total = math.fsum(above)
    candidates = cells[first:] if is_odd else cells[first : first + 1]
    for cell in filter(_is_a_number, candidates):
        value = number_in(cell)
        decimals = len(cell.replace(",", ".").partition(".")[2])
        slack = max(0.5 * 10**-decimals, 1e-7 * abs(value))
        is_precise = abs(value) >= slack * 10**_PRECISE_DIGITS and value not in above
        is_the_total = abs(value) > max(map(abs, above)) and abs(value - total) <= slack
        is_distinctive = is_precise or (is_odd and (value % 0.5 != 0 or value not in above))
        statistics = _statistics(above) if is_odd else [total / len(above)]
        if is_the_total or (is_distinctive and any(abs(value - x) <= slack for x in statistics)):
            return True
    return False


def _statistics(values: Sequence[float]) -> Iterator[float]:
    yield math.fsum(values) / len(values)
    yield from (median(values), len(values), stdev(values), pstdev(values))


def _require_no_subtotals(sheet: Sheet, roles: Roles) -> None:
    """Raise InputError if a table of scores has rows of subtotals among its entries."""
    if "output" in roles:
        return
    for name in roles.get("id", ()):
        ids = [
            cell for cell in islice(sheet.columns[name], len(sheet) - 1) if isinstance(cell, str)
        ]
        sums = list(filter(_A_SUBTOTAL.match, ids))
        if sums and 4 * len(sums) < len(sheet):
            raise InputError(
                f"the row {quoted(sums[0])} seems to hold a sum, and not an entry. Remove such rows"
            )


def _require_no_word_among_numbers(sheet: Sheet, roles: Roles, start: int) -> None:
    for name in roles.get("id", ()):
        *ids, last = map(_text, sheet.columns[name])
        if (
            start > _LAST_ROWS
            and last.replace(" ", "").isalpha()
            and all(map(str.isdigit, ids[:start]))
        ):
            raise InputError(
                f"the last row has the id {quoted(last)} where the others have numbers, so it may "
                "be a summary. If it is one, remove the row"
            )


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


def _is_a_number(cell: object) -> bool:
    with suppress(InputError):
        return is_number(_text(cell)) and not math.isnan(number_in(_text(cell)))
    return False
