import json
from pathlib import Path

import pytest

from mtsig_tui.analysis.engine import sampling
from mtsig_tui.demo import DEMO_FOLDER
from mtsig_tui.metrics.chrf import ChrF
from support.app_user import SIZES, running
from support.builders import entries, write_report


@pytest.mark.parametrize("size", SIZES)
async def test_from_a_ranking_to_a_pair_without_computing_again(monkeypatch, size):
    async with running(size=size) as user:
        await user.press("a", "enter")
        assert "heron-xl is best on chrF++" in user.sees
        assert user.sees.count("2–3") == 2
        assert ("chrF++ 95% CI" in user.sees) == (size[0] > 80)
        monkeypatch.setattr(ChrF, "count", None)
        monkeypatch.setattr(sampling, "bootstrap", None)
        await user.press("j", "right", "right", "left")
        assert "A heron-base vs B plover-v2" in user.reads
        await user.press("enter", "3")
        assert "The gap on chrF++ (Δ +1.24) is not significant" in user.sees
        assert "1 of 92" in user.sees


async def test_the_metric_and_the_baseline_reach_the_export(cli):
    async with running() as user:
        await user.press("a", "enter", "c", "j", "j", "enter", "j", "b")
        assert "heron-xl leads on BLEU" in user.sees
        assert "+10.40" in user.sees
        await user.press("e", "down", "down", "down", "enter", "b")
        assert "Rank" in user.lines[3]
    metrics = [f"--metric={name}" for name in ("bleu", "chrf++", "exact", "glossary.adherence")]
    expected = cli.json(DEMO_FOLDER, *metrics, "--baseline", "heron-base")
    assert json.loads(Path("ranking.json").read_bytes()) == expected


@pytest.mark.parametrize("count", [26, 40])
async def test_many_runs_on_a_small_screen_and_through_a_resize(count):
    for number in range(count):
        write_report(f"system-{number:02}", entries((number + 1) / 60, count=40))
    async with running(".", metrics=("chrf++",)) as user:
        await user.press("a", "enter")
        assert "+" * 20 in user.row
        user.hit("G", *["right"] * count)
        await user.wait()
        assert user.row.split()[1] == str(count)
        assert f"B {user.lines[user.lines.index(user.row) - 1].split()[1]} " in user.reads
        for size in ((200, 60), (30, 8), (80, 24)):
            await user.pilot.resize_terminal(*size)
            await user.wait()
        assert user.row.split()[1] == str(count)
