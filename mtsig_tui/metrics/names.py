"""What metrics are called, and which way they point."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain
from typing import Literal

from mtsig_tui.runs.model import COMET_SCORE, METRICX_SCORE, Run

CHRF = "corpus_chrf"
EXACT_MATCH = "exact_match_rate"
BLEU = "corpus_bleu"
CHRF_PLAIN = "corpus_chrf_plain"
TER = "corpus_ter"

DEFAULTS = (CHRF, EXACT_MATCH, BLEU)
BUILT_IN = (*DEFAULTS, CHRF_PLAIN, TER)
TITLES = {
    CHRF: "chrF++",
    EXACT_MATCH: "Exact match",
    BLEU: "BLEU",
    CHRF_PLAIN: "chrF",
    TER: "TER",
    COMET_SCORE: "COMET",
    METRICX_SCORE: "MetricX",
}
# No plain `chrf`: the harness means chrF++ by it, and sacreBLEU does not.
EVERYDAY_NAMES = {
    "chrf++": CHRF,
    "exact": EXACT_MATCH,
    "bleu": BLEU,
    "ter": TER,
    "comet": COMET_SCORE,
    "metricx": METRICX_SCORE,
}

Direction = Literal["higher", "lower"] | None

_RAW_COUNTS = ("*.*_total*", "*.*_tokens", "*.*_words", "*.term_matches")
_LOWER = (TER, METRICX_SCORE, "code_switching.code_switching_rate", "hallucination.*")
# Error metrics, by any word of a column's name. Some tools store them negated.
_ERROR_METRIC = re.compile(r"(?<![a-z])(?:h?ter|wer|cer|(?P<penalty>mqm|metricx))(?![a-z])")
_LARGEST_PENALTY = 25
_HIGHER = (
    *DEFAULTS,
    CHRF_PLAIN,
    COMET_SCORE,
    "*fst_validity*",
    "terminology.terminology_adherence",
    "writing_style.style_register_match",
)


@dataclass(frozen=True)
class MetricInfo:
    name: str
    signature: str
    direction: Direction
    is_rate: bool = False  # On a scale of 0 to 1, as opposed to points.

    @property
    def title(self) -> str:
        return TITLES.get(self.name, self.name)

    @property
    def has_p_value(self) -> bool:
        return self.name != COMET_SCORE

    @property
    def sign(self) -> int:
        """What to multiply by so that larger is better (or, with no direction, just higher)."""
        return -1 if self.direction == "lower" else 1


def score_columns(runs: Iterable[Run]) -> list[str]:
    """The per-entry scores that any of the runs has. Sorted, so that no file's order matters."""
    return sorted({name for run in runs for name in run.entries.scores} - set(BUILT_IN))


def is_raw_count(name: str) -> bool:
    """The harness's plugins also store counts, which say nothing about quality."""
    return _matches(name, _RAW_COUNTS)


def known_direction(name: str) -> Direction:
    if is_raw_count(name):
        return None
    if _matches(name, _LOWER):
        return "lower"
    return "higher" if _matches(name, _HIGHER) else None


def stored_direction(name: str, runs: Sequence[Run]) -> Direction:
    """By the name and, for an error metric, by the sign with which it is stored."""
    error_metric = _ERROR_METRIC.search(name.lower())
    if error_metric is None or is_raw_count(name):
        return known_direction(name)
    columns = ([x for x in run.entries.scores[name] if not math.isnan(x)] for run in runs)
    values = sorted(chain.from_iterable(columns)) or [0.0]
    least, middle, most = values[0], values[len(values) // 2], values[-1]
    if error_metric["penalty"] and middle > _LARGEST_PENALTY:  # Perhaps 100 less the penalty.
        return None
    # A learnt metric may stray just past zero; z-scores lie well on both sides of it.
    if -least <= 0.05 * most:
        return "lower"
    return "higher" if most <= -0.05 * least else None


def resolve_name(given: str, available: Collection[str]) -> str | None:
    """The metric that a user means, by its own, its everyday or its aggregate's name."""
    if given in available:
        return given
    by_lower_case = {name.lower(): name for name in available}
    wanted = given.strip().lower()
    if wanted in by_lower_case:
        return by_lower_case[wanted]
    if EVERYDAY_NAMES.get(wanted) in available:
        return EVERYDAY_NAMES[wanted]
    # The harness calls the mean of `fst_validity_rate` `avg_fst_validity`, and so on.
    plugin, is_aggregate, stem = wanted.partition(".avg_")
    found = [
        name
        for lower, name in by_lower_case.items()
        if is_aggregate
        and lower.startswith(f"{plugin}.")
        and lower.endswith((f".{stem}", f".{stem}_rate", f"_{stem}"))
    ]
    return found[0] if len(found) == 1 else None


def _matches(name: str, patterns: Collection[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
