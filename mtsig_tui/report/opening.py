"""The opening of a report for a colleague: the answer in plain sentences, and a forest plot."""

from collections.abc import Iterator
from typing import NamedTuple

from mtsig_tui.analysis.questions.breakage import commonest
from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.format import format_delta, format_percent, format_score, format_size
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import BLEU, CHRF, CHRF_PLAIN
from mtsig_tui.phrases import counted
from mtsig_tui.report import why_tables, wording
from mtsig_tui.report.blocks import as_shown
from mtsig_tui.report.faults import described_fault, plain_cause
from mtsig_tui.report.layout import Axis, Sentence, Span, Table
from mtsig_tui.report.page import Page
from mtsig_tui.report.set_tables import average_verdict

_MOST_ENTRIES_TO_CHECK = 20_000  # Looking for broken outputs in more would hold up an export.


class PictureRow(NamedTuple):
    """One row of a report's forest plot."""

    name: str
    value: str
    span: Span
    axis: Axis


class ReportParts:
    """A page's parts in the order of a report: the answer, a picture, and the other blocks."""

    def __init__(self, result: Analysis) -> None:
        self.page = page = Page(result)
        self._sign = result.primary.sign
        pair = as_shown(result.only) if result.shape is Shape.PAIR else None
        if result.is_gated:
            plain = page.details
        elif pair:
            plain = [_scores_of(pair), _how_sure(pair), *page.details, page.power]
            if pair.why:
                plain += [why_tables.summary(pair, pair.why), _known_breakage(pair)]
            else:
                plain.append(_what_is_broken(result.only) or _known_breakage(pair))
        else:
            plain = [_peoples_verdict(result), *page.details]
            if result.shape is Shape.RANKING:
                plain = [_the_first_two(result.only), *page.details, _known_breakage(result.only)]
            if result.n_tests:
                plain.append(_what_significant_means(result.settings.alpha))
        plain.append(_what_it_measures(result.primary))
        self.answer = [page.verdict, *filter(None, plain)]
        self.blocks = [
            block
            for block in page.blocks
            if not (isinstance(block, Sentence) and block.text in self.answer)
        ]
        self.footnotes = [note for note in page.footnotes if note not in page.methods]
        tables = (block for block in self.blocks if isinstance(block, Table))
        self.pictured = next(filter(_can_be_drawn, tables), None)

    @property
    def about_the_picture(self) -> str:
        assert self.pictured
        assert self.pictured.plot
        if not self.pictured.plot.against_zero:
            return (
                f"Each dot is a score on {self.pictured.plot.heading}, and its bar is the "
                "confidence interval."
            )
        return (
            "Each dot is a gap, and its bar is the confidence interval. A bar that crosses the "
            "vertical line at zero could go either way."
        )

    def picture_rows(self) -> Iterator[PictureRow]:
        """Yield the name, the value, the interval and the axis of each row of the forest plot."""
        table = self.pictured
        assert table
        assert table.plot
        rows = list(table.rows)
        if table.summary_columns:  # The rows are systems, so draw the best first.
            rows.sort(key=lambda row: -self._sign * row.span.middle if row.span else 0)
        for row in rows:
            if row.span:
                name = row.cells[table.key_columns - 1].text
                write = format_delta if table.plot.against_zero else format_score
                decimals = table.plot.decimals
                if decimals is None:  # Each row is a metric, so copy its formatted gap.
                    value = row.cells[list(table.headings).index("Δ")].text
                else:
                    value = write(row.span.middle, decimals)
                yield PictureRow(name, value, row.span, table.plot.axis(table.rows, row))


def _can_be_drawn(table: Table) -> bool:
    return table.plot is not None and any(row.span for row in table.rows)


def _scores_of(pair: Comparison) -> str:
    metric = pair.primary
    if not pair.has(metric.name, 0, 1):
        return ""
    a, b = (system.label for system in pair.systems)
    score_a, score_b = (wording.score_text(pair, metric, run) for run in (0, 1))
    direction = f", where {metric.direction} is better" if metric.direction else ""
    return (
        f"On {counted(pair.n_scored(metric), 'entry')}, {a} scores {score_a} and {b} scores "
        f"{score_b} on {metric.title}{direction}."
    )


def _the_first_two(ranking: Comparison) -> str:
    metric = ranking.primary
    standings = rank(ranking, metric)[:2]
    if len(standings) < 2:
        return ""
    first, second = (
        f"{ranking.systems[each.run].label} scores {wording.score_text(ranking, metric, each.run)}"
        for each in standings
    )
    return f"On {counted(ranking.n_scored(metric), 'entry')}, {first}. In second place, {second}."


def _peoples_verdict(table: Analysis) -> str:
    """Return the table's verdict on people's scores, unless they are the primary metric."""
    people = table.overall.people if table.shape is Shape.TABLE and table.overall else None
    if people is None or people == table.primary or len(table.systems) < 2:
        return ""
    return f"By people's scores: {average_verdict(table, people)}"


def _what_it_measures(metric: MetricInfo) -> str:
    if metric.name not in (CHRF, CHRF_PLAIN, BLEU):
        return ""
    return (
        f"{metric.title} measures how closely the translations match a reference translation, on "
        "a scale from 0 to 100."
    )


def _how_sure(pair: Comparison) -> str:
    """Return the primary metric's confidence interval as a plain sentence, or ""."""
    metric = pair.primary
    test = pair.test(metric.name)
    if not test or test.identical:
        return ""
    result, decimals = test.result, pair.decimals(metric)
    level = format_percent(1 - pair.settings.alpha)
    a, b = (system.label for system in pair.systems)
    if result.ci_lower * result.ci_upper > 0:
        least, most = sorted(map(abs, (result.ci_lower, result.ci_upper)))
        sizes = f"{format_size(least, decimals)} and {format_size(most, decimals)}"
        higher = a if result.delta > 0 else b
        return (
            f"On more text of this kind, {higher} would score between {sizes} higher on "
            f"{metric.title}, with {level} confidence."
        )
    return (
        f"On more text of this kind, {a} could score anything from "
        f"{format_size(result.ci_lower, decimals)} lower to "
        f"{format_size(result.ci_upper, decimals)} higher than {b} on {metric.title}, with {level} "
        "confidence."
    )


def _what_significant_means(alpha: float) -> str:
    return (
        f"A gap is called significant if chance alone would give so large a gap less than "
        f"{format_percent(alpha)} of the time. A gap that is not significant may still be real."
    )


def _what_is_broken(pair: Comparison) -> str:
    """Return sentences on how many outputs of each system are plainly broken.

    Return "" if none is broken, or if the texts are not available or are too many to check.
    """
    close_up = pair.close_up
    if not (close_up and close_up.faults.can_be_found and pair.n_entries <= _MOST_ENTRIES_TO_CHECK):
        return ""
    by_entry = [close_up.faults.plain_at(entry) for entry in range(len(close_up.pairing))]
    sentences = []
    for number, system in enumerate(pair.systems):
        broken = [faults[number] for faults in by_entry if faults[number]]
        if broken and not system.flaw:  # A flawed text gets no verdict, and its warning says why.
            sentences.append(_about_broken(system.label, len(broken), *commonest(broken)))
    return " ".join(sentences)


def _known_breakage(pair: Comparison) -> str:
    """Return sentences on the broken outputs that the result itself records, or "".

    Counts that the verdict already gives are not repeated.
    """
    if pair.why and any(pair.why.n_faults):
        (a, b), (in_a, in_b) = pair.systems, pair.why.n_faults
        return f"{a.label} has {counted(in_a, 'broken output')}, and {b.label} has {in_b:,}."
    if plain_cause(pair):
        return ""
    broken = [(system.label, system.broken) for system in pair.systems if system.broken]
    return " ".join(
        _about_broken(label, each.count, each.kind, each.detail) for label, each in broken
    )


def _about_broken(label: str, count: int, kind: str, detail: str) -> str:
    fault = described_fault(kind, detail)
    return f"{label} has at least {counted(count, 'broken output')}, most often {fault}."
