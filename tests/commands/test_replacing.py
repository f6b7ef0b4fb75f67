"""An export replaces an earlier export, and never data."""

import shutil
from pathlib import Path

import pytest

from support.builders import SAMPLES, entries, write, write_report, write_table

OWN = "python:own.py:size"
DATA = {
    "esa.csv": lambda: write_table("esa.csv", "system id esa", [("a", n, n) for n in range(9)]),
    "odd.csv": lambda: write("odd.csv", "Satz;Note\n1;2\n"),
    "bare.csv": lambda: write("bare.csv", "0.5\n0.7\n"),
    "wave.csv": lambda: shutil.copy(next((SAMPLES / "esa").glob("*.csv")), "wave.csv"),
    "run.json": lambda: write_report("other", entries(0.2)).rename("run.json"),
    "rows.json": lambda: write("rows.json", '[{"mt": "ja", "ref": "ja"}]'),
    "LOUD.CSV": lambda: write("LOUD.CSV", "Satz;Note\n1;2\n"),
    "long.csv": lambda: write("long.csv", "metric,value\nbleu,2\n"),
    "paper.tex": lambda: write("paper.tex", "\\documentclass{article}\n"),
    "scores.md": lambda: write("scores.md", "0.5\n0.7\n0.1\n"),
}


@pytest.mark.parametrize("name", DATA)
def test_no_export_replaces_a_file_of_data(cli, pair, name):
    DATA[name]()
    before = Path(name).read_bytes()
    assert name in cli.error(*pair, "--export", name)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("suffix", ["json", "csv", "md", "tex", "html", "svg"])
@pytest.mark.parametrize("layout", ["each", "one"])
def test_an_export_replaces_an_earlier_one(cli, pair, suffix, layout):
    path = Path(f"result.{suffix}")
    assert cli(*pair, "--export", path, "--layout", layout).code == 0
    before = path.read_bytes()
    assert cli(*reversed(pair), "--export", path).code == 0
    assert path.read_bytes() != before


def test_saved_scores_replace_only_saved_scores(cli, pair):
    write("own.py", "def size(output): return len(output)")
    DATA["esa.csv"]()
    assert "esa.csv" in cli.error(*pair, "-m", OWN, "--save-scores", "esa.csv")
    assert [cli(*pair, "-m", OWN, "--save-scores", "s.csv").code for _ in range(2)] == [0, 0]
    assert "s.csv" in cli.error(*pair, "--export", "s.csv")


@pytest.mark.parametrize("other", [("-m", f"length={OWN}"), ("-m", OWN, "--sample", 20)])
def test_saved_scores_are_not_replaced_by_fewer_or_other_ones(cli, pair, other):
    write("own.py", "def size(output): return len(output)")
    cli(*pair, "-m", OWN, "--save-scores", "s.csv")
    before = Path("s.csv").read_bytes()
    assert "s.csv" in cli.error(*pair, *other, "--save-scores", "s.csv")
    assert Path("s.csv").read_bytes() == before
