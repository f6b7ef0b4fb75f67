"""A screen that computes one result in the background, and can cancel or repeat the computation."""

from functools import partial

from textual.reactive import var

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import Progress, finish
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.errors import ApprovalNeededError
from mtsig_tui.io.changes import changed_files, read_anew, read_in_full
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.report.progress import Stopwatch
from mtsig_tui.report.styling import styled
from mtsig_tui.tui import text
from mtsig_tui.tui.jobs import Job, Task
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.dialogs import ChooseDialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Bar, Item

_BAR_WIDTH = 20


class ComputingScreen(FullScreen):
    view: var[View] = var(None, always_update=True)  # type: ignore[arg-type]  # It may be provisional.
    problem = var("")

    def __init__(self, session: Session, view: View) -> None:
        super().__init__(session)
        first = replace(view, result=styled(view.result, session.options.style))
        self.set_reactive(ComputingScreen.view, first)
        self.settings = view.result.settings  # The latest settings that were asked for.
        self.job = Job(self, self._failed)
        self.status = Bar("status")
        self.settled = view if view.is_as_saved else None  # The last finished result.
        self._previewed: Analysis | None = None
        self._is_choice_pending = False  # Settings carry over only once they have given a result.

    @property
    def result(self) -> Analysis:
        return self.view.result

    def computed(self) -> None:
        """Called when a computation has ended well."""

    def on_mount(self) -> None:
        if not self.view.is_as_saved:
            self.compute(self.settings)

    def compute(self, settings: Settings, view: View | None = None) -> None:
        """Test the runs again with these settings. `view` gives other runs."""
        if self.view.experiment is None:
            self.tell("A saved table is shown as it was saved. Open its runs to change a setting.")
            return
        self.settings = settings
        self.job.start(partial(self._test, view or self.view, settings), self._finished)
        self.problem = ""

    def use_settings(self, settings: Settings) -> None:
        self._is_choice_pending = True
        self.compute(replace(settings, significance=True))

    def rearrange(self, view: View) -> None:
        """Show the same numbers in another way at once. Their warnings are computed afterwards."""
        before, shown = self.result.settings, view.result.asked_settings
        if view.is_as_saved:
            self.job.cancel()
            self._settle(view)
            return
        metrics = (shown if shown.metrics != before.metrics else self.settings).metrics
        self.view = view
        self.compute(replace(self.settings, baseline=shown.baseline, metrics=metrics))

    def do_back(self) -> None:
        was_running = self.job.is_running
        self.job.cancel()
        if was_running and self.settled:
            self._settle(self.settled)
        else:
            self.dismiss()

    def _test(self, view: View, settings: Settings, task: Task) -> View:
        """Compute the result. This runs in a background thread."""
        stopwatch = Stopwatch()

        def watch(step: Progress) -> None:
            if step.news:
                task.post(self.tell, step.news)
            detail = stopwatch.describe(step)
            task.report(
                lambda: (step, detail, step.preview() if step.preview else None), self._progressed
            )

        view = self._with_changed_files_read(view, task)
        assert view.experiment
        try:
            result = finish(view.experiment.test(settings), watch)
        except ApprovalNeededError as needed:
            task.post(partial(self._ask_approval, settings), needed)
            raise
        if view.is_as_saved and settings.resample_by == view.result.settings.resample_by == "auto":
            saved_unit = view.result.only.resampled
            if result.only.resampled != saved_unit:  # An earlier release chose another unit.
                result = finish(
                    view.experiment.test(replace(settings, resample_by=saved_unit)), watch
                )
        if view.saved_as:
            result = Analysis.of(result.only.with_numbers_of(view.result.only))
        return replace(view, result=result, is_as_saved=False)

    def _with_changed_files_read(self, view: View, task: Task) -> View:
        """The view with its runs as they are on the disk now."""
        assert view.experiment
        plan, workspace = view.experiment.plan, view.experiment.workspace
        if any(spec.reload for spec in plan.specs):
            plan = read_in_full(plan, task.check)
            view = replace(view, experiment=Experiment(plan, workspace, allow_one=True))
        changed = changed_files(spec.run for spec in plan.specs)
        if not changed:
            return view
        ratings = [view.ratings] if view.ratings else self.session.read.ratings
        experiment = Experiment(read_anew(plan, changed, ratings), workspace, allow_one=True)
        self.session.has_new_files = True
        names = listed(dict.fromkeys(file.path.name for file in changed))
        task.post(self.tell, f"These files had changed, and were read again: {names}.")
        return replace(view, experiment=experiment)

    def _ask_approval(self, settings: Settings, needed: ApprovalNeededError) -> None:
        def answered(answer: str) -> None:
            if answer == "yes":
                needed.approve()
                self.compute(settings)

        options = {"no": ("No", ""), "yes": ("Yes", "make the requests")}
        self.app.push_screen(ChooseDialog(needed.question, options, answered))

    def _progressed(self, news: tuple[Progress, str, Analysis | None]) -> None:
        step, detail, so_far = news
        bar = text.progress_bar(step.done, step.total, _BAR_WIDTH)
        line = text.joined(text.styled(f"{step.phase} ", "bold"), bar, f" {detail}")
        self.status.show([Item(line)], [self.status.key_item("escape", "esc", "cancels")])
        is_new = so_far is not self._previewed
        self._previewed = so_far
        if not (so_far and is_new):
            return
        # A finished table stays in view until the next one is finished too.
        if not (so_far.pending and (self.settled or so_far.pending == self.result.pending)):
            self._show(replace(self.view, result=so_far))

    def _finished(self, view: View) -> None:
        before, after = self.result, view.result
        if self._is_choice_pending:
            self.session.carry_over(after.asked_settings)
        is_out_of_a_larger_result = before.metrics and self.view.trail
        if is_out_of_a_larger_result and before.only.n_entries != after.only.n_entries:
            self.tell(f"By themselves, these two runs share {wording.size(after.only)}.")
        self._settle(view)
        self.computed()

    def _failed(self, message: str) -> None:
        self.problem = message
        if self.settled:
            self.tell_failure(message)
            self._settle(self.settled)

    def _settle(self, view: View) -> None:
        self.settled = view
        self.settings = view.result.asked_settings
        self._is_choice_pending = False
        self._show(view)

    def _show(self, view: View) -> None:
        self.view = replace(view, result=styled(view.result, self.session.options.style))
