"""The same test within each slice of a field."""

from dataclasses import dataclass
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from mtsig_tui.analysis.questions.slices import slice_fields
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted
from mtsig_tui.report import verdicts, wording
from mtsig_tui.report.safety import elided
from mtsig_tui.report.tables import metrics_table
from mtsig_tui.tui import text
from mtsig_tui.tui.widgets.basics import Bar, Item, Pane
from mtsig_tui.tui.widgets.forest import Forest, ForestRow

_WHOLE = ""  # No slice has this name.
_NO_FIELDS = (
    "These runs have no field to slice by. A column of labels would give one, and so would a file "
    "of documents. To name that file, press i on it in the list of runs."
)


class SliceList(Forest):
    shares_axis = True


class SlicesTab(Vertical):
    enter_hint = "entries"

    class FieldChosen(Message):
        pass

    @dataclass
    class SliceOpened(Message):
        field: str
        value: str

    def __init__(self) -> None:
        super().__init__()
        self._bar = Bar("fields", gap=0)
        self._list = SliceList()
        self._detail = Pane("slice")
        self._fields: list[str] = []
        self._field = ""
        self._parts: dict[str, Comparison] = {}
        self._metric: MetricInfo | None = None
        self._waiting = ""

    def compose(self) -> ComposeResult:
        yield from (self._bar, self._list, self._detail)

    def field_of(self, comparison: Comparison) -> str:
        """The field that is chosen, among those that the comparison has or could have."""
        if comparison.close_up or not self._fields:
            possible = slice_fields(comparison.close_up.pairing) if comparison.close_up else []
            self._fields = possible or list(comparison.slices)
        if self._field not in self._fields:
            self._field = next(iter([*comparison.slices, *self._fields]), "")
        return self._field

    def show(self, comparison: Comparison, metric: MetricInfo | None, waiting: str) -> None:
        field = self.field_of(comparison)
        self._metric = metric
        self._waiting = _NO_FIELDS if comparison.close_up and not field else waiting
        options = [
            Item.option(name, partial(self._choose, name), is_current=name == field)
            for name in self._fields
        ]
        label = Item(text.joined(f"{metric.title} by " if metric and options else ""))
        n_tests = sum(part.n_tests for part in comparison.slices.get(field, {}).values())
        count = text.styled(
            f"{counted(n_tests, 'test')} in this tab" if n_tests else "", text.MUTED
        )
        self._bar.show([label, *options], [Item(count)])
        self._parts = {}
        rows = []
        if metric and field in comparison.slices:
            self._parts = {**comparison.slices[field], _WHOLE: comparison}
            rows = [
                ForestRow.of(
                    value, value or "Whole set", part, metric, f"{part.n_scored(metric):,}"
                )
                for value, part in self._parts.items()
                if metric.name in part.scores
            ]
        word = wording.better(metric) if metric else ""
        self._list.show(rows, field, wording.confidence(comparison), word, self._list.highlighted)

    def _choose(self, field: str) -> None:
        self._field = field
        self._list.rows = ()
        self._list.set_rows(0)
        self.post_message(self.FieldChosen())

    @property
    def can_field(self) -> bool:
        return self._field in self._fields and len(self._fields) > 1

    def do_field(self) -> None:
        self._choose(self._fields[(self._fields.index(self._field) + 1) % len(self._fields)])

    def do_enter(self) -> None:
        if self._list.highlighted is not None:
            self.post_message(self.SliceOpened(self._field, self._list.highlighted))

    @on(Forest.Highlighted)
    def _describe(self) -> None:
        value, metric = self._list.highlighted, self._metric
        if value is None or metric is None:
            self._detail.show([self._waiting])
            return
        part = self._parts[value]
        lines: list[Content | str] = [text.verdict(verdicts.verdict(part, metric))]
        if (test := part.test(metric.name)) and not (test.result.significant or test.identical):
            lines.append(text.styled(verdicts.power(part, metric, test), text.MUTED))
        if value != _WHOLE:
            lines += [text.warning(warning.message) for warning in part.warnings]
        lines += ["", *text.table_lines(metrics_table(part, lambda each: elided(each.title, 16)))]
        self._detail.show(lines, f"{value or 'Whole set'} · {wording.size(part)}")
