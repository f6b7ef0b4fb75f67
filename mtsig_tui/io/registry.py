"""Every format that mtsig reads. The first that accepts a file reads it."""

import shlex
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mtsig_tui.data.model import InputFile, Run
from mtsig_tui.errors import InputError, NotARunError, naming
from mtsig_tui.harness import reports as harness
from mtsig_tui.io.content import (
    Content,
    RunsByKey,
    SavedResult,
    is_saved_result,
    read_bytes,
    read_saved_result,
)
from mtsig_tui.io.formats.delimited import is_delimited, read_delimited
from mtsig_tui.io.formats.llm_logs import (
    is_bigscience,
    is_lm_eval,
    is_mt_lens,
    read_bigscience,
    read_lm_eval,
    read_mt_lens,
)
from mtsig_tui.io.formats.objects import (
    has_chosen_rows,
    is_json_rows,
    is_parquet,
    read_objects,
    with_implied_rows,
)
from mtsig_tui.io.formats.ratings import (
    is_appraise,
    is_mqm_averages,
    is_mqm_errors,
    read_appraise,
    read_mqm_averages,
    read_mqm_errors,
)
from mtsig_tui.io.formats.scores import (
    is_comet_json,
    is_comet_output,
    is_json_lists,
    is_number_lines,
    is_seg_score,
    read_comet_json,
    read_comet_output,
    read_json_lists,
    read_number_lines,
    read_seg_score,
)
from mtsig_tui.io.formats.text import (
    is_fairseq,
    is_opus_compare,
    is_plain_text,
    is_transcript,
    is_unreadable,
    read_fairseq,
    read_opus_compare,
    read_plain_text,
    read_transcript,
    read_unreadable,
)
from mtsig_tui.io.formats.tools import is_a_tools, is_inspect_archive, read_inspect_archive
from mtsig_tui.io.formats.wmt import (
    is_wmt25,
    is_wmt25_scores,
    is_wmt_sgml,
    is_wmt_xml,
    read_wmt25,
    read_wmt25_scores,
    read_wmt_sgml,
    read_wmt_xml,
)
from mtsig_tui.io.formats.workbooks import is_excel, read_excel
from mtsig_tui.io.tables.numbers import as_number, without_missing
from mtsig_tui.io.tables.paths import way_to_rows
from mtsig_tui.messages import Option
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import is_file, split_key
from mtsig_tui.phrases import listed, quoted, suggestion

Read = Callable[[Content], RunsByKey | SavedResult]


class Format(NamedTuple):
    name: str
    accepts: Callable[[Content], bool]
    read: Read


PLAIN_TEXT = Format("plain text, a segment a line", is_plain_text, read_plain_text)
FORMATS = (
    Format("a log of Inspect", is_inspect_archive, read_inspect_archive),
    Format("an Excel workbook", is_excel, read_excel),
    Format("Parquet", is_parquet, read_objects),
    Format("a saved comparison", is_saved_result, read_saved_result),
    Format("JSON", has_chosen_rows, read_objects),
    Format("JSON", is_a_tools, read_objects),
    Format("comet-score's JSON", is_comet_json, read_comet_json),
    Format("results of MT-Lens", is_mt_lens, read_mt_lens),
    Format("samples of lm-evaluation-harness", is_lm_eval, read_lm_eval),
    Format("samples of BigScience's lm-evaluation-harness", is_bigscience, read_bigscience),
    Format("WMT25's outputs", is_wmt25, read_wmt25),
    Format("WMT25's scores", is_wmt25_scores, read_wmt25_scores),
    Format("JSON with a list for each field", is_json_lists, read_json_lists),
    Format("a report or a log of mt-eval-harness", harness.is_harness, harness.read_harness),
    Format("JSON", is_json_rows, read_objects),
    Format("WMT's SGML", is_wmt_sgml, read_wmt_sgml),
    Format("WMT's XML", is_wmt_xml, read_wmt_xml),
    Format("a log of fairseq-generate", is_fairseq, read_fairseq),
    Format("what comet-score prints", is_comet_output, read_comet_output),
    Format("Appraise's ratings", is_appraise, read_appraise),
    Format("MQM, a row for each error", is_mqm_errors, read_mqm_errors),
    Format("MQM's averages", is_mqm_averages, read_mqm_averages),
    Format("scores of mt-metrics-eval", is_seg_score, read_seg_score),
    Format("a comparison of OPUS-MT", is_opus_compare, read_opus_compare),
    Format("a table", is_delimited, read_delimited),
    Format("scores, a number a line", is_number_lines, read_number_lines),
    Format("a format that mtsig does not read", is_unreadable, read_unreadable),
    Format("a transcript, with an id on each line", is_transcript, read_transcript),
    PLAIN_TEXT,
)
_OF_FIELDS = (read_objects, read_delimited, read_excel, read_json_lists)


def known_format(content: Content) -> Format:
    if content.options.plain_text:
        return PLAIN_TEXT
    return next(each for each in FORMATS if each.accepts(content))


def format_of(content: Content) -> Read:
    """The function that reads it."""
    return known_format(content).read


def read_as(read: Read, content: Content) -> RunsByKey | SavedResult:
    try:
        found = read(content)
    except NotARunError as error:
        path = "" if content.options.rows else _way_to_rows(content)
        if not path:
            raise
        raise NotARunError(
            error.message,
            f". There are rows at {path}; read them with ",
            Option("rows", shlex.quote(path)),
        ) from None
    if isinstance(found, SavedResult) or read in _OF_FIELDS or not content.options.missing:
        return found
    return {key: _without_missing(run, content.options.missing) for key, run in found.items()}


def _way_to_rows(content: Content) -> str:
    return "" if content.data.startswith((b"PK", b"PAR1")) else way_to_rows(content.json_object)


def _without_missing(run: Run, missing: Collection[str]) -> Run:
    scores = {
        name: [as_number(cell) for cell in without_missing(values, missing)]
        for name, values in run.entries.scores.items()
    }
    return replace(run, entries=replace(run.entries, scores=scores))


class Files:
    def __init__(self) -> None:
        self._piped: dict[Path, bytes] = {}

    def content(self, path: Path, options: ReadOptions, key: str | None = None) -> Content:
        if not (is_file(path) or path in self._piped):
            self._piped[path] = read_bytes(path)
        data = self._piped[path] if path in self._piped else read_bytes(path)
        content = Content(path, options, data, key or "")
        content.options = with_implied_rows(content)
        return content

    def runs(self, named: Path, options: ReadOptions) -> tuple[InputFile, RunsByKey]:
        """Of a file beside the runs, which may be `FILE::KEY`."""
        path, key = split_key(named)
        with naming(path):
            content = self.content(path, options, key)
            found = read_as(format_of(content), content)
            if isinstance(found, SavedResult):
                raise InputError("this is a saved comparison")
            return content.file, picked(found, key)


def picked(runs: RunsByKey, wanted: str | None) -> RunsByKey:
    """The run with that key, or those of that system or test set."""
    if wanted is None:
        return runs
    keys = [key for key in runs if key]
    exact = {key: run for key, run in runs.items() if key and Path(key) == Path(wanted)}
    named = {key: run for key, run in runs.items() if wanted in (run.name, run.test_set)}
    within = {key: run for key, run in runs.items() if key and key.startswith(f"{wanted}::")}
    if exact or named or within:
        return dict((exact or named or within).items())
    raise InputError(
        f"has no run {quoted(wanted)}{suggestion(wanted, keys)}; it has "
        f"{listed(keys, 12) or 'just one'}"
    )
