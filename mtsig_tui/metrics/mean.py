"""The mean of a value that each entry already has: a plugin's, a score column's or COMET's."""

from collections.abc import Sequence

import numpy as np

from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.metrics.base import Metric
from mtsig_tui.metrics.names import Direction, MetricInfo
from mtsig_tui.runs.model import COMET_SCORE, Run


class Mean(Metric):
    """Over the entries where every run has a value, so that the runs stay paired."""

    def __init__(self, name: str, direction: Direction, runs: Sequence[Run]) -> None:
        values = np.array([run.entries.scores[name] for run in runs])
        self._counted = np.broadcast_to(~np.isnan(values).any(axis=0), values.shape)
        self._values = np.where(self._counted, values, 0.0)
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
