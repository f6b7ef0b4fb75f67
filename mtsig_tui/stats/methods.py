"""The ways to get a p-value, and the result types that the public API returns."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from math import nan

TIE = 1e-9
Pair = tuple[int, int]  # Two systems, or two runs, by position.


class Method(StrEnum):
    AUTO = "auto"  # The bootstrap, or halves where few units differ.
    BOOTSTRAP = "bootstrap"
    KOEHN = "koehn"
    SACREBLEU = "sacrebleu"
    AR = "ar"

    @property
    def doubles_a_tail(self) -> bool:
        """Whether p is twice one bootstrap tail, so that a star means the interval excludes 0."""
        return self in (Method.AUTO, Method.BOOTSTRAP)

    @property
    def matches_published(self) -> bool:
        """Whether the method exists to reproduce another tool's numbers."""
        return self in (Method.KOEHN, Method.SACREBLEU)


@dataclass(frozen=True)
class SignificanceResult:
    """A paired test of one metric. `delta` is A − B, and the interval is on `delta`."""

    metric_name: str
    system_a_score: float
    system_b_score: float
    delta: float
    p_value: float
    n_bootstrap: int
    confidence_level: float
    significant: bool
    winner: str | None
    ci_lower: float
    ci_upper: float


@dataclass(frozen=True)
class ConfidenceInterval:
    """A percentile bootstrap interval on one run's own score."""

    metric_name: str
    score: float
    ci_lower: float
    ci_upper: float
    ci_width: float
    n_bootstrap: int
    confidence_level: float
    n_entries: int
    seed: int


def difference(score_a: float, score_b: float) -> float:
    return 0.0 if abs(score_a - score_b) <= TIE else float(score_a - score_b)


def fewest_draws(alpha: float, tails: int) -> int:
    """Return the smallest count B for which the lowest p, tails / (B + 1), is below alpha."""
    estimate = math.floor(tails / alpha)
    return next(n for n in range(max(1, estimate - 2), estimate + 3) if tails / (n + 1) < alpha)


def mirrored(result: SignificanceResult) -> SignificanceResult:
    """Return the result with A and B swapped.

    It negates by subtracting from 0.0, which never gives -0.0.
    """
    return replace(
        result,
        system_a_score=result.system_b_score,
        system_b_score=result.system_a_score,
        delta=0.0 - result.delta,
        winner={"A": "B", "B": "A", None: None}[result.winner],
        ci_lower=0.0 - result.ci_upper,
        ci_upper=0.0 - result.ci_lower,
    )


# The interval of a system that nobody rated.
NO_INTERVAL = ConfidenceInterval("", nan, nan, nan, nan, 0, nan, 0, 0)
