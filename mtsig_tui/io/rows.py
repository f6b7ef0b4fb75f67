"""What a format returns for a file: rows of fields, and a proposal for how to read them."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from mtsig_tui import limits
from mtsig_tui.data.align import id_order
from mtsig_tui.data.model import Entries, JsonObject, Run, Texts, present, require_entry_count
from mtsig_tui.data.scores import Direction, Origin, ScoreColumn
from mtsig_tui.data.values import as_object, line_numbers
from mtsig_tui.errors import naming
from mtsig_tui.io.content import Content
from mtsig_tui.io.tables.sheet import Sheet, sheet_of_objects
from mtsig_tui.records import Record, field, replace

_T = TypeVar("_T")
RunsByKey = Mapping[str | None, Run]  # The key is None in a file that can hold only one run.


class EntryRow(NamedTuple):
    """One entry in a format that fixes what its fields mean."""

    id: str
    output: str | None = None
    references: Texts = ()
    source: str = ""
    document: str = ""
    domain: str = ""
    error: str = ""
    scores: Mapping[str, float] = MappingProxyType({})
    others: JsonObject = MappingProxyType({})  # Fields with no role, which the user may name.
    post_edit: str = ""


class Rows(Record):
    """One part of a file, such as a sheet of a workbook or one system's outputs.

    `proposal` has what the format knows about the runs, such as their name. If the format fixes the
    meaning of some fields, those are the proposal's entries. Otherwise `roles` names the fields
    that have a role. With neither, the roles are guessed from the fields themselves.
    """

    proposal: Run
    sheet: Sheet = field(default_factory=lambda: Sheet({}, {}))
    key: str | None = None  # What the user puts after `::` to pick this part.
    roles: Mapping[str, str] = field(default_factory=dict)
    directions: Mapping[str, Direction] = field(default_factory=dict)  # For the scores in `sheet`.

    @classmethod
    def of_sheet(cls, name: str, sheet: Sheet, key: str | None = None) -> "Rows":
        return cls(Run(name, name, Entries(())), sheet, key)

    @classmethod
    def of_entries(cls, name: str, rows: Sequence[EntryRow], test_set: str = "") -> "Rows":
        entries = entries_in(rows)
        run = Run(name, name, entries, test_set=test_set, declares_test_set=bool(test_set))
        if not any(row.others for row in rows):
            return cls(run)
        return cls(run, sheet_of_objects(row.others for row in rows))

    def __len__(self) -> int:
        return len(self.proposal.entries) or len(self.sheet)

    @property
    def fields(self) -> Sheet:
        """A sheet of all the fields, under the names that `--column` and `--rows` use."""
        run, entries = self.proposal, self.proposal.entries
        if not entries:
            return self.sheet
        known: dict[str, Collection[object] | None] = {
            **entries.fields,
            **{name: column.values for name, column in entries.scores.items()},
            "id": entries.ids,
            "output": entries.outputs,
            "reference": entries.references and list(map(list, entries.references)),
            "source": entries.sources,
            "document": entries.documents,
            "error": entries.errors,
            "post_edit": entries.post_edits,
            "system": [run.name] * len(entries),
        }
        new = {
            name: cells
            for name, cells in known.items()
            if cells and name.lower() not in self.sheet.columns
        }
        return self.sheet.with_fields(new)

    def about(self, **details: Any) -> "Rows":
        """Return the rows with these fields of their proposed `Run` replaced."""
        return replace(self, proposal=replace(self.proposal, **details))

    def with_scores(self, change: Callable[[str, ScoreColumn], ScoreColumn]) -> "Rows":
        entries = self.proposal.entries
        scores = {name: change(name, column) for name, column in entries.scores.items()}
        return self.about(entries=replace(entries, scores=scores))

    def scored(self, direction: Direction) -> "Rows":
        """Return the rows with every numeric column declared as a score with this direction."""
        return self.with_scores(
            lambda _, column: column._replace(direction=direction, origin=Origin.DECLARED)
        )


def entries_in(rows: Sequence[EntryRow]) -> Entries:
    def column(values: Iterable[_T]) -> tuple[_T, ...] | None:
        found = tuple(values)
        return found if any(found) else None

    require_entry_count(len(rows))
    names = dict.fromkeys(name for row in rows for name in row.scores)
    limits.require_key_count(len(names), len(rows))
    scores = {}
    for name in names:
        values = array("d", (row.scores.get(name, math.nan) for row in rows))
        if not all(map(math.isnan, values)):
            scores[name] = ScoreColumn(values, origin=Origin.FOUND)
    has_outputs = any(row.output is not None for row in rows)
    domains = column(row.domain for row in rows)
    return Entries(
        ids=tuple(row.id for row in rows),
        outputs=tuple(row.output or "" for row in rows) if has_outputs else None,
        references=column(present(row.references) for row in rows),
        sources=column(row.source for row in rows),
        documents=column(row.document for row in rows),
        errors=column(row.error for row in rows),
        fields={"domain": domains} if domains else {},
        scores=scores,
        post_edits=column(row.post_edit for row in rows),
    )


def in_order(rows: Iterable[EntryRow]) -> list[EntryRow]:
    return sorted(rows, key=lambda row: id_order(row.id))


def score_rows(name: str, metric: str, scores: ScoreColumn) -> Rows:
    """Return the rows of a score file that has one score for each line of the test set."""
    require_entry_count(len(scores.values))
    entries = Entries(line_numbers(len(scores.values)), scores={metric: scores})
    return Rows(Run(name, name, entries, is_score_file=True, numbered_by_position=True))


def keyed(parts: Mapping[str, Rows]) -> list[Rows]:
    """Return the parts, each with its key set. A file's only part is left without one."""
    if len(parts) == 1:
        return list(parts.values())
    return [replace(rows, key=key) for key, rows in parts.items()]


def grouped_rows(
    content: Content, read_row: Callable[[JsonObject], tuple[str, list[EntryRow]]]
) -> dict[str, list[EntryRow]]:
    """Return the entries of a file of JSON rows, grouped by key.

    `read_row` turns each row into a key and that row's entries.
    """
    groups: dict[str, list[EntryRow]] = defaultdict(list)
    for number, row in enumerate(content.rows(), start=1):
        with naming(f"row {number}"):
            key, entries = read_row(as_object(row))
        if content.options.names_fields:  # Otherwise the whole row would only take memory.
            entries = [entry._replace(others=row) for entry in entries]
        groups[key] += entries
    return groups
