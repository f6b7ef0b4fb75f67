"""Noticing new, changed and deleted files, by polling, which also works on network disks."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic

from mtsig_tui.data.model import Run
from mtsig_tui.errors import InputError
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.discovery import SKIPPED_FOLDERS
from mtsig_tui.io.patterns import RunPath, expand, matching_paths
from mtsig_tui.io.reader import Reader
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import absolute_path

Stamp = tuple[int, int, int]
# For this long after a write, a file that cannot be read counts as unfinished and not as broken.
PATIENCE_SECONDS = 120


def stamp_of(path: Path | str) -> Stamp | None:
    with suppress(OSError, ValueError):
        status = os.stat(path)  # noqa: PTH116 (a Path for each would treble a poll's cost)
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


class Watcher:
    def __init__(self) -> None:
        self.unfinished: frozenset[Path] = frozenset()  # Written to within PATIENCE_SECONDS.
        self._places: object = None
        self._seen: dict[str, Stamp | None] = {}
        self._reported: dict[str, Stamp | None] = {}
        self._written: dict[str, float] = {}

    def poll(self, paths: Iterable[Path], options: ReadOptions) -> set[Path]:
        """Return the files that have changed and then stayed the same for one poll.

        A file is also returned when PATIENCE_SECONDS have passed since it was last written to.
        """
        places = (tuple(paths), options.set_files)
        before = self._seen
        self._seen = {file: stamp_of(file) for file in _files(*places)}
        if places != self._places:  # The caller reads new paths anyway, so report no changes.
            self._places = places
            self._reported = dict(self._seen)
            return set()
        now = monotonic()
        changed = set()
        for file in self._seen.keys() | self._reported.keys():
            stamp = self._seen.get(file)
            if stamp != before.get(file):
                self._written[file] = now
            elif stamp != self._reported.get(file):
                changed.add(file)
        for file in changed:
            self._reported[file] = self._seen.get(file)
            if file not in self._seen:
                del self._reported[file]
        expired = {file for file, time in self._written.items() if now > time + PATIENCE_SECONDS}
        self._written = {file: time for file, time in self._written.items() if file not in expired}
        self.unfinished = frozenset(map(Path, self._written))
        return set(map(Path, changed | expired))

    def is_growing(self, path: Path) -> bool:
        """Return whether a recently written file has a change that `poll` has not yet reported."""
        file = str(absolute_path(path))
        return file in self._written and stamp_of(file) != self._reported.get(file)


def _files(paths: Iterable[Path], set_files: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        with suppress(InputError):
            for target in expand([path])[0]:
                yield from _below(str(absolute_path(target.path)))
    for pattern in set_files:
        with suppress(InputError):
            yield from (str(absolute_path(path)) for path, _ in matching_paths(pattern))


def _below(top: str) -> Iterator[str]:
    if not os.path.isdir(top):  # noqa: PTH112
        yield top
    visited = set()
    for folder, folders, files in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        is_skipped = real in visited or "pyvenv.cfg" in files
        visited.add(real)
        if is_skipped:
            folders.clear()  # Stops `os.walk` from going deeper.
            continue
        folders[:] = [name for name in folders if name[0] != "." and name not in SKIPPED_FOLDERS]
        for name in files:
            if not name.startswith("."):
                yield os.path.join(folder, name)  # noqa: PTH118


Reading = list[Run] | SavedResult
Readings = dict[RunPath, tuple[dict[Path, Stamp | None], Reading]]


class RememberingReader(Reader):
    """A reader that reuses an earlier scan's runs whose files have not changed.

    The earlier scan must have had the same options.
    """

    def __init__(self, options: ReadOptions, earlier: Readings, watcher: Watcher) -> None:
        super().__init__(options, keep_references_in_runs=True)
        self.readings: Readings = {}
        self._earlier = earlier
        self._watcher = watcher

    def read(self, target: RunPath) -> Reading:
        stamps, found = self._earlier.get(target, ({}, []))
        if self._watcher.is_growing(target.path):
            if not stamps:
                raise InputError(
                    f"{target.path} is still being written. mtsig will read it when it stops "
                    "growing"
                )
        elif not stamps or any(stamp_of(path) != stamp for path, stamp in stamps.items()):
            # Take the stamp before reading, so that a change during the read is not missed.
            run_stamp = stamp_of(target.path)
            found = super().read(target)
            runs = found if isinstance(found, list) else []
            files = (file for run in runs if run.provenance for file in run.provenance.set_files)
            stamps = {file.path: stamp_of(file.path) for file in files} | {target.path: run_stamp}
        self.readings[target] = stamps, found
        return found
