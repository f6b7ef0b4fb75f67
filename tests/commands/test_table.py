import json
from pathlib import Path

import numpy as np
import pytest

from mtsig_tui import limits
from support.builders import SAMPLES, entries, write, write_lines
from support.tables import (
    BLEU,
    CHRF,
    JUDGE,
    QUICK,
    REPORTS,
    SIZES,
    TABLE,
    lines_of,
    warnings_of,
    write_reports,
    write_scores,
    write_sets,
)


@pytest.mark.parametrize("flags", [[], ["--method", "ar", "--resample-by", "doc"]], ids=str)
def test_a_cell_is_the_comparison_run_alone(cli, flags):
    write_sets()
    flags = [*flags, "--metric", "chrf++", "--metric", "bleu", "--by", "length", *QUICK]
    table = cli.json(*TABLE, "--docs", "docs/{set}.txt", *flags)
    for name in ("fr", "it"):
        set_files = ["--ref", f"refs/{name}.txt", "--docs", f"docs/{name}.txt"]
        alone = cli.json(f"out/{{system}}/{name}.txt", *set_files, "--baseline", "base", *flags)
        for key in ("scores", "confidence_intervals", "significance", "against_baseline", "slices"):
            assert table["test_sets"][name][key] == alone[key]


def test_the_document_and_its_defaults(cli):
    write_sets()
    table = cli.json(*TABLE)
    assert (table["format"], table["format_version"]) == ("mtsig-table", 1)
    assert (table["systems"], table["baseline"]) == (["base", "good", "poor"], "base")
    assert (table["metric_order"], table["primary"]) == ([CHRF, BLEU], CHRF)
    assert table["test_set_order"] == list(SIZES)
    assert table["average"]["n_entries"] == sum(SIZES.values())
    assert table["n_tests"] == 2 * 2 * (3 + 1)
    assert table["warnings"] == []


def test_rows_and_columns_keep_the_order_asked_for(cli):
    write_sets()
    choices = ["--system", "poor", "--system", "good", "--set", "it", "--set", "de"]
    table = cli.json(*TABLE, *choices, *QUICK)
    assert (table["systems"], table["baseline"]) == (["poor", "good"], "poor")
    assert list(table["test_sets"]) == ["it", "de"]
    assert list(table["test_sets"]["it"]["scores"]) == ["poor", "good"]
    table = cli.json(*TABLE, *choices, "--baseline", "base", *QUICK)
    assert (table["systems"], table["baseline"]) == (["base", "poor", "good"], "base")


@pytest.mark.parametrize(("direction", "better", "worse"), [("higher", 2, 1), ("lower", 1, 2)])
def test_wins_follow_the_direction(cli, direction, better, worse):
    noise = np.tile([1, -1], 15)
    for name, gap in enumerate([5, 5, -5, 0]):
        write_scores(f"out/a/{name}.json", 50 + noise)
        write_scores(f"out/b/{name}.json", 50 - noise + gap)
    table = cli.json(*REPORTS, "--metric", JUDGE, f"--{direction}-is-better", JUDGE, *QUICK)
    assert table["wins"] == {"b": {JUDGE: {"better": better, "worse": worse, "neither": 1}}}


def test_a_stored_score_must_be_on_every_set(cli):
    for system in "ab":
        write_scores(f"out/{system}/de.json", range(30))
        write_scores(f"out/{system}/fr.json", range(30))
    assert cli.json(*REPORTS, *QUICK)["metric_order"] == [CHRF, BLEU, JUDGE]
    for system in "ab":
        write(f"out/{system}/it.json", json.dumps({"entries": entries(0.2, system)}))
    table = cli.json(*REPORTS, *QUICK)
    assert table["metric_order"] == [CHRF, BLEU]
    assert JUDGE in warnings_of(table)["not_averaged"]


def test_a_metric_must_point_one_way_on_every_set_and_is_a_rate_only_if_on_all(cli):
    for system in "ab":
        for name, sign, scale in (("de", 1, 0.05), ("fr", -1, 5)):
            rows = (f"{n},{sign * n},{scale * n}" for n in range(12))
            write_lines(f"out/{system}/{name}.csv", ["id,mqm,human", *rows])
    table = cli.json("table", "out/{system}/{set}.csv", *QUICK)
    assert {name: metric["is_rate"] for name, metric in table["metrics"].items()} == {
        "human": False
    }
    assert "MQM" in warnings_of(table)["not_averaged"]


def test_a_copy_of_the_reference_is_left_out(cli):
    write_reports({"a": 0.1, "b": 0.3, "human": 0})
    table = cli.json("table", "out", *QUICK)
    assert table["systems"] == ["a", "b"]
    assert any("human" in message for message in warnings_of(table).values())


def test_runs_of_one_name_are_told_apart_by_their_folders(cli):
    for system in ("new", "old"):
        for name, size in (("de", 12), ("fr", 14)):
            rows = [{**row, "id": f"{name}{row['id']}"} for row in entries(0.2, system, size)]
            report = {"config": {"model": "ours"}, "entries": rows}
            write(f"out/{system}/{name}_report.json", json.dumps(report))
    assert cli.json("table", "out", *QUICK)["systems"] == ["new", "old"]


@pytest.mark.parametrize(("lost", "is_warned"), [((0, 0), False), ((0, 1), True)])
def test_sets_of_one_size_that_pairing_leaves_different_entries(cli, lost, is_warned):
    for name, position in zip(("de", "fr"), lost, strict=True):
        rows = entries(0.3, 1)
        del rows[position]
        write(f"out/a/{name}.json", json.dumps({"entries": entries(0.2)}))
        write(f"out/b/{name}.json", json.dumps({"entries": rows}))
    assert ("sets_unaligned" in cli.warnings(*REPORTS, *QUICK)) == is_warned


def test_each_set_has_its_tokenizer_and_all_have_one_primary_metric(cli):
    write_sets({"a": 0.1, "b": 0.3}, {"de": 30})
    for name, path in {"a": "out/a", "b": "out/b", "ref": "refs"}.items():
        write_lines(f"{path}/ja.txt", lines_of(SAMPLES / "ja-chrfpp" / f"{name}.txt"))
    table = cli.json(*TABLE, *QUICK)
    parts = [table, table["average"], *table["test_sets"].values()]
    assert {part["primary"] for part in parts} == {"corpus_chrf_plain"}
    signatures = [part["metrics"][BLEU]["signature"] for part in parts]
    assert ["tok:13a" in signature for signature in signatures] == [False, False, True, False]


def test_a_warning_that_the_sets_share_is_said_once(cli):
    write_sets(sizes=dict.fromkeys(SIZES, 12))
    assert cli(*TABLE, *QUICK).err.count("[small_sample]") == 1
    assert "every test set" in cli.warnings(*TABLE, *QUICK)["small_sample"]


@pytest.mark.parametrize("count", [3, 11, 25])
def test_a_terminal_gets_eighty_columns_and_very_many_sets_only_in_sum(cli, monkeypatch, count):
    monkeypatch.setenv("COLUMNS", "80")
    write_sets({"a": 0.1, "b": 0.6}, {f"en-{n:02}": 10 for n in range(count)})
    out = cli(*TABLE, "--metric", "bleu", *QUICK, "--export", "table.md").out
    assert max(len(line) for line in out.splitlines() if not line.endswith(".")) <= 80
    assert ("en-02" in out) == (count < 25)
    assert count != 11 or out.index("Average") < out.index("en-02")
    assert f"en-{count - 1:02}" in Path("table.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--system", "god"], "from: base, good, poor"),
        (["--set", "es"], "from: de, fr, it"),
        (["--baseline", "none"], "--baseline"),
        (["--resample-by", "doc"], "--docs"),
    ],
)
def test_bad_choices(cli, flags, message):
    write_sets()
    assert message in cli.error(*TABLE, *flags)


def test_systems_must_share_a_set(cli):
    write_sets({"a": 0.1}, {"de": 12})
    write_sets({"b": 0.1}, {"fr": 12})
    assert "share a test set" in cli.error(*TABLE)


def test_an_export_never_replaces_an_input(cli):
    paths = [write_scores(f"out/{s}/{name}.json", range(12)) for s in "ab" for name in SIZES]
    assert "input files" in cli.error(*REPORTS, "--export", paths[-1])


def test_the_limit_on_runs_is_for_one_set_and_limits_come_before_the_work(cli, monkeypatch):
    write_sets()
    monkeypatch.setattr(limits, "MAX_RUNS", 3)
    monkeypatch.setattr(limits, "MAX_TEST_SETS", 3)
    assert cli(*TABLE, *QUICK).code == 0
    write("out/base/de.txt", "too short\n")
    for limit, message in (("MAX_RUNS", "too many runs"), ("MAX_TEST_SETS", "too many test sets")):
        monkeypatch.setattr(limits, limit, 2)
        assert message in cli.error(*TABLE)


def test_without_a_pattern_sets_are_told_apart_by_their_entries(cli):
    for name, size in SIZES.items():
        for system in "ab":
            report = {"config": {"model": system}, "entries": entries(0.2, system, size)}
            report["entries"] = [{**row, "id": f"{name}{row['id']}"} for row in report["entries"]]
            write(f"out/{name}/{system}_report.json", json.dumps(report))
    table = cli.json("table", "out", *QUICK)
    assert (table["systems"], len(table["test_sets"])) == (["a", "b"], 3)
    assert cli.json("significance", "out", *QUICK) == table
