"""Each metric's test, with the highlighted one's histogram and the entries that decide it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from mtsig_tui.analysis.questions.influence import top_entries
from mtsig_tui.analysis.results.comparison import CloseUp, Comparison
from mtsig_tui.analysis.results.findings import TopEntry
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.format import format_delta
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.report import wording
from mtsig_tui.report.layout import Axis
from mtsig_tui.report.page import Page
from mtsig_tui.stats.inference import scored_deltas
from mtsig_tui.tui import text
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.plots import histogram, interval_bar, tick_labels
from mtsig_tui.tui.widgets.basics import Pane
from mtsig_tui.tui.widgets.entry_texts import favouring_lines
from mtsig_tui.tui.widgets.forest import Forest, ForestRow

_SMALLEST_WIDTH = 12
_MOST_A_SIDE = 5
_LINES_FOR_BOTH_SIDES = 6


class Histogram(Widget):
    """The gap on each resample, drawn over its confidence interval."""

    ALLOW_SELECT = False
    _subject: tuple[Comparison, MetricInfo] | None = None

    def show(self, comparison: Comparison, metric: MetricInfo | None) -> None:
        self._subject = (comparison, metric) if metric else None
        self.border_title = text.joined(self.caption(comparison, metric) if metric else "")
        self.refresh()

    def render(self) -> Content:
        if self._subject is None or self.size.width < _SMALLEST_WIDTH:
            return Content()
        return text.stacked(self.draw(*self._subject, *self.size))

    def caption(self, comparison: Comparison, metric: MetricInfo) -> str:
        found = comparison.resamples(metric.name)
        count = f"{found.resampled.shape[1]:,}" if found else "the"
        whose = " of the test set" if comparison.has_repeats else ""
        return f"Δ {metric.title} over {count} resamples{whose}"

    def draw(
        self, comparison: Comparison, metric: MetricInfo, width: int, height: int
    ) -> list[Content]:
        shown = wording.figures_of(comparison, metric)
        if (span := shown.span) is None:
            return [text.styled("This difference has no test.", text.MUTED)]
        deltas = np.empty(0)
        if found := comparison.resamples(metric.name):
            deltas = scored_deltas(found.system_deltas(*comparison.rows))
        marks = (span.lower, span.middle, span.upper)
        axis = Axis(deltas.min(initial=min(0, *marks)), deltas.max(initial=max(0, *marks)))
        colour = text.SIDES.get(shown.winner, "$secondary")
        if comparison.provisional:
            colour = text.MUTED

        bars = [text.styled("Saved files keep no resamples.", text.MUTED), Content()]
        if len(deltas):
            shares = np.broadcast_to(axis.share(deltas), deltas.shape)  # type: ignore[arg-type]
            counts = np.bincount(np.rint(shares * (width - 1)).astype(int), minlength=width)
            lower, zero, upper = (axis.column(x, width) for x in (span.lower, 0, span.upper))
            styles = [colour if lower <= x <= upper else text.FAINT for x in range(width)]
            bars = histogram(counts.tolist(), styles, zero, max(height - 2, 1))
        decimals = comparison.decimals(metric)
        ticks = [(x, format_delta(x, decimals)) for x in (span.lower, span.upper, span.middle)]
        return [
            *bars,
            interval_bar(span, axis, width, colour, against_zero=True),
            tick_labels([(0, "0"), *ticks], axis, width),
        ]


class MetricList(Forest):
    pass


class SignificanceTab(Vertical):
    @dataclass
    class MetricChosen(Message):
        name: str

    def __init__(self) -> None:
        super().__init__()
        self._list = MetricList()
        self._notes = Pane("notes")
        self._histogram = Histogram()
        self._favouring = Pane("favouring")
        self._finding = Job(self, lambda problem: self._favouring.show([problem]))
        self._examined: tuple[CloseUp | None, MetricInfo | None] = (None, None)
        self._top: Sequence[TopEntry] = ()
        self._comparison: Comparison | None = None
        self._metric_name: str | None = None

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._notes
        yield Horizontal(self._histogram, self._favouring, id="charts")

    def show(self, comparison: Comparison, metric: MetricInfo | None, waiting: str) -> None:
        name = metric.name if metric else None
        # New numbers must not undo a move of the cursor that the screen has yet to hear of.
        highlighted = self._list.highlighted if name == self._metric_name else name
        self._metric_name = name
        if comparison is not self._comparison or highlighted != self._list.highlighted:
            self._comparison = comparison
            rows = list(_rows(comparison, metric))
            self._list.show(
                rows, "Metric", wording.confidence(comparison), "better", highlighted or name
            )
        self._histogram.show(comparison, metric)
        self._notes.show(
            _notes(comparison, metric) if metric and not comparison.provisional else []
        )
        near = comparison.close_up
        if near and metric and metric.name in near.by_metric:
            if self._examined != (near, metric):
                self._examined = (near, metric)
                stats = near.by_metric[metric.name]
                self._finding.start(
                    lambda _: top_entries(near.pairing, stats, metric, _MOST_A_SIDE), self._show_top
                )
        else:
            self._finding.cancel()
            self._examined = (None, None)
            self._show_top(
                comparison.top_entries if metric and metric == comparison.primary else ()
            )

    def _show_top(self, top: Sequence[TopEntry]) -> None:
        self._top = top
        self._draw_top()

    @on(Pane.Resized)
    def _draw_top(self) -> None:
        if self._comparison:
            pane = self._favouring
            labels = [system.label for system in self._comparison.systems]
            each_side = pane.content_size.height // _LINES_FOR_BOTH_SIDES + 1
            lines = favouring_lines(self._top, labels, pane.text_width, each_side)
            pane.show(
                lines[: pane.content_size.height // 3 * 3 or None], "What favours each system most"
            )

    @on(Forest.Highlighted)
    def _follow_cursor(self) -> None:
        name = self._list.highlighted
        if name and name != self._metric_name:
            self.post_message(self.MetricChosen(name))


def _rows(comparison: Comparison, in_view: MetricInfo | None) -> Iterator[ForestRow]:
    folded = [metric for metric in comparison.folded_metrics() if metric != in_view]
    for metric in comparison.metrics:
        if metric not in folded:
            yield ForestRow.of(metric.name, metric.title, comparison, metric)
    yield from (
        ForestRow("", [f"{title}: scoring…"], is_remark=True) for title in comparison.awaited
    )
    if folded:
        yield ForestRow("", [wording.folded([metric.title for metric in folded])], is_remark=True)


def _notes(comparison: Comparison, metric: MetricInfo) -> Iterator[Content]:
    page = Page(Analysis.of(comparison), metric, wording=text.as_key)
    facts = []
    if not (metric.sign > 0 and metric.direction):
        facts.append(f"{metric.title}: {wording.direction(metric)}.")
    if metric.name in comparison.intervals:
        a, b = (
            f"{wording.score_text(comparison, metric, run)} "
            f"{wording.score_interval_text(comparison, metric, run)}"
            for run in (0, 1)
        )
        facts.append(f"Scores and their {wording.confidence(comparison)}: A {a}, B {b}.")
    if facts:
        yield text.styled(" ".join(facts), text.MUTED)
    yield from map(text.styled, filter(None, [*page.details, page.power]))
