"""From the JSON document back to the comparison that it was written from."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from msgspec import convert

from mtsig_tui import limits
from mtsig_tui.comparison.result import Comparison, Pair, PairTest, Repeat, RunInfo
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.errors import InputError
from mtsig_tui.exporters import json_writer
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.runs.model import Coordinates, InputFile, JsonObject, Origin, ReadOptions
from mtsig_tui.saved import schema
from mtsig_tui.stats.methods import SignificanceResult


def read_comparison(document: JsonObject) -> Comparison:
    require_known_version(document, json_writer.FORMAT_VERSION)
    saved = convert(document, schema.SavedComparison)
    limits.require_run_count(len(saved.runs))
    frame = Comparison(
        settings=convert(saved.settings, Settings),
        runs=tuple(map(_system, saved.runs)),
        n_entries=0,
        metrics=read_metrics(saved),
        primary_name=saved.primary,
        versions=convert(saved.settings, schema.Versions).versions,
        computed_by=saved.computed_by,
    )
    comparison = replace(
        _with_results(frame, saved),
        slices={
            field: {value: _with_results(frame, part) for value, part in parts.items()}
            for field, parts in saved.slices.items()
        },
        top_entries=saved.top_entries,
        why=saved.why,
        gate=saved.gate,
        saved_notes=saved.notes,
    )
    if comparison.gate and not all(comparison.test(metric.name) for metric in comparison.metrics):
        raise ValueError("its gate lacks the tests that decided it")
    return comparison


def read_metrics(saved: schema.SavedComparison | schema.SavedTable) -> tuple[MetricInfo, ...]:
    metrics = (saved.metrics[name] for name in saved.metric_order)
    return tuple(
        MetricInfo(
            name,
            metric.signature,
            metric.direction,
            metric.is_rate,
            "." in name and metric.is_plugin,
        )
        for name, metric in zip(saved.metric_order, metrics, strict=True)
    )


def require_known_version(document: JsonObject, latest: int) -> None:
    if convert(document["format_version"], int) > latest:
        raise InputError("this comparison was saved by a newer mtsig; upgrade to open it")


def require_possible(result: SignificanceResult) -> SignificanceResult:
    if result.winner not in ("A", "B", None) or not 0 <= result.p_value <= 1:
        raise ValueError(f"{result.metric_name} has an impossible winner or p-value")
    return result


def _system(run: schema.SavedRun) -> RunInfo:
    repeats = tuple(
        Repeat(repeat.label, _origin(repeat, Coordinates(run.run_id, repeat=repeat.label)))
        for repeat in run.repeats
    )
    origin = repeats[0].origin if repeats else _origin(run, Coordinates())
    return RunInfo(run.run_id, run.label, run.n_entries, origin, repeats)


def _origin(run: schema.Source, place: Coordinates) -> Origin | None:
    given = run.read_with
    if not (given and run.path and run.sha256):
        return None
    options = ReadOptions(
        references=tuple(map(Path, given.references)),
        source=Path(given.source) if given.source else None,
        documents=Path(given.docs) if given.docs else None,
        encoding=given.encoding,
        columns=given.columns,
        scores=tuple((name, Path(path)) for name, path in given.scores),
        plain_text=given.plain_text,
    )
    companions = tuple(InputFile(Path(file.path), file.sha256) for file in given.companions)
    return Origin(InputFile(Path(run.path), run.sha256), options, companions, given.key, place)


def _with_results(frame: Comparison, saved: schema.Results) -> Comparison:
    scores = _by_metric(frame, saved.scores)
    is_tested = frame.settings.significance and scores  # A slice may have nothing to score.
    return replace(
        frame,
        n_entries=saved.n_entries,
        n_documents=saved.n_documents,
        metrics=tuple(metric for metric in frame.metrics if metric.name in scores),
        scored_units=saved.scored_units,
        scored_entries=saved.scored_entries,
        scores=scores,
        repeat_scores={
            name: tuple(
                saved.repeats[run.run_id].scores[name] if run.repeats else (score,)
                for run, score in zip(frame.runs, by_run, strict=True)
            )
            for name, by_run in scores.items()
            if frame.has_repeats
        },
        intervals=_by_metric(frame, saved.confidence_intervals),
        tests={pair: _tests(frame, saved, pair) for pair in frame.pairs if is_tested},
        notices=saved.warnings,
    )


_T = TypeVar("_T")


def _by_metric(
    frame: Comparison, by_run: Mapping[str, Mapping[str, _T]]
) -> dict[str, tuple[_T, ...]]:
    rows = [by_run[run.run_id] for run in frame.runs] if by_run else [{}]
    names = [metric.name for metric in frame.metrics if metric.name in rows[0]]
    return {name: tuple(row[name] for row in rows) for name in names}


def _tests(frame: Comparison, saved: schema.Results, pair: Pair) -> dict[str, PairTest]:
    results, details = saved.significance, saved.test_details
    if isinstance(results, dict):
        key = json_writer.pair_key(frame.runs, pair)
        results, details = results[key], details[key]
    elif len(frame.runs) > 2:
        raise ValueError("its tests do not say which runs they compare")
    by_metric = convert(details, dict[str, schema.Details])
    return {result.metric_name: _test(result, by_metric[result.metric_name]) for result in results}


def _test(result: SignificanceResult, details: schema.Details) -> PairTest:
    degrees = None if details.training_share is None else details.degrees_of_freedom or math.inf
    return PairTest(
        require_possible(result),
        details.detectable_delta,
        details.identical,
        degrees,
        details.training_share,
    )
