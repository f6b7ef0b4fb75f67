"""Why some pairs get no verdict, worded once for verdicts, captions and refusals."""

from collections.abc import Sequence

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.analysis.results.withholding import Cause
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import listed

_REASONS = {
    Cause.MISALIGNED: "{outputs} are not aligned with the references",
    Cause.UNPROCESSED: "{outputs} contain stray text, such as special tokens",
    Cause.UNICODE_FORMS: "{outputs} are in another Unicode form than the references",
    Cause.SIGNATURES_DIFFER: "the scores come from different models, prompts or functions",
    Cause.COMET_MODELS: "the scores come from different models",
    Cause.UNSCORED: "too many entries got no score",
}


def reasons(comparison: Comparison, metric: MetricInfo) -> list[str]:
    """Return the reasons why pairs get no verdict on the metric, as clauses to end a sentence."""
    found = []
    for cause in dict.fromkeys(comparison.withheld.get(metric.name, {}).values()):
        flawed = listed(system.label for system in comparison.systems if system.flaw is cause)
        outputs = f"the outputs of {flawed}" if flawed else "some outputs"
        if cause is Cause.UNPROCESSED and all(system.flaw for system in comparison.systems):
            outputs = "the references, or all the outputs,"
        found.append(_REASONS[cause].format(outputs=outputs))
    return found


def on_metric(comparison: Comparison, metric: MetricInfo) -> str:
    """Return sentences on why pairs get no verdict on the metric, or "" if all have one."""
    return on_result(Analysis.of(comparison), [metric])


def on_result(result: Analysis, metrics: Sequence[MetricInfo]) -> str:
    """Return a sentence for each reason why pairs get no verdict, or "" if all have one.

    Each sentence names the metrics and the test sets that the reason applies to.
    """
    titles: dict[str, dict[str, None]] = {}
    places: dict[str, dict[str, None]] = {}
    is_partly = False
    for name, part in result.test_sets.items():
        for metric in metrics:
            for reason in reasons(part, metric):
                titles.setdefault(reason, {})[metric.title] = None
                places.setdefault(reason, {})[result.set_title(name)] = None
                is_partly |= not all(part.why_withheld(metric.name, *p) for p in part.shown_pairs)
    opening = "Some pairs get no verdict" if is_partly else "No verdict"
    sentences = []
    for reason in titles:
        where = ""
        if any(places[reason]):
            where = f" for {listed(places[reason])}"
            if result.has_average and result.average and result.average.withheld:
                where += " or the average"
        sentences.append(f"{opening} on {listed(titles[reason])}{where}, as {reason}.")
    return " ".join(sentences)
