"""A table's average over its test sets."""

import json
import shutil
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from support import rescoring
from support.builders import METHODS, PLAIN_BOOTSTRAP, by_metric, write
from support.tables import (
    CHRF,
    QUICK,
    REPORTS,
    SIZES,
    STORED,
    TABLE,
    documents,
    ends,
    exports,
    warnings_of,
    write_scores,
    write_sets,
)


def assert_average(table, score, runs, method, unit):
    """`runs` are each system's, set by set."""
    means = {system: rescoring.averaged(score, sets, unit) for system, sets in runs.items()}
    average, metric = table["average"], table["primary"]
    for system, (mean, draws) in means.items():
        assert average["scores"][system][metric] == pytest.approx(mean)
        interval = average["confidence_intervals"][system][metric]
        assert ends(interval) == pytest.approx(rescoring.percentiles(draws))
    baseline = table["baseline"]
    assert set(average["against_baseline"]) == set(runs) - {baseline}
    for system, [result] in average["against_baseline"].items():
        delta, deltas = (a - b for a, b in zip(means[system], means[baseline], strict=True))
        assert result["delta"] == pytest.approx(delta)
        assert ends(result) == pytest.approx(rescoring.percentiles(deltas))
        if method == "ar":
            pairs = zip(runs[system], runs[baseline], strict=True)
            deltas = np.mean([rescoring.randomised(score, *pair, unit) for pair in pairs], axis=0)
        assert result["p_value"] == pytest.approx(rescoring.p_value(method, delta, deltas))


@pytest.mark.parametrize("method", METHODS)
def test_the_average_against_rescoring_with_sacrebleu(cli, method):
    noises, sizes = {"a": 0.3, "b": 0.27}, {"de": 10, "fr": 10, "it": 12}
    write_sets(noises, sizes)
    table = cli.json(*TABLE, "--metric", "bleu", "--method", method, *rescoring.FLAGS)
    runs = {system: [rescoring.text_run(system, name) for name in sizes] for system in noises}
    assert_average(table, rescoring.bleu, runs, method, "entry")


@pytest.mark.parametrize("unit", ["entry", "doc"])
@pytest.mark.parametrize("method", METHODS)
def test_the_average_of_stored_scores_beside_a_system_that_lacks_a_set(cli, method, unit):
    random = np.random.default_rng(0)
    runs = {system: [tuple(random.normal(50, 1, n)) for n in SIZES.values()] for system in "abcd"}
    for system, sets in runs.items():
        for name, values in zip(SIZES, sets, strict=True):
            write_scores(f"out/{system}/{name}.json", values, documents(len(values)))
    Path("out/a/fr.json").unlink()
    del runs["a"]
    flags = ["--baseline", "c", "--method", method, "--resample-by", unit, *rescoring.FLAGS]
    assert_average(cli.json(*REPORTS, *STORED, *flags), fmean, runs, method, unit)


@pytest.mark.parametrize("same", [["de"], list(SIZES)])
def test_averages_are_identical_only_if_every_set_is(cli, same):
    write_sets({"a": 0.2, "b": 0.2})
    for name in same:
        shutil.copy(f"out/a/{name}.txt", f"out/b/{name}.txt")
    average = cli.json(*TABLE, *QUICK)["average"]
    assert average["test_details"][CHRF]["identical"] == (len(same) == 3)
    assert len(same) == 1 or average["significance"][0]["p_value"] == 1


def test_an_average_close_to_alpha_is_a_close_call(cli):
    write_sets({"a": 0.3, "b": 0.27})
    p_value = cli.json(*TABLE, *QUICK)["average"]["significance"][0]["p_value"]
    assert "just short of" in cli(*TABLE, *QUICK, "--alpha", p_value).out


def test_a_missing_cell_leaves_its_system_without_an_average(cli):
    write_sets()
    Path("out/good/fr.txt").unlink()
    files = exports(cli, *TABLE, *QUICK)
    table = json.loads(files["json"])
    assert list(table["average"]["scores"]) == ["base", "poor"]
    assert table["wins"]["good"][CHRF] == {"better": 2, "worse": 0, "neither": 0}
    assert "good lacks fr" in warnings_of(table)["missing_cells"]
    row = next(line for line in files["md"].splitlines() if line.startswith("| good"))
    assert [cell.strip() == "–" for cell in row.split("|")[2:6]] == [False, True, False, True]


@pytest.mark.parametrize("gone", [["base/fr"], ["base/fr", "good/de", "poor/it"]])
def test_no_average_is_tested_if_the_baseline_lacks_a_set(cli, gone):
    write_sets()
    for name in gone:
        Path(f"out/{name}.txt").unlink()
    files = exports(cli, *TABLE, *QUICK, "--baseline", "base")
    table = json.loads(files["json"])
    assert table["average"]["against_baseline"] == {}
    assert "the baseline, base," in warnings_of(table)["missing_cells"]
    assert "is tested against base, which lacks a test set." in files["md"]
    assert exports(cli, write("saved.json", files["json"])) == files


def test_a_baseline_that_has_every_set_is_not_blamed_for_a_missing_average(cli):
    write_sets()
    for name in ("good/de", "poor/it"):
        Path(f"out/{name}.txt").unlink()
    assert "No average of chrF++ is tested against base." in cli(*TABLE, *QUICK).out


def test_the_known_average_on_wmt24(cli, data):
    runs = [
        data / "wmt24-all" / "system-outputs" / pair / f"{system}.txt"
        for pair in ("en-de", "en-ja", "en-zh")
        for system in ("GPT-4", "Claude-3.5")
    ]
    average = cli.json("table", *runs, "--metric", "chrf++", *PLAIN_BOOTSTRAP)["average"]
    result = by_metric(average["against_baseline"]["Claude-3.5"])[CHRF]
    found = [result["delta"], *ends(result), result["p_value"]]
    assert found == pytest.approx([0.3009, -0.3164, 0.9866, 0.3377], abs=5e-5)
