"""Building dataclasses from parsed JSON that nobody has vouched for."""

import math
from collections.abc import Mapping
from dataclasses import fields
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from mtsig_tui import limits
from mtsig_tui.phrases import quoted

_T = TypeVar("_T")


def build(kind: type[_T], data: Mapping[str, Any], **ready: object) -> _T:
    """Fill the fields that are not `ready` from `data`, ignoring keys that `kind` lacks."""
    values = {
        name: checked(hint, data[name])
        for name, hint in _hints(cast("type", kind)).items()
        if name in data and name not in ready
    }
    return kind(**values, **ready)


def checked(hint: Any, value: Any) -> Any:
    """`value` as the type `hint`, or a TypeError."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):  # Always `X | None`.
        return None if value is None else checked(arguments[0], value)
    if origin is tuple and isinstance(value, list):
        return tuple(checked(arguments[0], item) for item in value)
    if origin is Literal and value in arguments:
        return value
    if origin is None and issubclass(hint, Enum):
        return hint(value)
    if hint is float and type(value) in (int, float):
        if math.isfinite(value) and abs(value) <= 4 * limits.MAX_SCORE:
            return float(value)
    elif type(value) is hint:
        return value
    raise TypeError(f"unexpected value {quoted(value)}")


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}
