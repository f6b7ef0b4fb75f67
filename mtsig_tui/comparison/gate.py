"""May the candidate ship? It is run B; the baseline is run A."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from mtsig_tui.comparison.engine import analyse
from mtsig_tui.comparison.input_notices import WORD_BIGRAMS, value_gaps
from mtsig_tui.comparison.progress import Steps
from mtsig_tui.comparison.result import Comparison, Gate, Notice, Outcome
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.text_notices import MISALIGNED
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.runs.model import Run
from mtsig_tui.runs.pairing import Pairing
from mtsig_tui.stats.methods import TIE


def run_gate(
    baseline: Run, candidate: Run, settings: Settings, margin: float | None, workspace: Workspace
) -> Steps[Comparison]:
    if margin is not None and not 0 <= margin < math.inf:
        raise InputError(f"--margin must be 0 or more, not {margin!r}")
    runs = [baseline, candidate]
    why_this_metric: list[Notice] = []
    if not settings.metrics:  # Which metric is primary depends on what there is to score.
        scored = yield from analyse(runs, replace(settings, significance=False), workspace)
        settings = replace(settings, metrics=(scored.comparison.primary.name,))
        why_this_metric = [n for n in scored.comparison.notices if n.code == WORD_BIGRAMS]
    analysis = yield from analyse(runs, settings, workspace)
    comparison = replace(
        analysis.comparison, notices=(*why_this_metric, *analysis.comparison.notices)
    )
    if missing := [name for name in comparison.settings.metrics if name not in comparison.scores]:
        raise InputError(f"cannot gate on {listed(missing)}: nothing to score in both runs")
    outcomes = {metric.name: _outcome(comparison, metric, margin) for metric in comparison.metrics}
    obstacles = tuple(_obstacles(analysis.pairing, comparison))
    return replace(comparison, gate=Gate(margin, outcomes, obstacles))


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


def _obstacles(pairing: Pairing, comparison: Comparison) -> Iterator[str]:
    """Ways in which a candidate could look good by not answering the hard entries."""
    baseline, candidate = (run.entries for run in pairing.runs)
    if lacking := pairing.unshared[0]:
        yield f"The candidate lacks {counted(len(lacking), 'entry')} that the baseline has."
    if pairing.mismatched:
        yield f"The reference differs on {counted(len(pairing.mismatched), 'entry')}."
    if errored := _only_in_candidate(baseline.errors, candidate.errors):
        yield f"The candidate errored on {counted(errored, 'entry')} on which the baseline did not."
    for name in comparison.scores:
        if lost := _only_in_candidate(*value_gaps(pairing, name).tolist()):
            yield f"The candidate lacks {counted(lost, 'value')} of {name} that the baseline has."
    if any(notice.code == MISALIGNED for notice in comparison.notices):
        yield "Some outputs do not line up with their references."


def _only_in_candidate(
    baseline: Sequence[object] | None, candidate: Sequence[object] | None
) -> int:
    """The entries that are marked in the second column and not in the first."""
    marks = zip_longest(baseline or (), candidate or ())
    return sum(bool(in_candidate) and not in_baseline for in_baseline, in_candidate in marks)
