"""Resamples a harness's entries, for a built-in metric or for the caller's own function."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, cast

import numpy as np

from mtsig_tui.analysis.engine.measuring import TestSet
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.sampling import Sampler
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.arrays import Floats
from mtsig_tui.data.align import pair_runs
from mtsig_tui.data.model import Run, Scoring
from mtsig_tui.errors import InputError
from mtsig_tui.harness.reports import read_entries
from mtsig_tui.options.settings import RELIABLE_UNITS, Settings, Unit
from mtsig_tui.records import replace
from mtsig_tui.stats.inference import BootstrapDistribution
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.resampling import SegmentStats, random_rows, randomised_p_values
from mtsig_tui.stats.units import passages

Entry = Mapping[str, Any]
MetricFunction = Callable[[list[Any]], float]
# How many other entries are scored along with a unit, to see whether it differs between two runs.
# Scored alone, an entry may get 0 in both runs, or no score at all.
_PADDING_ENTRIES = 10


class Units:
    """The entries grouped into the units that are resampled: entries, documents or passages."""

    def __init__(self, runs: Sequence[Sequence[Entry]], settings: Settings) -> None:
        documents = [_document_of(entries) for entries in zip(*runs, strict=True)]
        self.unit = _unit_for(documents, settings)
        keys: Sequence[object] = range(len(documents))
        if self.unit == "doc":
            keys = documents
        elif self.unit == "passage":
            keys = passages([str(entry.get("expected") or "") for entry in runs[0]]).tolist()
        members: dict[object, list[int]] = {}
        for position, key in enumerate(keys):
            members.setdefault(key, []).append(position)
        self.members = list(members.values())
        self.halves_below = settings.halves_below(self.unit)

    def summed(self, stats: SegmentStats) -> SegmentStats:
        numbers = np.zeros(stats.n_units, dtype=np.intp)
        for number, positions in enumerate(self.members):
            numbers[positions] = number
        return stats.grouped(numbers)

    def of(self, run: Sequence[Entry]) -> list[list[Entry]]:
        """Return the run's entries, grouped by unit."""
        by_unit = []
        for positions in self.members:
            entries = [run[position] for position in positions]
            by_unit.append(entries)
        return by_unit


def _document_of(entries: Sequence[Entry]) -> str:
    ids = (entry.get("doc_id") for entry in entries)
    return next((str(each) for each in ids if each is not None), "")


def _unit_for(documents: Sequence[str], settings: Settings) -> Unit:
    """Return the unit to resample.

    The functions on entries replace the harness's own, so "auto" never chooses passages here.
    """
    if settings.resample_by == "doc" and not all(documents):
        raise InputError('resample_by="doc" needs a `doc_id` on every entry')
    if settings.resample_by != "auto":
        return cast("Unit", settings.resample_by)
    has_documents = all(documents) and len(set(documents)) >= RELIABLE_UNITS
    return "doc" if has_documents and not settings.method.matches_published else "entry"


def stats_of(name: str, runs: Sequence[Sequence[Entry]]) -> SegmentStats:
    """Return a built-in metric's statistics, scoring each run against its own references."""
    statistics = []
    for rows in runs:
        entries = read_entries(rows)
        entries = replace(
            entries,
            outputs=entries.outputs or ("",) * len(rows),
            references=entries.references or ((),) * len(rows),
        )
        run = Run("", "", entries, scoring=Scoring.OLD_HARNESS)
        test_set = TestSet([run], pair_runs([run]))
        _, stats = finish(test_set.built_in(name, Settings(tokenize="13a"), Workspace()))
        statistics.append(stats.statistics)
    return SegmentStats(np.concatenate(statistics), stats.score)


def summed_distribution(
    stats: SegmentStats, units: Units, settings: Settings
) -> BootstrapDistribution:
    sampler = Sampler({"": units.summed(stats)}, settings, memory=None)
    distribution = finish(sampler.resample(units.halves_below, range(len(stats.observed))))[""]
    if settings.method is not Method.AR:
        return distribution
    [p_value] = finish(sampler.randomise([("", (0, 1))])).values()
    return replace(distribution, randomised={(0, 1): p_value})


def rescored_distribution(
    runs: Sequence[list[Entry]], metric_fn: MetricFunction, units: Units, settings: Settings
) -> BootstrapDistribution:
    """Return the bootstrap distribution, calling `metric_fn` on every resample.

    The resamples are drawn exactly as the engine draws them.
    """
    by_unit = list(map(units.of, runs))
    n_units = len(units.members)

    def rows(high: int, n_rows: int) -> Iterator[list[int]]:
        for batch in random_rows(high, n_units, n_rows, settings.seed):
            yield from batch.tolist()

    def scores(drawn: list[int]) -> list[float]:
        if not drawn:
            return [np.nan] * len(runs)
        run_scores = []
        for run in by_unit:
            resample = [entry for unit in drawn for entry in run[unit]]
            run_scores.append(metric_fn(resample))
        return run_scores

    def score_after_swaps(swaps: list[int], side: int) -> float:
        chosen = (by_unit[side ^ swap][unit] for unit, swap in enumerate(swaps))
        return metric_fn(list(chain.from_iterable(chosen)))

    def scores_by_run(resamples: Iterator[list[int]]) -> Floats:
        return np.array(list(map(scores, resamples)), dtype=float).T

    observed = np.array([metric_fn(list(run)) for run in runs], dtype=float)
    is_a_pair = len(runs) > 1
    few = units.halves_below
    if n_units < few or (is_a_pair and _differ_on_few(by_unit, metric_fn, few)):
        # Each unit of a half is drawn twice, so that a half is about as large as the test set.
        halves = (2 * np.flatnonzero(row).tolist() for row in rows(2, settings.n_bootstrap))
        halved = scores_by_run(map(sorted, halves))
        pairs = [(0, 1)] if is_a_pair else []
        distribution = BootstrapDistribution(observed, halved)
        return distribution.with_halves(dict(enumerate(halved)), range(len(runs)), pairs)
    distribution = BootstrapDistribution(
        observed, scores_by_run(rows(n_units, settings.n_bootstrap))
    )
    if settings.method is not Method.AR:
        return distribution
    deltas = [
        score_after_swaps(swaps, 0) - score_after_swaps(swaps, 1)
        for swaps in rows(2, settings.n_trials)
    ]
    [p_value] = randomised_p_values(observed[:1] - observed[1:], np.array([deltas])).tolist()
    return replace(distribution, randomised={(0, 1): p_value})


def _differ_on_few(runs: Sequence[list[list[Entry]]], metric_fn: MetricFunction, few: int) -> bool:
    """Return whether the two runs differ on fewer than `few` units.

    A caller's function has no statistics to compare, so a unit differs if it changes the score.
    """
    padding = list(chain.from_iterable(runs[0][:_PADDING_ENTRIES]))[:_PADDING_ENTRIES]
    n_differing = 0
    for unit_a, unit_b in zip(*runs, strict=True):
        if n_differing >= few:
            break
        if metric_fn([*padding, *unit_a]) != metric_fn([*padding, *unit_b]):
            n_differing += 1
    return n_differing < few
