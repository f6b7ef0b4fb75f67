"""The Runs screen's background work: finding runs, then scoring them."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

from mtsig_tui.readers.arguments import expand
from mtsig_tui.readers.catalogue import Catalogue
from mtsig_tui.readers.discovery import discover
from mtsig_tui.readers.reader import Reader
from mtsig_tui.runs.model import ReadOptions, Run
from mtsig_tui.tui.jobs import Task
from mtsig_tui.tui.listing import Scores
from mtsig_tui.tui.session import Session


def scan(
    paths: Sequence[Path], options: ReadOptions, show: Callable[[Catalogue], None], task: Task
) -> Catalogue:
    reader, catalogue = Reader(options, keep_own_references=True), Catalogue()
    reader.check()
    for found in discover(dict.fromkeys(chain(*expand(paths))), reader):
        catalogue.add(found)
        task.report(catalogue.copy, show)
    return catalogue


def score(
    runs: Sequence[Run],
    in_view: Callable[[], Sequence[str]],
    session: Session,
    show: Callable[[Scores], None],
    task: Task,
) -> Scores:
    """The runs that are in view at the moment come first."""
    from mtsig_tui.comparison.headlines import headline_scores
    from mtsig_tui.comparison.progress import finish

    scores, waiting = {}, {run.where: run for run in runs}
    while waiting:
        run = waiting.pop(next(key for key in chain(in_view(), waiting) if key in waiting))
        steps = headline_scores(run, session.settings, session.workspace)
        scores[run.where] = finish(steps, lambda _: task.check())
        task.report(scores.copy, show)
    return scores
