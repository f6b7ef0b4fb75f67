"""Testing one test set's statistics: the whole, and its slices."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mtsig_tui.analysis.checks.result_warnings import result_warnings
from mtsig_tui.analysis.engine.paired import paired_tests, with_scores
from mtsig_tui.analysis.engine.progress import Progress, Steps, as_one_step, finish
from mtsig_tui.analysis.engine.sampling import Sampler
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.questions.agreement import agreement, disagreement
from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Agreement
from mtsig_tui.analysis.results.result import Result
from mtsig_tui.metrics.base import sacrebleu_version
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.stats.inference import (
    BootstrapDistribution,
)
from mtsig_tui.stats.methods import (
    Method,
)
from mtsig_tui.stats.resampling import SegmentStats
from mtsig_tui.version import __version__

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
        parts[field][value] = replace(part, distributions={})
    warnings = (*disagreement(whole), *stats.warnings, *whole.warnings)
    agreed = yield from _agreement(stats, whole, memory)
    return replace(whole, slices=parts, warnings=warnings, agreement=agreed)


def _agreement(
    stats: TestSetStats, whole: Comparison, memory: MemoryCache | None
) -> Steps[Agreement | None]:
    people = whole.people
    if not (people and whole.tests and len(whole.metrics) > 1) or len(rank(whole, people)) < 3:
        return None
    rated = np.flatnonzero(stats.by_metric[people.name].statistics[..., -1].any(axis=0)).tolist()
    part = stats.of_entries(rated).for_intervals()
    tested = yield from as_one_step(_test(part, memory), Progress("Checking against people", 0, 1))
    return agreement(tested, people, len(rated))


def _test(
    stats: TestSetStats, memory: MemoryCache | None, keep_trials: bool = False
) -> Steps[Comparison]:
    settings = stats.settings
    by_metric = stats.by_unit()
    frame = _frame(stats, by_metric)
    if not (settings.significance and by_metric):
        return frame

    def preview(so_far: Mapping[str, BootstrapDistribution]) -> Result:
        return Result.of(finish(paired_tests(replace(frame, provisional=True), so_far)))

    sampler = Sampler(by_metric, settings, memory)
    single_runs = [runs.start for runs in frame.rows if len(runs) == 1]
    few = settings.halves_below(stats.unit)
    distributions = yield from sampler.resample(few, single_runs, preview)
    if settings.method is Method.AR:
        distributions = yield from _randomised(frame, distributions, sampler, keep_trials)
    comparison = yield from paired_tests(frame, distributions)
    return replace(comparison, warnings=result_warnings(comparison))


def _frame(stats: TestSetStats, by_unit: Mapping[str, SegmentStats]) -> Comparison:
    """The comparison before anything is resampled."""
    frame = Comparison(
        settings=stats.settings,
        systems=stats.systems,
        n_entries=len(stats.ids),
        n_documents=stats.n_documents,
        metrics=stats.metrics,
        primary_name=stats.primary_name,
        scored_units={name: metric_stats.n_scored for name, metric_stats in by_unit.items()},
        scored_entries={
            name: metric_stats.n_scored for name, metric_stats in stats.by_metric.items()
        },
        resampled=stats.unit,
        withheld=stats.withheld,
        versions=VERSIONS,
    )
    return with_scores(
        frame, {name: metric_stats.observed for name, metric_stats in by_unit.items()}
    )


def _randomised(
    frame: Comparison,
    distributions: Mapping[str, BootstrapDistribution],
    sampler: Sampler,
    keep_trials: bool,
) -> Steps[dict[str, BootstrapDistribution]]:
    trials = [(m.name, pair) for m in frame.metrics if m.has_p_value for pair in frame.pairs]
    found = dict(distributions)
    if keep_trials:
        tests = yield from sampler.run_trials(trials, keep=True)
        for name, pairs, test in tests:
            p_values = dict(zip(pairs, test.p_values.tolist(), strict=True))
            deltas = dict(zip(pairs, test.deltas, strict=True))
            found[name] = replace(found[name], randomised=p_values, trials=deltas)
        return found
    by_trial = yield from sampler.randomise(trials)
    for name in {name for name, _ in trials}:
        found[name] = replace(found[name], randomised={p: by_trial[name, p] for p in frame.pairs})
    return found
