"""Finding text that a model puts around each of its translations, whatever that text is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix

from mtsig_tui.phrases import quoted

_SAMPLE = 200
_FEWEST_OUTPUTS = 8
_LONGEST = 200  # Characters at each end that are looked at.
_SHORTEST_PLAIN = 8  # Korean and Japanese sentences share shorter endings.


def wrapper_in(outputs: Sequence[str], expected: Sequence[str]) -> str:
    """Describe what most outputs begin or end with, unless the `expected` texts do so too.

    The answer is the end of a sentence, such as "begin with 'Translation:'", or else "".
    """
    hypotheses, references = _sample(outputs), _sample(expected)
    if not references:
        return ""  # Nothing shows how this test set's translations should begin and end.
    if len(hypotheses) < _FEWEST_OUTPUTS or 2 * max(Counter(hypotheses).values()) > len(hypotheses):
        return ""  # A model that has collapsed into one sentence is merely bad.
    for verb, step in (("begin", 1), ("end", -1)):
        shared = _shared_start([text[::step] for text in hypotheses])
        if not _is_distinctive(shared):
            continue
        if not _is_expected(shared, [text[::step] for text in references]):
            return f"{verb} with {quoted(shared[::step].strip())}"
    return ""


def _sample(texts: Sequence[str]) -> list[str]:
    """Return a sample of the texts with each number as 0, as a wrapper may hold an id or a time."""
    some = texts[:: len(texts) // _SAMPLE + 1]
    return [re.sub(r"\d+", "0", text.strip()) for text in some if text.strip()]


def _shared_start(texts: Sequence[str]) -> str:
    """Return the longest string that over half of the texts begin with."""
    starts = sorted(text[:_LONGEST] for text in texts)
    pairs = zip(starts, starts[len(starts) // 2 :], strict=False)
    return max(map(commonprefix, pairs), key=len, default="")


def _is_distinctive(text: str) -> bool:
    return len(text) >= _SHORTEST_PLAIN or any(map(_is_a_bracket, text))


def _is_a_bracket(character: str) -> bool:
    return character in "<>" or unicodedata.category(character) in ("Ps", "Pe")


def _is_expected(start: str, texts: Sequence[str]) -> bool:
    """Return whether the test set's texts share a start too, as texts from a template do."""
    n_alike = sum(text.startswith(start[:_SHORTEST_PLAIN]) for text in texts)
    return 4 * n_alike > len(texts) or _is_distinctive(_shared_start(texts))
