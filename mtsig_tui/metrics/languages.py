"""Whether a text is in the references' language, by py3langid, which works offline."""

import re
import threading
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

FEWEST_LETTERS = 30
_QUORUM, _AGREEMENT = 0.25, 0.9
_MOST_VOTERS = 250
_MOST_CHARACTERS = 1000
# Close languages are easily confused, so the right one must be all but ruled out.
_RULED_OUT = 0.01
_LOADING = threading.Lock()
_UNTRANSLATABLE = re.compile(
    r"(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]*@[\w.]+|#\w+|&\w+;|</?[a-zA-Z][^<>]*>"
)


def prose(text: str) -> str:
    """Without URLs, addresses, handles, hashtags and tags, which a translator rightly copies."""
    return _UNTRANSLATABLE.sub(" ", text[:_MOST_CHARACTERS])


def letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def language_of(text: str) -> str | None:
    """None if the text is too short to tell."""
    text = prose(text)
    return _identifier().classify(text)[0] if letters(text) >= FEWEST_LETTERS else None


def common_language(texts: Sequence[str]) -> str | None:
    """The language of nearly all the texts that are long enough to tell, if they have one."""
    voters = texts[:: len(texts) // _MOST_VOTERS + 1]
    votes = Counter(filter(None, map(language_of, voters)))
    if votes.total() < _QUORUM * len(voters):
        return None
    return next((name for name, n in votes.items() if n >= _AGREEMENT * votes.total()), None)


def is_not_in(language: str, text: str) -> bool:
    if language_of(text) in (None, language):
        return False
    return bool(dict(_identifier().rank(prose(text)))[language] < _RULED_OUT)


def load_ahead() -> None:
    """Unpacking the model takes a second, most of which other work can share."""
    threading.Thread(target=_identifier).start()


def older_model() -> str:
    """Its version, if it is the one that installs beside COMET, which gives other answers."""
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
