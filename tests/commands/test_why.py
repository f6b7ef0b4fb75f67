import json
import random
from collections import Counter
from pathlib import Path

import pytest
from sacrebleu import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from builders import by_metric, changed, column, entries, write_lines, write_report
from mtsig_tui.metrics import languages

KINDS = ("blank", "copied", "repeats", "wrong_language", "too_short", "too_long")
QUICK = ("--n-bootstrap", "200")
WHY = ("--why", *QUICK)
GERMAN = "Der Fluss trägt heute kaltes Wasser über die grauen Steine am Ufer."
ENGLISH = "Today the river carries cold water over the grey stones on the bank."
HAN = "".join(map(chr, range(0x4E00, 0x4F00)))  # No stretch of it repeats.


@pytest.fixture
def no_language(monkeypatch):
    """Saves loading the identifier."""
    monkeypatch.setattr(languages, "language_of", lambda _: None)
    monkeypatch.setattr(languages, "load_ahead", lambda: None)


def texts(a, b, *references, sources=None):
    arguments = [write_lines("a.txt", a), write_lines("b.txt", b)]
    for number, lines in enumerate(references):
        arguments += ["--ref", write_lines(f"ref{number}.txt", lines)]
    return arguments + (["--source", write_lines("src.txt", sources)] if sources else [])


def reports(a, b):
    return write_report("a", a), write_report("b", b)


def why_of(cli, *arguments):
    return cli.json("significance", *arguments, *WHY)["why"]


def summary(cli, *arguments):
    lines = cli("significance", *arguments, *WHY).out.splitlines()
    return next(line for line in lines if line.startswith("Why: "))


def kinds_in_b(why):
    return {int(entry): kind for kind, ids in why["faults"].items() for entry in ids["b"]}


def with_blanks(count=12, noise=0.2):
    return entries(0.2), changed(entries(noise), range(count), predicted="")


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
    found = Counter(kind for n, kind in kinds_in_b(why).items() if planted.get(n - 1) == kind)
    assert all(found[kind] >= 18 for kind in KINDS), found
    assert sum(len(ids["a"]) for ids in why["faults"].values()) <= 2
    assert abs(why["without_faults"]["delta"]) < 1


@pytest.mark.usefixtures("no_language")
class TestWithoutTheIdentifier:
    def test_thresholds_at_their_edges(self, cli):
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

    def test_a_length_must_be_far_from_every_reference(self, cli):
        first, second = [HAN[:100], HAN[:100], HAN[:9], HAN[:9]], [HAN[:30], HAN[:90]] * 2
        outputs = [HAN[:25], HAN[:25], HAN[:80], HAN[:80]]
        why = why_of(cli, *texts(first, outputs, first, second))
        assert kinds_in_b(why) == {2: "too_short", 3: "too_long"}

    def test_buckets_and_phrases_equal_a_slow_count(self, cli):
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
                assert bucket[side] == pytest.approx(
                    200 * right / (written + bucket["n"]), abs=1e-3
                )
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
                if own and own >= 3 * other and own - other >= 2.5 * (own + other) ** 0.5:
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
    def test_a_phrase_needs_a_ratio_and_a_lead(self, cli, a, b, is_listed):
        outputs = (["Boot"] * n + ["Kahn"] * (30 - n) for n in (a, b))
        why = why_of(cli, *texts(*outputs, ["Boot"] * 30))
        assert column(why["phrases"], "text") == ["Boot"] * is_listed

    def test_at_most_five_phrases_a_side(self, cli):
        references = [f"w{n % 6}" for n in range(42)]
        why = why_of(cli, *texts(references, ["x"] * 42, references))
        assert column(why["phrases"], "text") == references[:5]

    def test_only_buckets_that_stand_out_are_named(self, cli):
        references = [f"oft selten{n}" for n in range(30)]
        b = ["nie selten0", *(f"oft anders{n}" for n in range(1, 30))]
        assert summary(cli, *texts(references, b, references)).endswith("words of frequency 1.")

    def test_length_counts_every_repeat_and_ids_the_median_one(self, cli):
        references = [f"a b c w{n}" for n in range(10)]
        for repeat, blanks in enumerate((0, 1, 5)):
            write_lines(f"a/{repeat}.txt", references)
            write_lines(f"b/{repeat}.txt", [""] * blanks + references[blanks:])
        why = why_of(cli, "{system}/{repeat}.txt", "--ref", write_lines("ref.txt", references))
        assert why["length_ratio"] == pytest.approx({"a": 1, "b": 0.8})
        assert (kinds_in_b(why), why["n_without_faults"]) == ({1: "blank"}, 5)

    def test_length_is_sacrebleus(self, cli):
        rows = entries(0.2)
        references = [column(rows, "expected"), [f"{x} ja so" for x in column(rows, "expected")]]
        a = [f"{x} und so weiter fort" for x in column(rows, "predicted")]
        b = [x.rsplit(" ", 2)[0] for x in column(rows, "predicted")]
        why = why_of(cli, *texts(a, b, *references))
        for side, run in (("a", a), ("b", b)):
            theirs = BLEU().corpus_score(run, references)
            assert why["length_ratio"][side] == pytest.approx(theirs.ratio, abs=1e-4)
            assert why["brevity_penalty"][side] == pytest.approx(theirs.bp, abs=1e-4)
        assert f"B is short, at {theirs.ratio:.0%}" in summary(cli, *texts(a, b, *references))

    def test_swapping_the_runs_mirrors_it(self, cli):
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
                "Neither the faults that were checked nor brevity explain the gap: A gets more "
                "words right",
            ),
            (0, 0.2, "The gap is not significant"),
            (60, 0.2, "The gap comes with 60 broken outputs of B, against 0."),
        ],
    )
    def test_the_opening_sentence(self, cli, blanks, noise, sentence):
        assert sentence in summary(cli, *reports(*with_blanks(blanks, noise)))

    def test_lower_is_better_blames_the_same_run(self, cli):
        arguments = *reports(*with_blanks()), "--metric", "fault_rate"
        assert "12 broken outputs of B" in summary(cli, *arguments)

    def test_it_is_exported_and_reopens(self, cli):
        exports = [
            part for end in ("json", "md", "html", "tex") for part in ("--export", f"x.{end}")
        ]
        first = cli("significance", *reports(*with_blanks()), *WHY, *exports)
        assert cli("significance", "x.json").out == first.out
        assert (
            cli.json("significance", "x.json")["why"]
            == json.loads(Path("x.json").read_bytes())["why"]
        )
        for name in exports[3::2]:
            assert "12 broken outputs of B" in Path(name).read_text("utf-8")
            assert "they are not tests" in Path(name).read_text("utf-8")

    def test_it_says_what_it_needs(self, cli, pair):
        third = write_report("third", entries(0.3))
        assert "two runs, not 3" in cli.error("significance", *pair, third, "--why")
        scores = (write_lines(f"{n}.txt", [0.1 * n, 0.5, 0.7]) for n in (1, 2))
        assert "not scores alone" in cli.error("significance", *scores, "--why")
        assert "why" not in cli.json("significance", *pair, *QUICK)

    def test_what_is_not_checked_is_said(self, cli):
        arguments = texts(["a b", "c"], ["a", "c"], ["a b", "c"])
        why = why_of(cli, *arguments)
        assert (
            set(why["not_checked"])
            == set(KINDS) - set(why["faults"])
            == {"copied", "wrong_language"}
        )
        assert "faults_not_checked" in cli.warnings(
            "significance", *arguments, "--metric", "fault_rate"
        )
        assert "--source" in cli.error("significance", *arguments, "--metric", "fault.copied")

    def test_faults_are_metrics(self, cli):
        a, b = with_blanks()
        runs = reports(a, changed(b, {20, 21, 22}, predicted=HAN))
        rates = {"fault_rate": 0.25, "fault.blank": 0.2, "fault.too_long": 0.05, "fault.repeats": 0}
        metrics = [part for name in rates for part in ("--metric", name)]
        results = by_metric(cli.json("significance", *runs, *metrics, *QUICK)["significance"])
        assert {name: results[name]["system_b_score"] for name in rates} == rates
        assert results["fault_rate"]["winner"] == "A"

    def test_the_gate_warns_unasked_and_keeps_its_exit_code(self, cli):
        a, b = reports(*with_blanks())
        lenient = "--margin", "90", *QUICK
        passed = cli("gate", a, b, *lenient)
        assert passed.code == 0
        assert "12 against 0. Add --metric fault_rate" in passed.err
        assert "more_faults" not in cli("gate", b, a, *lenient).err
        asked = cli("gate", a, b, "--metric", "fault_rate", *QUICK)
        assert (asked.code, "more_faults" in asked.err) == (1, False)
        assert "more_faults" not in cli("gate", *reports(*with_blanks(1)), *lenient).err

    def test_unchecked_faults_are_not_ruled_out(self, cli):
        references = column(entries(0), "expected")
        untranslated = [" ".join(word[::-1] for word in line.split()) for line in references]
        arguments = texts(references, untranslated, references)
        assert "Neither broken outputs" not in summary(cli, *arguments)

    def test_a_run_that_is_short_only_by_its_blanks_is_not_called_short(self, cli):
        assert "is short" not in summary(cli, *reports(*with_blanks()))

    def test_faults_that_make_the_whole_gap_are_named_though_the_winner_has_as_many(self, cli):
        references = ["ja"] * 15 + column(entries(0), "expected")
        a = [""] * 15 + references[15:]
        b = [*references[:15], *[HAN[:12] * 9] * 15, *references[30:]]
        arguments = texts(a, b, references)
        assert why_of(cli, *arguments)["without_faults"]["delta"] == 0
        assert "broken outputs of B" in summary(cli, *arguments)

    def test_a_run_that_copies_nearly_every_source_loses_by_its_faults(self, cli):
        rows = [{**row, "source": f"a sentence, number {row['id']}"} for row in entries(0)]
        rows = changed(rows, range(4), source="Hi!", expected="Servus", predicted="Servus")
        copies = [{**row, "predicted": row["source"]} for row in rows]
        assert "56 broken outputs of B" in summary(cli, *reports(rows, copies))

    def test_fault_rate_names_every_kind_that_it_leaves_out(self, cli):
        arguments = texts(["a b", "c"], ["a", "c"], ["a b", "c"])
        err = cli("gate", *arguments, "--metric", "fault_rate").err
        assert "wrong_language" in err
        assert "copied" in err

    def test_a_gap_that_faults_hide_is_something_to_explain(self, cli):
        runs = reports(changed(entries(0), range(14), predicted=""), entries(0.22))
        assert why_of(cli, *runs)["without_faults"]["significant"]
        assert "nothing to explain" not in summary(cli, *runs)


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
