"""Turning any format's rows into runs, applying `--rows`, `--column` and `--missing`."""

import math
from collections.abc import Collection, Iterable, Sequence

from mtsig_tui.data.model import Entries, Run, StoredResults
from mtsig_tui.data.scores import Origin, ScoreColumn
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.harness.reports import expenses_in
from mtsig_tui.io.rows import Rows, RunsByKey
from mtsig_tui.io.tables.filters import fields_in, is_a_filter, rows_at
from mtsig_tui.io.tables.layouts import table_runs
from mtsig_tui.io.tables.numbers import as_number, without_missing
from mtsig_tui.io.tables.sheet import sheet_of_objects
from mtsig_tui.messages import Option
from mtsig_tui.options.reading import NO_FIELD, ReadOptions
from mtsig_tui.phrases import quoted
from mtsig_tui.records import replace

ROWS = Option("rows")


def runs_in(parts: Sequence[Rows], options: ReadOptions) -> RunsByKey:
    runs: dict[str | None, Run] = {}
    for rows in chosen_rows(parts, options):
        for key, run in _runs_of(rows, options).items():
            runs["::".join(filter(None, [rows.key, key])) or None] = run
    return runs


def chosen_rows(parts: Sequence[Rows], options: ReadOptions) -> list[Rows]:
    """Return each part with only the rows that `--rows` keeps, dropping parts with none left."""
    if not options.rows:
        return list(parts)
    filtered = (_chosen(part, options.rows, options.role) for part in parts)
    chosen = [rows for rows in filtered if rows]
    if chosen or not parts:
        return chosen
    if options.role:  # `--rows` was meant for the runs, not for this test set or score file.
        return list(parts)
    raise NotARunError(
        "the expression in ",
        Option("rows", options.rows),
        " selects no rows. Check its field names and values",
    )


def _chosen(rows: Rows, path: str, role: str) -> Rows | None:
    """Return the rows that the `--rows` expression `path` selects, or None if it selects none.

    Rows to which the expression does not apply are returned unchanged.
    """
    if rows.proposal.is_plain_text or ROWS in rows.proposal.heeded:
        return rows
    fields = rows.fields
    asked = fields_in(path)
    available = asked & set(fields.headings.values())
    # A run's file is filtered if it has any of the fields. A test set or score file needs them all.
    if available != asked and (role or not available):
        return rows
    objects = fields.as_objects()
    found = rows_at(path, objects)
    heeded = frozenset({ROWS, *(Option("rows", name) for name in available)})
    if not found:
        return None
    if not is_a_filter(path):  # The expression builds new rows.
        sheet = replace(sheet_of_objects(found), delimiter=fields.delimiter)
        return Rows.of_sheet(rows.proposal.name, sheet, rows.key).about(heeded=heeded)
    position_of = {id(row): position for position, row in enumerate(objects)}
    positions = [position_of[id(row)] for row in found]
    kept_positions = set(positions)
    kept_rows = tuple(position in kept_positions for position in range(len(objects)))
    rows = replace(rows, sheet=rows.sheet.take(positions)).about(heeded=heeded, kept_rows=kept_rows)
    if not rows.proposal.entries:
        return rows
    kept = rows.proposal.entries.take(positions)
    run = _with_entries(rows.proposal, kept)
    if rows.proposal.expenses:
        run = replace(run, expenses=expenses_in([objects[position] for position in positions]))
    return replace(rows, proposal=run)


def _with_entries(run: Run, entries: Entries) -> Run:
    """Return the run with these entries, dropping stored totals that described other entries."""
    if entries == run.entries:
        return run
    ids = set(entries.ids)
    return replace(
        run,
        entries=entries,
        stored=StoredResults(comet_model=run.stored.comet_model),
        document=None,
        expenses=run.expenses if entries.ids == run.entries.ids else {},
        ratings=tuple(rating for rating in run.ratings if rating.line in ids),
        numbered_by_position=run.numbered_by_position and entries.ids == run.entries.ids,
    )


def _runs_of(rows: Rows, options: ReadOptions) -> RunsByKey:
    """Return the runs in one part of a file, after applying `--missing` and `--column`."""
    if not (rows.proposal.entries or rows.sheet.columns):
        raise InputError("the file has no entries. Check that it is complete")
    if options.missing:
        rows = rows.with_scores(lambda _, column: _with_missing_as_nan(column, options.missing))
        ratings = rows.proposal.ratings
        scores = without_missing([rating.score for rating in ratings], options.missing)
        kept = (rating for rating, score in zip(ratings, scores, strict=True) if score is not None)
        rows = rows.about(ratings=tuple(kept))
    proposal = rows.proposal
    if not proposal.entries:
        runs = table_runs(rows, options)
        return {key: _with_directions(run, rows) for key, run in runs.items()}
    if proposal.is_plain_text:
        return {None: proposal}
    runs = table_runs(rows, options) if options.columns or options.asked_fields else {}
    if not runs:
        proposal.entries.validate()
        return {None: proposal}
    if all(run.heeded == proposal.heeded for run in runs.values()):
        return runs
    # The user chose other fields than the format proposed, so its stored totals may not hold.
    changed = {}
    for key, run in runs.items():
        as_proposed = replace(run, entries=proposal.entries, ratings=())
        changed[key] = _with_entries(as_proposed, run.entries)
    return changed


def _with_missing_as_nan(column: ScoreColumn, marks: Collection[str]) -> ScoreColumn:
    """Return the column with NaN in place of each value that `--missing` names."""
    cells = without_missing(column.values, marks)
    return column._replace(values=[math.nan if cell is None else as_number(cell) for cell in cells])


def _with_directions(run: Run, rows: Rows) -> Run:
    for name, direction in rows.directions.items():
        if (column := run.entries.scores.get(name)) and not column.is_declared:
            run = run.with_column(
                name, column._replace(direction=direction, origin=Origin.DECLARED)
            )
    return run


def require_heeded(runs: Iterable[Run], options: ReadOptions) -> None:
    """Raise InputError if a `--column` or `--rows` applies to none of the runs' files."""
    unheeded = {
        Option("column", f"{role}={name}"): name
        for role, name in options.columns
        if name != NO_FIELD
    }
    if options.rows:
        unheeded |= {Option("rows", name): name for name in sorted(fields_in(options.rows))}
        unheeded[ROWS] = ""
    if not unheeded:
        return
    for run in runs:
        unheeded = {option: name for option, name in unheeded.items() if option not in run.heeded}
        if not unheeded:
            return
    for option, name in unheeded.items():
        lack = f"a field {quoted(name)}" if name else "rows of fields to choose from"
        raise InputError(
            Option(option.flag),
            f" would change nothing, because none of the files has {lack}. "
            "`mtsig inspect FILE` lists a file's fields",
        )
