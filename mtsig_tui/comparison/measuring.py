"""From paired runs to their measurements: the one step that reads their texts."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mtsig_tui import limits
from mtsig_tui.arrays import Floats
from mtsig_tui.comparison import input_notices, slices
from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.comparison.progress import Progress, Steps, relabelled
from mtsig_tui.comparison.result import Repeat, RunInfo, find_run
from mtsig_tui.comparison.selection import Selection, select_metrics
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.metrics.base import Metric, TextMetric
from mtsig_tui.metrics.counting import count_texts
from mtsig_tui.metrics.registry import DEFAULTS, MetricInfo, kind_of
from mtsig_tui.phrases import counted, listed
from mtsig_tui.runs.pairing import Pairing
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.resampling import Sample

_BYTES_PER_TEST = 600


def measure(
    pairing: Pairing, settings: Settings, workspace: Workspace, defaults: Sequence[str] = DEFAULTS
) -> Steps[Measurements]:
    """`defaults` are the text metrics to use unless the settings name some."""
    # Whatever can be refused is refused before the slow work starts.
    selection = select_metrics(pairing, settings, defaults)
    members = dict(slices.split(pairing, field) for field in settings.by)
    runs = _describe_systems(pairing)
    if len(runs) < len(pairing.runs) and settings.method is not Method.BOOTSTRAP:
        raise InputError(
            f"--method {settings.method} cannot count the luck of training. Systems with repeats "
            "have a test of their own, so leave --method out, or name one run of each"
        )
    # Names are kept in full, so that a comparison reads alike however it was asked for.
    settings = replace(
        settings,
        by=tuple(members),
        metrics=settings.metrics and selection.wanted,
        baseline=None
        if settings.baseline is None
        else runs[find_run(runs, settings.baseline)].run_id,
    )
    _require_documents(pairing, settings)
    _require_memory(selection, settings, n_slices=sum(map(len, members.values())))

    samples = yield from count(selection, workspace)
    metrics = tuple(metric.info for metric in selection.metrics)
    measurements = Measurements(
        settings, runs, pairing.ids, pairing.documents, members, metrics, selection.primary, samples
    ).of_metrics([name for name, sample in samples.items() if sample.is_scored])
    _require_a_metric(selection, measurements)
    measurements = _with_telling_primary(measurements)
    return replace(measurements, notices=tuple(input_notices.review(selection, measurements)))


def _with_telling_primary(measurements: Measurements) -> Measurements:
    """An unknown column that is the same in every run describes the test set, not the runs."""

    def tells_runs_apart(metric: MetricInfo) -> bool:
        statistics = measurements.samples[metric.name].statistics
        return metric.has_p_value and bool((statistics != statistics[0]).any())

    if measurements.settings.metrics or measurements.primary.direction:
        return measurements
    telling = next(filter(tells_runs_apart, measurements.metrics), measurements.primary)
    return replace(measurements, primary_name=telling.name)


def _describe_systems(pairing: Pairing) -> tuple[RunInfo, ...]:
    systems = []
    for run_id, label, rows in zip(
        pairing.system_ids, pairing.system_labels, pairing.systems, strict=True
    ):
        repeats = tuple(Repeat(pairing.runs[row].repeat, pairing.runs[row].origin) for row in rows)
        size = min(pairing.original_sizes[row] for row in rows)
        systems.append(
            RunInfo(run_id, label, size, repeats[0].origin, repeats if len(rows) > 1 else ())
        )
    return tuple(systems)


def count(selection: Selection, workspace: Workspace) -> Steps[dict[str, Sample]]:
    setup, pairing = selection.setup, selection.setup.pairing
    counts: dict[Metric, Floats] = {}
    text_metrics = [metric for metric in selection.metrics if isinstance(metric, TextMetric)]
    if text_metrics and pairing.has_text:
        steps = count_texts(
            text_metrics,
            [run.scored_outputs() for run in pairing.runs],
            setup.references,
            lowercase=setup.lowercase,
            caches=workspace.caches,
            workers=workspace.workers,
        )
        rows = yield from relabelled(steps, lambda done: Progress("Scoring", done, len(pairing)))
        counts = dict(zip(text_metrics, rows, strict=True))
    for metric in selection.metrics:
        yield from (Progress("Checking", done, len(pairing)) for done in metric.prepare(setup))
    return {
        metric.info.name: Sample(metric.statistics(setup, counts.get(metric)), metric.score)
        for metric in selection.metrics
    }


def _require_documents(pairing: Pairing, settings: Settings) -> None:
    if settings.resample_by != "doc":
        return
    if pairing.documents is None:
        raise InputError(
            f"--resample-by doc needs document ids, and there are none in {pairing.where}; "
            "add --docs FILE, or a doc_id column"
        )
    documents = zip(pairing.ids, pairing.documents, strict=True)
    if lacking := [entry_id for entry_id, document in documents if not document]:
        raise InputError(
            f"--resample-by doc: no document id for {counted(len(lacking), 'entry')} "
            f"({listed(lacking, 3)}) in {pairing.where}"
        )


def _require_memory(selection: Selection, settings: Settings, n_slices: int) -> None:
    pairing = selection.setup.pairing
    n_runs, n_metrics = len(pairing.runs), len(selection.metrics)
    width = sum(max(metric.width, 4) for metric in selection.metrics)
    copies = 2 if n_slices or settings.resample_by == "doc" else 1
    statistics = 8 * n_runs * len(pairing) * width * copies
    resampled = 8 * n_runs * n_metrics * settings.n_bootstrap * copies
    tests = _BYTES_PER_TEST * math.comb(n_runs, 2) * n_metrics * (1 + n_slices)
    limits.require_memory(
        statistics + (resampled + tests if settings.significance else 0),
        f"comparing {counted(n_runs, 'run')} on {counted(n_metrics, 'metric')}",
        "use fewer runs, metrics, slices or resamples",
    )


def _require_a_metric(selection: Selection, measurements: Measurements) -> None:
    files = selection.setup.pairing.where
    if not measurements.metrics:
        reasons = listed(input_notices.left_out_metrics(selection, measurements), separator="; ")
        raise InputError(f"nothing to score in {files}{f': {reasons}' if reasons else ''}")
    kind = kind_of(measurements.primary.name)
    if kind.tested_by and measurements.settings.significance and len(measurements.runs) > 1:
        raise InputError(
            f"nothing to test in {files}: {kind.title} gets no p-value here (`{kind.tested_by}` "
            "gives one). Add another metric, or use `mtsig compare` for the scores alone"
        )
