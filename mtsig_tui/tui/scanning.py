"""Finding the runs in a folder, and noticing when its files change, in the background."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path
from threading import Event
from time import thread_time

from mtsig_tui.io.discovery import BrokenFile, Catalogue, discover
from mtsig_tui.io.load import rated_references
from mtsig_tui.io.patterns import expand
from mtsig_tui.io.watching import RememberingReader
from mtsig_tui.paths import absolute_path
from mtsig_tui.records import replace
from mtsig_tui.tui.jobs import Task
from mtsig_tui.tui.session import Session

POLL_SECONDS = 0.75
_SHARE_OF_A_CORE = 0.012  # A huge folder is looked at less often.


def watch(session: Session, has_ended: Event, report: Callable[[set[Path]], object]) -> None:
    """Report the files that change, until `has_ended` is set."""
    pause = 0.0
    while not has_ended.wait(pause):
        started = thread_time()
        if changed := session.watcher.poll(session.paths, session.read):
            report(changed)
        pause = max(POLL_SECONDS, (thread_time() - started) / _SHARE_OF_A_CORE)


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
