"""What every metric provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.metrics.blocks import Block
from mtsig_tui.metrics.names import MetricInfo
from mtsig_tui.runs.model import Run


class Metric(ABC):
    """Each entry has a row of statistics, whose last value is 1 if it is scored and else 0."""

    info: MetricInfo

    def score(self, sums: Floats) -> Floats:
        """The score of summed rows, (..., k) to (...); NaN where no entry was scored."""
        return np.where(sums[..., -1] > 0, self.formula(sums), np.nan)

    @abstractmethod
    def formula(self, sums: Floats) -> Floats:
        """The score of sums that have at least one scored entry."""

    @abstractmethod
    def statistics(self, runs: Sequence[Run], counted: Floats | None) -> Floats:
        """The rows, (runs, entries, k). `counted` is what a text metric's `count` gave."""


class TextMetric(Metric):
    """A metric whose rows come from comparing outputs with references, and are worth caching."""

    width: int  # k

    @abstractmethod
    def count(self, block: Block) -> Iterator[Floats]:
        """A row for each of the block's outputs, in order. Slow metrics yield a few at a time."""

    def statistics(self, runs: Sequence[Run], counted: Floats | None) -> Floats:
        assert counted is not None
        return counted

    def close(self) -> None:
        """Release whatever counting needed."""


def reference_shape(counts: frozenset[int]) -> list[list[str]]:
    """Stand-in references from which sacreBLEU reads the `nrefs` of its signatures."""
    if len(counts) > 1:
        return [["a", "a"], ["a", None]]  # type: ignore[list-item]  # None is an absent one.
    return [["a"]] * max(counts, default=1)
