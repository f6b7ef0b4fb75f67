"""How much each entry adds to a gap, and the entries that add most."""

import math
from collections.abc import Sequence

import numpy as np

from mtsig_tui.analysis.results.comparison import CloseUp, Comparison
from mtsig_tui.analysis.results.findings import TopEntry
from mtsig_tui.arrays import Floats
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Texts
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.records import Record, replace
from mtsig_tui.stats.inference import change_without
from mtsig_tui.stats.methods import TIE
from mtsig_tui.stats.resampling import SegmentStats


class Effects(Record):
    """Each entry's effect on the gap between two runs, on one metric."""

    delta_change: Floats  # Δ without the entry, minus Δ.
    entry_scores: Floats  # (2, entries): the entry scored by itself; NaN if it is not scored.
    favour: Floats  # 1 where A did better, -1 where B did, else 0.


def entry_effects(stats: SegmentStats, metric: MetricInfo) -> Effects:
    change = change_without(stats, 0, 1)
    alone = stats.score(stats.statistics)
    gap = np.nan_to_num(alone[0] - alone[1])
    # A short entry's BLEU is often 0 for both runs. Its effect on Δ then breaks the tie.
    advantage = np.zeros(len(gap))
    differing = stats.differing(0, 1)
    advantage[differing] = np.where(np.abs(gap) > TIE, gap, -change)[differing]
    return Effects(change, alone, metric.sign * np.sign(advantage))


def top_entries(
    pairing: Pairing, stats: SegmentStats, metric: MetricInfo, count: int
) -> tuple[TopEntry, ...]:
    """Return the `count` entries that move Δ most towards A, then the `count` towards B."""
    effects = entry_effects(stats, metric)
    pull_to_a = -metric.sign * effects.delta_change
    found = []
    for side, sign in (("A", 1), ("B", -1)):
        # Dropping a long entry on which the runs agree moves Δ too, but favours neither.
        candidates = np.flatnonzero((effects.favour == sign) & (sign * pull_to_a > TIE))
        strongest = candidates[np.argsort(-sign * pull_to_a[candidates], kind="stable")]
        found += [
            TopEntry(
                entry_id=pairing.ids[entry],
                favours=side,
                delta_change=float(effects.delta_change[entry]),
                source=_at(pairing.sources, entry),
                reference=next(iter(pairing.references_of(entry)), ""),
                output_a=_at(pairing.runs[0].entries.outputs, entry),
                output_b=_at(pairing.runs[1].entries.outputs, entry),
            )
            for entry in strongest[:count].tolist()
        ]
    return tuple(found)


def _at(column: Texts | None, entry: int) -> str:
    return column[entry] if column else ""


def with_peoples_scores(top: TopEntry, pairing: Pairing, metrics: Sequence[MetricInfo]) -> TopEntry:
    entry = pairing.ids.index(top.entry_id)
    ratings = dict[str, tuple[float, float]]()
    for name in (metric.name for metric in metrics if metric.is_human):
        a, b = (run.entries.scores[name].values[entry] for run in pairing.runs)
        if not math.isnan(a + b):
            ratings[name] = (a, b)
    return replace(top, ratings=ratings)


def with_top_entries(pair: Comparison, close_up: CloseUp, count: int) -> Comparison:
    top = top_entries(close_up.pairing, close_up.by_metric[pair.primary.name], pair.primary, count)
    rated = (with_peoples_scores(entry, close_up.pairing, pair.metrics) for entry in top)
    return replace(pair, top_entries=tuple(rated))
