"""`mtsig rate`."""

import sys
from pathlib import Path

import click

from mtsig_tui.cli.flags import HELP, PATH, SCORING, Command, taking
from mtsig_tui.errors import InputError
from mtsig_tui.options.chosen import Options


@taking(*SCORING, also=["seed"])
@click.command(cls=Command, context_settings=HELP)
@click.argument("paths", nargs=2, type=PATH, metavar="A B")
@click.option(
    "--ratings",
    "path",
    type=PATH,
    metavar="FILE",
    required=True,
    help="The .csv file to save the ratings in. If it exists, you go on where you stopped.",
)
@click.option(
    "--n",
    "count",
    type=click.IntRange(1),
    default=100,
    show_default=True,
    metavar="N",
    help="The number of entries to rate.",
)
@click.option("--rater", default="", metavar="NAME", help="The name of the person who is rating.")
@click.option(
    "--sheet",
    is_flag=True,
    help="Write an empty sheet to fill in with a spreadsheet program, and exit.",
)
def rate(
    paths: tuple[Path, Path], path: Path, count: int, rater: str, sheet: bool, options: Options
) -> None:
    """Rate two systems' outputs blind, and test which people prefer.

    \b
      mtsig rate a.txt b.txt --source src.txt --ratings mine.csv
      mtsig rate a.txt b.txt --source src.txt --ratings theirs.csv --sheet
    """
    from mtsig_tui.cli.headless import print_notice
    from mtsig_tui.data.model import input_paths
    from mtsig_tui.export.registry import check_place
    from mtsig_tui.io.load import load_runs
    from mtsig_tui.io.rating_sheet import RatingSheet
    from mtsig_tui.io.reader import Reader
    from mtsig_tui.records import replace

    runs = load_runs(paths, Reader(replace(options.read, without_references=True)))
    check_place(path, [*input_paths(run.provenance for run in runs), *options.inputs])
    if path.suffix.lower() != ".csv":
        raise InputError(
            f"{path}: end the file's name in .csv, which is the format that ratings are written in"
        )
    seed = options.settings.seed
    if sheet:
        ratings = RatingSheet.drawn(path, runs, count, seed)
        RatingSheet(path, [row | {"rater": rater} for row in ratings.rows]).create()
        print_notice(
            f"Wrote {path}. In the column `better` of all {len(ratings.rows):,} rows, put 1 or 2 "
            "for the better translation, or 0 for a tie."
        )
    elif sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        from mtsig_tui.cli.interactive import open_rating

        open_rating(runs, RatingSheet.opened(path, runs, count, seed), rater, options)
    else:
        raise InputError("rating needs a terminal; --sheet writes a file for a spreadsheet instead")
