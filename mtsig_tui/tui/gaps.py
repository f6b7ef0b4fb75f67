"""Each listed run's gap to the pinned baseline, or to the run that is picked."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from mtsig_tui.data.model import Provenance
from mtsig_tui.data.plan import Plan
from mtsig_tui.errors import InputError
from mtsig_tui.format import NO_VALUE
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import Record, replace
from mtsig_tui.report import wording
from mtsig_tui.tui.jobs import Task
from mtsig_tui.tui.listing import Listed
from mtsig_tui.tui.session import Session

if TYPE_CHECKING:
    from mtsig_tui.analysis.results.comparison import Comparison


class Gap(Record):
    delta: str = NO_VALUE
    marker: str = ""
    side: int = 0  # 1 if the run is significantly better, and -1 if it is worse.
    in_words: str = "no verdict"


Question = tuple[Listed, Listed]  # A run, and what it is set against.
Sides = tuple[tuple[Provenance | None, ...], ...]
Gaps = dict[Sides, Gap]


def key_of(question: Question) -> Sides:
    """It lasts for as long as both sides' files stay the same."""
    return tuple(tuple(run.provenance for run in side.runs) for side in question)


def settings_for_gaps(session: Session) -> Settings:
    """A model or an LLM runs only on a comparison that the user opens."""
    settings, scorers = session.settings, session.options.scorers
    computed = {*scorers, *(scorer.name for scorer in scorers.values())}
    metrics = tuple(name for name in settings.metrics if name not in computed)[:1]
    return replace(
        settings, metrics=metrics, baseline=None, by=(), groups=(), top=0, why=False, cost=None
    )


def find_gaps(
    wanted: Callable[[], Iterable[Question]],
    session: Session,
    show: Callable[[Gaps], None],
    task: Task,
) -> Gaps:
    """Until nothing more is `wanted`, which changes as the user scrolls."""
    from mtsig_tui.analysis.engine.experiment import Experiment
    from mtsig_tui.analysis.engine.progress import finish

    settings = settings_for_gaps(session)
    gaps: Gaps = {}
    while question := next((own for own in wanted() if key_of(own) not in gaps), None):
        try:
            runs = [replace(run, is_named=True) for side in question for run in side.runs]
            steps = Experiment(Plan.of_runs(runs), session.list_workspace).test(settings)
            gaps[key_of(question)] = _gap_in(finish(steps, lambda _: task.check()).only)
        except InputError:  # Comparing the two will give the reason.
            gaps[key_of(question)] = Gap()
        task.post(show, dict(gaps))
    return gaps


def _gap_in(pair: "Comparison") -> Gap:
    metric = pair.primary
    if not pair.has(metric.name, 0, 1):
        return Gap()
    shown = wording.figures_of(pair, metric)
    test = pair.test(metric.name)
    winner = test.result.winner if test else None
    finding = "not significant" if test else "no verdict"
    if winner:
        change = wording.better(metric) if winner == "A" else wording.worse(metric)
        finding = f"significantly {change}"
    side = {"A": 1, "B": -1}.get(winner or "", 0) if metric.direction else 0
    return Gap(shown.delta, shown.marker, side, f"{shown.delta} {metric.title}, {finding}")
