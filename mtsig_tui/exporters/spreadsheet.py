"""The `.csv` export: a row for each slice, pair and metric, with unrounded numbers."""

import csv
import io
from collections.abc import Iterator

from mtsig_tui.comparison.ranking import rank
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.figures import marker
from mtsig_tui.present import wording
from mtsig_tui.present.safety import visible
from mtsig_tui.readers.formats.delimited import CSV_EXPORT_COLUMNS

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
)


def render(comparison: Comparison) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, lineterminator="\n")
    writer.writeheader()
    parts = [("", "", comparison)]
    parts += [
        (f, value, part)
        for f, values in comparison.slices.items()
        for value, part in values.items()
    ]
    for field, value, part in parts:
        for row in _rows(part):
            row.update(slice_field=field, slice_value=value)
            writer.writerow({name: _inert(cell) for name, cell in row.items()})
    return text.getvalue()


def _rows(comparison: Comparison) -> Iterator[dict[str, object]]:
    settings = comparison.settings
    for metric in comparison.metrics:
        standings = {standing.run: standing for standing in rank(comparison, metric)}
        for a, b in comparison.shown_pairs:
            row: dict[str, object] = {
                "metric": metric.name,
                "delta": comparison.delta(metric.name, a, b),
                "direction": metric.direction,
                "n_entries": comparison.n_entries,
                "signature": metric.signature,
                "warnings": " ".join(notice.code for notice in comparison.notices),
            }
            test = comparison.test(metric.name, a, b)
            for side, run in zip("ab", (a, b), strict=True):
                row[f"run_{side}"] = comparison.runs[run].label
                row[f"score_{side}"] = standings[run].score
                if metric.name in comparison.intervals:
                    interval = comparison.intervals[metric.name][run]
                    row[f"{side}_ci_lower"], row[f"{side}_ci_upper"] = (
                        interval.ci_lower,
                        interval.ci_upper,
                    )
                if test:
                    row[f"{side}_rank_best"] = standings[run].rank_best
                    row[f"{side}_rank_worst"] = standings[run].rank_worst
            if comparison.tests:
                row.update(alpha=settings.alpha, seed=settings.seed, draws=settings.draws)
                row.update(method=wording.method(comparison), resample_by=settings.resample_by)
            if test:
                result = test.result
                row.update(ci_lower=result.ci_lower, ci_upper=result.ci_upper, winner=result.winner)
                row.update(p_value=result.p_value, significant=result.significant)
                row.update(marker=marker(result.p_value, result.significant))
                row.update(detectable_delta=test.detectable_delta)
            yield row


def _inert(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if not isinstance(cell, str):
        return cell
    text = visible(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
