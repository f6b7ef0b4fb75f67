"""Warnings about tests: too few entries, and stars that are fragile or borderline."""

from collections.abc import Iterable, Iterator, Mapping

from mtsig_tui import limits
from mtsig_tui.analysis.agreement import heard
from mtsig_tui.analysis.result import (
    RELIABLE_UNITS,
    Comparison,
    ResultWarning,
)
from mtsig_tui.format import state_p
from mtsig_tui.phrases import counted, listed
from mtsig_tui.stats.methods import (
    Method,
    Pair,
    monte_carlo_error,
)

_COMFORTABLE_UNITS = 30


def result_warnings(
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
