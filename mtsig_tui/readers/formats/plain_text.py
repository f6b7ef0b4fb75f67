"""One segment a line. Any file that no other format accepts is taken for this."""

from mtsig_tui.errors import InputError
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.runs.model import Entries, Run, Texts, require_entry_count, require_segment_lengths
from mtsig_tui.runs.values import line_numbers


class NeedsReferenceError(InputError):
    """Plain text cannot be scored until the user says which file is the reference."""


def accepts(content: Content) -> bool:
    return True


def read(content: Content) -> RunsByKey:
    # In `out.baseline` and `out.tuned` the extension is the name.
    name = content.stem if content.suffix == ".txt" else content.path.name
    lines = split_lines(content.text)
    return {None: Run(name, name, Entries(line_numbers(len(lines)), lines), spare_lines=0)}


def split_lines(text: str) -> Texts:
    require_entry_count(text.rstrip().count("\n") + 1)
    if "\n" not in text and "\r" in text.rstrip():
        raise InputError("its lines end in CR alone; save it with LF or CRLF line ends")
    # Not `splitlines`: U+2028, U+0085 and form feed are text.
    lines = text.replace("\r\n", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    require_segment_lengths(lines)
    return tuple(lines)
