"""Numbers, as people and programs write them in a table's cells."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from mtsig_tui.data.values import as_score, converted, wrong_type
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted

MISSING = frozenset(
    {"", "-", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "inf", "-inf"}
)


BOOLEANS = {"true": True, "false": False, "yes": True, "no": False}


_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[+-]?[0-9]+)?")


_DECORATED_NUMBER = re.compile(r"[+-]?[0-9]+(?:[.,'\s][0-9]{3})*(?:[.,][0-9]+)?\s?%?")


_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def read_scores(name: str, cells: Collection[object], delimiter: str) -> Sequence[float] | None:
    """Return a column's numbers, or None if it holds text.

    Raise InputError for a stray word among numbers. A column of true and false gives 1 and 0.
    """
    kinds: Counter[str] = Counter()
    # An example of each decimal mark, if possible one where it cannot be a thousands separator.
    examples: dict[str, str] = {}
    for cell in map(_tidy, cells):
        if cell is None:
            continue
        if isinstance(cell, str) and _NUMBER.fullmatch(cell):
            kinds["number"] += 1
            mark = next((mark for mark in ",." if mark in cell), None)
            if mark and (mark not in examples or _COULD_BE_THOUSANDS.fullmatch(examples[mark])):
                examples[mark] = cell
        elif _looks_numeric(cell):
            kinds["number"] += 1
        elif cell in ("true", "false"):
            kinds["flag"] += 1
        else:
            kinds["text"] += 1
    if set(kinds) == {"flag"}:
        return array(
            "d", (math.nan if cell is None else cell == "true" for cell in map(_tidy, cells))
        )
    if 2 * kinds["number"] <= kinds.total():
        return None
    _require_clear_decimals(name, examples, delimiter)
    return array("d", converted(name, map(_tidy, cells), as_number, row="row"))


def number_in(text: str) -> float:
    """Return the number in the text, or NaN if the text means a missing value, as `n/a` does."""
    return as_number(_tidy(text))


def is_number(text: str) -> bool:
    """Return whether the text is a number or means a missing value, as `n/a` does."""
    cell = _tidy(text)
    return cell is None or bool(_NUMBER.fullmatch(str(cell)))


def _tidy(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = cell.strip().lower().replace("−", "-")
    return None if text in MISSING else text


def _looks_numeric(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(_NUMBER.fullmatch(cell) or _DECORATED_NUMBER.fullmatch(cell))
    return isinstance(cell, int | float)


def as_number(cell: object) -> float:
    if not isinstance(cell, str):
        return as_score(cell)
    if not _NUMBER.fullmatch(cell):
        raise wrong_type(cell, "a plain number or empty")
    return as_score(float(cell.replace(",", ".")))


def _require_clear_decimals(name: str, examples: Mapping[str, str], delimiter: str) -> None:
    """Raise InputError if a column's decimal marks are mixed, or could be thousands separators."""
    if len(examples) > 1:
        raise InputError(
            f"column {quoted(name)} mixes decimal commas ({examples[',']}) and points "
            f"({examples['.']}); "
            "write its numbers one way, without thousands separators"
        )
    # Files with semicolons come from locales that write 1,5 for one and a half.
    unusual = examples.get("." if delimiter == ";" else ",", "")
    if _COULD_BE_THOUSANDS.fullmatch(unusual):
        raise InputError(
            f"column {quoted(name)}: {unusual} could be a decimal or have a thousands "
            f"separator; write decimals with a {'comma' if delimiter == ';' else 'point'}, "
            "and no separators"
        )


def without_missing(cells: Collection[object], missing: Collection[str]) -> Collection[object]:
    """Return the cells with None in place of each value that is listed in `missing`."""
    if not missing:
        return cells

    def meaning(cell: object) -> object:
        tidy = _tidy(str(cell))
        return number_in(str(cell)) if tidy and is_number(str(cell)) else tidy

    marks = set(map(meaning, missing))
    return [None if meaning(cell) in marks else cell for cell in cells]
