"""Per-entry scores, as metrics' own tools write them."""

import math
import re
from collections import defaultdict
from itertools import combinations, islice

from mtsig_tui.data.join import ALIKE, mean_likeness
from mtsig_tui.data.model import JsonObject, is_blank
from mtsig_tui.data.scores import COMET_SCORE, ScoreColumn
from mtsig_tui.errors import InputError, naming
from mtsig_tui.harness.reports import entries_key
from mtsig_tui.io.content import PLAIN_TEXT_HINT, Content, require_line_count
from mtsig_tui.io.formats.text import name_of
from mtsig_tui.io.rows import Rows, keyed, score_rows
from mtsig_tui.io.tables.entries import STANDARD_NAMES
from mtsig_tui.io.tables.numbers import is_number, number_in, read_scores
from mtsig_tui.io.tables.roles import column_name, known_names
from mtsig_tui.io.tables.sheet import is_heading, sheet_of_cells, sheet_of_objects
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.records import replace

# One score a line, as BLEURT and many scripts write them; or bert-score's P, R and F a line.

_BERT_SCORE = re.compile(r"\S+ P: \S+ R: \S+ F1: \S+\s*")


_LONGEST_NUMBER = 64


def is_number_lines(content: Content) -> bool:
    """Return whether the file has one score on each line, or is the output of bert-score.

    A few stray lines are allowed here, so that `read_number_lines` can report them.
    """
    head = content.head
    numbers = [line for line in head if len(line) < _LONGEST_NUMBER and is_number(line)]
    is_numeric = len(numbers) > 0.8 * len(head) and any(map(str.isdigit, "".join(numbers)))
    return _is_bert_score(content) or (is_numeric and (len(head) > 1 or not content.could_be_text))


def read_number_lines(content: Content) -> list[Rows]:
    require_line_count(content.text)
    # A blank line is a missing value, except at the end.
    n_lines = content.text.rstrip().count("\n") + 1
    lines = (line.strip() for line in islice(content.lines(), n_lines))
    metric = "score"
    first = content.head[0].strip()
    if _is_bert_score(content):
        metric = "bertscore"
        lines = (line.split()[-1] for line in content.lines() if line.strip())
    if metric != "score" or (is_heading(first) and not is_number(first)):
        next(line for line in lines if line)  # Skip the heading.
    cells = sheet_of_cells([metric], ((n, [line or "nan"]) for n, line in enumerate(lines)))
    scores = read_scores(metric, cells.columns[metric], "")
    if scores is None:
        raise InputError(
            "the file starts with lines of numbers and goes on with text, so it is unclear "
            "whether it holds scores; ",
            PLAIN_TEXT_HINT,
        )
    column = ScoreColumn(scores, direction=None if metric == "score" else "higher")
    return [score_rows(name_of(content), metric, column)]


def _is_bert_score(content: Content) -> bool:
    return len(content.head) > 1 and bool(_BERT_SCORE.fullmatch(content.head[0]))


# What `comet-score --to_json` writes: for each file that it scored, a list of rows.


def is_comet_json(content: Content) -> bool:
    return bool(content.json_object) and all(map(_is_scored, content.json_object.values()))


def read_comet_json(content: Content) -> list[Rows]:
    return [
        Rows.of_sheet(key.removesuffix(".txt"), sheet_of_objects(rows), key)
        for key, rows in content.json_object.items()
    ]


def _is_scored(rows: object) -> bool:
    first = rows[0] if isinstance(rows, list) and rows else None
    keys = set(map(str.lower, first)) if isinstance(first, dict) else set()
    return "mt" in keys and not keys.isdisjoint(("comet", COMET_SCORE))


# What `comet-score` prints: a line for each segment of each file that it scored.

_SEGMENT = re.compile(r"(.*)\tSegment ([0-9]{1,9})\tscore: (\S+)\s*")


def is_comet_output(content: Content) -> bool:
    return any(_SEGMENT.fullmatch(line) for line in content.head if "\t" in line)


def read_comet_output(content: Content) -> list[Rows]:
    by_file: dict[str, list[float]] = defaultdict(list)
    for number, line in enumerate(content.lines(), start=1):
        if found := _SEGMENT.fullmatch(line):
            file, segment, score = found.groups()
            with naming(f"line {number}"):
                if int(segment) != len(by_file[file]):
                    raise InputError(
                        f"segment {len(by_file[file]):,} of {file} should come next, but it is "
                        "missing. Run comet-score again, and save all that it prints"
                    )
                by_file[file].append(number_in(score))
    parts = {}
    for file, scores in by_file.items():
        name = file.removesuffix(".txt") if len(by_file) > 1 else content.stem
        parts[file] = score_rows(name, COMET_SCORE, ScoreColumn(scores))
    return keyed(parts)


# JSON with a list for each column, as `evaluate` and Tower-eval write scores; or one bare list.

_FEWEST_ENTRIES = 5  # So that BLEU's four n-gram precisions are not taken for entries.


def is_json_lists(content: Content) -> bool:
    """Return whether the file is JSON with a list for each column.

    It needs a known column name, a list of floats, or parallel texts. That rules out a model's
    configuration, whose lists hold whole numbers.
    """
    known = known_names(content.options.columns) | {"score", "scores"}
    columns = _columns(content)
    has_data = any(
        column_name(name) in known or _has_any(cells, float) for name, cells in columns.items()
    )
    return not entries_key(content.json_object) and (has_data or _are_parallel(content))


def _has_any(cells: list[object], kind: type) -> bool:
    return any(isinstance(cell, kind) for cell in cells)


def is_lists_by_test_set(content: Content) -> bool:
    """Return whether the file has the form `{test set: [sentences]}`."""
    lists = content.json_object.values()
    return bool(lists) and all(map(_is_a_list_of_sentences, lists))


def read_lists_by_test_set(content: Content) -> list[Rows]:
    return [
        Rows.of_sheet(content.stem, sheet_of_objects(texts), name).about(
            test_set=name, declares_test_set=True
        )
        for name, texts in content.json_object.items()
    ]


def _is_a_list_of_sentences(cells: object) -> bool:
    if not (isinstance(cells, list) and all(isinstance(cell, str) for cell in cells)):
        return False
    sentences = [cell for cell in cells if " " in cell or not cell.isascii()]
    return len(cells) >= _FEWEST_ENTRIES and 2 * len(sentences) > len(cells)


def _are_parallel(content: Content) -> bool:
    """Return whether some of the file's lists translate the same text, and so are not test sets."""
    if not is_lists_by_test_set(content):
        return False
    lists = content.json_object.values()
    if len(set(map(len, lists))) != 1:
        return False
    pairs = islice(combinations(lists, 2), 100)
    return any(mean_likeness(one, other) > 2 * ALIKE for one, other in pairs)


def read_json_lists(content: Content) -> list[Rows]:
    columns = _columns(content)
    rows = zip(*columns.values(), strict=True)
    sheet = sheet_of_objects(dict(zip(columns, row, strict=True)) for row in rows)
    has_text = any(map(_is_a_list_of_sentences, columns.values())) or "output" in columns
    return [Rows.of_sheet(content.stem, sheet).about(is_score_file=not has_text)]


def _columns(content: Content) -> JsonObject:
    """Return the file's longest lists, keyed by column name. The rest is totals and settings."""
    document = content.json_document
    if isinstance(document, list):
        is_text = _has_any(document, str)
        document = {"output" if is_text else "score": document}
    lists = {
        _singular(name): cells
        for name, cells in (document or {}).items()
        if isinstance(cells, list) and not _has_any(cells, dict)
    }
    longest = max([_FEWEST_ENTRIES, *map(len, lists.values())])
    return {name: cells for name, cells in lists.items() if len(cells) == longest}


def _singular(name: str) -> str:
    plurals = {"scores", "predictions", "outputs", "translations", "sources", "ids"}
    return name[:-1] if name in plurals else name.removesuffix("_segments")


# mt-metrics-eval's `.seg.score`: `SYSTEM SCORE`, a block a system, and higher always better.

_SUFFIX = ".seg.score"


def is_seg_score(content: Content) -> bool:
    if content.name.endswith(_SUFFIX):
        return True
    rows = [line.split(maxsplit=2) for line in content.head]
    is_scored = len(rows) > 3 and all(len(row) == 2 and is_number(row[1]) for row in rows)
    return is_scored and not is_number(rows[0][0]) and rows[0][0] == rows[1][0] == rows[2][0]


def read_seg_score(content: Content) -> list[Rows]:
    require_line_count(content.text)
    by_system: dict[str, list[float]] = defaultdict(list)
    for number, line in enumerate(content.lines(), start=1):
        if not is_blank(line):
            with naming(f"line {number}"):
                cells = line.strip().rsplit(maxsplit=1)
                if len(cells) != 2:
                    raise InputError(f"expected a system and a score, not {quoted(line)}")
                by_system[cells[0]].append(number_in(cells[1]))
    sizes = {len(scores): system for system, scores in by_system.items()}
    if len(sizes) != 1:
        found = (
            listed(f"{system} has {size:,}" for size, system in sizes.items())
            or "the file has no scores. Check that it is complete"
        )
        raise InputError(f"each system must have a line for every segment, but {found}")
    test_set, metric = _test_set_and_metric(content)
    spelling = content.name[: len(metric)]
    parts = []
    for system, scores in by_system.items():
        if not all(map(math.isnan, scores)):  # A system with no score at all was not rated.
            column = ScoreColumn(scores, direction="higher", spelling=spelling)
            rows = replace(score_rows(system, metric, column), key=system)
            parts.append(rows.about(test_set=test_set, declares_test_set=bool(test_set)))
    return parts


def _test_set_and_metric(content: Content) -> tuple[str, str]:
    """Return the test set and the metric that the path of a `.seg.score` file names.

    The path is `human-scores/PAIR.NAME.seg.score` or `metric-scores/PAIR/METRIC-REF.seg.score`.
    """
    if not content.name.endswith(_SUFFIX):
        return "", "score"
    stem = content.name.removesuffix(_SUFFIX)
    if human := re.fullmatch(r"([a-z]{2,3}-[a-z]{2,3}(?:_\w+)?)\.(.+)", stem):
        return human[1], human[2].lower()
    is_in_layout = content.file.path.parent.parent.name == "metric-scores"
    # A reference may have any name. Outside `metric-scores/`, only a likely name is removed.
    references = r"-[^-]+$" if is_in_layout else r"-(?:[^-]*ref[^-]*|src|all)$"
    metric = re.sub(references, "", stem).lower() or "score"
    test_set = content.folder if is_in_layout else ""
    return test_set, STANDARD_NAMES.get(metric, metric)
