"""Loading exactly the runs that the user named."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from mtsig_tui import limits
from mtsig_tui.data.align import TABLE_HINT
from mtsig_tui.data.model import Entries, InputFile, Provenance, ReadOptions, Run, RunKey
from mtsig_tui.data.plan import Plan, RunGroup, RunSpec, group_for, make_plan, survey
from mtsig_tui.data.systems import by_system, label_runs, numbered, require_distinct
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.discovery import BrokenFile, TextFile, discover, is_passed_over
from mtsig_tui.io.formats.ratings import one_campaign
from mtsig_tui.io.patterns import Argument, RunPath, default_names, expand
from mtsig_tui.io.preferences import with_preference
from mtsig_tui.io.reader import Reader
from mtsig_tui.paths import absolute_path, exists, is_file, is_folder, is_stream
from mtsig_tui.phrases import listed, require_known

# Text takes about this much more room as Python strings than on disk.
_MEMORY_PER_FILE_BYTE = 3
_BYTES_WORTH_KEEPING = 64 * 2**20  # A table lets go of any more, and reads them again in turn.


class SeveralTestSetsError(InputError):
    """The runs are fit for a table, but not for one comparison."""


class SavedResultError(InputError):
    """Runs were expected."""

    def __init__(self, saved: SavedResult) -> None:
        super().__init__(f"{saved.path}: this is a saved comparison, not a run; open it by itself")
        self.saved = saved


def open_paths(arguments: Sequence[Argument], reader: Reader) -> list[Run] | SavedResult:
    """The runs of one test set, in order. A folder stands for its runs."""
    targets = [t for t in chain(*expand(arguments)) if not is_passed_over(t, reader)]
    named_sets = dict.fromkeys(target.given.test_set for target in targets if target.given.test_set)
    if len(named_sets) > 1:
        raise _several_test_sets(listed(map(str, arguments)), list(named_sets))
    limits.require_run_count(len(targets))
    _require_room(targets)
    runs: list[Run] = []
    for target, found in _read_all(targets, reader):
        if isinstance(found, SavedResult):
            if len(targets) > 1:
                raise InputError(str(SavedResultError(found)))
            return found
        is_alone = isinstance(found, list) and len(found) == 1
        runs += found if is_alone else _on_one_test_set(found, target.path)
        limits.require_run_count(len(runs))
    if not runs:
        raise InputError(f"{listed(map(str, arguments))}: no runs found")
    named = [run for run in runs if run.given.system]
    require_distinct((RunKey(run.name, repeat=run.repeat), run.where) for run in named)
    return runs


def load_runs(arguments: Sequence[Argument], reader: Reader) -> list[Run]:
    found = open_paths(arguments, reader)
    if isinstance(found, SavedResult):
        raise SavedResultError(found)
    return found


def load_run(argument: Path, reader: Reader) -> Run:
    return only_one(argument, [[run] for run in load_runs([argument], reader)])[0]


def only_one(argument: Path, systems: Sequence[list[Run]]) -> list[Run]:
    if len(systems) > 1:
        hint = "" if is_folder(argument) else f", as in {systems[0][0].where}"
        raise InputError(f"{argument}: holds {len(systems)} runs; name one of them{hint}")
    return systems[0]


def plan_comparison(
    arguments: Sequence[Argument], reader: Reader, baseline: str | None = None
) -> Plan:
    """A baseline given as a file need not be listed among the runs as well."""
    runs = load_runs(arguments, reader)
    if baseline and is_file(Path(baseline)):
        path = absolute_path(Path(baseline))
        if not any(run.provenance and run.provenance.file.path == path for run in runs):
            runs.append(load_run(path, reader))
    if reader.systems:
        names = (
            label_runs(runs) if not any(run.repeat for run in runs) else [run.name for run in runs]
        )
        for name in reader.systems:
            require_known(name, list(dict.fromkeys(names)), "--system")
        wanted = dict.fromkeys([*reader.systems, baseline])
        runs = [
            replace(run, is_named=True)
            for name in wanted
            for run, own in zip(runs, names, strict=True)
            if own == name
        ]
    return plan_of(runs, reader.options, baseline)


def plan_of(runs: Sequence[Run], options: ReadOptions, baseline: str | None = None) -> Plan:
    """With any sheets of ratings."""
    for name, reason in (case for run in runs for case in run.unrated.items()):
        if sum(name not in run.unrated for run in runs) < 2:
            raise InputError(reason)
    if not options.ratings:
        return Plan.of_runs(runs, baseline)
    plan = Plan.of_runs(with_preference(runs, options.ratings), baseline)
    return replace(plan, inputs=[*plan.inputs, *options.ratings])


def plan_table(arguments: Sequence[Argument], reader: Reader, baseline: str | None) -> Plan:
    specs, references = survey(find_specs(chain(*expand(arguments)), reader))
    if not specs:
        raise InputError(f"{listed(map(str, arguments))}: no runs found")
    return make_plan(specs, reader.systems, reader.test_sets, references, baseline)


def plan_gate(arguments: Sequence[Path], reader: Reader) -> Plan:
    """Of the baseline and the candidate: a table, if either is on several test sets."""
    sides, asked = (
        [list(find_specs(targets, reader)) for targets in expand(arguments)],
        reader.test_sets,
    )
    if lacking := listed(
        str(each) for each, side in zip(arguments, sides, strict=True) if not side
    ):
        raise InputError(f"{lacking}: no runs found")
    names = numbered(
        [
            side[0].run.given.system or name
            for side, name in zip(sides, default_names(arguments), strict=True)
        ]
    )
    specs, _ = survey(
        replace(
            spec, run=replace(spec.run.placed(replace(spec.run.given, system=name)), is_named=True)
        )
        for name, side in zip(names, sides, strict=True)
        for spec in side
    )
    baseline, candidate = (
        list(dict.fromkeys(s.place.test_set for s in specs if s.place.system == name))
        for name in names
    )
    if not asked and len(baseline) == len(candidate) == 1:
        systems = (by_system([spec.load() for spec in side]) for side in sides)
        return Plan.of_runs(
            [run for pair in zip(arguments, systems, strict=True) for run in only_one(*pair)]
        )
    if not set(baseline) & set(candidate):
        raise InputError(f"{' and '.join(map(str, arguments))} have no test set in common")
    unjudged = tuple(name for name in candidate if name not in baseline)
    if lacking := listed(name for name in asked if name in unjudged):
        raise InputError(f"{arguments[0]}: the baseline lacks {lacking}")
    plan = make_plan(specs, (), asked or baseline)
    return replace(plan, systems=names, unjudged=() if asked else unjudged)


def find_specs(targets: Iterable[RunPath], reader: Reader) -> Iterator[RunSpec]:
    """The runs of any number of test sets, without holding all their text at once."""
    kept, wanted = 0, (target for target in targets if not is_passed_over(target, reader))
    for target, found in _read_all(wanted, reader, _says_all):
        if isinstance(found, SavedResult):
            raise SavedResultError(found)
        if _says_all(target):
            yield _unread(target, reader)
        for run in found:
            assert run.provenance
            kept += _size(run.provenance.file.path)
            # Reading a file of many runs again for each of them would take too long.
            is_kept = (
                kept < _BYTES_WORTH_KEEPING
                or run.provenance.key
                or not is_file(run.provenance.file.path)
            )
            yield RunSpec(run, None if is_kept else partial(_read_again, run.provenance, reader))


def _says_all(target: RunPath) -> bool:
    return bool(target.given.system and target.given.test_set) and not is_folder(target.path)


def _read_all(
    targets: Iterable[RunPath],
    reader: Reader,
    is_put_off: Callable[[RunPath], bool] = lambda _: False,
) -> Iterator[tuple[RunPath, Iterable[Run] | SavedResult]]:
    """Each one's runs. The files of a campaign of ratings come last, as one."""
    campaign: list[Run] = []
    for target in targets:
        if is_put_off(target) or is_folder(target.path):
            yield target, () if is_put_off(target) else _folder_runs(target, reader)
        elif isinstance(found := reader.read(target), list) and found[0].ratings:
            campaign, last = campaign + found, target
        else:
            yield target, found
    if campaign:
        yield last, [run for run in one_campaign(campaign) if reader.wants(run.test_set)]


def reload_run(provenance: Provenance) -> Run:
    """Read a run again, provided that none of its files has changed."""
    for file in provenance.files:
        if is_stream(file.path) or (exists(file.path) and not is_file(file.path)):
            raise InputError(f"{file.path} was a pipe, which cannot be read again")
    run = _read_again(provenance, Reader(provenance.options))
    current = run.provenance.files if run.provenance else ()
    for file in provenance.files:
        if file not in current:
            raise InputError(f"{file.path} has changed since the comparison was saved")
    return run


def _unread(target: RunPath, reader: Reader) -> RunSpec:
    """Its path says all that a plan needs. A missing reference is refused now all the same."""
    is_wanted = reader.wants(target.given.test_set)
    options = reader.options_for(target.path, target.given) if is_wanted else ReadOptions()
    companions = tuple(InputFile(path, sha256="") for path in options.companions)
    provenance = Provenance(
        InputFile(absolute_path(target.path), ""), options, companions, target.key
    )
    run = Run("", "", Entries(ids=()), provenance).placed(target.given)
    assert run.provenance
    return RunSpec(run, partial(_read_again, run.provenance, reader))


def _read_again(provenance: Provenance, reader: Reader) -> Run:
    found = reader.read(RunPath(provenance.file.path, provenance.given, provenance.key))
    if isinstance(found, SavedResult):
        raise SavedResultError(found)
    return only_one(provenance.file.path, [[run] for run in found])[0]


def _several_test_sets(where: object, names: Sequence[str]) -> InputError:
    return SeveralTestSetsError(
        f"{where}: its runs are on {len(names)} different test sets ({listed(names)}). "
        f"{TABLE_HINT}; or name the runs of one"
    )


def _size(path: Path) -> int:
    with suppress(OSError, ValueError):  # Reading the file will give the reason.
        return min(path.stat().st_size, limits.MAX_FILE_BYTES)
    return 0


def _require_room(targets: Sequence[RunPath]) -> None:
    size = sum(_size(target.path) for target in targets)
    limits.require_memory(size * _MEMORY_PER_FILE_BYTE, "reading these files", "use fewer runs")


def _on_one_test_set(runs: Iterable[Run], where: Path) -> list[Run]:
    groups: list[RunGroup] = []
    for run in runs:
        group = group_for(run, groups)
        # Past the first set, only the names are wanted, for the message.
        group.runs.append(run if group is groups[0] else replace(run, entries=Entries(ids=())))
        with naming(where):
            limits.require_run_count(len(group.runs))
    if len(groups) > 1:
        names = [group.name for group in groups]
        if len(set(names)) < len(names):  # They differ only in their entries.
            names = [f"{group.runs[0].name}'s {group.name}" for group in groups]
        raise _several_test_sets(where, names)
    return groups[0].runs


def _folder_runs(folder: RunPath, reader: Reader) -> Iterator[Run]:
    reader.check()
    has_runs = has_text = False
    # Score files lie beside outputs, as do outputs that have nothing to be scored against.
    reserves: dict[bool, list[Run]] = {True: [], False: []}
    for found in discover([folder], reader):
        if isinstance(found, BrokenFile):
            raise InputError(found.reason)
        has_text |= isinstance(found, TextFile)
        if not isinstance(found, Run):
            continue
        entries = found.entries
        if found.is_score_file or not (entries.references or entries.scores or entries.exact_flags):
            reserves[found.is_score_file].append(found)
        else:
            has_runs = True
            yield found
    if not has_runs:
        rated = [run for run in reserves[True] if run.ratings]
        yield from one_campaign(rated) or reserves[True] or reserves[False]
    elif not any(run.declares_test_set for run in reserves[False]):
        yield from reserves[False]
    if not (has_runs or any(reserves.values())):
        hint = "; for plain text, name the reference with --ref" if has_text else ""
        raise InputError(f"{folder.path}: no runs found{hint}")
