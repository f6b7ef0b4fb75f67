"""What the app remembers about a folder. It is kept in the user's state folder."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from platformdirs import user_state_path

from mtsig_tui.errors import InputError
from mtsig_tui.options.chosen import DECLARED, Options
from mtsig_tui.options.declaring import Declaration
from mtsig_tui.options.kinds import Switch
from mtsig_tui.options.settings_file import Config
from mtsig_tui.paths import absolute_path, write_atomically
from mtsig_tui.records import replace

# The options that say what a folder's files are, by their flags.
_ABOUT_READING = (
    "ref",
    "source",
    "docs",
    "scores",
    "glossary",
    "post-edits",
    "column",
    "rows",
    "missing",
    "resegment",
)
REMEMBERED = (*_ABOUT_READING, "baseline")


class FolderState(msgspec.Struct, kw_only=True):
    """What the user has said about one folder in the app, in version 1 of the stored format."""

    folder: str
    # What the user chose in the app: for each flag, the words that would follow it.
    options: dict[str, list[str]] = {}
    settings_digest: str = ""  # Of the `mtsig.toml` that those choices were made beside.
    trusted_digest: str = ""  # Of the `mtsig.toml` that the user agreed to trust.
    pools: dict[str, tuple[str, str]] = {}  # For a run's name, its system and its repeat.
    curves: set[str] = set()  # The systems whose checkpoints are pooled.

    @classmethod
    def load(cls, folder: str) -> "FolderState":
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(_file_for(folder).read_bytes(), type=cls)
        return cls(folder=folder)

    def save(self) -> None:
        with suppress(OSError, UnicodeError):  # A read-only home folder must not stop the app.
            path = _file_for(self.folder)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, msgspec.json.encode(self, order="sorted"), durable=False)

    def note_changes(self, before: Options, after: Options) -> None:
        old, new = _values(before), _values(after)
        for flag in REMEMBERED:
            declared = DECLARED[flag]
            if new[flag] != old[flag]:
                is_default = new[flag] == declared.default
                self.options[flag] = [] if is_default else declared.kind.to_text(new[flag])

    def applied_to(self, options: Options) -> Options:
        """The options with the user's earlier choices. Flags and a newer `mtsig.toml` win."""
        config = options.config
        in_the_file = config.values if config else {}
        is_file_newer = bool(config and config.digest != self.settings_digest)
        self.settings_digest = config.digest if config else ""
        now, from_the_file = _values(options), _values(_options_in(config))
        chosen = {}
        for flag in REMEMBERED:
            if is_file_newer and DECLARED[flag].name in in_the_file:
                self.options.pop(flag, None)
            if flag in self.options and now[flag] == from_the_file[flag]:
                with suppress(InputError):  # Someone has edited the stored file.
                    chosen[DECLARED[flag].name] = _value_of(DECLARED[flag], self.options[flag])
        baseline = chosen.pop("baseline", options.settings.baseline)
        return replace(
            options,
            read=replace(options.read, **chosen),
            settings=replace(options.settings, baseline=baseline),
        )


def _options_in(config: Config | None) -> Options:
    """The remembered options as the settings file alone would set them."""
    names = {DECLARED[flag].name for flag in REMEMBERED}
    values = config.values if config else {}
    return Options.of({name: values[name] for name in names & values.keys()})


def _values(options: Options) -> dict[str, object]:
    """The value of each remembered option, by its flag."""
    read = options.read.with_paths(absolute_path)
    values = {flag: getattr(read, DECLARED[flag].name) for flag in _ABOUT_READING}
    return {**values, "baseline": options.settings.baseline}


def _value_of(declared: Declaration, words: list[str]) -> Any:
    if not words:
        return declared.default
    if isinstance(declared.kind, Switch):
        return True
    return declared.accept(declared.from_text(words if declared.kind.repeats else words[0]))


def _file_for(folder: str) -> Path:
    name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:32]
    return user_state_path("mtsig") / "folders-1" / f"{name}.json"
