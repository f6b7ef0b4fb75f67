"""What the pair and ranking screens share: one comparison, computed and cancelled."""

from functools import partial

from textual.content import Content

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.exporters.command import comparison_command
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import wording
from mtsig_tui.tui import text
from mtsig_tui.tui.screens.computing import ComputingScreen
from mtsig_tui.tui.screens.settings import SettingsDialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.study import Study, Update, investigate


class ResultScreen(ComputingScreen):
    def __init__(self, session: Session, study: Study, metric_name: str = "") -> None:
        super().__init__(session, study.comparison.settings)
        self.study = study  # On screen, and possibly provisional.
        self.metric_name = metric_name
        self.problem = ""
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
            comparison = self.comparison
            n_tests = 0 if comparison.provisional else comparison.n_tests
            notes = wording.notes(comparison)
            self.status.show_summary(wording.MARKER_LEGEND, n_tests, comparison.notices, notes)
        self.draw()

    def revert(self) -> bool:
        if self._settled:
            self._settle(self._settled)
        return self._settled is not None

    def action_export(self) -> None:
        finished = self.comparison if self._settled else None
        protected = [self.study.saved_as] if self.study.saved_as else []
        self.offer_export(finished, comparison_command(self.comparison), protected)

    def action_method(self) -> None:
        if self.comparison.has_repeats:
            self.tell("Systems with repeats have one test, which counts the luck of training too.")
        else:
            super().action_method()

    def action_settings(self) -> None:
        dialog = SettingsDialog(self.settings, self.comparison, self.study.runs)
        self.app.push_screen(dialog, self.use_settings)

    def action_metric(self) -> None:
        if self.metric:
            self.offer_metrics(self.comparison.metrics, self.metric)

    def action_warnings(self) -> None:
        self.show_warnings(self.comparison.notices, wording.notes(self.comparison))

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

    def failed(self, message: str) -> None:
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
