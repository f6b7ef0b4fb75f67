"""Telling which format a file is in, and reading its runs."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.runs import delimited, harness, table, wmt
from mtsig_tui.runs.columns import ROLES, known_names
from mtsig_tui.runs.files import absolute_path, naming, parse_json, read_text
from mtsig_tui.runs.model import (
    COMET_SCORE,
    InputFile,
    JsonObject,
    Origin,
    ReadOptions,
    Run,
    StoredResults,
    is_blank,
    require_entry_count,
)
from mtsig_tui.runs.text import Companions, Lines

COMPARISON_FORMAT = "mtsig-comparison"
CSV_EXPORT_COLUMNS = ("slice_field", "slice_value", "metric", "run_a", "run_b")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_DELIMITERS = {".csv": ",", ".tsv": "\t"}

_OPENS_LIKE_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_TWO_JSON_LINES = re.compile(r"\s*\{.*\}[ \t\r]*\n\s*\{")


class NeedsReferenceError(InputError):
    """Plain text cannot be scored until the user says which file is the reference."""


@dataclass(frozen=True)
class SavedComparison:
    path: Path
    document: JsonObject


class Reader:
    """Reads files under one set of options, sharing their companions between runs."""

    def __init__(
        self,
        options: ReadOptions,
        *,
        keep_own_references: bool = False,
        keep_documents: bool = False,
    ) -> None:
        self.options = options
        self._keep_documents = keep_documents
        self._keep_own_references = keep_own_references
        self._companions: dict[ReadOptions, Companions] = {}

    def companions(self, options: ReadOptions) -> Companions:
        if options not in self._companions:
            self._companions[options] = Companions(options)
        return self._companions[options]

    def read(self, path: Path) -> list[Run] | SavedComparison:
        with naming(path):
            text, file = read_text(path, self.options.encoding)
            found = self._structured(text, path)
        if found is None:
            return [self._plain_text(text, file, path)]
        if isinstance(found, SavedComparison):
            return found
        return [self._completed(run, file, key) for key, run in found.items()]

    def _structured(self, text: str, path: Path) -> dict[str | None, Run] | SavedComparison | None:
        """The file's runs by key, or None for plain text, which may have any extension."""
        suffix = path.suffix.lower()
        could_be_text = bool(self.options.references or wmt.language_pair(path))
        if suffix in JSON_SUFFIXES and (not could_be_text or text.lstrip().startswith(("{", "["))):
            return self._json(text, path)
        if _OPENS_LIKE_JSON.match(text):
            with suppress(InputError):
                return self._json(text, path)
        known = known_names(self.options.columns)
        header = delimited.find_header(text, known)
        if suffix not in TABLE_DELIMITERS:
            # Such words turn up in translations too, so it takes more to make this a table.
            if header is None or (could_be_text and header.line > 0):
                return None
            if sum(name in known for name in header.names) < 2:
                return None
        elif header is None:
            if could_be_text:
                return None
            header = delimited.first_row(text, TABLE_DELIMITERS[suffix])
        if header.names[: len(CSV_EXPORT_COLUMNS)] == CSV_EXPORT_COLUMNS:
            raise NotARunError("this is an exported table of results, not a run")
        columns = delimited.read_columns(text, header)
        return {None: self._table(columns, path.stem, header.delimiter)}

    def _json(self, text: str, path: Path) -> dict[str | None, Run] | SavedComparison:
        if is_blank(text):
            raise InputError("the file is empty")
        document = _parse_json_lines(text) if _TWO_JSON_LINES.match(text) else parse_json(text)
        if isinstance(document, list):
            return {None: self._table(table.columns_of(document), path.stem)}
        if not isinstance(document, dict):
            raise NotARunError("not a run: expected a JSON object or a list of objects")
        if document.get("format") == COMPARISON_FORMAT or "overall_comparison" in document:
            return SavedComparison(path, document)
        if _is_comet_score_output(document):
            return {
                key: self._table(table.columns_of(rows), key.removesuffix(".txt"))
                for key, rows in document.items()
            }
        if path.suffix.lower() != ".json" and not harness.entries_key(document):
            return {None: self._table(table.columns_of([document]), path.stem)}  # One JSON line.
        run = harness.read_report(document, path.stem.removesuffix("_report"))
        return {None: replace(run, document=document) if self._keep_documents else run}

    def _table(self, columns: table.Columns, name: str, delimiter: str = "") -> Run:
        chosen = self.options.columns
        has_ids = "id" in dict(chosen) or not columns.keys().isdisjoint(ROLES["id"])
        entries = table.read_table(columns, chosen, delimiter)
        return Run(name, name, entries, numbered_by_position=not has_ids)

    def _completed(self, run: Run, file: InputFile, key: str | None) -> Run:
        options = _absolute(self.options)
        if self._keep_own_references and run.entries.references and options.references:
            options = replace(options, references=(), source=None, documents=None)
        companions = self.companions(options)
        if options.references:  # The report's own scores were against other references.
            run = replace(run, stored=StoredResults(comet_model=run.stored.comet_model))
        return replace(
            run,
            entries=companions.onto(run.entries, file.path),
            origin=Origin(file, options, companions.files, key),
        )

    def _plain_text(self, text: str, file: InputFile, path: Path) -> Run:
        given = _absolute(self.options)
        pair = wmt.language_pair(path)
        options = wmt.with_layout(given, path, pair) if pair else given
        with naming(path):
            if not options.references:
                raise NeedsReferenceError("plain text needs a reference; name it with --ref")
            lines = Lines.split(text, file)
        companions = self.companions(options)
        entries, spare_lines = companions.around(lines)
        # In `out.baseline` and `out.tuned` the extension is the name.
        name = path.stem if path.suffix.lower() == ".txt" else path.name
        source_code, _, target_code = (pair or "").partition("-")
        return Run(
            run_id=name,
            name=name,
            entries=entries,
            origin=Origin(file, given, companions.files),
            test_set=pair or options.references[0].name,
            source_language=source_code,
            target_code=target_code,
            spare_lines=spare_lines,
        )


def _absolute(options: ReadOptions) -> ReadOptions:
    return replace(
        options,
        references=tuple(map(absolute_path, options.references)),
        source=options.source and absolute_path(options.source),
        documents=options.documents and absolute_path(options.documents),
    )


def _parse_json_lines(text: str) -> list[Any]:
    require_entry_count(text.count("}\n") + text.count("}\r\n"))
    lines = enumerate(text.split("\n"), start=1)
    return [parse_json(line, number) for number, line in lines if not is_blank(line)]


def _is_comet_score_output(document: JsonObject) -> bool:
    def is_scored(rows: object) -> bool:
        first = rows[0] if isinstance(rows, list) and rows else None
        keys = set(map(str.lower, first)) if isinstance(first, dict) else set()
        return "mt" in keys and not keys.isdisjoint(("comet", COMET_SCORE))

    return bool(document) and all(map(is_scored, document.values()))
