"""The mean of a value that each entry already has: a plugin's, a score column's or COMET's."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.metrics.base import Metric
from mtsig_tui.metrics.names import Direction, MetricInfo
from mtsig_tui.runs.model import COMET_SCORE, Run

# A neural metric's float32 scores vary by about this share with the device and the batch.
_FLOAT_NOISE = 32 * float(np.finfo(np.float32).eps)


class Mean(Metric):
    """Over the entries where every run has a value, so that the runs stay paired."""

    def __init__(self, name: str, direction: Direction, runs: Sequence[Run]) -> None:
        values = np.array([run.entries.scores[name] for run in runs])
        self._counted = np.broadcast_to(~np.isnan(values).any(axis=0), values.shape)
        self._values = _without_noise(np.where(self._counted, values, 0.0))
        signature = "mean of stored values"
        models = sorted({run.stored.comet_model for run in runs} - {""})
        if name == COMET_SCORE and models:
            signature += f"|model:{','.join(models)}"
        is_rate = bool(((self._values >= 0) & (self._values <= 1)).all())
        self.info = MetricInfo(name, signature, direction, is_rate or name == COMET_SCORE)

    def statistics(self, runs: Sequence[Run], counted: Floats | None) -> Floats:
        return np.stack([self._values, self._counted], axis=-1)

    def formula(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])


def _without_noise(values: Floats) -> Floats:
    """On each entry, values that differ by float noise alone all become the least of them."""
    sizes = np.abs(values[values != 0])
    if len(values) < 2 or (sizes == np.rint(sizes)).all():  # Whole numbers are exact.
        return values
    order = np.argsort(values, axis=0)
    ascending = np.take_along_axis(values, order, axis=0)
    typical = np.median(sizes)
    for lower, higher in pairwise(ascending):
        noise = _FLOAT_NOISE * np.maximum(np.abs(higher), typical)
        np.copyto(higher, lower, where=higher - lower <= noise)
    np.put_along_axis(values, order, ascending, axis=0)
    return values
