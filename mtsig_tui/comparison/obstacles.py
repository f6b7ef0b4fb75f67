"""Ways in which a candidate could look good by not answering the hard entries."""

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.comparison.input_notices import COLLAPSED, error_marks, value_gaps
from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.comparison.text_notices import MISALIGNED
from mtsig_tui.phrases import counted
from mtsig_tui.runs.pairing import Pairing


def obstacles(pairing: Pairing, measurements: Measurements) -> tuple[str, ...]:
    """Each goes by which entries, not how many. The baseline is the first system."""
    baseline, candidate = pairing.systems

    def only_in_candidate(marks: NDArray[np.bool_]) -> int:
        return int((marks[candidate].any(axis=0) & ~marks[baseline].any(axis=0)).sum())

    found = []
    if lacking := set.intersection(*(set(pairing.unshared[run]) for run in baseline)):
        found.append(f"The candidate lacks {counted(len(lacking), 'entry')} that the baseline has.")
    if pairing.mismatched:
        found.append(f"The reference differs on {counted(len(pairing.mismatched), 'entry')}.")
    if errored := only_in_candidate(error_marks(pairing)):
        found.append(
            f"The candidate errored on {counted(errored, 'entry')} on which the baseline did not."
        )
    found += [
        f"The candidate lacks {counted(lost, 'value')} of {name} that the baseline has."
        for name in measurements.samples
        if (lost := only_in_candidate(value_gaps(pairing, name)))
    ]
    if any(notice.code == MISALIGNED for notice in measurements.notices):
        found.append("Some outputs do not line up with their references.")
    if any(notice.code == COLLAPSED for notice in measurements.notices):
        found.append("A repeat has collapsed, so the interval is too wide to show a drop.")
    return tuple(found)
