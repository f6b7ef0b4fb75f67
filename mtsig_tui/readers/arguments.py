"""What the user typed for a run: `PATH`, `PATTERN`, `NAME=…`, `NAME::REPEAT=…` or `FILE::KEY`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mtsig_tui.errors import InputError
from mtsig_tui.paths import exists, is_stream, split_key
from mtsig_tui.readers import patterns
from mtsig_tui.runs.labels import numbered
from mtsig_tui.runs.model import Coordinates, Texts


@dataclass(frozen=True)
class Target:
    """A file or folder, with what the user said about the runs in it."""

    path: Path
    given: Coordinates = Coordinates()
    key: str | None = None
    is_matched: bool = False  # By a pattern.

    def __str__(self) -> str:
        return str(self.path)


Argument = Path | Target  # As it was typed; or, from Python, with its name given apart.


def expand(arguments: Sequence[Argument]) -> list[list[Target]]:
    """Each argument's targets."""
    named = [(a.given, a.path) if isinstance(a, Target) else _split_name(a) for a in arguments]
    defaults = default_names([path for _, path in named])
    return [
        _targets(path, given, default)
        for (given, path), default in zip(named, defaults, strict=True)
    ]


def default_names(paths: Sequence[Path]) -> Texts:
    """For paths that each stand for one system: the parts that tell each from the others."""
    parts = [patterns.fixed_parts(path) for path in paths]
    names = []
    for ours in parts:
        distinct = [part for part in ours if not all(part in theirs for theirs in parts)]
        names.append("/".join(distinct or ours[-1:]) or "system")
    return numbered(names)


def _split_name(argument: Path) -> tuple[Coordinates, Path]:
    text = str(argument)
    cuts = [at for at, character in enumerate(text[:-1]) if character == "=" and at]
    if not cuts or _is_found(argument):
        return Coordinates(), argument
    # Both a name and a path may hold `=`, as in `lr=0.1`. A shell leaves `~` after it alone.
    splits = [(text[:at], Path(os.path.expanduser(text[at + 1 :]))) for at in cuts]  # noqa: PTH111
    name, path = next((split for split in splits if _is_found(split[1])), splits[0])
    if os.sep in name and not _is_found(path):  # As in `runs/lr=0.1/missing.txt`.
        return Coordinates(), argument
    system, _, repeat = name.partition("::")
    return Coordinates(system, repeat=repeat), path


def _is_found(path: Path) -> bool:
    with suppress(InputError):
        return bool(patterns.matches(split_key(path)[0]))
    return exists(path) or is_stream(path)


def _targets(argument: Path, given: Coordinates, default_name: str) -> list[Target]:
    path, key = split_key(argument)
    if not patterns.is_pattern(path):
        return [Target(path, given, key)]
    placeholders = patterns.placeholders_in(path)
    if given.system and "system" in placeholders:
        raise InputError(f"{given.system}={path}: name the system or use {{system}}, not both")
    if placeholders and "system" not in placeholders and not key:
        given = replace(given, system=given.system or default_name)
    return [Target(*match, key, is_matched=True) for match in patterns.matches(path, given)]
