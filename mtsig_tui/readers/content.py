"""A file's bytes, and the views of them that the formats share."""

import hashlib
import json
import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from mtsig_tui import limits
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.paths import absolute_path
from mtsig_tui.readers import wmt_layout
from mtsig_tui.runs.model import (
    InputFile,
    JsonObject,
    ReadOptions,
    Run,
    is_blank,
    require_entry_count,
)

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_OPENS_LIKE_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_TWO_JSON_LINES = re.compile(r"\s*\{.*\}[ \t\r]*\n\s*\{")

RunsByKey = Mapping[str | None, Run]  # The key is None in a file that can hold only one run.


class Content:
    """Read once, so that the digest is that of the very bytes that are scored."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        self.options = options
        self.data = _read_bytes(path)
        self.file = InputFile(absolute_path(path), hashlib.sha256(self.data).hexdigest())
        self.suffix = path.suffix.lower()
        self.stem = path.stem

    @property
    def could_be_text(self) -> bool:
        """Plain text may have any extension, but needs a reference."""
        return bool(self.options.references or wmt_layout.language_pair(self.path))

    @cached_property
    def text(self) -> str:
        encoding = self.options.encoding
        advice = "name its encoding with --encoding (such as cp1252 or utf-16), or save it as UTF-8"
        try:
            text = self.data.decode(encoding or "utf-8")
        except UnicodeError:
            raise InputError(f"not {encoding or 'UTF-8'} text; {advice}") from None
        except LookupError:
            raise InputError(f"--encoding {encoding} is not a known text encoding") from None
        if "\0" in text:
            raise InputError(f"has NUL bytes, so it is not {encoding or 'UTF-8'} text; {advice}")
        return text.removeprefix("\ufeff")

    @cached_property
    def json(self) -> list[Any] | dict[str, Any] | None:
        """The parsed file, with JSON Lines as a list; None if it is not JSON."""
        is_bracketed = self.text.lstrip().startswith(("{", "["))
        if self.suffix in JSON_SUFFIXES and (is_bracketed or not self.could_be_text):
            return _parse_document(self.text)
        if _OPENS_LIKE_JSON.match(self.text):
            with suppress(InputError):
                return _parse_document(self.text)
        return None

    @property
    def json_object(self) -> JsonObject:
        """Empty unless the file is one JSON object."""
        return self.json if isinstance(self.json, dict) else {}


def _read_bytes(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # Opening a named pipe would wait for ever.
        raise InputError("not a regular file")
    if status.st_size > limits.MAX_FILE_BYTES:
        raise InputError(f"the file is over the limit of {limits.MAX_FILE_BYTES // 2**20} MB")
    return path.read_bytes()


def _parse_document(text: str) -> list[Any] | dict[str, Any]:
    if is_blank(text):
        raise InputError("the file is empty")
    if _TWO_JSON_LINES.match(text):
        require_entry_count(text.count("}\n") + text.count("}\r\n"))
        lines = enumerate(text.split("\n"), start=1)
        return [parse_json(line, number) for number, line in lines if not is_blank(line)]
    document = parse_json(text)
    if not isinstance(document, list | dict):
        raise NotARunError("not a run: expected a JSON object or a list of objects")
    return document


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
