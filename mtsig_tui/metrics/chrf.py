"""chrF and chrF++, with exactly sacreBLEU's counts."""

import math
import string
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Self

import numpy as np

from mtsig_tui.arrays import Floats, Ints, ratio
from mtsig_tui.data.model import Texts
from mtsig_tui.data.scores import Signature
from mtsig_tui.metrics import registry
from mtsig_tui.metrics.base import Setup, TextMetric, signature_of
from mtsig_tui.metrics.ngrams import (
    Lexicon,
    NgramBlock,
    Tokens,
    characters,
    count_matches,
    ngram_totals,
)
from mtsig_tui.metrics.registry import CHRF_PLAIN, described

_PUNCTUATION = frozenset(string.punctuation)
_CHARACTER_ORDER, _BETA = 6, 2
_ENOUGH_BIGRAM_ENTRIES = 30
FEW_WORD_BIGRAMS = (
    "Few references have two words with a space between them. chrF++ counts pairs of words, so "
    "here it is unstable and can miss a real gap."
)


class ChrF(TextMetric):
    """Corpus chrF, or chrF++ if `word_order` is 2.

    A row holds three counts for each order (the output's n-grams, the reference's n-grams and the
    matches), and then 1.
    """

    def __init__(self, word_order: int, lowercase: bool, reference_counts: frozenset[int]) -> None:
        signature = signature_of(
            reference_counts, lowercase, f"eff:yes|nc:{_CHARACTER_ORDER}|nw:{word_order}|space:no"
        )
        name = registry.CHRF if word_order else CHRF_PLAIN
        self.info = described(name, signature=Signature(signature))
        self.width = 3 * (_CHARACTER_ORDER + word_order) + 1
        self.arguments = word_order, lowercase, reference_counts
        self._word_order = word_order
        self._lexicon = Lexicon(_split_off_punctuation)

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        return cls(2 if name == registry.CHRF else 0, setup.lowercase, setup.reference_counts)

    def close(self) -> None:
        self._lexicon.clear()

    def count(self, block: NgramBlock) -> Iterator[Floats]:
        parts = [_triples(block, characters(block.words), _CHARACTER_ORDER)]
        if self._word_order:
            parts.append(_triples(block, block.tokens(self._lexicon), self._word_order))
        rows = np.concatenate([*parts, block.has_reference[..., None]], axis=-1, dtype=np.float64)
        if block.n_references == 1:
            yield rows[:, 0]
        else:  # Each output is scored against its best reference; the first one wins a tie.
            best = np.where(block.has_reference, self.formula(rows), -1).argmax(axis=1)
            yield rows[np.arange(len(rows)), best]

    def formula(self, sums: Floats) -> Floats:
        # The operations are in sacreBLEU's order, so that ties between references break alike.
        precision, recall, orders = (np.zeros(sums.shape[:-1]) for _ in range(3))
        for start in range(0, self.width - 1, 3):
            in_output, in_reference, matched = (sums[..., start + offset] for offset in range(3))
            # Dividing by at least 1 is exact: counts are whole, and with no n-grams none match.
            precision += matched / np.maximum(in_output, 1)
            recall += matched / np.maximum(in_reference, 1)
            orders += (in_output > 0) & (in_reference > 0)
        precision = ratio(precision, orders)
        recall = ratio(recall, orders)
        weight = _BETA**2
        return 100 * ratio((1 + weight) * precision * recall, weight * precision + recall)


def lacks_word_bigrams(references: Sequence[Texts]) -> bool:
    """Return whether too few references have a word bigram for chrF++ to be stable.

    chrF++ averages over the orders that occur, so it jumps on a resample that loses an order.
    """
    scored = len(references) - references.count(())
    enough = min(_ENOUGH_BIGRAM_ENTRIES, math.ceil(scored / 2))
    with_bigrams = (texts for texts in references if any(map(_has_word_bigram, texts)))
    return len(list(islice(with_bigrams, enough))) < enough


def _has_word_bigram(text: str) -> bool:
    return sum(len(_split_off_punctuation(word)) for word in text.split(maxsplit=1)) > 1


def _triples(block: NgramBlock, tokens: Tokens, orders: int) -> Ints:
    """Return the three counts of each order, shaped (outputs, references, 3 × orders)."""
    matches = count_matches(block, tokens, orders, pool_references=False)
    in_reference = ngram_totals(matches.reference_lengths, orders)
    # sacreBLEU ignores the output's n-grams of any order that the reference is too short for.
    in_output = ngram_totals(matches.output_lengths, orders)[:, None] * (in_reference > 0)
    triples = np.stack([in_output, in_reference, matches.matched], axis=-1)
    return triples.reshape(*triples.shape[:2], -1)


def _split_off_punctuation(word: str) -> tuple[str, ...]:
    """Split one punctuation mark off a word, as chrF++ does: off its end, or else its start."""
    if len(word) > 1 and word[-1] in _PUNCTUATION:
        return word[:-1], word[-1]
    if len(word) > 1 and word[0] in _PUNCTUATION:
        return word[0], word[1:]
    return (word,)
