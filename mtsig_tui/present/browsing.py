"""How a list of runs is worded, in the app and on the console."""

from collections.abc import Mapping

from mtsig_tui.figures import NO_VALUE, format_score
from mtsig_tui.metrics import names
from mtsig_tui.phrases import counted
from mtsig_tui.runs.grouping import RunGroup

HEADLINE_METRICS = (names.CHRF, names.BLEU, names.EXACT_MATCH)


def describe_group(group: RunGroup) -> str:
    return " · ".join(filter(None, [group.name, group.language, counted(group.n_entries, "entry")]))


def headline_cells(scores: Mapping[str, float]) -> list[str]:
    """With fixed decimals, so that a column of different runs lines up."""
    return [
        format_score(scores[name], 3 if name == names.EXACT_MATCH else 2)
        if name in scores
        else NO_VALUE
        for name in HEADLINE_METRICS
    ]
