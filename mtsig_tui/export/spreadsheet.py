"""The `.csv` export: a row for each slice, pair and metric, with unrounded numbers."""

import csv
import io
from collections.abc import Iterator, Sequence

from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.format import marker
from mtsig_tui.io.formats.delimited import CSV_EXPORT_COLUMNS, guarded
from mtsig_tui.report import wording
from mtsig_tui.report.safety import visible

_COLUMNS = (
    *CSV_EXPORT_COLUMNS,
    *("score_a", "score_b", "delta", "ci_lower", "ci_upper", "p_value", "significant", "marker"),
    *("winner", "direction", "detectable_delta"),
    *(
        f"{side}_{name}"
        for side in "ab"
        for name in ("ci_lower", "ci_upper", "rank_best", "rank_worst")
    ),
    *("n_entries", "method", "draws", "alpha", "seed", "resample_by", "signature", "warnings"),
    *("halves", "withheld"),
)


_REPEAT_COLUMNS = ("a_repeats", "a_sd", "b_repeats", "b_sd", "degrees_of_freedom")
_AVERAGE = "(average)"

CsvRow = dict[str, object]


def render(result: Analysis) -> str:
    columns, rows = records(result)
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(map(inert_row, rows))
    return text.getvalue()


def records(result: Analysis) -> tuple[list[str], list[CsvRow]]:
    """Return the column names and the rows. A row may omit the cells that it has no value for."""
    rows: list[CsvRow] = []
    is_table = result.shape is Shape.TABLE
    averages = {name: group.average for name, group in result.groups.items()}
    for name, part in {**result.test_sets, **averages, _AVERAGE: result.average}.items():
        if part is None:
            continue
        # Where a table has nothing to compare with, a row still holds the system's own score.
        alone = [(run, None) for run in range(len(part.systems))]
        is_alone = len(alone) == 1 or (is_table and part.baseline is None)
        is_alone = is_alone or result.style.layout == "one" or part.has_steps
        found = _with_slices(part, alone if is_alone else part.shown_pairs)
        if is_table:
            rows += ({"test_set": result.set_title(name), **row} for row in found)
        else:
            rows += found
    columns = list(_COLUMNS)
    if is_table:
        columns.insert(0, "test_set")
    if any(part.has_repeats for part in result.parts):
        columns += _REPEAT_COLUMNS
    if any(part.has_steps for part in result.parts):
        columns.append("step")
    return columns, rows


def _with_slices(whole: Comparison, pairs: Sequence[tuple[int, int | None]]) -> Iterator[CsvRow]:
    parts = [("", "", whole)]
    parts += [(field, *item) for field, values in whole.slices.items() for item in values.items()]
    for field, value, part in parts:
        for row in _rows(part, pairs):
            yield {"slice_field": field, "slice_value": value, **row}


def _rows(comparison: Comparison, pairs: Sequence[tuple[int, int | None]]) -> Iterator[CsvRow]:
    settings = comparison.settings
    for metric in comparison.metrics:
        standings = {standing.run: standing for standing in rank(comparison, metric)}
        for a, b in pairs:
            runs = [a] if b is None else [a, b]
            if not comparison.has(metric.name, *runs):
                continue
            row: CsvRow = {
                "metric": metric.name,
                "delta": None if b is None else comparison.delta(metric.name, a, b),
                "direction": metric.direction,
                "n_entries": comparison.n_scored(metric),
                "signature": str(metric.signature),
                "warnings": " ".join(warning.code for warning in comparison.warnings),
            }
            test = None if b is None else comparison.test(metric.name, a, b)
            for side, run in zip("ab", runs, strict=False):
                if comparison.has_repeats:
                    row[f"{side}_repeats"] = len(comparison.rows[run])
                    row[f"{side}_sd"] = comparison.deviation(metric.name, run)
                if comparison.has_steps:
                    row["step"] = comparison.systems[run].step
                row[f"run_{side}"] = comparison.systems[run].label
                row[f"score_{side}"] = comparison.scores[metric.name][run]
                if metric.name in comparison.intervals:
                    interval = comparison.intervals[metric.name][run]
                    row[f"{side}_ci_lower"] = interval.ci_lower
                    row[f"{side}_ci_upper"] = interval.ci_upper
                if test and run in standings:
                    row[f"{side}_rank_best"] = standings[run].rank_best
                    row[f"{side}_rank_worst"] = standings[run].rank_worst
            if comparison.is_tested or comparison.intervals:
                row.update(alpha=settings.alpha, seed=settings.seed, draws=settings.draws)
                row.update(resample_by=comparison.resampled)
            if comparison.is_tested:
                row.update(method=wording.method(comparison))
            row.update(withheld=_withheld(comparison, metric.name, a, b))
            if test:
                result = test.result
                row.update(ci_lower=result.ci_lower, ci_upper=result.ci_upper, winner=result.winner)
                if metric.has_p_value:
                    row.update(p_value=result.p_value, significant=result.significant)
                    row.update(marker=marker(result.p_value, result.significant))
                row.update(detectable_delta=test.detectable_delta, halves=test.halves)
                if test.degrees_of_freedom is not None:
                    row.update(degrees_of_freedom=test.degrees_of_freedom)
                elif comparison.has_repeats:
                    row.update(method=wording.METHODS[settings.method])
            yield row


def _withheld(comparison: Comparison, metric: str, a: int, b: int | None) -> str | None:
    """Return the code for why a pair gets no verdict, or None if it gets one.

    If `b` is None, return the code for why system `a` has no rank.
    """
    if b is not None:
        cause = comparison.why_withheld(metric, a, b)
    elif a in comparison.contenders(metric):
        cause = None
    else:
        causes = comparison.withheld[metric]
        cause = next((causes[pair] for pair in causes if a in pair), None)
    return cause and cause.value


def inert(cell: object) -> object:
    """Return the cell with any text escaped, so that no spreadsheet runs it as a formula."""
    return guarded(visible(cell)) if isinstance(cell, str) else cell


def inert_row(row: CsvRow) -> CsvRow:
    """Return the row with every cell escaped by `inert`."""
    return {name: inert(cell) for name, cell in row.items()}
