"""Warnings about tests: too few entries, documents or repeats."""

from collections.abc import Iterator, Mapping

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.options.settings import FEWEST_DOCUMENTS, RELIABLE_UNITS
from mtsig_tui.phrases import counted, listed
from mtsig_tui.stats.methods import Method
from mtsig_tui.warning import Code, ResultWarning

_COMFORTABLE_UNITS = 30


def result_warnings(comparison: Comparison) -> tuple[ResultWarning, ...]:
    return (*_size_warnings(comparison), *_single_run_warnings(comparison))


def _single_run_warnings(comparison: Comparison) -> Iterator[ResultWarning]:
    single = listed(run.label for run in comparison.systems if not run.repeats)
    if single and comparison.has_repeats:
        yield Code.ONE_REPEAT.saying(
            f"There is only one run of {single}, so mtsig cannot tell how much it varies from one "
            "training seed to the next, and the p-values may be too small. Add runs with other "
            "seeds, unless the system has no randomness.",
        )


def _size_warnings(comparison: Comparison) -> Iterator[ResultWarning]:
    entries = {metric.name: comparison.n_scored(metric) for metric in comparison.metrics}
    units = {metric.name: comparison.n_units(metric.name) for metric in comparison.metrics}
    if few := _describe_counts(comparison, entries, "entry", range(RELIABLE_UNITS)):
        message = (
            f"The test has only {few}. With fewer than {RELIABLE_UNITS}, its results are "
            "unreliable. Use a larger test set."
        )
        yield Code.TOO_FEW_ENTRIES.saying(message)
    elif few := _describe_counts(comparison, units, comparison.unit, range(FEWEST_DOCUMENTS)):
        message = (
            f"The test has only {few}. With fewer than {FEWEST_DOCUMENTS}, its results are "
            "unreliable. Use a test set with more documents."
        )
        yield Code.TOO_FEW_ENTRIES.saying(message)
    small = range(RELIABLE_UNITS, _COMFORTABLE_UNITS)
    if comparison.settings.method is Method.AUTO:
        # This method's false-positive rate holds on few documents, so warn only of few entries.
        few = _describe_counts(comparison, entries, "entry", small)
        risk = "only a large gap can be significant"
    else:
        few = _describe_counts(comparison, units, comparison.unit, small)
        risk = "the confidence intervals may be too narrow"
    if few:
        message = (
            f"The test has only {few}. With fewer than {_COMFORTABLE_UNITS}, {risk}. Use a larger "
            "test set if you can."
        )
        yield Code.SMALL_SAMPLE.saying(message)


def _describe_counts(
    comparison: Comparison, counts: Mapping[str, int], noun: str, within: range
) -> str:
    """Describe the metrics' counts that fall `within` the range, or return "" if none does."""
    few = {m.title: counts[m.name] for m in comparison.metrics if counts[m.name] in within}
    if len(few) == len(comparison.metrics) and len(set(few.values())) == 1:
        return counted(min(few.values()), noun)
    by_size = sorted(few, key=few.__getitem__)
    return listed((f"{counted(few[title], noun)} for {title}" for title in by_size), 3)
