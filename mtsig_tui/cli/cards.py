"""`mtsig cards`."""

from collections import Counter
from pathlib import Path

import click

from mtsig_tui.cards import migration
from mtsig_tui.cli.flags import HELP, PATH, taking
from mtsig_tui.errors import InputError
from mtsig_tui.format import format_score
from mtsig_tui.options.chosen import Options
from mtsig_tui.phrases import counted, quoted
from mtsig_tui.report.safety import visible


@taking(also=["no-cache"])
@click.command(context_settings=HELP)
@click.argument("paths", nargs=-1, type=PATH, metavar="REPORT...")
@click.option(
    "--db",
    "url",
    envvar="MTSIG_DATABASE_URL",
    show_envvar=True,
    metavar="URL",
    help="A PostgreSQL or Supabase connection URL.",
)
@click.option(
    "--migrate",
    is_flag=True,
    help="First add mtsig's six columns to the table run_cards, if they are missing.",
)
@click.option(
    "--print-migration", is_flag=True, help="Print the SQL that --migrate runs, and stop."
)
@click.option("--dry-run", is_flag=True, help="Show the changes without keeping them.")
def cards(
    paths: tuple[Path, ...],
    url: str | None,
    migrate: bool,
    print_migration: bool,
    dry_run: bool,
    options: Options,
) -> None:
    """Store reports' scores and intervals in a run_cards table.

    Fills each run's existing row, all in one transaction, and never replaces a value with null.
    Needs the [postgres] extra.

    \b
      mtsig cards *_report.json --db postgresql://localhost/runs --dry-run
    """
    if print_migration:
        click.echo(migration(), nl=False)
        return
    # A "no such file" message about a misplaced URL would print its password.
    if not url or any(str(path).startswith(("postgres:", "postgresql:")) for path in paths):
        raise click.UsageError("give the database's URL with --db, or in MTSIG_DATABASE_URL")
    if not (paths or migrate):
        raise click.UsageError("name at least one report, or use --migrate")
    try:
        from mtsig_tui.cards.database import store
    except ImportError:
        raise InputError("this needs the [postgres] extra: pip install 'psycopg[binary]'") from None
    from mtsig_tui.analysis.engine.workspace import Workspace
    from mtsig_tui.cards.database import card_for
    from mtsig_tui.io.load import load_runs
    from mtsig_tui.io.reader import Reader

    workspace = Workspace.create(disk=options.models.cache)
    runs = load_runs(paths, Reader(options.read)) if paths else []
    found = [card_for(run, workspace) for run in runs]
    for run_id, times in Counter(card.run_id for card in found).items():
        if times > 1:
            raise InputError(
                f"{times} of the reports are for the same run, {quoted(run_id)}. Name only one of "
                "them"
            )
    changes = store(found, url, migrate=migrate, dry_run=dry_run)
    for change in changes:
        old = "null" if change.old is None else format_score(change.old, 4)
        click.echo(
            visible(f"{change.run_id}  {change.column}: {old} → {format_score(change.new, 4)}")
        )
    changed_runs = {change.run_id for change in changes}
    summary = f"{counted(len(changes), 'value')} in {counted(len(changed_runs), 'row')}"
    if migrate and not dry_run:
        click.echo("The table run_cards now has mtsig's six columns.")
    click.echo(f"Dry run: would change {summary}." if dry_run else f"Changed {summary}.")
