"""From resampled scores to each system's interval and each pair's test."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from itertools import zip_longest
from statistics import fmean

import numpy as np

from mtsig_tui.analysis.engine.progress import Progress, Steps
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import PairTest
from mtsig_tui.arrays import Floats
from mtsig_tui.metrics.info import MetricInfo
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


def with_scores(frame: Comparison, observed: Mapping[str, Floats]) -> Comparison:
    """A system's score is the mean of its repeats' scores."""
    by_repeat = {
        name: tuple(tuple(scores[runs].tolist()) for runs in frame.rows)
        for name, scores in observed.items()
    }
    means = {name: tuple(map(fmean, systems)) for name, systems in by_repeat.items()}
    return replace(frame, scores=means, repeat_scores=by_repeat if frame.has_repeats else {})


def paired_tests(
    frame: Comparison, distributions: Mapping[str, BootstrapDistribution]
) -> Steps[Comparison]:
    """Fill in the intervals and tests of a comparison that has its scores."""
    paired = [PairedTest(frame, metric, distributions[metric.name]) for metric in frame.metrics]
    intervals = {each.metric.name: found for each in paired if (found := each.intervals())}
    # A ranking's preview shows intervals alone, which spares it hundreds of tests.
    pairs = [] if frame.provisional and len(frame.systems) > 2 else frame.pairs
    tests = {}
    for done, pair in enumerate(pairs):
        yield Progress("Testing pairs", done, len(pairs))
        tests[pair] = {each.metric.name: test for each in paired if (test := each.test(*pair))}
    return replace(frame, intervals=intervals, tests=tests, distributions=distributions)


class PairedTest:
    """One metric's intervals and tests."""

    def __init__(
        self, frame: Comparison, metric: MetricInfo, distribution: BootstrapDistribution
    ) -> None:
        self.metric = metric
        self._frame = frame
        self._distribution = distribution
        self._scores = frame.scores[metric.name]
        self._alpha = frame.settings.alpha
        self._systems = [distribution.of_system(runs) for runs in frame.rows]

        # Then one system is tested against all that follow it at once.
        self._are_plain = not (
            frame.has_repeats or frame.provisional or np.isnan(distribution.resampled).any()
        )
        self._are_plain &= frame.settings.method.doubles_a_tail and metric.has_p_value
        self._against = lru_cache(maxsize=1)(partial(summaries, distribution, alpha=self._alpha))

    def intervals(self) -> tuple[ConfidenceInterval, ...]:
        """One for each system; or none, if no resample has anything to score for one of them."""
        frame = self._frame
        intervals = []
        for score, system, runs in zip(self._scores, self._systems, frame.rows, strict=True):
            resampled = system.resampled_mean if runs[1:] else self._distribution.scores(runs.start)
            scored = resampled[~np.isnan(resampled)]
            if not len(scored):
                if not math.isnan(score):
                    return ()
                intervals.append(NO_INTERVAL)
                continue
            lower, upper = self._interval(score, scored, uncertainty(system))
            drawn = (len(scored), 1 - self._alpha, frame.n_entries, frame.settings.seed)
            intervals.append(
                ConfidenceInterval(self.metric.name, score, lower, upper, upper - lower, *drawn)
            )
        return tuple(intervals)

    def test(self, a: int, b: int) -> PairTest | None:
        """None if no resample has anything to score, or the pair may get no verdict."""
        if self._frame.why_withheld(self.metric.name, a, b):
            return None
        if not self._frame.has(self.metric.name, a, b):
            return None
        first, second = self._systems[a], self._systems[b]
        if self._are_plain:
            if a < b:
                return self._plain_test(a, b)
            return self._plain_test(b, a).mirrored()
        runs_a, runs_b = self._frame.rows[a], self._frame.rows[b]
        deltas = inference.scored_deltas(self._distribution.system_deltas(runs_a, runs_b))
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
        if self._frame.provisional:
            result = replace(result, significant=False, winner=None)
        repeats = zip_longest(runs_a, runs_b)
        identical = all(pair in self._distribution.identical for pair in repeats)
        if with_training is None:
            return PairTest(
                result,
                detectable_delta(float(deltas.std()), self._alpha),
                identical,
                halves=self._distribution.is_halved(runs_a.start, runs_b.start),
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
        lower, upper, spread, not_above, not_below = self._against(a)[b - a - 1]
        scores = (self._scores[a], self._scores[b])
        count = self._frame.settings.n_bootstrap
        delta = difference(*scores)
        result = significance(
            self.metric.name,
            scores,
            two_sided_p(not_above if delta > 0 else not_below, count) if delta else 1.0,
            (lower, upper),
            n_bootstrap=count,
            alpha=self._alpha,
            lower_is_better=self.metric.direction == "lower",
        )
        return PairTest(
            result,
            detectable_delta(spread, self._alpha),
            (a, b) in self._distribution.identical,
            halves=self._distribution.is_halved(a, b),
        )

    def _p_value(
        self, pair: Pair, delta: float, deltas: Floats, with_training: Uncertainty | None
    ) -> float | None:
        method = self._frame.settings.method
        if not self.metric.has_p_value:
            return None
        if with_training:
            return with_training.p_value(delta)
        if method is Method.AR:
            return self._distribution.randomised.get(pair, math.nan)  # Still to come, in a preview.
        return inference.bootstrap_p_value(delta, deltas, method)

    def _interval(
        self, estimate: float, resampled: Floats, with_training: Uncertainty | None
    ) -> tuple[float, float]:
        if with_training is None:
            return inference.percentile_interval(resampled, self._alpha)
        reach = with_training.reach(1 - self._alpha / 2)
        return estimate - reach, estimate + reach
