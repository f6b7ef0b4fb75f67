"""A progress line on stderr."""

import shutil
import sys
from time import monotonic
from typing import TypeVar

import click

from mtsig_tui.comparison.progress import Progress, Steps, finish
from mtsig_tui.present.stopwatch import Stopwatch

_T = TypeVar("_T")
_QUIET_SECONDS, _REDRAW_SECONDS = 0.4, 0.1
_BAR_WIDTH = 24
_CLEAR_LINE = "\r\x1b[K"


def with_progress(steps: Steps[_T], *, terminal_only: bool = True) -> _T:
    if terminal_only and not (sys.stderr and sys.stderr.isatty()):
        return finish(steps)
    stopwatch, next_draw = Stopwatch(), monotonic() + _QUIET_SECONDS

    def draw(progress: Progress) -> None:
        nonlocal next_draw
        detail = stopwatch.describe(progress)
        if monotonic() >= next_draw:
            next_draw = monotonic() + _REDRAW_SECONDS
            bar = ("━" * (_BAR_WIDTH * progress.done // progress.total)).ljust(_BAR_WIDTH, "·")
            line = f"{progress.phase} {bar} {detail}"[: shutil.get_terminal_size().columns - 1]
            click.echo(f"{_CLEAR_LINE}{line}", nl=False, err=True)

    try:
        return finish(steps, draw)
    finally:
        click.echo(_CLEAR_LINE, nl=False, err=True)
