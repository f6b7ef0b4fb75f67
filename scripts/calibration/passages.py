"""Plain text, whose documents mtsig is not told of.

False alarms: a stretch of lines is taken from a real test set, and two real systems that are under
two points apart swap their outputs on random documents. Power: the real pairs, as they are.
"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from calibration.common import SIDES, document_swaps, is_significant, print_heading, print_row
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.engine.significance import run_tests
from mtsig_tui.analysis.results.systems import System
from mtsig_tui.arrays import Ints
from mtsig_tui.metrics.registry import CHRF
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import replace
from mtsig_tui.stats.units import suits_passages

SIZES = {"100 lines": 100, "200 lines": 200, "400 lines": 400, "whole test set": None}
WAYS = ("Entries", "`auto`, with no `--docs`", "`auto`, with `--docs`")
_CLOSE = 2  # Points of chrF++.


def report(by_year: Mapping[str, list[TestSetStats]], trials: int) -> None:
    print_heading("False alarms", [*WAYS, "Shuffled lines taken for running text"], trials)
    for year, test_sets in by_year.items():
        for label, size in SIZES.items():
            random, counts = np.random.default_rng(0), np.zeros(len(WAYS) + 1, dtype=int)
            for seed in range(trials):
                real = test_sets[seed % len(test_sets)]
                pair = _equal_pair(real, size or len(real.ids), random)
                shuffled = [pair.texts[entry] for entry in random.permutation(len(pair.ids))]
                counts += [*_stars(pair, seed), suits_passages(shuffled)]
            print_row(f"{year}, {label}", counts.tolist(), trials)
    print(f"\n| Stars on real pairs | Pairs | {' | '.join(WAYS)} |\n{'|---' * (len(WAYS) + 2)}|")
    for year, test_sets in by_year.items():
        pairs = [
            _pair(real, np.array(runs)[:, None]) for real in test_sets for runs in _close(real)
        ]
        stars = np.sum([_stars(pair, Settings().seed) for pair in pairs], axis=0)
        print(f"| {year} | {len(pairs)} | {' | '.join(map(str, stars))} |")


def _close(real: TestSetStats) -> list[tuple[int, int]]:
    scores = real.by_metric[CHRF].observed
    sound = [run for run, system in enumerate(real.systems) if not system.flaw]
    return [(a, b) for a, b in combinations(sound, 2) if abs(scores[a] - scores[b]) < _CLOSE]


def _equal_pair(real: TestSetStats, size: int, random: np.random.Generator) -> TestSetStats:
    runs, swaps = random.choice(_close(real)), document_swaps(real, random)
    start = int(random.integers(len(real.ids) - size + 1))
    return _pair(real, runs[np.array([swaps, 1 - swaps])]).of_entries(range(start, start + size))


def _pair(real: TestSetStats, runs: Ints) -> TestSetStats:
    """`runs` says, for each side and each entry, which real run the output comes from."""
    chrf = real.by_metric[CHRF]
    statistics = np.ascontiguousarray(chrf.statistics[runs, np.arange(len(real.ids))])
    return replace(
        real,
        systems=tuple(System(side, side, len(real.ids)) for side in SIDES),
        by_metric={CHRF: replace(chrf, statistics=statistics)},
        withheld={},
    )


def _stars(pair: TestSetStats, seed: int) -> list[bool]:
    """Whether the gap is significant, in each of the `WAYS`."""
    ways = (
        replace(pair, settings=Settings(seed=seed, resample_by="entry")),
        replace(pair, settings=Settings(seed=seed), documents=None),
        replace(pair, settings=Settings(seed=seed)),
    )
    return [is_significant(finish(run_tests(stats))) for stats in ways]
