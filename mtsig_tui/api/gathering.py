"""Builds a `Plan` from a caller's lists, DataFrames and paths."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from mtsig_tui.api import columns
from mtsig_tui.api.columns import Columns, as_path, is_frame
from mtsig_tui.api.frames import frame_runs
from mtsig_tui.data.align import unequal_lengths
from mtsig_tui.data.model import Entries, Run, RunKey, Texts
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.data.planning import Contender, gate_plan, plan_of
from mtsig_tui.data.scores import Origin, ScoreColumn, is_human
from mtsig_tui.data.systems import by_system
from mtsig_tui.data.values import as_field, line_numbers
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io.load import find_specs, gate_plan_from, heeding, with_ratings
from mtsig_tui.io.patterns import Argument, RunPath
from mtsig_tui.io.reader import Reader
from mtsig_tui.io.set_files import TestSetFile
from mtsig_tui.messages import Option
from mtsig_tui.metrics.registry import RESERVED, resolve_name
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.phrases import counted, require_known
from mtsig_tui.records import Record, field, replace

_SET_FILES = ("references", "sources", "documents")


class SetData(Record):
    """The caller's arguments for one test set, or for several if `systems` covers several."""

    systems: Any
    references: Any = None
    sources: Any = None
    documents: Any = None
    scores: Any = None
    labels: Mapping[str, Any] = field(default_factory=dict)  # Each entry's label, by field name.

    @property
    def is_by_test_set(self) -> bool:
        if not isinstance(self.systems, Mapping):
            return False
        return any(isinstance(member, Mapping) for member in self.systems.values())

    @property
    def is_all_on_disk(self) -> bool:
        """Whether everything that was passed, except perhaps `systems`, is a path."""
        given = [getattr(self, role) for role in _SET_FILES]
        are_paths = all(each is None or _paths(each) for each in given)
        return are_paths and not (self.scores or self.labels)

    def read_with(self, options: ReadOptions) -> ReadOptions:
        """Return `options` with the references, sources and documents that were given as paths."""
        found = {}
        for role in _SET_FILES:
            with naming(role):
                found[role] = _paths(getattr(self, role))
        if len(found["sources"]) > 1 or len(found["documents"]) > 1:
            raise InputError("`sources` and `documents` each take one path, and not several")
        return replace(
            options,
            references=found["references"],
            source=next(iter(found["sources"]), None),
            documents=next(iter(found["documents"]), None),
        )


class Gatherer:
    """A builder of plans from the caller's arguments, which reads any files that they name."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._inputs: list[Path] = []  # The files read so far. Not every run records its files.

    def plan(self, data: SetData, *, as_table: bool) -> Plan:
        options = self._options
        specs: Iterable[RunSpec]
        if data.is_by_test_set or (as_table and isinstance(data.systems, Mapping)):
            specs = self._by_test_set(data)
        else:
            specs = self._specs(data)
        plan = plan_of(
            heeding(specs, options.read),
            options.choice,
            options.settings.baseline,
            as_table=as_table,
        )
        return self._with_inputs(with_ratings(plan, options.read))

    def gate_plan(self, data: SetData) -> Plan:
        """Return the gate's plan. `data.systems` holds the baseline and then the candidate."""
        choice = self._options.choice
        given = list(data.systems.values())
        if all(isinstance(each, str | PathLike) for each in given) and data.is_all_on_disk:
            reader = Reader(data.read_with(self._options.read), choice)
            return gate_plan_from([path for each in given for path in _paths(each)], reader)
        is_by_set = all(isinstance(each, Mapping) for each in given)
        if choice.test_sets and not is_by_set:
            raise InputError(
                Option("set"),
                " chooses among several test sets, but these runs are on one. Leave it out, or "
                "pass a pattern or a dict for each test set",
            )
        specs = list(self._by_test_set(_regrouped(data)) if is_by_set else self._specs(data))
        specs = list(heeding(specs, self._options.read))
        contenders = []
        for name in data.systems:
            specs_of_system = [spec for spec in specs if spec.run.name == name]
            contenders.append(Contender(name, name, specs_of_system))
        baseline, candidate = contenders
        return self._with_inputs(
            gate_plan(baseline, candidate, choice.test_sets, as_table=is_by_set)
        )

    def _with_inputs(self, plan: Plan) -> Plan:
        return replace(plan, inputs=[*plan.inputs, *self._inputs])

    def _by_test_set(self, data: SetData) -> Iterator[RunSpec]:
        if not data.systems:
            raise InputError("the dict of test sets is empty. Pass at least one test set")
        for name, given in data.systems.items():
            with naming(str(name)):
                if not isinstance(given, Mapping) or "systems" not in given:
                    raise InputError(
                        "each test set must be a dict like "
                        "{'systems': {name: outputs}, 'references': ...}"
                    )
                for key in given:
                    require_known(key, ["systems", *_SET_FILES, "scores"], "key")
                for spec in self._specs(replace(data, **given), str(name)):
                    yield replace(spec, place=RunKey(test_set=str(name)), argument=0)

    def _specs(self, data: SetData, test_set: str = "") -> Iterable[RunSpec]:
        options = data.read_with(self._options.read)
        choice = self._options.choice
        if data.is_all_on_disk and (paths := _paths(data.systems)):
            return find_specs(paths, Reader(options, choice))
        column_reader = Columns()
        lists = {}
        for role in _SET_FILES:
            with naming(role):
                given = getattr(data, role)
                if given is not None and not _paths(given):
                    lists[role] = column_reader.items(role, given)
        found = list(_systems(data.systems, column_reader, lists.get("references"), options))
        in_memory = [each for each in found if isinstance(each, Run)]
        # A DataFrame's runs may be paired by id, so their lengths need not be equal.
        if not (is_frame(data.systems) or options.resegment):
            _require_equal_lengths(in_memory)
        size = len(in_memory[0].entries) if in_memory and not options.resegment else None
        at_hand = [
            _set_file(role, items, size, is_frame(getattr(data, role)))
            for role, items in lists.items()
        ]
        reader = Reader(options, choice, at_hand=at_hand)
        runs = []
        arguments = []
        for number, each in enumerate(found):
            if isinstance(each, Run):
                loaded = [each]
            else:
                loaded = [spec.load() for spec in find_specs([each], reader)]
            runs += loaded
            argument = 0 if is_frame(data.systems) else number
            arguments += [argument] * len(loaded)
        if not runs:
            raise InputError(
                "no systems were given. Pass a dict such as {'base': outputs, 'ours': outputs}"
            )
        runs = _with_columns(runs, data, column_reader, options.human)
        # Join the test set's files last, since joining may sort a DataFrame's rows by their ids.
        for position, run in enumerate(runs):
            if not run.provenance:
                runs[position] = reader.join(replace(run, test_set=test_set or run.test_set))
        _require_clear_pairing(runs)
        self._inputs += reader.inputs
        return [RunSpec(run, argument=n) for run, n in zip(runs, arguments, strict=True)]


def _regrouped(data: SetData) -> SetData:
    """Turn `data.systems` from a dict by system and test set into one by test set and system."""
    test_sets: dict[str, dict[str, Any]] = {}
    for side, by_set in data.systems.items():
        for name, outputs in by_set.items():
            test_sets.setdefault(name, {"systems": {}})["systems"][side] = outputs
    for role in _SET_FILES:
        if isinstance(by_set := getattr(data, role), Mapping):
            for name, inputs in test_sets.items():
                inputs[role] = by_set.get(name)
    return replace(data, systems=test_sets)


def _with_columns(
    runs: list[Run], data: SetData, column_reader: Columns, human: Texts
) -> list[Run]:
    """Return the runs with the caller's `scores` and slice labels attached."""
    for metric, by_name in _named(data.scores, "scores", "{metric: {system: numbers}}"):
        with naming(f"scores[{metric!r}]"):
            given = dict(_named(by_name, "this value", "{system: numbers}"))
            runs = _with_scores(runs, metric, given, column_reader, human)
    for name, labels in data.labels.items():
        with naming("by"):
            runs = _with_labels(runs, name, column_reader.items("by", labels))
    return runs


def _paths(value: Any) -> tuple[Path, ...]:
    is_list = isinstance(value, list | tuple) and all(isinstance(x, PathLike) for x in value)
    return tuple(filter(None, map(as_path, value if is_list else [value])))


def _named(value: Any, name: str, shape: str) -> list[tuple[str, Any]]:
    """Return a dict's or a DataFrame's (name, value) pairs. `name` and `shape` word errors."""
    if value is None:
        return []
    if not (isinstance(value, Mapping) or is_frame(value)):
        raise InputError(f"{name} must be {shape}, not of type {type(value).__name__}")
    pairs = [(str(key), each) for key, each in value.items()]
    valid_names = {key for key, _ in pairs if key.strip() and "::" not in key}
    if len(valid_names) < len(pairs):
        raise InputError(f"the names in {name} must be distinct, not blank, and without `::`")
    return pairs


def _systems(
    systems: Any, column_reader: Columns, references: list[Any] | None, options: ReadOptions
) -> Iterator[Run | Argument]:
    """Yield a `Run` for each run that is in memory, and the path of each that is on disk."""
    if is_frame(systems):
        with naming("the DataFrame"):
            column_reader.check_index("the DataFrame", systems)
        yield from frame_runs(
            systems, options, has_references=bool(references or options.has_references)
        )
        return
    if paths := _paths(systems):
        yield from paths
        return
    n_entries = None
    if references:
        # However the lists are nested, there are more entries than references for each entry.
        first = references[0]
        n_entries = max(len(references), len(first) if isinstance(first, list) else 0)
    for name, value in _named(systems, "systems", "{name: outputs}, a DataFrame or a path"):
        with naming(name):
            paths = _paths(value)
            repeats = []
            if not paths:
                repeats = columns.repeats_in(column_reader.items(name, value), n_entries)
        for number, path in enumerate(paths, start=1):
            yield RunPath(path, RunKey(name, repeat=str(number) if len(paths) > 1 else ""))
        for number, items in enumerate(repeats, start=1):
            repeat = str(number) if len(repeats) > 1 else ""
            run = Run(name, name, Entries(()), repeat=repeat, spare_lines=0)
            with naming(_title(run)):
                yield replace(run, entries=_entries(items))


def _entries(items: list[Any]) -> Entries:
    values = columns.outputs_or_scores(items)
    ids = line_numbers(len(items))
    if isinstance(values, tuple):
        entries = Entries(ids, values)
    else:
        entries = Entries(ids, scores={"score": ScoreColumn(values, origin=Origin.FOUND)})
    entries.validate()
    return entries


def _title(run: Run) -> str:
    return f"{run.name} (repeat {run.repeat})" if run.repeat else run.name


def _require_equal_lengths(runs: Sequence[Run]) -> None:
    for run in runs:
        if len(run.entries) != len(runs[0].entries):
            sizes = [counted(len(each.entries), "entry") for each in (runs[0], run)]
            raise unequal_lengths(_title(runs[0]), sizes[0], _title(run), sizes[1])


def _require_clear_pairing(runs: Sequence[Run]) -> None:
    has_lists = any(run.spare_lines == 0 and not run.provenance for run in runs)
    for run in runs:
        entries = run.entries
        if has_lists and not entries.references and entries.ids != line_numbers(len(entries)):
            raise InputError(
                f"{run.where} has ids of its own, so it cannot be lined up with a list; pass both "
                "as lists, or both as files"
            )
        pairs = list(zip(entries.outputs or (), entries.references or (), strict=False))
        n_word_lists = sum(
            " " in out and len(refs) > 2 and " " not in "".join(refs) for out, refs in pairs
        )
        if 2 * n_word_lists > len(pairs):
            raise InputError(
                "each of the references is a list of words. Join its words into a string"
            )


def _set_file(role: str, items: list[Any], size: int | None, is_by_column: bool) -> TestSetFile:
    with naming(role):
        if role == "references":
            rows = [[*row, None] for row in zip(*items, strict=True)] if is_by_column else items
            found = columns.references_by_entry(rows, size)
            entries = Entries(line_numbers(len(found)), references=found)
        elif role == "sources":
            entries = Entries(line_numbers(len(items)), sources=columns.texts(items))
        else:
            entries = Entries(line_numbers(len(items)), documents=columns.labels(items))
        entries.validate()
    return TestSetFile(role, entries, is_text=False)


def _with_scores(
    runs: Sequence[Run],
    metric: str,
    given: Mapping[str, Any],
    column_reader: Columns,
    human: tuple[str, ...],
) -> list[Run]:
    if resolve_name(metric, RESERVED) and all(run.entries.outputs for run in runs):
        raise InputError(
            "mtsig computes a metric of this name from the text. Give your scores another name"
        )
    systems = by_system(runs)
    scored = []
    for name in given:
        require_known(name, [repeats[0].name for repeats in systems], "system")
    for repeats in systems:
        name = repeats[0].name
        with naming(name):
            if name not in given and is_human(metric, human):
                scored += repeats
                continue
            if name not in given:
                raise InputError(
                    "there are no such scores for this system. Pass scores for every system"
                )
            items = column_reader.items(name, given[name])
            lists = items if items and isinstance(items[0], list) else [items]
            if len(lists) != len(repeats):
                raise InputError(
                    f"pass {counted(len(repeats), 'list')} of scores for this system, one for each "
                    "of its repeats"
                )
            for run, values in zip(repeats, map(columns.numbers, lists), strict=True):
                _require_positions(runs, run, values, "score")
                scored.append(run.with_column(metric, ScoreColumn(values)))
    return scored


def _with_labels(runs: Sequence[Run], name: str, items: list[Any]) -> list[Run]:
    labels = tuple("" if columns.is_missing(item) else as_field(item) for item in items)
    for run in runs:
        _require_positions(runs, run, labels, "label")
    labelled = []
    for run in runs:
        fields = {**run.entries.fields, name: labels}
        labelled.append(replace(run, entries=replace(run.entries, fields=fields)))
    return labelled


def _require_positions(runs: Sequence[Run], run: Run, values: Sequence[object], noun: str) -> None:
    orders = {each.entries.ids for each in runs}
    if len(orders) > len(set(map(frozenset, orders))):
        raise InputError(
            "the list is matched to the entries by position, but the systems' rows are in "
            "different orders. Sort the rows of every system alike"
        )
    if len(values) != len(run.entries):
        raise InputError(
            f"there are {counted(len(values), noun)} for {counted(len(run.entries), 'entry')}"
        )


def slicing(by: Any) -> tuple[list[str], dict[str, Any]]:
    """Interpret `by`: return the fields to slice by, and any per-entry labels, keyed by field."""
    if isinstance(by, Mapping) or is_frame(by):
        labels = dict(_named(by, "by", "{field: labels}"))
        return list(labels), labels
    if by is None:
        return [], {}
    if isinstance(by, str) or not isinstance(by, Iterable):
        return [str(by)], {}
    items = list(by)
    # Distinct items are taken for names of fields: labels that never repeat would make no slices.
    if len(set(map(str, items))) == len(items) or len(items) < 3:
        return items, {}
    name = str(getattr(by, "name", None) or "group")
    return [name], {name: by if hasattr(by, "iloc") else items}
