"""`mtsig significance` and its two variants, `mtsig table` and `mtsig compare`."""

from pathlib import Path

import click

from mtsig_tui.cli.flags import COMPARING, HELP, PATH, Command, taking
from mtsig_tui.options.chosen import Options


@taking(*COMPARING, has_config=True)
@click.command(cls=Command, context_settings=HELP)
@click.argument("paths", nargs=-1, type=PATH, metavar="PATH...")
def significance(paths: tuple[Path, ...], options: Options) -> None:
    """Test the gap between two runs, or rank three or more.

    A path is a run (a harness report or log, a text file, a table or a score file), a folder of
    them, or a pattern with {system}, {set}, {repeat}, {step} and *. --ref, --source and --docs
    take the same placeholders.

    \b
      mtsig significance a.txt b.txt --ref ref.txt --top 3
      mtsig significance system-outputs/en-de --baseline GPT-4 --by domain
      mtsig significance 'out/{system}/{set}.txt' --ref 'refs/{set}.txt'
    """
    from mtsig_tui.cli.headless import compare_paths

    compare_paths(paths, options)


@taking(*COMPARING, has_config=True)
@click.command(cls=Command, context_settings=HELP)
@click.argument("paths", nargs=-1, type=PATH, metavar="PATH...")
def table(paths: tuple[Path, ...], options: Options) -> None:
    """Make a table of systems by test sets, with a test of their average.

    \b
      mtsig table 'out/{system}/{set}.txt' --ref 'refs/{set}.txt' --baseline base
      mtsig table wmt24/ --system GPT-4 --system Aya23 --export main.tex
    """
    from mtsig_tui.cli.headless import compare_paths

    compare_paths(paths, options, as_table=True)


@taking(*COMPARING, has_config=True)
@click.command(cls=Command, context_settings=HELP)
@click.argument("paths", nargs=-1, type=PATH, metavar="PATH...")
@click.option("--significance", is_flag=True, help="Also run the significance tests.")
def compare(paths: tuple[Path, ...], options: Options) -> None:
    """Print the scores and the gaps, without tests unless you ask.

    \b
      mtsig compare a_report.json b_report.json
      mtsig compare a_report.json b_report.json --significance --n-bootstrap 5000
    """
    from mtsig_tui.cli.headless import compare_paths

    compare_paths(paths, options)
