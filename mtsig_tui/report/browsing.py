"""The group headings and score cells of a list of runs."""

from collections.abc import Mapping, Sequence

from mtsig_tui.data.grouping import RunGroup
from mtsig_tui.format import NO_VALUE, format_score
from mtsig_tui.metrics.registry import BLEU, CHRF, EXACT_MATCH
from mtsig_tui.phrases import counted

HEADLINE_METRICS = (CHRF, BLEU, EXACT_MATCH)


def describe_group(group: RunGroup) -> str:
    return " · ".join(filter(None, [group.name, group.language, counted(group.n_entries, "entry")]))


def headline_cells(
    scores: Mapping[str, float], names: Sequence[str] = HEADLINE_METRICS
) -> list[str]:
    """Return the named scores as text, with fixed decimals so that a column of runs lines up."""
    texts = []
    for name in names:
        if name not in scores:
            texts.append(NO_VALUE)
            continue
        score = scores[name]
        is_rate = name == EXACT_MATCH or (name not in HEADLINE_METRICS and abs(score) < 1)
        texts.append(format_score(score, 3 if is_rate else 2))
    return texts
