"""Which writing system the references use, and so how BLEU and TER must split them."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from mtsig_tui.runs.model import Texts

JAPANESE, CHINESE = "Japanese", "Chinese"

# By the first word of a letter's Unicode name.
_SCRIPTS = {
    "CJK": CHINESE,
    "HIRAGANA": JAPANESE,
    "KATAKANA": JAPANESE,
    "KATAKANA-HIRAGANA": JAPANESE,
    "THAI": "Thai",
    "LAO": "Lao",
    "KHMER": "Khmer",
    "MYANMAR": "Burmese",
    "TIBETAN": "Tibetan",
}
_SEGMENTS_AT_A_TIME = 1000


def unspaced_script(references: Sequence[Texts]) -> str | None:
    """The references' script, if it is one that puts no spaces between words."""
    occurrences = np.zeros(sys.maxunicode + 1, dtype=np.intp)
    for start in range(0, len(references), _SEGMENTS_AT_A_TIME):
        text = "".join(chain.from_iterable(references[start : start + _SEGMENTS_AT_A_TIME]))
        found = np.bincount(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4"))
        occurrences[: len(found)] += found
    letters: Counter[str | None] = Counter()
    for point in np.flatnonzero(occurrences).tolist():
        if chr(point).isalpha():
            name = unicodedata.name(chr(point), "").removeprefix("HALFWIDTH ")
            letters[_SCRIPTS.get(name.partition(" ")[0])] += int(occurrences[point])
    total = letters.total()
    if letters.pop(JAPANESE, 0) > 0.1 * total:
        return JAPANESE
    ranked = letters.most_common()
    return next((script for script, count in ranked if script and count > 0.3 * total), None)


def default_tokenizer(script: str | None) -> str:
    if script is None:
        return "13a"
    return "zh" if script == CHINESE else "char"
