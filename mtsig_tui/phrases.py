"""Helpers that every layer uses to word messages and to match the names that users give."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option, joined


def counted(count: int, noun: str) -> str:
    """Return the count with its noun in the right number: `1 entry`, `1,200 entries`."""
    if count != 1:
        noun = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun}"


def listed(items: Iterable[str], most: int = 4, separator: str = ", ") -> str:
    """Join the items, cutting a long list after `most` of them: `a, b, c, d and 3 more`."""
    everything = list(items)
    if len(everything) <= most + 1:  # "and 1 more" would save nothing.
        return joined(everything, separator)
    shown = joined(everything[:most], separator)
    return joined([shown, f"and {len(everything) - most:,} more"])


def quoted(value: object) -> str:
    """Return the value's `repr`, cut short to fit a one-line message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:59]}…"


def natural_order(text: str) -> list[tuple[int, str]]:
    """Return a sort key that compares digits by value, so that 2 comes before 10."""
    key = []
    for position, part in enumerate(re.split(r"([0-9]+)", text)):
        if position % 2:  # The split puts the runs of digits at the odd positions.
            digits = part.lstrip("0")
            key.append((len(digits), digits))
        else:
            key.append((0, part))
    return key


def suggestion(given: str, choices: Iterable[str]) -> str:
    """Return ` (did you mean …?)` with the nearest choice, or "" if no choice is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(given.casefold(), by_folded, n=1)
    if not nearest:
        return ""
    return f" (did you mean {quoted(by_folded[nearest[0]])}?)"


def require_known(given: str, choices: Sequence[str], noun: str | Option) -> None:
    if given not in choices:
        nearest = suggestion(given, choices)
        known = listed(choices, most=24)
        raise InputError("unknown ", noun, f" {quoted(given)}{nearest}; choose from {known}")


def matches(name: str, patterns: str) -> bool:
    """Return whether the name matches any of the comma-separated patterns.

    A pattern may have the wildcards `*` and `?`. The pattern `en-de` also matches `en-de/news`.
    """
    alternatives = [patterns, *patterns.split(",")]  # A name may itself contain a comma.
    globs = [pattern.strip().replace("[", "[[]") for pattern in alternatives]
    parent = name.rpartition("/")[0]
    for candidate in (name, parent):
        if candidate and any(fnmatchcase(candidate, glob) for glob in globs):
            return True
    return False


def loosely(name: str) -> str:
    """Normalise a field's name for comparison, so that `Doc ID` and `doc_id` are equal."""
    return re.sub(r"[\s_-]+", "", name.lower())


def field_called(wanted: str, fields: Iterable[str]) -> str | None:
    """Return the field named `wanted`, ignoring case, spaces, `-` and `_`; or None."""
    alike = [name for name in fields if loosely(name) == loosely(wanted)]
    exact = [name for name in alike if name.lower() == wanted.strip().lower()]
    return next(iter(exact or alike), None)
