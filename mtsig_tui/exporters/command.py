"""The headless command that gives the same result as a comparison made in the app."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.paths import is_stream
from mtsig_tui.runs.model import Origin, ReadOptions, input_paths


def comparison_command(comparison: Comparison) -> list[str] | None:
    """None for a gate, and for runs that have no files or were read with different flags."""
    everyone = [origin for run in comparison.runs for origin in run.origins]
    origins = [origin for origin in everyone if origin]
    if comparison.gate or len(origins) < len(everyone) or any(map(is_stream, input_paths(origins))):
        return None
    verb = "significance" if comparison.settings.significance else "compare"
    for options in ({o.options for o in origins}, {o.patterns for o in origins}):
        if len(options) == 1 and (shared := options.pop()):
            flags = [*_read_flags(shared), *_setting_flags(comparison.settings)]
            return ["mtsig", verb, *map(argument_for, origins), *flags]
    return None


def table_command(
    table: MainTable, arguments: Sequence[str], options: ReadOptions, choices: Sequence[str]
) -> list[str]:
    """`choices` are the flags that chose its systems and test sets."""
    flags = [*_read_flags(options), *_setting_flags(table.settings)]
    return ["mtsig", "table", *arguments, *choices, *flags, *["--transpose"] * table.is_transposed]


def with_export(command: Sequence[str], path: Path) -> str:
    return shlex.join([*command, "--export", short(path)])


def argument_for(origin: Origin) -> str:
    name = "::".join(filter(None, [origin.given.system, origin.given.repeat]))
    return (
        (name and f"{name}=") + short(origin.file.path) + (f"::{origin.key}" if origin.key else "")
    )


def short(path: Path) -> str:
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
            yield from (flag, short(path))
    for name, path in options.scores:
        yield from ("--scores", f"{name}={short(path)}")
    if options.plain_text:
        yield "--plain-text"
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
