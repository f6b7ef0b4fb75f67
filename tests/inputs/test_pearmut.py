"""Logs that Pearmut 1.1.6's server wrote for simulated raters: see scripts/record_pearmut.py."""

import json
from pathlib import Path
from statistics import fmean

import pytest

from support.builders import write_lines

LOGS = Path(__file__).with_name("pearmut")
EXPECTED = json.loads((LOGS / "expected.json").read_text())


def assert_gives(document, campaign):
    given = EXPECTED[campaign]
    means = {
        system: fmean(fmean(raters.values()) for raters in segments.values())
        for system, segments in given.items()
    }
    assert {name: own["human"] for name, own in document["scores"].items()} == pytest.approx(means)
    counts = {system: len(segments) for system, segments in given.items()}
    assert {run["run_id"]: run["n_entries"] for run in document["runs"]} == counts
    assert {document["n_entries"]} == set(counts.values())


def edited(campaign, edit):
    """The log, with a change to each of its segments."""
    lines = list(map(json.loads, (LOGS / f"{campaign}.jsonl").read_bytes().splitlines()))
    for line in lines:
        for item in line.get("item", []):
            if "tgt" in item:
                edit(item)
    return write_lines("edited.jsonl", list(map(json.dumps, lines)))


@pytest.mark.parametrize("campaign", EXPECTED)
def test_a_log_gives_what_the_raters_gave(cli, campaign):
    document = cli.json(LOGS / f"{campaign}.jsonl")
    assert_gives(document, campaign)
    assert document["n_documents"] == 5


@pytest.mark.parametrize("campaign", EXPECTED)
def test_the_download_has_each_campaign_as_a_test_set(cli, campaign):
    assert_gives(cli.json(LOGS / "annotations.json", "--set", campaign), campaign)


@pytest.mark.parametrize(
    ("campaign", "keys"),
    [("dynamic", ["item_id"]), ("single-stream", ["item_id", "src"]), ("task-based", ["src"])],
)
def test_segments_are_told_apart_without_ids_or_sources(cli, campaign, keys):
    log = edited(campaign, lambda item: [item.pop(key, None) for key in keys])
    assert_gives(cli.json(log), campaign)


def test_a_sentence_in_two_documents_is_two_entries_even_with_the_same_outputs(cli):
    log = edited("task-based", lambda item: item["tgt"].update(dict.fromkeys(item["tgt"], "Same.")))
    assert_gives(cli.json(log), "task-based")
