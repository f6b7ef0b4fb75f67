"""What the runs cost, and the cheapest that is not significantly worse than the best."""

import math
from collections.abc import Sequence
from statistics import fmean

from mtsig_tui.analysis.questions.choice import shortlist
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.systems import System
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Run
from mtsig_tui.data.scores import COST, LATENCY
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.phrases import field_called, quoted
from mtsig_tui.records import replace


def with_expenses(
    systems: Sequence[System], pairing: Pairing, named: str | None
) -> tuple[System, ...]:
    """Return the systems with their totals of the column `named`, or else of cost and latency.

    A total is kept only if every run has it. A system with repeats gets their mean.
    """
    totals = {}
    for field in [named] if named else [COST, LATENCY]:
        by_run = [_total(run, field, pairing) for run in pairing.runs]
        if not any(map(math.isnan, by_run)):
            totals[field] = by_run
        elif named:
            raise InputError(
                Option("cost"),
                f": some entries have no number in the column {quoted(named)}. Fill them in, or "
                "name another column",
            )
    costed = []
    for system, rows in zip(systems, pairing.systems, strict=True):
        expenses = []
        for field, by_run in totals.items():
            mean = fmean(by_run[row] for row in rows)
            expenses.append((field, mean))
        costed.append(replace(system, expenses=tuple(expenses)))
    return tuple(costed)


def _total(run: Run, field: str, pairing: Pairing) -> float:
    scores = run.entries.scores
    column = scores.get(field_called(field, scores) or field)
    if column is not None:
        return math.fsum(column.values)
    is_of_equal_work = len(set(pairing.original_sizes)) == 1
    return run.expenses.get(field, math.nan) if is_of_equal_work else math.nan


def best_and_cheapest(comparison: Comparison) -> tuple[int, int] | None:
    """Return the best system and a cheaper one that is not significantly worse, if there is one."""
    found = shortlist(comparison, comparison.primary) if comparison.systems[0].expenses else None
    if not found or found.cheapest is None or found.cheapest == found.best:
        return None
    return found.best, found.cheapest
