"""What the pair and ranking screens share: computing, cancelling, settings and export."""

from dataclasses import replace
from functools import partial

from textual.content import Content
from textual.widgets import Static

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.errors import InputError
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import wording
from mtsig_tui.stats.methods import Method
from mtsig_tui.tui import text
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.choose import ChooseDialog
from mtsig_tui.tui.screens.export import ExportDialog
from mtsig_tui.tui.screens.reading import ReadingDialog
from mtsig_tui.tui.screens.settings import SettingsDialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.study import Study, Update, investigate
from mtsig_tui.tui.widgets.bar import Bar
from mtsig_tui.tui.widgets.status import StatusBar

# Not inherited, so that each screen's own keys can come first on the key bar.
RESULT_KEYS = (
    key("escape", "back", "Cancel the computation, or else go back", "back"),
    key("e", "export", "Export the comparison", "export"),
    key("m", "method", "Change the test method", "method"),
    key("s", "settings", "Change the settings", "settings"),
    key("w", "warnings", "Read the warnings and notes"),
)


class ResultScreen(FullScreen):
    def __init__(self, session: Session, study: Study, metric_name: str = "") -> None:
        super().__init__(session)
        self.study = study  # On screen, and possibly provisional.
        self.settings = study.comparison.settings  # The latest that were asked for.
        self.metric_name = metric_name
        self.problem = ""
        self.job = Job(self, self._failed)
        self.title_bar, self.verdict, self.status = Bar("title"), Static(id="verdict"), StatusBar()
        self._settled = None if study.runs else study  # What a cancel goes back to.

    @property
    def comparison(self) -> Comparison:
        return self.study.comparison

    @property
    def metric(self) -> MetricInfo | None:
        """The one in view; None until there are numbers."""
        comparison = self.comparison
        return (
            (comparison.metric(self.metric_name) or comparison.primary)
            if comparison.metrics
            else None
        )

    def draw(self) -> None:
        """Bring the screen's own parts up to date with `study` and `metric`."""
        raise NotImplementedError

    def state_verdict(self, metric: MetricInfo) -> Content:
        raise NotImplementedError

    def computed(self) -> None:
        """Called when a computation has ended well."""

    def on_mount(self) -> None:
        if self.study.runs:
            self.compute(self.settings)
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def compute(self, settings: Settings) -> None:
        self.settings, self.problem = settings, ""
        work = partial(investigate, self.study, settings, self.session.workspace, self._progressed)
        self.job.start(work, self._finished)

    def rearrange(self, study: Study, settings: Settings) -> None:
        """Show the same numbers another way at once. The warnings follow, if the runs are here."""
        self.study = study
        if study.runs:
            self.compute(settings)
        else:
            self.job.cancel()
            self._settled, self.settings = study, study.comparison.settings
        self.redraw()

    def choose_metric(self, name: str) -> None:
        self.metric_name = name
        self.redraw()

    def redraw(self) -> None:
        if self.problem and not self._settled:
            verdict = text.styled(self.problem, text.BAD)
        elif self.metric is None:
            verdict = text.styled("Scoring the runs…", text.PROVISIONAL)
        elif self.comparison.provisional:
            verdict = text.styled("These numbers are provisional…", text.PROVISIONAL)
        else:
            verdict = self.state_verdict(self.metric)
        self.verdict.update(verdict)
        if not self.job.is_running:
            self.status.show_summary(self.comparison)
        self.draw()

    def action_back(self) -> None:
        was_running = self.job.is_running
        self.job.cancel()
        if was_running and self._settled:
            self._settle(self._settled)
        elif self.is_active:
            self.dismiss()

    def action_export(self) -> None:
        if self.job.is_running or not self._settled:
            self.tell("There is no finished result to export yet.", "warning")
        else:
            self.app.push_screen(ExportDialog(self.session, self.study), self._exported)

    def action_method(self) -> None:
        options = {str(method): (str(method), remark) for method, remark in wording.METHODS.items()}
        self.app.push_screen(
            ChooseDialog("Method", options, self.settings.method), self._use_method
        )

    def action_settings(self) -> None:
        self.app.push_screen(SettingsDialog(self.settings, self.study), self._use_settings)

    def action_metric(self) -> None:
        if self.metric:
            options = {
                metric.name: (metric.title, wording.direction(metric))
                for metric in self.comparison.metrics
            }
            dialog = ChooseDialog("Metric", options, self.metric.name)
            self.app.push_screen(dialog, lambda name: self.choose_metric(name) if name else None)

    def action_warnings(self) -> None:
        warnings = [(notice.code, notice.message) for notice in self.comparison.notices]
        notes = [("·", note) for note in wording.notes(self.comparison)]
        if warnings or notes:
            self.app.push_screen(
                ReadingDialog("Before you report this", {"Warnings": warnings, "Notes": notes})
            )
        else:
            self.tell("There are no warnings.")

    def _use_method(self, method: str | None) -> None:
        try:
            self._use_settings(replace(self.settings, method=Method(method)) if method else None)
        except InputError as error:
            self.tell_failure(str(error))

    def _use_settings(self, settings: Settings | None) -> None:
        if settings:
            self.session.remember(settings)
            self.compute(replace(settings, significance=True))

    def _exported(self, message: str | None) -> None:
        if message:
            self.tell(message)

    def _progressed(self, update: Update) -> None:
        self.status.show_progress(update.progress, update.detail)
        if update.preview:
            self.study = update.preview
            self.redraw()

    def _finished(self, study: Study) -> None:
        if (
            self.study.analysis is None
            and self.comparison.metrics
            and self.comparison.n_entries != study.comparison.n_entries
        ):
            self.tell(f"By themselves, these two runs share {wording.size(study.comparison)}.")
        self._settle(study)
        self.computed()

    def _failed(self, message: str) -> None:
        self.problem = message
        if self._settled:
            self.tell_failure(message)
            self._settle(self._settled)
        else:
            self.redraw()

    def _settle(self, study: Study) -> None:
        self.study = self._settled = study
        self.settings = study.comparison.settings
        self.redraw()
