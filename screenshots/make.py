"""Make the screenshots by driving the real app on the demo. `make screenshots` runs this."""

import asyncio
import os
import tempfile
from contextlib import chdir
from pathlib import Path

from textual.pilot import Pilot

from mtsig_tui.demo import DEMO_FOLDER, DEMO_FOLDERS, DEMO_POOLS
from mtsig_tui.tui.app import MtsigApp
from mtsig_tui.tui.session import Session

FOLDER = Path(__file__).absolute().parent
WIDE, SMALL = (110, 32), (80, 24)
PICK = "j space k space"
# For each picture: the terminal's size, and the keys that lead to it.
PICTURES = {
    "runs": ((110, 20), PICK),
    "significance": (WIDE, f"{PICK} enter"),
    "slices": (WIDE, f"{PICK} enter 2 j j"),
    "entries": (WIDE, f"{PICK} enter 3 j"),
    "ranking": ((110, 18), "a enter j right"),
    "table": ((110, 20), "a T"),
    "why": ((110, 30), "a T G right enter 4"),
    "rating": ((80, 16), f"{PICK} enter r 1 2 0 2 1 1 2"),
    "small-light": (SMALL, "t space j j space enter"),
}


async def settle(pilot: Pilot[None]) -> None:
    await pilot.pause(0.2)
    while any(not worker.is_finished for worker in pilot.app.workers):
        await pilot.pause(0.2)


async def take(name: str, size: tuple[int, int], keys: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ.update(HOME=scratch, XDG_CONFIG_HOME=scratch)  # Leave the user's theme alone.
        folders = DEMO_FOLDERS if "T" in keys else (DEMO_FOLDER,)
        app = MtsigApp(Session(folders, use_cache=False, pools=dict(DEMO_POOLS)))
        async with app.run_test(size=size) as pilot:
            await settle(pilot)
            for key in keys.split():
                await pilot.press(key)
                await settle(pilot)
            app.save_screenshot(f"{name}.svg", str(FOLDER))


if __name__ == "__main__":
    for name, (size, keys) in PICTURES.items():
        asyncio.run(take(name, size, keys))
