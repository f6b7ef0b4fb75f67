"""`mtsig significance`."""

from pathlib import Path
from typing import Any

import click

from mtsig_tui.cli import options
from mtsig_tui.cli.help_page import Command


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
