"""From a caller's lists, DataFrames and paths to the runs of one test set."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from mtsig_tui.api import columns
from mtsig_tui.api.columns import Columns, as_path, is_frame, is_missing
from mtsig_tui.data.align import unequal_lengths
from mtsig_tui.data.model import Entries, ReadOptions, Run, RunKey, input_paths, is_blank, is_human
from mtsig_tui.data.systems import by_system
from mtsig_tui.data.values import as_json_value, is_bookkeeping, line_numbers
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io.load import load_runs
from mtsig_tui.io.patterns import Argument, RunPath
from mtsig_tui.io.reader import Reader
from mtsig_tui.io.tables.layouts import table_runs
from mtsig_tui.io.tables.sheet import FALLBACKS, ROLES, column_name, sheet_of_objects
from mtsig_tui.io.test_set_files import TestSetFile
from mtsig_tui.metrics.registry import BUILT_IN, resolve_name
from mtsig_tui.phrases import counted, listed, quoted, require_known

_NAME = "the DataFrame"
_OUTPUT_NAMES = (*ROLES["output"], *FALLBACKS["output"])
Row = dict[str, object]


def frame_runs(frame: Any, options: ReadOptions, *, has_references: bool) -> list[Run]:
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = [str(name) for name in frame.columns]
    with naming(_NAME):
        if len(set(names)) < len(names):
            raise InputError(f"some of its columns have the same name: {listed(names, 12)}")
        rows = [
            {name: _cell(value) for name, value in zip(names, row, strict=True)}
            for row in frame.itertuples(index=False, name=None)
        ]
        runs = _read(rows, options.columns, has_references)
        if runs[0].name == _NAME:
            raise InputError(
                "expected a `system` column, or a column for each system beside `reference`; "
                f"it has {listed(names, 12)}"
            )
        _require_whole_texts(rows, runs)
    return runs


def _read(
    rows: Sequence[Row], named: tuple[tuple[str, str], ...], has_references: bool
) -> list[Run]:
    sheet = sheet_of_objects(rows)
    options = ReadOptions(references=(Path("references"),) * has_references, columns=named)
    runs = list(table_runs(sheet, _NAME, options).values())
    entries = runs[0].entries
    if runs[0].name != _NAME or entries.outputs:
        return runs
    # A file with such columns would be one run, but one run is never meant here.
    if has_references or entries.references:
        systems = list(entries.fields)
    else:
        systems = [name for name in entries.scores if not is_bookkeeping(name)]
    columns = tuple(("system", name) for name in systems) if len(systems) > 1 else ()
    return list(table_runs(sheet, _NAME, replace(options, columns=named + columns)).values())


def _require_whole_texts(rows: Sequence[Row], runs: Sequence[Run]) -> None:
    """A file's empty cell is a blank output, but None or NaN is more often a mishap."""
    kinds = {name: {type(row[name]) for row in rows} for name in rows[0]}
    for name, cell in rows[0].items() if runs[0].name in kinds else ():
        if kinds[name] == {type(None)} or (isinstance(cell, list) and int in map(type, cell)):
            raise InputError(
                f"the column {quoted(name)} has token ids, or nothing; drop or mend it"
            )
    gappy = [name for name, found in kinds.items() if found >= {str, type(None)}]
    for run, name in product(runs, gappy):
        is_output = name == run.name or column_name(name) in _OUTPUT_NAMES
        if is_output and any(map(is_blank, run.entries.outputs or ())):
            raise InputError(
                f"{quoted(run.name)} has None or NaN among its texts; if those are blank outputs, "
                'use .fillna("")'
            )


def _cell(value: Any) -> object:
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if is_missing(value) else as_json_value(value)


COMPANIONS = ("references", "sources", "documents")


def gather(
    given: Mapping[str, Any], options: ReadOptions, inputs: list[Path], test_set: str = ""
) -> list[Run]:
    """From `compare`'s data, by keyword. `inputs` gains the files that are read."""
    systems, options, lists, seen = given["systems"], read_options(given, options), {}, Columns()
    for role in COMPANIONS:
        with naming(role):
            if given.get(role) is not None and not _paths(given[role]):
                lists[role] = seen.items(role, given[role])
    found = list(_systems(systems, seen, lists.get("references"), options))
    in_memory = [each for each in found if isinstance(each, Run)]
    if not is_frame(systems):  # Its rows may have ids, and then they are paired by those.
        _require_equal_lengths(in_memory)
    size = len(in_memory[0].entries) if in_memory else None
    at_hand = [
        _companion(role, items, size, is_frame(given[role])) for role, items in lists.items()
    ]
    reader = Reader(options, at_hand=at_hand)
    runs: list[Run] = []
    for each in found:
        runs += [each] if isinstance(each, Run) else load_runs([each], reader)
    if not runs:
        raise InputError("there are no systems")
    for metric, by_name in _named(given.get("scores"), "scores", "{metric: {system: numbers}}"):
        with naming(f"scores[{metric!r}]"):
            runs = _with_scores(
                runs, metric, dict(_named(by_name, "it", "{system: numbers}")), seen, options.human
            )
    for field, labels in given.get("by", {}).items():
        with naming("by"):
            runs = _with_labels(runs, field, seen.items("by", labels))
    # Last, since joining may sort a DataFrame's rows by their ids.
    runs = [
        run if run.provenance else reader.join(replace(run, test_set=test_set or run.test_set))
        for run in runs
    ]
    _require_clear_pairing(runs)
    inputs += [*reader.inputs, *input_paths(run.provenance for run in runs)]
    return runs


def read_options(companions: Mapping[str, Any], options: ReadOptions) -> ReadOptions:
    """With those of the companions that are files."""
    found = {}
    for role in COMPANIONS:
        with naming(role):
            found[role] = _paths(companions.get(role))
    if any(len(found[role]) > 1 for role in COMPANIONS[1:]):
        raise InputError("sources and documents each take one path")
    source, documents = (next(iter(found[role]), None) for role in COMPANIONS[1:])
    return replace(options, references=found["references"], source=source, documents=documents)


def _paths(value: Any) -> tuple[Path, ...]:
    is_list = isinstance(value, list | tuple) and all(isinstance(x, PathLike) for x in value)
    return tuple(filter(None, map(as_path, value if is_list else [value])))


def _named(value: Any, name: str, shape: str) -> list[tuple[str, Any]]:
    if value is not None and not (isinstance(value, Mapping) or is_frame(value)):
        raise InputError(f"{name} must be {shape}, not of type {type(value).__name__}")
    pairs = [(str(key), each) for key, each in ({} if value is None else value).items()]
    if len({key for key, _ in pairs if key.strip() and "::" not in key}) < len(pairs):
        raise InputError(f"the names in {name} must be distinct, not blank, and without `::`")
    return pairs


def _systems(
    systems: Any, seen: Columns, references: list[Any] | None, options: ReadOptions
) -> Iterator[Run | Argument]:
    """Runs, and the arguments for those that must be read."""
    if is_frame(systems):
        with naming("the DataFrame"):
            seen.check_index("the DataFrame", systems)
        yield from frame_runs(
            systems, options, has_references=bool(references or options.references)
        )
        return
    if paths := _paths(systems):
        yield from paths
        return
    n_entries = None
    if references:
        first = references[0]  # Nested either way, entries are many and references few.
        n_entries = max(len(references), len(first) if isinstance(first, list) else 0)
    for name, value in _named(systems, "systems", "{name: outputs}, a DataFrame or a path"):
        with naming(name):
            paths = _paths(value)
            repeats = [] if paths else columns.repeats_in(seen.items(name, value), n_entries)
        for number, path in enumerate(paths, start=1):
            yield RunPath(path, RunKey(name, repeat=str(number) * (len(paths) > 1)))
        for number, items in enumerate(repeats, start=1):
            run = Run(
                name, name, Entries(()), repeat=str(number) * (len(repeats) > 1), spare_lines=0
            )
            with naming(_title(run)):
                yield replace(run, entries=_entries(items))


def _entries(items: list[Any]) -> Entries:
    values, ids = columns.outputs_or_scores(items), line_numbers(len(items))
    if isinstance(values, tuple):
        entries = Entries(ids, values)
    else:
        entries = Entries(ids, scores={"score": values})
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
        split = sum(
            " " in out and len(refs) > 2 and " " not in "".join(refs) for out, refs in pairs
        )
        if 2 * split > len(pairs):
            raise InputError("references: each is a list of words; join its words into a string")


def _companion(role: str, items: list[Any], size: int | None, is_by_column: bool) -> TestSetFile:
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
    seen: Columns,
    human: tuple[str, ...],
) -> list[Run]:
    if resolve_name(metric, BUILT_IN) and all(run.entries.outputs for run in runs):
        raise InputError("this metric is computed from the text; call the scores otherwise")
    systems, scored = by_system(runs), []
    for name in given:
        require_known(name, [repeats[0].name for repeats in systems], "system")
    for repeats in systems:
        with naming(name := repeats[0].name):
            if name not in given and is_human(metric, human):
                scored += repeats
                continue
            if name not in given:
                raise InputError("this system has none")
            items = seen.items(name, given[name])
            lists = items if items and isinstance(items[0], list) else [items]
            if len(lists) != len(repeats):
                raise InputError(f"expected {counted(len(repeats), 'list')}, one for each repeat")
            for run, values in zip(repeats, map(columns.numbers, lists), strict=True):
                _require_positions(runs, run, values, "score")
                scored.append(run.with_score(metric, values))
    return scored


def _with_labels(runs: Sequence[Run], field: str, items: list[Any]) -> list[Run]:
    labels = tuple("" if columns.is_missing(item) else str(item) for item in items)
    for run in runs:
        _require_positions(runs, run, labels, "label")
    return [
        replace(r, entries=replace(r.entries, fields={**r.entries.fields, field: labels}))
        for r in runs
    ]


def _require_positions(runs: Sequence[Run], run: Run, values: Sequence[object], noun: str) -> None:
    orders = {each.entries.ids for each in runs}
    if len(orders) > len(set(map(frozenset, orders))):
        raise InputError(
            "these go by position, but the systems' rows are in different orders; sort them"
        )
    if len(values) != len(run.entries):
        raise InputError(
            f"there are {counted(len(values), noun)} for {counted(len(run.entries), 'entry')}"
        )


def slicing(by: Any) -> tuple[list[str], dict[str, Any]]:
    """The fields to slice by, and the labels of those that come with a label for each entry."""
    if isinstance(by, Mapping) or is_frame(by):
        labels = dict(_named(by, "by", "{field: labels}"))
        return list(labels), labels
    if isinstance(by, str) or not isinstance(by, Iterable):
        return [] if by is None else [str(by)], {}
    items = list(by)
    # Nobody names a field twice, and labels that never repeat would make no slices.
    if len(set(map(str, items))) == len(items) or len(items) < 3:
        return items, {}
    field = str(getattr(by, "name", None) or "group")
    return [field], {field: by if hasattr(by, "iloc") else items}
