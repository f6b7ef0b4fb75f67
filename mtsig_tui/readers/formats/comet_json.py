"""What `comet-score --to_json` writes: for each file that it scored, a list of rows."""

from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.tables.layouts import single_run
from mtsig_tui.readers.tables.sheet import sheet_of_objects
from mtsig_tui.runs.model import COMET_SCORE


def accepts(content: Content) -> bool:
    return bool(content.json_object) and all(map(_is_scored, content.json_object.values()))


def read(content: Content) -> RunsByKey:
    return {
        key: single_run(sheet_of_objects(rows), key.removesuffix(".txt"), content.options)
        for key, rows in content.json_object.items()
    }


def _is_scored(rows: object) -> bool:
    first = rows[0] if isinstance(rows, list) and rows else None
    keys = set(map(str.lower, first)) if isinstance(first, dict) else set()
    return "mt" in keys and not keys.isdisjoint(("comet", COMET_SCORE))
