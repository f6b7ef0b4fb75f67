"""How far each metric agrees with people, and the pairs that it gets wrong."""

import math
from collections.abc import Callable
from statistics import fmean
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from mtsig_tui.analysis.results.result import Result
from mtsig_tui.report.tables import agreement_table
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import Bar, Item, KeyBar, Pane
from mtsig_tui.tui.widgets.charts import XYChart
from mtsig_tui.tui.widgets.row_list import Menu


class AgreementScreen(FullScreen):
    GUIDE = guides.AGREEMENT
    AUTO_FOCUS = "Menu"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open_pair", "Open this pair", "pair"),
        key("escape,H", "dismiss", "Go back", "back"),
    ]

    def __init__(
        self, session: Session, result: Result, open_pair: Callable[[str, str, str], None]
    ) -> None:
        """`open_pair` takes a test set and two systems' ids."""
        super().__init__(session)
        assert result.agreement
        self._table = agreement_table(result, result.agreement)
        self._open_pair = open_pair
        self._human = result.agreement.human
        labels = {system.run_id: system.label for part in result.parts for system in part.systems}
        cases = [
            (name, case) for name, own in result.agreement.metrics.items() for case in own.against
        ]
        self._cases = [case for _, case in cases]
        self._menu = Menu(
            [
                (f"{result.title_of(name)} puts {labels[a]} above {labels[b]}", test_set)
                for name, (test_set, a, b) in cases
            ]
        )
        self._menu.is_filterable = True
        self._result = result
        self._chart = XYChart()
        self._title = Bar("title")
        self._counts = Pane("counts")
        self._heading = Bar("subject")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._counts, self._chart, self._heading, self._menu, KeyBar())

    def on_mount(self) -> None:
        self._title.show([Item(text.styled(self._table.title, text.KEY))])
        self._counts.show(
            [*text.table_lines(self._table), text.styled(self._table.note, text.MUTED)]
        )
        people = self._result.title_of(self._human)
        label = f"Across: a pair's gap on {people}. Up: the metric's, in its own spreads"
        self._chart.show(_gaps_by_metric(self._result, self._human), label, as_lines=False)
        heading = "No star points against people."
        if self._cases:
            heading = "Stars that point against people"
        self._heading.show([Item(text.styled(heading, "bold"))])

    def action_open_pair(self) -> None:
        if self._menu.row_count:
            self._open_pair(*self._cases[self._menu.cursor])


def _gaps_by_metric(result: Result, human: str) -> dict[str, list[tuple[float, float]]]:
    """Each pair is turned so that people's gap is positive. Below zero, the metric disagrees."""
    series = {}
    for name in result.agreement.metrics if result.agreement else ():
        points = []
        for part in result.test_sets.values():
            people, metric = part.metric(human), part.metric(name)
            for pair in part.pairs:
                if people and metric and part.has(human, *pair) and part.has(name, *pair):
                    theirs = people.sign * part.delta(human, *pair)
                    ours = metric.sign * part.delta(name, *pair)
                    points.append((abs(theirs), ours if theirs >= 0 else -ours))
        if points:
            spread = math.sqrt(fmean(ours**2 for _, ours in points)) or 1
            series[result.title_of(name)] = [(theirs, ours / spread) for theirs, ours in points]
    return series
