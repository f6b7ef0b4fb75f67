"""Computing each system's interval and each pair's test from resampled scores."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import combinations, zip_longest
from typing import NamedTuple

import numpy as np

from mtsig_tui.analysis.engine.progress import Progress, Steps
from mtsig_tui.analysis.results.findings import PairTest
from mtsig_tui.analysis.results.metric_result import MetricResult
from mtsig_tui.arrays import Floats
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import replace
from mtsig_tui.stats import inference
from mtsig_tui.stats.inference import (
    POWER,
    BootstrapDistribution,
    Uncertainty,
    detectable_delta,
    significance,
    summaries,
    two_sided_p,
    uncertainty,
)
from mtsig_tui.stats.methods import (
    NO_INTERVAL,
    ConfidenceInterval,
    Method,
    Pair,
    difference,
)


class Design(NamedTuple):
    """The settings and the layout of runs, which the tests of every metric share."""

    settings: Settings
    rows: Sequence[range]  # Each system's range of positions among the runs.
    n_entries: int
    is_provisional: bool = False  # More resamples are still to come.

    @property
    def pairs(self) -> list[Pair]:
        """The pairs to test. A ranking's preview has none, which spares it hundreds of tests."""
        if self.is_provisional and len(self.rows) > 2:
            return []
        return list(combinations(range(len(self.rows)), 2))


def tested(
    design: Design,
    scored: Sequence[MetricResult],
    distributions: Mapping[str, BootstrapDistribution],
) -> Steps[tuple[MetricResult, ...]]:
    """Return each metric's result with its intervals and tests, given the resampled scores."""
    paired = [PairedTest(design, each, distributions[each.info.name]) for each in scored]
    pairs = design.pairs
    tests: list[dict[Pair, PairTest]] = [{} for _ in paired]
    for done, pair in enumerate(pairs):
        yield Progress("Testing pairs", done, len(pairs))
        for found, metric in zip(tests, paired, strict=True):
            if test := metric.test(*pair):
                found[pair] = test
    return tuple(
        replace(each, intervals=metric.intervals(), tests=found, resamples=metric.distribution)
        for each, metric, found in zip(scored, paired, tests, strict=True)
    )


class PairedTest:
    """One metric's intervals and tests."""

    def __init__(
        self, design: Design, scored: MetricResult, distribution: BootstrapDistribution
    ) -> None:
        self.metric = metric = scored.info
        self.distribution = distribution
        self._design = design
        self._scores = scored.scores
        self._withheld = scored.withheld
        self._alpha = design.settings.alpha
        self._systems = [distribution.of_system(runs) for runs in design.rows]
        has_repeats = any(len(runs) > 1 for runs in design.rows)
        # In the plain case, a system is tested against all later systems at once, which is faster.
        self._are_plain = not (
            has_repeats or design.is_provisional or np.isnan(distribution.resampled).any()
        )
        self._are_plain &= design.settings.method.doubles_a_tail and metric.has_p_value
        self._summaries_of = lru_cache(maxsize=1)(
            partial(summaries, distribution, alpha=self._alpha)
        )

    def intervals(self) -> tuple[ConfidenceInterval, ...]:
        """Return each system's interval, or () if a scored system has no scored resample."""
        design = self._design
        intervals = []
        for score, system, runs in zip(self._scores, self._systems, design.rows, strict=True):
            if len(runs) > 1:
                resampled = system.resampled_mean
            else:
                resampled = self.distribution.scores(runs.start)
            scored = resampled[~np.isnan(resampled)]
            if not len(scored):
                if not math.isnan(score):
                    return ()
                intervals.append(NO_INTERVAL)
                continue
            lower, upper = self._interval(score, scored, uncertainty(system))
            drawn = (len(scored), 1 - self._alpha, design.n_entries, design.settings.seed)
            intervals.append(
                ConfidenceInterval(self.metric.name, score, lower, upper, upper - lower, *drawn)
            )
        return tuple(intervals)

    def test(self, a: int, b: int) -> PairTest | None:
        """Test two systems. Return None if their verdict is withheld or nothing can be scored."""
        if (a, b) in self._withheld or math.isnan(self._scores[a] + self._scores[b]):
            return None
        first, second = self._systems[a], self._systems[b]
        if self._are_plain:
            return self._plain_test(a, b)
        runs_a, runs_b = self._design.rows[a], self._design.rows[b]
        deltas = inference.scored_deltas(self.distribution.system_deltas(runs_a, runs_b))
        if not len(deltas):
            return None
        delta = difference(self._scores[a], self._scores[b])
        with_training = uncertainty(first, second)
        result = inference.significance(
            self.metric.name,
            (self._scores[a], self._scores[b]),
            self._p_value((a, b), delta, deltas, with_training),
            self._interval(delta, deltas, with_training),
            n_bootstrap=len(deltas),
            alpha=self._alpha,
            lower_is_better=self.metric.direction == "lower",
        )
        if self._design.is_provisional:
            result = dataclasses.replace(result, significant=False, winner=None)
        repeats = zip_longest(runs_a, runs_b)
        identical = all(pair in self.distribution.identical for pair in repeats)
        if with_training is None:
            return PairTest(
                result,
                detectable_delta(float(deltas.std()), self._alpha),
                identical,
                halves=self.distribution.is_halved(runs_a.start, runs_b.start),
            )
        detectable = with_training.reach(1 - self._alpha / 2) + with_training.reach(POWER)
        return PairTest(
            result,
            detectable,
            identical,
            with_training.degrees_of_freedom,
            with_training.training_share,
        )

    def _plain_test(self, a: int, b: int) -> PairTest:
        summary = self._summaries_of(a)[b - a - 1]
        scores = (self._scores[a], self._scores[b])
        count = self._design.settings.n_bootstrap
        delta = difference(*scores)
        p_value = 1.0
        if delta:
            contrary = summary.n_not_above if delta > 0 else summary.n_not_below
            p_value = two_sided_p(contrary, count)
        result = significance(
            self.metric.name,
            scores,
            p_value,
            (summary.ci_lower, summary.ci_upper),
            n_bootstrap=count,
            alpha=self._alpha,
            lower_is_better=self.metric.direction == "lower",
        )
        return PairTest(
            result,
            detectable_delta(summary.spread, self._alpha),
            (a, b) in self.distribution.identical,
            halves=self.distribution.is_halved(a, b),
        )

    def _p_value(
        self, pair: Pair, delta: float, deltas: Floats, with_training: Uncertainty | None
    ) -> float | None:
        method = self._design.settings.method
        if not self.metric.has_p_value:
            return None
        if with_training:
            return with_training.p_value(delta)
        if method is Method.AR:
            return self.distribution.randomised.get(pair, math.nan)  # A preview has none yet.
        return inference.bootstrap_p_value(delta, deltas, method)

    def _interval(
        self, estimate: float, resampled: Floats, with_training: Uncertainty | None
    ) -> tuple[float, float]:
        if with_training is None:
            return inference.percentile_interval(resampled, self._alpha)
        reach = with_training.reach(1 - self._alpha / 2)
        return estimate - reach, estimate + reach
