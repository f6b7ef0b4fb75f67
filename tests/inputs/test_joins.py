"""Rows are never joined by their order when they have ids, nor averaged unless they are ratings."""

import json
import random

import pandas as pd
import pytest

from support.builders import by_metric, write, write_lines, write_table
from support.two_systems import (
    COUNT,
    LINES,
    OUTPUTS,
    REFERENCES,
    SCORES,
    TEXTS,
    means,
    write_systems,
)

ATTACHED = (*TEXTS, "--scores", "human={system}.csv", "--metric", "human")
DOCUMENTS = [f"doc{n // 3}" for n in LINES]


@pytest.fixture(autouse=True)
def files(scratch):
    write_systems()


def gap(result, metric="human"):
    """Paired rightly, `a` leads by 10 on every entry."""
    test = by_metric(result["significance"])[metric]
    return pytest.approx([test["ci_lower"], test["ci_upper"]])


def write_scores(header, row, lines=LINES):
    """With `b`'s rows in reverse."""
    for system, order in (("a", lines), ("b", lines[::-1])):
        write_table(
            f"{system}.csv", f"{header} human", [(*row(n), SCORES[system][n]) for n in order]
        )


@pytest.mark.parametrize("form", ["seg{}", "{}.0", "line-{:03}"])
@pytest.mark.parametrize("first", [0, 1])
def test_an_id_that_counts_the_lines_may_be_spelt_in_any_way(cli, form, first):
    write_scores("id", lambda n: [form.format(n + first)])
    assert gap(cli.json(*ATTACHED)) == [10, 10]


def test_other_ids_need_the_sources(cli):
    write_scores("id", lambda n: [f"{n * 7919:x}z"])
    assert "do not say which line" in cli.error(*ATTACHED)
    write_scores("id src", lambda n: [f"{n * 7919:x}z", f"This is sentence {n}"])
    write_lines("src.txt", (f"This is sentence {n}" for n in LINES))
    assert gap(cli.json(*ATTACHED, "--source", "src.txt")) == [10, 10]


@pytest.mark.parametrize("incomplete", "ab")
def test_every_file_of_a_score_counts_from_the_same_line(cli, incomplete):
    for system in "ab":
        rows = [(n, SCORES[system][n]) for n in LINES if n or system != incomplete]
        write_table(f"{system}.csv", "id human", rows)
    assert gap(cli.json(*ATTACHED)) == [10, 10]


def test_the_documents_show_what_the_ids_count_from(cli):
    write_lines("docs.txt", DOCUMENTS)
    write_scores("id doc_id", lambda n: [n, DOCUMENTS[n]], LINES[1:])
    slices = cli.json(*ATTACHED, "--docs", "docs.txt", "--by", "doc")["slices"]["doc"]
    assert slices["doc1"]["scores"]["a"]["human"] == SCORES["a"][4]
    write_scores("id doc_id", lambda n: [n + 2, DOCUMENTS[n]], LINES[:-1])
    assert "falls on an entry of" in cli.error(*ATTACHED, "--docs", "docs.txt")


def test_shuffled_references_with_ids_find_their_lines(cli):
    write_table("ref.csv", "id ref", [(n, REFERENCES[n]) for n in LINES[::-1]])
    assert cli.json(*TEXTS[:3], "ref.csv")["scores"] == cli.json(*TEXTS)["scores"]


@pytest.mark.parametrize(("theirs", "fits"), [("chat", False), ("en-fr", False), ("news", True)])
def test_scores_of_another_test_set_are_refused(cli, theirs, fits):
    write_scores("id set", lambda n: [n, theirs])
    for system in "ab":
        write_lines(f"out-news/{system}.txt", OUTPUTS[system])
    outcome = cli("significance", "out-{set}/{system}.txt", *ATTACHED[2:])
    assert (outcome.code, f"only on {theirs}" in outcome.err) == (2 * (not fits), not fits)


@pytest.mark.parametrize("name", ["ter", "bleu", "TER", "exact"])
def test_attached_scores_outrank_a_built_in_metric(cli, name):
    result = cli.json(*TEXTS, "--scores", f"{name}={{system}}.human", "--metric", name.lower())
    assert gap(result, name) == [10, 10]


def test_each_repeat_gets_its_own_scores(cli):
    for system in "ab":
        for repeat in (1, 2):
            write_lines(f"{system}/{repeat}.txt", OUTPUTS[system])
    rows = [(s, r, n, SCORES[s][n] + r) for s in "ab" for r in (2, 1) for n in LINES]
    write_table("all.csv", "system seed id human", rows)
    result = cli.json("{system}/{repeat}.txt", *TEXTS[2:], "--scores", "human=all.csv")
    assert result["repeats"]["a"]["scores"]["human"] == [27, 28]


def seeded(system):
    luck = random.Random(system)
    return [(seed, n, round(n + 3 * seed + luck.random(), 3)) for seed in (1, 2, 3) for n in LINES]


@pytest.mark.parametrize("name", ["seed", "random_seed"])
def test_a_file_of_seeds_without_ids_is_repeats(cli, name):
    for system in "ab":
        write_table(f"ids/{system}.csv", "seed id human", seeded(system))
        write_table(f"{system}.csv", f"{name} human", [(s, x) for s, _, x in seeded(system)])
    found, wanted = cli.json("a.csv", "b.csv"), cli.json("ids/a.csv", "ids/b.csv")
    assert found["repeats"]["a"]["labels"] == ["1", "2", "3"]
    assert found["significance"] == wanted["significance"]


def test_a_file_of_language_pairs_without_ids_is_a_table(cli):
    for system in "ab":
        rows = [(pair, score) for pair in ("en-de", "en-fr") for score in SCORES[system]]
        write_table(f"{system}.csv", "lp human", rows)
    assert list(cli.json("significance", "a.csv", "b.csv")["test_sets"]) == ["en-de", "en-fr"]


@pytest.mark.parametrize(
    "header",
    [
        "run id human",
        "step id human",
        "beam id human",
        "prompt id judge_score",
        "prompt id judge",
        "run text human",
    ],
)
def test_rows_that_a_setting_tells_apart_are_not_ratings(cli, header):
    name, key, score = header.split()
    label = "p{}" if name == "prompt" else "{}"
    rows = [
        (s, label.format(r), n if key == "id" else "x", x) for s in "ab" for r, n, x in seeded(s)
    ]
    path = write_table("long.csv", f"system {header}", rows)
    assert f"--column repeat={name}" in cli.error("significance", path)
    assert (
        len(
            cli.json(path, "--column", f"repeat={name}", "--metric", score)["repeats"]["a"][
                "labels"
            ]
        )
        == 3
    )


def test_a_setting_is_not_averaged_beside_a_rater_either(cli):
    rows = [(s, n, p, f"r{n}{p}", n) for s in "ab" for n in LINES for p in ("short", "long")]
    path = write_table("long.csv", "system id prompt annotator human", rows)
    assert "another 'prompt'" in cli.error("significance", path)


@pytest.mark.parametrize("raters", [("ann", "bo"), (1, 2)])
def test_an_average_of_raters_is_not_filed_under_one_of_them(cli, raters):
    rows = [
        (s, n, rater, f"note {n}{rater}", level + n % 3)
        for s in "ab"
        for n in LINES
        for rater, level in list(zip(raters, (90, 10), strict=True))[:: 1 - 2 * (n % 2)]
    ]
    path = write_table("long.csv", "system id annotator comment human", rows)
    assert means(cli.json(path)) == {"a": 51, "b": 51}
    assert "--column set=annotator" in cli.error(path, "--by", "annotator")
    sets = cli.json("table", path, "--column", "set=annotator")["test_sets"]
    assert [means(part)["a"] for part in sets.values()] == [91, 11]


def test_rows_without_ids_are_known_by_their_sources(cli):
    rows = [(s, f"Sentence {n % 11}", SCORES[s][n]) for s in "ab" for n in LINES]
    rows[COUNT + 1 : -1] = rows[COUNT + 1 : -1][::-1]
    assert gap(cli.json(write_table("long.csv", "system src human", rows))) == [10, 10]


@pytest.mark.parametrize("name", ["id", None])
def test_a_pandas_index_in_parquets_metadata(cli, name):
    for system, step in (("a", 1), ("b", -1)):
        frame = pd.DataFrame({"human": SCORES[system]}).rename_axis(name)
        (frame if name else frame.set_axis(range(1, COUNT + 1)))[::step].to_parquet(
            f"{system}.parquet"
        )
    assert gap(cli.json("a.parquet", "b.parquet")) == [10, 10]


def test_a_score_with_a_dot_in_its_name_is_ranked(cli):
    rows = [(s, n, n, n % 5 + ord(s)) for s in "abc" for n in LINES]
    path = write_table("long.csv", "system id adequacy gpt-4.1", rows)
    assert "gpt-4.1" in cli(path, "--lower-is-better", "adequacy", "--export", "saved.json").out
    assert "gpt-4.1" in cli("saved.json").out


def test_wmt25s_speech_documents_have_two_names(cli):
    for system in "ab":
        names = [(f"vid_x{n}", f"x{n}") if n % 2 else (f"y{n}",) * 2 for n in LINES]
        outputs = (
            {"doc_id": f"en-de_#_speech_#_{name}", "hypothesis": text}
            for (name, _), text in zip(names, OUTPUTS[system], strict=True)
        )
        scores = (
            {"language_pair": "en-de", "document_id": name, "metric_scores": {"human": [score]}}
            for (_, name), score in zip(names, SCORES[system], strict=True)
        )
        write_lines(f"{system}.jsonl", map(json.dumps, outputs))
        write(f"scores/{system}.jsonl", "\n".join(map(json.dumps, scores)))
    result = cli.json("a.jsonl", "b.jsonl", "--scores", "human=scores/{system}.jsonl")
    assert result["scored_entries"]["human"] == COUNT


@pytest.mark.parametrize("name", ["sample_id", "item", "uid", "segment_no"])
def test_an_id_may_have_a_less_usual_name(cli, name):
    write_scores(name, lambda n: [f"wmt24_{n + 1}"])
    assert gap(cli.json(*ATTACHED)) == [10, 10]
    assert gap(cli.json("a.csv", "b.csv")) == [10, 10]


def test_ids_with_several_prefixes_count_nothing(cli):
    write_scores("id", lambda n: [f"{'ab'[n % 2]}{n + 1}"])
    assert "do not say which line" in cli.error(*ATTACHED)


def test_two_parts_that_differ_by_one_in_their_ids_are_refused(cli):
    for system, first in (("a", 1), ("b", 0)):
        write_table(
            f"{system}.csv", "id human", [(n + first, SCORES[system][n]) for n in LINES[:8]]
        )
    assert "from 0 for one system" in cli.error(*ATTACHED)


@pytest.mark.parametrize(("name", "raters"), [("init", [0]), ("run", [1, 2]), ("prompt", [1, 2])])
def test_a_condition_is_not_averaged_where_rows_are_missing_or_rated_twice(cli, name, raters):
    kept = random.Random(0)
    rows = [
        (system, n, f"r{rater}", value, SCORES[system][n] + value + rater)
        for system in "ab"
        for n in LINES
        for rater in raters
        for value in (1, 2, 3)
        if kept.random() > 0.15
    ]
    path = write_table(
        "long.csv", f"system id {'annotator' if raters[1:] else 'x'} {name} human", rows
    )
    assert f"--column repeat={name}" in cli.error(path)
