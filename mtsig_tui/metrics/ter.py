"""TER, with sacreBLEU's tokenizer and exactly its counts."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Self

import numpy as np
from sacrebleu import TER

from mtsig_tui import limits
from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.errors import InputError
from mtsig_tui.metrics import names
from mtsig_tui.metrics.base import Setup, TextMetric, reference_shape
from mtsig_tui.metrics.blocks import Block
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.metrics.scripts import CHINESE, JAPANESE
from mtsig_tui.metrics.shifts import count_edits


class Ter(TextMetric):
    """A row holds the edits, and the references' mean length."""

    width = 3
    cost = 15

    def __init__(self, asian: bool, reference_counts: frozenset[int]) -> None:
        settings = _load(asian, reference_counts)
        self.info = MetricInfo(names.TER, str(settings.get_signature()), "lower")
        self.arguments = asian, reference_counts
        self._tokenize = settings.tokenizer
        self._no_rows = np.empty((0, self.width))

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        pairing, most = setup.pairing, limits.MAX_SEGMENT_CHARACTERS
        for run in pairing.runs:
            for entry_id, output in zip(pairing.ids, run.entries.outputs or (), strict=True):
                if len(output) > most:
                    raise InputError(
                        f"{run.where}: {'entry' if run.has_ids else 'line'} {entry_id} has "
                        f"{len(output):,} characters, over TER's limit of {most:,}; cut it short, "
                        "or use another metric"
                    )
        return cls(setup.script in (CHINESE, JAPANESE), setup.reference_counts)

    def count(self, block: Block) -> Iterator[Floats]:
        # sacreBLEU tokenises references twice, which is not always the same as once.
        references = [
            [self._words(" ".join(self._words(text))) for text in texts]
            for texts in block.references
        ]
        for output, segment in zip(block.outputs, block.segment.tolist(), strict=True):
            words, edits = self._words(output), []
            for reference in references[segment]:
                n_edits = yield from count_edits(words, reference, self._no_rows)
                edits.append(n_edits)
            lengths = list(map(len, references[segment]))
            yield np.array([[min(edits), sum(lengths) / len(lengths), 1.0]])

    def formula(self, sums: Floats) -> Floats:
        edits, length = sums[..., 0], sums[..., 1]
        return 100 * np.where(length > 0, ratio(edits, length), edits > 0)

    def _words(self, text: str) -> list[str]:
        tokens: str = self._tokenize(text.rstrip())
        return tokens.split()


@lru_cache(maxsize=8)  # sacreBLEU's own caches keep every tokenizer that was ever used.
def _load(asian: bool, reference_counts: frozenset[int]) -> TER:
    # `asian_support` does nothing without `normalized`.
    return TER(normalized=asian, asian_support=asian, references=reference_shape(reference_counts))
