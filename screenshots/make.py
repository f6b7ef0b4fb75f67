"""Make the screenshots by driving the real app on the demo. `make screenshots` runs this."""

import asyncio
import os
import tempfile
from contextlib import chdir
from pathlib import Path

from textual.pilot import Pilot

from mtsig_tui.cli.interactive import app_for
from mtsig_tui.demo.files import write_demo
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.with_file import configured

FOLDER = Path(__file__).absolute().parent
WIDE, SMALL = (110, 32), (80, 24)
PAIR = "j j j j j"  # The run `ours` on en-es.
# For each picture: the terminal's size, and the keys that lead to it.
PICTURES = {
    "runs": ((110, 24), "j"),
    "significance": (WIDE, f"{PAIR} enter"),
    "slices": (WIDE, f"{PAIR} enter 2 j j"),
    "entries": (WIDE, f"{PAIR} enter 3 j"),
    "ranking": (WIDE, f"{PAIR} k b a enter j right"),
    "table": ((110, 20), "t"),
    "curve": (WIDE, "right"),
    "why": ((110, 30), "j j j enter 4"),
    "rating": ((80, 16), f"{PAIR} enter r enter 1 2 0 2 1 1 2"),
    "small-light": (SMALL, f"ctrl+p l i g h t enter {PAIR} j enter"),
}


async def settle(pilot: Pilot[None]) -> None:
    await pilot.pause(0.2)
    while any(not worker.is_finished for worker in pilot.app.workers):
        await pilot.pause(0.2)


async def take(name: str, size: tuple[int, int], keys: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        # Leave the user's theme, cache and recent comparisons alone.
        folders = ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")
        os.environ.update(dict.fromkeys(folders, os.path.realpath(scratch)))
        write_demo(demo := Path("synthetic-demo"))
        app = app_for(*configured((), {}, demo / "mtsig.toml", is_trusted=False))
        if name == "curve":
            options = Options(ReadOptions((demo / "ref.txt",)))
            app = app_for([demo / "steps/ours/{step}.txt", demo / "base.txt"], options)
        async with app.run_test(size=size) as pilot:
            await settle(pilot)
            for key in keys.split():
                await pilot.press(key)
                await settle(pilot)
            app.save_screenshot(f"{name}.svg", str(FOLDER))


if __name__ == "__main__":
    for name, (size, keys) in PICTURES.items():
        asyncio.run(take(name, size, keys))
