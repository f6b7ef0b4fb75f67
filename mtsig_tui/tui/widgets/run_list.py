"""The list of runs, and the preview of the highlighted one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.data.model import Run, columns_named
from mtsig_tui.data.scores import Origin
from mtsig_tui.data.values import is_bookkeeping
from mtsig_tui.errors import InputError
from mtsig_tui.harness.reports import run_time
from mtsig_tui.io.content import SavedResult, first_lines
from mtsig_tui.io.discovery import BrokenFile, TextFile
from mtsig_tui.messages import worded
from mtsig_tui.metrics.registry import described, score_columns
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.phrases import counted, listed
from mtsig_tui.report import wording
from mtsig_tui.report.browsing import HEADLINE_METRICS, headline_cells
from mtsig_tui.report.safety import elided
from mtsig_tui.tui import text
from mtsig_tui.tui.gaps import Gaps, Question, key_of
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.listing import Listed, Order, Section, arrange, headline, successor
from mtsig_tui.tui.marking import role_of
from mtsig_tui.tui.recent import Recent
from mtsig_tui.tui.widgets.basics import Pane, excerpt, labelled
from mtsig_tui.tui.widgets.row_list import RowList

_MOST_COLUMNS, _LONGEST_HEADING = 4, 10
_PICK_WIDTH = 3


class RunList(RowList):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("o", "sort_next", "Sort by the next column"),
        key("O", "sort_reverse", "Reverse the order"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.sections: Sequence[Section] = ()
        self.scores: dict[str, Comparison | None] = {}
        self.picks: list[Listed] = []
        self.baseline: str | None = None  # Its name, on whichever test sets it has.
        self.gaps: Gaps = {}
        self.new: set[str] = set()  # The keys of those that have arrived, until they are visited.
        self.search = ""
        self._order = Order()
        self._columns: Sequence[str] = HEADLINE_METRICS
        self._rows: list[Section | Listed] = []

    @property
    def highlighted(self) -> Listed | None:
        row = self._rows[self.cursor] if self._rows else None
        return row if isinstance(row, Listed) else None

    @property
    def listed(self) -> list[Listed]:
        return [row for row in self._rows if isinstance(row, Listed)]

    @property
    def runs(self) -> list[Run]:
        """Whatever the filter, and as they are pooled."""
        return [run for section in self.sections for item in section.items for run in item.runs]

    def in_view(self) -> list[str]:
        """The keys of the runs on screen. Another thread may ask."""
        return [run.where for item in self._items_in_view() for run in item.runs]

    def _items_in_view(self) -> list[Listed]:
        first = self.scroll_offset.y
        rows = self._rows[first : first + self.app.size.height]
        return [row for row in rows if isinstance(row, Listed)]

    def question_about(self, item: Listed) -> Question | None:
        """Against the one run that is picked, or else the baseline."""
        yardstick = self.baseline_of(item)
        if len(self.picks) == 1:
            yardstick = self.picks[0] if self.picks[0].section == item.section else None
        return (item, yardstick) if item.runs and yardstick and yardstick is not item else None

    def baseline_of(self, item: Listed) -> Listed | None:
        sections = (
            self.sections[item.section : item.section + 1] if self.baseline and item.runs else ()
        )
        rivals = (own for section in sections for own in section.items)
        return next((own for own in rivals if own.label == self.baseline), None)

    def questions_in_view(self) -> list[Question]:
        """Another thread may ask."""
        questions = map(self.question_about, self._items_in_view())
        return [own for own in questions if own and key_of(own) not in self.gaps]

    @property
    def lacks_its_baseline(self) -> bool:
        labels = (item.label for section in self.sections for item in section.items if item.runs)
        return self.baseline is not None and self.baseline not in labels

    @property
    def _has_gaps(self) -> bool:
        return bool(self.baseline or len(self.picks) == 1)

    def _gap_cell(self, item: Listed) -> Content:
        if not (question := self.question_about(item)):
            is_the_baseline = len(self.picks) != 1 and item.label == self.baseline
            return text.styled("baseline" if is_the_baseline else "", text.SIDES["B"])
        if not (gap := self.gaps.get(key_of(question))):
            return text.joined("…   ")
        colour = {1: text.GOOD, -1: text.BAD}.get(gap.side, "")
        return text.styled(f"{gap.delta} {gap.marker:<2}", colour)

    def rearrange(self, follow: str | None = None) -> None:
        """Apply the search and the order, with the cursor on `follow` or else where it was."""
        follow = follow or (self.highlighted.key if self.highlighted else None)
        runs = self.runs
        stored = [
            name
            for name in score_columns(runs)
            if not (is_bookkeeping(name) or _is_a_plugins(name, runs))
        ]
        has_text = not runs or any(run.entries.outputs and run.entries.references for run in runs)
        counted_ones = HEADLINE_METRICS[: 2 if stored else 3] if has_text or not stored else ()
        self._columns = [*counted_ones, *stored][:_MOST_COLUMNS]
        if not (self._order.column <= len(self._columns)):
            self._order = Order()
        self._rows = list(
            arrange(self.sections, self.scores, self.search, self._order, self._columns)
        )
        keys = [row.key if isinstance(row, Listed) else "" for row in self._rows]
        self.set_rows(len(keys), keys.index(follow) if follow in keys else 0)

    def replace_sections(self, sections: Sequence[Section]) -> None:
        """This can come between any two keys, so the cursor keeps to what the user had chosen."""
        item, before = self.highlighted, self.listed
        self.sections = sections
        rows = arrange(sections, self.scores, self.search, Order(), self._columns)
        heir = item and successor(item, before, [row for row in rows if isinstance(row, Listed)])
        if not before and self.picks:  # A text file that was picked has just become a run.
            heir = self.picks[-1]
        self.rearrange(heir.key if heir else None)

    def action_sort_next(self) -> None:
        self._sort(Order((self._order.column + 1) % (1 + len(self._columns))))

    def action_sort_reverse(self) -> None:
        self._sort(Order(self._order.column, not self._order.is_reversed))

    def heading_clicked(self, x: int) -> None:
        ends = accumulate(width + text.GAP for width in self._widths(self.row_width))
        column = min(sum(x - _PICK_WIDTH >= end for end in ends), len(self._columns))
        self._sort(Order(column, self._order == Order(column)))

    def row_clicked(self, x: int, *, twice: bool) -> None:
        if not (self.highlighted and isinstance(self.highlighted.found, Run)):
            super().row_clicked(x, twice=twice)
        elif twice or x < _PICK_WIDTH:
            self.app.simulate_key("space")

    def can_highlight(self, row: int) -> bool:
        return isinstance(self._rows[row], Listed)

    def draw_heading(self, width: int) -> Sequence[Content]:
        column = self._order.column
        headings: list[Content | str] = list(self._headings)
        arrow = "↓" if bool(column) != self._order.is_reversed else "↑"
        headings[column] = text.styled(f"{self._headings[column]}{arrow}", "bold $foreground")
        return [
            text.joined(
                " " * _PICK_WIDTH,
                text.columns(headings, self._widths(width), self._alignment),
            )
        ]

    def draw_row(self, row: int, width: int) -> Content:
        item = self._rows[row]
        first = item if isinstance(item, Listed) else item.items[0]
        elsewhere = self.picks and first.section != self.picks[0].section
        if isinstance(item, Section):
            title = text.styled(f"{item.title} ", text.FAINT if elsewhere else "bold")
            return text.joined(title, text.styled("─" * (width - title.cell_length), text.FAINT))
        style = text.FAINT if elsewhere else ""
        if not isinstance(item.found, Run):
            is_broken = isinstance(item.found, BrokenFile) and not item.found.is_unfinished
            flag = text.styled(" ! " if is_broken else "   ", text.BAD)
            if isinstance(item.found, Recent):
                return text.joined(flag, text.fitted(text.styled(item.label, style), width - 3))
            return text.joined(flag, text.styled(elided(item.label, width - 3), style))
        widths = self._widths(width)
        found = headline(item, self.scores)
        if found is None:
            scores = ["…"] * len(self._columns)
        else:
            scores = headline_cells(found, self._columns)
        repeats = f" ({len(item.runs)} repeats)" if len(item.runs) > 1 else ""
        label = elided(item.label, max(widths[0] - len(repeats), 4)) + repeats
        mark, pick_style = self._pick_mark(item)
        cells: list[Content | str] = [label, *scores]
        if item.key in self.new:
            cells[0] = text.joined(label, text.styled(" new", f"bold {text.WARNING}"))
        if self._has_gaps:
            cells.append(self._gap_cell(item))
        line = text.columns(cells, widths, self._alignment)
        return text.joined(mark, line).stylize_before(pick_style or style)

    def _pick_mark(self, item: Listed) -> tuple[str, str]:
        keys = [pick.key for pick in self.picks]
        if item.key not in keys:
            return " " * _PICK_WIDTH, ""
        if len(keys) > 2:
            return " ● ", f"bold {text.GOOD}"
        side = "AB"[keys.index(item.key)]
        return f" {side} ", f"bold {text.SIDES[side]}"

    def _widths(self, width: int) -> list[int]:
        scores = [max(len(heading) + 1, 6) for heading in self._headings[1:]]
        return [max(text.width_left(width - _PICK_WIDTH, scores), 1), *scores]

    @property
    def _headings(self) -> list[str]:
        titles = (described(name).title.removesuffix(" match") for name in self._columns)
        headings = ["Run", *(elided(title, _LONGEST_HEADING) for title in titles)]
        if self._has_gaps:
            headings.append("Δ against A" if len(self.picks) == 1 else "Δ to base")
        return headings

    @property
    def _alignment(self) -> str:
        return "l".ljust(len(self._headings), "r")

    def _sort(self, order: Order) -> None:
        self._order = order
        self.rearrange()


_SAMPLES = 3
_WIDE = 70  # Such a pane lies under the list, where lines are scarce.


class Preview(Pane):
    def show_item(self, item: Listed, scores: Comparison | None, options: ReadOptions) -> None:
        match item.found:
            case Run() as run:
                lines = [*_facts(run, scores), *_samples(run, self.text_width)]
            case SavedResult():
                lines = [text.joined("A saved comparison."), text.key_hints(("enter", "opens it"))]
            case TextFile(path):
                lines = [*_text_file(path, options)]
            case Recent() as recent:
                lines = [text.joined(recent.verdict), text.key_hints(("enter", "opens it again"))]
                self.show(lines, f"{recent.date}  {recent.title}")
                return
            case BrokenFile(is_unfinished=True):
                lines = [
                    text.joined("It cannot be read yet. mtsig tries again whenever it changes.")
                ]
            case BrokenFile(path, reason):
                cause = worded(reason, text.as_key).removeprefix(f"{path}: ")
                lines = [
                    text.styled(cause, text.BAD),
                    text.styled("Enter shows how it is read.", text.MUTED),
                ]
        where = text.styled(Path(item.key).name, text.MUTED)
        self.show([*lines, "", where], item.label)


def _facts(run: Run, scores: Comparison | None) -> Iterator[Content]:
    entries = run.entries
    languages = " → ".join(
        filter(None, [run.source_language, run.target_language or run.target_code])
    )
    errors = counted(entries.n_errors, "error") if entries.errors else ""
    facts = [languages, counted(len(entries), "entry"), errors, run_time(run), *run.traits.values()]
    yield text.styled(" · ".join(filter(None, facts)))
    if scores and not entries.outputs:
        yield from (
            text.joined(f"{m.title} {wording.own_score(scores, m, 0)}") for m in scores.metrics
        )
    elif stored := dict.fromkeys(
        name.partition(".")[0] if _is_a_plugins(name, [run]) else name
        for name in score_columns([run])
    ):
        yield text.styled(f"Also scored: {listed(stored)}", text.MUTED)


def _samples(run: Run, width: int) -> Iterator[Content]:
    entries = run.entries
    # Spread over the test set, whose first line is often a title or a canary.
    spread = dict.fromkeys(len(entries) * (n + 1) // (_SAMPLES + 1) for n in range(_SAMPLES))
    for number, entry in enumerate(spread if entries.outputs else ()):
        references = entries.references[entry] if entries.references else ()
        if number or width < _WIDE:
            yield Content()
        for label, sample in (
            ("src", entries.sources[entry] if entries.sources else ""),
            ("ref", next(iter(references), "")),
            ("out", entries.outputs[entry] if entries.outputs else ""),
        ):
            if sample:
                yield from labelled(
                    text.styled(f"{label} ", text.MUTED), Content(excerpt(sample, 400)), width
                )


def _text_file(path: Path, options: ReadOptions) -> Iterator[Content]:
    if role := role_of(options, path):
        yield text.styled(f"This is {role}. The key that marked it unmarks it.", text.GOOD)
    else:
        yield text.joined(
            "Mark it: ",
            text.key_hints(
                ("r", "reference"), ("S", "source"), ("D", "documents"), ("V", "scores")
            ),
        )
    with suppress(OSError, InputError):
        lines = first_lines(path).decode(errors="replace").removeprefix("\ufeff").splitlines()
        yield from (text.styled(excerpt(line, 200), text.MUTED) for line in lines[: 2 * _SAMPLES])


def _is_a_plugins(score: str, runs: Sequence[Run]) -> bool:
    return any(column.origin is Origin.PLUGIN for column in columns_named(score, runs))
