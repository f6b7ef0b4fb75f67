"""Looking up a run's entries in a localisation file or a translation memory."""

from collections import defaultdict
from collections.abc import Mapping

from mtsig_tui.data.join import bare, keys_agree
from mtsig_tui.data.model import Entries, Run, Texts
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.messages import Option
from mtsig_tui.phrases import listed


def in_language_of(run: Run, by_language: Mapping[str, Entries], where: str) -> Entries:
    """Return the entries in the run's target language, or raise InputError if it is unclear."""
    code = (run.target_code or run.test_set.rpartition("-")[2]).replace("-", "_").lower()
    exact = [name for name in by_language if name.lower() == code]
    near = [name for name in by_language if name.partition("_")[0] == code.partition("_")[0]]
    fitting = exact or near
    is_unstated = "" in by_language or not run.target_code
    if len(fitting) != 1 and len(by_language) == 1 and is_unstated:
        fitting = list(by_language)
    if len(fitting) == 1:
        return by_language[fitting[0]]
    if run.target_code and not fitting:
        raise InputError(
            f"{run.where} translates into {run.target_code}, but {where} has only "
            f"{listed(by_language, 12)}. Name a reference in the run's language"
        )
    raise InputError(
        f"{where} has several languages ({listed(by_language, 12)}), and it is unclear which one "
        f"{run.name} translates into. Name it, as in ",
        Option("ref", f"{where}::{next(iter(by_language))}"),
    )


def looked_up(
    ours: Entries, theirs: Entries, has_keys: bool, our_file: object, their_file: str
) -> Entries | None:
    """Return the references and other texts in `theirs` for our entries, by key or by source.

    Return None if the two can only be joined by their order. An entry that `theirs` lacks gets no
    reference. A source that it translates in several ways gets all of them as references.
    """
    rows: dict[str, list[int]] = defaultdict(list)
    if has_keys and keys_agree(ours, theirs):
        keys, their_keys = ours.ids, theirs.ids
    elif ours.sources and theirs.sources:
        keys = tuple(map(bare, ours.sources))
        their_keys = tuple(map(bare, theirs.sources))
    elif has_keys:
        raise NotARunError(
            f"{our_file} has none of the keys of {their_file}. Check that both files have the "
            "same strings"
        )
    else:
        return None
    for row, key in enumerate(their_keys):
        rows[key].append(row)
    if rows.keys().isdisjoint(keys):
        raise InputError(
            f"{their_file} has none of the keys or the source texts of {our_file}. Check that it "
            "is the right reference"
        )

    def first_matches(column: Texts | None) -> Texts | None:
        if not column:
            return column
        return tuple(column[rows[key][0]] if key in rows else "" for key in keys)

    def references_of(key: str) -> Texts:
        found = (text for row in rows.get(key, ()) for text in (theirs.references or ())[row])
        return tuple(dict.fromkeys(found))

    return Entries(
        ours.ids,
        references=theirs.references and tuple(map(references_of, keys)),
        sources=None if ours.sources else first_matches(theirs.sources),
        documents=None if ours.documents else first_matches(theirs.documents),
        post_edits=first_matches(theirs.post_edits),
    )
