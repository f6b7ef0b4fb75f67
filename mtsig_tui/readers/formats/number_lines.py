"""One score a line, as BLEURT and many scripts write them."""

from collections.abc import Iterator
from itertools import islice

from mtsig_tui.errors import InputError
from mtsig_tui.readers.content import PLAIN_TEXT_HINT, Content, RunsByKey, require_line_count
from mtsig_tui.readers.formats.plain_text import name_of
from mtsig_tui.readers.segments import score_run
from mtsig_tui.readers.tables.numbers import is_number, read_scores
from mtsig_tui.readers.tables.sheet import sheet_of_cells


def accepts(content: Content) -> bool:
    head = content.head
    if not all(map(is_number, head)) or not any(map(str.isdigit, "".join(head))):
        return False
    # Numbers throughout but for a stray word are scores with a fault, which `read` will name.
    return len(head) > 1 or not content.could_be_text


def read(content: Content) -> RunsByKey:
    require_line_count(content.text)
    cells = sheet_of_cells(
        ["score"], ((n, [line.strip() or "nan"]) for n, line in enumerate(_lines(content)))
    )
    scores = read_scores("score", cells.columns["score"], "")
    if scores is None:
        raise InputError(f"it starts with numbers and goes on with text; {PLAIN_TEXT_HINT}")
    return {None: score_run(name_of(content), "score", scores)}


def _lines(content: Content) -> Iterator[str]:
    """A blank line is a missing value, except at the end."""
    return islice(content.lines(), content.text.rstrip().count("\n") + 1)
