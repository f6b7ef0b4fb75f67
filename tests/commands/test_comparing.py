"""`mtsig A B`, `significance` and `compare`."""

import json

import pytest

from mtsig_tui import __version__
from support.builders import PLAIN_BOOTSTRAP, changed, demo, entries, write_report


def test_the_console_table(cli):
    out = cli("significance", demo("heron-xl"), demo("heron-base"), *PLAIN_BOOTSTRAP).out
    assert out.splitlines()[:7] == [
        "Significance Tests (paired bootstrap, two-sided, n=1000, α=0.05, seed=12345, 92 entries)",
        "A  heron-xl    B  heron-base",
        "",
        "Metric                  A      B       Δ       95% CI on Δ  p-value  Sig?",
        "corpus_chrf         83.16  74.66   +8.49   [+3.15, +13.50]    0.004  Yes **",
        "exact_match_rate    0.413  0.239  +0.174  [+0.033, +0.304]    0.020  Yes *",
        "corpus_bleu         73.53  63.13  +10.40   [+2.68, +17.79]    0.008  Yes **",
    ]


def test_the_demo_has_a_clear_gap_and_one_of_noise(cli):
    cli("--demo", "demo")
    written, opened = cli.json("table", "demo"), cli.json("--demo")
    assert opened["average"]["against_baseline"] == written["average"]["against_baseline"]
    document = opened["test_sets"]["en-es"]
    clear, noise = (document["significance"][f"(base, {other})"][0] for other in ("ours", "rival"))
    assert (document["n_entries"], len(document["runs"])) == (92, 4)
    assert clear["significant"]
    assert 0.5 < abs(noise["delta"]) < 1.5
    assert not noise["significant"]


def test_compare_tests_only_when_asked(cli, pair):
    plain = cli.json("compare", *pair)
    assert "significance" not in plain
    assert "p-value" not in cli("compare", *pair).out
    tested = cli.json("compare", *pair, "--significance", "--n-bootstrap", 200)
    assert tested["significance"][0]["n_bootstrap"] == 200
    assert tested["deltas"] == plain["deltas"]


def test_the_json_is_strict_and_the_same_every_time(cli, pair, tmp_path):
    assert cli(*pair, "--export", "one.json", "--export", "two.json").code == 0
    text = (tmp_path / "one.json").read_text("utf-8")
    assert text == (tmp_path / "two.json").read_text("utf-8") == cli(*pair, "--export", "-").out
    document = json.loads(text, parse_constant=pytest.fail)
    assert (document["format"], document["format_version"]) == ("mtsig-comparison", 1)
    assert document["runs"][0].keys() >= {"run_id", "label", "path", "sha256", "n_entries"}


def test_the_one_sided_method_is_labelled_and_never_shows_zero(cli, pair):
    out = cli(*pair, "--method", "koehn").out
    assert "p < 0.001, one-sided" in out


def test_rows_that_agree_everywhere_fold_into_one_line(cli, pair):
    assert "Same on every entry (p = 1): exact_match_rate, corpus_bleu" in cli(pair[0], pair[0]).out
    assert len(cli.json(pair[0], pair[0])["significance"]) == 3


def test_a_metric_with_nothing_to_score_is_left_out(cli):
    rows = changed(entries(0.2), range(60), error="timeout")
    document = cli.json(write_report("a", rows), write_report("b", entries(0.2)))
    assert list(document["metrics"]) == ["corpus_chrf", "corpus_bleu"]
    assert "nothing to score" in cli.error("a_report.json", "b_report.json", "--metric", "exact")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["missing.json"], "missing.json: No such file"),
        (["--alpha", "0"], "between 0 and 1"),
        (["--alpha", "nan"], "between 0 and 1"),
        (["--alpha", "0.001"], "at least 2,000"),
        (["--n-bootstrap", "-5"], "--n-bootstrap"),
        (["--method", "ar", "--n-trials", "19"], "at least 20"),
        (["--seed", "-1"], "--seed"),
        (["--metric", "meteor"], "unknown 'meteor'"),
        (["--tokenize", "moses"], "unknown tokenizer"),
        (["--by", "genre"], "no such field"),
        (["--baseline", "nobody"], "none of the runs"),
        (["--encoding", "klingon"], "not a known text encoding"),
        (["--export", "nowhere/out.json"], "nowhere/out.json: the file cannot be written"),
        (["--export", "out.docx"], "unknown export format"),
        (["--export", "good_report.json"], "never overwrites"),
        (["--bogus"], "No such option"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(cli, pair, flags, cause):
    assert cause in cli.error("significance", *pair, *flags)


@pytest.mark.parametrize("command", ["significance", "compare", "gate", "test", "cards"])
def test_help(cli, command):
    assert command in cli("--help").out
    assert cli(command, "-h").out.startswith(f"Usage: mtsig {command} ")


def test_version(cli):
    assert cli("--version").out == f"mtsig {__version__}\n"


def test_chrf_is_sacrebleus(cli, pair):
    assert list(cli.json(*pair, "-m", "chrf")["metrics"]) == ["corpus_chrf_plain"]
