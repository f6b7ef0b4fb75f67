"""Where metrics contradict each other, and how far each agrees with people."""

from collections.abc import Iterable, Iterator, Mapping

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Agreement, MetricAgreement
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.stats.methods import TIE
from mtsig_tui.warning import Code, ResultWarning


def favours(comparison: Comparison, metric: MetricInfo, a: int = 0, b: int = 1) -> int:
    """Return 1 if the gap's interval wholly favours `a`, -1 if it wholly favours `b`, else 0."""
    test = comparison.tests_between(a, b).get(metric.name)
    if not (test and metric.direction) or comparison.is_unreliable(metric.name):
        return 0
    side = (test.result.ci_lower > TIE) - (test.result.ci_upper < -TIE)
    return side * metric.sign * (1 if a < b else -1)


def camps(
    comparison: Comparison, a: int = 0, b: int = 1
) -> tuple[list[MetricInfo], list[MetricInfo]]:
    """Return the metrics that favour `a` and the metrics that favour `b`, human ratings first."""
    metrics = heard(comparison, sorted(comparison.metrics, key=lambda metric: not metric.is_human))
    sides = [favours(comparison, metric, a, b) for metric in metrics]
    for_a = [metric for metric, side in zip(metrics, sides, strict=True) if side == 1]
    for_b = [metric for metric, side in zip(metrics, sides, strict=True) if side == -1]
    return for_a, for_b


def heard(comparison: Comparison, metrics: Iterable[MetricInfo]) -> list[MetricInfo]:
    """Return the metrics whose agreement or disagreement is worth reporting.

    Exact match and a plugin's many values show little about quality, so they are left out unless
    the user named the metrics or one of them is primary.
    """
    return [
        metric
        for metric in metrics
        if comparison.settings.metrics
        or metric == comparison.primary
        or metric.is_human
        or not (metric.is_plugin or metric.says_little)
    ]


def disagreement(named_parts: Mapping[str, Comparison]) -> Iterator[ResultWarning]:
    """Yield one warning if metrics favour opposite systems on any pair of any test set.

    `named_parts` is keyed by the test set's name, which may be "" if there is only one.
    """
    parts = named_parts.values()
    pairs = [(part, pair) for part in parts if len(part.metrics) > 1 for pair in part.shown_pairs]
    cases = []
    for part, pair in pairs:
        found = camps(part, *pair)
        if all(found):
            cases.append((part, pair, found))
    if not cases:
        return
    # A disagreement with human ratings is the most informative example.
    part, pair, found = max(cases, key=lambda case: any(camp[0].is_human for camp in case[2]))
    camp_of = dict(zip(pair, found, strict=True))
    claims = []
    for system in sorted(pair, key=lambda system: not camp_of[system][0].is_human):
        titles = listed(metric.title for metric in camp_of[system])
        claims.append(f"{part.systems[system].label} is better on {titles}")
    count = ":"
    if len(pairs) > 1:
        count = f" on {len(cases):,} of {counted(len(pairs), 'pair')}. For example,"
    if place := next(name for name, each in named_parts.items() if each is part):
        count += f" on {place},"
    if not any(camp[0].is_human for camp in found):
        remedy = "Report both metrics, or ask people to rate the outputs"
    elif place:
        remedy = "Trust people's scores for that comparison"
    else:
        remedy = "Trust people's scores over the metric"
    yield Code.METRICS_DISAGREE.saying(
        f"The metrics disagree{count} {claims[0]}, but {claims[1]}. {remedy}."
    )


def agreement(rated: Comparison, people: MetricInfo, n_entries: int) -> Agreement:
    """Count how often each metric agrees with the human ratings, `people`.

    `rated` must have every metric scored on only the entries that people rated.
    """
    gaps = {
        pair: people.sign * rated.delta(people.name, *pair)
        for pair in rated.pairs
        if rated.test(people.name, *pair)
    }
    found = {}
    ids = [system.run_id for system in rated.systems]
    for metric in heard(rated, rated.metrics):
        pairs = [pair for pair in gaps if rated.test(metric.name, *pair)]
        if metric == people or not (metric.direction and pairs):
            continue
        n_stars = 0
        against = []
        for a, b in pairs:
            side = favours(rated, metric, a, b)
            if side:
                n_stars += 1
            if side * gaps[a, b] < 0:
                against.append((a, b) if side > 0 else (b, a))
        found[metric.name] = MetricAgreement(
            pairs=sum(gaps[pair] != 0 for pair in pairs),
            same_winner=sum(
                metric.sign * rated.delta(metric.name, *pair) * gaps[pair] > 0 for pair in pairs
            ),
            stars=n_stars,
            stars_against=len(against),
            against=tuple(("", ids[winner], ids[loser]) for winner, loser in against),
        )
    return Agreement(people.name, n_entries, found)
