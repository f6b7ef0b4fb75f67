"""Systems by test sets: who beats the baseline, where, and on average?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.comparison.progress import Progress, finish
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.comparison.table_notices import after_rebasing
from mtsig_tui.comparison.tabulating import tabulate
from mtsig_tui.exporters.command import table_command
from mtsig_tui.phrases import counted
from mtsig_tui.present import gate_wording, set_tables, verdicts, wording
from mtsig_tui.present.methods import fullest_part
from mtsig_tui.present.safety import elided
from mtsig_tui.present.set_tables import AVERAGE, against_baseline
from mtsig_tui.present.stopwatch import Stopwatch
from mtsig_tui.runs.plan import Plan
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.jobs import Task
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.computing import RESULT_KEYS, ComputingScreen
from mtsig_tui.tui.screens.pair import PairScreen
from mtsig_tui.tui.screens.settings import SettingsDialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.study import Study
from mtsig_tui.tui.widgets.bar import Bar, Item, KeyBar
from mtsig_tui.tui.widgets.forest import Forest, ForestRow
from mtsig_tui.tui.widgets.grid import Grid
from mtsig_tui.tui.widgets.pane import Pane


@dataclass(frozen=True)
class TableSource:
    """What a table is computed from, and the words that would name the same on a command line."""

    plan: Plan
    arguments: Sequence[str] | None
    choices: Sequence[str]


class SetList(Forest, can_focus=False):
    shares_axis = True


class TableScreen(ComputingScreen):
    GUIDE = guides.TABLE
    AUTO_FOCUS = "Grid"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open_pair", "Open this system against the baseline, on this set", "pair"),
        key("c", "metric", "Choose the metric", "metric"),
        key("b", "baseline", "Make this system the baseline", "baseline"),
        key("x", "transpose", "Swap the rows and the columns", "flip"),
        *RESULT_KEYS,
    ]

    def __init__(
        self,
        session: Session,
        table: MainTable,
        source: TableSource | None = None,
        saved_as: Path | None = None,
    ) -> None:
        super().__init__(session, table.settings)
        self._table = table  # On screen, and possibly unfinished.
        self._settled = None if table.pending else table  # What a cancel goes back to.
        self._source, self._saved_as = source, saved_as
        self._problem = ""
        self._grid, self._subject, self._forest = Grid(), Bar("subject"), SetList()
        self._notes = Pane("notes")

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, self.verdict, self._grid, self._subject, self._forest)
        yield from (self._notes, self.status, KeyBar())

    def on_mount(self) -> None:
        if self._source:
            self.compute(self.settings)
        self._redraw()

    def compute(self, settings: Settings) -> None:
        if self._source is None:
            self.tell("A saved table is shown as it was saved. Open its runs to change a setting.")
            return
        self.settings, self._problem = settings, ""
        self.job.start(partial(self._tabulate, self._source.plan, settings), self._settle)

    def failed(self, message: str) -> None:
        if self._settled:
            self.tell_failure(message)
            self._settle(self._settled)
        else:
            self._problem = message
            self._redraw()

    def choose_metric(self, name: str) -> None:
        """It becomes the primary metric, so that an export leads with it too."""
        if name != self._table.primary.name:
            self._rearrange(self._table.led_by(name))

    def revert(self) -> bool:
        if self._settled:
            self._settle(self._settled)
        return self._settled is not None

    def action_metric(self) -> None:
        if self._table.metrics:
            testable = [metric for metric in self._table.metrics if metric.has_p_value]
            self.offer_metrics(testable, self._table.primary)

    def action_baseline(self) -> None:
        if self._table.metrics and self._grid.system != self._table.baseline:
            table = self._table.against(self._grid.system)
            self._rearrange(table if self._source else after_rebasing(table))

    def action_transpose(self) -> None:
        self._table = replace(self._table, is_transposed=not self._table.is_transposed)
        self._redraw()

    def action_open_pair(self) -> None:
        table, system, name = self._table, self._grid.system, self._grid.test_set
        pair = against_baseline(table, table.test_sets.get(name or ""), system)
        if pair is None:
            self.tell("Move to another system's score on a test set that the baseline has too.")
            return
        slots = self._source.plan.test_sets[name or ""] if self._source else ()
        runs = [
            s.load() for side in (system, table.baseline) for s in slots if s.place.system == side
        ]
        # With the table's metrics, so that nothing is scored anew.
        metrics = tuple(
            dict.fromkeys([table.primary.name, *(metric.name for metric in pair.metrics)])
        )
        pair = replace(pair, settings=replace(pair.settings, metrics=metrics))
        # Given its runs, the pair's own warnings are on their way.
        study = Study(
            replace(pair, notices=() if runs else pair.notices), runs, saved_as=self._saved_as
        )
        self.app.push_screen(PairScreen(self.session, study, table.primary.name))

    def action_export(self) -> None:
        source, command = self._source, None
        if source and source.arguments:
            command = table_command(
                self._table, source.arguments, self.session.read, source.choices
            )
        protected = source.plan.inputs if source else [*filter(None, [self._saved_as])]
        self.offer_export(self._table if self._settled else None, command, protected)

    def action_settings(self) -> None:
        self.app.push_screen(SettingsDialog(self.settings, self._table), self.use_settings)

    def action_warnings(self) -> None:
        self.show_warnings(self._table.notices, ())

    def _luck(self) -> list[str]:
        average = self._table.average
        return [luck] if average and (luck := verdicts.luck(average, self._table.primary)) else []

    def _tabulate(self, plan: Plan, settings: Settings, task: Task) -> MainTable:
        """In the background."""
        stopwatch = Stopwatch()

        def watch(progress: Progress) -> None:
            detail = stopwatch.describe(progress)
            task.report(lambda: (progress, detail), self._progressed)

        return finish(tabulate(plan, settings, self.session.workspace), watch)

    def _progressed(self, news: tuple[Progress, str]) -> None:
        progress, detail = news
        self.status.show_progress(progress, detail)
        so_far = progress.preview() if progress.preview else None
        # A finished table stays in view until the next is finished too.
        if (
            isinstance(so_far, MainTable)
            and not self._settled
            and so_far.pending != self._table.pending
        ):
            self._table = replace(so_far, is_transposed=self._table.is_transposed)
            self._redraw()

    def _rearrange(self, table: MainTable) -> None:
        """Show the same numbers another way at once. The warnings follow, if the runs are here."""
        self._table = table
        if self._source:
            wanted = table.settings
            self.compute(replace(self.settings, baseline=wanted.baseline, metrics=wanted.metrics))
            self._redraw()
        else:
            self._settle(table)

    def _settle(self, table: MainTable) -> None:
        self._table = self._settled = replace(table, is_transposed=self._table.is_transposed)
        self.settings = table.settings
        self._redraw()

    def _redraw(self) -> None:
        table = self._table
        sets = counted(len(table.test_sets) + len(table.pending), "test set")
        facts = [counted(len(table.systems), "system"), sets, *["saved"] * (not self._source)]
        title = f"{table.primary.title} against {table.baseline}" if table.metrics else "Table"
        how = wording.brief_settings(fullest_part(table)) if table.test_sets else ""
        self.title_bar.show(
            [Item(text.styled(title, text.KEY), "metric"), Item(text.joined(" · ".join(facts)))],
            [Item(text.styled(how, text.MUTED), "settings")] if self.size.width >= 100 else [],
        )
        self.verdict.update(self._state_verdict())
        self._grid.show(table)
        self._notes.show(text.warning(notice.message) for notice in table.notices)
        if not self.job.is_running:
            markers = f"{verdicts.BETTER} {verdicts.WORSE} p < {table.settings.alpha:g}"
            self.status.show_summary(markers, table.n_tests, table.notices, ())

    def on_resize(self) -> None:
        self._redraw()

    def _state_verdict(self) -> Content:
        table = self._table
        if self._problem:
            return text.styled(self._problem, text.BAD)
        if table.pending or not table.metrics:
            return text.styled("The average comes once every test set is done…", text.PROVISIONAL)
        if table.is_gated:
            return text.styled(gate_wording.table_verdict(table), "bold")
        return text.stacked(
            [text.styled(set_tables.verdict(table, table.primary), "bold"), *self._luck()]
        )

    @on(Grid.Highlighted)
    def _describe(self, message: Grid.Highlighted) -> None:
        table, system = self._table, self._grid.system
        if message.rows is not self._grid or not table.metrics:
            return
        parts = {"": table.average, **table.test_sets}
        rows = [
            ForestRow.of(name, name or AVERAGE, pair, table.primary, f"{pair.n_entries:,}")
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
        confidence, word = wording.confidence(fullest_part(table)), wording.better(table.primary)
        self._forest.show(rows, "Test set", confidence, word, self._grid.test_set or "")
