"""Opening a saved result, refusing one that is damaged, and finding the runs behind it."""

from collections import ChainMap
from functools import partial
from itertools import product
from pathlib import Path

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.analysis.results.systems import Repeat, System
from mtsig_tui.data.model import (
    Entries,
    Provenance,
    Run,
)
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.errors import InputError, naming
from mtsig_tui.export import json_writer
from mtsig_tui.export.json_reader import read_result
from mtsig_tui.harness.comparisons import read_harness_comparison
from mtsig_tui.io.content import COMPARISON_FORMAT, TABLE_FORMAT, SavedResult
from mtsig_tui.io.load import reload_run
from mtsig_tui.metrics.scorer import Recalled
from mtsig_tui.paths import absolute_path, exists, split_key
from mtsig_tui.phrases import quoted
from mtsig_tui.records import replace
from mtsig_tui.report.page import Page


def open_saved(saved: SavedResult) -> Analysis:
    document = saved.document
    with naming(saved.path):
        try:
            _require_sane_numbers(document)
            is_ours = document.get("format") in (COMPARISON_FORMAT, TABLE_FORMAT)
            if is_ours:
                result = read_result(document)
            else:
                result = Analysis.of(read_harness_comparison(document))
            if not (result.systems and result.metrics):
                raise InputError(
                    "this saved comparison has no runs with scores. Compare the runs again"
                )
            # Parts that contradict each other fail here, rather than later on a screen.
            page = Page(result)
            _ = page.heading, page.blocks, page.footnotes, page.methods
            json_writer.document_of(result)
        except InputError:
            raise
        except KeyError as error:
            raise InputError(
                f"this saved comparison is damaged: it lacks {error}. Compare the runs again"
            ) from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"this saved comparison is damaged: {error}. Compare the runs again"
            ) from None
    return result


def experiment_behind(result: Analysis, workspace: Workspace, saved_as: Path) -> Experiment:
    """Return an experiment on the runs that a saved comparison was made from.

    The runs are read only when they are needed. Scores of models, LLMs and functions are recalled
    from the store, and never computed again.
    """
    systems = result.only.systems
    specs = [
        RunSpec(
            Run(system.run_id, system.run_id, Entries(()), repeat=repeat.label),
            partial(_reloaded, repeat.provenance, system, saved_as),
        )
        for system in systems
        for repeat in system.repeats or [Repeat("", system.provenance)]
    ]
    available = {scorer.name for scorer in workspace.scorers.values()}
    recalled = {
        metric.name: Recalled(metric)
        for metric in result.metrics
        if metric.reads is not None and metric.name not in available
    }
    plan = Plan(tuple(system.label for system in systems), {"": specs})
    return Experiment(plan, replace(workspace, scorers=ChainMap(workspace.scorers, dict(recalled))))


def _reloaded(provenance: Provenance | None, system: System, saved_as: Path) -> Run:
    try:
        if provenance is None:
            raise InputError("it does not record their files")
        run = reload_run(_moved_with(saved_as, provenance))
    except InputError as error:
        raise InputError(f"This needs the runs behind the saved comparison, but {error}") from None
    was_renamed = system.run_id == system.label != run.run_id
    if was_renamed:
        return run.placed(replace(run.given, system=system.run_id))
    return run


def _moved_with(saved_as: Path, provenance: Provenance) -> Provenance:
    """Return the provenance with new paths, if its files were moved along with the saved file.

    Missing files are looked for at the same relative path from `saved_as`. Their digests are
    checked later, when they are read.
    """
    files = [file.path for file in provenance.files]
    if all(map(exists, files)):
        return provenance
    for old, new in product(provenance.file.path.parents, absolute_path(saved_as).parents):

        def moved(path: Path, old: Path = old, new: Path = new) -> Path:
            there = new / path.relative_to(old) if path.is_relative_to(old) else path
            return there if exists(split_key(there)[0]) else path

        if all(exists(moved(path)) for path in files):
            first, *others = (replace(file, path=moved(file.path)) for file in provenance.files)
            return replace(
                provenance,
                file=first,
                set_files=tuple(others),
                options=provenance.options.with_paths(moved),
            )
    return provenance


def _require_sane_numbers(document: object) -> None:
    """Raise ValueError if the document has NaN, or a number that would overflow when drawn.

    Python's JSON parser accepts both.
    """
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, int | float) and not abs(value) <= 1e150:
            raise ValueError(f"unexpected number {quoted(value)}")
