"""Why a pair may get no verdict on a metric. Each cause is also the code of its warning."""

from collections.abc import Mapping, Sequence, Set
from enum import StrEnum
from itertools import combinations

from mtsig_tui.stats.methods import Pair
from mtsig_tui.warning import Code


class Cause(StrEnum):
    MISALIGNED = Code.MISALIGNED.value
    UNPROCESSED = Code.UNPROCESSED_TEXT.value
    UNICODE_FORMS = Code.UNICODE_FORMS.value
    SIGNATURES_DIFFER = Code.SIGNATURES_DIFFER.value
    COMET_MODELS = Code.COMET_MODELS.value
    UNSCORED = Code.UNSCORED.value

    @property
    def is_about_text(self) -> bool:
        return self in (Cause.MISALIGNED, Cause.UNPROCESSED, Cause.UNICODE_FORMS)


# Keyed by metric name, then by pair, with the earlier system first.
Withheld = Mapping[str, Mapping[Pair, Cause]]


def pairs_with(flaws: Sequence[Cause | None]) -> dict[Pair, Cause]:
    """Return each pair that has a flawed system, with the flaw. `flaws` has one item a system."""
    if not any(flaws):
        return {}
    pairs = combinations(range(len(flaws)), 2)
    return {(a, b): cause for a, b in pairs if (cause := flaws[a] or flaws[b])}


def pairs_of_mixed_origin(origins: Sequence[Set[str]], cause: Cause) -> dict[Pair, Cause]:
    """Return each pair whose scores come from more than one model, with `cause`.

    `origins` has, for each system, the models that are known to have scored it.
    """
    if len(set[str]().union(*origins)) < 2:
        return {}
    pairs = combinations(range(len(origins)), 2)
    return {(a, b): cause for a, b in pairs if len(origins[a] | origins[b]) > 1}
