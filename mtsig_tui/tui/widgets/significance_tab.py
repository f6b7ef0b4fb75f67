"""Every metric's test, with pictures of the highlighted one and what to know about it."""

from collections.abc import Iterator
from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message

from mtsig_tui.comparison.result import Comparison, Result
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import gate_wording, verdicts, wording
from mtsig_tui.tui import text
from mtsig_tui.tui.widgets.charts import Histogram, OwnIntervals
from mtsig_tui.tui.widgets.forest import Forest, ForestRow
from mtsig_tui.tui.widgets.pane import Pane


class MetricList(Forest):
    pass


class SignificanceTab(Vertical):
    @dataclass
    class MetricChosen(Message):
        name: str

    def __init__(self) -> None:
        super().__init__()
        self._list, self._notes = MetricList(), Pane("notes")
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
    if folded:
        yield ForestRow("", [wording.folded([metric.title for metric in folded])], is_remark=True)


def _notes(comparison: Comparison, metric: MetricInfo) -> Iterator[Content]:
    if comparison.gate:
        yield text.styled(gate_wording.verdict(Result.of(comparison)), "bold")
        yield from map(text.joined, gate_wording.details(Result.of(comparison)))
    test = comparison.test(metric.name)
    if test and not (comparison.provisional or test.identical):
        yield from map(text.joined, filter(None, [verdicts.luck(comparison, metric)]))
        yield text.joined(verdicts.power(comparison, metric, test))
    yield from (text.warning(notice.message) for notice in comparison.notices)
    facts = filter(None, [metric.title, wording.direction(metric), metric.signature])
    yield text.styled(" · ".join(facts), text.MUTED)
    yield from (text.styled(note, text.MUTED) for note in wording.notes(comparison))
