"""Splits a table into runs: it may hold one, one in each column, or one below another."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from itertools import chain
from os.path import commonprefix
from statistics import median

from mtsig_tui import limits
from mtsig_tui.data.join import counted_keys, mean_likeness
from mtsig_tui.data.model import Entries, Run, RunKey, Texts, present
from mtsig_tui.data.values import (
    as_object,
    as_text,
    convert_column,
    is_bookkeeping,
    is_count,
    is_well_known_score,
    line_numbers,
)
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io.rows import Rows, RunsByKey
from mtsig_tui.io.tables.entries import (
    STANDARD_NAMES,
    Fields,
    as_sentence,
    beside_text,
    prepared,
    read_rows,
    texts_in,
)
from mtsig_tui.io.tables.paths import is_nested
from mtsig_tui.io.tables.repeated_ids import (
    has_equal_blocks,
    one_row_an_entry,
    raters_of,
    require_one_condition,
    tells_rows_apart,
)
from mtsig_tui.io.tables.roles import COORDINATES, Roles
from mtsig_tui.io.tables.sheet import Sheet
from mtsig_tui.io.tables.winners import contest_in, with_wins
from mtsig_tui.messages import Option
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.records import replace

_REMARKS = ("comment", "note", "remark", "feedback")
_LEAST_LIKENESS = 0.15
_POST_EDIT = re.compile(r"post[ _-]?edit|(?<![^\W_])pe(?![^\W_])")


def table_runs(rows: Rows, options: ReadOptions) -> RunsByKey:
    """Return the runs in a table, or {} if the options do not change what its format has read."""
    fields = prepared(rows, options)
    sheet, roles = fields.sheet, dict(fields.roles)
    if (
        rows.proposal.entries
        and not sheet.columns
        and fields.proposal.heeded == rows.proposal.heeded
    ):
        return {}
    if "output" not in roles and is_nested(sheet.columns.get("translation", ())):
        return _by_language(sheet.columns["translation"])
    named = _named_systems(sheet, roles)
    run = read_rows(replace(fields, roles=roles), options)
    is_guessed = not (rows.roles or rows.proposal.entries)
    systems = named
    if not named and is_guessed:
        systems = _system_columns(run, fields, options)
    _require_the_scores_that_matter(run, systems)
    if systems:
        columns = {
            sheet.headings[name]: _entries_of_system(sheet, run, name, systems) for name in systems
        }
    elif "winner" in roles and "system" not in roles:
        contenders, judgements = contest_in(run.entries, roles["winner"][0], sheet.headings)
        columns = dict.fromkeys(contenders, judgements)
    else:
        if "winner" in roles:
            system_of_row = run.entries.fields[roles["system"][0]]
            run = with_wins(run, roles["winner"][0], system_of_row, set(system_of_row))
        return _split_by_coordinates(run, roles, options)
    runs: dict[str | None, Run] = {}
    for system, entries in columns.items():
        column = replace(run, run_id=system, name=system, entries=entries)
        if "winner" in roles:
            column = with_wins(column, roles["winner"][0], [system] * len(entries), columns)
        for key, part in _split_by_coordinates(column, roles, options).items():
            runs["::".join(filter(None, [system, key]))] = part
    return runs


def _named_systems(sheet: Sheet, roles: Roles) -> list[str]:
    """Return the columns that the user named as one system each, and remove them from `roles`.

    In a table with neither those nor an output, columns such as `ref2` are added to the references
    in `roles`.
    """
    wide = [role for role in ("output", "system") if len(roles.get(role, ())) > 1]
    if not wide:
        if "output" not in roles:  # `ref2` is another reference, and not a system.
            free = (name for name in sheet.columns if name not in chain(*roles.values()))
            if more := [name for name in free if re.fullmatch(r"ref(erence)?[\W_]?\w", name)]:
                roles["reference"] = [*roles.get("reference", ()), *more]
        return []
    systems = roles.pop(wide[0])
    if "output" in roles:
        raise InputError(
            f"{listed(systems)} cannot all be the system. Name either one column that holds the "
            "systems' names, or one column for each system"
        )
    return systems


def _require_the_scores_that_matter(run: Run, systems: Sequence[str]) -> None:
    """Raise InputError if an unreadable column is a system's, or is the table's main score."""
    has_text = run.entries.outputs or any(name in run.entries.fields for name in systems)
    for name, reason in run.unread.items():
        is_the_score = is_well_known_score(name) or not run.entries.scores
        if name in systems or (is_the_score and not (has_text or systems or run.named_scores)):
            raise InputError(reason)


def _system_columns(run: Run, fields: Fields, options: ReadOptions) -> list[str]:
    """Return the text columns of a wide table that hold translations, and not labels or notes."""
    entries = run.entries
    base_texts = [texts[0] for texts in entries.references or () if texts] or entries.sources
    if entries.outputs or not (base_texts or (options.has_references and not options.role)):
        return []
    usual_length = median(map(len, base_texts)) if base_texts else None

    def is_translation(texts: Texts) -> bool:
        texts = tuple(filter(None, texts))
        length = median(map(len, texts))
        if usual_length and not usual_length / 5 <= length <= 4 * usual_length:
            return False
        if not usual_length and length <= 10:
            return False
        n_distinct_entries = len(set(base_texts or entries.ids))
        return 2 * len(set(texts)) > min(n_distinct_entries, len(texts))

    systems = [
        name
        for name, texts in entries.fields.items()
        if is_translation(texts) and not name.startswith(_REMARKS) and name not in fields.nested
    ]
    systems = [name for name in systems if not _POST_EDIT.search(name)]
    # A score that belongs to none of these columns shows that the table holds only one run.
    top_level = entries.scores.keys() - fields.nested
    unowned_scores = [
        name
        for name in top_level
        if not (is_bookkeeping(name) or is_count(name) or _owner(name, systems))
    ]
    if len(systems) < 2 or unowned_scores:
        return []
    if not entries.references:
        return systems
    for name in systems:
        pairs = zip(entries.fields[name], entries.references, strict=True)
        given = [(text, references[0]) for text, references in pairs if text and references]
        if given and mean_likeness(*zip(*given, strict=True)) < _LEAST_LIKENESS:
            raise InputError(
                f"the column {quoted(name)} does not resemble the references, so it may not hold "
                "a system's translations. If it is the source, add ",
                Option("column", "source=NAME"),
                ". Otherwise name each system's column with ",
                Option("column", "system=NAME"),
            )
    return systems


def _owner(score: str, systems: Sequence[str]) -> str | None:
    """Return the system that a score's name mentions, or None.

    Examples of such names are `engine-a comet`, `comet_engine-a` and `DE: MT1: Comet`.
    """
    short_names = _short_names(systems)
    owners = (system for system in systems if _without_word(short_names[system], score) != score)
    return max(owners, key=lambda system: len(short_names[system]), default=None)


def _short_names(systems: Sequence[str]) -> dict[str, str]:
    """Return each system's name without the prefix that all share: `mt1` for `german: mt1`."""
    words = [re.split(r"([\s:/]+)", system) for system in systems]
    start = len("".join(commonprefix(words)))
    return {system: system[start:] or system for system in systems}


def _without_word(word: str, name: str) -> str:
    return re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", "", name, count=1)


def _metric_in(name: str, system: str, systems: Sequence[str]) -> str:
    """Return the metric's part of a score's name, such as `comet` in `engine-a comet`."""
    rest = _without_word(system, name)
    if rest == name:  # The name has only the system's short form, perhaps after other words.
        before, _, after = name.partition(_short_names(systems)[system])
        rest = after if after.strip(" _.:-()") else before
    return rest.strip(" _.:-()") or "score"


def _entries_of_system(sheet: Sheet, run: Run, system: str, systems: Sequence[str]) -> Entries:
    """Return one system's entries from a wide table, with its outputs, post-edits and scores."""
    entries = run.entries
    scores = {}
    for name, column in entries.scores.items():
        if name == system or (name not in systems and _owner(name, systems) == system):
            metric = _metric_in(name, system, systems)
            if system in entries.fields:
                metric = beside_text(metric)
            scores[STANDARD_NAMES.get(metric, metric)] = column
    post_edits = entries.post_edits
    for name in entries.fields:
        if _POST_EDIT.search(name) and _owner(name, systems) == system:
            post_edits = texts_in(sheet, name, as_sentence)
            break
    return replace(
        entries,
        post_edits=post_edits,
        outputs=None if system in entries.scores else texts_in(sheet, system, as_sentence),
        fields={name: texts for name, texts in entries.fields.items() if name not in systems},
        scores=scores,
    )


def _by_language(cells: Collection[object]) -> RunsByKey:
    """Return a run for each language of Hugging Face's `{"en": …, "de": …}`, as the reference.

    The file does not say which language is the target, so any of them can be picked.
    """
    rows = convert_column("translation", cells, as_object, "row")
    limits.require_key_count(len(rows[0]), len(rows))
    texts = {}
    for name in rows[0]:
        texts[name] = convert_column(name, (row.get(name) for row in rows), as_text, "row")
    runs: dict[str | None, Run] = {}
    for name, references in texts.items():
        others = [column for other, column in texts.items() if other != name]
        entries = Entries(
            line_numbers(len(rows)),
            references=tuple(present([text]) for text in references),
            sources=others[0] if len(others) == 1 else None,
        )
        runs[name] = Run(name, name, entries, target_code=name, numbered_by_position=True)
    return runs


def _split_by_coordinates(run: Run, roles: Roles, options: ReadOptions) -> RunsByKey:
    """Split a table's rows into one run for each system, test set and repeat."""
    entries = run.entries
    labels = {
        role: entries.fields[roles[role][0]]
        for role in COORDINATES
        if roles.get(role, [""])[0] in entries.fields
    }
    if "system" in labels:
        labels["system"] = _spelt_alike(labels["system"], entries.ids)
    varying = {role: column for role, column in labels.items() if len(set(column)) > 1}
    if "system" in labels and "system" not in varying and options.role == "score":
        run = replace(run, run_id=labels["system"][0])  # The file's name may be only a job's.
    if "set" in labels and "set" not in varying:
        run = replace(run, test_set=labels["set"][0], declares_test_set=True)
    is_named = any(role in varying for role, _ in options.columns)
    ids_repeat = bool(labels) and len(set(entries.ids)) < len(entries)
    has_repeats = has_equal_blocks(varying.get("repeat", ()))
    # If no entry repeats, a `model` or a `dataset` column is only a field to slice by.
    has_blocks = not run.has_ids and (
        "system" in varying or ("set" in varying and not roles["set"][0].startswith("dataset"))
    )
    if not (is_named or ids_repeat or has_repeats or has_blocks):
        return {None: _with_unique_ids(run, {}, may_repeat=bool(raters_of(entries)))}
    rows: dict[tuple[str, ...], array[int]] = defaultdict(lambda: array("i"))
    places = zip(*varying.values(), strict=True) if varying else [()] * len(entries)
    for row, place in enumerate(places):
        rows[place].append(row)
    if has_repeats and not ids_repeat:  # The ids are then only row numbers.
        run = replace(
            run, numbered_by_position=bool(_identifying_texts(entries)) or not run.has_ids
        )
    runs: dict[str | None, Run] = {}
    ids_by_text: dict[str, dict[Hashable, str]] = defaultdict(dict)  # By test set.
    for place, positions in rows.items():
        if not all(place):
            raise InputError(
                f"row {positions[0] + 1} has no value for its {' and '.join(varying)}. Fill that "
                "cell in"
            )
        given = dict(zip(varying, place, strict=True))
        part = entries.take(positions)
        coordinate_names = {roles[role][0] for role in labels}
        fields = {
            name: texts for name, texts in part.fields.items() if name not in coordinate_names
        }
        part = replace(part, fields=fields)
        coordinates = RunKey(given.get("system", ""), given.get("set", ""), given.get("repeat", ""))
        with naming(" ".join(place) or run.name):
            found = _with_unique_ids(replace(run, entries=part), ids_by_text[coordinates.test_set])
        runs["::".join(place) or None] = found.placed(coordinates)
    return runs


def _spelt_alike(systems: Texts, ids: Texts) -> Texts:
    """Return the system names with those that differ only in case given their commonest spelling.

    If `gpt-4` and `GPT-4` have rows for the same entry, they are two systems, and no name changes.
    """
    usual: dict[str, str] = {}
    for name, _ in Counter(systems).most_common():
        usual.setdefault(name.casefold(), name)
    if len(usual) == len(set(systems)):
        return systems
    alike = tuple(usual[name.casefold()] for name in systems)
    n_places = len(set(zip(systems, ids, strict=True)))
    return alike if len(set(zip(alike, ids, strict=True))) == n_places else systems


def _with_unique_ids(run: Run, ids_by_text: dict[Hashable, str], *, may_repeat: bool = True) -> Run:
    """Return the rows of one system, test set and repeat as a run with one row for each entry.

    Rows without ids are identified by their texts. `ids_by_text` has the ids given so far, and is
    updated so that other runs get the same ids.
    """
    entries = run.entries
    texts = _identifying_texts(run.entries)
    if not run.has_ids:
        # A test set may have a few sentences twice. If most repeat, the entries themselves do.
        comes_again = 0 < len(set(texts)) <= 0.6 * len(texts) and tells_rows_apart(entries, texts)
        keys = texts if comes_again else counted_keys(texts)
        ids = tuple([ids_by_text.setdefault(key, str(len(ids_by_text) + 1)) for key in keys])
        if not texts:
            require_one_condition(entries)
        by_position = ids in ((), line_numbers(len(entries)))
        entries = replace(entries, ids=line_numbers(len(entries)) if by_position else ids)
        run = replace(run, numbered_by_position=by_position)
        may_repeat = True
    if may_repeat:
        entries = one_row_an_entry(entries)
    entries.validate()
    return replace(run, entries=entries)


def _identifying_texts(entries: Entries) -> Sequence[Hashable]:
    if entries.sources and any(entries.sources):
        return list(map(str.strip, entries.sources))
    return entries.references or ()
