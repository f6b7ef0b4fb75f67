import json
import shutil

import pytest

from support.app_user import SIZES, running
from support.builders import changed, column, demo, entries, write, write_lines, write_report


@pytest.fixture
def folder(pair):
    other = changed(entries(0.2), range(60), expected="another test set")
    write_report("zed", other, config={"dataset_id": "second-set"})
    write("cut.json", '{"entries": [')
    write("package.json", "{}")
    return "."


@pytest.mark.parametrize("size", SIZES)
async def test_browsing(cli, folder, pair, size):
    score = cli.json(*pair)["scores"]["good"]["corpus_chrf"]
    async with running(folder, size=size) as user:
        assert "3 runs · 2 test sets" in user.sees
        assert "package" not in user.sees
        assert f"{score:.2f}" in user.row
        await user.press("space", "j", "j", "space")
        assert "on another test set" in user.reads
        await user.press("G")
        assert "cut.json" in user.row
        assert "not valid JSON" in user.reads
        await user.press("g", "down", "space")
        assert " B poor" in user.row
        await user.press("enter")
        assert "good is better on chrF++" in user.sees
        await user.press("escape", "escape")
        assert "Pick two runs" in user.sees


async def test_filtering_and_sorting():
    async with running() as user:

        def names():
            return [line[5:].split()[0] for line in user.lines[4:8] if line[5:-1].strip()]

        await user.press("o")
        assert names() == ["heron-xl", "heron-base", "plover-v2", "wren-mini"]
        await user.click("chrF++")
        assert names()[0] == "wren-mini"
        assert "heron-base" in user.row
        await user.press("slash")
        await user.type("HER")
        await user.press("enter", "a")
        assert "plover" not in user.sees
        assert "enter compare" in user.sees
        await user.press("escape")
        assert len(names()) == 4


async def test_an_empty_folder_then_another_then_a_rescan(tmp_path, monkeypatch):
    # The watcher would find the new run by itself, or hold it back as still being written.
    monkeypatch.setattr("mtsig_tui.io.watching.Watcher.poll", lambda *_: set())
    (tmp_path / "empty").mkdir()
    write_report("full/one", entries(0.1))
    async with running("empty") as user:
        assert "ctrl+o to open another folder" in user.sees
        await user.press("ctrl+o")
        await user.type("nowhere")
        await user.press("enter")
        assert "There is no folder nowhere" in user.sees
        await user.press("ctrl+u")
        await user.type("fu")
        await user.press("enter")
        assert "1 run ·" in user.sees
        write_report("full/two", entries(0.2))
        await user.press("space", "ctrl+r")
        assert "2 runs ·" in user.sees
        assert " A " in user.row


async def test_marking_a_reference_turns_text_files_into_runs(cli):
    for name, key, noise in (
        ("a", "predicted", 0.1),
        ("b", "predicted", 0.4),
        ("ref", "expected", 0),
    ):
        write_lines(f"{name}.txt", column(entries(noise), key))
    async with running(".") as user:
        await user.press(
            "G", "enter", "enter", "g", "a", "enter", "e", "down", "down", "down", "enter"
        )
    with open("a_vs_b.json", encoding="utf-8") as exported:  # noqa: PTH123
        assert json.load(exported) == cli.json("a.txt", "b.txt", "--ref", "ref.txt")


async def test_markup_and_escape_sequences_are_shown_as_text():
    name = "[@click=app.quit]x[bold]\x1b[2J"
    for run_id, noise in (("[/bold]", 0.1), (name, 0.3), ("c", 0.5)):
        rows = changed(entries(noise), range(60), source="[/i] [sic]\x07", domain="[/b]")
        write_report(str(noise), rows, run_id=run_id)
    async with running(".", size=(160, 40)) as user:
        assert "[/i] [sic]␇" in user.sees
        for key in ("a", "enter", "enter", "2", "enter"):
            await user.press(key)
            assert "[/bold]" in user.sees
            assert "[@click=app.quit]x[bold]␛[2J" in user.sees
        assert "domain [/b]" in user.sees


async def test_the_mouse():
    async with running(size=SIZES[1]) as user:
        await user.click("BLEU")
        assert "BLEU↓" in user.sees
        await user.click("wren-mini", times=2)
        await user.click("plover-v2", times=2)
        await user.click("enter compare ")
        await user.click("2 Slices")
        await user.click("length")
        await user.click("Q2", times=2)
        await user.click("B better")
        assert "in length Q2" in user.sees
        assert " B " in user.row


async def test_help_palette_and_the_remembered_theme():
    async with running(size=(120, 50)) as user:
        await user.press("question_mark")
        assert "Sort the list in the next order" in user.sees
        assert "How to read this screen" in user.reads
        await user.press("escape", "ctrl+p")
        await user.type("dark light")
        await user.press("enter")
        assert user.app.theme == "mtsig-light"
    async with running() as user:
        assert user.app.theme == "mtsig-light"


@pytest.mark.parametrize("key", ["q", "ctrl+q", "ctrl+c"])
async def test_quitting(key):
    async with running() as user:
        await user.pilot.press(key)
    assert user.app.return_code == 0


@pytest.mark.parametrize(("key", "a", "b"), [("space", "base", "xl"), ("b", "xl", "base")])
async def test_the_side_pane_has_the_sides_that_enter_opens(key, a, b):
    for name in ("heron-base", "heron-xl"):
        shutil.copy(demo(name), ".")
    async with running(".", size=(120, 36)) as user:
        await user.press(key, "j")
        assert "heron-xl" in user.row
        assert "+8.49" in user.row
        sides = f"A heron-{a} vs B heron-{b}"
        interval = "+0.87 to +15.32" if a == "xl" else "-15.32 to -0.87"
        for _ in ("the side pane", "the comparison"):
            assert sides in user.reads
            assert all(end in user.reads for end in interval.split(" to "))
            await user.press("enter")
