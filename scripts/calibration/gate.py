"""How often the gate stops a candidate that is no different, on many small test sets.

Each set is a random sample of the entries, with the two systems' outputs swapped at random.
"""

from dataclasses import replace

import numpy as np

from calibration.common import print_heading, print_row, simulated, table_of
from mtsig_tui.analysis.gate import Rule, decided
from mtsig_tui.analysis.result import Outcome
from mtsig_tui.analysis.selection import TestSetStats

SETS, ENTRIES = 20, 100
MARGINS = (None, 0.5, 1.0)


def report(real: TestSetStats, trials: int) -> None:
    random = np.random.default_rng(0)
    stopped = np.zeros((len(MARGINS), 2), dtype=int)
    for seed in range(trials):
        parts = {}
        for name in map(str, range(SETS)):
            entries, swaps = (
                random.choice(len(real.ids), ENTRIES, False),
                random.integers(0, 2, ENTRIES),
            )
            parts[name] = simulated(
                real, lambda rows, e=entries, s=swaps: rows[[s, 1 - s], e], seed
            )
        table = table_of(parts)
        for row, margin in enumerate(MARGINS):
            gated = table.with_parts(lambda part, m=margin: decided(part, Rule(m), ()))
            outcomes = (replace(gated, gate_on=on).outcome for on in ("each", "average"))
            stopped[row] += [outcome is not Outcome.PASS for outcome in outcomes]
    print_heading("Builds stopped", ["`--on each`", "`--on average`"], trials)
    for margin, counts in zip(MARGINS, stopped.tolist(), strict=True):
        print_row(f"`--margin {margin:g}`" if margin else "No margin", counts, trials)
