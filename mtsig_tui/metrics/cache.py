"""Caches of arrays, in memory and on disk, keyed by a digest of their inputs."""

import hashlib
import os
import threading
import zlib
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path

import numpy as np

from mtsig_tui.arrays import Floats, read_only
from mtsig_tui.paths import write_atomically

DISK_BYTES = 256 * 2**20
_SUFFIX = ".stats"
_DISK_BLOCK = 4096
_CHECKSUM_BYTES = 8  # So that the numbers after it are aligned.


def digest(*parts: object) -> str:
    """Return a cache key for `parts`. The `repr` of each part must show its whole value."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


class MemoryCache:
    """A thread-safe cache of read-only copies of arrays, which drops the least recently used."""

    def __init__(self, capacity_bytes: int) -> None:
        self._free_bytes = capacity_bytes
        self._arrays: OrderedDict[str, Floats] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str) -> Floats | None:
        with self._lock:
            if key in self._arrays:
                self._arrays.move_to_end(key)
            return self._arrays.get(key)

    def put(self, key: str, array: Floats) -> None:
        with self._lock:
            if key not in self._arrays:
                self._arrays[key] = read_only(array.copy())
                self._free_bytes -= array.nbytes
            while self._free_bytes < 0:
                _, oldest = self._arrays.popitem(last=False)
                self._free_bytes += oldest.nbytes


class DiskCache:
    """A cache with one checksummed file for each array. Any failure is a miss, never an error."""

    def __init__(self, folder: Path, capacity_bytes: int = DISK_BYTES) -> None:
        self._folder = folder
        self._capacity = capacity_bytes

    def get(self, key: str) -> Floats | None:
        """Return the flattened array that is stored under `key`, or None."""
        path = self._folder / f"{key}{_SUFFIX}"
        try:
            data = memoryview(path.read_bytes() if path.is_file() else b"")
        except OSError:
            return None
        checksum, payload = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum != _checksum(key, payload):
            return None
        with suppress(OSError):
            os.utime(path)
        return np.frombuffer(payload, dtype="<f8")

    def put(self, key: str, array: Floats) -> None:
        if array.nbytes > self._capacity:
            return
        payload = array.astype("<f8", copy=False).tobytes()
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            data = _checksum(key, payload) + payload
            write_atomically(self._folder / f"{key}{_SUFFIX}", data, durable=False)

    def trim(self) -> None:
        """Delete the files that were used longest ago, until the rest fit."""
        files = []
        with suppress(OSError):
            for path in (*self._folder.glob(f"*{_SUFFIX}"), *self._folder.glob(".*.part")):
                with suppress(OSError):  # Another process may be trimming too.
                    files.append((path.stat(), path))
        used = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            used += max(status.st_size, _DISK_BLOCK)
            if used > self._capacity:
                with suppress(OSError):
                    path.unlink()


def _checksum(key: str, payload: bytes | memoryview) -> bytes:
    return zlib.crc32(payload, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES)
