"""From one test set's measurements to a comparison."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import sacrebleu

from mtsig_tui.comparison import result_notices
from mtsig_tui.comparison.documents import check_documents
from mtsig_tui.comparison.evidence import Evidence
from mtsig_tui.comparison.judging import judge, with_scores
from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.comparison.progress import Progress, Steps, as_one_step, finish
from mtsig_tui.comparison.result import Comparison, Notice, Result
from mtsig_tui.comparison.sampling import Sampler, Trial
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.stats.methods import Method, fewest_draws
from mtsig_tui.stats.resampling import Sample
from mtsig_tui.version import __version__

_FEW_DIFFERING_UNITS = 100
# Up to this size, the check on fragile results draws exactly what `--method ar` would.
_FULL_RANDOMISATION_UNITS = 2000
# A glance that should see this many extreme trials sees under a fifth of them once in 10¹¹ times.
_EXTREMES_IN_A_GLANCE = 50
VERSIONS = {"mtsig": __version__, "sacrebleu": sacrebleu.__version__, "numpy": np.__version__}


def infer(
    measurements: Measurements, memory: MemoryCache | None = None, *, keep_trials: bool = False
) -> Steps[Comparison]:
    """Test the whole set, and each of its slices alike. An average of sets needs `keep_trials`."""
    whole = yield from _test(measurements, memory, keep_trials)
    parts: dict[str, dict[str, Comparison]] = {field: {} for field in measurements.slices}
    work = [(field, value) for field, values in measurements.slices.items() for value in values]
    for done, (field, value) in enumerate(work):
        steps = _test(measurements.of_entries(measurements.slices[field][value]), memory)
        part = yield from as_one_step(steps, Progress("Slicing", done, len(work)))
        parts[field][value] = replace(part, evidence={})
    by_document, lost_stars = None, list[Notice]()
    if whole.tests:
        by_document, lost_stars = yield from check_documents(measurements, whole, memory)
    notices = (*measurements.notices, *whole.notices, *lost_stars)
    return replace(whole, slices=parts, notices=notices, by_document=by_document)


def _test(
    measurements: Measurements, memory: MemoryCache | None, keep_trials: bool = False
) -> Steps[Comparison]:
    settings, samples = measurements.settings, measurements.by_unit()
    frame = _frame(measurements, samples)
    if not (settings.significance and samples):
        return frame

    def preview(so_far: Mapping[str, Evidence]) -> Result:
        return Result.of(finish(judge(replace(frame, provisional=True), so_far)))

    sampler = Sampler(samples, settings, memory)
    evidence = yield from sampler.resample(preview)
    if settings.method is Method.AR:
        evidence = yield from _randomised(frame, evidence, sampler, keep_trials)
    comparison = yield from judge(frame, evidence)
    second_opinions = yield from _second_opinions(comparison, samples, sampler)
    notices = result_notices.review(comparison, second_opinions)
    return replace(comparison, notices=notices)


def _frame(measurements: Measurements, by_unit: Mapping[str, Sample]) -> Comparison:
    """The comparison before anything is resampled."""
    frame = Comparison(
        settings=measurements.settings,
        runs=measurements.runs,
        n_entries=len(measurements.ids),
        n_documents=measurements.n_documents,
        metrics=measurements.metrics,
        primary_name=measurements.primary_name,
        scored_units={name: sample.n_scored for name, sample in by_unit.items()},
        scored_entries={name: sample.n_scored for name, sample in measurements.samples.items()},
        versions=VERSIONS,
    )
    return with_scores(frame, {name: sample.observed for name, sample in by_unit.items()})


def _randomised(
    frame: Comparison, evidence: Mapping[str, Evidence], sampler: Sampler, keep_trials: bool
) -> Steps[dict[str, Evidence]]:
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


def _second_opinions(
    comparison: Comparison, samples: Mapping[str, Sample], sampler: Sampler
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
