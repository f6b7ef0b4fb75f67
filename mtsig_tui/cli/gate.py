"""`mtsig gate`."""

from functools import partial
from pathlib import Path

import click

from mtsig_tui.cli.flags import HELP, PATH, SCORING, Command, ExitCode, taking
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.declaring import Topic


@taking(Topic.GATING, Topic.EXPORTING, Topic.STYLING, Topic.TESTING, *SCORING, also=["set"])
@click.command(cls=Command, context_settings=HELP)
@click.argument("baseline_path", type=PATH, metavar="BASELINE")
@click.argument("candidate_path", type=PATH, metavar="CANDIDATE")
def gate(baseline_path: Path, candidate_path: Path, options: Options) -> None:
    """Decide, for a CI pipeline, whether a candidate may ship.

    The gate tests the candidate against the baseline, on the primary metric or on each --metric,
    and on broken outputs. With several test sets, it judges each of them and their average, and
    allows for the number of tests.

    \b
      mtsig gate prod.txt new.txt --ref ref.txt --margin chrf++=0.5
      mtsig gate 'prod/{set}.txt' 'new/{set}.txt' --ref 'refs/{set}.txt'

    \b
    Exit codes:
      0  pass: not significantly worse; with --margin, no drop larger than M
      1  fail: significantly worse; with --margin, the whole interval is beyond M
      2  bad input, or any other error
      3  undecided: the interval spans M, or the input is incomplete or broken
    """
    from mtsig_tui.analysis.questions.gate import run_gate
    from mtsig_tui.analysis.results.findings import Outcome
    from mtsig_tui.cli.headless import computed, deliver
    from mtsig_tui.cli.remedies import finding_a_remedy
    from mtsig_tui.io.load import gate_plan_from
    from mtsig_tui.io.reader import Reader

    paths = [baseline_path, candidate_path]
    with finding_a_remedy(paths, options):
        plan = gate_plan_from(paths, Reader(options.read, options.choice))
        work = partial(run_gate, rule=options.rule)
        result = computed(plan, options, work, allow_one=plan.is_table)
    deliver(result, options)
    codes = {
        Outcome.PASS: ExitCode.DONE,
        Outcome.FAIL: ExitCode.GATE_FAILED,
        Outcome.UNDECIDED: ExitCode.GATE_UNDECIDED,
    }
    raise click.exceptions.Exit(codes[result.outcome])
