import re
from pathlib import Path
from threading import Event

from mtsig_tui.analysis.engine import experiment, sampling
from mtsig_tui.analysis.engine.progress import Progress
from mtsig_tui.metrics.chrf import ChrF
from support.app_user import running
from support.tables import (
    BLEU,
    GOLDEN,
    NOISES,
    assert_the_command_gives_the_same_bytes,
    write_reports,
)


class SecondSetBrake:
    """Keeps each table at its second test set, of two, until released."""

    def __init__(self, monkeypatch):
        self.released, self.stopped, run_tests, started = Event(), Event(), experiment.run_tests, []

        def held(*arguments, **options):
            started.append(True)
            try:
                while len(started) % 2 == 0 and not self.released.wait(0.01):
                    yield Progress("Resampling", 0, 1)
            except GeneratorExit:
                self.stopped.set()
                raise
            return (yield from run_tests(*arguments, **options))

        monkeypatch.setattr(experiment, "run_tests", held)


async def test_it_fills_in_can_be_cancelled_and_opens_a_pair_without_computing(monkeypatch):
    write_reports(NOISES)
    async with running("out", metrics=("chrf++",)) as user:
        brake = SecondSetBrake(monkeypatch)
        user.hit("T")
        await user.until("▼")
        assert "The average comes once" in user.sees
        assert (user.row.count("▲"), user.row.count("…")) == (1, 2)
        await user.press("escape")
        assert brake.stopped.wait(30)
        assert "Runs" in user.sees
        brake.released.set()
        await user.press("T")
        assert re.search("good is significantly better.*poor is significantly worse", user.reads)
        assert "2 / 0" in user.row
        monkeypatch.setattr(ChrF, "count", None)
        monkeypatch.setattr(sampling, "bootstrap", None)
        user.hit("G", "right")
        await user.until("▸ fr")
        await user.press("enter")
        assert "A poor vs B base" in user.reads
        assert "base is better on chrF++" in user.reads


async def test_picks_and_keys_reach_the_export_and_its_command(cli):
    write_reports(NOISES)
    async with running("out") as user:
        user.hit("space", "j", "space")
        await user.press("T", "b", "c")
        user.hit("j")
        await user.press("enter")
        assert "BLEU against good 2 systems · 2 test sets" in user.reads
        await user.find("down the side")
        await user.press("down", "down", "down", "enter")
    table = assert_the_command_gives_the_same_bytes(cli, user.app)
    assert (table["systems"], table["baseline"]) == (["base", "good"], "good")
    assert (table["primary"], table["transposed"]) == (BLEU, True)


async def test_a_saved_table_needs_no_inputs():
    async with running(GOLDEN / "table-1.json") as user:
        assert "3 systems · 2 test sets · saved" in user.sees
        assert "partial 34.28▼ – – 0 / 1" in user.reads
        assert "Average 26 +24.29 [-4.06, +52.64]" in user.reads
        await user.press("b", "enter")
        assert "Move to another system" in user.reads
        await user.press("j", "enter")
        assert "Δ -27.61" in user.reads


async def test_the_baseline_is_the_command_lines(cli):
    write_reports(NOISES)
    first = min(NOISES)
    Path(f"out/fr/{first}_report.json").unlink()
    async with running("out", metrics=("chrf++",)) as user:
        await user.press("T")
        assert f"against {sorted(NOISES)[1]}" in user.lines[0]
        await user.press("e", "down", "down", "down", "enter")
    assert_the_command_gives_the_same_bytes(cli, user.app)
