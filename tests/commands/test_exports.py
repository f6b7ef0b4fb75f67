import csv
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from mtsig_tui.demo import DEMO_FOLDER
from support.builders import changed, demo, entries, write, write_report
from support.released_answers import changes

GOLDEN = Path(__file__).with_name("golden")
SUFFIXES = ("json", "md", "tex", "csv", "html")
NAMES = ["a_b & 50%", "<script>x<\\script>", "=1+1", "[x](y) *z* | $^~#{--"]


def exports(cli, *arguments):
    flags = [flag for suffix in SUFFIXES for flag in ("--export", f"out.{suffix}")]
    assert cli(*arguments, *flags, "--layout=each").code == 0
    return {suffix: Path(f"out.{suffix}").read_text("utf-8") for suffix in SUFFIXES}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def awkward():
    return [
        write_report(
            str(n), changed(entries(0.1 * n), range(30), domain=name), config={"run_name": name}
        )
        for n, name in enumerate(NAMES)
    ]


@pytest.mark.parametrize("suffix", ["md", "tex"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("pair", [demo("heron-xl"), demo("heron-base"), "--by", "domain"]),
        ("ranking", [DEMO_FOLDER]),
    ],
)
def test_golden_files(cli, name, arguments, suffix):
    """MTSIG_UPDATE_GOLDEN=1 rewrites them."""
    text = exports(cli, *arguments, "--metric", "chrf++", "--metric", "bleu")[suffix]
    text = re.sub(r"(version:|mtsig )\d+\.\d+\.\d+", r"\1N", text)
    path = GOLDEN / f"{name}.{suffix}"
    if os.environ.get("MTSIG_UPDATE_GOLDEN"):
        write(path, text)
    assert text == path.read_text("utf-8")


def test_the_csv_has_the_unrounded_numbers(cli, pair):
    files = exports(cli, *pair)
    results = json.loads(files["json"])["significance"]
    for row, result in zip(csv.DictReader(files["csv"].splitlines()), results, strict=True):
        assert all(float(row[key]) == result[key] for key in ("delta", "p_value", "ci_lower"))


def test_names_stay_text(cli, awkward):
    files = exports(cli, *awkward, "--by", "domain")
    for html in (files["html"], MarkdownIt("commonmark").enable("table").render(files["md"])):
        page = Page(html)
        assert set(NAMES) <= set(page.texts)
        assert not page.tags & {"script", "a", "em", "link", "img"}
    assert "svg" in Page(files["html"]).tags
    assert r"a\_b \& 50\%" in files["tex"]
    cells = {cell for row in csv.reader(files["csv"].splitlines()) for cell in row}
    assert "'=1+1" in cells
    assert "=1+1" not in cells


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no LaTeX")
@pytest.mark.parametrize("count", [2, 4])
def test_the_latex_compiles(cli, awkward, count):
    exports(cli, *awkward[:count], "--by", "domain")
    write(
        "paper.tex",
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{out}\end{document}",
    )
    result = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True)
    assert result.returncode == 0, result.stdout


def test_control_characters_never_reach_the_terminal(cli, pair):
    rows = changed(entries(0.3), range(60), predicted="\x1b[2J\ud800")
    hostile = write_report("x", rows, config={"model": "\x1b]0;title\x07"})
    outcome = cli(pair[0], hostile, "--top", 1, "--export", "out.json")
    assert "␛[2J" in outcome.out
    assert "\x1b" not in outcome.out + outcome.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["significance", "a", "b", "--by", "domain", "--top", 2, "--method", "ar"],
        ["significance", "a", "b", "c", "--by", "length", "--baseline", "b"],
        ["compare", "a", "b", "c", "--by", "domain"],
        ["gate", "a", "b", "--margin", 40],
    ],
    ids=["pair", "ranking", "compare", "gate"],
)
def test_a_saved_comparison_opens_whole_without_its_inputs(cli, arguments):
    paths = {name: write_report(name, entries(0.2, ord(name))) for name in "abc"}
    before = exports(cli, *(paths.get(word, word) for word in arguments[:4]), *arguments[4:])
    for path in paths.values():
        path.unlink()
    assert exports(cli, write("saved.json", before["json"])) == before


@pytest.mark.parametrize("name", ["comparison-1-pair.json", "comparison-1-ranking.json"])
def test_files_of_every_released_format_still_open(cli, name):
    """These files are never regenerated."""
    saved, opened = json.loads((GOLDEN / name).read_bytes()), cli.json(GOLDEN / name)
    # The gap to detect follows from the saved numbers, and now suits each metric's scale.
    assert [place for place, _ in changes(saved, opened) if "power/judge" not in place] == []


def test_a_report_of_every_released_format_still_opens(cli):
    path = GOLDEN / "report-1.json"
    overall = json.loads(path.read_bytes())["overall"]
    scores = next(iter(cli.json("compare", path, path)["scores"].values()))
    assert scores == pytest.approx(
        {name: {**overall, **overall["scores"]}[name] for name in scores}
    )
    assert len(scores) == 4


def test_a_file_from_a_newer_version_is_refused(cli, pair):
    newer = write("newer.json", json.dumps({**cli.json(*pair), "format_version": 2}))
    assert "upgrade" in cli.error(newer)


def test_sorting_the_keys_of_a_saved_file_changes_nothing(cli, pair):
    saved = cli.json(*pair)
    assert cli.json(write("sorted.json", json.dumps(saved, sort_keys=True))) == saved
