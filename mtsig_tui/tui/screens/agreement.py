"""How far each metric agrees with people, and the pairs that it gets wrong."""

from collections.abc import Callable

from textual.app import ComposeResult

from mtsig_tui.analysis.results.result import Result
from mtsig_tui.report.tables import agreement_table
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import Bar, Item, Pane
from mtsig_tui.tui.widgets.row_list import Menu


class AgreementScreen(FullScreen):
    GUIDE = guides.AGREEMENT
    AUTO_FOCUS = "Menu"
    enter_hint = "pair"

    def __init__(
        self, session: Session, result: Result, open_pair: Callable[[str, str, str], None]
    ) -> None:
        """`open_pair` takes a test set and two systems' ids."""
        super().__init__(session)
        assert result.agreement
        self._table = agreement_table(result, result.agreement)
        self._open_pair = open_pair
        labels = {system.run_id: system.label for part in result.parts for system in part.systems}
        cases = [
            (name, case)
            for name, counts in result.agreement.metrics.items()
            for case in counts.against
        ]
        self._cases = [case for _, case in cases]
        self._menu = Menu(
            [
                (f"{result.title_of(name)} puts {labels[a]} above {labels[b]}", test_set)
                for name, (test_set, a, b) in cases
            ]
        )
        self._menu.can_search = True
        self._counts = Pane("counts")
        self._heading = Bar("subject")

    def parts(self) -> ComposeResult:
        yield from (self._counts, self._heading, self._menu)

    def on_mount(self) -> None:
        self.title_bar.show([Item(text.styled(self._table.title, text.KEY))])
        self._counts.show(
            [*text.table_lines(self._table), text.styled(self._table.note, text.MUTED)]
        )
        heading = "No significant gap on a metric points against people."
        if self._cases:
            heading = "Significant gaps on a metric that point against people"
        self._heading.show([Item(text.styled(heading, "bold"))])

    def do_enter(self) -> None:
        if self._menu.row_count:
            self._open_pair(*self._cases[self._menu.cursor])
