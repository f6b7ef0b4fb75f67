"""Which systems a table has on which test sets, known before any of them is scored."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from mtsig_tui import limits
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import listed, natural_order, quoted, suggestion
from mtsig_tui.runs.grouping import RunGroup, group_for
from mtsig_tui.runs.labels import label_runs, numbered
from mtsig_tui.runs.model import Coordinates, Entries, Run, Texts, input_paths, is_reference
from mtsig_tui.runs.systems import require_distinct


@dataclass(frozen=True)
class Sighting:
    """A run that has been found. With `reload`, its text need not be kept, or even read yet."""

    run: Run
    reload: Callable[[], Run] | None = None

    def load(self) -> Run:
        return self.reload() if self.reload else self.run


@dataclass(frozen=True)
class Slot:
    place: Coordinates
    sighting: Sighting

    def load(self) -> Run:
        run = self.sighting.load()
        return replace(run.placed(replace(run.given, system=self.place.system)), is_named=True)


@dataclass(frozen=True)
class Plan:
    systems: Texts
    test_sets: Mapping[str, Sequence[Slot]]  # Each in the order of `systems`.
    references: Texts = ()  # The names of runs that were left out as copies of the reference.
    inputs: Sequence[Path] = ()  # Every file that was named, even if no run of it was chosen.

    def sets_of(self, system: str) -> dict[str, list[str]]:
        """The system's repeats on each test set that it has."""
        found = defaultdict(list)
        for slot in chain.from_iterable(self.test_sets.values()):
            if slot.place.system == system:
                found[slot.place.test_set].append(slot.place.repeat)
        return {name: sorted(repeats, key=natural_order) for name, repeats in found.items()}


def survey(sightings: Iterable[Sighting]) -> tuple[list[Slot], Texts]:
    """Give each run its coordinates. Copies of the reference are only named."""
    groups: list[RunGroup] = []
    members: dict[RunGroup, list[Sighting]] = defaultdict(list)
    copies = []
    for sighting in sightings:
        run = sighting.run
        if not run.is_named and is_reference(run.entries):
            copies.append(run.name)
            continue
        group = group_for(run, groups)
        limits.require_set_count(len(groups))
        if sighting.reload:
            run = replace(run, entries=Entries(ids=()))
        group.runs.append(run)
        members[group].append(replace(sighting, run=run))
    for group in groups:
        _require_a_known_layout(group)
    set_names = numbered([group.name for group in groups])
    slots = [
        Slot(Coordinates(system, set_name, sighting.run.repeat), sighting)
        for group, set_name, systems in zip(groups, set_names, system_names(groups), strict=True)
        for sighting, system in zip(members[group], systems, strict=True)
    ]
    return slots, tuple(dict.fromkeys(copies))


def _require_a_known_layout(group: RunGroup) -> None:
    """Without text, `a/x.csv`, `a/y.csv` and `b/x.csv` could be on one test set or on two."""
    paths = [run.origin.file.path for run in group.runs if run.origin and not run.given.system]
    stems = Counter(path.stem for path in set(paths))
    if not (group.has_text or group.declared_name) and len(stems) > 1 and max(stems.values()) > 1:
        raise InputError(
            f"it is unclear whether the folders or the names of {listed(map(str, paths), 3)} are "
            "the test sets; say so with a pattern, such as 'scores/{system}/{set}.csv'"
        )


def system_names(groups: Sequence[RunGroup]) -> list[list[str]]:
    """For each run of each group, a name that means the same system on every test set."""

    def identity(run: Run) -> tuple[object, ...]:
        return run.name, *sorted(run.traits.items())

    distinct = {identity(run): run for group in groups for run in group.runs}
    labels = dict(zip(distinct, label_runs(list(distinct.values())), strict=True))
    names = []
    for group in groups:
        runs = [replace(run, name=labels[identity(run)], traits={}) for run in group.runs]
        unnamed = [run for run in runs if not (run.repeat or run.given.system)]
        folders = [run.origin.file.path.parent.name for run in unnamed if run.origin]
        is_by_folder = len({run.name for run in unnamed}) == 1 < len(set(folders)) == len(unnamed)
        told_apart = dict(
            zip(unnamed, folders if is_by_folder else label_runs(unnamed), strict=True)
        )
        names.append([told_apart.get(run, run.name) for run in runs])
    return names


def make_plan(
    slots: Sequence[Slot],
    systems: Sequence[str] = (),
    test_sets: Sequence[str] = (),
    references: Texts = (),
    baseline: str | None = None,
) -> Plan:
    """Rows and columns keep the order asked for, or else the order found."""
    inputs = input_paths(slot.sighting.run.origin for slot in slots)
    test_sets = _chosen(test_sets, [slot.place.test_set for slot in slots], "set")
    slots = [slot for slot in slots if slot.place.test_set in test_sets]
    found = [slot.place.system for slot in slots]
    if systems and baseline in found and baseline not in systems:  # It need not be listed too.
        systems = [baseline, *systems]
    systems = _chosen(systems, found, "system")
    by_set: dict[str, list[Slot]] = {name: [] for name in test_sets}
    for system in systems:
        for slot in slots:
            if slot.place.system == system:
                by_set[slot.place.test_set].append(slot)
    limits.require_set_count(len(by_set))
    for members in by_set.values():
        limits.require_run_count(len(members))
        require_distinct((slot.place, slot.sighting.run.where) for slot in members)
    plan = Plan(
        tuple(systems), {name: runs for name, runs in by_set.items() if runs}, references, inputs
    )
    for system in systems:
        _require_same_repeats(system, plan.sets_of(system))
    return plan


def _chosen(asked: Sequence[str], found: Sequence[str], flag: str) -> list[str]:
    known = dict.fromkeys(found)
    for name in asked:
        if name not in known:
            choices = listed(known, most=12)
            raise InputError(
                f"--{flag} {quoted(name)}{suggestion(name, known)} is none of: {choices}"
            )
    return list(dict.fromkeys(asked) or known)


def _require_same_repeats(system: str, repeats: Mapping[str, Sequence[str]]) -> None:
    (first_set, first), *others = repeats.items()
    for other_set, other in others:
        if other != first:
            raise InputError(
                f"{system} has the repeats {listed(first, 8) or 'none'} on {first_set} but "
                f"{listed(other, 8) or 'none'} on {other_set}. A repeat's average is over all the "
                "test sets, so add the missing runs, or leave that set out with --set"
            )
