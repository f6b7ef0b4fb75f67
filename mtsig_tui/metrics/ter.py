"""sacreBLEU's own TER, spread over the cores because it is slow."""

from collections.abc import Iterator
from concurrent.futures import wait
from typing import Self

import numpy as np
from sacrebleu import TER

from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.metrics import names
from mtsig_tui.metrics.base import Setup, TextMetric, reference_shape
from mtsig_tui.metrics.blocks import Block
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.metrics.scripts import CHINESE, JAPANESE
from mtsig_tui.metrics.ter_pool import TerPool

_HEARTBEAT_SECONDS = 0.05


class Ter(TextMetric):
    """A row holds the edits, and the references' mean length."""

    width = 3

    def __init__(self, asian: bool, reference_counts: frozenset[int]) -> None:
        # `asian_support` does nothing without `normalized`.
        settings = TER(
            normalized=asian, asian_support=asian, references=reference_shape(reference_counts)
        )
        self.info = MetricInfo(names.TER, str(settings.get_signature()), "lower")
        self._asian = asian
        self._pool: TerPool | None = None

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        return cls(setup.script in (CHINESE, JAPANESE), setup.reference_counts)

    def count(self, block: Block) -> Iterator[Floats]:
        pool = self._pool = self._pool or TerPool(self._asian)
        references = [block.references[segment] for segment in block.segment.tolist()]
        for future in list(map(pool.submit, block.outputs, references)):
            while not wait([future], _HEARTBEAT_SECONDS).done:
                yield np.empty((0, self.width))  # One segment can take minutes; allow a cancel.
            yield np.array([[*future.result(), 1.0]])

    def formula(self, sums: Floats) -> Floats:
        edits, length = sums[..., 0], sums[..., 1]
        return 100 * np.where(length > 0, ratio(edits, length), edits > 0)

    def close(self) -> None:
        if self._pool:
            self._pool.close()
            self._pool = None
