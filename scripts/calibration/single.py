"""Two runs on one test set.

False alarms: two systems' outputs are swapped at random, so the two runs differ only by chance.
Coverage: units are drawn with replacement, so the whole test set's scores are the truth.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calibration.common import is_significant, print_heading, print_row
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.engine.significance import run_tests
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.arrays import Ints
from mtsig_tui.metrics.registry import CHRF
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import replace
from mtsig_tui.stats.methods import Method

SIZES = (6, 10, 20, 47, 92, 500)
DOCUMENT_SIZES = (6, 8, 10, 20, 47, 92, 171)  # Under 6, documents are not resampled.
_TRIALS_OF_AR = 2000


@dataclass(frozen=True)
class Source:
    """One metric of two real systems, and what chance deals out whole: entries or documents."""

    stats: TestSetStats
    units: Sequence[Ints]  # Each unit's entries.
    has_documents: bool

    @classmethod
    def of_entries(cls, stats: TestSetStats) -> "Source":
        return cls(stats, list(np.arange(len(stats.ids))[:, None]), has_documents=False)

    @classmethod
    def of_documents(cls, stats: TestSetStats) -> "Source":
        documents = np.array(stats.documents)
        units = [np.flatnonzero(documents == name) for name in np.unique(documents)]
        return cls(stats, units, has_documents=True)

    @property
    def metric(self) -> str:
        return self.stats.metrics[0].name

    def tested(self, drawn: Ints, swaps: Ints, settings: Settings) -> Comparison:
        """On these units, with the systems swapped on some of them."""
        entries = np.concatenate([self.units[unit] for unit in drawn])
        unit_of = np.repeat(np.arange(len(drawn)), [len(self.units[unit]) for unit in drawn])
        whole, is_swapped = self.stats.by_metric[self.metric], swaps[unit_of]
        statistics = np.ascontiguousarray(whole.statistics[[is_swapped, 1 - is_swapped], entries])
        stats = replace(
            self.stats,
            settings=settings if self.has_documents else replace(settings, resample_by="entry"),
            ids=tuple(map(str, range(len(entries)))),
            documents=tuple(map(str, unit_of)) if self.has_documents else None,
            texts=("",) * len(entries),
            by_metric={self.metric: replace(whole, statistics=statistics)},
        )
        return finish(run_tests(stats))

    def false_alarms(self, size: int, trials: int, settings: Settings) -> int:
        random, alarms = np.random.default_rng(size), 0
        for seed in range(trials):
            drawn, swaps = random.choice(len(self.units), size, False), random.integers(0, 2, size)
            found = self.tested(drawn, swaps, replace(settings, seed=seed))
            alarms += is_significant(found, self.metric)
        return alarms

    def covered(self, size: int, trials: int) -> tuple[int, int]:
        """How often the interval on Δ holds the truth, and that on a score."""
        score_a, score_b = self.stats.by_metric[self.metric].observed
        random, on_delta, on_score = np.random.default_rng(size), 0, 0
        for seed in range(trials):
            drawn = random.integers(0, len(self.units), size)
            found = self.tested(drawn, np.zeros(size, dtype=int), Settings(seed=seed))
            delta = found.by_metric[self.metric].tests[0, 1].result
            interval = found.intervals[self.metric][0]
            on_delta += delta.ci_lower <= score_a - score_b <= delta.ci_upper
            on_score += interval.ci_lower <= score_a <= interval.ci_upper
        return on_delta, on_score


def report(by_metric: Mapping[str, TestSetStats], trials: int) -> None:
    """Under the defaults. `by_metric` is by title, with chrF++ first."""
    sources = [Source.of_entries(stats) for stats in by_metric.values()]
    documents = [Source.of_documents(stats) for stats in by_metric.values()]
    rows = [(f"{size} entries", size, sources) for size in SIZES]
    # MQM's five talks are too few to draw from.
    documents = [source for source in documents if len(source.units) >= max(DOCUMENT_SIZES)]
    rows += [(f"{size} documents", size, documents) for size in DOCUMENT_SIZES]
    print_heading("False alarms", list(by_metric), trials)
    for label, size, fitting in rows:
        alarms = [source.false_alarms(size, trials, Settings()) for source in fitting]
        print_row(label, [*alarms, *[None] * (len(sources) - len(fitting))], trials)
    print_heading("Coverage", [*(f"Δ {title}" for title in by_metric), "A chrF++ score"], trials)
    for label, size, fitting in rows:
        counts = [source.covered(size, trials) for source in fitting]
        on_delta = [count for count, _ in counts] + [None] * (len(sources) - len(fitting))
        print_row(label, [*on_delta, counts[0][1]], trials)


def report_methods(stats: TestSetStats, trials: int) -> None:
    """The other methods, on chrF++, with entries resampled."""
    stats = stats.of_metrics([CHRF])
    methods = [method for method in Method if method is not Method.AUTO]
    entries, documents = Source.of_entries(stats), Source.of_documents(stats)
    rows = [(f"{size} entries", size, entries) for size in (10, 92, 500)]
    rows.append(("Documents swapped, entries resampled", len(documents.units), documents))
    print_heading("False alarms", [f"`{method}`" for method in methods], trials)
    for label, size, source in rows:
        each = (Settings(m, n_trials=_TRIALS_OF_AR, resample_by="entry") for m in methods)
        print_row(label, [source.false_alarms(size, trials, settings) for settings in each], trials)
