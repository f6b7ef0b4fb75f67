"""Why one run wins: faults, words and phrases, each of which leads to its entries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from textual import message
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from mtsig_tui.analysis.questions.explain import why_skip_reason
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.why import Why
from mtsig_tui.messages import Message
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import FAULTS
from mtsig_tui.records import Record
from mtsig_tui.report import why_tables
from mtsig_tui.report.layout import Table
from mtsig_tui.tui import text
from mtsig_tui.tui.entry_search import Finding
from mtsig_tui.tui.widgets.basics import Pane
from mtsig_tui.tui.widgets.row_list import RowList


class FindingLine(Record):
    content: Content
    subject: object = None  # The key of its entries in `Comparison.findings`; None for a heading.
    title: str = ""
    phrase: str = ""


class FindingList(RowList):
    heading_height = 0
    can_search = True
    lines: Sequence[FindingLine] = ()

    def can_highlight(self, row: int) -> bool:
        return self.lines[row].subject is not None

    def draw_row(self, row: int, width: int) -> Content:
        return self.lines[row].content

    def _reveal_cursor(self) -> None:
        super()._reveal_cursor()
        if not any(line.subject for line in self.lines[: self.cursor]):
            self.scroll_home(animate=False, immediate=True, force=True)


class WhyTab(Vertical):
    enter_hint = "entries"

    class EntriesWanted(message.Message):
        pass

    @dataclass
    class FindingOpened(message.Message):
        finding: Finding

    def __init__(self) -> None:
        super().__init__()
        self._summary = Pane("summary")
        self._list = FindingList()
        self._remarks = Pane("remarks")
        self._comparison: Comparison | None = None

    def compose(self) -> ComposeResult:
        yield from (self._summary, self._list, self._remarks)

    def show(self, comparison: Comparison, metric: MetricInfo | None, waiting: str) -> None:
        self._comparison = comparison
        why = comparison.why
        if why and not comparison.provisional:
            self._summary.show([text.styled(why_tables.summary(comparison, why), "bold")])
            remarks = [*why_tables.remarks(comparison, why), why_tables.CAVEAT]
            self._remarks.show(text.styled(remark, text.MUTED) for remark in remarks)
            self._list.lines = list(_lines(comparison, why))[1:]
        else:
            skip_reason = ""
            if comparison.close_up:
                skip_reason = why_skip_reason(comparison.close_up.pairing)
            self._summary.show([Message("This tab ", skip_reason, ".") if skip_reason else waiting])
            self._remarks.show([])
            self._list.lines = ()
        self._list.set_rows(len(self._list.lines))

    def do_enter(self) -> None:
        comparison = self._comparison
        line = self._list.lines[self._list.cursor] if self._list.lines else None
        if comparison and line and (entries := comparison.findings.get(line.subject)) is not None:
            finding = Finding(line.title, entries, line.phrase, comparison.settings.lowercase)
            self.post_message(self.FindingOpened(finding))
        elif line:  # A saved file does not say which entries are behind a row.
            self.post_message(self.EntriesWanted())


def _lines(comparison: Comparison, why: Why) -> Iterator[FindingLine]:
    for name, parts in why.errors.items():
        kinds = [(part, part.bucket, "") for part in parts]
        yield from _section(why_tables.errors_table(comparison, why, name), kinds)
    faults = [(kind, FAULTS[kind].lower(), "") for kind in why_tables.shown_faults(why)]
    yield from _section(why_tables.faults_table(why), faults)
    terms = [(term, f"the term “{term.target}”", "") for term in why.terms]
    yield from _section(why_tables.terms_table(why), terms)
    words = [(bucket, f"frequency {bucket.bucket}", "") for bucket in why.words]
    yield from _section(why_tables.words_table(comparison, why), words)
    phrases = [(phrase, f"“{phrase.text}”", phrase.text) for phrase in why.phrases]
    yield from _section(why_tables.phrases_table(why), phrases)


def _section(table: Table, subjects: Sequence[tuple[object, str, str]]) -> Iterator[FindingLine]:
    if not table.rows:
        return
    rows = list(map(text.cell_texts, table.rows))
    widths = text.column_widths([table.headings, *rows])
    yield from (FindingLine(Content()), FindingLine(text.styled(table.title, "bold")))
    styles = {side: f"bold {colour}" for side, colour in text.SIDES.items()}
    headings = [text.styled(name, styles.get(name, text.MUTED)) for name in table.headings]
    yield FindingLine(text.columns(headings, widths, table.alignment))
    for row, subject in zip(rows, subjects, strict=True):
        yield FindingLine(text.columns(row, widths, table.alignment), *subject)
