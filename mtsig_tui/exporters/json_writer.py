"""The `.json` export. Later versions may add keys, but never change or remove one."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from mtsig_tui.comparison.main_table import MainTable, Result, outcome_of
from mtsig_tui.comparison.power import power_of
from mtsig_tui.comparison.ranking import rank
from mtsig_tui.comparison.result import Comparison, Pair, PairTest, RunInfo
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.present import wording
from mtsig_tui.present.safety import strict_json
from mtsig_tui.readers.formats.saved_result import COMPARISON_FORMAT, TABLE_FORMAT
from mtsig_tui.runs.model import Origin

FORMAT_VERSION = 1
Json = dict[str, Any]


def render(result: Result) -> str:
    return strict_json(to_document(result))


def to_document(result: Result) -> Json:
    return _table(result) if isinstance(result, MainTable) else _comparison(result)


def _table(table: MainTable) -> Json:
    others = [system for system in table.systems if system != table.baseline]
    average: Json = {"scores": {}, "confidence_intervals": {}, "against_baseline": {}}
    document: Json = {
        "format": TABLE_FORMAT,
        "format_version": FORMAT_VERSION,
        "settings": _settings(table.settings, table.parts[0].versions),
        "systems": list(table.systems),
        "baseline": table.baseline,
        "transposed": table.is_transposed,
        **_metrics(table),
        "test_set_order": list(table.test_sets),
        "test_sets": {name: _comparison(part) for name, part in table.test_sets.items()},
        "average": average | (_comparison(table.average) if table.average else {}),
        "wins": {
            system: {
                m.name: _fields(table.wins(m.name, system)) for m in table.metrics if m.has_p_value
            }
            for system in others
        },
    }
    if table.is_gated:
        document["gate"] = {
            "outcome": table.outcome.value,
            "on": table.gate_on,
            "test_sets": {name: outcome_of(part).value for name, part in table.test_sets.items()},
            "average": outcome_of(table.average).value,
        }
    return {**document, "warnings": list(map(_fields, table.notices)), "n_tests": table.n_tests}


def _settings(settings: Settings, versions: Mapping[str, str]) -> Json:
    chosen = {key: value for key, value in _fields(settings).items() if key != "why" or value}
    return {**chosen, "method": settings.method.value, "versions": dict(versions)}


def _metrics(result: Result) -> Json:
    return {
        "metrics": {
            m.name: {"signature": m.signature, "direction": m.direction, "is_rate": m.is_rate}
            | ({"is_plugin": False} if "." in m.name and not m.is_plugin else {})
            for m in result.metrics
        },
        "metric_order": [metric.name for metric in result.metrics],  # Tools reorder keys.
        "primary": result.primary.name,
    }


def _comparison(comparison: Comparison) -> Json:
    document: Json = {
        "format": COMPARISON_FORMAT,
        "format_version": FORMAT_VERSION,
        "settings": _settings(comparison.settings, comparison.versions),
        "runs": [_run(run) for run in comparison.runs],
        **_metrics(comparison),
        **_results(comparison),
    }
    if comparison.slices:
        document["slices"] = {
            field: {value: _slice(part) for value, part in parts.items()}
            for field, parts in comparison.slices.items()
        }
    if comparison.settings.top:
        document["top_entries"] = [_fields(entry) for entry in comparison.top_entries]
    if comparison.why:
        document["why"] = json.loads(json.dumps(asdict(comparison.why)))  # Tuples become lists.
    if gate := comparison.gate:
        document["gate"] = {
            "outcome": gate.outcome.value,
            "margin": gate.margin,
            "metrics": {name: outcome.value for name, outcome in gate.metrics.items()},
            "obstacles": list(gate.obstacles),
            **({"margins": dict(gate.margins)} if gate.margins else {}),
        }
    if comparison.computed_by:
        document["computed_by"] = comparison.computed_by
    return {**document, "n_tests": comparison.n_tests, "notes": wording.notes(comparison)}


def pair_key(runs: tuple[RunInfo, ...], pair: Pair) -> str:
    return f"({runs[pair[0]].run_id}, {runs[pair[1]].run_id})"


def _fields(instance: object) -> Json:
    """A flat dataclass as it would be read back from JSON."""
    items = vars(instance).items()
    return {key: list(value) if isinstance(value, tuple) else value for key, value in items}


def _run(run: RunInfo) -> Json:
    found = {
        "run_id": run.run_id,
        "label": run.label,
        "n_entries": run.n_entries,
        **_file(run.origin),
    }
    repeats = [{"label": repeat.label, **_file(repeat.origin)} for repeat in run.repeats]
    return {**found, "repeats": repeats} if repeats else found


def _file(origin: Origin | None) -> Json:
    return {
        "path": origin and str(origin.file.path),
        "sha256": origin and origin.file.sha256,
        "read_with": origin and _read_with(origin),
    }


def _read_with(origin: Origin) -> Json:
    options = origin.options
    return {
        "key": origin.key,
        "references": list(map(str, options.references)),
        "source": options.source and str(options.source),
        "docs": options.documents and str(options.documents),
        "encoding": options.encoding,
        "columns": list(map(list, options.columns)),
        **(
            {"scores": [[name, str(path)] for name, path in options.scores]}
            if options.scores
            else {}
        ),
        **({"plain_text": True} if options.plain_text else {}),
        "companions": [
            {"path": str(file.path), "sha256": file.sha256} for file in origin.companions
        ],
    }


def _slice(part: Comparison) -> Json:
    unreliable = not part.metrics or part.is_unreliable(part.primary.name)
    results = _results(part)
    if part.settings.significance:  # Even a slice with nothing to score has the key.
        results.setdefault("significance", [] if len(part.runs) == 2 else {})
    return {**results, "unreliable": unreliable}


def _results(comparison: Comparison) -> Json:
    """What the whole test set and a slice have in common."""

    def by_run(values: Mapping[str, tuple[Any, ...]], write: Callable[[Any], object]) -> Json:
        return {
            run.run_id: {name: write(column[index]) for name, column in values.items()}
            for index, run in enumerate(comparison.runs)
        }

    results: Json = {
        "n_entries": comparison.n_entries,
        "n_documents": comparison.n_documents,
        "scored_units": dict(comparison.scored_units),
        "scores": by_run(comparison.scores, float),
        "deltas": _by_pair(
            comparison,
            lambda pair: {name: comparison.delta(name, *pair) for name in comparison.scores},
        ),
    }
    if comparison.has_repeats:
        results["repeats"] = {
            run.run_id: {
                "labels": [repeat.label for repeat in run.repeats],
                "scores": {name: list(by[index]) for name, by in comparison.repeat_scores.items()},
                "sd": {name: comparison.deviation(name, index) for name in comparison.scores},
            }
            for index, run in enumerate(comparison.runs)
            if run.repeats
        }
    if comparison.scored_entries:  # Files of the first release do not say.
        results["scored_entries"] = dict(comparison.scored_entries)
    if comparison.intervals:
        results["confidence_intervals"] = by_run(comparison.intervals, _fields)
    if comparison.tests:
        results.update(_tests(comparison))
    return {**results, "warnings": [_fields(notice) for notice in comparison.notices]}


def _tests(comparison: Comparison) -> Json:
    def rows(pair: Pair) -> list[Json]:
        tests = (comparison.test(metric.name, *pair) for metric in comparison.metrics)
        return [_fields(test.result) for test in tests if test]

    def details(pair: Pair) -> Json:
        return {name: _details(test) for name, test in comparison.tests_between(*pair).items()}

    results = {
        "significance": _by_pair(comparison, rows),
        "test_details": _by_pair(comparison, details),
    }
    if len(comparison.runs) == 2:
        results["power"] = {
            metric.name: _fields(power_of(comparison, metric, test))
            for metric in comparison.metrics
            if (test := comparison.test(metric.name))
        }
    else:
        results["ranking"] = [
            {"run_id": comparison.runs[standing.run].run_id}
            | {key: value for key, value in vars(standing).items() if key != "run"}
            for standing in rank(comparison, comparison.primary)
        ]
    if (baseline := comparison.baseline) is not None:
        others = [(index, run) for index, run in enumerate(comparison.runs) if index != baseline]
        results["against_baseline"] = {run.run_id: rows((index, baseline)) for index, run in others}
    return results


def _details(test: PairTest) -> Json:
    details: Json = {"detectable_delta": test.detectable_delta, "identical": test.identical}
    if (degrees := test.degrees_of_freedom) is not None:
        finite = degrees if math.isfinite(degrees) else None  # JSON has no infinity.
        details.update(degrees_of_freedom=finite, training_share=test.training_share)
    return details


def _by_pair(comparison: Comparison, value: Callable[[Pair], object]) -> object:
    if len(comparison.runs) == 2:
        return value((0, 1))
    return {pair_key(comparison.runs, pair): value(pair) for pair in comparison.pairs}
