"""One test set's per-entry statistics, and everything else that its tests need."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.analysis.results.comparison import primary_of
from mtsig_tui.analysis.results.systems import System
from mtsig_tui.analysis.results.withholding import Withheld
from mtsig_tui.arrays import Ints
from mtsig_tui.data.join import numbers_in
from mtsig_tui.data.model import Texts
from mtsig_tui.data.scores import ScoreColumn
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.options.settings import FEWEST_DOCUMENTS, Settings, Unit
from mtsig_tui.records import Record, field, replace
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.resampling import SegmentStats
from mtsig_tui.stats.units import merged_passages, numbered_documents, passages, suits_passages
from mtsig_tui.warning import ResultWarning

_NEARLY_ALL = 0.9
_ENOUGH_IDS = 2000
_FARTHEST_NEIGHBOUR = 20  # Lines. A slice or a sample leaves gaps.


class TestSetStats(Record, eq=False):
    """One test set's statistics, ready to be tested. Mappings are keyed by metric name."""

    settings: Settings  # With the metrics, fields and baseline under their full names.
    systems: tuple[System, ...]  # In `by_metric`, each of their repeats has a row.
    ids: Texts
    documents: Texts | None
    texts: Texts  # Each entry's reference, or else its source, or else "".
    slices: Mapping[str, Mapping[str, Sequence[int]]]  # By field and value, the entries' positions.
    metrics: tuple[MetricInfo, ...]
    primary_name: str | None
    by_metric: Mapping[str, SegmentStats]  # Each holds statistics shaped (runs, entries, k).
    warnings: tuple[ResultWarning, ...] = ()  # The warnings about the input.
    # (runs, entries): where a run lacks a value.
    gaps: Mapping[MetricInfo, NDArray[np.bool_]] = field(default_factory=dict)
    withheld: Withheld = field(default_factory=dict)
    # The ids of the only entries that a metric was computed on, if it was saved from a sample.
    samples: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # For each run, the scores that a model, an LLM or a function gave.
    computed: Mapping[str, Sequence[ScoreColumn]] = field(default_factory=dict)

    @cached_property
    def unit(self) -> Unit:
        """The unit that is resampled: entries, documents or passages."""
        asked = self.settings.resample_by
        if asked != "auto":
            return cast("Unit", asked)
        if self.settings.method.matches_published:
            return "entry"
        if self.n_documents >= FEWEST_DOCUMENTS:
            return "doc"
        is_running = self._has_neighbours and suits_passages(self._texts_of(self._reading_order))
        return "passage" if is_running else "entry"

    @property
    def primary(self) -> MetricInfo:
        return primary_of(self.metrics, self.primary_name)

    @property
    def has_only_human_metrics(self) -> bool:
        """Whether every metric is a human rating.

        Raters saw the text as it is, so its flaws are part of their scores and need no warning.
        """
        return all(metric.is_human for metric in self.metrics)

    @property
    def n_documents(self) -> int:
        """The number of documents, or 0 if they are not known."""
        return 0 if self._document_numbers is None else int(self._document_numbers.max()) + 1

    def of_entries(self, entries: Sequence[int]) -> "TestSetStats":
        """Return the statistics of some entries, without the metrics that cannot score them."""
        by_metric = {
            name: metric_stats.of_units(entries) for name, metric_stats in self.by_metric.items()
        }
        part = replace(
            self,
            ids=tuple(self.ids[entry] for entry in entries),
            documents=self.documents and tuple(self.documents[entry] for entry in entries),
            texts=tuple(self._texts_of(entries)),
            slices={},
            by_metric=by_metric,
            warnings=(),
        )
        return part.of_metrics(
            [name for name, metric_stats in by_metric.items() if metric_stats.is_scored]
        )

    def of_metrics(self, names: Collection[str]) -> "TestSetStats":
        return replace(
            self,
            metrics=tuple(metric for metric in self.metrics if metric.name in names),
            by_metric={
                name: metric_stats for name, metric_stats in self.by_metric.items() if name in names
            },
            withheld={name: causes for name, causes in self.withheld.items() if name in names},
        )

    def with_statistics(self, by_metric: Mapping[MetricInfo, SegmentStats]) -> "TestSetStats":
        """Return a copy with other metrics' statistics, for the same runs and entries."""
        return replace(
            self,
            slices={},
            metrics=tuple(by_metric),
            primary_name=None,
            by_metric={metric.name: metric_stats for metric, metric_stats in by_metric.items()},
            warnings=(),
        )

    def for_intervals(self) -> "TestSetStats":
        """Return a copy that skips approximate randomisation, which gives only p-values."""
        if self.settings.method is not Method.AR:
            return self
        return replace(self, settings=replace(self.settings, method=Method.BOOTSTRAP))

    def by_unit(self, *, long_passages: bool = False) -> Mapping[str, SegmentStats]:
        """Return each metric's statistics summed by resampled unit, such as by document."""
        found = dict(self._grouped(long_passages))
        for name in self.samples.keys() & found.keys():
            sample = [entry for entry, key in enumerate(self.ids) if key in self.samples[name]]
            found[name] = self.of_metrics([name]).of_entries(sample)._grouped(long_passages)[name]
        return found

    def _grouped(self, long_passages: bool) -> Mapping[str, SegmentStats]:
        if self.unit == "passage":
            return {
                name: self._in_passages(stats, long_passages)
                for name, stats in self.by_metric.items()
            }
        if self.unit == "entry" or self._document_numbers is None:
            return self.by_metric
        documents = self._document_numbers
        return {name: stats.grouped(documents) for name, stats in self.by_metric.items()}

    def _in_passages(self, stats: SegmentStats, are_long: bool) -> SegmentStats:
        """Sum a metric's statistics within passages, or return them as they are if none suit.

        If a metric scores only some entries, as human ratings do, the passages are made of those.
        """
        order = self._reading_order
        scored = order[np.any(stats.statistics[:, order, -1], axis=0)]
        if len(scored) > _NEARLY_ALL * len(order):
            scored = order
        texts = self._texts_of(scored)
        if self.settings.resample_by == "auto" and not suits_passages(texts):
            return stats
        numbers = passages(texts)
        return stats.of_units(scored).grouped(merged_passages(numbers) if are_long else numbers)

    def _texts_of(self, entries: Iterable[int]) -> list[str]:
        return [self.texts[entry] for entry in entries]

    @cached_property
    def _reading_order(self) -> Ints:
        """The entries' positions in reading order, in which `seg9` comes before `seg10`."""
        numbers = None if all(map(str.isdecimal, self.ids)) else numbers_in(self.ids)
        return np.argsort(numbers) if numbers else np.arange(len(self.ids))

    @property
    def _has_neighbours(self) -> bool:
        """Whether the entries are neighbours, as far as the numbers in their ids show.

        It is False if they were picked from all over a corpus.
        """
        numbers = numbers_in([self.ids[entry] for entry in self._reading_order[:_ENOUGH_IDS]])
        gaps = np.diff(numbers or [])
        return not len(gaps) or bool(np.median(gaps) <= _FARTHEST_NEIGHBOUR)

    @cached_property
    def _document_numbers(self) -> Ints | None:
        return numbered_documents(self.documents or ())
