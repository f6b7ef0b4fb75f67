"""What the Runs screen shows, for when there is no terminal."""

from collections.abc import Sequence
from pathlib import Path

import click

from mtsig_tui.cli.options import Request
from mtsig_tui.comparison.headlines import headline_scores
from mtsig_tui.comparison.progress import finish
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.exporters.console import render_block
from mtsig_tui.metrics.registry import kind_of
from mtsig_tui.phrases import listed
from mtsig_tui.present import browsing
from mtsig_tui.present.layout import Row, Table, cells
from mtsig_tui.present.safety import visible
from mtsig_tui.readers.arguments import Target
from mtsig_tui.readers.catalogue import Catalogue
from mtsig_tui.readers.discovery import discover
from mtsig_tui.readers.reader import Reader
from mtsig_tui.runs.labels import label_runs


def print_listing(folders: Sequence[Path], request: Request) -> None:
    reader = Reader(request.read, keep_own_references=True)
    reader.check()
    catalogue = Catalogue()
    for found in discover(map(Target, folders), reader):
        catalogue.add(found)
    workspace = Workspace.create(disk=request.use_cache)
    for group in catalogue.groups:
        rows = []
        for run, label in zip(group.runs, label_runs(group.runs), strict=True):
            scores = finish(headline_scores(run, request.settings, workspace))
            found_scores = (
                {name: score for name, [score] in scores.scores.items()} if scores else {}
            )
            rows.append(Row(cells(label, *browsing.headline_cells(found_scores), run.where)))
        headings = ["Run", *(kind_of(name).title for name in browsing.HEADLINE_METRICS), "File"]
        table = Table(browsing.describe_group(group), headings, "lrrrl", rows)
        click.echo("\n".join(render_block(table)) + "\n")
    for saved in catalogue.saved:
        click.echo(visible(f"Saved comparison: {saved.path}"))
    for broken in catalogue.broken:
        click.echo(visible(f"Unreadable: {broken.reason}"), err=True)
    if not (catalogue.groups or catalogue.saved):
        hint = "name the reference with --ref" if catalogue.texts else "try `mtsig --demo`"
        raise InputError(f"no runs found in {listed(map(str, folders))}; {hint}")
    click.echo("To compare runs: mtsig significance FILE FILE...", err=True)
