"""What a verdict says besides the winner: close calls, plain causes, and what a gap is worth."""

import re
from pathlib import Path

import numpy as np
import pytest

import mtsig_tui
from mtsig_tui.analysis.questions.track_record_counts import COUNTS
from support.builders import SAMPLES, column, entries, write_lines

CASES = SAMPLES.with_name("cases")
QUICK = ("--n-bootstrap", 199)


def write_pair(count=500, noises=(0.2, 0.23)):
    for name, noise in zip(("ref", "a", "b"), (0, *noises), strict=True):
        write_lines(f"{name}.txt", column(entries(noise, name, count), "predicted"))
    return "a.txt", "b.txt", "--ref", "ref.txt", *QUICK


def case(name):
    folder = CASES / name
    return "significance", folder / "a.txt", folder / "b.txt", "--ref", folder / "ref.txt"


@pytest.mark.parametrize(
    ("times_p", "words"), [(0.6, None), (0.7, "just short of"), (1.4, "only just"), (1.6, None)]
)
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_close_call_is_worded_in_the_verdict(times_p, words, direction):
    scores = {"a": np.random.default_rng(0).normal(0.15, 1, 90), "b": np.zeros(90)}
    keywords = {f"{direction}_is_better": ["score"]}
    p_value = mtsig_tui.compare(scores, **keywords).test("a", "b").p_value
    result = mtsig_tui.compare(scores, alpha=times_p * p_value, **keywords)
    assert re.findall("just short of|only just", repr(result)) == [words] * bool(words)
    assert not result.warnings


@pytest.mark.parametrize("order", [1, -1])
def test_the_verdict_has_the_interval_of_the_row_above_it(cli, pair, order):
    out = cli(*pair[::order], "-m", "chrf++").out
    assert re.findall(r"\[(\S+), (\S+)\]", out) == re.findall(r"CI (\S+) to (\S+),", out)


@pytest.mark.parametrize("metric", ["chrf++", "chrf", "bleu"])
def test_a_significant_gap_gets_the_record_of_gaps_of_its_size(cli, metric):
    arguments = *write_pair(), "-m", metric
    found = cli.json(*arguments, "--export", "out.md", "--export", "out.html")
    record, [test] = found["track_record"], found["significance"]
    assert record["low"] <= abs(test["delta"]) < record["high"]
    size = [0, 1, 2, 4, 8].index(record["low"])
    assert (record["pairs"], record["agreed"]) == COUNTS[test["metric_name"]][size]
    for shown in (cli(*arguments).out, Path("out.md").read_text(), Path("out.html").read_text()):
        assert f"people agreed with {record['agreed'] / record['pairs']:.0%} of" in shown


def test_the_largest_gaps_have_no_upper_end(cli):
    record = cli.json(*write_pair(noises=(0.6, 0.1)))["track_record"]
    assert (record["low"], record["high"]) == (8, None)


@pytest.mark.parametrize(
    ("pair_of", "flags"),
    [
        ({"count": 499}, ()),
        ({"noises": (0.2, 0.2)}, ("--alpha", 0.02)),
        ({}, ("-m", "ter")),
        ({}, ("--scores", "esa={system}.esa")),
    ],
)
def test_there_is_no_record_where_the_counts_do_not_apply(cli, pair_of, flags):
    for name in "ab":
        write_lines(f"{name}.esa", [n % 9 + 0.5 for n in range(500)])
    arguments = *write_pair(**pair_of), *flags
    assert cli.json(*arguments)["track_record"] is None
    assert "people agreed" not in cli(*arguments).out


def test_the_verdict_names_the_script(cli):
    found = cli.json(*case("traditional-chinese"))
    assert found["runs"][0]["broken"] == {
        "count": 36,
        "kind": "script",
        "detail": "Traditional Chinese",
    }
    assert "broken" not in found["runs"][1]
    assert "Traditional Chinese" in cli(*case("traditional-chinese")).out


@pytest.mark.parametrize(
    ("in_a", "in_b", "is_named"), [(20, 0, True), (19, 0, False), (30, 15, True), (30, 16, False)]
)
def test_a_cause_takes_a_fifth_of_one_system_and_far_fewer_of_the_other(
    in_a, in_b, is_named, monkeypatch
):
    monkeypatch.setattr("mtsig_tui.metrics.languages._identifier", None)
    rows = entries(0.2, count=100)
    good = column(rows, "predicted")
    systems = {"a": [""] * in_a + good[in_a:], "b": [""] * in_b + good[in_b:]}
    shown = repr(mtsig_tui.compare(systems, column(rows, "expected"), n_bootstrap=199))
    assert (f"outputs of a, at least {in_a} are broken" in shown) == is_named


def test_why_says_when_the_gap_is_typography(cli):
    why = cli.json(*case("quote-style"), "--why")["why"]
    assert [(test["metric_name"], test["delta"]) for test in why["without_typography"]] == [
        ("corpus_chrf", 0),
        ("corpus_bleu", 0),
    ]
    assert "Why: All of the gap on chrF++ is typography" in cli(*case("quote-style"), "--why").out


def test_why_does_not_blame_typography_for_a_gap_in_words(cli, no_language):
    for name, noise in (("ref", 0), ("a", 0.1), ("b", 0.5)):
        write_lines(f"{name}.txt", [f"{x} „so“" for x in column(entries(noise), "predicted")])
    assert (
        cli.json("a.txt", "b.txt", "--ref", "ref.txt", "--why")["why"]["without_typography"] == []
    )


def test_half_of_a_real_lead_in_bleu_is_typography(cli, data):
    runs = (data / "wmt24/system-outputs/en-de" / f"{name}.txt" for name in ("ONLINE-B", "GPT-4"))
    [test] = cli.json(*runs, "--why")["why"]["without_typography"]
    assert (test["metric_name"], round(test["delta"], 2), round(test["p_value"], 2)) == (
        "corpus_bleu",
        0.69,
        0.14,
    )


@pytest.mark.parametrize(
    ("top", "name", "gap"), [(1, "x", 0.01), (5, "x", 0.1), (100, "x", 1), (1, "human", 0.1)]
)
def test_the_gap_to_detect_suits_the_scale(top, name, gap):
    values = np.random.default_rng(0).uniform(0, top, (2, 50))
    scores = {name: dict(zip("ab", values, strict=True))}
    found = mtsig_tui.compare(dict(zip("ab", values, strict=True)), scores=scores, metrics=[name])
    assert found.to_dict()["power"][name]["detect"] == gap


def test_the_cause_of_a_system_with_repeats_is_their_mean_and_their_commonest_fault(cli):
    references = column(entries(0, count=100), "expected")
    write_lines("ref.txt", references)
    for seed in (1, 2):
        outputs = column(entries(0.1, seed, count=100), "predicted")
        write_lines(f"out/good/{seed}.txt", outputs)
        write_lines(f"out/bad/{seed}.txt", [""] * 30 + ["la la la la " * 40] * 5 + outputs[35:])
    printed = " ".join(cli("out/{system}/{repeat}.txt", "--ref", "ref.txt").out.split())
    assert "at least 35 are broken: the commonest fault is a blank output" in printed
