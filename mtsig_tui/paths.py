"""Helpers for paths, and for writing files atomically."""

import os
from collections.abc import Iterator
from pathlib import Path

Pieces = Iterator[bytes | memoryview]

STDIN = Path("-")


def real_path(path: Path) -> Path:
    """Resolve a path like `Path.resolve`, but leave a symlink loop for a later call to report."""
    return Path(os.path.realpath(path))


def absolute_path(path: Path) -> Path:
    """Return an absolute path that keeps the file's name, even if the file is a symlink."""
    return path if is_stream(path) else real_path(path.parent) / path.name


def is_stream(path: Path) -> bool:
    """Return whether the path is standard input or a shell's process substitution, `<(…)`."""
    return path == STDIN or path.as_posix().startswith(("/dev/fd/", "/dev/stdin", "/proc/self/fd/"))


def is_file(path: Path) -> bool:
    return not is_stream(path) and os.path.isfile(path)  # noqa: PTH113


def split_key(path: Path) -> tuple[Path, str | None]:
    """Split `FILE::KEY`, which names one item in a file, into the file and the key.

    The key is None if the path has no `::`, or if a file exists under the whole name.
    """
    file, has_key, key = str(path).partition("::")
    if has_key and not exists(path):
        return Path(file), key
    return path, None


def with_key(path: Path, key: str | None) -> Path:
    return Path(f"{path}::{key}") if key else path


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112


def exists(path: Path | str) -> bool:
    return os.path.lexists(path)


def write_atomically(path: Path, data: bytes | Pieces, *, durable: bool = True) -> None:
    """Write to a temporary file beside `path`, then rename it. `durable` adds an fsync."""
    target = Path(os.path.realpath(path))  # Write through a link instead of replacing it.
    partial = target.with_name(f".mtsig-{os.urandom(8).hex()}.part")
    try:
        with partial.open("xb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def reference_name(file_name: str) -> str:
    """Return the short name of a reference file, or the whole name if it has no short one.

    Both `en-de.refA.txt` and `generaltest2023.en-de.ref.refA.de` give `refA`.
    """
    return Path(Path(file_name).stem).suffix.removeprefix(".") or file_name
