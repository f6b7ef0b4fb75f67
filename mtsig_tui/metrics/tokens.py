"""Texts as arrays of integers."""

from array import array
from collections.abc import Callable, Iterable, Sequence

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


class Vocabulary(dict[str, int]):
    """Numbers words in the order in which it meets them."""

    def __init__(self) -> None:
        super().__init__()
        self.words = [""]  # END's place.

    def __missing__(self, word: str) -> int:
        number = self[word] = len(self.words)
        self.words.append(word)
        return number

    def encode(self, texts: Iterable[Sequence[str]]) -> Tokens:
        numbers: list[int] = []
        for words in texts:
            numbers += map(self.__getitem__, words)
            numbers.append(END)
        return np.frombuffer(array("I", numbers), dtype=np.uint32)


class Lexicon:
    """Turns a vocabulary's words into a metric's tokens, tokenising each word only once."""

    def __init__(self, tokenize: Callable[[str], Iterable[str]]) -> None:
        self._tokenize = tokenize
        self.clear()

    def clear(self) -> None:
        self._start_afresh(Vocabulary())

    def translate(self, words: Tokens, vocabulary: Vocabulary) -> Tokens:
        if vocabulary is not self._vocabulary:
            self._start_afresh(vocabulary)
        for word in vocabulary.words[len(self._bounds) - 1 :]:
            self._spellings.extend(map(self._tokens.__getitem__, self._tokenize(word)))
            self._bounds.append(len(self._spellings))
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
