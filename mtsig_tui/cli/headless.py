"""Comparing without the app: load, compute, export, print."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import click

from mtsig_tui.cli.options import Request
from mtsig_tui.comparison.engine import analyse
from mtsig_tui.comparison.main_table import Result
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.exporters import console, json_writer
from mtsig_tui.exporters.registry import check_export, export, inputs_of
from mtsig_tui.paths import absolute_path
from mtsig_tui.phrases import listed
from mtsig_tui.present.progress_bar import with_progress
from mtsig_tui.present.safety import visible
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.readers.loading import load_run, open_paths
from mtsig_tui.readers.reader import Reader
from mtsig_tui.runs.model import Run, input_paths
from mtsig_tui.runs.systems import by_system

_STDOUT = Path("-")
_NARROWEST_TERMINAL = 60


def compare_paths(paths: Sequence[Path], request: Request, *, allow_one: bool = False) -> None:
    opened = open_paths(paths, Reader(request.read))
    if isinstance(opened, SavedResult):
        result = open_as_saved(opened, request)
    else:
        runs, settings = _with_baseline(opened, request)
        if len(by_system(runs)) < 2 and not allow_one:
            columns = [*runs[0].entries.fields, *runs[0].entries.scores]
            hint = (
                f". If its columns ({listed(columns, 8)}) are systems, name each with --column "
                "system=NAME"
            )
            raise InputError(
                f"{runs[0].where}: a comparison needs two or more runs; `mtsig test` scores one"
                + hint * (len(columns) > 1)
            )
        check_exports(request, input_paths(run.origin for run in runs))
        workspace = Workspace.create(disk=request.use_cache)
        result = with_progress(analyse(runs, settings, workspace)).comparison
    deliver(result, request)


def open_as_saved(saved: SavedResult, request: Request) -> Result:
    from mtsig_tui.saved.opening import open_saved

    if replace(request.settings, significance=True) != Settings():
        raise InputError(
            f"{saved.path}: a saved comparison is shown as it was saved; "
            "to change a setting, name its runs instead"
        )
    result = open_saved(saved)
    check_exports(request, [saved.path, *inputs_of(result)])
    return result


def check_exports(request: Request, inputs: Sequence[Path]) -> None:
    for path in request.exports:
        if path != _STDOUT:
            check_export(path, inputs)


def deliver(result: Result, request: Request) -> None:
    files = [path for path in request.exports if path != _STDOUT]
    for path in files:  # First, so that a closed pipe cannot cost the user a file.
        export(result, path)
    if _STDOUT in request.exports:
        if sys.stdout is None:  # The shell has closed it.
            raise BrokenPipeError
        sys.stdout.buffer.write(json_writer.render(result).encode())
        sys.stdout.buffer.flush()
    else:
        text = console.render(result, in_full=request.in_full, width=_width_of(sys.stdout))
        click.echo(text, color=_colour())
    for notice in result.notices:
        click.echo(console.render_notice(notice, _width_of(sys.stderr)), err=True, color=_colour())
    for path in files:
        say(f"Wrote {path}")


def say(message: str) -> None:
    click.echo(visible(message), err=True)


def _width_of(stream: TextIO | None) -> int | None:
    """None unless it is a terminal, and wide enough to fit anything to."""
    width = shutil.get_terminal_size().columns if stream and stream.isatty() else 0
    return width if width >= _NARROWEST_TERMINAL else None


def _colour() -> bool | None:
    return False if os.environ.get("NO_COLOR") else None


def _with_baseline(runs: list[Run], request: Request) -> tuple[list[Run], Settings]:
    """A baseline given as a file need not be listed among the runs as well."""
    settings = request.settings
    if settings.baseline is None or not os.path.isfile(settings.baseline):  # noqa: PTH113
        return runs, settings
    path = absolute_path(Path(settings.baseline))
    if not any(run.origin and run.origin.file.path == path for run in runs):
        runs = [*runs, load_run(path, Reader(request.read))]
    return runs, replace(settings, baseline=str(path))
