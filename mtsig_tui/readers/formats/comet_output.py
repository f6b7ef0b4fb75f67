"""What `comet-score` prints: a line for each segment of each file that it scored."""

import re
from collections import defaultdict

from mtsig_tui.errors import InputError, naming
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.segments import keyed, score_run
from mtsig_tui.readers.tables.numbers import number_in
from mtsig_tui.runs.model import COMET_SCORE

_SEGMENT = re.compile(r"(.*)\tSegment ([0-9]{1,9})\tscore: (\S+)\s*")


def accepts(content: Content) -> bool:
    return any(_SEGMENT.fullmatch(line) for line in content.head if "\t" in line)


def read(content: Content) -> RunsByKey:
    by_file: dict[str, list[float]] = defaultdict(list)
    for number, line in enumerate(content.lines(), start=1):
        if found := _SEGMENT.fullmatch(line):
            file, segment, score = found.groups()
            with naming(f"line {number}"):
                if int(segment) != len(by_file[file]):
                    raise InputError(f"expected segment {len(by_file[file]):,} of {file}")
                by_file[file].append(number_in(score))
    names = {
        file: file.removesuffix(".txt") if len(by_file) > 1 else content.stem for file in by_file
    }
    return keyed(
        {file: score_run(names[file], COMET_SCORE, scores) for file, scores in by_file.items()}
    )
