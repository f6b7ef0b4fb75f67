"""Scores are never taken for those of another metric, model or function."""

import shutil
from pathlib import Path

import pytest

from mtsig_tui import compare
from support.builders import column, entries, write, write_lines, write_report, write_table
from support.tables import GOLDEN, warnings_of

SYSTEMS = {name: [f"{name} Satz {'x' * n}" for n in range(40)] for name in ("a", "bb")}


class Length:
    name, signature, needs = "mine", "v1", ()

    def __init__(self):
        self.n_scored = 0

    def score(self, segments):
        self.n_scored += len(segments)
        return [len(segment.output) for segment in segments]


class Words(Length):
    def score(self, segments):
        return [len(segment.output.split()) for segment in segments]


def gap(metric):
    return compare(SYSTEMS, metrics=[metric]).test("a", "bb").delta


def test_two_objects_with_one_signature_keep_their_scores_apart():
    renamed, again = Length(), Length()
    renamed.name = "other"
    assert [gap(Length()), gap(Words()), gap(renamed), gap(again)] == [-1, 0, -1, -1]
    assert (renamed.n_scored, again.n_scored) == (80, 0)


def test_the_scores_of_version_1_2_go_to_the_metric_that_gave_them(scratch):
    (scratch / "user_cache_path").mkdir()
    shutil.copy(GOLDEN / "scores-1.sqlite3", scratch / "user_cache_path" / "scores.sqlite3")
    length = Length()
    assert [gap(Words()), gap(length), gap(length)] == [0, -1, -1]
    assert length.n_scored == 8


CODE = "SCALE = 1\n\n\ndef size(output):\n    return SCALE * len(output)\n"


@pytest.mark.parametrize(
    ("later", "is_same"),
    [
        (f"# A remark.\n{CODE}", True),
        (CODE.replace("= 1", "= 2"), False),
        (CODE.replace("*", "+"), False),
    ],
)
@pytest.mark.parametrize("carrier", ["scores", "report"])
def test_a_function_that_was_edited_between_jobs_is_another(cli, later, is_same, carrier):
    for name, code in (("a", CODE), ("bb", later)):
        path = write(f"{name}/mine.py", code)
        run = write_lines(f"{name}.txt", SYSTEMS[name]), "--metric", f"python:{path}:size"
        flags = "--no-comet", "-o", f"{name}.json", "--save-scores", f"job-{name}.csv"
        assert cli("test", *run, *flags).code == 0
    runs = {
        "scores": ("a.txt", "bb.txt", "--scores", "size=job-*.csv"),
        "report": ("a.json", "bb.json"),
    }
    document = cli.json(*runs[carrier])
    assert (
        bool(document["significance"])
        == is_same
        == ("signatures_differ" not in warnings_of(document))
    )


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ({}, True),
        ({"metricx_model": "google/metricx-24-xl"}, False),
        ({"metricx_qe_mode": True}, False),
    ],
)
def test_reports_say_which_metricx_scored_them(cli, other, is_same):
    overall = {"metricx_model": "google/metricx-24-large", "metricx_qe_mode": False}
    rows = [{**row, "metricx_score": row["id"] / 9} for row in entries(0.2)]
    runs = (
        write_report("a", rows, overall=overall),
        write_report("b", rows, overall=overall | other),
    )
    assert cli("gate", *runs, "--metric", "metricx").code == (0 if is_same else 3)


def test_saved_scores_open_with_any_id(cli):
    ids = ["-1", "=a", "@2", "+3", *range(4, 40)]
    for name, outputs in SYSTEMS.items():
        write_table(f"{name}.csv", "id hyp", zip(ids, outputs, strict=True))
    write("mine.py", CODE)
    computed = cli.json(
        "a.csv", "bb.csv", "--metric", "python:mine.py:size", "--save-scores", "s.csv"
    )
    read = cli.json("a.csv", "bb.csv", "--scores", "size=s.csv")
    assert (read["significance"], read["scored_entries"]) == (
        computed["significance"],
        {"size": 40},
    )


def test_a_metrics_file_is_an_input(cli):
    write("mine.py", CODE)
    run = write_lines("a.txt", column(entries(0.1), "predicted")), "--metric", "python:mine.py:size"
    assert "input files" in cli.error("test", *run, "-o", "mine.py", "--force")
    assert Path("mine.py").read_text() == CODE


@pytest.mark.parametrize(
    ("metric", "advice"),
    [
        ("metricx:google/metricx-23-qe-xl-v2p0", "metricx-qe:"),
        ("metricx-qe:google/metricx-23-xl-v2p0", "metricx:"),
    ],
)
def test_a_metricx_23_reads_only_what_it_was_trained_on(cli, pair, metric, advice):
    assert f"as {advice}google" in cli.error(*pair, "--metric", metric)


def test_a_layer_that_the_model_lacks_is_refused(cli, pair):
    write("model/config.json", '{"num_hidden_layers": 6}')
    assert "has 6 layers" in cli.error(*pair, "--metric", "bertscore:model@7")


SCALED = """
class Size:
    name, signature, needs = "size", "v1", ()

    def __init__(self, scale):
        self.scale = scale

    def score(self, segments):
        return [self.scale * len(segment.output) for segment in segments]


one, two = Size({}), Size(2)
"""


def test_objects_of_one_class_and_files_of_one_name_keep_their_scores_apart(cli):
    files = [write_lines(f"{name}.txt", lines) for name, lines in SYSTEMS.items()]
    write("x/size.py", SCALED.format(1))
    write("y/size.py", SCALED.format(3))
    gaps = [
        cli.json("significance", *files, "--metric", f"python:{place}")["deltas"]["size"]
        for place in ("x/size.py:one", "x/size.py:two", "y/size.py:one")
    ]
    assert gaps == [-1, -2, -3]


@pytest.mark.parametrize("command", [("significance",), ("gate", "--higher-is-better", "size")])
def test_an_edited_helper_is_another_function_even_in_files_read_as_runs(cli, command):
    write("size.py", "import weights\n\ndef size(output):\n    return len(output)\n")
    for weight, (name, lines) in enumerate(SYSTEMS.items()):
        write("weights.py", f"WEIGHT = {weight}")
        run = write_lines(f"{name}.txt", lines)
        cli("test", run, "--metric", "python:size.py:size", "--save-scores", f"{name}.csv")
    outcome = cli(*command, "a.csv", "bb.csv")
    assert "different models, prompts or functions" in outcome.out
    assert outcome.code == (3 if "gate" in command else 0)


def test_old_scores_that_agree_only_in_part_are_not_taken(scratch):
    class Partly(Length):
        def score(self, segments):
            return [len(each.output) * each.output.startswith("a") for each in segments]

    (scratch / "user_cache_path").mkdir()
    shutil.copy(GOLDEN / "scores-1.sqlite3", scratch / "user_cache_path" / "scores.sqlite3")
    assert compare(SYSTEMS, metrics=[Partly()]).scores["mine"]["bb"] == 0
