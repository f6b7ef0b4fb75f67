"""Blind rating. Every rating here is simulated."""

import csv
import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mtsig_tui import InputError, compare
from mtsig_tui.io.load import load_runs
from mtsig_tui.io.preferences import with_preference
from mtsig_tui.io.rating_sheet import RatingSheet
from mtsig_tui.io.reader import Reader
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.tui.screens.rating import start_rating
from support.app_user import running
from support.builders import SAMPLES, column, entries, write, write_lines
from support.tables import GOLDEN

GOOD = ["=1+1 gut", "-5 Grad", 'sagt "ja"; nein', *column(entries(0.1, 1, 150), "predicted")[3:]]
POOR = [*column(entries(0.4, 2, 150), "predicted")[:140], *GOOD[140:]]
PAIR = ("alpha.txt", "beta.txt", "--source", "src.txt")
READ = ReadOptions(source=Path("src.txt"), without_references=True)


@pytest.fixture(autouse=True)
def files(scratch):
    for name, texts in (
        ("alpha", GOOD),
        ("beta", POOR),
        ("src", [f"Sentence number {n}" for n in range(150)]),
    ):
        write_lines(f"{name}.txt", texts)


def filled(
    cli,
    name="r.csv",
    count=140,
    choose=lambda row: "1" if row["first"].lstrip("'") in GOOD else "2",
):
    assert cli("rate", *PAIR, "--ratings", name, "--sheet", "--n", count).code == 0
    frame = pd.read_csv(name, dtype=str, keep_default_na=False)
    frame["better"] = frame.apply(choose, axis=1)
    frame.to_csv(name, index=False)
    return frame


def preference(document):
    return [own["preference"] for own in document["scores"].values()]


def test_a_sheet_is_blind_and_never_overwritten(cli):
    cli("rate", *PAIR, "--ratings", "one.csv", "--sheet")
    cli("rate", "beta.txt", "alpha.txt", *PAIR[2:], "--ratings", "other.csv", "--sheet")
    text = Path("one.csv").read_text("utf-8-sig")
    assert text == Path("other.csv").read_text("utf-8-sig")
    assert "alpha" not in text
    rows = list(csv.DictReader(text.splitlines()))
    assert len(rows) == 100
    assert all(row["first"] != row["second"] for row in rows)
    assert 35 < sum(row["first"] in GOOD for row in rows) < 65
    assert "already exists" in cli.error("rate", *PAIR, "--ratings", "one.csv", "--sheet")


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv("x.csv", index=False, sep=";", encoding="utf-8-sig"),
        lambda frame: frame.sort_values("first").assign(remark="hm").to_csv("x.csv", index=False),
        lambda frame: frame.map(lambda cell: cell.removeprefix("'")).to_excel(
            "x.xlsx", index=False
        ),
        lambda frame: frame.astype({"id": float, "better": float}).to_csv("x.csv"),
    ],
)
def test_a_sheet_that_went_through_a_spreadsheet_reads_the_same(cli, save):
    save(filled(cli))
    document = cli.json("significance", *PAIR, "--ratings", *Path().glob("x.*"))
    assert (preference(document), document["scored_entries"], document["warnings"]) == (
        [1, 0],
        {"preference": 140},
        [],
    )


def test_raters_are_averaged_and_their_agreement_given(cli):
    filled(cli, count=40)
    filled(cli, "tie.csv", 20, lambda _: "tie")
    document = cli.json("significance", *PAIR, "--ratings", "r.csv", "--ratings", "tie.csv")
    assert preference(document) == [0.875, 0.125]
    assert "20 entries with several raters, two of them agree 0%" in document["notes"][0]
    assert "input files" in cli.error(
        "significance", *PAIR, "--ratings", "r.csv", "--export", "r.csv"
    )


def test_unfinished_few_foreign_or_mistyped_ratings(cli):
    filled(cli, count=50, choose=lambda row: "1" * (row.name < 29))
    assert {"unfinished", "few_ratings"} <= set(cli.warnings(*PAIR, "--ratings", "r.csv"))
    filled(cli, "typo.csv", choose=lambda _: "3")
    assert "must be 1, 2, 0" in cli.error(*PAIR, "--ratings", "typo.csv")
    write_lines("beta.txt", POOR[::-1])
    assert "not the outputs of these runs" in cli.error(*PAIR, "--ratings", "r.csv")


@pytest.mark.parametrize("answers", ["120", "1"])
def test_a_rater_who_cannot_tell_raises_about_five_percent_false_alarms(answers):
    runs, alarms, trials = load_runs(list(map(Path, PAIR[:2])), Reader(READ)), 0, 400
    for seed in range(trials):
        sheet, rater = RatingSheet.drawn(Path("r.csv"), runs, 100, seed), random.Random(-seed - 1)
        sheet.rows = [row | {"better": rater.choice(answers)} for row in sheet.rows]
        shares = np.array([share for _, _, share in sheet.shares(runs)])
        alarms += (
            compare({"a": shares, "b": 1 - shares}, n_bootstrap=400, n_trials=20, seed=seed)
            .test("a", "b")
            .significant
        )
    assert 0.02 < alarms / trials < 0.08


async def test_rating_in_the_app_is_blind_saved_at_each_key_and_resumes():
    read = ReadOptions(
        (write_lines("ref.txt", column(entries(0, count=150), "expected")),), Path("src.txt")
    )
    async with running(*PAIR[:2], read=read) as user:
        await user.press("r", "enter", "1", "2", "0", "u", "n")
        assert "2/100" in user.sees
        assert not any(word in user.sees for word in ("alpha", "beta", "chrF", "ref  "))
        await user.find("reference")
        assert "ref  " in user.sees
        [path] = Path().glob("ratings-*.csv")
        assert column(RatingSheet.all_in(path)[0].rows, "better")[:4] == ["1", "2", "", ""]
        await user.press("escape", "x", "r", "enter")
        assert "2/100" in user.sees
        await user.type(
            "".join(
                "1" if row["first"] in GOOD else "2" for row in RatingSheet.all_in(path)[0].rows[2:]
            )
        )
        await user.press("enter")
        assert "alpha is better on Preference" in user.reads
        assert "chrF++" in user.sees
    [alpha, _] = with_preference(load_runs(list(map(Path, PAIR[:2])), Reader(read)), [path])
    assert np.nansum(alpha.entries.scores["preference"].values) >= 98


def test_a_copy_is_no_second_rater_and_an_untidy_sheet_is_read_or_explained(cli):
    frame = filled(cli).replace({"better": {"1": "\uff11"}})
    frame.loc[len(frame), "source"] = "Rated on a train."
    frame.to_csv("copy.csv", index=False)
    assert preference(cli.json("significance", *PAIR, "--ratings", "copy.csv")) == [1, 0]
    both = "significance", *PAIR, "--ratings", "r.csv", "--ratings", "copy.csv"
    assert "hold the same ratings" in cli.error(*both)
    frame.to_csv("copy.csv", index=False, encoding="utf-16")
    assert "CSV UTF-8" in cli.error(*both)


def test_each_tab_of_a_workbook_is_a_rater(cli):
    frame = filled(cli)
    contrary = frame.assign(better=frame["better"].map({"1": "2", "2": "1"}))
    with pd.ExcelWriter("all.xlsx") as book:
        pd.DataFrame({"Please rate every row.": ["Thanks"]}).to_excel(
            book, sheet_name="notes", index=False
        )
        tabs = {"blank": frame.assign(better=""), "x": frame, "y": frame, "z": contrary}
        for name, tab in tabs.items():
            tab.to_excel(book, sheet_name=name, index=False)
    document = cli.json("significance", *PAIR, "--ratings", "all.xlsx")
    assert preference(document) == pytest.approx([2 / 3, 1 / 3])
    assert "unfinished" not in column(document["warnings"], "code")
    with pd.ExcelWriter("all.xlsx", mode="a") as book:
        frame.rename(columns={"better": "better?"}).to_excel(book, sheet_name="w", index=False)
    assert "'w' lacks the column better" in cli.error(
        "significance", *PAIR, "--ratings", "all.xlsx"
    )


def test_kappa_takes_its_chance_from_the_ratings(cli):
    """Both prefer alpha on 120 entries, and split on 20: 260 of 280 ratings are for alpha."""
    frame = filled(cli)
    frame.loc[:19, "better"] = frame["better"].map({"1": "2", "2": "1"})
    frame.to_csv("other.csv", index=False)
    chance = (260 / 280) ** 2 + (20 / 280) ** 2
    out = cli("significance", *PAIR, "--ratings", "r.csv", "--ratings", "other.csv").out
    assert f"κ = {(120 / 140 - chance) / (1 - chance):.2f}" in out


def opened():
    return RatingSheet.opened(
        Path("r.csv"), load_runs(list(map(Path, PAIR[:2])), Reader(READ)), 9, 1
    )


def test_two_windows_on_one_file_lose_nothing():
    one, other = opened(), opened()
    assert all(one.answer(row, "1", "") for row in one.rows[:4])
    assert not other.answer(other.rows[0], "2", "")
    assert other.answer(other.rows[7], "2", "")
    assert one.answer(one.rows[3], "", "")
    assert column(opened().rows, "better") == ["1", "1", "1", "", "", "", "", "2", ""]
    one.refresh()
    assert column(one.rows, "better") == column(opened().rows, "better")


async def test_the_app_passes_over_what_another_window_has_rated():
    async with running(*PAIR[:2], read=READ) as user:
        await user.press("escape")
        start_rating(user.app.screen, load_runs(list(map(Path, PAIR[:2])), Reader(READ)), opened())
        await user.wait()
        other = opened()
        assert all(other.answer(row, "2", "") for row in other.rows[:5])
        await user.press("1")
        assert "5/9" in user.sees
        await user.press("1")
    assert "".join(column(opened().rows, "better")) == "222221"


def test_resuming_a_colleagues_sheet_changes_only_the_answer():
    opened().create()
    rows = list(csv.reader(Path("r.csv").read_text("utf-8-sig").splitlines()))
    rows = [
        ["Round two"],
        [*rows[0][:-1], "", "Notes"],
        *([*row[:-1], "odd", "x"] for row in rows[1:]),
    ]
    with Path("r.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    sheet = opened()
    sheet.answer(sheet.rows[1], "0", "")
    rows[3][5] = "0"
    assert (
        list(csv.reader(Path("r.csv").read_text("utf-8-sig").splitlines(), delimiter=";")) == rows
    )
    sheet.answer(sheet.rows[2], "1", "me")
    assert column(opened().rows, "rater")[:4] == ["", "", "me", ""]


def test_no_export_replaces_ratings(cli):
    filled(cli)
    write("wave.csv", next((SAMPLES / "esa").glob("*.csv")).read_bytes())
    runs = *PAIR[:2], "--ref", "alpha.txt"
    for name in ("r.csv", "wave.csv"):
        before = Path(name).read_bytes()
        assert "people's ratings" in cli.error(*runs, "--export", name)
        assert Path(name).read_bytes() == before
    assert [cli(*runs, "--export", "out.csv").code for _ in range(2)] == [0, 0]


def test_a_sheet_of_version_1_2_opens_whole(cli):
    document = cli.json("significance", *PAIR, "--ratings", GOLDEN / "ratings-1.csv")
    assert (preference(document), document["scored_entries"]) == ([0.75, 0.25], {"preference": 12})


def answer_every_other_row(first):
    sheet = RatingSheet.opened(Path(["r.csv", "link.csv"][first]), runs_of("alpha", "beta"), 60, 1)
    return sum(sheet.answer(row, str(first + 1), "") for row in sheet.rows[first::2])


def runs_of(*names):
    return load_runs([Path(f"{name}.txt") for name in names], Reader(READ))


def test_two_windows_that_answer_at_once_lose_nothing():
    Path("link.csv").symlink_to("r.csv")
    with ThreadPoolExecutor(2) as windows:
        assert list(windows.map(answer_every_other_row, [0, 1])) == [30, 30]
    assert column(RatingSheet.all_in(Path("r.csv"))[0].rows, "better") == ["1", "2"] * 30


def test_two_windows_on_different_pairs_cannot_share_a_new_file():
    shared = int(opened().rows[0]["id"]) - 1  # Both pairs have the same texts in their first row.
    write_lines("gamma.txt", [x + " doch" * (n < 140 and n != shared) for n, x in enumerate(POOR)])
    one, other = (
        RatingSheet.opened(Path("r.csv"), runs_of("alpha", rival), 9, 1)
        for rival in ("beta", "gamma")
    )
    assert one.answer(one.rows[0], "1", "")
    with pytest.raises(InputError, match="not saved"):
        other.answer(other.rows[0], "2", "")
    assert "".join(column(opened().rows, "better")) == "1"


def test_the_verdict_counts_the_ratings(cli):
    frame = filled(cli, count=40)
    frame.loc[:4, "better"] = "tie"
    frame.loc[5:7, "better"] = frame.loc[5:7, "better"].map({"1": "2", "2": "1"})
    frame.to_csv("r.csv", index=False)
    command = "significance", *PAIR, "--ratings", "r.csv"
    assert list(cli.json(*command, "--export", "saved.json")["preferred"].values()) == [32, 3]
    for shown in (cli(*command).out, cli("saved.json").out):
        assert re.search(r"preferred on 32 entries and \S+ on 3, with 5 ties", shown)
