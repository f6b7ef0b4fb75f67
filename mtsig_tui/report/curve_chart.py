"""A curve of scores against training steps, drawn in characters for the console and the app."""

from collections.abc import Iterable
from itertools import pairwise

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Curve
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.report import wording
from mtsig_tui.report.curves import band
from mtsig_tui.report.layout import Axis, Span
from mtsig_tui.report.safety import visible

STEP, BEST, CURSOR, BAND, BASELINE, OTHER_CURVE = "●", "◆", "│", "░", "╌", "·"
_COLUMNS_FOR_A_TICK = 10


class CurveChart:
    """One system's curve, on axes that also hold the baseline and the other systems' curves."""

    def __init__(
        self, comparison: Comparison, metric: MetricInfo, curve: Curve, width: int, height: int
    ) -> None:
        self._comparison = comparison
        self._metric = metric
        self._curve = curve
        self._scores = comparison.scores[metric.name]
        self._steps = {
            system: step
            for each in comparison.curves(metric)
            for system, step in each.steps.items()
        }
        self._baseline = _baseline_of(comparison, metric)
        spans = [band(comparison, metric, system) for system in self._steps]
        if self._baseline is not None:
            level = self._scores[self._baseline]
            spans.append(Span(level, level, level))
        self._vertical = Axis.covering(spans)
        self._horizontal = Axis(min(self._steps.values()), max(self._steps.values()))
        self._height = max(height - 2, 2)  # The ticks and the legend take a line each.
        ticks = self._vertical.round_ticks(max(self._height // 2, 3))
        self._labels = {self._row(tick): f"{tick:zg}" for tick in ticks}
        self._margin = max(map(len, self._labels.values()), default=0)
        self._width = max(width - self._margin - 2, 2)

    def lines(self, highlighted: int | None = None) -> list[str]:
        """Return the chart's lines of text, with a cursor through the `highlighted` checkpoint."""
        grid = [[" "] * self._width for _ in range(self._height)]
        self._draw_band(grid)
        if self._baseline is not None:
            grid[self._row(self._scores[self._baseline])] = [BASELINE] * self._width
        if highlighted is not None:
            for row in grid:
                row[self._column(self._steps[highlighted])] = CURSOR
        self._draw_steps(grid, self._steps, OTHER_CURVE)
        self._draw_steps(grid, self._curve.steps, STEP)
        if self._curve.best is not None:
            self._draw_steps(grid, [self._curve.best], BEST)
        lines = []
        for number, row in enumerate(grid):
            label = self._labels.get(number, "")
            lines.append(f"{label:>{self._margin}} {'┤' if label else '╎'}{''.join(row)}".rstrip())
        indent = " " * (self._margin + 2)
        return [*lines, indent + self._step_ticks(), indent + self._legend()]

    def _row(self, score: float) -> int:
        return round((1 - self._vertical.share(score)) * (self._height - 1))

    def _column(self, step: float) -> int:
        return self._horizontal.column(step, self._width)

    def _draw_steps(self, grid: list[list[str]], systems: Iterable[int], mark: str) -> None:
        for system in systems:
            grid[self._row(self._scores[system])][self._column(self._steps[system])] = mark

    def _draw_band(self, grid: list[list[str]]) -> None:
        for systems in pairwise(self._curve.steps):
            left, right = (self._column(self._steps[system]) for system in systems)
            first, second = (band(self._comparison, self._metric, system) for system in systems)
            for column in range(left, right + 1):
                share = (column - left) / max(right - left, 1)
                top = first.upper + share * (second.upper - first.upper)
                bottom = first.lower + share * (second.lower - first.lower)
                for row in range(self._row(top), self._row(bottom) + 1):
                    grid[row][column] = BAND

    def _step_ticks(self) -> str:
        ticks = self._horizontal.round_ticks(max(self._width // _COLUMNS_FOR_A_TICK + 2, 2))
        labels = [(tick, f"{tick:,.0f}") for tick in ticks if tick == int(tick)]
        return self._horizontal.labelled(labels, self._width).rstrip()

    def _legend(self) -> str:
        parts = [f"{BEST} best step"]
        if self._comparison.intervals:
            parts.append(f"{BAND} {wording.confidence(self._comparison)}")
        if self._baseline is not None:
            parts.append(f"{BASELINE} {visible(self._comparison.systems[self._baseline].label)}")
        if len(self._steps) > len(self._curve.steps):
            parts.append(f"{OTHER_CURVE} other systems")
        return "   ".join(parts)


def _baseline_of(comparison: Comparison, metric: MetricInfo) -> int | None:
    """Return the baseline's index, or else that of the first system that is not a checkpoint.

    Systems with no score on the metric are skipped.
    """
    others = [number for number, system in enumerate(comparison.systems) if system.step is None]
    for system in (comparison.baseline, *others):
        if system is not None and comparison.has(metric.name, system):
            return system
    return None
