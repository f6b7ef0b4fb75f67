"""Reading a test set's references, sources and documents, and joining them to a run's entries."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import cast

from mtsig_tui.data.align import unequal_lengths
from mtsig_tui.data.join import ALIKE, Positions, Side, matching_rows, mean_likeness
from mtsig_tui.data.model import (
    Entries,
    InputFile,
    Run,
    is_blank,
    present,
    require_segment_lengths,
)
from mtsig_tui.data.values import line_numbers
from mtsig_tui.errors import InputError, TooFewLinesError, naming
from mtsig_tui.io.content import PLAIN_TEXT_HINT, Content, SavedResult
from mtsig_tui.io.formats.subtitles import ARROW
from mtsig_tui.io.formats.text import segments_in, split_lines, tab_columns
from mtsig_tui.io.lookups import in_language_of, looked_up
from mtsig_tui.io.registry import NUMBERS, PLAIN_TEXT, SEG_SCORE, Files, format_of, picked, read_as
from mtsig_tui.io.tables.roles import column_advice
from mtsig_tui.messages import Message, Option
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import split_key
from mtsig_tui.phrases import counted, listed, quoted
from mtsig_tui.records import Record, field, replace

_CLEAR_MARGIN = 0.1
RESEGMENT_HINT = Message(
    ". If the outputs are cut in other places, as whole documents or speech are, add ",
    Option("resegment"),
)


class TestSetFile(Record):
    """The references, sources, documents or post-edits from one file or one Python list."""

    provenance: InputFile | str  # A list has only a name.
    entries: Entries
    is_text: bool  # Plain text, whose trailing blank lines may or may not be entries.
    alternatives: Mapping[str, Entries] = field(default_factory=dict)  # By language.
    by_test_set: Mapping[str, Entries] = field(default_factory=dict)  # Empty if it holds only one.
    heeded: frozenset[Option] = frozenset()
    # Its entries are looked up by key or by source, so it may have more or fewer than a run.
    is_keyed: bool = False

    @property
    def where(self) -> str:
        if isinstance(self.provenance, str):
            return self.provenance
        return str(self.provenance.path)

    @property
    def name(self) -> str:
        return Path(self.where).name

    @property
    def side(self) -> Side:
        ids = self.entries.ids
        has_ids = not self.is_text and ids != line_numbers(len(ids))
        return Side(self.where, self.entries, has_ids)

    def is_blank_at(self, row: int) -> bool:
        entries = self.entries
        if entries.references:
            return all(map(is_blank, entries.references[row]))
        texts = entries.post_edits or entries.sources or entries.documents or entries.outputs or ()
        return is_blank(texts[row])

    @cached_property
    def n_used(self) -> int:
        """The number of entries, not counting blank lines at the end of a text file."""
        count = len(self.entries)
        while self.is_text and count and self.is_blank_at(count - 1):
            count -= 1
        return count

    def part_for(self, run: Run) -> "TestSetFile":
        """Return the part of this file that matches the run's rows, test set and language."""
        n_rows, n_kept = len(run.kept_rows), sum(run.kept_rows)
        is_run_filtered = n_kept < n_rows and n_kept == len(run.entries)
        if is_run_filtered and self.n_used == n_rows and not self.side.has_ids:
            kept = self.entries.take(list(compress(range(self.n_used), run.kept_rows)))
            return replace(self, entries=replace(kept, ids=line_numbers(len(kept)))).part_for(run)
        if self.is_keyed:
            return replace(self, entries=in_language_of(run, self.alternatives, self.where))
        if self.by_test_set:
            if run.test_set not in self.by_test_set:
                raise InputError(
                    f"{self.where} holds several test sets ({listed(self.by_test_set)}), and "
                    f"{run.name} does not say which of them it translates. Choose one, as in "
                    f"{self.name}::{next(iter(self.by_test_set))}"
                )
            return replace(self, entries=self.by_test_set[run.test_set], by_test_set={})
        if not self.alternatives:
            return self
        outputs = run.entries.outputs or ()
        fits = {
            name: mean_likeness(outputs, found.first_references)
            for name, found in self.alternatives.items()
        }
        best, *others = sorted(fits, key=fits.__getitem__, reverse=True)
        if others and fits[best] - fits[others[0]] < _CLEAR_MARGIN:
            raise InputError(
                f"{self.where}: it is unclear which of {listed(fits)} the outputs translate "
                "into; name it, as in ",
                Option("ref", f"{self.name}::{best}"),
            )
        return replace(self, entries=self.alternatives[best], alternatives={})


def read_set_files(options: ReadOptions, files: Files) -> list[TestSetFile]:
    """Read the reference, source, post-edit and document files, and return them in that order."""
    named = [(path, "reference") for path in options.references]
    if options.source:
        named.append((options.source, "source"))
    if options.post_edits:
        named.append((options.post_edits, "post_edit"))
    found = [_read(path, role, options, files) for path, role in named]
    if options.documents:
        found.append(_read_documents(options.documents, options, files))
    return found


def _read(named: Path, role: str, options: ReadOptions, files: Files) -> TestSetFile:
    path, key = split_key(named)
    with naming(path):
        # The formats consider plain text only if there is a reference, so name the file as one.
        content = files.content(path, replace(options, references=(path,), role=role), key)
        form = format_of(content)
        if form in (PLAIN_TEXT, NUMBERS, SEG_SCORE):
            return _of_lines(content, role)
        runs = read_as(form, content)
        if isinstance(runs, SavedResult):
            raise InputError(
                f"this file was named as the {role}, but it is a saved comparison. Name a file "
                f"that holds the {role} text"
            )
        chosen = dict(options.columns).get(role)
        heeded = frozenset[Option]().union(*(run.heeded for run in runs.values()))
        if chosen in runs:
            heeded |= {Option("column", f"{role}={chosen}")}
        runs = picked(runs, key or (chosen if chosen in runs else None))
        if all(run.is_keyed for run in runs.values()):
            languages = {run.target_code: _as_set_file(run, role) for run in runs.values()}
            if role == "source":  # The same sources serve every language.
                languages = {"": max(languages.values(), key=len)}
            first = next(iter(languages.values()))
            return TestSetFile(content.file, first, False, languages, heeded=heeded, is_keyed=True)
        corpora = [run for run in runs.values() if not run.entries.outputs] or [*runs.values()]
        by_language = {run.target_code: run.entries for run in corpora if run.target_code}
        if role == "source" and key in by_language:  # Then that language is the source.
            first = corpora[0].entries
            entries = Entries(first.ids, sources=tuple(first.first_references))
            return TestSetFile(content.file, entries, False, heeded=heeded)
        if role == "source" and len(by_language) > 1:
            raise InputError(
                "the file holds several source texts. Name one of them, as in "
                f"{path.name}::{next(iter(runs))}"
            )
        by_test_set = {run.test_set: _as_set_file(run, role) for run in reversed(corpora)}
        return TestSetFile(
            content.file,
            by_test_set[corpora[0].test_set],
            is_text=False,
            alternatives=by_language if len(by_language) > 1 else {},
            by_test_set=by_test_set if len(by_test_set) > 1 else {},
            heeded=heeded,
        )


def _as_set_file(run: Run, role: str) -> Entries:
    """Return the texts of a run that serve in `role`, or raise InputError if it has none."""
    entries = run.entries
    shared = Entries(
        entries.ids, sources=entries.sources, documents=entries.documents, fields=entries.fields
    )
    translations = entries.post_edits or entries.outputs
    if role == "source":
        found = replace(shared, sources=entries.sources or entries.outputs)
        has_texts = bool(found.sources)
    elif role == "post_edit":
        found = replace(shared, post_edits=translations)
        has_texts = bool(found.post_edits)
    else:  # Another system's outputs may serve as references too.
        outputs = tuple(present([text]) for text in translations or ())
        found = replace(shared, references=entries.references or outputs, terms=entries.terms)
        has_texts = bool(found.references)
    if not has_texts:
        raise InputError(f"the file has no {role.replace('_', '-')}s", column_advice(run, role))
    return found


def _of_lines(content: Content, role: str) -> TestSetFile:
    lines = segments_in(content)
    require_segment_lengths(lines)
    if all(map(is_blank, lines)):
        raise InputError("the file is empty")
    ids = line_numbers(len(lines))
    if role == "source":
        return TestSetFile(content.file, Entries(ids, sources=lines), is_text=True)
    if role == "post_edit":
        return TestSetFile(content.file, Entries(ids, post_edits=lines), is_text=True)
    width = 1 if content.options.plain_text else tab_columns(lines)
    rows = [line.split("\t") if width > 1 else [line] for line in lines]

    def column(position: int) -> list[str]:
        return [row[position] if position < len(row) else "" for row in rows]

    columns = list(map(column, range(width)))
    if any(mean_likeness(columns[0], other) < ALIKE for other in columns[1:]):
        raise InputError(
            f"each line has {width} tab-separated cells, which differ too much to be several "
            "references. Delete every column except the references; ",
            PLAIN_TEXT_HINT,
        )
    return TestSetFile(
        content.file, Entries(ids, references=tuple(map(present, rows))), is_text=True
    )


def _read_documents(path: Path, options: ReadOptions, files: Files) -> TestSetFile:
    """Read a file in which each line has a document id, or a domain, a tab and a document id."""
    ids = []
    domains = []
    domain_of: dict[str, str] = {}
    with naming(path):
        content = files.content(path, options)
        lines = split_lines(content.text)
        # mt-metrics-eval splits these files at any white space.
        if content.suffix == ".docs" and all(len(line.split()) in (0, 2) for line in lines):
            lines = tuple("\t".join(line.split()) for line in lines)
        for number, line in enumerate(lines, start=1):
            domain, _, document = line.rstrip().rpartition("\t")
            if "\t" in domain:
                raise InputError(
                    f"line {number} has more than two columns; "
                    "expected a document id, or a domain, a tab and a document id"
                )
            ids.append(document.strip())
            domains.append(domain.strip())
            if ids[-1] and domain_of.setdefault(ids[-1], domains[-1]) != domains[-1]:
                raise InputError(
                    f"line {number} puts the document {quoted(ids[-1])} in a second domain; "
                    "put the domain first, and give each document its own id"
                )
        if not any(ids):
            raise InputError("the file is empty")
        if _look_like_sentences(ids):
            raise InputError(
                "nearly every line of this file is a different sentence, and not a document id. "
                "Name a file that gives the id of each segment's document"
            )
    fields = {"domain": tuple(domains)} if any(domains) else {}
    entries = Entries(line_numbers(len(ids)), documents=tuple(ids), fields=fields)
    return TestSetFile(content.file, entries, is_text=True)


def _look_like_sentences(ids: Sequence[str]) -> bool:
    are_distinct = len(set(ids)) > 0.9 * len(ids)
    return are_distinct and 2 * sum(len(each.split()) >= 5 for each in ids) > len(ids)


def join_by_line(outputs: TestSetFile, set_files: Sequence[TestSetFile]) -> tuple[Entries, int]:
    """Join a text file of outputs with its test set files, line by line.

    Return the entries, and the number of trailing blank lines that all the files have after them.
    """
    has_sources = any(each.entries.sources and not each.is_keyed for each in set_files)
    files = [outputs, *(each for each in set_files if not (each.is_keyed and has_sources))]
    longest = max(files, key=lambda each: each.n_used)
    shortest = min(files, key=lambda each: len(each.entries))
    count = longest.n_used
    available = len(shortest.entries)
    if available < count:
        sizes = counted(available, "line"), counted(count, "line")
        error = unequal_lengths(shortest.where, sizes[0], longest.where, sizes[1])
        problem = f"{error}{_likely_cause(shortest, longest, outputs)}"
        if outputs is longest and _is_n_best(outputs, set_files[0]):
            n_best = count // set_files[0].n_used
            raise InputError(
                f"{error}. It may be an n-best list, with {n_best} outputs for "
                "each segment: keep only the best of each"
            )
        if outputs is shortest and outputs.n_used:
            too_few = TooFewLinesError(problem, RESEGMENT_HINT)
            too_few.n_lines = available
            too_few.n_expected = count
            raise too_few
        if outputs is longest:
            raise InputError(problem, RESEGMENT_HINT)
        raise InputError(problem)
    entries = Entries(line_numbers(count), (outputs.entries.outputs or ())[:count])
    return join_set_files(entries, set_files, outputs.where), available - count


def _is_n_best(outputs: TestSetFile, references: TestSetFile) -> bool:
    """Return whether the outputs have n times the references' lines and about n times the text."""
    times, rest = divmod(outputs.n_used, max(references.n_used, 1))
    usual_length = sum(map(len, references.entries.first_references))
    length = sum(map(len, outputs.entries.outputs or ()))
    is_a_multiple = times > 1 and not rest
    return is_a_multiple and usual_length > 0 and length > 0.75 * times * usual_length


def join_set_files(entries: Entries, set_files: Sequence[TestSetFile], where: object) -> Entries:
    """Return the entries with the references, sources and other columns of the test set files.

    All the files without ids are taken to have their lines in the same order.
    """
    ours = Side(where, entries, entries.ids != line_numbers(len(entries)))
    given: dict[int, Entries] = {}
    by_line: Positions = ()
    # The sources come first, because a translation memory is looked up by them.
    for number, each in sorted(enumerate(set_files), key=lambda pair: _join_order(pair[1])):
        if each.is_keyed:
            so_far = _merged(entries, list(given.values()))
            if found := looked_up(so_far, each.entries, ours.has_ids, where, each.where):
                given[number] = found
                continue
        theirs = each.side
        shares_ids = theirs.has_ids and ours.has_ids and set(entries.ids) & set(each.entries.ids)
        if not (shares_ids or each.n_used <= len(entries) <= len(each.entries)):
            sizes = counted(len(entries), "entry"), counted(each.n_used, "line")
            cause = next(filter(None, entries.errors or ()), "")
            error = unequal_lengths(where, sizes[0], each.where, sizes[1])
            if cause:
                raise InputError(f"{error}. One entry has the error {quoted(cause)}")
            raise InputError(str(error), RESEGMENT_HINT if entries.outputs else "")
        rows = by_line if by_line and not theirs.has_ids else matching_rows(ours, theirs)
        if not theirs.has_ids:
            by_line = rows
        if None in rows:
            lacking = [key for key, row in zip(entries.ids, rows, strict=True) if row is None]
            raise InputError(
                f"{each.where} lacks {counted(len(lacking), 'entry')} of {where}: "
                f"{listed(lacking, 3)}",
                RESEGMENT_HINT if ARROW in lacking[0] else "",
            )
        is_in_order = rows == list(range(len(each.entries)))
        if is_in_order:
            given[number] = each.entries
        else:
            given[number] = each.entries.take(cast("list[int]", rows))
    return _merged(entries, [given[number] for number in sorted(given)])


def _join_order(set_file: TestSetFile) -> tuple[bool, bool]:
    """Return a sort key that puts keyed files last, and their translations after their sources."""
    entries = set_file.entries
    return set_file.is_keyed, set_file.is_keyed and bool(entries.references or entries.post_edits)


def _likely_cause(shortest: TestSetFile, longest: TestSetFile, outputs: TestSetFile) -> str:
    """Return a likely cause of the files' different lengths, to append to the error, or ""."""
    surplus = longest.n_used - shortest.n_used
    blanks = sum(map(longest.is_blank_at, range(longest.n_used)))
    if blanks >= surplus:
        return (
            f". The {counted(blanks, 'blank line')} in {longest.name} would explain it: "
            f"remove them, or put back the blank lines that {shortest.name} has lost"
        )
    if longest is outputs:
        return ". An output may hold a line break"
    return ""


def _merged(entries: Entries, given: Sequence[Entries]) -> Entries:
    """Return the entries with the columns of `given`, in which later ones replace earlier ones.

    The references of all of `given` are combined, and replace those of `entries`.
    """
    columns = [each.references for each in given if each.references]
    if columns:
        if len(columns) == 1:
            references = columns[0]
        else:
            references = tuple(sum(texts, ()) for texts in zip(*columns, strict=True))
        # Stored exact-match flags do not hold for other references.
        flags = None if entries.references else entries.exact_flags
        entries = replace(entries, references=references, exact_flags=flags)
    for each in given:
        entries = replace(
            entries,
            sources=each.sources or entries.sources,
            documents=each.documents or entries.documents,
            fields={**entries.fields, **each.fields},
            post_edits=each.post_edits or entries.post_edits,
            terms=each.terms or entries.terms,
        )
    return entries


def entries_of(set_files: Sequence[TestSetFile]) -> Entries:
    """Return the entries of the test set in these files. The first file must have references."""
    first, *others = set_files
    count = max(each.n_used for each in set_files)
    entries = first.entries.take(range(min(count, len(first.entries))))
    return join_set_files(replace(entries, references=None), [first, *others], first.where)
