"""Screens and dialogs suit the terminal's width, whenever it changes."""

import pytest

from driving import running
from mtsig_tui.tui import guides


async def resize(user, width):
    await user.pilot.resize_terminal(width, 24)
    await user.wait()


def has_preview_beside_list(user):
    return user.lines[1].count("╭") == 2


@pytest.mark.parametrize("above", [(), ("question_mark",), ("space", "down", "space", "enter")])
async def test_the_preview_moves_beside_the_list_from_100_columns(above):
    async with running(size=(99, 24)) as user:
        assert not has_preview_beside_list(user)
        await user.press(*above)
        await resize(user, 100)
        if above:
            await user.press("escape")
        assert has_preview_beside_list(user)


async def test_help_starts_with_the_everyday_keys_and_loses_no_word_at_any_width():
    async with running() as user:
        await user.press("question_mark")
        assert "Keys space Pick or unpick this run enter" in words(user)
        for width in (120, 50):
            await resize(user, width)
            await user.press("G")
            await user.pilot.wait_for_scheduled_animations()
            term, meaning = list(guides.RUNS.items())[-1]
            assert f"{term} {meaning}" in words(user)


def words(user):
    """The dialog's, without its scrollbar."""
    _, y, _, height = region = user.app.screen.query_one(".dialog").scrollable_content_region
    return " ".join(
        word
        for line in user.lines[y : y + height]
        for word in line[slice(*region.column_span)].split()
    )
