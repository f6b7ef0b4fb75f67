"""Every format that mtsig reads. A file is read by the first format that accepts it."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from mtsig_tui.data.model import InputFile
from mtsig_tui.errors import InputError, NotARunError, naming
from mtsig_tui.harness import reports
from mtsig_tui.io.choosing import runs_in
from mtsig_tui.io.content import (
    PLAIN_TEXT_HINT,
    Content,
    SavedResult,
    is_saved_result,
    read_bytes,
)
from mtsig_tui.io.formats import (
    delimited,
    llm_logs,
    localisation,
    objects,
    ratings,
    scores,
    subtitles,
    text,
    tools,
    wmt,
    workbooks,
)
from mtsig_tui.io.rows import Rows, RunsByKey
from mtsig_tui.io.tables.paths import way_to_rows
from mtsig_tui.io.tables.roles import has_results, why_not_a_run
from mtsig_tui.messages import Option
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import is_file, split_key
from mtsig_tui.phrases import listed, quoted, suggestion


def _each_part(parts: Sequence[Rows], content: Content) -> RunsByKey:
    return runs_in(parts, content.options)


def _table_or_text(parts: Sequence[Rows], content: Content) -> RunsByKey:
    runs = runs_in(parts, content.options)
    if content.could_be_text and not (content.options.role or any(map(has_results, runs.values()))):
        raise NotARunError(why_not_a_run(next(iter(runs.values()))), "; ", PLAIN_TEXT_HINT)
    return runs


class Format(NamedTuple):
    name: str
    accepts: Callable[[Content], bool]
    read: Callable[[Content], list[Rows]]
    combine: Callable[[Sequence[Rows], Content], RunsByKey] = _each_part


WORKBOOK = Format(
    "an Excel workbook", workbooks.is_excel, workbooks.read_excel, workbooks.workbook_runs
)
SAVED_RESULT = Format("a saved comparison", is_saved_result, lambda _: [])
JSON_AT_A_PATH = Format("JSON, at a path", objects.has_rows_at_a_path, objects.read_rows_at_a_path)
HARNESS = Format("a report or a log of mt-eval-harness", reports.is_harness, reports.read_harness)
JSON = Format("JSON", objects.is_json_rows, objects.read_json_rows)
WMT_XML = Format("WMT's XML", wmt.is_wmt_xml, wmt.read_wmt_xml)
SEG_SCORE = Format("scores of mt-metrics-eval", scores.is_seg_score, scores.read_seg_score)
TABLE = Format("a table", delimited.is_delimited, delimited.read_delimited, _table_or_text)
NUMBERS = Format("scores, a number a line", scores.is_number_lines, scores.read_number_lines)
PLAIN_TEXT = Format("plain text, a segment a line", text.is_plain_text, text.read_plain_text)
FORMATS = (
    Format("an archive of Inspect", tools.is_inspect_archive, tools.read_inspect_archive),
    WORKBOOK,
    Format("Parquet", objects.is_parquet, objects.read_parquet),
    Format("XLIFF", localisation.is_xliff, localisation.read_xliff),
    Format("TMX", localisation.is_tmx, localisation.read_tmx),
    SAVED_RESULT,
    JSON_AT_A_PATH,
    *(Format(tool.name, tool.accepts, tool.read) for tool in tools.TOOLS),
    Format("comet-score's JSON", scores.is_comet_json, scores.read_comet_json),
    Format("results of MT-Lens", llm_logs.is_mt_lens, llm_logs.read_mt_lens),
    Format("samples of lm-evaluation-harness", llm_logs.is_lm_eval, llm_logs.read_lm_eval),
    Format(
        "samples of BigScience's lm-evaluation-harness",
        llm_logs.is_bigscience,
        llm_logs.read_bigscience,
    ),
    Format("WMT25's outputs", wmt.is_wmt25, wmt.read_wmt25),
    Format("WMT25's scores", wmt.is_wmt25_scores, wmt.read_wmt25_scores),
    Format("JSON with a list for each field", scores.is_json_lists, scores.read_json_lists),
    Format(
        "JSON with a list for each test set",
        scores.is_lists_by_test_set,
        scores.read_lists_by_test_set,
    ),
    Format(
        "JSON of keys and strings",
        localisation.is_json_of_strings,
        localisation.read_json_of_strings,
    ),
    HARNESS,
    JSON,
    Format("a PO catalogue", localisation.is_po, localisation.read_po),
    Format("subtitles", subtitles.is_subtitles, subtitles.read_subtitles),
    Format("WMT's SGML", wmt.is_wmt_sgml, wmt.read_wmt_sgml),
    WMT_XML,
    Format("a log of fairseq-generate", text.is_fairseq, text.read_fairseq),
    Format("what comet-score prints", scores.is_comet_output, scores.read_comet_output),
    Format("Appraise's ratings", ratings.is_appraise, ratings.read_appraise),
    Format("MQM, a row for each error", ratings.is_mqm_errors, ratings.read_mqm_errors),
    Format("MQM's averages", ratings.is_mqm_averages, ratings.read_mqm_averages),
    SEG_SCORE,
    Format("a comparison of OPUS-MT", text.is_opus_compare, text.read_opus_compare),
    TABLE,
    NUMBERS,
    Format("a format that mtsig does not read", text.is_unreadable, text.read_unreadable),
    Format("a transcript, with an id on each line", text.is_transcript, text.read_transcript),
    PLAIN_TEXT,
)


def format_of(content: Content) -> Format:
    if content.options.plain_text:
        return PLAIN_TEXT
    return next(each for each in FORMATS if each.accepts(content))


def read_as(form: Format, content: Content) -> RunsByKey | SavedResult:
    if form is SAVED_RESULT:
        return SavedResult(content.path, content.json_object)
    try:
        return form.combine(form.read(content), content)
    except NotARunError as error:
        path = "" if content.options.rows else _way_to_rows(content)
        if not path:
            raise
        raise NotARunError(
            error.message,
            f". There are rows at {path}; read them with ",
            Option("rows", shlex.quote(path)),
        ) from None


def _way_to_rows(content: Content) -> str:
    # Zip archives, Parquet and UTF-16 cannot be decoded to look for JSON in them.
    if content.data.startswith((b"PK", b"PAR1", b"\xff\xfe", b"\xfe\xff")):
        return ""
    return way_to_rows(content.json_object)


class Files:
    """A source of files' content that keeps the bytes of pipes, which can be read only once."""

    def __init__(self) -> None:
        self._piped: dict[Path, bytes] = {}

    def content(self, path: Path, options: ReadOptions, key: str | None = None) -> Content:
        if not (is_file(path) or path in self._piped):
            self._piped[path] = read_bytes(path)
        data = self._piped[path] if path in self._piped else read_bytes(path)
        content = Content(path, options, data, key or "")
        content.options = objects.with_implied_rows(content)
        return content

    def runs(self, named: Path, options: ReadOptions) -> tuple[InputFile, RunsByKey]:
        """Return a file's path and digest, and its runs. `named` may be `FILE::KEY`."""
        path, key = split_key(named)
        with naming(path):
            content = self.content(path, options, key)
            found = read_as(format_of(content), content)
            if isinstance(found, SavedResult):
                raise InputError(
                    "this file is a saved comparison, and not a run. Open it by itself"
                )
            return content.file, picked(found, key)


def picked(runs: RunsByKey, wanted: str | None) -> RunsByKey:
    """Return the runs that `wanted` names as a key, system, test set or key prefix; all if None."""
    if wanted is None:
        return runs
    keys = [key for key in runs if key]
    exact = {key: run for key, run in runs.items() if key and Path(key) == Path(wanted)}
    named = {key: run for key, run in runs.items() if wanted in (run.name, run.test_set)}
    within = {key: run for key, run in runs.items() if key and key.startswith(f"{wanted}::")}
    if exact or named or within:
        return dict((exact or named or within).items())
    raise InputError(
        f"the file has no run called {quoted(wanted)}{suggestion(wanted, keys)}. The runs that it "
        f"has are: {listed(keys, 12) or 'just one, which needs no name'}"
    )
