"""What `--why` counts and concludes."""

import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from sacrebleu import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from support.builders import changed, column, entries, write_lines, write_report
from support.why import HAN, QUICK, WHY, kinds_in_b, reports, texts, why_of, with_blanks

pytestmark = pytest.mark.usefixtures("no_language")


def summary(cli, *arguments):
    lines = cli("significance", *arguments, *WHY).out.splitlines()
    return next(line for line in lines if line.startswith("Why: "))


def test_buckets_and_phrases_equal_a_slow_count(cli):
    rng, split = random.Random(3), Tokenizer13a()
    words = [f"w{n}" for n in range(150)]
    weights = [1 / (n + 1) for n in range(150)]
    references = [" ".join(rng.choices(words, weights, k=10)) + "." for _ in range(90)]
    references[:7] = [f"{line} seven times" for line in references[:7]]
    references[7:13] = [f"{line} six" for line in references[7:13]]

    def output(missed):
        return [
            " ".join(
                rng.choice([*words, "new"]) if rng.random() < missed.get(w, 0.1) else w
                for w in line.split()
            )
            for line in references
        ]

    a = [
        *output({"w1": 0.85, "w2": 0.55, "w0": 0.6})[:13],
        *output({"w1": 0.85, "w0": 0.6})[13:],
    ]
    a[:13] = references[:13]
    b = output({"w3": 1, "w4": 0.8, "seven": 1, "times": 1, "six": 1})
    why = why_of(cli, *texts(a, b, references))
    a, b, references = ([split(x).split() for x in lines] for lines in (a, b, references))

    def occurrences(phrase, line):
        return sum(tuple(line[n : n + len(phrase)]) == phrase for n in range(len(line)))

    def matches(phrase, run):
        return sum(
            min(occurrences(phrase, line), occurrences(phrase, reference))
            for line, reference in zip(run, references, strict=True)
            if phrase[0] in reference
        )

    frequency = Counter(word for line in references for word in line)
    edges = {"1": (1, 1), "2–4": (2, 4), "5–19": (5, 19), "20–99": (20, 99), "100+": (100, 999)}
    assert column(why["words"], "bucket") == list(edges)
    for bucket, (least, most) in zip(why["words"], edges.values(), strict=True):
        own = [word for word, n in frequency.items() if least <= n <= most]
        assert bucket["n"] == sum(frequency[word] for word in own)
        for side, run in (("a", a), ("b", b)):
            right = sum(matches((word,), run) for word in own)
            written = sum(word in own for line in run for word in line)
            assert bucket[side] == pytest.approx(200 * right / (written + bucket["n"]), abs=1e-3)
        assert bucket["ci_lower"] <= bucket["delta"] <= bucket["ci_upper"]

    ngrams = Counter(
        tuple(line[start : start + n])
        for line in references
        for n in range(1, 5)
        for start in range(len(line) - n + 1)
    )
    counts = {p: (matches(p, a), matches(p, b)) for p, n in ngrams.items() if n > 3}
    expected = []
    for side, step in (("A", 1), ("B", -1)):
        ranked, used = [], set()
        for phrase, both in counts.items():
            own, other = both[::step]
            has_words_at_its_ends = all(re.search(r"\w", phrase[end]) for end in (0, -1))
            if (
                has_words_at_its_ends
                and own
                and own >= 3 * other
                and own - other >= 2.5 * (own + other) ** 0.5
            ):
                ranked.append(((other - own) / (own + other) ** 0.5, -len(phrase), phrase))
        for *_, phrase in sorted(ranked):
            if used.isdisjoint(phrase):
                used.update(phrase)
                expected.append((" ".join(phrase), side, *counts[phrase]))
    assert [(p["text"], p["favours"], p["a"], p["b"]) for p in why["phrases"]] == expected
    assert {"A", "B"} == set(column(why["phrases"], "favours"))


@pytest.mark.parametrize(
    ("a", "b", "is_listed"),
    [(7, 0, True), (6, 0, False), (30, 10, True), (29, 10, False), (18, 6, False)],
)
def test_a_phrase_needs_a_ratio_and_a_lead(cli, a, b, is_listed):
    outputs = (["Boot"] * n + ["Kahn"] * (30 - n) for n in (a, b))
    why = why_of(cli, *texts(*outputs, ["Boot"] * 30))
    assert column(why["phrases"], "text") == ["Boot"] * is_listed


def test_at_most_five_phrases_a_side(cli):
    references = [f"w{n % 6}" for n in range(42)]
    why = why_of(cli, *texts(references, ["x"] * 42, references))
    assert column(why["phrases"], "text") == references[:5]


def test_only_buckets_that_stand_out_are_named(cli):
    references = [f"oft selten{n}" for n in range(30)]
    b = ["nie selten0", *(f"oft anders{n}" for n in range(1, 30))]
    assert summary(cli, *texts(references, b, references)).endswith(
        "words that occur once in the references (F1 100.0 against 6.5)."
    )


def test_length_counts_every_repeat_and_ids_the_median_one(cli):
    references = [f"a b c w{n}" for n in range(10)]
    for repeat, blanks in enumerate((0, 1, 5)):
        write_lines(f"a/{repeat}.txt", references)
        write_lines(f"b/{repeat}.txt", [""] * blanks + references[blanks:])
    why = why_of(cli, "{system}/{repeat}.txt", "--ref", write_lines("ref.txt", references))
    assert why["length_ratio"] == pytest.approx({"a": 1, "b": 0.8})
    assert (kinds_in_b(why), why["n_without_faults"]) == ({1: "blank"}, 5)


def test_length_is_sacrebleus(cli):
    rows = entries(0.2)
    references = [column(rows, "expected"), [f"{x} ja so" for x in column(rows, "expected")]]
    a = [f"{x} {x[:20]}" for x in column(rows, "predicted")]
    b = [x.rsplit(" ", 2)[0] for x in column(rows, "predicted")]
    why = why_of(cli, *texts(a, b, *references))
    for side, run in (("a", a), ("b", b)):
        theirs = BLEU().corpus_score(run, references)
        assert why["length_ratio"][side] == pytest.approx(theirs.ratio, abs=1e-4)
        assert why["brevity_penalty"][side] == pytest.approx(theirs.bp, abs=1e-4)
    assert f"B is short, at {theirs.ratio:.0%}" in summary(cli, *texts(a, b, *references))


def test_swapping_the_runs_mirrors_it(cli):
    a, b = reports(*with_blanks(noise=0.5))
    one, other = why_of(cli, a, b), why_of(cli, b, a)
    assert one["faults"]["blank"]["b"] == other["faults"]["blank"]["a"] != []
    assert one["without_faults"]["delta"] == -other["without_faults"]["delta"]
    assert one["n_without_faults"] == other["n_without_faults"] == 48
    assert one["brevity_penalty"]["b"] == other["brevity_penalty"]["a"]
    for x, y in zip(one["words"], other["words"], strict=True):
        assert (x["a"], x["ci_lower"]) == pytest.approx((y["b"], -y["ci_upper"]))
    assert "Part of the gap comes from 12 broken outputs of A" in summary(cli, b, a)


@pytest.mark.parametrize(
    ("blanks", "noise", "sentence"),
    [
        (12, 0.2, "Most of the gap comes from 12 broken outputs of B; without them it is 0.00"),
        (
            1,
            0.8,
            "Neither the faults that were checked nor brevity explain most of the gap: A gets more "
            "words right",
        ),
        (0, 0.2, "The gap is not significant"),
        (60, 0.2, "B has 60 broken outputs, and A has 0."),
    ],
)
def test_the_opening_sentence(cli, blanks, noise, sentence):
    assert sentence in summary(cli, *reports(*with_blanks(blanks, noise)))


def test_lower_is_better_blames_the_same_run(cli):
    arguments = *reports(*with_blanks()), "--metric", "fault_rate"
    assert "B has 12 broken" in summary(cli, *arguments)


def test_it_is_exported_and_reopens(cli):
    exports = [part for end in ("json", "md", "html", "tex") for part in ("--export", f"x.{end}")]
    first = cli("significance", *reports(*with_blanks()), *WHY, *exports)
    assert cli("significance", "x.json").out == first.out
    assert (
        cli.json("significance", "x.json")["why"] == json.loads(Path("x.json").read_bytes())["why"]
    )
    for name in exports[3::2]:
        assert "12 broken outputs of B" in Path(name).read_text("utf-8")
        assert "not significance tests" in Path(name).read_text("utf-8")


def test_it_says_what_it_needs(cli, pair):
    third = write_report("third", entries(0.3))
    assert "two systems, not 3" in cli.error("significance", *pair, third, "--why")
    scores = (write_lines(f"{n}.txt", [0.1 * n, 0.5, 0.7]) for n in (1, 2))
    assert "not scores alone" in cli.error("significance", *scores, "--why")
    assert "why" not in cli.json("significance", *pair, *QUICK)


def test_unchecked_faults_are_not_ruled_out(cli):
    references = column(entries(0), "expected")
    untranslated = [" ".join(word[::-1] for word in line.split()) for line in references]
    arguments = texts(references, untranslated, references)
    assert "Neither broken outputs" not in summary(cli, *arguments)


def test_a_run_that_is_short_only_by_its_blanks_is_not_called_short(cli):
    assert "is short" not in summary(cli, *reports(*with_blanks()))


def test_faults_that_make_the_whole_gap_are_named_though_the_winner_has_as_many(cli):
    references = ["ja"] * 15 + column(entries(0), "expected")
    a = [""] * 15 + references[15:]
    b = [*references[:15], *[HAN[:12] * 9] * 15, *references[30:]]
    arguments = texts(a, b, references)
    assert why_of(cli, *arguments)["without_faults"]["delta"] == 0
    assert "broken outputs of B" in summary(cli, *arguments)


def test_a_run_that_copies_nearly_every_source_loses_by_its_faults(cli):
    rows = [{**row, "source": f"a sentence, number {row['id']}"} for row in entries(0)]
    rows = changed(rows, range(4), source="Hi!", expected="Servus", predicted="Servus")
    copies = [{**row, "predicted": row["source"]} for row in rows]
    assert "B has 56 broken" in summary(cli, *reports(rows, copies))


def test_a_gap_that_faults_hide_is_something_to_explain(cli):
    runs = reports(changed(entries(0), range(14), predicted=""), entries(0.22))
    assert why_of(cli, *runs)["without_faults"]["significant"]
    assert "nothing to explain" not in summary(cli, *runs)


def test_a_small_cause_does_not_make_the_headline(cli, data):
    runs = [data / f"wmt24/system-outputs/en-de/{name}.txt" for name in ("GPT-4", "CycleL2")]
    assert summary(cli, *runs).endswith(
        "those that occur once in the references (F1 55.1 against 13.6)."
    )
    assert all(re.search(r"\w", p["text"]) for p in cli.json(*runs, "--why")["why"]["phrases"])
