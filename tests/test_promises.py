"""What the first release answered, later ones answer too. They may only add keys and columns."""

import json
import re

import pytest

from support.released_answers import ABSENT, ANSWERS, CASES, answer, changes

RECORDED = json.loads(ANSWERS.read_bytes())

# Released answers that were wrong. By case, the place that a failure names and its right value,
# under a comment that says why: `"pair": {"json/power/corpus_chrf/entries_needed": 1200}`.
# `chrf` was refused as ambiguous, and is sacreBLEU's metric now.
# A ranking counts the tests that it shows, which a plugin's are not.
# A close call is worded in the verdict, and the gate tests the fault rate too.
WITH_FAULTS = {"json/metric_order/length": 2, "json/significance/length": 2, "json/n_tests": 2}
CORRECTIONS = {
    "unknown metric": {"exit": 0},
    "ranking": {"json/n_tests": 9},
    "run_significance_tests": {"warnings/borderline": ABSENT},
    **dict.fromkeys(
        ("gate passes", "gate fails", "gate spans its margin", "gate lacks entries"), WITH_FAULTS
    ),
}
# The gap to detect was 1 on every scale.
ON_A_SHORT_SCALE = re.compile(r"power/(judge\.score|human)/(detect|entries_needed)$")


@pytest.mark.parametrize("case", CASES)
def test_a_released_answer_stays(cli, case):
    found = dict(changes(RECORDED[case], answer(case, cli)))
    found = {place: value for place, value in found.items() if not ON_A_SHORT_SCALE.search(place)}
    assert found == pytest.approx(CORRECTIONS.get(case, {}), abs=1e-9), f"changed: {found}"


def test_every_recorded_or_corrected_case_is_replayed():
    assert {*RECORDED, *CORRECTIONS} == set(CASES)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"rows": [{"p": 0.5 + 1e-10, "added": 1}], "flag": True, "added": 1}, {}),
        ({"rows": [{"p": 0.5 + 1e-8}], "flag": True}, {"rows/0/p": 0.5 + 1e-8}),
        ({"rows": [{"p": 0.5}, {"p": 0.5}], "flag": True}, {"rows/length": 2}),
        ({"rows": [{}], "flag": 1}, {"rows/0/p": ABSENT, "flag": 1}),
    ],
)
def test_only_added_keys_and_rounding_go_unreported(now, expected):
    assert dict(changes({"rows": [{"p": 0.5}], "flag": True}, now)) == expected
