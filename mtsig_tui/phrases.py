"""Small pieces of English that messages in every layer share."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """`1 entry`, `1,200 entries`."""
    if count != 1:
        noun = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun}"


def listed(items: Iterable[str], most: int = 4, separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    everything = list(items)
    shown = separator.join(everything[:most])
    return shown if len(everything) <= most else f"{shown} and {len(everything) - most:,} more"


def quoted(value: object) -> str:
    """A user's value, short enough for a one-line message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:59]}…"
