"""The bytes of a file, a pipe or standard input, unpacked and within the limit."""

import gzip
import io
import os
import select
import stat
import sys
import zlib
from pathlib import Path
from typing import BinaryIO

from mtsig_tui import limits
from mtsig_tui.errors import InputError
from mtsig_tui.paths import STDIN

_GZIP = b"\x1f\x8b"
_WAIT_FOR_WRITER_SECONDS = 2


def read_bytes(path: Path) -> bytes:
    if path == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("nothing is piped to standard input")
        return _within_limit(sys.stdin.buffer)
    status = path.stat()
    if stat.S_ISREG(status.st_mode):
        limits.require_file_size(status.st_size)
        return path.read_bytes()
    if stat.S_ISDIR(status.st_mode):
        raise InputError("is a folder; name a file, or a pattern such as 'refs/{set}.txt'")
    if stat.S_ISFIFO(status.st_mode):
        # Opening it the usual way would wait for ever if nothing is going to write to it.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:  # noqa: PTH123
            select.select([pipe], [], [], _WAIT_FOR_WRITER_SECONDS)
            os.set_blocking(pipe.fileno(), True)
            if data := _within_limit(pipe):
                return data
    raise InputError("not a regular file, nor a pipe that anything writes to")


def unpacked(data: bytes) -> bytes:
    if not data.startswith(_GZIP):
        return data
    try:
        return _within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"its gzip data is damaged or cut short ({error})") from None


def first_lines(path: Path, size: int = 2**16) -> bytes:
    """Enough of a regular file to tell its format by."""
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


def _within_limit(stream: BinaryIO | gzip.GzipFile) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(2**22):
        whole.write(chunk)
        limits.require_file_size(whole.tell())
    return whole.getvalue()
