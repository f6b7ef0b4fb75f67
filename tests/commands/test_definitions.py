"""The JSON's numbers against the manual's definitions, worked out the slow way on stored scores."""

import itertools
import math

import numpy as np
import pytest

from support.builders import METHODS, entries, with_values, write_report

SEED, RESAMPLES, TRIALS = 7, 199, 300
DRAWS = ["--method", "bootstrap", "--seed", SEED, "--n-bootstrap", RESAMPLES, "--n-trials", TRIALS]
NAME = "judge.score"
SIGNS = {"higher": 1, "lower": -1}


def made_up(*means, count=40):
    noise = np.random.default_rng(0).normal(size=(len(means), count))
    return 50 + np.array(means)[:, None] + noise


@pytest.fixture
def compare(cli):
    def compare(values, *flags, direction="higher", documents=None):
        paths = []
        for number, own in enumerate(values):
            rows = with_values(entries(0.2, number, len(own)), own.tolist())
            if documents:
                rows = [{**row, "doc_id": doc} for row, doc in zip(rows, documents, strict=True)]
            paths.append(write_report(f"run{number}", rows))
        return cli.json(*paths, "--metric", NAME, f"--{direction}-is-better", NAME, *DRAWS, *flags)

    return compare


def units_of(documents):
    """Each document's entries, in order of first appearance."""
    return [np.flatnonzero(np.array(documents) == name) for name in dict.fromkeys(documents)]


def resampled_means(values, units):
    rows = np.random.default_rng(SEED).integers(0, len(units), size=(RESAMPLES, len(units)))
    return np.array([values[np.concatenate([units[n] for n in row])].mean() for row in rows])


def randomised_p(gaps, units):
    swaps = np.random.default_rng(SEED).integers(0, 2, size=(TRIALS, len(units)))
    swapped = (1 - 2 * swaps) @ [gaps[unit].sum() for unit in units]
    return (1 + sum(abs(swapped) >= abs(gaps.sum()) - 1e-9)) / (TRIALS + 1)


def p_value(method, gaps, units):
    if method == "ar":
        return randomised_p(gaps, units)
    deltas = resampled_means(gaps, units)
    contrary = sum(deltas * gaps.mean() <= 0)
    beyond = sum(abs(deltas) - abs(deltas).mean() > abs(gaps.mean()))
    return {
        "bootstrap": min(1, 2 * (contrary + 1) / (RESAMPLES + 1)),
        "koehn": contrary / RESAMPLES,
        "sacrebleu": (1 + beyond) / (RESAMPLES + 1),
    }[method]


def interval(values, units):
    """At α = 0.05 and 199 resamples, k = 5 gives α itself, so k is 4."""
    return pytest.approx(np.sort(resampled_means(values, units))[[3, -4]])


def ends(result):
    return [result["ci_lower"], result["ci_upper"]]


def codes(document):
    return {warning["code"] for warning in document["warnings"]}


@pytest.mark.parametrize("unit", ["entry", "doc"])
@pytest.mark.parametrize("method", METHODS)
def test_the_whole_set_and_each_slice_with_interleaved_documents(compare, method, unit):
    values, documents = made_up(0.1, 0), [f"doc{n * n % 23}" for n in range(40)]
    flags = ["--method", method, "--resample-by", unit, "--by", "domain"]
    whole = compare(values, *flags, documents=documents)
    domains = whole["slices"]["domain"]
    for part, members in (
        (whole, slice(None)),
        (domains["chat"], slice(0, None, 2)),
        (domains["news"], slice(1, None, 2)),
    ):
        a, b = values[:, members]
        units = units_of(documents[members] if unit == "doc" else range(len(a)))
        [result] = part["significance"]
        assert (part["n_entries"], part["scored_units"][NAME]) == (len(a), len(units))
        assert part["n_documents"] == len(set(documents[members]))
        assert result["delta"] == pytest.approx(a.mean() - b.mean())
        assert result["p_value"] == pytest.approx(p_value(method, a - b, units))
        assert ends(result) == interval(a - b, units)
        for run, own in (("run0", a), ("run1", b)):
            assert part["scores"][run][NAME] == pytest.approx(own.mean())
            assert ends(part["confidence_intervals"][run][NAME]) == interval(own, units)


def test_randomisation_reaches_every_pair_of_many_runs(compare):
    values = made_up(*np.linspace(0, 1, 12))
    results = compare(values, "--method", "ar")["significance"]
    units = units_of(range(40))
    assert {pair: result["p_value"] for pair, [result] in results.items()} == pytest.approx(
        {
            f"(run{a}, run{b})": randomised_p(values[a] - values[b], units)
            for a, b in itertools.combinations(range(12), 2)
        }
    )


@pytest.mark.parametrize("direction", SIGNS)
@pytest.mark.parametrize(
    ("erratic", "expected"),
    [
        # Rank range and cluster, best first. An erratic run is level with all but the worst.
        (None, [(1, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, 4)]),
        (0, [(1, 3, 1), (1, 2, 1), (2, 3, 1), (4, 4, 2)]),
        (1, [(1, 2, 1), (1, 3, 1), (2, 3, 1), (4, 4, 2)]),
        (2, [(1, 2, 1), (2, 3, 1), (1, 3, 1), (4, 4, 2)]),
    ],
)
def test_a_cluster_ends_only_where_all_above_beat_all_below(compare, direction, erratic, expected):
    merits = made_up(4, 2, 0, -40)
    if erratic is not None:
        merits[erratic] += [30, -30] * 20
    values = 100 + SIGNS[direction] * merits[[2, 0, 3, 1]]
    ranking = compare(values, direction=direction)["ranking"]
    assert [own["run_id"] for own in ranking] == ["run1", "run3", "run0", "run2"]
    assert [own["score"] for own in ranking] == pytest.approx(values[[1, 3, 0, 2]].mean(axis=1))
    assert [(own["rank_best"], own["rank_worst"], own["cluster"]) for own in ranking] == expected


@pytest.mark.parametrize(("direction", "winners"), [("higher", "AB"), ("lower", "BA")])
def test_each_run_is_a_and_the_baseline_is_b(compare, direction, winners):
    values = made_up(2, 0, -2)
    results = compare(values, "--baseline", "run1", direction=direction)["against_baseline"]
    assert list(results) == ["run0", "run2"]
    for [result], own, winner in zip(results.values(), values[::2], winners, strict=True):
        found = [result[key] for key in ("system_a_score", "system_b_score", "delta")]
        assert found == pytest.approx([own.mean(), values[1].mean(), (own - values[1]).mean()])
        assert ends(result) == interval(own - values[1], units_of(range(40)))
        assert result["winner"] == winner


@pytest.mark.parametrize("direction", SIGNS)
def test_top_entries_against_leaving_each_one_out(compare, direction):
    a, b = values = made_up(0.2, 0)
    found = compare(values, "--top", 3, direction=direction)["top_entries"]
    best_for_b_first = np.argsort(SIGNS[direction] * (a - b))
    expected = [*best_for_b_first[:-4:-1], *best_for_b_first[:3]]
    assert [own["entry_id"] for own in found] == [str(n + 1) for n in expected]
    assert [own["favours"] for own in found] == [*"AAABBB"]
    assert [own["delta_change"] for own in found] == pytest.approx(
        [np.delete(a - b, n).mean() - (a - b).mean() for n in expected]
    )
    for key, seed in (("output_a", 0), ("output_b", 1)):
        rows = entries(0.2, seed, 40)
        assert [own[key] for own in found] == [rows[n]["predicted"] for n in expected]


def test_an_entry_that_a_run_lost_by_less_than_usual_does_not_favour_it(compare):
    found = compare(made_up(20, 0), "--top", 2)["top_entries"]
    assert [own["favours"] for own in found] == ["A", "A"]


@pytest.mark.parametrize(("alpha", "z"), [(0.05, 1.959964), (0.2, 1.281552)])
def test_power(compare, alpha, z):
    a, b = values = made_up(0, 0)
    detectable = (z + 0.841621) * resampled_means(a - b, units_of(range(40))).std()
    for detect, needed in ((0.1, math.ceil(40 * (detectable / 0.1) ** 2)), (50, 10)):
        assert compare(values, "--alpha", alpha, "--detect", detect)["power"][NAME] == {
            "detectable_delta": pytest.approx(detectable),
            "detect": detect,
            "entries_needed": needed,
        }


def test_a_p_value_equal_to_alpha_is_not_significant(compare):
    a, b = values = made_up(0.1, 0)
    p = float(p_value("bootstrap", a - b, units_of(range(40))))
    for alpha, winner in ((p, None), (p + 1e-6, "A" if a.mean() > b.mean() else "B")):
        [result] = compare(values, "--alpha", alpha)["significance"]
        assert (result["significant"], result["winner"]) == (bool(winner), winner)


@pytest.mark.parametrize(
    ("count", "expected"),
    [(9, {"too_few_entries"}), (10, {"small_sample"}), (29, {"small_sample"}), (30, set())],
)
def test_the_sizes_at_which_warnings_start(compare, count, expected):
    document = compare(made_up(5, 0, count=count))
    assert codes(document) & {"too_few_entries", "small_sample"} == expected
