"""Screens and dialogs suit the terminal's width, whenever it changes."""

import pytest

from mtsig_tui import compare
from mtsig_tui.messages import worded
from mtsig_tui.tui import guides
from mtsig_tui.tui.text import as_key
from support.app_user import SIZES, running
from support.builders import entries, write_report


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


async def test_help_starts_with_how_to_read_the_screen_and_loses_no_word_at_any_width():
    async with running() as user:
        await user.press("question_mark")
        for width in (120, 50):
            await resize(user, width)
            term, meaning = next(iter(guides.RUNS.items()))
            assert words(user).startswith(f"How to read this screen {term} {meaning}")


@pytest.mark.parametrize("size", SIZES)
async def test_a_verdict_has_six_lines_at_any_size(pair, size):
    async with running(*pair, size=size) as user:
        user.app.screen.verdict.update("\n".join(f"line {n}" for n in range(1, 7)))
        await user.wait()
        assert "line 6" in user.sees


async def test_w_shows_every_warning_whole():
    paths = [write_report(f"run{n}", entries(n / 5, count=12)) for n in (1, 2)]
    warnings = {each.code: each.message for each in compare(paths)._numbers.warnings}
    assert warnings
    async with running(*paths, size=(80, 60)) as user:
        await user.press("w")
        shown = words(user)
        assert [code for code, text in warnings.items() if worded(text, as_key) not in shown] == []
        await user.press("escape")
        assert "Before you report this" not in user.sees


def words(user):
    """The dialog's, without its scrollbar."""
    _, y, _, height = region = user.app.screen.query_one("#page").scrollable_content_region
    return " ".join(
        word
        for line in user.lines[y : y + height]
        for word in line[slice(*region.column_span)].split()
    )
