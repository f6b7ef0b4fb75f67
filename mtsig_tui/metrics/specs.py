"""Making a scorer from the user's request, which is `[NAME=]KIND[:ARGUMENT]` or an object.

Only the front ends call this, so nothing in a saved file can make mtsig run anything.
"""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from mtsig_tui.errors import InputError
from mtsig_tui.metrics.registry import (
    BUILT_IN,
    MODEL_KINDS,
    RESERVED,
    WITHOUT_REFERENCES,
    described,
    resolve_name,
)
from mtsig_tui.options.models import ModelOptions
from mtsig_tui.phrases import quoted

if TYPE_CHECKING:  # Most comparisons need no scorer, so the module is not imported.
    from mtsig_tui.metrics.scorer import Scorer, Scorers

_SPEC = re.compile(r"(?:(?P<name>[^=:]+)=)?(?P<kind>[\w-]+)(?::(?P<argument>.+))?")


def asked_for(
    metrics: Iterable[object], options: ModelOptions
) -> tuple[tuple[str, ...], "Scorers"]:
    """Return the metrics' names in order, and a scorer for each that may have to be computed."""
    names: list[str] = []
    scorers: Scorers = {}
    for metric in metrics:
        if metric in names:
            continue
        scorer = _scorer(metric, options)
        name = scorer.name if scorer and not scorer.prefers_stored_score else str(metric)
        taken = [*RESERVED, *(other.name for other in scorers.values())]
        scorer_clashes = scorer and (name in names or scorer.name in taken)
        if name in scorers or scorer_clashes:
            raise InputError(f"two metrics are called {quoted(name)}; give one another name")
        names.append(name)
        if scorer:
            scorers[name] = scorer
    return tuple(names), scorers


def need_no_references(names: Sequence[str], scorers: "Scorers") -> bool:
    """Return whether at least one metric is named, and none of those named needs references."""

    def needs_them(name: str) -> bool:
        if name in scorers:
            return scorers[name].needs_references
        return not resolve_name(name, WITHOUT_REFERENCES)

    return bool(names) and not any(map(needs_them, names))


def is_harmless(metric: str) -> bool:
    """Return whether asking for this metric runs no third-party code and uses no network."""
    if _parsed(metric):
        return False
    built_in = resolve_name(metric, BUILT_IN)
    return not (built_in and described(built_in).downloads)


class _Spec(NamedTuple):
    """A request for a function, an LLM or a trained model."""

    name: str
    kind: str
    argument: str


def _parsed(metric: str) -> _Spec | None:
    """Parse `[NAME=]KIND[:ARGUMENT]` without running anything; return None if it is no scorer."""
    found = _SPEC.fullmatch(metric)
    if not found:
        return None
    spec = _Spec(found["name"] or "", found["kind"].lower(), found["argument"] or "")
    if spec.kind in MODEL_KINDS or (spec.kind in ("python", "llm") and spec.argument):
        return spec
    return None


def _scorer(metric: object, options: ModelOptions) -> "Scorer | None":
    if not isinstance(metric, str):
        from mtsig_tui.metrics.user_functions import FunctionScorer

        return FunctionScorer(metric)
    spec = _parsed(metric)
    if spec is None:
        return None
    if spec.kind == "python":
        from mtsig_tui.metrics.user_functions import imported

        return imported(spec.argument, spec.name, metric)
    scorer: Scorer
    if spec.kind == "llm":
        from mtsig_tui.metrics.llm import Judge

        scorer = Judge(spec.argument, spec.name, options)
    else:
        from mtsig_tui.metrics.models import ModelScorer

        scorer = ModelScorer(spec.kind, spec.argument, spec.name, options)
    scorer.spec = metric
    scorer.prefers_stored_score = not (spec.name or spec.argument)
    return scorer
