"""Turns the runs that were found into the plan of a comparison, a table or the gate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mtsig_tui import limits
from mtsig_tui.data.grouping import RunGroup, group_for, system_names
from mtsig_tui.data.model import Entries, Run, RunKey, Texts, input_paths, is_reference
from mtsig_tui.data.names import matching
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.data.systems import by_system, label_runs, numbered, require_distinct
from mtsig_tui.data.values import values_of
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.options.reading import Choice
from mtsig_tui.phrases import field_called, listed, natural_order
from mtsig_tui.records import Record, replace

EVERYTHING = Choice()


def plan_of(
    specs: Iterable[RunSpec],
    choice: Choice = EVERYTHING,
    baseline: str | None = None,
    *,
    as_table: bool = False,
) -> Plan:
    """Plan a table if the runs span several test sets or one is asked for, else a comparison."""
    survey = Survey(specs)
    chosen = _chosen(choice.test_sets, [spec.place.test_set for spec in survey.placed], "set")
    wanted = [spec for spec in survey.placed if spec.place.test_set in chosen]
    if choice.average_by:
        specs = _by_value(wanted, choice.average_by)
        plan = table_plan(specs, Choice(choice.systems), baseline, survey.references)
        return replace(plan, average_by=choice.average_by)
    if as_table or _form_a_table(wanted):
        survey.require_a_known_layout()
        return table_plan(survey.placed, choice, baseline, survey.references)
    plan = _comparison_plan(survey.runs_on(chosen, choice, baseline), choice.systems, baseline)
    return replace(plan, inputs=input_paths(spec.run.provenance for spec in survey.specs))


def _by_value(specs: Sequence[RunSpec], wanted: str) -> list[RunSpec]:
    """Split each run by the values of the field `wanted`, making a test set of each value."""
    by_set = defaultdict(list)
    for spec in specs:
        by_set[spec.place.test_set].append(spec)
    found: list[RunSpec] = []
    for test_set, members in by_set.items():
        fields = members[0].load().entries.fields
        if not fields:
            raise InputError(
                Option("average-by"),
                f" needs a field such as a domain, but the entries of {test_set} have none. Add a "
                "column for it, or give the domains with ",
                Option("docs", "FILE"),
            )
        field, *_ = matching([field_called(wanted, fields) or wanted], fields, Option("average-by"))
        if not all(fields[field]):
            raise InputError(
                Option("average-by"),
                f": some entries of {test_set} have no {field}. Fill it in for every entry",
            )
        for value in sorted(values_of(field, fields[field]), key=natural_order):
            name = f"{test_set}/{value}" if len(by_set) > 1 else value
            found += (spec.within(field, value, name) for spec in members)
    limits.require_set_count(len({spec.place.test_set for spec in found}))
    return found


class Survey:
    """The runs that were found, each assigned to a test set and a system."""

    def __init__(self, found: Iterable[RunSpec]) -> None:
        self.specs: list[RunSpec] = []
        self._group_of: list[RunGroup] = []
        self._members: dict[RunGroup, list[RunSpec]] = defaultdict(list)
        groups: list[RunGroup] = []
        copies = []
        for spec in found:
            group = group_for(spec.run, groups, spec.place.test_set)
            is_a_copy = _is_a_stray_reference(spec.run)
            if spec.reload:
                spec = replace(spec, run=replace(spec.run, entries=Entries(ids=())))
            self.specs.append(spec)
            self._group_of.append(group)
            if is_a_copy:
                copies.append(spec.run.name)
            else:
                group.runs.append(spec.run)
                self._members[group].append(spec)
            limits.require_set_count(len(groups))
        self.references = tuple(dict.fromkeys(copies))  # Runs left out as copies of the reference.
        groups = list(self._members)
        self._names = dict(zip(groups, numbered([group.name for group in groups]), strict=True))
        self.placed = [
            replace(spec, place=RunKey(system, self._names[group], spec.run.repeat))
            for group, systems in zip(groups, system_names(groups), strict=True)
            for spec, system in zip(self._members[group], systems, strict=True)
        ]

    def runs_on(self, test_sets: Sequence[str], choice: Choice, baseline: str | None) -> list[Run]:
        """Load the runs on these test sets, in their original order and with their own names.

        A run is not read if its path shows that its system was not chosen.
        """
        specs = [
            spec
            for spec, group in zip(self.specs, self._group_of, strict=True)
            if not self._names or self._names.get(group) in test_sets
        ]
        if choice.systems and all(spec.run.given.system for spec in specs):
            names = [spec.run.given.system for spec in specs]
            wanted = {*_chosen(choice.systems, names, "system"), baseline}
            specs = [spec for spec in specs if spec.run.given.system in wanted]
        limits.require_run_count(len(specs))
        limits.require_room_for(input_paths(spec.run.provenance for spec in specs if spec.reload))
        return [replace(spec, place=RunKey()).load() for spec in specs]

    def require_a_known_layout(self) -> None:
        for group in self._members:
            _require_a_known_layout(group)


def _is_a_stray_reference(run: Run) -> bool:
    """Return whether the run is an unrated copy of the reference that was found in a folder."""
    return not run.is_named and is_reference(run.entries) and not run.is_a_rated_reference


def _form_a_table(specs: Sequence[RunSpec]) -> bool:
    """Return whether the runs form a grid of systems by test sets, or an argument spans sets.

    Otherwise the runs were named one by one, and are meant to be compared directly.
    """
    sets_of_argument = defaultdict(set)
    sets_of_system = defaultdict(set)
    systems_of_set = defaultdict(set)
    for spec in specs:
        sets_of_argument[spec.argument].add(spec.place.test_set)
        sets_of_system[spec.place.system].add(spec.place.test_set)
        systems_of_set[spec.place.test_set].add(spec.place.system)

    def has_several(members: Mapping[Any, set[str]]) -> bool:
        return any(len(names) > 1 for names in members.values())

    is_a_grid = has_several(sets_of_system) and has_several(systems_of_set)
    return is_a_grid or has_several(sets_of_argument)


def _comparison_plan(runs: Sequence[Run], systems: Sequence[str], baseline: str | None) -> Plan:
    named = [run for run in runs if run.given.system]
    require_distinct((RunKey(run.name, repeat=run.repeat), run.where) for run in named)
    if systems:
        runs = _runs_of_systems(runs, systems, baseline)
    for run in runs:
        for name, reason in run.unrated.items():
            n_rated = sum(name not in other.unrated for other in runs)
            if n_rated < 2:
                raise InputError(reason)
    copies = [run for run in runs if run.name != baseline and _is_a_stray_reference(run)]
    if len(runs) - len(copies) < 2:
        copies = []
    plan = Plan.of_runs([run for run in runs if run not in copies])
    return replace(plan, references=tuple(run.name for run in copies))


def _runs_of_systems(
    runs: Sequence[Run], systems: Sequence[str], baseline: str | None
) -> list[Run]:
    names = [run.name for run in runs] if any(run.repeat for run in runs) else label_runs(runs)
    wanted = dict.fromkeys([*_chosen(systems, names, "system"), baseline])
    chosen = []
    for wanted_name in wanted:
        for run, name in zip(runs, names, strict=True):
            if name == wanted_name:
                chosen.append(replace(run, is_named=True))
    return chosen


def _require_a_known_layout(group: RunGroup) -> None:
    """Raise `InputError` if it is unclear whether folders or file names are the test sets.

    Without text, `a/x.csv`, `a/y.csv` and `b/x.csv` could be on one test set or on two.
    """
    paths = [
        run.provenance.file.path for run in group.runs if run.provenance and not run.given.system
    ]
    stems = Counter(path.stem for path in set(paths))
    if not (group.has_text or group.declared_name) and len(stems) > 1 and max(stems.values()) > 1:
        raise InputError(
            f"it is unclear whether the folders or the names of {listed(map(str, paths), 3)} are "
            "the test sets; say so with a pattern, such as 'scores/{system}/{set}.csv'"
        )


def table_plan(
    offered: Sequence[RunSpec], choice: Choice, baseline: str | None = None, references: Texts = ()
) -> Plan:
    """Return the plan of a table, from specs whose `place` is set.

    Systems and test sets are in the order asked for, or else in the order found.
    """
    test_sets = _chosen(choice.test_sets, [spec.place.test_set for spec in offered], "set")
    specs = [spec for spec in offered if spec.place.test_set in test_sets]
    found = [spec.place.system for spec in specs]
    systems = list(choice.systems)
    # The user need not list the baseline among the chosen systems.
    if systems and baseline in found and baseline not in systems:
        systems.insert(0, baseline)
    systems = _chosen(systems, found, "system")
    by_set: dict[str, list[RunSpec]] = {name: [] for name in test_sets}
    for system in systems:
        for spec in specs:
            if spec.place.system == system:
                by_set[spec.place.test_set].append(spec)
    for members in by_set.values():
        limits.require_run_count(len(members))
        require_distinct((spec.place, spec.run.where) for spec in members)
    plan = Plan(
        tuple(systems),
        {name: members for name, members in by_set.items() if members},
        references=references,
        inputs=input_paths(spec.run.provenance for spec in offered),
        offered=offered,
    )
    for system in systems:
        _require_same_repeats(system, plan.sets_of(system))
    return plan


class Contender(Record):
    """The gate's baseline, or its candidate."""

    name: str
    where: str
    specs: Sequence[RunSpec]

    def as_one_system(self) -> list[RunSpec]:
        runs = (spec.run.placed(replace(spec.run.given, system=self.name)) for spec in self.specs)
        return [
            replace(spec, run=replace(run, is_named=True))
            for spec, run in zip(self.specs, runs, strict=True)
        ]

    def runs(self) -> list[Run]:
        return only_system(self.where, by_system([spec.load() for spec in self.specs]))


def gate_plan(
    baseline: Contender, candidate: Contender, test_sets: Texts, *, as_table: bool = False
) -> Plan:
    """Return the gate's plan, which is a table if either side is on several test sets."""
    if lacking := listed(side.where for side in (baseline, candidate) if not side.specs):
        raise InputError(f"{lacking}: no runs found")
    survey = Survey([*baseline.as_one_system(), *candidate.as_one_system()])
    survey.require_a_known_layout()

    def sets_of(side: Contender) -> list[str]:
        places = (spec.place for spec in survey.placed)
        return list(dict.fromkeys(p.test_set for p in places if p.system == side.name))

    baseline_sets = sets_of(baseline)
    candidate_sets = sets_of(candidate)
    if not (as_table or test_sets) and len(baseline_sets) == len(candidate_sets) == 1:
        return Plan.of_runs([*baseline.runs(), *candidate.runs()])
    if not set(baseline_sets) & set(candidate_sets):
        raise InputError(
            f"{baseline.where} and {candidate.where} have no test set in common. Check that both "
            "translate the same text"
        )
    unjudged = tuple(name for name in candidate_sets if name not in baseline_sets)
    test_sets = tuple(matching(test_sets, [*baseline_sets, *candidate_sets], Option("set")))
    if lacking := listed(name for name in test_sets if name in unjudged):
        raise InputError(
            f"{baseline.where}: the baseline has no run on {lacking}. Add its runs, or choose "
            "other test sets"
        )
    plan = table_plan(survey.placed, Choice(test_sets=test_sets or tuple(baseline_sets)))
    names = (baseline.name, candidate.name)
    return replace(plan, systems=names, unjudged=() if test_sets else unjudged)


def only_system(where: str, systems: Sequence[list[Run]]) -> list[Run]:
    if len(systems) == 1:
        return systems[0]
    first = systems[0][0]
    hint = f", as in {first.where}" if first.is_named else ""
    raise InputError(f"{where}: holds {len(systems)} runs; name one of them{hint}")


def _chosen(asked: Sequence[str], found: Sequence[str], flag: str) -> list[str]:
    return matching(asked, found, Option(flag)) or list(dict.fromkeys(found))


def _require_same_repeats(system: str, repeats: Mapping[str, Sequence[str]]) -> None:
    (first_set, first), *others = repeats.items()
    for other_set, other in others:
        if other != first:
            raise InputError(
                f"{system} has the repeats {listed(first, 8) or 'none'} on {first_set} but "
                f"{listed(other, 8) or 'none'} on {other_set}. A repeat's average is over all "
                "the test sets, so add the missing runs, or leave that set out with ",
                Option("set"),
            )
