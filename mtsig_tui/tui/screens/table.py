"""Systems by test sets: who beats the baseline, where, and on average?"""

from dataclasses import replace
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from mtsig_tui.comparison.result import Result
from mtsig_tui.comparison.table_notices import after_rebasing
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import counted
from mtsig_tui.present import page, verdicts, wording
from mtsig_tui.present.safety import elided
from mtsig_tui.present.set_tables import AVERAGE, against_baseline
from mtsig_tui.saved.opening import experiment_behind
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.pair import PairScreen
from mtsig_tui.tui.screens.result import RESULT_KEYS, ResultScreen, Study
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.bar import Bar, Item, KeyBar
from mtsig_tui.tui.widgets.forest import Forest, ForestRow
from mtsig_tui.tui.widgets.grid import Grid
from mtsig_tui.tui.widgets.pane import Pane


class SetList(Forest, can_focus=False):
    shares_axis = True


class TableScreen(ResultScreen):
    GUIDE = guides.TABLE
    AUTO_FOCUS = "Grid"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open_pair", "Open this system against the baseline, on this set", "pair"),
        key("c", "metric", "Choose the metric", "metric"),
        key("b", "baseline", "Make this system the baseline", "baseline"),
        key("x", "transpose", "Swap the rows and the columns", "flip"),
        *RESULT_KEYS,
    ]

    def __init__(self, session: Session, study: Study) -> None:
        super().__init__(session, study)
        self._grid, self._subject, self._forest = Grid(), Bar("subject"), SetList()
        self._notes = Pane("notes")

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, self.verdict, self._grid, self._subject, self._forest)
        yield from (self._notes, self.status, KeyBar())

    def action_baseline(self) -> None:
        if self.result.metrics and self._grid.system != self.result.baseline:
            table = self.result.against(self._grid.system)
            self.rearrange(
                replace(
                    self.study, result=after_rebasing(table) if self.study.is_as_saved else table
                )
            )

    def action_transpose(self) -> None:
        flipped = replace(self.result, is_transposed=not self.result.is_transposed)
        self.study = replace(self.study, result=flipped)
        self.redraw()

    def action_open_pair(self) -> None:
        table, system, name = self.result, self._grid.system, self._grid.test_set or ""
        pair = against_baseline(table, table.test_sets.get(name), system)
        if pair is None:
            self.tell("Move to another system's score on a test set that the baseline has too.")
            return
        # With the table's metrics, so that nothing is scored anew.
        result = Result.of(pair).led_by(table.primary.name)
        if whole := self.study.experiment:
            order = [run.run_id for run in table.test_sets[name].runs]
            experiment = whole.between(order.index(system), order.index(table.baseline), name)
        else:
            experiment = experiment_behind(result, self.session.workspace)
        study = replace(self.study, result=result, experiment=experiment)
        self.app.push_screen(PairScreen.out_of(self, study))

    def state_verdict(self, metric: MetricInfo) -> Content:
        table = self.result
        luck = verdicts.luck(table.average, metric) if table.average else ""
        return text.stacked(
            [text.styled(page.verdict(table, metric), "bold"), *filter(None, [luck])]
        )

    def draw(self) -> None:
        table = self.result
        sets = counted(len(table.test_sets) + len(table.pending), "test set")
        facts = [counted(len(table.systems), "system"), sets, *["saved"] * self.study.is_as_saved]
        title = f"{table.primary.title} against {table.baseline}" if table.metrics else "Table"
        how = wording.brief_settings(table.lead) if table.test_sets else ""
        self.title_bar.show(
            [Item(text.styled(title, text.KEY), "metric"), Item(text.joined(" · ".join(facts)))],
            [Item(text.styled(how, text.MUTED), "settings")] if self.size.width >= 100 else [],
        )
        self._grid.show(table)
        self._notes.show(text.warning(notice.message) for notice in table.notices)

    @on(Grid.Highlighted)
    def _describe(self, message: Grid.Highlighted) -> None:
        table, system = self.result, self._grid.system
        if message.rows is not self._grid or not table.metrics:
            return
        parts = {"": table.average, **table.test_sets}
        rows = [
            ForestRow.of(
                name, name or AVERAGE, pair, table.primary, f"{pair.n_scored(table.primary):,}"
            )
            for name, part in parts.items()
            if (pair := against_baseline(table, part, system))
        ]
        names = (
            elided(name, max(self.size.width // 2 - 10, 8)) for name in (system, table.baseline)
        )
        subject = text.joined(*map(text.side_label, "AB", names), separator="  vs  ")
        advice = (
            "This is the baseline; move to another system."
            if system == table.baseline
            else "It shares no test set with the baseline."
        )
        self._subject.show([Item(subject if rows else text.styled(advice, text.MUTED))])
        confidence, word = wording.confidence(table.lead), wording.better(table.primary)
        self._forest.show(rows, "Test set", confidence, word, self._grid.test_set or "")
