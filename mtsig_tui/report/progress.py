"""Time left, and a progress line on stderr."""

import math
import shutil
import sys
from time import monotonic
from typing import TypeVar

import click

from mtsig_tui.analysis.engine.progress import Progress, Steps, finish
from mtsig_tui.report.safety import visible

_SETTLING_SECONDS = 0.2


class Stopwatch:
    """Estimates the time left in a phase from its pace so far."""

    def __init__(self) -> None:
        self._phase = ""
        self._started = 0.0
        self._done_at_start = 0

    def describe(self, progress: Progress) -> str:
        """Return the count and the estimated time left, such as `640/1,000 · 1 s left`."""
        if progress.phase != self._phase or progress.done < self._done_at_start:
            self._phase = progress.phase
            self._started = monotonic()
            self._done_at_start = progress.done
        count = f"{progress.done:,}/{progress.total:,}"
        elapsed = monotonic() - self._started
        done = progress.done - self._done_at_start
        if not done or elapsed < _SETTLING_SECONDS:
            return count
        seconds_left = math.ceil(elapsed * (progress.total - progress.done) / done)
        duration = f"{seconds_left} s" if seconds_left < 120 else f"{round(seconds_left / 60)} min"
        return f"{count} · {duration} left"


_T = TypeVar("_T")
_QUIET_SECONDS, _REDRAW_SECONDS = 0.4, 0.1
_BAR_WIDTH = 24
_CLEAR_LINE = "\r\x1b[K"


def with_progress(steps: Steps[_T], *, terminal_only: bool = True) -> _T:
    def print_news(progress: Progress, start: str = "") -> None:
        if progress.news:
            click.echo(start + visible(progress.news), err=True)

    if terminal_only and not (sys.stderr and sys.stderr.isatty()):
        return finish(steps, print_news)
    stopwatch = Stopwatch()
    next_draw = monotonic() + _QUIET_SECONDS

    def draw(progress: Progress) -> None:
        nonlocal next_draw
        print_news(progress, _CLEAR_LINE)
        detail = stopwatch.describe(progress)
        if monotonic() >= next_draw:
            next_draw = monotonic() + _REDRAW_SECONDS
            filled = _BAR_WIDTH * progress.done // max(progress.total, 1)
            bar = ("━" * filled).ljust(_BAR_WIDTH, "·")
            line = f"{progress.phase} {bar} {detail}"[: shutil.get_terminal_size().columns - 1]
            click.echo(f"{_CLEAR_LINE}{line}", nl=False, err=True)

    try:
        return finish(steps, draw)
    finally:
        click.echo(_CLEAR_LINE, nl=False, err=True)
