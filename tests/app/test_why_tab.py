import re
from types import SimpleNamespace

import pytest

from mtsig_tui.analysis.engine import experiment
from mtsig_tui.demo import DEMO_FOLDERS
from mtsig_tui.tui import listing
from support.app_user import running
from support.builders import changed, entries, write_lines, write_report

pytestmark = pytest.mark.usefixtures("no_language")


def runs():
    """B leaves 12 outputs blank, and misses the word Nebel, which ends ten other references."""
    a = [
        {**row, "expected": f"w{n} x y", "predicted": f"w{n} x y"}
        for n, row in enumerate(entries(0, count=40))
    ]
    a = changed(a, range(30, 40), expected="es kommt Nebel", predicted="es kommt Nebel")
    b = changed(changed(a, range(12), predicted=""), range(30, 40), predicted="da ist Dunst")
    return write_report("a", a), write_report("b", b)


def marked(user):
    region = user.app.screen.query_one("#entry").content_region
    style_at = user.app.screen.get_style_at
    lines = user.lines
    return "".join(
        lines[y][x]
        for y in range(region.y, region.bottom)
        for x in range(region.x + 5, region.right)
        if style_at(x, y).reverse
    )


async def test_each_row_leads_to_its_entries_and_back():
    async with running(*runs(), n_bootstrap=100) as user:
        assert user.app.screen.comparison.why is None
        await user.press("4")
        assert "12 broken outputs of B" in user.reads
        assert "Blank" in user.row
        await user.press("enter")
        assert "1 of 12 in blank" in user.sees
        user.hit("escape", "j", "enter")
        await user.until("1 of 12 in frequency 1")
        user.hit("escape", "G", "enter")
        await user.until("1 of 10 in “es kommt Nebel”")
        assert marked(user) == "es kommt Nebel" * 2
        await user.press("escape")
        assert re.search(r"A +10 +0 +es kommt Nebel", user.row)
        await user.press("x")
        assert "12 broken outputs of A" in user.reads
        assert re.search(r"B +0 +10 +es kommt Nebel", user.sees)
        await user.press("enter")
        assert "1 of 10 in “es kommt Nebel”" in user.sees


async def test_a_phrase_is_marked_when_case_is_ignored():
    async with running(*runs(), n_bootstrap=100, lowercase=True) as user:
        await user.press("4")
        user.hit("G", "enter")
        await user.until("1 of 10 in ")
        assert "Nebel" in marked(user)


async def test_an_entry_opened_from_a_fault_says_whose_it_is():
    async with running(*runs(), n_bootstrap=100) as user:
        await user.press("4", "enter")
        assert "B: blank" in user.sees


async def test_scores_alone():
    scores = (write_lines(f"{n}.txt", [0.1 * n, 0.5, 0.7]) for n in (1, 2))
    async with running(*scores, n_bootstrap=100) as user:
        user.hit("4", "enter")
        await user.until("This tab needs both runs' outputs")


async def test_the_demo_has_faults_to_filter_by():
    paths = (DEMO_FOLDERS[1] / f"en-de/{name}_report.json" for name in ("heron-xl", "wren-mini"))
    async with running(*paths, n_bootstrap=100) as user:
        await user.press("3", *"ffff")
        assert 0 < int(re.search(r"1 of (\d+)", user.sees)[1]) < 20
        assert re.search(r"B: (blank|copied|repetition|too)", user.sees)


async def test_a_long_entry_shows_where_the_outputs_differ():
    words = [f"wort{n}" for n in range(150)]
    a, b = (" ".join([*words[:110], own, *words[110:]]) for own in ("Nebel", "Dunst"))
    rows = changed(entries(0, count=30), {0}, source=a.upper(), expected=a, predicted=a)
    paths = write_report("a", rows), write_report("b", changed(rows, {0}, predicted=b))
    async with running(*paths, size=(80, 24), n_bootstrap=100) as user:
        await user.press("3")
        assert (user.sees.count("Nebel"), user.sees.count("Dunst")) == (2, 1)


def test_the_runs_in_view_are_scored_first(monkeypatch):
    order = []

    def scores(run, *_):
        order.append(run.where)
        yield from ()

    monkeypatch.setattr(experiment, "headline_scores", scores)
    listing.score_runs(
        [SimpleNamespace(where=name) for name in "abcdef"],
        lambda: ["f", "e"] if order else ["c", "d"],  # The user scrolls after the first.
        SimpleNamespace(settings=None, list_workspace=None),
        print,
        SimpleNamespace(check=lambda: None, report=lambda *_: None),
    )
    assert "".join(order) == "cfeabd"


async def test_the_flag_opens_the_tab():
    async with running(*runs(), why=True) as user:
        assert "Broken outputs" in user.sees
