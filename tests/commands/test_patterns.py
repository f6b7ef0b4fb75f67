from pathlib import Path

import numpy as np
import pytest

from support.builders import column, entries, write, write_lines
from support.tables import CHRF, QUICK, REFS, TABLE, lines_of, references, seeds, write_sets

LINES = references("any", 12)
REF = ("--ref", "ref.txt")


def write_runs(*names):
    write_lines("ref.txt", LINES)
    for number, name in enumerate(names):
        write_lines(name, [f"{line} {number}" for line in LINES])


def names(document):
    return [run["run_id"] for run in document["runs"]]


def files(document):
    return [Path(run["path"]).relative_to(Path.cwd()).as_posix() for run in document["runs"]]


@pytest.mark.parametrize("command", [[], ["significance"], ["compare"]])
def test_matches_come_in_natural_order_without_hidden_files(cli, command):
    write_runs("out/step10.txt", "out/step2.txt", "out/.step3.txt", "out/step4.txt.log")
    assert names(cli.json(*command, "out/{system}.txt", *REF, *QUICK)) == ["step2", "step10"]


def test_a_wildcard_stays_within_one_folder(cli):
    write_runs("out/a.txt", "out/b.txt", "out/old/c.txt")
    assert files(cli.json("compare", "out/*.txt", *REF)) == ["out/a.txt", "out/b.txt"]


@pytest.mark.parametrize("between", ["/", "-"])
def test_a_placeholder_used_twice_matches_the_same_text(cli, between):
    write_runs(*(f"out/{one}{between}{other}.txt" for one, other in ("aa", "ab", "bb")))
    found = cli.json("compare", f"out/{{system}}{between}{{system}}.txt", *REF)
    assert files(found) == [f"out/a{between}a.txt", f"out/b{between}b.txt"]


def test_other_signs_are_literal(cli):
    write_runs("[v1]+.a", "[v1]+.b", "v.c", "[v1]+_d")
    assert names(cli.json("compare", "[v1]+.{system}", *REF)) == ["a", "b"]


def test_an_existing_path_is_neither_a_pattern_nor_a_name(cli):
    write_runs("{system}.txt", "lr=0.1.txt", "other.txt")
    found = cli.json("compare", "{system}.txt", "lr=0.1.txt", *REF)
    assert files(found) == ["{system}.txt", "lr=0.1.txt"]


def test_names_for_paths_patterns_and_repeats(cli):
    write_runs("a.txt", "b.0.txt", "c.txt", "d.txt")
    found = cli.json("compare", "old=a.txt", "new=b.*.txt", "x::1=c.txt", "x::2=d.txt", *REF)
    assert names(found) == ["old", "new", "x"]
    assert found["repeats"]["x"]["labels"] == ["1", "2"]


def test_unnamed_patterns_are_named_by_what_tells_them_apart(cli):
    write_sets()
    found = cli.json("table", "out/good/{set}.txt", "out/base/{set}.txt", *REFS, *QUICK)
    assert found["systems"] == ["good", "base"]


def test_the_system_takes_the_most_of_a_name_with_dots(cli):
    for pair in ("en-de", "en-fr"):
        write_lines(f"test.{pair}.ref.A.{pair[3:]}", LINES)
        write_runs(*(f"test.{pair}.hyp.{system}.{pair[3:]}" for system in ("GPT-3.5", "base")))
        write_runs(*(f"flat/{pair}.{system}" for system in ("GPT-3.5", "base")))
    for pattern in ("test.{set}.hyp.{system}.*", "flat/{set}.{system}"):
        found = cli.json("table", pattern, "--ref", "test.{set}.ref.A.*", *QUICK)
        assert sorted(found["systems"]) == ["GPT-3.5", "base"]
        assert found["test_set_order"] == ["en-de", "en-fr"]


def test_companions_are_filled_in_from_each_run(cli):
    write_sets(sizes={"de": 12, "fr": 14})
    for test_set, size in (("de", 12), ("fr", 14)):
        write_lines(f"refs/{test_set}.b.txt", references("second", size))
        write_lines(f"src/{test_set}.txt", references("source", size))
    flags = ["--ref", "refs/{set}.*", "--source", "src/{set}.txt", "--docs", "docs/{set}.txt"]
    for test_set, part in cli.json(*TABLE[:2], *flags, *QUICK)["test_sets"].items():
        read_with = part["runs"][0]["read_with"]
        paths = [*read_with["references"], read_with["source"], read_with["docs"]]
        assert [Path(path).name.partition(".")[0] for path in paths] == [test_set] * 4
        assert "nrefs:2" in part["metrics"][CHRF]["signature"]


def test_a_name_that_is_filled_in_is_literal(cli):
    write_runs("out/a/c++.txt", "out/b/c++.txt")
    write_lines("refs/c++.txt", LINES)
    write_lines("refs/cc.txt", ["another set"])
    assert cli(*TABLE[:2], "--ref", "refs/{set}.*", *QUICK).code == 0


def test_a_reference_among_the_matches_is_no_system(cli):
    write_runs("a.txt", "b.txt")
    assert names(cli.json("compare", "{system}.txt", *REF)) == ["a", "b"]


def test_scoring_one_run_takes_a_pattern(cli):
    write_runs("out/a.7.txt")
    assert cli("test", "out/a.*.txt", *REF, "--no-comet", "-o", "report.json").code == 0


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        (["gone/{system}.txt", *REFS], ["gone/{system}.txt matches nothing", "no gone in"]),
        (["out/{system}/{set}.hyp", *REFS], ["matches nothing", "no {set}.hyp in out/base"]),
        (["out/{sytem}/{set}.txt", *REFS], ["out/{sytem}/{set}.txt", "unknown", "{system}"]),
        ([TABLE[1], "--ref", "refs/{lang}.txt"], ["refs/{lang}.txt", "unknown placeholder"]),
        ([TABLE[1], "--ref", "refs/{repeat}.txt"], ["out/base/de.txt", "refs/{repeat}.txt"]),
        ([TABLE[1]], ["out/base/de.txt", "--ref"]),
        ([*TABLE[1:], "--docs", "docs/*"], ["docs/de.txt", "docs/fr.txt", "matches several files"]),
        ([f"x={TABLE[1]}", *REFS], [TABLE[1], "not both"]),
        (["x=out/*/{set}.txt", *REFS], ["out/base/de.txt", "out/good/de.txt", "are both"]),
    ],
)
def test_errors_name_the_paths(cli, arguments, parts):
    write_sets()
    error = cli.error("table", *arguments)
    assert [part for part in parts if part not in error] == []


def test_a_missing_reference_is_refused_before_any_run_is_read(cli):
    write_sets()
    write("out/base/de.txt", "too short\n")
    Path("refs/it.txt").unlink()
    error = cli.error(*TABLE)
    assert "out/base/it.txt" in error
    assert "no it.txt in refs" in error


def test_naming_the_sets_leaves_a_stray_file_out(cli):
    write_sets()
    arguments = (*TABLE, "--set", "de", "--set", "fr", *QUICK)
    tidy = cli.json(*arguments)
    write("out/base/notes.txt", "rerun with a wider beam\n")
    assert "out/base/notes.txt" in cli.error(*TABLE)
    assert cli.json(*arguments) == tidy


def test_two_files_cannot_be_one_repeat(cli):
    write_sets(seeds("a", 0.1, 0.2) | seeds("b", 0.1, 0.2), {"de": 12})
    write_lines("out/a/2/copy.txt", lines_of("out/a/2/de.txt"))
    error = cli.error("significance", "out/{system}/{repeat}/*.txt", "--ref", "refs/de.txt")
    assert all(part in error for part in ("out/a/2/copy.txt", "out/a/2/de.txt", "are both"))


@pytest.mark.parametrize(
    ("direction", "best", "earliest"), [("higher", 2000, 1500), ("lower", 250, 250)]
)
def test_steps_are_read_however_they_are_spelled(cli, direction, best, earliest):
    noise = np.random.default_rng(0).normal(size=(6, 60))
    levels = {"0250": 10, "750": 20, "1k": 30, "1.5K": 40, "2k": 40.01, "final": 25}
    for own, (step, level) in zip(noise, levels.items(), strict=True):
        write_lines(f"out/ours-{step}.txt", column(entries(0.3, step), "predicted"))
        write_lines(f"scores/ours-{step}.txt", own - own.mean() + level)
    flags = "--scores", "mine=scores/{system}-{step}.txt", f"--{direction}-is-better", "mine"
    document = cli.json("out/{system}-{step}.txt", *flags)
    curve = document["curves"]["ours"]
    assert list(curve["steps"].values()) == [250, 750, 1000, 1500, 2000]
    assert (curve["best_step"], curve["earliest_step"]) == (best, earliest)
    assert document["scores"]["ours@final"]["mine"] == pytest.approx(25)
