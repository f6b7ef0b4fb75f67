"""Deciding whether a table's column holds scores, and reading them without guessing."""

import re
from collections.abc import Sequence

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted
from mtsig_tui.runs.values import as_score, convert_column, wrong_type

MISSING = frozenset(
    {"", "-", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "inf", "-inf"}
)
BOOLEANS = {"true": True, "false": False, "yes": True, "no": False}

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[+-]?[0-9]+)?")
_DECORATED_NUMBER = re.compile(r"[+-]?[0-9]+(?:[.,'\s][0-9]{3})*(?:[.,][0-9]+)?\s?%?")
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def read_scores(name: str, cells: Sequence[object], delimiter: str) -> tuple[float, ...] | None:
    """A column's numbers, or None if it holds text. A stray word among numbers is an error."""
    tidy = [_tidy(cell) for cell in cells]
    filled = [cell for cell in tidy if cell is not None]
    if filled and all(cell in ("true", "false") for cell in filled):
        tidy = [cell and cell == "true" for cell in tidy]
    elif 2 * sum(map(_looks_numeric, filled)) <= len(filled):
        return None
    numbers = [cell for cell in filled if isinstance(cell, str) and _NUMBER.fullmatch(cell)]
    _require_one_reading(name, numbers, delimiter)
    return convert_column(name, tidy, _as_number, row="row")


def _tidy(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = cell.strip().lower().replace("−", "-")
    return None if text in MISSING else text


def _looks_numeric(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(_NUMBER.fullmatch(cell) or _DECORATED_NUMBER.fullmatch(cell))
    return isinstance(cell, int | float)


def _as_number(cell: object) -> float:
    if not isinstance(cell, str):
        return as_score(cell)
    if not _NUMBER.fullmatch(cell):
        raise wrong_type(cell, "a plain number or empty")
    return as_score(float(cell.replace(",", ".")))


def _require_one_reading(name: str, numbers: Sequence[str], delimiter: str) -> None:
    commas = [number for number in numbers if "," in number]
    points = [number for number in numbers if "." in number]
    if commas and points:
        raise InputError(
            f"column {quoted(name)} mixes decimal commas ({commas[0]}) and points ({points[0]}); "
            "write its numbers one way, without thousands separators"
        )
    # Files with semicolons come from locales that write 1,5 for one and a half.
    unusual = points if delimiter == ";" else commas
    if unusual and all(map(_COULD_BE_THOUSANDS.fullmatch, unusual)):
        raise InputError(
            f"column {quoted(name)}: {unusual[0]} could be a decimal or have a thousands "
            f"separator; write decimals with a {'comma' if delimiter == ';' else 'point'}, "
            "and no separators"
        )
