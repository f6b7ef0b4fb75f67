"""All that inference needs of one test set, and none of its text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.comparison.result import Notice, RunInfo, primary_of
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.runs.model import Texts
from mtsig_tui.stats.resampling import Sample


@dataclass(frozen=True, eq=False)
class Measurements:
    """Read-only. Mappings are by metric name."""

    settings: Settings  # With the metrics, fields and baseline under their full names.
    runs: tuple[RunInfo, ...]  # The systems. In `samples`, each of their repeats has a row.
    ids: Texts
    documents: Texts | None
    slices: Mapping[str, Mapping[str, Sequence[int]]]  # By field and value, the entries' positions.
    metrics: tuple[MetricInfo, ...]
    primary_name: str | None
    samples: Mapping[str, Sample]  # Each holds statistics shaped (runs, entries, k).
    notices: tuple[Notice, ...] = ()  # What the texts gave cause for.
    # (runs, entries): where a run lacks a value.
    gaps: Mapping[MetricInfo, NDArray[np.bool_]] = field(default_factory=dict)

    @property
    def primary(self) -> MetricInfo:
        return primary_of(self.metrics, self.primary_name)

    @property
    def n_documents(self) -> int:
        return len(set(self.documents or ()) - {""})

    def of_entries(self, entries: Sequence[int]) -> "Measurements":
        """A slice, less the metrics that have nothing to score in it."""
        samples = {name: sample.of_units(entries) for name, sample in self.samples.items()}
        part = replace(
            self,
            ids=tuple(self.ids[entry] for entry in entries),
            documents=self.documents and tuple(self.documents[entry] for entry in entries),
            slices={},
            samples=samples,
            notices=(),
        )
        return part.of_metrics([name for name, sample in samples.items() if sample.is_scored])

    def of_metrics(self, names: Collection[str]) -> "Measurements":
        return replace(
            self,
            metrics=tuple(metric for metric in self.metrics if metric.name in names),
            samples={name: sample for name, sample in self.samples.items() if name in names},
        )

    def instead(self, samples: Mapping[MetricInfo, Sample]) -> "Measurements":
        """Other statistics of the same runs and entries, to be tested in the same way."""
        return replace(
            self,
            slices={},
            metrics=tuple(samples),
            primary_name=None,
            samples={metric.name: sample for metric, sample in samples.items()},
            notices=(),
        )

    def by_unit(self) -> Mapping[str, Sample]:
        """The statistics of what is resampled: entries, or documents in order of appearance."""
        if self.settings.resample_by == "entry":
            return self.samples
        numbers = {name: number for number, name in enumerate(dict.fromkeys(self.documents or ()))}
        documents = np.array([numbers[name] for name in self.documents or ()])
        return {name: sample.grouped(documents) for name, sample in self.samples.items()}
