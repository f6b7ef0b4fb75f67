"""A table's exports against its JSON, and saved tables and repeats opened again."""

import csv
import json
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inputs.test_fuzz import EXPORTS, assert_result_or_clear_error, mutated
from support.builders import by_metric, write, write_table
from support.readers import html_rows, markdown_rows
from support.released_answers import changes
from support.tables import (
    CHRF,
    GOLDEN,
    QUICK,
    REFS,
    REPORTS,
    SEEDED_TABLE,
    STORED,
    TABLE,
    exports,
    seeds,
    write_scores,
    write_sets,
)

MARKS = {"A": "▲", "B": "▼", None: ""}
SEEDS = seeds("a", 0.2, 0.3, 0.25) | seeds("b", 0.1, 0.15)


def parts_of(table):
    return {**table["test_sets"], "(average)": table["average"]}


def tex_rows(text):
    """Marked as in the other exports."""
    for command, sign in (("\\textbf{", "<"), ("\\uparrow", "▲"), ("\\downarrow", "▼"), ("$", "")):
        text = text.replace(command, sign)
    return [line for line in text.splitlines() if " & " in line]


def agrees(text, value):
    """To as many decimals as are shown."""
    return float(text) == round(value, len(text.partition(".")[2]))


@pytest.mark.parametrize("suffix", ["md", "html", "tex"])
def test_each_row_has_the_numbers_the_marks_and_the_best_in_bold(cli, suffix):
    write_sets()
    files = exports(cli, *TABLE, "--metric", "chrf++", *QUICK)
    table, text = json.loads(files["json"]), files[suffix]
    rows = {"md": markdown_rows, "html": html_rows, "tex": tex_rows}[suffix](text)
    rows = [row for row in rows if row.startswith(tuple(table["systems"]))]
    parts = parts_of(table).values()
    for system, row in zip(table["systems"], rows, strict=True):
        numbers = [part["scores"][system][CHRF] for part in parts]
        if system != "base":
            tests = [part["against_baseline"][system][0] for part in parts]
            numbers += [tests[-1][key] for key in ("delta", "ci_lower", "ci_upper", "p_value")]
            assert re.findall("[▲▼]", row) == [MARKS[test["winner"]] for test in tests]
            assert "{better} / {worse}".format(**table["wins"][system][CHRF]) in row
        shown = re.findall(r"[-+]?\d+\.\d+", row)
        assert all(agrees(*pair) for pair in zip(shown, numbers, strict=True))
        assert row.count("<") == (4 if system == "good" else 0)
    assert "not for other languages" in text


def test_transposed_the_sets_go_down_the_side(cli):
    write_sets()
    files = exports(cli, *TABLE, "--metric", "chrf++", "--transpose", *QUICK)
    table = json.loads(files["json"])
    rows = markdown_rows(files["md"])[:4]
    assert [row.split()[0] for row in rows] == ["de", "fr", "it", "Average"]
    for row, part in zip(rows, parts_of(table).values(), strict=True):
        scores = [part["scores"][system][CHRF] for system in table["systems"]]
        assert all(agrees(*pair) for pair in zip(re.findall(r"\d+\.\d+", row), scores, strict=True))


def test_the_csv_has_every_test_unrounded(cli):
    write_sets(SEEDS)
    files = exports(cli, *SEEDED_TABLE, *QUICK)
    parts = parts_of(json.loads(files["json"]))
    rows = list(csv.DictReader(files["csv"].splitlines()))
    assert [row["test_set"] for row in rows] == [name for name in parts for _ in range(2)]
    for row in rows:
        part, metric = parts[row["test_set"]], row["metric"]
        result = by_metric(part["against_baseline"]["b"])[metric]
        expected = {key: result[key] for key in ("delta", "p_value", "ci_lower", "ci_upper")}
        expected["degrees_of_freedom"] = part["test_details"][metric]["degrees_of_freedom"]
        expected.update(a_repeats=2, b_repeats=3, a_sd=part["repeats"]["b"]["sd"][metric])
        assert {key: float(row[key]) for key in expected} == expected


@pytest.mark.parametrize(
    "arguments",
    [
        SEEDED_TABLE,
        ["table", "out/{system}/1/{set}.txt", *REFS, "--method", "ar", "--transpose"],
        [*SEEDED_TABLE, "--by", "length", "--docs", "docs/{set}.txt", "--resample-by", "doc"],
        ["gate", "out/a/1/{set}.txt", "out/b/1/{set}.txt", *REFS, "--margin", "bleu=2"],
        ["out/{system}/{repeat}/de.txt", "--ref", "refs/de.txt", "--by", "length", "--top", 1],
        ["out/{system}/{repeat}/de.txt", "c=out/a/1/de.txt", "--ref", "refs/de.txt"],
    ],
    ids=["table", "transposed", "slices", "gate", "pair", "ranking"],
)
def test_a_saved_file_opens_to_the_same_bytes_without_its_inputs(cli, arguments):
    write_sets(SEEDS, {"de": 30, "fr": 32})
    before = exports(cli, *arguments, *QUICK)
    for folder in ("out", "refs", "docs"):
        shutil.rmtree(folder)
    assert exports(cli, write("saved.json", before["json"])) == before


@pytest.mark.parametrize(
    "name", ["table-1.json", "table-1-groups.json", "comparison-1-repeats.json"]
)
def test_files_of_every_released_format_still_open(cli, name):
    """These files are never regenerated."""
    saved, opened = json.loads((GOLDEN / name).read_bytes()), cli.json(GOLDEN / name)
    assert dict(changes(saved, opened)) == {}


def test_a_saved_table_can_be_transposed_but_not_changed(cli):
    path = GOLDEN / "table-1.json"
    saved = cli.json("table", path)
    assert cli.json("table", path, "--transpose") == {**saved, "transposed": True}
    assert cli.json(write("sorted.json", json.dumps(saved, sort_keys=True))) == saved
    assert "as it was saved" in cli.error("table", path, "--seed", 1)
    assert "upgrade" in cli.error(write("newer.json", json.dumps({**saved, "format_version": 2})))


@pytest.mark.parametrize("name", ["table-1.json", "comparison-1-repeats.json"])
@settings(max_examples=settings.default.max_examples // 2)
@given(draws=st.data())
def test_a_damaged_saved_file(cli, name, draws):
    damaged = write("saved.json", mutated(draws, (GOLDEN / name).read_text("utf-8")))
    assert_result_or_clear_error(cli(damaged, *EXPORTS), "saved.json")


def test_a_pattern_that_matches_a_saved_comparison(cli):
    for system in "ab":
        write_scores(f"out/{system}/de.json", range(12))
    cli("out/a/de.json", "out/b/de.json", "--export", "out/b/saved.json")
    assert "saved.json is a saved comparison" in cli.error(*REPORTS)


def test_each_side_has_its_own_deviation_in_the_csv(cli):
    for path, shift in (("a/1", 0), ("a/2", 1), ("b/1", 0), ("b/2", 3)):
        write_scores(f"{path}.json", range(shift, shift + 40))
    [row] = csv.DictReader(exports(cli, "{system}/{repeat}.json", *STORED)["csv"].splitlines())
    assert [float(row["a_sd"]), float(row["b_sd"])] == pytest.approx([0.5**0.5, 4.5**0.5])


def test_a_tables_note_is_text_in_html(cli):
    for system in "ab":
        write_table(f"{system}.csv", "human <b>same", ((n + ord(system), n % 3) for n in range(12)))
    page = exports(cli, "a.csv", "b.csv", "--metric", "human", "--metric", "<b>same")["html"]
    assert "(p = 1): &lt;b&gt;same" in page
    assert "<b>" not in page


def test_a_sample_is_named_wherever_the_table_goes(cli):
    write_sets()
    arguments = *TABLE, *QUICK, "--sample", 20
    for layout in ("each", "one"):
        files = exports(cli, *arguments, "--layout", layout)
        assert "random sample of at most 20" in files["tex"].partition("\\caption")[2]
        assert "random sample of at most 20" in files["md"]
    assert "random sample of at most 20" in cli(*arguments).out
    assert "sample of" not in cli(*TABLE, *QUICK, "--sample", 99).out


def test_a_saved_table_keeps_a_test_sets_new_name(cli):
    write_sets()
    shown = cli(*TABLE, *QUICK, "--rename", "de=German", "--export", "saved.json").out
    assert cli("table", "saved.json").out == shown
    assert "Deutsch" in cli("table", "saved.json", "--rename", "German=Deutsch").out
