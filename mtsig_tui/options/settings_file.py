"""Reads and writes `mtsig.toml`, a file beside the runs whose keys are the flags' long names."""

import hashlib
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from mtsig_tui.errors import InputError, naming
from mtsig_tui.metrics import specs
from mtsig_tui.options.declaring import Declaration, Group, declared_in
from mtsig_tui.options.kinds import ByName, FilePath, Pairs, Several, Switch
from mtsig_tui.paths import exists, write_atomically
from mtsig_tui.phrases import require_known
from mtsig_tui.records import Record

NAME = "mtsig.toml"
_RUNS = "runs"
_MAX_BYTES = 2**20


class Config(Record):
    """The contents of an `mtsig.toml`."""

    path: Path
    runs: tuple[Path, ...]
    values: Mapping[str, object]  # The options' values, keyed by field name.
    harmless: Mapping[str, object]  # `values` without the settings that need trust.
    held_back: tuple[str, ...]  # The settings that need trust, as the file words them.
    digest: str  # The SHA-256 of the bytes that were read.


def read_config(path: Path, declared: Mapping[str, Declaration]) -> Config:
    with naming(path):
        table, digest = _parsed(path)
        runs = tuple(_run_in(path.parent, text) for text in _texts(_RUNS, table.pop(_RUNS, [])))
        values, harmless = {}, {}
        held_back: list[str] = []
        for flag, given in table.items():
            require_known(flag, [_RUNS, *declared], "key")
            declaration = declared[flag]
            values[declaration.name] = _value(declaration, given, path.parent)
            texts = _texts(flag, given)
            risky = [text for text in texts if _needs_trust(declaration, text)]
            held_back += (f"{flag} = {text!r}" for text in risky)
            if rest := [text for text in texts if text not in risky]:
                harmless[declaration.name] = _value(
                    declaration, rest if risky else given, path.parent
                )
    return Config(path, runs or (path.parent,), values, harmless, tuple(held_back), digest)


def _parsed(path: Path) -> tuple[dict[str, Any], str]:
    """Return the file's keys and values, and the SHA-256 of the bytes that were read."""
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        if not exists(path):
            raise InputError("there is no such file")
        raise InputError("this is not an ordinary file, or it is too large to be an mtsig.toml")
    try:
        data = path.read_bytes()
        return tomllib.loads(data.decode("utf-8-sig")), hashlib.sha256(data).hexdigest()
    except (tomllib.TOMLDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"not valid TOML ({error})") from None


def _needs_trust(declared: Declaration, text: str) -> bool:
    """Return whether the setting needs a trusted file. Only known harmless settings do not."""
    if declared.flag == "metric":
        return not specs.is_harmless(text)
    return declared.needs_trust(text)


def _texts(key: str, given: object) -> list[str]:
    items = given if isinstance(given, list) else [given]
    if not all(isinstance(item, str | int | float) for item in items):
        raise InputError(
            f"the value of {key} must be a text, a number, or a list of those, as for the flag of "
            "that name"
        )
    return list(map(str, items))


def _value(declared: Declaration, given: object, folder: Path) -> object:
    kind = declared.kind
    if isinstance(kind, Switch):
        if not isinstance(given, bool):
            raise InputError(f"{declared.flag} must be true or false")
        return given != declared.default
    texts = [_with_paths_resolved(folder, declared, text) for text in _texts(declared.flag, given)]
    if not kind.repeats and len(texts) != 1:
        raise InputError(f"{declared.flag} takes one value, and not a list")
    value = declared.from_text(tuple(texts) if kind.repeats else texts[0])
    declared.accept(value)
    return value


def _with_paths_resolved(folder: Path, declared: Declaration, text: str) -> str:
    """Return a setting's text with any relative path in it resolved against `folder`."""
    kind = declared.kind
    if isinstance(kind, Pairs) and isinstance(kind.each, FilePath) and "=" in text:
        name, _, path = text.partition("=")
        return f"{name}={_within(folder, path)}"
    if declared.flag == "metric":
        return with_function_moved(text, lambda path: _within(folder, str(path)))
    item_kind = kind.each if isinstance(kind, Several) else kind
    is_a_program = declared.flag == "python" and os.sep not in text
    if isinstance(item_kind, FilePath) and not is_a_program and text != "-":
        return str(_within(folder, text))
    return text


def with_function_moved(metric: str, change: Callable[[Path], Path]) -> str:
    """Apply `change` to the file in `python:FILE.py:FUNCTION`. Other metrics are unchanged."""
    if function := re.fullmatch(r"((?:[^=:]+=)?python:)(.+\.py)(:\w+)", metric):
        return f"{function[1]}{change(Path(function[2]))}{function[3]}"
    return metric


def _within(folder: Path, path: str) -> Path:
    return folder / os.path.expanduser(path)  # noqa: PTH111 (pathlib's raises on `~x`)


def _run_in(folder: Path, text: str) -> Path:
    name, is_named, path = text.partition("=")
    if is_named and os.sep not in name and not exists(folder / text):
        return Path(f"{name}={_within(folder, path)}")
    return _within(folder, text)


def write_config(
    path: Path, runs: Sequence[str], groups: Iterable[Group], *, trusted: bool
) -> None:
    """Write the runs and the groups' options to `mtsig.toml`, keeping comments and other keys.

    Unless the file is `trusted`, its settings that need trust are kept too.
    """
    import tomlkit

    with naming(path):
        if exists(path):
            _parsed(path)
        document = tomlkit.parse(path.read_text("utf-8-sig") if exists(path) else "")
        written = document.unwrap()
        wanted: dict[str, Any] = {_RUNS: list(runs)}
        for declared, value in chain.from_iterable(map(_toml_values, groups)):
            before = _texts(declared.flag, written.get(declared.flag, []))
            held_back = [text for text in before if _needs_trust(declared, text) and not trusted]
            if not held_back:
                wanted[declared.flag] = value
            elif declared.flag == "metric":
                metrics = [*(value or ()), *held_back]
                staying = [text for text in before if text in metrics]
                wanted[declared.flag] = list(dict.fromkeys([*staying, *metrics]))
        for key, value in wanted.items():
            if value in (None, []):
                document.pop(key, None)
            elif _texts(key, value) != _texts(key, written.get(key, [])):
                document[key] = value
        write_atomically(path, tomlkit.dumps(document).encode())


def _toml_values(group: Group) -> Iterator[tuple[Declaration, Any]]:
    """Yield each option of the group with its TOML value, or with None if it has its default."""
    for declared in declared_in(type(group)):
        kind, value = declared.kind, getattr(group, declared.name)
        if declared.topic is None:
            continue
        if value == declared.default:
            yield declared, None
        elif isinstance(kind, Switch):
            yield declared, True
        elif isinstance(value, int | float) and not isinstance(kind, ByName):
            yield declared, value
        else:
            texts = kind.to_text(value)
            yield declared, texts if kind.repeats else texts[0]
