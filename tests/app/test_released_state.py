"""A folder's settings and the list of recent comparisons, as version 1.3 wrote them."""

from pathlib import Path

import pytest

from mtsig_tui.options.reading import ReadOptions
from support.app_user import running
from support.builders import column, entries, write, write_lines
from support.tables import GOLDEN

VERDICT = "ours is better on chrF++ by 28.68 (95% CI +23.73 to +33.27, p = 0.004)."


@pytest.fixture(autouse=True)
def runs(scratch):
    for name, noise in (("base", 0.4), ("ours", 0.1)):
        write_lines(f"runs/{name}.txt", column(entries(noise, 1), "predicted"))
    write_lines("runs/ref.txt", column(entries(0), "expected"))
    write("runs/mtsig.toml", (GOLDEN / "mtsig-1.toml").read_bytes())


def test_the_settings_still_apply(cli):
    assert VERDICT in cli("significance", "runs").out


async def test_a_recent_comparison_still_opens(scratch):
    stored = (GOLDEN / "recent-1.json").read_text().replace("/study", Path.cwd().as_posix())
    write(scratch / "user_state_path" / "recent-1.json", stored)
    async with running("runs", read=ReadOptions((Path("runs/ref.txt"),))) as user:
        await user.press("G", "up", "enter")
        assert user.app.screen.page.verdict == VERDICT
