"""The app's own advice: what to do next, and how to read each screen."""

from collections.abc import Sequence

from textual.content import Content

from mtsig_tui.present.wording import MARKER_LEGEND
from mtsig_tui.tui import text

EMPTY_FOLDER = (
    text.styled("There are no runs in this folder.", "bold"),
    "",
    "mtsig reads harness reports and run logs, WMT folders, text files, and tables "
    "(CSV, TSV, JSON Lines), here and in the folders below.",
    "",
    text.key_hints(("o", "opens another folder")),
    text.key_hints(("mtsig --demo", "opens an example")),
)

RUNS = {
    "Test sets": "Runs are grouped by their ids and references. Only runs of one group compare.",
    "Picks": "The first is A and the second B; Δ is always A − B. Three or more are ranked.",
    "Scores": "Recomputed from the text, in the background. … is still to come; – is none.",
    "Text files": "They become runs once one of them is marked as the reference.",
}

PAIR = {
    "Δ": "A − B on the whole test set.",
    "CI": "The range of Δ across resamples of the test set, less the extreme α of them. If it "
    "spans zero (┊), the gap could go either way on other data of this kind.",
    "p": "How readily chance alone gives such a gap. Significant means p < α. Each p stands "
    "alone: none is corrected for the number of tests.",
    "* **": f"{MARKER_LEGEND}; only on significant results.",
    "● ○": "A solid dot is significant, a hollow one is not. Not significant does not mean equal.",
    "~": "A provisional number, from the resamples so far.",
    "Histogram": "Δ on every resample. The coloured part is the interval.",
    "Each run": "Their own intervals can overlap though the gap is real: the test is paired.",
    "Slices": "The same test within each part of the test set. Among many slices, some star by "
    "chance; those under 10 entries are unreliable.",
    "Entries": "A and B are the entry's own scores. Without is how Δ would change if the entry "
    "were dropped. Underlined words are in one output but not the other.",
}

RANKING = {
    "Rank": "The places that the run could hold: below every run that significantly beats it, "
    "and above every run that it significantly beats.",
    "Clusters": "Each run significantly beats all the runs below the next line.",
    "Intervals": "Each run's own, on an axis that spans the rows in view. They can overlap though "
    "a gap is real: the matrix has the paired tests.",
    "Matrix": "The row against the column with that number: + better, − worse, · not "
    "significant, = identical. No p-value is corrected for the number of tests.",
    "Baseline": "Shows each run's Δ from the chosen one, in place of its rank.",
}


def next_step(picked: Sequence[str]) -> Content:
    """For the Runs screen, given the labels of the picks."""
    if not picked:
        return text.styled("Pick two runs to test their gap, or more to rank them.", text.MUTED)
    if len(picked) > 2:
        ready = text.styled(f"{len(picked)} runs picked", f"bold {text.GOOD}")
        return text.joined(ready, text.key_hints(("enter", "ranks them")), separator="  ")
    sides = [
        text.side_label(side, text.elided(name, 24))
        for side, name in zip("AB", picked, strict=False)
    ]
    step = ("enter", "compares") if len(picked) == 2 else ("space", "picks B")
    return text.joined(*sides, text.key_hints(step), separator="  ")
