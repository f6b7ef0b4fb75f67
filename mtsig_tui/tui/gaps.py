"""Testing each listed run against the pinned baseline, or against the run that is picked."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from mtsig_tui.analysis.results.findings import TopEntry
from mtsig_tui.data.model import Provenance
from mtsig_tui.data.plan import Plan
from mtsig_tui.errors import InputError
from mtsig_tui.format import NO_VALUE
from mtsig_tui.metrics.registry import FAULTS
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import Record, replace
from mtsig_tui.report import wording
from mtsig_tui.report.layout import Span
from mtsig_tui.tui.jobs import Task
from mtsig_tui.tui.listing import Listed
from mtsig_tui.tui.session import Session

if TYPE_CHECKING:
    from mtsig_tui.analysis.results.comparison import CloseUp, Comparison
    from mtsig_tui.metrics.faults import Fault

Question = tuple[Listed, Listed]  # A run, and the run that it is compared with.
QuestionKey = tuple[tuple[Provenance | None, ...], ...]
_ENTRIES_A_SIDE = 3


class Gap(Record):
    """The result of testing one listed run against another, in the words that the list shows."""

    metric: str = ""
    delta: str = NO_VALUE
    marker: str = ""
    side: int = 0  # 1 if the run is significantly better, and -1 if it is worse.
    in_brief: str = "no verdict"
    verdict: str = ""
    span: Span | None = None  # Turned so that the right side favours the run.


class Details(Record):
    """The entries and the faults that the side pane shows under a gap's verdict."""

    sides: QuestionKey
    top_entries: Sequence[TopEntry]
    faults: Sequence[str]  # For each of the two runs, its broken outputs in words.


Gaps = dict[QuestionKey, Gap]


def key_of(question: Question) -> QuestionKey:
    """A key for the question that stays the same for as long as both sides' files do."""
    return tuple(side.provenances for side in question)


def quick_settings(session: Session) -> Settings:
    """The settings for tests that nobody asked for. They use one metric, and no model or LLM."""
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
    """Test the pairs that `wanted` returns, which change as the user scrolls."""
    gaps: Gaps = {}
    while question := next((each for each in wanted() if key_of(each) not in gaps), None):
        try:
            gaps[key_of(question)] = _gap_in(_compared(question, session, task))
        except InputError as error:
            gaps[key_of(question)] = Gap(verdict=error.message)
        task.post(show, dict(gaps))
    return gaps


def find_details(question: Question, session: Session, task: Task) -> Details:
    from mtsig_tui.analysis.questions.influence import top_entries

    pair = _compared(question, session, task)
    near, metric = pair.close_up, pair.primary
    assert near
    top = top_entries(near.pairing, near.by_metric[metric.name], metric, _ENTRIES_A_SIDE)
    faults = count_faults(near, near.faults.known_at, task)
    return Details(key_of(question), top, faults)


def count_faults(
    near: "CloseUp", find: Callable[[int], Sequence[Sequence["Fault"]]], task: Task
) -> list[str]:
    """For each run, how many outputs have each fault, in words. `find` takes an entry."""
    if not near.faults.can_be_found:
        return []
    counts = [Counter[str]() for _ in near.pairing.runs]
    for entry in range(len(near.pairing)):
        task.check()
        for counter, faults in zip(counts, find(entry), strict=True):
            counter.update(FAULTS[fault.kind].lower() for fault in faults)
    return list(map(_counts_in_words, counts))


def _counts_in_words(counts: Counter[str]) -> str:
    return ", ".join(f"{kind} {count:,}" for kind, count in counts.most_common()) or "none"


def _compared(question: Question, session: Session, task: Task) -> "Comparison":
    from mtsig_tui.analysis.engine.experiment import Experiment
    from mtsig_tui.analysis.engine.progress import finish

    runs = [replace(run, is_named=True) for side in question for run in side.scored]
    steps = Experiment(Plan.of_runs(runs), session.list_workspace).test(quick_settings(session))
    return finish(steps, lambda _: task.check()).only


def _gap_in(pair: "Comparison") -> Gap:
    from mtsig_tui.report.verdicts import verdict

    metric = pair.primary
    if not pair.has(metric.name, 0, 1):
        return Gap()
    shown = wording.figures_of(pair, metric)
    finding = "not significant" if pair.test(metric.name) else "no verdict"
    side = {"A": 1, "B": -1}.get(shown.winner, 0)
    if side:
        change = wording.better(metric) if side > 0 else wording.worse(metric)
        finding = f"significantly {change}"
    return Gap(
        metric.title,
        shown.delta,
        shown.marker,
        side if metric.direction else 0,
        f"{shown.delta} {metric.title}, {finding}",
        verdict(pair, metric),
        shown.span.mirrored() if shown.span and metric.sign < 0 else shown.span,
    )
