"""The sentences that report the gate's outcome and its reasons."""

from collections.abc import Iterator
from itertools import islice

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Gate, Outcome
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.format import (
    format_size,
    state_p,
)
from mtsig_tui.messages import Message, Option
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.report import no_verdict
from mtsig_tui.report.faults import what_broke
from mtsig_tui.report.wording import figures_of

_MOST_DETAILED_SETS = 12


def gate_verdict(result: Analysis) -> str:
    if result.shape is not Shape.TABLE:
        return f"Gate: {result.outcome.upper()} (A is the baseline, B the candidate)"
    scope = f"all {len(result.test_sets):,} test sets and on their average"
    if result.gate_on == "average":
        scope = f"the average of {len(result.test_sets):,} test sets"
    if len(result.test_sets) <= 1:
        scope = result.set_title(next(iter(result.test_sets)))
    return (
        f"Gate: {result.outcome.upper()} on "
        f"{listed(_deciding(result), _MOST_DETAILED_SETS) or scope}"
    )


def gate_details(result: Analysis) -> Iterator[str]:
    if result.shape is not Shape.TABLE:
        yield from _reasons(result.only)
        yield from _worst_test(result)
        return
    shown = _deciding(result) or {"the average": result.average}
    for name, part in islice(shown.items(), _MOST_DETAILED_SETS):
        if part and part.gate:
            is_judged = result.gate_on == "each" or part is result.average
            yield f"On {name}: {' '.join(_reasons(part) if is_judged else part.gate.obstacles)}"
        else:
            lacking = "a test set" if name == "the average" else "it"
            yield f"On {name}: the candidate lacks {lacking}."
    yield from _worst_test(result)
    yield from _tight_margins(result)


def _deciding(table: Analysis) -> dict[str, Comparison | None]:
    """Return the test sets, and the average, whose outcome is the gate's, keyed by title.

    The result is empty if the gate passed.
    """
    parts = {**table.test_sets, "the average": table.average}
    outcome = table.outcome
    if outcome is Outcome.PASS:
        return {}
    return {
        table.set_title(name): part
        for name, part in parts.items()
        if table.outcome_that_counts(part) is outcome
    }


def _reasons(comparison: Comparison) -> list[str]:
    gate = comparison.gate
    assert gate
    reasons = []
    for metric in comparison.metrics:
        outcome = str(gate.metrics[metric.name])
        if gate.obstacles and outcome == Outcome.PASS:
            outcome += " so far"
        reasons.append(f"{metric.title}: {outcome}; {_reason(comparison, gate, metric)}.")
    has_faults = any(
        m.counts_faults and gate.metrics[m.name] != Outcome.PASS for m in comparison.metrics
    )
    if gate.broken and (has_faults or gate.broken.candidate > gate.broken.baseline):
        reasons.append(what_broke(gate.broken))
    return [*reasons, *gate.obstacles]


def _worst_test(result: Analysis) -> Iterator[str]:
    """Yield a sentence on the candidate's worst test, if several tests were judged together."""
    for name, part in [*result.test_sets.items(), ("the average", result.average)]:
        gate = part and part.gate
        if not (part and gate and gate.worst and gate.n_tests > 1):
            continue
        metric = part.metric(gate.worst)
        assert metric
        test = part.test(metric.name)
        settings = part.settings
        assert test
        sides = (1, 0) if name else (0, 1)  # Δ has the same sign as in the printed table.
        evidence = f"Δ {figures_of(part, metric, *sides).delta}"
        if metric.has_p_value:
            evidence += f", {state_p(test.result.p_value, settings.alpha, settings.draws)}"
        where = f" on {result.set_title(name)}" if name else ""
        finding = "no worse"
        if gate.metrics[metric.name] is Outcome.FAIL:
            finding = "worse"
        yield (
            f"Of {counted(gate.n_tests, 'test')}, the candidate does worst on "
            f"{metric.title}{where} ({evidence}). That is {finding} than what chance alone gives "
            "as the worst of so many tests."
        )
        return


def _tight_margins(table: Analysis) -> Iterator[str]:
    """Yield advice to judge only the average, if one of several test sets missed a margin."""
    if table.gate_on == "average" or len(table.test_sets) == 1:
        return
    gates = [part.gate for part in table.test_sets.values() if part.gate]
    if any(
        outcome is not Outcome.PASS and gate.margin_of(metric) is not None
        for gate in gates
        for metric, outcome in gate.metrics.items()
    ):
        yield (
            Message(
                "Among many small test sets, some will miss a margin even if nothing has changed. "
                "Use ",
                Option("on", "average"),
                " to judge only their average.",
            )
        )


def _reason(comparison: Comparison, gate: Gate, metric: MetricInfo) -> str:
    test = comparison.test(metric.name)
    outcome = gate.metrics[metric.name]
    if test is None:
        return " and ".join(no_verdict.reasons(comparison, metric))
    decimals = comparison.decimals(metric)
    margin = gate.margin_of(metric.name)
    if comparison.is_unreliable(metric.name):
        n_units, n_entries = comparison.n_units(metric.name), comparison.n_scored(metric)
        units = counted(n_units, comparison.unit if n_units < n_entries else "entry")
        return f"only {units} scored, too few to decide"
    if margin is not None:
        drop = f"a drop larger than {margin:g}"
        return {
            Outcome.PASS: f"the interval rules out {drop}",
            Outcome.FAIL: f"the whole interval is {drop}",
            Outcome.UNDECIDED: f"the interval neither shows nor rules out {drop}",
        }[outcome]
    if test.result.winner == "A" and outcome is Outcome.PASS:
        return (
            f"the candidate is worse by {format_size(test.result.delta, decimals)}, but among "
            f"{counted(gate.n_tests, 'test')} chance alone often makes one look as bad"
        )
    if test.result.winner:
        change = "worse" if outcome is Outcome.FAIL else "better"
        return (
            f"the candidate is {'significantly' if metric.has_p_value else 'clearly'} {change}, by "
            f"{format_size(test.result.delta, decimals)}"
        )
    if metric.counts_faults:
        return "the candidate has no more broken outputs than chance can explain"
    if test.detectable_delta is None:
        return "no significant drop, and Δ never varies across resamples"
    detectable = format_size(test.detectable_delta, decimals)
    return f"there is no significant drop, but a drop smaller than {detectable} is often missed"
