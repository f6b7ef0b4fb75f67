"""Opening the screen that shows the picked runs, a saved result or a recent comparison."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import ValidationError, convert

from mtsig_tui.analysis.results.result import Shape
from mtsig_tui.data.model import Run, is_reference
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.data.planning import plan_of, table_plan
from mtsig_tui.errors import InputError
from mtsig_tui.export.saved import experiment_behind, open_saved
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.load import with_ratings
from mtsig_tui.io.rating_sheet import RatingSheet
from mtsig_tui.options.reading import Choice, ReadOptions
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace
from mtsig_tui.tui.listing import Listed, Section
from mtsig_tui.tui.recent import Recent
from mtsig_tui.tui.screens import curve, one_run, pair, ranking, table  # noqa: F401 (they register)
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.rating import start_rating
from mtsig_tui.tui.screens.result import ResultScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View, comparison_view, table_view


def open_result(
    browser: FullScreen, opened: Plan | SavedResult, settings: Settings | None = None
) -> None:
    try:
        if isinstance(opened, SavedResult):
            view = _saved(browser.session, opened)
        elif opened.is_table:
            view = table_view(browser.session, opened)
        else:
            view = comparison_view(browser.session, [spec.run for spec in opened.specs])
    except InputError as error:
        browser.tell_failure(error.message)
        return
    if settings:
        view = replace(view, result=replace(view.result, settings=settings))
    browser.app.push_screen(ResultScreen.showing(browser.session, view))


def _saved(session: Session, saved: SavedResult) -> View:
    result = open_saved(saved)
    experiment = None
    if result.shape is not Shape.TABLE:
        experiment = experiment_behind(result, session.workspace, saved.path)
    return View(result, experiment, saved.path, is_as_saved=True)


def open_table(browser: FullScreen, sections: Sequence[Section], picks: Sequence[Listed]) -> None:
    """Open the table of the picked systems and the baseline. Without picks, it has every system."""
    catalogue, pinned = browser.session.catalogue, browser.session.settings.baseline
    items = [item for section in sections for item in section.items]
    runs = [run for item in items for run in item.runs]
    if not any(run.is_named or not is_reference(run.entries) for run in runs):
        browser.tell("There are no runs to make a table of.")
        return
    order = {run.where: position for position, run in enumerate(catalogue.runs)}
    runs.sort(key=lambda run: order[run.where])
    try:
        everything = plan_of(map(RunSpec, runs), as_table=True)
        system_at = {spec.run.where: spec.place.system for spec in everything.offered}
        systems = tuple(
            dict.fromkeys(system_at[pick.key] for pick in picks if pick.key in system_at)
        )
        choice = Choice(systems if len(systems) > 1 else ())
        baseline = next((system_at.get(item.key) for item in items if item.label == pinned), pinned)
        plan = table_plan(everything.offered, choice, baseline, everything.references)
        plan.require_rivals()
    except InputError as error:
        browser.tell_failure(error.message)
        return
    if len(plan.test_sets) > 1 and all(len(plan.sets_of(name)) == 1 for name in plan.systems):
        browser.tell(
            "No system is on two of these test sets, so there is no table. To rank the runs on "
            "one test set, press a and then enter."
        )
        return
    view = table_view(browser.session, plan, baseline)
    screen = ResultScreen.showing(browser.session, view)
    if lacking := dict.fromkeys(filter(None, (file.unreferenced_set for file in catalogue.texts))):
        screen.tell(f"These test sets have no reference, and are left out: {listed(lacking)}.")
    browser.app.push_screen(screen)


def reopen(browser: FullScreen, recent: Recent, runs: Sequence[Run]) -> None:
    """Open a recent comparison from its files as they are now, read and tested as they were."""
    at_hand = {run.where: run for run in runs}
    try:
        runs = list(recent.runs_now(at_hand, browser.session.read))
        if recent.ratings:
            start_rating(browser, runs, RatingSheet.opened(Path(recent.ratings), runs, 100, 0))
            return
        if recent.is_table:
            plan = plan_of(map(RunSpec, runs), Choice(average_by=recent.average_by), as_table=True)
        else:
            plan = Plan.of_runs(runs)
        plan = with_ratings(plan, ReadOptions(ratings=tuple(map(Path, recent.sheets))))
        open_result(browser, plan, convert(recent.settings, Settings))
    except (InputError, ValidationError) as error:
        browser.tell_failure(str(error))
