"""Checkpoints: a curve for each system, and which step is best."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.reactive import var

from mtsig_tui.analysis.results.findings import Curve
from mtsig_tui.report import wording
from mtsig_tui.report.curves import curve_table
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.pair import PairScreen
from mtsig_tui.tui.screens.result import RESULT_KEYS, ResultScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Bar, Item, KeyBar
from mtsig_tui.tui.widgets.charts import XYChart
from mtsig_tui.tui.widgets.row_list import Lines


class CurveScreen(ResultScreen):
    GUIDE = guides.CURVE
    TRAIL = "Steps"
    TAKES_NEW_RUNS = True
    AUTO_FOCUS = "Lines"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open_pair", "Open this step against the best", "pair"),
        key("right,l", "next_curve(1)", "Show the next system", "system"),
        key("left,h", "next_curve(-1)", "Show the system before"),
        key("c", "metric", "Choose the metric", "metric"),
        *RESULT_KEYS,
    ]

    number = var(0, init=False)  # Of the curve in view.

    def __init__(self, session: Session, view: View) -> None:
        super().__init__(session, view)
        self._names = Bar("tabs", gap=0)
        self._chart = XYChart()
        self._steps = Lines()

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, self.verdict, self._names, self._chart, self._steps)
        yield from (self.status, KeyBar())

    @property
    def _curves(self) -> list[Curve]:
        return self.comparison.curves(self.metric) if self.metric else []

    def draw(self) -> None:
        comparison, metric, curves = self.comparison, self.metric, self._curves
        self.title_bar.show(
            [
                Item(
                    text.joined(
                        text.styled("Checkpoints", text.KEY),
                        f"  {wording.size(comparison, metric)}",
                    )
                )
            ],
            [Item(text.styled(wording.brief_settings(comparison), text.MUTED), "settings")],
        )
        if not (metric and curves):
            return
        curve = curves[self.number % len(curves)]
        self._names.show(
            [
                Item.option(each.name, f"next_curve({n - self.number})", is_current=each == curve)
                for n, each in enumerate(curves)
            ]
        )
        scores = comparison.scores[metric.name]
        series = {
            each.name: [(step, scores[system]) for system, step in each.steps.items()]
            for each in curves
        }
        self._chart.show(series, f"{metric.title} by step", as_lines=True)
        self._steps.show(text.table_lines(curve_table(comparison, metric, curve)))

    def action_next_curve(self, step: int) -> None:
        self.number += step

    def watch_number(self) -> None:
        self.draw()

    def action_open_pair(self) -> None:
        if (curves := self._curves) and not self.comparison.provisional:
            curve = curves[self.number % len(curves)]
            system = list(curve.steps)[self._steps.cursor]
            if curve.best is None:
                self.tell("These steps get no verdict, so none of them is the best.")
            elif system == curve.best:
                self.tell("This is the best step; move to another.")
            else:
                self.app.push_screen(PairScreen.out_of(self, self.view.between(system, curve.best)))
