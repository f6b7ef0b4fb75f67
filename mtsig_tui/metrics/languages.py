"""Detecting the script and the language of a text."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from mtsig_tui.data.model import Texts

JAPANESE, CHINESE, KOREAN = "Japanese", "Chinese", "Korean"

# The scripts that need special tokenising, keyed by the first word of a letter's Unicode name.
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
    """Return the references' script if spaces do not split it into words for BLEU, or else None."""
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
            letters[_SCRIPTS.get(script_of_letter(chr(point)))] += int(occurrences[point])
    total = letters.total()
    if letters.pop(JAPANESE, 0) > 0.1 * total:
        return JAPANESE
    for script, count in letters.most_common():
        if script and count > 0.3 * total:
            return script
    return None


def script_shares(text: str) -> Counter[str]:
    """Return each script's share of the text's letters, in thousandths."""
    letters: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if character.isalpha():
            letters[script_of_letter(character)] += count
    return Counter({script: 1000 * count // letters.total() for script, count in letters.items()})


@cache
def script_of_letter(letter: str) -> str:
    """Return the first word of the letter's Unicode name, such as "LATIN" or "CJK"."""
    return unicodedata.name(letter, "").removeprefix("HALFWIDTH ").partition(" ")[0]


def default_tokenizer(script: str | None) -> str:
    if script in (None, KOREAN):  # ko-mecab is not installed with sacreBLEU.
        return "13a"
    return "zh" if script == CHINESE else "char"


FEWEST_LETTERS = 30
_QUORUM, _AGREEMENT = 0.25, 0.9
_MOST_VOTERS = 250
_MOST_CHARACTERS = 1000
# Close languages are easily confused, so a text counts as being in another language only if the
# expected language's probability is below this.
_RULED_OUT = 0.01
_LOADING = threading.Lock()
_UNTRANSLATABLE = re.compile(
    r"(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]*@[\w.]+|#\w+|&\w+;|</?[a-zA-Z][^<>]*>"
)


def prose(text: str) -> str:
    """Return the start of the text, without URLs, addresses, handles, hashtags and tags.

    A translator rightly copies those, so they are no evidence of the language.
    """
    return _UNTRANSLATABLE.sub(" ", text[:_MOST_CHARACTERS])


def letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def language_of(text: str) -> str | None:
    """Return the code of the text's language, or None if the text is too short to identify."""
    text = prose(text)
    if letters(text) < FEWEST_LETTERS:
        return None
    return str(_identifier().classify(text)[0])


def common_language(texts: Sequence[str]) -> str | None:
    """Return the language of nearly all the texts that are long enough to identify.

    Return None if they are in several languages, or if too few are long enough.
    """
    voters = texts[:: len(texts) // _MOST_VOTERS + 1]
    votes = Counter(filter(None, map(language_of, voters)))
    if votes.total() < _QUORUM * len(voters):
        return None
    return next((name for name, n in votes.items() if n >= _AGREEMENT * votes.total()), None)


def is_not_in(language: str, text: str) -> bool:
    """Return whether the text is almost certainly in a language other than `language`."""
    if language_of(text) in (None, language):
        return False
    return bool(dict(_identifier().rank(prose(text)))[language] < _RULED_OUT)


def load_ahead() -> None:
    """Start loading the language identifier in a thread, since unpacking it takes a second."""
    threading.Thread(target=_identifier).start()


def older_model() -> str:
    """Return py3langid's version if it is older than 0.4, or else "".

    Such a version is installed beside COMET, and its model gives different answers.
    """
    from py3langid import __version__

    return str(__version__) if __version__ < "0.4" else ""


def _identifier() -> Any:
    with _LOADING:
        return _load()


@cache
def _load() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    if older_model():
        return LanguageIdentifier.from_pickled_model(MODEL_FILE, norm_probs=True)
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
