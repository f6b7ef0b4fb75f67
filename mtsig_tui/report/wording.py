"""A comparison's figures, method and notes, worded once for the app, the console and exports."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mtsig_tui.analysis.results.comparison import Comparison, median_repeat
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.analysis.results.systems import System
from mtsig_tui.data.model import Provenance
from mtsig_tui.format import (
    MARKERS,
    NO_VALUE,
    format_delta,
    format_interval,
    format_mean,
    format_p,
    format_percent,
    marker,
)
from mtsig_tui.messages import Message, Option, joined
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.options.settings import Settings
from mtsig_tui.paths import reference_name
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import Record, replace
from mtsig_tui.report.layout import Span
from mtsig_tui.stats.methods import Method

METHODS = {
    Method.AUTO: "paired bootstrap, two-sided",
    Method.BOOTSTRAP: "paired bootstrap, two-sided",
    Method.KOEHN: "paired bootstrap after Koehn 2004, one-sided",
    Method.SACREBLEU: "paired bootstrap as in sacreBLEU, mean-centred |Δ|",
    Method.AR: "approximate randomisation, two-sided",
}
_BRIEF_METHODS = {Method.AUTO: "bootstrap", Method.KOEHN: "koehn, one-sided"}
MARKER_LEGEND = ", ".join(f"{mark} p < {limit}" for limit, mark in reversed(MARKERS.items()))
REPEATS_METHOD = "t-test over repeats and resamples, two-sided"
UNRELIABLE, WITHHELD = "unreliable", "withheld"


class Figures(Record):
    """One pair's scores and test on one metric, as text for the console, the app and exports."""

    score_a: str
    score_b: str
    delta: str
    interval: str = NO_VALUE
    p_value: str = NO_VALUE
    marker: str = ""
    answer: str = NO_VALUE  # Whether the gap is significant: "Yes", "No" or WITHHELD.
    winner: str = ""
    span: Span | None = None


def figures_of(
    comparison: Comparison, metric: MetricInfo, a: int = 0, b: int = 1, *, brief: bool = False
) -> Figures:
    decimals = comparison.decimals(metric)
    shown = Figures(
        score_text(comparison, metric, a, brief=brief),
        score_text(comparison, metric, b, brief=brief),
        format_delta(comparison.delta(metric.name, a, b), decimals),
    )
    if comparison.why_withheld(metric.name, a, b):
        return replace(shown, answer=WITHHELD)
    if (test := comparison.test(metric.name, a, b)) is None:
        return shown
    result, settings = test.result, comparison.settings
    shown = replace(
        shown,
        interval=format_interval(result.ci_lower, result.ci_upper, decimals),
        winner=result.winner or "",
        span=Span(result.ci_lower, result.delta, result.ci_upper, result.significant),
    )
    if not metric.has_p_value:
        return shown
    p_value = format_p(result.p_value, settings.alpha, settings.draws)
    return replace(
        shown,
        p_value=f"~{p_value}" if comparison.provisional else p_value,
        marker=marker(result.p_value, result.significant),
        answer="Yes" if result.significant else "No",
    )


def score_text(comparison: Comparison, metric: MetricInfo, run: int, *, brief: bool = False) -> str:
    """Return a system's score as text: with repeats, the mean and, unless `brief`, the SD."""
    deviation = None if brief else comparison.deviation(metric.name, run)
    score = comparison.scores[metric.name][run]
    return format_mean(score, deviation, comparison.decimals(metric))


def run_name(run: System) -> str:
    if run.repeats:
        return f"{run.label} ({len(run.repeats)} repeats)"
    return run.label


def score_interval_text(comparison: Comparison, metric: MetricInfo, run: int) -> str:
    if metric.name not in comparison.intervals:
        return NO_VALUE
    interval = comparison.intervals[metric.name][run]
    decimals = comparison.decimals(metric)
    return format_interval(interval.ci_lower, interval.ci_upper, decimals, signed=False)


def confidence(comparison: Comparison) -> str:
    return f"{format_percent(1 - comparison.settings.alpha)} CI"


def better(metric: MetricInfo) -> str:
    return "better" if metric.direction else "higher"


def worse(metric: MetricInfo) -> str:
    return "worse" if metric.direction else "lower"


def direction(metric: MetricInfo) -> str:
    if metric.direction:
        return f"{metric.direction} is better"
    return "direction unknown"


def method(comparison: Comparison) -> str:
    # Another program's p-values follow its own formulas, not the ones that METHODS describes.
    if comparison.computed_by:
        is_ar = comparison.settings.method is Method.AR
        kind = "approximate randomisation" if is_ar else "paired bootstrap"
        return f"{kind} by {comparison.computed_by}"
    if comparison.has_repeats:
        return REPEATS_METHOD
    return METHODS[comparison.settings.method]


def size(comparison: Comparison, metric: MetricInfo | None = None) -> str:
    """Return a phrase for the data that a metric scored, such as "900 entries in 40 documents".

    The metric is by default the primary one.
    """
    metric = metric or (comparison.primary if comparison.metrics else None)
    scored = comparison.n_scored(metric) if metric else comparison.n_entries
    entries = _part_of(scored, comparison.n_entries, "entry")
    if comparison.is_sample:
        entries = f"a sample of {entries}"
    if comparison.resampled == "entry":
        return entries
    n_units = comparison.n_units(metric.name if metric else "")
    if comparison.resampled == "doc":
        return f"{entries} in {_part_of(n_units, comparison.n_documents, 'document')}"
    return f"{entries} in {counted(n_units, 'passage')}" if n_units < scored else entries


def without_a_score(names: Iterable[str], metric: MetricInfo) -> str:
    """Return a sentence that lists the systems with no score on the metric, or "" if none.

    It takes the place of table rows that would hold only dashes.
    """
    found = listed(names, most=40)
    if not found:
        return ""
    return f"Not rated: {found}." if metric.is_human else f"No {metric.title}: {found}."


def mixed_tokenizers(table: Analysis, metrics: Iterable[MetricInfo]) -> str:
    """Return a sentence if an average mixes scores that were tokenised differently, or else ""."""
    for metric in metrics:
        sets = defaultdict(list)
        for name, part in table.test_sets.items():
            if tokenizer := (part.metric(metric.name) or metric).signature.tokenizer:
                sets[tokenizer].append(table.set_title(name))
        if len(sets) > 1:
            *others, usual = sorted(sets, key=lambda tokenizer: len(sets[tokenizer]))
            uses = "; ".join(f"{other} on {listed(sets[other], 4)}" for other in others)
            return f"The average {metric.title} mixes tokenizers: {uses}; {usual} on the rest."
    return ""


def table_sample(table: Analysis) -> str:
    """Return a sentence if `--sample` left out any entries of the test sets, or else ""."""
    if not any(part.is_sample for part in table.test_sets.values()):
        return ""
    size = counted(table.settings.sample, "entry")
    return f"Scores are on a random sample of at most {size} of each test set."


def _part_of(part: int, whole: int, noun: str) -> str:
    if part == whole:
        return counted(whole, noun)
    return f"{part:,} of {counted(whole, noun)}"


def other_sizes(comparison: Comparison, metrics: Sequence[MetricInfo] = ()) -> str:
    """Return a sentence on metrics that scored more or fewer entries than the primary, or ""."""
    usual = comparison.n_scored(comparison.primary)
    others = [m for m in metrics or comparison.metrics if comparison.n_scored(m) != usual]
    sizes = listed((f"{m.title} {comparison.n_scored(m):,}" for m in others), most=6)
    return sizes and f"Entries scored by the other metrics: {sizes}."


def lower_is_better(metrics: Sequence[MetricInfo]) -> str:
    names = listed(metric.title for metric in metrics if metric.direction == "lower")
    return names and f"Lower is better on {names}."


def found_references(parts: Iterable[Comparison]) -> str:
    """Return a sentence that names the reference files found through a folder's layout, or ""."""
    file_names = (provenance.set_files[0].path.name for provenance in _from_a_layout(parts))
    names = listed(dict.fromkeys(file_names), 2)
    return names and f"References: {names}."


def reference_choice(parts: Iterable[Comparison]) -> str:
    """Return a phrase such as "against A, not B" if a folder has several references, or ""."""
    cases = {}
    for provenance in _from_a_layout(parts):
        if provenance.other_references:
            used = provenance.set_files[0].path.name
            cases[used] = listed(map(reference_name, provenance.other_references))
    return listed((f"against {used}, not {others}" for used, others in cases.items()), 2, "; ")


def _from_a_layout(parts: Iterable[Comparison]) -> list[Provenance]:
    """Return the provenances of the runs whose references came from a `references/` folder."""
    provenances = (run.provenance for part in parts for run in part.systems if run.provenance)
    return [
        provenance
        for provenance in provenances
        if provenance.set_files
        and not provenance.options.references
        and provenance.set_files[0].path.parent.name == "references"
    ]


def parameters(settings: Settings) -> str:
    draws = f"n={settings.n_bootstrap}"
    if settings.method is Method.AR:
        draws = f"trials={settings.n_trials}, {draws}"
    return f"{draws}, α={settings.alpha:g}, seed={settings.seed}"


def brief_settings(comparison: Comparison) -> str:
    """Return the test's settings in a few words, for the corner of a screen."""
    settings = comparison.settings
    if not settings.significance:
        return "not resampled"
    name = _BRIEF_METHODS.get(settings.method, settings.method)
    if comparison.has_repeats:
        name = "t-test on repeats"
    phrases = [comparison.computed_by or name, f"n={settings.draws}"]
    if settings.alpha != Settings().alpha:
        phrases.append(f"α={settings.alpha:g}")
    phrases.append(f"seed {settings.seed}")
    return " · ".join(phrases)


def median_repeats(comparison: Comparison) -> str:
    """Return a sentence that names the repeats whose entries are shown, or "" without repeats."""
    shown = listed(
        f"{run.repeats[median_repeat(comparison, index)].label} of {run.label}"
        for index, run in enumerate(comparison.systems)
        if run.repeats
    )
    return shown and f"The entries shown are those of each system's middle-scoring repeat: {shown}."


def folded(names: list[str]) -> str:
    """Return the note that lists the metrics on which two runs are equal on every entry."""
    return Message("Same on every entry (p = 1): ", joined(names, ", "))


def test_count(n_tests: int) -> str:
    return (
        f"This result has {counted(n_tests, 'test')}, and the p-values are not corrected for "
        "their number."
    )


def unknown_direction(metric: MetricInfo) -> str:
    if metric.direction:
        return ""
    return Message(
        f"mtsig does not know whether higher or lower is better on {metric.title}, so the highest "
        "score comes first. To reverse that, use ",
        Option("lower-is-better", f"{metric.name}"),
        ".",
    )


def notes(comparison: Comparison) -> list[str]:
    """Return the remarks about a comparison's metrics that are not warnings."""
    if comparison.saved_notes is not None:
        return list(comparison.saved_notes)
    found = [metric.note for metric in comparison.metrics if metric.note]
    if len(comparison.systems) > 2 and comparison.metrics and not comparison.primary.direction:
        found.append(unknown_direction(comparison.primary))
    return found + [
        f"{metric.title} gets confidence intervals but no p-value. For a p-value, use "
        f"`{metric.tested_by}`."
        for metric in comparison.metrics
        if comparison.is_tested and not metric.has_p_value
    ]


def slice_remark(part: Comparison, metric: MetricInfo) -> str:
    if part.is_unreliable(metric.name):
        return UNRELIABLE
    return f"{part.n_documents} documents" if part.has_few_documents else ""
