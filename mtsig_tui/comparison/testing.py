"""Testing one set of entries, be it the whole test set or a slice of it."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mtsig_tui.arrays import Floats, Ints
from mtsig_tui.comparison import result_notices
from mtsig_tui.comparison.progress import Progress, Steps, Tested, finish
from mtsig_tui.comparison.result import Comparison, Pair, PairTest
from mtsig_tui.comparison.sampling import Sampler, Trial
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.metrics.names import MetricInfo
from mtsig_tui.stats import inference
from mtsig_tui.stats.methods import Method, fewest_draws
from mtsig_tui.stats.power import detectable_delta
from mtsig_tui.stats.resampling import Sample

_FEW_DIFFERING_UNITS = 100
# Up to this size, the check on fragile results draws exactly what `--method ar` would.
_FULL_RANDOMISATION_UNITS = 2000


def run_tests(
    frame: Comparison,
    samples: Mapping[str, Sample],
    documents: Ints | None,
    memory: MemoryCache | None,
) -> Steps[Tested]:
    """Fill in `frame`. `documents` numbers each entry's document, if those are the units."""
    settings = frame.settings
    scored_entries = {name: _scored_units(sample) for name, sample in samples.items()}
    if documents is not None:
        samples = {name: _by_document(sample, documents) for name, sample in samples.items()}
    samples = {name: own for name, own in samples.items() if not np.isnan(own.observed).any()}
    frame = replace(
        frame,
        metrics=tuple(metric for metric in frame.metrics if metric.name in samples),
        scored_units={name: _scored_units(sample) for name, sample in samples.items()},
        scored_entries={name: scored_entries[name] for name in samples},
        scores={name: tuple(sample.observed.tolist()) for name, sample in samples.items()},
    )
    if not (settings.significance and samples):
        return Tested(frame, {})

    judge = _Judge(frame, samples)
    sampler = Sampler(samples, settings.seed, memory)
    resampled = yield from sampler.bootstrap(settings.n_bootstrap, judge.preview)
    randomised: Mapping[Trial, float] = {}
    if settings.method is Method.AR:
        trials = [(m.name, pair) for m in frame.metrics if m.has_p_value for pair in frame.pairs]
        randomised = yield from sampler.randomise(trials, settings.n_trials, "Randomising")
    comparison = yield from judge.conclude(resampled, randomised)

    second_opinions: Mapping[Trial, float] = {}
    if settings.method is not Method.AR:
        second_opinions = yield from sampler.randomise(
            _thin_results(comparison, samples),
            max(settings.n_trials, fewest_draws(settings.alpha, tails=1)),
            "Double-checking",
            differing_only=any(own.n_units > _FULL_RANDOMISATION_UNITS for own in samples.values()),
        )
    notices = result_notices.review(comparison, second_opinions)
    return Tested(replace(comparison, notices=notices), resampled)


class _Judge:
    """Turns resampled scores into intervals and tests."""

    def __init__(self, frame: Comparison, samples: Mapping[str, Sample]) -> None:
        self._frame = frame
        self._samples = samples

    def conclude(
        self,
        resampled: Mapping[str, Floats],
        randomised: Mapping[Trial, float],
        *,
        provisional: bool = False,
    ) -> Steps[Comparison]:
        frame, settings = self._frame, self._frame.settings
        intervals = {
            name: tuple(
                inference.confidence_interval(
                    name,
                    score,
                    own,
                    alpha=settings.alpha,
                    n_entries=frame.n_entries,
                    seed=settings.seed,
                )
                for score, own in zip(frame.scores[name], scores, strict=True)
            )
            for name, scores in resampled.items()
            if not np.isnan(scores).all(axis=1).any()
        }
        tests = {}
        # A ranking's preview shows intervals alone, which spares it hundreds of tests.
        pairs = [] if provisional and len(frame.runs) > 2 else frame.pairs
        for done, pair in enumerate(pairs):
            yield Progress("Testing pairs", done, len(pairs))
            tests[pair] = {
                metric.name: test
                for metric in frame.metrics
                if metric.has_p_value
                and (test := self._test(metric, pair, resampled, randomised, provisional))
            }
        return replace(frame, intervals=intervals, tests=tests, provisional=provisional)

    def preview(self, resampled: Mapping[str, Floats]) -> Tested:
        return Tested(finish(self.conclude(resampled, {}, provisional=True)), resampled)

    def _test(
        self,
        metric: MetricInfo,
        pair: Pair,
        resampled: Mapping[str, Floats],
        randomised: Mapping[Trial, float],
        provisional: bool,
    ) -> PairTest | None:
        settings, sample, (a, b) = self._frame.settings, self._samples[metric.name], pair
        deltas = inference.resampled_deltas(resampled[metric.name][a], resampled[metric.name][b])
        if not len(deltas):
            return None
        pending = math.nan if settings.method is Method.AR else None
        result = inference.significance(
            metric.name,
            (sample.observed[a], sample.observed[b]),
            deltas,
            method=settings.method,
            alpha=settings.alpha,
            randomised_p=randomised.get((metric.name, pair), pending),
            lower_is_better=metric.direction == "lower",
        )
        if provisional:
            result = replace(result, significant=False, winner=None)
        return PairTest(
            result,
            detectable_delta=detectable_delta(float(deltas.std()), settings.alpha),
            identical=result.delta == 0 and not len(sample.differing(a, b)),
        )


def _thin_results(comparison: Comparison, samples: Mapping[str, Sample]) -> list[Trial]:
    """The significant results that rest on few units, where the bootstrap is over-confident."""
    return [
        (name, pair)
        for pair in comparison.shown_pairs
        for name, test in comparison.tests_between(*pair).items()
        if test.result.significant and len(samples[name].differing(*pair)) < _FEW_DIFFERING_UNITS
    ]


def _scored_units(sample: Sample) -> int:
    """How many units have something to score, in the run that has the fewest."""
    return int(np.count_nonzero(sample.statistics[..., -1], axis=1).min())


def _by_document(sample: Sample, documents: Ints) -> Sample:
    order = np.argsort(documents, kind="stable")
    starts = np.flatnonzero(np.diff(documents[order], prepend=-1))
    sums = np.add.reduceat(sample.statistics.take(order, axis=1), starts, axis=1)
    return Sample(np.ascontiguousarray(sums), sample.score)
