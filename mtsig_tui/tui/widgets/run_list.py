"""The list on the Runs screen, with its picks and its order."""

from collections.abc import Sequence
from itertools import accumulate
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.present.browsing import headline_cells
from mtsig_tui.present.safety import elided
from mtsig_tui.readers.discovery import BrokenFile
from mtsig_tui.runs.model import Run
from mtsig_tui.tui import text
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.listing import Listed, Order, Section, arrange, headline
from mtsig_tui.tui.widgets.row_list import RowList

_HEADINGS = ("Run", "chrF++", "BLEU", "Exact")
_SCORE_WIDTHS = (7, 6, 6)
_PICK_WIDTH = 3


class RunList(RowList):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("c", "sort_next", "Sort by the next column"),
        key("C", "sort_reverse", "Reverse the order"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.sections: Sequence[Section] = ()
        self.scores: dict[str, Comparison | None] = {}
        self.picks: list[Listed] = []
        self.search = ""
        self._order = Order()
        self._rows: list[Section | Listed] = []

    @property
    def highlighted(self) -> Listed | None:
        row = self._rows[self.cursor] if self._rows else None
        return row if isinstance(row, Listed) else None

    @property
    def listed(self) -> list[Listed]:
        return [row for row in self._rows if isinstance(row, Listed)]

    def in_view(self) -> list[str]:
        """The keys of the runs on screen. Another thread may ask."""
        first = self.scroll_offset.y
        rows = self._rows[first : first + self.app.size.height]
        return [run.where for row in rows if isinstance(row, Listed) for run in row.runs]

    def rearrange(self, follow: str | None = None) -> None:
        """Apply the search and the order, with the cursor on `follow` or else where it was."""
        follow = follow or (self.highlighted.key if self.highlighted else None)
        self._rows = list(arrange(self.sections, self.scores, self.search, self._order))
        keys = [row.key if isinstance(row, Listed) else "" for row in self._rows]
        self.set_rows(len(keys), keys.index(follow) if follow in keys else 0)

    def action_sort_next(self) -> None:
        self._sort(Order((self._order.column + 1) % len(_HEADINGS)))

    def action_sort_reverse(self) -> None:
        self._sort(Order(self._order.column, not self._order.is_reversed))

    def heading_clicked(self, x: int) -> None:
        ends = accumulate(width + text.GAP for width in self._widths(self.row_width))
        column = min(sum(x - _PICK_WIDTH >= end for end in ends), len(_HEADINGS) - 1)
        self._sort(Order(column, self._order == Order(column)))

    def row_clicked(self, x: int, *, twice: bool) -> None:
        if not (self.highlighted and isinstance(self.highlighted.found, Run)):
            super().row_clicked(x, twice=twice)
        elif twice or x < _PICK_WIDTH:
            self.app.simulate_key("space")

    def can_highlight(self, row: int) -> bool:
        return isinstance(self._rows[row], Listed)

    def draw_heading(self, width: int) -> Sequence[Content]:
        column = self._order.column
        headings: list[Content | str] = list(_HEADINGS)
        arrow = "↓" if bool(column) != self._order.is_reversed else "↑"
        headings[column] = text.styled(f"{_HEADINGS[column]}{arrow}", "bold $foreground")
        return [text.joined(" " * _PICK_WIDTH, text.columns(headings, self._widths(width), "lrrr"))]

    def draw_row(self, row: int, width: int) -> Content:
        item = self._rows[row]
        first = item if isinstance(item, Listed) else item.items[0]
        elsewhere = self.picks and first.section != self.picks[0].section
        if isinstance(item, Section):
            title = text.styled(f"{item.title} ", text.FAINT if elsewhere else "bold")
            return text.joined(title, text.styled("─" * (width - title.cell_length), text.FAINT))
        style = text.FAINT if elsewhere else ""
        if not isinstance(item.found, Run):
            flag = text.styled(" ! " if isinstance(item.found, BrokenFile) else "   ", text.BAD)
            return text.joined(flag, text.styled(elided(item.label, width - 3), style))
        widths, found = self._widths(width), headline(item, self.scores)
        scores = ["…"] * 3 if found is None else headline_cells(found)
        repeats = f" ({len(item.runs)} repeats)" if len(item.runs) > 1 else ""
        label = elided(item.label, max(widths[0] - len(repeats), 4)) + repeats
        mark, pick_style = self._pick_mark(item)
        line = text.columns([label, *scores], widths, "lrrr")
        return text.joined(mark, line).stylize_before(pick_style or style)

    def _pick_mark(self, item: Listed) -> tuple[str, str]:
        keys = [pick.key for pick in self.picks]
        if item.key not in keys:
            return " " * _PICK_WIDTH, ""
        if len(keys) > 2:
            return " ● ", f"bold {text.GOOD}"
        side = "AB"[keys.index(item.key)]
        return f" {side} ", f"bold {text.SIDES[side]}"

    def _widths(self, width: int) -> list[int]:
        return [max(text.width_left(width - _PICK_WIDTH, _SCORE_WIDTHS), 1), *_SCORE_WIDTHS]

    def _sort(self, order: Order) -> None:
        self._order = order
        self.rearrange()
