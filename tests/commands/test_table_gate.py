import json
from pathlib import Path

import numpy as np
import pytest

from builders import write_lines
from tabling import BLEU, CHRF, JUDGE, QUICK, REFS, STORED, seeds, write_scores, write_sets

NOISE = np.tile([1, -1], 20)
SIDES = ("prod/{set}.json", "new/{set}.json")


def write_gains(*gains):
    """The candidate's, on the sets `s0`, `s1`… The interval on each is about ± 0.6."""
    for number, gain in enumerate(gains):
        write_scores(f"prod/s{number}.json", 50 + NOISE)
        if gain is not None:
            write_scores(f"new/s{number}.json", 50 - NOISE + gain)


@pytest.fixture
def gate(cli):
    def gate(*arguments):
        outcome = cli("gate", *arguments, *QUICK, "--export", "gate.json")
        assert outcome.code != 2, outcome.err
        return outcome, json.loads(Path("gate.json").read_bytes())

    return gate


@pytest.mark.parametrize(
    ("gains", "margin", "code", "outcomes", "verdict"),
    [
        ((0, 3), None, 0, "pass pass pass", "PASS on all 2 test sets and on their average"),
        ((9, -3), None, 1, "pass fail pass", "FAIL on s1"),
        ((-3, -3), None, 1, "fail fail fail", "FAIL on s0, s1, the average"),
        ((0, -3), 5, 0, "pass pass pass", "PASS on all 2 test sets and on their average"),
        ((3, -2), 2, 3, "pass undecided pass", "UNDECIDED on s1"),
        ((-2, -5, 9), 2, 1, "undecided fail pass pass", "FAIL on s1"),
        ((3, None), None, 3, "pass undecided undecided", "UNDECIDED on s1, the average"),
        ((-3, None), None, 1, "fail undecided undecided", "FAIL on s0"),
    ],
)
def test_the_worst_outcome_decides_and_is_named(gate, gains, margin, code, outcomes, verdict):
    write_gains(*gains)
    outcome, table = gate(*SIDES, *STORED, *(["--margin", margin] if margin else []))
    assert outcome.code == code
    assert [*table["gate"]["test_sets"].values(), table["gate"]["average"]] == outcomes.split()
    assert f"Gate: {verdict}" in outcome.out.splitlines()
    assert ("by chance" in " ".join(outcome.out.split())) == (margin is None)


def test_the_average_can_fail_where_no_set_does(gate):
    for number, noise in enumerate((NOISE, -NOISE)):
        write_scores(f"prod/s{number}.json", 50 + noise)
        write_scores(f"new/s{number}.json", 49.9 - noise)
    outcome, table = gate(*SIDES, *STORED)
    assert outcome.code == 1
    assert table["gate"]["test_sets"] == {"s0": "pass", "s1": "pass"}


def test_it_says_how_often_so_many_tests_fail_by_chance(gate):
    write_gains(0, 0, 0)
    words = " ".join(gate(*SIDES, *STORED)[0].out.split())
    assert "Of 4 tests" in words
    assert "about 10%" in words


def test_entries_that_the_candidate_lacks_leave_their_set_undecided(gate):
    write_gains(3, 3)
    write_scores("new/s1.json", (53 - NOISE)[:-1])
    assert gate(*SIDES, *STORED)[1]["gate"]["test_sets"] == {"s0": "pass", "s1": "undecided"}


def test_a_set_that_the_baseline_lacks_is_not_judged(gate):
    write_gains(0, 0, -9)
    Path("prod/s2.json").unlink()
    outcome, table = gate(*SIDES, *STORED)
    assert (outcome.code, list(table["test_sets"])) == (0, ["s0", "s1"])
    assert "s2" in outcome.err


@pytest.mark.parametrize("test_set", ["de", "{set}"])
@pytest.mark.parametrize(
    ("margins", "expected"),
    [
        ([], {CHRF: "fail"}),
        (["chrf++=99"], {CHRF: "pass"}),
        (["bleu=99"], {CHRF: "fail", BLEU: "pass"}),
        (["99", "bleu=0"], {CHRF: "pass", BLEU: "fail"}),
    ],
)
def test_a_margin_for_one_metric(gate, test_set, margins, expected):
    write_sets({"prod": 0.1, "new": 0.6}, {"de": 12, "fr": 12})
    sides = [f"out/{side}/{test_set}.txt" for side in ("prod", "new")]
    flags = [f"--margin={margin}" for margin in margins]
    _, found = gate(*sides, "--ref", f"refs/{test_set}.txt", *flags)
    assert found.get("average", found)["gate"]["metrics"] == expected


@pytest.mark.parametrize("test_set", ["de", "{set}"])
def test_repeats_keep_one_unlucky_seed_from_failing_the_gate(gate, test_set):
    write_sets(seeds("prod", 0.1, 0.3, 0.5) | seeds("new", 0.5, 0.3, 0.1))
    for repeat, code in (("1", 1), ("{repeat}", 0)):
        sides = [f"out/{side}/{repeat}/{test_set}.txt" for side in ("prod", "new")]
        assert gate(*sides, "--ref", f"refs/{test_set}.txt")[0].code == code


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--margin", "bleu=x"], "METRIC=M"),
        (["--margin", "bleu=-1"], "0 or more"),
        (["--margin", "meteor=1"], "meteor"),
        (["--metric", JUDGE], "direction is unknown"),
    ],
)
def test_bad_margins_and_metrics(cli, flags, message):
    write_gains(0, 0)
    assert message in cli.error("gate", *SIDES, *flags, *QUICK)


def test_the_sides_must_share_a_set(cli):
    write_sets({"prod": 0.1}, {"de": 12, "fr": 12})
    write_sets({"new": 0.1}, {"it": 12})
    assert "in common" in cli.error("gate", "out/prod/{set}.txt", "out/new/{set}.txt", *REFS)


def test_a_bad_file_is_an_error_that_names_it(cli):
    write_sets()
    write_lines("out/good/fr.txt", ["too short"])
    assert "good/fr.txt" in cli.error("gate", "out/base/{set}.txt", "out/good/{set}.txt", *REFS)
