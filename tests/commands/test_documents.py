"""The check, made unasked, on whether the stars survive resampling whole documents."""

import numpy as np
import pytest

from builders import METHODS, write_lines
from tabling import STORED, warnings_of, write_scores

DRAWS = ("--n-bootstrap", 499, "--n-trials", 499)
DOCUMENTS = [f"doc{n // 10}" for n in range(120)]
LEVEL = np.full(120, 50.0)
# Whole documents go one way or the other, so 120 entries say no more than 12 would.
CLUMPED = LEVEL + np.repeat([1.3, -0.7] * 6, 10)
CLEAR = LEVEL + np.tile([6, 4], 60)
RUNS = ("significance", "{system}.json", *STORED, *DRAWS)


def write_runs(doc_ids=DOCUMENTS, **runs):
    for name, values in runs.items():
        write_scores(f"{name}.json", values, doc_ids)


@pytest.mark.parametrize("method", METHODS)
def test_a_lost_star_is_warned_of_with_the_p_that_documents_give(cli, method):
    write_runs(a=CLUMPED, b=LEVEL)
    flags = [*RUNS, "--method", method, "--alpha", 0.02]
    found, by_document = cli.json(*flags), cli.json(*flags, "--resample-by", "doc")
    assert found["significance"][0]["significant"]
    assert (
        f"{by_document['significance'][0]['p_value']:.3f}" in warnings_of(found)["documents_matter"]
    )
    assert "documents_matter" not in warnings_of(by_document)


def test_randomisation_is_run_for_a_star_that_is_only_just_lost(cli):
    write_runs(a=CLUMPED, b=LEVEL)
    flags = [*RUNS, "--method", "ar"]
    p_value = cli.json(*flags, "--resample-by", "doc")["significance"][0]["p_value"]
    for alpha, is_lost in ((p_value, True), (p_value + 1e-6, False)):
        assert ("documents_matter" in cli.warnings(*flags, "--alpha", alpha)) == is_lost


def test_the_numbers_shown_do_not_change(cli):
    write_runs(a=CLUMPED, b=LEVEL)
    checked = cli.json(*RUNS)
    write_runs([""] * 120, a=CLUMPED, b=LEVEL)
    unchecked = cli.json(*RUNS)
    assert "documents_matter" in warnings_of(checked).keys() - warnings_of(unchecked).keys()
    for key in ("scores", "significance", "confidence_intervals", "power"):
        assert checked[key] == unchecked[key]


@pytest.mark.parametrize(
    ("values", "doc_ids"),
    [
        (CLEAR, DOCUMENTS),
        (CLUMPED - 0.29, DOCUMENTS),
        (CLUMPED, ["doc"] * 120),
        (CLUMPED, ["", *DOCUMENTS[1:]]),
    ],
    ids=["the star holds", "no star", "one document", "an entry without one"],
)
def test_otherwise_nothing_is_said(cli, values, doc_ids):
    write_runs(doc_ids, a=values, b=LEVEL)
    outcome = cli(*RUNS)
    assert outcome.code == 0
    assert "--resample-by" not in outcome.out + outcome.err


def test_only_pairs_that_are_shown_are_named(cli):
    write_runs(clear=CLEAR, clumped=CLUMPED, level=LEVEL)
    message = cli.warnings(*RUNS)["documents_matter"]
    assert "clumped vs level" in message
    assert "clear" not in message
    assert "documents_matter" not in cli.warnings(*RUNS, "--baseline", "clear")


def test_only_the_primary_metric_is_checked(cli):
    for name, first, second in (("a", CLEAR, CLUMPED), ("b", LEVEL, LEVEL)):
        rows = (f"{n},{DOCUMENTS[n]},{first[n]},{second[n]}" for n in range(120))
        write_lines(f"{name}.csv", ["id,doc_id,clear,clumped", *rows])
    for first, second in (("clear", "clumped"), ("clumped", "clear")):
        found = cli.warnings("a.csv", "b.csv", "--metric", first, "--metric", second, *DRAWS)
        assert ("documents_matter" in found) == (first == "clumped")


def test_repeats_are_checked_too(cli):
    for repeat in range(3):
        write_runs(**{f"a/{repeat}": CLUMPED + repeat / 100, f"b/{repeat}": LEVEL + repeat / 100})
    assert "documents_matter" in cli.warnings("{system}/{repeat}.json", *STORED, *DRAWS)


@pytest.mark.parametrize("method", ["bootstrap", "sacrebleu", "ar"])
def test_a_table_checks_each_set_and_the_average(cli, method):
    write_runs(**{"a/de": CLUMPED, "b/de": LEVEL, "a/fr": CLUMPED, "b/fr": LEVEL})
    table = cli.json("table", "{system}/{set}.json", *STORED, *DRAWS, "--method", method)
    assert [warning["code"] for warning in table["warnings"]] == ["documents_matter"]
    by_bootstrap = ["--method", "bootstrap" if method == "ar" else method]
    alone = cli.json("significance", "{system}/de.json", *STORED, *DRAWS, *by_bootstrap)
    assert table["average"]["warnings"] == alone["warnings"]


def test_an_average_is_not_checked_unless_every_set_has_documents(cli):
    write_runs(**{"a/de": CLUMPED, "b/de": LEVEL})
    write_runs([""] * 120, **{"a/fr": CLEAR, "b/fr": LEVEL})
    table = cli.json("table", "{system}/{set}.json", *STORED, *DRAWS)
    assert table["average"]["warnings"] == []


def test_a_clear_gap_on_wmt24_gets_no_warning(cli, data):
    runs = [data / "wmt24/system-outputs/en-de" / f"{name}.txt" for name in ("GPT-4", "Occiglot")]
    found = cli.json(*runs, "--metric", "chrf++")
    assert found["n_documents"] > 1
    assert "documents_matter" not in warnings_of(found)
