"""`--metric python:…`, `--save-scores`, and COMET's gap."""

import json
import re
from pathlib import Path

import pytest

from mtsig_tui import compare
from mtsig_tui.analysis.engine import experiment, measuring
from support.app_user import running
from support.builders import (
    by_metric,
    column,
    entries,
    write,
    write_lines,
    write_report,
    write_table,
)

CODE = """
from pathlib import Path
Path("imported").touch()

def recall(output, reference):
    print("noise")
    return len(set(output.split()) & set(reference.split())), len(set(reference.split()))

def ratio(output, source):
    return len(output) / len(source)
"""
RECALL, RATIO = (("--metric", f"python:mine.py:{name}") for name in ("recall", "ratio"))
ONE_SET = ("out/good/de/1.txt", "poor=out/poor/de/1.txt", "--ref", "ref.txt")


@pytest.fixture(autouse=True)
def files():
    write("mine.py", CODE)
    write_lines("ref.txt", column(entries(0), "expected"))
    write_lines("src.txt", column(entries(0), "source"))
    for system, noise in (("good", 0.1), ("poor", 0.3)):
        for seed, name in enumerate(("de/1", "de/2", "fr/1", "fr/2")):
            write_lines(f"out/{system}/{name}.txt", column(entries(noise, seed), "predicted"))


def numbers(document):
    part = document.get("average", document)
    return part["scores"], part["confidence_intervals"], part.get("significance")


@pytest.mark.parametrize(
    "command",
    [
        ("significance", *ONE_SET),
        ("significance", "out/{system}/de/{repeat}.txt", "--ref", "ref.txt"),
        ("table", "out/{system}/{set}/{repeat}.txt", "--ref", "ref.txt"),
    ],
)
def test_saved_scores_read_back_to_the_same_result(cli, command):
    computed = cli.json(*command, *RECALL, *RATIO, "--source", "src.txt", "--save-scores", "s.csv")
    Path("mine.py").unlink()
    flags = [
        word
        for name in ("recall", "ratio")
        for word in ("--scores", f"{name}=s.csv", "--metric", name)
    ]
    assert numbers(cli.json(*command, *flags)) == numbers(computed)


def test_scores_split_over_jobs_are_joined_and_stale_ones_refused(cli):
    for system in ("good", "poor"):
        run = f"{system}=out/{system}/de/1.txt"
        saving = ("--ref", "ref.txt", *RECALL, "--save-scores", f"job-{system}.csv")
        assert cli("significance", run, *saving).code == 0
    command = ("significance", "out/{system}/de/1.txt", "--ref", "ref.txt")
    reading = (*command, "--scores", "recall=job-*.csv", "--metric", "recall")
    job = Path("job-good.csv")  # As pandas saves a column of ids that it took for decimals.
    job.write_text(re.sub(r"(?m)^(good,\d+)", r"\1.0", job.read_text("utf-8")), "utf-8")
    assert "good,1.0," in job.read_text("utf-8")
    assert numbers(cli.json(*reading)) == numbers(cli.json(*command, *RECALL))
    write_lines("out/poor/de/1.txt", column(entries(0.5), "predicted"))
    assert "job-poor.csv" in cli.error(*reading)


def test_sources_can_stand_without_references(cli):
    document = cli.json("significance", *ONE_SET[:2], "--source", "src.txt", *RATIO)
    assert list(by_metric(document["significance"])) == ["ratio"]
    assert "--ref" in cli.error("significance", *ONE_SET[:2], *RECALL)


def test_it_can_be_named_and_can_gate(cli):
    gate = ("gate", *ONE_SET, "--metric", "terms=python:mine.py:recall")
    assert "--higher-is-better terms" in cli.error(*gate)
    assert cli(*gate, "--higher-is-better", "terms").code == 1


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mine.py:recal", "did you mean 'recall'"),
        ("nine.py:f", "no such file"),
        ("mine.py", "FUNCTION"),
    ],
)
def test_a_bad_name_is_refused(cli, spec, message):
    assert message in cli.error("significance", *ONE_SET, "--metric", f"python:{spec}")


async def test_a_saved_comparison_runs_nothing_and_keeps_its_numbers(cli):
    cli("significance", *ONE_SET, *RECALL, "--metric", "bleu", "--export", "saved.json")
    Path("imported").unlink()
    async with running("saved.json") as user:
        verdict = user.lines[1]
        await user.press("3")
        assert "Only the totals of recall were saved" in user.reads
        assert user.lines[1] == verdict
    assert not Path("imported").exists()


async def test_the_tabs_and_a_swap_pair_and_count_nothing_again(monkeypatch, pair, no_language):
    async with running(*pair) as user:
        monkeypatch.setattr(experiment, "pair_runs", None)
        monkeypatch.setattr(measuring, "pair_runs", None)
        monkeypatch.setattr(measuring, "count_texts", None)
        await user.press("2")
        assert "news" in user.sees
        await user.press("4")
        assert "Length against" in user.reads
        await user.press("x")
        assert "A poor vs B good" in user.reads
        assert "unexpected" not in user.reads


def test_comet_gets_the_gap_and_interval_of_any_score_but_no_p_value(cli):
    scores = {
        "a": [0.7 + n % 7 / 50 for n in range(60)],
        "b": [0.7 + n % 5 / 90 for n in range(60)],
    }
    paths = [
        write_report(
            name, [{**row, "comet_score": x} for row, x in zip(entries(0.1), own, strict=True)]
        )
        for name, own in scores.items()
    ]
    flags = ("--metric", "comet", "--metric", "bleu", "--why")
    document, plain = cli.json(*paths, *flags), compare(scores).test("a", "b")
    [gap] = document["untested"]
    assert (gap["delta"], gap["ci_lower"], gap["ci_upper"]) == (
        plain.delta,
        plain.ci_lower,
        plain.ci_upper,
    )
    assert list(by_metric(document["significance"])) == ["corpus_bleu"]
    printed = cli(*paths, *flags, "--export", "saved.json").out
    verdict = next(line for line in printed.splitlines() if "a is better on COMET" in line)
    assert "p =" not in verdict
    assert cli("saved.json").out == printed
    assert json.loads(Path("saved.json").read_text())["why"]["without_faults"]["p_value"] is None


def test_saved_scores_keep_their_direction_and_know_their_references(cli):
    cli("significance", *ONE_SET, *RECALL, "--lower-is-better", "recall", "--save-scores", "s.csv")
    saved = ("--scores", "recall=s.csv")
    assert cli.json(*ONE_SET, *saved)["metrics"]["recall"]["direction"] == "lower"
    assert "other references" in cli.error(
        "significance", *ONE_SET[:3], "out/good/de/2.txt", *saved
    )


def test_a_metric_that_is_asked_for_outranks_a_stored_score_of_its_name(cli):
    computed = cli.json(*ONE_SET, *RECALL)
    write_lines("good.txt", [7] * computed["n_entries"])
    write_lines("poor.txt", [9] * computed["n_entries"])
    runs = "good=out/good/de/1.txt", *ONE_SET[1:], "--scores", "recall={system}.txt"
    assert cli.json(*runs, "--metric", "recall")["deltas"] == {"recall": -2}
    assert cli.json(*runs, *RECALL)["deltas"] == computed["deltas"]


def test_a_stored_score_stands_in_only_for_a_bare_name(cli):
    rows = [{**row, "comet_score": 0.5} for row in entries(0.2)]
    runs = write_report("a", rows), write_report("b", rows)
    assert cli.json(*runs, "--metric", "comet")["deltas"] == {"comet_score": 0}
    assert "no model at ./missing.ckpt" in cli.error(*runs, "--metric", "comet:./missing.ckpt")


@pytest.mark.parametrize(
    ("name", "column_name", "is_refused"),
    [
        ("metricx", "comet", True),
        ("comet", "metricx", True),
        ("mqm", "esa", True),
        ("cometkiwi", "comet", False),
        ("mine", "comet", False),
        ("metricx", "quality", False),
    ],
)
def test_a_file_of_scores_is_not_taken_for_another_metric(cli, name, column_name, is_refused):
    count = cli.json(*ONE_SET)["n_entries"]
    rows = [(system, n + 1, n / 100) for system in ("1", "poor") for n in range(count)]
    write_table("s.csv", f"system id {column_name}", rows)
    outcome = cli("significance", *ONE_SET, "--scores", f"{name}=s.csv")
    assert (outcome.code, "holds scores of" in outcome.err) == (
        (2, True) if is_refused else (0, False)
    )


def test_saved_scores_of_a_function_are_not_taken_for_a_model(cli):
    write("size.py", "def size(output):\n    return len(output)")
    cli("significance", *ONE_SET, "--metric", "python:size.py:size", "--save-scores", "s.csv")
    assert "--scores size=FILE" in cli.error("significance", *ONE_SET, "--scores", "metricx=s.csv")


def test_saved_scores_remember_the_text_that_they_are_of(cli):
    path = Path(ONE_SET[0])
    write_lines(path, [f"{line}</s>" for line in path.read_text("utf-8").splitlines()])
    read_back = *ONE_SET, "--scores", "recall=s.csv", "--metric", "recall"
    cli("significance", *ONE_SET, *RECALL, "--save-scores", "s.csv")
    for flags in ((), ("--clean",)):
        assert cli.json(*read_back, *flags)["withheld"][0]["code"] == "unprocessed_text"
    assert cli.json(*read_back, "--as-is")["significance"]
    cleaned = cli.json(*ONE_SET, *RECALL, "--clean", "--save-scores", "s.csv")
    assert cli.json(*read_back)["significance"] == cleaned["significance"] != []


@pytest.mark.parametrize("in_documents", [False, True])
@pytest.mark.parametrize("method", ["auto", "ar"])
def test_scores_of_a_sample_give_the_same_test_when_read_back(cli, in_documents, method):
    write("sizes.py", "def size(output): return len(output)")
    runs = [write_report(name, entries(0.3, name, 300, in_documents=in_documents)) for name in "ab"]
    command = ("significance", *runs, "--method", method, "-m", "bleu")
    saving = ("-m", "python:sizes.py:size", "--sample", 120, "--save-scores", "s.csv")
    [_, first] = cli.json(*command, *saving)["significance"]
    [bleu, again] = cli.json(*command, "-m", "size", "--scores", "size=s.csv")["significance"]
    assert again == first
    assert [bleu] == cli.json(*command)["significance"]
