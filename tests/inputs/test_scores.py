"""Scores beside the text, and tables of many runs."""

import json

import pytest

from support.builders import by_metric, column, write_lines, write_table
from support.two_systems import (
    LINES,
    MEANS,
    OUTPUTS,
    REFERENCES,
    SCORES,
    TEXTS,
    means,
    write_systems,
)

PATTERN = ("--scores", "human={system}.human")


@pytest.fixture(autouse=True)
def files(scratch):
    write_systems()


def is_paired(result):
    """Paired rightly, `a` leads by the same amount on every entry."""
    test = by_metric(result["significance"])["human"]
    return (test["ci_lower"], test["ci_upper"]) == pytest.approx((10, 10))


def test_scores_stand_beside_the_text(cli):
    result = cli.json("significance", *TEXTS, *PATTERN, "--scores", "metricx={system}.human")
    assert means(result) == means(result, "metricx_score") == MEANS
    assert result["metrics"]["metricx_score"]["direction"] == "lower"
    assert result["primary"] == "corpus_chrf"


@pytest.mark.parametrize("first_id", [0, 1])
def test_scores_join_by_id_in_any_order(cli, first_id):
    rows = [(s, n + first_id, SCORES[s][n]) for s in "ab" for n in LINES[:: 1 if s == "a" else -1]]
    write_table("all.csv", "system seg_id human", rows)
    result = cli.json(*TEXTS, "--scores", "human=all.csv", "--metric", "human")
    assert means(result) == MEANS
    assert is_paired(result)


def test_unrated_entries_are_missing_and_the_format_gives_the_direction(cli):
    lines = [f"{s}\t{-score if n else None}" for s in "ba" for n, score in enumerate(SCORES[s])]
    write_lines("en-de.mqm.seg.score", lines)
    arguments = (*TEXTS, "--scores", "mqm=en-de.mqm.seg.score", "--metric", "mqm")
    assert means(cli.json(*arguments), "mqm") == {"a": -26.5, "b": -16.5}
    shown = cli(*arguments).out
    assert "11 of 12 entries" in shown
    assert "b is better on MQM" in shown


def test_scores_keep_their_direction_under_any_name(cli):
    write_lines("all.seg.score", (f"{s} {score}" for s in "ab" for score in SCORES[s]))
    result = cli.json("compare", *TEXTS, "--scores", "human=all.seg.score")
    assert result["metrics"]["human"]["direction"] == "higher"


def test_scores_are_those_of_the_test_set_and_absent_rows_are_missing(cli):
    rows = [(s, "news", n, SCORES[s][n]) for s in "ab" for n in (1, 10)]
    rows += [(s, "chat", n, 99) for s in "ab" for n in (1, 10)]
    write_table("all.csv", "system set id human", rows)
    for system in "ab":
        write_lines(f"out-news/{system}.txt", OUTPUTS[system])
    result = cli.json("compare", "out-{set}/{system}.txt", *TEXTS[2:], "--scores", "human=all.csv")
    assert means(result) == MEANS
    assert result["scored_entries"]["human"] == 2


def test_lm_eval_logs_several_references_as_a_python_list(cli):
    row = {"doc_id": 0, "target": repr(["ein Kahn", "ein Boot"]), "filtered_resps": [" ein Boot"]}
    path = write_lines("run.jsonl", [json.dumps(row)])
    assert set(means(cli.json("compare", path, path), "corpus_chrf").values()) == {100}


def test_comet_gets_no_p_value(cli):
    lines = (f"{s}.txt\tSegment {n}\tscore: {SCORES[s][n]}" for n in LINES for s in "ab")
    write_lines("all.comet", lines)
    result = cli.json(*TEXTS, "--scores", "comet=all.comet")
    assert means(result, "comet_score") == MEANS
    assert "comet_score" not in column(result["significance"], "metric_name")


def test_a_table_and_the_gate_take_scores_by_system_and_set(cli):
    for test_set, step, bonus in (("news", 1, 0), ("chat", -1, 100)):
        write_lines(f"refs/{test_set}.txt", REFERENCES[::step])
        for system in "ab":
            write_lines(f"out/{system}/{test_set}.txt", OUTPUTS[system][::step])
            write_lines(f"human/{system}/{test_set}.txt", (n + bonus for n in SCORES[system]))
    flags = ["--ref", "refs/{set}.txt", "--scores", "human=human/{system}/{set}.txt"]
    flags += ["--metric", "human", "--higher-is-better", "human"]
    shown = " ".join(cli("table", "out/{system}/{set}.txt", *flags).out.split())
    assert "a 126.00 26.00 76.00" in shown
    assert cli("gate", "out/a/{set}.txt", "out/b/{set}.txt", *flags).code == 1
    assert cli("gate", "out/b/{set}.txt", "out/a/{set}.txt", *flags).code == 0


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (SCORES["b"][1:], "it has 11 scores but"),
        ([*SCORES["b"], 16], "it has 13 scores but"),
        (["id,human", "1,5", "13,6"], "its ids go up to 13"),
        (["id,x,y", "1,5,6", "2,6,7"], "from: x, y"),
        (["id,hyp,human", "1,xxx,5", "2,yyy,6"], "b.txt. Name that run's file"),
    ],
)
def test_scores_that_do_not_fit(cli, lines, message):
    path = write_lines("b.csv" if isinstance(lines[0], str) else "b.human", lines)
    assert message in cli.error(*TEXTS, "--scores", "human=a.human", "--scores", f"human={path}")


def test_each_run_needs_scores_of_its_own(cli):
    assert "would both get the scores" in cli.error(*TEXTS, "--scores", "human=a.human")
    write_lines("all.seg.score", (f"{system} {n}" for system in "ac" for n in LINES))
    assert "no scores for b" in cli.error(*TEXTS, "--scores", "human=all.seg.score")


def test_ids_in_one_file_count_from_the_same_line(cli):
    rows = [(s, n, SCORES[s][n]) for s in "ab" for n in LINES if (s, n) != ("b", 0)]
    write_table("all.csv", "system seg_id human", rows)
    assert is_paired(cli.json(*TEXTS, "--scores", "human=all.csv", "--metric", "human"))


def test_a_score_a_line_is_refused_for_a_shuffled_file(cli):
    for system, order in (("a", LINES), ("b", LINES[::-1])):
        write_table(f"{system}.csv", "id hyp", [(n, OUTPUTS[system][n]) for n in order])
        write_lines(f"{system}.human", [SCORES[system][n] for n in order])
    arguments = ["a.csv", "b.csv", "--ref", "ref.txt", *PATTERN, "--metric", "human"]
    assert "its ids are out of order" in cli.error("significance", *arguments)


def test_comet_output_names_files_of_one_name_in_two_folders(cli):
    for system in "ab":
        write_lines(f"{system}/hyp.txt", OUTPUTS[system])
    lines = (f"{s}/hyp.txt\tSegment {n}\tscore: {SCORES[s][n]}" for n in LINES for s in "ab")
    write_lines("all.comet", lines)
    result = cli.json("a/hyp.txt", "b/hyp.txt", *TEXTS[2:], "--scores", "comet=all.comet")
    assert [*means(result, "comet_score").values()] == [26, 16]


def test_ratings_of_one_segment_are_averaged(cli):
    rows = [(s, n, SCORES[s][n] + gap) for s in "ab" for n in LINES for gap in (-3, 1, 2)]
    assert means(cli.json(write_table("long.csv", "system id human", rows))) == MEANS


@pytest.mark.parametrize("name", ["segment", "item"])
def test_a_long_table_is_paired_by_the_column_that_counts_its_rows(cli, name):
    rows = [(s, n, SCORES[s][n]) for s in "ab" for n in LINES[:: 1 if s == "a" else -1]]
    assert is_paired(cli.json(write_table("long.csv", f"system {name} human", rows)))


@pytest.mark.parametrize("name", ["metric", "tgt_lang", "dataset"])
def test_rows_of_different_kinds_are_not_averaged(cli, name):
    kinds = {"x": 0, "y": 100}
    rows = [(s, "en-de", n, k, SCORES[s][n] + kinds[k]) for s in "ab" for n in LINES for k in kinds]
    path = write_table("long.csv", f"system lp id {name} human", rows)
    assert f"--column repeat={name}" in cli.error("significance", path)


@pytest.mark.parametrize(
    ("name", "third"),
    [
        ("ours", REFERENCES),
        ("MT", REFERENCES),
        ("ours", [""] * 7 + REFERENCES[7:]),
    ],
)
def test_a_wide_table_loses_no_system(cli, name, third):
    rows = zip(REFERENCES, *OUTPUTS.values(), third, strict=True)
    outcome = cli(
        "significance", write_table("wide.csv", f"reference engine-a engine-b {name}", rows)
    )
    assert "engine-b" in outcome.out + outcome.err
    assert name in outcome.out or "--column system=NAME" in outcome.err


def test_mqm_weights(cli):
    errors = [
        ("one", "Accuracy/Omission", "Major"),
        ("one", "Fluency/Punctuation", "Minor"),
        ("one", "Fluency/Punctuation", "Major"),
        ("two", "Non-translation!", "Major"),
        ("two", "Style/Awkward", "Minor"),
        ("two", "Style/Awkward", "Neutral"),
    ]
    rows = [("a", "d", 1, *error) for error in errors] + [("b", "d", 1, *errors[0])]
    path = write_table("mqm.csv", "system doc seg_id rater category severity", rows)
    assert means(cli.json("compare", path), "mqm") == pytest.approx({"a": 18.05, "b": 5})


def test_the_published_mqm_scores(cli, data):
    result = cli.json("significance", data / "mqm/mqm_ted_ende.tsv", "--n-bootstrap", 40)
    ranked = [(row["run_id"], round(row["score"], 2)) for row in result["ranking"]]
    assert ranked[1:3] == [("Facebook-AI", 1.06), ("Online-W", 1.12)]
    assert ranked[-1] == ("Nemo", 2.14)


def test_fairseq_takes_the_best_detokenised_hypothesis(cli):
    lines = ["T-0\tein Boot", "H-0\t-1\tein Bo@@ ot", "D-0\t-1\tein Boot", "D-0\t-2\tzwei"]
    log = write_lines("run.log", lines)
    assert set(means(cli.json("compare", log, log), "corpus_chrf").values()) == {100}
