"""Writing one run's report in the JSON format of mt-eval-harness."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from mtsig_tui import limits
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.data.model import SLICE_FIELDS, JsonObject, Run, Scoring, Texts
from mtsig_tui.data.scores import COMET_SCORE, METRICX_SCORE, Origin
from mtsig_tui.export.scores import records_of
from mtsig_tui.export.strict_json import strict_json
from mtsig_tui.harness.reports import REPORT_VERSION, SCORING_STANDARD, entries_key
from mtsig_tui.metrics.comet import uncovered_target
from mtsig_tui.metrics.registry import BLEU, CHRF, CHRF_PLAIN, DEFAULTS, EXACT_MATCH, KNOWN, TER
from mtsig_tui.paths import Pieces
from mtsig_tui.records import asdict, replace

ReportJson = dict[str, Any]
_SIGNATURE_KEYS = {
    CHRF: "chrf",
    BLEU: "bleu",
    TER: "ter",
    CHRF_PLAIN: "chrf_plain",
}


def render_report(
    run: Run, comparison: Comparison, matches: Mapping[str, bool], chrf: Mapping[str, float]
) -> Pieces:
    """Return the run's report as pieces of JSON text.

    `matches` holds each entry's exact-match flag, and `chrf` its sentence-level chrF++, by id.
    """
    original = run.document or {}
    key = entries_key(original)
    originals = original[key] if key else [{}] * len(run.entries)
    entries = [_entry(run, index, row, matches) for index, row in enumerate(originals)]
    for entry, entry_id in zip(entries, run.entries.ids, strict=True):
        entry["chrf_score"] = chrf.get(entry_id, entry.get("chrf_score", 0.0))
    settings = comparison.settings
    document = {
        "run_id": run.run_id,
        "config": _config(run, original.get("config") or {}, settings.target_lang),
        "source_log": _source_log(run, original),
        "overall": _overall(run, comparison, matches, original),
        **{
            f"by_{name}": _by_field(entries, run.entries.fields[name])
            for name in SLICE_FIELDS
            if name in run.entries.fields
        },
        "entries": entries,
        "mtsig": {
            "format_version": REPORT_VERSION,
            "blank_outputs": run.scoring.value,
            "tokenize": _tokenizer(comparison),
            "lowercase": settings.lowercase,
            "method": settings.method,
            "resample_by": settings.resample_by,
            "resampled": comparison.resampled,
            "scorers": {
                name: record._asdict() for name, record in records_of(comparison, 0, run).items()
            },
            "versions": dict(comparison.versions),
            "warnings": [
                {**asdict(warning), "message": str(warning.message)}
                for warning in comparison.warnings
            ],
        },
    }
    return strict_json(document)


def _source_log(run: Run, original: JsonObject) -> str | None:
    """Return the path of the run log: the one that the original report names, or the run's file."""
    if run.provenance is None:
        return None
    log = original.get("source_log")
    path = run.provenance.file.path
    if log and isinstance(log, str):
        return str(path.parent / log)
    return str(path)


def _by_field(entries: Sequence[ReportJson], values: Texts) -> ReportJson:
    groups = defaultdict(list)
    for entry, value in zip(entries, values, strict=True):
        groups[value or "unknown"].append(entry)
    return {value: _group(value, members) for value, members in groups.items()}


def _group(name: str, entries: Sequence[ReportJson]) -> ReportJson:
    answered = [entry for entry in entries if not entry["error"]]
    n_matches = sum(bool(entry.get("exact_match")) for entry in answered)

    def mean(key: str) -> float | None:
        numbers = _numbers(answered, key)
        return fmean(numbers) if numbers else None

    return {
        "name": name,
        "count": len(entries),
        "exact_match_count": n_matches,
        "miss_count": len(answered) - n_matches,
        "error_count": len(entries) - len(answered),
        "avg_chrf": mean("chrf_score"),
        "avg_bleu": mean("bleu_score"),
        "avg_latency_s": mean("latency_s"),
        "total_cost_usd": _total_cost(entries),
    }


def _numbers(rows: Iterable[JsonObject], key: str) -> list[float]:
    values = (row.get(key) for row in rows)
    return [x for x in values if isinstance(x, int | float) and abs(x) <= limits.MAX_SCORE]


def _total_cost(entries: Iterable[JsonObject]) -> float | None:
    costs = _numbers(entries, "cost_usd")
    return sum(costs) if costs else None


def _tokenizer(comparison: Comparison) -> str | None:
    bleu = comparison.metric(BLEU)
    return comparison.settings.tokenize or (bleu.signature.tokenizer if bleu else None)


def _config(run: Run, original: JsonObject, target_lang: str | None) -> ReportJson:
    derived = {
        "run_name": run.name,
        "dataset_id": run.test_set,
        "source_lang": run.source_language,
        "target_lang_code": run.target_code,
    }
    config = dict(original) or {key: value for key, value in derived.items() if value}
    if target_lang:  # A stored language code would override the language that the user named.
        config.update({key: "" for key in ("target_lang_code", "target_code") if key in config})
        config["target_lang"] = target_lang
    return config


def _overall(
    run: Run, comparison: Comparison, matches: Mapping[str, bool], original: JsonObject
) -> ReportJson:
    scores = {name: by_run[0] for name, by_run in comparison.scores.items()}
    known = {
        metric.name
        for metric in comparison.metrics
        if metric.name in KNOWN and not metric.is_user_named
    }
    overall: ReportJson = {
        "total_entries": len(run.entries),
        "error_count": run.entries.n_errors,
        "evaluated": len(run.entries) - run.entries.n_errors,
        "exact_match_count": sum(matches.values()) if matches else None,
        **dict.fromkeys((*DEFAULTS, COMET_SCORE)),
        **{name: score for name, score in scores.items() if name in known},
        "scores": {name: score for name, score in scores.items() if name not in known},
        "sacrebleu_signatures": {
            _SIGNATURE_KEYS[metric.name]: str(metric.signature)
            for metric in comparison.metrics
            if metric.name in _SIGNATURE_KEYS
        },
    }
    if EXACT_MATCH in scores:
        overall["miss_count"] = overall["evaluated"] - overall["exact_match_count"]
        overall["miss_rate"] = 1 - scores[EXACT_MATCH]
    # The harness's tools trust this label, so set it only if the harness would score the same text.
    if replace(run, scoring=Scoring.HARNESS).scored_outputs() == run.scored_outputs():
        overall["scoring_standard"] = SCORING_STANDARD
    before = original.get("overall") or {}
    stated_costs = _numbers([before, original], "total_cost_usd")
    rows = original.get(entries_key(original) or "", ())
    overall["total_cost_usd"] = stated_costs[0] if stated_costs else _total_cost(rows)
    if "plugin_metrics" in before:
        overall["plugin_metrics"] = before["plugin_metrics"]
    if COMET_SCORE in run.entries.scores:
        overall["comet_model"] = _comet_model(run)
        uncovered = uncovered_target(run, comparison.settings.target_lang)
        overall["comet_low_resource_warning"] = None if uncovered == "" else bool(uncovered)
    if comparison.intervals:
        intervals = {}
        for name, by_run in comparison.intervals.items():
            key = "comet" if name == COMET_SCORE else name
            intervals[key] = vars(by_run[0])
        overall["confidence_intervals"] = intervals
    return overall


def _comet_model(run: Run) -> str | None:
    """Return the name of the COMET model, which the harness stores under a separate key."""
    return run.entries.scores[COMET_SCORE].signature.model or run.stored.comet_model or None


def _entry(run: Run, index: int, original: JsonObject, matches: Mapping[str, bool]) -> ReportJson:
    entries = run.entries
    entry: ReportJson = {"id": entries.ids[index], **original}
    for key, column in (
        ("source", entries.sources),
        ("predicted", entries.outputs),
        ("doc_id", entries.documents),
    ):
        if column:
            entry[key] = column[index]
    if entries.references:
        entry["expected"], *extra = entries.references[index] or ("",)
        entry.pop("extra_references", None)
        if extra:
            entry["extra_references"] = extra
    entry["error"] = (entries.errors[index] or None) if entries.errors else None
    entry.pop("exact_match", None)
    if entries.ids[index] in matches:
        entry["exact_match"] = matches[entries.ids[index]]
    for name, texts in entries.fields.items():
        if name not in SLICE_FIELDS:
            entry["fields"] = {**(entry.get("fields") or {}), name: texts[index]}
        elif str(entry.get(name)) != texts[index]:  # Keep a difficulty of 2 a number.
            entry[name] = texts[index]
    for name, scores in entries.scores.items():
        if name in (COMET_SCORE, METRICX_SCORE):
            entry[name] = scores.values[index]
        # Plugins' scores and those with totals are not written here; the original entry has them.
        elif scores.origin is not Origin.PLUGIN and not scores.totals:
            entry["scores"] = {**(entry.get("scores") or {}), name: scores.values[index]}
    return entry
