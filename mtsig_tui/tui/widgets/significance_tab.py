"""Every metric's test, with pictures of the highlighted one and what to know about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Result
from mtsig_tui.format import format_delta, format_score
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.report import wording
from mtsig_tui.report.layout import Axis, Span
from mtsig_tui.report.page import Page
from mtsig_tui.report.tables import own_span
from mtsig_tui.stats.inference import scored_deltas
from mtsig_tui.tui import text
from mtsig_tui.tui.plots import dots, histogram, interval_bar, position, tick_labels
from mtsig_tui.tui.widgets.basics import Pane
from mtsig_tui.tui.widgets.forest import Forest, ForestRow

_SMALLEST_WIDTH = 12


class Chart(Widget):
    ALLOW_SELECT = False
    _subject: tuple[Comparison, MetricInfo] | None = None

    def show(self, comparison: Comparison, metric: MetricInfo | None) -> None:
        self._subject = (comparison, metric) if metric else None
        self.border_title = text.joined(self.caption(comparison, metric) if metric else "")
        self.refresh()

    def caption(self, comparison: Comparison, metric: MetricInfo) -> str:
        raise NotImplementedError

    def draw(
        self, comparison: Comparison, metric: MetricInfo, width: int, height: int
    ) -> list[Content]:
        raise NotImplementedError

    def render(self) -> Content:
        if self._subject is None or self.size.width < _SMALLEST_WIDTH:
            return Content()
        return text.stacked(self.draw(*self._subject, *self.size))


class Histogram(Chart):
    """Δ on each resample, over its interval."""

    def caption(self, comparison: Comparison, metric: MetricInfo) -> str:
        found = comparison.resamples(metric.name)
        count = f"{found.resampled.shape[1]:,}" if found else "the"
        whose = " of the test set" if comparison.has_repeats else ""
        test = comparison.test(metric.name)
        if test and test.halves:
            whose = ", by halves"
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
            lower, zero, upper = (position(axis, x, width) for x in (span.lower, 0, span.upper))
            styles = [colour if lower <= x <= upper else text.FAINT for x in range(width)]
            bars = histogram(counts.tolist(), styles, zero, max(height - 2, 1))
        decimals = comparison.decimals(metric)
        ticks = [(x, format_delta(x, decimals)) for x in (span.lower, span.upper, span.middle)]
        return [
            *bars,
            interval_bar(span, axis, width, colour, against_zero=True),
            tick_labels([(0, "0"), *ticks], axis, width),
        ]


class OwnIntervals(Chart):
    """Both runs' intervals on one axis."""

    def caption(self, comparison: Comparison, metric: MetricInfo) -> str:
        return f"Each run, {wording.confidence(comparison)}"

    def draw(
        self, comparison: Comparison, metric: MetricInfo, width: int, height: int
    ) -> list[Content]:
        spans = [span for run in (0, 1) if (span := own_span(comparison, metric, run))]
        if not spans:
            return [text.styled("This comparison has none.", text.MUTED)]
        repeats = [
            comparison.by_metric[metric.name].repeat_scores[index] if run.repeats else ()
            for index, run in enumerate(comparison.systems)
        ]
        axis = Axis.covering([*spans, *(Span(x, x, x) for x in chain(*repeats))])
        lines = []
        for run, (side, span) in enumerate(zip("AB", spans, strict=True)):
            colour = text.MUTED if comparison.provisional else text.SIDES[side]
            interval = wording.own_interval(comparison, metric, run)
            caption = text.joined(
                text.styled(
                    f"{side} {wording.own_score(comparison, metric, run)} ", f"bold {colour}"
                ),
                text.styled(interval, text.PROVISIONAL if comparison.provisional else ""),
            )
            lines += [caption, interval_bar(span, axis, width, colour)]
            if repeats[run] and height >= 7:
                lines.append(dots(repeats[run], axis, width, colour))
            elif repeats[run]:
                lines[-1] = interval_bar(span, axis, width, colour, dots=repeats[run])
            elif height >= 7:
                lines.append(Content())
        ticks = [
            (x, format_score(x, comparison.decimals(metric))) for x in (axis.lower, axis.upper)
        ]
        return [*lines, tick_labels(ticks, axis, width)]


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
        self._charts = (Histogram(), OwnIntervals())
        self._comparison: Comparison | None = None
        self._metric_name: str | None = None

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._notes
        yield Horizontal(*self._charts, id="charts")

    def show(self, comparison: Comparison, metric: MetricInfo | None, waiting: str) -> None:
        name = metric.name if metric else None
        # New numbers must not undo a move of the cursor that the screen has yet to hear of.
        highlighted = self._list.highlighted if name == self._metric_name else name
        self._metric_name = name
        if comparison is not self._comparison or highlighted != self._list.highlighted:
            self._comparison = comparison
            rows = list(_rows(comparison, metric))
            self._list.show(
                rows, "Metric", wording.confidence(comparison), "ahead", highlighted or name
            )
        for chart in self._charts:
            chart.show(comparison, metric)
        self._notes.show(_notes(comparison, metric) if metric else [])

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
    page = Page(Result.of(comparison), metric, wording=text.as_key)
    if not comparison.provisional:
        yield from map(text.styled, filter(None, [*page.details, page.power]))
    yield from (text.warning(warning.message) for warning in page.warnings)
    facts = filter(None, [metric.title, wording.direction(metric)])
    yield text.styled(" · ".join(facts), text.MUTED)
    yield from (text.styled(note, text.MUTED) for note in wording.notes(comparison))
