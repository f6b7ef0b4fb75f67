"""Merges a command's paths and options with those of an `mtsig.toml`."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from mtsig_tui.errors import InputError
from mtsig_tui.options.chosen import DECLARED, Options
from mtsig_tui.options.settings_file import Config, read_config
from mtsig_tui.paths import real_path
from mtsig_tui.records import replace

Paths = tuple[Path, ...]


def configured(
    paths: Paths, flags: Mapping[str, object], file: Path, *, is_trusted: bool
) -> tuple[Paths, Options]:
    """Return the paths and the options, after merging in the settings file `file`.

    Flags override the file, and so do runs that are named along with `--config`. An untrusted file
    contributes only its harmless settings.
    """
    allowed = {flag: declared for flag, declared in DECLARED.items() if declared.topic}
    config = read_config(file, allowed)
    if not (paths and is_trusted):
        paths = config.runs
    if is_trusted:
        return paths, _options(config, config.values, flags)
    options = _options(config, config.harmless, flags)
    if any(scorer.is_metered for scorer in options.scorers.values()):
        _require_files_in_the_folder(config, flags)
    if config.held_back:
        options = replace(options, trusting=partial(_options, config, config.values, flags))
    return paths, options


def _require_files_in_the_folder(config: Config, flags: Mapping[str, object]) -> None:
    """Raise `InputError` if the settings file names runs or texts outside its own folder.

    An untrusted file must not choose which of the user's files are sent to the LLM judge.
    """
    values = {name: value for name, value in config.harmless.items() if name not in flags}
    texts = Options.of({name: values.get(name) for name in ("references", "source")}).read
    folder = real_path(config.path.parent)
    for path in (*map(_without_name, config.runs), *texts.set_files):
        if not real_path(path).is_relative_to(folder):
            raise InputError(
                f"{config.path} names {path}, which is outside its folder, and the judge would be "
                "sent that text. If you trust the settings file, name it with --config"
            )


def _options(config: Config, values: Mapping[str, object], flags: Mapping[str, object]) -> Options:
    return replace(Options.of({**values, **flags}), config=config)


def _without_name(run: Path) -> Path:
    """Return the path of a run that may be given as NAME=PATH."""
    name, _, path = str(run).partition("=")
    return Path(path) if path and os.sep not in name else run
