"""Texts as arrays of integers."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain, count, islice

import numpy as np
from numpy.typing import NDArray

Tokens = NDArray[np.uint32]  # Texts end to end, each closed by END.
END = 0


def characters(texts: Iterable[Sequence[str]]) -> Tokens:
    """The characters of texts that have been split into words."""
    joined = " ".join([*map("".join, texts), ""])
    points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    # Words hold no spaces, so this turns exactly the closing ones into END.
    tokens: Tokens = points ^ np.uint32(ord(" "))
    return tokens


class Vocabulary(defaultdict[str, int]):
    """Numbers words from 1, in the order in which it meets them."""

    def __init__(self) -> None:
        super().__init__(count(END + 1).__next__)

    def newer_than(self, number: int) -> list[str]:
        return list(islice(reversed(self), len(self) - number))[::-1]

    def encode(self, texts: Iterable[Sequence[str]]) -> Tokens:
        numbers: list[int] = []
        for words in texts:
            numbers += map(self.__getitem__, words)
            numbers.append(END)
        return np.frombuffer(array("I", numbers), dtype=np.uint32)


class Lexicon:
    """Turns a vocabulary's words into a metric's tokens, tokenising each word only once."""

    def __init__(self, tokenize: Callable[[str], Sequence[str]]) -> None:
        self._tokenize = tokenize
        self.clear()

    def clear(self) -> None:
        self._start_afresh(Vocabulary())

    def translate(self, words: Tokens, vocabulary: Vocabulary) -> Tokens:
        if vocabulary is not self._vocabulary:
            self._start_afresh(vocabulary)
        spellings = list(map(self._tokenize, vocabulary.newer_than(len(self._bounds) - 2)))
        self._spellings.extend(map(self._tokens.__getitem__, chain.from_iterable(spellings)))
        self._bounds.extend(accumulate(map(len, spellings), initial=self._bounds.pop()))
        bounds = np.frombuffer(self._bounds, dtype=np.int64)
        starts = bounds.take(words)
        sizes = bounds[1:].take(words) - starts
        places = np.repeat(starts + sizes - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        tokens: Tokens = np.frombuffer(self._spellings, dtype=np.uint32).take(places)
        return tokens

    def _start_afresh(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._tokens = vocabulary, Vocabulary()
        # Word i is the tokens `_spellings[_bounds[i] : _bounds[i + 1]]`.
        self._spellings, self._bounds = array("I", [END]), array("q", [0, 1])
