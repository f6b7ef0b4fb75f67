"""What the columns of a table are called, and which role each plays."""

from collections.abc import Collection, Sequence
from itertools import chain

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.runs.model import SLICE_FIELDS, ReadOptions, Run

ROLES = {
    "output": ("predicted", "prediction", "hypothesis", "hyp", "mt", "translation", "output"),
    "reference": ("expected", "reference", "ref"),
    "source": ("source", "src"),
    "id": ("id", "segment_id", "seg_id", "line_id"),
    "document": ("doc_id", "docid", "document"),
}
# Names that play a role only where no column above does, since they can mean other things too.
FALLBACKS = {
    "output": ("pred", "predict", "generated_text", "generation", "mt_output", "tgt", "target"),
    "reference": ("references", "refs", "gold", "target", "tgt"),
    "id": ("sent_id", "sentence_id", "segid", "example_id", "idx", "index", "key", "line", "row"),
}
# The columns by which one table holds many runs.
COORDINATES = {
    "system": ("system", "system_name", "system_id", "sys", "model", "engine"),
    "set": (
        "langs",
        "lp",
        "language_pair",
        "lang_pair",
        "test_set",
        "testset",
        "set",
        "dataset",
        "dataset_id",
    ),
    "repeat": ("repeat", "seed"),
}
ALL_ROLES = (*ROLES, *COORDINATES)
RESERVED_NAMES = (*SLICE_FIELDS, "error", "exact_match")

Chosen = Sequence[tuple[str, str]]  # (role, column name), as the user gave them


def column_name(heading: str) -> str:
    return heading.strip().lower()


def known_names(chosen: Chosen) -> frozenset[str]:
    """The names by which a header is recognised."""
    usual = chain(*ROLES.values(), ("pred", "sent_id", "idx", "system"))
    return frozenset([*usual, *(column_name(name) for _, name in chosen)])


def assign_roles(names: Collection[str], options: ReadOptions) -> dict[str, list[str]]:
    """The columns that play each role. Several outputs or systems make a wide table."""
    chosen = options.columns
    picked = [(role, column_name(name)) for role, name in chosen if column_name(name) in names]
    taken = {name for _, name in picked}
    roles = {}
    for role, usual in {**ROLES, **COORDINATES}.items():
        named = [name for picked_role, name in picked if picked_role == role]
        found = named or [name for name in names if name in usual and name not in taken]
        if not named and role in COORDINATES:
            found = sorted(found, key=usual.index)[:1]
        if len(found) > 1 and not (named and role in ("reference", "output", "system")):
            raise InputError(
                f"the columns {listed(map(quoted, found), separator=' and ')} could each be the "
                f"{role}; choose one with --column {role}={found[0]}, or rename the other"
            )
        # A choice is for the tables that have that column; a typo must not pass unnoticed.
        missing = [name for chosen_role, name in chosen if chosen_role == role]
        if missing and not found and not (role == "reference" and options.references):
            raise InputError(
                f"has no column {quoted(missing[0])} (--column {role}); "
                f"it has {listed(names, most=12)}"
            )
        if found:
            roles[role] = found
    return roles


def why_not_a_run(run: Run) -> str:
    columns = listed(run.entries.fields, most=8)
    return (
        "not a run: it holds neither scores nor "
        f"outputs{columns and f' (other columns: {columns})'}; "
        f"call the output column {' or '.join(ROLES['output'][2:5])}, "
        "or name it with --column output=NAME"
    )
