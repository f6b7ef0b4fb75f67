"""The list of what is in a folder, kept up to date as it is scanned, scored and watched."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input

from mtsig_tui.data.model import Run
from mtsig_tui.data.plan import Plan
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.discovery import BrokenFile, Catalogue, TextFile
from mtsig_tui.paths import is_folder
from mtsig_tui.phrases import counted
from mtsig_tui.report.safety import elided
from mtsig_tui.tui import text
from mtsig_tui.tui.arrivals import GapTesting
from mtsig_tui.tui.guides import EMPTY_FOLDER, next_step
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.listing import (
    Listed,
    Scores,
    Section,
    describe_paths,
    list_sections,
    score_runs,
    seed_groups,
)
from mtsig_tui.tui.marking import described, suggestions
from mtsig_tui.tui.recent import recent_in
from mtsig_tui.tui.scanning import Scanning
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.trusting import ask_for_trust
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import Bar, Item, KeyBar, SearchBox
from mtsig_tui.tui.widgets.run_list import Preview, RunList


class CatalogueScreen(FullScreen):
    AUTO_FOCUS = "RunList"

    def __init__(self, session: Session, opened: Plan | SavedResult | None) -> None:
        super().__init__(session)
        self._opened = opened
        self._list = RunList()
        self._preview = Preview()
        self._search = SearchBox(self._list, "filter by name or test set")
        self._title = Bar("title")
        self._status = Bar("status")
        self._scan = Scanning(self, self._scanned, self._scan_failed)
        self._scoring = Job(self, self.tell_failure)
        self._testing = GapTesting(self, self._list)
        self._visited = ""
        self._has_changes = False
        self._opens_its_curve = False
        self._wanted_picks: list[str] = []
        if isinstance(opened, Plan) and not opened.is_table:
            self._wanted_picks = [spec.run.where for spec in opened.specs]

    def compose(self) -> ComposeResult:
        yield self._title
        with Horizontal(id="browser"):
            with Vertical(id="runs") as frame:
                frame.border_title = "Runs"
                yield self._search
                yield self._list
            yield self._preview
        yield self._status
        yield KeyBar()

    def on_mount(self) -> None:
        ask_for_trust(self)

    def on_screen_resume(self) -> None:
        opened = self._opened
        self._opened = None
        if isinstance(opened, SavedResult) or (opened and len(opened.systems) > 1):
            self._open(opened)
        elif opened and len(opened.specs) == 1:
            self._view(opened.specs[0].run)
        elif self.session.has_new_files:
            self.call_after_refresh(self.action_rescan)
        else:
            self._show(self.session.catalogue)
            self._score()

    def files_changed(self, paths: Collection[Path]) -> None:
        if self._scan.is_running:
            self._has_changes = True
        else:
            self._has_changes = False
            self._rescan(is_watching=True)

    def findable(self) -> Iterator[tuple[str, Callable[[], object]]]:
        for section in filter(_has_runs, self._list.sections):
            yield f"Test set: {section.title}", partial(self._go_to, section.items[0])
            for item in section.items:
                yield f"Run: {item.label} · {section.title}", partial(self._go_to, item)

    def _go_to(self, item: Listed) -> None:
        self._list.search = self._search.value = ""
        self._list.rearrange(item.key)

    def on_resize(self) -> None:
        self.call_after_refresh(self._describe)

    def on_screen_suspend(self) -> None:
        self._scoring.cancel()  # A comparison should have the processor to itself.
        self._testing.cancel()

    def _view(self, run: Run) -> None:
        from mtsig_tui.tui.screens.one_run import RunScreen

        self.app.push_screen(RunScreen(self.session, run))

    def action_rescan(self) -> None:
        self._rescan(is_watching=False)

    def _rescan(self, *, is_watching: bool) -> None:
        self._scoring.cancel()
        # A first scan fills the list as it goes; a later one leaves it usable until the end.
        show = (lambda _: None) if self._list.listed else self._show
        self._scan.start(show, is_watching=is_watching)
        self._describe()

    @on(Input.Changed)
    def _filter(self) -> None:
        self._list.search = self._search.value
        self._list.rearrange()

    @on(RunList.Highlighted)
    def _visit(self) -> None:
        if (item := self._list.highlighted) and item.key != self._visited:
            self._visited = item.key
            self._list.new.discard(item.key)
        self._testing.go_on()
        self._describe()

    def _describe(self) -> None:
        item, is_scanning = self._list.highlighted, self._scan.is_awaited
        if item:
            scores = self._list.scores.get(item.key)
            self._preview.show_item(item, scores, self.session.read)
        elif self._search.value:
            self._preview.show(
                ["Nothing matches the filter.", text.key_hints(("esc", "clears it"))]
            )
        else:
            self._preview.show([] if is_scanning else EMPTY_FOLDER)
        self.set_class(not (item or is_scanning or self._search.value), "-empty")

        sets = [section.items for section in self._list.sections if _has_runs(section)]
        totals = (
            f"{counted(len(self.session.catalogue.runs), 'run')} · {counted(len(sets), 'test set')}"
        )
        activity = ""
        if is_scanning:
            activity = "scanning… "
        elif self._scoring.is_running:
            activity = "scoring… "
        room = max(self.size.width - len(activity + totals) - 12, 10)
        config = self.session.options.config
        place = elided(describe_paths([config.path] if config else self.session.paths), room)
        self._title.show(
            [Item(text.joined(text.styled("mtsig", text.KEY), f"  {place}"), "open")],
            [Item(text.styled(f"{activity}{totals}", text.MUTED))],
        )
        picked = [pick.label for pick in self._list.picks]
        advice = next_step(picked, has_several_sets=len(sets) > 1)
        if item and isinstance(item.found, TextFile) and (suggested := self._suggested):
            advice = text.key_hints(("space", f"picks a system, with {described(suggested)}"))
        elif item and not picked and self._list.question_about(item):
            advice = text.key_hints(("enter", "compares it with the baseline"), ("space", "picks"))
        elif not (picked or is_scanning) and self._list.lacks_its_baseline:
            absent = text.styled(f"The baseline, {self._list.baseline}, is not here.  ")
            advice = text.joined(absent, text.key_hints(("b", "pins this run instead")))
        elif not (picked or is_scanning) and (groups := seed_groups(self._list.listed)):
            advice = text.joined(
                f"{sum(map(len, groups))} runs look like seeds.  ",
                text.key_hints(("p", "pools them by system")),
            )
        self._status.show([Item(advice)])

    def _set_picks(self, picks: list[Listed]) -> None:
        self._list.picks = picks
        self._wanted_picks = [pick.key for pick in picks]
        self._list.refresh()
        self._testing.go_on()
        self._describe()

    def _open(self, opened: Plan | SavedResult) -> None:
        from mtsig_tui.tui.screens.opening import open_result

        open_result(self, opened)

    @property
    def _suggested(self) -> dict[str, Path]:
        return suggestions(
            self.session.read, [found.path for found in self.session.catalogue.texts]
        )

    def _start_afresh(self, picked: str = "") -> None:
        self._wanted_picks = [picked] if picked else []
        self._show(Catalogue())
        self.action_rescan()

    def _show(self, catalogue: Catalogue) -> None:
        # A score stands for as long as its run's files are the same.
        unchanged = {run.provenance for run in self.session.catalogue.runs} & {
            run.provenance for run in catalogue.runs
        }
        kept = {provenance.where for provenance in unchanged if provenance}
        self._list.scores = {key: s for key, s in self._list.scores.items() if key in kept}
        self._list.gaps = {
            sides: gap
            for sides, gap in self._list.gaps.items()
            if unchanged.issuperset(chain(*sides))
        }
        self.session.catalogue = catalogue
        recent = recent_in(self.session.folder) if catalogue.groups else []
        sections = list_sections(catalogue, self.session.paths[0], self.session.pools, recent)
        self._list.baseline = self.session.settings.baseline
        runs = {
            item.key: item for section in sections if _has_runs(section) for item in section.items
        }
        picks = [runs[wanted] for wanted in self._wanted_picks if wanted in runs]
        self._list.picks = [pick for pick in picks if pick.section == picks[0].section]
        self._list.replace_sections(sections)

    def _scanned(self, catalogue: Catalogue) -> None:
        named = (spec.run for spec in self.session.named if not spec.reload)
        known = {run.provenance for run in (*self.session.catalogue.runs, *named)}
        self._show(catalogue)
        if self._scan.is_watching:
            self._welcome([run for run in catalogue.runs if run.provenance not in known])
        if self._has_changes:
            self.files_changed(())
        if self._opens_its_curve and catalogue.groups:
            self._opens_its_curve = False
            self._open(Plan.of_runs(catalogue.groups[0].runs))
        self._score()
        self.refresh_bindings()

    def _welcome(self, runs: Sequence[Run]) -> None:
        self._testing.take_in(runs)
        for screen in self.app.screen_stack if runs else ():
            if isinstance(screen, FullScreen):
                screen.runs_arrived(runs)
        if not is_folder(self.session.paths[0]) and not self.session.catalogue.runs:
            self.tell(f"{self.session.paths[0]} has gone.", "warning")

    def _scan_failed(self, message: str) -> None:
        self.tell_failure(message)
        if self._scan.is_watching:
            # Its rows would be stale. It fills again when the files are back.
            self._show(Catalogue(broken=[BrokenFile(self.session.paths[0], message)]))
        elif self.session.read.set_files:
            self.session.read = self.session.read.without_set_files()
            self.action_rescan()
        self._describe()

    def _score(self) -> None:
        runs = [run for run in self.session.catalogue.runs if run.where not in self._list.scores]
        if runs and self.is_active and not self._scan.is_running:
            work = partial(score_runs, runs, self._list.in_view, self.session, self._add_scores)
            self._scoring.start(work, self._add_scores)
        self._testing.go_on()
        self._describe()

    def _add_scores(self, scores: Scores) -> None:
        self._list.scores.update(scores)
        self._list.rearrange()


def _has_runs(section: Section) -> bool:
    return any(isinstance(item.found, Run) for item in section.items[:1])
