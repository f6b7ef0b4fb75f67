"""Opening a saved result, mtsig's or the harness's, and refusing one that is damaged."""

import math
from collections import ChainMap, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any, TypeVar, cast

from msgspec import Struct, convert

from mtsig_tui import limits
from mtsig_tui.analysis.experiment import Experiment
from mtsig_tui.analysis.result import Comparison, Gate, PairTest, Repeat, Result, System
from mtsig_tui.analysis.settings import Settings
from mtsig_tui.analysis.workspace import Workspace
from mtsig_tui.data.model import (
    COMET_SCORE,
    Direction,
    Entries,
    InputFile,
    JsonObject,
    Provenance,
    ReadOptions,
    Run,
    RunKey,
    is_human,
)
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.data.systems import numbered
from mtsig_tui.errors import InputError, naming
from mtsig_tui.export import json_writer, schema
from mtsig_tui.io.content import COMPARISON_FORMAT, TABLE_FORMAT, SavedResult
from mtsig_tui.io.load import reload_run
from mtsig_tui.metrics.mean import known_direction
from mtsig_tui.metrics.registry import BLEU, CHRF, EXACT_MATCH, TER, MetricInfo, kind_of
from mtsig_tui.metrics.scorer import Recalled
from mtsig_tui.paths import absolute_path, exists, split_key
from mtsig_tui.phrases import quoted
from mtsig_tui.report.page import page_of
from mtsig_tui.stats.inference import significance
from mtsig_tui.stats.methods import (
    NO_INTERVAL,
    ConfidenceInterval,
    Method,
    Pair,
    SignificanceResult,
)

_SUMMARY_KEYS = {EXACT_MATCH: "exact_match"}  # The other metrics go by our names.


class _Summary(Struct):
    run_id: str | None = None
    model: str | None = None
    entries: int = 0
    chrf_signature: str | None = None
    corpus_chrf_ci: tuple[float, float] | None = None


class _Remarks(Struct):
    """What a row holds beside its result."""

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
            if (stated := convert(row, _Remarks).direction) in ("higher", "lower"):
                directions[name] = cast("Direction", stated)
            if not kind_of(name).tested_by:
                by_name[name] = PairTest(result) if a < b else PairTest(result).mirrored()
    for name in (CHRF, EXACT_MATCH, BLEU, TER, COMET_SCORE):
        totals = [
            summary.get(_SUMMARY_KEYS.get(name, name)) for summary in saved.overall_comparison
        ]
        if name not in found and None not in totals:
            found[name] = dict(enumerate(convert(totals, list[float])))
    scores = {
        name: tuple(by_run[run] for run in range(len(runs)))
        for name, by_run in found.items()
        if len(by_run) == len(runs)
    }
    metrics = tuple(
        MetricInfo(
            name,
            (summaries[0].chrf_signature or "") if name == CHRF else "",
            directions.get(name, known_direction(name)),
            is_rate=not name.startswith("corpus_") and all(0 <= score <= 1 for score in values),
            is_plugin="." in name,
        )
        for name, values in scores.items()
    )
    return Comparison(
        settings,
        runs,
        n_entries=min(run.n_entries for run in runs),
        metrics=metrics,
        scores=scores,
        intervals=_chrf_intervals(summaries, scores.get(CHRF, ()), settings),
        tests=tests,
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
        raise ValueError("its run ids repeat, so its pairs cannot be told apart")
    return {
        (ids.index(rows.pair[0]), ids.index(rows.pair[1])): rows.tests
        for rows in convert(significance, list[_PairRows])
    }


def _settings(stated: JsonObject, first_row: JsonObject | None) -> Settings:
    if first_row is None:
        return Settings(significance=False)
    result = convert(first_row, SignificanceResult)
    is_ar = stated.get("method", convert(first_row, _Remarks).method) == "approximate_randomization"
    return Settings(
        method=Method.AR if is_ar else Method.BOOTSTRAP,
        n_bootstrap=result.n_bootstrap,
        n_trials=result.n_bootstrap,
        alpha=stated.get("alpha", round(1 - result.confidence_level, 10)),
        seed=stated.get("seed", Settings.seed),  # The harness has the same default.
    )


def _chrf_intervals(
    summaries: Sequence[_Summary], scores: Sequence[float], settings: Settings
) -> dict[str, tuple[ConfidenceInterval, ...]]:
    """The only intervals on single runs that these files hold. The harness draws them at 95%."""
    intervals = []
    for summary, score in zip(summaries, scores, strict=False):
        if summary.corpus_chrf_ci is None or settings.alpha != Settings.alpha:
            return {}
        lower, upper = summary.corpus_chrf_ci
        drawn = (settings.n_bootstrap, 1 - settings.alpha, summary.entries, settings.seed)
        intervals.append(ConfidenceInterval(CHRF, score, lower, upper, upper - lower, *drawn))
    return {CHRF: tuple(intervals)} if intervals else {}


_T = TypeVar("_T")


def read_result(document: JsonObject) -> Result:
    if document["format"] != TABLE_FORMAT:
        return Result.of(_comparison(document))
    frame, saved = _frame(document), convert(document, schema.Table)
    limits.require_set_count(len(saved.test_sets))
    table = Result(
        frame.settings,
        saved.systems,
        {name: _comparison(saved.test_sets[name]) for name in saved.test_set_order},
        frame.metrics,
        frame.primary_name,
        _comparison(saved.average) if saved.average["scores"] else None,
        saved.warnings,
        saved.transposed,
        gate_on=saved.gate.on if saved.gate else "each",
    )
    if table.baseline not in table.systems:
        raise ValueError("its baseline is none of its systems")
    if not all(part.metric(metric.name) for part in table.parts for metric in table.metrics):
        raise ValueError("a test set lacks one of its metrics")
    return table


def require_possible(result: SignificanceResult) -> SignificanceResult:
    if result.winner not in ("A", "B", None) or not 0 <= result.p_value <= 1:
        raise ValueError(f"{result.metric_name} has an impossible winner or p-value")
    return result


def _frame(document: JsonObject) -> Comparison:
    """What the header says."""
    if convert(document["format_version"], int) > schema.FORMAT_VERSION:
        raise InputError("this comparison was saved by a newer mtsig; upgrade to open it")
    header = convert(document, schema.Header)
    metrics = tuple(
        MetricInfo(
            name,
            m.signature,
            m.direction,
            bool(m.is_rate),
            "." in name and m.is_plugin,
            m.reads,
            m.tokens,
            m.withheld,
            m.note,
            is_human(name, tuple(header.settings.get("human", ()))),
            m.title,
        )
        for name in header.metric_order
        for m in [header.metrics[name]]
    )
    return Comparison(
        convert(header.settings, Settings),
        systems=(),
        n_entries=0,
        metrics=metrics,
        primary_name=header.primary,
        versions=convert(header.settings.get("versions", {}), dict[str, str]),
    )


def _comparison(document: JsonObject) -> Comparison:
    why = document.get("why")
    if isinstance(why, dict) and (rest := why.get("without_faults")) and rest["p_value"] is None:
        document = {**document, "why": {**why, "without_faults": {**rest, "p_value": math.nan}}}
    frame, saved = _frame(document), convert(document, schema.Comparison)
    limits.require_run_count(len(saved.runs))
    frame = replace(frame, systems=tuple(map(_system, saved.runs)), computed_by=saved.computed_by)
    comparison = replace(
        _with_numbers(frame, saved),
        slices={
            field: {value: _with_numbers(frame, part) for value, part in parts.items()}
            for field, parts in saved.slices.items()
        },
        top_entries=saved.top_entries or (),
        why=saved.why,
        agreement=saved.agreement,
        gate=convert(saved.gate, Gate | None, from_attributes=True),
        saved_notes=saved.notes,
    )
    if comparison.gate and not all(
        m.is_withheld or comparison.test(m.name) for m in comparison.metrics
    ):
        raise ValueError("its gate lacks the tests that decided it")
    return comparison


def _system(run: schema.Run) -> System:
    run_id, n_entries = convert(run.run_id, str), convert(run.n_entries, int)
    repeats = tuple(
        Repeat(repeat.label, _origin(repeat, RunKey(run_id, repeat=repeat.label)))
        for repeat in run.repeats or ()
    )
    provenance = repeats[0].provenance if repeats else _origin(run, RunKey())
    return System(run_id, run.label, n_entries, provenance, repeats)


def _origin(run: schema.Run, place: RunKey) -> Provenance | None:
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
        without_references=not given.references,
    )
    companions = tuple(InputFile(Path(file.path), file.sha256) for file in given.companions)
    return Provenance(InputFile(Path(run.path), run.sha256), options, companions, given.key, place)


def _with_numbers(frame: Comparison, saved: schema.Numbers) -> Comparison:
    scores = _by_metric(frame, saved.scores, math.nan)
    is_tested = frame.settings.significance and scores  # A slice may have nothing to score.
    untested = {(*gap.pair, gap.metric_name): gap for gap in saved.untested}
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
                saved.repeats[run.run_id].scores[name]
                if run.repeats and not math.isnan(score)
                else (score,)
                for run, score in zip(frame.systems, by_run, strict=True)
            )
            for name, by_run in scores.items()
            if frame.has_repeats
        },
        intervals=_by_metric(frame, saved.confidence_intervals, NO_INTERVAL),
        tests={pair: _tests(frame, saved, pair, untested) for pair in frame.pairs if is_tested},
        warnings=saved.warnings,
    )


def _by_metric(
    frame: Comparison, by_run: Mapping[str, Mapping[str, _T]], unrated: _T
) -> dict[str, tuple[_T, ...]]:
    rows = [by_run[run.run_id] for run in frame.systems] if by_run else [{}]
    return {
        m.name: tuple(row.get(m.name, unrated) if m.is_human else row[m.name] for row in rows)
        for m in frame.metrics
        if any(m.name in row for row in rows)
    }


def _tests(
    frame: Comparison,
    saved: schema.Numbers,
    pair: Pair,
    untested: Mapping[tuple[str, str, str], schema.Untested],
) -> dict[str, PairTest]:
    a, b = (frame.systems[run].run_id for run in pair)
    results, details = saved.significance, saved.test_details or {}
    if isinstance(results, dict):
        results, details = results[schema.pair_key(a, b)], details[schema.pair_key(a, b)]
    elif results is None or len(frame.systems) > 2:
        raise ValueError("its tests do not say which runs they compare")
    by_metric = convert(details, dict[str, schema.Details])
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


def _test(result: SignificanceResult, details: schema.Details) -> PairTest:
    share = details.training_share if isinstance(details.training_share, float) else None
    degrees = None if share is None else details.degrees_of_freedom or math.inf
    return PairTest(result, details.detectable_delta, details.identical, degrees, share)


def open_saved(saved: SavedResult) -> Result:
    document = saved.document
    with naming(saved.path):
        try:
            _require_sane_numbers(document)
            is_ours = document.get("format") in (COMPARISON_FORMAT, TABLE_FORMAT)
            result = (
                read_result(document) if is_ours else Result.of(read_harness_comparison(document))
            )
            if len(result.systems) < 2 or not result.metrics:
                raise InputError("this comparison has no two runs with scores")
            # Parts that contradict each other fail here, rather than later on a screen.
            page_of(result)
            json_writer.document_of(result)
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"this comparison is damaged: it lacks {error}") from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"this comparison is damaged: {error}") from None
    return result


def experiment_behind(result: Result, workspace: Workspace, saved_as: Path) -> Experiment:
    """It reads a saved comparison's runs when it needs them, and never runs its metrics."""
    systems = result.lead.systems
    specs = [
        RunSpec(
            Run(system.run_id, system.run_id, Entries(()), repeat=repeat.label),
            partial(_reloaded, repeat.provenance, system, saved_as),
        )
        for system in systems
        for repeat in system.repeats or [Repeat("", system.provenance)]
    ]
    recalled = {
        m.name: Recalled(m.name, m.reads, m.direction, m.signature)
        for m in result.metrics
        if m.reads is not None and m.name not in (s.name for s in workspace.scorers.values())
    }
    plan = Plan(tuple(system.label for system in systems), {"": specs})
    return Experiment(plan, replace(workspace, scorers=ChainMap(workspace.scorers, dict(recalled))))


def _reloaded(provenance: Provenance | None, system: System, saved_as: Path) -> Run:
    try:
        if provenance is None:
            raise InputError("it does not record their files")
        run = reload_run(_moved_with(saved_as, provenance))
    except InputError as error:
        raise InputError(f"This needs the runs behind the saved comparison, but {error}") from None
    was_renamed = system.run_id == system.label != run.run_id
    return run.placed(replace(run.given, system=system.run_id)) if was_renamed else run


def _moved_with(saved_as: Path, provenance: Provenance) -> Provenance:
    """If its files have gone, the same way from the saved file may lead to them. Digests decide."""
    files = [file.path for file in provenance.files]
    if all(map(exists, files)):
        return provenance
    for old, new in product(provenance.file.path.parents, absolute_path(saved_as).parents):

        def moved(path: Path, old: Path = old, new: Path = new) -> Path:
            there = new / path.relative_to(old) if path.is_relative_to(old) else path
            return there if exists(split_key(there)[0]) else path

        if all(exists(moved(path)) for path in files):
            first, *others = (replace(file, path=moved(file.path)) for file in provenance.files)
            return replace(
                provenance,
                file=first,
                companions=tuple(others),
                options=provenance.options.with_paths(moved),
            )
    return provenance


def _require_sane_numbers(document: object) -> None:
    """Python's parser takes NaN, and numbers that would overflow when they are drawn."""
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, int | float) and not abs(value) <= 1e150:
            raise ValueError(f"unexpected number {quoted(value)}")
