"""Resampling by halves, against an exact enumeration and the slow, obvious way."""

import itertools
import pickle
import tracemalloc
from statistics import fmean

import numpy as np
import pytest
from sacrebleu import CHRF

from mtsig_tui import bootstrap_ci, compare, compare_table, corpus_chrf, paired_bootstrap
from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.data.model import Entries, Run
from mtsig_tui.data.plan import Plan
from mtsig_tui.data.scores import ScoreColumn
from mtsig_tui.data.values import line_numbers
from mtsig_tui.options.settings import Settings
from mtsig_tui.stats.inference import BootstrapDistribution
from support.builders import column, entries

SEED, DRAWS = 3, 199
FIXED = {"seed": SEED, "n_bootstrap": DRAWS}


def by_halves(score, units):
    """`units` are lists of entries. A half with nothing in it has no score."""
    rows = np.random.default_rng(SEED).integers(0, 2, size=(DRAWS, len(units)))
    halves = ([e for unit in itertools.compress(units, row) for e in unit * 2] for row in rows)
    return np.array([score(half) if half else np.nan for half in halves])


def by_bootstrap(score, units):
    rows = np.random.default_rng(SEED).integers(0, len(units), size=(DRAWS, len(units)))
    return np.array([score([entry for unit in row for entry in units[unit]]) for row in rows])


def singly(values):
    return [[value] for value in values]


def expected(delta, deltas):
    """At α = 0.05 and 199 resamples, k is 4."""
    deltas = np.nan_to_num(deltas).round(9)
    p_value = min(1, 2 * (sum(deltas * delta <= 0) + 1) / (DRAWS + 1))
    return pytest.approx([p_value, *np.sort(deltas)[[3, -4]]])


def found(result):
    return [result.p_value, result.ci_lower, result.ci_upper]


@pytest.mark.parametrize("size", [2, 4, 6, 9, 12])
def test_a_mean_gets_the_p_of_the_exact_randomisation_test(size):
    gaps = np.random.default_rng(size).normal(0.7, 1, size)
    flipped = np.array(list(itertools.product((1, -1), repeat=size))) @ gaps
    exact = np.mean(np.abs(flipped) >= abs(gaps.sum()) - 1e-12)
    result = compare({"a": gaps, "b": np.zeros(size)}, n_bootstrap=200_000).test("a", "b")
    assert result.p_value == pytest.approx(exact, abs=4 * np.sqrt(2 * exact / 200_000) + 1e-5)
    assert result.significant == (not result.ci_lower <= 0 <= result.ci_upper)


@pytest.mark.parametrize("size", [3, 14])
def test_chrf_against_rescoring_each_half_with_sacrebleu(size):
    def score(rows):
        return (
            CHRF(word_order=2)
            .corpus_score(column(rows, "predicted"), [column(rows, "expected")])
            .score
        )

    a, b = entries(0.1, 1, size), entries(0.4, 2, size)
    own_a, own_b = by_halves(score, singly(a)), by_halves(score, singly(b))
    wanted = expected(score(a) - score(b), own_a - own_b)
    assert found(paired_bootstrap(a, b, corpus_chrf, **FIXED)) == wanted
    assert found(paired_bootstrap(a, b, score, **FIXED)) == wanted
    texts = {"a": column(a, "predicted"), "b": column(b, "predicted")}
    assert found(compare(texts, column(a, "expected"), **FIXED).test("a", "b")) == wanted
    if size > 10:
        for metric in (corpus_chrf, score):
            interval = bootstrap_ci(a, metric, **FIXED)
            assert [interval.ci_lower, interval.ci_upper] == pytest.approx(np.sort(own_a)[[3, -4]])


@pytest.mark.parametrize(
    ("in_documents", "differing", "halves"),
    [(False, 49, True), (False, 50, False), (True, 99, True), (True, 100, False)],
)
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_halves_are_for_pairs_that_differ_on_few_units(in_documents, differing, halves, direction):
    size = 2 if in_documents else 1
    b = np.random.default_rng(0).normal(50, 5, (120, size))
    a = b.copy()
    a[:differing] += np.random.default_rng(1).normal(0.5, 1, (differing, size))
    documents = np.repeat(np.arange(120), size) if in_documents else None
    # A third system, far from both, must not change how they are resampled.
    result = compare(
        {"a": a.ravel(), "far": b.ravel() + 1, "b": b.ravel()},
        documents=documents,
        resample_by="auto" if in_documents else "entry",
        **{f"{direction}_is_better": ["score"]},
        **FIXED,
    )
    draw = by_halves if halves else by_bootstrap
    test = result.test("a", "b")
    assert found(test) == expected((a - b).mean(), draw(fmean, (a - b).tolist()))
    assert test.winner == {"higher": "A", "lower": "B"}[direction]
    document = result.to_dict()
    assert [own["score"]["halves"] for own in document["test_details"].values()] == [0, halves, 0]
    assert ("Hartigan" in result.to_markdown()) == halves
    own = document["confidence_intervals"]["a"]["score"]
    assert own["ci_lower"] == pytest.approx(np.sort(by_bootstrap(fmean, a.tolist()))[3])

    rows = [
        [
            {"value": x, "doc_id": n // 2 if in_documents else None}
            for n, x in enumerate(run.ravel())
        ]
        for run in (a, b)
    ]
    alone = paired_bootstrap(*rows, lambda some: fmean(column(some, "value")), **FIXED)
    assert found(alone) == pytest.approx(found(test))


def test_four_differing_entries_earn_no_star():
    b = np.zeros(998)
    a = np.where(np.arange(998) < 4, 1.0, 0.0)
    assert not compare({"a": a, "b": b}, resample_by="entry").test("a", "b").significant
    assert (
        compare({"a": a, "b": b}, method="bootstrap", resample_by="entry")
        .test("a", "b")
        .significant
    )


def test_an_average_resamples_each_set_by_its_own_rule():
    random = np.random.default_rng(0)
    small, large = random.normal(size=(3, 12)), random.normal(size=(3, 60))
    sets = {
        name: {"systems": dict(zip("abc", values, strict=True))}
        for name, values in (("small", small), ("large", large))
    }
    table = compare_table(sets, baseline="c", **FIXED)
    gaps = small[0] - small[2], large[0] - large[2]
    draws = np.nan_to_num(by_halves(fmean, singly(gaps[0]))) + by_bootstrap(fmean, singly(gaps[1]))
    assert found(table.test("a", "c")) == expected(sum(map(fmean, gaps)), draws / 2)
    own = by_halves(fmean, singly(small[1])) + by_bootstrap(fmean, singly(large[1]))
    interval = table.to_dict()["average"]["confidence_intervals"]["b"]["score"]
    assert interval["ci_upper"] == pytest.approx(np.sort(own / 2)[-4])
    assert "score on small." in table.to_markdown()


def test_no_power_is_claimed_where_no_star_is_possible():
    result = compare({"a": [1.0, 5.0, 3.0, 9.0], "b": [0.0] * 4})
    assert "On 4 entries, no gap at all can be detected" in repr(result)


def test_the_app_keeps_halves_and_resamples_apart_in_its_memory():
    values = np.random.default_rng(0).normal(size=(2, 20))
    runs = [
        Run(n, n, Entries(line_numbers(20), scores={"x": ScoreColumn(v)}))
        for n, v in zip("ab", values, strict=True)
    ]
    remembering = Experiment(Plan.of_runs(runs), Workspace.create(memory=True))
    afresh = Experiment(Plan.of_runs(runs), Workspace())
    assert finish(remembering.test(Settings())) == finish(afresh.test(Settings()))


def test_the_deltas_of_many_pairs_are_not_all_kept():
    n_runs, n_halves = 60, 5000
    scores = np.random.default_rng(0).random((n_runs, n_halves))
    pairs = list(itertools.combinations(range(n_runs), 2))
    whole = BootstrapDistribution(scores.mean(axis=1), scores)
    tracemalloc.start()
    halved = whole.with_halves(dict(enumerate(2 * scores)), [], pairs)
    mean = halved.of_runs(list(reversed(range(n_runs)))) / 4
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(pairs) * scores[0].nbytes / 4
    assert pickle.loads(pickle.dumps(mean)).deltas(0, 1) == pytest.approx(
        (scores[-1] - scores[-2]) / 2
    )
