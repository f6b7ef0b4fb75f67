"""Finding outputs that are in another script than their references."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from mtsig_tui.metrics.languages import prose, script_of_letter
from mtsig_tui.metrics.markup import without_markup

_HAN, _KANA = "CJK", ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA")
_SIMPLIFIED, _TRADITIONAL = "Simplified Chinese", "Traditional Chinese"
_SAMPLE, _CHARACTERS = 50, 120
_FEWEST_LETTERS = 10
_MOSTLY, _HARDLY = 0.6, 0.1  # Shares of the letters. Names and terms are often left in Latin.


class ScriptCheck:
    """A check of outputs against the usual script of one test set's references."""

    def __init__(self, references: Sequence[str]) -> None:
        sample = references[:: len(references) // _SAMPLE + 1]
        text = " ".join(line[:_CHARACTERS] for line in sample)
        letters = Counter[str]()
        for line in sample:
            letters += _letters(line[:_CHARACTERS])
        self._usual = _main_script(letters)
        self._usual_variant = ""
        if self._usual == _HAN:
            has_kana = any(script_of_letter(character) in _KANA for character in set(text))
            if not has_kana:
                self._usual_variant = _chinese_variant(text)

    def other_script(self, output: str, reference: str) -> str:
        """Return the output's script if it is wrong, or else "".

        It is wrong if the reference is in the usual script and the output is not. Simplified and
        Traditional Chinese count as different scripts.
        """
        # Most outputs have no letter of another script, and their letters need not be counted.
        is_usual = set(map(_script_of_character, set(output))) <= {"", self._usual}
        letters = Counter[str]() if is_usual else _letters(output)
        if letters.total() >= _FEWEST_LETTERS and letters[self._usual] < _HARDLY * letters.total():
            is_expected = self._usual and _main_script(_letters(reference)) == self._usual
            if not is_expected:
                return ""
            name = letters.most_common(1)[0][0]
            return "Chinese characters" if name == _HAN else name.title()
        if self._usual_variant:
            variant = _chinese_variant(output)
            if variant not in ("", self._usual_variant, _chinese_variant(reference)):
                return variant
        return ""


def _letters(text: str) -> Counter[str]:
    """Count the letters of each script in the text's start."""
    letters = Counter[str]()
    for character, count in Counter(prose(without_markup(text[: 4 * _CHARACTERS]))).items():
        if script := _script_of_character(character):
            letters[script] += count
    return letters


@cache
def _script_of_character(character: str) -> str:
    """Return a letter's script, or "" for any other character. Japanese kana count as Han."""
    script = script_of_letter(character) if character.isalpha() else ""
    return _HAN if script in _KANA else script


def _main_script(letters: Counter[str]) -> str:
    return next((name for name, n in letters.items() if n >= _MOSTLY * letters.total()), "")


def _chinese_variant(text: str) -> str:
    """Return "Simplified Chinese" or "Traditional Chinese", or "" if too few characters differ."""
    kinds = Counter(filter(None, map(_variant_of_character, text)))
    return next((kind for kind, n in kinds.items() if n > max(1, kinds.total() * _MOSTLY)), "")


@cache
def _variant_of_character(character: str) -> str:
    """Return "Simplified Chinese" or "Traditional Chinese" for a character of only one, or "".

    The mainland's character set has the simplified forms, and Taiwan's the traditional ones.
    """
    if script_of_letter(character) != _HAN:
        return ""
    is_simplified = bool(character.encode("gb2312", "ignore"))
    is_traditional = bool(character.encode("big5", "ignore"))
    if is_simplified == is_traditional:
        return ""
    return _SIMPLIFIED if is_simplified else _TRADITIONAL
