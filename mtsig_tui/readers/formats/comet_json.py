"""What `comet-score --to_json` writes: for each file that it scored, a list of rows."""

from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.tables.table import columns_of, table_run
from mtsig_tui.runs.model import COMET_SCORE


def accepts(content: Content) -> bool:
    return bool(content.json_object) and all(map(_is_scored, content.json_object.values()))


def read(content: Content) -> RunsByKey:
    return {
        key: table_run(columns_of(rows), key.removesuffix(".txt"), content.options.columns)
        for key, rows in content.json_object.items()
    }


def _is_scored(rows: object) -> bool:
    first = rows[0] if isinstance(rows, list) and rows else None
    keys = set(map(str.lower, first)) if isinstance(first, dict) else set()
    return "mt" in keys and not keys.isdisjoint(("comet", COMET_SCORE))
