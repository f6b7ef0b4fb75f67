"""Choosing what is resampled: entries, documents, or passages if the documents are unknown.

Entries of one document are alike, so a test that treats them as independent finds too many
significant gaps.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from mtsig_tui.arrays import Ints

FEWEST_FOR_PASSAGES = 100  # Entries.
_ENTRIES_A_PASSAGE = 30
_FEWEST_PASSAGES, _MOST_PASSAGES = 10, 30
_ENTRIES_TO_EXAMINE = 2000  # Entries.
_NEAR = 3  # Lines.
_TIMES_CHANCE, _STANDARD_DEVIATIONS = 1.5, 3
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_PUNCTUATION = ".,;:!?\"'()[]«»„“”‘’।"


def numbered_documents(documents: Sequence[str]) -> Ints | None:
    """Return each entry's document, numbered from 0, or None unless most entries have one.

    An entry without a document counts as a separate document.
    """
    if 2 * documents.count("") >= len(documents):
        return None
    numbers: dict[str | int, int] = {}
    keys = (name or entry for entry, name in enumerate(documents))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def suits_passages(texts: Sequence[str]) -> bool:
    """Return whether the entries are numerous enough for passages, and are running text.

    `texts` are the references or the sources. If they are all blank, nothing shows that the entries
    are independent, so they count as running text.
    """
    if len(texts) < FEWEST_FOR_PASSAGES:
        return False
    return not any(texts) or _is_running_text(tuple(texts[:_ENTRIES_TO_EXAMINE]))


def passages(texts: Sequence[str]) -> Ints:
    """Return each entry's passage number. Passages hold neighbours and are about equally long."""
    count = min(max(len(texts) // _ENTRIES_A_PASSAGE, _FEWEST_PASSAGES), _MOST_PASSAGES)
    count = min(count, len(texts))
    lengths = np.array([len(text.strip()) or 1 for text in texts])
    middles = np.cumsum(lengths) - lengths / 2
    starts = np.searchsorted(middles, np.arange(count) * lengths.sum() / count)
    # One very long entry must not leave a passage empty.
    ranks = np.arange(count)
    starts = np.minimum(np.maximum.accumulate(starts - ranks), len(texts) - count) + ranks
    return np.searchsorted(starts, np.arange(len(texts)), side="right") - 1


def merged_passages(numbers: Ints) -> Ints:
    """Return each entry's passage number after merging neighbours into at most ten long passages.

    An average over languages needs long passages. Averaging evens out each language's noise, and
    what remains comes from whole documents, which often span several short passages.
    """
    count = int(numbers.max()) + 1
    merged: Ints = numbers * min(count, _FEWEST_PASSAGES) // count
    return merged


@lru_cache(maxsize=8)
def _is_running_text(texts: tuple[str, ...]) -> bool:
    """Return whether words found in just two or three entries tend to be in neighbouring ones."""
    entries_with = defaultdict(list)
    for entry, text in enumerate(texts):
        for word in _words(text):
            entries_with[word].append(entry)
    # Two entries count once, however many words they share.
    rare = (entries for entries in entries_with.values() if len(entries) in (2, 3))
    pairs = {pair for entries in rare for pair in combinations(entries, 2)}
    n_near = sum(later - earlier <= _NEAR for earlier, later in pairs)
    chance = sum(len(texts) - distance for distance in range(1, _NEAR + 1)) / math.comb(
        len(texts), 2
    )
    expected = chance * len(pairs)
    deviation = math.sqrt(expected * (1 - chance))
    return n_near > max(_TIMES_CHANCE * expected, expected + _STANDARD_DEVIATIONS * deviation)


def _words(text: str) -> set[str]:
    if _UNSPACED.search(text):
        return {text[start : start + 2] for start in range(len(text) - 1)}
    return {word.strip(_PUNCTUATION) for word in text.lower().split()}
