"""The share of outputs that have a fault, of any kind or of one."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.metrics import languages, names
from mtsig_tui.metrics.base import Caution, Metric, Setup
from mtsig_tui.metrics.registry import MetricInfo


class FaultRate(Metric):
    """A row holds whether the output has the fault, and whether it has a reference."""

    width = 2

    def __init__(self, name: str, kinds: list[str]) -> None:
        signature = f"faults:{'+'.join(kinds)}|version:1"
        if "wrong_language" in kinds and languages.older_model():
            signature += f"|py3langid:{languages.older_model()}"
        self.info = MetricInfo(name, signature, "lower", is_rate=True)
        self._kinds = kinds

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        return cls(name, setup.faults.checked if name == names.FAULT_RATE else [_kind(name)])

    @classmethod
    def obstacle(cls, name: str, setup: Setup) -> str:
        return super().obstacle(name, setup) or setup.faults.unchecked.get(_kind(name), "")

    def cautions(self, setup: Setup, totals: Floats) -> Iterator[Caution]:
        kinds = [f"{kind} ({reason})" for kind, reason in setup.faults.unchecked.items()]
        if kinds and self.info.name == names.FAULT_RATE:
            yield "faults_not_checked", f"fault_rate does not count {' or '.join(kinds)}."

    def prepare(self, setup: Setup) -> Iterator[int]:
        return setup.faults.search()

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        has_fault = np.isin(setup.faults.kinds, self._kinds)
        is_scored = np.broadcast_to(list(map(bool, setup.references)), has_fault.shape)
        return np.stack([has_fault, is_scored], axis=-1, dtype=np.float64)

    def formula(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])


def _kind(name: str) -> str:
    return name.partition(".")[2]
