"""JSON with a list for each column, as `evaluate` and Tower-eval write scores; or one bare list."""

from dataclasses import replace

from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.formats.harness import entries_key
from mtsig_tui.readers.tables.columns import column_name, known_names
from mtsig_tui.readers.tables.layouts import table_runs
from mtsig_tui.readers.tables.sheet import sheet_of_objects
from mtsig_tui.runs.model import JsonObject

_FEWEST_ENTRIES = 5  # BLEU's four precisions are no entries.


def accepts(content: Content) -> bool:
    """A model's configuration has lists too, but of whole numbers."""
    known = known_names(content.options.columns) | {"score", "scores"}
    return not entries_key(content.json_object) and any(
        column_name(name) in known or any(isinstance(cell, float) for cell in cells)
        for name, cells in _columns(content).items()
    )


def read(content: Content) -> RunsByKey:
    columns = _columns(content)
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    runs = table_runs(sheet_of_objects(rows), content.stem, content.options)
    return {key: replace(run, is_score_file=not run.entries.outputs) for key, run in runs.items()}


def _columns(content: Content) -> JsonObject:
    """The longest lists. Beside them lie totals and settings."""
    document = content.json_document
    if isinstance(document, list):
        is_text = any(isinstance(cell, str) for cell in document)
        document = {"output" if is_text else "score": document}
    lists = {
        _singular(name): cells
        for name, cells in (document or {}).items()
        if isinstance(cells, list) and not any(isinstance(cell, dict) for cell in cells)
    }
    longest = max([_FEWEST_ENTRIES, *map(len, lists.values())])
    return {name: cells for name, cells in lists.items() if len(cells) == longest}


def _singular(name: str) -> str:
    plurals = {"scores", "predictions", "outputs", "translations", "sources", "ids"}
    return name[:-1] if name in plurals else name.removesuffix("_segments")
