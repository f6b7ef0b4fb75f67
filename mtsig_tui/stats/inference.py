"""From resampled scores to p-values and intervals."""

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.stats.methods import TIE, Method, SignificanceResult, difference


def resampled_deltas(scores_a: Floats, scores_b: Floats) -> Floats:
    """Δ on each resample that has something to score, with ties at exactly zero."""
    deltas = scores_a - scores_b
    deltas[np.abs(deltas) <= TIE] = 0.0
    return deltas[~np.isnan(deltas)]


def percentile_interval(values: Floats, alpha: float) -> tuple[float, float]:
    """The k-th smallest and largest value, for the largest k with 2k / (B + 1) < alpha.

    That is the default test's own threshold, so an interval excludes zero when p < alpha.
    """
    count = len(values)
    k = int(alpha * (count + 1) / 2) + 1
    while k > 1 and not 2 * k / (count + 1) < alpha:
        k -= 1
    ordered = np.sort(values)
    return float(ordered[k - 1]), float(ordered[-k])


def bootstrap_p_value(delta: float, deltas: Floats, method: Method) -> float:
    count = len(deltas)
    if delta == 0:
        return 1.0
    if method is Method.SACREBLEU:
        sizes = np.abs(deltas)
        return (1 + int(np.count_nonzero(sizes - sizes.mean() > abs(delta)))) / (count + 1)
    contrary = int(np.count_nonzero(deltas <= 0 if delta > 0 else deltas >= 0))
    if method is Method.KOEHN:
        return contrary / count
    return min(1.0, 2 * (contrary + 1) / (count + 1))


def significance(
    name: str,
    scores: tuple[float, float],
    p_value: float | None,
    interval: tuple[float, float],
    *,
    n_bootstrap: int,
    alpha: float,
    lower_is_better: bool = False,
) -> SignificanceResult:
    """Without a p-value, which is then NaN, it goes by whether the interval leaves out 0."""
    delta, (lower, upper) = difference(*scores), interval
    significant = bool(delta and (lower > 0 or upper < 0)) if p_value is None else p_value < alpha
    return SignificanceResult(
        metric_name=name,
        system_a_score=float(scores[0]),
        system_b_score=float(scores[1]),
        delta=delta,
        p_value=np.nan if p_value is None else p_value,
        n_bootstrap=n_bootstrap,
        confidence_level=1 - alpha,
        significant=significant,
        winner=("A" if (delta > 0) != lower_is_better else "B") if significant else None,
        ci_lower=lower,
        ci_upper=upper,
    )
