"""Each of the gate's obstacles, and each of its boundaries from both sides."""

import json

import pytest

from support.builders import changed, entries, with_values, write_report

NAME = "judge.score"
CODES = {"pass": 0, "fail": 1, "undecided": 3}
SIGNS = {"higher": 1, "lower": -1}
FLAWS = {
    "a lacking entry": lambda rows: rows[:7] + rows[8:],
    "an errored entry": lambda rows: changed(rows, {7}, error="timeout"),
    "a lacking value": lambda rows: changed(rows, {7}, plugin_metrics={}),
}


def scored(values):
    return with_values(entries(0.2, count=len(values)), values)


BASELINE, BETTER, WORSE = (scored([level + n % 3 for n in range(40)]) for level in (50, 55, 45))


@pytest.fixture
def gate(cli):
    """The JSON document, once the exit code is seen to agree with it."""

    def gate(baseline, candidate, *flags, direction="higher"):
        paths = write_report("baseline", baseline), write_report("candidate", candidate)
        metric = "--metric", NAME, f"--{direction}-is-better", NAME
        outcome = cli("gate", *paths, *metric, *flags, "--n-bootstrap", 200, "--export", "-")
        document = json.loads(outcome.out)
        assert outcome.code == CODES[document["gate"]["outcome"]]
        return document

    return gate


def verdict(document):
    """The outcome, the metric's own outcome, and whether anything stands in the way."""
    gate = document["gate"]
    return gate["outcome"], gate["metrics"][NAME], bool(gate["obstacles"])


@pytest.mark.parametrize("margin", [[], ["--margin", 1]], ids=["no margin", "margin"])
@pytest.mark.parametrize("flaw", FLAWS.values(), ids=FLAWS)
def test_a_flaw_is_an_obstacle_only_if_the_candidate_alone_has_it(gate, flaw, margin):
    assert verdict(gate(BASELINE, flaw(BETTER), *margin)) == ("undecided", "pass", True)
    assert verdict(gate(BASELINE, flaw(WORSE), *margin)) == ("fail", "fail", True)
    assert verdict(gate(flaw(BASELINE), BETTER, *margin)) == ("pass", "pass", False)
    assert verdict(gate(flaw(BASELINE), flaw(BETTER), *margin)) == ("pass", "pass", False)


def test_one_differing_reference_is_an_obstacle_but_white_space_at_its_ends_is_not(gate):
    reference = BASELINE[7]["expected"]
    other, padded = (changed(BETTER, {7}, expected=reference + end) for end in (" Dorf", " "))
    assert verdict(gate(BASELINE, other)) == ("undecided", "pass", True)
    assert verdict(gate(BASELINE, padded)) == ("pass", "pass", False)


@pytest.mark.parametrize("direction", SIGNS)
def test_the_margin_at_each_end_of_the_interval(gate, direction):
    sign = SIGNS[direction]
    runs = scored([50] * 40), scored([50 - sign * (1 + n % 5) for n in range(40)])
    [result, _] = gate(*runs, direction=direction)["significance"]
    least, most = sorted(sign * result[end] for end in ("ci_lower", "ci_upper"))
    assert 2 < least < 3 < most < 4  # The mean drop is 3.
    for margin, outcome in (
        (0, "fail"),
        (least - 0.001, "fail"),
        (least, "undecided"),
        (most - 0.001, "undecided"),
        (most, "pass"),
    ):
        found = gate(*runs, "--margin", margin, direction=direction)["gate"]
        assert (found["outcome"], found["margin"]) == (outcome, margin)


def test_rounding_does_not_push_a_drop_over_the_margin(gate):
    assert 0.8 - 0.7 > 0.1
    document = gate(scored([0.8] * 40), scored([0.7] * 40), "--margin", 0.1)
    assert document["gate"]["outcome"] == "pass"


def test_a_margin_of_zero_asks_for_more_than_no_margin(gate):
    runs = scored([50] * 40), scored([45, 54] * 20)
    assert gate(*runs)["gate"]["outcome"] == "pass"
    assert gate(*runs, "--margin", 0)["gate"]["outcome"] == "undecided"


@pytest.mark.parametrize(("candidate", "decided"), [(BETTER, "pass"), (WORSE, "fail")])
@pytest.mark.parametrize(("unit", "too_few"), [("entry", 9), ("doc", 20)])
def test_a_decision_takes_ten_entries_in_six_documents(gate, candidate, decided, unit, too_few):
    baseline, candidate = (
        [{**row, "doc_id": n // 4} for n, row in enumerate(rows)] for rows in (BASELINE, candidate)
    )
    for count, outcome in ((too_few, "undecided"), (too_few + 1, decided)):
        document = gate(baseline[:count], candidate[:count], "--resample-by", unit)
        assert verdict(document) == (outcome, outcome, False)


def test_every_named_metric_is_judged(gate):
    document = gate(BASELINE, with_values(entries(0.5, 1, 40), [60] * 40), "--metric", "bleu")
    assert document["gate"]["metrics"] == {
        NAME: "pass",
        "corpus_bleu": "fail",
        "fault_rate": "pass",
    }
    assert document["gate"]["outcome"] == "fail"


def test_the_primary_metric_and_the_faults_are_judged_by_default(cli):
    flagged = changed(BASELINE, range(40), exact_match=True)
    paths = write_report("baseline", flagged), write_report("candidate", WORSE)
    assert cli.json("gate", *paths)["gate"]["metrics"] == {
        "corpus_chrf": "pass",
        "fault_rate": "pass",
    }
    assert cli("gate", *paths, "--metric", "exact").code == CODES["fail"]
