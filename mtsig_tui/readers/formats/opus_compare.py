"""OPUS-MT's `.compare`: a source, a reference, an output and a blank line."""

from dataclasses import replace
from itertools import islice

from mtsig_tui.errors import InputError
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.formats.plain_text import split_lines
from mtsig_tui.readers.segments import Segment, run_of
from mtsig_tui.runs.model import is_blank


def accepts(content: Content) -> bool:
    if content.suffix == ".compare":
        return True
    start = list(map(is_blank, islice(content.lines(), 40)))
    return (
        not content.could_be_text
        and len(start) > 11
        and "-->" not in content.head[1]  # Subtitles come in fours too.
        and all(b == (n % 4 == 3) for n, b in enumerate(start))
    )


def read(content: Content) -> RunsByKey:
    lines = list(split_lines(content.text.rstrip()))
    lines += [""] * (-len(lines) % 4)
    for number in range(3, len(lines), 4):
        if not is_blank(lines[number]):
            raise InputError(
                f"line {number + 1} should be the blank one after a source, a reference and an "
                "output"
            )
    texts = enumerate(zip(lines[0::4], lines[1::4], lines[2::4], strict=True), start=1)
    segments = [
        Segment(str(n), output, (reference,), source) for n, (source, reference, output) in texts
    ]
    return {None: replace(run_of(content.stem, segments), numbered_by_position=True)}
