"""The line under a result: progress while it is computed, and then its small print."""

from collections.abc import Sequence

from mtsig_tui.comparison.progress import Progress
from mtsig_tui.comparison.result import Notice
from mtsig_tui.phrases import counted
from mtsig_tui.tui import text
from mtsig_tui.tui.widgets.bar import Bar, Item

_BAR_WIDTH = 20


class StatusBar(Bar):
    def show_progress(self, progress: Progress, detail: str) -> None:
        filled = _BAR_WIDTH * progress.done // max(progress.total, 1)
        line = text.joined(
            text.styled(f"{progress.phase} ", "bold"),
            text.styled("━" * filled, text.KEY),
            text.styled("─" * (_BAR_WIDTH - filled), text.FAINT),
            f" {detail}",
        )
        self.show([Item(line)], [Item(text.key_hints(("esc", "cancels")), "back")])

    def show_summary(
        self, markers: str, n_tests: int, notices: Sequence[Notice], notes: Sequence[str]
    ) -> None:
        legend = f"{markers} · {counted(n_tests, 'test')}, uncorrected"
        remarks = []
        if notices:
            remarks.append(text.styled(counted(len(notices), "warning"), f"bold {text.WARNING}"))
        elif notes:
            remarks.append(text.joined(counted(len(notes), "note")))
        self.show(
            [Item(text.styled(legend, text.MUTED))] if n_tests else [],
            [
                Item(text.joined(text.styled("w ", text.KEY), remark), "warnings")
                for remark in remarks
            ],
        )
