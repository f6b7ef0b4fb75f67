"""Reading a glossary, which is any table of terms and their translations."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mtsig_tui.data.model import InputFile
from mtsig_tui.data.terms import Glossary, as_terms
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io.content import Content
from mtsig_tui.io.formats import localisation, workbooks
from mtsig_tui.io.registry import Files, format_of
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import split_key
from mtsig_tui.phrases import loosely

_HEADING = re.compile(
    r"(?i:(?:source|src|target|tgt)(?:[ _-]?te[rx][mt])?|term|translation|english)"
)
_CODE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?|[A-Z]{2}(?:[-_][A-Z]{2})?")
# In the third or a later column, these words mark a translation that must not be used.
_FORBIDDEN = re.compile(r"(?i)(?:forbidden|prohibited|deprecated|rejected|do not use)(?: ?term.*)?")
_LANGUAGE_COLUMNS = ("lang", "language", "locale", "targetlang", "targetlanguage", "tgtlang")


def read_glossary(named: Path, encoding: str | None, files: Files) -> tuple[InputFile, Glossary]:
    path, sheet = split_key(named)
    with naming(path):
        options = ReadOptions(encoding=encoding, without_references=True, role="glossary")
        content = files.content(path, options)
        rows = [row for row in map(_filled, _rows_in(content, sheet)) if len(row) > 1]
        rows = [row for row in rows if not _is_forbidden(row)]
        if not rows:
            raise InputError(
                "this file is not a glossary. mtsig needs a table with a term and its translation "
                "in each row"
            )
        return content.file, tuple(map(_with_language_as_heading, rows))


def _is_forbidden(row: Mapping[str, str]) -> bool:
    remarks = list(row.values())[2:]
    return any(map(_FORBIDDEN.fullmatch, remarks))


def _rows_in(content: Content, sheet: str | None) -> Iterator[Mapping[str, object]]:
    if workbooks.is_excel(content):
        for title, grid in workbooks.grids_in(content).items():
            if sheet in (None, title):
                yield from _keyed_by_heading(grid)
    elif localisation.is_xml_of_translators(content) or localisation.is_po(content):
        for part in format_of(content).read(content):
            run, entries = part.proposal, part.proposal.entries
            for source, target in zip(entries.sources or (), entries.outputs or (), strict=False):
                yield {"source": source, run.target_code or "target": target}
    elif content.json_object:
        for term in as_terms(content.json_object):
            yield from ({"source": term.source, "target": target} for target in term.targets)
    elif content.is_json:
        rows = list(content.rows())
        yield from (row for row in rows if isinstance(row, dict))
        yield from _keyed_by_heading([list(map(str, row)) for row in rows if isinstance(row, list)])
    else:
        yield from _keyed_by_heading(_cells_of(content.text))


def _cells_of(text: str) -> list[list[str]]:
    lines = [line for line in text.splitlines()[:50] if line.strip()]
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    try:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error as error:
        raise InputError(f"its table cannot be read ({error})") from None


def _keyed_by_heading(grid: Sequence[Sequence[str]]) -> Iterator[Mapping[str, object]]:
    """Return each row that has two or more filled cells, as a dict keyed by column heading.

    The first row is the header only if it names a source, a target or languages. Otherwise it is a
    term, and the columns are numbered.
    """
    rows = [row for row in grid if sum(map(bool, row)) > 1]
    width = max(map(len, rows), default=0)
    headings = [f"column {number}" for number in range(1, width + 1)]
    first = [cell.strip() for cell in rows[0]] if rows else []
    codes = set(filter(_CODE.fullmatch, first))
    if any(map(_HEADING.fullmatch, first)) or len(codes) > 1:
        named = zip(rows.pop(0), headings, strict=False)
        headings = [cell.strip() or default for cell, default in named]
    return (dict(zip(headings, row, strict=False)) for row in rows)


def _filled(row: Mapping[str, object]) -> dict[str, str]:
    return {
        str(key): cell.strip()
        for key, cell in row.items()
        if isinstance(cell, str) and cell.strip()
    }


def _with_language_as_heading(row: dict[str, str]) -> Mapping[str, str]:
    """Turn a row of source, language and target into {source heading: source, language: target}.

    Any other row is returned unchanged.
    """
    language = next((key for key in row if loosely(key) in _LANGUAGE_COLUMNS), None)
    others = [key for key in row if key != language]
    if language is None or len(others) < 2:
        return row
    source, target = others[:2]
    return {source: row[source], row[language]: row[target]}
