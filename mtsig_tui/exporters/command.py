"""The headless command that gives the same result as a comparison made in the app."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.runs.model import ReadOptions


def headless_command(comparison: Comparison, export: Path) -> str | None:
    """None for a gate, and for runs that have no files or were read with different flags."""
    origins = [run.origin for run in comparison.runs if run.origin]
    if comparison.gate or len(origins) < len(comparison.runs):
        return None
    if len({origin.options for origin in origins}) > 1:
        return None
    verb = "significance" if comparison.settings.significance else "compare"
    paths = [
        _short(origin.file.path) + (f"::{origin.key}" if origin.key else "") for origin in origins
    ]
    flags = [*_read_flags(origins[0].options), *_setting_flags(comparison.settings)]
    return shlex.join(["mtsig", verb, *paths, *flags, "--export", _short(export)])


def _short(path: Path) -> str:
    """Relative to the working folder, where that is shorter."""
    try:
        text = min(str(path), os.path.relpath(path), key=len)
    except ValueError:  # Another drive.
        text = str(path)
    return f"./{text}" if text.startswith("-") else text


def _read_flags(options: ReadOptions) -> Iterator[str]:
    files = [("--ref", path) for path in options.references]
    for flag, path in (*files, ("--source", options.source), ("--docs", options.documents)):
        if path:
            yield from (flag, _short(path))
    if options.encoding:
        yield from ("--encoding", options.encoding)
    for role, name in options.columns:
        yield from ("--column", f"{role}={name}")


def _setting_flags(settings: Settings) -> Iterator[str]:
    for field in fields(settings):
        value = getattr(settings, field.name)
        if value == field.default or field.name == "significance":
            continue
        flag = "--metric" if field.name == "metrics" else f"--{field.name.replace('_', '-')}"
        for item in value if isinstance(value, tuple) else [value]:
            yield from [flag] if item is True else [flag, str(item)]
