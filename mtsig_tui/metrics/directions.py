"""Guessing from a stored score's name and values whether higher or lower is better."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.data.scores import Direction
from mtsig_tui.data.values import is_bookkeeping, is_count
from mtsig_tui.metrics.registry import TERMS, UNEDITED, described

# Patterns for the names of the scores that the harness's plugins store.
_RAW_COUNTS = ("*.*_total*", "*.*_tokens", "*.*_words", "*.term_matches")
_LOWER = ("code_switching.code_switching_rate", "hallucination.*")
_HIGHER = (
    "*fst_validity*",
    "terminology.terminology_adherence",
    "writing_style.style_register_match",
)
# Error metrics, which some tools store negated. `1-TER` and `wer_acc` must not match.
_QUALIFIERS = (
    "stored|summary|total|score|avg|mean|sent|sentence|seg|segment|human|qe|src|ref[a-z]?|x*l"
    "|large|hybrid"
)
_ERROR_METRIC = re.compile(
    rf"(?:(?:{_QUALIFIERS})[\W_])*(?:h?ter|wer|cer|penalty|(?P<penalty>mqm|metricx))"
    rf"(?:[\W_]?[0-9]|[\W_](?:{_QUALIFIERS}|v[0-9]p|bfloat))*"
)
_LARGEST_PENALTY = 25


def is_raw_count(name: str) -> bool:
    """Return whether the name is that of a count, a setting or a key, not of a quality score."""
    return _matches(name, _RAW_COUNTS) or is_bookkeeping(name) or is_count(name)


def known_direction(name: str) -> Direction:
    """Return the direction that a score's name implies, or None if it implies none."""
    # A user's score may share its name with these two built-in metrics, and mean something else.
    if is_raw_count(name) or name in (TERMS, UNEDITED):
        return None
    if _matches(name, _LOWER):
        return "lower"
    if _matches(name, _HIGHER):
        return "higher"
    return described(name).direction


def stored_direction(name: str, values: Floats) -> Direction:
    """Return the direction of a stored score, or None if it is unknown.

    The name decides, except for an error metric, where the sign of the values decides.
    """
    error_metric = _ERROR_METRIC.fullmatch(name.lower())
    if error_metric is None or is_raw_count(name) or not values.size:
        return known_direction(name)
    if error_metric["penalty"] and np.median(values) > _LARGEST_PENALTY:
        return None  # The values may be 100 minus the penalty.
    # A learnt metric may stray just past zero; z-scores lie well on both sides of it.
    least = values.min()
    most = values.max()
    if -least <= 0.05 * most:
        return "lower"
    return "higher" if most <= -0.05 * least else None


def _matches(name: str, patterns: Collection[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
