"""A file's bytes, and the views of them that the formats share."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from mtsig_tui import limits
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.paths import STDIN, absolute_path, is_stream
from mtsig_tui.readers import wmt_layout
from mtsig_tui.readers.streams import unpacked
from mtsig_tui.runs.model import (
    InputFile,
    JsonObject,
    ReadOptions,
    Run,
    is_blank,
    require_entry_count,
)

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

PLAIN_TEXT_HINT = "if it is plain text, say so with --plain-text"

_OPENS_LIKE_JSON = re.compile(r'\s*(?:(?:\[\s*)?\{\s*"|\[\s*-?[0-9]*\.[0-9])')
_TWO_JSON_LINES = re.compile(r"\s*\{.*\}[ \t\r]*\n\s*\{")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_HEAD_LINES = 200

RunsByKey = Mapping[str | None, Run]  # The key is None in a file that can hold only one run.


class Content:
    """Read once, so that the digest is that of the very bytes that are scored."""

    def __init__(self, path: Path, options: ReadOptions, data: bytes) -> None:
        self.path = path
        self.options = options
        self.file = InputFile(absolute_path(path), hashlib.sha256(data).hexdigest())
        self.data = unpacked(data)
        self.name = path.name.removesuffix(".gz") or path.name
        if is_stream(path):
            self.name = "stdin" if path == STDIN else f"pipe-{path.name}"
        self.suffix = Path(self.name).suffix.lower()
        self.stem = Path(self.name).stem

    @property
    def folder(self) -> str:
        """Where a producer always uses the same file name, this names the system."""
        return self.name if is_stream(self.path) else self.file.path.parent.name or self.stem

    @property
    def could_be_text(self) -> bool:
        """Plain text may have any extension, but needs a reference."""
        options = self.options
        return bool(
            options.references or options.without_references or wmt_layout.place_of(self.path)
        )

    def lines(self) -> Iterator[str]:
        """Without their ends, and without holding them all."""
        return (line[0].rstrip("\r\n") for line in _LINE.finditer(self.text))

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank: enough to tell a format by."""
        return list(islice(filter(str.strip, self.lines()), _HEAD_LINES))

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

    def rows(self) -> Iterator[Any]:
        """The values of JSON Lines, or of a JSON array."""
        if not self._is_json_lines:
            document = self._json
            yield from (
                document if isinstance(document, list) else [document] * (document is not None)
            )
            return
        require_line_count(self.text)
        for number, line in enumerate(self.lines(), start=1):
            if not is_blank(line):
                yield parse_json(line, number)

    @cached_property
    def first_row(self) -> JsonObject:
        """Empty unless the file is JSON whose rows are objects."""
        row = next(self.rows(), None)
        return row if isinstance(row, dict) else {}

    @property
    def is_json(self) -> bool:
        return self._is_json_lines or self._json is not None

    @property
    def json_object(self) -> JsonObject:
        """Empty unless the file is one JSON object."""
        return self.json_document if isinstance(self.json_document, dict) else {}

    @property
    def json_document(self) -> list[Any] | dict[str, Any] | None:
        return None if self._is_json_lines else self._json

    @cached_property
    def _is_json_lines(self) -> bool:
        """A translation may well be a JSON object now and then, but not on most lines."""
        if not _TWO_JSON_LINES.match(self.text):
            return False
        return self.suffix in JSON_SUFFIXES or 2 * sum(map(_is_object, self.head)) > len(self.head)

    @cached_property
    def _json(self) -> list[Any] | dict[str, Any] | None:
        is_bracketed = re.match(r"\s*[\[{]", self.text)
        if self.suffix in JSON_SUFFIXES and (is_bracketed or not self.could_be_text):
            return _parse_document(self.text)
        if _OPENS_LIKE_JSON.match(self.text):
            with suppress(InputError):
                return _parse_document(self.text)
        return None


def require_line_count(text: str, header_lines: int = 0) -> None:
    """A quick refusal, for formats with an entry a line."""
    if text.count("\n") >= limits.MAX_ENTRIES:
        require_entry_count(len(re.findall(r"^[^\S\n]*(?=\S)", text, re.MULTILINE)) - header_lines)


def _is_object(line: str) -> bool:
    with suppress(InputError):
        return bool(_OPENS_LIKE_JSON.match(line) and parse_json(line))
    return False


def _parse_document(text: str) -> list[Any] | dict[str, Any]:
    if is_blank(text):
        raise InputError("the file is empty")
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
