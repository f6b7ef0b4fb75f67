"""The `.json` export."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import UNSET, Struct, structs, to_builtins

from mtsig_tui.analysis.questions.choice import shortlist
from mtsig_tui.analysis.questions.cost import best_and_cheapest
from mtsig_tui.analysis.questions.power import power_of
from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.questions.track_record import record_for
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import PairTest
from mtsig_tui.analysis.results.result import Analysis, Shape, outcome_of
from mtsig_tui.analysis.results.systems import System
from mtsig_tui.analysis.results.why import Why
from mtsig_tui.export import schema
from mtsig_tui.export.origins import saved_run
from mtsig_tui.export.strict_json import strict_json
from mtsig_tui.io.content import COMPARISON_FORMAT, TABLE_FORMAT
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.paths import Pieces
from mtsig_tui.records import asdict, replace
from mtsig_tui.report import wording
from mtsig_tui.stats.methods import Pair, SignificanceResult
from mtsig_tui.warning import ResultWarning

Json = dict[str, Any]
_BULKY = ("test_sets", "average", "groups", "deltas", "significance", "test_details")


def render(result: Analysis) -> Pieces:
    return strict_json(document_of(result))


def to_document(result: Analysis) -> Json:
    """Return the result as plain JSON values, as they would be read back from the file."""
    document: Json = json.loads(json.dumps(to_builtins(document_of(result))))
    return document


def document_of(result: Analysis) -> Json:
    if result.shape is not Shape.TABLE:
        return _comparison(result.only)
    gate = schema.TableGate(
        outcome=result.outcome,
        on=result.gate_on,
        test_sets={name: outcome_of(part) for name, part in result.test_sets.items()},
        average=outcome_of(result.average),
    )
    table = schema.JsonTable(
        systems=result.systems,
        baseline=result.baseline,
        transposed=result.is_transposed,
        test_set_order=list(result.test_sets),
        test_set_titles=dict(result.set_titles),
        test_sets={name: _comparison(part) for name, part in result.test_sets.items()},
        average=_average(result.average),
        groups={
            name: _average(group.average) | {"test_sets": group.test_sets}
            for name, group in result.groups.items()
        },
        group_order=list(result.groups),
        baseline_is_named=result.is_baseline_named,
        average_by=result.average_by,
        wins={
            system: _wins(result, system) for system in result.systems if system != result.baseline
        },
        choices={name: _choice(part, result.primary) for name, part in result.test_sets.items()},
        gate=gate if result.is_gated else None,
        warnings=_in_plain_text(result.warnings),
        agreement=result.agreement,
        n_tests=result.n_tests,
    )
    return _with_header(TABLE_FORMAT, result, table)


def _wins(result: Analysis, system: str) -> Json:
    return {metric.name: result.wins(metric.name, system) for metric in result.metrics}


def _average(average: Comparison | None) -> Json:
    empty: Json = {"scores": {}, "confidence_intervals": {}, "against_baseline": {}}
    if not average:
        return empty
    return empty | _comparison(average) | {"track_record": None}


def _choice(part: Comparison, metric: MetricInfo) -> Json | None:
    found = shortlist(part, metric)
    if not found:
        return None
    ids = [system.run_id for system in part.systems]
    return {
        "best": ids[found.best],
        "as_good": [ids[run] for run in found.as_good],
        "cheapest": None if found.cheapest is None else ids[found.cheapest],
    }


def _with_header(format_name: str, result: Analysis, body: Struct) -> Json:
    metrics = {metric.name: _metric(result, metric) for metric in result.metrics}
    header = schema.JsonHeader(
        format_name,
        schema.FORMAT_VERSION,
        {**asdict(result.settings), "versions": dict(result.example.versions)},
        metrics,
        list(metrics),
        result.primary.name,
    )
    # The bulky keys are most of a large result, so they bypass `to_builtins`, which would copy.
    bulk = {key: value for key in _BULKY if (value := getattr(body, key, None))}
    rest = structs.replace(body, **dict.fromkeys(bulk, 0))
    document: Json = to_builtins(header) | to_builtins(rest) | bulk
    return document


def _metric(result: Analysis, metric: MetricInfo) -> schema.JsonMetric:
    return schema.JsonMetric(
        signature=str(metric.signature),
        direction=metric.direction,
        is_rate=metric.is_rate,
        is_plugin=metric.is_plugin,
        is_own=metric.is_user_named,
        reads=metric.reads,
        tokens=metric.tokens,
        withheld=any(_has_no_verdict(part, metric.name) for part in result.test_sets.values()),
        note=metric.note,
        title=metric.shown_as,
        stored_as=metric.stored_as,
        judge=metric.judge,
    )


def _in_plain_text(warnings: Sequence[ResultWarning]) -> tuple[ResultWarning, ...]:
    return tuple(replace(warning, message=str(warning.message)) for warning in warnings)


def _why_in_plain_text(why: Why) -> Why:
    return replace(why, not_checked={kind: str(text) for kind, text in why.not_checked.items()})


def _has_no_verdict(part: Comparison, metric: str) -> bool:
    return metric in part.withheld and len(part.withheld[metric]) == len(part.pairs)


def _comparison(comparison: Comparison) -> Json:
    gate = comparison.gate
    body = schema.JsonComparison(
        **structs.asdict(_numbers(comparison)),
        runs=list(map(_system, comparison.systems)),
        slices={field: _slices(parts) for field, parts in comparison.slices.items()},
        top_entries=comparison.top_entries if comparison.settings.top else None,
        why=comparison.why and _why_in_plain_text(comparison.why),
        agreement=comparison.agreement,
        track_record=record_for(comparison),
        curves=_curves(comparison) or None,
        cost=_cost(comparison),
        gate=schema.JsonGate(outcome=gate.outcome, **asdict(gate)) if gate else None,
        computed_by=comparison.computed_by,
        n_tests=comparison.n_tests,
        notes=tuple(map(str, wording.notes(comparison))),
    )
    document = _with_header(COMPARISON_FORMAT, Analysis.of(comparison), body)
    if comparison.why and comparison.why.without_faults and not comparison.primary.has_p_value:
        document["why"]["without_faults"]["p_value"] = None
    return document


def _curves(comparison: Comparison) -> Json:
    curves = {}
    for curve in comparison.curves(comparison.primary):
        curves[curve.name] = {
            "steps": {comparison.systems[n].run_id: step for n, step in curve.steps.items()},
            "best_step": None if curve.best is None else curve.steps[curve.best],
            "earliest_step": None if curve.earliest is None else curve.steps[curve.earliest],
        }
    return curves


def _cost(comparison: Comparison) -> Json | None:
    systems = comparison.systems
    if not (systems and systems[0].expenses):
        return None
    found = best_and_cheapest(comparison)
    return {
        "field": systems[0].expenses[0][0],
        "totals": {system.run_id: system.expenses[0][1] for system in systems},
        "cheapest": found and systems[found[1]].run_id,
    }


def _system(system: System) -> schema.JsonRun:
    repeats = [saved_run(repeat.label, repeat.provenance) for repeat in system.repeats]
    return structs.replace(
        saved_run(system.label, system.provenance),
        run_id=system.run_id,
        n_entries=system.n_entries,
        repeats=repeats or UNSET,
        flaw=system.flaw or UNSET,
        expenses=system.expenses or UNSET,
        broken=system.broken or UNSET,
    )


def _slices(parts: Mapping[str, Comparison]) -> dict[str, schema.JsonNumbers]:
    return {value: _slice(part) for value, part in parts.items()}


def _slice(part: Comparison) -> schema.JsonNumbers:
    numbers = _numbers(part)
    numbers.unreliable = not part.metrics or part.is_unreliable(part.primary.name)
    if part.settings.significance and not part.is_tested:
        # A slice with nothing to score still has the `significance` key.
        numbers.significance = [] if len(part.systems) == 2 else {}
    return numbers


def _numbers(comparison: Comparison) -> schema.JsonNumbers:
    ids = [run.run_id for run in comparison.systems]
    results = comparison.by_metric

    def by_run(values: Mapping[str, tuple[Any, ...]]) -> Json:
        regrouped = {}
        for run, run_id in enumerate(ids):
            regrouped[run_id] = {
                name: column[run] for name, column in values.items() if comparison.has(name, run)
            }
        return regrouped

    def by_pair(value: Callable[[Pair], object]) -> Any:
        if len(ids) == 2:
            return value((0, 1))
        return {schema.pair_key(ids[a], ids[b]): value((a, b)) for a, b in comparison.pairs}

    def rows(pair: Pair) -> list[SignificanceResult]:
        tests = comparison.p_tests(*pair).values()
        if pair[0] < pair[1]:
            return [test.result for test in tests]
        return [test.mirrored().result for test in tests]

    def deltas(pair: Pair) -> Json:
        scored = [name for name in comparison.scores if comparison.has(name, *pair)]
        return {name: comparison.delta(name, *pair) for name in scored}

    def details(pair: Pair) -> Json:
        return {name: _details(test) for name, test in comparison.tests_between(*pair).items()}

    def power(pair: Pair) -> Json:
        by_metric = {}
        for metric in comparison.metrics:
            if test := comparison.test(metric.name, *pair):
                by_metric[metric.name] = power_of(comparison, metric, test)
        return by_metric

    numbers = schema.JsonNumbers(
        n_entries=comparison.n_entries,
        n_documents=comparison.n_documents,
        scored_units={
            name: each.n_units for name, each in results.items() if each.n_units is not None
        },
        resampled=comparison.resampled,
        scores=by_run(comparison.scores),
        deltas=by_pair(deltas),
        repeats={
            system.run_id: _repeats(comparison, run)
            for run, system in enumerate(comparison.systems)
            if system.repeats
        },
        scored_entries={
            name: each.n_entries for name, each in results.items() if each.n_entries is not None
        },
        confidence_intervals=by_run(comparison.intervals) if comparison.intervals else {},
        preferred={
            key: count
            for each in results.values()
            for key, count in zip(ids, each.preferred, strict=False)
        },
        withheld=[
            schema.JsonWithheld((ids[a], ids[b]), metric.name, cause)
            for metric in comparison.metrics
            for (a, b), cause in sorted(comparison.withheld.get(metric.name, {}).items())
        ],
        warnings=_in_plain_text(comparison.warnings),
    )
    if not comparison.is_tested:
        return numbers
    numbers.significance = by_pair(rows)
    numbers.test_details = by_pair(details)
    numbers.untested = _gaps_without_p_values(comparison)
    if len(ids) == 2 or comparison.settings.detect:
        numbers.power = by_pair(power)
    if len(ids) > 2:
        numbers.ranking = ranking_rows(comparison)
    if comparison.baseline is not None:
        numbers.against_baseline = {ids[a]: rows((a, b)) for a, b in comparison.shown_pairs}
    return numbers


def _repeats(comparison: Comparison, run: int) -> schema.JsonRepeats:
    scored = [name for name in comparison.by_metric if comparison.has(name, run)]
    return schema.JsonRepeats(
        labels=[repeat.label for repeat in comparison.systems[run].repeats],
        scores={name: comparison.by_metric[name].repeat_scores[run] for name in scored},
        sd={name: comparison.deviation(name, run) for name in scored},
    )


def _gaps_without_p_values(comparison: Comparison) -> list[schema.Untested]:
    ids = [system.run_id for system in comparison.systems]
    baseline = comparison.baseline
    gaps = []
    for metric in comparison.metrics:
        if metric.has_p_value:
            continue
        for a, b in comparison.pairs:
            if a == baseline:  # A gap to the baseline is always system − baseline.
                a, b = b, a
            if test := comparison.test(metric.name, a, b):
                gaps.append(_untested((ids[a], ids[b]), test.result))
    return gaps


def ranking_rows(comparison: Comparison) -> list[Json]:
    rows = []
    for standing in rank(comparison, comparison.primary):
        fields = {key: value for key, value in asdict(standing).items() if key != "run"}
        rows.append({"run_id": comparison.systems[standing.run].run_id, **fields})
    return rows


def _untested(pair: tuple[str, str], result: SignificanceResult) -> schema.Untested:
    return schema.Untested(
        pair, *(getattr(result, key) for key in schema.Untested.__struct_fields__[1:])
    )


def _details(test: PairTest) -> schema.JsonDetails:
    details = schema.JsonDetails(test.detectable_delta, test.identical, halves=test.halves)
    if (degrees := test.degrees_of_freedom) is not None:
        details.degrees_of_freedom = degrees if math.isfinite(degrees) else None
        details.training_share = test.training_share
    return details
