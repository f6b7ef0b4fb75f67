"""Fitting a table into a two-column paper, by a generous estimate of its width."""

import re
from dataclasses import dataclass, replace

from mtsig_tui.present.layout import Cell, Table

# In points, a little under ACL's style, whose columns are among the narrowest in use.
_COLUMN, _PAGE = 215, 450
NAME_WIDTH = 130  # A longer name is wrapped.
_MOST_ROWS = 46

# Computer Modern at 10 points; Times is narrower. Any other character counts as a capital.
_WIDTHS = {
    **dict.fromkeys("abcdeghknopquvxyz0123456789–", 5.3),
    **dict.fromkeys("fijlrst .,:;()[]'-·", 3.4),
    **dict.fromkeys("mwMW%…", 10.3),
}
_OTHER_WIDTH, _BOLD, _STAR_WIDTH = 7.8, 1.16, 4.2


@dataclass(frozen=True)
class Fit:
    environment: str
    size: str
    scale: float  # Smaller sizes have relatively wider letters.
    padding: int  # On either side of a column, in points.

    def widths(self, table: Table) -> list[float]:
        columns = zip(map(Cell, table.headings), *(row.cells for row in table.rows), strict=True)
        return [max(map(self._width, column)) + 2 * self.padding for column in columns]

    @property
    def room(self) -> int:
        return _PAGE if self.environment.endswith("*") else _COLUMN

    def is_too_long(self, cell: Cell) -> bool:
        return self.scale * _natural_width(cell) > NAME_WIDTH

    def _width(self, cell: Cell) -> float:
        stars = cell.marker.count("*")  # An arrow hangs into the padding.
        return min(self.scale * _natural_width(cell), NAME_WIDTH) + _STAR_WIDTH * stars


_FITS = (
    Fit("table", "small", 0.93, 4),
    Fit("table", "footnotesize", 0.86, 3),
    Fit("table*", "small", 0.93, 4),
    Fit("table*", "footnotesize", 0.86, 3),
    Fit("table*", "scriptsize", 0.80, 2),
)


def fitted(table: Table) -> list[tuple[Table, Fit]]:
    """The table in the narrowest float and the largest type that hold it, split if none does."""
    tightest, sections = _FITS[-1], [table]
    if table.summary_columns and sum(_FITS[-2].widths(table)) > _PAGE:
        # The average stays beside the scores that it sums up, and its test gets a table of its own.
        summary = range(len(table.headings) - table.summary_columns, len(table.headings))
        scores = table.of_columns(range(table.key_columns, summary.start + 1))
        sections = [scores, table.of_columns(summary)]
    parts = [
        replace(part, rows=part.rows[start : start + _MOST_ROWS])
        for section in sections
        for part in replace(section, summary_columns=0).split(tightest.widths(section), _PAGE)
        for start in range(0, len(table.rows), _MOST_ROWS)
    ]
    return [
        (part, next((f for f in _FITS if sum(f.widths(part)) <= f.room), tightest))
        for part in parts
    ]


def _natural_width(cell: Cell) -> float:
    # A minus sign is as wide as a capital.
    text = re.sub(r"-(?=\d)", "−", cell.text)
    return sum(_WIDTHS.get(character, _OTHER_WIDTH) for character in text) * (
        _BOLD if cell.bold else 1
    )
