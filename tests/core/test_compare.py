"""What `compare` takes as input, called as a user would call it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mtsig_tui import InputError
from support.api_data import (
    BASE,
    BOTH,
    LONG,
    ONE_SET,
    OTHER,
    OURS,
    QUICK,
    REFS,
    N,
    compare,
    numbers,
)
from support.builders import column, write, write_lines

LOW, HIGH = [n / 12 for n in range(N)], [n / 10 + n % 2 / 10 for n in range(N)]
WIDE = pd.DataFrame({**BOTH, "reference": REFS})


def shuffled(frame):
    return frame.sample(frac=1, random_state=1)


@pytest.fixture
def files():
    for name, lines in {**BOTH, "other": OTHER, "refs": REFS}.items():
        write_lines(f"{name}.txt", lines)


@pytest.fixture(scope="module")
def plain():
    return compare(BOTH, REFS)


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--method ar --n-trials 90 --seed 3", {"method": "ar", "n_trials": 90, "seed": 3}),
        ("--metric bleu --tokenize char", {"metrics": "bleu", "tokenize": "char"}),
        ("--lowercase --alpha 0.2 --detect 3", {"lowercase": True, "alpha": 0.2, "detect": 3}),
        (
            "--docs docs.txt --resample-by doc",
            {"documents": np.arange(N) // 2, "resample_by": "doc"},
        ),
        ("--source ours.txt", {"sources": OURS}),
    ],
)
def test_numbers_and_warnings_are_the_command_lines(cli, files, flags, keywords):
    write_lines("docs.txt", np.arange(N) // 2)
    arguments = ("base.txt", "ours.txt", "--ref", "refs.txt", *QUICK, *flags.split())
    expected, result = cli.json("significance", *arguments), compare(BOTH, REFS, **keywords)
    assert numbers(result) == expected["significance"]
    assert [each.code for each in result.warnings] == column(expected["warnings"], "code")


@pytest.mark.parametrize(
    "given",
    [
        lambda: ({"base": tuple(BASE), "ours": np.array(OURS)}, iter(REFS)),
        lambda: (WIDE[["base", "ours"]].astype("category"), WIDE.reference.astype("string")),
        lambda: ({name: pd.Series(BOTH[name], index=[7] * N) for name in BOTH}, REFS),
        lambda: ({"base": "base.txt", "ours": OURS}, REFS),
        lambda: ({"base": BASE, "ours": Path("ours.txt")}, "refs.txt"),
        lambda: (BOTH, [REFS]),
        lambda: (BOTH, [[text, None] for text in REFS]),
        lambda: (WIDE,),
        lambda: (LONG,),
        lambda: (LONG.set_index(["system", "id"]),),
        lambda: (LONG.drop(columns="ref"), REFS),
    ],
)
def test_every_shape_of_input_gives_the_same_numbers(files, plain, given):
    assert numbers(compare(*given())) == numbers(plain)


def test_line_ends_are_no_part_of_a_text():
    read = {name: [f"{text}\r\n" for text in texts] for name, texts in BOTH.items()}
    found, expected = (compare(each, REFS, top=2).to_dict() for each in (read, BOTH))
    assert "\\r" not in json.dumps(found)
    assert found["significance"] == expected["significance"]


def test_several_references_in_any_orientation(cli, files):
    flags = ("--ref", "refs.txt", "--ref", "other.txt", *QUICK)
    expected = cli.json("significance", "base.txt", "ours.txt", *flags)["significance"]
    for references in (
        [REFS, OTHER],
        list(zip(REFS, OTHER, strict=True)),
        pd.DataFrame({"first": REFS, "second": OTHER}),
        [Path("refs.txt"), Path("other.txt")],
    ):
        assert numbers(compare(BOTH, references)) == expected


def test_a_square_frame_of_references_has_a_column_for_each():
    systems = {"base": REFS[:2], "ours": OURS[:2]}
    square = pd.DataFrame({"first": REFS[:2], "second": OTHER[:2]})
    assert compare(systems, square).test("base", "ours").system_a_score == 100


def test_repeats_from_lists_and_patterns(cli, files):
    write_lines("seed1.txt", BASE)
    write_lines("seed2.txt", OTHER)
    arguments = ("base=seed{repeat}.txt", "ours.txt", "--ref", "refs.txt", *QUICK)
    expected = cli.json("significance", *arguments)["significance"]
    for base in ([BASE, OTHER], "seed{repeat}.txt", [Path("seed1.txt"), Path("seed2.txt")]):
        assert numbers(compare({"base": base, "ours": OURS}, REFS)) == expected


def test_scores_as_systems_or_beside_them():
    unrated = {"base": [None, *LOW[1:]], "ours": pd.Series([pd.NA, *HIGH[1:]], dtype="Float64")}
    for result in (
        compare(unrated),
        compare(pd.DataFrame(unrated)),
        compare(BOTH, REFS, scores={"judge": unrated}, metrics=["judge"]),
    ):
        test = result.test("ours", "base")
        assert test.delta == pytest.approx(np.mean(HIGH[1:]) - np.mean(LOW[1:]))


@pytest.mark.parametrize(
    ("base", "message"),
    [
        (BASE[1:], "base has 11 entries but ours has 12"),
        ("Ein Satz.", "base: .* is one string"),
        ([*BASE[1:], None], "base: the item at position 11 is None"),
        (pd.Series([np.nan, *BASE[1:]]), "base: the item at position 0 is nan"),
        ([[5, 8, 2]] * N, "base: .*token ids"),
        (np.ones((N, 20), dtype=int), "base: .*token ids"),
        ([text.split() for text in BASE], "base: each entry is a list"),
        (set(BASE), "base: .*of type set"),
        ([], "base: there are no entries"),
        ([np.inf] * N, "base: .*not text or a score"),
        ([BASE, BASE[1:]], r"base \(repeat 2\) has 11"),
        (pd.Series(BASE)[::-1], "base: its pandas index differs"),
        pytest.param("~ Ein Satz.", "base"),
        pytest.param(np.array(1.0), "base"),
        pytest.param([0.5, 10**400] * (N // 2), "base"),
    ],
)
def test_bad_outputs_name_the_system_and_the_cause(base, message):
    with pytest.raises(InputError, match=message):
        compare({"base": base, "ours": OURS}, pd.Series(REFS))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"references": REFS[1:]}, "references has 11"),
        ({"references": [*REFS[1:], None]}, "references: .*None"),
        ({"references": [REFS[1:]] * 2}, "2 lists of 11 texts"),
        ({"references": [REFS] * N}, "as many lists as entries"),
        ({"systems": {"base": BASE}}, "two or more systems"),
        ({"systems": {1: BASE, "1": OURS}}, "distinct"),
        ({"systems": WIDE.assign(base=[None, *BASE[1:]])}, "'base' has None or NaN"),
        ({"n_boostrap": 9}, "did you mean 'n_bootstrap'"),
        ({"metrics": ["blue"]}, "did you mean 'bleu'"),
        ({"baseline": "bsae"}, "did you mean 'base'"),
        ({"scores": {"judge": {"base": LOW, "our": HIGH}}}, "did you mean 'ours'"),
        ({"scores": {"judge": {"base": LOW}}}, "ours: there are no such scores"),
        ({"scores": {"judge": {"base": LOW, "ours": HIGH[1:]}}}, "ours: .*11 scores for 12"),
        ({"scores": {"judge": {"base": [LOW, LOW], "ours": HIGH}}}, "one for each of its repeats"),
        ({"scores": {"corpus_bleu": {"base": LOW, "ours": HIGH}}}, "corpus_bleu.* from the text"),
        pytest.param({"systems": WIDE.assign(base=[None, *BASE[1:]], note="")}, "None or NaN"),
        pytest.param({"systems": WIDE.assign(third=[[5, 8, 2]] * N)}, "third"),
        pytest.param({"references": [text.split() for text in REFS]}, "references"),
        pytest.param(
            {"systems": dict.fromkeys(BOTH, np.arange(240).reshape(N, 20)), "references": None},
            "token ids",
        ),
    ],
)
def test_other_mistakes(changes, message):
    with pytest.raises(InputError, match=message):
        compare(**{**ONE_SET, **changes})


def test_scores_beside_a_shuffled_long_frame_are_paired_or_refused():
    try:
        result = compare(shuffled(LONG), scores={"judge": {"base": LOW, "ours": LOW}})
    except InputError:
        return
    assert result.test("base", "ours", "judge").ci_upper == 0


def test_scores_follow_their_rows_when_a_frame_is_sorted():
    frame = shuffled(WIDE.assign(id=range(N), low=LOW, high=HIGH))
    scores = {"judge": {"base": frame.low, "ours": frame.high}}
    found = compare(frame[["id", *BOTH]], REFS, scores=scores).test("ours", "base", "judge")
    in_order = compare(BOTH, REFS, scores={"judge": {"base": LOW, "ours": HIGH}})
    assert found == in_order.test("ours", "base", "judge")


def test_a_list_beside_a_file_with_ids_is_paired_by_position_or_refused():
    write("base.csv", pd.DataFrame({"id": range(N), "score": LOW}).to_csv(index=False))
    try:
        result = compare({"base": "base.csv", "ours": LOW})
    except InputError:
        return
    assert result.test("base", "ours").delta == 0


def test_references_make_a_frames_texts_the_systems():
    frame = pd.DataFrame({**BOTH, "year": LOW, "weight": HIGH})
    assert compare(frame, REFS).test("ours", "base", "bleu").delta > 0


def test_equal_indexes_may_differ_in_type(plain):
    nullable = pd.Series(BASE, index=pd.Index(range(N), dtype="Int64"))
    assert numbers(compare({"base": nullable, "ours": pd.Series(OURS)}, REFS)) == numbers(plain)


def test_an_index_may_also_be_a_column(plain):
    frame = WIDE.assign(id=range(N)).set_index("id", drop=False)
    assert numbers(compare(frame)) == numbers(plain)


def test_systems_may_be_named_by_numbers():
    assert compare({1000: BASE, 2000: OURS}, REFS, baseline=1000).test(2000, 1000).delta > 0


def test_a_byte_order_mark_is_no_part_of_the_first_text(plain):
    marked = [f"\ufeff{OURS[0]}", *OURS[1:]]
    assert numbers(compare({"base": BASE, "ours": marked}, REFS)) == numbers(plain)
