"""What a new user meets: a folder of text files, seeds, a table to trim, and files that move."""

import os
import shutil
from pathlib import Path
from threading import Event

import pytest

from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.report.safety import shortened
from mtsig_tui.tui import scanning
from mtsig_tui.tui.screens.folders import OpenDialog
from support.app_user import running
from support.builders import SAMPLES

SETS = ReadOptions((Path("sets/refs/{set}.txt"),))


@pytest.fixture(autouse=True)
def demo(cli, scratch):
    cli("--demo", "demo")
    os.chdir("demo")


def copied(folder, names):
    Path(folder).mkdir()
    for name, original in names.items():
        shutil.copy(original, Path(folder, name))
    return folder


async def test_the_reference_and_the_source_are_suggested():
    async with running(
        copied("x", {n: n for n in ("base.txt", "ours.txt", "ref.txt", "src.txt")})
    ) as user:
        assert "ref.txt as the reference, src.txt as the source" in user.reads
        assert Path("base.txt").read_text()[:30] in user.sees
        await user.press("space", "j", "enter")
        assert "ours is better on chrF++" in user.reads
        await user.press("3")
        assert "src " in user.sees


async def test_keys_mark_documents_and_scores_which_become_a_column():
    names = {"a.txt": "base.txt", "b.txt": "ours.txt", "gold.txt": "ref.txt", "z.txt": "docs.txt"}
    folder = copied("x", names)
    for name, score in (("a", 0.25), ("b", 0.75)):
        Path(folder, f"{name}.bleurt").write_text(f"{score}\n" * 92)
    async with running(folder) as user:
        await user.press("G", "i", "g", "enter")
        await user.choose("the documents")
        await user.press("g", "i", "g", "enter")
        await user.choose("a metric's scores")
        read = user.app.session.read
        assert (read.documents.name, read.scores[0][0]) == ("z.txt", "bleurt")
    async with running(SAMPLES / "mqm") as user:
        assert "MQM" in user.lines[2]
        assert "–" not in user.row


async def test_seeds_are_noticed_and_pooled_with_one_key():
    names = {
        f"hyps.lc.tok.en.{s}.opt{n}": f"seeds/{s}/{n}.txt" for s in ("base", "ours") for n in "123"
    }
    read = ReadOptions((Path("sets/refs/en-de.txt"),))
    async with running(copied("x", names), read=read, size=(70, 24)) as user:
        assert "6 runs look like seeds" in user.reads
        await user.press("p", "a", "enter")
        assert "e…base ×3 vs B hyps.lc.tok.e…ours ×3" in user.reads


def test_a_shortened_name_keeps_the_part_that_differs():
    names = [f"transformer-big-{kind}-backtranslation-beam12" for kind in ("lora", "full")]
    assert shortened(names, 12) == ["…lora…", "…full…"]
    assert shortened(names, 60) == names


async def test_a_table_is_trimmed_filtered_sorted_and_names_the_way_to_a_pair():
    async with running("sets/out/{system}/{set}.txt", read=SETS) as user:
        await user.press("T", "v", "j", "j", "space", "right", "space", "enter")
        assert "3 systems · 2 test sets" in user.reads
        assert "rival" not in user.sees
        await user.press("g")
        assert "ours" in user.row
        await user.pilot.click("Grid", offset=(4, 2))
        assert "base" in user.row  # The second as they are now sorted.
        await user.pilot.click("Grid", offset=(4, 1))
        assert "ours" in user.row
        await user.press("slash", "t", "i", "n", "enter")
        assert "tiny" in user.row
        await user.press("escape", "g")
        assert "ours" in user.row
        await user.press("G")
        await user.press("y")
        assert user.app.clipboard.startswith("On average chrF++, ours is significantly better")
        await user.press("enter")
        assert "Table › en-es › A tiny vs B base" in user.reads
        await user.press("escape", "e")
        assert "--system tiny --set en-es --set en-fr" in user.reads


async def test_entries_sort_by_a_systems_worst_and_are_copied():
    async with running(
        "base.txt", "ours.txt", read=ReadOptions((Path("ref.txt"),)), size=(120, 36)
    ) as user:
        await user.press("3", "o", "o", "g", "y")
        start = user.lines.index(user.row)
        scores = [float(line.replace("▸", "").split()[1]) for line in user.lines[start : start + 8]]
        assert scores == sorted(scores)
        assert user.app.clipboard.startswith("reference: ")


@pytest.fixture
def scan_may_end(monkeypatch):
    released, scan = Event(), scanning.scan
    monkeypatch.setattr(scanning, "scan", lambda *arguments: released.wait(20) and scan(*arguments))
    return released


async def test_keys_pressed_during_a_scan_take_effect_after_it(scan_may_end):
    async with running(wait=False) as user:
        await user.until("scanning")
        await user.press_while_busy("space", "j", "enter")
        scan_may_end.set()
        await user.until("heron-xl is better")


async def test_another_folder_can_be_opened_during_a_scan(scan_may_end):
    async with running(wait=False) as user:
        await user.until("scanning")
        await user.press_while_busy("ctrl+o")
        in_front = user.app.screen
        scan_may_end.set()
        assert isinstance(in_front, OpenDialog)


async def test_a_saved_comparison_moves_with_its_inputs_and_keeps_its_why(
    cli, monkeypatch, no_language
):
    cli("base.txt", "ours.txt", "--ref", "ref.txt", "--why", "--export", "sets/saved.json")
    os.chdir("..")
    Path("demo").rename("moved")
    monkeypatch.setattr("mtsig_tui.analysis.engine.explaining.explain_words", None)
    async with running("moved/sets/saved.json") as user:
        await user.press("4", "3")
        assert "1 of 92" in user.reads
        await user.press("4")
        assert "Word F1" in user.sees
