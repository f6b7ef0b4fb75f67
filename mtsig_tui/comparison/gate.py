"""May the candidate ship? It is run B; the baseline is run A."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mtsig_tui.comparison.engine import pair_and_measure
from mtsig_tui.comparison.inferring import infer
from mtsig_tui.comparison.input_notices import WORD_BIGRAMS
from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.comparison.measuring import count
from mtsig_tui.comparison.obstacles import obstacles
from mtsig_tui.comparison.progress import Steps, finish
from mtsig_tui.comparison.result import Comparison, Gate, Notice, Outcome
from mtsig_tui.comparison.selection import WHICH_CHRF, require_name, select_metrics
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.tabulating import tabulate
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError, naming
from mtsig_tui.metrics import names
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import listed
from mtsig_tui.runs.model import Run
from mtsig_tui.runs.pairing import Pairing
from mtsig_tui.runs.plan import Plan
from mtsig_tui.stats.methods import TIE


@dataclass(frozen=True)
class Margins:
    """The drop that may be tolerated: on any metric, and on some by name."""

    general: float | None = None
    by_metric: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for margin in (self.general or 0, *self.by_metric.values()):
            if not 0 <= margin < math.inf:
                raise InputError(f"--margin must be 0 or more, not {margin!r}")


def run_gate(
    runs: Sequence[Run], settings: Settings, margins: Margins, workspace: Workspace
) -> Steps[Comparison]:
    """`runs` are the baseline's repeats, and then the candidate's."""
    why_this_metric: list[Notice] = []
    if not settings.metrics:  # Which metric is primary depends on what there is to score.
        _, scored = yield from pair_and_measure(runs, settings, workspace)
        settings, why_this_metric = _on_primary(settings, scored)
    pairing, measurements = yield from pair_and_measure(
        runs, _judging(settings, margins), workspace
    )
    comparison = (yield from infer(measurements, workspace.memory)).comparison
    more_faults = yield from _more_faults(pairing, measurements, workspace)
    comparison = replace(comparison, notices=(*more_faults, *why_this_metric, *comparison.notices))
    return decided(comparison, margins, obstacles(pairing, measurements))


def gate_table(
    plan: Plan, settings: Settings, margins: Margins, workspace: Workspace
) -> Steps[MainTable]:
    """Each test set and the average are judged alike. The plan's first system is the baseline."""
    why_this_metric: list[Notice] = []
    if not settings.metrics:
        scored = yield from tabulate(plan, replace(settings, significance=False), workspace)
        settings, why_this_metric = _on_primary(settings, scored)
    found: dict[str, tuple[str, ...]] = {}
    more_faults: list[Notice] = []

    def inspect(name: str, pairing: Pairing, measurements: Measurements) -> None:
        if len(pairing.systems) == 2:
            found[name] = obstacles(pairing, measurements)
            notices = finish(_more_faults(pairing, measurements, workspace))
            more_faults.extend(replace(n, message=f"{name}: {n.message}") for n in notices)

    table = yield from tabulate(plan, _judging(settings, margins), workspace, inspect)
    judged = {}
    for name, set_obstacles in found.items():
        with naming(name):
            judged[name] = decided(table.test_sets[name], margins, set_obstacles)
    average = table.average
    return replace(
        table,
        test_sets={**table.test_sets, **judged},
        average=decided(average, margins, ()) if average and len(average.runs) == 2 else average,
        notices=(*more_faults, *why_this_metric, *table.notices),
    )


def _on_primary(
    settings: Settings, scored: Measurements | MainTable
) -> tuple[Settings, list[Notice]]:
    """With the notice that says why, if that is not the usual metric."""
    why = [notice for notice in scored.notices if notice.code == WORD_BIGRAMS]
    return replace(settings, metrics=(scored.primary.name,)), why


def _more_faults(
    pairing: Pairing, measurements: Measurements, workspace: Workspace
) -> Steps[list[Notice]]:
    """Broken outputs can hide behind a good score, so they are looked for unasked."""
    if names.FAULT_RATE in measurements.samples or not pairing.has_text:
        return []
    selection = select_metrics(pairing, replace(measurements.settings, metrics=(names.FAULT_RATE,)))
    metric = selection.metrics[0].info
    sample = (yield from count(selection, workspace))[metric.name]
    if not sample.is_scored:
        return []
    test = (yield from infer(measurements.instead({metric: sample}))).comparison.test(metric.name)
    if test is None or test.result.winner != "A":
        return []
    before, after = (sample.totals[list(runs), 0].mean() for runs in pairing.systems)
    message = (
        f"The candidate has significantly more broken outputs than the baseline: {after:,.0f} "
        f"against {before:,.0f}. Add --metric fault_rate to gate on them; `mtsig significance "
        "--why` lists them."
    )
    return [Notice("more_faults", message)]


def _judging(settings: Settings, margins: Margins) -> Settings:
    """A metric that has a margin of its own is judged too."""
    if "chrf" in map(str.lower, margins.by_metric):
        raise InputError(f"--margin: unknown 'chrf'{WHICH_CHRF}")
    return replace(settings, metrics=(*settings.metrics, *margins.by_metric))


def decided(comparison: Comparison, margins: Margins, obstacles: tuple[str, ...]) -> Comparison:
    if missing := [name for name in comparison.settings.metrics if name not in comparison.scores]:
        raise InputError(
            f"cannot gate on {listed(missing)}: one of the runs, or both, has nothing to score"
        )
    by_metric = {
        require_name(name, list(comparison.scores), "margin"): margin
        for name, margin in margins.by_metric.items()
    }
    gate = Gate(margins.general, {}, obstacles, by_metric)
    outcomes = {m.name: _outcome(comparison, m, gate.margin_of(m.name)) for m in comparison.metrics}
    return replace(comparison, gate=replace(gate, metrics=outcomes))


def _outcome(comparison: Comparison, metric: MetricInfo, margin: float | None) -> Outcome:
    test = comparison.test(metric.name)
    if test is None:
        raise InputError(f"cannot gate on {metric.name}: it has no p-value")
    if metric.direction is None:
        raise InputError(
            f"cannot gate on {metric.name}: its direction is unknown; add "
            f"--higher-is-better {metric.name} or --lower-is-better {metric.name}"
        )
    if comparison.is_unreliable(metric.name):
        return Outcome.UNDECIDED
    result = test.result
    if margin is None:
        return Outcome.FAIL if result.winner == "A" else Outcome.PASS
    least_drop, most_drop = sorted(metric.sign * end for end in (result.ci_lower, result.ci_upper))
    if most_drop <= margin + TIE:
        return Outcome.PASS
    return Outcome.FAIL if least_drop > margin + TIE else Outcome.UNDECIDED
