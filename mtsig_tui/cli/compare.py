"""`mtsig compare`."""

from pathlib import Path
from typing import Any

import click

from mtsig_tui.cli import options
from mtsig_tui.cli.help_page import Command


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
