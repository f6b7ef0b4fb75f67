"""`mtsig test`."""

import json
from pathlib import Path

import pytest

from mtsig_tui import bootstrap_ci, corpus_chrf
from support.builders import changed, column, entries, with_values, write, write_lines

ROWS = changed(
    with_values(entries(0.2, in_documents=True), range(60)), {3}, predicted=None, error="timeout"
)


@pytest.fixture
def log():
    return write("run.json", json.dumps({"run_id": "r", "config": {"model": "m"}, "results": ROWS}))


def read(name):
    return json.loads(Path(name).read_bytes(), parse_constant=pytest.fail)


def test_a_run_log_gives_a_report_with_intervals(cli, log):
    assert "95% CI" in cli("test", log).out
    report = read("run_report.json")
    intervals = report["overall"]["confidence_intervals"]
    assert intervals["corpus_chrf"] == vars(
        bootstrap_ci(ROWS, corpus_chrf, metric_name="corpus_chrf")
    )
    assert intervals.keys() >= {"corpus_bleu", "exact_match_rate"}
    assert (report["config"], report["overall"]["error_count"]) == ({"model": "m"}, 1)
    assert column(report["entries"], "plugin_metrics") == column(ROWS, "plugin_metrics")


def test_the_flags_for_intervals(cli, log):
    cli("test", log, "--no-ci", "-o", "none.json")
    cli("test", log, "--n-bootstrap-ci", 200, "-o", "few.json")
    assert "confidence_intervals" not in read("none.json")["overall"]
    assert read("few.json")["overall"]["confidence_intervals"]["corpus_bleu"]["n_bootstrap"] == 200
    cli("test", log, "--n-bootstrap", 200, "-o", "same.json")
    assert read("same.json") == read("few.json")


def test_nothing_is_replaced_without_force_and_never_the_input(cli, log):
    write("run_report.json", "mine")
    assert "--force" in cli.error("test", log)
    assert Path("run_report.json").read_text() == "mine"
    assert cli("test", log, "--force").code == 0
    assert "never overwrites" in cli.error("test", log, "-o", log, "--force")


@pytest.mark.parametrize("kind", ["log", "text", "table"])
def test_a_report_reads_back_to_the_same_scores(cli, log, kind):
    rows = entries(0.3, count=20, in_documents=True)
    arguments = {
        "log": [log],
        "text": [
            write_lines("out.txt", ["", *column(rows, "predicted")[1:]]),
            *("--ref", write_lines("one.txt", ["", *column(rows, "expected")[1:]])),
            *("--ref", write_lines("two.txt", column(entries(0.1, count=20), "predicted"))),
            *("--docs", write_lines("docs.tsv", ["news\td1", "chat\td2"] * 10)),
        ],
        "table": [
            write("t.json", json.dumps([{**r, "human": r["id"], "genre": "x"} for r in rows]))
        ],
    }[kind]
    outcome = cli("test", *arguments, "-o", "report.json")
    assert ("small_sample" in outcome.err) == (kind != "log")
    flags = ["--by", "genre" if kind == "table" else "domain", "--resample-by", "doc"]
    before = cli.json(arguments[0], *arguments, *flags)
    after = cli.json("report.json", "report.json", *flags)
    assert after["significance"] == before["significance"]
    assert column(after["warnings"], "code") == column(before["warnings"], "code")
    assert list(after["slices"][flags[1]]) == list(before["slices"][flags[1]])
    assert list(after["confidence_intervals"].values()) == list(
        before["confidence_intervals"].values()
    )


def test_a_comet_model_without_the_extra_still_writes_the_report(cli, log, monkeypatch):
    outcome = cli("test", log, "--comet-model", "some/model")
    assert (outcome.code, read("run_report.json")["overall"]["comet_score"]) == (0, None)
    assert "mtsig-tui[comet]" in outcome.err
