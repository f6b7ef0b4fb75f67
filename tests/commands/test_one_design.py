"""Options, metrics, plans and messages are each declared once, so the front ends cannot drift."""

import ast
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import mtsig_tui
from mtsig_tui import InputError, compare, compare_reports, compare_table, load
from mtsig_tui.api.keywords import as_keyword
from mtsig_tui.cli.main import COMMANDS
from mtsig_tui.export.command import flags_of
from mtsig_tui.messages import Message, Option, joined, worded
from mtsig_tui.options.chosen import DECLARED, Options
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.warning import Code
from support.app_user import running
from support.builders import column, entries, with_values, write, write_lines, write_report
from support.tables import TABLE, write_sets

PACKAGE = Path(mtsig_tui.__file__).parent
REFERENCES, GOOD, POOR = (column(entries(noise, 1), "predicted") for noise in (0, 0.1, 0.4))


def test_a_name_that_looks_like_a_flag_stays_as_it_is():
    result = compare({"beam --seed 1": POOR, "beam --seed 2": GOOD}, REFERENCES)
    assert "beam --seed 2 is better" in repr(result)
    assert "beam --seed 2 is better" in result._repr_html_()
    with pytest.raises(InputError, match=r"^baseline= 'x --seed 3'.* a --seed 1, b"):
        compare({"a --seed 1": POOR, "b": GOOD}, REFERENCES, baseline="x --seed 3")


async def test_each_front_end_words_an_errors_option_in_its_own_way(cli):
    runs = [write_report(name, entries(0.1)) for name in ("a --docs", "b")]
    assert "Add --docs FILE" in cli.error(*runs, "--resample-by", "doc")
    with pytest.raises(InputError, match=r"a --docs_report.*Add documents=,") as caught:
        compare(runs, resample_by="doc")
    assert [option.flag for option in caught.value.message.options] == ["resample-by", "docs"]
    async with running(*runs, resample_by="doc", size=(200, 30)) as user:
        assert re.search(r"a --docs_report.*Add the role “documents”", user.reads)


def strings_in(path):
    """Less its docstrings, and the help of its options."""
    tree = ast.parse(path.read_text("utf-8"))
    skipped = [
        node
        for node in ast.walk(tree)
        if (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        or (isinstance(node, ast.Call) and ast.unparse(node.func) == "option")
    ]
    inside = {inner for node in skipped for inner in ast.walk(node)}
    constants = (n for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in inside)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_no_message_below_the_command_line_spells_out_a_flag():
    flag = re.compile(rf"(?<![\w-])--({'|'.join(DECLARED)})\b")
    paths = [path for path in PACKAGE.rglob("*.py") if path.parent.name not in ("cli", "cards")]
    spelt = {(path.name, text) for path in paths for text in strings_in(path) if flag.search(text)}
    assert spelt == {("command.py", "--export")}


def test_every_option_that_a_message_mentions_is_declared():
    source = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    mentioned = set(re.findall(r'\bOption\(\s*"([\w-]+)"', source))
    assert len(mentioned) > 20
    assert mentioned <= DECLARED.keys()


@pytest.mark.parametrize("declared", DECLARED.values(), ids=DECLARED)
def test_an_option_is_a_flag_and_a_keyword(declared):
    flags = {flag for name in ("compare", "gate") for p in COMMANDS[name].params for flag in p.opts}
    assert f"--{declared.flag}" in flags
    functions = (compare_table, compare_reports, mtsig_tui.gate)
    keywords = {name for function in functions for name in inspect.signature(function).parameters}
    assert (declared.keyword in keywords) == declared.is_for_python


def test_options_come_back_from_the_flags_that_they_give(monkeypatch):
    options = Options.of(
        {
            "references": ["a.txt", "-b.txt"],
            "columns": {"output": ["x", "y=z"]},
            "systems": ["s", 500],
            "method": "ar",
            "alpha": 0.1,
            "lowercase": True,
            "cache": False,
            "rename": {"a=b": "c"},
            "digits": {"": 1, "bleu": 3},
        }
    )
    groups = (options.read, options.choice, options.settings, options.models, options.style)
    seen = []
    monkeypatch.setattr("mtsig_tui.cli.headless.compare_paths", lambda _, own: seen.append(own))
    flags = [word for group in groups for word in flags_of(group)]
    COMMANDS["significance"].main(["run.txt", *flags], standalone_mode=False)
    assert seen == [options]


def test_compare_reports_takes_the_keywords_of_compare(pair):
    with pytest.warns(UserWarning, match="only 10 entries"):
        document = compare_reports(pair, sample=10, rename={"good": "ours"})
    assert (document["n_entries"], document["runs"][0]["label"]) == (10, "ours")


def test_rename_reaches_the_agreement_with_people(cli):
    runs = [
        write_report(f"s{n}", [{**row, "scores": {"esa": 90 - n + row["id"] % 3}} for row in rows])
        for n, rows in enumerate(entries(noise, 1) for noise in (0.1, 0.3, 0.5))
    ]
    out = cli("significance", *runs, "--rename", "esa=People", "--rename", "bleu=Bleu-4").out
    assert re.search(r"Agreement with people \(People\).*\nBleu-4 ", out, re.DOTALL)


OWN = "def comet_score(output):\n    return len(output)\n\nesa = comet_score\n"


@pytest.mark.parametrize("name", ["comet_score", "esa"])
def test_a_function_is_not_the_metric_whose_name_it_has(cli, name):
    write("own.py", OWN)
    runs = write_lines("a.txt", GOOD), write_lines("b.txt", POOR)
    asked = ("--metric", f"python:own.py:{name}", "--save-scores", "scores.csv")
    out = cli("significance", *runs, *asked, "--export", "own.json").out
    assert not re.search("COMET|ESA", out)
    for document in (load("own.json").to_dict(), cli.json("significance", "scores.csv")):
        assert column(document["significance"], "metric_name") == [name]
        assert document["warnings"] == []
    assert cli("own.json").out == out


def test_a_function_leaves_the_stored_score_of_its_name_alone():
    def judge(output):
        return len(output)

    runs = [write_report(n, with_values(entries(0.1), [1.0] * 60)) for n in "ab"]
    result = compare(runs, metrics=[judge])
    assert "judge" not in result._experiment.only.pairing.runs[0].entries.scores


def test_every_way_in_takes_several_test_sets(cli):
    write_sets()
    pattern, references = TABLE[1], TABLE[3]
    table = cli.json(*TABLE)
    assert cli.json("significance", *TABLE[1:]) == cli.json(*TABLE[1:]) == table
    flags = {"n_bootstrap": table["settings"]["n_bootstrap"]}
    flags["n_trials"] = table["settings"]["n_trials"]
    assert compare(pattern, references, **flags).to_dict() == table
    first = table["test_set_order"][0]
    one = cli.json("significance", *TABLE[1:], "--set", first)
    assert (one["format"], one["n_entries"]) == (
        "mtsig-comparison",
        table["test_sets"][first]["n_entries"],
    )
    assert "two systems, not 3" in cli.error(*TABLE, "--why")


async def test_the_app_opens_a_pattern_over_several_test_sets_as_a_table():
    write_sets()
    async with running(TABLE[1], read=ReadOptions((TABLE[3],)), n_bootstrap=99) as user:
        assert "Average" in user.sees


def test_runs_that_are_named_one_by_one_are_compared_whatever_their_sets_are_called(cli):
    runs = [
        write_report(name, entries(0.2, name), config={"dataset_id": called})
        for name, called in (("a", "dev"), ("b", "dev"), ("c", "dev-copy"))
    ]
    assert len(cli.json("significance", *runs)["ranking"]) == 3


def test_the_manual_explains_every_warning():
    page = (PACKAGE.parent / "docs/warnings.md").read_text("utf-8")
    explained = re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\|[^|]*", page)))
    assert set(explained) == set(Code)


LETTERS = list("abcdefghijkl")
TWO = {"a": LETTERS, "b": LETTERS[::-1]}


def test_a_joined_message_keeps_its_options():
    both = joined([Message("add ", Option("as-is")), Message("or ", Option("no-cache"))])
    assert worded(both, as_keyword) == "add as_is=True or cache=False"


@pytest.mark.parametrize(
    ("keywords", "problem"),
    [
        ({"n_bootstrap": 10**12}, "n_bootstrap= must be a whole number, from"),
        ({"columns": 5}, "columns= must be a dict"),
        ({"columns": [("a",)]}, "columns= must be a dict"),
        ({"lowercase": np.array([True, False])}, "lowercase=.* must be True or False"),
        ({"rename": "x"}, "rename= must be"),
        ({"why": True, "significance": False}, "why=True needs the significance tests"),
    ],
)
def test_an_unfit_keyword_is_named(keywords, problem):
    with pytest.raises(InputError, match=problem):
        compare(TWO, LETTERS, **keywords)


def test_scores_are_never_dropped_unseen():
    table = {"set": {"systems": TWO, "references": LETTERS}}
    for scores in ({"x": {"a": [1] * 12, "b": [2] * 12}}, {"x": "scores.txt"}):
        with pytest.raises(InputError, match="scores="):
            compare_table(table, scores=scores)


def test_systems_may_be_named_by_any_number():
    found = compare({0.1: LETTERS, 0.2: LETTERS[::-1]}, LETTERS, baseline=0.2)
    assert found.test("0.1", "0.2").delta > 0


def test_a_system_that_is_left_out_is_not_read(cli):
    for name, lines in {**TWO, "short": LETTERS[1:]}.items():
        write_lines(f"out/{name}/de.txt", lines)
    flags = ["--ref", write_lines("ref.txt", LETTERS), "--system", "b", "--system", "a"]
    assert list(cli.json("significance", "out/{system}/{set}.txt", *flags)["scores"]) == ["b", "a"]
