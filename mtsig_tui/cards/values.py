"""The values that a report contributes to its run's card."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mtsig_tui.comparison.experiment import Experiment
from mtsig_tui.comparison.progress import finish
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.stored import is_rounding_of
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.errors import InputError
from mtsig_tui.figures import format_percent, format_score
from mtsig_tui.metrics import names
from mtsig_tui.metrics.registry import DEFAULTS
from mtsig_tui.metrics.scripts import default_tokenizer, special_script
from mtsig_tui.phrases import listed
from mtsig_tui.runs.model import COMET_SCORE, Run

_INTERVAL_PREFIXES = {names.CHRF: "chrf", names.EXACT_MATCH: "exact_match"}


@dataclass(frozen=True)
class Card:
    run_id: str
    where: str
    values: Mapping[str, float]  # By column. What the report lacks is absent, and so left alone.


def card_for(run: Run, workspace: Workspace) -> Card:
    stored = run.stored
    if not stored.scores:
        raise InputError(f"{run.where}: it stores no scores; make a report with `mtsig test`")
    if unfit := listed(_unfit_settings(run)):
        raise InputError(
            f"{run.where}: it was made with {unfit}, but the columns hold 95% intervals and "
            "case-sensitive BLEU with the default tokenizer; score it again with `mtsig test`, "
            "without --alpha, --tokenize or --lowercase"
        )
    intervals = dict(stored.intervals)
    if any(name in stored.scores and name not in intervals for name in _INTERVAL_PREFIXES):
        intervals = _computed_intervals(run, workspace) | intervals
    values = {
        name: stored.scores[name] for name in (COMET_SCORE, names.BLEU) if name in stored.scores
    }
    for name, prefix in _INTERVAL_PREFIXES.items():
        if name in intervals:
            values[f"{prefix}_ci_lower"], values[f"{prefix}_ci_upper"] = intervals[name]
    return Card(run.run_id, run.where, values)


def _unfit_settings(run: Run) -> Iterator[str]:
    stored = run.stored
    for level in sorted(stored.confidence_levels):
        if not math.isclose(level, 1 - Settings.alpha):
            yield f"{format_percent(level)} intervals"
    # The harness's default is always 13a; ours follows the script.
    by_script = default_tokenizer(special_script(run.entries.references or ()))
    if stored.tokenize not in (None, "13a", by_script):
        yield f"the {stored.tokenize} tokenizer"
    if stored.lowercase:
        yield "case ignored"


def _computed_intervals(run: Run, workspace: Workspace) -> dict[str, tuple[float, float]]:
    """Our intervals may stand beside the report's scores only if those are our scores too."""
    stored = run.stored
    settings = Settings(metrics=DEFAULTS, tokenize=stored.tokenize, lowercase=stored.lowercase)
    comparison = finish(Experiment.of_run(run, workspace).test(settings)).lead
    for metric in comparison.metrics:
        theirs, [ours] = stored.scores.get(metric.name), comparison.scores[metric.name]
        if theirs is not None and not is_rounding_of(theirs, ours, metric):
            raise InputError(
                f"{run.where}: it has no intervals, and its {metric.title} ({theirs:g}) is not the "
                f"one mtsig gets ({format_score(ours, 4)}), so ours would not fit it; "
                "score it again with `mtsig test`"
            )
    return {
        name: (interval.ci_lower, interval.ci_upper)
        for name, [interval] in comparison.intervals.items()
        if name in stored.scores
    }
