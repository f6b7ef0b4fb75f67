"""One metric's scores on the test set and on its resamples: all that a verdict rests on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from mtsig_tui.arrays import Floats
from mtsig_tui.stats.methods import Pair
from mtsig_tui.stats.repeats import Repeats


@dataclass(frozen=True, eq=False)
class Evidence:
    observed: Floats  # (runs,), with each repeat of a system as a run.
    resampled: Floats  # (runs, resamples)
    identical: frozenset[Pair] = frozenset()  # The runs that agree on every unit.
    randomised: Mapping[Pair, float] = field(default_factory=dict)  # The p-values of `ar`.
    trials: Mapping[Pair, Floats] = field(default_factory=dict)  # Its Δs, if they were kept.

    def of_system(self, runs: range) -> Repeats:
        return Repeats(
            self.observed[runs.start : runs.stop], self.resampled[runs.start : runs.stop]
        )

    def of_runs(self, runs: Sequence[int]) -> "Evidence":
        pairs = {(a, b): (runs[a], runs[b]) for a, b in combinations(range(len(runs)), 2)}
        return Evidence(
            self.observed[runs],
            self.resampled[runs],
            frozenset(pair for pair, before in pairs.items() if before in self.identical),
            trials={pair: self.trials[was] for pair, was in pairs.items() if was in self.trials},
        )
