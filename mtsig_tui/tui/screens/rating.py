"""Blind rating: one entry at a time, with no name, score or tally in sight."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content, Span

from mtsig_tui.data.model import Run, input_paths
from mtsig_tui.data.scores import PREFERENCE
from mtsig_tui.data.systems import label_runs
from mtsig_tui.errors import InputError
from mtsig_tui.export.registry import check_place
from mtsig_tui.io.preferences import with_preference
from mtsig_tui.io.rating_sheet import RatingSheet
from mtsig_tui.io.score_files import checksum
from mtsig_tui.paths import absolute_path
from mtsig_tui.records import replace
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.differences import differing_stretches
from mtsig_tui.tui.recent import Recent, remember, sources_of, today
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.dialogs import FormDialog
from mtsig_tui.tui.screens.result import ResultScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import comparison_view
from mtsig_tui.tui.widgets.basics import Item, Pane, excerpt, labelled

_MOST_CHARACTERS = 20_000
_ANSWERS = {"1": "1 is better", "2": "2 is better", "0": "a tie", "": "skipped"}


class RatingScreen(FullScreen):
    GUIDE = guides.RATING
    AUTO_FOCUS = "Pane"
    NUMBERS: ClassVar = {
        1: "The first is better",
        2: "The second is better",
        0: "They are equally good",
    }
    back_hint = "stop for now"
    enter_hint = "show the verdict"

    def __init__(
        self,
        session: Session,
        sheet: RatingSheet,
        rater: str,
        on_answer: Callable[[], None],
        on_done: Callable[[], None],
    ) -> None:
        super().__init__(session)
        self._sheet = sheet
        self._rater = rater
        self._on_answer = on_answer
        self._on_done = on_done
        self._waiting = [row for row in sheet.rows if not row["better"].strip()]
        self._answered: list[dict[str, str]] = []
        self._shows_reference = not any(row["source"] for row in sheet.rows)
        self._texts = Pane("texts")

    def parts(self) -> ComposeResult:
        yield self._texts

    def on_pane_resized(self) -> None:
        self._show()

    @property
    def can_number(self) -> bool:
        return bool(self._waiting)

    can_skip = can_number

    def do_number(self, number: int) -> None:
        self._answer(str(number))

    def do_skip(self) -> None:
        self._answer("")

    def _answer(self, better: str) -> None:
        if self._saved(self._waiting[0], better):
            self._answered.append(self._waiting.pop(0))
        self._go_on()

    @property
    def can_undo(self) -> bool:
        return bool(self._answered)

    def do_undo(self) -> None:
        if self._saved(self._answered[-1], ""):
            self._waiting.insert(0, self._answered.pop())
        self._go_on()

    def do_reference(self) -> None:
        self._shows_reference = not self._shows_reference
        self._show()

    @property
    def can_enter(self) -> bool:
        return not self._waiting

    def do_enter(self) -> None:
        self.dismiss()
        self._on_done()

    def _saved(self, row: dict[str, str], better: str) -> bool:
        try:
            is_saved = self._sheet.answer(row, better, self._rater)
        except InputError as error:
            self.tell_failure(error.message)
            return False
        if not is_saved:
            self.tell("That entry was answered in another window, and its answer stands.")
            self._answered = [other for other in self._answered if other is not row]
        return is_saved

    def _go_on(self) -> None:
        self._sheet.refresh()
        self._waiting = [row for row in self._waiting if not row["better"].strip()]
        self._on_answer()
        self._show()

    def _show(self) -> None:
        rows, width = self._sheet.rows, self._texts.text_width
        n_rated = sum(bool(row["better"].strip()) for row in rows)
        bar = text.progress_bar(n_rated, len(rows), min(self.size.width // 3, 40))
        last = ""
        if self._answered:
            last = f"last: {_ANSWERS.get(self._answered[-1]['better'], 'rated')}"
        self.title_bar.show(
            [
                Item(text.styled("Blind rating", text.KEY)),
                Item(text.joined(bar, f" {n_rated:,}/{len(rows):,}")),
            ],
            [Item(text.styled(last, text.MUTED))],
        )
        self._texts.border_subtitle = ""
        if not self._waiting:
            skipped = ""
            if n_rated < len(rows):
                skipped = (
                    f"{len(rows) - n_rated:,} of the entries were skipped. Rate again to finish. "
                )
            where = (
                f"Your ratings are in {self._sheet.path}, and under Ratings in the list of runs."
            )
            self._texts.show(["", skipped + where, "", "Press enter to see the verdict."], "Done")
            return
        lines = [
            line
            for each in self._labelled(self._waiting[0])
            for line in (*labelled(*each, width), Content())
        ]
        self._texts.show(lines[:-1], "Which translation is better?")
        hints = [("1", "first"), ("2", "second"), ("0", "equally good")]
        if len(lines) - 1 > self._texts.content_size.height:
            hints.append(("↑↓", "scroll"))
        self._texts.border_subtitle = text.key_hints(*hints)

    def _labelled(self, row: dict[str, str]) -> Iterator[tuple[Content, Content]]:
        source, reference, *outputs = (
            excerpt(row[name], _MOST_CHARACTERS)
            for name in ("source", "reference", "first", "second")
        )
        if source:
            yield text.styled("src  ", text.MUTED), Content(source)
        if self._shows_reference:
            yield text.styled("ref  ", text.MUTED), text.styled(reference or "(none)", "italic")
        for side, output, stretches in zip(
            "12", outputs, differing_stretches(*outputs), strict=True
        ):
            # One colour for both, and not A's or B's.
            marked = Content(
                output, [Span(*each, "underline $text-secondary") for each in stretches]
            )
            label = text.joined(text.styled(f" {side} ", "bold reverse"), "  ")
            yield label, marked if output.strip() else text.styled("(blank)", text.PROVISIONAL)


def rate_pair(parent: FullScreen, runs: Sequence[Run]) -> None:
    """Ask how many entries to rate, and start. Earlier ratings of this pair are continued."""
    texts = sorted("\n".join(run.entries.outputs or ()) for run in runs)
    name = f"ratings-{checksum(''.join(texts))[1:]}.csv"
    runs = [replace(run, repeat="") for run in runs]

    def opened(answers: Mapping[str, str]) -> RatingSheet:
        if not (answers["Entries"].isdecimal() and int(answers["Entries"])):
            raise InputError("Give the number of entries as a whole number")
        named = parent.session.folder / os.path.expanduser(answers["File"])  # noqa: PTH111
        if named.suffix.lower() != ".csv":
            raise InputError("End the file's name in .csv")
        check_place(named, input_paths(run.provenance for run in runs))
        return RatingSheet.opened(
            named, runs, int(answers["Entries"]), parent.session.settings.seed
        )

    remark = (
        "Choose the number of entries now, at least 30, and rate them all. The file is saved in "
        "the open folder. If it exists already, you go on where you stopped."
    )
    fields = {"Entries": "100", "File": name}
    parent.app.push_screen(
        FormDialog("Rate blind", remark, fields, opened, partial(start_rating, parent, runs))
    )


def start_rating(
    parent: FullScreen, runs: Sequence[Run], sheet: RatingSheet, rater: str = ""
) -> None:
    """Show the entries that are still to be rated, and then the verdict of the ratings."""

    def note_the_progress() -> None:
        n_rated = sum(bool(row["better"].strip()) for row in sheet.rows)
        state = "finished" if n_rated == len(sheet.rows) else "unfinished"
        recent = Recent(
            folder=str(parent.session.folder),
            date=today(),
            title=" vs ".join(label_runs(runs)),
            verdict=f"{n_rated:,} of {len(sheet.rows):,} rated, {state}, in {sheet.path.name}",
            runs=tuple(run.where for run in runs),
            ratings=str(absolute_path(sheet.path)),
            sources=sources_of(runs),
        )
        remember(recent)

    def show_the_verdict() -> None:
        with parent.telling_failures():
            view = comparison_view(parent.session, with_preference(runs, [sheet.path]))
            settings = view.result.settings
            metrics = settings.metrics and (*settings.metrics, PREFERENCE)
            result = replace(view.result, settings=replace(settings, metrics=metrics))
            view = replace(view, result=result, ratings=sheet.path)
            parent.app.push_screen(ResultScreen.showing(parent.session, view, PREFERENCE))

    note_the_progress()
    if all(row["better"].strip() for row in sheet.rows):
        show_the_verdict()
    else:
        screen = RatingScreen(parent.session, sheet, rater, note_the_progress, show_the_verdict)
        parent.app.push_screen(screen)
