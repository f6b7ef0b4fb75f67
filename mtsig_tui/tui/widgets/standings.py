"""The ranking's list: each run's scores and interval, beside the matrix of who beats whom."""

from collections.abc import Sequence

from textual.content import Content

from mtsig_tui.analysis.questions.agreement import heard
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.format import format_delta, format_score
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.records import Record
from mtsig_tui.report import verdicts, wording
from mtsig_tui.report.expenses import expense_cells
from mtsig_tui.report.layout import Axis, Span
from mtsig_tui.report.safety import elided, shortened
from mtsig_tui.report.tables import Line, ranking_lines
from mtsig_tui.tui import text
from mtsig_tui.tui.plots import interval_bar, tick_labels
from mtsig_tui.tui.widgets.row_list import RowList

_SMALLEST_PLOT, _SHORT_NAME, _LONG_NAME = 13, 14, 36
_NAME = 1
_LONG_TITLE = 8
_MOST_OTHERS = 3
_MATCHUP_STYLES = {verdicts.WIN: text.GOOD, verdicts.LOSS: text.BAD, verdicts.UNSETTLED: text.MUTED}


class _Row(Record):
    run: int
    cells: Sequence[str]
    span: Span | None
    matchups: str
    repeats: Sequence[float]


class _Layout(Record):
    widths: Sequence[int]  # Of each cell, then of the plot, and last of the matrix.
    step: int  # The width of a matrix column.
    columns: range  # The columns of the matrix that are in view.


def _scores_of(
    comparison: Comparison, metric: MetricInfo, *, with_others: bool
) -> tuple[str, list[str]]:
    """The heading of the scores, and each run's scores as one text, with the columns aligned."""
    metrics = [metric]
    if with_others:
        others = [other for other in heard(comparison, comparison.metrics) if other != metric]
        metrics += others[:_MOST_OTHERS]
    runs = range(len(comparison.systems))
    columns = []
    for shown in metrics:
        scores = (wording.score_text(comparison, shown, run) for run in runs)
        columns.append([elided(shown.title, _LONG_TITLE), *scores])
    expenses = list(map(expense_cells, comparison.systems)) if with_others else [{}]
    for title in expenses[0]:
        amounts = (of_system[title] for of_system in expenses)
        columns.append([title, *amounts])
    aligned = []
    for column in columns:
        width = max(map(len, column))
        aligned.append([cell.rjust(width) for cell in column])
    heading, *rows = map("  ".join, zip(*aligned, strict=True))
    return heading, rows


class Standings(RowList):
    """The ranked runs. The cursor's row is run A, and its column in the matrix is run B."""

    can_search = True

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[_Row | None] = []  # None is the line between two clusters.
        self._order: list[int] = []
        self._opponent: int | None = None
        self._headings: Sequence[str] = ()
        self._natural_widths: list[int] = []
        self._against_zero = False
        self._is_provisional = False
        self._decimals = 0
        self._scores: Sequence[str] = ()
        self.is_roomy = False  # Then it shows the other metrics, and the costs.

    @property
    def pair(self) -> tuple[int, int] | None:
        """The highlighted runs A and B. If both are the same run, B is its neighbour instead."""
        row = self._rows[self.cursor] if self._rows else None
        if row is None:
            return None
        if self._opponent is not None and self._opponent != row.run:
            return row.run, self._opponent
        place = self._order.index(row.run)
        return row.run, self._order[place + 1 if place + 1 < len(self._order) else place - 1]

    @property
    def _interval(self) -> int:
        """The number of the interval's column. It comes after Δ if there is a baseline."""
        return 4 if self._against_zero else 3

    @property
    def _alignment(self) -> str:
        return "rlrrrll" if self._against_zero else "rlrrlll"

    def show(self, comparison: Comparison, metric: MetricInfo) -> None:
        highlighted, baseline = self.pair, comparison.baseline
        standings = ranking_lines(comparison, metric)
        self._order = [standing.run for standing in standings]
        self._against_zero = baseline is not None
        self._is_provisional = comparison.provisional
        self._decimals = comparison.decimals(metric)
        if baseline is not None:
            self._opponent = baseline
        self.heading_height = 2 if baseline is None and len(standings) >= 10 else 1
        self._names = shortened([system.label for system in comparison.systems], _LONG_NAME)
        heading, self._scores = _scores_of(comparison, metric, with_others=self.is_roomy)
        self._rows = []
        for line in standings:
            if line.starts_cluster:
                self._rows.append(None)
            self._rows.append(self._row(comparison, metric, line))
        confidence = wording.confidence(comparison)
        # After other metrics' scores, an interval or a gap must say whose it is.
        title = elided(metric.title, _LONG_TITLE)
        whose = "" if heading.strip() == title else f"{title} "
        last = (f"{whose}{confidence}", "Rank")
        if baseline is not None:
            last = (f"{whose}Δ   ", f"{confidence} on Δ")
        self._headings = ("#", "Run", heading, *last)
        self._natural_widths = text.column_widths(
            [self._headings, *(r.cells for r in self._rows if r)]
        )
        runs = [row and row.run for row in self._rows]
        self.set_rows(len(runs), runs.index(highlighted[0]) if highlighted else 0)

    def do_sideways(self, step: int) -> None:
        if (pair := self.pair) and not self._against_zero:
            others = [run for run in self._order if run != pair[0]]
            self._opponent = others[min(max(others.index(pair[1]) + step, 0), len(others) - 1)]
            self.highlight(self.cursor)

    def row_clicked(self, x: int, *, twice: bool) -> None:
        self.heading_clicked(x)
        super().row_clicked(x, twice=twice)

    def heading_clicked(self, x: int) -> None:
        layout = self._layout(self.row_width)
        start = self.row_width - text.width_left(self.row_width, layout.widths[:-1])
        if 0 <= (column := (x - start) // layout.step) < len(layout.columns):
            self._opponent = self._order[layout.columns[column]]
            self.highlight(self.cursor)

    def can_highlight(self, row: int) -> bool:
        return self._rows[row] is not None

    def draw_heading(self, width: int) -> Sequence[Content]:
        layout = self._layout(width)
        axis = self._axis()
        write = format_delta if self._against_zero else format_score
        ticks = [(end, write(end, self._decimals)) for end in (axis.lower, axis.upper)]
        if self._against_zero:
            ticks.insert(0, (0, "0"))
        scale = Content()
        if layout.widths[-2]:
            scale = tick_labels(ticks, axis, layout.widths[-2])
        numbers = [str(column + 1) for column in layout.columns]
        # Narrow columns have their numbers written downwards.
        units = numbers if layout.step > 2 else [number[-1] for number in numbers]
        tens = ["" if layout.step > 2 else number[-2:-1] for number in numbers]
        lines = []
        for cells, marks in (([""] * 6, tens), ([*self._headings, scale], units)):
            matrix = self._matrix_line(marks, layout, "bold $text-accent")
            lines.append(text.columns([*cells, matrix], layout.widths, self._alignment))
        return lines[-self.heading_height :]

    def draw_row(self, row: int, width: int) -> Content:
        shown = self._rows[row]
        layout = self._layout(width)
        if shown is None:
            return text.styled(
                "╌" * (width - text.width_left(width, layout.widths) - text.GAP), text.FAINT
            )
        run_a, run_b = self.pair or (None, None)
        colour = {run_a: text.SIDES["A"], run_b: text.SIDES["B"]}.get(shown.run, "")
        cells: list[Content | str] = [*shown.cells]
        name = elided(shown.cells[_NAME], layout.widths[_NAME])
        cells[_NAME] = text.styled(name, colour and f"bold {colour}")
        style = text.PROVISIONAL if self._is_provisional else text.MUTED
        cells[self._interval] = text.styled(shown.cells[self._interval], style)
        plot = interval_bar(
            shown.span,
            self._axis(),
            layout.widths[-2],
            colour or text.MUTED,
            against_zero=self._against_zero,
            dots=shown.repeats,
        )
        marks = [shown.matchups[column] for column in layout.columns]
        matrix = self._matrix_line(
            marks, layout, "bold reverse" if shown.run == run_a else "on $foreground 10%"
        )
        return text.columns([*cells, plot, matrix], layout.widths, self._alignment)

    def _row(self, comparison: Comparison, metric: MetricInfo, line: Line) -> _Row:
        run, baseline = line.run, comparison.baseline
        if baseline is None:
            last = (line.interval, line.ranks)
            span = line.span
        else:
            shown = wording.figures_of(comparison, metric, run, baseline)
            delta = "baseline" if run == baseline else f"{shown.delta} {shown.marker:<2}"
            last = (delta, shown.interval)
            span = shown.span
        matchups = "".join(
            verdicts.matchup(comparison, metric, run, other) for other in self._order
        )
        system = comparison.systems[run]
        if system.repeats and baseline is None and line.span:
            repeats = comparison.by_metric[metric.name].repeat_scores[run]
        else:
            repeats = ()
        name = self._names[run] + text.times(len(system.repeats))
        return _Row(run, (line.number, name, self._scores[run], *last), span, matchups, repeats)

    def _matrix_line(self, marks: Sequence[str], layout: _Layout, cursor_style: str) -> Content:
        pair = self.pair
        opponent = self._order.index(pair[1]) if pair else None
        cells = []
        for column, mark in zip(layout.columns, marks, strict=True):
            cell = text.styled(f"{mark:^{layout.step}}", _MATCHUP_STYLES.get(mark, ""))
            cells.append(cell.stylize(cursor_style) if column == opponent else cell)
        return text.joined(*cells)

    def _axis(self) -> Axis:
        """The plot's axis. It covers only the rows in view, so a far outlier cannot flatten it."""
        rows = [self._rows[row] for row in self.rows_in_view]
        spans = [row.span for row in rows if row and row.span]
        return Axis.covering([*spans, Span(0, 0, 0)] if self._against_zero else spans)

    def _layout(self, width: int) -> _Layout:
        """Share out the width: first to the matrix, then names and intervals, last the plot."""
        widths = self._natural_widths.copy()
        count = len(self._order)
        name = min(widths[_NAME], _LONG_NAME)
        interval = widths[self._interval]
        widths[_NAME] = min(name, _SHORT_NAME)
        widths[self._interval] = 0
        room = text.width_left(width, [*widths, _SMALLEST_PLOT])
        count = 0 if self._against_zero else count  # A baseline needs no matrix.
        step = min(max(room // (2 * count or 1), 1), 3)
        shown = min(count, max(room // step, 1))
        spare = room - step * shown
        extra = max(min(name - widths[_NAME], spare * 2 // 3), 0)
        widths[_NAME] += extra
        if spare - extra >= interval + text.GAP + _SMALLEST_PLOT // 2:
            widths[self._interval] = interval
        plot = max(text.width_left(width, [*widths, step * shown]), 0)
        pair = self.pair
        first = min(max((self._order.index(pair[1]) if pair else 0) - shown // 2, 0), count - shown)
        return _Layout([*widths, plot, step * shown], step, range(first, first + shown))
