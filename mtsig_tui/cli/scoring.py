"""The work of `mtsig test`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from mtsig_tui.cli.headless import deliver, say
from mtsig_tui.cli.options import Request
from mtsig_tui.comparison.engine import Analysis, analyse
from mtsig_tui.comparison.result import Notice
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.exporters.registry import check_writable, write_text
from mtsig_tui.exporters.report import render_report
from mtsig_tui.metrics import comet, names
from mtsig_tui.present.progress_bar import with_progress
from mtsig_tui.readers.loading import load_run
from mtsig_tui.readers.reader import Reader
from mtsig_tui.runs.model import COMET_SCORE, Run, input_paths


def score_run(
    path: Path,
    request: Request,
    output: Path | None,
    *,
    force: bool,
    use_comet: bool,
    comet_model: str | None,
) -> None:
    run = load_run(path, Reader(request.read, keep_documents=True))
    output = output or _default_output(run)
    _require_free(output, run, force)
    workspace = Workspace.create(memory=True, disk=request.use_cache)
    settings = request.settings
    # Before COMET, which can take hours: a bad setting should fail at once.
    analysis = with_progress(analyse([run], settings, workspace))

    skipped: tuple[Notice, ...] = ()
    if use_comet and (comet_model or comet.is_installed()):
        try:
            run = _with_comet(run, comet_model or comet.DEFAULT_MODEL)
        except comet.CometUnavailableError as error:
            skipped = (Notice("comet_unavailable", f"COMET was skipped, as {error}"),)
        else:
            if settings.metrics:
                settings = replace(settings, metrics=(*settings.metrics, COMET_SCORE))
            analysis = with_progress(analyse([run], settings, workspace))
    comparison = replace(analysis.comparison, notices=analysis.comparison.notices + skipped)

    _require_free(output, run, force)
    chrf = _entry_chrf(analysis, workspace)
    write_text(output, render_report(run, comparison, _matches(analysis), chrf))
    deliver(comparison, request)
    say(f"Wrote {output}")


def _default_output(run: Run) -> Path:
    """A harness file's run is named after its model; any other, after its file or key."""
    assert run.origin
    path = run.origin.file.path
    return path.with_name(f"{path.stem if run.document else Path(run.name).name}_report.json")


def _require_free(output: Path, run: Run, force: bool) -> None:
    check_writable(output, input_paths([run.origin]))
    if output.exists() and not force:
        raise InputError(f"{output}: already exists; --force replaces it, and -o names another")


def _with_comet(run: Run, model: str) -> Run:
    scores = comet.score_with_comet(run, model, announce=say, progress_bar=sys.stderr.isatty())
    own_scores = {name: score for name, score in run.stored.scores.items() if name != COMET_SCORE}
    return replace(
        run,
        entries=replace(run.entries, scores={**run.entries.scores, COMET_SCORE: scores}),
        stored=replace(run.stored, comet_model=model, scores=own_scores),
    )


def _entry_chrf(analysis: Analysis, workspace: Workspace) -> dict[str, float]:
    """The harness's tools expect this on every entry, whichever metrics were asked for."""
    if not (analysis.pairing.has_text and any(analysis.pairing.references or ())):
        return {}
    if names.CHRF not in analysis.samples:
        settings = replace(analysis.comparison.settings, metrics=(names.CHRF,), significance=False)
        analysis = with_progress(analyse(analysis.pairing.runs, settings, workspace))
    sample = analysis.samples[names.CHRF]
    scores = np.nan_to_num(sample.score(sample.statistics[0]))
    return dict(zip(analysis.pairing.ids, scores.tolist(), strict=True))


def _matches(analysis: Analysis) -> dict[str, bool]:
    if names.EXACT_MATCH not in analysis.samples:
        return {}
    rows = analysis.samples[names.EXACT_MATCH].statistics[0].tolist()
    errors = analysis.pairing.runs[0].entries.errors or ("",) * len(rows)
    return {
        entry_id: bool(matched)
        for entry_id, (matched, is_counted), error in zip(
            analysis.pairing.ids, rows, errors, strict=True
        )
        if is_counted or error
    }
