"""Every format that mtsig reads. The first that accepts a file reads it."""

from typing import Protocol

from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.formats import (
    comet_json,
    delimited,
    harness,
    json_rows,
    plain_text,
    saved_result,
)
from mtsig_tui.readers.formats.saved_result import SavedResult


class Format(Protocol):
    """A module under `formats/`."""

    def accepts(self, content: Content) -> bool: ...

    def read(self, content: Content) -> RunsByKey | SavedResult: ...


FORMATS: tuple[Format, ...] = (
    saved_result,
    comet_json,
    harness,
    json_rows,
    delimited,
    plain_text,
)


def read_content(content: Content) -> RunsByKey | SavedResult:
    return next(each for each in FORMATS if each.accepts(content)).read(content)
