"""Opening a saved comparison: mtsig's own, or mt-eval-harness's."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mtsig_tui import limits
from mtsig_tui.comparison.result import (
    Comparison,
    Gate,
    Notice,
    Outcome,
    Pair,
    PairTest,
    RunInfo,
    TopEntry,
)
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.errors import InputError
from mtsig_tui.metrics.names import MetricInfo
from mtsig_tui.output import json_writer
from mtsig_tui.output.harness_comparison import from_harness
from mtsig_tui.output.sections import sections
from mtsig_tui.output.typed_json import build, checked
from mtsig_tui.runs.files import naming
from mtsig_tui.runs.model import InputFile, JsonObject, Origin, ReadOptions
from mtsig_tui.runs.reader import COMPARISON_FORMAT, SavedComparison
from mtsig_tui.stats.methods import ConfidenceInterval, SignificanceResult


def open_comparison(saved: SavedComparison) -> Comparison:
    document = saved.document
    with naming(saved.path):
        try:
            is_ours = document.get("format") == COMPARISON_FORMAT
            comparison = _from_document(document) if is_ours else from_harness(document)
            if len(comparison.runs) < 2 or not comparison.metrics:
                raise InputError("this comparison has no two runs with scores")
            if comparison.gate and not all(comparison.test(m.name) for m in comparison.metrics):
                raise ValueError("its gate lacks the tests that decided it")
            # Parts that contradict each other fail here, rather than later on a screen.
            sections(comparison)
            json_writer.to_document(comparison)
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"this comparison is damaged: it lacks {error}") from None
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"this comparison is damaged: {error}") from None
    return comparison


def _from_document(document: JsonObject) -> Comparison:
    if checked(int, document["format_version"]) > json_writer.FORMAT_VERSION:
        raise InputError("this comparison was saved by a newer mtsig; upgrade to open it")
    limits.require_run_count(len(document["runs"]))
    versions = document["settings"].get("versions", {})
    frame = Comparison(
        settings=build(Settings, document["settings"]),
        runs=tuple(build(RunInfo, run, origin=_origin(run)) for run in document["runs"]),
        n_entries=0,
        metrics=tuple(
            build(MetricInfo, document["metrics"][name], name=name)
            for name in document["metric_order"]
        ),
        primary_name=checked(str | None, document.get("primary")),
        versions={name: checked(str, version) for name, version in versions.items()},
        computed_by=checked(str | None, document.get("computed_by")),
    )
    return replace(
        _with_results(frame, document),
        slices={
            field: {value: _with_results(frame, part) for value, part in parts.items()}
            for field, parts in document.get("slices", {}).items()
        },
        top_entries=tuple(build(TopEntry, entry) for entry in document.get("top_entries", ())),
        gate=_gate(document["gate"]) if "gate" in document else None,
    )


def _origin(run: JsonObject) -> Origin | None:
    given = run.get("read_with")
    if not (given and run.get("path")):
        return None

    def file(data: JsonObject) -> InputFile:
        return InputFile(Path(data["path"]), checked(str, data["sha256"]))

    options = ReadOptions(
        references=tuple(map(Path, given["references"])),
        source=Path(given["source"]) if given["source"] else None,
        documents=Path(given["docs"]) if given["docs"] else None,
        encoding=checked(str | None, given["encoding"]),
        columns=tuple((checked(str, role), checked(str, name)) for role, name in given["columns"]),
    )
    companions = tuple(map(file, given["companions"]))
    return Origin(file(run), options, companions, checked(str | None, given["key"]))


def _with_results(frame: Comparison, data: JsonObject) -> Comparison:
    def by_metric(key: str) -> dict[str, list[Any]]:
        per_run = [data[key][run.run_id] for run in frame.runs] if key in data else [{}]
        names = [metric.name for metric in frame.metrics if metric.name in per_run[0]]
        return {name: [own[name] for own in per_run] for name in names}

    scores = {name: checked(tuple[float, ...], own) for name, own in by_metric("scores").items()}
    is_tested = frame.settings.significance and scores  # A slice may have nothing to score.
    return replace(
        frame,
        n_entries=checked(int, data["n_entries"]),
        n_documents=checked(int, data["n_documents"]),
        metrics=tuple(metric for metric in frame.metrics if metric.name in scores),
        scored_units={name: checked(int, count) for name, count in data["scored_units"].items()},
        scored_entries={
            name: checked(int, n) for name, n in data.get("scored_entries", {}).items()
        },
        scores=scores,
        intervals={
            name: tuple(build(ConfidenceInterval, interval) for interval in own)
            for name, own in by_metric("confidence_intervals").items()
        },
        tests={pair: _tests(frame, data, pair) for pair in frame.pairs if is_tested},
        notices=tuple(build(Notice, notice) for notice in data["warnings"]),
    )


def _tests(frame: Comparison, data: JsonObject, pair: Pair) -> Mapping[str, PairTest]:
    rows, details = data["significance"], data["test_details"]
    if len(frame.runs) > 2:
        key = json_writer.pair_key(frame.runs, pair)
        rows, details = rows[key], details[key]
    results = [build(SignificanceResult, row) for row in rows]
    return {
        own.metric_name: build(PairTest, details[own.metric_name], result=own).validated()
        for own in results
    }


def _gate(data: JsonObject) -> Gate:
    return build(Gate, data, metrics={name: Outcome(own) for name, own in data["metrics"].items()})
