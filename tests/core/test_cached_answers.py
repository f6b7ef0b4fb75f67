"""Whatever one thing changes, a warm cache gives what no cache gives."""

import pytest

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.data.plan import Plan
from mtsig_tui.io.load import load_runs
from mtsig_tui.io.reader import Reader
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import replace
from support.builders import changed, entries, with_values, write_report

COUNT = 24
EXTRA = entries(0.3, 2)[0]["predicted"]  # The first entry's second reference.
A, B = (
    changed(
        with_values(entries(noise, seed, COUNT, in_documents=True), values),
        {0},
        extra_references=[EXTRA],
    )
    for noise, seed, values in ((0.2, 1, [1, 2, 6] * 8), (0.3, 2, [0, 3, 4, 7] * 6))
)
# Randomisation draws its trials, and the bootstrap's resamples too, for the intervals.
SETTINGS = Settings(
    method="ar",
    n_bootstrap=100,
    n_trials=200,
    resample_by="doc",
    metrics=("chrf++", "bleu", "exact", "judge.score"),
)


def in_both(positions, **changes):
    return changed(A, positions, **changes), changed(B, positions, **changes)


def with_a_word_moved(rows, key):
    """The same text in all, cut into entries at another place."""
    first, second, *rest = rows
    kept, space, word = first[key].rpartition(" ")
    return [{**first, key: kept}, {**second, key: space + word + second[key]}, *rest]


def with_a_reference_moved(rows):
    """The same references in the same order."""
    rows = changed(rows, {1}, expected=EXTRA, extra_references=[rows[1]["expected"]])
    return changed(rows, {0}, extra_references=[])


INPUTS = {
    "a reference": in_both({3}, expected=A[3]["expected"][::-1]),
    "the cut between references": [with_a_word_moved(rows, "expected") for rows in (A, B)],
    "a second reference": in_both({0}, extra_references=["Nebel"]),
    "the entry that a reference belongs to": [with_a_reference_moved(rows) for rows in (A, B)],
    "the first output": (changed(A, {0}, predicted=A[0]["predicted"][::-1]), B),
    "the last output": (A, changed(B, {COUNT - 1}, predicted=B[-1]["predicted"][::-1])),
    "the cut between outputs": (A, with_a_word_moved(B, "predicted")),
    "an error": (changed(A, range(4), error="timeout"), B),
    "an exact-match flag": (changed(A, range(4), exact_match=True), B),
    "a stored score": (A, changed(B, {5}, plugin_metrics={"judge": {"score": 40}})),
    "a document": in_both({0}, doc_id="doc3"),
    "an id": in_both({20}, id=0),
    "the entries": (A[1:], B[1:]),
    "the order of the runs": (B, A),
    "a third run": (A, B, with_values(entries(0.25, 3, COUNT), [3] * COUNT)),
}
FLAGS = {
    "seed": 1,
    "n_bootstrap": 150,
    "n_trials": 300,
    "alpha": 0.2,
    "method": "koehn",
    "resample_by": "entry",
    "metrics": ("corpus_chrf_plain", "bleu"),
    "tokenize": "char",
    "lowercase": True,
    "by": ("domain",),
}
CHANGES = {name: (runs, SETTINGS) for name, runs in INPUTS.items()} | {
    name: ((A, B), replace(SETTINGS, **{name: value})) for name, value in FLAGS.items()
}


def compare(runs, settings, workspace):
    paths = [write_report(f"run{number}", rows) for number, rows in enumerate(runs)]
    return finish(
        Experiment(Plan.of_runs(load_runs(paths, Reader(ReadOptions()))), workspace).test(settings)
    ).only


def numbers(comparison):
    slices = [numbers(part) for parts in comparison.slices.values() for part in parts.values()]
    return comparison.scores, [(r.intervals, r.tests) for r in comparison.results], slices


@pytest.mark.parametrize("change", CHANGES)
def test_a_cache_never_changes_an_answer(change):
    warm = Workspace.create(memory=True, disk=True)
    before = compare((A, B), SETTINGS, warm)
    uncached = compare(*CHANGES[change], Workspace())
    assert numbers(uncached) != numbers(before)
    assert compare(*CHANGES[change], Workspace(memory=warm.memory)) == uncached
    assert compare(*CHANGES[change], Workspace(disk=warm.disk)) == uncached
