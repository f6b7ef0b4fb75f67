"""What the first release answered, later ones answer too. They may only add keys and columns."""

import json

import pytest

from replaying import ANSWERS, CASES, answer

RECORDED = json.loads(ANSWERS.read_bytes())
ABSENT = "(absent)"

# Released answers that were wrong. By case, the place that a failure names and its right value,
# under a comment that says why: `"pair": {"json/power/corpus_chrf/entries_needed": 1200}`.
CORRECTIONS = {}


def changes(then, now, place=()):
    """Each place where `now` does not keep what `then` had, with the value that it has instead."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from changes(value, now.get(key, ABSENT), (*place, key))
    elif isinstance(then, list) and isinstance(now, list):
        yield from changes(len(then), len(now), (*place, "length"))
        for index, pair in enumerate(zip(then, now, strict=False)):
            yield from changes(*pair, (*place, str(index)))
    elif type(then) is not type(now) or now != pytest.approx(then, abs=1e-9):
        yield "/".join(place), now


@pytest.mark.parametrize("case", CASES)
def test_a_released_answer_stays(cli, case):
    found = dict(changes(RECORDED[case], answer(case, cli)))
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
