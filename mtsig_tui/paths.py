"""Questions about paths that never raise: using the path will give the reason."""

import os
from pathlib import Path


def real_path(path: Path) -> Path:
    """Like `Path.resolve`, but a symlink loop is left for the next system call to report."""
    return Path(os.path.realpath(path))


def absolute_path(path: Path) -> Path:
    """An absolute path that keeps the file's own name, even if that name is a link."""
    return real_path(path.parent) / path.name


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112


def exists(path: Path | str) -> bool:
    return os.path.lexists(path)
