"""Work in a background thread, whose results never arrive once it is cancelled or replaced."""

import math
from collections.abc import Callable
from threading import Event
from time import monotonic
from typing import TypeVar

from textual.widget import Widget
from textual.worker import get_current_worker

from mtsig_tui.errors import describe_failure

_T = TypeVar("_T")
_REPORT_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 0.25


class _CancelledError(Exception):
    pass


class Task:
    """What a background thread uses to report progress, and to learn that it is cancelled."""

    _paused_until = 0.0
    _resumed = Event()

    @classmethod
    def pause_all(cls) -> Callable[[], None]:
        """Pause every background thread briefly. Return a function that ends the pause early."""
        cls._resumed = Event()
        cls._paused_until = monotonic() + _LONGEST_PAUSE_SECONDS
        return cls._resumed.set

    def __init__(self, owner: Widget) -> None:
        self.ended = Event()
        self._owner = owner
        self._next_report = monotonic() + _REPORT_SECONDS

    def check(self) -> None:
        """Raise an error that ends the thread's work if the job is cancelled. Call this often."""
        if (pause := self._paused_until - monotonic()) > 0:
            self._resumed.wait(pause)
        if self.ended.is_set() or get_current_worker().is_cancelled:
            raise _CancelledError

    def report(self, prepare: Callable[[], _T], show: Callable[[_T], None]) -> None:
        """Call `prepare` here, and `show` its result in the app, at most ten times a second."""
        self.check()
        started = monotonic()
        if started < self._next_report:
            return

        def show_and_rest(news: _T) -> None:
            show(news)
            # Slow news is sent less often, so that neither the work nor the keys wait for it.
            self._next_report = monotonic() + max(_REPORT_SECONDS, 2 * (monotonic() - started))

        self._next_report = math.inf
        self.post(show_and_rest, prepare())

    def post(self, show: Callable[[_T], None], news: _T, *, last: bool = False) -> None:
        def deliver() -> None:
            if not self.ended.is_set() and self._owner.is_attached:
                if last:
                    self.ended.set()
                show(news)

        self._owner.call_later(deliver)


class Job:
    """Runs a widget's background work. Starting a task cancels the task before it."""

    def __init__(self, owner: Widget, on_failure: Callable[[str], None]) -> None:
        self._owner = owner
        self._on_failure = on_failure
        self._task: Task | None = None

    @property
    def is_running(self) -> bool:
        return self._task is not None and not self._task.ended.is_set()

    def start(self, work: Callable[[Task], _T], on_done: Callable[[_T], None]) -> None:
        self.cancel()
        task = self._task = Task(self._owner)
        # Textual's worker lives on until a full collection, and must not keep the work's texts.
        waiting = [work]

        def run() -> None:
            try:
                task.post(on_done, waiting.pop()(task), last=True)
            except _CancelledError:
                pass
            except Exception as error:
                task.post(self._on_failure, describe_failure(error), last=True)

        self._owner.run_worker(run, thread=True)

    def cancel(self) -> None:
        if self._task:
            self._task.ended.set()
