"""The list of runs, with their scores, their costs and their gaps to the baseline."""

from collections.abc import Sequence
from itertools import accumulate, chain

from textual.content import Content

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.data.model import Run, columns_named
from mtsig_tui.data.scores import Origin
from mtsig_tui.data.values import is_bookkeeping
from mtsig_tui.format import NO_VALUE
from mtsig_tui.io.discovery import BrokenFile
from mtsig_tui.metrics.registry import described, score_columns
from mtsig_tui.phrases import counted
from mtsig_tui.report.browsing import HEADLINE_METRICS, headline_cells
from mtsig_tui.report.expenses import expense_cells
from mtsig_tui.report.safety import elided
from mtsig_tui.tui import text
from mtsig_tui.tui.gaps import Gaps, Question, key_of
from mtsig_tui.tui.listing import Listed, Order, Section, arrange, cost_of, headline, successor
from mtsig_tui.tui.widgets.row_list import RowList

_MOST_COLUMNS, _LONGEST_HEADING = 4, 10
_PICK_WIDTH, _COST_WIDTH, _GAP_WIDTH = 3, 8, 10


class RunList(RowList):
    SEARCHES = "Search by name or test set, with commas between alternatives"
    can_search = True

    def __init__(self) -> None:
        super().__init__()
        self.sections: Sequence[Section] = ()
        self.scores: dict[str, Comparison | None] = {}
        self.picks: list[Listed] = []
        self.baseline: str | None = None  # The name of the pinned system.
        self.gaps: Gaps = {}
        self.new: set[str] = set()  # The keys of the rows that have arrived and not been visited.
        self._cost = ""  # The heading of the column of costs, if there is one.
        self._order = Order()
        self._columns: Sequence[str] = HEADLINE_METRICS
        self._rows: list[Section | Listed] = []

    @property
    def highlighted(self) -> Listed | None:
        row = self._rows[self.cursor] if self._rows else None
        return row if isinstance(row, Listed) else None

    @property
    def listed(self) -> list[Listed]:
        return [row for row in self._rows if isinstance(row, Listed)]

    @property
    def runs(self) -> list[Run]:
        """All the runs as they are pooled, whether the search hides them or not."""
        items = chain.from_iterable(section.items for section in self.sections)
        return [run for item in items for run in item.runs]

    def in_view(self) -> list[str]:
        """The keys of the runs on screen. A background thread may call this."""
        return [run.where for item in self._items_in_view() for run in item.scored]

    def _items_in_view(self) -> list[Listed]:
        first = self.scroll_offset.y
        rows = self._rows[first : first + self.app.size.height]
        return [row for row in rows if isinstance(row, Listed)]

    def question_about(self, item: Listed) -> Question | None:
        """The row with what it is compared with: the one picked run, or else the baseline."""
        rival = self.baseline_of(item)
        if len(self.picks) == 1:
            rival = self.picks[0] if self.picks[0].section == item.section else None
        return (item, rival) if item.runs and rival and rival is not item else None

    @property
    def highlighted_pair(self) -> Question | None:
        """The runs that Enter would compare, as A and B. A picked run is A, and a baseline is B."""
        item = self.highlighted
        if not (item and (question := self.question_about(item))):
            return None
        _, rival = question
        return (rival, item) if len(self.picks) == 1 else question

    def baseline_of(self, item: Listed) -> Listed | None:
        if not (self.baseline and item.runs):
            return None
        rivals = chain.from_iterable(
            s.items for s in self.sections[item.section : item.section + 1]
        )
        return next((rival for rival in rivals if rival.label == self.baseline), None)

    def open_questions(self, first: Sequence[Listed]) -> list[Question]:
        """The pairs still to be tested, for the cursor's row, `first` and the rows in view.

        A background thread may call this.
        """
        # A row that has been scored has its counts in the cache, so its test is quick.
        scored = [item for item in self._items_in_view() if headline(item, self.scores) is not None]
        questions = [self.highlighted_pair, *map(self.question_about, [*first, *scored])]
        return [
            (item, rival)
            for item, rival in filter(None, questions)
            if not (item.progress or rival.progress or key_of((item, rival)) in self.gaps)
        ]

    @property
    def lacks_its_baseline(self) -> bool:
        labels = (item.label for section in self.sections for item in section.items if item.runs)
        return self.baseline is not None and self.baseline not in labels

    @property
    def _has_gaps(self) -> bool:
        return bool(self.baseline or len(self.picks) == 1)

    def narrow(self, search: str) -> bool:
        self.search = search
        self.rearrange()
        return bool(self._rows)

    def _matching(self) -> Sequence[int]:
        return range(self.row_count)  # `rearrange` has applied the search.

    def _gap_cell(self, item: Listed) -> Content:
        if not (question := self.question_about(item)):
            is_the_baseline = len(self.picks) != 1 and item.label == self.baseline
            return text.styled("baseline" if is_the_baseline else "", text.SIDES["B"])
        if any(side.progress for side in question):
            return text.styled("unfinished", text.MUTED)
        if not (gap := self.gaps.get(key_of(question))):
            return text.joined("…   ")
        colour = {1: text.GOOD, -1: text.BAD}.get(gap.side, "")
        return text.styled(f"{gap.delta} {gap.marker:<2}", colour)

    def rearrange(self, follow: str | None = None) -> None:
        """Apply the search and the order, with the cursor on `follow` or else where it was."""
        follow = follow or (self.highlighted.key if self.highlighted else None)
        runs = self.runs
        stored = [
            name
            for name in score_columns(runs)
            if not (is_bookkeeping(name) or comes_from_a_plugin(name, runs))
        ]
        has_text = not runs or any(run.entries.outputs and run.entries.references for run in runs)
        from_text: Sequence[str] = HEADLINE_METRICS[:3]
        if stored:
            from_text = HEADLINE_METRICS[:2] if has_text else ()
        self._columns = [*from_text, *stored][:_MOST_COLUMNS]
        costs = (scored.systems[0] for scored in self.scores.values() if scored)
        self._cost = next(chain.from_iterable(map(expense_cells, costs)), "")
        if self._cost:
            self._columns = self._columns[: _MOST_COLUMNS - 2]
        if self._order.column > len(self._columns):
            self._order = Order()
        self._rows = list(
            arrange(self.sections, self.scores, self.search, self._order, self._columns)
        )
        keys = [row.key if isinstance(row, Listed) else "" for row in self._rows]
        self.set_rows(len(keys), keys.index(follow) if follow in keys else 0)

    def replace_sections(self, sections: Sequence[Section]) -> None:
        """Show other rows. This can come between any two keys, so the cursor stays on its run."""
        item, before = self.highlighted, self.listed
        self.sections = sections
        rows = arrange(sections, self.scores, self.search, Order(), self._columns)
        heir = item and successor(item, before, [row for row in rows if isinstance(row, Listed)])
        if not before and self.picks:  # A text file that was picked has just become a run.
            heir = self.picks[-1]
        self.rearrange(heir.key if heir else None)

    @property
    def can_sort(self) -> bool:
        return any(section.has_runs for section in self.sections)

    def do_sort(self) -> None:
        self._sort(Order((self._order.column + 1) % (1 + len(self._columns))))

    def heading_clicked(self, x: int) -> None:
        ends = accumulate(width + text.GAP for width in self._widths(self.row_width))
        column = min(sum(x - _PICK_WIDTH >= end for end in ends), len(self._columns))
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
        headings: list[Content | str] = list(self._headings)
        arrow = "↓" if bool(column) != self._order.is_reversed else "↑"
        headings[column] = text.styled(f"{self._headings[column]}{arrow}", "bold $foreground")
        return [
            text.joined(
                " " * _PICK_WIDTH,
                text.columns(headings, self._widths(width), self._alignment),
            )
        ]

    def draw_row(self, row: int, width: int) -> Content:
        item = self._rows[row]
        first = item if isinstance(item, Listed) else item.items[0]
        elsewhere = self.picks and first.section != self.picks[0].section
        if isinstance(item, Section):
            title = text.styled(f"{item.title} ", text.FAINT if elsewhere else "bold")
            return text.joined(title, text.styled("─" * (width - title.cell_length), text.FAINT))
        style = text.FAINT if elsewhere else ""
        if not item.runs:
            is_broken = isinstance(item.found, BrokenFile) and not item.found.is_unfinished
            flag = text.styled(" ! " if is_broken and not item.remark else "   ", text.BAD)
            label = text.styled(elided(item.label, width - _PICK_WIDTH), style)
            return text.joined(flag, label, "  ", text.styled(item.remark, style or text.MUTED))
        widths = self._widths(width)
        scores = headline(item, self.scores)
        cells: list[Content | str] = [self._name_cell(item, widths[0])]
        cells += (
            ["…"] * len(self._columns) if scores is None else headline_cells(scores, self._columns)
        )
        if self._cost:
            cells.append(cost_of(item, self.scores).get(self._cost, NO_VALUE))
        if self._has_gaps:
            cells.append(self._gap_cell(item))
        mark, pick_style = self._pick_mark(item)
        if item.progress:
            style = style or text.PROVISIONAL
        line = text.columns(cells, widths, self._alignment)
        return text.joined(mark, line).stylize_before(pick_style or style)

    def _name_cell(self, item: Listed, width: int) -> Content:
        members = ""
        if item.is_curve:
            members = f" ({counted(len({run.name for run in item.runs}), 'step')}, latest)"
        elif len(item.runs) > 1:
            members = f" ({len(item.runs)} repeats)"
        state = item.progress or ("new" if item.key in self.new else "")
        after = text.joined(members, text.styled(state and f" {state}", f"bold {text.WARNING}"))
        return text.joined(elided(item.label, max(width - after.cell_length, 4)), after)

    def _pick_mark(self, item: Listed) -> tuple[str, str]:
        keys = [pick.key for pick in self.picks]
        if item.key not in keys:
            return " " * _PICK_WIDTH, ""
        if len(keys) > 2:
            return " ● ", f"bold {text.GOOD}"
        side = "AB"[keys.index(item.key)]
        return f" {side} ", f"bold {text.SIDES[side]}"

    def _widths(self, width: int) -> list[int]:
        scores = [max(len(heading) + 1, 6) for heading in self._headings[1:]]
        if self._cost:
            scores[len(self._columns)] = _COST_WIDTH
        if self._has_gaps:
            scores[-1] = max(scores[-1], _GAP_WIDTH)
        return [max(text.width_left(width - _PICK_WIDTH, scores), 1), *scores]

    @property
    def _headings(self) -> list[str]:
        titles = (described(name).title.removesuffix(" match") for name in self._columns)
        headings = ["Run", *(elided(title, _LONGEST_HEADING) for title in titles)]
        if self._cost:
            headings.append(self._cost)
        if self._has_gaps:
            metric = next((gap.metric for gap in self.gaps.values() if gap.metric), "")
            headings.append(f"Δ {elided(metric, _LONGEST_HEADING)}")
        return headings

    @property
    def _alignment(self) -> str:
        return "l".ljust(len(self._headings), "r")

    def _sort(self, order: Order) -> None:
        self._order = order
        self.rearrange()


def comes_from_a_plugin(score: str, runs: Sequence[Run]) -> bool:
    return any(column.origin is Origin.PLUGIN for column in columns_named(score, runs))
