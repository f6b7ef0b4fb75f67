"""Checking the scores that a report stores against the recomputed ones."""

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.comparison.selection import Selection
from mtsig_tui.figures import format_score
from mtsig_tui.metrics import names
from mtsig_tui.phrases import listed
from mtsig_tui.runs.model import Run, is_blank
from mtsig_tui.runs.pairing import Pairing


def stored_score_gaps(pairing: Pairing, selection: Selection, comparison: Comparison) -> str:
    cases = []
    for index, (label, run) in enumerate(zip(pairing.labels, pairing.runs, strict=True)):
        if pairing.original_sizes[index] != len(pairing):
            continue
        for metric in comparison.metrics:
            stored, score = (
                run.stored.scores.get(metric.name),
                comparison.scores[metric.name][index],
            )
            if stored is None or is_rounding_of(stored, score, metric):
                continue
            # One decimal more than usual: the gap may lie in the stored value's last place.
            was, now = (format_score(x, comparison.decimals(metric) + 1) for x in (stored, score))
            reason = _reason_for_gap(run, metric, selection.tokenizer, comparison)
            cases.append(f"{label} stores {metric.name} {was}, recomputed {now} ({reason})")
    found = listed(cases, 2, "; ")
    return found and f"A report's own score differs: {found}. Report the recomputed one."


def is_rounding_of(stored: float, score: float, metric: names.MetricInfo) -> bool:
    """Reports round rates to four decimals and other scores to two."""
    return abs(stored - score) <= (0.5e-4 if metric.is_rate else 0.5e-2) + 1e-9


def _reason_for_gap(
    run: Run, metric: names.MetricInfo, tokenizer: str | None, comparison: Comparison
) -> str:
    entries, stored_tokenizer = run.entries, run.stored.tokenize or "13a"
    if metric.name == names.BLEU and tokenizer != stored_tokenizer:
        return f"it tokenised with {stored_tokenizer}, not {tokenizer}"
    if not metric.is_rate and comparison.settings.lowercase != run.stored.lowercase:
        return "one of the two ignores case"
    has_blanks = any(map(is_blank, entries.outputs or ())) or () in (entries.references or ())
    if entries.n_errors or has_blanks:
        return "it treats errored or blank entries differently"
    return "its entries or settings have changed since it was scored"
