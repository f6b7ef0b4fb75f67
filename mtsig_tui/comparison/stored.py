"""Checking the scores that a report stores against the recomputed ones."""

from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.comparison.selection import Selection
from mtsig_tui.figures import decimals_for, format_score
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import listed
from mtsig_tui.runs.model import Run, is_blank


def stored_score_gaps(selection: Selection, measurements: Measurements) -> str:
    pairing, cases = selection.setup.pairing, []
    for index, (label, run) in enumerate(zip(pairing.labels, pairing.runs, strict=True)):
        for metric in selection.metrics if pairing.original_sizes[index] == len(pairing) else ():
            info, stored = metric.info, run.stored.scores.get(metric.info.name)
            if stored is None or info.name not in measurements.samples or info.reads is not None:
                continue
            scores = measurements.samples[info.name].observed.tolist()
            if not is_rounding_of(stored, scores[index], info):
                # One decimal more than usual: the gap may lie in the stored value's last place.
                decimals = decimals_for(info.is_rate, scores) + 1
                was, now = (format_score(value, decimals) for value in (stored, scores[index]))
                reason = metric.why_differs(selection.setup, run.stored) or _why_differs(run)
                cases.append(f"{label} stores {info.title} {was}, recomputed {now} ({reason})")
    found = listed(cases, 2, "; ")
    return found and f"A report's own score differs: {found}. Report the recomputed one."


def is_rounding_of(stored: float, score: float, metric: MetricInfo) -> bool:
    """Reports round rates to four decimals and other scores to two."""
    return abs(stored - score) <= (0.5e-4 if metric.is_rate else 0.5e-2) + 1e-9


def _why_differs(run: Run) -> str:
    entries = run.entries
    has_blanks = any(map(is_blank, entries.outputs or ())) or () in (entries.references or ())
    if entries.n_errors or has_blanks:
        return "it treats errored or blank entries differently"
    return "its entries or settings have changed since it was scored"
