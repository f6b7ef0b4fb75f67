"""The rules of picking runs on the Runs screen, and of pooling the picks as one system."""

import os
import re
from collections.abc import Sequence

from textual.notifications import SeverityLevel

from mtsig_tui.readers.discovery import BrokenFile, TextFile
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.runs.labels import numbered
from mtsig_tui.runs.model import Coordinates, Run, is_reference
from mtsig_tui.tui.listing import Listed


def why_unpickable(item: Listed, picks: Sequence[Listed]) -> tuple[str, SeverityLevel] | None:
    if isinstance(item.found, BrokenFile):
        return item.found.reason, "error"
    if isinstance(item.found, TextFile):
        return "Plain text needs a reference: move to that file and press r.", "information"
    if isinstance(item.found, SavedResult):
        return "This is a saved comparison: enter opens it.", "information"
    if picks and picks[0].section != item.section:
        return "That run is on another test set. Esc clears the picks.", "warning"
    return None


def reference_copies(items: Sequence[Listed]) -> list[Listed]:
    """Those to leave out of a ranking of these items, provided that two would remain."""
    copies = [i for i in items if isinstance(i.found, Run) and is_reference(i.found.entries)]
    return copies if len(items) - len(copies) >= 2 else []


def pooled(picks: Sequence[Listed], listed: Sequence[Listed]) -> dict[str, Coordinates]:
    """One system, named by what the runs' names have in common."""
    taken = [row.label for row in listed if row not in picks and row.section == picks[0].section]
    names = [name for item in picks for name in item.names]
    shared = os.path.commonprefix(names)  # noqa: RUF071 (these are names)
    start = re.sub(r"(?:[\W_]*(?:seed|run|rep|repeat|opt))?[\W_]*\d*$", "", shared) or "pooled"
    system = numbered([*taken, start])[-1]
    repeats = [
        re.sub(r"^[\W_]+|[\W_]+$", "", name[len(shared.rstrip("0123456789")) :]) for name in names
    ]
    repeats = [repeat if repeat.isalnum() else str(n) for n, repeat in enumerate(repeats, start=1)]
    return {n: Coordinates(system, repeat=r) for n, r in zip(names, numbered(repeats), strict=True)}


def unpool(item: Listed, pools: dict[str, Coordinates]) -> None:
    for name, run in zip(item.names, item.runs, strict=True):
        # Repeats that came by a pattern become systems of their own.
        if pools.pop(name, Coordinates()).repeat != run.repeat:
            pools[name] = Coordinates(name)
