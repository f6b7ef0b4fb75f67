"""The grid of a table, with a row for each system and a column for each test set."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from rich.cells import cell_len
from textual.content import Content

from mtsig_tui.analysis.results.result import Result
from mtsig_tui.format import NO_VALUE
from mtsig_tui.phrases import natural_order
from mtsig_tui.report import verdicts
from mtsig_tui.report.layout import Cell
from mtsig_tui.report.safety import elided
from mtsig_tui.report.set_tables import (
    AVERAGE,
    score_cell,
    shown_names,
    summary_cells,
)
from mtsig_tui.tui import text
from mtsig_tui.tui.widgets.row_list import RowList

_MARKER_STYLES = {verdicts.BETTER: text.GOOD, verdicts.WORSE: text.BAD}


_WINS_WIDTH = 7
_LONGEST_NAME, _SHORTEST_NAME = 28, 12


_WAITING = Cell("…")


class Grid(RowList):
    """Only the columns in view are drawn. The average stays in view while the test sets scroll."""

    can_search = True

    def __init__(self) -> None:
        super().__init__()
        self._table: Result | None = None
        self._sets: list[str | None] = []  # None is the average.
        self._names: Mapping[str, str] = {}
        self._cells: dict[tuple[str, str | None], Cell] = {}
        self._column = self._first_column = 0
        self.has_failed = False
        self.is_settled = False
        self.sort_number = 1
        self._start = 0  # Until the user leaves this row, the cursor follows the best system.

    @property
    def system(self) -> str:
        return self._at(self.cursor, self._column)[0] if self._table else ""

    @property
    def test_set(self) -> str | None:
        """None on the average."""
        return self._at(self.cursor, self._column)[1] if self._table else None

    def show(self, table: Result) -> None:
        row, column = self.cursor, self._column
        if (self._table is not None and self._table.is_transposed) != table.is_transposed:
            row, column = column, row
        self._table = table
        self._sets = [*table.groups, *table.test_sets, *table.pending]
        if table.has_average:
            self._sets.append(None)
        self._names = shown_names(table)
        self._cells = {}
        self._column = min(column, len(self._headings) - 1)
        self.set_rows(len(self._sets if table.is_transposed else table.systems), row)
        if row == self._start and not (self.is_settled or table.is_transposed):
            rivals = (row for row in self._shown if table.systems[row] != table.baseline)
            self._start = next(rivals, 0)
            self.highlight(self._start)
        self.is_settled = bool(table.metrics and not table.pending)

    def go_to(self, test_set: str) -> None:
        if self._table and self._table.is_transposed:
            self.highlight(self._sets.index(test_set))
        else:
            self.do_sideways(self._sets.index(test_set) - self._column)

    def sort_keys(self) -> Mapping[str, Callable[[int], Any]]:
        if not self._table or self._table.is_transposed:
            return {}
        return {
            "average": partial(self._rank_of, column=len(self._sets) - 1),
            "this column": partial(self._rank_of, column=self._column),
            "name": lambda row: natural_order(self._labels[row].casefold()),
        }

    def _rank_of(self, row: int, column: int) -> float:
        table = self._table
        system, name = self._at(row, column)
        part = table and table.part(name)
        if (
            not (table and part)
            or (run := part.position(system)) is None
            or not part.has(table.primary.name, run)
        ):
            return math.inf
        return -table.primary.sign * part.scores[table.primary.name][run]

    def do_sideways(self, step: int) -> None:
        if self.row_count:
            self._column = min(max(self._column + step, 0), len(self._headings) - 1)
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
        assert self._table
        name_width, widths = self._layout(width)
        names = [elided(self._headings[column], size - 1) + " " for column, size in widths.items()]
        shown = [column for column in widths if column < self._n_scrolling]
        arrows = ""
        if shown[0] > 0:
            arrows += "◂"
        if shown[-1] < self._n_scrolling - 1:
            arrows += "▸"
        corner = f"{'Test set' if self._table.is_transposed else 'System'} {arrows}"
        if self._shows_wins:
            names.append(f"{verdicts.BETTER} / {verdicts.WORSE}")
        return [self._line([corner, *names], name_width, widths)]

    def draw_row(self, row: int, width: int) -> Content:
        assert self._table
        name_width, widths = self._layout(width)
        system = self._at(row, 0)[0]
        label = elided(self._labels[row], name_width)
        is_baseline = system == self._table.baseline and not self._table.is_transposed
        cells = [text.styled(label, f"bold {text.SIDES['B']}" if is_baseline else "")]
        for column in widths:
            cell = self._cell(*self._at(row, column))
            score = text.styled(cell.text, "bold" if cell.bold else "")
            if (row, column) == (self.cursor, self._column):
                score = score.stylize("reverse")
            marker = text.styled(cell.marker or " ", _MARKER_STYLES.get(cell.marker, ""))
            cells.append(text.joined(score, marker))
        if self._shows_wins:
            wins = summary_cells(self._table, self._table.primary, system)[-1].text
            cells.append(text.joined(wins) if wins else text.styled("base", text.MUTED))
        return self._line(cells, name_width, widths)

    @property
    def _shows_wins(self) -> bool:
        return bool(
            self._table
            and self._table.metrics
            and not self._table.is_transposed
            and self._table.systems[1:]
        )

    @property
    def _set_names(self) -> list[str]:
        return [
            self._table.set_title(name) if name and self._table else AVERAGE for name in self._sets
        ]

    @property
    def _headings(self) -> Sequence[str]:
        assert self._table
        if self._table.is_transposed:
            return list(map(self._table.label_of, self._table.systems))
        return self._set_names

    @property
    def _labels(self) -> Sequence[str]:
        assert self._table
        if self._table.is_transposed:
            return self._set_names
        return list(self._names.values())

    @property
    def _n_scrolling(self) -> int:
        assert self._table
        if self._table.has_average and not self._table.is_transposed:
            return len(self._headings) - 1
        return len(self._headings)

    def _at(self, row: int, column: int) -> tuple[str, str | None]:
        assert self._table
        system, test_set = (column, row) if self._table.is_transposed else (row, column)
        return self._table.systems[system], self._sets[test_set]

    def _cell(self, system: str, test_set: str | None) -> Cell:
        table = self._table
        assert table
        if test_set not in table.test_sets and table.pending:
            return Cell(NO_VALUE) if self.has_failed else _WAITING
        if (system, test_set) not in self._cells:
            cell = score_cell(
                table, table.part(test_set), table.primary, system, brief=test_set is not None
            )
            self._cells[system, test_set] = cell
        return self._cells[system, test_set]

    def _layout(self, width: int) -> tuple[int, dict[int, int]]:
        """The width of the names, and of each column in view."""
        headings, scrolling = self._headings, self._n_scrolling

        def size(column: int) -> int:
            scores = (len(self._cell(*self._at(row, column)).text) for row in self.rows_in_view)
            return 1 + max(min(cell_len(headings[column]), _SHORTEST_NAME), 5, *scores)

        name_width = min(max(*map(cell_len, self._labels), 11), _LONGEST_NAME, max(width // 3, 1))
        pinned = {column: size(column) for column in range(scrolling, len(headings))}
        room = text.width_left(
            width + text.GAP, [name_width, *pinned.values(), _WINS_WIDTH if self._shows_wins else 0]
        )
        if self._column < scrolling:
            wanted = min(self._column, scrolling - 1)
        else:
            wanted = self._first_column
        self._first_column = min(self._first_column, wanted, scrolling - 1)
        while True:
            widths: dict[int, int] = {}
            for column in range(self._first_column, scrolling):
                if widths and text.width_left(room, [*widths.values(), size(column)]) < 0:
                    break
                widths[column] = size(column)
            if max(widths) >= min(wanted, scrolling - 1):
                return name_width, widths | pinned
            self._first_column += 1

    def _line(
        self, cells: Sequence[Content | str], name_width: int, widths: Mapping[int, int]
    ) -> Content:
        sizes = [name_width, *widths.values()]
        if self._shows_wins:
            sizes.append(_WINS_WIDTH)
        return text.columns(cells, sizes, "l" + "r" * (len(sizes) - 1))
