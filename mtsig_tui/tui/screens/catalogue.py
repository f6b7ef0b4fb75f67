"""The list of what is in a folder, kept up to date as it is scanned, scored, tested and watched."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from threading import Event, Thread

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen

from mtsig_tui.data.model import Run
from mtsig_tui.errors import describe_failure
from mtsig_tui.io.discovery import BrokenFile, Catalogue
from mtsig_tui.paths import real_path
from mtsig_tui.phrases import counted
from mtsig_tui.report.safety import elided
from mtsig_tui.tui import guides, keys, scanning, text
from mtsig_tui.tui.gaps import Details, Gaps, Question, QuestionKey, find_details, find_gaps, key_of
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.listing import Listed, Scores, list_sections, score_runs, short_path
from mtsig_tui.tui.recent import Recent, recent_in
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.dialogs import Findable
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import Bar, Item, Pane
from mtsig_tui.tui.widgets.run_list import RunList
from mtsig_tui.tui.widgets.side_pane import SidePane

_LATEST_ARRIVALS = 5  # These are tested at once. Any others are tested as they come into view.
_NEVER_HELD = ("quit", "help", "open", "back")


class CatalogueScreen(FullScreen):
    AUTO_FOCUS = "RunList"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.rows = RunList()
        self.wanted_picks: list[str] = []  # Keys of rows, which a scan may have yet to find.
        self._frame = Vertical(self.rows, id="runs")
        self._side = SidePane()
        self._news = Bar("news")
        self._status = Bar("status")
        self._scan = Job(self, self._scan_failed)
        self._scoring = Job(self, self.tell_failure)
        self._testing = Job(self, self.tell_failure)
        self._examining = Job(self, lambda _: None)  # The gap's own test reports any failure.
        self._details: Details | None = None
        self._examined: QuestionKey | None = None
        self._recents: list[Recent] = []
        self._arrivals: list[str] = []  # The keys of the rows that have arrived, the latest last.
        self._visited = ""
        self._footnote = ""
        self._is_scan_awaited = False  # A scan that a changed file has set off goes unnoticed.
        self._has_changes = False
        self._held_keys: list[str] = []
        self._has_ended = Event()

    def parts(self) -> ComposeResult:
        self._frame.border_title = "Runs"
        yield from (Horizontal(self._frame, self._side, id="browser"), self._news, self._status)

    def next_step(self) -> Content:
        """The advice under the list."""
        raise NotImplementedError

    def scanned(self) -> None:
        """Called when a scan has ended well."""

    @property
    def is_scanning(self) -> bool:
        return self._scan.is_running and self._is_scan_awaited

    def on_mount(self) -> None:
        Thread(target=self._watch_files, daemon=True).start()

    def on_unmount(self) -> None:
        self._has_ended.set()

    def on_screen_suspend(self) -> None:
        """Stop the list's work, so that a comparison has the processor to itself."""
        if not isinstance(self.app.screen, ModalScreen):
            for job in (self._scoring, self._testing, self._examining):
                job.cancel()
            self._examined = None

    def resume(self) -> None:
        self._recents = recent_in(self.session.folder)
        if self.session.has_new_files:
            self.call_after_refresh(self.do_refresh)
        else:
            self.show(self.session.catalogue)

    def press(self, key: str, action: keys.Action) -> None:
        """Act on a key; or, if it needs rows that the scan has yet to find, keep it until then."""
        may_want_an_export = bool(self.session.exported) and action.name in ("last", "enter")
        needs_every_row = action.name in ("pick_all", "table", "pool") or may_want_an_export
        is_early = (self.is_scanning or self.session.has_new_files) and (
            needs_every_row or not self.rows.listed
        )
        if key and action.name not in _NEVER_HELD and (is_early or self._held_keys):
            self._held_keys.append(key)
        else:
            super().press(key, action)

    async def _release_keys(self) -> None:
        held, self._held_keys = self._held_keys, []
        for key in held:
            await self.app.run_action(f"press({key!r})")

    def findable(self) -> Iterator[Findable]:
        for section in self.rows.sections:
            if section.has_runs:
                yield Findable(f"Test set: {section.title}", partial(self._go_to, section.items[0]))
            for item in section.items:
                file = Path(item.key).name if item.runs else ""
                label = " · ".join(filter(None, [item.label, section.title, file]))
                yield Findable(label, partial(self._go_to, item))

    def _go_to(self, item: Listed) -> None:
        self.rows.search = ""
        self.rows.rearrange(item.key)

    def set_picks(self, picks: list[Listed]) -> None:
        self.rows.picks = picks
        self.wanted_picks = [pick.key for pick in picks]
        self.rows.redraw()
        self._test_gaps()
        self._describe()

    def _watch_files(self) -> None:
        try:
            scanning.watch(self.session, self._has_ended, partial(self.call_later, self.announce))
        except Exception as error:
            problem = f"New files will no longer appear by themselves: {describe_failure(error)}"
            self.call_later(self.tell_failure, problem)

    def announce(self, changed: Collection[Path]) -> None:
        """Tell every screen on this folder that these files have changed."""
        for screen in self._screens_on_the_folder():
            screen.files_changed(changed)

    def _screens_on_the_folder(self) -> list[FullScreen]:
        screens = (screen for screen in self.app.screen_stack if isinstance(screen, FullScreen))
        return [screen for screen in screens if screen.session is self.session]

    def files_changed(self, paths: Collection[Path]) -> None:
        self._has_changes = self._scan.is_running
        if not self._has_changes:
            self._start_scan(is_awaited=False)

    def do_refresh(self) -> None:
        self._start_scan(is_awaited=True)

    def start_afresh(self, picked: str = "") -> None:
        """Empty the list, and scan the folder again. The row with the key `picked` gets picked."""
        self.wanted_picks = [picked] if picked else []
        self.show(Catalogue())
        self.do_refresh()

    def _start_scan(self, *, is_awaited: bool) -> None:
        self._scoring.cancel()
        self._is_scan_awaited = is_awaited
        self.session.has_new_files = False
        # A first scan fills the list as it goes. A later one leaves the list usable until its end.
        show = (lambda _: None) if self.rows.listed else self.show
        self._scan.start(partial(scanning.scan, self.session, show), self._scanned)
        self._describe()

    def _scanned(self, catalogue: Catalogue) -> None:
        named = (spec.run for spec in self.session.named if not spec.reload)
        known = {run.provenance for run in (*self.session.catalogue.runs, *named)}
        self.show(catalogue)
        if not self._is_scan_awaited:
            self._welcome({run.where for run in catalogue.runs if run.provenance not in known})
        if self._has_changes:
            self.files_changed(())
        self.scanned()
        self.app.call_later(self._release_keys)

    def _scan_failed(self, message: str) -> None:
        self._held_keys = []
        self.tell_failure(message)
        if not self._is_scan_awaited:  # The list fills again when the files are back.
            self.show(Catalogue(broken=[BrokenFile(self.session.paths[0], message)]))
        elif self.session.read.set_files:
            self.session.drop_the_references()
            self.do_refresh()
        self._describe()

    def _welcome(self, places: Collection[str]) -> None:
        """Mark the rows of the runs that have just arrived at these places, and test them."""
        runs: list[Run] = []
        for item in chain.from_iterable(section.items for section in self.rows.sections):
            if arrived := [run for run in item.whole_runs if run.where in places]:
                self.rows.new.add(item.key)
                self._arrivals = [*self._arrivals, item.key][-_LATEST_ARRIVALS:]
                runs += arrived
        if runs:
            for screen in self._screens_on_the_folder():
                screen.runs_arrived(runs)
        self._test_gaps()
        self._describe()

    def show(self, catalogue: Catalogue) -> None:
        """Fill the list. Scores and gaps are kept for the runs whose files are the same."""
        rows = self.rows
        unchanged = {run.provenance for run in self.session.catalogue.runs}
        unchanged &= {run.provenance for run in catalogue.runs}
        kept = {provenance.where for provenance in unchanged if provenance}
        rows.scores = {where: scores for where, scores in rows.scores.items() if where in kept}
        self.session.catalogue = catalogue
        sections = list_sections(self.session, self._recents if catalogue.groups else [])
        systems = {item.key: item for each in sections for item in each.items if item.runs}
        current = {run.provenance for item in systems.values() for run in item.runs}
        rows.gaps = {
            sides: gap for sides, gap in rows.gaps.items() if current.issuperset(chain(*sides))
        }
        rows.baseline = self.session.settings.baseline
        picks = [systems[key] for key in self.wanted_picks if key in systems]
        rows.picks = [pick for pick in picks if pick.section == picks[0].section]
        rows.replace_sections(sections)
        self._score()

    def score_afresh(self) -> None:
        """Throw away the scores and the gaps, because the settings have changed."""
        self._testing.cancel()
        self.rows.gaps.clear()
        self.rows.scores.clear()
        self._examined = None
        self._score()

    def _score(self) -> None:
        unscored = {run.where for run in self.rows.runs} - self.rows.scores.keys()
        runs = [run for run in self.session.catalogue.runs if run.where in unscored]
        if runs and self.is_current and not self._scan.is_running:
            work = partial(score_runs, runs, self.rows.in_view, self.session, self._add_scores)
            self._scoring.start(work, self._add_scores)
        self._test_gaps()
        self._describe()

    def _add_scores(self, scores: Scores) -> None:
        self.rows.scores.update(scores)
        self.rows.rearrange()

    def _arrived_rows(self) -> list[Listed]:
        """The rows that have arrived and not been visited, the latest first."""
        items = chain.from_iterable(section.items for section in self.rows.sections)
        new = {item.key: item for item in items if item.key in self.rows.new}
        return [new[key] for key in reversed(self._arrivals) if key in new]

    def _open_questions(self) -> list[Question]:
        return self.rows.open_questions(self._arrived_rows())

    def _test_gaps(self) -> None:
        if self.is_current and not self._testing.is_running and self._open_questions():
            work = partial(find_gaps, self._open_questions, self.session, self._add_gaps)
            self._testing.start(work, self._add_gaps)

    def _add_gaps(self, gaps: Gaps) -> None:
        self.rows.gaps.update(gaps)
        self.rows.redraw()
        self._test_gaps()
        self._describe()

    @on(RunList.Highlighted)
    @on(Pane.Resized)
    def _visit(self) -> None:
        if (item := self.rows.highlighted) and item.key != self._visited:
            self._visited = item.key
            self.rows.new.discard(item.key)
        self._test_gaps()
        self._describe()

    def _describe(self) -> None:
        item = self.rows.highlighted
        is_expecting = self.is_scanning or self.session.has_new_files
        is_empty = not (item or is_expecting or self.rows.search)
        if is_empty != self.has_class("-empty"):
            self.set_class(is_empty, "-empty")
            self.set_focus(None if is_empty else self.rows)
        if question := self.rows.highlighted_pair:
            self._answer(question)
        elif item:
            self._side.show_item(item, self.rows.scores)
        elif self.rows.search:
            self._side.show(["No run has these words. Esc clears the search."])
        else:
            self._side.show([] if is_expecting else guides.EMPTY_FOLDER)
        self._draw_title()
        self._draw_news()
        self._status.show([Item(self.next_step())])
        self.key_bar.refresh()

    def _answer(self, question: Question) -> None:
        """Show the gap in the side pane, and look for its details once the gap is known."""
        sides = key_of(question)
        gap = self.rows.gaps.get(sides)
        if gap and gap.metric and sides != self._examined and self.is_current:
            self._examined = sides
            self._examining.start(partial(find_details, question, self.session), self._add_details)
        details = self._details if self._details and self._details.sides == sides else None
        self._side.show_gap(question, self.rows.scores, gap, details)

    def _add_details(self, details: Details) -> None:
        self._details = details
        self._describe()

    def _draw_news(self) -> None:
        """Show the verdicts on the runs that arrived last, until one of their files changes."""
        news = []
        for question in filter(None, map(self.rows.question_about, self._arrived_rows())):
            if gap := self.rows.gaps.get(key_of(question)):
                item, rival = question
                name = item.scored[0].name if item.is_curve else item.label
                news.append(
                    Item(text.styled(f"{name} against {rival.label}: {gap.in_brief}.", "bold"))
                )
        self._news.display = bool(news)
        self._news.show(news)

    def _draw_title(self) -> None:
        sections = self.rows.sections
        n_sets = sum(section.has_runs for section in sections)
        totals = (
            f"{counted(len(self.session.catalogue.runs), 'run')} · {counted(n_sets, 'test set')}"
        )
        if self.is_scanning:
            totals = f"scanning… {totals}"
        elif self._scoring.is_running:
            totals = f"scoring… {totals}"
        config = self.session.options.config
        first, *others = [config.path] if config else self.session.paths
        place = short_path(real_path(first)) + (f" and {len(others)} more" if others else "")
        place = elided(place, max(self.size.width - len(totals) - 12, 10))
        self.title_bar.show(
            [Item(text.joined(text.styled("mtsig", text.KEY), f"  {place}"))],
            [Item(text.styled(totals, text.MUTED))],
        )
        below = [each.title for each in sections if each.items and not each.has_runs]
        is_long = self.rows.row_count >= self.rows.size.height and n_sets
        footnote = f"At the end of the list: {', '.join(below)}" if below and is_long else ""
        if footnote != self._footnote:  # Setting it repaints the whole list.
            self._footnote = footnote
            self._frame.border_subtitle = text.joined(footnote)
