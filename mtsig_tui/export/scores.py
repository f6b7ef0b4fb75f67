"""`--save-scores`: a row for each system and entry, which `--scores` reads back."""

import csv
import io
import json
import math
import zlib
from collections.abc import Collection, Iterable
from itertools import chain
from pathlib import Path

from mtsig_tui.analysis.engine.measuring import TestSet
from mtsig_tui.analysis.engine.progress import Steps
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.withholding import Cause
from mtsig_tui.data.model import Run
from mtsig_tui.data.scores import ScoreColumn, ScoreRecord, ScoringLog
from mtsig_tui.errors import InputError, naming
from mtsig_tui.export.registry import check_writable, write_text
from mtsig_tui.export.spreadsheet import inert, inert_row
from mtsig_tui.io.replacing import is_saved_scores
from mtsig_tui.io.score_files import CHECKSUM, CONTEXT, checksum, context_of
from mtsig_tui.paths import is_file
from mtsig_tui.records import replace

ScoreRow = dict[str, object]
_PLACE = ("system", "set", "repeat", "id")


class ScoreTable:
    """The rows of a scores file, gathered from each test set while its texts are in memory."""

    def __init__(self) -> None:
        self._columns: dict[str, None] = {}
        self._packed: list[bytes] = []  # Each run's rows as compressed JSON, to save memory.

    def add(
        self, name: str, test_set: TestSet, stats: TestSetStats, found: Comparison
    ) -> Steps[Comparison]:
        yield from ()
        pairing = test_set.pairing.with_columns(stats.computed)
        roles = _roles_read(found)
        for system, label in enumerate(pairing.system_labels):
            for position in pairing.systems[system]:
                run = pairing.runs[position]
                place = {"system": label, "set": name, "repeat": run.repeat}
                place = {key: value for key, value in place.items() if value}
                # The file will be checked against the texts as they are read, before any cleaning.
                rows = _checksums(test_set.as_read.runs[position], roles)
                for metric, record in records_of(found, system, run).items():
                    _add_scores(rows, run.entries.scores[metric], metric, record)
                rows = [{**place, **row} for row in rows]
                self._columns |= dict.fromkeys(column for row in rows for column in row)
                self._packed.append(zlib.compress(json.dumps(rows).encode(), 1))
        return found

    def write(self, path: Path) -> None:
        check_writable(path, (), is_saved_scores)  # A file may have appeared during scoring.
        self._require_nothing_lost(path)
        header: ScoreRow = {column: column for column in self._columns}
        rows = (json.loads(zlib.decompress(packed)) for packed in self._packed)
        write_text(path, map(self._as_csv, chain([[header]], rows)))

    def _require_nothing_lost(self, path: Path) -> None:
        """Raise InputError if the file at `path` has rows or columns that this table lacks.

        An earlier file may be the only copy of scores that were paid for.
        """
        if not is_file(path):
            return
        rows = (row for packed in self._packed for row in json.loads(zlib.decompress(packed)))
        places = {tuple(map(inert, _place_of(row))) for row in rows}
        with naming(path), path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            earlier = csv.DictReader(file)
            is_covered = all(_place_of(row) in places for row in earlier)
            if not (is_covered and set(earlier.fieldnames or ()) <= self._columns.keys()):
                raise InputError(
                    "this file has saved scores of other systems, entries or metrics, so mtsig "
                    "does not replace it. Choose another name, or delete the file first"
                )

    def _as_csv(self, rows: Iterable[ScoreRow]) -> bytes:
        text = io.StringIO()
        writer = csv.DictWriter(text, list(self._columns), lineterminator="\n")
        writer.writerows(map(inert_row, rows))
        return text.getvalue().encode()


def _place_of(row: ScoreRow) -> tuple[object, ...]:
    """Return the cells that identify a row: its system, test set, repeat and entry id."""
    return tuple(row.get(key, "") for key in _PLACE)


def records_of(comparison: Comparison, system: int, run: Run) -> dict[str, ScoreRecord]:
    """Return the signature, direction and log of each of the run's signed scores, by metric.

    They are saved with the scores, so that the scores give the same verdict elsewhere.
    """
    return {
        metric: _record_of(comparison, system, column, metric)
        for metric, column in run.entries.scores.items()
        if column.signature
    }


def _record_of(
    comparison: Comparison, system: int, column: ScoreColumn, metric: str
) -> ScoreRecord:
    signature = column.signature
    log = column.log or ScoringLog()
    if log.is_computed:
        signature = replace(signature, is_cleaned=comparison.settings.clean)
        if Cause.UNSCORED in comparison.withheld.get(metric, {}).values():
            log = log._replace(flaw=Cause.UNSCORED)
        elif flaw := comparison.systems[system].flaw:
            log = log._replace(flaw=flaw)
    info = comparison.metric(metric)
    return ScoreRecord(str(signature), info.direction if info else None, log.as_text())


def _roles_read(comparison: Comparison) -> set[str]:
    """Return the texts besides the output, such as "source", that any computed score uses."""
    roles = set[str]()
    for metric in comparison.metrics:
        if metric.reads is not None:
            roles.update(text.removesuffix("s") for text in metric.reads or ("reference", "source"))
    return roles


def _checksums(run: Run, roles: Collection[str]) -> list[ScoreRow]:
    entries = run.entries
    outputs = zip(entries.ids, entries.outputs or (), strict=False)
    rows: list[ScoreRow] = [{"id": key, CHECKSUM: checksum(output)} for key, output in outputs]
    for role, checksums in context_of(entries).items():
        if role in roles:
            for row, mark in zip(rows, checksums, strict=False):
                row[CONTEXT.format(role)] = mark
    return rows


def _add_scores(
    rows: list[ScoreRow], scores: ScoreColumn, metric: str, record: ScoreRecord
) -> None:
    columns = {metric: scores.values}
    if scores.totals:
        columns = {f"{metric}_hits": scores.values, f"{metric}_total": scores.totals}
    for column, values in columns.items():
        for row, value in zip(rows, values, strict=False):
            row[column] = "" if math.isnan(value) else value
    if rows:
        rows[0].update({f"{metric}_{key}": value for key, value in record._asdict().items()})
