"""The pane beside the list of runs. It answers how the highlighted run compares with another."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from textual.content import Content

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.data.model import Run
from mtsig_tui.errors import InputError
from mtsig_tui.format import NO_VALUE
from mtsig_tui.harness.reports import run_time
from mtsig_tui.io.content import SavedResult, first_lines
from mtsig_tui.io.discovery import BrokenFile, TextFile
from mtsig_tui.messages import without_prefix
from mtsig_tui.metrics.registry import score_columns
from mtsig_tui.phrases import counted, listed
from mtsig_tui.report import wording
from mtsig_tui.report.layout import Axis, Span
from mtsig_tui.tui import text
from mtsig_tui.tui.gaps import Details, Gap, Question
from mtsig_tui.tui.listing import Listed, Scores, cost_of
from mtsig_tui.tui.plots import interval_bar
from mtsig_tui.tui.recent import Recent
from mtsig_tui.tui.widgets.basics import Pane, excerpt, labelled
from mtsig_tui.tui.widgets.entry_texts import favouring_lines
from mtsig_tui.tui.widgets.run_list import comes_from_a_plugin

_SAMPLES = 3


class SidePane(Pane):
    def show_gap(
        self, question: Question, scores: Scores, gap: Gap | None, details: Details | None
    ) -> None:
        item, rival = question
        labels = [side.scored[0].name if side.is_curve else side.label for side in question]
        lines: list[Content | str] = []
        if unfinished := next((side for side in question if side.progress), None):
            lines.append(
                f"{unfinished.label} has {unfinished.progress} entries, so it gets no verdict yet. "
                "Enter compares the two runs on the entries that both have."
            )
        elif gap is None:
            lines.append(text.styled("Testing the gap…", text.PROVISIONAL))
        else:
            lines.append(text.verdict(gap.verdict))
            if gap.span:
                lines.append(self._interval(gap.span, gap.side))
        theirs = cost_of(rival, scores)
        for heading, ours in cost_of(item, scores).items():
            lines.append(f"{heading}: {ours}, against {theirs.get(heading, NO_VALUE)}")
        if details:
            if details.faults:
                lines.append("Faults of A: {}. Faults of B: {}.".format(*details.faults))
            lines += favouring_lines(details.top_entries, labels, self.text_width)
        self.show(lines, text.sides(labels, (self.text_width - 16) // 2))

    def _interval(self, span: Span, side: int) -> Content:
        colour = {1: text.SIDES["A"], -1: text.SIDES["B"]}.get(side, text.MUTED)
        left, right = "B better ", " A better"
        width = min(self.text_width - len(left + right), 41)
        bar = interval_bar(span, Axis.around_zero([span]), width, colour, against_zero=True)
        return text.joined(text.styled(left, text.MUTED), bar, text.styled(right, text.MUTED))

    def show_item(self, item: Listed, scores: Scores) -> None:
        lines: list[Content | str]
        match item.found:
            case Run():
                run = item.scored[0]
                lines = [*_facts(run, scores.get(run.where)), *_samples(run, self.text_width)]
            case SavedResult():
                lines = ["This is a saved comparison."]
            case TextFile(path):
                role = (
                    f"This file is {item.remark}." if item.remark else "This file has no role yet."
                )
                lines = [role, *_first_lines(path)]
            case Recent():
                lines = [item.remark]
            case BrokenFile(is_unfinished=True):
                lines = ["This file cannot be read yet. mtsig tries again whenever it changes."]
            case BrokenFile(path, lines=(_, _)):
                lines = [
                    f"This file has {item.remark}, so it is not taken for a run. If its lines are "
                    "whole documents, press i and cut them into segments.",
                    *_first_lines(path),
                ]
            case BrokenFile(path, reason):
                lines = [text.styled(without_prefix(reason, f"{path}: "), text.BAD)]
        self.show(lines, item.label)


def _facts(run: Run, scores: Comparison | None) -> Iterator[Content]:
    entries = run.entries
    languages = filter(None, [run.source_language, run.target_language or run.target_code])
    facts = [" → ".join(languages), counted(len(entries), "entry")]
    if entries.errors:
        facts.append(counted(entries.n_errors, "error"))
    facts += [run_time(run), *run.traits.values(), Path(run.where).name]
    yield text.styled(" · ".join(filter(None, facts)))
    if scores and not entries.outputs:
        for metric in scores.metrics:
            yield text.joined(f"{metric.title} {wording.score_text(scores, metric, 0)}")
    elif names := score_columns([run]):
        stored = (_without_detail(name, run) for name in names)
        yield text.styled(f"Also scored: {listed(dict.fromkeys(stored))}", text.MUTED)


def _without_detail(score: str, run: Run) -> str:
    return score.partition(".")[0] if comes_from_a_plugin(score, [run]) else score


def _samples(run: Run, width: int) -> Iterator[Content]:
    entries = run.entries
    if not entries.outputs:
        return
    # They are spread over the test set, whose first line is often a title or a canary.
    for entry in dict.fromkeys(len(entries) * (n + 1) // (_SAMPLES + 1) for n in range(_SAMPLES)):
        references = entries.references[entry] if entries.references else ()
        source = entries.sources[entry] if entries.sources else ""
        yield Content()
        texts = {"src": source, "ref": next(iter(references), ""), "out": entries.outputs[entry]}
        for label, sample in texts.items():
            if sample:
                margin = text.styled(f"{label} ", text.MUTED)
                yield from labelled(margin, Content(excerpt(sample, 400)), width)


def _first_lines(path: Path) -> Iterator[Content]:
    with suppress(OSError, InputError):
        start = first_lines(path)
        if b"\0" not in start:
            for line in start.decode("utf-8-sig", errors="replace").splitlines()[: 2 * _SAMPLES]:
                yield text.styled(excerpt(line, 200), text.MUTED)
