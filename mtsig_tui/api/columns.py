"""Checks and converts the lists, arrays and pandas columns that callers pass."""

import math
import os
from collections.abc import Iterable, Mapping, Set
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from mtsig_tui.data.model import Texts, present, require_entry_count
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io.patterns import is_pattern
from mtsig_tui.paths import exists, split_key
from mtsig_tui.phrases import counted, quoted

Numbers = list[float]
_HIGHEST_RATING = 100


def as_path(value: object) -> Path | None:
    """Return a string or a path-like value as a `Path`, and None for any other value.

    Raise `InputError` for a string that is neither an existing path nor a pattern.
    """
    if not isinstance(value, str | PathLike):
        return None
    path = Path(os.path.expanduser(value))  # noqa: PTH111
    named = split_key(path)[0]
    if isinstance(value, str) and not (value and (exists(named) or is_pattern(named))):
        raise InputError(
            f"{quoted(value)} is one string, and no file has that name; pass a list with an item "
            "for each entry, or a path"
        )
    return path


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


class Columns:
    """A reader of one test set's columns, which checks that their pandas indexes agree.

    Columns are lined up by position, so different indexes could pair the wrong rows.
    """

    def __init__(self) -> None:
        self._first_index: tuple[str, Any] | None = None

    def items(self, name: str, value: Any) -> list[Any]:
        """Return a column as a list of plain Python values; a DataFrame as a list of columns."""
        if is_frame(value):
            return [self.items(name, column) for _, column in value.items()]
        if isinstance(value, Set) or not _is_nested(value):
            kind = "one string" if isinstance(value, str) else f"of type {type(value).__name__}"
            raise InputError(f"expected a list with an item for each entry, but this is {kind}")
        self.check_index(name, value)
        given = value.tolist() if hasattr(value, "tolist") else value
        found = [self.items(name, each) if _is_nested(each) else _plain(each) for each in given]
        require_entry_count(len(found))
        return found

    def check_index(self, name: str, value: Any) -> None:
        if not hasattr(value, "iloc"):
            return
        if self._first_index is None:
            self._first_index = (name, value.index)
        first, index = self._first_index
        if len(index) == len(value.index) and list(map(str, index)) != list(map(str, value.index)):
            raise InputError(
                f"its pandas index differs from that of {first}, so their rows may not be the "
                "same entries; align them, or pass .tolist() if they are in the same order"
            )


def repeats_in(items: list[Any], n_entries: int | None) -> list[list[Any]]:
    """Split what was passed for one system into a list of entries for each repeat.

    `n_entries` is the number of entries, or None if there are no references to count. Raise
    `InputError` if the items look like token ids, or like a list of words for each entry.
    """
    if not items:
        raise InputError("there are no entries")
    is_nested = all(isinstance(item, list) for item in items)
    repeats = items if is_nested else [items]
    sizes = set(map(len, repeats))
    is_by_entry = is_nested and (len(items) == n_entries or len(items) > min(sizes))
    are_integers = all(type(value) is int for repeat in repeats for value in repeat) and any(sizes)
    is_unlike_scores = n_entries or is_by_entry or len(sizes) > 1
    if are_integers and (
        is_unlike_scores or (is_nested and max(map(max, items)) > _HIGHEST_RATING)
    ):
        raise InputError(
            "these look like token ids; decode them to text first. If they are scores, pass "
            "them as floats"
        )
    if is_by_entry and sizes != {n_entries}:
        raise InputError(
            "each entry is a list. Join its words into a string; or, for repeats, pass one list "
            "of all the entries for each repeat"
        )
    return repeats


def outputs_or_scores(items: list[Any]) -> Texts | Numbers:
    if any(isinstance(item, str | bytes) for item in items):
        return texts(items)
    return numbers(items)


def texts(items: Iterable[Any]) -> Texts:
    found = tuple(items)
    for position, item in enumerate(found):
        if not isinstance(item, str):
            hint = '; use "" for a blank text' if is_missing(item) else ""
            raise InputError(f"the item at position {position} is {quoted(item)}, not text{hint}")
    # Texts from `readlines` still have their line endings, and perhaps a byte-order mark.
    lines = [text.rstrip("\r\n") for text in found]
    if lines:
        lines[0] = lines[0].removeprefix("\ufeff")
    return tuple(lines)


def numbers(items: list[Any]) -> Numbers:
    """Return the items as floats, with NaN for an entry that has no score (None or NaN)."""
    for position, item in enumerate(items):
        if not (is_missing(item) or (isinstance(item, int | float) and abs(item) < 1e100)):
            raise InputError(
                f"the item at position {position} is {quoted(item)}, not text or a score"
            )
    if all(map(is_missing, items)):
        raise InputError("every item of the list is None or NaN. Pass the texts or the scores")
    return [math.nan if is_missing(item) else float(item) for item in items]


def labels(items: list[Any]) -> Texts:
    return texts(str(item) if isinstance(item, Integral) else item for item in items)


def references_by_entry(items: list[Any], n_entries: int | None) -> tuple[Texts, ...]:
    """Return each entry's references, from a list of texts or a list of lists.

    There may be a list for each reference, as in sacreBLEU, or for each entry, as in Hugging Face.
    """
    if not any(isinstance(item, list) for item in items):
        return tuple(present([text]) for text in texts(items))
    rows = []
    for position, item in enumerate(items):
        with naming(f"list {position}"):  # In both conventions, None is an absent reference.
            given = item if isinstance(item, list) else [item]
            rows.append(texts("" if is_missing(text) else text for text in given))
    sizes = sorted(set(map(len, rows)))
    if not n_entries:
        n_entries = len(rows) if len(sizes) > 1 else max(len(rows), sizes[0])
    readings = []
    if len(rows) == n_entries:
        readings.append(rows)
    if sizes == [n_entries]:
        readings.append(list(zip(*rows, strict=True)))
    if not readings:
        size_range = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else str(sizes[0])
        raise InputError(
            f"{counted(len(rows), 'list')} of {size_range} "
            f"texts cannot be the references of {counted(n_entries, 'entry')}. Pass one "
            "reference for each entry"
        )
    if readings[0] != readings[-1]:
        raise InputError(
            "there are as many lists as entries, and each is as long, so a list could be one "
            "entry's references or one reference's entries. Pass a DataFrame with a column for "
            "each reference, or add None to each entry's list"
        )
    return tuple(map(present, readings[0]))


def is_missing(item: object) -> bool:
    return item is None or type(item).__name__ in ("NAType", "NaTType") or item != item


def _is_nested(item: object) -> bool:
    is_scalar = isinstance(item, str | bytes | Mapping) or getattr(item, "ndim", 1) == 0
    return isinstance(item, Iterable) and not is_scalar


def _plain(item: Any) -> Any:
    return item.item() if getattr(item, "ndim", 1) == 0 else item
