"""Scans that end, and files that change, between one key and the next."""

from pathlib import Path
from threading import Event

import pytest

from mtsig_tui.io.watching import Watcher
from mtsig_tui.tui import scanning
from mtsig_tui.tui.screens.catalogue import CatalogueScreen
from support.app_user import running
from support.builders import entries, write, write_report

EXPORT = "e", "down", "down", "down", "enter"


@pytest.fixture
def poll(monkeypatch):
    """The app's watcher looks at the files only when the test calls this."""
    look = Watcher.poll
    monkeypatch.setattr(Watcher, "poll", lambda *_: set())

    async def poll(user, times=1):
        session = user.app.session
        for _ in range(times):
            if changed := look(session.watcher, session.paths, session.read):
                user.app.screen_stack[0].announce(changed)
        await user.wait()

    return poll


async def test_an_export_opens_before_the_watcher_has_seen_it_come_to_rest(pair, poll):
    async with running(".") as user:
        await poll(user)
        await user.press("a", "enter", *EXPORT)
        await poll(user)
        await user.press("escape", "G")
        assert "Being written" not in user.sees
        await user.press("enter")
        assert "60 entries · saved" in user.sees


async def test_an_export_that_replaces_another_opens_with_the_new_numbers(cli, pair, poll):
    cli(*pair, "--export", "good_vs_poor.json")
    async with running(".", n_bootstrap=500) as user:
        await poll(user)
        await user.press("a", "enter", *EXPORT, "down", "enter")
        await poll(user)
        await user.press("escape", "G", "enter")
        assert "60 entries · saved" in user.sees
        assert user.app.screen.settings.n_bootstrap == 500


async def test_keys_typed_ahead_of_the_scan_that_finds_an_export_open_it(pair, poll, monkeypatch):
    released, scan = Event(), scanning.scan
    async with running(".") as user:
        await user.press("a", "enter", *EXPORT)
        monkeypatch.setattr(scanning, "scan", lambda *given: released.wait(20) and scan(*given))
        await user.press_while_busy("escape", "G", "enter")
        released.set()
        await user.wait()
        assert "60 entries · saved" in user.sees


async def test_the_cursor_stays_on_a_file_that_becomes_a_run_or_stops_being_one(pair, poll):
    late = write_report("late", entries(0.2))
    whole = late.read_bytes()
    write(late.name, whole[:300])
    async with running(".") as user:
        await poll(user)
        await user.press("G")
        write(late.name, whole)
        await poll(user, times=2)
        assert "3 runs" in user.sees
        assert "late" in user.row
        write(late.name, whole[:300])
        await poll(user, times=2)
        assert "late_report.json" in user.row


async def test_the_cursor_goes_to_a_neighbour_of_a_run_that_is_deleted(poll):
    for number in range(5):
        write_report(f"run{number}", entries(number / 10))
    async with running(".") as user:
        await poll(user)
        await user.press("G", "up")
        for deleted, neighbour in (("run3", "run4"), ("run4", "run2")):
            Path(f"{deleted}_report.json").unlink()
            await poll(user, times=2)
            assert neighbour in user.row


async def test_a_key_pressed_as_a_scan_ends_comes_after_those_that_waited(monkeypatch):
    released, scan, scanned = Event(), scanning.scan, CatalogueScreen._scanned

    def with_a_key(screen, catalogue):
        user.hit("space")
        scanned(screen, catalogue)

    monkeypatch.setattr(scanning, "scan", lambda *arguments: released.wait(20) and scan(*arguments))
    monkeypatch.setattr(CatalogueScreen, "_scanned", with_a_key)
    async with running(wait=False) as user:
        await user.until("scanning")
        await user.press_while_busy("G")
        released.set()
        await user.wait()
        assert " A wren-mini" in user.sees
