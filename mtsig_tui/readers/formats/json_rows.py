"""JSON Lines, or a JSON array, with an object for each entry."""

from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.tables.table import columns_of, table_run


def accepts(content: Content) -> bool:
    return content.json is not None


def read(content: Content) -> RunsByKey:
    rows = content.json if isinstance(content.json, list) else [content.json]
    return {None: table_run(columns_of(rows), content.stem, content.options.columns)}
