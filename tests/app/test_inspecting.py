"""Saying in the app how a file is read."""

import shutil

import pytest

from mtsig_tui.options.reading import ReadOptions
from support.app_user import SIZES, running
from support.builders import SAMPLES, write_lines

CASES = SAMPLES.with_name("cases")


@pytest.mark.parametrize("size", SIZES)
async def test_enter_on_an_unreadable_file_lets_keys_give_the_roles(size):
    shutil.copytree(CASES / "automl-tsv", "runs")
    async with running("runs", size=size) as user:
        await user.press("enter")
        assert "It would be refused" in user.reads
        await user.press("down", "enter")
        await user.choose("reference")
        await user.press("down", "enter")
        await user.choose("output")
        assert "1 system (a), with 30 entries" in user.reads
        await user.press("escape")
    async with running("runs", size=size) as user:  # The roles are remembered.
        await user.press("space", "down", "enter")
        assert "82.56" in user.sees
        assert "65.78" in user.sees


async def test_a_key_leaves_out_a_mark_of_failure():
    shutil.copytree(CASES / "minus-one-scores", "runs")
    async with running("runs") as user:
        await user.press("space", "down", "enter")
        assert "“Score that means none”" in user.reads
        await user.press("escape", "escape", "i")
        await user.choose("Score that means none")
        assert "10 times in score" in user.reads
        await user.press("enter", "escape", "space", "down", "enter")
        assert "8.75" in user.sees


async def test_a_key_cuts_whole_documents_and_the_entries_show_the_pieces():
    folder = CASES / "error-strings"
    for name, source in (("a", "ref.txt"), ("b", "b.txt")):
        lines = (folder / source).read_text().splitlines()
        write_lines(f"runs/{name}.txt", [" ".join([*lines[:29], "Das war es."])])
    async with running("runs", read=ReadOptions((folder / "ref.txt",))) as user:
        assert "cut them into segments" in user.reads
        await user.press("enter")
        await user.choose("Cut into segments")
        assert "with 30 entries" in user.reads
        assert "out Die Bäckerei an der Ecke öffnet um sechs Uhr. Entry 2" in user.reads
        await user.press("escape", "space", "down", "enter")
        assert "corpus_chrf" in user.sees or "chrF++" in user.sees
        assert user.app.screen.result.only.n_entries == 30
