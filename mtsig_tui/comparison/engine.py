"""From runs and settings to a finished analysis: pair, measure, infer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mtsig_tui.arrays import Floats
from mtsig_tui.comparison.effects import top_entries
from mtsig_tui.comparison.explaining import Findings, explain, why_obstacle
from mtsig_tui.comparison.inferring import infer
from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.comparison.measuring import measure
from mtsig_tui.comparison.progress import Progress, Steps
from mtsig_tui.comparison.result import Comparison, Notice, median_repeat
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.text_notices import left_out_references
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.metrics import languages
from mtsig_tui.metrics.faults import Faults
from mtsig_tui.metrics.registry import DEFAULTS
from mtsig_tui.runs.model import Run, is_reference
from mtsig_tui.runs.pairing import Pairing, pair_runs
from mtsig_tui.stats.resampling import Sample


@dataclass(frozen=True, eq=False)
class Analysis:
    """A comparison with what lies behind it, for front ends that let users dig.

    In `pairing` and `samples`, a system with repeats is its median repeat.
    """

    comparison: Comparison
    pairing: Pairing
    samples: Mapping[str, Sample]  # By entry, even where documents were resampled.
    resampled: Mapping[str, Floats]
    findings: Findings
    faults: Faults


def analyse(runs: Sequence[Run], settings: Settings, workspace: Workspace) -> Steps[Analysis]:
    if settings.why:
        languages.load_ahead()
    pairing, measurements = yield from pair_and_measure(runs, settings, workspace)
    tested = yield from infer(measurements, workspace.memory)
    comparison, samples = tested.comparison, measurements.samples
    rows = [runs[median_repeat(comparison, n)] for n, runs in enumerate(pairing.systems)]
    findings: Findings = {}
    faults = Faults(pairing)
    if settings.why:
        why, findings = yield from explain(pairing, measurements, faults, rows, workspace)
        comparison = replace(comparison, why=why)
    if comparison.has_repeats:
        pairing = pairing.of_repeats(rows)
        faults = Faults(pairing)
        samples = {name: sample.of_runs(rows) for name, sample in samples.items()}
    if settings.top:
        primary = comparison.primary
        top = top_entries(pairing, samples[primary.name], primary, settings.top)
        comparison = replace(comparison, top_entries=top)
    return Analysis(comparison, pairing, samples, tested.resampled, findings, faults)


def pair_and_measure(
    runs: Sequence[Run],
    settings: Settings,
    workspace: Workspace,
    defaults: Sequence[str] = DEFAULTS,
) -> Steps[tuple[Pairing, Measurements]]:
    yield Progress("Pairing", 0, 1)
    runs, left_out = _without_references(runs, settings)
    pairing = pair_runs(runs)
    if settings.top and len(pairing.systems) != 2:
        raise InputError(f"--top explains the gap between two runs, not {len(pairing.systems)}")
    if settings.why and (obstacle := why_obstacle(pairing)):
        raise InputError(f"--why {obstacle}")
    yield Progress("Pairing", 1, 1)
    measurements = yield from measure(pairing, settings, workspace, defaults)
    return pairing, replace(measurements, notices=(*left_out, *measurements.notices))


def _without_references(runs: Sequence[Run], settings: Settings) -> tuple[list[Run], list[Notice]]:
    """Folders of system outputs often hold a copy of the reference, which is no contestant."""
    copies = [
        run
        for run in runs
        if not run.is_named and run.name != settings.baseline and is_reference(run.entries)
    ]
    if not copies or len(runs) - len(copies) < 2:
        return list(runs), []
    return [run for run in runs if run not in copies], [
        left_out_references(run.name for run in copies)
    ]
