"""Every key of every result screen, pressed while its numbers are still on their way."""

import os
from pathlib import Path
from threading import Event

import pytest

from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.metrics.user_functions import FunctionScorer
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.tui import jobs, keys
from mtsig_tui.tui.screens import computing
from support.app_user import running

# What is opened, its references, and the keys that start the work.
SCREENS = {
    "pair": (["base.txt", "ours.txt"], "ref.txt", []),
    "seeds": (["seeds/{system}/{repeat}.txt"], "sets/refs/en-de.txt", []),
    "ranking": (["base.txt", "ours.txt", "tiny.txt"], "ref.txt", []),
    "curve": (["steps/ours/{step}.txt"], "ref.txt", []),
    "table": (["sets/out/{system}/{set}.txt"], "sets/refs/{set}.txt", []),
}
STAGES = {
    "no numbers": lambda step: True,
    "first numbers": lambda step: step.preview and step.preview().metrics,
}


def length(output):
    return len(output)


def hold(monkeypatch, is_there):
    """Work stays at the first such step until `released` is set."""
    reached, released = Event(), Event()

    def held(steps):
        while True:
            try:
                step = next(steps)
            except StopIteration as stop:
                return stop.value
            yield step
            while not released.is_set() and is_there(step):
                reached.set()
                released.wait(0.02)
                yield step

    monkeypatch.setattr(computing, "finish", lambda steps, watch: finish(held(steps), watch))
    return reached, released


async def press_every_key(user):
    screen = user.app.screen
    for action in keys.ACTIONS:
        if action.name in ("back", "quit", "number", "sideways", "theme"):
            continue
        screen.call_later(screen.press, "", action)
        await user.wait(for_work=False)
        if action.name == "metric" and user.app.screen is not screen:
            await user.press_while_busy("down", "enter")
            await user.wait(for_work=False)
        while user.app.screen is not screen:
            assert user.app.is_running
            await user.press_while_busy("escape")
            await user.wait(for_work=False)


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("name", SCREENS)
async def test_no_key_needs_the_numbers(cli, monkeypatch, name, stage):
    cli("--demo", "demo")
    os.chdir("demo")
    paths, references, opening = SCREENS[name]
    failures = []
    monkeypatch.setattr(jobs, "describe_failure", lambda error: failures.append(error) or "failed")
    reached, released = hold(monkeypatch, STAGES[stage])
    options = {
        "scorers": {"length": FunctionScorer(length)},
        "metrics": ("chrf++", "bleu", "length"),
    }
    read = ReadOptions((Path(references),))
    async with running(*paths, read=read, wait=bool(opening), **options) as user:
        try:
            await user.press_while_busy(*opening)
            await user.until("esc cancels")
            while not (reached.is_set() and (stage == "no numbers" or user.app.screen.metric)):
                await user.pilot.pause(0.02)
            screen = user.app.screen
            for tab in "1234" if name in ("pair", "seeds") else "1":
                await user.press_while_busy(tab)
                await user.wait(for_work=False)
                await press_every_key(user)
        finally:
            released.set()
        await user.wait()
    assert failures == []
    assert {metric.title for metric in screen.result.metrics} == {"chrF++", "BLEU", "length"}
