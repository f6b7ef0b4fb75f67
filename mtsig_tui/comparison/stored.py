"""Checking the scores that a report stores against the recomputed ones."""

from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.figures import decimals_for, format_score
from mtsig_tui.metrics import names
from mtsig_tui.metrics.base import Setup
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.metrics.scripts import default_tokenizer
from mtsig_tui.phrases import listed
from mtsig_tui.runs.model import Run, is_blank


def stored_score_gaps(setup: Setup, measurements: Measurements) -> str:
    pairing, cases = setup.pairing, []
    for index, (label, run) in enumerate(zip(pairing.labels, pairing.runs, strict=True)):
        if pairing.original_sizes[index] != len(pairing):
            continue
        for metric in measurements.metrics:
            scores = measurements.samples[metric.name].observed.tolist()
            stored, score = run.stored.scores.get(metric.name), scores[index]
            if stored is None or is_rounding_of(stored, score, metric):
                continue
            # One decimal more than usual: the gap may lie in the stored value's last place.
            decimals = decimals_for(metric.is_rate, scores) + 1
            was, now = (format_score(value, decimals) for value in (stored, score))
            reason = _reason_for_gap(run, metric, setup)
            cases.append(f"{label} stores {metric.name} {was}, recomputed {now} ({reason})")
    found = listed(cases, 2, "; ")
    return found and f"A report's own score differs: {found}. Report the recomputed one."


def is_rounding_of(stored: float, score: float, metric: MetricInfo) -> bool:
    """Reports round rates to four decimals and other scores to two."""
    return abs(stored - score) <= (0.5e-4 if metric.is_rate else 0.5e-2) + 1e-9


def _reason_for_gap(run: Run, metric: MetricInfo, setup: Setup) -> str:
    entries, stored_tokenizer = run.entries, run.stored.tokenize or "13a"
    tokenizer = setup.tokenize or default_tokenizer(setup.script)
    if metric.name == names.BLEU and tokenizer != stored_tokenizer:
        return f"it tokenised with {stored_tokenizer}, not {tokenizer}"
    if not metric.is_rate and setup.lowercase != run.stored.lowercase:
        return "one of the two ignores case"
    has_blanks = any(map(is_blank, entries.outputs or ())) or () in (entries.references or ())
    if entries.n_errors or has_blanks:
        return "it treats errored or blank entries differently"
    return "its entries or settings have changed since it was scored"
