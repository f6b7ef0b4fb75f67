"""Lists paint only the lines that change, and background work waits while a key is answered."""

from functools import partial

import pytest

from mtsig_tui.demo import DEMO_FOLDER
from mtsig_tui.tui.jobs import Task
from mtsig_tui.tui.widgets.row_list import RowList
from support.app_user import running


@pytest.mark.parametrize(
    "keys",
    [
        "j space j G g j space escape b o o",
        "a enter j right j left k G",
        "space j space enter j 2 j 3 j G k x 2 k 1 x 3",
    ],
    ids=["runs", "ranking", "pair"],
)
async def test_painting_every_line_again_changes_nothing(keys):
    async with running(DEMO_FOLDER) as user:
        for key in keys.split():
            await user.press(key)
            before = user.sees
            user.app.screen.query(RowList).refresh()
            await user.wait()
            assert user.sees == before, key


async def test_background_work_is_resumed_once_a_key_is_answered(monkeypatch):
    resumed = []
    monkeypatch.setattr(Task, "pause_all", lambda: partial(resumed.append, True))
    async with running(DEMO_FOLDER) as user:
        await user.press("j", "question_mark", "escape", "enter")
        assert len(resumed) == 4
