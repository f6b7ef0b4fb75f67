"""Answering without the app: compute, export, print."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import click

from mtsig_tui.cli.options import Request
from mtsig_tui.comparison.experiment import Experiment, Review
from mtsig_tui.comparison.progress import Steps
from mtsig_tui.comparison.result import Result
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.exporters import console
from mtsig_tui.exporters.registry import (
    EXPORTERS,
    check_export,
    check_writable,
    export,
    inputs_of,
)
from mtsig_tui.exporters.score_table import ScoreTable
from mtsig_tui.present.progress_bar import with_progress
from mtsig_tui.present.safety import visible
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.readers.loading import SavedResultError, plan_comparison
from mtsig_tui.readers.reader import Reader
from mtsig_tui.runs.plan import Plan

_STDOUT = Path("-")
_NARROWEST_TERMINAL = 60

Work = Callable[[Experiment, Settings, Review | None], Steps[Result]]


def compare_paths(paths: Sequence[Path], request: Request, *, allow_one: bool = False) -> None:
    try:
        plan = plan_comparison(paths, Reader(request.read), request.settings.baseline)
    except SavedResultError as found:
        deliver(open_as_saved(found.saved, request), request)
    else:
        deliver(computed(plan, request, allow_one=allow_one or bool(request.save_scores)), request)


def computed(
    plan: Plan, request: Request, work: Work = Experiment.test, *, allow_one: bool = False
) -> Result:
    workspace = Workspace.create(request.scorers, disk=request.use_cache)
    experiment, scores = Experiment(plan, workspace, allow_one=allow_one), ScoreTable()
    _check_exports(request, plan.inputs)
    result = with_progress(
        work(experiment, request.settings, scores.add if request.save_scores else None)
    )
    if request.save_scores:
        scores.write(request.save_scores)
    return result


def open_as_saved(saved: SavedResult, request: Request) -> Result:
    from mtsig_tui.saved.opening import open_saved

    if replace(request.settings, significance=True) != Settings() or request.save_scores:
        raise InputError(
            f"{saved.path}: a saved comparison is shown as it was saved; "
            "to change a setting, name its runs instead"
        )
    result = open_saved(saved)
    _check_exports(request, [saved.path, *inputs_of(result)])
    return result


def deliver(result: Result, request: Request) -> None:
    files = [path for path in request.exports if path != _STDOUT]
    for path in files:  # First, so that a closed pipe cannot cost the user a file.
        export(result, path)
    if _STDOUT in request.exports:
        if sys.stdout is None:  # The shell has closed it.
            raise BrokenPipeError
        sys.stdout.buffer.write(EXPORTERS[".json"].render(result).encode())
        sys.stdout.buffer.flush()
    else:
        text = console.render(result, in_full=request.in_full, width=_width_of(sys.stdout))
        click.echo(text, color=_colour())
    for notice in result.notices:
        click.echo(console.render_notice(notice, _width_of(sys.stderr)), err=True, color=_colour())
    for path in filter(None, [*files, request.save_scores]):
        say(f"Wrote {path}")


def say(message: str) -> None:
    click.echo(visible(message), err=True)


def _check_exports(request: Request, inputs: Sequence[Path]) -> None:
    for path in request.exports:
        if path != _STDOUT:
            check_export(path, [*inputs, *filter(None, [request.save_scores])])
    if request.save_scores:
        check_writable(request.save_scores, inputs)


def _width_of(stream: TextIO | None) -> int | None:
    """None unless it is a terminal, and wide enough to fit anything to."""
    width = shutil.get_terminal_size().columns if stream and stream.isatty() else 0
    return width if width >= _NARROWEST_TERMINAL else None


def _colour() -> bool | None:
    return False if os.environ.get("NO_COLOR") else None
