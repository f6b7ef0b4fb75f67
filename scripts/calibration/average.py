"""The average over test sets that translate the same sources.

Two systems' outputs are swapped at random, for the same documents in every set, so that the sets
stay as alike as they really are.
"""

from collections.abc import Mapping

import numpy as np

from calibration.common import (
    document_swaps,
    is_significant,
    print_heading,
    print_row,
    simulated,
    table_of,
)
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.arrays import Floats
from mtsig_tui.metrics.registry import CHRF


def report(sets: Mapping[str, TestSetStats], trials: int) -> None:
    [size] = {len(stats.ids) for stats in sets.values()}
    random, entries = np.random.default_rng(0), np.arange(size)
    alarms = 0
    for seed in range(trials):
        swaps = document_swaps(next(iter(sets.values())), random)
        swapped = {
            name: real.by_metric[CHRF].statistics[[swaps, 1 - swaps], entries]
            for name, real in sets.items()
        }
        alarms += _raises_alarm(sets, swapped, seed)
    print_heading("False alarms", ["`auto`, with no `--docs`"], trials)
    print_row(f"Average of {len(sets)} parallel sets of {size} entries", [alarms], trials)


def _raises_alarm(
    sets: Mapping[str, TestSetStats], statistics: Mapping[str, Floats], seed: int
) -> bool:
    parts = {
        name: simulated(real, lambda _, n=name: statistics[n], seed) for name, real in sets.items()
    }
    table = table_of(parts)
    assert table.average
    return is_significant(table.average)
