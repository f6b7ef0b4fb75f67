"""`mtsig gate`."""

from pathlib import Path
from typing import Any

import click

from mtsig_tui.cli import options
from mtsig_tui.cli.exit_codes import ExitCode


@click.command(context_settings=options.HELP)
@click.argument("baseline_path", type=options.PATH, metavar="BASELINE")
@click.argument("candidate_path", type=options.PATH, metavar="CANDIDATE")
@click.option(
    "--margin",
    type=float,
    metavar="M",
    help="Pass only if the interval rules out a drop larger than M, in each metric's own units.",
)
@options.exporting
@options.testing
@options.scoring
@options.reading
def gate(baseline_path: Path, candidate_path: Path, margin: float | None, **flags: Any) -> None:
    """Decide, for a CI pipeline, whether a candidate may ship.

    Judges the primary metric, or each --metric.

    \b
    Exit codes:
      0  pass: not significantly worse; with --margin, no drop larger than M
      1  fail: significantly worse; with --margin, the whole interval is beyond M
      2  bad input, or any other error
      3  undecided: the interval spans M, or entries are missing, errored or too few
    """
    from mtsig_tui.cli.headless import check_exports, deliver
    from mtsig_tui.cli.progress_bar import with_progress
    from mtsig_tui.comparison.gate import run_gate
    from mtsig_tui.comparison.result import Outcome
    from mtsig_tui.comparison.workspace import Workspace
    from mtsig_tui.exporters.registry import input_paths
    from mtsig_tui.readers.loading import load_run
    from mtsig_tui.readers.reader import Reader

    request = options.Request.of(flags)
    reader = Reader(request.read)
    baseline, candidate = load_run(baseline_path, reader), load_run(candidate_path, reader)
    check_exports(request, input_paths([baseline, candidate]))
    workspace = Workspace.create(memory=True, disk=request.use_cache)
    comparison = with_progress(run_gate(baseline, candidate, request.settings, margin, workspace))
    deliver(comparison, request.exports)
    assert comparison.gate
    codes = {
        Outcome.PASS: ExitCode.DONE,
        Outcome.FAIL: ExitCode.GATE_FAILED,
        Outcome.UNDECIDED: ExitCode.GATE_UNDECIDED,
    }
    raise click.exceptions.Exit(codes[comparison.gate.outcome])
