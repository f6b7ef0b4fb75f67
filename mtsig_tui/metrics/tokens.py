"""Texts as arrays of integers."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

Tokens = NDArray[np.uint32]  # Texts end to end, each closed by END.
END = 0

_MOST_REMEMBERED = 300_000


def characters(texts: Iterable[Sequence[str]]) -> Tokens:
    """The characters of texts that have been split into words."""
    joined = " ".join([*map("".join, texts), ""])
    points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    # Words hold no spaces, so this turns exactly the closing ones into END.
    tokens: Tokens = points ^ np.uint32(ord(" "))
    return tokens


class Lexicon(dict[str, bytes]):
    """Maps a word to its tokens' numbers, so that each distinct word is tokenised only once."""

    def __init__(self, tokenize: Callable[[str], Iterable[str]]) -> None:
        super().__init__()
        self._tokenize = tokenize
        self._numbers: dict[str, bytes] = {}
        self._fresh = count(END + 1)

    def __missing__(self, word: str) -> bytes:
        packed = self[word] = b"".join(map(self._number, self._tokenize(word)))
        return packed

    def _number(self, token: str) -> bytes:
        if token not in self._numbers:
            self._numbers[token] = next(self._fresh).to_bytes(4, "little")
        return self._numbers[token]

    def encode(self, texts: Iterable[Sequence[str]]) -> Tokens:
        """The numbers mean the same within one call, but may not between calls."""
        if len(self) > _MOST_REMEMBERED:
            self.clear()
            self._numbers.clear()
            self._fresh = count(END + 1)
        packed = [b"".join(map(self.__getitem__, words)) for words in texts]
        return np.frombuffer(END.to_bytes(4, "little").join([*packed, b""]), dtype="<u4")
