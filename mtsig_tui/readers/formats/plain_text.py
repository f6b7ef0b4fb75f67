"""One segment a line. Any file that no other format accepts is taken for this."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mtsig_tui import limits
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import listed
from mtsig_tui.readers import wmt_layout
from mtsig_tui.readers.content import PLAIN_TEXT_HINT, Content, RunsByKey
from mtsig_tui.runs.model import Entries, Run, Texts, require_entry_count, require_segment_lengths
from mtsig_tui.runs.values import line_numbers

_DECODER_FIELD = re.compile(r"(?:\s|\S+[=:](?!\S)|[-+.,=\de]|inf|nan)*+")


class NeedsReferenceError(InputError):
    """Plain text cannot be scored until the user says which file is the reference."""


def accepts(content: Content) -> bool:
    return True


def read(content: Content) -> RunsByKey:
    lines, name = segments_in(content), name_of(content)
    place = wmt_layout.place_of(content.path)
    label = wmt_layout.system_in(content.name) or name
    run = Run(name, label, Entries(line_numbers(len(lines)), lines), spare_lines=0)
    if place is None:
        return {None: run}
    source, _, target = place.pair.partition("-")
    run = replace(run, source_language=source, target_code=target)
    return {None: replace(run, test_set=place.test_set, declares_test_set=True)}


def segments_in(content: Content) -> Texts:
    """Marian and Moses put scores and alignments after ` ||| `. N-best lists start with an id."""
    lines, head = split_lines(content.text), content.head
    if content.options.plain_text or 2 * sum("||| " in line for line in head) <= len(head):
        return lines
    rows = [re.split(r" ?\|\|\|(?: |$)", line) for line in lines]
    is_n_best = all(len(row) > 2 and row[0].isdecimal() for row in rows if row != [""])
    for number, row in enumerate(rows, start=1):
        if not all(map(_DECODER_FIELD.fullmatch, row[1 + is_n_best :])):
            raise InputError(
                f"line {number} has several texts with ||| between them, like a parallel corpus; "
                f"keep the translations alone; {PLAIN_TEXT_HINT}"
            )
    if not is_n_best:
        return tuple(row[0] for row in rows)
    best = {int(row[0][:12]): row[1] for row in reversed(rows) if row != [""]}
    if lacking := [str(entry) for entry in range(len(best)) if entry not in best]:
        raise InputError(f"as an n-best list, it has no translation for {listed(lacking)}")
    return tuple(map(best.__getitem__, range(len(best))))


def name_of(content: Content) -> str:
    """In `out.baseline` and `out.tuned` the extension is the name."""
    return content.stem if content.suffix == ".txt" else content.name


def tab_columns(lines: Sequence[str]) -> int:
    """How many cells nearly every line has. A translation has a tab only now and then."""
    sample = [line for line in lines[:: len(lines) // 200 + 1] if line.strip()]
    widths = Counter(line.count("\t") + 1 for line in sample if "\t" in line.strip())
    is_table = len(sample) > 1 and sum("\t" in line for line in sample) >= 0.9 * len(sample)
    return widths.most_common(1)[0][0] if is_table and widths else 1


def split_lines(text: str) -> Texts:
    require_entry_count(text.rstrip().count("\n") + 1)
    if "\n" not in text and "\r" in text.rstrip():
        raise InputError("its lines end in CR alone; save it with LF or CRLF line ends")
    # Not `splitlines`: U+2028, U+0085 and form feed are text.
    lines = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")
    if not lines[-1]:
        lines.pop()
    require_segment_lengths(lines, limits.MAX_OUTPUT_CHARACTERS)
    return tuple(lines)
