"""JSON Lines, or a JSON array, with an object for each entry."""

from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.tables.layouts import table_runs
from mtsig_tui.readers.tables.sheet import sheet_of_objects


def accepts(content: Content) -> bool:
    return content.is_json


def read(content: Content) -> RunsByKey:
    return table_runs(sheet_of_objects(content.rows()), content.stem, content.options)
