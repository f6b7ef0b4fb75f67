"""Three or more runs: which is best, and which places can be told apart?"""

from dataclasses import replace
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import counted
from mtsig_tui.present import verdicts, wording
from mtsig_tui.present.safety import elided
from mtsig_tui.tui import guides, text
from mtsig_tui.tui.keys import key
from mtsig_tui.tui.screens.pair import PairScreen
from mtsig_tui.tui.screens.result import RESULT_KEYS, ResultScreen, Study
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.bar import Item, KeyBar
from mtsig_tui.tui.widgets.pane import Pane
from mtsig_tui.tui.widgets.standings import Standings


class RankingScreen(ResultScreen):
    GUIDE = guides.RANKING
    AUTO_FOCUS = "Standings"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open_pair", "Open the highlighted pair", "pair"),
        key("c", "metric", "Rank by another metric", "metric"),
        key("b", "baseline", "Make this run the baseline, or unset it", "baseline"),
        *RESULT_KEYS,
    ]

    def __init__(self, session: Session, study: Study) -> None:
        super().__init__(session, study)
        self._standings, self._matchup = Standings(), Pane("matchup")

    def compose(self) -> ComposeResult:
        yield from (
            self.title_bar,
            self.verdict,
            self._standings,
            self._matchup,
            self.status,
            KeyBar(),
        )

    def state_verdict(self, metric: MetricInfo) -> Content:
        verdict = text.styled(verdicts.ranking_verdict(self.comparison, metric), "bold")
        unknown = wording.unknown_direction(metric)
        return text.stacked([verdict, text.styled(unknown, text.WARNING)]) if unknown else verdict

    def draw(self) -> None:
        comparison = self.comparison
        facts = [counted(len(comparison.runs), "run"), wording.size(comparison, self.metric)]
        facts += ["saved"] * self.study.is_as_saved
        self.title_bar.show(
            [Item(text.joined(text.styled("Ranking", text.KEY), f"  {' · '.join(facts)}"))],
            [Item(text.styled(wording.brief_settings(comparison), text.MUTED), "settings")],
        )
        if self.metric:
            self._standings.show(comparison, self.metric)

    def action_baseline(self) -> None:
        if pair := self._standings.pair:
            is_set = self.comparison.baseline == pair[0]
            run_id = None if is_set else self.comparison.runs[pair[0]].run_id
            self.rearrange(replace(self.study, result=self.result.against(run_id)))

    def action_open_pair(self) -> None:
        if (pair := self._standings.pair) and self.metric:
            if self.comparison.provisional:
                self.tell("The ranking is still being computed.", "warning")
                return
            self.app.push_screen(PairScreen.out_of(self, self.study.between(*pair)))

    @on(Standings.Highlighted)
    def _describe(self) -> None:
        pair, metric = self._standings.pair, self.metric
        if pair and metric:
            two = replace(self.comparison, slices={}).between(*pair)
            names = (elided(run.label, max(self.size.width // 2 - 18, 8)) for run in two.runs)
            title = text.joined(*map(text.side_label, "AB", names), separator=" vs ")
            verdict = "…" if two.provisional else verdicts.verdict(two, metric)
            hints = [("↑↓", "A"), ("←→", "B")][: 2 if self.comparison.baseline is None else 1]
            self._matchup.show([verdict], text.joined(title, "  ", text.key_hints(*hints)))
            legend = verdicts.matrix_legend(metric) if self.comparison.baseline is None else ""
            self._matchup.border_subtitle = text.joined(legend)
