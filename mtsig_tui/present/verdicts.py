"""What the tests found, worded and marked once for the app, the console and the exports."""

from collections.abc import Sequence
from statistics import median

from mtsig_tui import figures
from mtsig_tui.comparison.power import power_of
from mtsig_tui.comparison.ranking import beats, rank
from mtsig_tui.comparison.result import Comparison, PairTest
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import listed
from mtsig_tui.present.wording import better, confidence, figures_of
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.power import POWER

BETTER, WORSE = "▲", "▼"
WIN, LOSS, UNSETTLED, SAME = "+", "−", "·", "="


def verdict(comparison: Comparison, metric: MetricInfo, sides: Sequence[str] = "AB") -> str:
    """One sentence on runs A and B, which `sides` may call by name."""
    test, decimals = comparison.test(metric.name), comparison.decimals(metric)
    gap = figures_of(comparison, metric).delta
    if test is None:
        return f"Δ on {metric.title} is {gap}; this difference has not been tested."
    if test.identical:
        same = f"{' and '.join(sides)} score the same on {metric.title} on every entry"
        return f"{same}{' (p = 1)' * metric.has_p_value}."
    result, settings = test.result, comparison.settings
    # A sentence that names a winner gives its lead, so the interval is on that too.
    sign = -1 if result.winner and result.delta < 0 else 1
    bounds = sorted(sign * end for end in (result.ci_lower, result.ci_upper))
    ends = " to ".join(figures.format_delta(end, decimals) for end in bounds)
    p_value = figures.state_p(result.p_value, settings.alpha, settings.draws)
    sided = ", one-sided" if settings.method is Method.KOEHN else ""
    evidence = f"{confidence(comparison)} {ends}" + f", {p_value}{sided}" * metric.has_p_value
    if result.winner is None:
        finding = "is not significant" if metric.has_p_value else "could go either way"
        return f"The gap on {metric.title} (Δ {gap}) {finding} ({evidence})."
    margin = figures.format_size(result.delta, decimals)
    winner = sides["AB".index(result.winner)]
    return f"{winner} is {better(metric)} on {metric.title} by {margin} ({evidence})."


def surely(metric: MetricInfo) -> str:
    """Without a p-value, nothing is called significant."""
    return "significantly" if metric.has_p_value else "clearly"


def power(
    comparison: Comparison, metric: MetricInfo, test: PairTest, data: str = "This test set"
) -> str:
    """What the test set could have detected; "" where a saved file does not say."""
    found, decimals = power_of(comparison, metric, test), comparison.decimals(metric)
    caution = (
        ""
        if test.result.significant
        else "Not significant does not mean equal. "
        if metric.has_p_value
        else "That does not mean equal. "
    )
    if found.detectable_delta is None:
        unknown = "Δ never varies across resamples, so its power cannot be estimated."
        return caution.strip() if comparison.computed_by else unknown
    outlook = f"training noise would hide a gap of {found.detect:g} on any number of entries"
    if found.entries_needed is not None:
        needed = figures.format_roughly(found.entries_needed)
        only = "only " * (found.entries_needed < comparison.n_scored(metric))
        outlook = f"a gap of {found.detect:g} would take {only}about {needed} entries"
    subject = "These repeats and entries" if test.training_share else data
    return (
        f"{caution}{subject} can detect a gap of "
        f"{figures.format_size(found.detectable_delta, decimals)} "
        f"({figures.format_percent(POWER)} power); {outlook}."
    )


def luck(comparison: Comparison, metric: MetricInfo) -> str:
    """Which kind of luck dominates, in the middle one of the tests shown; "" without repeats."""
    tests = (comparison.test(metric.name, *pair) for pair in comparison.shown_pairs)
    shares = [test.training_share for test in tests if test and test.training_share is not None]
    if not any(shares):  # Repeats that are copies show nothing of the luck of training.
        return ""
    share, typically = median(shares), "typically " * (len(shares) > 1)
    if 0.4 < share < 0.6:
        return (
            "Training and the test set bring about equal luck "
            f"({typically}{figures.format_share(share)} "
            "of the variance is training's): more repeats and more test data would both help."
        )
    source, remedy = "training", "more repeats would help more than more test data"
    if share < 0.5:
        share, source, remedy = (
            1 - share,
            "the test set",
            "more test data would help more than more repeats",
        )
    return (
        f"The luck of {source} dominates ({typically}{figures.format_share(share)} of the "
        f"variance): {remedy}."
    )


def ranking_verdict(comparison: Comparison, metric: MetricInfo) -> str:
    standings = rank(comparison, metric)
    first = comparison.runs[standings[0].run].label
    best = "best" if metric.direction else "highest"
    if not any(metric.name in tests for tests in comparison.tests.values()):
        return f"{first} has the {best} {metric.title}; the differences have not been tested."
    if standings[0].rank_worst == 1:
        return f"{first} is {best} on {metric.title}, {surely(metric)} ahead of every other run."
    rivals = [
        comparison.runs[other.run].label
        for other in standings[1:]
        if matchup(comparison, metric, standings[0].run, other.run) != WIN
    ]
    return (
        f"{first} leads on {metric.title}, but is not {surely(metric)} ahead of "
        f"{listed(rivals, 3)}."
    )


def matchup(comparison: Comparison, metric: MetricInfo, run: int, other: int) -> str:
    """The win matrix's sign for `run` against `other`."""
    test = comparison.tests_between(run, other).get(metric.name)
    if test is None:
        return " "
    if test.result.winner is None:
        return SAME if test.identical else UNSETTLED
    return WIN if beats(comparison, metric, run, other) else LOSS


def matrix_legend(metric: MetricInfo) -> str:
    above, below = ("better", "worse") if metric.direction else ("higher", "lower")
    return (
        f"Row against column: {WIN} {above}, {LOSS} {below}, {UNSETTLED} "
        f"{'not significant' if metric.has_p_value else 'either way'}, {SAME} identical."
    )


def legend(metric: MetricInfo, alpha: float) -> str:
    above, below = ("better", "worse") if metric.direction else ("higher", "lower")
    rule = f"p < {alpha:g}" if metric.has_p_value else "the interval on the gap leaves out 0"
    return (
        f"{BETTER} is {surely(metric)} {above} than the baseline, {WORSE} {surely(metric)} {below} "
        f"({rule})."
    )
