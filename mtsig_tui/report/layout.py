"""The tables, sentences and other blocks of a report, which each output format then draws."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from statistics import median, quantiles

from mtsig_tui.records import Record, replace

_FARTHEST = 3  # An outlier lies more than this many times the usual spread outside the quartiles.


class Span(Record):
    """An estimate with its interval, for drawing."""

    lower: float
    middle: float
    upper: float
    significant: bool = True

    def mirrored(self) -> "Span":
        return Span(-self.upper, -self.middle, -self.lower, self.significant)


def without_outliers(spans: Sequence[Span]) -> list[Span]:
    """Return the spans, except any so far off that an axis for them would flatten the others."""
    if len(spans) < 4:
        return list(spans)
    lower, _, upper = quantiles((span.middle for span in spans), method="inclusive")
    usual = max(upper - lower, median(span.upper - span.lower for span in spans))
    reach = _FARTHEST * usual
    return [span for span in spans if lower - reach <= span.middle <= upper + reach]


class Axis(Record):
    lower: float
    upper: float

    @classmethod
    def covering(cls, spans: Sequence[Span]) -> "Axis":
        values = [value for span in spans for value in (span.lower, span.middle, span.upper)]
        return cls(min(values, default=0.0), max(values, default=0.0))

    @classmethod
    def around_zero(cls, spans: Sequence[Span]) -> "Axis":
        covered = cls.covering(spans)
        reach = max(-covered.lower, covered.upper)
        return cls(-reach, reach)

    def share(self, value: float) -> float:
        """Return the value's position on the axis, from 0 at the lower end to 1 at the upper."""
        if self.upper > self.lower:
            return (value - self.lower) / (self.upper - self.lower)
        return 0.5

    def round_ticks(self, most: int) -> list[float]:
        """Return up to `most` round values on the axis, 1, 2 or 5 times a power of ten apart."""
        length = self.upper - self.lower
        if length <= 0:
            return [self.lower]
        power = 10 ** math.floor(math.log10(length / most))
        gap = next(times * power for times in (1, 2, 5, 10, 20) if length / (times * power) < most)
        first, last = math.ceil(self.lower / gap), math.floor(self.upper / gap)
        return [round(number * gap, 12) for number in range(first, last + 1)]

    def column(self, value: float, width: int) -> int:
        """Return the index of the value's character, on an axis `width` characters long."""
        return min(max(round(self.share(value) * (width - 1)), 0), width - 1)

    def labelled(self, ticks: Iterable[tuple[float, str]], width: int) -> str:
        """Return a line with each label under its value, omitting any that would touch another."""
        line = " " * width
        for value, label in ticks:
            start = min(max(self.column(value, width) - len(label) // 2, 0), width - len(label))
            if start >= 0 and not line[max(start - 1, 0) : start + len(label) + 1].strip():
                line = line[:start] + label + line[start + len(label) :]
        return line


class Cell(Record):
    text: str
    bold: bool = False
    marker: str = ""


class Row(Record):
    cells: Sequence[Cell]
    span: Span | None = None
    starts_group: bool = False


class Plot(Record):
    """The settings for drawing a table's spans, in the formats that can draw them."""

    heading: str
    against_zero: bool
    decimals: int | None  # None if each row has a scale of its own.

    def axis(self, rows: Sequence[Row], row: Row) -> Axis:
        rows_on_axis = [row] if self.decimals is None else rows
        spans = without_outliers([each.span for each in rows_on_axis if each.span])
        if self.against_zero:
            return Axis.around_zero(spans)
        return Axis.covering(spans)


class Table(Record):
    title: str
    headings: Sequence[str]
    alignment: str  # An l, r or c for each column.
    rows: Sequence[Row]
    note: str = ""
    plot: Plot | None = None
    compact: bool = False  # Its centred columns hold one character each.
    is_clustered: bool = False  # Its groups of rows are a ranking's clusters.
    quotes_text: bool = False  # It holds pieces of the translations, in whatever script.
    key_columns: int = 1  # The first columns, which name the row and are repeated in a split.
    # The number of last columns that sum up a row. They come first when the table is split.
    # Unless this is None, the console splits a wide table even where it knows no width.
    summary_columns: int | None = None
    # A line of headings above `headings`, each with the number of columns that it spans.
    groups: Sequence[tuple[str, int]] = ()
    # The title and headings for a paper, where a table stands alone and A and B mean nothing.
    full_title: str = ""
    full_headings: Sequence[str] = ()

    def of_columns(self, columns: Sequence[int]) -> "Table":
        """Return a copy with only the key columns and the given `columns`."""
        columns = [*range(self.key_columns), *columns]
        group_of_column = [name for name, span in self.groups for _ in range(span)]
        groups = groupby(group_of_column[column] for column in columns if group_of_column)
        rows = []
        for row in self.rows:
            kept_cells = [row.cells[column] for column in columns]
            rows.append(replace(row, cells=kept_cells))
        return replace(
            self,
            groups=[(name, len(list(members))) for name, members in groups],
            headings=[self.headings[column] for column in columns],
            alignment="".join(self.alignment[column] for column in columns),
            rows=rows,
        )

    def renamed(self, names: Iterable[str]) -> "Table":
        """Return a copy with `names`, one for each row, as the texts of the last key column."""
        column = self.key_columns - 1
        rows = []
        for row, name in zip(self.rows, names, strict=True):
            row_cells = list(row.cells)
            row_cells[column] = replace(row_cells[column], text=name)
            rows.append(replace(row, cells=row_cells))
        return replace(self, rows=rows)

    def split(self, widths: Sequence[float], room: float) -> list["Table"]:
        """Split the table by columns into as few tables as fit `room`, about equally wide.

        `widths` has each column's width. The summary columns, if any, become the first table.
        """
        if sum(widths) <= room:
            return [self]
        room -= sum(widths[: self.key_columns])
        summary = range(len(widths) - (self.summary_columns or 0), len(widths))
        columns = range(self.key_columns, summary.start)
        fewest = len(_packed(columns, widths, room))
        limits = (room * percent / 100 for percent in range(50, 101))
        # The narrowest limit that needs no more tables gives the most even widths.
        packings = (_packed(columns, widths, limit) for limit in limits)
        parts = next(packing for packing in packings if len(packing) <= fewest)
        return [self.of_columns(part) for part in (summary, *parts) if part]


def _packed(columns: Iterable[int], widths: Sequence[float], room: float) -> list[list[int]]:
    """Group the columns in order, starting a new group whenever one would exceed `room`."""
    parts: list[list[int]] = []
    for column in columns:
        if not parts or sum(widths[each] for each in (*parts[-1], column)) > room:
            parts.append([])
        parts[-1].append(column)
    return parts


class Sentence(Record):
    text: str
    bold: bool = False


class Examples(Record):
    """Entries with their texts, stacked because scripts differ in width and direction."""

    title: str
    items: Sequence[tuple[str, Sequence[tuple[str, str]]]]  # A caption, and labelled texts.


class Drawing(Record):
    """A chart drawn in characters, for a terminal only."""

    title: str
    lines: Sequence[str]


Block = Table | Sentence | Examples | Drawing


def cells(*values: str | Cell) -> list[Cell]:
    return [value if isinstance(value, Cell) else Cell(value) for value in values]
