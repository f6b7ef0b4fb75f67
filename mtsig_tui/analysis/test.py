"""From one test set's statistics to its intervals and tests, and the warnings about them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from itertools import zip_longest
from statistics import fmean

import numpy as np

from mtsig_tui import limits
from mtsig_tui.analysis.agreement import agreement, disagreement, heard
from mtsig_tui.analysis.progress import Progress, Steps, as_one_step, finish
from mtsig_tui.analysis.questions import rank
from mtsig_tui.analysis.result import (
    RELIABLE_UNITS,
    Agreement,
    Comparison,
    PairTest,
    Result,
    ResultWarning,
)
from mtsig_tui.analysis.sampling import Sampler, Trial
from mtsig_tui.analysis.selection import TestSetStats
from mtsig_tui.arrays import Floats
from mtsig_tui.format import state_p
from mtsig_tui.metrics.base import sacrebleu_version
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import counted, listed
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
    fewest_draws,
    monte_carlo_error,
)
from mtsig_tui.stats.resampling import SegmentStats
from mtsig_tui.version import __version__

_COMFORTABLE_UNITS = 30


def _result_warnings(
    comparison: Comparison, randomisation_check: Mapping[tuple[str, Pair], float]
) -> tuple[ResultWarning, ...]:
    """`randomisation_check` holds its p for results that rest on few units."""
    return (
        *_size(comparison),
        *_unmeasured_training(comparison),
        *_fragile(comparison, randomisation_check),
        *borderline(comparison),
    )


def document_check(
    comparison: Comparison, by_document: Mapping[Pair, float]
) -> Iterator[ResultWarning]:
    """`by_document` holds the primary metric's p-values with whole documents resampled."""
    settings = comparison.settings
    lost = {
        (comparison.primary.name, pair): state_p(p_value, settings.alpha, settings.draws)
        if comparison.primary.has_p_value
        else "its interval holds 0"
        for pair, p_value in by_document.items()
        if p_value >= settings.alpha
    }
    if lost:
        yield ResultWarning(
            "documents_matter",
            f"Entries of one document vary together, and with whole documents resampled "
            f"{'this result is' if len(lost) == 1 else f'these {len(lost)} results are'} no longer "
            f"significant: {_cases(comparison, lost, most=8)}. Report --resample-by doc instead.",
        )


def _unmeasured_training(comparison: Comparison) -> Iterator[ResultWarning]:
    single = listed(run.label for run in comparison.systems if not run.repeats)
    if single and comparison.has_repeats:
        yield ResultWarning(
            "one_repeat",
            f"There is only one run of {single}, so its training noise is not measured, and "
            "p-values may be too small. Add repeats of it, unless it has no randomness.",
        )


def _size(comparison: Comparison) -> Iterator[ResultWarning]:
    settings = comparison.settings
    units = {metric.title: comparison.scored_units[metric.name] for metric in comparison.metrics}

    def sizes(least: int, below: int) -> str:
        few = {name: count for name, count in units.items() if least <= count < below}
        if len(few) == len(units) and len(set(few.values())) == 1:
            return counted(min(few.values()), settings.unit)
        by_size = sorted(few, key=few.__getitem__)
        return listed((f"{counted(few[name], settings.unit)} for {name}" for name in by_size), 3)

    if few := sizes(0, RELIABLE_UNITS):
        message = f"Only {few}: with under {RELIABLE_UNITS}, results are unreliable. Add data."
        yield ResultWarning("too_few_entries", message)
    if few := sizes(RELIABLE_UNITS, _COMFORTABLE_UNITS):
        is_bootstrap = settings.method is not Method.AR and not comparison.has_repeats
        can_switch = len(comparison.systems) > 1 and is_bootstrap
        remedy = "Confirm p-values with --method ar." if can_switch else "Add data if you can."
        message = f"Only {few}: with under {_COMFORTABLE_UNITS}, intervals may be too narrow."
        yield ResultWarning("small_sample", f"{message} {remedy}")


def _fragile(
    comparison: Comparison, randomisation_check: Mapping[tuple[str, Pair], float]
) -> Iterator[ResultWarning]:
    alpha, n_trials = comparison.settings.alpha, comparison.settings.n_trials
    unconfirmed = {
        trial: state_p(p_value, alpha, n_trials)
        for trial, p_value in randomisation_check.items()
        if p_value >= alpha
    }
    if unconfirmed:
        yield ResultWarning(
            "fragile",
            "A star rests on few differences, and randomisation does "
            f"not confirm it: {_cases(comparison, unconfirmed)}. Report --method ar instead.",
            _is_unheard(comparison, unconfirmed),
        )


def borderline(comparison: Comparison, only: str | None = None) -> Iterator[ResultWarning]:
    """On every metric, or on `only` that one."""
    settings = comparison.settings
    close = {}
    for pair in comparison.shown_pairs:
        for name, test in comparison.p_tests(*pair).items():
            p_value = test.result.p_value
            error = monte_carlo_error(p_value, settings.method, settings.draws)
            is_drawn = test.degrees_of_freedom is None  # Student's t hardly moves with the seed.
            if (
                only in (None, name)
                and is_drawn
                and test.result.delta
                and abs(p_value - settings.alpha) <= 2 * error
            ):
                close[name, pair] = state_p(p_value, settings.alpha, settings.draws)
    if close:
        flag = "--n-trials" if settings.method is Method.AR else "--n-bootstrap"
        more = min(100 * settings.draws, limits.MAX_RESAMPLES)
        remedy = f"Try {flag} {more}." if more > settings.draws else "Report it as borderline."
        yield ResultWarning(
            "borderline",
            f"So close to α that another seed could flip it: {_cases(comparison, close)}. {remedy}",
            _is_unheard(comparison, close),
        )


def _is_unheard(comparison: Comparison, cases: Iterable[tuple[str, Pair]]) -> bool:
    """Whether all are on metrics whose tests a ranking does not show."""
    return len(comparison.systems) > 2 and {name for name, _ in cases}.isdisjoint(
        m.name for m in heard(comparison, comparison.metrics)
    )


def _cases(comparison: Comparison, details: Mapping[tuple[str, Pair], str], most: int = 3) -> str:
    """A few cases, those of the primary metric first."""
    titles = {metric.name: metric.title for metric in comparison.metrics}
    order = list(titles)
    cases = []
    for name, pair in sorted(details, key=lambda case: order.index(case[0])):
        runs = " vs ".join(comparison.systems[run].label for run in pair)
        subject = f"{titles[name]}, {runs}" if len(comparison.systems) > 2 else titles[name]
        cases.append(f"{subject} ({details[name, pair]})")
    return listed(cases, most, separator="; ")


def with_scores(frame: Comparison, observed: Mapping[str, Floats]) -> Comparison:
    """A system's score is the mean of its repeats' scores."""
    by_repeat = {
        name: tuple(tuple(scores[runs].tolist()) for runs in frame.rows)
        for name, scores in observed.items()
    }
    means = {name: tuple(map(fmean, systems)) for name, systems in by_repeat.items()}
    return replace(frame, scores=means, repeat_scores=by_repeat if frame.has_repeats else {})


def paired_tests(
    frame: Comparison, evidence: Mapping[str, BootstrapDistribution]
) -> Steps[Comparison]:
    """Fill in the intervals and tests of a comparison that has its scores."""
    paired = [PairedTest(frame, metric, evidence[metric.name]) for metric in frame.metrics]
    intervals = {each.metric.name: found for each in paired if (found := each.intervals())}
    # A ranking's preview shows intervals alone, which spares it hundreds of tests.
    pairs = [] if frame.provisional and len(frame.systems) > 2 else frame.pairs
    tests = {}
    for done, pair in enumerate(pairs):
        yield Progress("Testing pairs", done, len(pairs))
        tests[pair] = {each.metric.name: test for each in paired if (test := each.test(*pair))}
    return replace(frame, intervals=intervals, tests=tests, evidence=evidence)


class PairedTest:
    """One metric's intervals and tests."""

    def __init__(
        self, frame: Comparison, metric: MetricInfo, evidence: BootstrapDistribution
    ) -> None:
        self.metric = metric
        self._frame, self._evidence = frame, evidence
        self._scores, self._alpha = frame.scores[metric.name], frame.settings.alpha
        self._systems = [evidence.of_system(runs) for runs in frame.rows]

        # Then one system is tested against all that follow it at once.
        self._are_plain = not (
            frame.has_repeats or frame.provisional or np.isnan(evidence.resampled).any()
        )
        self._are_plain &= frame.settings.method is Method.BOOTSTRAP and metric.has_p_value
        self._against = lru_cache(maxsize=1)(
            partial(summaries, evidence.resampled, alpha=self._alpha)
        )

    def intervals(self) -> tuple[ConfidenceInterval, ...]:
        """One for each system; or none, if no resample has anything to score for one of them."""
        frame, intervals = self._frame, []
        for score, system in zip(self._scores, self._systems, strict=True):
            scored = system.resampled_mean[~np.isnan(system.resampled_mean)]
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
        """None if no resample has anything to score, or the metric may give no verdict."""
        if self.metric.is_withheld:
            return None
        first, second = self._systems[a], self._systems[b]
        if self._are_plain:
            return self._plain_test(a, b) if a < b else self._plain_test(b, a).mirrored()
        deltas = inference.resampled_deltas(first.resampled_mean, second.resampled_mean)
        if not len(deltas):
            return None
        delta, with_training = (
            difference(self._scores[a], self._scores[b]),
            uncertainty(first, second),
        )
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
        repeats = zip_longest(self._frame.rows[a], self._frame.rows[b])
        identical = all(pair in self._evidence.identical for pair in repeats)
        if with_training is None:
            return PairTest(result, detectable_delta(float(deltas.std()), self._alpha), identical)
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
        scores, count = (self._scores[a], self._scores[b]), self._frame.settings.n_bootstrap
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
            result, detectable_delta(spread, self._alpha), (a, b) in self._evidence.identical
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
            return self._evidence.randomised.get(pair, math.nan)  # Still to come, in a preview.
        return inference.bootstrap_p_value(delta, deltas, method)

    def _interval(
        self, estimate: float, resampled: Floats, with_training: Uncertainty | None
    ) -> tuple[float, float]:
        if with_training is None:
            return inference.percentile_interval(resampled, self._alpha)
        reach = with_training.reach(1 - self._alpha / 2)
        return estimate - reach, estimate + reach


_PHASE = "Checking documents"
# Randomisation is slow, and stars that the bootstrap puts this far below α survive it too.
_SAFE_SHARE_OF_ALPHA = 0.1


def check_documents(
    stats: TestSetStats, comparison: Comparison, memory: MemoryCache | None
) -> Steps[tuple[BootstrapDistribution | None, list[ResultWarning]]]:
    """The primary metric's evidence by document, if it has any, and the warning if one is due."""
    settings, primary = stats.settings, stats.primary
    is_grouped = 1 < stats.n_documents < len(stats.ids)
    if settings.resample_by == "doc" or not (is_grouped and all(stats.documents or ())):
        return None, []
    grouped = replace(stats, settings=replace(settings, resample_by="doc"))
    sampler = Sampler(grouped.of_metrics([primary.name]).by_unit(), settings, memory)
    evidence = (yield from sampler.resample(phase=_PHASE))[primary.name]
    p_values = starred_p_values(comparison, evidence)
    if settings.method is Method.AR and primary.has_p_value:
        doubtful = [
            pair for pair, p in p_values.items() if p > _SAFE_SHARE_OF_ALPHA * settings.alpha
        ]
        trials = [(primary.name, pair) for pair in doubtful]
        found = yield from sampler.randomise(trials, settings.n_trials, _PHASE)
        p_values = {pair: found[primary.name, pair] for pair in doubtful}
    return evidence, list(document_check(comparison, p_values))


def starred_p_values(comparison: Comparison, evidence: BootstrapDistribution) -> dict[Pair, float]:
    """For each star that is shown on the primary metric, the bootstrap's p on other evidence.

    Without a p-value, it is 1 if the interval then holds 0, and else 0.
    """
    settings, primary = comparison.settings, comparison.primary
    if settings.method is Method.AR:
        comparison = replace(comparison, settings=replace(settings, method=Method.BOOTSTRAP))
    other = PairedTest(comparison, primary, evidence)
    return {
        pair: retest.result.p_value if primary.has_p_value else float(not retest.result.significant)
        for pair in comparison.shown_pairs
        if (test := comparison.test(primary.name, *pair))
        and test.result.significant
        and (retest := other.test(*pair))
    }


_FEW_DIFFERING_UNITS = 100
# Up to this size, the check on fragile results draws exactly what `--method ar` would.
_FULL_RANDOMISATION_UNITS = 2000
# A glance that should see this many extreme trials sees under a fifth of them once in 10¹¹ times.
_EXTREMES_IN_A_GLANCE = 50
VERSIONS = {"mtsig": __version__, "sacrebleu": sacrebleu_version(), "numpy": np.__version__}


def run_tests(
    stats: TestSetStats, memory: MemoryCache | None = None, *, keep_trials: bool = False
) -> Steps[Comparison]:
    """Test the whole set, and each of its slices alike. An average of sets needs `keep_trials`."""
    whole = yield from _test(stats, memory, keep_trials)
    parts: dict[str, dict[str, Comparison]] = {field: {} for field in stats.slices}
    work = [(field, value) for field, values in stats.slices.items() for value in values]
    for done, (field, value) in enumerate(work):
        steps = _test(stats.of_entries(stats.slices[field][value]), memory)
        part = yield from as_one_step(steps, Progress("Slicing", done, len(work)))
        parts[field][value] = replace(part, evidence={})
    by_document, document_check = None, list[ResultWarning]()
    if whole.tests:
        by_document, document_check = yield from check_documents(stats, whole, memory)
    warnings = (*disagreement(whole), *stats.warnings, *whole.warnings, *document_check)
    agreed = yield from _agreement(stats, whole, memory)
    return replace(
        whole, slices=parts, warnings=warnings, by_document=by_document, agreement=agreed
    )


def _agreement(
    stats: TestSetStats, whole: Comparison, memory: MemoryCache | None
) -> Steps[Agreement | None]:
    people = whole.people
    if not (people and whole.tests and len(whole.metrics) > 1) or len(rank(whole, people)) < 3:
        return None
    rated = np.flatnonzero(stats.samples[people.name].statistics[..., -1].any(axis=0)).tolist()
    # Intervals are the same under every method.
    part = replace(
        stats.of_entries(rated), settings=replace(stats.settings, method=Method.BOOTSTRAP)
    )
    tested = yield from as_one_step(_test(part, memory), Progress("Checking against people", 0, 1))
    return agreement(tested, people, len(rated))


def _test(
    stats: TestSetStats, memory: MemoryCache | None, keep_trials: bool = False
) -> Steps[Comparison]:
    settings, samples = stats.settings, stats.by_unit()
    frame = _frame(stats, samples)
    if not (settings.significance and samples):
        return frame

    def preview(so_far: Mapping[str, BootstrapDistribution]) -> Result:
        return Result.of(finish(paired_tests(replace(frame, provisional=True), so_far)))

    sampler = Sampler(samples, settings, memory)
    evidence = yield from sampler.resample(preview)
    if settings.method is Method.AR:
        evidence = yield from _randomised(frame, evidence, sampler, keep_trials)
    comparison = yield from paired_tests(frame, evidence)
    randomisation_check = yield from _randomisation_check(comparison, samples, sampler)
    warnings = _result_warnings(comparison, randomisation_check)
    return replace(comparison, warnings=warnings)


def _frame(stats: TestSetStats, by_unit: Mapping[str, SegmentStats]) -> Comparison:
    """The comparison before anything is resampled."""
    frame = Comparison(
        settings=stats.settings,
        systems=stats.systems,
        n_entries=len(stats.ids),
        n_documents=stats.n_documents,
        metrics=stats.metrics,
        primary_name=stats.primary_name,
        scored_units={name: sample.n_scored for name, sample in by_unit.items()},
        scored_entries={name: sample.n_scored for name, sample in stats.samples.items()},
        versions=VERSIONS,
    )
    return with_scores(frame, {name: sample.observed for name, sample in by_unit.items()})


def _randomised(
    frame: Comparison,
    evidence: Mapping[str, BootstrapDistribution],
    sampler: Sampler,
    keep_trials: bool,
) -> Steps[dict[str, BootstrapDistribution]]:
    trials = [(m.name, pair) for m in frame.metrics if m.has_p_value for pair in frame.pairs]
    count, found = frame.settings.n_trials, dict(evidence)
    if keep_trials:
        tests = yield from sampler.run_trials(trials, count, "Randomising", keep=True)
        for name, pairs, test in tests:
            p_values = dict(zip(pairs, test.p_values.tolist(), strict=True))
            deltas = dict(zip(pairs, test.deltas, strict=True))
            found[name] = replace(found[name], randomised=p_values, trials=deltas)
        return found
    by_trial = yield from sampler.randomise(trials, count, "Randomising")
    for name in {name for name, _ in trials}:
        found[name] = replace(found[name], randomised={p: by_trial[name, p] for p in frame.pairs})
    return found


def _randomisation_check(
    comparison: Comparison, samples: Mapping[str, SegmentStats], sampler: Sampler
) -> Steps[dict[Trial, float]]:
    """Randomisation's p for doubtful stars that rest on few units: the bootstrap is too sure."""
    settings, phase = comparison.settings, "Double-checking"
    if settings.method is Method.AR or comparison.has_repeats:
        return {}
    differing = {
        (name, pair): units
        for pair in comparison.shown_pairs
        for name, test in comparison.p_tests(*pair).items()
        if test.result.significant
        # One statistic is enough to rule out nearly every pair, and far quicker.
        and np.count_nonzero(np.subtract(*samples[name].statistics[list(pair), :, 0]))
        < _FEW_DIFFERING_UNITS
        and len(units := samples[name].differing(*pair)) < _FEW_DIFFERING_UNITS
    }
    only = None
    if any(samples[name].n_units > _FULL_RANDOMISATION_UNITS for name, _ in differing):
        # Swapping a unit on which two runs agree changes nothing: the same test, far quicker.
        only = np.unique(np.concatenate(list(differing.values())))
    doubtful = list(differing)
    count = max(settings.n_trials, fewest_draws(settings.alpha, tails=1))
    if (glance := math.ceil(_EXTREMES_IN_A_GLANCE / settings.alpha)) < count / 2:
        rough = yield from sampler.randomise(doubtful, glance, phase, only)
        doubtful = [trial for trial in doubtful if rough[trial] > settings.alpha / 5]
    return (yield from sampler.randomise(doubtful, count, phase, only))
