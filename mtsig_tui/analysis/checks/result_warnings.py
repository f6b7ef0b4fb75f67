"""Warnings about tests: too few entries or repeats, and stars that are borderline."""

from collections.abc import Iterator, Mapping

from mtsig_tui import limits
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.format import state_p
from mtsig_tui.messages import Message, Option
from mtsig_tui.options.settings import RELIABLE_UNITS
from mtsig_tui.phrases import counted, listed
from mtsig_tui.stats.methods import Method, Pair, monte_carlo_error
from mtsig_tui.warning import Code, ResultWarning

_COMFORTABLE_UNITS = 30


def result_warnings(comparison: Comparison) -> tuple[ResultWarning, ...]:
    return (*_size(comparison), *_unmeasured_luck(comparison), *borderline(comparison))


def _unmeasured_luck(comparison: Comparison) -> Iterator[ResultWarning]:
    single = listed(run.label for run in comparison.systems if not run.repeats)
    if single and comparison.has_repeats:
        yield Code.ONE_REPEAT.saying(
            f"There is only one run of {single}, so its luck from run to run is not measured, and "
            "p-values may be too small. Add repeats of it, unless it has no randomness.",
        )


def _size(comparison: Comparison) -> Iterator[ResultWarning]:
    units = {metric.name: comparison.n_units(metric.name) for metric in comparison.metrics}
    noun = comparison.unit
    if few := _sizes(comparison, units, noun, range(RELIABLE_UNITS)):
        message = f"Only {few}: with under {RELIABLE_UNITS}, results are unreliable. Add data."
        yield Code.TOO_FEW_ENTRIES.saying(message)
    risk = "intervals may be too narrow"
    if comparison.settings.method is Method.AUTO and not comparison.has_repeats:
        # Halves keep their level on few documents, so only a lack of text is worth a warning.
        units = {metric.name: comparison.n_scored(metric) for metric in comparison.metrics}
        noun = "entry"
        risk = "only a large gap can show"
    if few := _sizes(comparison, units, noun, range(RELIABLE_UNITS, _COMFORTABLE_UNITS)):
        message = f"Only {few}: with under {_COMFORTABLE_UNITS}, {risk}. Add data if you can."
        yield Code.SMALL_SAMPLE.saying(message)


def _sizes(comparison: Comparison, counts: Mapping[str, int], noun: str, within: range) -> str:
    """Of the metrics whose count is in that range; "" if there are none."""
    few = {m.title: counts[m.name] for m in comparison.metrics if counts[m.name] in within}
    if len(few) == len(comparison.metrics) and len(set(few.values())) == 1:
        return counted(min(few.values()), noun)
    by_size = sorted(few, key=few.__getitem__)
    return listed((f"{counted(few[title], noun)} for {title}" for title in by_size), 3)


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
        flag = "n-trials" if settings.method is Method.AR else "n-bootstrap"
        more = min(100 * settings.draws, limits.MAX_RESAMPLES)
        remedy = "Report it as borderline."
        if more > settings.draws:
            remedy = Message("Try ", Option(flag, str(more)), ".")
        is_the_verdict = len(comparison.systems) == 2 and any(
            name == comparison.primary.name for name, _ in close
        )
        yield Code.BORDERLINE.saying(
            f"So close to α that another seed could flip it: {_cases(comparison, close)}. ", remedy
        ).graded(is_serious=is_the_verdict)


def _cases(comparison: Comparison, details: Mapping[tuple[str, Pair], str]) -> str:
    """A few cases, those of the primary metric first."""
    titles = {metric.name: metric.title for metric in comparison.metrics}
    order = list(titles)
    cases = []
    for name, pair in sorted(details, key=lambda case: order.index(case[0])):
        runs = " vs ".join(comparison.systems[run].label for run in pair)
        subject = f"{titles[name]}, {runs}" if len(comparison.systems) > 2 else titles[name]
        cases.append(f"{subject} ({details[name, pair]})")
    return listed(cases, 3, separator="; ")
