"""The work of `mtsig test`."""

from pathlib import Path
from typing import cast

import numpy as np

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.measuring import TestSet
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.results.comparison import CloseUp
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.cli.headless import deliver, print_notice
from mtsig_tui.data.join import rows_by_key
from mtsig_tui.data.model import Run, input_paths
from mtsig_tui.data.scores import COMET_SCORE
from mtsig_tui.errors import InputError
from mtsig_tui.export.registry import check_writable, write_text
from mtsig_tui.export.scores import ScoreTable
from mtsig_tui.harness.report_writer import render_report
from mtsig_tui.io.load import load_run
from mtsig_tui.io.reader import Reader
from mtsig_tui.io.replacing import is_a_report, is_saved_scores
from mtsig_tui.metrics.models import MODELS, ModelScorer, lack_of
from mtsig_tui.metrics.registry import CHRF, EXACT_MATCH
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import replace
from mtsig_tui.report.progress import with_progress
from mtsig_tui.warning import Code


def score_run(
    path: Path,
    options: Options,
    output: Path | None,
    *,
    force: bool,
    use_comet: bool,
    comet_model: str | None,
) -> None:
    run = load_run(path, Reader(options.read, keep_documents=True))
    output = output or _default_output(run)
    inputs = [*input_paths([run.provenance]), *options.inputs]
    _require_free(output, inputs, force)
    if options.output.save_scores:
        check_writable(options.output.save_scores, inputs, is_saved_scores)
    comet = _comet_for(run, comet_model, options) if use_comet else None
    scorers = {**options.scorers, COMET_SCORE: comet} if comet else options.scorers
    workspace = Workspace.create(scorers, disk=options.models.cache)
    experiment = Experiment.of_run(run, workspace)
    scores = ScoreTable()

    # First without COMET, which can take hours: a bad setting should fail at once.
    result = with_progress(experiment.test(options.settings, scores.add))
    if comet:
        result = _with_comet(result, experiment)

    _require_free(output, inputs, force)
    close_up = result.only.close_up
    assert experiment.only and close_up
    chrf = _entry_chrf(experiment.only.prepared(options.settings), options.settings, workspace)
    scored = _in_order_of(run, close_up.pairing.runs[0])
    write_text(output, render_report(scored, result.only, _matches(close_up), chrf))
    if options.output.save_scores:
        scores.write(options.output.save_scores)
    deliver(result, options)
    print_notice(f"Wrote {output}")


def _comet_for(run: Run, model: str | None, options: Options) -> ModelScorer | None:
    """Return the COMET scorer to add to the report, or None if there is none to add.

    COMET is added if `model` is given or mtsig's own Python can run it, unless it is already among
    the requested metrics.
    """
    is_installed = not (options.models.interpreter or lack_of("comet", options.models))
    is_asked_for = any(scorer.name == COMET_SCORE for scorer in options.scorers.values())
    if is_asked_for or not (model or is_installed):
        return None
    kind = "comet" if any(run.entries.references or ()) else "cometkiwi"
    return ModelScorer(kind, model or MODELS["comet"].model, COMET_SCORE, options.models)


def _with_comet(result: Analysis, experiment: Experiment) -> Analysis:
    """Test again with COMET, whose scores replace any stored ones; or warn if COMET fails."""
    names = (*(metric.name for metric in result.metrics), COMET_SCORE)
    try:
        return with_progress(experiment.test(replace(result.settings, metrics=names)))
    except InputError as error:
        return result.warned(Code.COMET_UNAVAILABLE.saying("COMET was skipped. ", error.message))


def _in_order_of(run: Run, scored: Run) -> Run:
    """Return `scored` with its entries in the order that they have in `run`."""
    rows = cast("list[int]", rows_by_key(run.entries.ids, scored.entries.ids))
    return replace(scored, entries=scored.entries.take(rows))


def _default_output(run: Run) -> Path:
    """Return the report's default path, beside the run's file.

    The report is named after the run, which is named after its file or key. A harness file's run is
    named after its model instead, so that report takes the file's name.
    """
    assert run.provenance
    path = run.provenance.file.path
    return path.with_name(f"{path.stem if run.document else Path(run.name).name}_report.json")


def _require_free(output: Path, inputs: list[Path], force: bool) -> None:
    check_writable(output, inputs, is_a_report)
    if output.exists() and not force:
        raise InputError(
            f"{output} already exists. Add --force to replace it, or name another file with -o"
        )


def _entry_chrf(test_set: TestSet, settings: Settings, workspace: Workspace) -> dict[str, float]:
    """Return each entry's chrF++ by id, which the harness's tools expect in every report."""
    pairing = test_set.pairing
    if not (pairing.has_text and any(pairing.references or ())):
        return {}
    _, metric_stats = with_progress(test_set.built_in(CHRF, settings, workspace))
    scores = np.nan_to_num(metric_stats.score(metric_stats.statistics[0]))
    return dict(zip(pairing.ids, scores.tolist(), strict=True))


def _matches(close_up: CloseUp) -> dict[str, bool]:
    if EXACT_MATCH not in close_up.by_metric:
        return {}
    rows = close_up.by_metric[EXACT_MATCH].statistics[0].tolist()
    errors = close_up.pairing.runs[0].entries.errors or ("",) * len(rows)
    matches = {}
    for entry_id, row, error in zip(close_up.pairing.ids, rows, errors, strict=True):
        matched, is_counted = row
        if is_counted or error:
            matches[entry_id] = bool(matched)
    return matches
