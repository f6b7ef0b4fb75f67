"""`--save-scores`: the computed per-entry scores, as a long table that `--scores` reads back."""

import csv
import io
import math
from pathlib import Path

from mtsig_tui.comparison.experiment import TestSet
from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.comparison.progress import Steps
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.exporters.registry import write_text
from mtsig_tui.exporters.spreadsheet import inert
from mtsig_tui.readers.score_files import CHECKSUM, checksum


class ScoreTable:
    """Gathers each test set's rows while its text is at hand."""

    def __init__(self) -> None:
        self._rows: list[dict[str, object]] = []

    def add(
        self, name: str, test_set: TestSet, _: Measurements, found: Comparison
    ) -> Steps[Comparison]:
        yield from ()
        pairing = test_set.pairing
        for label, rows in zip(pairing.system_labels, pairing.systems, strict=True):
            for run in map(pairing.runs.__getitem__, rows):
                entries, first = run.entries, len(self._rows)
                place = {"system": label, "set": name, "repeat": run.repeat}
                place = {key: value for key, value in place.items() if value}
                self._rows += (
                    {**place, "id": key, CHECKSUM: checksum(output)}
                    for key, output in zip(entries.ids, entries.outputs or (), strict=False)
                )
                for metric, signature in run.signatures.items():
                    columns = {metric: entries.scores[metric]}
                    if totals := entries.totals.get(metric):
                        columns = {f"{metric}_hits": columns[metric], f"{metric}_total": totals}
                    for column, values in columns.items():
                        for row, value in zip(self._rows[first:], values, strict=False):
                            row[column] = "" if math.isnan(value) else value
                    self._rows[first][f"{metric}_signature"] = signature
                    self._rows[first][f"{metric}_direction"] = run.directions.get(metric)
        return found

    def write(self, path: Path) -> None:
        text = io.StringIO()
        columns = list(dict.fromkeys(column for row in self._rows for column in row))
        writer = csv.DictWriter(text, columns, lineterminator="\n")
        writer.writerow(dict(zip(columns, map(inert, columns), strict=True)))
        writer.writerows({name: inert(cell) for name, cell in row.items()} for row in self._rows)
        write_text(path, text.getvalue())
