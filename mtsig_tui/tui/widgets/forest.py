"""A table of tests with a forest plot at its side: a row for each metric, or for each slice."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from textual.content import Content

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import natural_order
from mtsig_tui.records import Record, replace
from mtsig_tui.report import wording
from mtsig_tui.report.layout import Axis, Span
from mtsig_tui.report.safety import elided
from mtsig_tui.tui import text
from mtsig_tui.tui.plots import interval_bar, sides_heading
from mtsig_tui.tui.widgets.row_list import RowList

_SMALLEST_PLOT, _LARGEST_PLOT = 11, 71
_SHORT_NAME, _LONG_NAME = 12, 40
_NAME, _SIZE, _A, _B, _DELTA, _INTERVAL, _P, _OUTCOME = range(8)


class ForestRow(Record):
    key: str
    cells: Sequence[str]
    span: Span | None = None  # Turned so that the right side favours A.
    winner: str = ""
    is_provisional: bool = False
    is_remark: bool = False  # One cell, across the table.

    @classmethod
    def of(
        cls, key: str, name: str, comparison: Comparison, metric: MetricInfo, size: str = ""
    ) -> "ForestRow":
        shown = wording.figures_of(comparison, metric, brief=True)
        remark = wording.slice_remark(comparison, metric) if size else ""
        if shown.answer == wording.WITHHELD:
            shown = replace(shown, interval=wording.WITHHELD)
        numbers = (shown.score_a, shown.score_b, shown.delta, shown.interval)
        # The plot's heading says "better", which is untrue of a metric that has no direction.
        outcome = (
            f"{shown.winner} higher" if shown.winner and not (metric.direction or size) else ""
        )
        cells = (name, size, *numbers, f"{shown.p_value} {shown.marker:<2}", remark or outcome)
        span = shown.span.mirrored() if shown.span and metric.sign < 0 else shown.span
        return cls(key, cells, span, "" if remark else shown.winner, comparison.provisional)


class Forest(RowList):
    shares_axis = False
    can_search = True

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[ForestRow] = ()
        self._headings: Sequence[str] = ()
        self._natural_widths: list[int] = []
        self._axis = Axis(0, 0)
        self._word = ""

    @property
    def highlighted(self) -> str | None:
        return self.rows[self.cursor].key if self.rows else None

    def show(
        self, rows: Sequence[ForestRow], name: str, confidence: str, word: str, key: str | None
    ) -> None:
        """Show these rows, and highlight `key`. `word` heads the plot, as in "A better"."""
        self.rows = rows
        self._word = word
        size = "n" if self.shares_axis else ""
        tests = [row.cells for row in rows if not row.is_remark]
        self._headings = (name, size, "A", "B", "Δ", f"{confidence} on Δ", "p   ", "")
        self._natural_widths = text.column_widths([self._headings, *tests])
        # One stray entry in a slice of its own must not set the scale for all.
        reliable = [row for row in rows if wording.UNRELIABLE not in row.cells[_OUTCOME:]]
        scaled = reliable if len(reliable) > 1 else rows
        self._axis = Axis.around_zero([row.span for row in scaled if row.span])
        keys = [row.key for row in rows]
        if rows and key not in keys:
            key = scaled[0].key
        self.set_rows(len(rows), keys.index(key) if key in keys else 0)

    def sort_keys(self) -> Mapping[str, Callable[[int], Any]]:
        return {
            "gap": lambda row: -span.middle if (span := self.rows[row].span) else math.inf,
            "name": lambda row: natural_order(self.rows[row].cells[_NAME].casefold()),
        }

    def can_highlight(self, row: int) -> bool:
        return not self.rows[row].is_remark

    def draw_heading(self, width: int) -> Sequence[Content]:
        widths = self._widths(width)
        cells: list[Content | str] = [*self._headings]
        cells[_A], cells[_B] = (text.styled(side, f"bold {text.SIDES[side]}") for side in "AB")
        plot = sides_heading("B", "A", self._word, widths[-1])
        return [text.columns([*cells, plot], widths, "lrrrrrrll")]

    def draw_row(self, row: int, width: int) -> Content:
        shown = self.rows[row]
        widths = self._widths(width)
        if shown.is_remark:
            return text.styled(shown.cells[0], text.MUTED)
        colour = f"bold {text.SIDES[shown.winner]}" if shown.winner else ""
        styles = dict.fromkeys((_DELTA, _P, _OUTCOME), colour)
        if shown.is_provisional:
            styles = dict.fromkeys((_INTERVAL, _P), text.PROVISIONAL)
        if shown.cells[_OUTCOME] == wording.UNRELIABLE:
            styles[_OUTCOME] = text.WARNING
        cells = [text.styled(cell, styles.get(n, "")) for n, cell in enumerate(shown.cells)]
        cells[_NAME] = text.styled(elided(shown.cells[_NAME], widths[_NAME]))
        if self.shares_axis:
            axis = self._axis
        else:
            axis = Axis.around_zero([shown.span] if shown.span else [])
        style = text.SIDES.get(shown.winner, text.MUTED)
        plot = interval_bar(shown.span, axis, widths[-1], style, against_zero=True)
        return text.columns([*cells, plot], widths, "lrrrrrrll")

    def _widths(self, width: int) -> list[int]:
        """The width of each column. If room is short, names are cut, and then the scores go."""
        widths = self._natural_widths.copy()
        name = min(widths[_NAME], _LONG_NAME)
        widths[_NAME] = min(name, _LONG_NAME // 2 if self.shares_axis else _SHORT_NAME)
        if self.shares_axis and text.width_left(width, widths) < 2 * _SMALLEST_PLOT:
            widths[_A] = widths[_B] = 0
        spare = text.width_left(width, widths) - _SMALLEST_PLOT
        if spare < 0:
            widths[_NAME] = max(widths[_NAME] + spare, min(name, _SHORT_NAME - 1))
        widths[_NAME] = min(name, widths[_NAME] + max(spare, 0) * 2 // 3)
        plot = min(text.width_left(width, widths), _LARGEST_PLOT)
        return [*widths, plot - 1 + plot % 2 if plot >= 5 else 0]  # Odd, to have a middle.
