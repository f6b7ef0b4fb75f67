"""Aligns several runs on the entries that they share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import TypeVar, cast

from mtsig_tui import limits
from mtsig_tui.data.join import bare, keys_agree, rows_by_key
from mtsig_tui.data.model import Entries, Run, Texts
from mtsig_tui.data.scores import ScoreColumn
from mtsig_tui.data.systems import by_system, label_runs, unique_ids
from mtsig_tui.data.values import line_numbers
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import Record, replace

_T = TypeVar("_T")
MASKED_WORD = "<<unk>>"


class Pairing(Record):
    """Runs cut down to their shared entries, all in one order."""

    runs: tuple[Run, ...]
    systems: tuple[range, ...]  # For each system, the positions of its repeats in `runs`.
    system_ids: Texts
    system_labels: Texts
    original_sizes: tuple[int, ...]
    unshared: tuple[Texts, ...]  # For each run, its ids that another run lacks.
    mismatched: Texts  # Shared ids whose text differs between runs.

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def ids(self) -> Texts:
        return self.runs[0].entries.ids

    @cached_property
    def labels(self) -> Texts:
        """Each run's label: its system's label, with the repeat if the system has several."""
        labels = []
        for label, runs in zip(self.system_labels, self.systems, strict=True):
            for run in runs:
                if len(runs) > 1:
                    labels.append(f"{label} repeat {self.runs[run].repeat}")
                else:
                    labels.append(label)
        return tuple(labels)

    @property
    def is_whole(self) -> bool:
        """Whether every run kept all of its entries."""
        return all(size == len(self) for size in self.original_sizes)

    def of_runs(self, runs: Sequence[Sequence[int]], systems: Sequence[int]) -> "Pairing":
        """Return a pairing of only `systems`, where `runs` has each one's runs, all by position."""
        chosen = list(chain.from_iterable(runs))
        return replace(
            self,
            runs=tuple(self.runs[run] for run in chosen),
            systems=consecutive(map(len, runs)),
            system_ids=tuple(self.system_ids[system] for system in systems),
            system_labels=tuple(self.system_labels[system] for system in systems),
            original_sizes=tuple(self.original_sizes[run] for run in chosen),
            unshared=tuple(self.unshared[run] for run in chosen),
        )

    def with_columns(self, columns: Mapping[str, Sequence[ScoreColumn]]) -> "Pairing":
        """Return the pairing with computed scores added: for each name, a column for each run."""
        runs = list(self.runs)
        for name, by_run in columns.items():
            runs = [run.with_column(name, column) for run, column in zip(runs, by_run, strict=True)]
        return replace(self, runs=tuple(runs)) if columns else self

    def of_entries(self, positions: Sequence[int]) -> "Pairing":
        runs = (replace(run, entries=run.entries.take(positions)) for run in self.runs)
        return replace(self, runs=tuple(runs))

    @property
    def where(self) -> str:
        """The runs' files, for an error message. A file with several runs is named once."""
        files = []
        for run in self.runs:
            file = str(run.provenance.file.path) if run.provenance else run.where
            files.append(file)
        return listed(dict.fromkeys(files))

    @cached_property
    def references(self) -> tuple[Texts, ...] | None:
        columns = [run.entries.references for run in self.runs if run.entries.references]
        columns = list(dict.fromkeys(filter(any, columns))) or columns[:1]
        if len(columns) < 2:
            return next(iter(columns), None)
        # The runs' references differ only in white space at their ends, or in words that fairseq
        # has masked, so take the version with the fewest masked words.
        return tuple(
            min(given, key=lambda texts: ("".join(texts).count(MASKED_WORD), texts))
            for given in zip(*columns, strict=True)
        )

    def references_of(self, entry: int) -> Texts:
        return self.references[entry] if self.references else ()

    @cached_property
    def sources(self) -> Texts | None:
        all_columns = [run.entries.sources or () for run in self.runs]
        columns = [texts for texts in all_columns if any(texts)]
        return min(columns, key=lambda texts: (texts.count(""), texts), default=None)

    @property
    def known_texts(self) -> Texts:
        """Each entry's first reference, or its source if there are no references, or else ""."""
        if self.references and any(self.references):
            return tuple(texts[0] if texts else "" for texts in self.references)
        return self.sources or ("",) * len(self)

    @property
    def has_text(self) -> bool:
        return self.references is not None and all(run.entries.outputs for run in self.runs)

    @cached_property
    def documents(self) -> Texts | None:
        return _merged(run.entries.documents for run in self.runs) or None

    @cached_property
    def fields(self) -> Mapping[str, Texts]:
        names = dict.fromkeys(name for run in self.runs for name in run.entries.fields)
        fields = {}
        for name in names:
            fields[name] = _merged(run.entries.fields.get(name) for run in self.runs)
        return fields


def pair_runs(runs: Sequence[Run]) -> Pairing:
    limits.require_run_count(len(runs))
    systems = by_system(runs)
    runs = _with_equal_line_counts(list(chain.from_iterable(systems)))
    _require_checkable_rows(runs)
    runs = _keyed_alike(_numbered_alike(runs))
    ids, unshared = _shared_ids(runs)
    aligned = [_select(run.entries, ids) for run in runs]

    mismatched: set[str] = set()
    columns = zip(runs, identifying_texts(aligned), strict=True)
    with_text = [(run, column) for run, column in columns if column]
    for run, column in with_text[1:]:
        first_run, first = with_text[0]
        if column != first:
            triples = zip(ids, first, column, strict=True)
            mismatched.update(key for key, one, other in triples if not same_text(one, other))
        if 2 * len(mismatched) > len(ids):
            kind = "reference" if isinstance(column[0], tuple) else "source"
            cause = f"the {kind} differs on {len(mismatched):,} of {len(ids):,} shared ids"
            raise _different_test_sets(first_run, run, cause)
    if len(with_text) < len(runs):
        _require_one_declared_set(runs)
    if mismatched:
        kept = tuple(key for key in ids if key not in mismatched)
        aligned = [_select(entries, kept) for entries in aligned]
    return Pairing(
        runs=tuple(
            replace(run, entries=entries) for run, entries in zip(runs, aligned, strict=True)
        ),
        systems=consecutive(map(len, systems)),
        system_ids=unique_ids([repeats[0] for repeats in systems]),
        system_labels=label_runs([repeats[0] for repeats in systems]),
        original_sizes=tuple(len(run.entries) for run in runs),
        unshared=unshared,
        mismatched=tuple(sorted(mismatched, key=id_order)),
    )


def consecutive(sizes: Iterable[int]) -> tuple[range, ...]:
    """Return adjacent ranges of these sizes, starting at 0."""
    return tuple(range(start, stop) for start, stop in pairwise([0, *accumulate(sizes)]))


def unequal_lengths(first: object, first_size: str, second: object, second_size: str) -> InputError:
    return InputError(
        f"{first} has {first_size} but {second} has {second_size}; they must line up one to one"
    )


def _shared_ids(runs: Sequence[Run]) -> tuple[Texts, tuple[Texts, ...]]:
    """Return the ids that all the runs share, and each run's remaining ids."""
    first = runs[0].entries.ids
    if all(run.entries.ids == first for run in runs):
        return _in_id_order(first), ((),) * len(runs)
    shared = set(first)
    for run in runs[1:]:
        shared.intersection_update(run.entries.ids)
        if not shared:
            if " --> " in run.entries.ids[0]:
                raise InputError(
                    f"the cues of {runs[0].where} and {run.where} have different times. To cut "
                    "both into the cues of the reference, add ",
                    Option("resegment"),
                )
            raise _different_test_sets(runs[0], run, "they share no ids")
    unshared = []
    for run in runs:
        others = [key for key in run.entries.ids if key not in shared]
        unshared.append(_in_id_order(others))
    return _in_id_order(shared), tuple(unshared)


def _in_id_order(ids: Iterable[str]) -> Texts:
    return tuple(_by_id(ids, str))


def _by_id(items: Iterable[_T], id_of: Callable[[_T], str]) -> list[_T]:
    """Sort the items by their ids, in the order of `id_order`.

    This makes several stable passes, because millions of `id_order` keys would fill the memory.
    """
    numbers: list[_T] = []
    others: list[_T] = []
    for item in sorted(items, key=id_of):
        entry_id = id_of(item)
        if entry_id.isdigit() and entry_id.isascii():
            numbers.append(item)
        else:
            others.append(item)
    numbers.sort(key=lambda item: id_of(item).lstrip("0"))
    numbers.sort(key=lambda item: len(id_of(item).lstrip("0")))
    return numbers + others


def _numbered_alike(runs: Sequence[Run]) -> list[Run]:
    """Give a text file's line numbers as ids to each run that has the same references."""
    lines = next((run.entries for run in runs if run.is_plain_text), None)

    def numbered(run: Run) -> Run:
        if not (lines and lines.references) or run.entries.ids == lines.ids:
            return run
        entries = run.entries
        if not same_text(entries.references, lines.references):
            rows = rows_by_key(lines.references, entries.references or ())
            if None in rows or len(entries) != len(lines):
                return run
            entries = entries.take(cast("list[int]", rows))
        return replace(run, entries=replace(entries, ids=lines.ids))

    return list(map(numbered, runs))


def _keyed_alike(runs: Sequence[Run]) -> list[Run]:
    """Give localisation files the keys of the largest one, matching entries by their sources.

    A file whose keys already agree with the largest one's is left as it is.
    """
    keyed = [run.entries for run in runs if run.is_keyed and run.entries.sources]
    largest = min(
        keyed, key=lambda entries: (-len(entries), entries.ids, entries.sources), default=None
    )

    def rekeyed(run: Run) -> Run:
        entries = run.entries
        if not (largest and run.is_keyed and entries.sources) or keys_agree(entries, largest):
            return run
        rows = rows_by_key(map(bare, entries.sources), map(bare, largest.sources or ()))
        ids = []
        for key, row in zip(entries.ids, rows, strict=True):
            if row is None:
                ids.append(f"{key} ({run.name})")
            else:
                ids.append(largest.ids[row])
        return replace(run, entries=replace(entries, ids=tuple(ids)))

    return list(map(rekeyed, runs))


def id_order(entry_id: str) -> tuple[int, int, str, str]:
    """Return a sort key that puts all-digit ids first, by value, then the rest by code point."""
    if entry_id.isascii() and entry_id.isdigit():
        digits = entry_id.lstrip("0")  # Not int(), which refuses very long numbers.
        return 0, len(digits), digits, entry_id
    return 1, 0, entry_id, entry_id


def identifying_texts(runs: Sequence[Entries]) -> list[Sequence[object] | None]:
    """Return the texts that show whether an id means the same entry in different runs.

    These are each run's references, or its sources if too few runs have references. A run without
    the texts gets None.
    """
    with_references = sum(any(entries.references or ()) for entries in runs)
    if with_references >= min(2, len(runs)):
        return [entries.references if any(entries.references or ()) else None for entries in runs]
    return [entries.sources if any(entries.sources or ()) else None for entries in runs]


def same_text(one: object, other: object) -> bool:
    """Return whether two texts, or two tuples of texts, count as the same.

    White space at the ends is ignored, as in every metric. A text with a masked word matches any
    text.
    """
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(same_text, one, other))
    if isinstance(one, str) and isinstance(other, str):
        return one.strip() == other.strip() or MASKED_WORD in one or MASKED_WORD in other
    return one == other


def _select(entries: Entries, ids: Texts) -> Entries:
    if entries.ids == ids:
        return entries
    wanted = set(ids) if len(ids) < len(entries) else None
    positions = (n for n, key in enumerate(entries.ids) if wanted is None or key in wanted)
    return replace(entries.take(_by_id(positions, entries.ids.__getitem__)), ids=ids)


def _different_test_sets(one: Run, other: Run, cause: str) -> InputError:
    return InputError(
        f"{one.where} and {other.where} are on different test sets, because {cause}. Compare runs "
        "that translate the same text"
    )


def _require_one_declared_set(runs: Sequence[Run]) -> None:
    """Raise `InputError` if the runs declare different test sets.

    Without references or sources, only the declared name shows which test set a run's ids belong
    to.
    """
    by_name = {run.test_set: run for run in runs if run.declares_test_set}
    if len(by_name) > 1:
        one, other, *_ = by_name.values()
        cause = f"one is on {one.test_set} and the other is on {other.test_set}"
        raise _different_test_sets(one, other, cause)


def _merged(columns: Iterable[Texts | None]) -> Texts:
    """Merge the runs' columns into one value for each entry, whatever the order of the runs.

    Where the runs disagree on an entry, its value lists theirs, as in `a / b`.
    """
    distinct = list(dict.fromkeys(filter(None, columns)))
    if len(distinct) == 1:
        return distinct[0]
    by_entry = (sorted(set(values) - {""}) for values in zip(*distinct, strict=True))
    return tuple(listed(values, separator=" / ") for values in by_entry)


def _require_checkable_rows(runs: Sequence[Run]) -> None:
    """Raise `InputError` if a run without ids, references or sources differs in length.

    Its rows are paired by position alone, so a lost row would go unnoticed.
    """
    uncheckable = [
        run
        for run in runs
        if not (run.entries.references or run.entries.sources) and run.numbered_by_position
    ]
    for run in uncheckable:
        for other in runs:
            if len(other.entries) != len(run.entries):
                sizes = [counted(len(each.entries), "row") for each in (run, other)]
                error = unequal_lengths(run.where, sizes[0], other.where, sizes[1])
                raise InputError(f"{error}, or have an id column")


def _with_equal_line_counts(runs: Sequence[Run]) -> list[Run]:
    """Pad plain-text runs to the longest one's length, using their trailing blank lines.

    A blank last line counts as a segment if another system has text on that line. Raise
    `InputError` if a run has too few lines even then.
    """
    text_runs = [run for run in runs if run.is_plain_text]
    longest = max(text_runs, key=lambda run: len(run.entries), default=None)

    def extended(run: Run) -> Run:
        if longest is None or run.spare_lines is None or len(run.entries) == len(longest.entries):
            return run
        before = run.entries
        count = len(longest.entries)
        if len(before) + run.spare_lines < count:
            available = counted(len(before) + run.spare_lines, "line")
            raise unequal_lengths(run.where, available, longest.where, counted(count, "line"))
        blanks = ("",) * (count - len(before))
        rows = [*range(len(before)), *[None] * len(blanks)]
        entries = Entries(
            ids=line_numbers(count),
            outputs=before.outputs and before.outputs + blanks,
            references=before.references and before.references + ((),) * len(blanks),
            sources=before.sources and before.sources + blanks,
            documents=before.documents and before.documents + blanks,
            fields={name: texts + blanks for name, texts in before.fields.items()},
            scores={name: column.take(rows) for name, column in before.scores.items()},
            post_edits=before.post_edits and before.post_edits + blanks,
        )
        return replace(run, entries=entries)

    return [extended(run) for run in runs]
