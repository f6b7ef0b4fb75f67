"""Testing one test set's statistics: the whole, its slices, and the checks on its stars."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mtsig_tui.analysis.agreement import agreement, disagreement
from mtsig_tui.analysis.paired import PairedTest, paired_tests, with_scores
from mtsig_tui.analysis.progress import Progress, Steps, as_one_step, finish
from mtsig_tui.analysis.questions import rank
from mtsig_tui.analysis.result import (
    Agreement,
    Comparison,
    Result,
    ResultWarning,
)
from mtsig_tui.analysis.result_warnings import document_check, result_warnings
from mtsig_tui.analysis.sampling import Sampler, Trial
from mtsig_tui.analysis.selection import TestSetStats
from mtsig_tui.metrics.base import sacrebleu_version
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.stats.inference import (
    BootstrapDistribution,
)
from mtsig_tui.stats.methods import (
    Method,
    Pair,
    fewest_draws,
)
from mtsig_tui.stats.resampling import SegmentStats
from mtsig_tui.version import __version__

_PHASE = "Checking documents"
# Randomisation is slow, and stars that the bootstrap puts this far below α survive it too.
_SAFE_SHARE_OF_ALPHA = 0.1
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
    by_document, lost_stars = None, list[ResultWarning]()
    if whole.tests:
        by_document, lost_stars = yield from check_documents(stats, whole, memory)
    warnings = (*disagreement(whole), *stats.warnings, *whole.warnings, *lost_stars)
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
    warnings = result_warnings(comparison, randomisation_check)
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
