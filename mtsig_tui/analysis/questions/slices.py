"""Splitting a test set's entries by a field, such as their domain."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from mtsig_tui import limits
from mtsig_tui.data.align import Pairing, id_order
from mtsig_tui.data.values import values_of
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Message, Option
from mtsig_tui.phrases import field_called, listed, quoted

LENGTH = "length"


DOCUMENT = "doc"


_NO_VALUE = "(none)"


def slice_fields(pairing: Pairing) -> list[str]:
    """Return the fields that the runs can be sliced by."""
    derived = {
        LENGTH: any(pairing.references or ()) or pairing.sources,
        DOCUMENT: pairing.documents,
    }
    return list(dict.fromkeys([*pairing.fields, *(name for name, has in derived.items() if has)]))


def split(pairing: Pairing, wanted: str) -> tuple[str, dict[str, list[int]]]:
    """Return the proper name of the field `wanted`, and the entries' positions in each slice."""
    fields = slice_fields(pairing)
    field = field_called(wanted, fields)
    if any(field_called(wanted, run.entries.averaged_over) for run in pairing.runs):
        raise InputError(
            Option("by"),
            f" {quoted(wanted)}: each entry has rows with several values of this field, and its "
            "score is their mean. To test each value separately, use ",
            Option("column", f"set={wanted}"),
        )
    if field is None:
        hint = ""
        if wanted in ("domain", "doc"):
            hint = Message(". ", Option("docs", "FILE"), " can give them this field")
        raise InputError(
            Option("by"),
            f" {quoted(wanted)}: these runs have no such field; they have: "
            f"{listed(fields, most=12) or 'none'}",
            hint,
        )
    if field in pairing.fields:
        values: Sequence[str] = pairing.fields[field]
    elif field == LENGTH:
        values = _length_quartiles(pairing)
    else:
        values = pairing.documents or ()
    members: dict[str, list[int]] = {}
    for position, value in enumerate(values):
        members.setdefault(value or _NO_VALUE, []).append(position)
    if len(members) > limits.MAX_SLICES:
        raise InputError(
            Option("by", f"{field}"),
            f" gives {len(members):,} slices, over the limit of {limits.MAX_SLICES:,}. Choose a "
            "field that has fewer values",
        )
    kept = values_of(field, (value or _NO_VALUE for value in values))
    order = sorted(kept, key=lambda value: (value == _NO_VALUE, id_order(value)))
    return field, {value: members[value] for value in order}


def _length_quartiles(pairing: Pairing) -> list[str]:
    """Return the name of each entry's quartile by the length of its reference, or else source.

    Entries of the same length always share a quartile, so there can be fewer than four.
    """
    lengths = [len(texts[0].strip()) if texts else 0 for texts in pairing.references or ()]
    if not any(lengths):
        lengths = [len(text.strip()) for text in pairing.sources or ()]
    edges = np.quantile(lengths, [0.25, 0.5, 0.75]).tolist()
    by_quartile: dict[int, list[int]] = {}
    for length in set(lengths):
        by_quartile.setdefault(bisect_left(edges, length), []).append(length)
    names = {
        length: f"Q{quartile + 1} ({min(members)}–{max(members)} chars)"
        for quartile, members in by_quartile.items()
        for length in members
    }
    return [names[length] for length in lengths]
