"""What the columns of a table are called, and which role each plays."""

import shlex
from collections.abc import Collection, Sequence
from itertools import chain

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.runs.model import SLICE_FIELDS, ReadOptions, Run

ROLES = {
    "output": ("predicted", "prediction", "hypothesis", "hyp", "mt", "translation", "output"),
    "reference": ("expected", "reference", "ref"),
    "source": ("source", "src"),
    "id": ("custom_id", "id", "segment_id", "seg_id", "line_id"),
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
    "repeat": ("repeat", "seed", "random_seed", "rng_seed", "train_seed", "training_seed"),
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
        # In a batch of OpenAI's, `id` is the request's and `custom_id` the entry's.
        if not named and (role in COORDINATES or "custom_id" in found):
            found = sorted(found, key=usual.index)[:1]
        if len(found) > 1 and not (named and role in ("reference", "output", "system")):
            raise InputError(
                f"the columns {listed(map(quoted, found), separator=' and ')} could each be the "
                f"{role}; choose one with --column {role}={found[0]}, or rename the other"
            )
        # A choice is for the tables that have that column; a typo must not pass unnoticed.
        missing = [name for chosen_role, name in chosen if chosen_role == role]
        if missing and not found and _must_have(role, options):
            raise InputError(
                f"has no column {quoted(missing[0])} (--column {role}); "
                f"it has {listed(names, most=12)}"
            )
        if found:
            roles[role] = found
    return roles


def _must_have(role: str, options: ReadOptions) -> bool:
    """A file is asked only for the columns that no other file could have."""
    if options.role:
        return role == options.role
    given = {"reference": options.references, "source": options.source or options.references}
    return not given.get(role)


def has_results(run: Run) -> bool:
    """Without any, it is at most a test set."""
    entries = run.entries
    return bool(entries.outputs or entries.exact_flags) or not all(
        name.endswith("_id") for name in entries.scores
    )


def why_not_a_run(run: Run) -> str:
    return f"not a run: it holds neither scores nor outputs{column_advice(run, 'output')}"


def column_advice(run: Run, role: str) -> str:
    """How to name the column that mtsig has not found."""
    others = listed([*run.entries.fields, *run.entries.scores, *run.text_paths], most=8)
    name = "NAME"
    if run.text_paths:  # An entry can have several references, but only one output.
        name = shlex.quote(run.text_paths[0].replace("[]", "[]" if role == "reference" else "[0]"))
    return f"{others and f' (other columns: {others})'}; name them with --column {role}={name}"
