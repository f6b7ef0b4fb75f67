"""Finding a term in a text, whatever its case and inflection."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from mtsig_tui.metrics.language_names import name_of

# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han have no spaces, so each character is a word.
_UNSPACED = "\u3005\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_SEPARATORS = r"\s!-#%-*,-/:-@\[-`{-~¡«»¿।\u2000-\u206f\u3000-\u303f"
_WORD = re.compile(rf"[{_UNSPACED}]|[^{_SEPARATORS}{_UNSPACED}]+")
_SHORTEST_PART = 4  # Letters. A shorter stem would be found in too many other words.
_LONGEST_ENDING = 3
Words = tuple[str, ...]


class TermMatcher:
    """A matcher of terms in one language. It uses Snowball's stemmer if the language has one."""

    def __init__(self, language: str) -> None:
        import snowballstemmer

        name = name_of(re.split("[-_]", language)[0].lower()).lower()
        self.stemmer = name if name in snowballstemmer.algorithms() else "none"
        self._stem: Callable[[str], str] = str
        if self.stemmer != "none":
            self._stem = cache(snowballstemmer.stemmer(name).stemWord)

    def stems(self, text: str) -> Words:
        return tuple(map(self._stem, words_of(text)))

    def has_any(self, text: str, terms: Iterable[str]) -> bool:
        """Return whether the text uses one of the terms, even as a part of a compound."""
        words, stems = words_of(text), self.stems(text)
        for term in terms:
            wanted = list(zip(words_of(term), self.stems(term), strict=True))
            for start in range(len(words) - len(wanted) + 1):
                places = range(start, start + len(wanted))
                if wanted and all(
                    self._fits(*part, words[n], stems[n])
                    for part, n in zip(wanted, places, strict=True)
                ):
                    return True
        return False

    def _fits(self, term: str, term_stem: str, word: str, stem: str) -> bool:
        """Return whether a word of the text matches a word of a term, given the stems of both."""
        if stem == term_stem:
            return True
        if len(term) >= _SHORTEST_PART and (word.startswith(term) or word.endswith(term)):
            return True
        if self.stemmer != "none":
            return len(term_stem) >= _SHORTEST_PART and stem.endswith(term_stem)
        # Without a stemmer, a word may have another ending, or a particle as in Korean.
        root = term[: max(len(term) - 2, _SHORTEST_PART)]
        is_long_enough = len(root) >= _SHORTEST_PART or root >= "\uac00"
        return is_long_enough and word.startswith(root) and len(word) - len(term) <= _LONGEST_ENDING


class TermFinder:
    """A finder of a glossary's terms in source texts. Only whole words match."""

    def __init__(self, terms: Iterable[str], matcher: TermMatcher) -> None:
        self._matcher = matcher
        self._terms: dict[Words, list[str]] = {}
        for term in terms:
            self._terms.setdefault(matcher.stems(term), []).append(term)
        self._lengths = sorted(set(map(len, self._terms)) - {0}, reverse=True)

    def terms_in(self, source: str) -> Sequence[str]:
        """Return the terms that occur in the source, each once.

        A term inside a longer one, as "data" in "data space", does not count.
        """
        words, stems = words_of(source), self._matcher.stems(source)
        found = []
        start = 0
        while start < len(stems):
            length = next((n for n in self._lengths if stems[start : start + n] in self._terms), 0)
            if length:
                # Of terms with one stem, such as "set" and "setting", the nearest in spelling wins.
                alike = self._terms[stems[start : start + length]]
                text = " ".join(words[start : start + length])
                found.append(max(alike, key=lambda term: _nearness(term, text)))
            start += length or 1
        return list(dict.fromkeys(found))


def words_of(text: str) -> Words:
    return tuple(_WORD.findall(unicodedata.normalize("NFKC", text).lower()))


def _nearness(term: str, text: str) -> tuple[bool, int]:
    spelling = " ".join(words_of(term))
    return text.startswith(spelling), -abs(len(text) - len(spelling))
