"""Systems by test sets: who beats the baseline, where, and on average?"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, ClassVar

from rich.cells import cell_len
from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from mtsig_tui.analysis.checks.table_warnings import after_rebasing
from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.results.result import Result
from mtsig_tui.data.planning import table_plan
from mtsig_tui.errors import InputError
from mtsig_tui.export.saved import experiment_behind
from mtsig_tui.format import NO_VALUE
from mtsig_tui.options.chosen import DECLARED
from mtsig_tui.options.reading import Choice
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import counted, natural_order
from mtsig_tui.records import replace
from mtsig_tui.report import verdicts, wording
from mtsig_tui.report.layout import Cell
from mtsig_tui.report.one_system import scores_table
from mtsig_tui.report.safety import elided, shortened
from mtsig_tui.report.set_tables import (
    AVERAGE,
    against_baseline,
    score_cell,
    shown_names,
    summary_cells,
)
from mtsig_tui.tui import text
from mtsig_tui.tui.guides import TABLE
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.base import FormDialog
from mtsig_tui.tui.screens.choosing import ChoiceDialog
from mtsig_tui.tui.screens.pair import PairScreen
from mtsig_tui.tui.screens.result import RESULT_KEYS, ResultScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Bar, Item, KeyBar, Pane
from mtsig_tui.tui.widgets.forest import Forest, ForestRow
from mtsig_tui.tui.widgets.row_list import RowList

_LONGEST_NAME, _SHORTEST_NAME = 28, 12
_MARKER_STYLES = {verdicts.BETTER: text.GOOD, verdicts.WORSE: text.BAD}
_WINS_WIDTH = 7
_WAITING = Cell("…")


class Grid(RowList):
    """Only the columns in view are drawn. The average stays in view while the test sets scroll."""

    is_filterable = True

    BINDINGS: ClassVar[list[BindingType]] = [
        key("left,h", "slide(-1)", "Move left"),
        key("right,l", "slide(1)", "Move right"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._table: Result | None = None
        self._sets: list[str | None] = []  # None is the average.
        self._names: Mapping[str, str] = {}
        self._cells: dict[tuple[str, str | None], Cell] = {}
        self._column = self._first_column = 0
        self.has_failed = False

    @property
    def system(self) -> str:
        return self._at(self.cursor, self._column)[0] if self._table else ""

    @property
    def test_set(self) -> str | None:
        """None on the average."""
        return self._at(self.cursor, self._column)[1] if self._table else None

    def show(self, table: Result) -> None:
        row, column = self.cursor, self._column
        if self._table is None:  # Start where there is something to see.
            row = int(table.systems[0] == table.baseline and len(table.systems) > 1)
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

    def go_to(self, test_set: str) -> None:
        if self._table and self._table.is_transposed:
            self.highlight(self._sets.index(test_set))
        else:
            self.action_slide(self._sets.index(test_set) - self._column)

    def sort_keys(self) -> Mapping[str, Callable[[int], Any]]:
        return {
            "the score in this column": self._rank_of,
            "name": lambda row: natural_order(self._labels[row].casefold()),
        }

    def _rank_of(self, row: int) -> float:
        table = self._table
        (system, name) = self._at(row, self._column)
        part = table and table.part(name)
        if (
            not (table and part)
            or (run := part.position(system)) is None
            or not part.has(table.primary.name, run)
        ):
            return math.inf
        return -table.primary.sign * part.scores[table.primary.name][run]

    def action_slide(self, step: int) -> None:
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
                self.action_slide(column - self._column)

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


class SetList(Forest, can_focus=False):
    shares_axis = True


class TableScreen(ResultScreen):
    GUIDE = TABLE
    TRAIL = "Table"
    WAYS_OUT: ClassVar = [*ResultScreen.WAYS_OUT, ("v", "chooses the systems and test sets")]
    AUTO_FOCUS = "Grid"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open_pair", "Open this system against the baseline, on this set", "pair"),
        key("c", "metric", "Choose the metric", "metric"),
        key("b", "baseline", "Make this system the baseline", "baseline"),
        key("v", "choose", "Choose the systems and the test sets", "choose"),
        key("A", "group", "Group the test sets, to test each group's average", "averages"),
        *RESULT_KEYS[:2],
        key("x", "transpose", "Swap the rows and the columns", "flip"),
        key("H", "agreement", "See how far each metric agrees with people", "agreement"),
        *RESULT_KEYS[2:],
    ]

    def __init__(self, session: Session, view: View) -> None:
        super().__init__(session, view)
        self._grid = Grid()
        self._subject = Bar("subject")
        self._forest = SetList()
        self._notes = Pane("notes")

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, self.verdict, self._grid, self._subject, self._forest)
        yield from (self._notes, self.status, KeyBar())

    def action_baseline(self) -> None:
        if self.result.metrics and self._grid.system != self.result.baseline:
            table = self.result.against(self._grid.system)
            self.rearrange(
                replace(self.view, result=after_rebasing(table) if self.view.is_as_saved else table)
            )

    def action_choose(self) -> None:
        if not (experiment := self.view.experiment):
            self.tell("A saved table is shown as it was saved. Open its runs to choose among them.")
            return
        self.app.push_screen(ChoiceDialog(experiment.plan), self._choose)

    def _choose(self, choice: Choice | None) -> None:
        if not (choice and self.view.experiment):
            return
        before = self.view.experiment.plan
        try:
            plan = table_plan(before.offered, choice, references=before.references)
            experiment = Experiment(plan, self.session.workspace)
        except InputError as error:
            self.tell_failure(error.message)
            return
        baseline = None
        if self.settings.baseline in plan.systems:
            baseline = self.settings.baseline
        table = Result(
            replace(self.settings, baseline=baseline, groups=()),
            plan.systems,
            {},
            pending=tuple(plan.test_sets),
        )
        self.job.cancel()
        self.app.switch_screen(
            TableScreen(self.session, replace(self.view, result=table, experiment=experiment))
        )

    def action_group(self) -> None:
        if not self.view.experiment:
            self.tell("A saved table is shown as it was saved. Open its runs to group them.")
            return
        now = "; ".join(DECLARED["group"].kind.to_text(self.settings.groups))
        example = "As in: into English=*-en; low-resource=en-is,en-hi"
        dialog = FormDialog("Groups of test sets", example, {"Groups": now}, self._grouped)
        self.app.push_screen(dialog, lambda settings: self.compute(settings) if settings else None)

    def _grouped(self, answers: Mapping[str, str]) -> Settings:
        given = [own.strip() for own in answers["Groups"].split(";") if own.strip()]
        groups: Any = DECLARED["group"].from_text(given)
        return replace(self.settings, groups=groups)

    def findable(self) -> Iterator[tuple[str, Callable[[], object]]]:
        yield from super().findable()
        for name in self.result.test_sets:
            yield f"Test set: {self.result.set_title(name)}", partial(self._grid.go_to, name)

    def action_transpose(self) -> None:
        flipped = replace(self.result, is_transposed=not self.result.is_transposed)
        self.view = replace(self.view, result=flipped)

    def action_open_pair(self) -> None:
        table = self.result
        system = self._grid.system
        name = self._grid.test_set or ""
        if against_baseline(table, table.test_sets.get(name), system):
            self.open_pair(name, system, table.baseline)
        else:
            self.tell("Move to another system's score on a test set that the baseline has too.")

    def open_pair(self, test_set: str, a: str, b: str) -> None:
        table = self.result
        part = self.result.test_sets[test_set]
        first, second = map([system.run_id for system in part.systems].index, (a, b))
        # With the table's metrics, so that nothing is scored anew.
        result = Result.of(part.between(first, second)).led_by(table.primary.name)
        if whole := self.view.experiment:
            experiment = whole.between(first, second, test_set)
        else:
            experiment = experiment_behind(
                result, self.session.workspace, self.view.saved_as or Path()
            )
        view = replace(
            self.view, result=result, experiment=experiment, trail=(table.set_title(test_set),)
        )
        self.app.push_screen(PairScreen.out_of(self, view))

    @property
    def legend(self) -> str:
        return f"{verdicts.BETTER} {verdicts.WORSE} p < {self.result.settings.alpha:g}"

    def draw(self) -> None:
        table = self.result
        sets = counted(len(table.test_sets) + len(table.pending), "test set")
        facts = self.view.facts(counted(len(table.systems), "system"), sets)
        title = "Table"
        if table.metrics:
            relation = "against" if len(table.systems) > 1 else "of"
            title = f"{table.primary.title} {relation} {table.label_of(table.baseline)}"
        how = wording.brief_settings(table.example) if table.test_sets else ""
        self.title_bar.show(
            [Item(text.styled(title, text.KEY), "metric"), Item(text.styled(facts))],
            [Item(text.styled(how, text.MUTED), "settings")] if self.size.width >= 100 else [],
        )
        self._grid.has_failed = bool(self.problem)
        self._grid.show(table)
        notes = [text.warning(warning.message) for warning in table.major_warnings]
        if len(table.systems) == 1 and table.metrics and not table.pending:
            notes = [*text.table_lines(scores_table(table, table.metrics)), *notes]
        self._notes.show(notes)

    @on(Grid.Highlighted)
    def _describe(self, message: Grid.Highlighted) -> None:
        table, system = self.result, self._grid.system
        if message.rows is not self._grid or not table.metrics:
            return
        parts = {"": table.average} if table.has_average else {}
        parts |= {name: table.part(name) for name in (*table.groups, *table.test_sets)}
        rows = [
            ForestRow.of(
                name,
                table.set_title(name) or AVERAGE,
                pair,
                table.primary,
                f"{pair.n_scored(table.primary):,}",
            )
            for name, part in parts.items()
            if (pair := against_baseline(table, part, system))
        ]
        names = shortened(
            [table.label_of(system), table.label_of(table.baseline)],
            max(self.size.width // 2 - 10, 8),
        )
        subject = text.joined(*map(text.side_label, "AB", names), separator="  vs  ")
        advice = "It shares no test set with the baseline."
        self._forest.display = self._subject.display = len(table.systems) > 1
        if system == table.baseline:
            advice = "This is the baseline; move to another system."
        self._subject.show([Item(subject if rows else text.styled(advice, text.MUTED))])
        confidence = wording.confidence(table.example)
        word = wording.better(table.primary)
        self._forest.show(rows, "Test set", confidence, word, self._grid.test_set or "")
