"""Gathering runs into systems: a run by itself, or the repeats of one name."""

from collections.abc import Iterable, Sequence

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import natural_order
from mtsig_tui.runs.model import Coordinates, Run


def by_system(runs: Sequence[Run]) -> list[list[Run]]:
    """Systems in the order in which they come, and each one's repeats in natural order."""
    systems: dict[str | int, list[Run]] = {}
    for position, run in enumerate(runs):
        systems.setdefault(run.name if run.repeat else position, []).append(run)
    return [
        sorted(repeats, key=lambda run: natural_order(run.repeat)) for repeats in systems.values()
    ]


def require_distinct(places: Iterable[tuple[Coordinates, str]]) -> None:
    """No two files may have the same coordinates. Each comes with where it is."""
    seen: dict[Coordinates, str] = {}
    for place, where in places:
        if place in seen:
            raise InputError(
                f"{seen[place]} and {where} are both the {place}; tell them apart with "
                "NAME=PATH, or with {system}, {set} or {repeat} in a pattern"
            )
        seen[place] = where
