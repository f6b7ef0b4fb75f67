"""The kinds of broken output, in `--why`, as metrics and at the gate."""

import random

import pytest

from mtsig_tui.metrics import languages
from support.builders import by_metric, changed
from support.why import HAN, QUICK, kinds_in_b, reports, texts, why_of, with_blanks

KINDS = ("blank", "copied", "repeats", "wrong_language", "too_short", "too_long")
GERMAN = "Der Fluss trägt heute kaltes Wasser über die grauen Steine am Ufer."
ENGLISH = "Today the river carries cold water over the grey stones on the bank."


def test_planted_faults_are_found_by_kind(cli, data):
    files = "system-outputs/en-de/ONLINE-B.txt", "references/en-de.refA.txt", "sources/en-de.txt"
    lines = ((data / "wmt24" / name).read_text("utf-8").split("\n") for name in files)
    rows = [row for row in zip(*lines, strict=True) if 70 < len(row[1]) < 200][:160]
    good, references, sources = zip(*rows, strict=True)
    plant = {
        "blank": lambda n: "",
        "copied": lambda n: sources[n],
        "repeats": lambda n: good[n] + " und so weiter" * 9,
        "wrong_language": lambda n: f"Well, {sources[n]}",
        "too_short": lambda n: good[n][: len(good[n]) // 4],
        "too_long": lambda n: " ".join(good[n - k] for k in range(6)),
    }
    planted = dict(zip(random.Random(0).sample(range(160), 120), KINDS * 20, strict=True))
    broken = [plant[planted[n]](n) if n in planted else good[n] for n in range(160)]
    why = why_of(cli, *texts(good, broken, references, sources=sources))
    found = {
        kind: sum(planted.get(int(line) - 1) == kind for line in why["faults"][kind]["b"])
        for kind in KINDS
    }
    assert all(found[kind] >= 18 for kind in KINDS), found
    assert sum(len(ids["a"]) for ids in map(why["faults"].get, KINDS)) <= 2
    assert abs(why["without_faults"]["delta"]) < 1


def test_thresholds_at_their_edges(cli, no_language):
    loop, other = HAN[:12], HAN[100:200]
    cases = [  # The source, the reference, the output and its fault.
        ("s", "r", " \t", "blank"),
        ("abcde fghij", "klmno pqrst", "ABCDE   fghij", "copied"),
        ("abcde fghi 1", "klmno pqrst", "abcde fghi 1", None),
        ("abcde fghij", "Abcde Fghij", "abcde fghij", None),
        (
            "@somebodyelse https://a.example",
            other[:30],
            "@somebodyelse https://a.example",
            None,
        ),
        ("s", other, loop * 6, "repeats"),
        ("s", other, loop * 5, None),
        (loop * 2, other, loop * 6, None),
        (loop * 2, other, loop * 7, "repeats"),
        ("s", loop * 2 + other[:50], loop * 6, None),
        ("s", other, "".join(loop[:11] + mark for mark in "abcdefgh"), None),
        ("s", other[:61], other[:30], "too_short"),
        ("s", other[:60], other[:30], None),
        ("s", other[:25], other[:5], "too_short"),
        ("s", other[:24], other[:5], None),
        ("s", other[:30], other[:61], "too_long"),
        ("s", other[:30], other[:60], None),
        ("s", other[:5], other[:25], "too_long"),
        ("s", other[:5], other[:24], None),
        ("s", "r", loop * 9, "repeats"),
    ]
    sources, references, outputs, kinds = zip(*cases, strict=True)
    why = why_of(cli, *texts(references, outputs, references, sources=sources))
    assert kinds_in_b(why) == {n: kind for n, kind in enumerate(kinds, 1) if kind}


def test_a_length_must_be_far_from_every_reference(cli, no_language):
    first, second = [HAN[:100], HAN[:100], HAN[:9], HAN[:9]], [HAN[:30], HAN[:90]] * 2
    outputs = [HAN[:25], HAN[:25], HAN[:80], HAN[:80]]
    why = why_of(cli, *texts(first, outputs, first, second))
    assert kinds_in_b(why) == {2: "too_short", 3: "too_long"}


def test_what_is_not_checked_is_said(cli, no_language):
    arguments = texts(["a b", "c"], ["a", "c"], ["a b", "c"])
    why = why_of(cli, *arguments)
    assert (
        set(why["not_checked"]) == set(KINDS) - set(why["faults"]) == {"copied", "wrong_language"}
    )
    assert "faults_not_checked" in cli.warnings(
        "significance", *arguments, "--metric", "fault_rate"
    )
    assert "--source" in cli.error("significance", *arguments, "--metric", "fault.copied")


def test_faults_are_metrics(cli, no_language):
    a, b = with_blanks()
    runs = reports(a, changed(b, {20, 21, 22}, predicted=HAN))
    rates = {"fault_rate": 0.25, "fault.blank": 0.2, "fault.too_long": 0.05, "fault.repeats": 0}
    metrics = [part for name in rates for part in ("--metric", name)]
    results = by_metric(cli.json("significance", *runs, *metrics, *QUICK)["significance"])
    assert {name: results[name]["system_b_score"] for name in rates} == rates
    assert results["fault_rate"]["winner"] == "A"


def test_the_gate_fails_more_broken_outputs_whatever_the_other_margins(cli, no_language):
    a, b = reports(*with_blanks())
    lenient = "--margin", "90", *QUICK
    assert cli("gate", a, b, *lenient).code == 1
    assert cli("gate", b, a, *lenient).code == 0
    assert cli("gate", a, b, *lenient, "--margin", "fault_rate=0.5").code == 0
    assert cli("gate", a, b, "--metric", "fault_rate", *lenient).code == 0
    assert cli("gate", *reports(*with_blanks(1)), *lenient).code == 0


def test_fault_rate_names_every_kind_that_it_leaves_out(cli, no_language):
    arguments = texts(["a b", "c"], ["a", "c"], ["a b", "c"])
    err = cli("gate", *arguments, "--metric", "fault_rate").err
    assert "wrong_language" in err
    assert "copied" in err


def test_the_wrong_language_needs_thirty_letters_and_a_reference_in_the_right_one(cli):
    thirty = "The river carries the cold water there"[:36]
    assert languages.letters(thirty) == 30
    references = [GERMAN] * 19 + [f"Yes. {ENGLISH}"]
    outputs = [ENGLISH, thirty, thirty[:-1] + ".", *[GERMAN] * 16, ENGLISH]
    why = why_of(cli, *texts(references, outputs, references))
    assert kinds_in_b(why) == {1: "wrong_language", 2: "wrong_language"}


@pytest.mark.parametrize(("german", "is_checked"), [(9, True), (8, False)])
def test_nine_references_in_ten_must_share_a_language(cli, german, is_checked):
    references = [GERMAN] * german + [ENGLISH] * (10 - german)
    why = why_of(cli, *texts(references, references, references))
    assert ("wrong_language" in why["faults"]) == is_checked


def test_the_language_is_not_called_checked_if_nearly_every_reference_is_too_short(cli):
    references = [GERMAN] + ["Der Fluss trägt kaltes Wasser."] * 30
    outputs = [GERMAN] + ["The river is carrying the cold water away."] * 30
    why = why_of(cli, *texts(references, outputs, references))
    assert "wrong_language" in why["not_checked"] or kinds_in_b(why)
