"""Pipes, archives and workbooks, and the limits on their size."""

import gzip
import io
import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from mtsig_tui import limits
from support.builders import SAMPLES, write, write_lines
from support.two_systems import MEANS, SCORES, TEXTS, means, write_systems


@pytest.fixture(autouse=True)
def files(scratch):
    write_systems()


@pytest.fixture
def pipe():
    """A path like the one that a shell's `<(…)` gives."""
    with ExitStack() as stack:

        def holding(data):
            reading, writing = os.pipe()
            stack.callback(os.close, reading)
            os.write(writing, data)
            os.close(writing)
            return f"/dev/fd/{reading}"

        yield holding


def test_pipes_give_what_files_give_and_their_comparison_opens(cli, pipe, monkeypatch):
    a, b, reference = (Path(f"{name}.txt").read_bytes() for name in ("a", "b", "ref"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(a)))
    scores = pipe("".join(f"{s} {score}\n" for s in "ab" for score in SCORES[s]).encode())
    runs = "a=-", f"b={pipe(gzip.compress(b))}"
    result = cli.json(*runs, "--ref", pipe(reference), "--scores", f"human={scores}")
    assert result["significance"][0] == cli.json(*TEXTS)["significance"][0]
    assert [*means(result).values()] == [26, 16]
    reopened = cli(write("saved.json", json.dumps(result)))
    assert reopened.code == 0
    assert "a is better on chrF++" in reopened.out


@pytest.mark.parametrize(
    "notes",
    [
        ["Rated in May", "Out of 100"],
        ["Rated in May"],
    ],
)
def test_the_sheets_of_a_workbook_are_systems(cli, notes):
    import openpyxl

    workbook = openpyxl.Workbook()
    for note in notes:
        workbook.active.append([note])
    for system, scores in SCORES.items():
        sheet = workbook.create_sheet(system)
        for row in (["Ratings"], [], ["ID", "Human"], *enumerate(scores)):
            sheet.append(row)
    workbook.save("all.xlsx")
    assert means(cli.json("all.xlsx")) == MEANS
    assert means(cli.json(*TEXTS, "--scores", "human=all.xlsx")) == MEANS


@pytest.mark.parametrize("sample", ["gzip/a.txt.gz", "xlsx/a.xlsx"])
def test_containers_cut_short_or_too_large_once_unpacked(cli, monkeypatch, sample):
    data, name = (SAMPLES / sample).read_bytes(), Path(sample).name
    assert name in cli.error("significance", write(name, data[:-30]), name)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", len(data))
    assert "over the limit" in cli.error("significance", write(name, data), name)


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("run.csv", "id,human\n", "{0},0.5\n"),
        ("quoted.csv", '"id","human"\n', "{0},0.5\n"),
        ("run.jsonl", "", '{{"id": {0}, "human": 0.5}}\n'),
        ("run.bleurt", "", "0.{0}\n"),
    ],
)
def test_the_limit_on_entries_holds_at_its_edge(cli, monkeypatch, name, header, row):
    monkeypatch.setattr(limits, "MAX_ENTRIES", 5)
    write(name, header + "".join(map(row.format, range(5))))
    assert cli.json("compare", name, name)["n_entries"] == 5
    write(name, header + "".join(map(row.format, range(6))))
    assert "6 entries are over the limit" in cli.error("compare", name, name)


@pytest.mark.parametrize(("limit", "edge"), [("MAX_KEYS", 5), ("MAX_CELLS", 20)])
def test_rows_whose_keys_all_differ(cli, monkeypatch, limit, edge):
    path = write_lines("run.jsonl", (json.dumps({"human": n, f"k{n}": "x"}) for n in range(4)))
    monkeypatch.setattr(limits, limit, edge)
    assert cli("compare", path, path).code == 0
    monkeypatch.setattr(limits, limit, edge - 1)
    assert "too many different keys" in cli.error("compare", path, path)


def test_the_language_pairs_of_an_xml_file_keep_their_order(cli):
    targets = ["zh", "de", "uk", "cs", "ja", "is"]
    segments = "".join(f'<seg id="{n}">word number {n} is here</seg>' for n in range(12))
    sides = [f'<src lang="en"><p>{segments}</p></src>']
    for target in targets:
        sides.append(f'<ref lang="{target}" translator="A"><p>{segments}</p></ref>')
        sides += (f'<hyp lang="{target}" system="{name}"><p>{segments}!</p></hyp>' for name in "ab")
    write("all.xml", f'<dataset id="t"><doc id="d" origlang="en">{"".join(sides)}</doc></dataset>')
    found = cli.json("compare", "all.xml::a", "all.xml::b")
    assert found["test_set_order"] == [f"en-{target}" for target in targets]
