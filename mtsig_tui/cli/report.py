"""`mtsig test`."""

from pathlib import Path

import click

from mtsig_tui.cli.flags import HELP, PATH, SCORING, Command, taking
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.declaring import Topic


@taking(Topic.TESTING, *SCORING, without=["sample"], aliases={"n-bootstrap": "--n-bootstrap-ci"})
@click.command(cls=Command, context_settings=HELP)
@click.argument("path", type=PATH, metavar="RUN")
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="FILE",
    help="Where to write the report.  [default: NAME_report.json, beside RUN]",
)
@click.option("--force", is_flag=True, help="Replace the report if it exists.")
@click.option(
    "--no-ci",
    "significance",
    is_flag=True,
    callback=lambda _context, _parameter, is_given: not is_given,
    help="Skip the confidence intervals.",
)
@click.option(
    "--comet-model",
    metavar="NAME",
    help="The COMET model, as a Hugging Face name or a local checkpoint.  "
    "[default: Unbabel/wmt22-comet-da]",
)
@click.option("--no-comet", is_flag=True, help="Skip COMET even if it is installed.")
def test(
    path: Path,
    output: Path | None,
    force: bool,
    comet_model: str | None,
    no_comet: bool,
    options: Options,
) -> None:
    """Score one run with confidence intervals, and write its report.

    With the [comet] extra installed it also scores with COMET, whose model is downloaded on
    first use.

    \b
      mtsig test run_log.json
      mtsig test out.txt --ref ref.txt --source src.txt -o out_report.json
    """
    from mtsig_tui.cli.reporting import score_run

    score_run(path, options, output, force=force, use_comet=not no_comet, comet_model=comet_model)
