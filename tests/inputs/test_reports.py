"""Harness reports: reading, pairing, labelling and finding them."""

import json
import os
from pathlib import Path

import pytest

from mtsig_tui.data.align import id_order
from support.builders import by_metric, changed, column, entries, with_values, write, write_report

GOOD = json.dumps({"run_id": "x", "entries": entries(0.1)})


def report_with(**changes):
    return json.dumps({"entries": changed(entries(0.1), {2}, **changes)})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GOOD[:500], "truncated"),
        ("", "empty"),
        ("7", "not a run"),
        ('{"name": "package"}', "not a harness's report"),
        ('{"run_id": "x", "entries": {}}', "must be a list"),
        ('{"run_id": "x", "entries": []}', "no entries"),
        (report_with(predicted=5), "entry 3: 'predicted' must be text"),
        (report_with(id=None), "entry 3: 'id' is missing"),
        (report_with(id="1"), "2 entries have the id '1'"),
        (report_with(exact_match="no"), "true or false"),
        (report_with(comet_score="high"), "must be a number"),
        (
            json.dumps({"entries": [{**row, "id": -row["id"]} for row in entries(0)]}),
            "share no ids",
        ),
        (json.dumps({"entries": changed(entries(0), range(31), expected="x")}), "31 of 60"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_names_the_file_and_the_cause(cli, pair, text, cause):
    message = cli.error("significance", pair[0], write("bad.json", text))
    assert "bad.json" in message
    assert cause in message


@pytest.mark.parametrize(
    "save",
    [
        lambda report: "\ufeff" + json.dumps(report, indent=2).replace("\n", "\r\n"),
        lambda report: json.dumps({"results": report["entries"]}),
        lambda report: json.dumps({"entries": report["entries"][::-1]}),
        lambda report: json.dumps(
            {"entries": [{**r, "id": str(r["id"])} for r in report["entries"]]}
        ),
    ],
    ids=["bom and crlf", "run log", "another order", "ids as text"],
)
def test_the_same_entries_give_the_same_result(cli, pair, save):
    variant = write("variant.json", save(json.loads(pair[0].read_text())))
    assert cli.json(variant, pair[1])["significance"] == cli.json(*pair)["significance"]


def test_ids_go_by_value_and_then_by_code_point():
    assert sorted(["b", "10", "B", "9", "-1", "٣"], key=id_order) == [
        "9",
        "10",
        "-1",
        "B",
        "b",
        "٣",
    ]


def test_unshared_and_mismatched_ids_are_dropped(cli, pair):
    short = write_report("short", changed(entries(0.4, 2, 50), {49}, expected="another"))
    document = cli.json(pair[0], short)
    alone = [write_report(f"{s}", entries(noise, s, 49)) for noise, s in ((0.1, 1), (0.4, 2))]
    assert document["significance"] == cli.json(*alone)["significance"]
    assert "10 from good" in document["warnings"][0]["message"]
    assert "1 whose reference differs" in document["warnings"][0]["message"]


def test_an_unknown_plugin_is_tested_by_its_entries(cli):
    plugin = {"plugin": "crk_fst_validity", "key": "avg_fst_validity"}
    a = write_report("a", with_values(entries(0.2), [True] * 58 + [0.0, None], **plugin))
    b = write_report("b", with_values(entries(0.2), [0.25] * 58 + [float("nan"), 9], **plugin))
    result = by_metric(cli.json(a, b)["significance"])["crk_fst_validity.avg_fst_validity"]
    assert (result["system_a_score"], result["system_b_score"], result["winner"]) == (1, 0.25, "A")


def test_known_plugins_have_directions_aggregate_names_and_counts(cli):
    def run(name, rate):
        values = {"code_switching": {"code_switching_rate": rate, "total_words": 5, "words": []}}
        return write_report(name, changed(entries(0.2), range(60), plugin_metrics=values))

    a, b, rate = run("a", 0.25), run("b", 0.5), "code_switching.code_switching_rate"
    assert list(cli.json(a, b)["metrics"])[3:] == [rate]
    [result] = cli.json(a, b, "--metric", "code_switching.avg_code_switching_rate")["significance"]
    assert (result["metric_name"], result["winner"]) == (rate, "A")
    assert (
        cli.json(a, b, "--metric", "code_switching.total_words")["significance"][0]["p_value"] == 1
    )


def test_runs_of_one_model_are_told_apart(cli):
    configs = {
        "run_1_aaa": {"model": "lab/m", "temperature": 0},
        "run_2_bbb": {"model": "lab/m", "temperature": 0},
        "run_3_ccc": {"model": "lab/m", "temperature": 0.7},
        "run_4_ddd": {"model": "lab/m", "method_path": "methods/rules"},
    }
    paths = [write_report(name, entries(0.2), config=own) for name, own in configs.items()]
    assert column(cli.json(*paths)["runs"], "label") == [
        "m t=0 aaa",
        "m t=0 bbb",
        "m t=0.7",
        "rules",
    ]
    assert column(cli.json(paths[0], paths[0])["runs"], "run_id") == ["run_1_aaa", "run_1_aaa#2"]


def test_a_folder_lists_each_run_once_and_survives_what_else_is_there(cli, pair):
    write("good.json", json.dumps({"run_id": "good", "results": entries(0.1)}))
    write("corpus.json", json.dumps({"entries": [{"id": 1, "source": "a", "reference": "b"}]}))
    write("package.json", "{}")
    assert column(cli.json(".")["runs"], "run_id") == ["good", "poor"]
    write("deep/broken.json", GOOD[:99])
    Path("deep/loop").symlink_to("..")
    Path("knot.json").symlink_to("knot.json")
    os.mkfifo("pipe.json")
    listing = cli()
    assert (listing.code, listing.out.count("_report.json")) == (0, 2)
    assert all(name in listing.err for name in ("broken.json", "knot.json", "pipe.json"))
    assert "package" not in listing.out + listing.err


def test_a_folder_of_several_test_sets_is_a_table(cli, pair):
    write_report("other", changed(entries(0), range(60), expected="x"))
    assert len(cli.json("significance", ".")["test_sets"]) == 2
