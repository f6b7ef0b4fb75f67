"""CSV and TSV, as programs and spreadsheets write them, and tables with spaces between cells."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise

from mtsig_tui import limits
from mtsig_tui.data.model import Texts, is_blank
from mtsig_tui.data.values import line_numbers
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.io.content import Content, require_line_count
from mtsig_tui.io.rows import Rows
from mtsig_tui.io.tables.numbers import is_number
from mtsig_tui.io.tables.roles import (
    column_name,
    is_position,
    known_names,
)
from mtsig_tui.io.tables.sheet import (
    HEADER_SEARCH_ROWS,
    Sheet,
    is_an_entry,
    is_heading,
    require_header,
    sheet_of_cells,
)
from mtsig_tui.options.reading import NO_FIELD
from mtsig_tui.paths import is_stream
from mtsig_tui.records import Record

TABLE_DELIMITERS = {".csv": ",", ".tsv": "\t"}
CSV_EXPORT_COLUMNS = ("slice_field", "slice_value", "metric", "run_a", "run_b")

_DELIMITERS = "\t,;"
_LONGEST_TITLE = 2  # Lines.
_SPACES = " "  # As a delimiter, this means any run of white space.
_PIECE_ENDS = re.compile(f'[{_DELIMITERS}"]')
_HEADING = r'"?(?:[\w.-]+(?: [\w()-]+){0,2})?"?'
_BARE_HEADINGS = re.compile(f"(?:{_HEADING}[{_DELIMITERS}])+{_HEADING}")
# The header of an MQM file may end in this remark, which has no column of cells below it.
_REMARK_IN_THE_HEADER = re.compile(r"\A([^\n]*)\t# Documentation[^\t\r\n]*")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')

# The csv module's cap on a cell is below mtsig's limit on a segment, whose error is clearer.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FILE_BYTES))


class Header(Record):
    line: int  # Counted from 0. In a table with no header, the line above the first entry.
    delimiter: str
    headings: Texts

    @cached_property
    def names(self) -> Texts:
        return tuple(map(column_name, self.headings))


def is_delimited(content: Content) -> bool:
    if _by_position(content) or _spaced_header(content):
        return True
    known = known_names(content.options.columns)
    header = _find_header(content.text, known)
    if content.suffix in TABLE_DELIMITERS and (header or not content.could_be_text):
        return True
    if _has_the_shape_of_a_table(content):
        return True
    # Translations contain words such as "source" too, so one known name does not make a table.
    if header is None or (content.could_be_text and header.line > 0):
        return False
    is_piped_table = is_stream(content.path) and not content.could_be_text and len(header.names) > 1
    return is_piped_table or sum(name in known for name in header.names) >= 2


def read_delimited(content: Content) -> list[Rows]:
    return [Rows.of_sheet(content.stem, read_sheet(content))]


def read_sheet(content: Content) -> Sheet:
    if "\t# " in content.text[:4096]:
        text = _REMARK_IN_THE_HEADER.sub(r"\1", content.text, 1)
    else:
        text = content.text
    header = _header_of(text, content)
    if set(CSV_EXPORT_COLUMNS) <= set(header.names):
        raise NotARunError(
            "this is a table of results that mtsig exported, and not a run. Name the systems' "
            "outputs instead"
        )
    if '"' not in text:  # A quoted cell can span lines, so that lines are not rows.
        require_line_count(text, header_lines=header.line + 1)
    above = list(islice(_lines(text), max(header.line, 0)))[-1:]
    titles = next(csv.reader(above, delimiter=header.delimiter), [])
    return sheet_of_cells(header.headings, _rows(text, header), header.delimiter, titles)


@dataclass
class Cells:
    """All the cells of a delimited file, titles and unnamed columns too, for editing in place."""

    rows: list[list[str]]
    header: int  # The index of the header in `rows`.
    delimiter: str

    @property
    def names(self) -> list[str]:
        return list(map(column_name, self.rows[self.header]))

    @property
    def body(self) -> list[list[str]]:
        return self.rows[self.header + 1 :]

    def new_row(self) -> list[str]:
        self.rows.append([""] * len(self.names))
        return self.rows[-1]

    def set(self, row: list[str], name: str, text: str) -> None:
        """Put `text` in the row's column `name`, and add that column if the table lacks it."""
        if name not in self.names:
            table = self.rows[self.header :]
            width = max(map(len, table)) + 1
            for cells in filter(None, table):
                cells += [""] * (width - len(cells))
            table[0][-1] = name
        column = self.names.index(name)
        row += [""] * (column + 1 - len(row))
        row[column] = text


def grid_of(content: Content) -> Cells:
    header = _header_of(content.text, content)
    above = islice(_lines(content.text), header.line)
    titles = list(csv.reader(above, delimiter=header.delimiter))
    body = (cells for _, cells in _rows(content.text, header))
    return Cells([*titles, list(header.headings), *body], len(titles), header.delimiter)


def _header_of(text: str, content: Content) -> Header:
    return (
        _spaced_header(content)
        or _find_header(text, known_names(content.options.columns))
        or _by_position(content)
        or _first_row(text, content)
    )


def _spaced_header(content: Content) -> Header | None:
    """Return the header of a table that has spaces between its cells, or None.

    Some of WMT's ratings were published like this. At least one column must be all numbers.
    """
    start, lines = _below_the_title(content)
    if len(lines) < 3 or re.search(f"[{_DELIMITERS}]", lines[0]):
        return None
    headings, *rows = map(str.split, lines)
    is_even = len(headings) > 1 and all(len(row) == len(headings) for row in rows)
    if not (is_even and all(map(is_heading, headings))):
        return None
    if not any(all(map(is_number, column)) for column in zip(*rows, strict=True)):
        return None
    return Header(start, _SPACES, tuple(headings))


def _below_the_title(content: Content) -> tuple[int, list[str]]:
    """Return the index of the table's first line, and the table's first lines that have text.

    A title is skipped if a blank line follows it, or if a spreadsheet padded it with empty cells.
    """
    lines = [line.strip("\r\n") for line in _first_lines(content.text)]
    filled = [number for number, line in enumerate(lines) if line.strip()]
    filled = filled[_n_padded_titles([lines[number] for number in filled]) :]
    gaps = [place for place, (a, b) in enumerate(pairwise(filled), start=1) if b > a + 1]
    if len(gaps) == 1:
        n_above = gaps[0]
        n_below = len(filled) - n_above
        above, below = lines[filled[n_above - 1]], lines[filled[n_above]]
        if n_above <= _LONGEST_TITLE < n_below and _is_a_title(above, below):
            filled = filled[n_above:]
    start = filled[0] if filled else 0
    return start, [lines[number] for number in filled]


def _n_padded_titles(lines: Sequence[str]) -> int:
    """Count the rows above the headings that have text in at most one of their cells."""
    for delimiter in _DELIMITERS:
        for number, line in enumerate(lines[: _LONGEST_TITLE + 2]):
            cells = next(csv.reader([line], delimiter=delimiter))
            texts = [cell.strip() for cell in cells if cell.strip()]
            if len(texts) > 1 and all(map(is_heading, texts)):
                return number
            if len(texts) > 1 or len(cells) < 2:
                break
    return 0


def _is_a_title(line: str, row: str) -> bool:
    """Return whether `line` is a title above `row`, and not a header or another row of data."""
    delimiter = next((candidate for candidate in _DELIMITERS if candidate in row), None)
    if delimiter in (",", ";"):
        line_cells = next(csv.reader([line], delimiter=delimiter))
        row_cells = next(csv.reader([row], delimiter=delimiter))
    else:
        line_cells, row_cells = line.split(delimiter), row.split(delimiter)
    if len(line_cells) != len(row_cells):
        return True
    is_alike = list(map(is_number, line_cells)) == list(map(is_number, row_cells))
    return not (is_alike or all(map(is_heading, line_cells)))


def _by_position(content: Content) -> Header | None:
    """Return a header for a table whose columns the user named by position, or None."""
    options = content.options
    positions = [
        int(name)
        for role, name in options.columns
        if is_position(name) and name != NO_FIELD and options.role in ("", role)
    ]
    return numbered_header(content, max(positions)) if positions else None


def numbered_header(content: Content, least_width: int = 2) -> Header | None:
    """Return the header of a table with at least `least_width` columns, or None if there is none.

    If the first row does not look like headings, the columns are named 1, 2, 3 and so on.
    """
    start, lines = _below_the_title(content)
    for delimiter in (*_DELIMITERS, _SPACES):
        if delimiter == _SPACES:
            rows = [line.split() for line in lines]
        elif delimiter == "\t":
            rows = [line.split("\t") for line in lines]
        else:
            rows = [next(csv.reader([line], delimiter=delimiter)) for line in lines]
        width = len(rows[0]) if rows else 0
        n_as_wide = sum(len(row) == width for row in rows)
        if width < max(least_width, 2) or 2 * n_as_wide <= len(rows):
            continue
        cells_below = chain.from_iterable(rows[1:])
        if all(map(is_heading, rows[0])) and not all(map(is_heading, cells_below)):
            return Header(start, delimiter, tuple(rows[0]))
        return Header(start - 1, delimiter, line_numbers(width))
    return None


def sheet_of_lines(content: Content) -> Sheet:
    """Read a table even if it has no header, so that the user can see its fields and name them."""
    try:
        return read_sheet(content)
    except NotARunError:
        header = numbered_header(content)
        if header is None:
            raise
    return sheet_of_cells(header.headings, _rows(content.text, header), header.delimiter)


def _has_the_shape_of_a_table(content: Content) -> bool:
    """Return whether the first lines look like a table, whatever the columns are called.

    Sentences have commas too, but not the same number on every line.
    """
    lines = content.head[:HEADER_SEARCH_ROWS]
    has_table_suffix = content.suffix in TABLE_DELIMITERS
    if len(lines) < 3 or not (has_table_suffix or _BARE_HEADINGS.fullmatch(lines[0])):
        return False
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):
            first, *rows = csv.reader(lines, delimiter=delimiter)
            # Lines of tab-separated references have no header.
            is_possible = delimiter != "\t" or all(map(is_heading, filter(None, first)))
            is_even = sum(len(row) == len(first) for row in rows) >= 0.9 * len(rows)
            if len(first) > 1 and is_possible and is_even:
                return True
    is_quoted = any(_QUOTED_CELL.fullmatch(line) and "," in line for line in lines)
    is_headed = is_heading(lines[0]) and 2 * sum(map(is_heading, lines)) < len(lines)
    return content.suffix == ".csv" and (is_headed or is_quoted)


def _find_header(text: str, known: Collection[str]) -> Header | None:
    """Return the first row that has a known column name, or None if there is none or it is data.

    The delimiter is the one that gives the most known names.
    """
    pieces = {piece for name in known for piece in _pieces(name)}
    lines = list(_first_lines(text))
    for number, line in enumerate(lines):
        if pieces.isdisjoint(_pieces(line)):  # This skips the CSV parser for most lines of text.
            continue
        best = max(_splits(number, line), key=lambda header: _header_rank(header, known))
        if any(name in known for name in best.names):
            rows = [next(csv.reader([each], delimiter=best.delimiter), []) for each in lines]
            return None if is_an_entry(rows, number, known) else best
    return None


def _pieces(line: str) -> Iterator[str]:
    return filter(None, map(column_name, _PIECE_ENDS.split(line)))


def _first_row(text: str, content: Content) -> Header:
    """Return the first row below any title as the header, if no column has a known name."""
    usual_delimiter = TABLE_DELIMITERS.get(content.suffix, "\t")
    start, _ = _below_the_title(content)
    for number, line in islice(enumerate(_first_lines(text)), start, None):
        if line.strip(f"{_DELIMITERS} \r\n") and not line.lower().startswith("sep="):
            header = max(
                _splits(number, line),
                key=lambda header: (len(header.names), header.delimiter == usual_delimiter),
            )
            require_header(header.names)
            return header
    raise InputError("the file is empty")


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _first_lines(text: str) -> Iterator[str]:
    return islice(_lines(text[: 2**16]), HEADER_SEARCH_ROWS)


def _splits(number: int, line: str) -> Iterator[Header]:
    for delimiter in _DELIMITERS:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        yield Header(number, delimiter, tuple(cells))


def _header_rank(header: Header, known: Collection[str]) -> tuple[int, int]:
    return sum(name in known for name in header.names), len(header.names)


def _rows(text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row below the header."""
    lines = islice(_lines(text), max(header.line, 0), None)
    # A header typed as `id, hyp` means that the space is part of every delimiter.
    is_spaced = header.line >= 0 and f"{header.delimiter} " in next(lines)
    if header.delimiter == _SPACES:
        yield from enumerate(map(str.split, lines), start=header.line + 2)
        return
    is_literal = header.delimiter == "\t" and not _uses_quoting(text, max(header.line, 0))
    reader = csv.reader(
        lines,
        delimiter=header.delimiter,
        quoting=csv.QUOTE_NONE if is_literal else csv.QUOTE_MINIMAL,
        skipinitialspace=is_spaced,
        strict=True,
    )
    try:
        for cells in reader:
            yield header.line + 1 + reader.line_num, cells
    except csv.Error as error:
        line = header.line + 1 + reader.line_num
        raise InputError(
            f"line {line} has unbalanced quotes ({error}). Save the table again from a "
            "spreadsheet, or mend that line"
        ) from None


def _uses_quoting(text: str, header_line: int) -> bool:
    """Return whether a TSV's quotes wrap its cells. In most TSVs they are part of the text."""
    if '"' not in text:
        return False
    lines = list(islice(_lines(text), header_line, None))
    rows = [line.rstrip("\r\n").split("\t") for line in lines if not is_blank(line)]
    if '"' in lines[0] or any(len(row) != len(rows[0]) for row in rows):
        return True
    cells = [cell for row in rows for cell in row]
    with_quotes = [cell for cell in cells if '"' in cell]
    # Programs quote a cell that contains quotes. Excel also quotes every cell that has a comma.
    wraps_commas = all('"' in cell for cell in cells if "," in cell)
    for cell in with_quotes:
        needs_quoting = '"' in cell[1:-1] or (wraps_commas and "," in cell)
        if not (needs_quoting and _QUOTED_CELL.fullmatch(cell)):
            return False
    return True


def guarded(text: str) -> str:
    """Return the text, with an apostrophe in front if a spreadsheet would run it as a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{text}"
    return text


def as_typed(cell: str) -> str:
    """Return the cell without the apostrophe that `guarded` may have put in front."""
    return cell[1:] if guarded(cell[1:]) == cell else cell
