"""Lining a run's entries up with its companions', by id where both have ids and else by line."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import counted, listed, natural_order, quoted
from mtsig_tui.readers.companions import Companion, first_references
from mtsig_tui.runs.likeness import mean_likeness
from mtsig_tui.runs.model import Entries
from mtsig_tui.runs.pairing import unequal_lengths
from mtsig_tui.runs.values import line_numbers

_CLEAR_LEAD = 0.1


def around_lines(outputs: Companion, companions: Sequence[Companion]) -> tuple[Entries, int]:
    """A text file's entries, and how many blank lines every file has to spare after them."""
    files = [outputs, *companions]
    longest, shortest = (
        max(files, key=lambda each: each.used),
        min(files, key=lambda each: len(each.entries)),
    )
    count, available = longest.used, len(shortest.entries)
    if available < count:
        sizes = counted(available, "line"), counted(count, "line")
        error = unequal_lengths(shortest.file.path, sizes[0], longest.file.path, sizes[1])
        raise InputError(f"{error}{_explanation(shortest, longest, outputs)}")
    entries = Entries(line_numbers(count), (outputs.entries.outputs or ())[:count])
    return _merged(entries, [_first(each.entries, count) for each in companions]), available - count


def onto_rows(entries: Entries, companions: Sequence[Companion], path: Path) -> Entries:
    """Give the rows of a table or a report what these files hold."""
    by_line = [each for each in companions if not _shares_ids(entries, each)]
    for each in by_line:
        if not each.used <= len(entries) <= len(each.entries):
            sizes = counted(len(entries), "entry"), counted(each.used, "line")
            cause = next(filter(None, entries.errors or ()), "")
            error = unequal_lengths(path, sizes[0], each.file.path, sizes[1])
            raise InputError(f"{error}{cause and f'. One entry has the error {quoted(cause)}'}")
    if by_line:
        entries = _in_line_order(entries, by_line[0], path)
    given = [
        _first(each.entries, len(entries)) if each in by_line else _by_id(entries, each, path)
        for each in companions
    ]
    return _merged(entries, given)


def _explanation(shortest: Companion, longest: Companion, outputs: Companion) -> str:
    surplus, blanks = longest.used - shortest.used, sum(longest.blanks[: longest.used])
    if blanks >= surplus:
        return (
            f". The {counted(blanks, 'blank line')} in {longest.file.path.name} would explain it: "
            f"either they are stray, or {shortest.file.path.name} has lost its own"
        )
    return ". An output may hold a line break" * (longest is outputs)


def _first(entries: Entries, count: int) -> Entries:
    return entries if len(entries) == count else entries.take(range(count))


def _shares_ids(entries: Entries, companion: Companion) -> bool:
    """Row numbers are no evidence that two files mean the same entries."""
    ids = companion.entries.ids
    is_numbered = companion.is_text or ids == line_numbers(len(ids))
    return (
        not is_numbered
        and entries.ids != line_numbers(len(entries))
        and not set(ids).isdisjoint(entries.ids)
    )


def _by_id(entries: Entries, companion: Companion, path: Path) -> Entries:
    position = {key: row for row, key in enumerate(companion.entries.ids)}
    if lacking := [key for key in entries.ids if key not in position]:
        raise InputError(
            f"{companion.file.path} lacks {counted(len(lacking), 'entry')} of {path}: "
            f"{listed(lacking, 3)}"
        )
    return companion.entries.take([position[key] for key in entries.ids])


def _in_line_order(entries: Entries, companion: Companion, path: Path) -> Entries:
    """Rows may have been shuffled, or sorted as text, so that seg10 comes before seg8."""
    order = sorted(range(len(entries)), key=lambda row: natural_order(entries.ids[row]))
    if order == list(range(len(entries))):
        return entries
    by_id, references = entries.take(order), first_references(companion.entries)
    as_is, if_sorted = (mean_likeness(each.outputs or (), references) for each in (entries, by_id))
    if if_sorted > as_is + _CLEAR_LEAD:
        return by_id
    is_numbered = len({key.rstrip("0123456789") for key in entries.ids}) == 1
    if is_numbered and as_is <= if_sorted + _CLEAR_LEAD:
        raise InputError(
            f"{path}: its ids are out of order, so it is unclear which line of "
            f"{companion.file.path} belongs to which entry; sort it by id"
        )
    return entries


def _merged(entries: Entries, given: Sequence[Entries]) -> Entries:
    """What comes later outranks what comes before, but references add up."""
    columns = [each.references for each in given if each.references]
    if columns:
        references = (
            columns[0]
            if len(columns) == 1
            else tuple(sum(texts, ()) for texts in zip(*columns, strict=True))
        )
        # The flags were about the references that are now replaced.
        flags = None if entries.references else entries.exact_flags
        entries = replace(entries, references=references, exact_flags=flags)
    for each in given:
        entries = replace(
            entries,
            sources=each.sources or entries.sources,
            documents=each.documents or entries.documents,
            fields={**entries.fields, **each.fields},
        )
    return entries
