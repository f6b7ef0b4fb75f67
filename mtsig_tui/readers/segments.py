"""Building runs from formats that give a segment at a time, in any order."""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from mtsig_tui import limits
from mtsig_tui.errors import naming
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.runs.model import (
    Direction,
    Entries,
    JsonObject,
    Run,
    Texts,
    present,
    require_entry_count,
)
from mtsig_tui.runs.pairing import id_order
from mtsig_tui.runs.values import as_object, line_numbers

_T = TypeVar("_T")


@dataclass(frozen=True)
class Segment:
    id: str
    output: str | None = None
    references: Texts = ()
    source: str = ""
    document: str = ""
    domain: str = ""
    error: str = ""
    scores: Mapping[str, float] = field(default_factory=dict)


def run_of(name: str, segments: Sequence[Segment], test_set: str = "") -> Run:
    def column(values: Iterable[_T]) -> tuple[_T, ...] | None:
        found = tuple(values)
        return found if any(found) else None

    require_entry_count(len(segments))
    metrics = dict.fromkeys(metric for segment in segments for metric in segment.scores)
    limits.require_key_count(len(metrics), len(segments))
    scores = {m: array("d", (s.scores.get(m, math.nan) for s in segments)) for m in metrics}
    has_outputs = any(segment.output is not None for segment in segments)
    domains = column(segment.domain for segment in segments)
    entries = Entries(
        ids=tuple(segment.id for segment in segments),
        outputs=tuple(segment.output or "" for segment in segments) if has_outputs else None,
        references=column(present(segment.references) for segment in segments),
        sources=column(segment.source for segment in segments),
        documents=column(segment.document for segment in segments),
        errors=column(segment.error for segment in segments),
        fields={"domain": domains} if domains else {},
        scores={
            metric: values for metric, values in scores.items() if not all(map(math.isnan, values))
        },
    )
    entries.validate()
    return Run(name, name, entries, test_set=test_set, declares_test_set=bool(test_set))


def in_order(segments: Iterable[Segment]) -> list[Segment]:
    return sorted(segments, key=lambda segment: id_order(segment.id))


def score_run(name: str, metric: str, values: Sequence[float], direction: Direction = None) -> Run:
    """One score a line of the test set."""
    require_entry_count(len(values))
    entries = Entries(line_numbers(len(values)), scores={metric: values})
    return Run(
        name,
        name,
        entries,
        directions={metric: direction},
        is_score_file=True,
        numbered_by_position=True,
    )


def keyed(runs: Mapping[str, Run]) -> RunsByKey:
    """A file's only run needs no key."""
    return {None: next(iter(runs.values()))} if len(runs) == 1 else dict(runs.items())


def numbered_rows(content: Content, read_row: Callable[[JsonObject], _T]) -> Iterator[_T]:
    """Each JSON row as `read_row` has it, with the row's number in any error."""
    for number, row in enumerate(content.rows(), start=1):
        with naming(f"row {number}"):
            yield read_row(as_object(row))
