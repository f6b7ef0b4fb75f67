"""Scanning for runs in the background, and keeping the keys that must wait for it."""

from collections.abc import Callable
from functools import partial
from itertools import chain

from textual import events

from mtsig_tui.io.discovery import BrokenFile, Catalogue, discover
from mtsig_tui.io.load import rated_references
from mtsig_tui.io.patterns import expand
from mtsig_tui.io.watching import RememberingReader
from mtsig_tui.paths import absolute_path
from mtsig_tui.records import replace
from mtsig_tui.tui.jobs import Job, Task
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.session import Session

_NEVER_HELD = ("q", "ctrl+q", "ctrl+c", "question_mark", "f1", "t", "ctrl+o", "escape")


class Scanning:
    def __init__(
        self,
        screen: FullScreen,
        on_done: Callable[[Catalogue], None],
        on_failure: Callable[[str], None],
    ) -> None:
        self._screen = screen
        self._on_done = on_done
        self._on_failure = on_failure
        self._job = Job(screen, self._failed)
        self._held_keys: list[events.Key] = []
        self.is_watching = False  # The latest scan was set off by a change.

    @property
    def is_running(self) -> bool:
        return self._job.is_running

    @property
    def is_awaited(self) -> bool:
        """One that the user has asked for is. One that a change has set off goes unnoticed."""
        return self.is_running and not self.is_watching

    def start(self, show: Callable[[Catalogue], None], *, is_watching: bool) -> None:
        session = self._screen.session
        self.is_watching = is_watching
        session.has_new_files = False
        self._job.start(partial(scan, session, show), self._finished)

    def holds_back(self, event: events.Key, *, is_early: bool) -> bool:
        """A key that needs more than the scan has found is kept for its end, with all after it."""
        is_scanning = self.is_awaited or self._screen.session.has_new_files
        if event.key in _NEVER_HELD or not (self._held_keys or (is_scanning and is_early)):
            return False
        self._held_keys.append(event)
        return True

    def _finished(self, catalogue: Catalogue) -> None:
        self._on_done(catalogue)
        if self._held_keys:
            self._screen.app.call_later(self._release_keys)

    async def _release_keys(self) -> None:
        """All in one turn of the app's queue: posted to its end, later keys would overtake them."""
        held = self._held_keys
        self._held_keys = []
        for event in held:
            await self._screen.app.on_event(events.Key(event.key, event.character))

    def _failed(self, message: str) -> None:
        self._held_keys = []
        self._on_failure(message)


def scan(session: Session, show: Callable[[Catalogue], None], task: Task) -> Catalogue:
    options = session.read
    # Any file of scores may come to have more runs' scores, so those runs are always read anew.
    basis = None if options.scores else (options, options.human, options.without_references)
    earlier = session.readings[1] if basis and basis == session.readings[0] else {}
    reader = RememberingReader(options, earlier, session.watcher)
    catalogue = Catalogue()
    reader.check()
    for found in discover(dict.fromkeys(chain(*expand(session.paths))), reader):
        if (
            isinstance(found, BrokenFile)
            and absolute_path(found.path) in session.watcher.unfinished
        ):
            catalogue.unfinished.append(replace(found, is_unfinished=True))
        else:
            catalogue.add(found)
        task.report(catalogue.copy, show)
    for group in catalogue.groups:
        names = {run.name for run in group.runs}
        group.runs += (
            run for run in rated_references(group.runs[0], reader) if run.name not in names
        )
    session.readings = (basis, reader.readings)
    return catalogue
