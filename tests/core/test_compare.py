"""`compare`, `compare_table`, `load` and `Result`, called as a user would call them."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mtsig_tui
from builders import column, entries, write, write_lines, write_report
from mtsig_tui import InputError, load

compare = partial(mtsig_tui.compare, n_bootstrap=50)
compare_table = partial(mtsig_tui.compare_table, n_bootstrap=50)
QUICK = ("--n-bootstrap", 50)

N = 12
REFS, BASE, OURS, OTHER = (
    column(entries(noise, seed, N), "predicted") for seed, noise in enumerate((0, 0.4, 0.1, 0.2))
)
BOTH = {"base": BASE, "ours": OURS}
LOW, HIGH = [n / 12 for n in range(N)], [n / 10 + n % 2 / 10 for n in range(N)]
WIDE = pd.DataFrame({**BOTH, "reference": REFS})
LONG = pd.DataFrame(
    {"system": ["base"] * N + ["ours"] * N, "id": [*range(N)] * 2, "hyp": BASE + OURS}
).assign(ref=REFS * 2)
ONE_SET = {"systems": BOTH, "references": REFS}
SETS = {"news": ONE_SET, "talks": {"systems": {"base": OTHER, "ours": OURS}, "references": REFS}}


def numbers(result):
    return result.to_dict()["significance"]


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
        ({"scores": {"judge": {"base": LOW}}}, "ours: this system has none"),
        ({"scores": {"judge": {"base": LOW, "ours": HIGH[1:]}}}, "ours: .*11 scores for 12"),
        ({"scores": {"judge": {"base": [LOW, LOW], "ours": HIGH}}}, "one for each repeat"),
        ({"scores": {"corpus_bleu": {"base": LOW, "ours": HIGH}}}, "computed from the text"),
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


def test_equal_indexes_may_differ_in_type():
    nullable = pd.Series(BASE, index=pd.Index(range(N), dtype="Int64"))
    compare({"base": nullable, "ours": pd.Series(OURS)}, REFS)


def test_an_index_may_also_be_a_column():
    compare(WIDE.assign(id=range(N)).set_index("id", drop=False))


def test_systems_may_be_named_by_numbers():
    assert compare({1000: BASE, 2000: OURS}, REFS, baseline=1000).test(2000, 1000).delta > 0


def test_a_test_is_in_the_order_asked_for(plain):
    forth, back = plain.test("ours", "base", "bleu"), plain.test("base", "ours", "corpus_bleu")
    assert forth.delta == -back.delta == forth.system_a_score - forth.system_b_score > 0
    assert (forth.ci_lower, forth.ci_upper) == (-back.ci_upper, -back.ci_lower)
    assert (forth.winner, back.winner, forth.p_value) == ("A", "B", back.p_value)
    assert plain.test("ours", "base").metric_name == "corpus_chrf"


def test_a_test_that_was_not_made(plain):
    for arguments, message in (
        (("our", "base"), "did you mean 'ours'"),
        (("ours", "base", "blue"), "did you mean 'bleu'"),
        (("ours", "ours"), "no test"),
    ):
        with pytest.raises(InputError, match=message):
            plain.test(*arguments)
    with pytest.raises(InputError, match="for tables"):
        plain.test("ours", "base", test_set="news")


def test_a_table_is_the_command_lines(cli):
    for name, given in SETS.items():
        write_lines(f"refs/{name}.txt", REFS)
        for system, lines in given["systems"].items():
            write_lines(f"out/{system}/{name}.txt", lines)
    pattern, references = "out/{system}/{set}.txt", "refs/{set}.txt"
    assert cli("table", pattern, "--ref", references, *QUICK, "--export", "t.csv").code == 0
    frame = pd.concat([LONG.assign(set="news"), LONG.assign(set="talks", hyp=OTHER + OURS)])
    for table in (
        compare_table(SETS),
        compare_table(frame),
        compare_table(pattern, references=references),
    ):
        table.export("own.csv")
        assert Path("own.csv").read_text() == Path("t.csv").read_text()


def test_a_tables_cells_average_and_choices(plain):
    table = compare_table(SETS)
    news, talks = (table.test("ours", "base", test_set=name) for name in SETS)
    assert news == plain.test("ours", "base")
    assert table.test("ours", "base").delta == pytest.approx((news.delta + talks.delta) / 2)
    chosen = compare_table(SETS, systems=["ours"], baseline="base", sets=["talks"])
    assert chosen.test("ours", "base").delta == pytest.approx(talks.delta)
    shared = compare_table({"news": {"systems": BOTH}}, references=write_lines("refs.txt", REFS))
    assert shared.test("ours", "base", test_set="news") == news
    assert compare_table(SETS, transpose=True).to_markdown() != table.to_markdown()
    with pytest.raises(InputError, match="did you mean 'news'"):
        table.test("ours", "base", test_set="new")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "no test sets"),
        ({"news": BOTH}, "news: expected"),
        ({"news": {"systems": BOTH, "reference": REFS}}, "news: .*did you mean 'references'"),
        ({"news": {"systems": BOTH, "references": REFS[1:]}}, "news: base has 12"),
    ],
)
def test_mistakes_in_a_table_name_the_set(given, message):
    with pytest.raises(InputError, match=message):
        compare_table(given)


@pytest.mark.parametrize(
    "make",
    [
        lambda: compare(BOTH, REFS, why=True, top=2, by=["length"]),
        lambda: compare({**BOTH, "seeds": [OTHER, BASE]}, REFS),
        lambda: compare_table(SETS),
    ],
)
def test_load_gives_back_what_was_exported(make):
    result = make()
    result.export("saved.json")
    loaded = load("saved.json")
    assert loaded.to_dict() == result.to_dict() == json.loads(Path("saved.json").read_bytes())
    assert loaded.test("ours", "base", "bleu") == result.test("ours", "base", "bleu")
    assert (repr(loaded), loaded.to_latex()) == (repr(result), result.to_latex())
    loaded.to_dict()["warnings"].append("changed")
    assert loaded.to_dict() == result.to_dict()
    with pytest.raises(InputError, match="never overwritten"):
        loaded.export("saved.json")


def test_load_opens_a_scored_report_and_no_other(cli):
    path = write_report("run", entries(0.2, count=N))
    with pytest.raises(InputError, match="mtsig did not save this"):
        load(path)
    assert cli("test", path, "--output", "scored.json").code == 0
    assert load("scored.json").to_dict() == json.loads(Path("scored.json").read_bytes())
    assert "corpus_chrf" in repr(load("scored.json"))


def test_exports_and_repr(plain):
    for name in ("out.tex", "out.md", "out.csv"):
        plain.export(name)
    assert Path("out.tex").read_text("utf-8") == plain.to_latex()
    assert Path("out.md").read_text("utf-8") == plain.to_markdown()
    rows, written = plain.to_pandas(), pd.read_csv("out.csv")
    assert list(rows) == list(written)
    assert list(rows.p_value) == pytest.approx(list(written.p_value))
    assert "is better on chrF++" in repr(plain)
    assert "small_sample" in repr(plain)
    assert "\x1b" not in repr(plain)


LOOP = """
import logging, random, signal, sys, warnings
import numpy
from mtsig_tui import compare

def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    logs = logging.root.level, logging.root.handlers[:], logging.root.manager.disable
    draws = random.getstate(), repr(numpy.random.get_state()), numpy.geterr()
    return handlers, logs, draws, warnings.filters[:]

before = state()
texts = [f"a b c {n} ." for n in range(120)]  # sacreBLEU would log that these are tokenised.
result = compare({"base": texts[::-1], "ours": texts}, texts, n_bootstrap=50)
repr(result), result._repr_html_(), result.to_dict()
assert result.warnings
assert state() == before
assert not {"textual", "pandas"} & set(sys.modules)
"""


def test_a_call_leaves_no_trace(scratch):
    done = subprocess.run([sys.executable, "-c", LOOP], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [*Path().iterdir(), *scratch.iterdir()] == []


def test_in_a_thread_and_in_an_event_loop(plain, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr("mtsig_tui.tui.app.MtsigApp.run", lambda _: None)

    def work():
        result = compare(BOTH, REFS)
        with pytest.raises(InputError, match=r"mtsig result\.json"):
            result.show()
        return numbers(result)

    async def in_loop():
        return work()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(work).result() == asyncio.run(in_loop()) == numbers(plain)


def test_progress_is_reported_on_request(plain, capsys):
    calls = []
    assert numbers(compare(BOTH, REFS, progress=lambda *step: calls.append(step))) == numbers(plain)
    assert calls
    assert all(phase and 0 <= done <= total for phase, done, total in calls)
    assert capsys.readouterr() == ("", "")
    assert numbers(compare(BOTH, REFS, progress=True)) == numbers(plain)
    assert capsys.readouterr().out == ""
