"""The tests themselves, against slow and obvious versions, enumeration and simulation."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import CHRF

from mtsig_tui import corpus_chrf, exact_match_rate, paired_bootstrap
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.stats import inference
from mtsig_tui.stats.inference import detectable_delta
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.resampling import SegmentStats, bootstrap, random_rows
from support.builders import METHODS, column, entries


def hits(flags):
    return [{"id": n, "exact_match": bool(flag)} for n, flag in enumerate(flags)]


def mean_deltas(a, b, seed):
    sample = SegmentStats(np.stack([a, b])[..., None], lambda sums: sums[..., 0] / len(a))
    scores = np.empty((2, 1000))
    finish(bootstrap([sample], [scores], seed))
    return inference.scored_deltas(scores[0] - scores[1])


def test_every_bootstrap_method_against_rescoring_with_sacrebleu():
    a, b, count = entries(0.25, 1, 12), entries(0.3, 2, 12), 99
    chrf = CHRF(word_order=2)

    def delta(rows):
        picked = [[run[row] for row in rows] for run in (a, b)]
        x, y = (chrf.corpus_score(column(p, "predicted"), [column(p, "expected")]) for p in picked)
        return x.score - y.score

    gap = delta(range(12))
    deltas = np.array(list(map(delta, np.random.default_rng(7).integers(0, 12, size=(count, 12)))))
    contrary = sum(deltas * gap <= 0)
    expected = {
        "bootstrap": 2 * (contrary + 1) / (count + 1),
        "koehn": contrary / count,
        "sacrebleu": (1 + sum(abs(deltas) - abs(deltas).mean() > abs(gap))) / (count + 1),
    }
    assert 0 < contrary < 45
    for method, p_value in expected.items():
        result = paired_bootstrap(a, b, corpus_chrf, count, seed=7, method=method)
        assert (result.delta, result.p_value) == pytest.approx((gap, p_value))
        assert (result.ci_lower, result.ci_upper) == pytest.approx(np.sort(deltas)[[1, -2]])


def test_randomisation_against_exact_enumeration():
    a, b = entries(0.1, 1, 7), entries(0.35, 2, 7)
    gaps = [
        corpus_chrf([(a, b)[s][n] for n, s in enumerate(swaps)])
        - corpus_chrf([(b, a)[s][n] for n, s in enumerate(swaps)])
        for swaps in itertools.product((0, 1), repeat=7)
    ]
    exact = np.mean(np.abs(gaps) >= abs(gaps[0]) - 1e-9)
    assert 0.01 < exact < 0.9
    found = paired_bootstrap(a, b, corpus_chrf, method="ar").p_value
    assert found == pytest.approx(exact, abs=4 * math.sqrt(exact * (1 - exact) / 10_000))


@pytest.mark.parametrize("n_units", [1, 7, 1001, 40_000])
@pytest.mark.parametrize("swaps", [False, True])
def test_batches_are_one_stream(n_units, swaps):
    high, count = 2 if swaps else n_units, 40 if n_units > 2000 else 1100
    expected = np.random.default_rng(3).integers(0, high, size=(count, n_units))
    assert (np.concatenate(list(random_rows(high, n_units, count, 3))) == expected).all()


@pytest.mark.parametrize("seed", [0, 12345])
def test_the_seed_decides(seed):
    a, b = entries(0.25, 1), entries(0.3, 2)
    first, again, other = (paired_bootstrap(a, b, corpus_chrf, seed=s) for s in (seed, seed, 1))
    assert first == again
    assert first.ci_lower != other.ci_lower


@pytest.mark.parametrize("method", METHODS)
def test_identical_runs_give_p_one(method):
    result = paired_bootstrap(entries(0.3), entries(0.3), corpus_chrf, method=method)
    assert (result.p_value, result.significant, result.winner) == (1, False, None)


@pytest.mark.parametrize(
    ("method", "least"), list(zip(METHODS, (2 / 1001, 0, 1 / 1001, 1 / 10_001), strict=True))
)
def test_all_hits_against_all_misses_gives_the_least_p(method, least):
    result = paired_bootstrap(hits([1] * 40), hits([0] * 40), exact_match_rate, method=method)
    assert (result.p_value, result.winner, result.delta) == (least, "A", 1)


@pytest.mark.parametrize("method", METHODS)
def test_swapping_the_runs_mirrors_the_result(method):
    a, b = entries(0.2, 1), entries(0.35, 2)
    one, other = (paired_bootstrap(*runs, corpus_chrf, method=method) for runs in ((a, b), (b, a)))
    assert (one.winner, other.winner) == ("A", "B")
    assert (one.p_value, one.delta, one.ci_lower) == (other.p_value, -other.delta, -other.ci_upper)


@given(
    st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=40),
    st.integers(200, 400),
    st.sampled_from([0.01, 0.05, 0.1]),
)
def test_a_star_and_an_interval_that_excludes_zero_agree(flags, count, alpha):
    a, b = map(hits, zip(*flags, strict=True))
    result = paired_bootstrap(a, b, exact_match_rate, count, alpha)
    assert result.significant == (result.ci_lower > 0 or result.ci_upper < 0)


def test_the_default_interval_runs_from_the_25th_value_to_the_25th_last():
    assert inference.percentile_interval(np.arange(1.0, 1001), 0.05) == (25, 976)


def test_false_alarms_under_a_true_null():
    random, trials, alarms = np.random.default_rng(0), 1000, dict.fromkeys(METHODS[:2], 0)
    for seed in range(trials):
        a, b = random.normal(size=(2, 92))
        deltas = mean_deltas(a, b, seed)
        for method in alarms:
            p_value = inference.bootstrap_p_value(a.mean() - b.mean(), deltas, Method(method))
            alarms[method] += p_value < 0.05
    assert 0.035 < alarms["bootstrap"] / trials < 0.075
    assert 0.08 < alarms["koehn"] / trials < 0.13


def test_a_gap_of_the_detectable_size_is_found_four_times_in_five():
    random, trials, found = np.random.default_rng(1), 600, 0
    for seed in range(trials):
        gap = detectable_delta(mean_deltas(*random.normal(size=(2, 200)), seed).std(), 0.05)
        a, b = random.normal([[gap], [0]], size=(2, 200))
        deltas = mean_deltas(a, b, seed)
        found += inference.bootstrap_p_value(a.mean() - b.mean(), deltas, Method.BOOTSTRAP) < 0.05
    assert found / trials == pytest.approx(0.8, abs=0.05)
