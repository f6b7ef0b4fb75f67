"""Every verdict and explanation, worded once for the app, the console and the exports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from mtsig_tui import figures
from mtsig_tui.comparison.power import power_of
from mtsig_tui.comparison.ranking import beats, rank
from mtsig_tui.comparison.result import Comparison, PairTest, RunInfo, median_repeat
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.metrics.registry import MetricInfo, kind_of
from mtsig_tui.phrases import counted, listed
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.power import POWER

METHODS = {
    Method.BOOTSTRAP: "paired bootstrap, two-sided",
    Method.KOEHN: "paired bootstrap after Koehn 2004, one-sided",
    Method.SACREBLEU: "paired bootstrap as in sacreBLEU, mean-centred |Δ|",
    Method.AR: "approximate randomisation, two-sided",
}
MARKER_LEGEND = ", ".join(
    f"{mark} p < {limit}" for limit, mark in reversed(figures.MARKERS.items())
)
REPEATS_METHOD = "t-test over repeats and resamples, two-sided"
BETTER, WORSE = "▲", "▼"
WIN, LOSS, UNSETTLED, SAME = "+", "−", "·", "="
UNRELIABLE = "unreliable"


@dataclass(frozen=True)
class Figures:
    """One metric of one pair, as it is shown."""

    score_a: str
    score_b: str
    delta: str
    interval: str = figures.NO_VALUE
    p_value: str = figures.NO_VALUE
    marker: str = ""


def figures_of(comparison: Comparison, metric: MetricInfo, a: int = 0, b: int = 1) -> Figures:
    decimals = comparison.decimals(metric)
    shown = (
        own_score(comparison, metric, a),
        own_score(comparison, metric, b),
        figures.format_delta(comparison.delta(metric.name, a, b), decimals),
    )
    test = comparison.test(metric.name, a, b)
    if test is None:
        return Figures(*shown)
    result, settings = test.result, comparison.settings
    return Figures(
        *shown,
        figures.format_interval(result.ci_lower, result.ci_upper, decimals),
        figures.format_p(result.p_value, settings.alpha, settings.draws),
        figures.marker(result.p_value, result.significant),
    )


def own_score(comparison: Comparison, metric: MetricInfo, run: int, *, brief: bool = False) -> str:
    """With repeats, their mean and, unless `brief`, their standard deviation."""
    deviation = None if brief else comparison.deviation(metric.name, run)
    score = comparison.scores[metric.name][run]
    return figures.format_mean(score, deviation, comparison.decimals(metric))


def run_name(run: RunInfo) -> str:
    return f"{run.label} ({len(run.repeats)} repeats)" if run.repeats else run.label


def own_interval(comparison: Comparison, metric: MetricInfo, run: int) -> str:
    if metric.name not in comparison.intervals:
        return figures.NO_VALUE
    interval = comparison.intervals[metric.name][run]
    decimals = comparison.decimals(metric)
    return figures.format_interval(interval.ci_lower, interval.ci_upper, decimals, signed=False)


def confidence(comparison: Comparison) -> str:
    return f"{figures.format_percent(1 - comparison.settings.alpha)} CI"


def better(metric: MetricInfo) -> str:
    return "better" if metric.direction else "higher"


def direction(metric: MetricInfo) -> str:
    return f"{metric.direction} is better" if metric.direction else "direction unknown"


def method(comparison: Comparison) -> str:
    # Another program's p-values follow its own formulas, not the ones that METHODS describes.
    if comparison.computed_by:
        is_ar = comparison.settings.method is Method.AR
        kind = "approximate randomisation" if is_ar else "paired bootstrap"
        return f"{kind} by {comparison.computed_by}"
    return REPEATS_METHOD if comparison.has_repeats else METHODS[comparison.settings.method]


def size(comparison: Comparison, metric: MetricInfo | None = None) -> str:
    """What the metric, by default the primary one, is really scored on."""
    metric = metric or (comparison.primary if comparison.metrics else None)
    scored = comparison.n_scored(metric) if metric else comparison.n_entries
    entries = _part_of(scored, comparison.n_entries, "entry")
    if comparison.settings.resample_by == "entry":
        return entries
    documents = comparison.scored_units.get(metric.name if metric else "", comparison.n_documents)
    return f"{entries}, resampled as {_part_of(documents, comparison.n_documents, 'document')}"


def _part_of(part: int, whole: int, noun: str) -> str:
    return counted(whole, noun) if part == whole else f"{part:,} of {counted(whole, noun)}"


def other_sizes(comparison: Comparison) -> str:
    """A sentence on the metrics that are scored on other entries than the primary one, or ""."""
    usual = comparison.n_scored(comparison.primary)
    others = [metric for metric in comparison.metrics if comparison.n_scored(metric) != usual]
    sizes = listed((f"{m.title} {comparison.n_scored(m):,}" for m in others), most=6)
    return sizes and f"Entries scored by the other metrics: {sizes}."


def lower_is_better(metrics: Sequence[MetricInfo]) -> str:
    names = listed(metric.title for metric in metrics if metric.direction == "lower")
    return names and f"Lower is better on {names}."


def found_references(parts: Iterable[Comparison]) -> str:
    """A sentence on those that a folder's layout supplied, since it may hold others too; or ""."""
    origins = (run.origin for part in parts for run in part.runs if run.origin)
    firsts = (o.companions[0].path for o in origins if o.companions and not o.options.references)
    names = listed(dict.fromkeys(p.name for p in firsts if p.parent.name == "references"), 2)
    return names and f"References: {names}."


def parameters(settings: Settings) -> str:
    draws = f"n={settings.n_bootstrap}"
    if settings.method is Method.AR:
        draws = f"trials={settings.n_trials}, {draws}"
    return f"{draws}, α={settings.alpha:g}, seed={settings.seed}"


def brief_settings(comparison: Comparison) -> str:
    """For the corner of a screen."""
    settings = comparison.settings
    if not settings.significance:
        return "not resampled"
    name = f"{settings.method}, one-sided" if settings.method is Method.KOEHN else settings.method
    name = "t-test on repeats" if comparison.has_repeats else name
    alpha = [f"α={settings.alpha:g}"] if settings.alpha != Settings.alpha else []
    draws = f"n={settings.draws}"
    return " · ".join([comparison.computed_by or name, draws, *alpha, f"seed {settings.seed}"])


def verdict(comparison: Comparison, metric: MetricInfo, sides: Sequence[str] = "AB") -> str:
    """One sentence on runs A and B, which `sides` may call by name."""
    test, decimals = comparison.test(metric.name), comparison.decimals(metric)
    gap = figures_of(comparison, metric).delta
    if test is None:
        return f"Δ on {metric.title} is {gap}; this difference has not been tested."
    if test.identical:
        return f"{' and '.join(sides)} score the same on {metric.title} on every entry (p = 1)."
    result, settings = test.result, comparison.settings
    # A sentence that names a winner gives its lead, so the interval is on that too.
    sign = -1 if result.winner and result.delta < 0 else 1
    bounds = sorted(sign * end for end in (result.ci_lower, result.ci_upper))
    ends = " to ".join(figures.format_delta(end, decimals) for end in bounds)
    p_value = figures.state_p(result.p_value, settings.alpha, settings.draws)
    sided = ", one-sided" if settings.method is Method.KOEHN else ""
    evidence = f"{confidence(comparison)} {ends}, {p_value}{sided}"
    if result.winner is None:
        return f"The gap on {metric.title} (Δ {gap}) is not significant ({evidence})."
    margin = figures.format_size(result.delta, decimals)
    winner = sides["AB".index(result.winner)]
    return f"{winner} is {better(metric)} on {metric.title} by {margin} ({evidence})."


def power(comparison: Comparison, metric: MetricInfo, test: PairTest) -> str:
    """What the test set could have detected; "" where a saved file does not say."""
    found, decimals = power_of(comparison, metric, test), comparison.decimals(metric)
    caution = "" if test.result.significant else "Not significant does not mean equal. "
    if found.detectable_delta is None:
        unknown = "Δ never varies across resamples, so its power cannot be estimated."
        return caution.strip() if comparison.computed_by else unknown
    outlook = f"training noise would hide a gap of {found.detect:g} on any number of entries"
    if found.entries_needed is not None:
        needed = figures.format_roughly(found.entries_needed)
        only = "only " * (found.entries_needed < comparison.n_scored(metric))
        outlook = f"a gap of {found.detect:g} would take {only}about {needed} entries"
    subject = "These repeats and entries" if test.training_share else "This test set"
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


def median_repeats(comparison: Comparison) -> str:
    """Which repeats a view of entries shows; "" without repeats."""
    shown = listed(
        f"{run.repeats[median_repeat(comparison, index)].label} of {run.label}"
        for index, run in enumerate(comparison.runs)
        if run.repeats
    )
    return shown and f"Entries are those of each system's median repeat: {shown}."


def ranking_verdict(comparison: Comparison, metric: MetricInfo) -> str:
    standings = rank(comparison, metric)
    first = comparison.runs[standings[0].run].label
    best = "best" if metric.direction else "highest"
    if not any(metric.name in tests for tests in comparison.tests.values()):
        return f"{first} has the {best} {metric.title}; the differences have not been tested."
    if standings[0].rank_worst == 1:
        return f"{first} is {best} on {metric.title}, significantly ahead of every other run."
    rivals = [
        comparison.runs[other.run].label
        for other in standings[1:]
        if matchup(comparison, metric, standings[0].run, other.run) != WIN
    ]
    return (
        f"{first} leads on {metric.title}, but is not significantly ahead of {listed(rivals, 3)}."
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
        f"Row against column: {WIN} {above}, {LOSS} {below}, {UNSETTLED} not significant, "
        f"{SAME} identical."
    )


def folded(names: list[str]) -> str:
    return f"Same on every entry (p = 1): {', '.join(names)}"


def test_count(n_tests: int) -> str:
    return f"{counted(n_tests, 'test')}; p-values are not corrected for their number."


def unknown_direction(metric: MetricInfo) -> str:
    if metric.direction:
        return ""
    return (
        f"The direction of {metric.name} is unknown, so the highest comes first; "
        f"--lower-is-better {metric.name} reverses that."
    )


def notes(comparison: Comparison) -> list[str]:
    """Remarks that are not warnings."""
    if comparison.saved_notes is not None:
        return list(comparison.saved_notes)
    found = []
    if len(comparison.runs) > 2 and comparison.metrics and not comparison.primary.direction:
        found.append(unknown_direction(comparison.primary))
    kinds = (kind_of(metric.name) for metric in comparison.metrics if comparison.tests)
    return found + [
        f"{kind.title} gets scores and intervals only; `{kind.tested_by}` gives a p-value."
        for kind in kinds
        if kind.tested_by
    ]


def legend(metric: MetricInfo, alpha: float) -> str:
    above, below = ("better", "worse") if metric.direction else ("higher", "lower")
    return (
        f"{BETTER} is significantly {above} than the baseline, {WORSE} significantly {below} "
        f"(p < {alpha:g})."
    )


def slice_remark(part: Comparison, metric: MetricInfo) -> str:
    return UNRELIABLE if part.is_unreliable(metric.name) else ""
