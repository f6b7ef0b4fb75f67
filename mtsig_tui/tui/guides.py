"""What the help says about how to read each screen."""

from mtsig_tui.report.wording import MARKER_LEGEND
from mtsig_tui.tui import text

EMPTY_FOLDER = (
    text.styled("There are no runs in this folder.", "bold"),
    "",
    "mtsig looks here and in the folders below for text files with one translation on each line, "
    "for tables such as CSV and JSON Lines, for harness reports and for translators' files.",
    "",
    "Press ctrl+o to open another folder.",
)
RUNS = {
    "Runs": "A run is one system's translations of one test set. The list groups runs by test "
    "set, and only runs on the same test set can be compared.",
    "Picks": "The first run that you pick is A and the second is B. The gap Δ is always A − B. "
    "If you pick three or more, they are ranked.",
    "Baseline": "Once you pin a baseline, every row shows its gap to it, and the side pane gives "
    f"the verdict ({MARKER_LEGEND}). New runs are tested as they arrive.",
    "150 of 998": "This run has only some of the test set's entries, so it gets no verdict "
    "unless you open it.",
    "Pooling": "Runs that differ only in their training seed can be pooled as one system, whose "
    "score is their mean. Checkpoints can be pooled into a curve.",
    "Text files": "A text file becomes a run once another file is the reference. Press i on a "
    "file to say what it is. mtsig remembers your answers for this folder.",
}
PAIR = {
    "Δ": "The gap: A's score minus B's score on the whole test set.",
    "CI": "The confidence interval of the gap. If it includes zero (┊), the gap could go either "
    "way on another test set of the same kind.",
    "p": "The p-value: how often chance alone gives a gap this large. A gap is significant if p "
    f"is under α ({MARKER_LEGEND}). No p-value is corrected for the number of tests.",
    "● ○": "A solid dot marks a significant gap. A hollow dot marks a gap that is not "
    "significant, which does not mean that the systems are equal.",
    "~": "This number is provisional, because the bootstrap is still running.",
    "Histogram": "The gap on each resample of the test set. The coloured part is the interval.",
    "Slices": "The same test on each part of the test set. Among many slices, some will be "
    "significant by chance.",
    "Entries": "Each entry (segment) with its own score under A and under B. Adds is how much Δ "
    "would fall without the entry. Words that only one output has are underlined.",
    "Why": "Broken outputs, and the words and phrases that one system gets right more often. "
    "These describe the gap, and do not test it.",
}
RANKING = {
    "Rank": "The places that a run could hold, given which gaps are significant.",
    "Clusters": "Each run significantly beats all the runs below the next dotted line.",
    "Intervals": "The confidence interval of each run's score. Two can overlap although the gap "
    "is significant, because the test compares the runs entry by entry.",
    "Matrix": "Each row's run against the run with the column's number: + better, − worse, · not "
    "significant, = identical. No p-value is corrected for the number of tests.",
}
TABLE = {
    "▲ ▼": "This system is significantly better, or worse, than the baseline. No p-value is "
    "corrected for the number of tests. The best score on each test set is bold.",
    "†": "This score could not be tested against the baseline. Press w for the reason.",
    "Average": "The mean over the test sets, which has its own test. It says nothing about other "
    "languages.",
    "–": "This system has no run on this test set, and so it has no average.",
    "Plot": "The gap of the highlighted system (A) to the baseline (B), with its interval.",
}
CURVE = {
    "● ◆": "Each dot is the score of one checkpoint. The diamond is the best checkpoint.",
    "░ ╌": "The band shows the confidence intervals of the scores. The line is the baseline.",
    "Δ from best": "The checkpoint's score minus the best one's. A checkpoint without a star is "
    "not significantly worse than the best.",
    "New steps": "The curve takes in each new checkpoint as soon as its file is whole.",
}
RATING = {
    "1 and 2": "Two systems' translations, in a random order for each entry. Words that only one "
    "of them has are underlined.",
    "No tally": "The verdict comes only at the end, because stopping when a tally looks good "
    "would give too many false results.",
    "Saving": "Every answer is saved at once. You can stop at any time, and go on later from "
    "Ratings in the list of runs.",
}
FILE_SCREEN = {
    "The whole file": "A file can be a system's outputs, or it can serve all the runs, as the "
    "reference does.",
    "Columns": "Press enter on a column to give it a role. The lower pane shows the effect. A "
    "column's role holds for every file in the folder.",
    "Cut into segments": "Choose this if each line of the outputs is a whole document. mtsig "
    "then cuts the outputs to match the reference's lines.",
}
ONE_RUN = {
    "CI": "The confidence interval: how far the score could move on another test set of this kind.",
    "Entries": "Each entry (segment) with its own score, the worst first.",
    "Fault": "This output is broken and not just poor. It may be blank, copied or repetitive.",
}
