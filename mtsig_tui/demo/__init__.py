"""A synthetic test set with four made-up systems, for `mtsig --demo`."""

from pathlib import Path

DEMO_FOLDER = Path(__file__).with_name("runs")
