"""Using the app as a person does: keys in, text out."""

import asyncio
import io
import re
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Event

from rich.console import Console
from textual import events
from textual.keys import _character_to_key

from mtsig_tui.cli.interactive import app_for
from mtsig_tui.demo import DEMO_FOLDER
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.settings import Settings

CHARACTERS = {"space": " ", "slash": "/", "question_mark": "?"}
SIZES = [(80, 24), (120, 36)]


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def wait(self, for_work=True):
        """Until the screen is drawn, after the background work and any that it sets off."""
        quiet = 0
        while quiet < 2:
            assert not self.app.return_code, "the app crashed"
            quiet += 1
            while for_work and self._is_working:
                quiet = 0
                await asyncio.sleep(0.005)
            await self.pilot.pause(0)
            if self._is_drawing or (for_work and self._is_working):
                quiet = 0
                await asyncio.sleep(0.005)

    @property
    def _is_drawing(self):
        screen = self.app.screen
        has_mail = any(
            node.message_queue_size for node in (self.app, *screen.walk_children(with_self=True))
        )
        return has_mail or screen._layout_required or screen._dirty_widgets or screen._callbacks

    @property
    def _is_working(self):
        return any(not worker.is_finished for worker in self.app.workers)

    async def press(self, *keys):
        for key in keys:
            self.hit(key)
            await self.wait()

    async def press_while_busy(self, *keys):
        """The pilot's own `press` would wait for an idle processor after each."""
        self.hit(*keys)
        await self.pilot.pause(0)

    def hit(self, *keys):
        """Straight into the queue, as from a fast typist: the pilot would wait after each."""
        for key in keys:
            if len(key) == 1:
                self.app.post_message(events.Key(_character_to_key(key), key))
            else:
                self.app.post_message(events.Key(key, CHARACTERS.get(key)))

    def mouse(self, kind, x, y):
        self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))

    async def type(self, text):
        self.hit(*text)
        await self.wait()

    async def until(self, text):
        for _ in range(1500):
            if text in self.sees:
                return await self.wait(for_work=False)  # The rest may not be laid out yet.
            await self.pilot.pause(0.02)
        raise AssertionError(f"{text!r} never appeared in\n{self.sees}")

    async def find(self, words):
        """Choose the first thing that the palette finds for these words."""
        await self.press("ctrl+p")
        await self.type(words)
        await self.press("enter")

    async def choose(self, label):
        """Move to the row of the list in front that starts with this label, and press Enter."""
        await self.press("g")
        for _ in range(60):
            if f"▸ {label}" in re.sub("▸ +(! )?", "▸ ", self.sees):
                return await self.press("enter")
            await self.press("down")
        raise AssertionError(f"no row {label!r} in\n{self.sees}")

    async def click(self, text, times=1):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y), times=times)
        await self.wait()

    @property
    def lines(self):
        width, height = self.app.size
        console = Console(width=width, height=height, file=io.StringIO())
        console.print(self.app.screen._compositor.render_update(full=True, simplify=True))
        return console.file.getvalue().splitlines()

    @property
    def sees(self):
        return "\n".join(self.lines)

    @property
    def reads(self):
        """The screen's words, whatever their line breaks and frames."""
        return " ".join(self.sees.replace("│", " ").split())

    @property
    def row(self):
        return next(line for line in self.lines if "▸ " in line[:8])


@asynccontextmanager
async def running(*paths, size=SIZES[0], wait=True, read=None, scorers=(), **settings):
    options = Options(read or ReadOptions(), settings=Settings(**settings), scorers=dict(scorers))
    app = app_for(tuple(map(Path, paths)) or (DEMO_FOLDER,), options)
    async with app.run_test(size=size) as pilot:
        user = User(pilot)
        if wait:
            await user.wait()
        yield user


class Brake:
    """Keeps the bootstrap at its first batch until released, so that tests need no timing."""

    def __init__(self, monkeypatch):
        from mtsig_tui.analysis.engine import sampling

        self.released, self.stopped, bootstrap = Event(), Event(), sampling.bootstrap

        def held(*arguments):
            try:
                for done in bootstrap(*arguments):
                    yield done
                    while not self.released.wait(0.01):
                        yield done
            finally:
                self.stopped.set()

        monkeypatch.setattr(sampling, "bootstrap", held)
