"""The evidence on lists of entries: from the engine's sums, or from a caller's own function."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mtsig_tui.comparison.evidence import Evidence
from mtsig_tui.comparison.experiment import TestSet
from mtsig_tui.comparison.progress import finish
from mtsig_tui.comparison.sampling import Sampler
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.readers.formats.harness import read_entries
from mtsig_tui.runs.model import Run, Scoring
from mtsig_tui.runs.pairing import pair_runs
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.resampling import Sample, random_rows, randomised_p_values

Entry = Mapping[str, Any]
MetricFunction = Callable[[list[Any]], float]


def sample_of(name: str, runs: Sequence[Sequence[Entry]]) -> Sample:
    """A built-in metric's statistics, each run against its own references."""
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
        selection = test_set.select(name, Settings(tokenize="13a"), Workspace())
        sample = finish(test_set.count(selection, Workspace()))[name]
        statistics.append(sample.statistics)
    return Sample(np.concatenate(statistics), sample.score)


def summed_evidence(sample: Sample, settings: Settings) -> Evidence:
    sampler = Sampler({"": sample}, settings, memory=None)
    evidence = finish(sampler.resample())[""]
    if settings.method is not Method.AR:
        return evidence
    [p_value] = finish(sampler.randomise([("", (0, 1))], settings.n_trials, "")).values()
    return replace(evidence, randomised={(0, 1): p_value})


def rescored_evidence(
    runs: Sequence[list[Entry]], metric_fn: MetricFunction, settings: Settings
) -> Evidence:
    """The caller's function sees every resample, drawn as the engine draws them."""

    def rows(high: int, n_rows: int) -> Iterator[list[int]]:
        for batch in random_rows(high, len(runs[0]), n_rows, settings.seed):
            yield from batch.tolist()

    def swapped(swaps: list[int], side: int) -> float:
        return metric_fn([runs[side ^ swap][entry] for entry, swap in enumerate(swaps)])

    observed = np.array([metric_fn(list(run)) for run in runs], dtype=float)
    resampled = [
        [metric_fn([run[entry] for entry in row]) for run in runs]
        for row in rows(len(runs[0]), settings.n_bootstrap)
    ]
    evidence = Evidence(observed, np.array(resampled, dtype=float).T)
    if settings.method is not Method.AR:
        return evidence
    deltas = [swapped(swaps, 0) - swapped(swaps, 1) for swaps in rows(2, settings.n_trials)]
    [p_value] = randomised_p_values(observed[:1] - observed[1:], np.array([deltas])).tolist()
    return replace(evidence, randomised={(0, 1): p_value})
