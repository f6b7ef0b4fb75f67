"""The column names that imply each role, and advice for when no column has a needed role."""

import re
import shlex
from collections.abc import Collection, Sequence
from itertools import chain

from mtsig_tui.data.model import SLICE_FIELDS, Run
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Message, Option
from mtsig_tui.options.reading import ALL_ROLES, NO_FIELD, ReadOptions
from mtsig_tui.phrases import field_called, listed, loosely, quoted, suggestion

ROLES = {
    "output": ("predicted", "prediction", "hypothesis", "hyp", "mt", "translation", "output"),
    "reference": ("expected", "reference", "ref"),
    "source": ("source", "src"),
    "id": ("custom_id", "id", "segment_id", "seg_id", "line_id"),
    "document": ("doc_id", "docid", "document_id", "document"),
    "post_edit": ("post_edit", "post_edits", "post_edited", "pe"),
}


# These names are ambiguous, so they give a role only if no column has a name from `ROLES`.
FALLBACKS = {
    "output": ("pred", "predict", "generated_text", "generation", "mt_output", "tgt", "target"),
    "reference": ("references", "refs", "gold", "target", "tgt"),
    "document": ("doc_name", "document_name", "doc"),
    "id": (
        "sent_id",
        "sentence_id",
        "segid",
        "segmentid",
        "sid",
        "example_id",
        "idx",
        "index",
        "key",
        "line",
        "row",
    ),
}


# The names of the columns that split one table into several runs.
COORDINATES = {
    "system": (
        "system",
        "system_name",
        "system_id",
        "systemid",
        "sys",
        "sys_id",
        "model",
        "engine",
    ),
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


_ROLES_OF_SEVERAL = ("reference", "output", "system", "score")


RESERVED_NAMES = (*SLICE_FIELDS, "error", "exact_match")


class MissingFieldError(InputError):
    """The user named a field that this table lacks."""


Roles = dict[str, list[str]]


Chosen = Sequence[tuple[str, str]]  # (role, column name), as the user gave them


def column_name(heading: str) -> str:
    return heading.strip().lower()


def known_names(chosen: Chosen) -> frozenset[str]:
    """Return the column names by which a header is recognised: the usual ones and the user's."""
    usual = chain(*ROLES.values(), ("pred", "sent_id", "idx", "system"))
    names = [*usual, *(column_name(name) for _, name in chosen if not is_position(name))]
    spellings = (re.sub(r"[ _-]", mark, name) for name in names for mark in ("", " ", "_", "-"))
    return frozenset([*names, *spellings])


def is_position(name: str) -> bool:
    return name == NO_FIELD or (name.isascii() and name.isdigit() and len(name) < 4)


def assign_roles(names: Collection[str], options: ReadOptions, *, guess: bool = True) -> Roles:
    """Return the fields that have each role. Several outputs or systems make a wide table."""
    chosen = [(role.partition(":")[0], name) for role, name in options.columns]
    taken = {column_name(name) for _, name in chosen}
    roles = {}
    for role in ALL_ROLES:
        asked = [name for chosen_role, name in chosen if chosen_role == role]
        found = [column_name(name) for name in asked if column_name(name) in names]
        # A `--column` applies only to tables that have its field. Others use the usual names, and
        # if those find nothing either, the name is reported below as a likely typo.
        uses_usual_names = guess and not (found or NO_FIELD in asked)
        if uses_usual_names:
            found = _usual_fields(role, [name for name in names if name not in taken])
        if len(found) > 1 and (uses_usual_names or role not in _ROLES_OF_SEVERAL):
            raise InputError(
                f"the columns {listed(map(quoted, found), separator=' and ')} could each be the "
                f"{role}; choose one with ",
                Option("column", f"{role}={found[0]}"),
                ", or rename the other",
            )
        lacking = [name for name in asked if name != NO_FIELD and column_name(name) not in names]
        if lacking and (not found or role == "score") and _must_have(role, options):
            raise MissingFieldError(
                f"has no column {quoted(lacking[0])}{suggestion(lacking[0], names)} (",
                Option("column", role),
                f"); it has {listed(names, most=12)}",
            )
        if found:
            roles[role] = found
    return roles


def _usual_fields(role: str, names: Collection[str]) -> list[str]:
    usual = {**ROLES, **COORDINATES}.get(role, ())
    found = [name for name in names if name in usual]
    if not found:
        loose_matches = filter(None, (field_called(each, names) for each in usual))
        found = list(dict.fromkeys(loose_matches))
    # In a batch of OpenAI's, `id` is the request's and `custom_id` the entry's.
    if role in (*COORDINATES, "document") or "custom_id" in found:
        preference = list(map(loosely, usual))
        return sorted(found, key=lambda name: preference.index(loosely(name)))[:1]
    return found


def _must_have(role: str, options: ReadOptions) -> bool:
    """Return whether this file must have the role's column, because no other file supplies it."""
    if options.role:
        return role == options.role
    given = {
        "reference": options.has_references,
        "source": options.source or options.has_references,
        "post_edit": options.post_edits,
        "terms": options.has_references,
    }
    return not given.get(role)


def has_results(run: Run) -> bool:
    """Return whether the run has outputs or scores. Without them it is at most a test set."""
    entries = run.entries
    has_scores = any(not name.endswith("_id") for name in entries.scores)
    return bool(entries.outputs or entries.exact_flags or run.unread or has_scores)


_SOUNDS_LIKE = {
    "output": "out|response|pred|hyp|transl|gen|answer|completion",
    "reference": "ref|gold|target|label|expected",
}


def why_not_a_run(run: Run) -> str:
    if run.is_keyed:
        return "this file is not a run, because it has sources but no translations"
    return Message(
        "this file is not a run, because it has neither translations nor scores",
        column_advice(run, "output"),
    )


def column_advice(run: Run, role: str) -> str:
    """Return the end of an error message, which tells how to name the column for this role."""
    others = listed([*run.entries.fields, *run.entries.scores, *run.text_paths], most=8)
    name = "NAME"
    hints = _SOUNDS_LIKE.get(role, "$^")
    likely = [
        path for path in (*run.text_paths, *run.entries.fields) if re.search(hints, path.lower())
    ]
    if paths := likely or run.text_paths:
        path = paths[0]
        if role != "reference":  # An entry can have several references, but one output.
            path = path.replace("[]", "[0]")
        name = shlex.quote(path)
    columns = f" The columns without a role are: {others}." if others else ""
    advice = f".{columns} Say which column holds the {role.replace('_', '-')}s with "
    return Message(advice, Option("column", f"{role}={name}"))


RATER = re.compile(
    r"(?:annotator|rater|worker|judge|user|evaluator|reviewer|participant|rating(?=[\W_]))s?"
    r"(?:[\W_]?(?:id|idx|index|name|no|nr|num|number|code|login|email|initials|model))?"
)
