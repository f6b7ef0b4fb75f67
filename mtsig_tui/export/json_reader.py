"""Reading back the comparison or the table that `json_writer` wrote."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple, TypeVar

from msgspec import convert

from mtsig_tui import limits
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Gate, PairTest
from mtsig_tui.analysis.results.metric_result import MetricResult
from mtsig_tui.analysis.results.result import Analysis, SetGroup
from mtsig_tui.analysis.results.systems import Repeat, System
from mtsig_tui.analysis.results.withholding import Cause
from mtsig_tui.data.model import JsonObject, RunKey
from mtsig_tui.data.scores import METRICX_SCORE, PREFERENCE, Signature, is_human
from mtsig_tui.errors import InputError
from mtsig_tui.export import schema
from mtsig_tui.export.origins import provenance_of
from mtsig_tui.io.content import TABLE_FORMAT
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import RESERVED, described
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import replace
from mtsig_tui.stats.inference import significance
from mtsig_tui.stats.methods import (
    NO_INTERVAL,
    Pair,
    SignificanceResult,
)

_T = TypeVar("_T")


def read_result(document: JsonObject) -> Analysis:
    if document["format"] != TABLE_FORMAT:
        return Analysis.of(_comparison(document))
    frame = _frame(document)
    saved = convert(document, schema.JsonTable)
    limits.require_set_count(len(saved.test_sets))
    table = Analysis(
        frame.settings,
        saved.systems,
        {name: _comparison(saved.test_sets[name]) for name in saved.test_set_order},
        frame.metrics,
        frame.primary_name,
        _average(saved.average),
        saved.warnings,
        saved.transposed,
        gate_on=saved.gate.on if saved.gate else "each",
        set_titles=saved.test_set_titles,
        groups={name: _group(saved.groups[name]) for name in saved.group_order},
        is_baseline_named=saved.baseline_is_named,
        average_by=saved.average_by,
    )
    if table.baseline not in table.systems:
        raise ValueError("its baseline is none of its systems")
    if not all(part.metric(metric.name) for part in table.parts for metric in table.metrics):
        raise ValueError("a test set lacks one of its metrics")
    return table


def _average(document: JsonObject) -> Comparison | None:
    return _comparison(document) if document["scores"] else None


def _group(document: JsonObject) -> SetGroup:
    return SetGroup(convert(document["test_sets"], tuple[str, ...]), _average(document))


def require_possible(result: SignificanceResult) -> SignificanceResult:
    if result.winner not in ("A", "B", None) or not 0 <= result.p_value <= 1:
        raise ValueError(f"{result.metric_name} has an impossible winner or p-value")
    return result


class _Frame(NamedTuple):
    """The settings, metrics and systems of a saved comparison, which its slices share."""

    settings: Settings
    metrics: tuple[MetricInfo, ...]
    primary_name: str | None
    versions: Mapping[str, str]
    systems: tuple[System, ...] = ()
    computed_by: str | None = None
    failed: tuple[str, ...] = ()  # The metrics on which no pair has a verdict.


def _frame(document: JsonObject) -> _Frame:
    if convert(document["format_version"], int) > schema.FORMAT_VERSION:
        raise InputError("this comparison was saved by a newer mtsig; upgrade to open it")
    header = convert(document, schema.JsonHeader)
    human = tuple(header.settings.get("human", ()))
    metrics = tuple(_metric(name, header.metrics[name], human) for name in header.metric_order)
    versions = convert(header.settings.get("versions", {}), dict[str, str])
    return _Frame(convert(header.settings, Settings), metrics, header.primary, versions)


def _metric(name: str, saved: schema.JsonMetric, human: tuple[str, ...]) -> MetricInfo:
    if saved.is_own:
        known = MetricInfo(name, is_user_named=True, is_human=name in human)
    else:
        # Files of version 1.2 name a computed MetricX score "metricx".
        meant = METRICX_SCORE if name == "metricx" else name
        known = replace(described(meant), name=name, is_human=is_human(name, human))
    return replace(
        known,
        signature=Signature.from_a_file(saved.signature),
        direction=saved.direction,
        is_rate=saved.is_rate,
        is_plugin="." in name and saved.is_plugin,
        reads=saved.reads,
        tokens=saved.tokens,
        note=saved.note,
        shown_as=saved.title,
        stored_as=saved.stored_as,
        judge=saved.judge,
    )


def _comparison(document: JsonObject) -> Comparison:
    why = document.get("why")
    if isinstance(why, dict):
        test = why.get("without_faults")
        if test and test["p_value"] is None:  # JSON has no NaN, so it was saved as null.
            why = {**why, "without_faults": {**test, "p_value": math.nan}}
            document = {**document, "why": why}
    frame = _frame(document)
    saved = convert(document, schema.JsonComparison)
    limits.require_run_count(len(saved.runs))
    if len({_cost_fields(run) for run in saved.runs}) > 1:
        raise ValueError("its runs have different kinds of cost")
    frame = frame._replace(systems=tuple(map(_system, saved.runs)), computed_by=saved.computed_by)
    if saved.resampled is None:
        # An older file does not list the withheld pairs. Its only cause is an LLM's failures.
        failed = [name for name, metric in document["metrics"].items() if metric.get("withheld")]
        frame = frame._replace(failed=tuple(failed))
    whole = _with_numbers(frame, saved)
    slices = {}
    for field, parts in saved.slices.items():
        slices[field] = {value: _with_numbers(frame, part) for value, part in parts.items()}
    comparison = replace(
        whole,
        slices=slices,
        top_entries=saved.top_entries or (),
        why=saved.why,
        agreement=saved.agreement,
        gate=convert(saved.gate, Gate | None, from_attributes=True),
        saved_notes=saved.notes,
    )
    if comparison.gate and not all(
        comparison.why_withheld(m.name) or comparison.test(m.name) for m in comparison.metrics
    ):
        raise ValueError("its gate lacks the tests that decided it")
    return comparison


def _cost_fields(run: schema.JsonRun) -> tuple[str, ...]:
    return tuple(field for field, _ in run.expenses or ())


def _system(run: schema.JsonRun) -> System:
    run_id = convert(run.run_id, str)
    n_entries = convert(run.n_entries, int)
    repeats = tuple(
        Repeat(repeat.label, provenance_of(repeat, RunKey(run_id, repeat=repeat.label)))
        for repeat in run.repeats or ()
    )
    provenance = repeats[0].provenance if repeats else provenance_of(run, RunKey())
    flaw, expenses = run.flaw or None, run.expenses or ()
    return System(
        run_id, run.label, n_entries, provenance, repeats, flaw, expenses, run.broken or None
    )


def _with_numbers(frame: _Frame, saved: schema.JsonNumbers) -> Comparison:
    ids = [system.run_id for system in frame.systems]
    pairs = list(combinations(range(len(ids)), 2))
    scores = _by_metric(frame, saved.scores, math.nan)
    intervals = _by_metric(frame, saved.confidence_intervals, NO_INTERVAL)
    # A slice may have no scores.
    is_tested = bool(frame.settings.significance and scores and pairs)
    untested = {(*gap.pair, gap.metric_name): gap for gap in saved.untested}
    tests = {pair: _tests(frame, saved, pair, untested) for pair in pairs if is_tested}
    withheld = {name: dict.fromkeys(pairs, Cause.UNSCORED) for name in frame.failed}
    for gap in saved.withheld:
        a, b = sorted(map(ids.index, gap.pair))
        withheld.setdefault(gap.metric_name, {})[a, b] = gap.code

    def repeat_scores(name: str) -> Iterator[tuple[float, ...]]:
        for system, score in zip(frame.systems, scores[name], strict=True):
            if system.repeats and not math.isnan(score):
                yield saved.repeats[system.run_id].scores[name]
            else:
                yield (score,)

    def result_of(metric: MetricInfo) -> MetricResult:
        name = metric.name
        scores_of_repeats = tuple(repeat_scores(name))
        preferred: tuple[int, ...] = ()
        if saved.preferred and name == PREFERENCE:
            preferred = tuple(saved.preferred[run_id] for run_id in ids)
        return MetricResult(
            metric,
            scores_of_repeats,
            saved.scored_entries.get(name),
            saved.scored_units.get(name),
            withheld.get(name, {}),
            preferred,
            intervals.get(name, ()),
            {pair: found[name] for pair, found in tests.items() if name in found},
        )

    return Comparison(
        frame.settings,
        frame.systems,
        saved.n_entries,
        saved.n_documents,
        tuple(result_of(metric) for metric in frame.metrics if metric.name in scores),
        frame.primary_name,
        saved.resampled or ("doc" if frame.settings.resample_by == "doc" else "entry"),
        is_tested,
        warnings=saved.warnings,
        versions=frame.versions,
        computed_by=frame.computed_by,
    )


def _by_metric(
    frame: _Frame, by_run: Mapping[str, Mapping[str, _T]], unrated: _T
) -> dict[str, tuple[_T, ...]]:
    """Regroup values saved by run id into a tuple for each metric, in the systems' order.

    A missing value becomes `unrated`. A missing value of a reserved metric raises KeyError instead,
    unless the file has human scores.
    """
    rows = [by_run[run.run_id] for run in frame.systems] if by_run else [{}]
    has_people = any(metric.is_human and metric.direction for metric in frame.metrics)
    by_metric = {}
    for metric in frame.metrics:
        name = metric.name
        if not any(name in row for row in rows):
            continue
        if name in RESERVED and not has_people:
            by_metric[name] = tuple(row[name] for row in rows)
        else:
            by_metric[name] = tuple(row.get(name, unrated) for row in rows)
    return by_metric


def _tests(
    frame: _Frame,
    saved: schema.JsonNumbers,
    pair: Pair,
    untested: Mapping[tuple[str, str, str], schema.Untested],
) -> dict[str, PairTest]:
    a, b = (frame.systems[run].run_id for run in pair)
    results = saved.significance
    details = saved.test_details or {}
    if isinstance(results, dict):
        results, details = results[schema.pair_key(a, b)], details[schema.pair_key(a, b)]
    elif results is None or len(frame.systems) > 2:
        raise ValueError("its tests do not say which runs they compare")
    by_metric = convert(details, dict[str, schema.JsonDetails])
    tests = {r.metric_name: _test(require_possible(r), by_metric[r.metric_name]) for r in results}
    for metric in frame.metrics:
        if gap := untested.get((a, b, metric.name)) or untested.get((b, a, metric.name)):
            result = significance(
                metric.name,
                (gap.system_a_score, gap.system_b_score),
                None,
                (gap.ci_lower, gap.ci_upper),
                n_bootstrap=frame.settings.n_bootstrap,
                alpha=frame.settings.alpha,
                lower_is_better=metric.direction == "lower",
            )
            test = _test(result, by_metric[metric.name])
            tests[metric.name] = test if gap.pair == (a, b) else test.mirrored()
    return tests


def _test(result: SignificanceResult, details: schema.JsonDetails) -> PairTest:
    share = degrees = None
    if isinstance(details.training_share, float):
        share = details.training_share
        degrees = details.degrees_of_freedom or math.inf
    return PairTest(
        result, details.detectable_delta, details.identical, degrees, share, details.halves
    )
