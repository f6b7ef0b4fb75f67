"""Digits, names, the one table, figures and checkpoints, on the demo's files."""

import csv
import os
import re
import shutil
from itertools import combinations
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from mtsig_tui import InputError, compare, compare_table
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.report.paper import PaperTables
from support.app_user import running
from support.builders import write_table

TABLE = ("table", "sets/out/{system}/{set}.txt", "--ref", "sets/refs/{set}.txt")
PAIR = ("significance", "base.txt", "ours.txt", "--ref", "ref.txt")
STEPS = ("significance", "steps/{system}/{step}.txt", "--ref", "ref.txt")


@pytest.fixture(autouse=True)
def demo(cli, scratch):
    assert cli("--demo", "demo").code == 0
    os.chdir("demo")


def markdown(cli, *command):
    assert cli(*command, "--layout", "one", "--export", "one.md").code == 0
    table, caption, _ = Path("one.md").read_text().split("\n\n")
    return [
        [cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()
    ], caption


def test_the_caption_gives_the_size_of_a_metric_that_covers_fewer_entries(cli):
    rows = [(s, n, n % 7 + len(s)) for s in ("base", "ours") for n in [1, *range(53, 93)]]
    write_table("few.csv", "system id esa", rows)
    _, caption = markdown(cli, *PAIR, "--scores", "esa=few.csv")
    assert "ESA on 92 entries. Entries scored by the other metrics: ESA 41." in caption
    assert "other metrics" not in markdown(cli, *PAIR)[1]


def test_the_demo_never_writes_into_a_used_folder(cli):
    assert "not empty" in cli.error("--demo", ".")


@pytest.mark.parametrize(
    ("level", "gap", "shown"), [(0.65, 0.004, "-0.004"), (65, 0.004, "-0.004"), (65, 4, "-4.00")]
)
def test_digits_show_every_starred_gap_and_names_keep_their_case(cli, level, gap, shown):
    rows = [
        (s, n, level + n % 5 / 7 - 2 / 7 + side * gap * (1 + (n % 3 - 1) / 5))
        for side, s in enumerate("ab")
        for n in range(60)
    ]
    path = write_table("s.csv", "system id XCOMET-XL", rows)
    [line] = [line for line in cli(path).out.splitlines() if line.startswith("XCOMET-XL")]
    a, b, delta, lower, upper = re.findall(r"-?\d+\.\d+", line)[:5]
    assert (a != b, delta.startswith(shown), lower != upper) == (True, True, True)
    assert f" {level:.1f} " in cli(path, "--digits", "xcomet-xl=1").out


def test_one_table_has_the_numbers_of_the_json_with_the_baseline_first(cli):
    flags = (
        "--baseline",
        "tiny",
        "--sort",
        "score",
        "--rename",
        "ours=Ours",
        "--rename",
        "en-de=German",
        "--rename",
        "bleu=B",
        "--digits",
        "1",
    )
    (heading, _, *rows), caption = markdown(cli, *TABLE, *flags, "--caption", "Main results.")
    assert heading[:3] + heading[-1:] == ["System", "German chrF++", "German B", "Rank"]
    assert [row[0] for row in rows[:2]] == ["tiny", "Ours"]
    score = cli.json(*TABLE)["test_sets"]["en-de"]["scores"]["ours"]["corpus_bleu"]
    assert (rows[1][2], rows[1][-1]) == (f"**{score:.1f}** ▲", "1")
    assert caption.startswith("Main results.")
    assert "those of tiny" in caption
    assert "did you mean 'ours'" in cli.error(*TABLE, "--rename", "our=x")
    assert "the same name" in cli.error(*TABLE, "--rename", "ours=base")


def test_seeds_and_a_saved_result_get_one_table_too(cli):
    cli(
        "significance",
        "seeds/{system}/{repeat}.txt",
        "--ref",
        "sets/refs/en-de.txt",
        "--export",
        "s.json",
    )
    (_, _, base, _), caption = markdown(cli, "s.json")
    assert (base[0], "±" in base[1], "SD over 3 runs" in caption) == ("base", True, True)
    cli("s.json", "--layout", "one", "--label", "tab:main", "--export", "s.tex")
    assert re.findall(r"\\label\{(.*)\}", Path("s.tex").read_text()) == ["tab:main"]


@pytest.mark.parametrize("suffix", ["pdf", "svg", "png"])
def test_a_figure_has_the_same_bytes_each_time_and_real_text(cli, suffix):
    for name in "ab":
        assert cli(*PAIR, "--rename", "ours=_$our$", "--export", f"{name}.{suffix}").code == 0
    data = Path(f"a.{suffix}").read_bytes()
    assert data == Path(f"b.{suffix}").read_bytes()
    assert {"pdf": b"FontFile2", "svg": b"_$our$", "png": b"PNG"}[suffix] in data
    assert b"Type3" not in data


def test_a_figure_that_does_not_fit_is_refused_by_itself(cli):
    outcome = cli(*PAIR, "--figure", "matrix", "--export", "x.pdf", "--export", "x.md")
    assert (outcome.code, "Choose gaps" in outcome.err) == (2, True)
    assert list(Path().glob("x.*")) == [Path("x.md")]


def scores(count, name="a-system-with-a-very-long-name-{}-large"):
    return {name.format(s): [n % 7 + s * (n % 3) / 9 for n in range(40)] for s in range(count)}


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (
            lambda: compare(
                {s: f"{s}.txt" for s in ("base", "ours")}, "ref.txt", metrics=["bleu", "ter"]
            ),
            "gaps",
        ),
        (lambda: compare(scores(2), by=["x", "y"] * 20), "gaps"),
        (lambda: compare(scores(26)), "gaps"),
        (lambda: compare(scores(26)), "matrix"),
        (lambda: compare(scores(5)), "matrix"),
        (lambda: compare_table(TABLE[1], references=TABLE[3]), "gaps"),
        (lambda: compare(STEPS[1], "ref.txt"), "curve"),
    ],
)
def test_no_label_is_cut_or_overlaps_another(make, kind):
    figure = make().plot(kind)
    figure.draw_without_rendering()
    texts = [
        t
        for ax in figure.axes
        for t in (
            ax.xaxis.label,
            ax.yaxis.label,
            ax.title,
            *(ax.get_legend() or ax.title).findobj(Text),
        )
    ]
    texts += [
        tick.label1
        for ax in figure.axes
        for axis in (ax.xaxis, ax.yaxis)
        for tick in axis._update_ticks()
    ]
    boxes = [
        text.get_window_extent() for text in set(texts) if text.get_visible() and text.get_text()
    ]
    assert all(figure.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners())
    assert not any(a.padded(-0.5).overlaps(b) for a, b in combinations(boxes, 2))


def test_a_plot_draws_the_results_own_intervals_on_given_axes():
    result, ax = compare(scores(2, "s{}")), Figure().subplots()
    assert result.plot(ax=ax) is ax.figure
    test = result.test("s0", "s1")
    assert list(ax.lines[0].get_xdata()) == [test.ci_lower, test.ci_upper]
    with pytest.raises(InputError, match=r"curve.* cannot be drawn"):
        result.plot("curve")


def test_steps_make_curves_with_the_best_and_the_earliest_like_it(cli):
    document = cli.json(*STEPS)
    for name, curve in document["curves"].items():
        assert list(curve["steps"].values()) == list(range(1000, 9000, 1000))
        best = max(curve["steps"], key=lambda system: document["scores"][system]["corpus_chrf"])
        files = {system: f"steps/{name}/{step}.txt" for system, step in curve["steps"].items()}
        result = compare(files, "ref.txt")
        earliest = next(s for s in files if s == best or not result.test(s, best).significant)
        assert (curve["best_step"], curve["earliest_step"]) == (
            curve["steps"][best],
            curve["steps"][earliest],
        )
    assert any(each["earliest_step"] < each["best_step"] for each in document["curves"].values())
    printed = cli(*STEPS, "--export", "steps.csv").out
    assert ("partly lucky" in printed, "◆" in printed, "Wins on" in printed) == (True, True, False)
    rows = list(csv.DictReader(Path("steps.csv").read_text().splitlines()))
    assert (len(rows), rows[0]["run_a"], rows[0]["step"]) == (16 * 3, "base@1000", "1000")


def test_scores_follow_a_padded_step(cli):
    for step in (5, 10, 20):
        write_table(f"s/{step:04}.csv", "id x", [(n, step + n % 3) for n in range(1, 93)])
        Path(f"ckpt-{step}.txt").write_bytes(Path("base.txt").read_bytes())
    document = cli.json("m=ckpt-{step}.txt", "--ref", "ref.txt", "--scores", "x=s/{step}.csv")
    assert [round(own["x"]) for own in document["scores"].values()] == [6, 11, 21]


async def test_the_app_draws_the_curve_and_opens_a_step():
    async with running(STEPS[1], read=ReadOptions((Path("ref.txt"),))) as user:
        assert all(part in user.sees for part in ("◆", "░", "chrF++ of base by step"))
        await user.press("right", "g", "enter")
        assert "Steps › A ours@1000 vs B ours@" in user.reads


@pytest.mark.parametrize(
    ("command", "names", "problem"),
    [
        (TABLE, ["en-de=X", "en-es=X"], "two test sets"),
        (TABLE, ["en-de=Average"], "two test sets"),
        (PAIR, ["bleu=chrF++"], "two metrics"),
        (PAIR, ["ours=base"], "two systems"),
        (STEPS, ["ours@8000=Final"], "from its curve"),
    ],
)
def test_a_new_name_never_merges_or_splits(cli, command, names, problem):
    assert problem in cli.error(*command, *(f"--rename={name}" for name in names))


def test_the_caption_says_what_was_not_tested_and_ranks_stand_under_their_metric(cli):
    assert "missing" not in markdown(cli, *TABLE)[1]
    for flags in (["--transpose"], []):
        rows, _ = markdown(cli, *TABLE, "--sort", "score", *flags)
        names = [row[0].strip("*") for row in rows]
        assert (
            not flags
            or [bool(x) for x in rows[names.index("Rank")][1:]] == [True] * 4 + [False] * 4
        )
    Path("sets/out/rival/en-fr.txt").unlink()
    assert "nothing is tested" not in markdown(cli, *TABLE)[1]
    caption = markdown(cli, *TABLE, "--baseline", "rival")[1]
    assert re.search("– marks a missing .* Where rival has no score", caption)


def test_a_table_in_blocks_ranks_only_the_primary_metric():
    result = compare_table("sets/out/{system}/{set}.txt", references="sets/refs/{set}.txt")
    _, blocks, *_ = PaperTables(result.styled(sort="score")._numbers).layouts()
    assert [bool(row.cells[-1].text) for row in blocks.rows] == [False, *[True] * 4, *[False] * 5]


def test_styles_add_up_and_a_figure_shares_the_one_tables_baseline():
    result = compare({"a": [1, 2] * 30, "b": [3, 4] * 30, "c": [5, 6] * 30})
    assert "− c" in result.plot().axes[0].get_xlabel()
    chained = result.styled(layout="one", rename={"b": "B"}).styled(digits=1)
    assert (
        chained.to_markdown()
        == result.styled(layout="one", rename={"b": "B"}, digits=1).to_markdown()
    )
    assert "− a" in chained.plot().axes[0].get_xlabel()


def test_a_figure_says_which_side_is_better_and_hollows_what_is_unsettled(cli):
    rows = [
        (system, n, score)
        for n in range(60)
        for system, score in (("a", n % 7), ("b", n % 7 + 3), ("c", n % 7 + n % 2 - 0.5))
    ]
    write_table("e.csv", "system id ter", rows)
    [axes] = compare("e.csv", baseline="a", lower_is_better=["ter"]).plot().axes
    assert "left of 0: better" in axes.get_xlabel()
    dots = {round(line.get_xdata()[0]): line.get_markerfacecolor() for line in axes.lines[1::2]}
    assert {gap: fill == "white" for gap, fill in dots.items()} == {0: True, 3: False}


def test_a_table_of_steps_names_the_best_on_average(cli):
    for step, system in ((1, "tiny"), (2, "base"), (3, "ours")):
        shutil.copytree(f"sets/out/{system}", f"many/model/{step}")
    said = cli("table", "many/{system}/{step}/{set}.txt", *TABLE[2:]).out
    assert re.search(
        "Step 3 of model has the best .* ahead of every earlier", " ".join(said.split())
    )


async def test_a_saved_name_outlasts_a_new_computation(cli):
    cli(*PAIR, "--rename", "ours=Mine", "--export", "saved.json")
    async with running("saved.json") as user:
        await user.press("3", "1")
        assert "Mine is better" in user.reads
