"""Whether a table holds one run, a run in each column, or runs one below another."""

import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from itertools import chain
from statistics import median

from mtsig_tui import limits
from mtsig_tui.errors import InputError, naming
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.readers.content import RunsByKey
from mtsig_tui.readers.tables.columns import COORDINATES
from mtsig_tui.readers.tables.entries import (
    STANDARD_NAMES,
    Roles,
    as_sentence,
    prepared,
    read_rows,
    texts_in,
)
from mtsig_tui.readers.tables.nested import is_nested, text_paths
from mtsig_tui.readers.tables.repeated import (
    has_equal_blocks,
    one_row_an_entry,
    raters_of,
    require_one_condition,
    tells_rows_apart,
)
from mtsig_tui.readers.tables.sheet import Sheet
from mtsig_tui.runs.join import counted_keys
from mtsig_tui.runs.likeness import mean_likeness
from mtsig_tui.runs.model import Coordinates, Entries, ReadOptions, Run, Texts, present
from mtsig_tui.runs.values import as_object, as_text, convert_column, is_bookkeeping, line_numbers

_REMARKS = ("comment", "note", "remark", "feedback")
_LEAST_LIKENESS = 0.15


def table_runs(sheet: Sheet, name: str, options: ReadOptions) -> RunsByKey:
    sheet, roles = prepared(sheet, options)
    if "output" not in roles and is_nested(sheet.columns.get("translation", ())):
        return _by_language(sheet.columns["translation"])
    named = [columns for role in ("output", "system") if len(columns := roles.get(role, ())) > 1]
    if named:
        roles = {role: columns for role, columns in roles.items() if columns is not named[0]}
    elif "output" not in roles:  # `ref2` is no system.
        more = [
            n
            for n in sheet.columns
            if re.fullmatch(r"ref(erence)?[\W_]?\w", n) and n not in chain(*roles.values())
        ]
        roles |= {"reference": [*roles.get("reference", ()), *more]} if more else {}
    if named and "output" in roles:
        raise InputError(
            "name each system's column, or one column with the systems' names, not "
            f"{listed(named[0])}"
        )
    entries = read_rows(sheet, roles)
    run = Run(
        name, name, entries, numbered_by_position="id" not in roles, text_paths=text_paths(sheet)
    )
    systems = named[0] if named else _system_columns(entries, options)
    if not systems:
        return _one_below_another(run, roles, options)
    runs: dict[str | None, Run] = {}
    for system in systems:
        heading = sheet.headings[system]
        column = replace(
            run, run_id=heading, name=heading, entries=_of_system(sheet, entries, system, systems)
        )
        runs |= {
            "::".join(filter(None, [heading, key])): part
            for key, part in _one_below_another(column, roles, options).items()
        }
    return runs


def single_run(sheet: Sheet, name: str, options: ReadOptions) -> Run:
    sheet, roles = prepared(sheet, options)
    entries = read_rows(sheet, roles)
    entries.validate()
    return Run(name, name, entries, numbered_by_position="id" not in roles)


def _system_columns(entries: Entries, options: ReadOptions) -> list[str]:
    """The text columns of a wide table that hold translations, as opposed to labels or notes."""
    yardstick = [texts[0] for texts in entries.references or () if texts] or entries.sources
    if entries.outputs or not (yardstick or (options.references and not options.role)):
        return []
    usual = median(map(len, yardstick)) if yardstick else None

    def is_translation(texts: Texts) -> bool:
        texts = tuple(filter(None, texts))
        length = median(map(len, texts))
        is_as_long = usual / 5 <= length <= 4 * usual if usual else length > 10
        return is_as_long and 2 * len(set(texts)) > min(
            len(set(yardstick or entries.ids)), len(texts)
        )

    systems = [
        name
        for name, texts in entries.fields.items()
        if is_translation(texts) and not name.startswith(_REMARKS)
    ]
    # A score that belongs to none of them makes this one run's scores after all.
    strays = [n for n in entries.scores if not (is_bookkeeping(n) or _owner(n, systems))]
    if len(systems) < 2 or strays:
        return []
    for name in systems if entries.references else ():
        pairs = zip(entries.fields[name], entries.references or (), strict=True)
        given = [(text, references[0]) for text, references in pairs if text and references]
        if given and mean_likeness(*zip(*given, strict=True)) < _LEAST_LIKENESS:
            raise InputError(
                f"the column {quoted(name)} is nothing like the references, so it may be no "
                "system; say what it is with --column source=NAME, or name each system with "
                "--column system=NAME"
            )
    return systems


def _owner(score: str, systems: Sequence[str]) -> str | None:
    """The system in a name such as `engine-a comet` or `comet_engine-a`."""
    owners = (
        s for s in systems if re.fullmatch(rf"{re.escape(s)}[\W_].+|.+[\W_]{re.escape(s)}", score)
    )
    return max(owners, key=len, default=None)


def _of_system(sheet: Sheet, entries: Entries, system: str, systems: Sequence[str]) -> Entries:
    scores = {}
    for name, column in entries.scores.items():
        if name == system or (name not in systems and _owner(name, systems) == system):
            metric = name.replace(system, "", 1).strip(" _.:-()") or "score"
            scores[STANDARD_NAMES.get(metric, metric)] = column
    return replace(
        entries,
        outputs=None if system in entries.scores else texts_in(sheet, system, as_sentence),
        fields={name: texts for name, texts in entries.fields.items() if name not in systems},
        scores=scores,
    )


def _by_language(cells: Collection[object]) -> RunsByKey:
    """Hugging Face's `{"en": …, "de": …}` does not say which way to translate."""
    rows = convert_column("translation", cells, as_object, "row")
    limits.require_key_count(len(rows[0]), len(rows))
    texts = {
        name: convert_column(name, (row.get(name) for row in rows), as_text, "row")
        for name in rows[0]
    }
    runs: dict[str | None, Run] = {}
    for name, references in texts.items():
        others = [column for other, column in texts.items() if other != name]
        entries = Entries(
            line_numbers(len(rows)),
            references=tuple(present([text]) for text in references),
            sources=others[0] if len(others) == 1 else None,
        )
        runs[name] = Run(name, name, entries, target_code=name, numbered_by_position=True)
    return runs


def _one_below_another(run: Run, roles: Roles, options: ReadOptions) -> RunsByKey:
    entries = run.entries
    labels = {
        role: entries.fields[roles[role][0]]
        for role in COORDINATES
        if roles.get(role, [""])[0] in entries.fields
    }
    varying = {role: column for role, column in labels.items() if len(set(column)) > 1}
    if "system" in labels and "system" not in varying and options.role == "score":
        run = replace(run, run_id=labels["system"][0])  # Its file may be named by its job instead.
    if "set" in labels and "set" not in varying:
        run = replace(run, test_set=labels["set"][0], declares_test_set=True)
    is_named = any(role in varying for role, _ in options.columns)
    ids_repeat = bool(labels) and len(set(entries.ids)) < len(entries)
    has_repeats = has_equal_blocks(varying.get("repeat", ()))
    # Where nothing comes twice, a `model` or a `dataset` column is just something to slice by.
    has_blocks = not run.has_ids and (
        "system" in varying or ("set" in varying and not roles["set"][0].startswith("dataset"))
    )
    if not (is_named or ids_repeat or has_repeats or has_blocks):
        return {None: _of_one_place(run, {}, may_repeat=bool(raters_of(entries)))}
    rows: dict[tuple[str, ...], array[int]] = defaultdict(lambda: array("i"))
    for row, place in enumerate(
        zip(*varying.values(), strict=True) if varying else [()] * len(entries)
    ):
        rows[place].append(row)
    if has_repeats and not ids_repeat:  # Then its ids only count the rows.
        run = replace(
            run, numbered_by_position=bool(_identifying_texts(entries)) or not run.has_ids
        )
    runs: dict[str | None, Run] = {}
    numbers: dict[str, dict[Hashable, str]] = defaultdict(dict)  # By test set.
    for place, positions in rows.items():
        if not all(place):
            raise InputError(
                f"row {positions[0] + 1} does not say which {' and '.join(varying)} it is of"
            )
        given = dict(zip(varying, place, strict=True))
        part = entries.take(positions)
        spoken_for = {roles[role][0] for role in labels}
        part = replace(part, fields={n: t for n, t in part.fields.items() if n not in spoken_for})
        coordinates = Coordinates(
            given.get("system", ""), given.get("set", ""), given.get("repeat", "")
        )
        with naming(" ".join(place) or run.name):
            found = _of_one_place(replace(run, entries=part), numbers[coordinates.test_set])
        runs["::".join(place) or None] = found.placed(coordinates)
    return runs


def _of_one_place(run: Run, numbers: dict[Hashable, str], *, may_repeat: bool = True) -> Run:
    """Rows without ids are known by their texts. `numbers` has the ids given to those so far."""
    entries, texts = run.entries, _identifying_texts(run.entries)
    if not run.has_ids:
        # A test set has a sentence twice now and then, but not most of them.
        comes_again = 0 < len(set(texts)) <= 0.6 * len(texts) and tells_rows_apart(entries, texts)
        keys = texts if comes_again else counted_keys(texts)
        ids = tuple([numbers.setdefault(key, str(len(numbers) + 1)) for key in keys])
        if not texts:
            require_one_condition(entries)
        by_position = ids in ((), line_numbers(len(entries)))
        entries = replace(entries, ids=line_numbers(len(entries)) if by_position else ids)
        run, may_repeat = replace(run, numbered_by_position=by_position), True
    entries = one_row_an_entry(entries) if may_repeat else entries
    entries.validate()
    return replace(run, entries=entries)


def _identifying_texts(entries: Entries) -> Sequence[Hashable]:
    if entries.sources and any(entries.sources):
        return list(map(str.strip, entries.sources))
    return entries.references or ()
