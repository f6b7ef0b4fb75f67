"""Checkpoints: each system's curve, and which of its steps is best."""

from collections.abc import Sequence
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.reactive import var

from mtsig_tui.analysis.results.findings import Curve
from mtsig_tui.analysis.results.result import Shape
from mtsig_tui.data.model import Run
from mtsig_tui.data.plan import ONLY_SET
from mtsig_tui.report import curve_chart, wording
from mtsig_tui.report.curve_chart import CurveChart
from mtsig_tui.report.curves import curve_table
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.screens.result import GrowingScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Bar, Item, Pane
from mtsig_tui.tui.widgets.row_list import Lines

_STYLES = {
    curve_chart.BAND: "$primary 45%",
    curve_chart.STEP: f"bold {text.SIDES['A']}",
    curve_chart.BEST: f"bold {text.GOOD}",
    curve_chart.BASELINE: text.SIDES["B"],
    curve_chart.CURSOR: "$foreground",
}


class CurveScreen(GrowingScreen, shape=Shape.STEPS):
    GUIDE = guides.CURVE
    TRAIL = "Steps"
    AUTO_FOCUS = "Lines"
    enter_hint = "pair"
    number = var(0, init=False)  # Which curve is in view.

    def __init__(self, session: Session, view: View, metric_name: str = "") -> None:
        super().__init__(session, view, metric_name)
        self._names = Bar("tabs", gap=0)
        self._chart = Pane("curve")
        self._steps = Lines()
        self._best: tuple[str, int | None] | None = None  # The curve's name, and its best step.

    def parts(self) -> ComposeResult:
        yield from (self.verdict, self._names, self._chart, self._steps, self.status)

    @property
    def _curve(self) -> Curve | None:
        curves = self.comparison.curves(self.metric) if self.metric else []
        return curves[self.number % len(curves)] if curves else None

    def runs_arrived(self, runs: Sequence[Run]) -> None:
        """Take in at once the new checkpoints of the systems that are shown."""
        families = {system.family for system in self.comparison.systems if system.step is not None}
        super().runs_arrived([run for run in runs if run.name.rpartition("@")[0] in families])
        if self.newcomers:
            self.do_refresh()

    def draw(self) -> None:
        comparison, metric, curve = self.comparison, self.metric, self._curve
        self.show_title("Checkpoints", wording.size(comparison, metric))
        curves = comparison.curves(metric) if metric else []
        self._names.display = len(curves) > 1
        self._names.show(
            [
                Item.option(
                    each.name, partial(setattr, self, "number", n), is_current=each == curve
                )
                for n, each in enumerate(curves)
            ]
        )
        if metric and curve:
            self._steps.show(text.table_lines(curve_table(comparison, metric, curve)))
            if curve.best is not None and self._best != (curve.name, curve.steps[curve.best]):
                self._best = (curve.name, curve.steps[curve.best])
                self._steps.highlight(list(curve.steps).index(curve.best))

    @on(Lines.Highlighted)
    @on(Pane.Resized)
    def _draw_the_chart(self) -> None:
        metric, curve, pane = self.metric, self._curve, self._chart
        if metric and curve and self._steps.cursor < len(curve.steps):
            chart = CurveChart(
                self.comparison, metric, curve, pane.text_width, pane.content_size.height
            )
            lines = chart.lines(list(curve.steps)[self._steps.cursor])
            drawing = text.stacked(lines).stylize(text.MUTED)
            for mark, style in _STYLES.items():
                drawing = drawing.highlight_regex(f"{mark}+", style=style)
            pane.show([drawing], f"{metric.title} of {curve.name} by step")

    def do_sideways(self, step: int) -> None:
        self.number += step

    def watch_number(self) -> None:
        self.draw()

    def do_enter(self) -> None:
        curve, comparison = self._curve, self.comparison
        if not curve:
            return
        step = list(curve.steps)[self._steps.cursor]
        rival = comparison.baseline if step == curve.best else curve.best
        if step == curve.best and rival in (None, step) and len(curve.steps) > 1:
            rival = next(other for other in reversed(list(curve.steps)) if other != step)
        if rival is None:
            self.tell("These steps get no verdict, so none of them is the best.")
        else:
            self.open_pair(ONLY_SET, self.result.systems[step], self.result.systems[rival])
