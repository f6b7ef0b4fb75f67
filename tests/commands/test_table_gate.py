import json
from pathlib import Path

import numpy as np
import pytest

import mtsig_tui
from mtsig_tui import compare
from support.builders import column, entries, write_lines
from support.tables import (
    BLEU,
    CHRF,
    JUDGE,
    QUICK,
    REFS,
    STORED,
    seeds,
    warnings_of,
    write_scores,
    write_sets,
)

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
    assert "does worst on" in outcome.out or margin


def test_the_average_can_fail_where_no_set_does(gate):
    for number, noise in enumerate((NOISE, -NOISE)):
        write_scores(f"prod/s{number}.json", 50 + noise)
        write_scores(f"new/s{number}.json", 49.9 - noise)
    outcome, table = gate(*SIDES, *STORED)
    assert outcome.code == 1
    assert table["gate"]["test_sets"] == {"s0": "pass", "s1": "pass"}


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
    assert found.get("average", found)["gate"]["metrics"] == expected | {"fault_rate": "pass"}


@pytest.mark.parametrize("test_set", ["de", "{set}"])
def test_repeats_keep_one_unlucky_seed_from_failing_the_gate(gate, test_set):
    sizes = {"de": 600, "fr": 600}
    write_sets(seeds("prod", 0.28, 0.3, 0.32) | seeds("new", 0.32, 0.3, 0.28), sizes)
    for repeat, code in (("1", 1), ("{repeat}", 0)):
        sides = [f"out/{side}/{repeat}/{test_set}.txt" for side in ("prod", "new")]
        assert gate(*sides, "--ref", f"refs/{test_set}.txt")[0].code == code


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--margin", "bleu=x"], "0 or more, not 'x'"),
        (["--margin", "bleu=-1"], "0 or more"),
        (["--margin", "meteor=1"], "meteor"),
        (["--metric", JUDGE], "--higher-is-better judge.score"),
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


@pytest.mark.parametrize("test_set", ["de", "{set}"])
@pytest.mark.parametrize("count", [2, 3, 10])
@pytest.mark.parametrize("side", ["prod", "new"])
@pytest.mark.parametrize("noise", [1, 0.4])
def test_a_collapsed_repeat_never_passes(gate, test_set, count, side, noise):
    healthy = seeds("prod", *[0.05] * count) | seeds("new", *[0.05] * count)
    write_sets(healthy | {f"{side}/2": noise}, {"de": 30, "fr": 30})
    sides = [f"out/{name}/{{repeat}}/{test_set}.txt" for name in ("prod", "new")]
    outcome, found = gate(*sides, "--ref", f"refs/{test_set}.txt", "--on", "average")
    assert outcome.code == 3
    assert f"{side} repeat 2 (chrF++" in warnings_of(found)["collapsed_repeat"]


def test_a_collapse_goes_by_the_direction_of_the_metric(cli):
    for path, shift in (("a/1", 0), ("a/2", 0.1), ("b/1", 0), ("b/2", 9)):
        write_scores(f"{path}.json", 5 + NOISE + shift)
    flags = ("{system}/{repeat}.json", "--metric", JUDGE, *QUICK)
    assert "b repeat 2" in cli.warnings(*flags, "--lower-is-better", JUDGE)["collapsed_repeat"]
    assert "b repeat 1" in cli.warnings(*flags, "--higher-is-better", JUDGE)["collapsed_repeat"]


def test_real_seeds_have_not_collapsed(cli, data):
    runs = data / "multeval/hyps.lc.tok.en.{system}.opt{repeat}"
    flags = ("--ref", data / "multeval/refs.test2010.lc.tok.en.0", *QUICK)
    assert "collapsed_repeat" not in cli.warnings(runs, *flags)


@pytest.mark.parametrize(
    ("gains", "code", "verdict"),
    [
        ((9, -3), 0, "PASS on the average of 2 test sets"),
        ((1, -3), 1, "FAIL on the average"),
        ((3, None), 3, "UNDECIDED on s1, the average"),
    ],
)
def test_on_average_only_the_average_decides(cli, gate, gains, code, verdict):
    write_gains(*gains)
    outcome, table = gate(*SIDES, *STORED, "--on", "average")
    assert (outcome.code, table["gate"]["on"]) == (code, "average")
    assert list(table["test_sets"]) == ["s0", "s1"]
    for shown in (outcome.out, cli("table", "gate.json").out):
        assert f"Gate: {verdict}" in shown.splitlines()
        assert "The worst of" not in shown or "on the average (" in shown


def test_on_average_broken_input_on_one_set_is_still_undecided(gate):
    write_gains(3, 3)
    write_scores("new/s1.json", (53 - NOISE)[:-1])
    outcome, _ = gate(*SIDES, *STORED, "--on", "average")
    assert outcome.code == 3
    assert "On s1: The candidate lacks 1 entry" in outcome.out


def test_the_gate_judges_the_sets_that_are_named(cli, gate):
    write_gains(0, -9, 0)
    outcome, table = gate(*SIDES, *STORED, "--set", "s2", "--set", "s0")
    assert (outcome.code, list(table["test_sets"])) == (0, ["s2", "s0"])
    assert gate(*SIDES, *STORED, "--set", "s1")[0].code == 1
    assert "'s9'" in cli.error("gate", *SIDES, *STORED, "--set", "s9")


@pytest.mark.parametrize(
    ("best", "drop", "spread", "count", "is_collapsed"),
    [
        (0.838, 0.075, 0.1, 300, True),
        (95, 9, 1, 300, True),
        (95, 3, 1, 300, False),  # Small beside the score,
        (20, 4, 20, 3000, False),  # beside the entries' spread,
        (20, 10, 20, 20, False),  # or beside chance.
    ],
)
def test_a_collapse_is_large_on_every_count(best, drop, spread, count, is_collapsed):
    noise = np.random.default_rng(0).normal(0, spread, (2, count))
    values = noise - noise.mean(axis=1, keepdims=True) + [[best], [best - drop]]
    result = compare({"a": list(values), "b": values[0]})
    assert ("collapsed_repeat" in [warning.code for warning in result.warnings]) is is_collapsed


def test_a_blank_test_set_cannot_hide_in_the_average():
    good, references = (column(entries(0.2), key) for key in ("predicted", "expected"))
    sets = [dict.fromkeys(map(str, range(3)), texts) for texts in (good, good, references)]
    sets[1]["0"] = [""] * len(good)
    assert mtsig_tui.gate(*sets, margin=50, on="average").outcome == "fail"
    lenient = {"": 50, "fault_rate": 1}
    assert mtsig_tui.gate(*sets, margin=lenient, on="average").outcome == "undecided"
