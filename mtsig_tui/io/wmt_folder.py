"""Planning a folder in WMT's layout from its paths, which name each system and test set.

A file is read in full only when its test set is tested, unless it may be a copy of the reference.
"""

from functools import partial
from pathlib import Path

from mtsig_tui.data.model import Entries, InputFile, Provenance, Run, RunKey
from mtsig_tui.data.plan import RunSpec
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io.content import SavedResult, first_lines
from mtsig_tui.io.discovery import candidates_in
from mtsig_tui.io.patterns import RunPath, WmtPlace, wmt_place_of
from mtsig_tui.io.reader import Reader
from mtsig_tui.paths import absolute_path
from mtsig_tui.records import replace

_START_BYTES = 2**13


def wmt_specs(folder: Path, reader: Reader) -> list[RunSpec]:
    """Return a spec for each output file in a folder that has WMT's layout.

    The list is empty if the folder holds anything else, or if the user names other test set files.
    """
    if reader.options.set_files or reader.options.test_set:
        return []
    specs = []
    for path in candidates_in(folder):
        place = wmt_place_of(path)
        if not (place and path.suffix == ".txt" and place.all_references()):
            return []
        specs.append(_spec(path, place, reader))
    return specs


def _spec(path: Path, place: WmtPlace, reader: Reader) -> RunSpec:
    options = place.with_layout_files(reader.options)
    read = partial(_read, path, reader)
    in_table = RunKey(test_set=place.test_set)
    # Read it at once, so that the plan can leave it out if it is a copy of the reference.
    if _starts_like(path, options.references[0]):
        return RunSpec(read(), place=in_table)
    set_files = tuple(InputFile(each, sha256="") for each in options.set_files)
    provenance = Provenance(InputFile(absolute_path(path), sha256=""), reader.options, set_files)
    unread = Run(path.stem, path.stem, Entries(ids=()), provenance, is_named=False)
    return RunSpec(unread, read, in_table)


def _read(path: Path, reader: Reader) -> Run:
    found = reader.read(RunPath(path))
    if isinstance(found, SavedResult) or len(found) > 1:
        raise InputError(
            f"{path}: a file in WMT's folder `system-outputs` must hold the outputs of just one "
            "system. Move other files out of that folder"
        )
    return replace(found[0], is_named=False)


def _starts_like(path: Path, reference: Path) -> bool:
    """Return whether at least half of the reference's first lines are the same in the file."""
    with naming(path):
        ours = first_lines(path, _START_BYTES).splitlines()
    with naming(reference):
        theirs = first_lines(reference, _START_BYTES).splitlines()
    n_same = sum(line.strip() == other.strip() for line, other in zip(ours, theirs, strict=False))
    return 2 * n_same >= len(theirs)
