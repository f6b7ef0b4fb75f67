"""The sentence and the table that report what each system costs."""

from mtsig_tui.analysis.questions.cost import best_and_cheapest
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.data.scores import LATENCY
from mtsig_tui.format import format_share, format_size
from mtsig_tui.report import verdicts, wording
from mtsig_tui.report.expenses import amount_of, expense_cells
from mtsig_tui.report.layout import Row, Table, cells


def cheaper_choice(comparison: Comparison) -> str:
    """Return a sentence on a cheaper system that is not significantly worse than the best.

    Return "" if there is no such system.
    """
    if not (found := best_and_cheapest(comparison)):
        return ""
    best, cheapest = (comparison.systems[run] for run in found)
    field, most = best.expenses[0]
    _, least = cheapest.expenses[0]
    metric = comparison.primary
    test = comparison.test(metric.name, *found)
    assert test
    drop = max(metric.sign * end for end in (test.result.ci_lower, test.result.ci_upper))
    saving = f"costs {format_share(1 - least / most)} less" if most > 0 else "costs less"
    if field == LATENCY:
        saving = f"takes {format_share(1 - least / most)} less time"
    return (
        f"{cheapest.label} {saving} than {best.label} ({amount_of(cheapest, field)} against "
        f"{amount_of(best, field)}) and is not {verdicts.surely(metric)} worse; the "
        f"{wording.confidence(comparison)} allows a drop of up to "
        f"{format_size(drop, comparison.decimals(metric))} {metric.title}."
    )


def costs_table(comparison: Comparison) -> Table:
    metric = comparison.primary
    rows = [
        Row(
            cells(
                system.label,
                wording.score_text(comparison, metric, run),
                *expense_cells(system).values(),
            )
        )
        for run, system in enumerate(comparison.systems)
    ]
    costs = list(expense_cells(comparison.systems[0]))
    return Table(
        "What each system costs", ["System", metric.title, *costs], "lr" + "r" * len(costs), rows
    )
