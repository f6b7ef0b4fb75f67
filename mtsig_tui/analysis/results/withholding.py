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


Withheld = Mapping[str, Mapping[Pair, Cause]]  # By metric. A pair's first system is the earlier.


def pairs_with(flaws: Sequence[Cause | None]) -> dict[Pair, Cause]:
    """Every pair that has a system with a flaw, given each system's."""
    if not any(flaws):
        return {}
    pairs = combinations(range(len(flaws)), 2)
    return {(a, b): cause for a, b in pairs if (cause := flaws[a] or flaws[b])}


def pairs_of_mixed_origin(origins: Sequence[Set[str]], cause: Cause) -> dict[Pair, Cause]:
    """The pairs whose scores come from more than one model, given each system's known ones."""
    if len(set[str]().union(*origins)) < 2:
        return {}
    pairs = combinations(range(len(origins)), 2)
    return {(a, b): cause for a, b in pairs if len(origins[a] | origins[b]) > 1}
