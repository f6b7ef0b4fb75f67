"""mt-metrics-eval's `.seg.score`: `SYSTEM SCORE`, a block a system, and higher always better."""

import math
import re
from collections import defaultdict
from dataclasses import replace

from mtsig_tui.errors import InputError, naming
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.readers.content import Content, RunsByKey, require_line_count
from mtsig_tui.readers.segments import score_run
from mtsig_tui.readers.tables.entries import STANDARD_NAMES
from mtsig_tui.readers.tables.numbers import is_number, number_in
from mtsig_tui.runs.model import is_blank

_SUFFIX = ".seg.score"


def accepts(content: Content) -> bool:
    if content.name.endswith(_SUFFIX):
        return True
    rows = [line.split(maxsplit=2) for line in content.head]
    is_scored = len(rows) > 3 and all(len(row) == 2 and is_number(row[1]) for row in rows)
    return is_scored and not is_number(rows[0][0]) and rows[0][0] == rows[1][0] == rows[2][0]


def read(content: Content) -> RunsByKey:
    require_line_count(content.text)
    by_system: dict[str, list[float]] = defaultdict(list)
    for number, line in enumerate(content.lines(), start=1):
        if not is_blank(line):
            with naming(f"line {number}"):
                if len(cells := line.strip().rsplit(maxsplit=1)) != 2:
                    raise InputError(f"expected a system and a score, not {quoted(line)}")
                by_system[cells[0]].append(number_in(cells[1]))
    if len(sizes := {len(scores): system for system, scores in by_system.items()}) != 1:
        found = listed(f"{system} has {size:,}" for size, system in sizes.items()) or "it is empty"
        raise InputError(f"each system must have a line for every segment, but {found}")
    test_set, metric = _named_in(content)
    return {
        system: replace(
            score_run(system, metric, scores, "higher"),
            test_set=test_set,
            declares_test_set=bool(test_set),
        )
        for system, scores in by_system.items()
        if not all(map(math.isnan, scores))  # It was not rated.
    }


def _named_in(content: Content) -> tuple[str, str]:
    """`human-scores/PAIR.NAME.seg.score`, or `metric-scores/PAIR/METRIC-REF.seg.score`."""
    if not content.name.endswith(_SUFFIX):
        return "", "score"
    stem = content.name.removesuffix(_SUFFIX)
    if human := re.fullmatch(r"([a-z]{2,3}-[a-z]{2,3}(?:_\w+)?)\.(.+)", stem):
        return human[1], human[2].lower()
    is_in_layout = content.file.path.parent.parent.name == "metric-scores"
    # A reference may have any name, so outside the layout only a likely one is taken for one.
    references = r"-[^-]+$" if is_in_layout else r"-(?:[^-]*ref[^-]*|src|all)$"
    metric = re.sub(references, "", stem).lower() or "score"
    return content.folder * is_in_layout, STANDARD_NAMES.get(metric, metric)
