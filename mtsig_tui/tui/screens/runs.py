"""The first screen, where the user picks, pools and opens what the list shows."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from textual.content import Content

from mtsig_tui.analysis.results.systems import find_run, named_systems
from mtsig_tui.data.model import Run, RunKey
from mtsig_tui.data.plan import Plan
from mtsig_tui.data.systems import by_system
from mtsig_tui.errors import InputError
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.discovery import BrokenFile, Found, TextFile
from mtsig_tui.messages import sentences
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.settings import Settings
from mtsig_tui.paths import absolute_path, split_key
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace
from mtsig_tui.report.safety import visible
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.families import as_checkpoints, as_seeds, pooled_as_repeats
from mtsig_tui.tui.listing import Listed, reference_copies
from mtsig_tui.tui.recent import Recent
from mtsig_tui.tui.roles import OUTPUT, described_roles, role_of, suggested_roles, with_roles
from mtsig_tui.tui.screens.catalogue import CatalogueScreen
from mtsig_tui.tui.screens.dialogs import ChooseDialog
from mtsig_tui.tui.screens.folders import OpenDialog
from mtsig_tui.tui.session import Session


class RunsScreen(CatalogueScreen):
    GUIDE = guides.RUNS

    def __init__(self, session: Session, opened: Plan | SavedResult | None = None) -> None:
        """`opened` is what the command line named, which is shown at once."""
        super().__init__(session)
        self._opened = opened
        self._wanted_baseline = ""  # The key of a text file that is about to become a run.
        self._opens_its_curve = not opened and any("{step}" in str(p) for p in session.paths)

    def on_mount(self) -> None:
        options = self.session.options
        if options.config and options.trusting:
            answers = {"no": ("No", "go on without these settings"), "yes": ("Yes", "use them")}
            details = ["These settings can run code, use the network or write files:"]
            details += map(visible, options.config.held_back)
            question = "This folder has an mtsig.toml. Do you trust it?"
            self.app.push_screen(ChooseDialog(question, answers, self._trust, details=details))

    def _trust(self, answer: str) -> None:
        if answer == "yes":
            self.session.has_new_files = True
            with self.telling_failures():
                self.session.trust()

    def on_screen_resume(self) -> None:
        opened = self._opened
        self._opened = None
        if isinstance(opened, SavedResult) or (opened and opened.is_table):
            self._open(opened)
        elif opened:
            runs = _with_the_baseline_second([spec.run for spec in opened.specs], self.session)
            self.wanted_picks = [run.where for run in runs]
            self._open(Plan.of_runs(runs))
        else:
            self.resume()

    def scanned(self) -> None:
        for item in self.rows.listed:
            if item.runs and item.key == self._wanted_baseline:
                self._pin(item.label)
        self._wanted_baseline = ""
        if self._opens_its_curve and self.is_active:
            self._opens_its_curve = False
            self.do_curve()

    def _open(self, opened: Plan | SavedResult) -> None:
        from mtsig_tui.tui.screens.opening import open_result

        open_result(self, opened)

    def _compare(self, items: Sequence[Listed]) -> None:
        runs = [run for item in items for run in (item.whole_runs if item.is_curve else item.runs)]
        with self.telling_failures():
            self._open(Plan.of_runs(runs or items[0].runs))

    @property
    def _item(self) -> Listed | None:
        return self.rows.highlighted

    @property
    def _found(self) -> Found | Recent | None:
        return self._item.found if self._item else None

    @property
    def _is_on_a_run(self) -> bool:
        return isinstance(self._found, Run)

    @property
    def _other_files(self) -> list[Path]:
        catalogue = self.session.catalogue
        tables = (file.path for file in catalogue.broken if not file.is_a_run)
        return [*(file.path for file in catalogue.texts), *tables]

    @property
    def _suggested(self) -> dict[str, Path]:
        """The roles that the files' names suggest, if no file is the reference yet."""
        roles = suggested_roles(self.session.read, self._other_files)
        return roles if "references" in roles else {}

    @property
    def _would_be_a_run(self) -> bool:
        """Whether the highlighted file becomes a run if the suggested roles are accepted."""
        found, suggested = self._found, self._suggested
        return (
            isinstance(found, TextFile) and bool(suggested) and found.path not in suggested.values()
        )

    def _accept_the_suggestion(self, picked: str = "") -> None:
        suggested = self._suggested
        self.session.change(with_roles(self.session.read, suggested))
        self.start_afresh(picked)
        self.tell(f"Using {described_roles(suggested)}.")

    def next_step(self) -> Content:
        rows, item = self.rows, self._item
        if len(rows.picks) > 2:
            return text.styled(f"{len(rows.picks)} runs are picked. Enter ranks them.", text.GOOD)
        if rows.picks:
            pair = text.sides([pick.label for pick in rows.picks], 24)
            advice = "Enter compares them." if rows.picks[1:] else "Move to B, and press enter."
            return text.joined(pair, "  ", advice)
        if self.is_scanning or not item:
            return Content()
        if self._would_be_a_run:
            return text.joined(f"Space picks this, with {described_roles(self._suggested)}.")
        is_scored = any(
            run.entries.references or run.entries.scores or run.entries.post_edits
            for run in rows.runs
        )
        if not (
            is_scored
            or self.session.read.references
            or self._suggested
            or isinstance(item.found, BrokenFile)
        ):
            return text.joined(
                "Move to the file of reference translations, and press i to give it that role."
            )
        if rows.lacks_its_baseline:
            return text.joined(
                f"No run is called {rows.baseline}. Press b to pin another baseline."
            )
        if steps := self._checkpoints(item):
            count = sum(map(len, steps.values()))
            return text.joined(f"{count} runs look like checkpoints. Press p to see their curve.")
        if seeds := self._seeds(item):
            count = sum(map(len, seeds))
            return text.joined(f"{count} runs look like seeds. Press p to pool them by system.")
        if not item.runs:
            return Content()
        advice = "Pick two runs with space to test their gap, or more to rank them."
        if rows.question_about(item):
            advice = "Enter compares this run with the baseline. Space picks other runs."
        return text.styled(advice, text.MUTED)

    def _neighbours(self, item: Listed) -> dict[str, Listed]:
        """The systems on the row's test set, by their labels, except for pooled checkpoints."""
        items = self.rows.sections[item.section].items
        return {each.label: each for each in items if each.runs and not each.is_curve}

    def _checkpoints(self, item: Listed) -> dict[str, dict[str, int]]:
        return as_checkpoints(self._neighbours(item))

    def _seeds(self, item: Listed) -> list[list[Listed]]:
        single = {
            label: each for label, each in self._neighbours(item).items() if not each.runs[1:]
        }
        groups = []
        for labels in as_seeds(single):
            seeds = [single[label] for label in labels]
            groups.append(seeds)
        return groups

    @property
    def can_pick(self) -> bool:
        return self._is_on_a_run or self._would_be_a_run

    def do_pick(self) -> None:
        item, picks = self._item, self.rows.picks
        assert item
        if not item.runs:
            self._accept_the_suggestion(picked=str(absolute_path(Path(item.key))))
        elif item in picks:
            self.set_picks([pick for pick in picks if pick is not item])
        elif picks and picks[0].section != item.section:
            self.tell(
                "That run is on another test set, because its ids or its references differ. Esc "
                "clears the picks."
            )
        else:
            self.set_picks([*picks, item])

    can_pick_all = can_alone = _is_on_a_run

    def do_pick_all(self) -> None:
        assert self._item
        whole = [row for row in self.rows.listed if row.section == self._item.section]
        if copies := reference_copies(whole):
            names = listed(copy.label for copy in copies)
            self.tell(f"Left out {names}, whose outputs are the reference itself. Space picks it.")
            whole = [row for row in whole if row not in copies]
        is_picked = {row.key for row in whole} == {pick.key for pick in self.rows.picks}
        self.set_picks([] if is_picked else whole)

    @property
    def enter_hint(self) -> str:
        item = self._item
        if len(self.rows.picks) > 1 or (item and self.rows.question_about(item)):
            return "compare"
        if item and item.is_curve:
            return "curve"
        return "open" if item else ""

    def do_enter(self) -> None:
        from mtsig_tui.tui.screens.opening import reopen

        item, picks = self._item, self.rows.picks
        if item is None:
            return
        if isinstance(item.found, SavedResult):
            self._open(item.found)
        elif isinstance(item.found, Recent):
            reopen(self, item.found, self.rows.runs)
        elif len(picks) > 1:
            self._compare(picks)
        elif self.can_pick and (not item.runs or (picks and item not in picks)):
            self.do_pick()
            if len(self.rows.picks) > 1:
                self._compare(self.rows.picks)
        elif item.runs:
            self._compare(self.rows.question_about(item) or [item])
        else:
            self.do_roles()

    def do_alone(self) -> None:
        assert self._item
        self._open(Plan.of_runs(self._item.scored))

    @property
    def can_back(self) -> bool:
        return bool(self.rows.picks) or self is not self.app.screen_stack[0]

    @property
    def back_hint(self) -> str:
        return "unpick" if self.rows.picks else "back"

    def do_back(self) -> None:
        if self.rows.picks:
            self.set_picks([])
        else:
            self.dismiss()

    can_baseline = can_pick

    def do_baseline(self) -> None:
        item = self._item
        assert item
        if item.runs:
            self._pin(None if item.label == self.rows.baseline else item.label)
        else:
            self._wanted_baseline = str(absolute_path(Path(item.key)))
            self._accept_the_suggestion()

    def _pin(self, baseline: str | None) -> None:
        self.session.change(settings=replace(self.session.settings, baseline=baseline))
        self.rows.baseline = baseline
        self.set_picks([])

    @property
    def can_table(self) -> bool:
        return any(section.has_runs for section in self.rows.sections)

    @property
    def table_hint(self) -> str:
        return "table" if sum(section.has_runs for section in self.rows.sections) > 1 else ""

    def do_table(self) -> None:
        from mtsig_tui.tui.screens.opening import open_table

        chosen = self.rows.picks or (self.rows.listed if self.rows.search else [])
        open_table(self, self.rows.sections, chosen)

    can_pool = _is_on_a_run

    @property
    def pool_hint(self) -> str:
        return "unpool" if self._item and self._item.runs[1:] and not self.rows.picks[1:] else ""

    def do_pool(self) -> None:
        item, picks, pools = self._item, self.rows.picks, self.session.pools
        assert item
        groups = []
        if len(picks) > 1:
            groups = [picks]
            self.wanted_picks = []
        elif item.is_curve:
            self.session.curves.discard(item.label)
        elif len(item.runs) > 1:
            for name, run in zip(item.names, item.runs, strict=True):
                # Repeats that a pattern named become systems of their own.
                if pools.pop(name, RunKey()).repeat != run.repeat:
                    pools[name] = RunKey(name)
        elif self._checkpoints(item):
            self.do_curve()
        elif not (groups := self._seeds(item)):
            self.tell(
                "To pool runs as the seeds of one system, pick them first. A curve needs three or "
                "more checkpoints."
            )
        for group in groups:
            taken = [label for label, row in self._neighbours(item).items() if row not in group]
            pools.update(pooled_as_repeats([name for row in group for name in row.names], taken))
        self.session.change()
        self.show(self.session.catalogue)

    def do_curve(self) -> None:
        if item := self._item:
            self.session.curves.update(self._checkpoints(item))
            self.session.change()
            self.show(self.session.catalogue)
        items = self.rows.sections[item.section].items if item else ()
        curves = [each for each in items if each.is_curve]
        if not curves:
            self.tell(
                "A curve needs three or more runs on this test set whose names differ only in a "
                "step's number, such as step1000.txt and step2000.txt."
            )
        elif (baseline := self.rows.baseline_of(curves[0])) and baseline not in curves:
            self._compare([*curves, baseline])
        else:
            self._compare(curves)

    @property
    def can_roles(self) -> bool:
        return isinstance(self._found, Run | TextFile | BrokenFile)

    def do_roles(self) -> None:
        from mtsig_tui.tui.screens.file_roles import FileScreen

        assert self._item
        path = split_key(Path(self._item.key))[0]
        is_text = isinstance(self._found, TextFile)
        self.app.push_screen(FileScreen(self.session, path, self._read_with, asks_at_once=is_text))

    def _read_with(self, options: ReadOptions) -> None:
        """Read the folder with these options. With a first reference, other roles are guessed."""
        if options.references and not self.session.read.references:
            unused = [path for path in self._other_files if role_of(options, path) == OUTPUT]
            if suggested := suggested_roles(options, unused):
                options = with_roles(options, suggested)
                self.tell(f"Also using {described_roles(suggested)}.")
        self.session.change(options)
        self.start_afresh()

    def do_add(self) -> None:
        from mtsig_tui.tui.screens.adding import Adding

        def added(settings: Settings) -> None:
            self._use_settings(settings)
            self.tell("The new metric will be computed for the runs that you compare.")

        Adding(self, self.session.settings, added).start()

    def do_settings(self) -> None:
        from mtsig_tui.tui.screens.settings import SettingsDialog

        self.app.push_screen(
            SettingsDialog(self.session.settings, self.session, self._use_settings)
        )

    def _use_settings(self, settings: Settings) -> None:
        self.session.change(settings=settings)
        self.score_afresh()

    def do_save(self) -> None:
        from mtsig_tui.tui.saving import save_session

        with self.telling_failures():
            path = save_session(self.session, self.rows.runs)
            remark = (
                "Because some runs are pooled, it lists every run. Add later runs to it yourself."
            )
            self.tell(sentences(f"Saved in {path}.", remark if self.session.pools else ""))

    def do_open(self) -> None:
        def session_on(place: Path) -> Session:
            return self.session.moved_to(place, with_roles(self.session.read, self._suggested))

        def show(session: Session) -> None:
            self.app.push_screen(RunsScreen(session))

        self.app.push_screen(OpenDialog(self.session.folder, session_on, show))


def _with_the_baseline_second(runs: list[Run], session: Session) -> list[Run]:
    """The runs, with the baseline as B if there are two systems, so that Δ is run − baseline."""
    systems, baseline = by_system(runs), session.settings.baseline
    with suppress(InputError):
        if baseline and len(systems) == 2 and find_run(named_systems(runs), baseline) == 0:
            return [*systems[1], *systems[0]]
    return runs
