"""Deciding whether a file may be overwritten, or holds data that would be lost."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mtsig_tui.errors import InputError, naming
from mtsig_tui.harness.reports import entries_key
from mtsig_tui.io.formats.delimited import CSV_EXPORT_COLUMNS
from mtsig_tui.io.patterns import RunPath
from mtsig_tui.io.reader import Reader
from mtsig_tui.io.registry import Files
from mtsig_tui.io.score_files import CHECKSUM
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import is_file

_SAVED_RESULT = re.compile(rb'\s*\{\s*"format":\s*"mtsig-')
_START_BYTES = 2**16


def require_replaceable(path: Path, is_of_the_same_kind: Callable[[Path], bool] | None) -> None:
    """Raise InputError if overwriting the file would lose data or a whole LaTeX document.

    An earlier export may be overwritten, and so may a file that `is_of_the_same_kind` accepts.
    """
    with naming(path):
        if is_file(path) and b"\\documentclass" in _start(path):
            raise InputError(
                "this is a whole LaTeX document, so mtsig does not replace it. Choose another "
                "name, and \\input that file"
            )
        if not is_file(path) or _is_an_export(path) or not _holds_data(path):
            return
        if not (is_of_the_same_kind and is_of_the_same_kind(path)):
            raise InputError(
                "this file may hold runs, scores or people's ratings, so mtsig does not replace "
                "it. Choose another name, or delete the file first"
            )


def is_saved_scores(path: Path) -> bool:
    """Return whether `--save-scores` wrote the file."""
    return CHECKSUM in _header(path)


def is_a_report(path: Path) -> bool:
    """Return whether the file is a report of mtsig or the harness, as opposed to a run log."""
    with suppress(InputError):
        return entries_key(Files().content(path, ReadOptions()).json_object) == "entries"
    return False


def _is_an_export(path: Path) -> bool:
    return bool(_SAVED_RESULT.match(_start(path))) or _header(path).issuperset(CSV_EXPORT_COLUMNS)


def _holds_data(path: Path) -> bool:
    if path.suffix.lower() in (".csv", ".json"):
        # With the right options, mtsig reads any table that has more than one value.
        return bool(re.search(rb"[,\r\n]", _start(path).strip()))
    with suppress(InputError):
        return isinstance(Reader(ReadOptions()).read(RunPath(path)), list)
    return False


def _header(path: Path) -> set[str]:
    first_line = _start(path).partition(b"\n")[0]
    return set(re.split("[,;\t]", first_line.decode("utf-8-sig", "replace").strip()))


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START_BYTES)
