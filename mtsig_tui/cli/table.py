"""`mtsig table`."""

from pathlib import Path
from typing import Any

import click

from mtsig_tui.cli import options
from mtsig_tui.cli.help_page import Command


@click.command(cls=Command, context_settings=options.HELP)
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="PATH...")
@click.option(
    "--system",
    "systems",
    metavar="NAME",
    multiple=True,
    help="A row. Repeat for several, in order.  [default: all]",
)
@click.option(
    "--set",
    "test_sets",
    metavar="NAME",
    multiple=True,
    help="A column. Repeat for several, in order.  [default: all]",
)
@click.option(
    "--baseline", metavar="NAME", help="The system to test against.  [default: the first]"
)
@click.option("--transpose", is_flag=True, help="Put the test sets down the side.")
@options.exporting
@options.testing
@options.slicing
@options.detecting
@options.scoring
@options.reading
def table(
    paths: tuple[Path, ...],
    systems: tuple[str, ...],
    test_sets: tuple[str, ...],
    transpose: bool,
    **flags: Any,
) -> None:
    """Compare systems on several test sets, and test their average.

    A path is a folder, a file, or a pattern with {system}, {set}, {repeat} and *. --ref, --source
    and --docs take the same placeholders.

    \b
      mtsig table 'out/{system}/{set}.txt' --ref 'refs/{set}.txt' --baseline base
      mtsig table wmt24/ --system GPT-4 --system Aya23 --export main.tex
    """
    from mtsig_tui.cli.tables import print_table

    print_table(paths, systems, test_sets, transpose, options.Request.of(flags))
