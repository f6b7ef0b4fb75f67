import json
import shlex
from pathlib import Path

import pytest
from textual import events

from mtsig_tui.metrics.chrf import ChrF
from mtsig_tui.tui.differences import differing_stretches
from mtsig_tui.tui.screens.dialogs import Dialog
from support.app_user import SIZES, Brake, running
from support.builders import changed, demo, entries, write, write_report

DEMO = demo("heron-xl"), demo("heron-base")


@pytest.mark.parametrize("size", SIZES)
async def test_from_the_verdict_to_an_entry(size):
    async with running(*DEMO, size=size) as user:
        assert (
            "heron-xl is better on chrF++ by 8.49, but only just (95% CI +0.87 to +15.32, p = "
            "0.036)" in user.reads
        )
        assert "chrF++ 83.16 74.66 +8.49 [+0.87, +15.32] 0.036 *" in " ".join(user.row.split())
        assert all(part in user.sees for part in ("█", "favours heron-xl", "favours heron-base"))
        await user.press("w")
        assert "nw:2" in user.sees
        await user.press("escape")
        await user.press("j", "j", "x")
        assert "The gap on BLEU (Δ -10.40)" in user.sees
        await user.press("2")
        assert "fiction" in user.row
        await user.press("j", "enter")
        assert "1 of 23 in domain health" in user.sees
        await user.press("escape")
        assert "health" in user.row
        await user.press("right")
        assert "1 of 92" in user.sees


async def test_filtering_searching_and_ordering_entries():
    a = changed(entries(0), {6}, predicted="", error="timeout")
    b = changed(changed(entries(0), {10}, predicted="a Needle"), {20}, predicted="b")
    async with running(write_report("a", a), write_report("b", b)) as user:
        await user.press("3")
        for count in (2, 1, 3, 3):
            await user.press("f")
            assert f"1 of {count} " in user.sees
        await user.press("o")
        assert "Entry 7 · A: blank" in user.sees
        assert "timeout" in user.sees
        await user.press("f")
        assert "Entry 1 " in user.sees
        await user.press("slash")
        await user.type("needle")
        await user.until("Entry 11")
        await user.press("escape", "G")
        assert "60 of 60" in user.sees


@pytest.mark.parametrize(
    ("one", "other", "marked"),
    [
        ("the old house, too", "the new big house too", (["old", ","], ["new big"])),
        ("这是一座房子", "这是两座房子", (["一"], ["两"])),
        ("यह किताब है", "यह किताबें है", (["किताब"], ["किताबें"])),
    ],
)
def test_differences_are_by_word_or_in_unspaced_scripts_by_character(one, other, marked):
    found = zip((one, other), differing_stretches(one, other), strict=True)
    assert tuple([text[start:end] for start, end in own] for text, own in found) == marked


async def test_provisional_numbers_then_cancel(monkeypatch):
    brake = Brake(monkeypatch)
    async with running() as user:
        await user.press_while_busy("space", "j", "enter")
        await user.until("500/1,000")
        assert all(part in user.sees for part in ("Resampling", "provisional", "~0.", "█"))
        assert "*" not in user.sees
        await user.press_while_busy("j", "e")
        await user.until("no finished result")
        assert "Exact match" in user.row
        await user.press("escape")
        assert brake.stopped.wait(30)
        assert "enter compare" in user.sees


async def test_a_superseded_result_never_appears_and_a_cancel_goes_back(monkeypatch):
    async with running(*DEMO) as user:
        finished, brake = user.lines, Brake(monkeypatch)
        await user.press("s")
        await user.press_while_busy(*"2000", "enter")
        await user.until("500/2,000")
        await user.press("escape")
        assert user.lines == finished
        for count in ("3000", "4000"):
            await user.press_while_busy("s", *count, "enter")
            await user.until(f"500/{int(count):,}")
        brake.released.set()
        await user.wait()
        assert "over 4,000 resamples" in user.sees


async def test_settings_are_checked_as_typed_and_rescore_nothing(cli, monkeypatch):
    expected = cli.json(
        *DEMO, "--n-bootstrap", 500, "--seed", 0, "--method", "ar", "--resample-by", "doc"
    )
    async with running(*DEMO) as user:
        monkeypatch.setattr(ChrF, "count", None)
        await user.press("s", "5")
        assert "at least 40" in user.reads
        await user.press("enter", "x")
        assert "must be a whole number" in user.reads
        await user.press(
            "backspace", "0", "0", "down", "down", "0", "down", "down", "right", "space"
        )
        await user.press(*["up"] * 5, "left", "enter", "e", "down", "down", "down", "enter")
    assert json.loads(Path("heron-xl_vs_heron-base.json").read_bytes()) == expected


async def test_choosing_metrics():
    async with running(*DEMO) as user:
        await user.press("s")
        await user.click("[x] chrF++")
        await user.click("[ ] TER")
        await user.press("enter", "G")
        assert "chrF++" not in user.sees
        assert "The gap on TER (Δ -6.49)" in user.sees


@pytest.mark.parametrize("steps", range(4))
async def test_an_export_has_the_bytes_that_its_command_gives(cli, steps):
    async with running(*DEMO) as user:
        await user.press("x", "2", "e", *["down"] * steps)
        assert "mtsig significance" in user.sees
        await user.press("enter")
    [(path, command)] = user.app.session.exported.items()
    from_the_app = path.read_bytes()
    path.unlink()
    assert "--by domain" in command
    assert cli(*shlex.split(command)[1:]).code == 0
    assert path.read_bytes() == from_the_app


async def test_an_export_asks_before_it_replaces_and_never_touches_an_input(pair):
    existing = write("good_vs_poor.json", "mine")
    async with running(*pair) as user:
        await user.press("e")
        await user.type("good_report.json")
        await user.press("enter")
        assert "one of the input files" in user.reads
        await user.press("escape", "e", "down", "down", "down", "enter", "enter")
        assert existing.read_text() == "mine"
        await user.press("enter", "down", "enter")
    assert json.loads(existing.read_bytes())["n_entries"] == 60


async def test_bad_input_is_a_message_and_the_app_goes_on(pair):
    async with running(*pair, metrics=("meteor",)) as user:
        assert "unknown 'meteor'" in user.reads
        await user.press("s")
        await user.click("[ ] BLEU")
        await user.click("[x] meteor")
        await user.press("enter")
        assert "good is better on BLEU" in user.sees


@pytest.mark.parametrize("is_cancelled", [True, False])
async def test_only_a_setting_that_gave_a_result_lasts(monkeypatch, is_cancelled):
    async with running() as user:
        await user.press("space", "j", "enter")
        brake = Brake(monkeypatch)
        await user.press("s")
        await user.press_while_busy(*"2000", "enter")
        await user.until("500/2,000")
        if is_cancelled:
            await user.press("escape")
        brake.released.set()
        await user.wait()
        await user.press("escape", "enter")
        assert f"n={1000 if is_cancelled else 2000}" in user.sees


@pytest.mark.parametrize("keys", [["s"], ["ctrl+p"], ["question_mark"], ["e"]])
async def test_a_double_click_on_a_dialogs_way_back_does_not_crash(keys):
    async with running(*DEMO) as user:
        await user.press(*keys)
        y, line = next((y, line) for y, line in enumerate(user.lines) if "esc back" in line)
        for kind in [events.MouseDown, events.MouseUp] * 2:
            user.mouse(kind, line.index("esc back"), y)
        await user.wait()
        assert not isinstance(user.app.screen, Dialog)
