"""`mtsig table`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mtsig_tui.cli import options
from mtsig_tui.cli.options import Command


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
@options.styling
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

    A path is a folder, a file, or a pattern with {system}, {set}, {repeat}, {step} and *. --ref,
    --source and --docs take the same placeholders.

    \b
      mtsig table 'out/{system}/{set}.txt' --ref 'refs/{set}.txt' --baseline base
      mtsig table wmt24/ --system GPT-4 --system Aya23 --export main.tex
    """
    from mtsig_tui.cli.headless import computed, deliver, open_as_saved
    from mtsig_tui.io.load import SavedResultError, plan_table
    from mtsig_tui.io.reader import Reader

    request = options.Request.of(flags)
    reader = Reader(request.read, test_sets=test_sets, systems=systems)
    try:
        plan = plan_table(paths, reader, request.settings.baseline)
    except SavedResultError as found:
        if len(paths) > 1 or systems or test_sets or found.saved.path != paths[0]:
            raise
        result = open_as_saved(found.saved, request)
    else:
        result = computed(plan, request, allow_one=bool(request.save_scores))
    deliver(
        replace(result, is_transposed=True) if transpose and result.is_table else result, request
    )
