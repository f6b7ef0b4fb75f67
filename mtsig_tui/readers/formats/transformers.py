"""The test files of transformers' translation example: `{"translation": {"en": …, "de": …}}`."""

from mtsig_tui import limits
from mtsig_tui.errors import InputError
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.segments import numbered_rows
from mtsig_tui.runs.model import Entries, Run, present
from mtsig_tui.runs.values import as_object, as_text, convert_column, line_numbers, member


def accepts(content: Content) -> bool:
    return isinstance(content.first_row.get("translation"), dict)


def read(content: Content) -> RunsByKey:
    """The file does not say which way to translate, so each language may be the reference."""
    rows = list(numbered_rows(content, lambda row: member(row, "translation", as_object)))
    languages = list(rows[0])
    limits.require_key_count(len(languages), len(rows))
    texts = {
        name: convert_column(name, (row.get(name) for row in rows), as_text, "row")
        for name in languages
    }
    ids = line_numbers(len(rows))
    runs: dict[str | None, Run] = {}
    for name, references in texts.items():
        others = [column for other, column in texts.items() if other != name]
        entries = Entries(
            ids,
            None,
            tuple(present([text]) for text in references),
            others[0] if len(others) == 1 else None,
        )
        runs[name] = Run(name, name, entries, target_code=name, numbered_by_position=True)
    if not runs:
        raise InputError("row 1: 'translation' is empty")
    return runs
