"""What the pair, ranking and table screens share: one result, computed, cancelled and exported."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from msgspec import to_builtins
from textual.content import Content
from textual.reactive import var
from textual.widgets import Static

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import Progress, finish
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Result, Shape
from mtsig_tui.data.model import Run, columns_named, input_paths
from mtsig_tui.data.plan import Plan
from mtsig_tui.data.scores import PREFERENCE
from mtsig_tui.data.systems import by_system
from mtsig_tui.errors import ApprovalNeededError, InputError
from mtsig_tui.io.changes import changed_files, read_anew, read_in_full
from mtsig_tui.messages import sentences
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.options.settings import Settings
from mtsig_tui.paths import absolute_path, exists
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.report.page import Page
from mtsig_tui.report.progress import Stopwatch
from mtsig_tui.report.styling import styled
from mtsig_tui.stats.methods import Method
from mtsig_tui.tui import text
from mtsig_tui.tui.jobs import Job, Task
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.recent import Recent, Source, remember, today
from mtsig_tui.tui.screens.adding import Adding
from mtsig_tui.tui.screens.agreement import AgreementScreen
from mtsig_tui.tui.screens.base import AverageWanted, ChooseDialog, FullScreen, ReadingDialog
from mtsig_tui.tui.screens.export import ExportDialog
from mtsig_tui.tui.screens.settings import SettingsDialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Bar
from mtsig_tui.tui.widgets.status_bar import StatusBar
from mtsig_tui.warning import ResultWarning

# Not inherited, so that each screen's own keys can come first on the key bar.
RESULT_KEYS = (
    key("escape", "back", "Cancel the computation, or else go back", "back"),
    key("e", "export", "Export the result", "export"),
    key("m", "method", "Change the test method", "method"),
    key("s", "settings", "Change the settings", "settings"),
    key("y", "copy", "Copy the verdict"),
    key("w", "warnings", "Read the warnings, the notes and the signatures"),
    key("plus", "add", "Add a metric: a model or an LLM"),
    key("ctrl+r,f5", "refresh", "Compute it again, from the files as they are now"),
)


class ResultScreen(FullScreen):
    TRAIL = ""  # What a screen that is opened from this one calls it.

    TAKES_NEW_RUNS = False
    WAYS_OUT: ClassVar[list[tuple[str, str]]] = [("s", "changes the settings")]  # Of an error.

    view: var[View] = var(None, always_update=True)  # type: ignore[arg-type]  # Perhaps provisional.
    metric_name = var("")
    problem = var("")

    def __init__(self, session: Session, view: View, metric_name: str = "") -> None:
        super().__init__(session)
        self.set_reactive(
            ResultScreen.view, replace(view, result=styled(view.result, session.options.style))
        )
        self.set_reactive(ResultScreen.metric_name, metric_name)
        self.settings = view.result.settings  # The latest that were asked for.
        self.job = Job(self, self._failed)
        self.title_bar = Bar("title")
        self.verdict = Static(id="verdict")
        self.status = StatusBar()
        self._changed: dict[str, None] = {}  # The names of its files that have changed since.
        self._newcomers: dict[str, Run] = {}  # By where each is.
        self._previewed: Result | None = None
        self._settled = view if view.is_as_saved else None  # What a cancel goes back to.
        self._is_choice_pending = False  # Settings last only once they have given a result.

    @property
    def result(self) -> Result:
        return self.view.result

    @property
    def comparison(self) -> Comparison:
        return self.result.only

    @property
    def metric(self) -> MetricInfo | None:
        """The one in view; None until there are numbers."""
        result = self.result
        if not result.metrics:
            return None
        return result.metric(self.metric_name) or result.primary

    @property
    def page(self) -> Page:
        """Only once there are numbers."""
        return Page(self.result, self.metric, wording=text.as_key)

    def draw(self) -> None:
        """Bring the screen's own parts up to date with `result` and `metric`."""
        raise NotImplementedError

    def state_verdict(self, page: Page) -> Content:
        return text.stacked([text.styled(page.verdict, "bold"), *page.details])

    @property
    def legend(self) -> str:
        return wording.MARKER_LEGEND

    def computed(self) -> None:
        """Called when a computation has ended well."""

    def on_mount(self) -> None:
        if not self.view.is_as_saved:
            self.compute(self.settings)
        for name in ("view", "metric_name", "problem"):
            self.watch(self, name, self._redraw, init=False)
        self._redraw()

    def on_resize(self) -> None:
        self._redraw()

    def files_changed(self, paths: Collection[Path]) -> None:
        suspects = [
            run for run in self.view.runs if set(input_paths([run.provenance])) & set(paths)
        ]
        if not self.view.is_as_saved and (changed := changed_files(suspects)):
            self._changed |= dict.fromkeys(file.path.name for file in changed)
            self._redraw()

    def runs_arrived(self, runs: Sequence[Run]) -> None:
        if self.TAKES_NEW_RUNS and self.view.runs and not self.view.saved_as:
            beside = self.session.runs_beside(self.view.runs[0])
            own = {run.where for run in self.view.runs}
            self._newcomers |= {
                run.where: run for run in runs if run in beside and run.where not in own
            }
            self._redraw()

    def findable(self) -> Iterator[tuple[str, Callable[[], object]]]:
        for metric in self.result.metrics:
            yield f"Metric: {metric.title}", partial(self.choose_metric, metric.name)

    def action_refresh(self) -> None:
        """A ranking or a curve takes in the runs that have come, and drops those that have gone."""
        gone = [
            run for run in self.view.runs if run.provenance and not exists(run.provenance.file.path)
        ]
        if not (self.TAKES_NEW_RUNS and (gone or self._newcomers)):
            self.compute(self.settings)
            return
        runs = [run for run in (*self.view.runs, *self._newcomers.values()) if run not in gone]
        if len(by_system(runs)) < 3:
            self.tell("Too few of its runs are left. Go back, and pick among those that are.")
            return
        try:
            experiment = Experiment(Plan.of_runs(runs), self.session.workspace)
        except InputError as error:
            self.tell_failure(error.message)
            return
        settings = self.settings
        if gone:
            self.tell(f"Left out, as their files have gone: {listed(run.name for run in gone)}.")
            if any(run.run_id == settings.baseline for run in gone):
                settings = replace(settings, baseline=None)
        view = replace(self.view, experiment=experiment)
        self.job.start(partial(self._test, view, settings), self._finished)

    def action_add(self) -> None:
        Adding(self, self.settings, self._use_settings).start(with_files=False)

    @property
    def _news(self) -> str:
        """What has happened on the disk since it was computed."""
        changed, arrived = listed(self._changed), listed(r.name for r in self._newcomers.values())
        return sentences(changed and f"Changed since: {changed}.", arrived and f"New: {arrived}.")

    def compute(self, settings: Settings) -> None:
        if self.view.experiment is None:
            self.tell("A saved table is shown as it was saved. Open its runs to change a setting.")
            return
        self.settings = settings
        self.job.start(partial(self._test, self.view, settings), self._finished)
        self.problem = ""

    def rearrange(self, view: View) -> None:
        """Show the same numbers another way at once. The warnings follow, if the runs are here."""
        before, shown = self.result.settings, view.result.asked_settings
        if view.is_as_saved:
            self.job.cancel()
            self._settle(view)
            return
        metrics = (shown if shown.metrics != before.metrics else self.settings).metrics
        self.view = view
        self.compute(replace(self.settings, baseline=shown.baseline, metrics=metrics))

    def choose_metric(self, name: str) -> None:
        """It becomes the primary metric, so that an export leads with it too."""
        if name != self.result.primary.name:
            self.rearrange(replace(self.view, result=self.result.led_by(name)))

    def _redraw(self) -> None:
        result = self.result
        if self.problem and not self._settled:
            hints = text.key_hints(*self.WAYS_OUT, ("esc", "goes back"))
            verdict = text.stacked([text.styled(self.problem, text.BAD), hints])
        elif result.pending:
            verdict = text.styled(
                "The average comes once every test set is done…", text.PROVISIONAL
            )
        elif self.metric is None:
            verdict = text.styled("Scoring the runs…", text.PROVISIONAL)
        elif result.example.provisional:
            verdict = text.styled("These numbers are provisional…", text.PROVISIONAL)
        else:
            verdict = self.state_verdict(self.page)
        if self._news:
            hint = text.key_hints(("ctrl+r", "brings the result up to date"))
            verdict = text.stacked([text.joined(text.warning(self._news), "  ", hint), verdict])
        self.verdict.update(verdict)
        if not self.job.is_running:
            n_tests = 0 if any(part.provisional for part in result.parts) else result.n_tests
            self.status.show_summary(self.legend, n_tests, *self._remarks)
        self.draw()

    def action_back(self) -> None:
        was_running = self.job.is_running
        self.job.cancel()
        if was_running and self._settled:
            self._settle(self._settled)
        else:
            self.dismiss()

    def action_export(self) -> None:
        view = self.view
        if self.job.is_running and self._settled:
            self.tell("Still working. Wait, or press Esc to go back to the last result.", "warning")
        elif self.job.is_running or not self._settled:
            self.tell("There is no finished result to export yet.", "warning")
        else:
            options = self.session.options
            command, protected = view.command(options), [*view.inputs, *options.inputs]
            dialog = ExportDialog(
                self.session, view.result, command, protected, listed(self._changed)
            )
            self.app.push_screen(dialog, lambda message: self.tell(message) if message else None)

    def action_copy(self) -> None:
        if self.metric and self._settled:
            self.copy("verdict", self.page.verdict)

    def action_metric(self) -> None:
        if self.metric:
            options = {m.name: (m.title, wording.direction(m)) for m in self.result.metrics}
            dialog = ChooseDialog("Metric", options, self.metric.name)
            self.app.push_screen(dialog, lambda name: self.choose_metric(name) if name else None)

    def action_average(self) -> None:
        def average_by(field: str | None) -> None:
            if field:
                self.app.post_message(AverageWanted(self, runs, field))

        runs = self.view.runs
        fields = runs[0].entries.fields if runs else {}
        options = {name: (name, counted(len(set(own)), "value")) for name, own in fields.items()}
        if options:
            dialog = ChooseDialog("Average by", options, next(iter(options)))
            self.app.push_screen(dialog, average_by)
        else:
            self.tell("These runs have no field, such as a domain, to average by.")

    def action_agreement(self) -> None:
        self.app.push_screen(AgreementScreen(self.session, self.result, self.open_pair))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "agreement" or self.result.agreement is not None

    def open_pair(self, test_set: str, a: str, b: str) -> None:
        """Of the systems with these ids."""
        raise NotImplementedError

    def action_warnings(self) -> None:
        warnings, notes = self._remarks
        parts = {
            "Warnings": [(warning.code, warning.message) for warning in warnings],
            "Notes": [("·", note) for note in notes],
            "Signatures": [("·", line) for line in self.page.signatures] if self.metric else [],
        }
        if any(parts.values()):
            self.app.push_screen(ReadingDialog("Before you report this", parts))
        else:
            self.tell("There are no warnings.")

    def action_method(self) -> None:
        if any(part.has_repeats for part in self.result.parts):
            self.tell("Systems with repeats have one test, which counts their luck too.")
            return
        remarks = {**wording.METHODS, Method.AUTO: "the bootstrap, by halves where few differ"}
        options = {str(method): (str(method), remark) for method, remark in remarks.items()}
        self.app.push_screen(
            ChooseDialog("Method", options, self.settings.method), self._use_method
        )

    def action_settings(self) -> None:
        runs = [run for run in self.view.runs if run.entries]
        dialog = SettingsDialog(self.settings, self.session, self.result, runs)
        self.app.push_screen(dialog, self._use_settings)

    @property
    def _remarks(self) -> tuple[list[ResultWarning], list[str]]:
        if self.metric is None:
            return [], []
        page = self.page
        return page.warnings, page.notes

    def _use_settings(self, settings: Settings | None) -> None:
        if settings:
            self._is_choice_pending = True
            self.compute(replace(settings, significance=True))

    def _use_method(self, method: str | None) -> None:
        try:
            self._use_settings(replace(self.settings, method=Method(method)) if method else None)
        except InputError as error:
            self.tell_failure(error.message)

    def _test(self, view: View, settings: Settings, task: Task) -> View:
        """In the background."""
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
        if view.saved_as:
            result = Result.of(result.only.with_numbers_of(view.result.only))
        return replace(view, result=result, is_as_saved=False)

    def _with_changed_files_read(self, view: View, task: Task) -> View:
        """A result is of the bytes that are on the disk when it starts."""
        assert view.experiment
        plan, workspace = view.experiment.plan, view.experiment.workspace
        if any(spec.reload for spec in plan.specs):
            plan = read_in_full(plan, task.check)
            view = replace(view, experiment=Experiment(plan, workspace))
        changed = changed_files(spec.run for spec in plan.specs)
        if not changed:
            return view
        ratings = [view.ratings] if view.ratings else self.session.read.ratings
        experiment = Experiment(read_anew(plan, changed, ratings), workspace)
        self.session.has_new_files = True
        names = listed(dict.fromkeys(file.path.name for file in changed))
        task.post(self.tell, f"Changed on the disk, and so read again: {names}.")
        return replace(view, experiment=experiment)

    def _ask_approval(self, settings: Settings, needed: ApprovalNeededError) -> None:
        def answered(answer: str | None) -> None:
            if answer == "yes":
                needed.approve()
                self.compute(settings)

        options = {"no": ("No", ""), "yes": ("Yes", "make the requests")}
        self.app.push_screen(ChooseDialog(needed.question, options, "no"), answered)

    def _progressed(self, news: tuple[Progress, str, Result | None]) -> None:
        step, detail, so_far = news
        self.status.show_progress(step, detail)
        # A finished table stays in view until the next is finished too.
        is_new = so_far is not self._previewed
        self._previewed = so_far
        if not (so_far and is_new):
            return
        if not (so_far.pending and (self._settled or so_far.pending == self.result.pending)):
            self._show(replace(self.view, result=so_far))

    def _finished(self, view: View) -> None:
        before, after = self.result, view.result
        if self._is_choice_pending:
            self.session.remember(after.asked_settings)
        is_out_of_a_larger_result = before.metrics and self.view.trail
        if is_out_of_a_larger_result and before.only.n_entries != after.only.n_entries:
            self.tell(f"By themselves, these two runs share {wording.size(after.only)}.")
        taken_in = {run.where for run in view.runs}
        self._newcomers = {at: run for at, run in self._newcomers.items() if at not in taken_in}
        self._changed = {}
        self._settle(view)
        self._remember()
        self.computed()

    def _remember(self) -> None:
        if not (self.view.trail or self.view.saved_as or self.view.ratings):
            recent = Recent(
                folder=str(self.session.folder),
                date=today(),
                title=self.page.title,
                verdict=str(self.page.verdict),
                runs=tuple(dict.fromkeys(run.where for run in self.view.runs)),
                is_table=self.result.shape is Shape.TABLE,
                average_by=self.result.average_by,
                sheets=tuple(str(absolute_path(path)) for path in self._sheets),
                sources={
                    run.where: Source.of(run.provenance) for run in self.view.runs if run.provenance
                },
                settings=to_builtins(self.settings),
            )
            remember(recent)

    @property
    def _sheets(self) -> Sequence[Path]:
        """The blind ratings that the result includes."""
        has_ratings = any(column.log for column in columns_named(PREFERENCE, self.view.runs))
        return self.session.read.ratings if has_ratings else ()

    def _failed(self, message: str) -> None:
        self.problem = message
        if self._settled:
            self.tell_failure(message)
            self._settle(self._settled)

    def _settle(self, view: View) -> None:
        self._settled = view
        self.settings = view.result.asked_settings
        self._is_choice_pending = False
        self._show(view)
        self.refresh_bindings()

    def _show(self, view: View) -> None:
        result = styled(view.result, self.session.options.style)
        self.view = replace(view, result=replace(result, is_transposed=self.result.is_transposed))
