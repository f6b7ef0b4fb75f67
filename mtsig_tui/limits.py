"""The largest inputs that mtsig accepts."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mtsig_tui.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
MAX_ENTRIES = 2_000_000
MAX_SEGMENT_CHARACTERS = 100_000
MAX_OUTPUT_CHARACTERS = 2_000_000  # A model that loops can write far more than any sentence.
MAX_KEYS = 1_000  # Distinct keys among the rows of a JSON table.
MAX_CELLS = 50_000_000  # A JSON table's rows times its distinct keys.
MAX_RUNS = 200
MAX_TEST_SETS = 1_000
MAX_RESAMPLES = 1_000_000
MAX_UNASKED_REQUESTS = 5000  # More requests to an LLM judge need the user's approval.
MAX_SLICES = 1_000
# Sums of squares of larger values could overflow.
MAX_SCORE = 1e100

_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")
_ASSUMED_MEMORY = 16 * 2**30
_MEMORY_PER_FILE_BYTE = 3  # Roughly how much text grows when it is held as Python strings.


def require_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"the file is over the limit of {MAX_FILE_BYTES // 2**20} MB when it is unpacked. Use "
            "a part of it"
        )


def require_key_count(n_keys: int, n_rows: int) -> None:
    if n_keys > MAX_KEYS or n_keys * n_rows > MAX_CELLS:
        raise InputError(
            f"the file's rows have too many different keys. The limits are {MAX_KEYS:,} keys, and "
            f"{MAX_CELLS:,} rows times keys. Remove the fields that you do not need"
        )


def require_run_count(count: int) -> None:
    if count > MAX_RUNS:
        raise InputError(
            f"there are too many runs: the limit is {MAX_RUNS} on one test set. Choose some of "
            "the systems"
        )


def require_set_count(count: int) -> None:
    if count > MAX_TEST_SETS:
        raise InputError(
            f"there are too many test sets: the limit is {MAX_TEST_SETS:,} in one table. Choose "
            "some of them"
        )


def require_room_for(paths: Iterable[Path]) -> None:
    """Raise `InputError` if reading the files would take too much memory."""
    size = sum(map(file_size, set(paths)))
    require_memory(size * _MEMORY_PER_FILE_BYTE, "reading these files", "use fewer runs")


def file_size(path: Path) -> int:
    """Return the file's size in bytes, capped at `MAX_FILE_BYTES`, or 0 if it is unknown."""
    with suppress(OSError, ValueError):  # The error is reported when the file is read.
        return min(path.stat().st_size, MAX_FILE_BYTES)
    return 0


def require_memory(needed_bytes: float, work: str, remedy: str) -> None:
    """Raise `InputError` if `needed_bytes` is over three quarters of the machine's memory."""
    allowed = 0.75 * _machine_memory()
    if needed_bytes > allowed:
        raise InputError(
            f"{work} would need about {needed_bytes / 2**30:,.1f} GB of memory, over the limit "
            f"of {allowed / 2**30:,.1f} GB on this machine; {remedy}"
        )


def _machine_memory() -> int:
    memory = _ASSUMED_MEMORY
    with suppress(AttributeError, ValueError):  # Windows has no sysconf.
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        memory = min(memory, int(_CONTAINER_MEMORY.read_text()))
    return memory
