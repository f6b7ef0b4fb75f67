"""Running the significance tests on one test set and on its slices."""

from collections.abc import Mapping, Sequence

import numpy as np

from mtsig_tui.analysis.checks.result_warnings import result_warnings
from mtsig_tui.analysis.engine.paired import Design, tested
from mtsig_tui.analysis.engine.progress import Progress, Steps, as_one_step, finish
from mtsig_tui.analysis.engine.sampling import Preview, Sampler, Trial
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.questions.agreement import agreement, disagreement
from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Agreement
from mtsig_tui.analysis.results.metric_result import MetricResult, grouped_by_system
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.data.align import consecutive
from mtsig_tui.data.scores import PREFERENCE
from mtsig_tui.metrics.base import sacrebleu_version
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.records import replace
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
    stats: TestSetStats, memory: MemoryCache | None = None, *, is_averaged: bool = False
) -> Steps[Comparison]:
    """Test the whole test set and each slice. Set `is_averaged` for a test set of a table."""
    whole = yield from compare_systems(stats, memory, is_averaged)
    parts: dict[str, dict[str, Comparison]] = {field: {} for field in stats.slices}
    work = [(field, value) for field, values in stats.slices.items() for value in values]
    for done, (field, value) in enumerate(work):
        steps = compare_systems(stats.of_entries(stats.slices[field][value]), memory)
        part = yield from as_one_step(steps, Progress("Slicing", done, len(work)))
        parts[field][value] = part.without_resamples()
    warnings = (*disagreement({"": whole}), *stats.warnings, *whole.warnings)
    agreed = yield from _agreement(stats, whole, memory)
    return replace(whole, slices=parts, warnings=warnings, agreement=agreed)


def _agreement(
    stats: TestSetStats, whole: Comparison, memory: MemoryCache | None
) -> Steps[Agreement | None]:
    people = whole.people
    if not (people and whole.is_tested and len(whole.metrics) > 1) or len(rank(whole, people)) < 3:
        return None
    rated = np.flatnonzero(stats.by_metric[people.name].statistics[..., -1].any(axis=0)).tolist()
    part = stats.of_entries(rated).for_intervals()
    steps = compare_systems(part, memory)
    on_rated = yield from as_one_step(steps, Progress("Checking against people", 0, 1))
    return agreement(on_rated, people, len(rated))


def compare_systems(
    stats: TestSetStats, memory: MemoryCache | None, is_averaged: bool = False
) -> Steps[Comparison]:
    """Run the whole test, from each entry's statistics to the p-values."""
    settings = stats.settings
    rows = consecutive(len(system.provenances) for system in stats.systems)
    design = Design(settings, rows, len(stats.ids))

    # 1. Sum the statistics within each unit that is resampled, and score every run.
    by_unit = stats.by_unit()
    scored = [
        MetricResult(
            metric,
            grouped_by_system(by_unit[metric.name].observed.tolist(), rows),
            n_entries=stats.by_metric[metric.name].n_scored,
            n_units=by_unit[metric.name].n_scored,
            withheld=stats.withheld.get(metric.name, {}),
            preferred=_times_preferred(stats, metric),
        )
        for metric in stats.metrics
    ]
    if not (settings.significance and scored):
        return _comparison(stats, scored)

    def preview(so_far: Mapping[str, BootstrapDistribution]) -> Analysis:
        early = design._replace(is_provisional=True)
        return Analysis.of(_comparison(stats, finish(tested(early, scored, so_far)), early))

    # 2. Draw the resamples, which all the runs and metrics share, and score every run on each.
    distributions = yield from _resampled(stats, design, by_unit, memory, is_averaged, preview)
    if is_averaged and stats.unit == "passage":
        in_long_passages = stats.by_unit(long_passages=True)
        coarse = yield from _resampled(stats, design, in_long_passages, memory, is_averaged)
        scored = [replace(each, for_average=coarse[each.info.name]) for each in scored]

    # 3. Read each system's interval and each pair's test off the resampled scores.
    comparison = _comparison(stats, (yield from tested(design, scored, distributions)), design)
    return replace(comparison, warnings=result_warnings(comparison))


def _resampled(
    stats: TestSetStats,
    design: Design,
    by_unit: Mapping[str, SegmentStats],
    memory: MemoryCache | None,
    keep_trials: bool,
    preview: Preview | None = None,
) -> Steps[Mapping[str, BootstrapDistribution]]:
    """Return, for each metric, every run's score on each resample of the units in `by_unit`."""
    settings = stats.settings
    sampler = Sampler(by_unit, settings, memory)
    single_runs = [runs.start for runs in design.rows if len(runs) == 1]
    few = settings.halves_below(stats.unit)
    distributions = yield from sampler.resample(few, single_runs, preview)
    for name, summed in by_unit.items():
        if stats.unit != "entry" and summed.n_scored < few:
            distributions[name] = replace(distributions[name], n_clusters=summed.n_scored)
    if settings.method is not Method.AR:
        return distributions
    # Approximate randomisation gets its p-values from separate trials.
    trials = [(m.name, pair) for m in stats.metrics if m.has_p_value for pair in design.pairs]
    return (yield from _randomised(trials, distributions, sampler, keep_trials))


def _comparison(
    stats: TestSetStats, results: Sequence[MetricResult], design: Design | None = None
) -> Comparison:
    return Comparison(
        settings=stats.settings,
        systems=stats.systems,
        n_entries=len(stats.ids),
        n_documents=stats.n_documents,
        results=tuple(results),
        primary_name=stats.primary_name,
        resampled=stats.unit,
        is_tested=bool(design and design.pairs),
        provisional=bool(design and design.is_provisional),
        versions=VERSIONS,
    )


def _times_preferred(stats: TestSetStats, metric: MetricInfo) -> tuple[int, ...]:
    """Return on how many entries blind raters preferred each of two runs; () for other metrics."""
    shares = stats.by_metric[metric.name].statistics[..., 0]
    if not (
        metric.is_human and metric.name == PREFERENCE and len(shares) == 2 == len(stats.systems)
    ):
        return ()
    return int((shares[0] > shares[1]).sum()), int((shares[1] > shares[0]).sum())


def _randomised(
    trials: Sequence[Trial],
    distributions: Mapping[str, BootstrapDistribution],
    sampler: Sampler,
    keep_trials: bool,
) -> Steps[dict[str, BootstrapDistribution]]:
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
        p_values = {pair: p_value for (metric, pair), p_value in by_trial.items() if metric == name}
        found[name] = replace(found[name], randomised=p_values)
    return found
