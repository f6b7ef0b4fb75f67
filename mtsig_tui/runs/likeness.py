"""How alike two texts are, roughly and quickly."""

from collections.abc import Sequence
from statistics import fmean

_CHARACTERS = 160  # Of each text.
_SAMPLE = 40


def likeness(one: str, other: str) -> float:
    """Dice's coefficient of their letter sequences, from 0 to 1."""
    ours, theirs = _grams(one[:_CHARACTERS]), _grams(other[:_CHARACTERS])
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


def mean_likeness(ones: Sequence[str], others: Sequence[str]) -> float:
    """Over a sample of the rows in which both have text."""
    step = len(ones) // _SAMPLE + 1
    pairs = zip(ones[::step], others[::step], strict=False)
    return fmean(
        [likeness(one, other) for one, other in pairs if one.strip() and other.strip()] or [0]
    )


def is_unspaced(text: str) -> bool:
    return len(text.encode("utf-8", "surrogatepass")) > 2 * len(text) and max(text) >= "\u3040"


def _grams(text: str) -> set[str]:
    """Character trigrams; or single characters where, as in Chinese, each is nearly a word."""
    text = f" {text.lower()} "
    return set(text) if is_unspaced(text) else {text[n : n + 3] for n in range(len(text) - 2)}
