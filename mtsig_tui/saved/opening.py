"""Opening a saved result, and refusing one that is damaged."""

from dataclasses import replace
from functools import partial

from mtsig_tui.comparison.experiment import Experiment
from mtsig_tui.comparison.result import Repeat, Result, RunInfo
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError, naming
from mtsig_tui.exporters import json_writer
from mtsig_tui.metrics.scorer import Recalled
from mtsig_tui.phrases import quoted
from mtsig_tui.present.page import page_of
from mtsig_tui.readers.formats.saved_result import COMPARISON_FORMAT, TABLE_FORMAT, SavedResult
from mtsig_tui.readers.loading import reload_run
from mtsig_tui.runs.model import Entries, Origin, Run
from mtsig_tui.runs.plan import Plan, Slot
from mtsig_tui.saved.comparison import read_result
from mtsig_tui.saved.harness_comparison import read_harness_comparison


def open_saved(saved: SavedResult) -> Result:
    document = saved.document
    with naming(saved.path):
        try:
            _require_sane_numbers(document)
            is_ours = document.get("format") in (COMPARISON_FORMAT, TABLE_FORMAT)
            result = (
                read_result(document) if is_ours else Result.of(read_harness_comparison(document))
            )
            if len(result.systems) < 2 or not result.metrics:
                raise InputError("this comparison has no two runs with scores")
            # Parts that contradict each other fail here, rather than later on a screen.
            page_of(result)
            json_writer.document_of(result)
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"this comparison is damaged: it lacks {error}") from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"this comparison is damaged: {error}") from None
    return result


def experiment_behind(result: Result, workspace: Workspace) -> Experiment:
    """It reads a saved comparison's runs when it needs them, and never runs its metrics."""
    systems = result.lead.runs
    slots = [
        Slot(
            Run(system.run_id, system.run_id, Entries(()), repeat=repeat.label),
            partial(_reloaded, repeat.origin, system),
        )
        for system in systems
        for repeat in system.repeats or [Repeat("", system.origin)]
    ]
    recalled = {
        m.name: Recalled(m.name, m.reads, m.direction, m.signature)
        for m in result.metrics
        if m.reads is not None and m.name not in (s.name for s in workspace.scorers.values())
    }
    plan = Plan(tuple(system.label for system in systems), {"": slots})
    return Experiment(plan, replace(workspace, scorers={**recalled, **workspace.scorers}))


def _reloaded(origin: Origin | None, system: RunInfo) -> Run:
    try:
        if origin is None:
            raise InputError("it does not record their files")
        run = reload_run(origin)
    except InputError as error:
        raise InputError(f"This needs the runs behind the saved comparison, but {error}") from None
    was_renamed = system.run_id == system.label != run.run_id
    return run.placed(replace(run.given, system=system.run_id)) if was_renamed else run


def _require_sane_numbers(document: object) -> None:
    """Python's parser takes NaN, and numbers that would overflow when they are drawn."""
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, int | float) and not abs(value) <= 1e150:
            raise ValueError(f"unexpected number {quoted(value)}")
