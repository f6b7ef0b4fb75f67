"""The commands' work without the app: listing runs, or computing, exporting and printing."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

import click

from mtsig_tui.analysis.engine.experiment import Experiment, Review, headline_scores
from mtsig_tui.analysis.engine.progress import Steps, finish
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.cli.remedies import finding_a_remedy
from mtsig_tui.data.plan import Plan
from mtsig_tui.data.systems import label_runs
from mtsig_tui.errors import ApprovalNeededError, InputError
from mtsig_tui.export import console
from mtsig_tui.export.console import render_block
from mtsig_tui.export.registry import (
    check_export,
    check_writable,
    export,
    inputs_of,
)
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.discovery import Catalogue, discover
from mtsig_tui.io.load import SavedResultError, plan_from
from mtsig_tui.io.patterns import RunPath
from mtsig_tui.io.reader import Reader
from mtsig_tui.io.replacing import is_saved_scores
from mtsig_tui.metrics.registry import described
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import Choice
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import listed
from mtsig_tui.records import asdict, replace
from mtsig_tui.report import browsing
from mtsig_tui.report.layout import Block, Row, Table, cells
from mtsig_tui.report.progress import with_progress
from mtsig_tui.report.safety import visible
from mtsig_tui.report.styling import require_fit, styled


def print_listing(folders: Sequence[Path], options: Options) -> None:
    _announce_config(options)
    reader = Reader(options.read, keep_references_in_runs=True)
    reader.check()
    catalogue = Catalogue()
    for found in discover(map(RunPath, folders), reader):
        catalogue.add(found)
    workspace = Workspace.create(disk=options.models.cache)
    for group in catalogue.groups:
        rows = []
        for run, label in zip(group.runs, label_runs(group.runs), strict=True):
            scores = finish(headline_scores(run, options.settings, workspace))
            if scores:
                found_scores = {name: score for name, [score] in scores.scores.items()}
            else:
                found_scores = {}
            rows.append(Row(cells(label, *browsing.headline_cells(found_scores), run.where)))
        headings = ["Run", *(described(name).title for name in browsing.HEADLINE_METRICS), "File"]
        table = Table(browsing.describe_group(group), headings, "lrrrl", rows)
        click.echo("\n".join(render_block(table)) + "\n")
    for saved in catalogue.saved:
        click.echo(visible(f"Saved comparison: {saved.path}"))
    for broken in catalogue.broken:
        if broken.is_a_run or not catalogue.groups:
            click.echo(visible(f"Unreadable: {broken.reason}"), err=True)
    if not (catalogue.groups or catalogue.saved):
        hint = "try `mtsig --demo`"
        if catalogue.texts:
            hint = "name the reference with --ref"
        raise InputError(f"no runs found in {listed(map(str, folders))}; {hint}")
    click.echo("To compare runs: mtsig significance FILE FILE...", err=True)


_STDOUT = Path("-")
_NARROWEST_TERMINAL = 60

Computation = Callable[[Experiment, Settings, Review | None], Steps[Analysis]]


def compare_paths(
    paths: Sequence[Path], options: Options, *, as_table: bool = False, allow_one: bool = False
) -> None:
    _announce_config(options)
    reader = Reader(options.read, options.choice)
    allow_one = allow_one or bool(options.output.save_scores)
    with finding_a_remedy(paths, options):
        try:
            plan = plan_from(paths, reader, options.settings.baseline, as_table=as_table)
        except SavedResultError as found:
            result = open_as_saved(found.saved, options)
        else:
            result = computed(plan, options, allow_one=allow_one)
    deliver(result, options)


def computed(
    plan: Plan, options: Options, work: Computation = Experiment.test, *, allow_one: bool = False
) -> Analysis:
    workspace = Workspace.create(options.scorers, disk=options.models.cache)
    experiment = Experiment(plan, workspace, allow_one=allow_one)
    _check_exports(options, plan.inputs)
    if not options.output.save_scores:
        return _run_with_prompts(partial(work, experiment, options.settings, None), options)
    from mtsig_tui.export.scores import ScoreTable

    scores = ScoreTable()
    result = _run_with_prompts(partial(work, experiment, options.settings, scores.add), options)
    scores.write(options.output.save_scores)
    return result


def _run_with_prompts(start: Callable[[], Steps[Analysis]], options: Options) -> Analysis:
    """Run the work with a progress line, asking the user for any approval that it needs."""
    while True:
        try:
            return with_progress(start())
        except KeyboardInterrupt:
            if options.models.cache and any(s.is_stored for s in options.scorers.values()):
                print_notice(
                    "Stopped. The scores computed so far are saved, so the same command will go "
                    "on from here."
                )
            raise
        except ApprovalNeededError as needed:
            can_ask = sys.stdin and sys.stdin.isatty()
            if not (can_ask and click.confirm(visible(needed.question), err=True)):
                raise
            needed.approve()


def open_as_saved(saved: SavedResult, options: Options) -> Analysis:
    from mtsig_tui.export.saved import open_saved

    result = open_saved(saved)
    asked = asdict(replace(options.settings, significance=True))
    defaults = asdict(Settings())
    as_saved = asdict(result.settings)
    changed = [key for key in asked if asked[key] != defaults[key] and asked[key] != as_saved[key]]
    if changed or options.output.save_scores or options.choice != Choice():
        raise InputError(
            f"{saved.path}: a saved comparison is shown as it was saved; "
            "to change a setting, name its runs instead"
        )
    _check_exports(options, [saved.path, *inputs_of(result)])
    return result


def deliver(result: Analysis, options: Options) -> None:
    """Write the exports, then print the result and its warnings."""
    files = [path for path in options.output.exports if path != _STDOUT]
    require_fit(result, options.style)
    result = styled(result, options.style)
    # Write the files before printing, so that a closed pipe cannot prevent an export. If one
    # export is refused, the others are still written.
    refusals = {}
    for path in files:
        try:
            export(result, path)
        except InputError as error:
            refusals[path] = error
    if _STDOUT in options.output.exports:
        if sys.stdout is None:  # The shell has closed stdout.
            raise BrokenPipeError
        from mtsig_tui.export import json_writer

        sys.stdout.buffer.writelines(json_writer.render(result))
        sys.stdout.buffer.flush()
    else:
        text = console.render(result, in_full=options.output.full, width=_width_of(sys.stdout))
        click.echo(text, color=_colour())
    for warning in result.major_warnings:
        click.echo(
            console.render_warning(warning, _width_of(sys.stderr)), err=True, color=_colour()
        )
    for path in filter(None, [*files, options.output.save_scores]):
        if path not in refusals:
            print_notice(f"Wrote {path}")
    if refusals:
        raise next(iter(refusals.values()))


def print_blocks(blocks: Iterable[Block]) -> None:
    click.echo("\n".join(console.render_blocks(blocks, _width_of(sys.stdout))), color=_colour())


def _announce_config(options: Options) -> None:
    if options.config:
        print_notice(f"Using {options.config.path}")
    if options.config and options.trusting:
        held_back = listed(options.config.held_back, 8)
        print_notice(
            "These settings of the folder's mtsig.toml were ignored, because they could run "
            f"code, use the network or write files: {held_back}. If you trust that file, name it "
            "with --config."
        )


def print_notice(message: str) -> None:
    click.echo(visible(message), err=True)


def _check_exports(options: Options, inputs: Sequence[Path]) -> None:
    inputs = [*inputs, *options.inputs]
    for path in options.output.exports:
        if path != _STDOUT:
            check_export(path, [*inputs, *filter(None, [options.output.save_scores])])
    if options.output.save_scores:
        check_writable(options.output.save_scores, inputs, is_saved_scores)


def _width_of(stream: TextIO | None) -> int | None:
    """Return the terminal's width, or None if the stream is not a terminal or is too narrow."""
    width = 0
    if stream and stream.isatty():
        width = shutil.get_terminal_size().columns
    return width if width >= _NARROWEST_TERMINAL else None


def _colour() -> bool | None:
    return False if os.environ.get("NO_COLOR") else None
