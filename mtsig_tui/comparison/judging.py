"""From evidence to intervals and tests, whatever the evidence is about."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mtsig_tui.comparison.evidence import Evidence
from mtsig_tui.comparison.progress import Progress, Steps
from mtsig_tui.comparison.result import Comparison, Pair, PairTest
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.stats import inference
from mtsig_tui.stats.methods import ConfidenceInterval, Method
from mtsig_tui.stats.power import detectable_delta


def judge(frame: Comparison, evidence: Mapping[str, Evidence]) -> Steps[Comparison]:
    """Fill in the intervals and tests of a comparison that has its scores."""
    intervals = {
        name: tuple(_interval(frame, name, found, run) for run in range(len(frame.runs)))
        for name, found in evidence.items()
        if not np.isnan(found.resampled).all(axis=1).any()
    }
    testable = [metric for metric in frame.metrics if metric.has_p_value]
    # A ranking's preview shows intervals alone, which spares it hundreds of tests.
    pairs = [] if frame.provisional and len(frame.runs) > 2 else frame.pairs
    tests = {}
    for done, pair in enumerate(pairs):
        yield Progress("Testing pairs", done, len(pairs))
        tests[pair] = {
            metric.name: test
            for metric in testable
            if (test := judge_pair(frame, metric, evidence[metric.name], pair))
        }
    return replace(frame, intervals=intervals, tests=tests)


def judge_pair(
    frame: Comparison, metric: MetricInfo, evidence: Evidence, pair: Pair
) -> PairTest | None:
    """None if no resample has anything to score."""
    settings, (a, b) = frame.settings, pair
    deltas = inference.resampled_deltas(evidence.resampled[a], evidence.resampled[b])
    if not len(deltas):
        return None
    scores = frame.scores[metric.name]
    pending = math.nan if settings.method is Method.AR else None
    result = inference.significance(
        metric.name,
        (scores[a], scores[b]),
        deltas,
        method=settings.method,
        alpha=settings.alpha,
        randomised_p=evidence.randomised.get(pair, pending),
        lower_is_better=metric.direction == "lower",
    )
    if frame.provisional:
        result = replace(result, significant=False, winner=None)
    detectable = detectable_delta(float(deltas.std()), settings.alpha)
    return PairTest(result, detectable, identical=pair in evidence.identical)


def _interval(frame: Comparison, name: str, evidence: Evidence, run: int) -> ConfidenceInterval:
    return inference.confidence_interval(
        name,
        frame.scores[name][run],
        evidence.resampled[run],
        alpha=frame.settings.alpha,
        n_entries=frame.n_entries,
        seed=frame.settings.seed,
    )
