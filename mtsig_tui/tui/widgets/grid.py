"""The grid of a table, with a row for each system and a column for each test set."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from rich.cells import cell_len
from textual.content import Content

from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.format import NO_VALUE
from mtsig_tui.phrases import natural_order
from mtsig_tui.report import verdicts
from mtsig_tui.report.layout import Cell
from mtsig_tui.report.safety import elided
from mtsig_tui.report.set_tables import AVERAGE, score_cell, shown_names, summary_cells
from mtsig_tui.tui import text
from mtsig_tui.tui.widgets.row_list import RowList

_MARKER_STYLES = {verdicts.BETTER: text.GOOD, verdicts.WORSE: text.BAD}
_WINS_WIDTH = 7
_LONGEST_NAME, _SHORTEST_NAME = 28, 12


class Grid(RowList):
    """The scores of systems by test sets. The average stays in view while the test sets scroll."""

    can_search = True

    def __init__(self, table: Analysis) -> None:
        super().__init__()
        self.sort_number = 1
        self.has_failed = False
        self._table = table
        self._sets: list[str | None] = [None]  # None is the average.
        self._names: list[str] = []
        self._cells: dict[tuple[int, int], Cell] = {}
        self._column = self._first_column = 0
        self._start: int | None = 0  # The row that the cursor was put on, until all is computed.

    @property
    def system(self) -> str:
        return self._table.systems[self.cursor]

    @property
    def test_set(self) -> str | None:
        """The highlighted test set; None on the average."""
        return self._sets[self._column]

    def show(self, table: Analysis) -> None:
        self._table = table
        self._sets = [*table.groups, *table.test_sets, *table.pending]
        if table.has_average:
            self._sets.append(None)
        self._names = list(shown_names(table).values())
        self._cells = {}
        self._column = min(self._column, len(self._sets) - 1)
        self.set_rows(len(table.systems))
        if self.cursor == self._start:  # The user has not moved, so go to the best rival.
            rivals = (row for row in self._shown if table.systems[row] != table.baseline)
            self.highlight(next(rivals, 0))
            self._start = self.cursor if table.pending else None

    def go_to(self, test_set: str) -> None:
        self.do_sideways(self._sets.index(test_set) - self._column)

    def sort_keys(self) -> Mapping[str, Callable[[int], Any]]:
        return {
            "average": partial(self._rank_of, column=len(self._sets) - 1),
            "this column": partial(self._rank_of, column=self._column),
            "name": lambda row: natural_order(self._names[row].casefold()),
        }

    def _rank_of(self, row: int, column: int) -> float:
        table = self._table
        part = table.part(self._sets[column])
        run = part.position(table.systems[row]) if part else None
        if not (part and table.metrics) or run is None or not part.has(table.primary.name, run):
            return math.inf
        return -table.primary.sign * part.scores[table.primary.name][run]

    def do_sideways(self, step: int) -> None:
        self._column = min(max(self._column + step, 0), len(self._sets) - 1)
        self.highlight(self.cursor)

    def row_clicked(self, x: int, *, twice: bool) -> None:
        self.heading_clicked(x)
        super().row_clicked(x, twice=twice)

    def heading_clicked(self, x: int) -> None:
        name_width, widths = self._layout(self.row_width)
        ends = accumulate((width + text.GAP for width in widths.values()), initial=name_width)
        for column, (start, end) in zip(widths, pairwise(ends), strict=True):
            if start <= x < end:
                self.do_sideways(column - self._column)

    def draw_heading(self, width: int) -> Sequence[Content]:
        name_width, widths = self._layout(width)
        names = [elided(self._heading(column), size - 1) + " " for column, size in widths.items()]
        shown = [column for column in widths if column < self._n_scrolling]
        corner = "System "
        if shown[0] > 0:
            corner += "◂"
        if shown[-1] < self._n_scrolling - 1:
            corner += "▸"
        wins = f"{verdicts.BETTER} / {verdicts.WORSE}"
        return [self._line([corner, *names, wins], name_width, widths)]

    def draw_row(self, row: int, width: int) -> Content:
        table = self._table
        name_width, widths = self._layout(width)
        style = f"bold {text.SIDES['B']}" if table.systems[row] == table.baseline else ""
        cells = [text.styled(elided(self._names[row], name_width), style)]
        for column in widths:
            cell = self._cell(row, column)
            score = text.styled(cell.text, "bold" if cell.bold else "")
            if (row, column) == (self.cursor, self._column):
                score = score.stylize("reverse")
            marker = text.styled(cell.marker or " ", _MARKER_STYLES.get(cell.marker, ""))
            cells.append(text.joined(score, marker))
        wins = ""
        if self._wins_width:
            wins = summary_cells(table, table.primary, table.systems[row])[-1].text
        cells.append(text.joined(wins) if wins else text.styled("base", text.MUTED))
        return self._line(cells, name_width, widths)

    @property
    def _wins_width(self) -> int:
        return _WINS_WIDTH if self._table.metrics and self._table.systems[1:] else 0

    @property
    def _n_scrolling(self) -> int:
        return len(self._sets) - self._table.has_average

    def _heading(self, column: int) -> str:
        name = self._sets[column]
        return self._table.set_title(name) if name else AVERAGE

    def _cell(self, row: int, column: int) -> Cell:
        table, test_set = self._table, self._sets[column]
        if test_set not in table.test_sets and table.pending:
            return Cell(NO_VALUE if self.has_failed else "…")
        if (row, column) not in self._cells:
            part, system = table.part(test_set), table.systems[row]
            cell = score_cell(table, part, table.primary, system, brief=test_set is not None)
            self._cells[row, column] = cell
        return self._cells[row, column]

    def _layout(self, width: int) -> tuple[int, dict[int, int]]:
        """The width of the names, and the width of each column that is in view."""

        def size(column: int) -> int:
            scores = (len(self._cell(row, column).text) for row in self.rows_in_view)
            return 1 + max(min(cell_len(self._heading(column)), _SHORTEST_NAME), 5, *scores)

        scrolling = self._n_scrolling
        name_width = min(max(*map(cell_len, self._names), 11), _LONGEST_NAME, max(width // 3, 1))
        pinned = {column: size(column) for column in range(scrolling, len(self._sets))}
        room = text.width_left(width + text.GAP, [name_width, *pinned.values(), self._wins_width])
        wanted = min(
            self._column if self._column < scrolling else self._first_column, scrolling - 1
        )
        self._first_column = min(self._first_column, wanted)
        while True:
            widths: dict[int, int] = {}
            for column in range(self._first_column, scrolling):
                if widths and text.width_left(room, [*widths.values(), size(column)]) < 0:
                    break
                widths[column] = size(column)
            if max(widths) >= wanted:
                return name_width, widths | pinned
            self._first_column += 1

    def _line(
        self, cells: Sequence[Content | str], name_width: int, widths: Mapping[int, int]
    ) -> Content:
        sizes = [name_width, *widths.values(), self._wins_width]
        return text.columns(cells, sizes, "l" + "r" * (len(sizes) - 1))
