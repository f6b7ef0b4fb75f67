"""`mtsig significance`, and `mtsig compare`, which tests only if it is asked to."""

from pathlib import Path
from typing import Any

import click

from mtsig_tui.cli import options
from mtsig_tui.cli.options import Command


@click.command(cls=Command, context_settings=options.HELP)
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="A B [C]...")
@options.comparing
def significance(paths: tuple[Path, ...], **flags: Any) -> None:
    """Test two runs, or rank three or more.

    A run is a harness report or log, a text file, a table, or a score file. A folder stands for
    its runs, if they are on one test set.

    \b
      mtsig significance a.txt b.txt --ref ref.txt --top 3
      mtsig significance system-outputs/en-de --baseline GPT-4 --by domain
    """
    from mtsig_tui.cli.headless import compare_paths

    compare_paths(paths, options.Request.of(flags))


@click.command(cls=Command, context_settings=options.HELP)
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="A B [C]...")
@click.option("--significance", is_flag=True, help="Also run the significance tests.")
@options.comparing
def compare(paths: tuple[Path, ...], **flags: Any) -> None:
    """Print scores and differences, and with --significance the tests too.

    \b
      mtsig compare a_report.json b_report.json
      mtsig compare a_report.json b_report.json --significance --n-bootstrap 5000
    """
    from mtsig_tui.cli.headless import compare_paths

    compare_paths(paths, options.Request.of(flags))
