"""`Result`, `compare_table` and `load`, and how a call behaves in its host program."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import mtsig_tui
from mtsig_tui import InputError, load, run_significance_tests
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
from support.builders import entries, write_lines, write_report, write_table

compare_table = partial(mtsig_tui.compare_table, n_bootstrap=50)
SETS = {"news": ONE_SET, "talks": {"systems": {"base": OTHER, "ours": OURS}, "references": REFS}}


@pytest.fixture(scope="module")
def plain():
    return compare(BOTH, REFS)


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
        (("ours", "ours"), "was not tested"),
    ):
        with pytest.raises(InputError, match=message):
            plain.test(*arguments)
    with pytest.raises(InputError, match="leave out `test_set`"):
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
        ({}, "test sets is empty"),
        ({"news": BOTH}, "news: each test set must be a dict"),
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
    assert loaded.to_markdown() == result.to_markdown()
    assert loaded.to_latex() == result.to_latex()
    loaded.to_dict()["warnings"].append("changed")
    assert loaded.to_dict() == result.to_dict()
    with pytest.raises(InputError, match="never overwrites"):
        loaded.export("saved.json")


def test_load_opens_a_scored_report_and_no_other(cli):
    path = write_report("run", entries(0.2, count=N))
    with pytest.raises(InputError, match="not a comparison that mtsig saved"):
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


def test_no_file_that_went_with_lists_is_overwritten():
    path = write_table("refs.csv", "ref", zip(REFS))
    before = path.read_bytes()
    results = (
        compare(BOTH, "refs.csv"),
        compare_table({"de": {"systems": BOTH, "references": "refs.csv"}}),
        compare_table(LONG.drop(columns="ref"), references="refs.csv"),
    )
    for result in results:
        with pytest.raises(InputError, match="one of the input files"):
            result.export(path)
    assert path.read_bytes() == before


def test_a_table_shows_the_power_that_is_asked_for():
    assert "a gap of 0.25," in repr(compare_table({"de": ONE_SET}, detect=0.25))


def test_repeats_of_one_system_are_no_comparison():
    paths = [write_table(f"{n}.csv", "hyp ref", zip(BOTH[n], REFS, strict=True)) for n in BOTH]
    with pytest.raises(InputError, match="two or more systems"):
        run_significance_tests(f"x::1={paths[0]}", f"x::2={paths[1]}")
