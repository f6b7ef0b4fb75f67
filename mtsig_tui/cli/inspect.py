"""`mtsig inspect`."""

from pathlib import Path

import click

from mtsig_tui.cli.flags import HELP, PATH, Command, taking
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.declaring import Topic


@taking(Topic.READING)
@click.command(cls=Command, context_settings=HELP)
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="FILE...")
def inspect(paths: tuple[Path, ...], options: Options) -> None:
    """Show how a file is read, and the flags that would change that.

    It works on a file that would be refused too.

    \b
      mtsig inspect results.jsonl
      mtsig inspect results.jsonl --column output=response.text
    """
    from mtsig_tui.cli.headless import print_blocks
    from mtsig_tui.io.inspecting import inspect_file
    from mtsig_tui.report.inspection import inspection_blocks

    for path in paths:
        print_blocks(inspection_blocks(inspect_file(path, options.read)))
