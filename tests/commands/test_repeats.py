import json
import math
import shutil
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import pytest

from support import rescoring
from support.builders import METHODS, by_metric
from support.tables import (
    BLEU,
    CHRF,
    JUDGE,
    QUICK,
    SEEDED_TABLE,
    STORED,
    documents,
    ends,
    exports,
    lines_of,
    seeds,
    warnings_of,
    write_scores,
    write_sets,
)

TEXTS = ("significance", "out/{system}/{repeat}/de.txt", "--ref", "refs/de.txt")
REPORTS = ("significance", "out/{system}/{repeat}.json", *STORED)
SEEDS = seeds("a", 0.1, 0.3, 0.2) | seeds("b", 0.3, 0.4)


def made_up(counts, training, gap=0.3):
    """Each system's repeats: stored scores with the luck of the test set and of training."""
    random, runs = np.random.default_rng(1), {}
    for number, (system, count) in enumerate(counts.items()):
        by_entry = random.normal(50 - gap * number, 1, 40)
        runs[system] = [
            tuple(by_entry + random.normal(training * repeat, 0.3, 40)) for repeat in range(count)
        ]
    write_repeats(runs)
    return runs


def write_repeats(runs):
    for system, repeats in runs.items():
        for number, values in enumerate(repeats, start=1):
            write_scores(f"out/{system}/{number}.json", values, documents(len(values)))


def assert_pair(found, metric, a, b):
    """`a` and `b` hold each repeat's score and resamples."""
    expected = rescoring.t_test(a, b)
    result = by_metric(found["significance"])[metric] | found["test_details"][metric]
    assert {key: result[key] for key in expected} == pytest.approx(expected)
    for system, repeats in (("a", a), ("b", b)):
        scores = [score for score, _ in repeats]
        assert found["scores"][system][metric] == pytest.approx(fmean(scores))
        interval = rescoring.percentiles(repeats[0][1])
        if len(repeats) > 1:
            interval = ends(rescoring.t_test(repeats))
            assert found["repeats"][system]["scores"][metric] == pytest.approx(scores)
            assert found["repeats"][system]["sd"][metric] == pytest.approx(stdev(scores))
        assert ends(found["confidence_intervals"][system][metric]) == pytest.approx(interval)


def test_each_set_and_the_average_against_rescoring_with_sacrebleu(cli):
    write_sets(SEEDS, {"de": 10, "fr": 12})
    flags = ["--metric", "bleu", *rescoring.FLAGS]
    table = cli.json(*SEEDED_TABLE, *flags)
    for found, sets in (
        (cli.json(*TEXTS, *flags), ["de"]),
        (table["test_sets"]["fr"], ["fr"]),
        (table["average"], ["de", "fr"]),
    ):
        runs = ([rescoring.text_run(folder, name) for name in sets] for folder in SEEDS)
        repeats = [rescoring.averaged(rescoring.bleu, run, "entry") for run in runs]
        assert_pair(found, BLEU, repeats[:3], repeats[3:])


@pytest.mark.parametrize(
    ("counts", "training", "unit"),
    [((3, 3), 0, "entry"), ((2, 5), 0.5, "entry"), ((1, 3), 0.2, "entry"), ((3, 2), 0.2, "doc")],
)
def test_stored_scores_and_their_slices(cli, counts, training, unit):
    runs = made_up(dict(zip("ab", counts, strict=True)), training)
    found = cli.json(
        *REPORTS, "--by", "domain", "--resample-by", unit, "--method", "bootstrap", *rescoring.FLAGS
    )
    parts = [(found, slice(None))]
    if unit == "entry":
        parts.append((found["slices"]["domain"]["news"], slice(1, None, 2)))
    for part, members in parts:
        a, b = (
            [rescoring.averaged(fmean, [run[members]], unit) for run in runs[system]]
            for system in "ab"
        )
        assert_pair(part, JUDGE, a, b)


def test_the_test_sets_part_of_the_variance_is_never_negative(cli):
    noise = np.random.default_rng(0).normal(size=(2, 40))
    write_repeats({"a": [51 + noise[0], 51 - noise[0]], "b": [50 + noise[1], 50 - noise[1]]})
    assert cli.json(*REPORTS, *QUICK)["test_details"][JUDGE]["training_share"] == 1


def test_in_a_ranking_single_runs_keep_the_test_that_they_have_alone(cli):
    runs = made_up({"a": 3, "b": 1, "c": 1}, 0.2)
    found = cli.json(*REPORTS, *rescoring.FLAGS)
    a, b = ([rescoring.averaged(fmean, [run], "doc") for run in runs[s]] for s in "ab")
    [result] = found["significance"]["(a, b)"]
    assert result["p_value"] == pytest.approx(
        rescoring.t_test(a, b, n_documents=len(set(documents(len(runs["a"][0])))))["p_value"]
    )
    alone = cli.json("out/b/1.json", "out/c/1.json", *STORED, *rescoring.FLAGS)
    assert found["significance"]["(b, c)"] == alone["significance"]
    assert [details[JUDGE]["halves"] for details in found["test_details"].values()] == [0, 0, 1]
    assert "one run of b, c" in warnings_of(found)["one_repeat"]


@pytest.mark.parametrize("shared", [1, 3])
def test_systems_are_identical_only_if_every_repeat_is(cli, shared):
    a = made_up({"a": 3}, 0.2)["a"]
    write_repeats({"b": [*a[:shared], *(np.add(run, 1) for run in a[shared:])]})
    found = cli.json(*REPORTS, *QUICK)
    assert found["test_details"][JUDGE]["identical"] == (shared == 3)
    assert (found["significance"][0]["p_value"] == 1) == (shared == 3)


def test_where_nothing_varies_the_ordinary_bootstrap_applies(cli):
    write_repeats({"a": [[2.1] * 30] * 3, "b": [[1.3] * 30] * 2})
    found = cli.json(*REPORTS, *QUICK)
    assert found["significance"][0]["p_value"] == 0.02
    assert "degrees_of_freedom" not in found["test_details"][JUDGE]


def test_identical_repeats_are_warned_of(cli):
    write_sets(SEEDS, {"de": 30})
    assert not {"identical_repeats", "one_repeat"} & set(cli.warnings(*TEXTS, *QUICK))
    for copy in ("a/2", "a/3", "b/2"):
        shutil.copy(f"out/{copy[0]}/1/de.txt", f"out/{copy}/de.txt")
    found = cli.json(*TEXTS, *QUICK)
    assert "a repeat 1 = 2" in warnings_of(found)["identical_repeats"]
    assert found["test_details"][CHRF]["degrees_of_freedom"] is None


@pytest.mark.parametrize(
    ("training", "sentence"),
    [(0, "uncertainty comes from the test set"), (2, "uncertainty comes from the repeats")],
)
def test_which_luck_dominates_and_what_more_entries_could_find(cli, training, sentence):
    made_up({"a": 3, "b": 3}, training)
    files = exports(cli, *REPORTS, "--detect", 0.5, *QUICK)
    found = json.loads(files["json"])
    assert sentence in files["md"]
    power, share = found["power"][JUDGE], found["test_details"][JUDGE]["training_share"]
    room = (0.5 / power["detectable_delta"]) ** 2 - share
    assert power["entries_needed"] == (None if training else math.ceil(40 * (1 - share) / room))


def test_exports_give_mean_and_sd_and_name_the_test(cli):
    write_sets(SEEDS, {"de": 30})
    files = exports(cli, *TEXTS, *QUICK)
    found = json.loads(files["json"])
    spread = f"{found['scores']['b'][CHRF]:.2f} ± {found['repeats']['b']['sd'][CHRF]:.2f}"
    for suffix in ("md", "html", "tex"):
        text = files[suffix].replace("$\\pm$", "±")
        assert all(part in text for part in (spread, "3 repeats", "2 repeats", "t-test"))
        assert "percentile" not in text
    assert "t-test" in files["csv"]


def test_repeats_come_in_natural_order_and_entries_are_the_median_ones(cli):
    write_sets({"a/10": 0.2, "a/2": 0.05, "a/9": 0.5, "b/1": 0.6, "b/2": 0.3}, {"de": 30})
    found = cli.json(*TEXTS, "--top", 2, *QUICK)
    assert found["repeats"]["a"]["labels"] == ["2", "9", "10"]
    assert found["top_entries"]
    for entry in found["top_entries"]:
        line = int(entry["entry_id"]) - 1
        assert entry["output_a"] == lines_of("out/a/10/de.txt")[line]
        assert entry["output_b"] == lines_of("out/b/1/de.txt")[line]


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("command", [TEXTS, SEEDED_TABLE], ids=["pair", "table"])
def test_other_methods_are_refused(cli, command, method):
    write_sets(SEEDS)
    assert f"--method {method} cannot" in cli.error(*command, "--method", method)


def test_no_warning_advises_a_method_that_is_refused(cli):
    write_sets(SEEDS, {"de": 12})
    assert "--method" not in cli.warnings(*TEXTS, *QUICK)["small_sample"]


def test_a_system_needs_the_same_repeats_on_every_set(cli):
    write_sets(SEEDS)
    Path("out/b/2/it.txt").unlink()
    assert "b has the repeats 1, 2 on de but 1 on it" in cli.error(*SEEDED_TABLE)
    write_sets({"b/3": 0.3}, {"it": 36})
    assert "but 1, 3 on it" in cli.error(*SEEDED_TABLE)


def test_the_known_answers_on_multeval(cli, data):
    folder = data / "multeval"
    runs = [f"{s}={folder}/hyps.lc.tok.en.{s}.opt{{repeat}}" for s in ("sys1", "baseline", "sys2")]
    flags = [
        "--ref",
        folder / "refs.test2010.lc.tok.en.0",
        "--metric",
        "bleu",
        "--resample-by",
        "entry",
    ]
    found = cli.json("significance", *runs, *flags)
    [result], [copy] = (found["significance"][k] for k in ("(sys1, baseline)", "(baseline, sys2)"))
    numbers = [result["system_a_score"], found["repeats"]["sys1"]["sd"][BLEU], *ends(result)]
    expected = [18.9388, 0.2960, -0.2905, 0.8461, 0.2423]
    assert [*numbers, result["p_value"]] == pytest.approx(expected, abs=5e-5)
    degrees = found["test_details"]["(sys1, baseline)"][BLEU]["degrees_of_freedom"]
    assert (round(degrees, 2), copy["p_value"]) == (3.83, 1)
