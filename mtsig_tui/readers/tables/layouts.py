"""Whether a table holds one run, a run in each column, or runs one below another."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean, median

from mtsig_tui.errors import InputError, naming
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.readers.content import RunsByKey
from mtsig_tui.readers.tables.columns import COORDINATES
from mtsig_tui.readers.tables.entries import STANDARD_NAMES, Roles, prepared, read_rows
from mtsig_tui.readers.tables.sheet import Sheet
from mtsig_tui.runs.likeness import mean_likeness
from mtsig_tui.runs.model import Coordinates, Entries, ReadOptions, Run, Texts
from mtsig_tui.runs.values import as_text, convert_column, is_bookkeeping, line_numbers

_RATERS = ("annotator", "rater", "worker", "judge", "user", "evaluator")
_REMARKS = ("comment", "note", "remark", "feedback")
_LEAST_LIKENESS = 0.15


def table_runs(sheet: Sheet, name: str, options: ReadOptions) -> RunsByKey:
    sheet, roles = prepared(sheet, options)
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
    run = Run(name, name, entries, numbered_by_position="id" not in roles)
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
    if entries.outputs or not (yardstick or options.references):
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
        outputs=None
        if system in entries.scores
        else convert_column(system, sheet.columns[system], as_text, "row"),
        fields={name: texts for name, texts in entries.fields.items() if name not in systems},
        scores=scores,
    )


def _one_below_another(run: Run, roles: Roles, options: ReadOptions) -> RunsByKey:
    entries = run.entries
    labels = {
        role: entries.fields[roles[role][0]]
        for role in COORDINATES
        if roles.get(role, [""])[0] in entries.fields
    }
    varying = {role: column for role, column in labels.items() if len(set(column)) > 1}
    if "set" in labels and "set" not in varying:
        run = replace(run, test_set=labels["set"][0], declares_test_set=True)
    # Where no id comes twice, a `model` or a `dataset` column is just something to slice by.
    is_named = any(role in varying for role, _ in options.columns)
    ids_repeat = bool(labels) and len(set(entries.ids)) < len(entries)
    if not (is_named or ids_repeat or (run.numbered_by_position and "system" in varying)):
        entries = _one_row_an_entry(entries) if _has_raters(entries) else entries
        entries.validate()
        return {None: replace(run, entries=entries)}
    rows: dict[tuple[str, ...], array[int]] = defaultdict(lambda: array("i"))
    for row, place in enumerate(
        zip(*varying.values(), strict=True) if varying else [()] * len(entries)
    ):
        rows[place].append(row)
    runs: dict[str | None, Run] = {}
    for place, positions in rows.items():
        if not all(place):
            raise InputError(
                f"row {positions[0] + 1} does not say which {' and '.join(varying)} it is of"
            )
        given = dict(zip(varying, place, strict=True))
        part = entries.take(positions)
        spoken_for = {roles[role][0] for role in labels}
        part = replace(part, fields={n: t for n, t in part.fields.items() if n not in spoken_for})
        with naming(" ".join(place) or run.name):
            part = (
                replace(part, ids=line_numbers(len(part)))
                if run.numbered_by_position
                else _one_row_an_entry(part)
            )
            part.validate()
        coordinates = Coordinates(
            given.get("system", ""), given.get("set", ""), given.get("repeat", "")
        )
        runs["::".join(place) or None] = replace(run, entries=part).placed(coordinates)
    return runs


def _has_raters(entries: Entries) -> bool:
    return any(name.startswith(_RATERS) for name in (*entries.fields, *entries.scores))


def _one_row_an_entry(entries: Entries) -> Entries:
    """An entry's score is the mean of its ratings."""
    ids = entries.ids
    if len(set(ids)) == len(ids):
        return entries
    if entries.documents and len(set(zip(ids, entries.documents, strict=True))) > len(set(ids)):
        ids = tuple(map("{}:{}".format, entries.documents, ids))  # Each document counts afresh.
    ratings: dict[str, list[int]] = defaultdict(list)
    for row, entry_id in enumerate(ids):
        ratings[entry_id].append(row)
    # Without a rater's column, whatever else tells the rows apart shows that they are no ratings.
    labels = {} if _has_raters(entries) else entries.fields
    for name, column in {"output": entries.outputs, "source": entries.sources, **labels}.items():
        for entry_id, rows in ratings.items() if column else ():
            if column and len({column[row].strip() for row in rows}) > 1:
                raise InputError(
                    f"the id {quoted(entry_id)} is repeated with another {quoted(name)}; name the "
                    "columns that tell such rows apart with --column system=NAME, set=NAME or "
                    "repeat=NAME, or call the column `annotator` if they are ratings"
                )

    def mean(column: Sequence[float], rows: Sequence[int]) -> float:
        return fmean([column[row] for row in rows if not math.isnan(column[row])] or [math.nan])

    return replace(
        entries.take([rows[0] for rows in ratings.values()]),
        ids=tuple(ratings),
        scores={
            n: [mean(column, rows) for rows in ratings.values()]
            for n, column in entries.scores.items()
        },
    )
