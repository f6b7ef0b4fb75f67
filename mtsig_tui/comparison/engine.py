"""From runs and settings to a finished analysis, a step at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import sacrebleu

from mtsig_tui import limits
from mtsig_tui.arrays import Floats, Ints
from mtsig_tui.comparison import input_notices, slices
from mtsig_tui.comparison.effects import top_entries
from mtsig_tui.comparison.progress import Progress, Steps, Tested, relabelled
from mtsig_tui.comparison.result import Comparison, Notice, RunInfo, find_run
from mtsig_tui.comparison.selection import Selection, select_metrics
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.testing import run_tests
from mtsig_tui.comparison.text_notices import REFERENCE_AS_RUN
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.metrics.base import TextMetric
from mtsig_tui.metrics.counting import count_texts
from mtsig_tui.phrases import counted, listed
from mtsig_tui.runs.model import Run, is_reference
from mtsig_tui.runs.pairing import Pairing, pair_runs
from mtsig_tui.stats.resampling import Sample
from mtsig_tui.version import __version__

_BYTES_PER_TEST = 600


@dataclass(frozen=True, eq=False)
class Analysis:
    """A comparison with the evidence behind it, for front ends that let users dig."""

    comparison: Comparison
    pairing: Pairing
    samples: Mapping[str, Sample]  # By entry, even where documents were resampled.
    resampled: Mapping[str, Floats]


def analyse(runs: Sequence[Run], settings: Settings, workspace: Workspace) -> Steps[Analysis]:
    yield Progress("Pairing", 0, 1)
    runs, left_out = _without_references(runs, settings)
    pairing = pair_runs(runs)
    yield Progress("Pairing", 1, 1)
    # Whatever can be refused is refused before the slow work starts.
    selection = select_metrics(pairing, settings)
    members = dict(slices.split(pairing, field) for field in settings.by)
    frame = _frame(pairing, selection, replace(settings, by=tuple(members)))
    documents = _document_numbers(pairing, range(len(pairing)), settings)
    _require_memory(frame, selection, n_slices=sum(map(len, members.values())))

    samples = yield from _measure(pairing, selection, settings, workspace)
    whole = yield from run_tests(frame, samples, documents, workspace.memory)
    comparison = whole.comparison
    _require_a_metric(pairing, selection, comparison)
    samples = {name: samples[name] for name in comparison.scores}

    parts: dict[str, dict[str, Comparison]] = {field: {} for field in members}
    work = [(field, value) for field, own in members.items() for value in own]
    for done, (field, value) in enumerate(work):
        step = Progress("Slicing", done, len(work))
        yield step
        steps = _test_slice(frame, pairing, samples, members[field][value], workspace)
        parts[field][value] = (yield from relabelled(steps, partial(_instead, step))).comparison

    primary = comparison.primary
    top = top_entries(pairing, samples[primary.name], primary, settings.top) if settings.top else ()
    about_inputs = input_notices.review(pairing, selection, comparison, samples)
    notices = (*left_out, *about_inputs, *comparison.notices)
    comparison = replace(comparison, slices=parts, top_entries=top, notices=notices)
    return Analysis(comparison, pairing, samples, whole.resampled)


def _without_references(runs: Sequence[Run], settings: Settings) -> tuple[list[Run], list[Notice]]:
    """Folders of system outputs often hold a copy of the reference, which is no contestant."""
    copies = [
        run
        for run in runs
        if not run.is_named and run.name != settings.baseline and is_reference(run.entries)
    ]
    if not copies or len(runs) - len(copies) < 2:
        return list(runs), []
    message = (
        f"Left out {listed(run.name for run in copies)}, whose outputs are the reference itself. "
        "To compare such a run all the same, name its file."
    )
    return [run for run in runs if run not in copies], [Notice(REFERENCE_AS_RUN, message)]


def _instead(step: Progress, _replaced: Progress) -> Progress:
    return step


def _frame(pairing: Pairing, selection: Selection, settings: Settings) -> Comparison:
    """The comparison before it has any numbers."""
    details = zip(pairing.run_ids, pairing.labels, pairing.original_sizes, strict=True)
    runs = tuple(RunInfo(*own, run.origin) for own, run in zip(details, pairing.runs, strict=True))
    if settings.top and len(runs) != 2:
        raise InputError(f"--top explains the gap between two runs, not {len(runs)}")
    # Names are kept in full, so that a comparison reads alike however it was asked for.
    if settings.baseline is not None:
        settings = replace(settings, baseline=runs[find_run(runs, settings.baseline)].run_id)
    if settings.metrics:
        settings = replace(settings, metrics=selection.wanted)
    return Comparison(
        settings=settings,
        runs=runs,
        n_entries=len(pairing),
        n_documents=len(set(pairing.documents or ()) - {""}),
        metrics=tuple(metric.info for metric in selection.metrics),
        primary_name=selection.primary,
        versions={
            "mtsig": __version__,
            "sacrebleu": sacrebleu.__version__,
            "numpy": np.__version__,
        },
    )


def _measure(
    pairing: Pairing, selection: Selection, settings: Settings, workspace: Workspace
) -> Steps[dict[str, Sample]]:
    counts: dict[str, Floats] = {}
    text_metrics = [metric for metric in selection.metrics if isinstance(metric, TextMetric)]
    if text_metrics and pairing.has_text:
        steps = count_texts(
            text_metrics,
            [run.scored_outputs() for run in pairing.runs],
            pairing.references or (),
            lowercase=settings.lowercase,
            caches=workspace.caches,
        )
        rows = yield from relabelled(steps, lambda done: Progress("Scoring", done, len(pairing)))
        counts = {metric.info.name: own for metric, own in zip(text_metrics, rows, strict=True)}
    return {
        own.info.name: Sample(own.statistics(pairing.runs, counts.get(own.info.name)), own.score)
        for own in selection.metrics
    }


def _test_slice(
    frame: Comparison,
    pairing: Pairing,
    samples: Mapping[str, Sample],
    entries: Sequence[int],
    workspace: Workspace,
) -> Steps[Tested]:
    documents = {pairing.documents[entry] for entry in entries} if pairing.documents else set()
    return run_tests(
        replace(frame, n_entries=len(entries), n_documents=len(documents - {""})),
        {name: Sample(own.statistics.take(entries, 1), own.score) for name, own in samples.items()},
        _document_numbers(pairing, entries, frame.settings),
        workspace.memory,
    )


def _document_numbers(pairing: Pairing, entries: Sequence[int], settings: Settings) -> Ints | None:
    """Each entry's document, numbered in order of first appearance."""
    if settings.resample_by != "doc":
        return None
    files = listed(run.where for run in pairing.runs)
    if pairing.documents is None:
        raise InputError(
            f"--resample-by doc needs document ids, and there are none in {files}; "
            "add --docs FILE, or a doc_id column"
        )
    documents = [pairing.documents[entry] for entry in entries]
    if lacking := [pairing.ids[entry] for entry in entries if not pairing.documents[entry]]:
        raise InputError(
            f"--resample-by doc: no document id for {counted(len(lacking), 'entry')} "
            f"({listed(lacking, 3)}) in {files}"
        )
    numbers = {name: number for number, name in enumerate(dict.fromkeys(documents))}
    return np.array([numbers[name] for name in documents])


def _require_memory(frame: Comparison, selection: Selection, n_slices: int) -> None:
    n_runs, n_metrics, settings = len(frame.runs), len(frame.metrics), frame.settings
    width = sum(own.width if isinstance(own, TextMetric) else 4 for own in selection.metrics)
    copies = 2 if n_slices or settings.resample_by == "doc" else 1
    statistics = 8 * n_runs * frame.n_entries * width * copies
    resampled = 8 * n_runs * n_metrics * settings.n_bootstrap * copies
    tests = _BYTES_PER_TEST * len(frame.pairs) * n_metrics * (1 + n_slices)
    limits.require_memory(
        statistics + (resampled + tests if settings.significance else 0),
        f"comparing {counted(n_runs, 'run')} on {counted(n_metrics, 'metric')}",
        "use fewer runs, metrics, slices or resamples",
    )


def _require_a_metric(pairing: Pairing, selection: Selection, comparison: Comparison) -> None:
    files = listed(run.where for run in pairing.runs)
    if not comparison.metrics:
        reasons = listed(input_notices.left_out_metrics(selection, comparison), separator="; ")
        raise InputError(f"nothing to score in {files}{f': {reasons}' if reasons else ''}")
    if comparison.tests and not comparison.primary.has_p_value:
        raise InputError(
            f"nothing to test in {files}: COMET gets no p-value here (`comet-compare` gives one). "
            "Add another metric, or use `mtsig compare` for the scores alone"
        )
