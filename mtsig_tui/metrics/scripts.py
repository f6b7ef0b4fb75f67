"""Which writing system the references use, and so how BLEU and TER must split them."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np

from mtsig_tui.runs.model import Texts

JAPANESE, CHINESE, KOREAN = "Japanese", "Chinese", "Korean"

# By the first word of a letter's Unicode name.
_SCRIPTS = {
    "CJK": CHINESE,
    "HIRAGANA": JAPANESE,
    "KATAKANA": JAPANESE,
    "KATAKANA-HIRAGANA": JAPANESE,
    "HANGUL": KOREAN,
    "THAI": "Thai",
    "LAO": "Lao",
    "KHMER": "Khmer",
    "MYANMAR": "Burmese",
    "TIBETAN": "Tibetan",
}
_SEGMENTS_AT_A_TIME = 1000


def special_script(references: Sequence[Texts]) -> str | None:
    """The references' script, if spaces do not split it into what BLEU should count as words."""
    occurrences = np.zeros(0, dtype=np.intp)
    for start in range(0, len(references), _SEGMENTS_AT_A_TIME):
        text = "".join(chain.from_iterable(references[start : start + _SEGMENTS_AT_A_TIME]))
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")
        found = np.bincount(points, minlength=len(occurrences))
        found[: len(occurrences)] += occurrences
        occurrences = found
    letters: Counter[str | None] = Counter()
    for point in np.flatnonzero(occurrences).tolist():
        if chr(point).isalpha():
            letters[_SCRIPTS.get(_script_of(chr(point)))] += int(occurrences[point])
    total = letters.total()
    if letters.pop(JAPANESE, 0) > 0.1 * total:
        return JAPANESE
    ranked = letters.most_common()
    return next((script for script, count in ranked if script and count > 0.3 * total), None)


def script_shares(text: str) -> Counter[str]:
    """How many of a text's letters in a thousand are Latin, Cyrillic and so on."""
    letters: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if character.isalpha():
            letters[_script_of(character)] += count
    return Counter({script: 1000 * count // letters.total() for script, count in letters.items()})


@cache
def _script_of(letter: str) -> str:
    return unicodedata.name(letter, "").removeprefix("HALFWIDTH ").partition(" ")[0]


def default_tokenizer(script: str | None) -> str:
    if script in (None, KOREAN):  # ko-mecab is not installed with sacreBLEU.
        return "13a"
    return "zh" if script == CHINESE else "char"
