"""Broken outputs in words, for the verdict, the gate and the app."""

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import BrokenOutputs
from mtsig_tui.analysis.results.systems import COMMONLY_BROKEN, System
from mtsig_tui.phrases import counted, listed

_DESCRIPTIONS = {
    "blank": "a blank output",
    "copied": "a copy of the source",
    "repeats": "text that repeats itself",
    "wrong_language": "the wrong language",
    "too_short": "an output that is far too short",
    "too_long": "an output that is far too long",
    "script": "another script than that of the references ({})",
    "markup": "a lost or altered placeholder, tag or link, such as {}",
    "numbers": "a missing number, such as {}",
}


def described_fault(kind: str, detail: str) -> str:
    return _DESCRIPTIONS.get(kind, kind).format(detail)


def plain_cause(comparison: Comparison) -> str:
    """Return a sentence on the systems with far more broken outputs than the others, or ""."""
    counts = [system.broken.count if system.broken else 0 for system in comparison.systems]
    threshold = max(COMMONLY_BROKEN * comparison.n_entries, 2 * min(counts), 2)
    broken = [
        system for system, n in zip(comparison.systems, counts, strict=True) if n >= threshold
    ]
    if len(broken) == 1:
        return _broken_system(broken[0], comparison.n_entries)
    names = listed(system.label for system in broken)
    return names and f"A fifth or more of the outputs of {names} are broken."


def _broken_system(system: System, n_entries: int) -> str:
    assert system.broken
    fault = described_fault(system.broken.kind, system.broken.detail)
    return (
        f"Of the {n_entries:,} outputs of {system.label}, at least {system.broken.count:,} are "
        f"broken: the commonest fault is {fault}."
    )


def what_broke(broken: BrokenOutputs) -> str:
    """Return the gate's explanation of a candidate's broken outputs, with one example."""
    return (
        f"The candidate has {counted(broken.candidate, 'broken output')}, and the baseline has "
        f"{broken.baseline:,}. The commonest new fault is "
        f"{described_fault(broken.kind, broken.detail)}. For example, the candidate's output for "
        f"entry {broken.entry_id} is “{broken.output}”."
    )
