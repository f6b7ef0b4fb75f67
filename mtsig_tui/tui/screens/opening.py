"""From picked runs or a saved file to the screen that shows them."""

from collections.abc import Sequence
from dataclasses import replace

from mtsig_tui import limits
from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.comparison.result import find_run
from mtsig_tui.errors import InputError
from mtsig_tui.exporters.command import argument_for, short
from mtsig_tui.readers.catalogue import Catalogue
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.readers.patterns import is_pattern
from mtsig_tui.runs.model import Run
from mtsig_tui.runs.plan import Sighting, make_plan, survey
from mtsig_tui.runs.systems import by_system
from mtsig_tui.saved.opening import open_saved
from mtsig_tui.tui.listing import Listed, Section
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.pair import PairScreen
from mtsig_tui.tui.screens.ranking import RankingScreen
from mtsig_tui.tui.screens.table import TableScreen, TableSource
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.study import Study


def open_result(browser: FullScreen, opened: list[Run] | SavedResult) -> None:
    try:
        if isinstance(opened, SavedResult):
            result = open_saved(opened)
            if isinstance(result, MainTable):
                browser.app.push_screen(TableScreen(browser.session, result, saved_as=opened.path))
                return
            study = Study(result, saved_as=opened.path)
        else:
            limits.require_run_count(len(opened))
            study = _pending(browser, opened)
    except InputError as error:
        browser.tell_failure(str(error))
        return
    screen = PairScreen if len(study.comparison.runs) == 2 else RankingScreen
    browser.app.push_screen(screen(browser.session, study))


def open_table(
    browser: FullScreen, catalogue: Catalogue, sections: Sequence[Section], picks: Sequence[Listed]
) -> None:
    """Of the picked systems, on the test sets that any of them has; or else of everything."""
    session = browser.session
    runs = [run for section in sections for item in section.items for run in item.runs]
    order = {run.where: position for position, run in enumerate(catalogue.runs)}
    runs.sort(key=lambda run: order[run.where])
    try:
        slots, references = survey(map(Sighting, runs))
        system_at = {slot.sighting.run.where: slot.place.system for slot in slots}
        systems = [system_at[pick.key] for pick in picks if pick.key in system_at]
        plan = make_plan(slots, systems if len(systems) > 1 else (), (), references)
    except InputError as error:
        browser.tell_failure(str(error))
        return
    if not slots:
        browser.tell("There are no runs to make a table of.", "warning")
        return
    settings = replace(session.settings, top=0, why=False, detect=None)
    if settings.baseline not in plan.systems:
        # Unless the user has put one first, it is one that has an average to test against.
        fullest = max(plan.systems, key=lambda system: len(plan.sets_of(system)))
        is_first = len(systems) > 1 or fullest == plan.systems[0]
        settings = replace(settings, baseline=None if is_first else fullest)
    choices = [word for name in systems if len(systems) > 1 for word in ("--system", name)]
    arguments = _table_arguments(session, runs)
    source = TableSource(plan, arguments, choices)
    table = MainTable(settings, plan.systems, {}, pending=tuple(plan.test_sets))
    browser.app.push_screen(TableScreen(session, table, source))


def _table_arguments(session: Session, runs: Sequence[Run]) -> list[str] | None:
    """Runs that were pooled here are named one by one, which no pattern in a flag could follow."""
    if not session.pools:
        return list(map(short, session.paths))
    if any(run.given.test_set for run in runs) or any(map(is_pattern, session.read.companions)):
        return None
    return [argument_for(run.origin) for run in runs if run.origin]


def _pending(browser: FullScreen, runs: list[Run]) -> Study:
    """Under the command line's flags, less those that cannot apply to these picks."""
    settings, systems = browser.session.settings, by_system(runs)
    if settings.baseline is not None:
        try:
            baseline = find_run(Study.pending(runs, settings).comparison.runs, settings.baseline)
        except InputError as error:
            browser.tell(str(error), "warning")
            settings = replace(settings, baseline=None)
        else:
            if baseline == 0 and len(systems) == 2:
                runs = [*systems[1], *systems[0]]  # So that Δ is run − baseline.
    return Study.pending(
        runs, settings if len(systems) == 2 else replace(settings, top=0, why=False)
    )
