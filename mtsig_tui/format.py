"""Formats numbers, in the same way for tables, verdicts, warnings and exports."""

import math
from collections.abc import Iterable, Sequence

# The significance marker for each p-value threshold, strongest first.
MARKERS = {0.01: "**", 0.05: "*"}
NO_VALUE = "–"
_MOST_DECIMALS = 9  # Differences smaller than this are ties.


def decimals_for(
    is_rate: bool, scores: Iterable[float], apart: Sequence[tuple[float, float]] = ()
) -> int:
    """Return how many decimals to show the scores with.

    That is usually 2, or 3 for scores from 0 to 1. It is more if the scores are tiny, or if the two
    values of a pair in `apart` would otherwise look equal.
    """
    largest = max((abs(score) for score in scores if not math.isnan(score)), default=0.0)
    usual = 3 if is_rate or 0 < largest < 1 else 2
    usual = max(usual, min(1 - math.floor(math.log10(largest or 1)), 8))
    apart = [(a, b) for a, b in apart if abs(a - b) > 10.0 ** -(usual + 3)]
    decimals = usual
    while any(round(a, decimals) == round(b, decimals) for a, b in apart):
        decimals += 1
    return decimals


def format_score(value: float, decimals: int) -> str:
    return NO_VALUE if math.isnan(value) else f"{value:z.{decimals}f}"


def format_mean(mean: float, deviation: float | None, decimals: int) -> str:
    """Format a mean as `18.94 ± 0.30`, or as `18.94` if `deviation` is None."""
    values = [mean] if deviation is None else [mean, deviation]
    return " ± ".join(format_score(value, decimals) for value in values)


def format_delta(value: float, decimals: int) -> str:
    """Format a difference with its sign, adding decimals if it would otherwise round to zero."""
    if math.isnan(value):
        return NO_VALUE
    for places in range(decimals, _MOST_DECIMALS + 1):
        if round(value, places) != 0:
            return f"{value:+.{places}f}"
    return format_score(0, decimals)


def format_size(value: float, decimals: int) -> str:
    """Format a difference without its sign."""
    return format_delta(abs(value), decimals).removeprefix("+")


def format_influence(value: float, decimals: int) -> str:
    """Format one entry's effect on a difference. It is small, so it gets one more decimal."""
    return format_delta(round(value, decimals + 3), decimals + 1)


def format_interval(lower: float, upper: float, decimals: int, *, signed: bool = True) -> str:
    if math.isnan(lower):
        return NO_VALUE
    write = format_delta if signed else format_score
    return f"[{write(lower, decimals)}, {write(upper, decimals)}]"


def format_p(p_value: float, alpha: float, draws: int) -> str:
    """Format a p-value, never as 0 and never rounded across alpha or a marker's threshold."""
    if math.isnan(p_value):
        return "…"
    if p_value == 0:  # All that is known is that p is below one in `draws`.
        places = min(len(str(draws)) + 1, max(3, math.ceil(-math.log10(alpha))))
        return f"<{math.ceil(10**places / draws) / 10**places:.{places}f}"
    if p_value < 0.001 <= alpha:
        return "<0.001"
    thresholds = (alpha, *MARKERS)
    for places in range(3, 12):
        shown = round(p_value, places)
        if shown and all((shown < limit) == (p_value < limit) for limit in thresholds):
            break
    return f"{p_value:.{places}f}"


def state_p(p_value: float, alpha: float, draws: int) -> str:
    """Format a p-value as a statement, such as `p = 0.006` or `p < 0.001`."""
    text = format_p(p_value, alpha, draws)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def marker(p_value: float, significant: bool) -> str:
    for limit, mark in MARKERS.items():
        if significant and p_value < limit:
            return mark
    return ""


def format_percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def format_share(share: float) -> str:
    return f"{share:.0%}"


def format_roughly(count: int) -> str:
    """Format an estimated count, rounded up to two significant figures."""
    step = 10 ** max(len(str(count)) - 2, 0)
    return f"{-(-count // step) * step:,}"


def format_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}–{worst}"
