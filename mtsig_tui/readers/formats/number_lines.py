"""One score a line, as BLEURT and many scripts write them; or bert-score's P, R and F a line."""

import re
from itertools import islice

from mtsig_tui.errors import InputError
from mtsig_tui.readers.content import PLAIN_TEXT_HINT, Content, RunsByKey, require_line_count
from mtsig_tui.readers.formats.plain_text import name_of
from mtsig_tui.readers.segments import score_run
from mtsig_tui.readers.tables.numbers import is_number, read_scores
from mtsig_tui.readers.tables.sheet import is_heading, sheet_of_cells

_BERT_SCORE = re.compile(r"\S+ P: \S+ R: \S+ F1: \S+\s*")


def accepts(content: Content) -> bool:
    """Numbers but for a few stray lines are scores with a fault, which `read` will name."""
    head = content.head
    numbers = list(filter(is_number, head))
    is_numeric = len(numbers) > 0.8 * len(head) and any(map(str.isdigit, "".join(numbers)))
    return _is_bert_score(content) or (is_numeric and (len(head) > 1 or not content.could_be_text))


def read(content: Content) -> RunsByKey:
    require_line_count(content.text)
    # A blank line is a missing value, except at the end.
    lines = (
        line.strip() for line in islice(content.lines(), content.text.rstrip().count("\n") + 1)
    )
    metric, first = "score", content.head[0].strip()
    if _is_bert_score(content):
        metric, lines = "bertscore", (line.split()[-1] for line in content.lines() if line.strip())
    if metric != "score" or (is_heading(first) and not is_number(first)):
        next(line for line in lines if line)
    cells = sheet_of_cells([metric], ((n, [line or "nan"]) for n, line in enumerate(lines)))
    scores = read_scores(metric, cells.columns[metric], "")
    if scores is None:
        raise InputError(f"it starts with numbers and goes on with text; {PLAIN_TEXT_HINT}")
    return {
        None: score_run(name_of(content), metric, scores, None if metric == "score" else "higher")
    }


def _is_bert_score(content: Content) -> bool:
    return len(content.head) > 1 and bool(_BERT_SCORE.fullmatch(content.head[0]))
