"""CSV and TSV, as programs and spreadsheets write them, split into named columns."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from mtsig_tui import limits
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.phrases import quoted
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.tables.columns import column_name, known_names
from mtsig_tui.readers.tables.table import table_run
from mtsig_tui.runs.model import is_blank, require_entry_count

TABLE_DELIMITERS = {".csv": ",", ".tsv": "\t"}
CSV_EXPORT_COLUMNS = ("slice_field", "slice_value", "metric", "run_a", "run_b")

_DELIMITERS = "\t,;"
_HEADER_SEARCH_LINES = 50
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')

# The module's own cap is below our limit on a segment, which has the clearer message.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FILE_BYTES))


@dataclass(frozen=True)
class Header:
    line: int  # From 0.
    delimiter: str
    names: tuple[str, ...]


def accepts(content: Content) -> bool:
    known = known_names(content.options.columns)
    header = find_header(content.text, known)
    if content.suffix in TABLE_DELIMITERS:
        return header is not None or not content.could_be_text
    # Such words turn up in translations too, so it takes more to make this a table.
    if header is None or (content.could_be_text and header.line > 0):
        return False
    return sum(name in known for name in header.names) >= 2


def read(content: Content) -> RunsByKey:
    chosen = content.options.columns
    header = find_header(content.text, known_names(chosen))
    header = header or first_row(content.text, TABLE_DELIMITERS[content.suffix])
    if set(CSV_EXPORT_COLUMNS) <= set(header.names):
        raise NotARunError("this is an exported table of results, not a run")
    columns = read_columns(content.text, header)
    return {None: table_run(columns, content.stem, chosen, header.delimiter)}


def find_header(text: str, known: Collection[str]) -> Header | None:
    """The first row that names a known column, under the delimiter that reveals the most."""
    for number, line in enumerate(_first_lines(text)):
        best = max(_splits(number, line), key=lambda header: _evidence(header, known))
        if any(name in known for name in best.names):
            return best
    return None


def first_row(text: str, usual_delimiter: str) -> Header:
    """The header of a table that has no known column."""
    for number, line in enumerate(_first_lines(text)):
        if line.strip(f"{_DELIMITERS} \r\n") and not line.lower().startswith("sep="):
            header = max(
                _splits(number, line),
                key=lambda header: (len(header.names), header.delimiter == usual_delimiter),
            )
            if not any(char.isalpha() for name in header.names for char in name):
                raise NotARunError("the table has no header; name its columns in the first row")
            return header
    raise InputError("the file is empty")


def read_columns(text: str, header: Header) -> dict[str, list[object]]:
    width = len(header.names)
    columns: dict[str, list[object]] = {}
    for name in filter(None, header.names):
        if name in columns:
            raise InputError(f"two columns are named {quoted(name)}; rename or remove one")
        columns[name] = []
    gap = None
    for count, (line, cells) in enumerate(_rows(text, header)):
        require_entry_count(count)
        if all(map(is_blank, cells)):
            gap = gap or line
            continue
        if gap and width == 1:
            raise InputError(
                f"line {gap} is empty, which could be a missing value or no entry at all; "
                "remove it, or add an id column"
            )
        if len(cells) < len(columns) or not all(map(is_blank, cells[width:])):
            raise InputError(
                f"line {line} has {len(cells)} cells but the header has {width}; give every row "
                f"every cell, and put text that contains {header.delimiter!r} in quotes"
            )
        for name, cell in zip(header.names, cells + [""] * width, strict=False):
            if name:
                columns[name].append(cell)
    return columns


def _first_lines(text: str) -> Iterator[str]:
    return islice(io.StringIO(text[: 2**16], newline=""), _HEADER_SEARCH_LINES)


def _splits(number: int, line: str) -> Iterator[Header]:
    for delimiter in _DELIMITERS:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        yield Header(number, delimiter, tuple(map(column_name, cells)))


def _evidence(header: Header, known: Collection[str]) -> tuple[int, int]:
    return sum(name in known for name in header.names), len(header.names)


def _rows(text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each row below the header, with its line number."""
    lines = list(islice(io.StringIO(text, newline=""), header.line, None))
    literal = header.delimiter == "\t" and not _uses_quoting(lines)
    reader = csv.reader(
        lines[1:],
        delimiter=header.delimiter,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        # A header typed as `id, hyp` means that the space is part of every delimiter.
        skipinitialspace=f"{header.delimiter} " in lines[0],
        strict=True,
    )
    try:
        for cells in reader:
            yield header.line + 1 + reader.line_num, cells
    except csv.Error as error:
        line = header.line + 1 + reader.line_num
        raise InputError(f"line {line}: unbalanced quotes ({error})") from None


def _uses_quoting(lines: list[str]) -> bool:
    """Whether a TSV's quotes are a spreadsheet's wrapping or, as in most, part of the text."""
    rows = [line.rstrip("\r\n").split("\t") for line in lines if not is_blank(line)]
    if '"' in lines[0] or any(len(row) != len(rows[0]) for row in rows):
        return True
    cells = [cell for row in rows for cell in row]
    with_quotes = [cell for cell in cells if '"' in cell]
    # Writers wrap a cell for the quotes in it; Excel also does so for commas, but then always.
    wraps_commas = all('"' in cell for cell in cells if "," in cell)
    return all(
        _QUOTED_CELL.fullmatch(cell) and ('"' in cell[1:-1] or (wraps_commas and "," in cell))
        for cell in with_quotes
    )
