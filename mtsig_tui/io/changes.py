"""Noticing that files have changed since their runs were read, and reading those runs again."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from mtsig_tui.data.model import InputFile, Run, columns_named
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.data.planning import only_system
from mtsig_tui.data.scores import PREFERENCE
from mtsig_tui.io.load import load_runs
from mtsig_tui.io.patterns import RunPath
from mtsig_tui.io.preferences import with_preference
from mtsig_tui.io.reader import Reader
from mtsig_tui.paths import exists, is_file, is_stream
from mtsig_tui.records import replace


def changed_files(runs: Iterable[Run]) -> list[InputFile]:
    """Return the runs' input files that have changed or been deleted since they were read.

    It compares the bytes, because a copy may keep the size and the time. Pipes are skipped, because
    they cannot be read again.
    """
    files = dict.fromkeys(file for run in runs if run.provenance for file in run.provenance.files)
    return [
        file
        for file in files
        if not is_stream(file.path)
        and (is_file(file.path) or not exists(file.path))
        and _digest(file.path) != file.sha256
    ]


def read_in_full(plan: Plan, check: Callable[[], object]) -> Plan:
    """Return the plan with every deferred run read, so that later changes can be detected.

    `check` is called before each run, and may raise to cancel.
    """

    def read(spec: RunSpec) -> RunSpec:
        check()
        return replace(spec, run=spec.reload(), reload=None) if spec.reload else spec

    test_sets = {name: list(map(read, specs)) for name, specs in plan.test_sets.items()}
    return replace(plan, test_sets=test_sets)


def read_anew(plan: Plan, changed: Sequence[InputFile], ratings: Sequence[Path]) -> Plan:
    """Return the plan after reading again each run that depends on a changed file.

    `ratings` are the sheets of blind ratings from which `preference` is recomputed, if it is used.
    """
    reader_for = cache(Reader)  # So that each reference is read once.

    def current(spec: RunSpec) -> RunSpec:
        provenance = spec.run.provenance
        if not provenance or set(changed).isdisjoint(provenance.files):
            return spec
        return RunSpec(_read_again(spec.run, reader_for(provenance.options)), place=spec.place)

    test_sets = {name: list(map(current, specs)) for name, specs in plan.test_sets.items()}
    preferences = columns_named(PREFERENCE, (spec.run for spec in plan.test_sets.get("", ())))
    if ratings and any(column.log for column in preferences):
        runs = with_preference([spec.load() for spec in test_sets[""]], ratings)
        test_sets[""] = list(map(RunSpec, runs))
    return replace(plan, test_sets=test_sets)


def _read_again(run: Run, reader: Reader) -> Run:
    before = run.provenance
    assert before
    # A campaign of ratings may continue in further files.
    files = [before.file, *before.set_files] if run.ratings else [before.file]
    targets = [RunPath(file.path, before.given, before.key) for file in files]
    [fresh] = only_system(str(before.file.path), [[each] for each in load_runs(targets, reader)])
    assert fresh.provenance
    provenance = replace(fresh.provenance, patterns=before.patterns)
    return replace(fresh, provenance=provenance, is_named=run.is_named, repeat=run.repeat)


def _digest(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:  # The error is reported when the run is read.
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
