"""One metric's scores on the test set and on its resamples: all that a verdict rests on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mtsig_tui.arrays import Floats
from mtsig_tui.comparison.result import Pair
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
