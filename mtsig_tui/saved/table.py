"""From the JSON document back to the table that it was written from."""

from msgspec import convert

from mtsig_tui import limits
from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.exporters import json_writer
from mtsig_tui.runs.model import JsonObject
from mtsig_tui.saved import schema
from mtsig_tui.saved.comparison import read_comparison, read_metrics, require_known_version


def read_main_table(document: JsonObject) -> MainTable:
    require_known_version(document, json_writer.FORMAT_VERSION)
    saved = convert(document, schema.SavedTable)
    limits.require_set_count(len(saved.test_sets))
    table = MainTable(
        convert(saved.settings, Settings),
        saved.systems,
        {name: read_comparison(saved.test_sets[name]) for name in saved.test_set_order},
        read_metrics(saved),
        saved.primary,
        read_comparison(saved.average) if saved.average["scores"] else None,
        saved.warnings,
        saved.transposed,
        gate_on=saved.gate.get("on", "each"),
    )
    if table.baseline not in table.systems:
        raise ValueError("its baseline is none of its systems")
    if not all(part.metric(metric.name) for part in table.parts for metric in table.metrics):
        raise ValueError("a test set lacks one of its metrics")
    return table
