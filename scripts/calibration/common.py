"""What the simulations share: real measurements in, rows of a Markdown table out."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from mtsig_tui.analysis.engine.average import Tabulation
from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.engine.significance import run_tests
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.questions.gate import Referee
from mtsig_tui.analysis.questions.gate_faults import with_tests_of
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.analysis.results.systems import Repeat, System
from mtsig_tui.arrays import Floats, Ints
from mtsig_tui.data.model import Entries, Run, RunKey
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.io.load import load_runs
from mtsig_tui.io.reader import Reader
from mtsig_tui.metrics.registry import CHRF, FAULT_RATE
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import replace
from mtsig_tui.stats.resampling import SegmentStats
from mtsig_tui.stats.units import numbered_documents

SIDES = ("A", "B")


def measure(
    folder: Path, systems: Sequence[str], metrics: tuple[str, ...] = (CHRF,)
) -> TestSetStats:
    """`folder` holds one language pair's outputs."""
    return measure_runs([folder / f"{name}.txt" for name in systems], metrics)


def measure_runs(paths: Sequence[Path], metrics: tuple[str, ...] = (CHRF,)) -> TestSetStats:
    runs = load_runs(paths, Reader(ReadOptions()))
    settings = Settings(metrics=metrics, significance=False)
    return finish(Experiment(Plan.of_runs(runs), Workspace()).usual_stats(settings))


def document_swaps(real: TestSetStats, random: np.random.Generator) -> Ints:
    """For each entry, 1 if chance has swapped the two systems' outputs on its document."""
    documents = numbered_documents(real.documents or ())
    assert documents is not None
    return random.integers(0, 2, real.n_documents)[documents]


def simulated(
    real: TestSetStats, draw: Callable[[Floats], Floats], seed: int, unit: str = "auto"
) -> TestSetStats:
    """Two systems with no documents. The first half of the runs are A's, and the rest B's."""
    by_metric = {
        name: SegmentStats(np.ascontiguousarray(draw(sample.statistics)), sample.score)
        for name, sample in real.by_metric.items()
    }
    n_runs, n_entries, _ = by_metric[CHRF].statistics.shape
    repeats = tuple(Repeat(str(number)) for number in range(n_runs // 2)) if n_runs > 2 else ()
    return replace(
        real,
        settings=Settings(seed=seed, baseline=SIDES[1], resample_by=unit),
        systems=tuple(System(side, side, n_entries, repeats=repeats) for side in SIDES),
        ids=real.ids[:n_entries],
        documents=None,
        texts=real.texts[:n_entries],
        by_metric=by_metric,
    )


def table_of(parts: Mapping[str, TestSetStats], referee: Referee | None = None) -> Analysis:
    """A referee sees each test set while its resamples are at hand."""
    specs = [RunSpec(Run(side, side, Entries(())), place=RunKey(side)) for side in SIDES]
    plan = Plan(SIDES, dict.fromkeys(parts, specs))
    table = Tabulation(next(iter(parts.values())).settings, plan)
    for name, part in parts.items():
        comparison = finish(run_tests(part, is_averaged=True))
        if referee and FAULT_RATE in part.by_metric:
            comparison = finish(with_tests_of(part.of_metrics([FAULT_RATE]), comparison, None))
        if referee:
            comparison = referee.judged(name, comparison, ())
        table.add(name, comparison, part.ids)
    result = finish(table.conclude())
    return referee.decided(result) if referee else result


def is_significant(comparison: Comparison, metric: str = CHRF) -> bool:
    return comparison.by_metric[metric].tests[0, 1].result.significant


def print_heading(title: str, columns: Sequence[str], trials: int) -> None:
    print(f"\nPercent ± one standard error, over {trials:,} pairs a row.\n")
    print(f"| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")


def print_row(label: str, counts: Sequence[int | None], trials: int) -> None:
    cells = ("–" if count is None else _percent(count / trials, trials) for count in counts)
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def _percent(share: float, trials: int) -> str:
    return f"{100 * share:.1f} ± {100 * math.sqrt(share * (1 - share) / trials):.1f}"
