"""Where what the user asks for, `[NAME=]KIND[:ARGUMENT]` or an object, becomes a scorer.

Only the front ends call this, so nothing in a saved file can make mtsig run anything.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from mtsig_tui.errors import InputError
from mtsig_tui.metrics.registry import BUILT_IN
from mtsig_tui.metrics.scorer import REFERENCES, Scorer
from mtsig_tui.phrases import quoted

Scorers = Mapping[str, Scorer]  # By the name under which each was asked for.

_SPEC = re.compile(r"(?:(?P<name>[^=:]+)=)?(?P<kind>[\w-]+)(?::(?P<argument>.+))?")


def asked_for(metrics: Iterable[object]) -> tuple[tuple[str, ...], Scorers]:
    """The metrics' names in order, and a scorer for each that is not built in or stored."""
    names, scorers = [], {}
    for metric in metrics:
        scorer = _scorer(metric)
        name = scorer.name if scorer else str(metric)
        if name in scorers or (scorer and (name in names or name in BUILT_IN)):
            raise InputError(f"two metrics are called {quoted(name)}; give one another name")
        names.append(name)
        if scorer:
            scorers[name] = scorer
    return tuple(names), scorers


def need_no_references(names: Sequence[str], scorers: Scorers) -> bool:
    return bool(names) and all(n in scorers and REFERENCES not in scorers[n].reads for n in names)


def _scorer(metric: object) -> Scorer | None:
    spec = _SPEC.fullmatch(metric) if isinstance(metric, str) else None
    if isinstance(metric, str) and not (spec and spec["kind"] == "python" and spec["argument"]):
        return None
    from mtsig_tui.metrics import own

    return own.imported(spec["argument"], spec["name"], spec[0]) if spec else own.OwnScorer(metric)
