"""Systems with repeats, which differ only by the luck of the test set and of training.

Two systems' documents are swapped at random, once for all repeats: that is the test set's luck.
Each repeat then takes a random share of its outputs from a weaker system: that is the luck of
training.
"""

import numpy as np

from calibration.common import document_swaps, is_significant, print_heading, print_row, simulated
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.engine.significance import run_tests
from mtsig_tui.arrays import Floats
from mtsig_tui.metrics.registry import CHRF
from mtsig_tui.stats.inference import collapsed_repeats
from mtsig_tui.stats.resampling import SegmentStats

REPEATS = (2, 3, 5)
# The mean and the SD of the share of a repeat's outputs that are the weaker system's.
NOISE = {"little": (0.07, 0.0), "much": (0.3, 0.09)}


def report(real: TestSetStats, trials: int) -> None:
    """`real` holds the two systems, and then the weaker one."""
    random = np.random.default_rng(0)
    print_heading("False alarms", ["Test on repeats", "Naive", "Called collapsed"], trials)
    for amount, noise in NOISE.items():
        for count in REPEATS:
            alarms, variances = [0, 0, 0], []
            for seed in range(trials):
                runs = _null_runs(real, count, noise, random)
                tested, pooled = (
                    finish(run_tests(simulated(real, lambda _, rows=statistics: rows, seed)))
                    for statistics in (runs.reshape(-1, *runs.shape[2:]), runs.sum(axis=1))
                )
                alarms[0] += is_significant(tested)
                alarms[1] += is_significant(pooled)
                by_metric = (SegmentStats(system, real.by_metric[CHRF].score) for system in runs)
                alarms[2] += any(any(collapsed_repeats(s, range(count), 1)) for s in by_metric)
                variances.append(np.var(tested.by_metric[CHRF].repeat_scores, axis=1, ddof=1))
            deviation = np.sqrt(np.mean(variances))
            label = f"{count} repeats, {amount} training noise (SD {deviation:.2f})"
            print_row(label, alarms, trials)


def _null_runs(
    real: TestSetStats, count: int, noise: tuple[float, float], random: np.random.Generator
) -> Floats:
    """Shaped (systems, repeats, entries, k)."""
    statistics, size = real.by_metric[CHRF].statistics, len(real.ids)
    swaps = document_swaps(real, random)
    is_weaker = random.random((2, count, size)) < random.normal(*noise, (2, count, 1))
    sources = np.where(is_weaker, 2, np.array([swaps, 1 - swaps])[:, None])
    return statistics[sources, np.arange(size)]
