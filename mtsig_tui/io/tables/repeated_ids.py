"""Rows that share an id: they are averaged if they are ratings, and refused otherwise."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from statistics import fmean

from mtsig_tui.data.model import Entries
from mtsig_tui.errors import InputError
from mtsig_tui.io.tables.roles import RATER
from mtsig_tui.messages import Option
from mtsig_tui.phrases import quoted
from mtsig_tui.records import replace

# The names of settings that an experiment varies. All the entries repeat for each value.
_CONDITION = re.compile(
    r"(?:\w+[ "
    r"_])?(?:run|rep|trial|sample|step|epoch|iteration|checkpoint|ckpt|temperature|prompt|seed)"
    r"(?:[ _]?(?:id|idx|index|no|nr|num|number))?"
)
_NEARLY_ALL = 0.8


ColumnCells = Sequence[Hashable]


def raters_of(entries: Entries) -> list[str]:
    """Return the names of the columns that identify who rated each row.

    A numeric column such as `judge` may be a score. It counts only if its numbers are whole and the
    table has another score.
    """
    raters = []
    for name, column in _columns(entries).items():
        if not RATER.fullmatch(name):
            continue
        is_text = name in entries.fields
        if is_text or (len(entries.scores) > 1 and _are_whole_numbers(column)):
            raters.append(name)
    return raters


def _are_whole_numbers(column: ColumnCells) -> bool:
    return all(cell is None or not cell % 1 for cell in column)  # type: ignore[operator]


def one_row_an_entry(entries: Entries) -> Entries:
    """Merge the rows that share an id into one entry, whose scores are the means of its ratings.

    Raise InputError if the rows differ in a way that ratings of one entry would not.
    """
    ids = entries.ids
    if len(set(ids)) == len(ids):
        return entries
    if entries.documents and len(set(zip(ids, entries.documents, strict=True))) > len(set(ids)):
        ids = tuple(map("{}:{}".format, entries.documents, ids))  # Ids restart in each document.
    ratings: dict[str, list[int]] = defaultdict(list)
    for row, entry_id in enumerate(ids):
        ratings[entry_id].append(row)
    repeated = {key: rows for key, rows in ratings.items() if len(rows) > 1}
    columns = {
        "output": entries.outputs or (),
        "source": entries.sources or (),
        **_columns(entries),
    }
    varying = {}
    example_ids = {}  # For each column that varies, the first id whose rows differ in it.
    for name, column in columns.items():
        if not column:
            continue
        entry_id = next((key for key, rows in repeated.items() if _varies(column, rows)), "")
        if entry_id:
            varying[name] = column
            example_ids[name] = entry_id
    for name in _columns_unlike_ratings(entries, varying, repeated.values()):
        raise _repeated_entries_error(
            f"the id {quoted(example_ids[name])} is repeated with another {quoted(name)}", name
        )

    def mean(column: Sequence[float], rows: Sequence[int]) -> float:
        scored = [column[row] for row in rows if not math.isnan(column[row])]
        return fmean(scored) if scored else math.nan

    firsts = entries.take([rows[0] for rows in ratings.values()])
    raters = raters_of(entries)
    dropped = tuple(name for name in varying if name in entries.fields or name in raters)
    scores = {}
    for name, score_column in entries.scores.items():
        if name not in dropped:
            means = [mean(score_column.values, rows) for rows in ratings.values()]
            scores[name] = firsts.scores[name]._replace(values=means)
    return replace(
        firsts,
        ids=tuple(ratings),
        fields={name: texts for name, texts in firsts.fields.items() if name not in dropped},
        scores=scores,
        averaged_over=dropped,
    )


def require_one_condition(entries: Entries) -> None:
    """Raise InputError if a setting such as `seed` splits the rows into blocks of equal size.

    In a table without ids or sources, such blocks are the only sign that the entries repeat.
    """
    for name, column in _columns(entries).items():
        if _CONDITION.fullmatch(name) and has_equal_blocks(column):
            raise _repeated_entries_error(f"the rows are repeated for each {quoted(name)}", name)


def tells_rows_apart(entries: Entries, keys: ColumnCells) -> bool:
    """Return whether a column explains why keys repeat: a rater, or one crossed with the keys."""
    groups = defaultdict(list)
    for row, key in enumerate(keys):
        groups[key].append(row)
    return bool(raters_of(entries)) or any(
        len(set(column)) > 1 and _is_crossed(column, groups.values())
        for column in _columns(entries).values()
    )


def has_equal_blocks(column: ColumnCells) -> bool:
    """Return whether the column has several values that repeat about equally often."""
    sizes = Counter(column).values()
    return 1 < len(sizes) < len(column) and max(sizes) <= 1.1 * min(sizes)


def _repeated_entries_error(finding: str, name: str) -> InputError:
    """Return the error that asks the user to name the column that separates repeated entries."""
    example = "NAME" if name in ("output", "source") else name
    return InputError(
        f"{finding}. Name the column that tells the repeated rows apart, as in ",
        Option("column", f"repeat={example}"),
        " (its role may also be system or set). Or keep only some rows, with ",
        Option("rows", "PATH"),
        ". If the rows are ratings by several people, rename that column to `annotator`",
    )


def _columns(entries: Entries) -> dict[str, ColumnCells]:
    columns: dict[str, ColumnCells] = dict(entries.fields)
    for name, column in entries.scores.items():
        columns[name] = [None if math.isnan(value) else value for value in column.values]
    return columns


def _varies(column: ColumnCells, rows: Sequence[int]) -> bool:
    distinct = set()
    for row in rows:
        cell = column[row]
        distinct.add(cell.strip() if isinstance(cell, str) else cell)
    return len(distinct) > 1


def _columns_unlike_ratings(
    entries: Entries, varying: Mapping[str, ColumnCells], groups: Collection[Sequence[int]]
) -> Iterator[str]:
    """Yield the columns which show that the rows of one id are not just several ratings of it."""
    raters = raters_of(entries)
    rater_of_row = list(zip(*(varying[name] for name in raters if name in varying), strict=True))
    n_scores = len(varying.keys() & entries.scores.keys() - set(raters))
    for name, column in varying.items():
        if name in ("output", "source") or (name in entries.fields and not raters):
            yield name
        elif rater_of_row and _describes_the_rater(column, rater_of_row):
            continue
        elif name in entries.fields or n_scores > 1:
            counts_ratings = rater_of_row and re.search("rep|trial", name)
            is_a_setting = _CONDITION.fullmatch(name) and not counts_ratings
            if is_a_setting or _is_crossed(column, groups):
                yield name


def _describes_the_rater(column: ColumnCells, rater_of_row: ColumnCells) -> bool:
    """Return whether the column has one value for each rater, and the raters have several rows."""
    n_raters = len(set(rater_of_row))
    n_combinations = len(set(zip(rater_of_row, column, strict=True)))
    return n_combinations == n_raters and n_raters < len(rater_of_row) / 2


def _is_crossed(column: ColumnCells, groups: Collection[Sequence[int]]) -> bool:
    """Return whether nearly every id has each of the column's values equally often.

    `groups` has the rows of each id. An id may lack some of its rows.
    """
    rows_per_value, remainder = divmod(max(map(len, groups)), len(set(column)))
    repeated = [rows for rows in groups if len(rows) > 1]
    n_crossed = 0
    for rows in repeated:
        counts = Counter(column[row] for row in rows)
        if max(counts.values()) <= rows_per_value:
            n_crossed += 1
    return not remainder and n_crossed >= _NEARLY_ALL * len(repeated) and n_crossed > 2
