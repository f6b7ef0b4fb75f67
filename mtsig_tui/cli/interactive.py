"""Opens the terminal app."""

import gc
from collections.abc import Sequence
from pathlib import Path

import click

from mtsig_tui.cli.flags import ExitCode
from mtsig_tui.cli.remedies import finding_a_remedy
from mtsig_tui.data.model import Run
from mtsig_tui.io.load import SavedResultError, plan_from
from mtsig_tui.io.rating_sheet import RatingSheet
from mtsig_tui.io.reader import Reader
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import Choice, ReadOptions
from mtsig_tui.paths import is_file, is_folder
from mtsig_tui.records import replace
from mtsig_tui.report.safety import visible
from mtsig_tui.tui.app import MtsigApp
from mtsig_tui.tui.session import Session


def open_app(paths: Sequence[Path], options: Options) -> None:
    with finding_a_remedy(paths, options):
        app = app_for(paths, options)
    _run(app)


def app_for(paths: Sequence[Path], options: Options) -> MtsigApp:
    """Create the app for the paths that the user named.

    Named files are read here, so that a bad one gives an error message before the app opens.
    """
    reader = Reader(options.read, options.choice)
    reader.check()
    session = Session(tuple(paths), options)
    is_browsing = all(map(is_folder, paths)) and options.choice == Choice()
    if options.config or (is_browsing and not options.read.ratings):
        return MtsigApp(Session.resumed(tuple(paths), options, {}))
    try:
        opened = plan_from(paths, reader)
    except SavedResultError as found:
        session.paths = (found.saved.path.parent,)
        return MtsigApp(session, found.saved)
    if not all(map(is_file, opened.inputs)):  # A pipe cannot be read again.
        session.paths = (Path(),)
        session.options = replace(options, read=ReadOptions())
    elif len(opened.specs) == 1 and paths[0].is_file():
        session.paths = (paths[0].parent,)
    session.named = opened.offered or opened.specs
    return MtsigApp(session, opened)


def open_rating(runs: list[Run], sheet: RatingSheet, rater: str, options: Options) -> None:
    from mtsig_tui.tui.screens import opening  # noqa: F401 (it registers the result screens)
    from mtsig_tui.tui.screens.rating import start_rating

    session = Session((Path(),), options, has_new_files=False)
    _run(MtsigApp(session, start=lambda browser: start_rating(browser, runs, sheet, rater)))
    if sheet.path.exists() and any(row["better"] for row in sheet.rows):
        click.echo(visible(f"The ratings are in {sheet.path}"), err=True)


def _run(app: MtsigApp) -> None:
    _keep_pauses_short()
    app.run()
    # Some terminals cannot copy from inside the app, so print each export's command afterwards.
    for path, command in app.session.exported.items():
        click.echo(visible(f"Wrote {path}"), err=True)
        if command:
            click.echo(visible(f"  {command}"), err=True)
    if app.return_code:
        raise click.exceptions.Exit(ExitCode.ERROR)


def _keep_pauses_short() -> None:
    # Collect young garbage often and all garbage seldom, and skip the objects that exist already.
    gc.freeze()
    gc.set_threshold(1000, 5, 200)
