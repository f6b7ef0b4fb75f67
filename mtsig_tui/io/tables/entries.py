"""Gives a table's columns their roles, nested columns too, and reads them as entries."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import TypeVar

from mtsig_tui.data import values
from mtsig_tui.data.model import SLICE_FIELDS, Entries, Run, Texts
from mtsig_tui.data.scores import COMET_SCORE, METRICX_SCORE, Direction, Origin, ScoreColumn
from mtsig_tui.data.terms import as_terms
from mtsig_tui.errors import InputError
from mtsig_tui.io.rows import Rows
from mtsig_tui.io.tables.blocks import long_rows
from mtsig_tui.io.tables.guesses import SAVED_INDEX, mend_guesses
from mtsig_tui.io.tables.numbers import BOOLEANS, MISSING, read_scores, without_missing
from mtsig_tui.io.tables.paths import (
    is_nested,
    nested_fields,
    text_paths,
    with_lists_read,
    with_paths_read,
)
from mtsig_tui.io.tables.roles import (
    COORDINATES,
    ROLES,
    Chosen,
    Roles,
    assign_roles,
    column_name,
    is_position,
)
from mtsig_tui.io.tables.sheet import Sheet
from mtsig_tui.io.tables.summaries import count_closing_rows
from mtsig_tui.messages import Option
from mtsig_tui.options.reading import NO_FIELD, ReadOptions
from mtsig_tui.phrases import field_called, quoted
from mtsig_tui.records import Record, replace

STANDARD_NAMES = {"comet": COMET_SCORE, "metricx": METRICX_SCORE}

_WITH_A_UNIT = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)? ?(?:/ ?[0-9]+|[^\W\d]{1,8}\.?)")
_T = TypeVar("_T")
_SPREADSHEET_ERRORS = frozenset(
    "#NAME? #VALUE! #REF! #N/A #DIV/0! #NUM! #NULL! #SPILL! #CALC! #ERROR! Err:501 Err:509".split()  # noqa: SIM905
)


class Fields(Record):
    """A table whose fields have their roles."""

    sheet: Sheet
    roles: Roles
    proposal: Run  # What the format knows about the runs. Its entries fill any role with no field.
    nested: frozenset[str] = frozenset()  # The fields that were found below the top level.


def prepared(rows: Rows, given: ReadOptions) -> Fields:
    """Return the table with a role for each field that has one.

    The user's choices come first, then the format's, and then guesses from the usual names. Rows of
    totals at the end are dropped.
    """
    proposal = rows.proposal
    has_fixed_fields = bool(proposal.entries)
    is_guessed = not (has_fixed_fields or rows.roles)
    sheet = long_rows(rows.fields, given) if is_guessed else rows.fields
    options = _with_proposed_roles(given, rows)
    nested = {} if has_fixed_fields else nested_fields(sheet)
    sheet = _with_positions(sheet, options.columns)
    sheet = with_paths_read(sheet.with_fields(nested), options.columns)
    if not has_fixed_fields:
        sheet = _with_standard_names(sheet, options)
    sheet = _with_terms_as_text(sheet, options)
    flat = [name for name, cells in sheet.columns.items() if not is_nested(cells)]
    named = {(role, name): (role, _field_meant(name, flat)) for role, name in options.columns}
    found = {choice: (role, name) for choice, (role, name) in named.items() if name in flat}
    if has_fixed_fields:
        choices = tuple(found.values())
    else:
        choices = tuple(found.get(choice, choice) for choice in named)
    roles = assign_roles(flat, replace(options, columns=choices), guess=is_guessed)
    heeded = {Option("column", f"{role}={name}") for role, name in found}
    if options.rows:  # The user's path may have included the rows, as in `samples[].output`.
        heeded |= {Option("column", f"{role}={options.rows}[].{name}") for role, name in found}
    if is_guessed:
        mend_guesses(sheet, roles, options)
    if has_fixed_fields:
        wanted = {*chain(*roles.values()), *options.asked_fields}
        kept = {name: cells for name, cells in sheet.columns.items() if name in wanted}
        heeded |= {Option("column", role) for role, name in options.columns if name == NO_FIELD}
    else:
        kept = {
            name: cells
            for name, cells in sheet.columns.items()
            if not SAVED_INDEX.fullmatch(name) or [name] == roles.get("id")
        }
    sheet = replace(sheet, columns=kept)
    proposal = replace(proposal, heeded=proposal.heeded | heeded)
    n_closing = 0 if has_fixed_fields else count_closing_rows(sheet, roles)
    if n_closing:
        sheet = sheet.take(range(len(sheet) - n_closing))
        proposal = replace(proposal, n_closing_rows=n_closing)
    return Fields(sheet, roles, proposal, frozenset(map(column_name, nested)))


def _field_meant(given: str, fields: Collection[str]) -> str:
    """Return the field that the user means by `given`, or the normalised name if none matches."""
    name = STANDARD_NAMES.get(column_name(given), column_name(given))
    return name if name == NO_FIELD else field_called(name, fields) or name


def _with_terms_as_text(sheet: Sheet, options: ReadOptions) -> Sheet:
    """Return the sheet with its terms written as JSON text, since objects cannot have a role."""
    named = [_field_meant(name, sheet.columns) for role, name in options.columns if role == "terms"]
    texts = {
        name: list(map(values.as_field, sheet.columns[name]))
        for name in named or ["terms"]
        if name in sheet.columns and is_nested(sheet.columns[name])
    }
    return replace(sheet, columns={**sheet.columns, **texts})


def _with_proposed_roles(given: ReadOptions, rows: Rows) -> ReadOptions:
    """Return the options with the format's field added for each role that the user left open."""
    taken = {role for role, _ in given.columns}
    proposed = []
    for role, path in rows.roles.items():
        top_field = re.split(r"[.\[]", path)[0]
        if role not in taken and any(rows.sheet.columns.get(top_field, ())):
            proposed.append((role, path))
    return replace(given, columns=(*given.columns, *proposed))


def _with_positions(sheet: Sheet, chosen: Chosen) -> Sheet:
    """Return the sheet with each column that the user chose by position renamed to that number."""
    positions = {name for _, name in chosen if is_position(name) and name not in sheet.columns}
    columns = {}
    headings = {}
    for position, (name, cells) in enumerate(sheet.columns.items(), start=1):
        new_name = str(position) if str(position) in positions else name
        columns[new_name] = cells
        headings[new_name] = sheet.headings.get(name, name)
    return replace(sheet, columns=columns, headings=headings)


def _with_standard_names(sheet: Sheet, options: ReadOptions) -> Sheet:
    renamed = dict(STANDARD_NAMES)
    if _has_metricx_predictions(sheet, options.columns):
        renamed["prediction"] = METRICX_SCORE
        if "hypothesis" not in sheet.columns:  # `label` is a human score, and must not be primary.
            renamed["label"] = "true_label"
    columns: dict[str, Collection[object]] = {}
    for name, cells in sheet.columns.items():
        standard = renamed.get(name, name)
        if standard in columns:
            raise InputError(f"two columns could be {quoted(standard)}; rename or remove one")
        columns[standard] = cells
    return replace(sheet, columns=columns)


def read_rows(fields: Fields, options: ReadOptions) -> Run:
    """Read all the rows as one run. Its ids may still repeat, as they do in a long table."""
    sheet, roles = fields.sheet, fields.roles
    columns = sheet.columns

    def read(name: str, convert: Callable[[object], _T]) -> tuple[_T, ...] | None:
        if name not in columns:
            return None
        return values.convert_column(name, columns[name], convert, row="row")

    def read_role(role: str, convert: Callable[[object], _T]) -> tuple[_T, ...] | None:
        return read(roles[role][0], convert) if role in roles else None

    def sentences(role: str) -> Texts | None:
        return texts_in(sheet, roles[role][0], as_sentence) if role in roles else None

    labels, scores, unread = _labels_and_scores(fields, options)
    per_column = [texts_in(sheet, name, _as_references) for name in roles.get("reference", ())]
    references = tuple(tuple(chain(*texts)) for texts in zip(*per_column, strict=True))
    documents = read_role("document", values.as_label)
    terms = read_role("terms", as_terms)
    entries = Entries(
        ids=read_role("id", values.as_id) or values.line_numbers(len(sheet)),
        outputs=sentences("output"),
        references=references if any(references) else None,
        sources=sentences("source"),
        documents=documents if any(documents or ()) else None,
        errors=read("error", _as_error),
        exact_flags=read("exact_match", _as_flag),
        fields={name: texts for name, texts in labels.items() if any(texts)},
        scores=scores,
        post_edits=sentences("post_edit"),
        terms=terms if any(terms or ()) else None,
    )
    proposal = fields.proposal
    if proposal.entries:
        by_position = proposal.numbered_by_position and "id" not in roles
        entries = _overridden(proposal.entries, entries, roles, options)
        return replace(proposal, entries=entries, numbered_by_position=by_position)
    return replace(
        proposal,
        entries=entries,
        numbered_by_position="id" not in roles,
        text_paths=text_paths(sheet),
        unread=unread,
    )


def _overridden(proposed: Entries, named: Entries, roles: Roles, options: ReadOptions) -> Entries:
    """Return the format's entries, with each field that the user named replacing the format's."""
    given = {*roles, *(role for role, name in options.columns if name == NO_FIELD)}

    def entries_for(role: str) -> Entries:
        return named if role in given else proposed

    taken = [column_name(name) for name in roles.get("score", ())]
    others = {name: column for name, column in proposed.scores.items() if name.lower() not in taken}
    return replace(
        proposed,
        ids=named.ids if "id" in roles else proposed.ids,
        outputs=entries_for("output").outputs,
        references=entries_for("reference").references,
        sources=entries_for("source").sources,
        documents=entries_for("document").documents,
        post_edits=entries_for("post_edit").post_edits,
        terms=named.terms,
        exact_flags=proposed.exact_flags if given.isdisjoint(["output", "reference"]) else None,
        fields={**proposed.fields, **named.fields},
        scores={**named.scores, **others},
    )


def _labels_and_scores(
    fields: Fields, options: ReadOptions
) -> tuple[dict[str, Texts], dict[str, ScoreColumn], dict[str, str]]:
    """Return the columns of labels, the columns of scores, and why any others could not be read.

    A faulty column of numbers raises an error here only if the user named it as a score.
    """
    sheet, roles = fields.sheet, fields.roles
    read_elsewhere = {"error", "exact_match"}
    for role in (*ROLES, "terms"):
        read_elsewhere.update(roles.get(role, ()))
    always_labels = set(SLICE_FIELDS)
    for role in COORDINATES:
        always_labels.update(roles.get(role, ()))
    asked = roles.get("score", ())
    labels: dict[str, Texts] = {}
    scores = {
        _name_of_score(name, options): ScoreColumn(
            _asked_scores(name, sheet, options),
            direction=_proposed_direction(name, fields.proposal),
            origin=Origin.NAMED,
            spelling=sheet.headings.get(name, ""),
        )
        for name in asked
    }
    unread: dict[str, str] = {}
    for name, cells in sheet.columns.items():
        if name in asked:
            continue
        if name in options.asked_fields:
            labels[name] = tuple(map(values.as_field, cells))
        elif name in read_elsewhere or any(isinstance(cell, list | dict) for cell in cells):
            continue
        elif name in roles.get("winner", ()):
            winners = without_missing(cells, (*options.missing, "NA"))
            labels[name] = values.convert_column(name, winners, values.as_label, row="row")
        elif name in always_labels:
            labels[name] = values.convert_column(name, cells, values.as_label, row="row")
        else:
            try:
                numbers = _scores(name, sheet, options)
            except InputError as error:
                unread[name] = error.message
                continue
            if numbers is None:
                labels[name] = values.convert_column(name, cells, values.as_label, row="row")
            elif not all(map(math.isnan, numbers)):
                has_text = "output" in roles and not options.role
                scores[beside_text(name) if has_text else name] = ScoreColumn(
                    numbers,
                    origin=Origin.NESTED if name in fields.nested else Origin.FOUND,
                    spelling=sheet.headings.get(name, ""),
                )
    return labels, scores, unread


def _proposed_direction(field: str, proposal: Run) -> Direction:
    column = proposal.entries.scores.get(field)
    return column.direction if column else None


def _scores(name: str, sheet: Sheet, options: ReadOptions) -> Sequence[float] | None:
    cells = without_missing(sheet.columns[name], options.missing)
    numbers = read_scores(name, cells, sheet.delimiter)
    if numbers is None and values.is_well_known_score(name):
        with_units = [cell for cell in map(str, cells) if _WITH_A_UNIT.fullmatch(cell.strip())]
        if 2 * len(with_units) > len(cells):
            raise InputError(f"{quoted(name)} must be plain numbers, not {quoted(with_units[0])}")
    return numbers


def _asked_scores(name: str, sheet: Sheet, options: ReadOptions) -> Sequence[float]:
    numbers = _scores(name, sheet, options)
    if numbers is None:
        example = next(filter(None, sheet.columns[name]), "")
        raise InputError(
            f"the column {quoted(name)} was named as a score, but it holds text such as "
            f"{quoted(example)}. Name a column of numbers, or remove that text"
        )
    return numbers


def _name_of_score(field: str, options: ReadOptions) -> str:
    for role, path in options.columns:
        if role.startswith("score:") and _field_meant(path, [field]) == field:
            return role.removeprefix("score:")
    return "score" if is_position(field) else field


def beside_text(name: str) -> str:
    """Return the name for a stored score in a table that also has outputs.

    The name of a metric that mtsig computes gets a prefix, so `bleu` becomes `stored_bleu`.
    """
    is_computed = name in ("bleu", "spbleu", "ter", "chrf", "chrf++", "exact")
    return f"stored_{name}" if is_computed else name


def texts_in(sheet: Sheet, name: str, convert: Callable[[object], _T]) -> tuple[_T, ...]:
    return values.convert_column(name, with_lists_read(sheet.columns[name]), convert, row="row")


def as_sentence(cell: object) -> str:
    text = values.as_text(cell[0] if isinstance(cell, list) and len(cell) == 1 else cell)
    if text in _SPREADSHEET_ERRORS:
        raise InputError(
            f"is {text}, a spreadsheet's error, as when a text starts with = or -; restore the text"
        )
    return text


def _as_references(cell: object) -> Texts:
    return tuple(map(as_sentence, values.as_references(cell)))


def _has_metricx_predictions(sheet: Sheet, chosen: Chosen) -> bool:
    """Return whether the column `prediction` holds MetricX's scores, and not outputs as usual."""
    return (
        "prediction" in sheet.columns
        and ("hypothesis" in sheet.columns or {"system_id", "segment_id"} <= sheet.columns.keys())
        and "prediction" not in {column_name(name) for _, name in chosen}
        and read_scores("prediction", sheet.columns["prediction"], sheet.delimiter) is not None
    )


def _as_flag(cell: object) -> bool | None:
    if not isinstance(cell, str):
        return values.as_boolean(cell)
    word = cell.strip().lower()
    spellings = {**BOOLEANS, "1": True, "0": False, "1.0": True, "0.0": False}
    if word in MISSING:
        return None
    return values.as_boolean(spellings.get(word, cell))


def _as_error(cell: object) -> str:
    """Return a cell's error message, or "" if the cell is one of the ways to write "no error"."""
    error = values.as_label(cell.get("message", "error") if isinstance(cell, dict) else cell)
    return "" if error.lower() in {*MISSING, "false", "no", "0"} else error
