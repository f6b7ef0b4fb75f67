"""Reading a comparison that mt-eval-harness saved."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, cast

from msgspec import Struct, convert

from mtsig_tui import limits
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import PairTest
from mtsig_tui.analysis.results.metric_result import MetricResult
from mtsig_tui.analysis.results.systems import System
from mtsig_tui.data.model import JsonObject
from mtsig_tui.data.scores import COMET_SCORE, Direction, Signature
from mtsig_tui.data.systems import numbered
from mtsig_tui.export.json_reader import require_possible
from mtsig_tui.metrics.directions import known_direction
from mtsig_tui.metrics.registry import BLEU, CHRF, EXACT_MATCH, TER, described
from mtsig_tui.options.settings import Settings
from mtsig_tui.stats.methods import (
    ConfidenceInterval,
    Method,
    Pair,
    SignificanceResult,
)

_SUMMARY_KEYS = {EXACT_MATCH: "exact_match"}  # Other metrics have the same names as in mtsig.


class _Summary(Struct):
    run_id: str | None = None
    model: str | None = None
    entries: int = 0
    chrf_signature: str | None = None
    corpus_chrf_ci: tuple[float, float] | None = None


class _RowExtras(Struct):
    """The fields of a row of `significance` that are not part of a SignificanceResult."""

    direction: str | None = None
    method: str | None = None


class _PairRows(Struct):
    pair: tuple[str, str]
    tests: list[dict[str, Any]]


class _Document(Struct):
    overall_comparison: list[dict[str, Any]]
    significance: list[dict[str, Any]] | None = None
    significance_settings: dict[str, Any] | None = None


def read_harness_comparison(document: JsonObject) -> Comparison:
    saved = convert(document, _Document)
    summaries = convert(saved.overall_comparison, list[_Summary])
    limits.require_run_count(len(summaries))
    runs = _runs(summaries)
    rows = _rows_by_pair(saved.significance or [], summaries)
    settings = _settings(saved.significance_settings or {}, next(chain(*rows.values()), None))

    tests: dict[Pair, dict[str, PairTest]] = {}
    found: dict[str, dict[int, float]] = defaultdict(dict)
    directions: dict[str, Direction] = {}
    for (a, b), pair_rows in rows.items():
        tests[min(a, b), max(a, b)] = by_name = {}
        for row in pair_rows:
            result = require_possible(convert(row, SignificanceResult))
            name = result.metric_name
            found[name].update({a: result.system_a_score, b: result.system_b_score})
            if (stated := convert(row, _RowExtras).direction) in ("higher", "lower"):
                directions[name] = cast("Direction", stated)
            if described(name).has_p_value:
                by_name[name] = PairTest(result) if a < b else PairTest(result).mirrored()
    for name in (CHRF, EXACT_MATCH, BLEU, TER, COMET_SCORE):
        totals = [
            summary.get(_SUMMARY_KEYS.get(name, name)) for summary in saved.overall_comparison
        ]
        if name not in found and None not in totals:
            found[name] = dict(enumerate(convert(totals, list[float])))
    results = []
    for name, by_run in found.items():
        if len(by_run) != len(runs):
            continue
        scores = [by_run[run] for run in range(len(runs))]
        signature = ""
        intervals: tuple[ConfidenceInterval, ...] = ()
        if name == CHRF:
            signature = summaries[0].chrf_signature or ""
            intervals = _chrf_intervals(summaries, scores, settings)
        metric = described(
            name,
            signature=Signature(signature),
            direction=directions.get(name, known_direction(name)),
            is_rate=not name.startswith("corpus_") and all(0 <= score <= 1 for score in scores),
            is_plugin="." in name,
        )
        results.append(
            MetricResult(
                metric,
                tuple((score,) for score in scores),
                intervals=intervals,
                tests={pair: each[name] for pair, each in tests.items() if name in each},
            )
        )
    return Comparison(
        settings,
        runs,
        n_entries=min(run.n_entries for run in runs),
        results=tuple(results),
        is_tested=bool(tests),
        computed_by="mt-eval-harness",
    )


def _runs(summaries: Sequence[_Summary]) -> tuple[System, ...]:
    ids = numbered([summary.run_id or "unknown" for summary in summaries])
    models = [(summary.model or "").rpartition("/")[2] for summary in summaries]
    labels = models if all(models) and len(set(models)) == len(models) else ids
    return tuple(map(System, ids, labels, (summary.entries for summary in summaries)))


def _rows_by_pair(
    significance: Sequence[JsonObject], summaries: Sequence[_Summary]
) -> dict[Pair, Sequence[JsonObject]]:
    if not significance:
        return {}
    if "pair" not in significance[0]:
        return {(0, 1): significance}
    ids = [summary.run_id for summary in summaries]
    if len(set(ids)) < len(ids):
        raise ValueError(
            "two runs in this saved comparison have the same id, so mtsig cannot tell them apart. "
            "Compare the runs' own reports instead"
        )
    return {
        (ids.index(rows.pair[0]), ids.index(rows.pair[1])): rows.tests
        for rows in convert(significance, list[_PairRows])
    }


def _settings(stated: JsonObject, first_row: JsonObject | None) -> Settings:
    if first_row is None:
        return Settings(Method.BOOTSTRAP, resample_by="entry", significance=False)
    result = convert(first_row, SignificanceResult)
    method = stated.get("method", convert(first_row, _RowExtras).method)
    is_ar = method == "approximate_randomization"
    return Settings(
        method=Method.AR if is_ar else Method.BOOTSTRAP,
        n_bootstrap=result.n_bootstrap,
        n_trials=result.n_bootstrap,
        resample_by="entry",
        alpha=stated.get("alpha", round(1 - result.confidence_level, 10)),
        seed=stated.get("seed", Settings().seed),  # The harness has the same default.
    )


def _chrf_intervals(
    summaries: Sequence[_Summary], scores: Sequence[float], settings: Settings
) -> tuple[ConfidenceInterval, ...]:
    """Return each run's chrF++ interval, the only per-run interval that these files hold.

    The harness computes them at 95%, so the result is empty at any other alpha, or if one is
    missing.
    """
    intervals = []
    for summary, score in zip(summaries, scores, strict=False):
        if summary.corpus_chrf_ci is None or settings.alpha != Settings().alpha:
            return ()
        lower, upper = summary.corpus_chrf_ci
        drawn = (settings.n_bootstrap, 1 - settings.alpha, summary.entries, settings.seed)
        intervals.append(ConfidenceInterval(CHRF, score, lower, upper, upper - lower, *drawn))
    return tuple(intervals)
