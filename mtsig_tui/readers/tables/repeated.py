"""Rows that share an id: several people's ratings, which are averaged, or rows that must not be."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted
from mtsig_tui.runs.model import Entries

_RATER = re.compile(
    r"(?:annotator|rater|worker|judge|user|evaluator|reviewer|participant|rating(?=[\W_]))s?"
    r"(?:[\W_]?(?:id|idx|index|name|no|nr|num|number|code|login|email|initials|model))?"
)
# Settings that an experiment varies, so that each value has all the entries again.
_CONDITION = re.compile(
    r"(?:\w+[ "
    r"_])?(?:run|rep|trial|sample|step|epoch|iteration|checkpoint|ckpt|temperature|prompt|seed)"
    r"(?:[ _]?(?:id|idx|index|no|nr|num|number))?"
)
_NEARLY_ALL = 0.8

Column = Sequence[Hashable]


def raters_of(entries: Entries) -> list[str]:
    """A column of numbers may be the judge's score, and not the judge."""
    return [
        name
        for name, column in _columns(entries).items()
        if _RATER.fullmatch(name)
        and (
            name in entries.fields
            or (len(entries.scores) > 1 and all(cell is None or not cell % 1 for cell in column))  # type: ignore[operator]
        )
    ]


def one_row_an_entry(entries: Entries) -> Entries:
    """An entry's score is the mean of its ratings."""
    ids = entries.ids
    if len(set(ids)) == len(ids):
        return entries
    if entries.documents and len(set(zip(ids, entries.documents, strict=True))) > len(set(ids)):
        ids = tuple(map("{}:{}".format, entries.documents, ids))  # Each document counts afresh.
    ratings: dict[str, list[int]] = defaultdict(list)
    for row, entry_id in enumerate(ids):
        ratings[entry_id].append(row)
    repeated = {key: rows for key, rows in ratings.items() if len(rows) > 1}
    columns = {
        "output": entries.outputs or (),
        "source": entries.sources or (),
        **_columns(entries),
    }
    varying = {
        name: key
        for name, column in columns.items()
        if column
        and (key := next((k for k, rows in repeated.items() if _varies(column, rows)), ""))
    }
    for name in _no_ratings(entries, {name: columns[name] for name in varying}, repeated.values()):
        raise _unnamed_coordinate(
            f"the id {quoted(varying[name])} is repeated with another {quoted(name)}", name
        )

    def mean(column: Sequence[float], rows: Sequence[int]) -> float:
        return fmean([column[row] for row in rows if not math.isnan(column[row])] or [math.nan])

    firsts, raters = entries.take([rows[0] for rows in ratings.values()]), raters_of(entries)
    lost = tuple(name for name in varying if name in entries.fields or name in raters)
    return replace(
        firsts,
        ids=tuple(ratings),
        fields={name: texts for name, texts in firsts.fields.items() if name not in lost},
        scores={
            name: [mean(column, rows) for rows in ratings.values()]
            for name, column in entries.scores.items()
            if name not in lost
        },
        averaged_over=lost,
    )


def require_one_condition(entries: Entries) -> None:
    """Without ids or sources, only equal blocks of rows show that the entries come again."""
    for name, column in _columns(entries).items():
        if _CONDITION.fullmatch(name) and has_equal_blocks(column):
            raise _unnamed_coordinate(f"its rows come once for each {quoted(name)}", name)


def tells_rows_apart(entries: Entries, keys: Column) -> bool:
    """Whether there is a rater, or some column for each of whose values the keys come again."""
    groups = defaultdict(list)
    for row, key in enumerate(keys):
        groups[key].append(row)
    return bool(raters_of(entries)) or any(
        len(set(column)) > 1 and _is_crossed(column, groups.values())
        for column in _columns(entries).values()
    )


def has_equal_blocks(column: Column) -> bool:
    sizes = Counter(column).values()
    return 1 < len(sizes) < len(column) and max(sizes) <= 1.1 * min(sizes)


def _unnamed_coordinate(finding: str, name: str) -> InputError:
    example = "NAME" if name in ("output", "source") else name
    return InputError(
        f"{finding}; name the columns that tell such rows apart with --column repeat={example}, "
        f"system={example} or set={example}, or call the column `annotator` if they are ratings"
    )


def _columns(entries: Entries) -> dict[str, Column]:
    numbers = {
        name: [None if math.isnan(value) else value for value in values]
        for name, values in entries.scores.items()
    }
    return {**entries.fields, **numbers}


def _varies(column: Column, rows: Sequence[int]) -> bool:
    return len({cell.strip() if isinstance(cell := column[row], str) else cell for row in rows}) > 1


def _no_ratings(
    entries: Entries, varying: Mapping[str, Column], groups: Collection[Sequence[int]]
) -> Iterator[str]:
    """The columns which show that the rows of one id are not just several ratings of it."""
    raters = raters_of(entries)
    who = list(zip(*(varying[name] for name in raters if name in varying), strict=True))
    n_scores = len(varying.keys() & entries.scores.keys() - set(raters))
    for name, column in varying.items():
        if name in ("output", "source") or (name in entries.fields and not raters):
            yield name
        elif who and len(set(zip(who, column, strict=True))) == len(set(who)) < len(who) / 2:
            continue  # It is about the rater.
        elif name in entries.fields or n_scores > 1:
            is_named_so = _CONDITION.fullmatch(name) and not (who and re.search("rep|trial", name))
            if is_named_so or _is_crossed(column, groups):
                yield name


def _is_crossed(column: Column, groups: Collection[Sequence[int]]) -> bool:
    """Whether nearly every id has each of the column's values equally often, or lacks a few."""
    times, rest = divmod(max(map(len, groups)), len(set(column)))
    counts = [Counter(column[row] for row in rows).values() for rows in groups if len(rows) > 1]
    crossed = sum(max(found) <= times for found in counts)
    return not rest and crossed >= _NEARLY_ALL * len(counts) and crossed > 2
