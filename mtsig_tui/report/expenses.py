"""A system's costs as text. The app's first screen uses this module, so it must not load NumPy."""

from mtsig_tui.analysis.results.systems import System
from mtsig_tui.data.scores import COST, LATENCY

_TITLES = {COST: "Cost", LATENCY: "Latency"}


def expense_cells(system: System) -> dict[str, str]:
    """Return each of the system's costs as text, keyed by its heading."""
    return {_TITLES.get(field, field): amount_of(system, field) for field, _ in system.expenses}


def amount_of(system: System, field: str) -> str:
    """Return one of the system's costs as text: the mean per entry for latency, else the total."""
    total = dict(system.expenses)[field]
    if field == LATENCY:
        return f"{total / system.n_entries:.2f} s"
    if field == COST:
        return f"${total:,.2f}" if total >= 1 else f"${total:.4f}"
    return f"{total:,.0f}" if abs(total) >= 1000 else f"{total:.4g}"
