"""The gate, which decides whether a candidate (system B) may replace the baseline (system A)."""

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.analysis.checks.input_warnings import error_marks
from mtsig_tui.analysis.engine.experiment import Experiment, Review
from mtsig_tui.analysis.engine.measuring import TestSet
from mtsig_tui.analysis.engine.progress import Steps
from mtsig_tui.analysis.engine.selection import require_name
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.questions.gate_faults import with_broken_example, with_faults
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Gate, Outcome
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.analysis.results.withholding import Cause
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import is_reference
from mtsig_tui.data.plan import ONLY_SET
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Message, Option
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import FAULT_RATE, TERMS, described
from mtsig_tui.options.settings import Rule, Settings
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.stats.family import Family
from mtsig_tui.stats.inference import uncertainty
from mtsig_tui.stats.methods import TIE
from mtsig_tui.warning import Code, ResultWarning

_BROKEN_INPUT = {
    Cause.MISALIGNED: "Some outputs do not line up with their references.",
    Code.COLLAPSED_REPEAT: (
        "One repeat is far worse than the others, so the confidence interval is too wide to "
        "show a drop."
    ),
}
_UNCLEAN = "Some outputs have leftovers, such as special tokens, besides their translations."

GateTest = tuple[str | None, str]  # A test set's name (None for the average) and a metric's name.


def run_gate(
    experiment: Experiment, settings: Settings, review: Review | None = None, *, rule: Rule
) -> Steps[Analysis]:
    """Test the candidate against the baseline, and judge each test set and their average."""
    warnings: list[ResultWarning] = []
    referee = Referee(rule, settings)
    if not settings.metrics:  # Which metric is primary depends on what there is to score.
        usual = yield from experiment.usual_stats(settings)
        names = [usual.primary.name]
        if TERMS in usual.by_metric and TERMS not in names:
            names.append(TERMS)
        settings = replace(settings, metrics=tuple(names))
        warnings += [warning for warning in usual.warnings if warning.code == Code.FEW_WORD_BIGRAMS]
        people = (m.title for m in usual.metrics if m.is_human and m != usual.primary)
        with_margins = {name.lower() for name in rule.margins_by_metric}
        ignored = listed(title for title in people if title.lower() not in with_margins)
        if ignored:
            message = Message(
                f"The gate does not judge people's scores ({ignored}) unless you name them with ",
                Option("metric"),
                ".",
            )
            warnings.append(Code.PEOPLE_NOT_JUDGED.saying(message))

    def judged(
        name: str, test_set: TestSet, stats: TestSetStats, comparison: Comparison
    ) -> Steps[Comparison]:
        if review:
            comparison = yield from review(name, test_set, stats, comparison)
        if len(comparison.systems) < 2:
            return comparison
        comparison = yield from with_faults(comparison, test_set, stats, experiment.workspace)
        comparison = referee.judged(name, comparison, _obstacles(test_set.pairing, stats))
        return with_broken_example(comparison, test_set)

    # A metric that is given a separate margin is judged too.
    settings = replace(settings, metrics=(*settings.metrics, *rule.margins_by_metric))
    result = referee.decided((yield from experiment.test(settings, judged)))
    if unjudged := listed(experiment.plan.unjudged, 12):
        problem = (
            f"The gate did not judge {unjudged}, because the baseline has no run there. Add the "
            "baseline's runs on those test sets."
        )
        warnings.insert(0, Code.SETS_NOT_JUDGED.saying(problem))
    return result.warned(*warnings)


class Referee:
    """Judges each test set alone, then judges all the tests that have no margin as one family."""

    def __init__(self, rule: Rule, settings: Settings) -> None:
        self._rule = rule
        self._alpha = settings.alpha
        self._family = Family[GateTest](settings.n_bootstrap)

    def judged(self, name: str, comparison: Comparison, obstacles: tuple[str, ...]) -> Comparison:
        """Judge one test set alone. The comparison must still have its resamples."""
        comparison = _judged_alone(comparison, self._rule, obstacles)
        if self._rule.on == "each" or not name:
            self._add_to_family(name, comparison)
        return comparison

    def decided(self, result: Analysis) -> Analysis:
        """Judge the average, and correct the outcomes without a margin for multiple testing."""
        average = result.average
        if average and len(average.systems) == 2:
            average = _judged_alone(average, self._rule, ())
            if self._rule.on == "average" or len(result.test_sets) > 1:
                self._add_to_family(None, average)
                average = self._judged_in_family(None, average)
            else:  # The average of one test set is that set.
                [name] = result.test_sets
                average = self._judged_in_family(name, average)
        test_sets = {
            name: self._judged_in_family(name, part) for name, part in result.test_sets.items()
        }
        decider = "each" if ONLY_SET in test_sets else self._rule.on
        return replace(result, test_sets=test_sets, average=average, gate_on=decider)

    def _add_to_family(self, name: str | None, comparison: Comparison) -> None:
        gate = comparison.gate
        assert gate
        for metric in comparison.metrics:
            test = comparison.test(metric.name)
            is_decided = gate.metrics[metric.name] is not Outcome.UNDECIDED
            if not (test and is_decided and gate.margin_of(metric.name) is None):
                continue
            resamples = comparison.resamples(metric.name)
            assert resamples
            deltas = resamples.system_deltas(*comparison.rows)
            gain = -metric.sign * test.result.delta
            gains = -metric.sign * deltas
            repeats = map(resamples.of_system, comparison.rows)
            n_units = comparison.n_units(metric.name)
            self._family.add((name, metric.name), gain, gains, n_units, uncertainty(*repeats))

    def _judged_in_family(self, name: str | None, comparison: Comparison) -> Comparison:
        """Pass each test that has no margin, unless it is beyond chance in the whole family."""
        gate, family_tests = comparison.gate, self._family.scores
        metrics = [metric for place, metric in family_tests if place == name]
        if not (gate and metrics):
            return comparison
        beyond_chance = self._family.beyond_chance(self._alpha)
        excused = {
            metric: Outcome.PASS for metric in metrics if (name, metric) not in beyond_chance
        }
        place, worst = self._family.worst
        gate = replace(
            gate,
            metrics={**gate.metrics, **excused},
            n_tests=len(family_tests),
            worst=worst if place == name else None,
        )
        return replace(comparison, gate=gate)


def _judged_alone(comparison: Comparison, rule: Rule, obstacles: tuple[str, ...]) -> Comparison:
    if missing := [name for name in comparison.settings.metrics if name not in comparison.scores]:
        raise InputError(
            f"the gate cannot judge {listed(described(name).title for name in missing)}, "
            "because at least one of the runs has nothing to score on it. Choose another metric"
        )
    margins: dict[str, float | None] = {
        require_name(name, list(comparison.scores), "margin"): margin
        for name, margin in rule.margins_by_metric.items()
    }
    if FAULT_RATE in comparison.scores and FAULT_RATE not in comparison.settings.metrics:
        margins[FAULT_RATE] = None  # The general margin applies only to the named metrics.
    gate = Gate(rule.margin, {}, obstacles, margins)
    outcomes = {m.name: _outcome(comparison, m, gate.margin_of(m.name)) for m in comparison.metrics}
    return replace(comparison, gate=replace(gate, metrics=outcomes))


def _outcome(comparison: Comparison, metric: MetricInfo, margin: float | None) -> Outcome:
    test = comparison.test(metric.name)
    if comparison.why_withheld(metric.name):
        return Outcome.UNDECIDED
    if test is None:
        raise InputError(
            f"the gate cannot judge {metric.title}, because too few entries have a score on it. "
            "Choose another metric"
        )
    if metric.direction is None:
        raise InputError(
            f"the gate cannot judge {metric.title}, because mtsig does not know whether higher or "
            "lower is better. Add ",
            Option("higher-is-better", f"{metric.name}"),
            " or ",
            Option("lower-is-better", f"{metric.name}"),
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


def _obstacles(pairing: Pairing, stats: TestSetStats) -> tuple[str, ...]:
    """Describe each problem with the input that stops the gate from passing.

    Most of them are ways in which a candidate could look good by skipping the hard entries.
    """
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
    is_skipped = []
    for run in pairing.runs:
        outputs = run.entries.outputs or ["?"] * len(pairing)
        texts = zip(outputs, sources, strict=True)
        is_skipped.append([output.strip() in ("", source.strip()) for output, source in texts])
    n_skipped = only_in_candidate(np.array(is_skipped))
    if 2 * n_skipped > len(pairing):
        found.append(f"The candidate left {counted(n_skipped, 'entry')} blank or untranslated.")
    for metric, gaps in stats.gaps.items():
        if n_lost := only_in_candidate(gaps):
            values = counted(n_lost, "value")
            found.append(f"The candidate lacks {values} of {metric.title} that the baseline has.")
    if any(is_reference(pairing.runs[run].entries, pairing.references) for run in candidate):
        found.append("The candidate's outputs are a copy of the reference.")
    codes = {warning.code for warning in stats.warnings}
    if stats.settings.as_is:
        codes.discard(Cause.MISALIGNED)
    found += [obstacle for code, obstacle in _BROKEN_INPUT.items() if code in codes]
    if {system.flaw for system in stats.systems} - {None, Cause.MISALIGNED}:
        found.append(_UNCLEAN)
    return tuple(found)
