"""People's scores: disagreement, agreement, Appraise's exports and MQM's errors."""

import json
import random
from itertools import combinations
from pathlib import Path

import pytest

from mtsig_tui import compare, load
from mtsig_tui.io.formats.ratings import _spans
from support.app_user import running
from support.builders import (
    PLAIN_BOOTSTRAP,
    SAMPLES,
    column,
    entries,
    write,
    write_lines,
    write_table,
)

NOISES = {"best": 0.1, "middle": 0.3, "worst": 0.5, "unrated": 0.2}
SYSTEMS = {
    name: column(entries(noise, seed), "predicted")
    for seed, (name, noise) in enumerate(NOISES.items())
}
REFERENCES = column(entries(0), "expected")
# Simulated: people prefer the system that chrF++ puts in the middle.
LEVELS = {"best": 70, "middle": 90, "worst": 40}
ESA = {
    name: [level + random.Random(f"{name}{n}").randint(-9, 9) if n % 3 else None for n in range(60)]
    for name, level in LEVELS.items()
}


def compared(*names, metric="esa", **keywords):
    scores = {metric: {name: ESA[name] for name in names if name in ESA}}
    return compare({name: SYSTEMS[name] for name in names}, REFERENCES, scores=scores, **keywords)


def codes(result):
    return [warning.code for warning in result.warnings]


@pytest.mark.parametrize("names", [("best", "middle"), ("middle", "best")])
def test_a_verdict_says_when_people_disagree_and_puts_them_first(names):
    result = compared(*names)
    for text in (repr(result), result.to_markdown(), result.to_latex(), result._repr_html_()):
        assert "People disagree with chrF++: middle is better on ESA" in " ".join(text.split())
    assert codes(result) == ["metrics_disagree"]
    assert "but best is better on chrF++" in repr(compared(*names, metrics=["esa", "chrf++"]))


def test_agreeing_metrics_and_unknown_directions_raise_no_alarm():
    assert codes(compared("best", "worst")) == []
    assert codes(compared("best", "middle", metric="crowd")) == []
    assert codes(compared("best", "middle", metric="crowd", human=["crowd"])) == [
        "direction_unknown"
    ]
    assert codes(compared("best", "middle", lower_is_better=["esa"])) == []


def test_agreement_equals_a_count_over_the_rated_entries_alone():
    result = compared(*NOISES)
    assert codes(result).count("metrics_disagree") == 1
    assert list(result.scores["esa"]) == list(LEVELS)
    rated = [n for n in range(60) if n % 3]
    plain = compare(
        {s: [SYSTEMS[s][n] for n in rated] for s in LEVELS}, [REFERENCES[n] for n in rated]
    )
    agreement = result.to_dict()["agreement"]
    for metric in ("corpus_chrf", "corpus_bleu"):
        tests = [
            (plain.test(a, b, metric), LEVELS[a] - LEVELS[b]) for a, b in combinations(LEVELS, 2)
        ]
        assert agreement["metrics"][metric] == {
            "pairs": 3,
            "same_winner": sum(test.delta * gap > 0 for test, gap in tests),
            "stars": sum(test.significant for test, _ in tests),
            "stars_against": sum(test.significant and test.delta * gap < 0 for test, gap in tests),
            "against": [["", "best", "middle"]],
        }
    assert agreement["n_entries"] == 40


@pytest.mark.parametrize("keywords", [{}, {"metrics": ["esa", "bleu"]}, {"baseline": "unrated"}])
def test_an_unrated_system_has_a_dash_in_every_export(keywords):
    result = compared(*NOISES, by="length", **keywords)
    for suffix in ("json", "md", "tex", "csv", "html"):
        result.export(f"out.{suffix}")
        assert "nan" not in Path(f"out.{suffix}").read_text().lower().replace("provenance", "")
    assert repr(load("out.json")) == repr(result)


async def test_the_agreement_screen_opens_a_pair_that_a_metric_gets_wrong():
    compared(*NOISES).export("saved.json")
    async with running("saved.json") as user:
        await user.find("agrees")
        assert "chrF++ puts best above middle" in user.reads
        await user.press("enter")
        assert "People disagree with chrF++" in user.reads


def appraise(name, rows):
    cells = (
        (rater, system, line, kind, "eng", "deu", score, document, False, "[]", 0, ended)
        for rater, system, line, kind, score, document, ended in rows
    )
    write_lines(name, (",".join(map(str, row)) for row in cells))


@pytest.mark.parametrize("first", [0, 1])
def test_the_files_of_a_campaign_are_one_and_documents_place_their_lines(cli, first):
    for name, texts in SYSTEMS.items():
        write_lines(f"out/{name}.txt", texts)
    write_lines("ref.txt", REFERENCES)
    write_lines("docs.txt", [f"d{n // 2}" for n in range(60)])

    def rows(rater, score, ended, kind="TGT", mark=""):
        return [
            (rater, f"wmt23.{s}", n + first, kind, score + LEVELS[s], f"d{n // 2}{mark}", ended)
            for s in LEVELS
            for n in range(5, 40)
        ]

    appraise(
        "wave1.csv", rows("r1", 2, 9) + rows("r1", -30, 10, "BAD") + rows("r3", -30, 1, mark="#dup")
    )
    appraise("wave2.csv", rows("r1", -30, 8) + rows("r2", 4, 1))
    flags = ("significance", "out", "--ref", "ref.txt", "--scores", "esa=wave*.csv")
    for command in ((*flags, "--docs", "docs.txt"), ("significance", "wave*.csv")):
        scores = cli.json(*command)["scores"]
        assert {s: own["esa"] for s, own in scores.items() if "esa" in own} == {
            s: x + 3 for s, x in LEVELS.items()
        }
    assert "--docs" in cli.error(*flags)
    write_lines("docs.txt", [f"d{n // 3}" for n in range(60)])
    assert "document" in cli.error(*flags, "--docs", "docs.txt")


@pytest.mark.parametrize(
    ("old", "new"),
    [(",", ";"), (",", "\t"), (",", ", "), ("\n", "\r"), ("\n", ",\r\n"), (",TGT", ".0,TGT")],
)
def test_an_export_reads_the_same_after_a_spreadsheet(cli, old, new):
    export = SAMPLES / "esa" / "wave.csv"
    saved = write("wave.csv", export.read_text("utf-8").replace(old, new).encode())
    assert cli.json(saved)["significance"] == cli.json(export)["significance"]


def test_systems_rated_on_different_lines_are_told_apart(cli):
    lines = {"a": range(9), "b": range(20, 29)}
    appraise("wave.csv", [("r1", s, n, "TGT", 80, "d", 1) for s in lines for n in lines[s]])
    assert "no two of the systems (a, b) share a test set" in cli.error("significance", "wave.csv")


def test_ratings_of_none_of_the_systems_are_refused(cli):
    paths = [write_lines(f"{name}.txt", SYSTEMS[name]) for name in ("best", "worst")]
    write_table("esa.csv", "system id esa", [(system, 1, 50) for system in "xy"])
    assert "no scores for best" in cli.error(
        "significance",
        *paths,
        "--ref",
        write_lines("ref.txt", REFERENCES),
        "--scores",
        "esa=esa.csv",
    )


def test_mqm_parts_add_up_to_the_gap(cli):
    write("mqm.tsv", (SAMPLES / "mqm/toy.tsv").read_bytes())
    document = cli.json("significance", "mqm.tsv", "--why")
    parts = document["why"]["errors"]["mqm"]
    assert len(parts) > 1
    assert sum(part["delta"] for part in parts) == pytest.approx(document["deltas"]["mqm"])


def test_wmt24s_known_answers(cli, data):
    flags = ("--set", "en-cs", "--set", "en-zh", "--scores", f"esa={data}/wmt24-esa/wave*.csv")
    table = cli.json("table", data / "wmt24-all", *flags, *PLAIN_BOOTSTRAP)
    keys = ("pairs", "same_winner", "stars", "stars_against")
    found = {
        name: [[own[key] for key in keys] for own in part["agreement"]["metrics"].values()]
        for name, part in table["test_sets"].items()
    }
    assert found == {
        "en-cs": [[105, 74, 87, 23], [105, 75, 85, 20]],
        "en-zh": [[66, 49, 56, 14], [66, 44, 62, 20]],
    }
    assert table["agreement"]["n_entries"] == 297 + 634
    assert table["test_sets"]["en-zh"]["scores"]["GPT-4"]["esa"] == pytest.approx(90.7224, abs=1e-4)
    write("table.json", json.dumps(table))
    assert "123 of 171" in cli("table.json").out


def test_agreement_follows_peoples_direction_and_a_tie_is_against_nobody():
    def counts(metric, by_system, **keywords):
        result = compare(
            {s: SYSTEMS[s] for s in LEVELS}, REFERENCES, scores={metric: by_system}, **keywords
        )
        found = result.to_dict()["agreement"]["metrics"]["corpus_chrf"]
        return found["pairs"], found["same_winner"], found["stars_against"]

    penalties = {name: [v and 100 - v for v in values] for name, values in ESA.items()}
    assert counts("mqm", penalties, lower_is_better=["mqm"]) == counts("esa", ESA) == (3, 2, 1)
    assert counts("esa", ESA | {"middle": ESA["best"]}) == (2, 2, 0)


def test_a_browsers_offsets_count_an_emoji_twice():
    [span] = _spans('[{"start_i": 3, "end_i": 7, "severity": "minor"}]')
    assert [text[slice(*span.place_in(text))] for text in ("😆 Zlaté b", "ha Zlat😆")] == [
        "Zlaté",
        "Zlat😆",
    ]


def test_a_gate_says_when_it_passes_over_people(cli):
    for name in ("best", "middle"):
        write_lines(f"{name}.txt", SYSTEMS[name])
        write_lines(f"{name}.esa", [value or 50 for value in ESA[name]])
    write_lines("ref.txt", REFERENCES)
    gate = "gate", "middle.txt", "best.txt", "--ref", "ref.txt", "--scores", "esa={system}.esa"
    assert "(ESA)" in cli.warnings(*gate)["people_not_judged"]
    outcome = cli(*gate, "--metric", "esa")
    assert (outcome.code, "not judged" in outcome.err) == (1, False)


@pytest.mark.parametrize(("direction", "same_winner"), [("higher", 3), ("lower", 0)])
def test_same_winner_goes_by_the_metrics_direction(direction, same_winner):
    levels = {"a": 10.0, "b": 20.0, "c": 30.0}
    values = {system: [level + n % 3 for n in range(40)] for system, level in levels.items()}
    result = compare(values, scores={"esa": values}, **{f"{direction}_is_better": ["score"]})
    found = result.to_dict()["agreement"]["metrics"]["score"]
    assert (found["same_winner"], found["stars_against"]) == (same_winner, 3 - same_winner)


def test_the_csv_counts_the_entries_that_a_metric_scores():
    values = {"a": [1.0, 2.0] * 20, "b": [2.0, 2.5] * 20}
    rated = {system: [*own[:25], *[None] * 15] for system, own in values.items()}
    rows = compare(values, scores={"esa": rated}).to_pandas()
    assert dict(zip(rows["metric"], rows["n_entries"], strict=True)) == {"score": 40, "esa": 25}
