"""Checking, unasked, whether the stars survive resampling whole documents."""

from dataclasses import replace

from mtsig_tui.comparison.evidence import Evidence
from mtsig_tui.comparison.judging import Judge
from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.comparison.progress import Steps
from mtsig_tui.comparison.result import Comparison, Notice
from mtsig_tui.comparison.result_notices import lost_stars
from mtsig_tui.comparison.sampling import Sampler
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.stats.methods import Method, Pair

_PHASE = "Checking documents"
# Randomisation is slow, and stars that the bootstrap puts this far below α survive it too.
_SAFE_SHARE_OF_ALPHA = 0.1


def check_documents(
    measurements: Measurements, comparison: Comparison, memory: MemoryCache | None
) -> Steps[tuple[Evidence | None, list[Notice]]]:
    """The primary metric's evidence by document, if it has any, and the warning if one is due."""
    settings, primary = measurements.settings, measurements.primary
    is_grouped = 1 < measurements.n_documents < len(measurements.ids)
    if settings.resample_by == "doc" or not (is_grouped and all(measurements.documents or ())):
        return None, []
    grouped = replace(measurements, settings=replace(settings, resample_by="doc"))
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
    return evidence, list(lost_stars(comparison, p_values))


def starred_p_values(comparison: Comparison, evidence: Evidence) -> dict[Pair, float]:
    """For each star that is shown on the primary metric, the bootstrap's p on other evidence.

    Without a p-value, it is 1 if the interval then holds 0, and else 0.
    """
    settings, primary = comparison.settings, comparison.primary
    if settings.method is Method.AR:
        comparison = replace(comparison, settings=replace(settings, method=Method.BOOTSTRAP))
    other = Judge(comparison, primary, evidence)
    return {
        pair: retest.result.p_value if primary.has_p_value else float(not retest.result.significant)
        for pair in comparison.shown_pairs
        if (test := comparison.test(primary.name, *pair))
        and test.result.significant
        and (retest := other.test(*pair))
    }
