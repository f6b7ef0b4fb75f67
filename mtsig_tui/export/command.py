"""The headless command that gives the same result as a comparison made in the app."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.data.model import Provenance, input_paths
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.declaring import Group, declared_in
from mtsig_tui.options.kinds import Switch
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.showing import Style
from mtsig_tui.paths import is_stream
from mtsig_tui.records import replace


def command_for(
    result: Analysis, options: Options, arguments: Sequence[str] | None
) -> list[str] | None:
    """Return the words of the command that reproduces the result, or None if no command can.

    For a table, `arguments` must name its runs. Other results ignore `arguments`.
    """
    settings = result.asked_settings
    specs = {scorer.name: scorer.spec for scorer in options.scorers.values()}
    metrics = tuple(specs.get(name, name) for name in settings.metrics)
    if result.shape is Shape.ONE_RUN:
        return None
    if result.shape is Shape.TABLE:
        verb = "table"
    else:
        verb = "significance" if settings.significance else "compare"
        arguments = _arguments(result.only)
    if result.is_gated or not (arguments and all(metrics)):
        return None
    models = replace(options.models, cache=True)
    return [
        "mtsig",
        verb,
        *arguments,
        *flags_of(replace(settings, metrics=metrics)),
        *flags_of(models),
    ]


def _arguments(comparison: Comparison) -> list[str] | None:
    """Return the arguments that name the runs' files, and the flags for reading them.

    Return None if a run has no file to read again, or if the runs were read with different flags.
    """
    everyone = [provenance for run in comparison.systems for provenance in run.provenances]
    provenances = [provenance for provenance in everyone if provenance]
    if len(provenances) < len(everyone) or any(map(is_stream, input_paths(provenances))):
        return None
    as_read = {provenance.options for provenance in provenances}
    as_typed = {provenance.patterns for provenance in provenances}
    for options in (as_read, as_typed):
        if len(options) == 1 and (shared := options.pop()):
            return [*map(argument_for, provenances), *read_flags(shared)]
    return None


def with_export(command: Sequence[str], style: Style, path: Path) -> str:
    return shlex.join([*command, *flags_of(style), "--export", short(path)])


def argument_for(provenance: Provenance) -> str:
    name = "::".join(filter(None, [provenance.given.system, provenance.given.repeat]))
    prefix = f"{name}=" if name else ""
    suffix = f"::{provenance.key}" if provenance.key else ""
    return prefix + short(provenance.file.path) + suffix


def short(path: Path) -> str:
    """Return the path as an argument, relative to the working folder if that is shorter."""
    try:
        text = min(str(path), os.path.relpath(path), key=len)
    except ValueError:  # On Windows, a path on another drive has no relative form.
        text = str(path)
    return f"./{text}" if text.startswith("-") else text


def read_flags(options: ReadOptions) -> list[str]:
    return flags_of(options.with_paths(lambda path: Path(short(path))))


def flags_of(group: Group) -> list[str]:
    """Return the command-line words for the group's options that differ from their defaults."""
    words = []
    for declared in declared_in(type(group)):
        value = getattr(group, declared.name)
        if value == declared.default or declared.topic is None:
            continue
        if isinstance(declared.kind, Switch):
            words.append(f"--{declared.flag}")
        else:
            for text in declared.kind.to_text(value):
                words += [f"--{declared.flag}", text]
    return words
