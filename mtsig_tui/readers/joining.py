"""Giving a run's entries the references, sources and documents of the files beside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import counted, listed, quoted
from mtsig_tui.readers.companions import Companion
from mtsig_tui.runs.join import Rows, Side, matching_rows
from mtsig_tui.runs.model import Entries
from mtsig_tui.runs.pairing import unequal_lengths
from mtsig_tui.runs.values import line_numbers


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
        error = unequal_lengths(shortest.where, sizes[0], longest.where, sizes[1])
        raise InputError(f"{error}{_explanation(shortest, longest, outputs)}")
    entries = Entries(line_numbers(count), (outputs.entries.outputs or ())[:count])
    return onto_rows(entries, companions, outputs.where), available - count


def onto_rows(entries: Entries, companions: Sequence[Companion], where: object) -> Entries:
    """Give a run's entries what these files hold. Those without ids share one order of lines."""
    ours, given = Side(where, entries, entries.ids != line_numbers(len(entries))), []
    by_line: Rows = ()
    for each in companions:
        theirs = each.side
        shares_ids = theirs.has_ids and ours.has_ids and set(entries.ids) & set(each.entries.ids)
        if not (shares_ids or each.used <= len(entries) <= len(each.entries)):
            sizes = counted(len(entries), "entry"), counted(each.used, "line")
            cause = next(filter(None, entries.errors or ()), "")
            error = unequal_lengths(where, sizes[0], each.where, sizes[1])
            raise InputError(f"{error}{cause and f'. One entry has the error {quoted(cause)}'}")
        rows = by_line if by_line and not theirs.has_ids else matching_rows(ours, theirs)
        by_line = by_line if theirs.has_ids else rows
        if None in rows:
            lacking = [key for key, row in zip(entries.ids, rows, strict=True) if row is None]
            raise InputError(
                f"{each.where} lacks {counted(len(lacking), 'entry')} of {where}: "
                f"{listed(lacking, 3)}"
            )
        is_as_it_stands = rows == list(range(len(each.entries)))
        given.append(
            each.entries if is_as_it_stands else each.entries.take(cast("list[int]", rows))
        )
    return _merged(entries, given)


def _explanation(shortest: Companion, longest: Companion, outputs: Companion) -> str:
    surplus, blanks = longest.used - shortest.used, sum(longest.blanks[: longest.used])
    if blanks >= surplus:
        return (
            f". The {counted(blanks, 'blank line')} in {longest.name} would explain it: "
            f"either they are stray, or {shortest.name} has lost its own"
        )
    return ". An output may hold a line break" * (longest is outputs)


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
