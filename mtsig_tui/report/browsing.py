"""What a list of runs shows of each."""

from collections.abc import Mapping

from mtsig_tui.analysis.experiment import Experiment
from mtsig_tui.analysis.progress import Steps
from mtsig_tui.analysis.result import Comparison
from mtsig_tui.analysis.settings import Settings
from mtsig_tui.analysis.workspace import Workspace
from mtsig_tui.data.model import Run
from mtsig_tui.data.plan import RunGroup
from mtsig_tui.errors import InputError
from mtsig_tui.format import NO_VALUE, format_score
from mtsig_tui.metrics.registry import BLEU, CHRF, EXACT_MATCH
from mtsig_tui.phrases import counted

_WORTH_CACHING = 200  # Entries. Smaller runs are counted faster than the cache is tidied.


def headline_scores(run: Run, settings: Settings, workspace: Workspace) -> Steps[Comparison | None]:
    """The default metrics, recomputed from the text; None if there is nothing to score."""
    untested = Settings(
        tokenize=settings.tokenize, lowercase=settings.lowercase, significance=False
    )
    try:
        is_large = len(run.entries) >= _WORTH_CACHING
        experiment = Experiment.of_run(run, workspace if is_large else Workspace())
        result = yield from experiment.test(untested)
    except InputError:  # Comparing the run will give the reason.
        return None
    return result.lead


HEADLINE_METRICS = (CHRF, BLEU, EXACT_MATCH)


def describe_group(group: RunGroup) -> str:
    return " · ".join(filter(None, [group.name, group.language, counted(group.n_entries, "entry")]))


def headline_cells(scores: Mapping[str, float]) -> list[str]:
    """With fixed decimals, so that a column of different runs lines up."""
    return [
        format_score(scores[name], 3 if name == EXACT_MATCH else 2) if name in scores else NO_VALUE
        for name in HEADLINE_METRICS
    ]
