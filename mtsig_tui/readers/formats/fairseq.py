"""The log of `fairseq-generate`: tagged lines, sorted by length, among other messages."""

import re
from collections import defaultdict

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import listed
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.segments import Segment, in_order, run_of

_TAGGED = re.compile(r"([STHD])-([0-9]+)(?:\t(.*))?", re.DOTALL)
_HYPOTHESIS = re.compile(r"H-(?<![^\n]H-)[0-9]+\t-?(?:[0-9.]|inf|nan)")  # At a line's start.


def accepts(content: Content) -> bool:
    return bool(_HYPOTHESIS.search(content.text, 0, 2**18))


def read(content: Content) -> RunsByKey:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for line in content.lines():
        if tagged := _TAGGED.fullmatch(line):
            tag, entry_id, text = tagged.groups("")
            # A hypothesis follows its score. Of an n-best list, the first is the best.
            found[entry_id].setdefault(tag, text.partition("\t")[2] if tag in "HD" else text)
    if lacking := [entry_id for entry_id, texts in found.items() if texts.keys().isdisjoint("HD")]:
        raise InputError(f"it has no hypothesis for {listed(lacking)}; the log may be cut short")
    segments = (
        Segment(entry_id, texts.get("D", texts.get("H")), (texts.get("T", ""),), texts.get("S", ""))
        for entry_id, texts in found.items()
    )
    name = content.folder if content.stem.startswith("generate-") else content.stem
    return {None: run_of(name, in_order(segments))}
