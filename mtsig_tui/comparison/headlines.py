"""A run's own scores, as a list of runs shows them."""

from mtsig_tui.comparison.experiment import Experiment
from mtsig_tui.comparison.progress import Steps
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.runs.model import Run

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
