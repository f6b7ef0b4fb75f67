"""Synthetic runs to try the app on: model-written sentences, and systems that do not exist."""

from pathlib import Path

from mtsig_tui.data.model import RunKey

DEMO_FOLDER = Path(__file__).with_name("runs")  # Four systems on one test set.
DEMO_FOLDERS = (DEMO_FOLDER, DEMO_FOLDER.with_name("more"))
DEMO_POOLS = {
    f"{system} seed {seed}": RunKey(system, repeat=seed)
    for system in ("finch-base", "finch-tuned")
    for seed in "123"
}
