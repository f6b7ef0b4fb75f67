"""Progress in words."""

import math
from time import monotonic

from mtsig_tui.comparison.progress import Progress

_SETTLING_SECONDS = 0.2


class Stopwatch:
    """Estimates the time left in a phase from its pace so far."""

    def __init__(self) -> None:
        self._phase = ""
        self._started = 0.0
        self._done_at_start = 0

    def describe(self, progress: Progress) -> str:
        """`640/1,000 · 1 s left`."""
        if progress.phase != self._phase or progress.done < self._done_at_start:
            self._phase, self._started = progress.phase, monotonic()
            self._done_at_start = progress.done
        count = f"{progress.done:,}/{progress.total:,}"
        elapsed, done = monotonic() - self._started, progress.done - self._done_at_start
        if not done or elapsed < _SETTLING_SECONDS:
            return count
        left = math.ceil(elapsed * (progress.total - progress.done) / done)
        return f"{count} · {f'{left} s' if left < 120 else f'{round(left / 60)} min'} left"
