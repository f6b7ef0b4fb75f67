"""Summing up a system's broken outputs, for the verdict and for the gate."""

from collections import Counter
from collections.abc import Generator, Sequence

from mtsig_tui.analysis.results.systems import COMMONLY_BROKEN, Breakage, System
from mtsig_tui.data.align import Pairing
from mtsig_tui.metrics.faults import Fault, Faults
from mtsig_tui.records import replace


def with_breakage(
    systems: Sequence[System], pairing: Pairing, faults: Faults
) -> Generator[int, None, tuple[System, ...]]:
    """Return the systems, with `broken` set where a tenth or more of the outputs are broken.

    While it searches a run, it yields how many of that run's outputs it has seen.
    """
    if not faults.can_be_found:
        return tuple(systems)
    noted = []
    for system, runs in zip(systems, pairing.systems, strict=True):
        broken = []
        if not system.flaw:  # A flawed text gets no verdict, and its warning says why.
            for run in runs:
                broken += yield from faults.if_common(run, COMMONLY_BROKEN)
        count = round(len(broken) / len(runs))
        if count >= max(COMMONLY_BROKEN / 2 * len(pairing), 1):
            system = replace(system, broken=Breakage(count, *commonest(broken)))
        noted.append(system)
    return tuple(noted)


def commonest(outputs: Sequence[Sequence[Fault]]) -> Fault:
    """Return the commonest kind of fault in the outputs, with that kind's commonest detail."""
    faults = [fault for output in outputs for fault in output]
    kinds = Counter(fault.kind for fault in faults)
    kind = max(sorted(kinds), key=kinds.__getitem__)
    details = Counter(fault.detail for fault in faults if fault.kind == kind)
    return Fault(kind, max(sorted(details), key=details.__getitem__))
