"""The headless command that gives the same result as a comparison made in the app."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

from mtsig_tui.analysis.result import Comparison, Result
from mtsig_tui.analysis.settings import Settings, Style
from mtsig_tui.data.model import Provenance, ReadOptions, input_paths
from mtsig_tui.metrics.scorer import ScorerOptions
from mtsig_tui.metrics.specs import Scorers
from mtsig_tui.paths import is_stream


def command_for(
    result: Result, scorers: Scorers, models: ScorerOptions, arguments: Sequence[str] | None
) -> list[str] | None:
    """A table needs the `arguments` that name its runs. None where no command would do."""
    settings = result.settings
    specs = {scorer.name: scorer.spec for scorer in scorers.values()}
    metrics = tuple(specs.get(name, name) for name in settings.metrics)
    if result.is_table:
        verb = "table"
    else:
        verb = "significance" if settings.significance else "compare"
        arguments = _arguments(result.lead)
    if result.is_gated or not (arguments and all(metrics)):
        return None
    flags = [*_setting_flags(replace(settings, metrics=metrics)), *_setting_flags(models)]
    return ["mtsig", verb, *arguments, *flags, *["--transpose"] * result.is_transposed]


def _arguments(comparison: Comparison) -> list[str] | None:
    """None for runs that have no files, or were read with different flags."""
    everyone = [provenance for run in comparison.systems for provenance in run.provenances]
    provenances = [provenance for provenance in everyone if provenance]
    if len(provenances) < len(everyone) or any(map(is_stream, input_paths(provenances))):
        return None
    for options in ({o.options for o in provenances}, {o.patterns for o in provenances}):
        if len(options) == 1 and (shared := options.pop()):
            return [*map(argument_for, provenances), *read_flags(shared)]
    return None


def with_export(command: Sequence[str], style: Style, path: Path) -> str:
    return shlex.join([*command, *_setting_flags(style), "--export", short(path)])


def argument_for(provenance: Provenance) -> str:
    name = "::".join(filter(None, [provenance.given.system, provenance.given.repeat]))
    return (
        (name and f"{name}=")
        + short(provenance.file.path)
        + (f"::{provenance.key}" if provenance.key else "")
    )


def short(path: Path) -> str:
    """Relative to the working folder, where that is shorter."""
    try:
        text = min(str(path), os.path.relpath(path), key=len)
    except ValueError:  # Another drive.
        text = str(path)
    return f"./{text}" if text.startswith("-") else text


def read_flags(options: ReadOptions) -> Iterator[str]:
    files = [("--ref", path) for path in options.references]
    for flag, path in (*files, ("--source", options.source), ("--docs", options.documents)):
        if path:
            yield from (flag, short(path))
    for name, path in options.scores:
        yield from ("--scores", f"{name}={short(path)}")
    for path in options.ratings:
        yield from ("--ratings", short(path))
    if options.plain_text:
        yield "--plain-text"
    if options.encoding:
        yield from ("--encoding", options.encoding)
    for role, name in options.columns:
        yield from ("--column", f"{role}={name}")


def _setting_flags(settings: Settings | ScorerOptions | Style) -> Iterator[str]:
    for field in fields(settings):
        value = getattr(settings, field.name)
        if isinstance(value, Mapping):
            value = tuple(f"{name}={each}".removeprefix("=") for name, each in value.items())
        if value == field.default or field.name == "significance":
            continue
        flag = "--metric" if field.name == "metrics" else f"--{field.name.replace('_', '-')}"
        for item in value if isinstance(value, tuple) else [value]:
            yield from [flag] if item is True else [flag, str(item)]
