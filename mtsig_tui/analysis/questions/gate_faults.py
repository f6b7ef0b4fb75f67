"""The gate's test of broken outputs, which can hide behind a good score."""

from mtsig_tui.analysis.engine.measuring import TestSet
from mtsig_tui.analysis.engine.progress import Steps
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.engine.significance import compare_systems
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.questions.breakage import commonest
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import BrokenOutputs
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.metrics.registry import FAULT_RATE
from mtsig_tui.records import replace

_SMALLEST_BATCH, _TIMES_AS_MANY = 20, 5
_LONGEST_EXAMPLE = 200  # Characters.


def with_faults(
    comparison: Comparison, test_set: TestSet, stats: TestSetStats, workspace: Workspace
) -> Steps[Comparison]:
    """Return the comparison with a test of the fault rate, whichever metrics were named."""
    if any(system.flaw for system in stats.systems) or not test_set.faults.can_be_found:
        return comparison
    by_metric = {m: stats.by_metric[m.name] for m in stats.metrics if m.counts_faults}
    if FAULT_RATE not in stats.by_metric:
        fault_rate, counts = yield from test_set.built_in(FAULT_RATE, stats.settings, workspace)
        by_metric[fault_rate.info] = counts
    return (
        yield from with_tests_of(stats.with_statistics(by_metric), comparison, workspace.memory)
    )


def with_tests_of(
    faults: TestSetStats, comparison: Comparison, memory: MemoryCache | None
) -> Steps[Comparison]:
    """Test the fault counts in `faults`, and return the comparison with those results added."""
    if faults.settings.resample_by == "auto" and _is_one_sided(faults, comparison):
        faults = replace(faults, settings=replace(faults.settings, resample_by="entry"))
    tested = yield from compare_systems(faults, memory, is_averaged=True)
    results = {**comparison.by_metric, **tested.by_metric}
    return replace(comparison, results=tuple(results.values()))


def _is_one_sided(faults: TestSetStats, comparison: Comparison) -> bool:
    """Return whether the candidate breaks many outputs that the baseline did not, and mends few.

    The newly broken outputs may all lie in a document or two, where a test that resamples documents
    could never find them significant.
    """
    is_broken = faults.by_metric[FAULT_RATE].statistics[..., 0]
    baseline, candidate = (is_broken[list(runs)].mean(axis=0) for runs in comparison.rows)
    change = candidate - baseline
    n_broken, n_mended = change[change > 0].sum(), -change[change < 0].sum()
    return bool(n_broken >= max(_SMALLEST_BATCH, _TIMES_AS_MANY * n_mended))


def with_broken_example(comparison: Comparison, test_set: TestSet) -> Comparison:
    """Return the judged comparison with an example of an output that only the candidate broke."""
    if not (comparison.gate and FAULT_RATE in comparison.scores):
        return comparison
    gate = comparison.gate
    pairing, faults = test_set.pairing, test_set.faults
    baseline, candidate = pairing.systems
    new = {}
    for entry in range(len(pairing)):
        by_run = faults.at(entry)
        old_kinds = {fault.kind for run in baseline for fault in by_run[run]}
        for run in candidate:
            if found := [fault for fault in by_run[run] if fault.kind not in old_kinds]:
                new[run, entry] = found
    if new:
        fault = commonest(list(new.values()))
        outputs = {
            (run, entry): (pairing.runs[run].entries.outputs or ())[entry]
            for (run, entry), found in new.items()
            if fault in found
        }
        run, entry = min(outputs, key=lambda place: len(outputs[place]))
        before, after = (
            round(rate * sum(faults.is_judged)) for rate in comparison.scores[FAULT_RATE]
        )
        example = outputs[run, entry][:_LONGEST_EXAMPLE]
        gate = replace(
            gate, broken=BrokenOutputs(before, after, *fault, pairing.ids[entry], example)
        )
    return replace(comparison, gate=gate)
