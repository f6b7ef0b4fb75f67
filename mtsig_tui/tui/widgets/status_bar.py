"""The line under a result: how far its computation is, and then its legend and warnings."""

from collections.abc import Sequence

from mtsig_tui.analysis.engine.progress import Progress
from mtsig_tui.phrases import counted
from mtsig_tui.tui import text
from mtsig_tui.tui.widgets.basics import Bar, Item
from mtsig_tui.warning import ResultWarning

_BAR_WIDTH = 20


class StatusBar(Bar):
    def show_progress(self, progress: Progress, detail: str) -> None:
        bar = text.progress_bar(progress.done, progress.total, _BAR_WIDTH)
        line = text.joined(text.styled(f"{progress.phase} ", "bold"), bar, f" {detail}")
        self.show([Item(line)], [Item(text.key_hints(("esc", "cancels")), "back")])

    def show_summary(
        self, markers: str, n_tests: int, warnings: Sequence[ResultWarning], notes: Sequence[str]
    ) -> None:
        legend = f"{markers} · {counted(n_tests, 'test')}, uncorrected"
        remarks = []
        if warnings:
            remarks.append(text.styled(counted(len(warnings), "warning"), f"bold {text.WARNING}"))
        elif notes:
            remarks.append(text.joined(counted(len(notes), "note")))
        self.show(
            [Item(text.styled(legend, text.MUTED))] if n_tests else [],
            [
                Item(text.joined(text.styled("w ", text.KEY), remark), "warnings")
                for remark in remarks
            ],
        )
