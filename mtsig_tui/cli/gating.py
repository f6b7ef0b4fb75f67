"""The work of `mtsig gate`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mtsig_tui.cli.headless import check_exports, deliver
from mtsig_tui.cli.options import Request
from mtsig_tui.comparison.gate import Margins, gate_table, run_gate
from mtsig_tui.comparison.main_table import Result, outcome_of
from mtsig_tui.comparison.result import Notice, Outcome
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import listed
from mtsig_tui.present.progress_bar import with_progress
from mtsig_tui.readers.arguments import default_names, expand
from mtsig_tui.readers.loading import only_one, sight
from mtsig_tui.readers.reader import Reader
from mtsig_tui.runs.labels import numbered
from mtsig_tui.runs.model import Run, input_paths
from mtsig_tui.runs.plan import Plan, Sighting, make_plan, survey
from mtsig_tui.runs.systems import by_system


def decide(
    baseline: Path,
    candidate: Path,
    margins: Margins,
    on: str,
    test_sets: Sequence[str],
    request: Request,
) -> Outcome:
    reader, arguments = Reader(request.read, test_sets=test_sets), (baseline, candidate)
    sides = [list(sight(targets, reader)) for targets in expand(arguments)]
    planned = _plan(arguments, sides, test_sets)
    # Without --metric, the runs are scored once to choose it; memory spares the second time.
    workspace = Workspace.create(memory=True, disk=request.use_cache)
    result: Result
    if planned is None:
        runs = [
            run
            for argument, side in zip(arguments, sides, strict=True)
            for run in _system(argument, side)
        ]
        if len(by_system(runs)) < 2:
            raise InputError(f"the baseline and the candidate are both called {runs[0].name}")
        check_exports(request, input_paths(run.origin for run in runs))
        result = with_progress(run_gate(runs, request.settings, margins, workspace))
        outcome = outcome_of(result)
    else:
        plan, unjudged = planned
        check_exports(request, plan.inputs)
        result = with_progress(gate_table(plan, request.settings, margins, workspace))
        result = replace(result, gate_on=on)
        if unjudged:
            message = (
                f"Not judged, as the baseline lacks them: {listed(unjudged, 12)}. Add its runs."
            )
            result = replace(result, notices=(Notice("sets_not_judged", message), *result.notices))
        outcome = result.outcome
    deliver(result, request)
    return outcome


def _system(argument: Path, side: Sequence[Sighting]) -> list[Run]:
    if not side:
        raise InputError(f"{argument}: no runs found")
    return only_one(argument, by_system([sighting.load() for sighting in side]))


def _plan(
    arguments: Sequence[Path], sides: Sequence[Sequence[Sighting]], asked: Sequence[str]
) -> tuple[Plan, list[str]] | None:
    """With the sets that only the candidate has. None unless a side is on several test sets."""
    if not asked and all(len(side) == 1 and not side[0].run.given.test_set for side in sides):
        return None
    names = numbered(
        [
            side[0].run.given.system if side and side[0].run.given.system else default
            for side, default in zip(sides, default_names(arguments), strict=True)
        ]
    )
    slots, _ = survey(
        replace(
            sighting,
            run=replace(
                sighting.run.placed(replace(sighting.run.given, system=name)), is_named=True
            ),
        )
        for name, side in zip(names, sides, strict=True)
        for sighting in side
    )
    baseline, candidate = (
        list(dict.fromkeys(s.place.test_set for s in slots if s.place.system == name))
        for name in names
    )
    if not asked and max(len(baseline), len(candidate)) <= 1:
        return None
    if not set(baseline) & set(candidate):
        raise InputError(f"{' and '.join(map(str, arguments))} have no test set in common")
    unjudged = [] if asked else [name for name in candidate if name not in baseline]
    if lacking := [name for name in asked if name in candidate and name not in baseline]:
        raise InputError(f"{arguments[0]}: the baseline lacks {listed(lacking)}")
    return make_plan(slots, names, asked or baseline), unjudged
