"""Where two translations differ."""

import re
from difflib import SequenceMatcher

# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han put no spaces between words.
_UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U0003ffff"
)
_PUNCTUATION = r"!-/:-@\[-`{-~¡«»¿\u0964\u2010-\u2027\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f"
# Not `\w+`, which would break Indic words at every vowel sign.
_TOKEN = re.compile(rf"[^\s{_UNSPACED}{_PUNCTUATION}]+|\S")
Stretch = tuple[int, int]


def differing_stretches(one: str, other: str) -> tuple[list[Stretch], list[Stretch]]:
    """For each text, the ranges of characters whose words the other lacks at that place."""
    tokens = [list(_TOKEN.finditer(text)) for text in (one, other)]
    words_a, words_b = _TOKEN.findall(one), _TOKEN.findall(other)
    stretches: tuple[list[Stretch], list[Stretch]] = [], []
    for change, *ends in SequenceMatcher(None, words_a, words_b).get_opcodes():
        for side, found, (first, past) in zip(tokens, stretches, (ends[:2], ends[2:]), strict=True):
            if change != "equal" and first < past:
                found.append((side[first].start(), side[past - 1].end()))
    return stretches
