"""From a path to text, and from text to JSON, within the limits."""

import hashlib
import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mtsig_tui import limits
from mtsig_tui.errors import InputError
from mtsig_tui.runs.model import InputFile


@contextmanager
def naming(where: object) -> Iterator[None]:
    """Put a file's name, or a place in it, before any input error raised within."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from None
    except OSError as error:
        raise InputError(f"{where}: {error.strerror or error}") from None


def real_path(path: Path) -> Path:
    """Like `Path.resolve`, but a symlink loop is left for the next system call to report."""
    return Path(os.path.realpath(path))


def is_folder(path: Path) -> bool:
    """Unlike `Path.is_dir`, this never raises; reading the path will give the reason."""
    return os.path.isdir(path)  # noqa: PTH112


def absolute_path(path: Path) -> Path:
    """An absolute path that keeps the file's own name, even if that name is a link."""
    return real_path(path.parent) / path.name


def read_text(path: Path, encoding: str | None) -> tuple[str, InputFile]:
    """Read a file once, so that its digest is that of the very text returned."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # Opening a named pipe would wait for ever.
        raise InputError("not a regular file")
    if status.st_size > limits.MAX_FILE_BYTES:
        raise InputError(f"the file is over the limit of {limits.MAX_FILE_BYTES // 2**20} MB")
    data = path.read_bytes()
    advice = "name its encoding with --encoding (such as cp1252 or utf-16), or save it as UTF-8"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeError:
        raise InputError(f"not {encoding or 'UTF-8'} text; {advice}") from None
    except LookupError:
        raise InputError(f"--encoding {encoding} is not a known text encoding") from None
    if "\0" in text:
        raise InputError(f"has NUL bytes, so it is not {encoding or 'UTF-8'} text; {advice}")
    file = InputFile(absolute_path(path), hashlib.sha256(data).hexdigest())
    return text.removeprefix("\ufeff"), file


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + first_line - 1}, column {error.colno}"
        at_end = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        hint = "; the file may be truncated" if at_end else ""
        raise InputError(f"not valid JSON ({error.msg}: {place}){hint}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply to parse") from None
    except ValueError:
        raise InputError("the JSON holds a number with too many digits") from None
