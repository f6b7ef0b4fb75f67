"""Reports and run logs of mt-eval-harness, and the reports that `mtsig test` writes."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import TypeVar

from mtsig_tui import limits
from mtsig_tui.data import values
from mtsig_tui.data.model import (
    SLICE_FIELDS,
    Entries,
    JsonObject,
    Run,
    Scoring,
    StoredResults,
    require_entry_count,
)
from mtsig_tui.data.scores import (
    COMET_SCORE,
    COST,
    DIRECTIONS,
    LATENCY,
    METRICX_SCORE,
    Origin,
    ScoreColumn,
    ScoreRecord,
)
from mtsig_tui.data.values import as_label, as_object, as_score, convert_column, member
from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.io.content import Content
from mtsig_tui.io.rows import Rows
from mtsig_tui.io.tables.sheet import sheet_of_objects
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.phrases import field_called
from mtsig_tui.records import replace

REPORT_VERSION = 1
SCORING_STANDARD = "standard/1"
_FIRST_STANDARD_VERSION = [0, 4]
HEADLINE_SCORES = ("corpus_chrf", "exact_match_rate", "corpus_bleu", COMET_SCORE)
_TRAITS = {
    "run_name": "{}",
    "prompt_version": "{}",
    "temperature": "t={}",
    "batch_size": "batch={}",
}
_T = TypeVar("_T")


def is_harness(content: Content) -> bool:
    """Return whether the file should be read as a report or run log of the harness.

    Any object in a `.json` file is. Under another extension it needs a report's keys, since it may
    be a single line of JSON Lines.
    """
    document = content.json_object
    is_object = bool(document) or content.head[:1] == ["{}"]
    return is_object and (content.suffix == ".json" or bool(entries_key(document)))


def read_harness(content: Content) -> list[Rows]:
    name = content.stem.removesuffix("_report")
    return [report_rows(content.json_object, name, content.options)]


def entries_key(document: JsonObject) -> str | None:
    """Return the key that holds a report's or run log's entries, or None for any other JSON."""
    for key in ("entries", "results"):
        if key not in document:
            continue
        rows = document[key] if isinstance(document[key], list) else []
        # A corpus has `entries` too, but no predictions.
        has_outputs = any(isinstance(row, Mapping) and "predicted" in row for row in rows)
        if has_outputs or "run_id" in document or "overall" in document:
            return key
    return None


def report_rows(document: JsonObject, default_id: str, options: ReadOptions) -> Rows:
    key = entries_key(document)
    if key is None:
        raise NotARunError(
            "this is not a harness's report or log, because it has no `entries` with `predicted` "
            "text. `mtsig inspect FILE` shows how else it can be read"
        )
    if not isinstance(document[key], list):
        raise InputError(f"`{key}` must be a list")
    mtsig_section = member(document, "mtsig", as_object)
    if member(mtsig_section, "format_version", as_score) > REPORT_VERSION:
        raise InputError("this report was written by a newer mtsig; upgrade to open it")
    entries = read_entries(document[key])
    if any("id" in row for row in document[key]):
        ids = convert_column("id", (row.get("id") for row in document[key]), values.as_id)
        entries = replace(entries, ids=ids)
    if not entries:
        raise InputError("the file has no entries. Check that it is complete")

    config = member(document, "config", as_object)
    run_id = member(document, "run_id", as_label)
    if run_id in ("", "unknown"):
        run_id = default_id

    def setting(*keys: str) -> str:
        return next(filter(None, (member(config, key, as_label) for key in keys)), "")

    # If the run has a method, that produced the outputs, so it names the system instead of `model`.
    provider, _, system = setting("method_path", "model").rstrip("/").rpartition("/")
    traits = {key: form.format(setting(key)) for key, form in _TRAITS.items() if setting(key)}
    run = Run(
        run_id=run_id,
        name=system or setting("run_name") or run_id,
        entries=entries,
        traits={**traits, "provider": provider},
        test_set=setting("dataset_id") or PureWindowsPath(setting("corpus_path")).stem,
        source_language=setting("source_lang"),
        target_language=setting("target_lang"),
        target_code=setting("target_lang_code", "target_code"),
        stored=_stored_results(member(document, "overall", as_object), mtsig_section),
        scoring=_scoring(document, mtsig_section),
        expenses=expenses_in(document[key]),
        document=document,
    )
    rows = Rows(run, sheet_of_objects(document[key])) if options.names_fields else Rows(run)
    records = _records(member(document, "overall", as_object), mtsig_section)
    return rows.with_scores(
        lambda name, column: column.with_record(records[name]) if name in records else column
    )


def expenses_in(rows: Sequence[JsonObject]) -> dict[str, float]:
    """Return the entries' total cost and latency. A total of 0 is left out as not measured."""
    expenses = {}
    for name in (COST, LATENCY):
        amounts = (row.get(name) for row in rows)
        total = sum(amount for amount in amounts if isinstance(amount, int | float))
        if 0 < total < limits.MAX_SCORE:
            expenses[name] = float(total)
    return expenses


def _records(overall: JsonObject, mtsig_section: JsonObject) -> dict[str, ScoreRecord]:
    """Return the signature, direction and log that the report stores for each score, by name."""
    records = {}
    if model := member(overall, "metricx_model", as_label):
        references = int(not overall.get("metricx_qe_mode"))
        records[METRICX_SCORE] = ScoreRecord(f"metricx|model:{model}|refs:{references}", None, "")
    scorers = member(mtsig_section, "scorers", as_object)
    for name in scorers:
        scorer = member(scorers, name, as_object)
        signature, direction, log = (member(scorer, key, as_label) for key in ScoreRecord._fields)
        records[name] = ScoreRecord(signature, DIRECTIONS.get(direction), log)
    return records


def _scoring(document: JsonObject, mtsig_section: JsonObject) -> Scoring:
    if member(document, "overall", as_object).get("scoring_standard"):
        return Scoring.HARNESS
    if mtsig_section.get("blank_outputs") == Scoring.AS_IT_STANDS:
        return Scoring.AS_IT_STANDS
    # A run log names no scoring standard, so infer it from the version of the harness.
    version = re.findall(r"[0-9]{1,9}", member(document, "harness_version", as_label))
    is_recent_log = "entries" not in document and list(map(int, version)) >= _FIRST_STANDARD_VERSION
    return Scoring.HARNESS if is_recent_log else Scoring.OLD_HARNESS


def read_entries(rows: Sequence[object]) -> Entries:
    """Return the harness's entry dicts as columns, with ids numbered by position."""
    require_entry_count(len(rows))
    entries = convert_column("entries", rows, _as_entry)
    keys = set[str]().union(*entries)

    def column(key: str, convert: Callable[[object], _T]) -> tuple[_T, ...] | None:
        if key not in keys:
            return None
        return convert_column(key, (entry.get(key) for entry in entries), convert)

    references = column("expected", lambda text: values.as_references(values.as_text(text)))
    if references and (extra := column("extra_references", values.as_references)):
        references = tuple(first + more for first, more in zip(references, extra, strict=True))
    fields = {name: column(name, as_label) for name in SLICE_FIELDS}
    fields.update(_columns(column("fields", as_object) or (), as_label))
    plugins = list(map(_plugin_values, column("plugin_metrics", as_object) or ()))
    found = _columns(column("scores", as_object) or (), as_score)
    for name in (COMET_SCORE, METRICX_SCORE):
        found[name] = column(name, as_score) or ()
    scores = {}
    for origin, columns in ((Origin.PLUGIN, _columns(plugins, as_score)), (Origin.FOUND, found)):
        for name, numbers in columns.items():
            if not all(map(math.isnan, numbers)):
                scores[name] = ScoreColumn(numbers, origin=origin)
    document_key = field_called("doc_id", keys) or field_called("document_id", keys) or ""
    documents = column(document_key, as_label)
    return Entries(
        ids=values.line_numbers(len(entries)),
        outputs=column("predicted", values.as_text),
        references=references,
        sources=column("source", values.as_text),
        documents=documents if any(documents or ()) else None,
        errors=column("error", values.as_error),
        exact_flags=column("exact_match", values.as_boolean),
        fields={name: texts for name, texts in fields.items() if texts and any(texts)},
        scores=scores,
    )


def run_time(run: Run) -> str:
    """Return the UTC time that the harness puts in a run id, or "" if there is none."""
    found = re.search(r"(\d{4})(\d\d)(\d\d)_(\d\d)(\d\d)\d\d", run.run_id)
    return "{}-{}-{} {}:{} UTC".format(*found.groups()) if found else ""


def _as_entry(row: object) -> JsonObject:
    if row is None:
        raise values.wrong_type(row, "an object")
    return as_object(row)


def _columns(
    objects: Sequence[JsonObject], convert: Callable[[object], _T]
) -> dict[str, tuple[_T, ...]]:
    keys = dict.fromkeys(key for item in objects for key in item)
    limits.require_key_count(len(keys), len(objects))
    columns = {}
    for key in keys:
        cells = (item.get(key) for item in objects)
        columns[key] = convert_column(key, cells, convert)
    return columns


def _plugin_values(plugins: JsonObject) -> JsonObject:
    """Return the plugins' numbers and booleans, keyed `plugin.key`. Text and lists are left out."""
    return {
        f"{plugin}.{key}": value
        for plugin, results in plugins.items()
        if isinstance(results, dict)
        for key, value in results.items()
        if isinstance(value, int | float)
    }


def _stored_results(overall: JsonObject, mtsig_section: JsonObject) -> StoredResults:
    scores = {name: member(overall, name, as_score) for name in HEADLINE_SCORES}
    stored_intervals = member(overall, "confidence_intervals", as_object)
    intervals = {}
    levels = set()
    for name in HEADLINE_SCORES:
        interval = member(stored_intervals, name, as_object)
        lower, upper = (member(interval, end, as_score) for end in ("ci_lower", "ci_upper"))
        if not math.isnan(lower + upper):
            intervals[name] = (lower, upper)
            levels.add(member(interval, "confidence_level", as_score))
    signature = member(member(overall, "sacrebleu_signatures", as_object), "bleu", as_label)
    bleu_settings = {}
    for part in signature.split("|"):
        setting, _, value = part.partition(":")
        bleu_settings[setting] = value
    return StoredResults(
        scores={name: score for name, score in scores.items() if not math.isnan(score)},
        intervals=intervals,
        comet_model=member(overall, "comet_model", as_label),
        tokenize=member(mtsig_section, "tokenize", as_label) or bleu_settings.get("tok"),
        lowercase=bool(mtsig_section.get("lowercase")) or bleu_settings.get("case") == "lc",
        confidence_levels=frozenset(level for level in levels if not math.isnan(level)),
        plugins=tuple(member(overall, "plugin_metrics", as_object)),
    )
