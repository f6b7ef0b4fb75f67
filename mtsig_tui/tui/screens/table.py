"""Systems by test sets: who beats the baseline, where, and on average?"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Label

from mtsig_tui.analysis.checks.table_warnings import after_rebasing
from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.data.plan import Plan
from mtsig_tui.data.planning import table_plan
from mtsig_tui.errors import InputError
from mtsig_tui.export.saved import experiment_behind
from mtsig_tui.options.chosen import DECLARED
from mtsig_tui.options.reading import Choice
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import counted
from mtsig_tui.records import replace
from mtsig_tui.report import verdicts, wording
from mtsig_tui.report.layout import Row
from mtsig_tui.report.one_system import scores_table
from mtsig_tui.report.set_tables import AVERAGE, against_baseline, choices_table
from mtsig_tui.report.styling import styled
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.screens.dialogs import Dialog, Findable, FormDialog, ReadingDialog
from mtsig_tui.tui.screens.result import ResultScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Bar, Item, Pane
from mtsig_tui.tui.widgets.fields import Ticks
from mtsig_tui.tui.widgets.forest import Forest, ForestRow
from mtsig_tui.tui.widgets.grid import Grid


class _ChoiceDialog(Dialog[tuple[Plan, frozenset[str]]]):
    """Asks for a table's systems and test sets. It gives a plan and the unticked systems."""

    AUTO_FOCUS = "Ticks"
    ENTER = "apply"
    HINTS = (("space", "tick"), ("a", "all"), ("←→", "column"))

    def __init__(
        self,
        plan: Plan,
        unticked: frozenset[str] | None,
        then: Callable[[tuple[Plan, frozenset[str]]], None],
    ) -> None:
        super().__init__("Systems and test sets", then)
        places = [spec.place for spec in plan.offered]
        self._plan = plan
        self._everyone = {place.system: place.system for place in places}
        ticked = plan.systems if unticked is None else self._everyone.keys() - unticked
        self._systems = Ticks(self._everyone, ticked)
        self._sets = Ticks({place.test_set: place.test_set for place in places}, plan.test_sets)

    def parts(self) -> ComposeResult:
        systems = Vertical(Label("Systems"), self._systems)
        sets = Vertical(Label("Test sets"), self._sets)
        yield Horizontal(systems, sets, id="choice")

    def do_sideways(self, step: int) -> None:
        self.focus_next()

    def answer(self) -> tuple[Plan, frozenset[str]]:
        before, ticked, test_sets = self._plan, self._systems.ticked, self._sets.ticked
        present = {spec.place.system for spec in before.offered if spec.place.test_set in test_sets}
        in_order = dict.fromkeys([*before.systems, *ticked])
        systems = tuple(system for system in in_order if system in ticked and system in present)
        if not systems:
            raise InputError("Tick at least one system, and a test set that it has a run on.")
        plan = table_plan(
            before.offered, Choice(systems, tuple(test_sets)), references=before.references
        )
        plan.require_rivals()
        unticked = frozenset(self._everyone.keys() - ticked)
        return replace(plan, average_by=before.average_by), unticked


def _choice_in_words(row: Row) -> str:
    """A row of the table of choices as a sentence."""
    _, best, as_good, *cheapest = (cell.text for cell in row.cells)
    sentence = f"{best} scores best. Not significantly worse than it: {as_good}."
    if as_good == "none":
        return f"{best} is significantly better than all the others."
    return f"{sentence} The cheapest of these is {cheapest[0]}." if cheapest else sentence


class SetList(Forest, can_focus=False):
    shares_axis = True


class TableScreen(ResultScreen, shape=Shape.TABLE):
    GUIDE = guides.TABLE
    TRAIL = "Table"
    WAYS_OUT = "Press s for the settings, v to choose systems and test sets, or esc to go back."
    AUTO_FOCUS = "Grid"
    enter_hint = "pair"

    def __init__(self, session: Session, view: View, metric_name: str = "") -> None:
        super().__init__(session, view, metric_name)
        self._grid = Grid(view.result)
        self._subject = Bar("subject")
        self._forest = SetList()
        self._notes = Pane("notes")
        self._choices: dict[str, str] = {}  # For each test set's title, which system to choose.

    def parts(self) -> ComposeResult:
        yield from (self.verdict, self._grid, self._notes, self._subject, self._forest, self.status)

    def do_export(self) -> None:
        """Export the table, with its systems in the order in which they are shown."""
        style = self.result.style
        sort = {"average": "score", "name": "name"}.get(self._grid.order, "given")
        if style.sort == "given" and self.result.metrics:
            style = replace(style, sort=sort)
        self.export(styled(self.result, style))

    def do_choices(self) -> None:
        choices = list(self._choices.items())
        self.app.push_screen(ReadingDialog("Which system to choose", {"On each test set": choices}))

    def do_baseline(self) -> None:
        if self.result.metrics and self._grid.system != self.result.baseline:
            table = self.result.against(self._grid.system)
            self.rearrange(
                replace(self.view, result=after_rebasing(table) if self.view.is_as_saved else table)
            )

    def do_choose(self) -> None:
        if self.view.experiment:
            plan = self.view.experiment.plan
            self.app.push_screen(_ChoiceDialog(plan, self.view.unticked, self._show_another))
        else:
            self.tell("A saved table is shown as it was saved. Open its runs to choose among them.")

    def _show_another(self, chosen: tuple[Plan, frozenset[str]]) -> None:
        plan, unticked = chosen
        baseline = self.settings.baseline if self.settings.baseline in plan.systems else None
        settings = replace(self.settings, baseline=baseline, groups=())
        view = replace(
            self.view,
            result=Analysis(settings, plan.systems, {}, pending=tuple(plan.test_sets)),
            experiment=Experiment(plan, self.session.workspace),
            unticked=unticked,
        )
        self.job.cancel()
        self.app.switch_screen(TableScreen(self.session, view))

    def do_group(self) -> None:
        if not self.view.experiment:
            self.tell("A saved table is shown as it was saved. Open its runs to group them.")
            return
        now = "; ".join(DECLARED["group"].kind.to_text(self.settings.groups))
        example = "Name each group and its test sets, as in: into English=*-en; small=en-is,en-hi"
        fields = {"Groups": now}
        self.app.push_screen(
            FormDialog("Groups of test sets", example, fields, self._grouped, self.compute)
        )

    def _grouped(self, answers: Mapping[str, str]) -> Settings:
        given = [group.strip() for group in answers["Groups"].split(";") if group.strip()]
        groups: Any = DECLARED["group"].from_text(given)
        return replace(self.settings, groups=groups)

    def findable(self) -> Iterator[Findable]:
        yield from super().findable()
        for name in self.result.test_sets:
            yield Findable(
                f"Test set: {self.result.set_title(name)}", partial(self._grid.go_to, name)
            )

    def do_transpose(self) -> None:
        self.export(styled(self.result, replace(self.result.style, transpose=True)))

    def do_enter(self) -> None:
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
        result = Analysis.of(part.between(first, second)).led_by(table.primary.name)
        if whole := self.view.experiment:
            experiment = whole.between(first, second, test_set)
        else:
            experiment = experiment_behind(
                result, self.session.workspace, self.view.saved_as or Path()
            )
        view = replace(
            self.view, result=result, experiment=experiment, trail=(table.set_title(test_set),)
        )
        self.open_part(view)

    @property
    def legend(self) -> str:
        return f"{verdicts.BETTER} {verdicts.WORSE} p < {self.result.settings.alpha:g}"

    def draw(self) -> None:
        table = self.result
        sets = counted(len(table.test_sets) + len(table.pending), "test set")
        title = "Table"
        if table.metrics:
            relation = "against" if len(table.systems) > 1 else "of"
            title = f"{table.primary.title} {relation} {table.label_of(table.baseline)}"
        self.show_title(title, counted(len(table.systems), "system"), sets)
        self._grid.has_failed = bool(self.problem)
        self._grid.show(table)
        self._choices = {}
        if table.metrics and len(table.systems) > 1:
            rows = choices_table(table, table.primary).rows
            self._choices = {row.cells[0].text: _choice_in_words(row) for row in rows}

    @on(Grid.Highlighted)
    def _describe(self, message: Grid.Highlighted) -> None:
        table, system = self.result, self._grid.system
        if message.rows is not self._grid or not table.metrics:
            return
        test_set = table.set_title(self._grid.test_set or "")
        notes: list[Content | str] = []
        if test_set in self._choices:
            notes = [f"On {test_set}: {self._choices[test_set]}"]
        elif len(table.systems) == 1 and not table.pending:
            notes += text.table_lines(scores_table(table, table.metrics))
        self._notes.show(notes)
        parts = {"": table.average} if table.has_average else {}
        parts |= {name: table.part(name) for name in (*table.groups, *table.test_sets)}
        rows = []
        for name, part in parts.items():
            if pair := against_baseline(table, part, system):
                if name not in table.test_sets:
                    pair = replace(pair, n_documents=0)
                title, size = table.set_title(name) or AVERAGE, pair.n_scored(table.primary)
                rows.append(ForestRow.of(name, title, pair, table.primary, f"{size:,}"))
        labels = [table.label_of(system), table.label_of(table.baseline)]
        subject = text.sides(labels, self.size.width // 2 - 10)
        advice = "It shares no test set with the baseline."
        self._forest.display = self._subject.display = len(table.systems) > 1
        if system == table.baseline:
            advice = "This is the baseline; move to another system."
        self._subject.show([Item(subject if rows else text.styled(advice, text.MUTED))])
        confidence = wording.confidence(table.example)
        word = wording.better(table.primary)
        self._forest.show(rows, "Test set", confidence, word, self._grid.test_set or "")
