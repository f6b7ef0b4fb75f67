"""The share of outputs that equal a reference."""

import unicodedata
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.metrics import names
from mtsig_tui.metrics.base import Setup, TextMetric
from mtsig_tui.metrics.blocks import Block
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.runs.model import Entries, is_blank


class ExactMatch(TextMetric):
    """A row holds whether the entry matches, and whether it counts (it has no error)."""

    info = MetricInfo(
        names.EXACT_MATCH, "flag:own|else:nfc+lc+space|errors:skip", "higher", is_rate=True
    )
    width = 2
    cost = 0

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        return cls()

    @classmethod
    def obstacle(cls, name: str, setup: Setup) -> str:
        return setup.lacking(lambda entries: entries.exact_flags) and super().obstacle(name, setup)

    def count(self, block: Block) -> Iterator[Floats]:
        sizes = np.array([len(words) for words in block.words])
        reference_sizes = sizes[: block.first_output].reshape(-1, block.n_references)
        # Only an output with as many words as a reference is worth normalising.
        plausible = (sizes[block.first_output :, None] == reference_sizes[block.segment]).any(1)
        rows = np.zeros((len(block.outputs), self.width))
        for row in np.flatnonzero(plausible).tolist():
            references = block.references[block.segment[row]]
            rows[row, 0] = _normalised(block.outputs[row]) in map(_normalised, references)
        yield rows

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        entries = [run.entries for run in setup.pairing.runs]
        equal = [None] * len(entries) if counted is None else counted[..., 0]
        matches = np.stack(list(map(_matches, entries, equal)))
        # A flag that one run lacks is a missing value, which no run may count.
        is_known = ~np.isnan(matches).any(axis=0)
        counts = np.stack([is_known & ~_errored(run_entries) for run_entries in entries])
        return np.stack([np.where(counts, matches, 0.0), counts], axis=-1)

    def gaps(self, setup: Setup) -> NDArray[np.bool_]:
        if setup.pairing.has_text:
            return super().gaps(setup)
        flags = [run.entries.exact_flags for run in setup.pairing.runs]
        return np.isnan(np.array(flags, dtype=np.float64))

    def formula(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])


def _matches(entries: Entries, equal: Floats | None) -> Floats:
    """The entry's own flag if it has one, or else what the texts say."""
    matches = np.full(len(entries), np.nan) if equal is None else equal.copy()
    if equal is not None and entries.outputs:  # Or a blank scored as EMPTY could match "empty".
        matches[[row for row in np.flatnonzero(equal) if is_blank(entries.outputs[row])]] = 0
    if entries.exact_flags:
        flags = np.array(entries.exact_flags, dtype=np.float64)
        matches = np.where(np.isnan(flags), matches, flags)
    return matches


def _errored(entries: Entries) -> NDArray[np.bool_]:
    return np.array([bool(error) for error in entries.errors or ("",) * len(entries)])


def _normalised(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).lower().split()
