"""Input that arrives while a screen, a toast or an answer is on its way."""

from functools import partial
from pathlib import Path
from threading import Event

import pytest

from mtsig_tui.analysis.engine import experiment
from mtsig_tui.tui import jobs
from mtsig_tui.tui.widgets import entries_tab
from support.app_user import running
from support.builders import demo

DEMO = demo("heron-xl"), demo("heron-base")


async def test_keys_typed_ahead_reach_the_screens_that_they_open():
    async with running() as user:
        user.hit("space", "j", "enter", "s", *"500", "enter")
        await user.until("over 500 resamples")
        await user.wait()
        user.hit("e", *"mine.html", "enter")
        await user.until("Wrote")
    assert "500 resamples" in Path("mine.html").read_text("utf-8")


async def test_a_click_on_a_ranking_that_has_no_rows_yet(monkeypatch):
    released, pair_runs = Event(), experiment.pair_runs
    async with running() as user:
        monkeypatch.setattr(
            experiment, "pair_runs", lambda runs: released.wait() and pair_runs(runs)
        )
        await user.press_while_busy("a", "enter")
        await user.pilot.click("Standings", offset=(40, 0))
        released.set()
        await user.until("is best on chrF++")


async def test_a_withdrawn_search_never_lands(monkeypatch):
    released, find_entries = Event(), entries_tab.find_entries
    async with running(*DEMO) as user:
        await user.press("3")
        monkeypatch.setattr(
            entries_tab, "find_entries", lambda *asked: released.wait() and find_entries(*asked)
        )
        await user.press_while_busy("c", "j", "enter", "c", "k", "enter")
        released.set()
        await user.wait()
        assert user.app.screen.query_one("EntryList").matches.metric.title == "chrF++"


async def test_with_a_baseline_the_interval_is_headed_as_on_delta():
    async with running(size=(120, 36)) as user:
        await user.press("a", "enter", "b")
        assert "BLEU chrF++ Δ 95% CI on Δ" in user.reads


async def test_news_that_is_slow_to_show_does_not_pile_up(monkeypatch):
    monkeypatch.setattr(jobs, "_REPORT_SECONDS", 0)
    shown, finished = [], Event()

    def work(task):
        for number in range(100):
            task.report(partial(int, number), show)
        finished.set()

    def show(number):
        finished.wait()
        shown.append(number)

    async with running() as user:
        jobs.Job(user.app.screen, pytest.fail).start(work, shown.append)
        await user.wait()
    assert shown == [0, None]
