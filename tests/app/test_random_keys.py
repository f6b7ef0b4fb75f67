import asyncio
import os
import random

import pytest
from textual import events

from mtsig_tui.errors import InputError
from mtsig_tui.tui import jobs
from support.app_user import running
from support.builders import changed, entries, with_values, write, write_lines, write_report

KEYS = [
    *"aabcdeffgGhijjjklnoprstuvwxy122334?/05.+",
    *["enter"] * 8,
    *["escape"] * 5,
    *["space"] * 4,
    *("up", "down", "down", "left", "right", "tab", "pagedown", "backspace", "ctrl+r", "ctrl+p"),
]
CLICK = [events.MouseDown, events.MouseUp]
GESTURES = [CLICK, CLICK, CLICK * 2, [events.MouseScrollDown] * 3, [events.MouseScrollUp]]


def use_the_mouse(user, choose):
    def somewhere():
        return map(choose.randrange, user.app.size)

    if choose.random() < 0.2:
        for kind in (events.MouseDown, events.MouseMove, events.MouseUp):
            user.mouse(kind, *somewhere())
    else:
        x, y = somewhere()
        for kind in choose.choice(GESTURES):
            user.mouse(kind, x, y)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MTSIG_KEY_SEEDS", "4"))))
async def test_random_keys_and_clicks_never_crash_the_app(cli, monkeypatch, seed):
    failures = []
    monkeypatch.setattr(jobs, "describe_failure", lambda error: failures.append(error) or "failed")
    monkeypatch.setattr(jobs, "_REPORT_SECONDS", 0.005)
    # Those that download a model are no business of a test's.
    monkeypatch.setattr("sacrebleu.BLEU.TOKENIZERS", ("13a", "char"))
    monkeypatch.setattr("mtsig_tui.tui.screens.base.FullScreen.do_quit", lambda _: None)
    monkeypatch.setattr("mtsig_tui.tui.screens.runs.RunsScreen.do_open", lambda _: None)
    monkeypatch.setattr("mtsig_tui.tui.screens.export.export", lambda *_: None)
    for number in range(4):
        rows = with_values(entries(number / 5, count=30), [number, None, 0.5] * 10)
        write_report(
            f"run{number}", changed(rows, {number}, error="x", predicted="", comet_score=1)
        )
    cli(".", "--by", "domain", "--export", "ranking.json")
    for name in ("a.csv", "b.csv"):
        write(name, "id,human\nx,1\ny,2\n")
    write("broken.json", "{")
    write_lines("a.txt", "xy")
    write_lines("b.txt", "xz")

    choose = random.Random(seed)
    async with running(".", n_bootstrap=20_000) as user:
        for _ in range(400):
            user.hit(choose.choice(KEYS))
            if choose.random() < 0.25:
                use_the_mouse(user, choose)
            if choose.random() < 0.3:
                await user.pilot.pause(0.01)
            if choose.random() < 0.01:
                await user.pilot.resize_terminal(choose.randint(20, 200), choose.randint(5, 60))
        await user.pilot.pause(0.05)
        assert user.app.is_running
        # Quit behind the waiting keys, as a user does; the pilot would close their screens first.
        user.app.exit()
        while user.app.is_running:
            await asyncio.sleep(0.01)
    assert [error for error in failures if not isinstance(error, InputError)] == []
