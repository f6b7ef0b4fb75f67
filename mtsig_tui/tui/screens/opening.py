"""From picked runs or a saved file to the screen that shows them."""

from dataclasses import replace

from mtsig_tui import limits
from mtsig_tui.comparison.result import find_run
from mtsig_tui.errors import InputError
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.runs.model import Run
from mtsig_tui.saved.opening import open_saved
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.pair import PairScreen
from mtsig_tui.tui.screens.ranking import RankingScreen
from mtsig_tui.tui.study import Study


def open_result(browser: FullScreen, opened: list[Run] | SavedResult) -> None:
    try:
        if isinstance(opened, SavedResult):
            study = Study(open_saved(opened), saved_as=opened.path)
        else:
            limits.require_run_count(len(opened))
            study = _pending(browser, opened)
    except InputError as error:
        browser.tell_failure(str(error))
        return
    screen = PairScreen if len(study.comparison.runs) == 2 else RankingScreen
    browser.app.push_screen(screen(browser.session, study))


def _pending(browser: FullScreen, runs: list[Run]) -> Study:
    """Under the command line's flags, less those that cannot apply to these picks."""
    settings = browser.session.settings
    if settings.baseline is not None:
        named = Study.pending(runs, settings).comparison.runs
        origins = [replace(info, origin=run.origin) for info, run in zip(named, runs, strict=True)]
        try:
            if find_run(origins, settings.baseline) == 0 and len(runs) == 2:
                runs = runs[::-1]  # So that Δ is run − baseline.
        except InputError as error:
            browser.tell(str(error), "warning")
            settings = replace(settings, baseline=None)
    return Study.pending(runs, settings if len(runs) == 2 else replace(settings, top=0))
