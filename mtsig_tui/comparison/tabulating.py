"""From a plan to a table: each test set is read, measured and let go in turn."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from mtsig_tui import limits
from mtsig_tui.comparison import table_notices
from mtsig_tui.comparison.averaging import Average
from mtsig_tui.comparison.engine import pair_and_measure
from mtsig_tui.comparison.inferring import infer
from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.comparison.progress import Progress, Steps, as_one_step
from mtsig_tui.comparison.result import Comparison, RunInfo, find_run
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.text_notices import left_out_references
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError, naming
from mtsig_tui.metrics import names
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.metrics.workers import Workers
from mtsig_tui.phrases import listed
from mtsig_tui.runs.model import Run, Texts
from mtsig_tui.runs.pairing import Pairing
from mtsig_tui.runs.plan import Plan, Slot
from mtsig_tui.stats.methods import Method

_TEXT_METRICS = (names.CHRF, names.BLEU)

Inspector = Callable[[str, Pairing, Measurements], None]


class _NeedsPlainChrfError(Exception):
    """One test set calls for plain chrF as the primary metric, so all must have it."""


def tabulate(
    plan: Plan, settings: Settings, workspace: Workspace, inspect: Inspector | None = None
) -> Steps[MainTable]:
    """`inspect` sees each test set while its text is at hand."""
    systems = [RunInfo(name, name, 0) for name in plan.systems]
    if len(systems) < 2:
        raise InputError(f"a table needs two or more systems, and there is only {plan.systems[0]}")
    if all(len({slot.place.system for slot in slots}) == 1 for slots in plan.test_sets.values()):
        raise InputError(
            f"no two of the systems ({listed(plan.systems)}) share a test set; say which part of "
            "their paths is which with a pattern, such as 'out/{system}/{set}.txt'"
        )
    baseline = plan.systems[
        0 if settings.baseline is None else find_run(systems, settings.baseline)
    ]
    settings = replace(settings, baseline=baseline, top=0)
    if settings.method is Method.AR:
        needed = (
            3 * 8 * math.comb(len(systems), 2) * settings.n_trials * (len(settings.metrics) or 2)
        )
        limits.require_memory(needed, "randomising this table", "use fewer systems or trials")
    complete = [name for name in plan.systems if len(plan.sets_of(name)) == len(plan.test_sets)]

    def attempt(defaults: Sequence[str]) -> Steps[MainTable]:
        with Workers() as workers:
            shared = replace(workspace, workers=workers)
            sets = {
                name: partial(_measure, name, slots, settings, shared, defaults, inspect)
                for name, slots in plan.test_sets.items()
            }
            return (yield from infer_many(sets, plan.systems, complete, settings, shared.memory))

    try:
        table = yield from attempt(_TEXT_METRICS)
    except _NeedsPlainChrfError:
        table = yield from attempt((*_TEXT_METRICS, names.CHRF_PLAIN))
    left_out = [left_out_references(plan.references)] if plan.references else []
    return replace(table, notices=(*left_out, *table.notices))


def infer_many(
    sets: Mapping[str, Callable[[], Steps[Measurements]]],
    systems: Texts,
    averaged: Sequence[str],
    settings: Settings,
    memory: MemoryCache | None = None,
) -> Steps[MainTable]:
    """Test each set as it would be tested alone, and then the average of the `averaged` systems."""
    table, average = MainTable(settings, systems, {}, pending=tuple(sets)), Average(averaged)
    entries_by_size: dict[int, dict[int, str]] = defaultdict(dict)
    for done, (name, measure) in enumerate(sets.items()):
        step = Progress("Test sets", done, len(sets), partial(replace, table))
        with naming(name):
            measurements = yield from as_one_step(measure(), step)
            tested = yield from as_one_step(infer(measurements, memory, keep_trials=True), step)
        average.add(tested)
        table = _with_set(table, name, tested.comparison)
        size = max(run.n_entries for run in measurements.runs)
        entries_by_size[size].setdefault(_identity(measurements), name)
    if not any(metric.has_p_value for metric in table.metrics):
        raise InputError(
            "no metric that can be tested is on every test set and points the same way on each; "
            "are some scores stored negated?"
        )

    primary = table.primary.name
    table = replace(
        table,
        test_sets={
            name: replace(part, primary_name=primary) for name, part in table.test_sets.items()
        },
    )
    steps = average.conclude(table.settings, table.metrics, primary)
    table = replace(table, average=(yield from as_one_step(steps, step)))
    unaligned = [list(found.values()) for found in entries_by_size.values() if len(found) > 1]
    return replace(table, notices=tuple(table_notices.review(table, unaligned)))


def _measure(
    name: str,
    slots: Sequence[Slot],
    settings: Settings,
    workspace: Workspace,
    defaults: Sequence[str],
    inspect: Inspector | None,
) -> Steps[Measurements]:
    runs: list[Run] = []
    for slot in slots:
        yield Progress("Reading", len(runs), len(slots))
        runs.append(slot.load())
    if all(run.name != settings.baseline for run in runs):
        settings = replace(settings, baseline=None)
    pairing, measurements = yield from pair_and_measure(runs, settings, workspace, defaults)
    if names.CHRF_PLAIN in defaults:
        measurements = replace(measurements, primary_name=names.CHRF_PLAIN)
    elif measurements.primary_name == names.CHRF_PLAIN:
        raise _NeedsPlainChrfError
    if inspect:
        inspect(name, pairing, measurements)
    return measurements


def _identity(measurements: Measurements) -> int:
    """Equal for two sets of one size if pairing has left them the same entries."""
    is_whole = all(run.n_entries == len(measurements.ids) for run in measurements.runs)
    return 0 if is_whole else hash(measurements.ids)


def _with_set(table: MainTable, name: str, part: Comparison) -> MainTable:
    metrics = [
        replace(
            metric,
            signature=metric.signature if metric.signature == theirs.signature else "",
            is_rate=metric.is_rate and theirs.is_rate,
        )
        for metric in (table.metrics if table.test_sets else part.metrics)
        if (theirs := part.metric(metric.name)) and theirs.direction == metric.direction
    ]
    return replace(
        table,
        settings=replace(table.settings, metrics=part.settings.metrics, by=part.settings.by),
        test_sets={**table.test_sets, name: part},
        metrics=tuple(metrics),
        primary_name=table.primary_name or part.primary_name,
        pending=table.pending[1:],
    )
