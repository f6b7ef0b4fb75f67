"""Cutting a test set into blocks small enough to count within the processor's caches."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.metrics.tokens import Lexicon, Tokens, Vocabulary
from mtsig_tui.runs.model import Texts

_REFERENCE_CHARACTERS = 12_000
_OUTPUT_CHARACTERS = 120_000


class Scratch:
    """Zeros that block after block can use, since whoever changes them puts them back."""

    def __init__(self) -> None:
        self._zeros = np.zeros(0, dtype=np.uint16)

    def zeros(self, size: int) -> NDArray[np.uint16]:
        if size > len(self._zeros):
            self._zeros = np.zeros(1 << (size - 1).bit_length(), dtype=np.uint16)
        return self._zeros


class Block:
    """Some segments with their references, and every distinct output that any run gave for them.

    `texts` lists the references, `n_references` a segment with "" for an absent one, and then
    the outputs. Output i is distinct output number `slot[i]` of segment `segment[i]`.
    """

    def __init__(
        self,
        references: Sequence[Texts],
        outputs: Sequence[Sequence[str]],
        lowercase: bool,
        vocabulary: Vocabulary,
        scratch: Scratch,
    ) -> None:
        self._vocabulary, self.scratch = vocabulary, scratch
        self.references = references
        self.n_references = max(map(len, references))
        self.outputs: list[str] = []
        rows, sizes = [], []
        for candidates in zip(*outputs, strict=True):
            first = len(self.outputs)
            row_of = {text: first + slot for slot, text in enumerate(dict.fromkeys(candidates))}
            self.outputs += row_of
            rows.append([row_of[text] for text in candidates])
            sizes.append(len(row_of))
        self.rows = np.array(rows).T  # (runs, segments): where each run's output is in `outputs`
        self.segment = np.repeat(np.arange(len(references)), sizes)
        self.slot = np.arange(len(self.outputs)) - (np.cumsum(sizes) - sizes)[self.segment]
        counts = np.array([len(given) for given in references])
        self.has_reference = np.arange(self.n_references) < counts[self.segment, None]

        padding = ("",) * self.n_references
        texts = [text for given in references for text in (given + padding)[: self.n_references]]
        self.first_output = len(texts)
        texts += self.outputs
        self.texts = [text.lower() for text in texts] if lowercase else texts

    @cached_property
    def words(self) -> list[list[str]]:
        """Each of `texts` split at white space, once for all metrics."""
        return [text.split() for text in self.texts]

    def tokens(self, lexicon: Lexicon) -> Tokens:
        return lexicon.translate(self._word_numbers, self._vocabulary)

    @cached_property
    def _word_numbers(self) -> Tokens:
        return self._vocabulary.encode(self.words)


def block_ranges(references: Sequence[Texts], outputs: Sequence[Sequence[str]]) -> Iterator[range]:
    reference_sizes = [sum(map(len, texts)) + 1 for texts in references]
    # Counting lays each run over the references, so a short output costs as much as those.
    output_sizes = sum(np.maximum(list(map(len, texts)), reference_sizes) for texts in outputs)
    shares = np.maximum(
        np.divide(reference_sizes, _REFERENCE_CHARACTERS), output_sizes / _OUTPUT_CHARACTERS
    )
    numbers = np.cumsum(shares).astype(int)
    starts = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist()]
    return map(range, starts, [*starts[1:], len(references)])
