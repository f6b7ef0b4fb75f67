import json
from pathlib import Path

from mtsig_tui.options.reading import ReadOptions
from support.app_user import SIZES, running
from support.builders import SAMPLES, column, entries, write, write_lines, write_report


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


async def test_a_file_that_has_changed_since_the_scan_is_read_again(cli):
    references, good, fair, poor = (
        column(entries(noise, seed), "predicted") for seed, noise in enumerate((0, 0.05, 0.3, 0.7))
    )
    for name, lines in (("ref", references), ("a", fair), ("b", good)):
        write_lines(f"{name}.txt", lines)
    async with running(".", read=ReadOptions(references=(Path("ref.txt"),))) as user:
        await user.press("space")
        write_lines("b.txt", poor)
        await user.press("j", "enter")
        assert "a is better on chrF++" in user.sees
        await user.press("e", "down", "down", "down", "enter")
        write_lines("ref.txt", poor)
        await user.press("x")
        assert "b is better on chrF++" in user.sees
    write_lines("ref.txt", references)
    expected = cli.json("a.txt", "b.txt", "--ref", "ref.txt")
    assert json.loads(Path("a_vs_b.json").read_bytes()) == expected


async def test_leftovers_can_be_cleaned_from_the_settings():
    rows = [{**row, "predicted": f"{row['predicted']}</s>"} for row in entries(0.1)]
    async with running(write_report("a", rows), write_report("b", entries(0.4, 2))) as user:
        assert "No verdict on chrF++, as the outputs of a" in user.reads
        await user.press("s")
        await user.click("Clean stray tokens")
        await user.press("enter")
        assert "a is better on chrF++" in user.sees
