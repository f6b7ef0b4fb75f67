"""May the candidate ship? It is system B; the baseline is system A."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.analysis.experiment import Experiment, Review
from mtsig_tui.analysis.input_warnings import COLLAPSED, error_marks
from mtsig_tui.analysis.progress import Steps
from mtsig_tui.analysis.result import Comparison, Gate, Outcome, Result, ResultWarning
from mtsig_tui.analysis.selection import WHICH_CHRF, TestSetStats, require_name
from mtsig_tui.analysis.settings import Settings
from mtsig_tui.analysis.test import run_tests
from mtsig_tui.analysis.test_set import TestSet
from mtsig_tui.analysis.text_warnings import MISALIGNED
from mtsig_tui.analysis.workspace import Workspace
from mtsig_tui.data.align import Pairing
from mtsig_tui.errors import InputError
from mtsig_tui.metrics.chrf import WORD_BIGRAMS
from mtsig_tui.metrics.registry import FAULT_RATE, MetricInfo, kind_of
from mtsig_tui.phrases import counted, listed, require_known
from mtsig_tui.stats.methods import TIE

_BROKEN_INPUT = {
    MISALIGNED: "Some outputs do not line up with their references.",
    COLLAPSED: "A repeat has collapsed, so the interval is too wide to show a drop.",
}


@dataclass(frozen=True)
class Rule:
    """The drop that may be tolerated, on any metric and on some by name, and what decides."""

    margin: float | None = None
    margins: Mapping[str, float] = field(default_factory=dict)
    on: str = "each"

    def __post_init__(self) -> None:
        require_known(self.on, ["each", "average"], "--on")
        for margin in (self.margin or 0, *self.margins.values()):
            if not (isinstance(margin, int | float) and 0 <= margin < math.inf):
                raise InputError(f"--margin must be 0 or more, not {margin!r}")
        if "chrf" in map(str.lower, self.margins):
            raise InputError(f"--margin: unknown 'chrf'{WHICH_CHRF}")


def run_gate(
    experiment: Experiment, settings: Settings, review: Review | None = None, *, rule: Rule
) -> Steps[Result]:
    """Each test set, and their average, is judged alike."""
    warnings: list[ResultWarning] = []
    if not settings.metrics:  # Which metric is primary depends on what there is to score.
        usual = yield from experiment.usual_stats(settings)
        settings = replace(settings, metrics=(usual.primary.name,))
        warnings += [warning for warning in usual.warnings if warning.code == WORD_BIGRAMS]
        people = (m.title for m in usual.metrics if m.is_human and m != usual.primary)
        if unheard := listed(
            title for title in people if title.lower() not in map(str.lower, rule.margins)
        ):
            message = f"People's scores ({unheard}) are not judged unless --metric names them."
            warnings.append(ResultWarning("people_not_judged", message))

    def judged(
        name: str, test_set: TestSet, stats: TestSetStats, comparison: Comparison
    ) -> Steps[Comparison]:
        if review:
            comparison = yield from review(name, test_set, stats, comparison)
        if len(comparison.systems) < 2:
            return comparison
        if faults := (yield from _more_faults(test_set, stats, experiment.workspace)):
            warnings.append(ResultWarning("more_faults", f"{name}: {faults}" if name else faults))
        return decided(comparison, rule, _blockers(test_set.pairing, stats))

    # A metric that has a margin of its own is judged too.
    settings = replace(settings, metrics=(*settings.metrics, *rule.margins))
    result = yield from experiment.test(settings, judged)
    if result.average and len(result.average.systems) == 2:
        result = replace(result, average=decided(result.average, rule, ()))
    if unjudged := listed(experiment.plan.unjudged, 12):
        message = f"Not judged, as the baseline lacks them: {unjudged}. Add its runs."
        warnings.insert(0, ResultWarning("sets_not_judged", message))
    return replace(result, gate_on=rule.on if result.is_table else "each").warned(*warnings)


def decided(comparison: Comparison, rule: Rule, obstacles: tuple[str, ...]) -> Comparison:
    if missing := [name for name in comparison.settings.metrics if name not in comparison.scores]:
        raise InputError(
            f"cannot gate on {listed(kind_of(name).title for name in missing)}: one of the runs, "
            "or both, has nothing to score"
        )
    margins = {
        require_name(name, list(comparison.scores), "margin"): margin
        for name, margin in rule.margins.items()
    }
    gate = Gate(rule.margin, {}, obstacles, margins)
    outcomes = {m.name: _outcome(comparison, m, gate.margin_of(m.name)) for m in comparison.metrics}
    return replace(comparison, gate=replace(gate, metrics=outcomes))


def _outcome(comparison: Comparison, metric: MetricInfo, margin: float | None) -> Outcome:
    test = comparison.test(metric.name)
    if metric.is_withheld:
        return Outcome.UNDECIDED
    if test is None:
        raise InputError(f"cannot gate on {metric.title}: no resample has anything to score")
    if metric.direction is None:
        raise InputError(
            f"cannot gate on {metric.title}: its direction is unknown; add "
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


def _blockers(pairing: Pairing, stats: TestSetStats) -> tuple[str, ...]:
    """Ways in which a candidate could look good by not answering the hard entries."""
    baseline, candidate = pairing.systems

    def only_in_candidate(marks: NDArray[np.bool_]) -> int:
        return int((marks[candidate].any(axis=0) & ~marks[baseline].any(axis=0)).sum())

    found = []
    if lacking := set.intersection(*(set(pairing.unshared[run]) for run in baseline)):
        found.append(f"The candidate lacks {counted(len(lacking), 'entry')} that the baseline has.")
    if pairing.mismatched:
        found.append(f"The reference differs on {counted(len(pairing.mismatched), 'entry')}.")
    if errored := only_in_candidate(error_marks(pairing)):
        found.append(
            f"The candidate errored on {counted(errored, 'entry')} on which the baseline did not."
        )
    sources = pairing.sources or ("",) * len(pairing)
    outputs = (run.entries.outputs or ["?"] * len(pairing) for run in pairing.runs)
    idle = [
        [out.strip() in ("", source.strip()) for out, source in zip(own, sources, strict=True)]
        for own in outputs
    ]
    if 2 * (n_idle := only_in_candidate(np.array(idle))) > len(pairing):
        found.append(f"The candidate left {counted(n_idle, 'entry')} blank or untranslated.")
    found += [
        f"The candidate lacks {counted(lost, 'value')} of {metric.title} that the baseline has."
        for metric, gaps in stats.gaps.items()
        if (lost := only_in_candidate(gaps))
    ]
    codes = [warning.code for warning in stats.warnings]
    return (*found, *(skip_reason for code, skip_reason in _BROKEN_INPUT.items() if code in codes))


def _more_faults(test_set: TestSet, stats: TestSetStats, workspace: Workspace) -> Steps[str]:
    """Broken outputs can hide behind a good score, so they are looked for unasked."""
    if FAULT_RATE in stats.samples or not test_set.pairing.has_text:
        return ""
    selection = test_set.select(FAULT_RATE, stats.settings, workspace)
    metric = selection.metrics[0].info
    sample = (yield from test_set.count(selection, workspace))[metric.name]
    if not sample.is_scored:
        return ""
    test = (yield from run_tests(stats.instead({metric: sample}))).test(metric.name)
    if test is None or test.result.winner != "A":
        return ""
    before, after = (sample.totals[list(runs), 0].mean() for runs in test_set.pairing.systems)
    return (
        f"The candidate has significantly more broken outputs than the baseline: {after:,.0f} "
        f"against {before:,.0f}. Add --metric fault_rate to gate on them; `mtsig significance "
        "--why` lists them."
    )
