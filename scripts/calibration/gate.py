"""How often the gate stops a candidate that is no different, on many small test sets.

Each set is a random sample of the entries, with the two systems' outputs swapped at random.
"""

import numpy as np

from calibration.common import print_heading, print_row, simulated, table_of
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.questions.gate import Referee
from mtsig_tui.analysis.results.findings import Outcome
from mtsig_tui.options.settings import Rule

SETS = 20
ROWS = ((100, None), (20, None), (100, 0.5), (100, 1.0))  # Entries a set, and the margin.


def report(real: TestSetStats, trials: int) -> None:
    print_heading("Builds stopped", ["`--on each`", "`--on average`"], trials)
    for size, margin in ROWS:
        random, stopped = np.random.default_rng(0), [0, 0]
        for seed in range(trials):
            parts = {str(n): _equal_pair(real, size, random, seed) for n in range(SETS)}
            for column, on in enumerate(("each", "average")):
                referee = Referee(Rule(margin, on=on), parts["0"].settings)
                stopped[column] += table_of(parts, referee).outcome is not Outcome.PASS
        rule = f"`--margin {margin:g}`" if margin else "no margin"
        print_row(f"{size} entries a set, {rule}", stopped, trials)


def _equal_pair(
    real: TestSetStats, size: int, random: np.random.Generator, seed: int
) -> TestSetStats:
    entries, swaps = random.choice(len(real.ids), size, False), random.integers(0, 2, size)
    return simulated(real, lambda rows: rows[[swaps, 1 - swaps], entries], seed)
