"""Google's `*.avg_seg_scores.tsv`: negated MQM scores, with spaces and tabs mixed."""

from collections import defaultdict
from dataclasses import replace

from mtsig_tui.errors import InputError, naming
from mtsig_tui.phrases import quoted
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.segments import Segment, run_of
from mtsig_tui.readers.tables.numbers import number_in
from mtsig_tui.readers.tables.sheet import HEADER_SEARCH_ROWS
from mtsig_tui.runs.model import is_blank

MQM = "mqm"
_HEADER = ["system", "mqm_avg_score", "seg_id"]


def accepts(content: Content) -> bool:
    lines = content.head[:HEADER_SEARCH_ROWS]
    return any(line.lower().split() == _HEADER for line in lines if "_" in line)


def read(content: Content) -> RunsByKey:
    by_system, has_started = defaultdict(list), False
    for number, line in enumerate(content.lines(), start=1):
        if has_started and not is_blank(line):
            with naming(f"line {number}"):
                if len(cells := line.strip().rsplit(maxsplit=2)) != 3:
                    raise InputError(f"expected a system, a score and an id, not {quoted(line)}")
                by_system[cells[0]].append(Segment(cells[2], scores={MQM: number_in(cells[1])}))
        has_started |= line.lower().split() == _HEADER
    runs = {system: run_of(system, segments) for system, segments in by_system.items()}
    return {
        system: replace(run, directions={MQM: "higher"}, is_score_file=True)
        for system, run in runs.items()
        if run.entries.scores
    }
