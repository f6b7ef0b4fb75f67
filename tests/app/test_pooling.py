from support.app_user import running
from support.tables import CHRF, GOLDEN, assert_the_command_gives_the_same_bytes, write_reports

RUNS = {"base": 0.6, "ours-seed1": 0.05, "ours-seed2": 0.4, "ours-seed3": 0.2}
POOL = ("j", "space", "j", "space", "j", "space", "p")


async def test_pooled_runs_are_one_system_until_that_is_undone(cli):
    write_reports(RUNS, ["de"])
    async with running("out") as user:
        user.hit(*POOL)
        await user.until("ours (3 repeats)")
        user.hit("g", "space", "j")
        await user.press("enter")
        assert "±" in user.sees
        await user.press("3")
        assert "repeat: 3 of ours" in user.reads
        await user.press("e", "down", "down", "down", "enter")
        await user.press("escape", "escape", "escape")
        await user.press("p")
        assert all(name in user.sees for name in RUNS)
        assert "3 repeats" not in user.sees
    found = assert_the_command_gives_the_same_bytes(cli, user.app)
    assert found["repeats"]["ours"]["labels"] == ["1", "2", "3"]


async def test_a_pool_holds_on_every_test_set_of_a_table(cli):
    write_reports(RUNS)
    async with running("out") as user:
        user.hit(*POOL)
        await user.press("T")
        assert "2 systems · 2 test sets" in user.sees
        assert "ours (3 repeats)" in user.row
        await user.press("e", "down", "down", "down", "enter")
    table = assert_the_command_gives_the_same_bytes(cli, user.app)
    assert len(table["average"]["repeats"]["ours"]["scores"][CHRF]) == 3


async def test_a_systems_own_interval_is_shown_whole():
    async with running(GOLDEN / "comparison-1-repeats.json") as user:
        assert "93.53 ± 5.26" in user.sees
        assert "[56.10, 130.96]" in user.sees
