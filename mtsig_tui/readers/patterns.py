"""Paths with `{system}`, `{set}`, `{repeat}` and `*`, and what they match."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mtsig_tui.errors import InputError
from mtsig_tui.paths import exists
from mtsig_tui.phrases import listed, natural_order, suggestion
from mtsig_tui.runs.model import Coordinates

PLACEHOLDERS = {"{system}": "system", "{set}": "test_set", "{repeat}": "repeat"}

_WILDCARD = re.compile(r"(\{[A-Za-z_]\w*\}|\*+)")
# Where a name could be split in two ways, the system takes the most: `GPT-3.5` has a dot.
_EXPRESSIONS = {"system": ".+", "test_set": ".+?", "repeat": ".+?"}

Match = tuple[Path, Coordinates]


def is_pattern(path: Path) -> bool:
    """A path that exists is never a pattern, whatever its name."""
    return bool(_WILDCARD.search(str(path))) and not exists(path)


def placeholders_in(pattern: Path) -> set[str]:
    """The coordinates that the pattern names."""
    found = [token for token in _WILDCARD.findall(str(pattern)) if not token.startswith("*")]
    for token in found:
        if token not in PLACEHOLDERS:
            raise InputError(
                f"{pattern}: unknown placeholder {token}{suggestion(token, PLACEHOLDERS)}; "
                f"there are {', '.join(PLACEHOLDERS)} and *"
            )
    return {PLACEHOLDERS[token] for token in found}


def matches(pattern: Path, known: Coordinates = Coordinates()) -> list[Match]:
    """In natural order. A placeholder that `known` fills matches only that text."""
    placeholders_in(pattern)
    found = [(Path(), known)]
    for part in Path(os.path.expanduser(pattern)).parts:  # noqa: PTH111 (never raises)
        deeper = [match for folder, place in found for match in _children(folder, part, place)]
        if not deeper:
            folders = listed((str(folder) for folder, _ in found), 3)
            wanted = filled(Path(part), found[0][1]) if len(found) == 1 else part
            raise InputError(f"{pattern} matches nothing: there is no {wanted} in {folders}")
        found = deeper
    return found


def filled(pattern: Path, known: Coordinates) -> Path:
    """With the placeholders that `known` has a value for filled in."""

    def fill(token: re.Match[str]) -> str:
        return getattr(known, PLACEHOLDERS.get(token[0], ""), "") or token[0]

    return Path(_WILDCARD.sub(fill, str(pattern)))


def fixed_parts(pattern: Path) -> list[str]:
    """What is left of each folder's and the file's name without the wildcards."""
    parts = (_WILDCARD.sub("", part.removesuffix(".txt")).strip("._- ") for part in pattern.parts)
    return [part for part in parts if part.strip(os.sep)]


def _children(folder: Path, part: str, known: Coordinates) -> Iterator[Match]:
    literal = filled(Path(part), known)
    if not _WILDCARD.search(part) or exists(folder / literal):
        if exists(folder / literal):
            yield folder / literal, known
        return
    expression = _expression(part, known)
    with suppress(OSError, ValueError):  # A file where a folder was expected matches nothing.
        for name in sorted(os.listdir(folder), key=natural_order):  # noqa: PTH208
            is_hidden = name.startswith(".") and not part.startswith(".")
            if not is_hidden and (match := expression.fullmatch(name)):
                yield folder / name, replace(known, **match.groupdict())


def _expression(part: str, known: Coordinates) -> re.Pattern[str]:
    pieces, seen = [], set()
    for token in _WILDCARD.split(part):
        name = PLACEHOLDERS.get(token)
        if name is None:
            pieces.append(".*?" if token.startswith("*") else re.escape(token))
        elif value := getattr(known, name):
            pieces.append(re.escape(value))
        else:
            pieces.append(f"(?P={name})" if name in seen else f"(?P<{name}>{_EXPRESSIONS[name]})")
            seen.add(name)
    return re.compile("".join(pieces), re.DOTALL)
