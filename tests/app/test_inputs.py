from pathlib import Path

from builders import SAMPLES, write, write_lines
from driving import SIZES, running
from mtsig_tui.data.model import ReadOptions


async def test_a_wide_table_lists_a_run_for_each_column():
    write("systems.csv", (SAMPLES / "wide-table/systems.csv").read_bytes())
    async with running(".") as user:
        assert "2 runs" in user.sees
        assert "engine-a" in user.row
        assert "87.63" in user.row
        await user.press("space", "j", "space", "enter")
        assert "engine-b" in user.sees
        assert "engine-a is better on chrF++ by 44.01" in user.reads


async def test_scores_stand_beside_the_text():
    for system, score in (("a", 71.25), ("b", 32.75)):
        write(f"{system}.txt", (SAMPLES / f"pipes/{system}.txt").read_bytes())
        write_lines(f"{system}.human", [score] * 6)
    read = ReadOptions((SAMPLES / "pipes/ref.txt",), scores=(("human", Path("{system}.human")),))
    async with running(".", size=SIZES[1], read=read) as user:
        assert "2 runs" in user.sees
        await user.press("space", "j", "space", "enter")
        assert "human 71.25 32.75" in user.reads
