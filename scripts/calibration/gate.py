"""How often the gate stops a candidate that is no different, on many small test sets.

Each set is a random sample of the entries, with the two systems' outputs swapped at random.
"""

from collections.abc import Mapping

import numpy as np

from calibration.common import document_swaps, print_heading, print_row, simulated, table_of
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.questions.gate import Referee
from mtsig_tui.analysis.results.findings import Outcome
from mtsig_tui.arrays import Ints
from mtsig_tui.options.settings import Rule

SETS = 20
ROWS = ((100, None), (20, None), (100, 0.5), (100, 1.0))  # Entries a set, and the margin.


def report_whole_sets(sets: Mapping[str, TestSetStats], trials: int) -> None:
    """Whole documents are swapped, and mtsig is not told what the documents are."""
    print_heading("Builds stopped", ["`--on each`"], trials)
    first = next(iter(sets))
    for label, chosen in ((first, {first: sets[first]}), (f"{len(sets)} test sets", sets)):
        random, stopped = np.random.default_rng(0), 0
        for seed in range(trials):
            swaps = document_swaps(sets[first], random)
            parts = {name: _swapped(real, swaps, seed) for name, real in chosen.items()}
            referee = Referee(Rule(), parts[first].settings)
            stopped += table_of(parts, referee).outcome is not Outcome.PASS
        print_row(f"{label}, documents swapped", [stopped], trials)


def _swapped(real: TestSetStats, swaps: Ints, seed: int) -> TestSetStats:
    return simulated(real, lambda rows: rows[[swaps, 1 - swaps], np.arange(len(swaps))], seed)


def report(real: TestSetStats, trials: int) -> None:
    print_heading("Builds stopped", ["`--on each`", "`--on average`"], trials)
    for size, margin in ROWS:
        random, stopped = np.random.default_rng(0), [0, 0]
        for seed in range(trials):
            parts = {str(n): _equal_pair(real, size, random, seed) for n in range(SETS)}
            for column, on in enumerate(("each", "average")):
                referee = Referee(Rule({"": margin} if margin else {}, on), parts["0"].settings)
                stopped[column] += table_of(parts, referee).outcome is not Outcome.PASS
        rule = f"`--margin {margin:g}`" if margin else "no margin"
        print_row(f"{size} entries a set, {rule}", stopped, trials)


def _equal_pair(
    real: TestSetStats, size: int, random: np.random.Generator, seed: int
) -> TestSetStats:
    entries, swaps = random.choice(len(real.ids), size, False), random.integers(0, 2, size)
    return simulated(real, lambda rows: rows[[swaps, 1 - swaps], entries], seed, "entry")
