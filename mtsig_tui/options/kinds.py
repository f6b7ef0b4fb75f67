"""The kinds of value that an option can have."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from mtsig_tui.phrases import listed, quoted, suggestion


class UnfitError(ValueError):
    """An option's value is invalid.

    The message is worded to follow the option's name, as in "must be a number, not 'x'".
    """


class Kind:
    """How an option's value is parsed, checked and written back. This base class takes text."""

    metavar = "NAME"
    annotation = "str"  # What a type checker lets Python callers pass.
    repeats = False  # Whether the flag may be given several times.

    def from_text(self, typed: Any) -> object:
        """Convert what was typed into the value that a Python caller would pass.

        For a flag that repeats, `typed` is a tuple of texts.
        """
        return typed

    def accept(self, value: Any) -> object:
        """Return the value in the form that mtsig keeps, or raise `UnfitError`.

        A value that this method has returned must be accepted again.
        """
        if isinstance(value, bool) or not isinstance(value, str | Real):
            raise UnfitError(f"must be text, not {quoted(value)}")
        return str(value)  # Systems are often named by a step or a learning rate.

    def to_text(self, value: Any) -> list[str]:
        """Return the value as command-line arguments, one for each use of the flag."""
        return [str(value)]

    def choices(self) -> Sequence[str]:
        return ()


class Text(Kind):
    def __init__(
        self, metavar: str = "NAME", usual_choices: Callable[[], Iterable[str]] = tuple
    ) -> None:
        self.metavar = metavar
        self.usual_choices = usual_choices  # A function, as the choices may be slow to find.

    def choices(self) -> Sequence[str]:
        return list(self.usual_choices())


class Rules(Text):
    """One name, or several rules of the form `WHERE=NAME`, kept joined as one string."""

    SEPARATOR = "; "
    annotation = "str | Mapping[str, str]"
    repeats = True

    def from_text(self, typed: str | Sequence[str]) -> object:
        text = typed if isinstance(typed, str) else self.SEPARATOR.join(typed)
        return text or None

    def accept(self, value: Any) -> object:
        if isinstance(value, Mapping):
            return self.from_text([f"{at}={name}".removeprefix("=") for at, name in value.items()])
        return super().accept(value)

    def to_text(self, value: Any) -> list[str]:
        return str(value).split(self.SEPARATOR)


class ScoreText(Text):
    """The text that a file has in place of a score. A Python caller may pass a number."""

    annotation = "str | float"


class Switch(Kind):
    """A boolean. Its flag takes no value, and reverses the default."""

    annotation = "bool"

    def accept(self, value: Any) -> bool:
        if isinstance(value, Iterable) or value not in (True, False):
            raise UnfitError(f"must be True or False, not {quoted(value)}")
        return bool(value)


class Whole(Kind):
    metavar = "N"
    annotation = "int"

    def __init__(self, least: int = 0, most: float = math.inf) -> None:
        self.least = least
        self.most = most

    def from_text(self, typed: str) -> object:
        with suppress(ValueError):
            return int(typed)
        return typed

    def accept(self, value: Any) -> int:
        if isinstance(value, Integral) and self.least <= int(value) <= self.most:
            return int(value)
        bounds = f"{self.least} or more"
        if self.most < math.inf:
            bounds = f"from {self.least} to {self.most:,}"
        raise UnfitError(f"must be a whole number, {bounds}, not {quoted(value)}")


class Number(Kind):
    annotation = "float"

    def __init__(self, metavar: str, fits: Callable[[float], bool], description: str) -> None:
        self.metavar = metavar
        self.fits = fits
        self.description = description  # The valid numbers, as in "between 0 and 1".

    def from_text(self, typed: str) -> object:
        with suppress(ValueError):
            return float(typed)
        return typed

    def accept(self, value: Any) -> float:
        if isinstance(value, Real) and self.fits(float(value)):
            return float(value)
        raise UnfitError(f"must be {self.description}, not {quoted(value)}")


class OneOf(Kind):
    def __init__(self, names: Iterable[str]) -> None:
        self._names = tuple(names)
        self.metavar = f"[{'|'.join(self._names)}]"
        self.annotation = f"Literal{[str(name) for name in self._names]}"

    def accept(self, value: Any) -> str:
        if isinstance(value, str) and value in self._names:
            return self._names[self._names.index(value)]  # The stored name may be an enum member.
        nearest = suggestion(str(value), map(str, self._names))
        raise UnfitError(f"must be one of {listed(self._names, 24)}, not {quoted(value)}{nearest}")

    def choices(self) -> Sequence[str]:
        return self._names


class FilePath(Kind):
    annotation = "File"

    def __init__(self, metavar: str = "FILE") -> None:
        self.metavar = metavar

    def accept(self, value: Any) -> Path:
        if not isinstance(value, str | os.PathLike):
            raise UnfitError(f"must be a path, not {quoted(value)}")
        return Path(os.path.expanduser(value))  # noqa: PTH111 (pathlib's raises on `~x`)

    def to_text(self, value: Path) -> list[str]:
        return [f"./{value}" if str(value).startswith("-") else str(value)]


class Several(Kind):
    """Any number of values of one kind. A Python caller may also pass a single value."""

    repeats = True

    def __init__(self, each: Kind) -> None:
        self.each = each
        self.metavar = each.metavar
        self.annotation = f"{each.annotation} | Iterable[{each.annotation}]"

    def accept(self, value: Any) -> tuple[object, ...]:
        if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
            value = [value]
        return tuple(map(self.each.accept, value))

    def to_text(self, value: Any) -> list[str]:
        return [text for item in value for text in self.each.to_text(item)]

    def choices(self) -> Sequence[str]:
        return self.each.choices()


class MetricName(Text):
    """A metric's name. A Python caller may pass the metric's function or object instead."""

    annotation = "AnyMetric"

    def accept(self, value: Any) -> str:
        return str(getattr(value, "__name__", None) or getattr(value, "name", value))


class Pairs(Kind):
    """`NAME=VALUE` pairs, in which a name may have several values. Python passes a dict."""

    repeats = True

    def __init__(self, metavar: str, name: Kind, each: Kind) -> None:
        self.metavar = metavar
        self._name = name
        self.each = each
        self.annotation = f"Mapping[str, {Several(each).annotation}]"

    def from_text(self, typed: Sequence[str]) -> object:
        pairs = [text.partition("=") for text in typed]
        for text, (name, _, value) in zip(typed, pairs, strict=True):
            if not (name and value):
                raise UnfitError(f"must be {self.metavar}, not {quoted(text)}")
        return tuple((name, value) for name, _, value in pairs)

    def accept(self, value: Any) -> tuple[tuple[object, object], ...]:
        pairs = value.items() if isinstance(value, Mapping) else value
        if not isinstance(pairs, Collection) or not all(map(_is_a_pair, pairs)):
            raise UnfitError(f"must be a dict, not {quoted(value)}")
        found: list[tuple[object, object]] = []
        for name, given in pairs:
            if not (items := Several(self.each).accept(given)):
                raise UnfitError(f"has nothing for {quoted(name)}")
            found += ((self._name.accept(name), item) for item in items)
        return tuple(found)

    def to_text(self, value: Any) -> list[str]:
        return [f"{name}={self.each.to_text(item)[0]}" for name, item in value]


def _is_a_pair(value: object) -> bool:
    return isinstance(value, tuple) and len(value) == 2


class ByName(Kind):
    """`NAME=VALUE` pairs, kept as a dict. A value without a name is for all, under the key ""."""

    repeats = True

    def __init__(self, metavar: str, each: Kind, *, needs_a_name: bool = False) -> None:
        self.metavar = metavar
        self._each = each
        self._needs_a_name = needs_a_name
        self.annotation = f"Mapping[str, {each.annotation}]"
        if not needs_a_name:
            self.annotation = f"{each.annotation} | {self.annotation}"

    def from_text(self, typed: Sequence[str]) -> object:
        pairs = (text.rpartition("=") for text in typed)
        return {name: self._each.from_text(value) for name, _, value in pairs}

    def accept(self, value: Any) -> dict[str, object]:
        by_name = value if isinstance(value, Mapping) else {"": value}
        if self._needs_a_name and "" in by_name:
            raise UnfitError(f"must be {self.metavar}, not {quoted(by_name[''])}")
        return {MetricName().accept(name): self._each.accept(x) for name, x in by_name.items()}

    def to_text(self, value: Any) -> list[str]:
        return [f"{name}={each}".removeprefix("=") for name, each in value.items()]


class OneOrByName(ByName):
    """Like `ByName`, except that a single value without a name is kept bare, not in a dict."""

    def accept(self, value: Any) -> Any:
        by_name = super().accept(value)
        if list(by_name) == [""]:
            return by_name[""]
        return by_name or None

    def to_text(self, value: Any) -> list[str]:
        return super().to_text(value if isinstance(value, Mapping) else {"": value})
