"""Scans that end, and files that change, between one key and the next."""

from threading import Event

import pytest

from mtsig_tui.io.watching import Watcher
from mtsig_tui.tui import scanning
from mtsig_tui.tui.app import FilesChanged
from support.app_user import running

EXPORT = "e", "down", "down", "enter"


@pytest.fixture
def poll(monkeypatch):
    """The app's watcher looks at the files only when the test calls this."""
    look = Watcher.poll
    monkeypatch.setattr(Watcher, "poll", lambda *_: set())

    async def poll(user, times=1):
        session = user.app.session
        for _ in range(times):
            if changed := look(session.watcher, session.paths, session.read):
                user.app.post_message(FilesChanged(changed))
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
