"""Reading a file's bytes, and decoding them as text, JSON or XML once for all the formats."""

import gzip
import hashlib
import io
import json
import os
import re
import select
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from mtsig_tui import limits
from mtsig_tui.data.model import (
    InputFile,
    JsonObject,
    is_blank,
    require_entry_count,
)
from mtsig_tui.errors import EncodingError, InputError, NotARunError
from mtsig_tui.io.patterns import wmt_place_of
from mtsig_tui.messages import Message, Option
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import STDIN, absolute_path, is_stream
from mtsig_tui.records import Record

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_GZIP = b"\x1f\x8b"
_WAIT_FOR_WRITER_SECONDS = 2


def read_bytes(path: Path) -> bytes:
    if path == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("nothing is piped to standard input")
        return _read_within_limit(sys.stdin.buffer)
    status = path.stat()
    if stat.S_ISREG(status.st_mode):
        limits.require_file_size(status.st_size)
        return path.read_bytes()
    if stat.S_ISDIR(status.st_mode):
        raise InputError(
            "this is a folder, where a file is needed. Name a file, or a pattern such as "
            "'refs/{set}.txt'"
        )
    if stat.S_ISFIFO(status.st_mode):
        # A blocking open would wait forever on a pipe that has no writer.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:  # noqa: PTH123
            select.select([pipe], [], [], _WAIT_FOR_WRITER_SECONDS)
            os.set_blocking(pipe.fileno(), True)
            if data := _read_within_limit(pipe):
                return data
    raise InputError(
        "this is a device or an unused pipe, which mtsig cannot read. Name an ordinary file"
    )


def unpacked(data: bytes) -> bytes:
    """Return the data decompressed if it is gzip, and unchanged otherwise."""
    if not data.startswith(_GZIP):
        return data
    try:
        return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"its gzip data is damaged or cut short ({error})") from None


def first_lines(path: Path, size: int = 2**16) -> bytes:
    """Return the whole lines in a regular file's first `size` bytes, decompressing any gzip."""
    with path.open("rb") as file:
        data = file.read(size)
    is_whole = len(data) < size
    if data.startswith(_GZIP):
        try:
            data = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data, size)
        except zlib.error:
            return b""
        is_whole = len(data) < size
    return data if is_whole else data[: data.rfind(b"\n") + 1]


def _read_within_limit(stream: BinaryIO | gzip.GzipFile) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(2**22):
        whole.write(chunk)
        limits.require_file_size(whole.tell())
    return whole.getvalue()


JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

PLAIN_TEXT_HINT = Message("if it is plain text, say so with ", Option("plain-text"))

_OPENS_LIKE_JSON = re.compile(r'\s*(?:(?:\[\s*)?\{\s*"|\[\s*-?[0-9]*\.[0-9])')
_TWO_JSON_LINES = re.compile(r"\s*\{.*\}[ \t\r]*\n\s*\{")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_HEAD_LINES = 200


class Content:
    """A file's bytes, with views of them as text and JSON that are decoded on first use.

    The file is read only once, so that its digest is that of the bytes that are scored.
    """

    def __init__(self, path: Path, options: ReadOptions, data: bytes, key: str = "") -> None:
        self.key = key  # What the user put after `::`.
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
        """The name of the file's folder, which names the system if a tool fixes the file name."""
        if is_stream(self.path):
            return self.name
        return self.file.path.parent.name or self.stem

    @property
    def could_be_text(self) -> bool:
        """Whether the file could be scored as plain text, whatever its extension.

        That needs a reference, from the options or from WMT's layout, or a metric that uses none.
        """
        options = self.options
        return bool(options.can_score_text or wmt_place_of(self.path))

    def lines(self) -> Iterator[str]:
        """Yield the lines one at a time, without their line endings."""
        return (line[0].rstrip("\r\n") for line in _LINE.finditer(self.text))

    @cached_property
    def head(self) -> list[str]:
        """The first non-blank lines, which are enough to detect the format."""
        return list(islice(filter(str.strip, self.lines()), _HEAD_LINES))

    @cached_property
    def text(self) -> str:
        encoding = self.options.encoding
        advice = Message(
            "name its encoding with ",
            Option("encoding"),
            " (such as cp1252 or utf-16), or save it as UTF-8",
        )
        try:
            text = self.data.decode(encoding or "utf-8")
        except UnicodeError:
            raise EncodingError(f"not {encoding or 'UTF-8'} text; ", advice) from None
        except LookupError:
            raise InputError(
                Option("encoding", f"{encoding}"),
                " is not a known text encoding. Use a name such as utf-8, utf-16 or cp1252",
            ) from None
        if "\0" in text:
            raise EncodingError(f"has NUL bytes, so it is not {encoding or 'UTF-8'} text; ", advice)
        return text.removeprefix("\ufeff")

    def rows(self) -> Iterator[Any]:
        """Yield each value of JSON Lines, each item of a JSON array, or a lone JSON object."""
        if not self._is_json_lines:
            document = self._json
            if isinstance(document, list):
                yield from document
            elif document is not None:
                yield document
            return
        require_line_count(self.text)
        for number, line in enumerate(self.lines(), start=1):
            if not is_blank(line):
                yield parse_json(line, number)

    @cached_property
    def first_row(self) -> JsonObject:
        """The first JSON row, or an empty dict if the file is not JSON or the row is no object."""
        row = next(self.rows(), None)
        return row if isinstance(row, dict) else {}

    @property
    def is_json(self) -> bool:
        return self._is_json_lines or self._json is not None

    @property
    def json_object(self) -> JsonObject:
        """The file as one JSON object, or an empty dict if it is anything else."""
        return self.json_document if isinstance(self.json_document, dict) else {}

    @property
    def json_document(self) -> list[Any] | dict[str, Any] | None:
        return None if self._is_json_lines else self._json

    @cached_property
    def _is_json_lines(self) -> bool:
        """Whether the file is JSON Lines.

        Without a JSON extension, most of its first lines must be objects, because plain text may
        have an occasional translation that is a JSON object.
        """
        if not _TWO_JSON_LINES.match(self.text):
            return False
        if self.suffix in JSON_SUFFIXES:
            return True
        n_objects = sum(map(_is_object, self.head))
        return 2 * n_objects > len(self.head)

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
    """Raise InputError, before any parsing, if a file with an entry per line has too many."""
    if text.count("\n") >= limits.MAX_ENTRIES:
        n_filled_lines = len(re.findall(r"^[^\S\n]*(?=\S)", text, re.MULTILINE))
        require_entry_count(n_filled_lines - header_lines)


def _is_object(line: str) -> bool:
    with suppress(InputError):
        return bool(_OPENS_LIKE_JSON.match(line) and parse_json(line))
    return False


def _parse_document(text: str) -> list[Any] | dict[str, Any]:
    if is_blank(text):
        raise InputError("the file is empty")
    document = parse_json(text)
    if not isinstance(document, list | dict):
        raise NotARunError(
            "this JSON is not a run. mtsig needs an object, or a list with an object for each entry"
        )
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
        raise InputError(
            "the JSON is nested too deeply to be read. Save the entries as JSON Lines instead"
        ) from None
    except ValueError:
        raise InputError("the JSON holds a number with too many digits") from None


def parse_xml(content: Content) -> "Element":
    """Return the root element of the XML, refusing a file that declares entities.

    The encoding is the one that the file declares, unless `--encoding` is given.
    """
    from defusedxml import DefusedXmlException, ElementTree

    data = content.text.lstrip() if content.options.encoding else content.data.lstrip()
    try:
        root: Element = ElementTree.fromstring(data)
    except DefusedXmlException:
        raise InputError(
            "the XML declares entities, which mtsig never expands because that is unsafe. Remove "
            "the declarations"
        ) from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"not well-formed XML ({error})") from None
    return root


# A result that mtsig or mt-eval-harness has saved, which is opened rather than scored.

COMPARISON_FORMAT = "mtsig-comparison"
TABLE_FORMAT = "mtsig-table"


class SavedResult(Record):
    path: Path
    document: JsonObject


def is_saved_result(content: Content) -> bool:
    document = content.json_object
    return (
        document.get("format") in (COMPARISON_FORMAT, TABLE_FORMAT)
        or "overall_comparison" in document
    )
