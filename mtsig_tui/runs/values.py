"""Checks on single values of parsed JSON, shared by the readers."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from mtsig_tui import limits
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted
from mtsig_tui.runs.model import JsonObject, Texts, present

_T = TypeVar("_T")


def convert_column(
    name: str, values: Iterable[object], convert: Callable[[object], _T], row: str = "entry"
) -> tuple[_T, ...]:
    """Convert every value, and say which one could not be."""
    converted: list[_T] = []
    try:
        for value in values:
            converted.append(convert(value))  # noqa: PERF401 (the length locates a failure)
    except InputError as error:
        raise InputError(f"{row} {len(converted) + 1}: {quoted(name)} {error}") from None
    return tuple(converted)


def wrong_type(value: object, expected: str) -> InputError:
    return InputError(f"must be {expected}, not {quoted(value)}")


def as_text(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise wrong_type(value, "text")
    return value


def as_references(value: object) -> Texts:
    return present([as_text(text) for text in (value if isinstance(value, list) else [value])])


def as_label(value: object) -> str:
    """A category, such as a domain or a difficulty: text, or a number written as text."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return str(value) if isinstance(value, int) else as_text(value).strip()


def as_id(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        raise wrong_type(value, "text or an integer")
    if isinstance(value, float) and not value.is_integer():
        raise wrong_type(value, "text or an integer")
    if not (text := as_label(value)):
        raise InputError("is missing")
    return text


def as_error(value: object) -> str:
    if isinstance(value, bool):
        return "error" if value else ""
    return as_text(value).strip()


def as_flag(value: object) -> bool | None:
    if value is None:
        return None
    if value not in (True, False):
        raise wrong_type(value, "true or false")
    return bool(value)


def as_score(value: object) -> float:
    """A finite number, or NaN where there is none."""
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return math.nan
    if not isinstance(value, int | float):
        raise wrong_type(value, "a number")
    if abs(value) > limits.MAX_SCORE:
        raise InputError(f"is over the limit of {limits.MAX_SCORE:g}")
    return float(value)


def as_object(value: object) -> JsonObject:
    if value is None:
        return {}
    if not isinstance(value, dict | Mapping):
        raise wrong_type(value, "an object")
    return value


def member(parent: JsonObject, key: str, convert: Callable[[object], _T]) -> _T:
    try:
        return convert(parent.get(key))
    except InputError as error:
        raise InputError(f"{quoted(key)} {error}") from None


def line_numbers(count: int) -> Texts:
    """The ids of entries that have none of their own."""
    return tuple(map(str, range(1, count + 1)))
