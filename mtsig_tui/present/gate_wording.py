"""What the gate decided, and why."""

from collections.abc import Iterator
from itertools import islice

from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.comparison.result import Comparison, Gate, Outcome
from mtsig_tui.figures import format_share, format_size
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.stats.methods import Method

_MOST_DETAILED_SETS = 12


def verdict(gate: Gate) -> str:
    return f"Gate: {gate.outcome.upper()} (A is the baseline, B the candidate)"


def details(comparison: Comparison, gate: Gate) -> list[str]:
    reasons = [
        f"{metric.title}: {gate.metrics[metric.name]}; {_reason(comparison, gate, metric)}."
        for metric in comparison.metrics
    ]
    return [*reasons, *gate.obstacles]


def deciding(table: MainTable) -> dict[str, Comparison | None]:
    """The test sets, and the average, that kept the gate from passing and had its outcome."""
    parts = {**table.test_sets, "the average": table.average}
    outcome = table.outcome
    return {
        n: part for n, part in parts.items() if table.say_of(part) is outcome is not Outcome.PASS
    }


def table_verdict(table: MainTable) -> str:
    every = f"all {len(table.test_sets):,} test sets and on their average"
    if table.gate_on == "average":
        every = f"the average of {len(table.test_sets):,} test sets"
    every = every if len(table.test_sets) > 1 else next(iter(table.test_sets))
    where = listed(deciding(table), _MOST_DETAILED_SETS) or every
    return f"Gate: {table.outcome.upper()} on {where}"


def table_details(table: MainTable) -> Iterator[str]:
    shown = deciding(table) or {"the average": table.average}
    for name, part in islice(shown.items(), _MOST_DETAILED_SETS):
        if part and part.gate:
            is_judged = table.gate_on == "each" or part is table.average
            reasons = details(part, part.gate) if is_judged else part.gate.obstacles
            yield f"On {name}: {' '.join(reasons)}"
        else:
            yield (
                f"On {name}: the candidate lacks "
                f"{'it' if name in table.test_sets else 'a test set'}."
            )
    gates = [part.gate for part in table.parts if part.gate]
    if table.gate_on == "average" or len(table.test_sets) == 1:
        return
    remedy = "--on average tests only their average."
    if count := sum(gate.margin_of(metric) is None for gate in gates for metric in gate.metrics):
        settings = table.settings
        is_two_sided = settings.method in (Method.BOOTSTRAP, Method.AR)
        chance = 1 - (1 - settings.alpha / (2 if is_two_sided else 1)) ** count
        yield (
            f"Of {counted(count, 'test')} without a margin, one would fail by chance up to about "
            f"{format_share(chance)} of the time if nothing had changed; {remedy}"
        )
    elif table.outcome is not Outcome.PASS:
        yield f"Some of many small test sets miss a margin even if nothing has changed; {remedy}"


def _reason(comparison: Comparison, gate: Gate, metric: MetricInfo) -> str:
    test, outcome = comparison.test(metric.name), gate.metrics[metric.name]
    assert test is not None
    decimals, margin = comparison.decimals(metric), gate.margin_of(metric.name)
    if comparison.is_unreliable(metric.name):
        units = counted(comparison.scored_units[metric.name], comparison.settings.unit)
        return f"only {units} scored, too few to decide"
    if margin is not None:
        drop = f"a drop larger than {margin:g}"
        return {
            Outcome.PASS: f"the interval rules out {drop}",
            Outcome.FAIL: f"the whole interval is {drop}",
            Outcome.UNDECIDED: f"the interval neither shows nor rules out {drop}",
        }[outcome]
    if test.result.winner:
        change = "worse" if outcome is Outcome.FAIL else "better"
        return (
            f"the candidate is significantly {change}, by "
            f"{format_size(test.result.delta, decimals)}"
        )
    if test.detectable_delta is None:
        return "no significant drop, and Δ never varies across resamples"
    unseen = format_size(test.detectable_delta, decimals)
    return f"no significant drop, though one of up to {unseen} could have gone unseen"
