"""From picked runs or a saved file to the screen that shows them."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import ValidationError, convert

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Result, Shape
from mtsig_tui.analysis.results.systems import find_run, named_systems
from mtsig_tui.data.model import Run, input_paths, is_reference
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.data.planning import plan_of, table_plan
from mtsig_tui.data.scores import PREFERENCE
from mtsig_tui.data.systems import by_system, label_runs
from mtsig_tui.errors import InputError
from mtsig_tui.export.command import argument_for, flags_of, read_flags, short
from mtsig_tui.export.registry import check_place
from mtsig_tui.export.saved import experiment_behind, open_saved
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.load import with_ratings
from mtsig_tui.io.patterns import is_pattern
from mtsig_tui.io.preferences import with_preference
from mtsig_tui.io.rating_sheet import RatingSheet
from mtsig_tui.io.score_files import checksum
from mtsig_tui.options.reading import Choice, ReadOptions
from mtsig_tui.options.settings import Settings
from mtsig_tui.paths import absolute_path
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace
from mtsig_tui.tui.listing import Listed, Section
from mtsig_tui.tui.recent import Recent, remember, sources_of, today
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.curve import CurveScreen
from mtsig_tui.tui.screens.dialogs import FormDialog
from mtsig_tui.tui.screens.one_run import RunScreen
from mtsig_tui.tui.screens.pair import PairScreen
from mtsig_tui.tui.screens.ranking import RankingScreen
from mtsig_tui.tui.screens.rating import RatingScreen
from mtsig_tui.tui.screens.result import ResultScreen
from mtsig_tui.tui.screens.table import TableScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View


def open_result(
    browser: FullScreen, opened: Plan | SavedResult, settings: Settings | None = None
) -> None:
    try:
        if isinstance(opened, SavedResult):
            view = _saved(browser.session, opened)
        elif opened.is_table:
            view = _pending_table(browser.session, opened)
        else:
            view = _pending(browser, [spec.run for spec in opened.specs])
    except InputError as error:
        browser.tell_failure(error.message)
        return
    if settings:
        view = replace(view, result=replace(view.result, settings=settings))
    browser.app.push_screen(_screen_for(view.result)(browser.session, view))


def _screen_for(result: Result) -> type[ResultScreen]:
    screens = {
        Shape.TABLE: TableScreen,
        Shape.STEPS: CurveScreen,
        Shape.PAIR: PairScreen,
        Shape.ONE_RUN: RunScreen,
    }
    return screens.get(result.shape, RankingScreen)


def _saved(session: Session, saved: SavedResult) -> View:
    result = open_saved(saved)
    experiment = None
    if result.shape is not Shape.TABLE:
        experiment = experiment_behind(result, session.workspace, saved.path)
    return View(result, experiment, saved.path, is_as_saved=True)


def rate_pair(parent: FullScreen, runs: Sequence[Run]) -> None:
    """Ask how many entries to rate, and start. The same pair gets the same file, and so goes on."""
    texts = sorted("\n".join(run.entries.outputs or ()) for run in runs)
    name = f"ratings-{checksum(''.join(texts))[1:]}.csv"
    runs = [replace(run, repeat="") for run in runs]

    def opened(answers: Mapping[str, str]) -> RatingSheet:
        if not (answers["Entries"].isdecimal() and int(answers["Entries"])):
            raise InputError("Give the number of entries as a whole number")
        named = parent.session.folder / os.path.expanduser(answers["File"])  # noqa: PTH111
        if named.suffix.lower() != ".csv":
            raise InputError("End the file's name in .csv")
        check_place(named, input_paths(run.provenance for run in runs))
        return RatingSheet.opened(
            named, runs, int(answers["Entries"]), parent.session.settings.seed
        )

    remark = (
        "Choose the number of entries now, and rate them all. The file is saved in the open "
        "folder. "
        "If it exists already, you go on where you stopped."
    )
    fields = {"Entries": "100", "File": name}
    parent.app.push_screen(
        FormDialog("Rate blind", remark, fields, opened, partial(start_rating, parent, runs))
    )


def start_rating(
    parent: FullScreen, runs: Sequence[Run], sheet: RatingSheet, rater: str = ""
) -> None:
    """Show the entries that are still to be rated, and then the verdict of the ratings."""

    def note_the_progress() -> None:
        n_rated = sum(bool(row["better"].strip()) for row in sheet.rows)
        state = "finished" if n_rated == len(sheet.rows) else "unfinished"
        recent = Recent(
            folder=str(parent.session.folder),
            date=today(),
            title=" vs ".join(label_runs(runs)),
            verdict=f"{n_rated:,} of {len(sheet.rows):,} rated, {state}, in {sheet.path.name}",
            runs=tuple(run.where for run in runs),
            ratings=str(absolute_path(sheet.path)),
            sources=sources_of(runs),
        )
        remember(recent)

    def show_the_verdict() -> None:
        with parent.telling_failures():
            view = _pending(parent, with_preference(runs, [sheet.path]))
            settings = view.result.settings
            metrics = settings.metrics and (*settings.metrics, PREFERENCE)
            result = replace(view.result, settings=replace(settings, metrics=metrics))
            view = replace(view, result=result, ratings=sheet.path)
            parent.app.push_screen(PairScreen(parent.session, view, PREFERENCE))

    note_the_progress()
    if all(row["better"].strip() for row in sheet.rows):
        show_the_verdict()
    else:
        screen = RatingScreen(parent.session, sheet, rater, note_the_progress, show_the_verdict)
        parent.app.push_screen(screen)


def open_table(browser: FullScreen, sections: Sequence[Section], picks: Sequence[Listed]) -> None:
    """Open the table of the picked systems and the baseline. Without picks, it has every system."""
    catalogue, pinned = browser.session.catalogue, browser.session.settings.baseline
    runs = [run for section in sections for item in section.items for run in item.runs]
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
        items = (item for section in sections for item in section.items)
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
    view = _pending_table(browser.session, plan, baseline)
    table = TableScreen(browser.session, view)
    if lacking := dict.fromkeys(filter(None, (file.unreferenced_set for file in catalogue.texts))):
        table.tell(f"These test sets have no reference, and are left out: {listed(lacking)}.")
    browser.app.push_screen(table)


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


def open_average(parent: FullScreen, runs: Sequence[Run], field: str) -> None:
    """Open a table that has a test set for each value of the field."""
    try:
        plan = plan_of(map(RunSpec, runs), Choice(average_by=field))
        view = replace(_pending_table(parent.session, plan), arguments=None)
    except InputError as error:
        parent.tell_failure(error.message)
        return
    parent.app.push_screen(TableScreen(parent.session, view))


def _pending_table(session: Session, plan: Plan, baseline: str | None = None) -> View:
    experiment = Experiment(plan, session.workspace)
    settings = replace(session.settings, baseline=baseline or session.settings.baseline)
    if len(plan.systems) != 2:
        settings = replace(settings, top=0, why=False)
    if len(plan.systems) == 1:
        settings = replace(settings, detect=None)
    if settings.baseline not in plan.systems:
        settings = replace(settings, baseline=None)
    table = Result(settings, plan.systems, {}, pending=tuple(plan.test_sets))
    arguments = _table_arguments(session, [spec.run for spec in plan.offered])
    if arguments:
        arguments += read_flags(session.read)
        arguments += flags_of(Choice(average_by=plan.average_by))
    return View(table, experiment, arguments=arguments)


def _table_arguments(session: Session, runs: Sequence[Run]) -> list[str] | None:
    """The words that name the runs on a command line; None if no words can."""
    if not all(run.provenance for run in runs):
        return None
    if not (session.pools or session.curves):
        return list(map(short, session.paths))
    if any(run.given.test_set for run in runs) or any(map(is_pattern, session.read.set_files)):
        return None
    return [argument_for(run.provenance) for run in runs if run.provenance]


def _pending(browser: FullScreen, runs: list[Run]) -> View:
    """A comparison that has yet to be computed, without the settings that cannot apply to it."""
    settings = browser.session.settings
    systems = by_system(runs)
    if not _takes_the_baseline(runs, settings.baseline):
        settings = replace(settings, baseline=None)
    if len(systems) == 1:
        settings = replace(settings, detect=None, by=(), sample=0)
    if len(systems) != 2:
        settings = replace(settings, top=0, why=False)
    settings = replace(settings, groups=())
    plan = Plan.of_runs([replace(run, is_named=True) for run in runs])
    so_far = Comparison(
        settings, named_systems(runs), min(len(run.entries) for run in runs), provisional=True
    )
    return View(Result.of(so_far), Experiment(plan, browser.session.workspace, allow_one=True))


def _takes_the_baseline(runs: Sequence[Run], baseline: str | None) -> bool:
    """Whether the baseline is among the runs. Of two it must be B, so that A stays as picked."""
    systems = named_systems(runs)
    with suppress(InputError):
        return baseline is not None and (find_run(systems, baseline) > 0 or len(systems) > 2)
    return False
