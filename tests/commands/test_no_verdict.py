"""Text that is not the system's, and scores of different origins, get no verdict anywhere."""

import csv
import html
import json
import re
import unicodedata
from pathlib import Path

import pytest

import mtsig_tui
from support.builders import SAMPLES, column, entries, write, write_lines, write_report
from support.tables import exports, warnings_of

REFERENCES, GOOD, FAIR, POOR = (
    column(entries(noise, seed, 200), "predicted") for seed, noise in enumerate((0, 0.1, 0.3, 0.5))
)
REF = ("--ref", "ref.txt", "--n-bootstrap", 99)
METRICS = ["corpus_chrf", "exact_match_rate", "corpus_bleu"]
UNPROCESSED = "unprocessed_text"


def as_bytes(text):
    """As GPT-2's tokenizer shows it. Ł is the second byte of ß."""
    letters = f" {text}".encode().decode("latin-1")
    return letters.replace(" ", " Ġ").replace("\x9f", "Ł")


SPOILED = {
    "an end token": (lambda text: f"{text}</s>", UNPROCESSED),
    "chat tokens": (lambda text: f"<|im_start|>assistant {text} <|im_end|>", UNPROCESSED),
    "a tag": (lambda text: f"</s> deu_Latn {text}", UNPROCESSED),
    "thoughts": (lambda text: f"<think>Well, a river.</think> {text}", UNPROCESSED),
    "thoughts without a start": (lambda text: f"A river, then.</think>{text}", UNPROCESSED),
    "BPE": (lambda text: text.replace("ss", "s@@ s").replace("te", "t@@ e"), UNPROCESSED),
    "pieces": (lambda text: f"▁{text.replace(' ', ' ▁').replace('ss', 's s')}", UNPROCESSED),
    "bytes": (as_bytes, UNPROCESSED),
    "entities": (lambda text: text.encode("ascii", "xmlcharrefreplace").decode(), UNPROCESSED),
    "escapes": (lambda text: json.dumps(text)[1:-1], UNPROCESSED),
    "escaped bytes": (lambda text: repr(text.encode())[2:-1], UNPROCESSED),
    "NFD": (lambda text: unicodedata.normalize("NFD", text), "unicode_forms"),
}


@pytest.fixture(autouse=True)
def systems():
    for name, lines in (("ref", REFERENCES), ("good", GOOD), ("fair", FAIR), ("poor", POOR)):
        write_lines(f"{name}.txt", lines)


def slipped(lines, start=100):
    return [*lines[:start], *lines[start + 1 :], "x"]


def withheld(document):
    return [(*own["pair"], own["metric_name"], own["code"]) for own in document.get("withheld", ())]


@pytest.mark.parametrize("kind", SPOILED)
def test_leftovers_get_no_verdict_until_they_are_cleaned(cli, kind):
    spoil, code = SPOILED[kind]
    arguments = "significance", "good.txt", "poor.txt", *REF
    clean = cli.json(*arguments)
    spoiled = list(map(spoil, GOOD))
    write_lines("good.txt", spoiled)
    found = cli.json(*arguments)
    assert withheld(found) == [("good", "poor", metric, code) for metric in METRICS]
    assert found["significance"] == []
    assert "--clean" in warnings_of(found)[code]

    as_is = cli.json(*arguments, "--as-is")
    assert (as_is["scores"], len(as_is["significance"])) == (found["scores"], 3)

    cleaned = cli.json(*arguments, "--clean")
    assert cleaned["significance"] == clean["significance"]
    assert all(own["signature"].endswith("|clean:yes") for own in cleaned["metrics"].values())
    count = sum(map(str.__ne__, spoiled, GOOD))
    assert f"Cleaning changed {count} lines of good." in cli(*arguments, "--clean").out


@pytest.mark.parametrize(("count", "is_withheld"), [(4, False), (5, True)])
def test_it_takes_over_two_lines_in_a_hundred(cli, count, is_withheld):
    write_lines("good.txt", [line + "</s>" * 20 * (n < count) for n, line in enumerate(GOOD)])
    assert bool(withheld(cli.json("good.txt", "poor.txt", *REF))) == is_withheld
    assert f"{count} lines of good" in cli("good.txt", "poor.txt", *REF, "--clean").out


def test_what_the_references_have_too_is_the_test_sets_own(cli):
    for name, lines in (("ref", REFERENCES), ("good", GOOD)):
        write_lines(f"{name}.txt", [html.escape(f"{line} & <s>") for line in lines])
    found = cli.json("good.txt", "poor.txt", *REF)
    assert withheld(found) == []
    assert cli.json("good.txt", "poor.txt", *REF, "--clean")["scores"] == found["scores"]


def test_cleaning_outranks_a_reports_own_matches(cli):
    rows = [
        {**row, "predicted": row["expected"] + "</s>", "exact_match": False} for row in entries(0)
    ]
    found = cli.json(write_report("a", rows), write_report("b", entries(0.3)), "--clean")
    assert found["scores"]["a"]["exact_match_rate"] == 1


def test_a_slipped_pair_has_no_mark_in_any_export(cli):
    write_lines("good.txt", slipped(GOOD))
    arguments = "significance", "good.txt", "poor.txt", *REF, "--by", "length", "--why"
    files = exports(cli, *arguments)
    assert "No verdict on chrF++, as the outputs of good are not aligned" in cli(*arguments).out
    assert not re.search(r"\*\*\d|Yes", files["md"])
    assert "\\textbf" not in files["tex"]
    assert re.search(r"\\caption.*No verdict", files["tex"])
    assert "<strong>" not in files["html"]
    rows = list(csv.DictReader(files["csv"].splitlines()))
    assert {(row["p_value"], row["a_rank_best"], row["withheld"]) for row in rows} == {
        ("", "", "misaligned")
    }
    assert exports(cli, write("saved.json", files["json"])) == files
    assert "No verdict" in cli(*arguments, "--export", "gaps.pdf").err
    with pytest.raises(mtsig_tui.InputError, match="not aligned with the references"):
        mtsig_tui.load("saved.json").test("good", "poor")


def test_the_rest_of_a_ranking_is_tested_as_usual(cli):
    write_lines("good.txt", [f"{line}</s>" for line in GOOD])
    arguments = "significance", "good.txt", "fair.txt", "poor.txt", *REF
    found = cli.json(*arguments, "--export", "gaps.svg", "--export", "out.csv")
    assert column(found["ranking"], "run_id") == ["fair", "poor"]
    alone = cli.json("fair.txt", "poor.txt", *REF)["significance"]
    assert found["significance"] == {"(good, fair)": [], "(good, poor)": [], "(fair, poor)": alone}
    assert "Of the rest, fair is best" in cli(*arguments).out


@pytest.mark.parametrize("flawed", ["de", "fr"])
def test_a_flaw_on_any_set_takes_the_averages_verdict(cli, flawed):
    for name in ("de", "fr"):
        write_lines(f"out/poor/{name}.txt", POOR)
        write_lines(f"out/fair/{name}.txt", FAIR)
        write_lines(f"out/good/{name}.txt", slipped(GOOD) if name == flawed else GOOD)
    arguments = "table", "out/{system}/{set}.txt", *REF, "--baseline", "poor"
    table = cli.json(*arguments, "--layout", "one", "--export", "one.md")
    assert table["average"]["against_baseline"]["good"] == []
    assert table["average"]["against_baseline"]["fair"][0]["winner"] == "A"
    assert table["wins"]["good"]["corpus_chrf"] == {"better": 1, "worse": 0, "neither": 0}
    assert f"no verdict on chrF++, BLEU for {flawed}" in Path("one.md").read_text("utf-8")
    sides = "out/poor/{set}.txt", "out/good/{set}.txt"
    assert cli("gate", *sides, *REF, "--on", "average").code == 3


def test_flawed_steps_are_never_the_best(cli):
    for step, lines in enumerate((POOR, FAIR, [f"{line}</s>" for line in GOOD]), start=1):
        write_lines(f"run/{step}.txt", lines)
    arguments = "significance", "run/{step}.txt", *REF
    assert cli.json(*arguments)["curves"]["run"]["best_step"] == 2
    write_lines("run/2.txt", slipped(FAIR))
    assert cli.json(*arguments)["curves"]["run"]["best_step"] is None
    assert "is best" not in cli(*arguments).out
    assert "No verdict" in cli(*arguments, "--export", "curve.pdf").err


def test_a_sample_does_not_hide_a_slip(cli):
    write_lines("good.txt", slipped(GOOD, 180))
    assert cli("gate", "poor.txt", "good.txt", *REF, "--sample", 30).code == 3
    assert cli("gate", "poor.txt", "good.txt", *REF, "--sample", 30, "--as-is").code == 0


def test_peoples_scores_keep_their_verdict(cli):
    write_lines("good.txt", slipped(GOOD))
    write_lines("good.esa", range(10, 210))
    write_lines("poor.esa", range(200))
    arguments = "poor.txt", "good.txt", *REF, "--scores", "esa={system}.esa"
    assert column(cli.json(*arguments)["significance"], "metric_name") == ["esa"]


def test_a_weak_system_in_another_spelling_passes_the_gate(cli):
    folder = SAMPLES.with_name("cases") / "weak-but-aligned"
    outcome = cli("gate", folder / "a.txt", folder / "b.txt", "--ref", folder / "ref.txt")
    assert (outcome.code, outcome.err) == (0, "")


def scored_by(name, model, level):
    rows = [{**row, "comet_score": level + row["id"] % 7 / 100} for row in entries(0.2, name)]
    return write_report(name, rows, overall={"comet_model": model})


def test_scores_of_different_models_get_no_verdict(cli):
    a, b, c, d = map(scored_by, "abcd", ("one", "one", "two", "two"), (0.5, 0.6, 0.7, 0.8))
    assert withheld(cli.json(a, c)) == [("a", "c", "comet_score", "comet_models")]
    assert cli("gate", a, c, "--metric", "comet").code == 3
    assert column(cli.json(a, b, c, "--metric", "comet")["ranking"], "run_id") == ["b", "a"]
    assert cli.json(a, b, c, d, "--metric", "comet")["ranking"] == []
    assert "No verdict" not in cli(a, b, "--metric", "comet").out


def test_systems_that_are_flawed_on_different_sets_both_lose_their_average():
    ended = [f"{text}</s>" for text in GOOD]
    test_sets = {
        "x": {"systems": {"base": POOR, "a": ended, "b": FAIR}, "references": REFERENCES},
        "y": {"systems": {"base": POOR, "a": GOOD, "b": ended}, "references": REFERENCES},
    }
    average = mtsig_tui.compare(test_sets, n_bootstrap=99).to_dict()["average"]
    assert average["against_baseline"] == {"a": [], "b": []}


def test_one_odd_line_never_counts():
    outputs = ["Fluss </s>", *GOOD[1:12]]
    result = mtsig_tui.compare({"a": outputs, "b": POOR[:12]}, REFERENCES[:12])
    assert result.test("a", "b").winner == "A"


def test_a_run_without_a_verdict_has_no_cluster_and_a_refused_figure_costs_nothing_else(cli):
    write_lines("ref.txt", REFERENCES)
    runs = {"a": GOOD, "b": POOR, "c": [f"{text}</s>" for text in FAIR]}
    files = [write_lines(f"{name}.txt", lines) for name, lines in runs.items()]
    cli("significance", *files, *REF, "--export", "r.md")
    assert re.search(r"\| – \| c \|.*\| – \|\n", Path("r.md").read_text())
    outcome = cli("significance", *files[1:], *REF, "--export", "p.pdf", "--export", "p.json")
    assert (outcome.code, Path("p.json").exists(), "No verdict" in outcome.out) == (2, True, True)


def test_outputs_that_echo_their_prompt_get_no_verdict(cli):
    folder = SAMPLES.with_name("cases") / "prompt-echo"
    found = cli.json(folder / "a.jsonl", folder / "b.jsonl")
    assert (found["significance"], found["runs"][0]["flaw"]) == ([], UNPROCESSED)


def test_a_model_that_only_stutters_is_bad_and_not_misaligned(cli):
    words = [line.split()[n % 4] for n, line in enumerate(reversed(REFERENCES))]
    write_lines("stutter.txt", [f"{word} {n % 7} " * (1 + n % 23) for n, word in enumerate(words)])
    found = cli.json("good.txt", "stutter.txt", *REF)
    assert found["significance"][0]["winner"] == "A"
    assert "misaligned" not in warnings_of(found)
