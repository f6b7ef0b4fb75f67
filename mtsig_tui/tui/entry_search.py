"""Finding the entries that the Entries tab lists, and putting them in order."""

import re
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from mtsig_tui.analysis.questions.influence import Effects, entry_effects
from mtsig_tui.analysis.questions.slices import split
from mtsig_tui.analysis.results.comparison import CloseUp, Comparison
from mtsig_tui.arrays import Ints
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import is_blank
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import FAULTS
from mtsig_tui.records import Record
from mtsig_tui.tui.jobs import Task

_ENTRIES_AT_A_TIME = 500
_NOT_IN_A_WORD = "(?!(?<=[a-zA-Z])[a-zA-Z])"


class EntryFilter(StrEnum):
    ALL = "all"
    A_BETTER = "A better"
    B_BETTER = "B better"
    DIFFERENT = "outputs differ"
    FAULTY = "faults"


class EntryOrder(StrEnum):
    INFLUENCE = "influence"
    ID = "id"
    WORST_A = "A's worst"
    WORST_B = "B's worst"
    GAP = "gap"
    WORST = "score"


FILTERS_FOR_ONE_RUN = (EntryFilter.ALL, EntryFilter.FAULTY)
ORDERS_FOR_ONE_RUN = (EntryOrder.WORST, EntryOrder.ID)
ORDERS_FOR_A_PAIR = tuple(order for order in EntryOrder if order is not EntryOrder.WORST)


class Finding(Record):
    """The entries that one row of the Why tab counts, with the phrase to mark in them."""

    title: str
    entries: Sequence[int]
    phrase: str = ""
    ignores_case: bool = False


class Query(Record):
    kind: EntryFilter = EntryFilter.ALL
    search: str = ""
    order: EntryOrder = EntryOrder.INFLUENCE
    slice: tuple[str, str] | None = None  # A field and its value.
    finding: Finding | None = None

    @property
    def scope(self) -> str:
        return self.finding.title if self.finding else " ".join(self.slice or ())

    @property
    def marked(self) -> str:
        """A regular expression for what to mark in the texts. It ignores the spaces in a phrase."""
        if self.search or not self.finding:
            return f"(?i){re.escape(self.search)}" if self.search else "(?!)"
        phrase = r"\s*".join(map(re.escape, self.finding.phrase.replace(" ", "")))
        whole = f"{_NOT_IN_A_WORD}{phrase}{_NOT_IN_A_WORD}" if phrase else "(?!)"
        return f"(?i){whole}" if self.finding.ignores_case else whole


class FoundEntries(Record, eq=False):
    comparison: Comparison
    near: CloseUp
    metric: MetricInfo
    decimals: int
    query: Query
    effects: Effects
    entries: Ints

    @property
    def is_one_run(self) -> bool:
        return len(self.near.pairing.runs) == 1

    def title_of(self, entry: int) -> str:
        """The entry's id, with each side's faults and the values of its fields."""
        pairing = self.near.pairing
        by_side = (
            () if self.is_one_run else zip("AB", self.near.faults.known_at(entry), strict=True)
        )
        faults = [
            f"{side}: {FAULTS[each.kind].lower()}" for side, found in by_side for each in found
        ]
        fields = (
            f"{name} {values[entry]}" for name, values in pairing.fields.items() if values[entry]
        )
        return " · ".join([f"Entry {pairing.ids[entry]}", *faults, *fields])


def find_entries(
    comparison: Comparison, metric: MetricInfo, query: Query, task: Task
) -> FoundEntries:
    near = comparison.close_up
    assert near
    pairing = near.pairing
    stats = near.by_metric[metric.name]
    if len(pairing.runs) == 1:
        no_effect = np.zeros(len(pairing))
        effects = Effects(no_effect, stats.score(stats.statistics), no_effect)
    else:
        effects = entry_effects(stats, metric)
    candidates: Sequence[int] = query.finding.entries if query.finding else range(len(pairing))
    if query.slice:
        field, value = query.slice
        candidates = split(pairing, field)[1].get(value, [])
    wanted = query.search.casefold()
    found = []
    for start in range(0, len(candidates), _ENTRIES_AT_A_TIME):
        task.check()
        found += [
            entry
            for entry in candidates[start : start + _ENTRIES_AT_A_TIME]
            if _is_of_kind(near, effects, entry, query.kind)
            and (not wanted or _mentions(pairing, entry, wanted))
        ]
    if query.finding:  # So that each can be shown with its fault.
        for entry in found:
            task.check()
            near.faults.at(entry)
    entries = np.array(found, dtype=np.intp)
    a, b = metric.sign * effects.entry_scores[[0, -1]]
    keys = {
        # Dropping an entry on which the runs agree moves Δ too, but explains none of it.
        EntryOrder.INFLUENCE: -np.abs(effects.delta_change * effects.favour),
        EntryOrder.WORST: a,
        EntryOrder.WORST_A: a,
        EntryOrder.WORST_B: b,
        EntryOrder.GAP: -np.abs(a - b),
    }
    if query.order in keys:
        entries = entries[np.argsort(keys[query.order][entries], kind="stable")]
    return FoundEntries(
        comparison, near, metric, comparison.decimals(metric), query, effects, entries
    )


def _is_of_kind(near: CloseUp, effects: Effects, entry: int, kind: EntryFilter) -> bool:
    if kind is EntryFilter.ALL:
        return True
    if kind in (EntryFilter.A_BETTER, EntryFilter.B_BETTER):
        return bool(effects.favour[entry] == (1 if kind is EntryFilter.A_BETTER else -1))
    runs = [run.entries for run in near.pairing.runs]
    outputs = [entries.outputs[entry] for entries in runs if entries.outputs]
    if kind is EntryFilter.DIFFERENT:
        return len(set(outputs)) > 1
    return (
        (near.faults.can_be_found and any(near.faults.at(entry)))
        or any(map(is_blank, outputs))
        or any(entries.errors[entry] for entries in runs if entries.errors)
    )


def _mentions(pairing: Pairing, entry: int, wanted: str) -> bool:
    columns = [pairing.sources, *(run.entries.outputs for run in pairing.runs)]
    texts = [column[entry] for column in columns if column]
    if pairing.references:
        texts += pairing.references[entry]
    return wanted == pairing.ids[entry].casefold() or any(
        wanted in text.casefold() for text in texts
    )
