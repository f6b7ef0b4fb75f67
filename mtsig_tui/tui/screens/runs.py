"""The first screen: its keys pick, mark, pool and open what the list shows."""

from pathlib import Path
from typing import ClassVar

from textual import events
from textual.binding import BindingType

from mtsig_tui.data.model import Run
from mtsig_tui.data.plan import Plan
from mtsig_tui.errors import InputError
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.discovery import BrokenFile, TextFile
from mtsig_tui.io.patterns import is_pattern
from mtsig_tui.messages import sentences
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.settings import Settings
from mtsig_tui.paths import absolute_path, split_key
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace
from mtsig_tui.tui.guides import RUNS
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.listing import (
    pooled,
    reference_copies,
    seed_groups,
    unpool,
    why_unpickable,
)
from mtsig_tui.tui.marking import described, marked, with_campaign
from mtsig_tui.tui.recent import Recent
from mtsig_tui.tui.screens.catalogue import CatalogueScreen
from mtsig_tui.tui.screens.folders import OpenDialog
from mtsig_tui.tui.screens.trusting import ask_for_trust


class RunsScreen(CatalogueScreen):
    GUIDE = RUNS
    BINDINGS: ClassVar[list[BindingType]] = [
        key("space", "pick", "Pick or unpick this run", "pick"),
        key("enter", "compare", "Compare the picked runs, or open this file", "compare"),
        key(
            "r",
            "mark('references')",
            "Make this text file the reference, or unmark it",
            "reference",
        ),
        key("b", "pin", "Pin this run as the baseline, or unpin it", "baseline"),
        key("right,l", "view", "Open this run by itself", "open"),
        key("a", "pick_all", "Pick the whole test set, to rank it", "whole set"),
        key("T", "table", "Make the table of the picked systems, or of all, by test set", "table"),
        key(
            "p",
            "pool",
            "Pool seeds, or the picked runs, as repeats of one system; or undo that",
            "pool",
        ),
        key(
            "i", "inspect", "See how this file is read, and give its fields their roles", "inspect"
        ),
        key("slash", "search", "Filter by name or test set; commas part alternatives", "filter"),
        key("plus", "add", "Add a metric: a model, an LLM, or files of scores", "metric"),
        key("ctrl+s", "save", "Save the references, the baseline and the settings in mtsig.toml"),
        key("ctrl+o", "open", "Open another folder, or a pattern"),
        key("s", "settings", "Change the settings", "settings"),
        key("R", "mark('references', True)", "Add this text file as a further reference"),
        key("S", "mark('source')", "Make this text file the source, or unmark it"),
        key("D", "mark('documents')", "Take the documents from this file, or stop doing so"),
        key(
            "V", "mark('scores')", "Attach this file's values to the runs as scores, or detach them"
        ),
        key("ctrl+r,f5", "rescan", "Scan the folder again", "rescan"),
        key("escape", "clear", "Clear the filter, or else the picks"),
    ]

    def holds_back(self, event: events.Key) -> bool:
        # Exports are listed after the runs, and only once the scan has read them.
        may_want_an_export = bool(self.session.exported) and event.key in ("G", "end", "enter")
        needs_more = not self._list.listed or event.key in ("a", "T", "p") or may_want_an_export
        return self._scan.holds_back(event, is_early=needs_more and self.focused is self._list)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if (action, parameters) != ("mark", ("references",)):
            return True
        return bool(
            self.session.catalogue.texts
            or self.session.catalogue.broken
            or any(run.is_plain_text for run in self.session.catalogue.runs)
        )

    def action_pick(self) -> None:
        item, picks = self._list.highlighted, self._list.picks
        if item and isinstance(item.found, TextFile) and (suggested := self._suggested):
            for role, path in suggested.items():
                self.session.read = marked(self.session.read, role, path)
            self.tell(f"Using {described(suggested)}.")
            self._start_afresh(picked=str(absolute_path(item.found.path)))
        elif item in picks:
            self._set_picks([pick for pick in picks if pick is not item])
        elif item and (skip_reason := why_unpickable(item, picks)):
            self.tell(*skip_reason)
        elif item:
            self._set_picks([*picks, item])

    def action_pick_all(self) -> None:
        item = self._list.highlighted
        if item and isinstance(item.found, Run):
            whole = [row for row in self._list.listed if row.section == item.section]
            if copies := reference_copies(whole):
                names = listed(copy.label for copy in copies)
                self.tell(
                    f"Left out {names}, whose outputs are the reference itself. Space picks it."
                )
                whole = [row for row in whole if row not in copies]
            is_picked = {row.key for row in whole} == {pick.key for pick in self._list.picks}
            self._set_picks([] if is_picked else whole)

    def action_compare(self) -> None:
        item, picks = self._list.highlighted, self._list.picks
        if item and isinstance(item.found, SavedResult):
            self._open(item.found)
            return
        if item and isinstance(item.found, Recent):
            self._reopen(item.found)
            return
        if item and isinstance(item.found, BrokenFile) and len(picks) < 2:
            self.action_inspect()
            return
        if item and not picks and (question := self._list.question_about(item)):
            self._open(Plan.of_runs([run for side in question for run in side.runs]))
            return
        if len(picks) < 2 and item not in picks:
            self.action_pick()
        if len(self._list.picks) > 1:
            self._open(Plan.of_runs([run for pick in self._list.picks for run in pick.runs]))

    def action_view(self) -> None:
        if (item := self._list.highlighted) and item.runs:
            self._view(item.runs[0])

    def _reopen(self, recent: Recent) -> None:
        from mtsig_tui.tui.screens.opening import reopen

        reopen(self, recent, self._list.runs)

    def action_pin(self) -> None:
        if not ((item := self._list.highlighted) and item.runs):
            self.tell("Move to a run, to make it the baseline. Plain text first needs a reference.")
            return
        baseline = None if item.label == self._list.baseline else item.label
        self.session.settings = replace(self.session.settings, baseline=baseline)
        self._list.baseline = baseline
        self._set_picks([])

    def action_add(self) -> None:
        from mtsig_tui.tui.screens.adding import Adding

        def added(settings: Settings) -> None:
            self._apply(settings)
            if self.session.read == before:
                self.tell("It will be computed for the runs that you compare.")
            else:
                self.action_rescan()

        before = self.session.read
        Adding(self, self.session.settings, added).start(with_files=True)

    def action_save(self) -> None:
        from mtsig_tui.tui.saving import save_session

        try:
            path = save_session(self.session, self._list.runs)
            remark = "It names each run, for the pools, so add later runs to it yourself."
            self.tell(sentences(f"Saved in {path}.", remark if self.session.pools else ""))
        except InputError as error:
            self.tell_failure(error.message)

    def action_inspect(self) -> None:
        from mtsig_tui.tui.screens.inspecting import InspectScreen

        def apply(options: ReadOptions) -> None:
            self.session.read = options
            self._start_afresh()

        if (item := self._list.highlighted) and not isinstance(item.found, Recent):
            self.app.push_screen(InspectScreen(self.session, split_key(Path(item.key))[0], apply))

    def action_table(self) -> None:
        from mtsig_tui.tui.screens.opening import open_table

        chosen = self._list.picks or (self._list.listed if self._search.value else [])
        open_table(self, self.session.catalogue, self._list.sections, chosen)

    def action_pool(self) -> None:
        picks, item, pools = self._list.picks, self._list.highlighted, self.session.pools
        if len(picks) > 1:
            pools.update(pooled(picks, self._list.listed))
            self._wanted_picks = []
        elif item and len(item.runs) > 1:
            unpool(item, pools)
        elif groups := seed_groups(self._list.listed):
            for group in groups:
                pools.update(pooled(group, self._list.listed))
        else:
            self.tell("Pick the repeats of one system first, then press p.")
        self._show(self.session.catalogue)

    def action_search(self) -> None:
        self._search.open()

    def action_clear(self) -> None:
        if self._search.value:
            self._search.action_clear_and_leave()
        else:
            self._set_picks([])

    def action_open(self) -> None:
        self.app.push_screen(OpenDialog(self.session.folder), self._browse)

    def action_settings(self) -> None:
        from mtsig_tui.tui.screens.settings import SettingsDialog

        self.app.push_screen(SettingsDialog(self.session.settings, self.session), self._apply)

    def action_mark(self, role: str, also: bool = False) -> None:
        found = self._list.highlighted.found if self._list.highlighted else None
        if role == "scores" and isinstance(found, Run) and found.entries.outputs:
            self.tell("This is a run, and no file of scores. The key + adds scores from anywhere.")
            return
        if role == "scores" and isinstance(found, Run) and found.ratings:
            self.session.read = with_campaign(self.session.read, found, self.session.catalogue.runs)
            self._start_afresh()
            return
        if (
            isinstance(found, Run)
            and found.provenance
            and (found.is_plain_text or role == "scores")
        ):
            path = found.provenance.file.path
        elif isinstance(found, TextFile | BrokenFile):
            path = found.path
        else:
            self.tell("Only a plain text file can be marked so.", "warning")
            return
        self.session.read = marked(self.session.read, role, path, also=also)
        self._start_afresh()

    def _browse(self, folder: Path | None) -> None:
        if not folder:
            return
        session = self.session
        if is_pattern(folder):
            for role, path in self._suggested.items():
                session.read = marked(session.read, role, path)
            session.paths = (folder,)
        else:
            try:
                session.leave_for(folder)
            except InputError as error:
                self.tell_failure(error.message)
                return
        session.pools = {}
        self._opens_its_curve = "{step}" in str(folder)
        self._search.action_clear_and_leave()
        self._start_afresh()
        ask_for_trust(self)

    def _apply(self, settings: Settings | None) -> None:
        if settings:
            before = self.session.settings
            self.session.settings = settings
            self._testing.start_afresh()
            if (before.tokenize, before.lowercase) != (settings.tokenize, settings.lowercase):
                self._list.scores.clear()
                self._score()
