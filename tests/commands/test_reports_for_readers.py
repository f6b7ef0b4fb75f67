"""What a colleague reads first in a report, and what a paper's table and figure leave out."""

import html
import re
from pathlib import Path

import pytest

from mtsig_tui import compare
from support.builders import column, entries, write_lines
from support.tables import TABLE, lines_of, write_sets

REFERENCES = column(entries(0, count=120), "expected")
PAIR = ("significance", "a.txt", "b.txt", "--ref", "ref.txt")


def outputs(noise, seed):
    return column(entries(noise, seed, count=120), "predicted")


def write_pair(b):
    write_lines("ref.txt", REFERENCES)
    write_lines("a.txt", outputs(0.1, 1))
    write_lines("b.txt", b)


def words_of(path):
    text = re.sub(r"(?s)<head>.*</head>", "", Path(path).read_text("utf-8"))
    return html.unescape(re.sub(r"</?[a-z!][^>]*>", " ", text))


def caption_of(path):
    return re.search(r"\\caption\{(.*)\}", Path(path).read_text("utf-8"))[1]


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_a_report_has_the_answer_then_the_picture_then_the_tables_and_last_the_methods(cli, name):
    write_pair(outputs(0.4, 2))
    test = cli.json(*PAIR, "--export", name)["significance"][0]
    text = words_of(name)
    answer = text[: text.index("Each dot is a gap")]
    for key in ("delta", "system_a_score", "system_b_score", "ci_lower", "ci_upper"):
        assert f"{test[key]:.2f}" in answer
    assert "a is better" in answer
    assert not re.search("seed|bootstrap|α", answer)
    parts = ["Each dot is a gap", "p-value", "Methods", "seed 12345"]
    assert sorted(parts, key=text.index) == parts


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_the_opening_names_the_winner_and_the_direction(direction):
    scores = {"big": [5 + n % 3 for n in range(40)], "small": [1 + n % 2 for n in range(40)]}
    report = compare(scores, **{f"{direction}_is_better": ["score"]}).to_markdown()
    answer = report[: report.index("Each dot")]
    assert f"{'big' if direction == 'higher' else 'small'} is better" in answer
    assert f"where {direction} is better" in answer


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_a_report_opens_with_even_a_few_broken_outputs(cli, name):
    clean = outputs(0.1, 2)
    write_pair(["", "", "", *clean[3:]])
    cli(*PAIR, "--export", name)
    assert "b has at least 3 broken outputs" in words_of(name).split("Each dot")[0]
    write_pair(clean)
    cli(*PAIR, "--export", name)
    assert "broken output" not in words_of(name)


@pytest.mark.parametrize("name", ["paper.tex", "paper.md"])
def test_a_cell_without_a_verdict_differs_from_one_that_is_not_significant(cli, name):
    write_sets({"base": 0.2, "level": 0.2, "raw": 0.2}, {"de": 40, "fr": 40})
    write_lines("out/level/de.txt", lines_of("out/base/de.txt"))
    write_lines("out/raw/de.txt", [f"{line} </s>" for line in lines_of("out/raw/de.txt")])
    assert cli(*TABLE, "-m", "chrf++", "--layout", "one", "--export", name).code == 0
    lines = Path(name).read_text("utf-8").splitlines()
    has_a_dagger = {
        system: bool(re.search(r"†|\\dag", line))
        for system in ("level", "raw")
        for line in lines
        if line.lstrip("| ").startswith(system)
    }
    assert has_a_dagger == {"level": False, "raw": True}


def test_the_caption_does_not_grow_with_the_languages_and_scores_have_two_decimals(cli):
    captions = []
    for count in (3, 12):
        write_sets({"base": 0.3, "ours": 0.29}, {f"l{n:02}": 32 + n for n in range(count)})
        assert cli(*TABLE, "--n-bootstrap", 99, "--export", "paper.tex").code == 0
        captions.append(caption_of("paper.tex"))
    assert captions[0] == captions[1]
    assert len(captions[0].split()) < 50
    text = Path("paper.tex").read_text("utf-8")
    rows = [line for line in text.splitlines() if " & " in line]
    assert {len(decimals) for decimals in re.findall(r"\d\.(\d+)", " ".join(rows))} == {2}
    assert re.search(r"(?m)^%.*seed 12345", text)


def test_peoples_scores_stand_beside_the_metrics_of_the_same_test_set():
    systems = {"a": outputs(0.1, 1), "b": outputs(0.4, 2)}
    ratings = {"a": [70 + n % 9 for n in range(120)], "b": [60 + n % 7 for n in range(120)]}
    one_set = {"systems": systems, "references": REFERENCES, "scores": {"esa": ratings}}
    table = compare({"de": one_set, "fr": one_set}, metrics=["chrf++", "esa"], n_bootstrap=99)
    heading = table.styled(layout="one").to_markdown().splitlines()[0]
    assert "| de chrF++ | de ESA | fr chrF++ | fr ESA |" in heading


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_a_figure_is_sorted_and_a_hopeless_system_does_not_set_its_scale(direction, sign):
    levels = {"base": 0, "hopeless": -60, "b": 1, "d": -1, "a": 2, "e": -2, "c": 0.5}
    scores = {
        name: [100 + sign * level + (n * (k + 2)) % 5 / 10 for n in range(40)]
        for k, (name, level) in enumerate(levels.items())
    }
    result = compare(scores, baseline="base", **{f"{direction}_is_better": ["score"]})
    [axes] = result.plot().axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert names == ["a", "b", "c", "d", "e", "hopeless"]
    assert max(map(abs, axes.get_xlim())) < 5
    assert any("60" in text.get_text() for text in axes.texts)


def test_a_test_sets_new_name_is_used_in_its_slices_and_by_the_gate(cli):
    write_sets({"base": 0.1, "ours": 0.5}, {"de": 40, "fr": 40})
    sliced = cli(*TABLE, "--by", "length", "--rename", "de=German", "--full").out
    assert "German: chrF++ by length" in sliced
    sides = "out/base/{set}.txt", "out/ours/{set}.txt"
    gate = cli("gate", *sides, *TABLE[2:], "--rename", "de=German").out
    assert ("FAIL on German" in gate, "On German:" in gate, "On de:" in gate) == (True, True, False)


def levelled(levels, count=40):
    """Scores around each system's level, with a little noise that differs between systems."""
    return {
        name: [level + (n * (k + 2)) % 7 / 10 for n in range(count)]
        for k, (name, level) in enumerate(levels.items())
    }


def test_a_ranking_opens_with_the_first_two_and_draws_the_best_first():
    scores = levelled({"worst": 9, "best": 1, "second": 4})
    report = compare(scores, lower_is_better=["score"]).to_markdown()
    assert re.search(r"best scores 1\.\d+\. In second place, second scores 4\.", report)
    assert re.findall(r"(?m)^    (\w+) ", report) == ["best", "second", "worst"]


def test_a_table_opens_with_peoples_verdict_too_and_draws_the_best_first():
    one_set = {
        "systems": levelled({"base": 5, "worse": 9, "better": 1}),
        "scores": {"esa": levelled({"base": 70, "worse": 60, "better": 80})},
    }
    table = compare(
        {"de": one_set, "fr": one_set}, metrics=["score", "esa"], lower_is_better=["score"]
    )
    report = table.to_markdown()
    assert re.search("people's scores: On average ESA, better is significantly better", report)
    assert re.findall(r"(?m)^    (\w+) ", report) == ["better", "worse"]


def test_a_report_with_why_opens_with_the_cause_and_says_each_method_once(cli):
    write_pair(["" if n % 6 == 0 else line for n, line in enumerate(outputs(0.1, 2))])
    cli(*PAIR, "--why", "--export", "report.html")
    text = words_of("report.html")
    assert text.split("Each dot")[0].count("20 broken outputs") >= 1
    assert "at least" not in text.split("Each dot")[0]
    cli(*PAIR, "--resample-by", "passage", "--export", "report.md")
    assert words_of("report.md").count("Hartigan") == 1


def test_peoples_ranking_has_a_line_only_between_clusters_and_marks_an_untested_score():
    texts = {name: outputs(0.2, seed) for seed, name in enumerate("abcd")}
    texts["d"] = [f"{line} </s>" for line in texts["d"]]
    ratings = levelled({"a": 80, "b": 80, "c": 60, "d": 60}, 120)
    latex = compare(
        texts, REFERENCES, scores={"esa": ratings}, metrics=["chrf++", "esa"]
    ).to_latex()
    body = latex.split("\\midrule", 1)[1].split("\\bottomrule")[0]
    clusters = [set(re.findall(r"(?m)^(\w) &", part)) for part in re.split(r"\\\w*rule", body)]
    assert clusters == [{"a", "b"}, {"c", "d"}]
    assert re.findall(r"(?m)^(\w) &.*\(\d.*dagger", body) == ["d"]


def test_a_crowded_figure_has_a_tick_at_each_test_sets_gap():
    levels = {name: k for k, name in enumerate("abcdefg")}
    sets = {"de": levelled(levels), "fr": levelled({name: 2 * k for name, k in levels.items()})}
    table = compare({name: {"systems": scores} for name, scores in sets.items()}, baseline="a")
    [axes] = table.plot().axes
    ticks = sorted(x for drawn in axes.collections for x, _ in drawn.get_offsets())
    gaps = [table.test(name, "a", test_set=each).delta for name in "bcdefg" for each in sets]
    assert ticks == pytest.approx(sorted(gaps))
    assert "ticks: test sets" in axes.get_xlabel()
