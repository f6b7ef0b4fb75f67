"""What the tests found, worded once for the app, the console and exports."""

from collections.abc import Iterable
from statistics import median

from mtsig_tui.analysis.questions.agreement import camps, favours
from mtsig_tui.analysis.questions.power import power_of
from mtsig_tui.analysis.questions.ranks import beats, rank
from mtsig_tui.analysis.questions.track_record import YEARS, record_for
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import PairTest
from mtsig_tui.format import (
    format_delta,
    format_percent,
    format_roughly,
    format_share,
    format_size,
    state_p,
)
from mtsig_tui.messages import sentences
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.report import no_verdict
from mtsig_tui.report.faults import plain_cause
from mtsig_tui.report.wording import better, confidence, figures_of, worse
from mtsig_tui.stats.inference import POWER
from mtsig_tui.stats.methods import Method, Pair

BETTER, WORSE, NO_VERDICT = "▲", "▼", "†"
WIN, LOSS, UNSETTLED, SAME = "+", "−", "·", "="


_CLOSE_CALL = 1.5  # A p-value within this factor of α is a close call.


def verdict(comparison: Comparison, metric: MetricInfo) -> str:
    """Return the verdict on two systems, with any tally of blind ratings or broken outputs."""
    found = _among_the_metrics(comparison, metric)
    if not comparison.test(metric.name):
        return found
    return sentences(found, _tally_of_ratings(comparison), plain_cause(comparison))


def track_record(comparison: Comparison, metric: MetricInfo) -> str:
    """Return a sentence on how often people agreed with past gaps of this size, or ""."""
    record = record_for(comparison)
    if not record or record.metric_name != metric.name:
        return ""
    size = f"{record.low} to {record.high} points"
    if not record.low:
        size = f"under {counted(record.high or 0, 'point')}"
    elif record.high is None:
        size = f"{record.low} points or more"
    share = format_share(record.agreed / record.pairs)
    return f"In {YEARS}, people agreed with {share} of {metric.title} gaps of {size}."


def on_few_documents(comparison: Comparison) -> str:
    """Return " on these N documents" if there are too few to generalise from, or else ""."""
    return f" on these {comparison.n_documents} documents" if comparison.has_few_documents else ""


def _tally_of_ratings(comparison: Comparison) -> str:
    for result in comparison.results:
        if result.preferred:
            a, b = (system.label for system in comparison.systems)
            for_a, for_b = result.preferred
            ties = comparison.n_scored(result.info) - for_a - for_b
            return (
                f"In the blind ratings, {a} was preferred on {counted(for_a, 'entry')} and {b} on "
                f"{for_b:,}, with {counted(ties, 'tie')}."
            )
    return ""


def _among_the_metrics(comparison: Comparison, metric: MetricInfo) -> str:
    """Return the finding on `metric`, and on any other metric that disagrees with it."""
    finding = _finding(comparison, metric)
    for_a, for_b = camps(comparison)
    if not (for_a and for_b):
        is_open = metric.name in comparison.tests_between(0, 1) and not favours(comparison, metric)
        decisive = for_a or for_b
        if is_open and metric.direction and decisive:
            return f"{finding} But {_claim(comparison, decisive[0])}."
        return finding
    if metric in for_a:
        opponent = for_b[0]
    elif metric in for_b:
        opponent = for_a[0]
    else:  # The metric favours neither system.
        first, second = sorted((for_a[0], for_b[0]), key=lambda each: not each.is_human)
        return f"{finding} But {_claim(comparison, first)}, and {_claim(comparison, second)}."
    if opponent.is_human and not metric.is_human:
        return f"People disagree with {metric.title}: {_claim(comparison, opponent)}, but {finding}"
    return f"{finding[:-1]}, but {_claim(comparison, opponent)}."


def _claim(comparison: Comparison, metric: MetricInfo) -> str:
    winner = comparison.systems[1 if favours(comparison, metric) < 0 else 0].label
    gap = format_size(comparison.delta(metric.name), comparison.decimals(metric))
    return f"{winner} is better on {metric.title} by {gap}"


def dissent(comparison: Comparison, metric: MetricInfo, pairs: Iterable[Pair]) -> str:
    """Return a sentence on the `pairs` that another metric orders the other way, or "".

    The sentence starts with a space, so that it can be appended to a verdict.
    """
    cases: dict[MetricInfo, list[str]] = {}
    for a, b in pairs:
        side = favours(comparison, metric, a, b)
        if not side:
            continue
        winner, loser = (a, b) if side > 0 else (b, a)
        _, for_the_loser = camps(comparison, winner, loser)
        if for_the_loser:
            names = (comparison.systems[system].label for system in (loser, winner))
            cases.setdefault(for_the_loser[0], []).append(" above ".join(names))
    if not cases:
        return ""
    other = min(cases, key=lambda each: not each.is_human)
    who = f"people ({other.title}) put" if other.is_human else f"{other.title} puts"
    return f" But {who} {listed(cases[other], 2)}."


def _finding(comparison: Comparison, metric: MetricInfo) -> str:
    labels = [system.label for system in comparison.systems]
    test = comparison.test(metric.name)
    decimals = comparison.decimals(metric)
    gap = figures_of(comparison, metric).delta
    if withheld := no_verdict.on_metric(comparison, metric):
        return withheld
    if test is None:
        return f"Δ on {metric.title} is {gap}; this difference has not been tested."
    if test.identical:
        same = f"{' and '.join(labels)} score the same on {metric.title} on every entry"
        return f"{same} (p = 1)." if metric.has_p_value else f"{same}."
    result, settings = test.result, comparison.settings
    ends = " to ".join(format_delta(end, decimals) for end in (result.ci_lower, result.ci_upper))
    evidence = f"{confidence(comparison)} {ends}"
    is_close = False
    if metric.has_p_value:
        sided = ", one-sided" if settings.method is Method.KOEHN else ""
        evidence += f", {state_p(result.p_value, settings.alpha, settings.draws)}{sided}"
        is_close = 1 / _CLOSE_CALL < result.p_value / settings.alpha < _CLOSE_CALL
    where = on_few_documents(comparison)
    if result.winner is None:
        finding = "is not significant" if metric.has_p_value else "could go either way"
        if is_close and not comparison.provisional:
            finding = "is just short of significant"
        return f"The gap on {metric.title} (Δ {gap}) {finding}{where} ({evidence})."
    if result.delta < 0:  # The sentence's gap is unsigned, so show Δ to match the interval.
        evidence = f"Δ {gap}, {evidence}"
    winner = labels["AB".index(result.winner)]
    claim = (
        f"{winner} is {better(metric)} on {metric.title} by {format_size(result.delta, decimals)}"
    )
    return f"{claim}{where}{', but only just' if is_close else ''} ({evidence})."


def surely(metric: MetricInfo) -> str:
    """Return "significantly", or "clearly" for a metric that has no p-value."""
    return "significantly" if metric.has_p_value else "clearly"


def power(
    comparison: Comparison, metric: MetricInfo, test: PairTest, data: str = "This test set"
) -> str:
    """Return sentences on the smallest gap that the test set can detect.

    `data` is the name that the sentences give the test set. If another program's saved result lacks
    the detectable gap, return only the caution that the systems may not be equal, or "".
    """
    found = power_of(comparison, metric, test)
    decimals = comparison.decimals(metric)
    caution = ""
    if not test.result.significant:
        caution = f"{'Not significant' if metric.has_p_value else 'That'} does not mean equal. "
    n_units = comparison.n_units(metric.name)
    # With halves, the smallest possible two-sided p-value is 2 * 0.5**n_units.
    if test.halves and 2 * 0.5**n_units >= comparison.settings.alpha:
        return f"{caution}On {counted(n_units, comparison.unit)}, no gap at all can be detected."
    if found.detectable_delta is None:
        unknown = (
            "The gap is the same on every resample, so the power of the test cannot be estimated."
        )
        return caution.strip() if comparison.computed_by else unknown
    subject = "These repeats and entries" if test.training_share else data
    size = format_size(found.detectable_delta, decimals)
    finding = f"{caution}{subject} can detect a gap of {size} ({format_percent(POWER)} power)"
    gap = f"a gap of {found.detect:g}"
    if found.entries_needed is None:
        return f"{finding}. The repeats vary so much that no number of entries would show {gap}."
    needed = format_roughly(found.entries_needed)
    if found.entries_needed >= comparison.n_scored(metric):
        return f"{finding}. To detect {gap}, it would take about {needed} entries."
    # The test set is large enough to detect this gap, so mention it only if the user asked.
    if comparison.settings.detect is not None:
        return f"{finding}. To detect {gap}, it would take only about {needed} entries."
    return f"{finding}."


def variance_source(comparison: Comparison, metric: MetricInfo) -> str:
    """Return a sentence on whether the repeats or the test set cause more of the uncertainty.

    It uses the median over the tests shown. Return "" if there are no repeats.
    """
    tests = (comparison.test(metric.name, *pair) for pair in comparison.shown_pairs)
    shares = [test.training_share for test in tests if test and test.training_share is not None]
    if not any(shares):  # Identical repeats give no estimate of the variance between repeats.
        return ""
    share = median(shares)
    typically = "typically " if len(shares) > 1 else ""
    if 0.4 < share < 0.6:
        return (
            "The uncertainty comes about equally from the repeats and from the test set "
            f"({typically}{format_share(share)} of the variance is between repeats). More repeats "
            "and more test data would both help."
        )
    source, remedy = "the repeats", "more repeats would help more than more test data"
    if share < 0.5:
        share = 1 - share
        source = "the test set"
        remedy = "more test data would help more than more repeats"
    return (
        f"Most of the uncertainty comes from {source} ({typically}{format_share(share)} of the "
        f"variance), so {remedy}."
    )


def ranking_verdict(comparison: Comparison, metric: MetricInfo) -> str:
    withheld = no_verdict.on_metric(comparison, metric)
    if not comparison.contenders(metric.name):
        return withheld
    if withheld:
        return f"{withheld} Of the rest, {_leader(comparison, metric)}"
    return sentences(_leader(comparison, metric), plain_cause(comparison))


def _leader(comparison: Comparison, metric: MetricInfo) -> str:
    standings = rank(comparison, metric)
    first = comparison.systems[standings[0].run].label
    best = "best" if metric.direction else "highest"
    if not comparison.by_metric[metric.name].tests:
        return f"{first} has the {best} {metric.title}; the differences have not been tested."
    objection = dissent(
        comparison, metric, ((standings[0].run, other.run) for other in standings[1:])
    )
    people = comparison.people
    if people and not objection:
        human_order = [standing.run for standing in rank(comparison, people)]
        if human_order and human_order[0] != standings[0].run:
            objection = (
                f" People ({people.title}) put {comparison.systems[human_order[0]].label} first."
            )
    if standings[0].rank_worst == 1:
        others = "every other run"
        if not comparison.has(metric.name, *range(len(comparison.systems))):
            others += " that has a score"
        return (
            f"{first} is {best} on {metric.title}, {surely(metric)} ahead of "
            f"{others}{on_few_documents(comparison)}.{objection}"
        )
    rivals = [
        comparison.systems[other.run].label
        for other in standings[1:]
        if matchup(comparison, metric, standings[0].run, other.run) != WIN
    ]
    return (
        f"{first} leads on {metric.title}, but is not {surely(metric)} ahead of "
        f"{listed(rivals, 3)}{on_few_documents(comparison)}.{objection}"
    )


def matchup(comparison: Comparison, metric: MetricInfo, run: int, other: int) -> str:
    """Return the win matrix's sign for `run` against `other`."""
    test = comparison.tests_between(run, other).get(metric.name)
    if test is None:
        return " "
    if test.result.winner is None:
        return SAME if test.identical else UNSETTLED
    return WIN if beats(comparison, metric, run, other) else LOSS


def matrix_legend(metric: MetricInfo) -> str:
    above, below = better(metric), worse(metric)
    return (
        f"Row against column: {WIN} {above}, {LOSS} {below}, {UNSETTLED} "
        f"{'not significant' if metric.has_p_value else 'either way'}, {SAME} identical."
    )


def legend(metric: MetricInfo, alpha: float) -> str:
    above, below = better(metric), worse(metric)
    rule = "the interval on the gap leaves out 0"
    if metric.has_p_value:
        rule = f"p < {alpha:g}"
    return (
        f"{BETTER} is {surely(metric)} {above} than the baseline, {WORSE} {surely(metric)} {below} "
        f"({rule})."
    )
