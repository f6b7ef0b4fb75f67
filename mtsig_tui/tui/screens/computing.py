"""What the screens that compute a result share: its settings, its warnings and its export."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from textual.widgets import Static

from mtsig_tui.comparison.main_table import Result
from mtsig_tui.comparison.result import Notice
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.errors import InputError
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import wording
from mtsig_tui.stats.methods import Method
from mtsig_tui.tui.jobs import Job
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.choose import ChooseDialog
from mtsig_tui.tui.screens.export import ExportDialog
from mtsig_tui.tui.screens.reading import ReadingDialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.bar import Bar
from mtsig_tui.tui.widgets.status import StatusBar

# Not inherited, so that each screen's own keys can come first on the key bar.
RESULT_KEYS = (
    key("escape", "back", "Cancel the computation, or else go back", "back"),
    key("e", "export", "Export the result", "export"),
    key("m", "method", "Change the test method", "method"),
    key("s", "settings", "Change the settings", "settings"),
    key("w", "warnings", "Read the warnings and notes"),
)


class ComputingScreen(FullScreen):
    def __init__(self, session: Session, settings: Settings) -> None:
        super().__init__(session)
        self.settings = settings  # The latest that were asked for.
        self.job = Job(self, self.failed)
        self.title_bar, self.verdict, self.status = Bar("title"), Static(id="verdict"), StatusBar()

    def compute(self, settings: Settings) -> None:
        raise NotImplementedError

    def failed(self, message: str) -> None:
        raise NotImplementedError

    def choose_metric(self, name: str) -> None:
        raise NotImplementedError

    def revert(self) -> bool:
        """Show the last finished result again, if there is one."""
        raise NotImplementedError

    def action_back(self) -> None:
        was_running = self.job.is_running
        self.job.cancel()
        if not (was_running and self.revert()) and self.is_active:
            self.dismiss()

    def offer_export(
        self, result: Result | None, command: Sequence[str] | None, protected: Sequence[Path]
    ) -> None:
        if self.job.is_running and result:
            self.tell("Still working. Wait, or press Esc to go back to the last result.", "warning")
        elif self.job.is_running or result is None:
            self.tell("There is no finished result to export yet.", "warning")
        else:
            dialog = ExportDialog(self.session, result, command, protected)
            self.app.push_screen(dialog, lambda message: self.tell(message) if message else None)

    def offer_metrics(self, metrics: Sequence[MetricInfo], current: MetricInfo) -> None:
        options = {metric.name: (metric.title, wording.direction(metric)) for metric in metrics}
        dialog = ChooseDialog("Metric", options, current.name)
        self.app.push_screen(dialog, lambda name: self.choose_metric(name) if name else None)

    def show_warnings(self, notices: Sequence[Notice], notes: Sequence[str]) -> None:
        parts = {
            "Warnings": [(notice.code, notice.message) for notice in notices],
            "Notes": [("·", note) for note in notes],
        }
        if notices or notes:
            self.app.push_screen(ReadingDialog("Before you report this", parts))
        else:
            self.tell("There are no warnings.")

    def action_method(self) -> None:
        options = {str(method): (str(method), remark) for method, remark in wording.METHODS.items()}
        self.app.push_screen(
            ChooseDialog("Method", options, self.settings.method), self._use_method
        )

    def use_settings(self, settings: Settings | None) -> None:
        if settings:
            self.session.remember(settings)
            self.compute(replace(settings, significance=True))

    def _use_method(self, method: str | None) -> None:
        try:
            self.use_settings(replace(self.settings, method=Method(method)) if method else None)
        except InputError as error:
            self.tell_failure(str(error))
