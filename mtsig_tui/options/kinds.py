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
    """Its message goes on from the option's name: "must be a number, not 'x'"."""


class Kind:
    """By default, a piece of text."""

    metavar = "NAME"
    annotation = "str"  # What a type checker lets Python callers pass.
    repeats = False  # Its flag may be given many times.

    def from_text(self, typed: Any) -> object:
        """What Python would pass, given what was typed: for a flag that repeats, a tuple."""
        return typed

    def accept(self, value: Any) -> object:
        """The value as mtsig keeps it. One that has been accepted is accepted again."""
        if isinstance(value, bool) or not isinstance(value, str | Real):
            raise UnfitError(f"must be text, not {quoted(value)}")
        return str(value)  # Systems are often named by a step or a learning rate.

    def to_text(self, value: Any) -> list[str]:
        """What follows each of its flags on a command line."""
        return [str(value)]

    def choices(self) -> Sequence[str]:
        return ()


class Text(Kind):
    def __init__(
        self, metavar: str = "NAME", usual_choices: Callable[[], Iterable[str]] = tuple
    ) -> None:
        self.metavar = metavar
        self.usual_choices = usual_choices  # A function, as they may be slow to find.

    def choices(self) -> Sequence[str]:
        return list(self.usual_choices())


class Rules(Text):
    """A name; or several, each as `WHERE=NAME`. They are kept as one text."""

    SEPARATOR = "; "
    annotation = "str | Mapping[str, str]"
    repeats = True

    def from_text(self, typed: str | Sequence[str]) -> object:
        return (typed if isinstance(typed, str) else self.SEPARATOR.join(typed)) or None

    def accept(self, value: Any) -> object:
        if isinstance(value, Mapping):
            return self.from_text([f"{at}={name}".removeprefix("=") for at, name in value.items()])
        return super().accept(value)

    def to_text(self, value: Any) -> list[str]:
        return str(value).split(self.SEPARATOR)


class ScoreText(Text):
    """What a file has in a score's place, which Python may pass as a number."""

    annotation = "str | float"


class Switch(Kind):
    """Its flag stands alone, and reverses the default."""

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
        self.description = description  # Of those that fit, as in "between 0 and 1".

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
            return self._names[self._names.index(value)]  # They may be an enum's members.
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
    """Any number of values, of which Python may also pass just one."""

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
    """Python may name a metric by its function or its object."""

    annotation = "AnyMetric"

    def accept(self, value: Any) -> str:
        return str(getattr(value, "__name__", None) or getattr(value, "name", value))


class Pairs(Kind):
    """`NAME=VALUE`, where one name may have several values. Python passes a dict."""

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
    """`NAME=VALUE`, kept as a dict. Where the name may be left out, "" stands for every name."""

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
    """As `ByName`, but a value that has no name and no company is kept by itself."""

    def accept(self, value: Any) -> Any:
        by_name = super().accept(value)
        return by_name[""] if list(by_name) == [""] else by_name or None

    def to_text(self, value: Any) -> list[str]:
        return super().to_text(value if isinstance(value, Mapping) else {"": value})
