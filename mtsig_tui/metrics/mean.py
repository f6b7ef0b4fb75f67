"""The mean of a value that each entry already has: a plugin's, a score column's or COMET's."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.errors import InputError
from mtsig_tui.metrics.base import Caution, Metric, Setup
from mtsig_tui.metrics.directions import stored_direction
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import listed

# A neural metric's float32 scores vary by about this share with the device and the batch.
_FLOAT_NOISE = 32 * float(np.finfo(np.float32).eps)


class Mean(Metric):
    """Or Σ hits ÷ Σ totals. Over the entries that every run has a value for, to stay paired."""

    width = 2

    def __init__(self, info: MetricInfo) -> None:
        self.info = info

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        values, totals = _values(name, setup), _totals(name, setup)
        shared = (values if totals is None else ratio(values, totals))[
            :, ~np.isnan(values).any(axis=0)
        ]
        stated = {run.directions.get(name) for run in setup.pairing.runs} - {None}
        if len(stated) > 1:
            raise InputError(f"{name} is stored negated in only some of {setup.pairing.where}")
        direction = setup.directions.get(name) or next(iter(stated), None)
        direction = direction or stored_direction(name, values[~np.isnan(values)])
        is_rate = bool(((shared >= 0) & (shared <= 1)).all())
        is_plugin = any(name in run.plugin_scores for run in setup.pairing.runs)
        signatures = {
            run.signatures.get(name, "mean of stored values") for run in setup.pairing.runs
        }
        return cls(MetricInfo(name, " / ".join(sorted(signatures)), direction, is_rate, is_plugin))

    @classmethod
    def obstacle(cls, name: str, setup: Setup) -> str:
        missing = setup.lacking(lambda entries: name in entries.scores)
        return missing and f"missing from {missing}"

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        values = _values(self.info.name, setup)
        is_scored = np.broadcast_to(~np.isnan(values).any(axis=0), values.shape)
        if (totals := _totals(self.info.name, setup)) is not None:
            return np.where(is_scored[..., None], np.stack([values, totals], axis=-1), 0.0)
        return np.stack([_without_noise(np.where(is_scored, values, 0.0)), is_scored], axis=-1)

    def gaps(self, setup: Setup) -> NDArray[np.bool_]:
        return np.isnan(_values(self.info.name, setup))

    def cautions(self, setup: Setup, totals: Floats) -> Iterator[Caution]:
        name, pairing = self.info.name, setup.pairing
        used = {
            label: run.signatures[name]
            for label, run in zip(pairing.labels, pairing.runs, strict=True)
            if name in run.signatures
        }
        if len(set(used.values())) > 1:
            cases = listed(map("{}: {}".format, used, used.values()))
            message = f"{self.info.title} was not computed alike ({cases}). Score every run again."
            yield "signatures_differ", message

    def formula(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])


def _values(name: str, setup: Setup) -> Floats:
    return np.array([run.entries.scores[name] for run in setup.pairing.runs])


def _totals(name: str, setup: Setup) -> Floats | None:
    """If the values are hits, what each is out of."""
    columns = [run.entries.totals.get(name) for run in setup.pairing.runs]
    if all(column is None for column in columns):
        return None
    if None in columns:
        raise InputError(f"{name} is hits out of a total in only some of {setup.pairing.where}")
    return np.array(columns)


def _without_noise(values: Floats) -> Floats:
    """On each entry, values that differ by float noise alone all become the least of them."""
    sizes = np.abs(values[values != 0])
    if len(values) < 2 or (sizes == np.rint(sizes)).all():  # Whole numbers are exact.
        return values
    order = np.argsort(values, axis=0)
    ascending = np.take_along_axis(values, order, axis=0)
    # Such metrics work with numbers near 1 even where they give small ones, and give up to 100.
    least_scale = min(100 * np.median(sizes), 1.0)
    for lower, higher in pairwise(ascending):
        noise = _FLOAT_NOISE * np.clip(np.abs(higher), least_scale, 100)
        np.copyto(higher, lower, where=higher - lower <= noise)
    np.put_along_axis(values, order, ascending, axis=0)
    return values
