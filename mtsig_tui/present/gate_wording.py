"""What the gate decided, and why."""

from collections.abc import Iterator
from itertools import islice

from mtsig_tui.comparison.result import Comparison, Gate, Outcome, Result
from mtsig_tui.figures import format_share, format_size
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.stats.methods import Method

_MOST_DETAILED_SETS = 12


def verdict(result: Result) -> str:
    if not result.is_table:
        return f"Gate: {result.outcome.upper()} (A is the baseline, B the candidate)"
    every = f"all {len(result.test_sets):,} test sets and on their average"
    if result.gate_on == "average":
        every = f"the average of {len(result.test_sets):,} test sets"
    every = every if len(result.test_sets) > 1 else next(iter(result.test_sets))
    return (
        f"Gate: {result.outcome.upper()} on "
        f"{listed(_deciding(result), _MOST_DETAILED_SETS) or every}"
    )


def details(result: Result) -> Iterator[str]:
    if not result.is_table:
        yield from _reasons(result.lead)
        return
    shown = _deciding(result) or {"the average": result.average}
    for name, part in islice(shown.items(), _MOST_DETAILED_SETS):
        if part and part.gate:
            is_judged = result.gate_on == "each" or part is result.average
            yield f"On {name}: {' '.join(_reasons(part) if is_judged else part.gate.obstacles)}"
        else:
            lacking = "it" if name in result.test_sets else "a test set"
            yield f"On {name}: the candidate lacks {lacking}."
    yield from _chance(result)


def _deciding(table: Result) -> dict[str, Comparison | None]:
    """The test sets, and the average, that kept the gate from passing and had its outcome."""
    parts, outcome = {**table.test_sets, "the average": table.average}, table.outcome
    return {
        n: part for n, part in parts.items() if table.say_of(part) is outcome is not Outcome.PASS
    }


def _reasons(comparison: Comparison) -> list[str]:
    gate = comparison.gate
    assert gate
    # What would have passed has not, if there is an obstacle.
    outcomes = {m: gate.metrics[m.name] for m in comparison.metrics}
    reasons = [
        f"{metric.title}: {outcome}{' so far' * bool(gate.obstacles and outcome is Outcome.PASS)}; "
        f"{_reason(comparison, gate, metric)}."
        for metric, outcome in outcomes.items()
    ]
    return [*reasons, *gate.obstacles]


def _chance(table: Result) -> Iterator[str]:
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
            f"the candidate is {'significantly' if metric.has_p_value else 'clearly'} {change}, by "
            f"{format_size(test.result.delta, decimals)}"
        )
    if test.detectable_delta is None:
        return "no significant drop, and Δ never varies across resamples"
    unseen = format_size(test.detectable_delta, decimals)
    return f"no significant drop, though one of up to {unseen} could have gone unseen"
