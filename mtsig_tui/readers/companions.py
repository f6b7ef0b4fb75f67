"""The references, sources and documents that lie in files beside a run, one entry a line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from mtsig_tui.errors import InputError, naming
from mtsig_tui.phrases import counted, quoted
from mtsig_tui.readers.content import Content
from mtsig_tui.readers.formats.plain_text import split_lines
from mtsig_tui.runs.model import (
    Entries,
    InputFile,
    ReadOptions,
    Texts,
    is_blank,
    present,
)
from mtsig_tui.runs.pairing import unequal_lengths
from mtsig_tui.runs.values import line_numbers


@dataclass(frozen=True)
class Lines:
    file: InputFile
    lines: Texts

    @cached_property
    def used(self) -> int:
        """The number of the last line that has text."""
        count = len(self.lines)
        while count and is_blank(self.lines[count - 1]):
            count -= 1
        return count


class Companions:
    """The reference, source and document files that runs share, each read once."""

    def __init__(self, options: ReadOptions) -> None:
        def read(path: Path) -> Lines:
            with naming(path):
                content = Content(path, options)
                lines = Lines(content.file, split_lines(content.text))
                if not lines.used:
                    raise InputError("the file is empty")
                return lines

        self._references = [read(path) for path in options.references]
        self._source = read(options.source) if options.source else None
        self._documents = read(options.documents) if options.documents else None
        self._all = [*self._references, *filter(None, (self._source, self._documents))]
        self._columns: dict[int, Entries] = {}

    @property
    def files(self) -> tuple[InputFile, ...]:
        return tuple(lines.file for lines in self._all)

    def around(self, outputs: Lines) -> tuple[Entries, int]:
        """A text file's entries, and how many blank lines every file has to spare after them."""
        files = [outputs, *self._all]
        longest = max(files, key=lambda lines: lines.used)
        shortest = min(files, key=lambda lines: len(lines.lines))
        count, available = longest.used, len(shortest.lines)
        if available < count:
            raise unequal_lengths(
                shortest.file.path,
                counted(available, "line"),
                longest.file.path,
                counted(count, "line"),
            )
        return replace(self._first(count), outputs=outputs.lines[:count]), available - count

    def onto(self, entries: Entries, path: Path) -> Entries:
        """Give the rows of a table or report what these files hold, line by line."""
        if not self._all:
            return entries
        for lines in self._all:
            if not lines.used <= len(entries) <= len(lines.lines):
                raise unequal_lengths(
                    path,
                    counted(len(entries), "entry"),
                    lines.file.path,
                    counted(lines.used, "line"),
                )
        if _are_shuffled_numbers(entries.ids):
            raise InputError(
                f"{path}: its ids are out of order, so it is unclear which line of "
                f"{self._all[0].file.path} belongs to which entry; sort it by id"
            )
        given = self._first(len(entries))
        return replace(
            entries,
            references=given.references or entries.references,
            # The flags were about the references that have just been replaced.
            exact_flags=None if given.references and entries.references else entries.exact_flags,
            sources=given.sources or entries.sources,
            documents=given.documents or entries.documents,
            fields={**entries.fields, **given.fields},
        )

    def _first(self, count: int) -> Entries:
        if count not in self._columns:
            by_entry = zip(*(lines.lines[:count] for lines in self._references), strict=True)
            documents, domains = _split_documents(self._documents, count)
            self._columns[count] = Entries(
                ids=line_numbers(count),
                references=tuple(map(present, by_entry)) or None,
                sources=self._source.lines[:count] if self._source else None,
                documents=documents or None,
                fields={"domain": domains} if any(domains) else {},
            )
        return self._columns[count]


def _split_documents(documents: Lines | None, count: int) -> tuple[Texts, Texts]:
    """Each line holds a document id, or a domain, a tab and a document id."""
    if documents is None:
        return (), ()
    ids, domains = [], []
    domain_of: dict[str, str] = {}
    for number, line in enumerate(documents.lines[:count], start=1):
        domain, _, document = line.rstrip().rpartition("\t")
        if "\t" in domain:
            raise InputError(
                f"{documents.file.path}: line {number} has more than two columns; "
                "expected a document id, or a domain, a tab and a document id"
            )
        ids.append(document.strip())
        domains.append(domain.strip())
        if ids[-1] and domain_of.setdefault(ids[-1], domains[-1]) != domains[-1]:
            raise InputError(
                f"{documents.file.path}: line {number} puts the document {quoted(ids[-1])} in a "
                "second domain; put the domain first, and give each document its own id"
            )
    return tuple(ids), tuple(domains)


def _are_shuffled_numbers(ids: Sequence[str]) -> bool:
    keys = [(len(entry_id), entry_id) for entry_id in ids]
    return all(map(str.isdigit, ids)) and keys != sorted(keys)
