"""Three or more runs: which is best, and which places can be told apart?"""

from textual import on
from textual.app import ComposeResult
from textual.content import Content

from mtsig_tui.analysis.results.result import Shape
from mtsig_tui.data.plan import ONLY_SET
from mtsig_tui.phrases import counted
from mtsig_tui.records import replace
from mtsig_tui.report import verdicts, wording
from mtsig_tui.report.page import Page
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.screens.base import WIDE
from mtsig_tui.tui.screens.result import GrowingScreen
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View
from mtsig_tui.tui.widgets.basics import Pane
from mtsig_tui.tui.widgets.standings import Standings


class RankingScreen(GrowingScreen, shape=Shape.RANKING):
    GUIDE = guides.RANKING
    TRAIL = "Ranking"
    AUTO_FOCUS = "Standings"
    enter_hint = "pair"

    def __init__(self, session: Session, view: View, metric_name: str = "") -> None:
        super().__init__(session, view, metric_name)
        self._standings = Standings()
        self._matchup = Pane("matchup")

    def parts(self) -> ComposeResult:
        yield from (self.verdict, self._standings, self._matchup, self.status)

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
            hints, legend = [("↑↓", "A")], ""
            if self.comparison.baseline is None:
                hints.append(("←→", "B"))
                legend = verdicts.matrix_legend(metric)
            self._matchup.show(
                [text.verdict(verdict)], text.joined(title, "  ", text.key_hints(*hints))
            )
            self._matchup.border_subtitle = text.joined(legend)
