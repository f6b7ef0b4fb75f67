"""Which way a stored score is better, going by its name and its values."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.data.scores import Direction
from mtsig_tui.data.values import is_bookkeeping, is_count
from mtsig_tui.metrics.registry import TERMS, UNEDITED, described

# The harness's plugins.
_RAW_COUNTS = ("*.*_total*", "*.*_tokens", "*.*_words", "*.term_matches")
_LOWER = ("code_switching.code_switching_rate", "hallucination.*")
_HIGHER = (
    "*fst_validity*",
    "terminology.terminology_adherence",
    "writing_style.style_register_match",
)
# Error metrics, which some tools store negated. `1-TER` and `wer_acc` are something else.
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
    """Plugins store counts, and tables store settings and keys: neither says much of quality."""
    return _matches(name, _RAW_COUNTS) or is_bookkeeping(name) or is_count(name)


def known_direction(name: str) -> Direction:
    # A user's own score may be called like these two built-in metrics, and mean something else.
    if is_raw_count(name) or name in (TERMS, UNEDITED):
        return None
    if _matches(name, _LOWER):
        return "lower"
    if _matches(name, _HIGHER):
        return "higher"
    return described(name).direction


def stored_direction(name: str, values: Floats) -> Direction:
    """By the name and, for an error metric, by the sign with which its values are stored."""
    error_metric = _ERROR_METRIC.fullmatch(name.lower())
    if error_metric is None or is_raw_count(name) or not values.size:
        return known_direction(name)
    if error_metric["penalty"] and np.median(values) > _LARGEST_PENALTY:  # Perhaps 100 less it.
        return None
    # A learnt metric may stray just past zero; z-scores lie well on both sides of it.
    least = values.min()
    most = values.max()
    if -least <= 0.05 * most:
        return "lower"
    return "higher" if most <= -0.05 * least else None


def _matches(name: str, patterns: Collection[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
