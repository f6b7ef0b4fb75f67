"""Every format that mtsig reads. The first that accepts a file reads it."""

from typing import Protocol

from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.formats import (
    bigscience,
    comet_json,
    comet_output,
    delimited,
    excel,
    fairseq,
    harness,
    json_lists,
    json_rows,
    llama_factory,
    lm_eval,
    mqm_averages,
    mqm_errors,
    mt_lens,
    number_lines,
    opus_compare,
    parquet,
    plain_text,
    saved_result,
    seg_score,
    unreadable,
    wmt25,
    wmt25_scores,
    wmt_sgml,
    wmt_xml,
)
from mtsig_tui.readers.formats.saved_result import SavedResult


class Format(Protocol):
    """A module under `formats/`."""

    def accepts(self, content: Content) -> bool: ...

    def read(self, content: Content) -> RunsByKey | SavedResult: ...


FORMATS: tuple[Format, ...] = (
    excel,
    parquet,
    saved_result,
    comet_json,
    mt_lens,
    lm_eval,
    bigscience,
    llama_factory,
    wmt25,
    wmt25_scores,
    json_lists,
    harness,
    json_rows,
    wmt_sgml,
    wmt_xml,
    fairseq,
    comet_output,
    mqm_errors,
    mqm_averages,
    seg_score,
    opus_compare,
    delimited,
    number_lines,
    unreadable,
    plain_text,
)


def format_of(content: Content) -> Format:
    if content.options.plain_text:
        return plain_text
    return next(each for each in FORMATS if each.accepts(content))
