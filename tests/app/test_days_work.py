"""A day's jobs in one folder: unfinished runs, checkpoints, costs, and coming back later."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from mtsig_tui.cli.interactive import app_for
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.with_file import configured
from mtsig_tui.tui.families import as_checkpoints
from support.app_user import User, running
from support.builders import column, entries, write, write_lines, write_report
from support.tables import write_sets

GOLDEN = Path(__file__).parents[1] / "commands" / "golden"


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr("mtsig_tui.tui.scanning.POLL_SECONDS", 0.05)


def text_run(name, noise, seed=1):
    return write_lines(f"runs/{name}", column(entries(noise, seed), "predicted"))


def text_folder(reference="ref.txt"):
    write_lines(f"runs/{reference}", column(entries(0), "expected"))
    text_run("base.txt", 0.4)
    text_run("ours.txt", 0.1, seed=2)


def rows_run(name, noise, count=60):
    rows = entries(noise, seed=len(name))[:count]
    lines = ({"id": r["id"], "output": r["predicted"], "reference": r["expected"]} for r in rows)
    return write_lines(f"runs/{name}.jsonl", map(json.dumps, lines))


async def test_an_unfinished_run_gets_no_verdict_until_it_is_whole_or_asked_for():
    rows_run("base", 0.3)
    async with running("runs") as user:
        await user.press("b")
        rows_run("ours", 0.1, count=25)
        await user.until("ours 25 of 60")
        await user.press("down")
        assert not re.search(r"significantly|is better|\*", user.sees)
        await user.press("enter")
        assert user.app.screen.result.only.n_entries == 25
        await user.press("escape", "up")
        rows_run("ours", 0.1)
        await user.until("significantly better")
        assert "of 60" not in user.sees


async def test_no_verdict_outlives_a_change_of_its_file():
    rows_run("base", 0.3)
    async with running("runs") as user:
        await user.press("b")
        rows_run("ours", 0.05)
        await user.until("significantly better")
        await user.press("down", "enter", "escape", "up")
        assert "ours is better" in user.sees  # Under Recent.
        rows_run("ours", 0.8)
        await user.until("significantly worse")
        assert "is better" not in user.sees
        assert "significantly better" not in user.sees


async def test_the_picks_open_as_they_are_shown_even_if_the_first_is_the_baseline():
    text_folder()
    async with running("runs") as user:
        await user.press("b", "space", "down", "space")
        assert "A base vs B ours" in user.reads
        await user.press("enter")
        assert "A base vs B ours" in " ".join(user.lines[0].split())
        assert user.app.screen.result.only.delta("corpus_chrf") < 0
        assert "Δ -" in user.reads


async def test_unticking_a_test_set_drops_the_systems_that_have_no_other():
    write_sets({"a": 0.1, "b": 0.3, "c": 0.5}, {"de": 30, "fr": 30, "zh": 30})
    for name in ("de", "fr"):
        Path(f"out/c/{name}.txt").unlink()
    read = ReadOptions((Path("refs/{set}.txt"),))
    async with running("out/{system}/{set}.txt", read=read, baseline="b") as user:
        await user.press("escape", "t", "v", "right", "G", "space", "enter")
        assert user.app.screen.result.systems == ("a", "b")
        assert user.app.screen.result.baseline == "b"
        await user.press("v", "right", "a", "a", "enter")
        assert "Tick at least one" in user.sees
        await user.press("a", "enter")
        assert user.app.screen.result.systems == ("a", "b", "c")


async def test_a_table_opens_best_first_where_lower_is_better():
    gaps = {"middle": 3, "worst": 6, "best": 0}
    rows = [
        f"{s},{t},{n},{n % 5 + gap}" for s, gap in gaps.items() for t in "xy" for n in range(30)
    ]
    write_lines("runs/all.csv", ["system,set,id,ter", *rows])
    async with running("runs") as user:
        await user.press("t")
        assert re.findall(r"(?m)^[▸ ] (best|middle|worst) ", user.sees) == [
            "best",
            "middle",
            "worst",
        ]
        assert "On x: best is significantly better than all the others" in user.reads


async def test_another_folder_is_left_with_esc_and_a_bad_pattern_leaves_nothing():
    text_folder()
    Path("empty").mkdir()
    async with running("runs") as user:
        await user.press("b", "ctrl+o")
        await user.type("nothing/{system}.txt")
        await user.press("enter")
        assert "matches nothing" in user.reads
        await user.press("ctrl+u")
        await user.type("empty")
        await user.press("enter")
        assert "no runs in this folder" in user.sees
        await user.press("escape")
        assert "baseline" in user.row
        assert user.app.screen.session.read.references[0].name == "ref.txt"


async def test_the_source_and_stray_notes_are_not_taken_for_systems(cli):
    text_folder("test.de")
    write_lines("runs/test.en", column(entries(0), "source"))
    assert len(cli.json("significance", "runs", "--ref", "runs/test.de")["scores"]) == 2
    write_lines("runs/notes.txt", ["Try a larger beam."])
    async with running("runs") as user:
        await user.choose("test.de")
        await user.choose("the reference")
        assert [run.name for run in user.app.session.catalogue.runs] == ["base", "ours"]
        assert user.app.session.read.source.name == "test.en"
        assert "notes.txt 1 of 60 lines" in user.reads
        assert "Unreadable" not in user.sees


async def test_a_folder_is_remembered_but_a_flag_or_a_newer_settings_file_wins():
    text_folder()
    async with running("runs") as user:
        await user.press("b")
    assert sorted(path.name for path in Path("runs").iterdir()) == [
        "base.txt",
        "ours.txt",
        "ref.txt",
    ]
    os.chdir("runs")
    async with running(".") as user:
        assert re.search(r"ours .* \+\d+\.\d+ \*\*", user.sees)
    async with running(".", baseline="ours") as user:
        assert user.app.session.settings.baseline == "ours"
    settings = write_lines("mtsig.toml", ["baseline = 'ours'"])
    session = app_for(*configured((), {}, settings, is_trusted=False)).session
    assert (session.settings.baseline, session.read.references[0].name) == ("ours", "ref.txt")


def test_version_1_of_a_folders_state_opens(monkeypatch):
    text_folder()
    stored = (GOLDEN / "folder-1.json").read_text().replace("/study", Path.cwd().as_posix())
    monkeypatch.setattr("mtsig_tui.tui.memory._file_for", lambda _: write("state.json", stored))
    session = app_for([Path("runs")], Options()).session
    assert session.read.references == (Path.cwd() / "runs/ref.txt",)
    assert (session.read.columns, session.read.resegment) == ((("output", "mt"),), True)
    assert (session.settings.baseline, session.curves) == ("base", {"hyp"})
    assert (session.pools["a-seed1"].system, session.pools["a-seed1"].repeat) == ("a", "1")


async def test_trust_lasts_only_for_the_same_bytes():
    text_folder()
    write_lines("runs/own.py", ["def size(output): return len(output)"])
    settings = write_lines(
        "runs/mtsig.toml", ["ref = 'ref.txt'", "metric = ['python:own.py:size']"]
    )

    async def is_asked(*answer):
        async with app_for(*configured((), {}, settings, is_trusted=False)).run_test() as pilot:
            user = User(pilot)
            await user.wait()
            asked = "Do you trust it?" in user.sees
            await user.press(*answer)
            return asked, bool(user.app.session.options.scorers)

    assert await is_asked("escape") == (True, False)
    assert await is_asked("down", "enter") == (True, True)
    assert await is_asked() == (False, True)
    settings.write_text(settings.read_text() + "# Changed.\n")
    assert await is_asked("escape") == (True, False)


async def test_ratings_are_saved_in_the_folder_and_their_verdict_is_found_later():
    text_folder()
    async with running("runs") as user:
        await user.press("space", "down", "enter", "r")
        await user.type("20")
        await user.press("enter", *"12" * 4)
    [sheet] = Path("runs").glob("ratings-*.csv")
    async with running("runs", size=(120, 36)) as user:
        assert "8 of 20 rated, unfinished" in user.reads
        assert user.sees.count(sheet.name) <= 1
        await user.find("ratings vs")
        await user.press("enter", *"1" * 12)
    async with running("runs", size=(120, 36)) as user:
        assert "20 of 20 rated, finished" in user.reads
        await user.find("ratings vs")
        await user.press("enter")
        assert "In the blind ratings" in user.reads


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["hyp.step500", "hyp.step1000", "hyp.step1500", "base"], {"hyp": [500, 1000, 1500]}),
        (["big-epoch1-de", "big-epoch2-de", "big-epoch3-de"], {"big-de": [1, 2, 3]}),
        (["1000", "2000", "10k"], {"training": [1000, 2000, 10000]}),
        (["v2.checkpoint-10", "v2.checkpoint-20", "v2.checkpoint-30"], {"v2": [10, 20, 30]}),
        (["ours-seed101", "ours-seed202", "ours-seed303"], {}),
        (["ckpt-5.de", "ckpt-6.de", "ckpt-7.de"], {"training": [5, 6, 7]}),
        (["beam1", "beam4", "beam8"], {}),
        (["llama-8B", "llama-70B", "llama-405B"], {}),
        (["step100", "step200"], {}),
    ],
)
def test_checkpoints_are_recognised_by_their_names(names, found):
    assert {name: list(steps.values()) for name, steps in as_checkpoints(names).items()} == found


async def test_a_curve_starts_on_the_best_step_and_grows_by_itself():
    text_folder()
    for step, noise in ((100, 0.7), (200, 0.2), (300, 0.5)):
        text_run(f"hyp.step{step}.txt", noise)
    async with running("runs") as user:
        await user.press("b")
        assert "3 runs look like checkpoints" in user.sees
        await user.find("curve")
        assert re.search(r"▸ +200 .* best", user.sees)
        assert "╌ base" in user.sees
        text_run("hyp.step400.txt", 0.0)
        await user.until("Step 400 of hyp")
        await user.wait()
        assert re.search(r"▸ +400 .* best", user.sees)
    async with running("runs") as user:
        assert re.search(r"hyp \(4 steps, latest\) +100.00", user.sees)


async def test_the_side_pane_answers_with_the_verdict_the_cost_the_faults_and_entries():
    rows = [{**row, "cost_usd": 0.01} for row in entries(0.1)]
    rows[7]["predicted"] = ""
    write_report("ours", rows)
    write_report("base", [{**row, "cost_usd": 0.05} for row in entries(0.4, seed=2)])
    async with running(".", size=(140, 36)) as user:
        await user.press("b", "down")
        assert re.search(r"Cost +Δ chrF\+\+", user.sees)
        assert "$0.6000" in user.row
        for part in (
            "ours is better on chrF++",
            "Cost: $0.6000, against $3.00",
            "Faults of A: blank 1",
        ):
            assert part in user.sees
        assert f"Entry {rows[7]['id']} favours base" in user.sees


async def test_a_glance_at_the_slices_changes_neither_the_count_of_tests_nor_the_export(cli, pair):
    async with running(*pair) as user:
        count = user.app.screen.asked.n_tests
        await user.press("2", "d", "1", "e", "down", "down", "down", "enter")
        assert user.app.screen.asked.n_tests == count < user.app.screen.result.n_tests
    assert json.loads(Path("good_vs_poor.json").read_bytes()) == cli.json(*pair)


async def test_an_entry_shows_the_lost_placeholder_the_missing_term_and_the_post_edit():
    sources = [f"Open %s in the cloud, step {n}" for n in range(12)]
    good = [f"Öffne %s in der Cloud, Schritt {n}" for n in range(12)]
    bad = ["Öffne es in der Wolke, Schritt 0", *good[1:]]
    for name, outputs in (("a", good), ("b", bad)):
        rows = [
            json.dumps({"source": s, "output": o, "post_edit": g})
            for s, o, g in zip(sources, outputs, good, strict=True)
        ]
        write_lines(f"runs/{name}.jsonl", rows)
    write_lines("runs/terms.csv", ["en,de", "cloud,Cloud"])
    async with running("runs", size=(120, 40)) as user:
        await user.choose("terms.csv")
        if "What is" not in user.sees:
            await user.press("g", "enter")
        await user.choose("the glossary")
        await user.press("g", "space", "down", "enter", "3")
        assert "such as %s" in user.reads
        assert "Missing terms: Cloud" in user.reads
        assert f"edit {good[0]}" in user.reads


async def test_engines_a_memory_and_a_glossary_give_a_table_with_no_flag(cli):
    cli("--demo", "demo")
    Path("job").mkdir()
    for name in ("engines", "memory.tmx", "glossary.csv"):
        shutil.move(f"demo/{name}", "job")
    async with running("job", size=(120, 40)) as user:
        await user.find("memory.tmx")
        await user.press("i", "enter")
        await user.choose("the reference")
        await user.press("t")
        table = user.app.screen.result
        assert (len(table.systems), len(table.test_sets)) == (3, 3)
        assert "terms" in [metric.name for metric in table.metrics]


async def test_two_likely_references_get_no_suggestion_and_another_folder_no_history():
    text_folder()
    async with running("runs") as user:
        await user.press("space", "down", "enter")
    shutil.copytree("runs", "other")
    async with running("other", read=ReadOptions((Path("other/ref.txt"),))) as user:
        assert "Recent" not in user.sees
    shutil.copy("runs/ref.txt", "other/ref2.txt")
    async with running("other") as user:
        await user.press("space")
        assert not user.app.session.read.references


async def test_a_long_verdict_leaves_the_status_and_the_keys_of_a_table_in_view():
    write_sets({f"system{n}": n / 30 for n in range(25)}, {"de": 12, "fr": 12})
    read = ReadOptions((Path("refs/{set}.txt"),))
    async with running("out/{system}/{set}.txt", read=read, n_bootstrap=99) as user:
        user.app.screen.verdict.update("\n".join("abcdefgh"))
        await user.wait()
        assert "warning" in user.lines[-2]
        assert "e export" in user.lines[-1]
