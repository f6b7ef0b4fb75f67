"""What the columns of a table are called, and which role each plays."""

from collections.abc import Collection, Sequence

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.runs.model import SLICE_FIELDS

ROLES = {
    "output": ("predicted", "prediction", "hypothesis", "hyp", "mt", "translation", "output"),
    "reference": ("expected", "reference", "ref"),
    "source": ("source", "src"),
    "id": ("id", "segment_id", "seg_id", "line_id"),
    "document": ("doc_id", "docid", "document"),
}
ROLE_NAMES = frozenset(name for names in ROLES.values() for name in names)
RESERVED_NAMES = (*SLICE_FIELDS, "error", "exact_match")

Chosen = Sequence[tuple[str, str]]  # (role, column name), as the user gave them


def column_name(heading: str) -> str:
    return heading.strip().lower()


def known_names(chosen: Chosen) -> frozenset[str]:
    """The names by which a header is recognised."""
    return ROLE_NAMES | {column_name(name) for _, name in chosen}


def assign_roles(names: Collection[str], chosen: Chosen) -> dict[str, list[str]]:
    """The columns that play each role. Only references may be several."""
    picked = [(role, column_name(name)) for role, name in chosen if column_name(name) in names]
    taken = {name for _, name in picked}
    roles = {}
    for role, usual in ROLES.items():
        named = [name for picked_role, name in picked if picked_role == role]
        found = named or [name for name in names if name in usual and name not in taken]
        if len(found) > 1 and not (named and role == "reference"):
            raise InputError(
                f"the columns {listed(map(quoted, found), separator=' and ')} could each be the "
                f"{role}; choose one with --column {role}={found[0]}, or rename the other"
            )
        # A choice is for the tables that have that column; a typo must not pass unnoticed.
        missing = [name for chosen_role, name in chosen if chosen_role == role]
        if missing and not found:
            raise InputError(
                f"has no column {quoted(missing[0])} (--column {role}); "
                f"it has {listed(names, most=12)}"
            )
        if found:
            roles[role] = found
    return roles
