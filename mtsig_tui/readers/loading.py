"""Loading exactly the runs that the user named."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mtsig_tui import limits
from mtsig_tui.errors import InputError, naming
from mtsig_tui.paths import is_folder
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.readers.catalogue import Catalogue
from mtsig_tui.readers.discovery import BrokenFile, discover
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.readers.reader import Reader
from mtsig_tui.runs.model import Origin, Run

# Text takes about this much more room as Python strings than on disk.
_MEMORY_PER_FILE_BYTE = 3


def open_paths(paths: Sequence[Path], reader: Reader) -> list[Run] | SavedResult:
    """The runs in `paths`, in order. A folder stands for its runs; `FILE::KEY` picks one."""
    limits.require_run_count(len(paths))
    _require_room(paths)
    runs: list[Run] = []
    for path in paths:
        found = _folder_runs(path, reader) if is_folder(path) else _file_runs(path, reader)
        if isinstance(found, SavedResult):
            if len(paths) > 1:
                raise _not_a_run(path)
            return found
        runs += found
        limits.require_run_count(len(runs))
    return runs


def load_runs(paths: Sequence[Path], reader: Reader) -> list[Run]:
    found = open_paths(paths, reader)
    if isinstance(found, SavedResult):
        raise _not_a_run(found.path)
    return found


def load_run(path: Path, reader: Reader) -> Run:
    runs = load_runs([path], reader)
    if len(runs) > 1:
        hint = "" if is_folder(path) else f", as in {runs[0].where}"
        raise InputError(f"{path}: holds {len(runs)} runs; name one of them{hint}")
    return runs[0]


def reload_run(origin: Origin) -> Run:
    """Read a run again, provided that none of its files has changed."""
    path = origin.file.path
    run = load_run(Path(f"{path}::{origin.key}") if origin.key else path, Reader(origin.options))
    current = run.origin.files if run.origin else ()
    for file in origin.files:
        if file not in current:
            raise InputError(f"{file.path} has changed since the comparison was saved")
    return run


def _not_a_run(path: Path) -> InputError:
    return InputError(f"{path}: this is a saved comparison, not a run; open it by itself")


def _require_room(paths: Sequence[Path]) -> None:
    size = 0
    for path in paths:
        with suppress(OSError):  # Reading the file will give the reason.
            size += min(path.stat().st_size, limits.MAX_FILE_BYTES)
    limits.require_memory(size * _MEMORY_PER_FILE_BYTE, "reading these files", "use fewer runs")


def _file_runs(path: Path, reader: Reader) -> list[Run] | SavedResult:
    file, separator, key = str(path).partition("::")
    picks_one = separator and not path.exists()
    found = reader.read(Path(file) if picks_one else path)
    if isinstance(found, SavedResult) or not picks_one:
        return found
    by_key = {run.origin.key: run for run in found if run.origin and run.origin.key}
    for name, run in by_key.items():
        if Path(name) == Path(key):
            return [run]
    raise InputError(f"{file}: has no run {quoted(key)}; it has {listed(by_key) or 'just one'}")


def _folder_runs(folder: Path, reader: Reader) -> list[Run]:
    reader.companions(reader.options)  # A bad --ref is one error, not one for each file.
    catalogue = Catalogue()
    for found in discover([folder], reader):
        if isinstance(found, BrokenFile):
            raise InputError(found.reason)
        catalogue.add(found)
        with naming(folder):
            limits.require_run_count(catalogue.n_runs)
    groups = catalogue.groups
    if not groups:
        hint = "; for plain text, name the reference with --ref" if catalogue.texts else ""
        raise InputError(f"{folder}: no runs found{hint}")
    if len(groups) > 1:
        raise InputError(
            f"{folder}: its runs are on {len(groups)} different test sets "
            f"({listed(group.name for group in groups)}); name the runs to compare"
        )
    return [replace(run, is_named=False) for run in groups[0].runs]
