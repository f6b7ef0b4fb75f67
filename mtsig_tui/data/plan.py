"""The `Plan`, which lists the systems and test sets before any run is scored."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, compress
from pathlib import Path

from mtsig_tui import limits
from mtsig_tui.data.model import Run, RunKey, Texts, input_paths
from mtsig_tui.data.systems import by_system, label_runs
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.phrases import listed, natural_order
from mtsig_tui.records import Record, replace

ONLY_SET = ""  # The name of a comparison's one test set.


class RunSpec(Record):
    """A run that has been found, but perhaps not read.

    If `reload` is set, `load` calls it to read the run, so `run` need not hold the entries.
    """

    run: Run
    reload: Callable[[], Run] | None = None
    place: RunKey = RunKey()  # The run's system, test set and repeat in a table.
    argument: int = 0  # The number of the user's argument that the run came from.

    def load(self) -> Run:
        run = self.reload() if self.reload else self.run
        if not self.place.system:
            return run
        return replace(run.placed(replace(run.given, system=self.place.system)), is_named=True)

    def within(self, field: str, value: str, test_set: str) -> "RunSpec":
        """Return a spec for the entries whose `field` has this value, as a run on `test_set`."""
        reload = partial(_part_of, self, field, value)
        return RunSpec(self.run, reload, replace(self.place, test_set=test_set), self.argument)


def _part_of(spec: RunSpec, field: str, value: str) -> Run:
    run = spec.load().within(field, value)
    if not run.entries:
        raise InputError(
            f"{run.where} has no entry whose {field} is {value}. Every system needs entries for "
            "each value that is averaged over"
        )
    return run


class Plan(Record):
    """The runs to compare, by test set. A plain comparison has one test set and no average."""

    systems: Texts
    test_sets: Mapping[str, Sequence[RunSpec]]  # Each set's runs, in the order of `systems`.
    references: Texts = ()  # The names of runs that were left out as copies of the reference.
    inputs: Sequence[Path] = ()  # Every file that was named, even if no run of it was chosen.
    unjudged: Texts = ()  # For the gate: the test sets that only the candidate has.
    average_by: str | None = None  # The field whose values split the entries into the test sets.
    offered: Sequence[RunSpec] = ()  # All the runs that a table could have had.

    @classmethod
    def of_runs(cls, runs: Sequence[Run]) -> "Plan":
        """Return the plan of a comparison of these runs on one test set."""
        limits.require_run_count(len(runs))
        systems = by_system(runs)
        return cls(
            label_runs([repeats[0] for repeats in systems]),
            {ONLY_SET: [RunSpec(run) for repeats in systems for run in repeats]},
            inputs=input_paths(run.provenance for run in runs),
        )

    @property
    def is_table(self) -> bool:
        """Whether the test sets have names, so that they get columns and an average."""
        return ONLY_SET not in self.test_sets

    @property
    def specs(self) -> list[RunSpec]:
        return list(chain.from_iterable(self.test_sets.values()))

    def systems_on_all(self, test_sets: Iterable[str]) -> list[str]:
        on_all = set(self.systems)
        for name in test_sets:
            on_all &= {spec.place.system for spec in self.test_sets[name]}
        return [system for system in self.systems if system in on_all]

    @property
    def usual_baseline(self) -> str:
        """A table's default baseline: the first system on every test set, or else the first."""
        return (self.systems_on_all(self.test_sets) or self.systems)[0]

    def require_rivals(self) -> None:
        """Raise `InputError` unless two systems share a test set, or this is one system's table."""
        if len(self.systems) == 1 and self.is_table:
            return
        if len(self.systems) < 2:
            run = self.specs[0].run
            problem = f"a comparison needs two or more systems, and there is only {self.systems[0]}"
            if run.provenance:
                problem += f" in {run.where}; `mtsig test` scores one run"
            columns = [*run.entries.fields, *run.entries.scores]
            if len(columns) < 2:
                raise InputError(problem)
            raise InputError(
                f"{problem}. If one column names the systems, or if its columns "
                f"({listed(columns, 8)}) are systems, name each with ",
                Option("column", "system=NAME"),
            )
        if all(len(self._systems_on(name)) == 1 for name in self.test_sets):
            raise InputError(
                f"no two of the systems ({listed(self.systems)}) share a test set: their ids or "
                "their references differ. If their entries are the same, say which part of their "
                "paths is which with a pattern, such as 'out/{system}/{set}.txt'"
            )

    def between(self, a: int, b: int, test_set: str) -> "Plan":
        """Return the plan that compares the systems at positions `a` and `b` of a test set."""
        systems = self._systems_on(test_set)
        labels = [
            specs[0].place.system or name
            for specs, name in zip(systems, self.systems, strict=False)
        ]
        return Plan((labels[a], labels[b]), {ONLY_SET: systems[a] + systems[b]}, inputs=self.inputs)

    def keeping(self, test_set: str, kept: Sequence[bool]) -> "Plan":
        """Return the plan with only those systems on `test_set` whose item in `kept` is True."""
        specs = list(chain.from_iterable(compress(self._systems_on(test_set), kept)))
        systems = self.systems if test_set else tuple(compress(self.systems, kept))
        return replace(self, systems=systems, test_sets={**self.test_sets, test_set: specs})

    def _systems_on(self, test_set: str) -> list[list[RunSpec]]:
        systems = defaultdict(list)
        for position, spec in enumerate(self.test_sets[test_set]):
            fallback_key = spec.run.name if spec.run.repeat else position
            systems[spec.place.system or fallback_key].append(spec)
        return list(systems.values())

    def sets_of(self, system: str) -> dict[str, list[str]]:
        """Return the names of the system's repeats, keyed by each test set that it is on."""
        found = defaultdict(list)
        for spec in self.specs:
            if spec.place.system == system:
                found[spec.place.test_set].append(spec.place.repeat)
        return {name: sorted(repeats, key=natural_order) for name, repeats in found.items()}
