"""The app beside a running job: a live folder, a baseline, memory, and one run in depth."""

import gc
import json
import re
import shutil
import time
import weakref
from pathlib import Path

import pytest
from rich.color import Color, ColorSystem

from mtsig_tui import compare
from mtsig_tui.cli.interactive import app_for
from mtsig_tui.io.watching import Watcher
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.with_file import configured
from mtsig_tui.tui.saving import save_session
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.themes import DARK, LIGHT
from support.app_user import SIZES, User, running
from support.builders import entries, write, write_lines, write_report
from support.tables import TABLE, lines_of, write_sets


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr("mtsig_tui.tui.scanning.POLL_SECONDS", 0.05)


def land(name, noise, count=40, **more):
    rows = [{**row, **more} for row in entries(noise, count=count, seed=len(name))]
    Path("runs").mkdir(exist_ok=True)
    return write_report(name, rows).rename(f"runs/{name}_report.json")


def test_a_file_is_reported_once_it_has_stopped_growing():
    watcher, folder = Watcher(), write_lines("runs/a.txt", ["one"]).parent

    def poll():
        return {path.name for path in watcher.poll([folder], ReadOptions())}

    assert poll() == set()
    write_lines("runs/b.txt", ["one"])
    assert poll() == set()
    write_lines("runs/b.txt", ["one", "two"])
    assert poll() == set()
    assert watcher.is_growing(Path("runs/b.txt"))
    assert (poll(), poll()) == ({"b.txt"}, set())
    time.sleep(0.02)  # The clock of file systems is coarse.
    write_lines("runs/b.txt", ["two", "one"])
    assert poll() | poll() == {"b.txt"}
    Path("runs/a.txt").unlink()
    assert poll() | poll() == {"a.txt"}


async def test_a_run_that_lands_is_tested_against_the_pinned_baseline():
    base = land("base", 0.4)
    async with running("runs") as user:
        await user.press("b")
        assert "baseline" in user.row
        whole = land("ours", 0.1).read_bytes()
        await user.until("significantly better")
        expected = compare({"ours": "runs/ours_report.json", "base": base}).test("ours", "base")
        assert f"ours against base: {expected.delta:+.2f} chrF++" in user.reads
        assert re.search(rf"ours new .*{expected.delta:+.2f} \*\*".replace("+", r"\+"), user.sees)
        write("runs/late_report.json", whole[:300])
        await user.until("Being written")
        assert "Unreadable" not in user.sees
        write("runs/late_report.json", whole)
        await user.until("3 runs")
        base.unlink()
        await user.until("No run is called base.")
        shutil.rmtree("runs")
        await user.until("No such file")


async def test_the_text_of_a_replaced_run_is_let_go_at_once():
    land("base", 0.4)
    gc.disable()
    try:
        async with running("runs") as user:
            first = weakref.ref(user.app.session.catalogue.runs[0].entries)
            land("base", 0.1)
            await user.until("base new")
            await user.press("down")
            assert first() is None
    finally:
        gc.enable()


async def test_a_pick_puts_the_gap_on_every_row_and_lower_may_be_better():
    rows = [f"{s},{n},{n % 5 + gap}" for s, gap in (("a", 3), ("b", 0)) for n in range(40)]
    write_lines("runs/all.csv", ["system,id,ter", *rows])
    async with running("runs") as user:
        await user.press("space")
        assert re.search(r"b .* -3.00 \*\*", user.sees)
        assert {gap.side for gap in user.app.screen.rows.gaps.values()} == {1}


async def test_an_open_ranking_offers_to_take_in_what_has_changed():
    for name, noise in (("a", 0.1), ("bb", 0.3), ("ccc", 0.5)):
        land(name, noise)
    async with running("runs") as user:
        await user.press("a", "enter")
        land("dddd", 0.0)
        await user.until("New: dddd")
        await user.press("ctrl+r")
        assert "4 runs" in user.lines[0]
        assert "New:" not in user.sees
        land("a", 0.9)
        await user.until("Changed since: a_report.json")
        await user.press("e")
        assert "from before a_report.json changed" in user.reads
        await user.press("escape", "ctrl+r")
        assert re.search(r"4 +a ", user.sees)
        Path("runs/bb_report.json").unlink()
        await user.until("Changed since: bb_report.json")
        await user.press("ctrl+r")
        assert "3 runs" in user.lines[0]


async def test_one_key_saves_what_the_command_line_then_repeats(cli):
    write_sets(sizes={"de": 30})
    for name in ("base", "good", "poor"):
        shutil.copy(f"out/{name}/de.txt", write_lines(f"runs/{name}.txt", []))
    shutil.copy("refs/de.txt", "runs/ref.txt")
    write_lines("runs/mtsig.toml", ["# For the paper.", "digits = 1"])
    async with running("runs", seed=7) as user:
        await user.press("space", "escape", "down", "b", "ctrl+s")
    saved = Path("runs/mtsig.toml").read_text()
    assert saved.startswith("# For the paper.\ndigits = 1\n")
    typed = "--ref", "runs/ref.txt", "--seed", 7, "--baseline", "good", "--digits", 1
    found = cli("table", "runs")
    assert "Using runs/mtsig.toml" in found.err
    assert cli.json("table", "runs", "--seed", 8)["settings"]["seed"] == 8
    Path("runs/mtsig.toml").unlink()
    assert cli("table", "runs", *typed).out == found.out


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("basline = 'a'", "did you mean 'baseline'"),
        ("seed = 'x'", "--seed must be a whole number"),
        ("clean = 'no'", "true or false"),
        ("ref = {a = 1}", "the value of ref must be"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_bad_key_is_an_error(cli, line, problem):
    write_lines("runs/mtsig.toml", [line])
    assert re.search(f"mtsig.toml: .*{problem}", cli.error("table", "runs"))


async def test_a_strangers_folder_runs_no_code_unasked(cli):
    write_sets(sizes={"de": 30})
    code = ["open('ran', 'w').close()", "def size(output): return len(output)"]
    write_lines("own.py", code)
    keys = [f"runs = '{TABLE[1]}'", f"ref = '{TABLE[3]}'", "export = 'x.csv'"]
    write_lines("mtsig.toml", [*keys, "metric = ['python:own.py:size', 'bleu']"])
    found = cli("table", ".")
    assert (found.code, "--config" in found.err, "BLEU" in found.out) == (0, True, True)
    assert not Path("ran").exists()
    assert not Path("x.csv").exists()
    app = app_for(*configured((), {}, Path("mtsig.toml"), is_trusted=False))
    async with app.run_test() as pilot:
        user = User(pilot)
        await user.until("Do you trust it?")
        await user.press("escape", "ctrl+s")
        assert "['python:own.py:size', 'bleu']" in Path("mtsig.toml").read_text()
    assert not Path("ran").exists()
    assert "size" in cli("table", "--config", "mtsig.toml").out


async def test_recent_comparisons_are_listed_without_any_text(scratch):
    land("base", 0.4), land("ours", 0.1)
    async with running("runs", seed=5) as user:
        await user.press("space", "down", "enter")
        verdict = user.app.screen.page.verdict
    stored = (scratch / "user_state_path" / "recent-1.json").read_text()
    assert entries(0.1, count=40)[0]["expected"] not in stored
    async with running("runs") as user:
        await user.press("G")
        assert "base vs ours  ours is better" in user.row
        await user.press("enter")
        assert (user.app.screen.page.verdict, user.app.screen.settings.seed) == (verdict, 5)


@pytest.mark.parametrize("size", SIZES)
async def test_one_run_opens_with_its_worst_entry_and_every_systems_output(size):
    rows = entries(0.1, count=40)
    rows[17]["predicted"] = ""
    land("other", 0.2)
    write_report("mine", [{**row, "cost_usd": 0.01} for row in rows]).rename("runs/mine.json")
    async with running("runs", size=size) as user:
        await user.press("enter")
        assert re.search(r"mine scores \S+ chrF\+\+ on 40 entries \(95% CI", user.sees)
        assert "Cost $0.4000" in user.sees
        assert "Faults: blank 1" in user.sees
        assert re.search(rf"{rows[17]['id']} +0.00 +Blank", user.row)
        await user.press("o", "g", "y", "e", "down", "down", "down", "enter")
        assert user.app.clipboard.startswith(f"source: {rows[0]['source']}")
        assert json.loads(Path("mine.json").read_bytes())["n_entries"] == 40
        await user.press("enter")
        assert "other  chrF++" in user.sees


def test_the_cheapest_run_that_is_not_worse_is_named(cli):
    land("best", 0.10, cost_usd=0.1), land("near", 0.11, cost_usd=0.025)
    land("bad", 0.7, cost_usd=0.001)
    found = cli.json("significance", "runs")
    assert found["cost"] == {
        "field": "cost_usd",
        "totals": pytest.approx({"best": 4, "near": 1, "bad": 0.04}),
        "cheapest": "near",
    }
    drop = found["significance"]["(best, near)"][0]["ci_upper"]
    said = " ".join(cli("significance", write("saved.json", json.dumps(found))).out.split())
    assert "near costs 75% less than best ($1.00 against $4.00)" in said
    assert f"a drop of up to {drop:.2f} chrF++" in said


def test_a_column_of_costs_where_lower_is_better():
    levels = {"a": (1, 0, 9), "b": (3, 0.02, 2), "c": (1, 5, 1)}
    rows = [
        f"{name},{n},{n * stride % 7 + gap},{watts}"
        for name, (stride, gap, watts) in levels.items()
        for n in range(42)
    ]
    path = write_lines("all.csv", ["system,id,ter,watts", *rows])
    cost = compare(path, metrics="ter", cost="watts").to_dict()["cost"]
    assert cost["totals"] == {"a": 378, "b": 84, "c": 42}
    assert cost["cheapest"] == "b"


def test_a_system_with_repeats_costs_their_mean():
    watts = {("a", 1): 1, ("a", 2): 3, ("b", 1): 5, ("b", 2): 9}
    rows = [
        f"{name},{seed},{n},{n * seed % 7},{each}"
        for (name, seed), each in watts.items()
        for n in range(10)
    ]
    path = write_lines("all.csv", ["system,repeat,id,ter,watts", *rows])
    cost = compare(path, metrics="ter", cost="watts").to_dict()["cost"]
    assert cost["totals"] == {"a": 20, "b": 70}


async def test_a_file_that_stays_broken_is_waited_for_no_longer(monkeypatch):
    whole = land("base", 0.4).read_bytes()
    async with running("runs") as user:
        write("runs/late_report.json", whole[:300])
        await user.until("Being written")
        monkeypatch.setattr("mtsig_tui.io.watching.PATIENCE_SECONDS", 0)
        await user.until("Unreadable")


async def test_two_waves_of_ratings_are_one_campaign():
    write_sets({"a": 0.1, "b": 0.3, "unrated": 0.5}, {"en-de": 40})
    write_lines("wmt/references/en-de.refA.txt", lines_of("refs/en-de.txt"))
    write_lines("wmt/documents/en-de.docs", [f"news\tdoc{n}" for n in range(40)])
    for name in ("a", "b", "unrated"):
        write_lines(f"wmt/system-outputs/en-de/{name}.txt", lines_of(f"out/{name}/en-de.txt"))
    for wave, lines in (("wave2", range(20)), ("wave3", range(20, 40))):
        rows = [
            f"{wave},{name},{n},TGT,eng,deu,{level + n},doc{n},False,[],1.0,2.0"
            for name, level in (("a", 50), ("b", 10))
            for n in lines
        ]
        write_lines(f"wmt/humeval/{wave}.csv", rows)
    async with running("wmt", size=(120, 36)) as user:
        while "humeval" not in user.app.screen.rows.highlighted.key:
            await user.press("down")
        await user.press("i", "g", "enter")
        await user.choose("people's scores")
        assert "Unreadable" not in user.sees
        assert re.search(r" a .* 69\.50", user.sees)
        assert re.search(r" b .* 29\.50", user.sees)


async def test_a_file_can_be_given_the_role_of_peoples_scores():
    land("base", 0.4), land("ours", 0.1)
    ids = [row["id"] for row in entries(0.1, count=40)]
    rows = [
        f"{s},{key},{n % 5 + gap}"
        for s, gap in (("base", 9), ("ours", 0))
        for n, key in enumerate(ids)
    ]
    write_lines("runs/x.csv", ["system,id,rating", *rows])
    async with running("runs") as user:
        while "x.csv" not in user.app.screen.rows.highlighted.key:
            await user.press("down")
        await user.press("i", "g", "enter")
        await user.choose("people's scores")
        await user.press("g", "space", "down", "enter")
        await user.press("G")
        await user.find("higher lower")
        await user.press("enter", "g")
        assert "People disagree" in user.reads


async def test_a_pattern_with_steps_opens_the_curve():
    write_sets({f"ours/{step}": 0.6 - step / 1000 for step in (100, 200, 300)}, {"de": 30})
    shutil.copy("refs/de.txt", "ref.txt")
    async with running(".") as user:
        await user.press("ctrl+o")
        await user.type("out/{system}/{step}/de.txt")
        await user.press("enter")
        assert "Checkpoints" in user.lines[0]
        assert "chrF++ of ours by step" in user.sees


async def test_a_filter_with_commas_chooses_a_tables_systems():
    write_sets()
    async with running(TABLE[1], read=ReadOptions((Path(TABLE[3]),))) as user:
        await user.press("escape", "slash")
        await user.type("go,po")
        await user.press("enter", "T")
        assert "2 systems · 3 test sets" in user.lines[0]


def test_the_headline_does_not_hide_another_metrics_star():
    even, odd = [n % 2 for n in range(60)], [1 - n % 2 for n in range(60)]
    scores = {"bleurt": {"a": [0.9] * 60, "b": [0.5 + n % 3 / 10 for n in range(60)]}}
    found = compare(
        {"a": even, "b": odd},
        scores=scores,
        metrics=["score", "bleurt"],
        higher_is_better=["score", "bleurt"],
    )
    assert re.search(r"is not significant .* But a is better on", " ".join(repr(found).split()))


@pytest.mark.parametrize("theme", [DARK, LIGHT], ids=["dark", "light"])
def test_sixteen_colours_keep_the_sides_apart_and_better_from_worse(theme):
    colours = theme.to_color_system().generate() | theme.variables
    names = ("text-primary", "text-accent", "text-success", "text-error")
    plain = {Color.parse(colours[name]).downgrade(ColorSystem.STANDARD).number for name in names}
    assert len(plain - {0, 7, 8, 15}) == 4


def test_a_trusted_functions_path_is_saved_as_it_was():
    write_lines("runs/own.py", ["def size(output): return len(output)"])
    path = write_lines("runs/mtsig.toml", ["metric = ['python:own.py:size']"])
    save_session(Session(*configured((), {}, path, is_trusted=True)), [])
    assert path.read_text() == "metric = ['python:own.py:size']\n"


async def test_the_rows_go_when_a_folder_of_text_does():
    write_sets({"a": 0.1, "b": 0.3}, {"de": 30})
    shutil.copy("refs/de.txt", "out/ref.txt")
    async with running("out", read=ReadOptions((Path("out/ref.txt"),))) as user:
        await user.until("2 runs")
        Path("out").rename("gone")
        await user.until("0 runs")
        Path("gone").rename("out")
        await user.until("2 runs")


def test_the_cost_of_filtered_rows_is_theirs_alone(cli):
    land("a", 0.1, cost_usd=0.5), land("bb", 0.2, cost_usd=0.25)
    found = cli.json("significance", "runs", "--rows", "[?id<=`10`]", "--cost", "cost_usd")
    n_entries = found["n_entries"]
    assert n_entries < 40
    assert found["cost"]["totals"] == {"a": n_entries / 2, "bb": n_entries / 4}
