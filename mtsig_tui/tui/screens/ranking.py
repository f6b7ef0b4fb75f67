"""Three or more runs: which is best, and which places can be told apart?"""

from operator import attrgetter

from textual import on
from textual.app import ComposeResult
from textual.content import Content

from mtsig_tui.analysis.questions.agreement import heard
from mtsig_tui.data.plan import ONLY_SET
from mtsig_tui.phrases import counted
from mtsig_tui.records import replace
from mtsig_tui.report import verdicts, wording
from mtsig_tui.report.page import Page
from mtsig_tui.report.tables import metrics_table
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.screens.base import WIDE
from mtsig_tui.tui.screens.result import GrowingScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Pane
from mtsig_tui.tui.widgets.significance_tab import Histogram
from mtsig_tui.tui.widgets.standings import Standings

_ROWS_FOR_THE_PAIR = 18  # With the screen's other parts.
_ROWS_FOR_A_CHART = 26


class RankingScreen(GrowingScreen):
    GUIDE = guides.RANKING
    TRAIL = "Ranking"
    AUTO_FOCUS = "Standings"
    enter_hint = "pair"

    def __init__(self, session: Session, view: View) -> None:
        super().__init__(session, view)
        self._standings = Standings()
        self._matchup = Pane("matchup")
        self._histogram = Histogram()

    def parts(self) -> ComposeResult:
        yield from (self.verdict, self._standings, self._matchup, self._histogram, self.status)

    def state_verdict(self, page: Page) -> Content:
        assert self.metric
        verdict = super().state_verdict(page)
        if unknown := wording.unknown_direction(self.metric):
            return text.stacked([verdict, text.styled(unknown, text.WARNING)])
        return verdict

    def draw(self) -> None:
        comparison = self.comparison
        runs = counted(len(comparison.systems), "run")
        self.show_title("Ranking", runs, wording.size(comparison, self.metric))
        self._standings.is_roomy = self.size.width >= WIDE
        has_room = self.size.height - len(comparison.systems) >= _ROWS_FOR_THE_PAIR
        self.set_class(has_room, "-roomy")
        self._histogram.display = self.size.height - len(comparison.systems) >= _ROWS_FOR_A_CHART
        self.set_class(self._histogram.display, "-charted")
        if self.metric:
            self._standings.show(comparison, self.metric)

    def do_baseline(self) -> None:
        if pair := self._standings.pair:
            is_set = self.comparison.baseline == pair[0]
            run_id = None if is_set else self.comparison.systems[pair[0]].run_id
            self.rearrange(replace(self.view, result=self.result.against(run_id)))

    def do_enter(self) -> None:
        if pair := self._standings.pair:
            self.open_pair(ONLY_SET, *(self.result.systems[run] for run in pair))

    def do_matrix(self) -> None:
        self.export(replace(self.result, style=replace(self.result.style, figure="matrix")))

    @on(Standings.Highlighted)
    def _describe(self) -> None:
        pair, metric = self._standings.pair, self.metric
        if pair and metric:
            two = replace(self.comparison, slices={}).between(*pair)
            title = text.sides([run.label for run in two.systems], self.size.width // 2 - 19)
            verdict = "…" if two.provisional else verdicts.verdict(two, metric)
            hints = [("↑↓", "A"), ("←→", "B")][: 2 if self.comparison.baseline is None else 1]
            lines: list[Content | str] = [verdict]
            if self.has_class("-roomy") and not two.provisional:
                results = (two.by_metric[each.name] for each in heard(two, two.metrics))
                unfolded = replace(two, results=tuple(results))
                table = metrics_table(unfolded, attrgetter("title"), is_brief=False)
                lines += ["", *text.table_lines(table)]
            self._matchup.show(lines, text.joined(title, "  ", text.key_hints(*hints)))
            self._histogram.show(two, metric)
            legend = ""
            if self.comparison.baseline is None:
                legend = verdicts.matrix_legend(metric)
            self._matchup.border_subtitle = text.joined(legend)
