import json
from pathlib import Path

import pytest

from mtsig_tui.analysis.engine import experiment, measuring
from mtsig_tui.demo import DEMO_FOLDER
from support.app_user import running
from support.builders import entries, write, write_lines, write_report


async def test_an_export_appears_in_the_browser_and_leads_back_to_its_entries(pair):
    async with running(".") as user:
        await user.press("a", "enter", "e", "down", "down", "down", "enter", "escape", "G")
        assert "good_vs_poor.json" in user.row
        await user.press("enter")
        assert "60 entries · saved" in user.sees
        await user.press("3")
        assert "src  source" in user.sees


@pytest.mark.parametrize("fate", ["has changed", "No such file"])
async def test_without_its_inputs_it_shows_what_it_holds_and_says_what_it_cannot(
    cli, pair, monkeypatch, fate
):
    cli(*pair, "--by", "domain", "--export", "saved.json")
    pair[0].unlink()
    if fate == "has changed":
        write_report("good", entries(0.9))
    monkeypatch.setattr(experiment, "run_tests", None)
    monkeypatch.setattr(measuring, "run_tests", None)
    async with running("saved.json", size=(200, 36)) as user:
        assert "0.002 **" in user.row
        await user.press("x", "2")
        assert "good is better" in user.sees
        assert "chat" in user.row
        await user.press("3")
        assert fate in user.reads


async def test_a_saved_ranking(cli):
    cli(DEMO_FOLDER, "--export", "saved.json")
    async with running("saved.json") as user:
        await user.press("b", "j", "enter")
        assert "heron-xl is better on chrF++ by 8.49" in user.sees


async def test_the_harness_own_files(data):
    async with running(data / "harness-0.4") as user:
        await user.press("G", "enter")
        assert "mt-eval-harness" in user.sees
        await user.press("enter", "3")
        assert "does not record their files" in user.reads


async def test_a_comparison_that_was_saved_by_entries_keeps_its_numbers(cli, monkeypatch):
    write_lines("a.txt", [n % 7 + (n // 30) % 3 for n in range(150)])
    write_lines("b.txt", [n % 7 + 0.8 for n in range(150)])
    cli("a.txt", "b.txt", "--resample-by", "entry", "--export", "saved.json")
    saved = json.loads(Path("saved.json").read_bytes())
    assert cli.json("a.txt", "b.txt")["significance"] != saved["significance"]
    saved["settings"]["resample_by"] = "auto"  # As a release without passages wrote it.
    write("saved.json", json.dumps(saved))
    async with running("saved.json") as user:
        verdict = user.app.screen.page.verdict
        await user.press("3")
        assert "1 of 150" in user.sees
        assert user.app.screen.page.verdict == verdict
