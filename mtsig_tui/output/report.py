"""The harness-shaped report that `mtsig test` writes."""

import math
from collections.abc import Mapping
from typing import Any

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.metrics import names
from mtsig_tui.metrics.comet_languages import uncovered_target
from mtsig_tui.output.safety import strict_json
from mtsig_tui.runs.harness import REPORT_VERSION, entries_key
from mtsig_tui.runs.model import COMET_SCORE, METRICX_SCORE, SLICE_FIELDS, JsonObject, Run

Json = dict[str, Any]
_SIGNATURE_KEYS = {
    names.CHRF: "chrf",
    names.BLEU: "bleu",
    names.TER: "ter",
    names.CHRF_PLAIN: "chrf_plain",
}


def render_report(run: Run, comparison: Comparison, matches: Mapping[str, bool]) -> str:
    """`matches` holds the exact-match flags by id."""
    original = run.document or {}
    key = entries_key(original)
    originals = original[key] if key else [{}] * len(run.entries)
    settings = comparison.settings
    document = {
        "run_id": run.run_id,
        "config": _config(run, original.get("config") or {}, settings.target_lang),
        "source_log": run.origin.file.path.name if run.origin else None,
        "overall": _overall(run, comparison, matches, original.get("overall") or {}),
        "entries": [_entry(run, index, own, matches) for index, own in enumerate(originals)],
        "mtsig": {
            "format_version": REPORT_VERSION,
            "blank_outputs": "EMPTY" if run.blank_as_empty else "blank",
            "tokenize": _tokenizer(comparison),
            "lowercase": settings.lowercase,
            "resample_by": settings.resample_by,
            "versions": dict(comparison.versions),
            "warnings": [vars(notice) for notice in comparison.notices],
        },
    }
    return strict_json(_without_nan(document))


def _tokenizer(comparison: Comparison) -> str | None:
    bleu = comparison.metric(names.BLEU)
    signed = dict(part.split(":", 1) for part in bleu.signature.split("|")) if bleu else {}
    return comparison.settings.tokenize or signed.get("tok")


def _config(run: Run, original: JsonObject, target_lang: str | None) -> Json:
    derived = {
        "run_name": run.name,
        "dataset_id": run.test_set,
        "source_lang": run.source_language,
        "target_lang_code": run.target_code,
    }
    config = dict(original) or {key: value for key, value in derived.items() if value}
    if target_lang:  # An old code would outvote the language that the user has just named.
        config.update({key: "" for key in ("target_lang_code", "target_code") if key in config})
        config["target_lang"] = target_lang
    return config


def _overall(
    run: Run, comparison: Comparison, matches: Mapping[str, bool], original: JsonObject
) -> Json:
    scores = {name: own[0] for name, own in comparison.scores.items()}
    overall: Json = {
        "total_entries": len(run.entries),
        "error_count": run.entries.n_errors,
        "evaluated": len(run.entries) - run.entries.n_errors,
        "exact_match_count": sum(matches.values()) if matches else None,
        **dict.fromkeys((*names.DEFAULTS, COMET_SCORE)),
        **{name: score for name, score in scores.items() if name in names.TITLES},
        "scores": {name: score for name, score in scores.items() if name not in names.TITLES},
        "sacrebleu_signatures": {
            _SIGNATURE_KEYS[metric.name]: metric.signature
            for metric in comparison.metrics
            if metric.name in _SIGNATURE_KEYS
        },
    }
    if "plugin_metrics" in original:
        overall["plugin_metrics"] = original["plugin_metrics"]
    if COMET_SCORE in run.entries.scores:
        overall["comet_model"] = run.stored.comet_model or None
        uncovered = uncovered_target(run, comparison.settings.target_lang)
        overall["comet_low_resource_warning"] = None if uncovered == "" else bool(uncovered)
    if comparison.intervals:
        overall["confidence_intervals"] = {
            "comet" if name == COMET_SCORE else name: vars(own[0])
            for name, own in comparison.intervals.items()
        }
    return overall


def _entry(run: Run, index: int, original: JsonObject, matches: Mapping[str, bool]) -> Json:
    entries = run.entries
    entry: Json = {"id": entries.ids[index], **original}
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
    for name, values in entries.scores.items():
        if name in (COMET_SCORE, METRICX_SCORE):
            entry[name] = values[index]
        elif not original:  # Otherwise it is in the original's `plugin_metrics` or `scores`.
            entry["scores"] = {**entry.get("scores", {}), name: values[index]}
    return entry


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
