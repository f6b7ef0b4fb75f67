"""Joins one file's rows to another's entries: by id, by line or by text.

"Ours" is the side that has the entries, and "theirs" is the file whose rows are joined to them. Ids
take priority over the order of rows. If several joins are possible, texts and documents decide.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from statistics import fmean

from mtsig_tui.data.model import Entries
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import natural_order, quoted
from mtsig_tui.records import Record

ALIKE = 0.22  # Two translations of a text have a higher `likeness`; two languages have a lower one.
_CHARACTERS = 160  # `likeness` compares only this many characters of each text.
_SAMPLE = 40


def likeness(one: str, other: str) -> float:
    """Return the Dice coefficient of two texts' character n-grams, from 0 to 1."""
    ours = _grams(one[:_CHARACTERS])
    theirs = _grams(other[:_CHARACTERS])
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


def mean_likeness(ones: Sequence[str], others: Sequence[str]) -> float:
    """Return the mean `likeness` over a sample of the rows in which both sides have text."""
    step = len(ones) // _SAMPLE + 1
    pairs = zip(ones[::step], others[::step], strict=False)
    likenesses = [likeness(one, other) for one, other in pairs if one.strip() and other.strip()]
    return fmean(likenesses) if likenesses else 0.0


def is_unspaced(text: str) -> bool:
    return len(text.encode("utf-8", "surrogatepass")) > 2 * len(text) and max(text) >= "\u3040"


def _grams(text: str) -> set[str]:
    """Return the text's character trigrams, or its characters in a script such as Chinese.

    In a script without spaces, a single character is nearly a word.
    """
    text = f" {text.lower()} "
    if is_unspaced(text):
        return set(text)
    return {text[n : n + 3] for n in range(len(text) - 2)}


Positions = Sequence[int | None]  # For each of our entries, its row in their file, or None.

_CLEAR_MARGIN = 0.1  # How much better one join's `_fit` must be to beat another's.
_NUMBERED = re.compile(r"(.*?)([0-9]{1,12})(?:\.0+)?")


class Side(Record):
    """One of the two files that are joined."""

    where: object
    entries: Entries
    has_ids: bool  # False if the entries are only numbered by line.


def matching_rows(ours: Side, theirs: Side, first_line: Callable[[], int] = lambda: 1) -> Positions:
    """Return the row of `theirs` for each entry of `ours`, or raise `InputError` if unclear.

    `first_line` returns the number that their ids count from. It is called only if both 0 and 1
    would fit.
    """
    presumed, alternatives = _candidate_joins(ours, theirs, first_line)
    joins: list[Positions] = []
    if presumed:
        joins.append(presumed)
    for rows in alternatives:
        if rows != presumed and rows not in joins:
            joins.append(rows)
    clashes = [_document_clash(ours.entries, theirs.entries, rows) for rows in joins]
    if clashes and all(clashes):
        raise InputError(
            f"the rows of {theirs.where} do not line up with those of {ours.where}: {clashes[0]}. "
            "Check that both files are for the same test set, in the same order"
        )
    joins = [rows for rows, clash in zip(joins, clashes, strict=True) if not clash]
    if len(joins) == 1 and (presumed or any(clashes)):
        return joins[0]
    fits = [_fit(ours.entries, theirs.entries, rows) for rows in joins]
    best, runner_up, *_ = [*sorted(fits, reverse=True), 0, 0]
    if joins and joins[0] is presumed and fits[0] + _CLEAR_MARGIN >= best:
        return joins[0]
    if best > runner_up + _CLEAR_MARGIN:
        return joins[fits.index(best)]
    raise InputError(_why_unclear(ours, theirs))


def rows_by_key(ours: Iterable[Hashable], theirs: Iterable[Hashable]) -> list[int | None]:
    """Return the position in `theirs` of each key in `ours`, or None where it is absent.

    A key that occurs several times, as a short sentence may, is matched in order.
    """
    row_of = {key: row for row, key in enumerate(counted_keys(theirs))}
    return [row_of.get(key) for key in counted_keys(ours)]


def counted_keys(keys: Iterable[Hashable]) -> Iterator[tuple[Hashable, int]]:
    seen = Counter[Hashable]()
    for key in keys:
        seen[key] += 1
        yield key, seen[key]


def keys_agree(ours: Entries, theirs: Entries) -> bool:
    """Return whether most ids are shared, each with the same source in both files.

    If either file has no sources, one shared id is enough.
    """
    their_sources = dict(zip(theirs.ids, theirs.sources or [""] * len(theirs), strict=True))
    shared = [
        (source, their_sources[key])
        for key, source in zip(ours.ids, ours.sources or [""] * len(ours), strict=True)
        if key in their_sources
    ]
    if not (ours.sources and theirs.sources):
        return bool(shared)
    are_alike = all(one == other or bare(one) == bare(other) for one, other in shared)
    return are_alike and 2 * len(shared) > min(len(ours), len(theirs))


def bare(source: str) -> str:
    """Return a source text without its tags and spaces, which each tool writes differently."""
    return _squeezed(re.sub(r"</?[A-Za-z][^<>]*>", "", source)) or source


def numbers_in(ids: Sequence[str]) -> list[int] | None:
    """Return the numbers in ids such as `10`, `10.0` or `seg10`.

    Return None unless all the ids have the same prefix and a different number.
    """
    numbers = []
    prefixes = set()
    for key in ids:
        if not (found := _NUMBERED.fullmatch(key)):
            return None
        prefixes.add(found[1])
        numbers.append(int(found[2]))
    if not (len(prefixes) == 1 and len(set(numbers)) == len(ids)):
        return None
    return numbers


def shared_texts(ours: Entries, theirs: Entries, rows: Positions) -> list[tuple[str, str]]:
    """Return the pairs of outputs, or else of sources, that the join `rows` puts together."""
    for mine, other in ((ours.outputs, theirs.outputs), (ours.sources, theirs.sources)):
        if pairs := _side_by_side(mine, other, rows):
            return pairs
    return []


def _candidate_joins(
    ours: Side, theirs: Side, first_line: Callable[[], int]
) -> tuple[Positions | None, list[Positions]]:
    """Return the presumed join, or None if there is none, and the alternative joins.

    The presumed join is used unless the texts or the documents contradict it.
    """
    size = len(ours.entries)
    in_order = list(range(size))
    if not (ours.has_ids or theirs.has_ids):
        return in_order, []
    if ours.has_ids and theirs.has_ids and (by_id := _by_id(ours, theirs)):
        return by_id, []
    alternatives: list[Positions] = []
    if size == len(theirs.entries) or not theirs.has_ids:
        alternatives.append(in_order)
    if ours.entries.sources and theirs.entries.sources:
        sources = (map(_squeezed, side.entries.sources or ()) for side in (ours, theirs))
        by_source = rows_by_key(*sources)
        if size - by_source.count(None) == min(size, len(theirs.entries)):
            alternatives.append(by_source)
    numbers = numbers_in((theirs if theirs.has_ids else ours).entries.ids)
    if theirs.has_ids and not ours.has_ids and numbers:
        starts = [n for n in (1, 0) if n <= min(numbers) and max(numbers) < n + size]
        row_of = {number: row for row, number in enumerate(numbers)}
        by_line = {n: list(map(row_of.get, range(n, n + size))) for n in starts}
        if starts:
            start = first_line() if len(starts) > 1 else starts[0]
            return by_line[start], [*by_line.values(), *alternatives]
    if in_order not in alternatives:
        return None, alternatives
    our_ranks = _ranks(ours.entries.ids) if ours.has_ids else in_order
    their_ranks = _ranks(theirs.entries.ids) if theirs.has_ids else in_order
    by_rank = rows_by_key(our_ranks, their_ranks)
    # Later checks detect texts in the wrong order, but nothing could detect misordered scores.
    are_scores_with_ids = theirs.has_ids and theirs.entries.scores
    is_presumed = (by_rank == in_order or not numbers) and not are_scores_with_ids
    presumed = in_order if is_presumed else None
    return presumed, [*alternatives, by_rank]


def _by_id(ours: Side, theirs: Side) -> Positions | None:
    """Return the join by id, or None if the two sides share no id."""
    keys, their_keys = (list(map(_plain, side.entries.ids)) for side in (ours, theirs))
    row_of = {key: row for row, key in enumerate(their_keys)}
    if row_of.keys().isdisjoint(keys):
        return None
    only_ours = set(keys) - row_of.keys()
    only_theirs = row_of.keys() - set(keys)
    ends = {"0", str(len(keys))}
    they_alone_have_one_end = len(only_theirs) == 1 and only_theirs < ends
    if they_alone_have_one_end and ends <= only_theirs | only_ours:
        raise InputError(
            f"in {theirs.where} and {ours.where}, the ids count from 0 in one, 1 in the other"
        )
    return list(map(row_of.get, keys))


def _plain(name: str) -> str:
    """Strip an id of what only some files add: leading zeros, pandas' `.0` and WMT25's `vid_`."""
    if name[:-2].isdecimal():
        name = name.removesuffix(".0")
    name = name.removeprefix("vid_")
    if name.isdecimal():
        return name.lstrip("0") or "0"
    return name


def _ranks(ids: Sequence[str]) -> list[int | None]:
    """Return each id's position in natural order, in which seg8 comes before seg10."""
    return rows_by_key(ids, sorted(ids, key=natural_order))


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _side_by_side(
    ours: Sequence[str] | None, theirs: Sequence[str] | None, rows: Positions
) -> list[tuple[str, str]]:
    if not (ours and theirs):
        return []
    pairs = []
    for text, row in zip(ours, rows, strict=False):
        if row is not None and text and theirs[row]:
            pairs.append((text, theirs[row]))
    return pairs


def _document_clash(ours: Entries, theirs: Entries, rows: Positions) -> str:
    """Describe the first row that the join puts in the wrong document, or return "".

    A document name that `ours` lacks is no clash, since it may be another name for the same
    document.
    """
    pairs = _side_by_side(ours.documents, theirs.documents, rows)
    if not pairs:
        return ""
    known = set(map(_plain, ours.documents or ()))
    for one, other in pairs:
        if one != other and _plain(one) != _plain(other) and _plain(other) in known:
            return f"a row of the document {quoted(other)} falls on an entry of {quoted(one)}"
    return ""


def _fit(ours: Entries, theirs: Entries, rows: Positions) -> float:
    """Return how similar the texts are that the join puts together, or 0 if there are none."""
    if pairs := shared_texts(ours, theirs, rows):
        equal = sum(_squeezed(one) == _squeezed(other) for one, other in pairs)
        return equal / len(pairs) + mean_likeness(*zip(*pairs, strict=True))
    pairs = _side_by_side(ours.outputs, theirs.first_references, rows)
    return mean_likeness(*zip(*pairs, strict=True)) if pairs else 0.0


def _why_unclear(ours: Side, theirs: Side) -> str:
    if ours.has_ids and theirs.has_ids:
        return (
            f"{theirs.where} has none of the ids of {ours.where}. Check that both files are for "
            "the same test set"
        )
    if ours.has_ids:
        return (
            f"{ours.where}: its ids are out of order, so it is unclear which line of "
            f"{theirs.where} belongs to which entry; sort it by id, or give both files ids"
        )
    ids = theirs.entries.ids
    size = len(ours.entries)
    if numbers_in(ids):
        cause = (
            f"its ids go up to {max(ids, key=natural_order)}, but {ours.where} has {size:,} lines"
        )
    else:
        cause = (
            f"its ids, such as {quoted(ids[0])}, do not say which line of {ours.where} they mean"
        )
    return f"{theirs.where} cannot be joined: {cause}; number its rows by line, or add the sources"
