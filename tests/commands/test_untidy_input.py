"""Input that could give a confident wrong answer gives the right one, or a clear message."""

import itertools
import json
import math
import random
import re
import shlex
from pathlib import Path

import pytest
from sacrebleu import CHRF

from support.builders import (
    SAMPLES,
    by_metric,
    changed,
    column,
    entries,
    with_values,
    write_lines,
    write_report,
)

JAPANESE = [SAMPLES / "ja-chrfpp" / name for name in ("a.txt", "b.txt")]
JAPANESE += ["--ref", SAMPLES / "ja-chrfpp" / "ref.txt"]
LONG = entries(0.3, 1, 400)


def scores(name, values, metric="human"):
    cells = ("" if value is None else value for value in values)
    return write_lines(f"{name}.csv", [f"id,{metric}", *(f"{n},{x}" for n, x in enumerate(cells))])


def texts(outputs, references):
    other = column(entries(0.2, 2, len(outputs)), "predicted")
    files = (("a.txt", outputs), ("b.txt", other), ("ref.txt", references))
    a, b, reference = (write_lines(*file) for file in files)
    return a, b, "--ref", reference


def test_plain_chrf_is_primary_where_references_have_no_word_pairs(cli):
    document = cli.json(*JAPANESE)
    assert document["metric_order"][::3] == ["corpus_chrf", "corpus_chrf_plain"]
    assert document["primary"] == "corpus_chrf_plain"
    assert round(document["significance"][0]["p_value"], 3) == 0.501
    assert "a is better on chrF by" in cli(*JAPANESE).out
    gate = cli("gate", *JAPANESE)
    assert (gate.code, gate.err.count("[few_word_bigrams]")) == (1, 0)
    named = cli("gate", *JAPANESE, "--metric", "chrf++")
    assert (named.code, "Prefer --metric corpus_chrf_plain" in named.err) == (0, True)


@pytest.mark.parametrize(
    ("spaced", "size", "primary"),
    [(29, 100, "_plain"), (30, 100, ""), (9, 19, "_plain"), (10, 20, "")],
)
def test_how_few_word_pairs_it_takes(cli, spaced, size, primary):
    path = write_report(
        "a", changed(entries(0.2, count=size), range(spaced, size), expected="Wort")
    )
    assert cli.json(path, path)["primary"] == f"corpus_chrf{primary}"


def test_the_gate_matches_gaps_and_errors_by_entry(cli):
    gaps = [SAMPLES / "gate-gaps" / f"{name}.csv" for name in ("baseline", "candidate")]
    outcome = cli("gate", *gaps, "--higher-is-better", "human", "--margin", 0)
    assert (outcome.code, "lacks 6 values of human" in outcome.out) == (3, True)
    a, b, c = (
        write_report(name, changed(entries(0.2), errored, error="timeout"))
        for name, errored in (("a", {1, 2}), ("b", {3}), ("c", {2}))
    )
    assert (cli("gate", a, b).code, cli("gate", a, c).code) == (3, 0)


def test_a_sparse_run_is_named_and_sizes_are_those_scored(cli):
    draw = random.Random(0)
    a, b, c = ([draw.random() for _ in range(200)] for _ in range(3))
    paths = scores("a", a), scores("b", b), scores("sparse", c[:40] + [None] * 160)
    outcome = cli(*paths[1:], "--export", "out.md")
    assert "40 of 200 entries" in outcome.out.splitlines()[0]
    assert "[scores_missing]" in outcome.err
    assert "160 in sparse" in outcome.err
    assert "on 40 of 200 entries (paired" in Path("out.md").read_text("utf-8")
    power = cli.json(*paths[1:])["power"]["human"]
    assert power["entries_needed"] == math.ceil(40 * (power["detectable_delta"] / 0.1) ** 2)
    assert "scores_missing" not in cli.warnings(paths[2], paths[2])


@pytest.mark.parametrize(
    ("disorder", "detail"),
    [
        (lambda o: [*o[:300], *o[301:], "x"], r"line 30\d, .* 1 line below"),
        (lambda o: [*o[:385], *o[386:], "x"], r"line 38\d, .* 1 line below"),
        (lambda o: ["x", "y", *o[:-2]], r"line \d, .* 2 lines above"),
        (lambda o: [*o[:100], *o[150:], *o[100:150]], r"line (9|10)\d, .* 50 lines below"),
        (lambda o: [*o[:50], *o[51:100], *o[101:], "x", "y"], r"line (4|5)\d, .* 1 line below"),
        (sorted, "a: some outputs fit other"),
    ],
)
def test_outputs_out_of_step_are_found_and_stop_the_gate(cli, disorder, detail):
    arguments = texts(disorder(column(LONG, "predicted")), column(LONG, "expected"))
    assert re.search(detail, cli.warnings(*arguments)["misaligned"])
    assert cli("gate", *arguments).code == 3


@pytest.mark.parametrize("wrong", [lambda r: r[::-1], lambda r: [x[::-1].upper() for x in r]])
def test_the_wrong_reference_file(cli, wrong):
    arguments = texts(column(LONG, "predicted"), wrong(column(LONG, "expected")))
    assert "a, b do not resemble the references" in cli.warnings(*arguments)["misaligned"]


def test_a_weak_system_is_not_misaligned(cli):
    nonsense = column(entries(1, 5, 400), "predicted")
    assert "misaligned" not in cli.warnings(*texts(nonsense, column(LONG, "expected")))


@pytest.mark.parametrize(
    ("spoil", "detail"),
    [
        (lambda text: text.replace("ss", "s@@ s"), "BPE's @@ in a"),
        (lambda text: f"▁{text.replace(' ', ' ▁')}", "SentencePiece's ▁ in a"),
        (lambda text: re.sub(r"([.,])(?= |$)", r" \1", text), "tokenised outputs in a"),
    ],
)
def test_unprocessed_text(cli, spoil, detail):
    arguments = texts(list(map(spoil, column(LONG, "predicted"))), column(LONG, "expected"))
    assert detail in cli.warnings(*arguments)["unprocessed_text"]


def test_a_reference_among_the_runs(cli):
    folder = SAMPLES / "reference-as-system"
    found, named = cli.json(folder), cli.json(*sorted(folder.glob("system-outputs/*/*")))
    assert (column(found["runs"], "label"), len(named["runs"])) == (["a", "b"], 3)
    assert "refA was left out" in found["warnings"][0]["message"]
    assert named["warnings"][0]["code"] == "reference_as_run"


@pytest.mark.parametrize(
    ("top", "errored", "blank"),
    [
        ({}, "[ERROR: x]", "EMPTY"),
        ({"overall": {"scoring_standard": "standard/1"}}, "", ""),
        ({"mtsig": {"blank_outputs": "blank"}}, "[ERROR: x]", ""),
    ],
)
def test_a_report_is_scored_by_its_own_standard(cli, top, errored, blank):
    rows = changed(changed(entries(0.2), {0}, predicted="[ERROR: x]", error="x"), {1}, predicted="")
    outputs = [errored, blank, *column(rows, "predicted")[2:]]
    expected = CHRF(word_order=2).corpus_score(outputs, [column(rows, "expected")]).score
    cli("test", write_report("a", rows, **top), "-o", "again.json")
    for path in ("a_report.json", "again.json"):
        assert cli.json(path, path)["scores"]["a"]["corpus_chrf"] == pytest.approx(expected)
    overall = json.loads(Path("again.json").read_bytes())["overall"]
    assert ("scoring_standard" in overall) == (not errored)


@pytest.mark.parametrize("size", [0.005, 0.8, 20])
def test_float_noise_in_stored_scores_is_a_tie(cli, size):
    values = [size * (1 + n / 100) for n in range(50)]
    noisy = [value + max(size * 1e-6, 2e-7) for value in values]
    [result] = cli.json(scores("a", values), scores("b", noisy))["significance"]
    assert (result["delta"], result["p_value"]) == (0, 1)
    [result] = cli.json("a.csv", scores("b", [2 * size, *noisy[1:]]))["significance"]
    assert not result["significant"]
    assert cli.json("a.csv", scores("b", [1.001 * x for x in values]))["significance"][0]["winner"]


def test_bleu_of_short_texts_and_of_korean_is_explained(cli):
    short = write_report("a", changed(entries(0), range(60), expected="a b", predicted="a b"))
    assert "four words" in cli.warnings(short, short)["short_texts"]
    korean = write_report("a", changed(entries(0), range(60), expected="집이 아주 크다"))
    assert "ko-mecab" in cli.warnings(korean, korean)["tokenizer"]
    assert "tokenizer" not in cli.warnings(korean, korean, "--tokenize", "13a")


@pytest.mark.parametrize("count", [2, 3])
def test_the_order_of_the_runs_never_matters(cli, count):
    blank = write_report("blank", changed(entries(0.3), range(60), expected=""))
    paths = [blank, write_report("a", entries(0.1)), write_report("b", entries(0.2))][:count]
    first, *others = (cli.json(*order)["scores"] for order in itertools.permutations(paths))
    assert "corpus_bleu" in first["blank"]
    assert all(other == first for other in others)


@pytest.mark.parametrize(
    ("name", "values", "order"),
    [
        ("ter", (30, 20, 40), "bac"),
        ("WER", (0.3, 0.2, 0.4), "bac"),
        ("metricx_qe", (3, 2, 4), "bac"),
        ("mqm", (3, 2, 4), "bac"),
        ("mqm", (-3, -2, -4), "bac"),
        ("metricx", (-3, -2, -4), "bac"),
        ("mqm", (93, 92, 94), "?"),
        ("mqm_z", (-1, 0, 1), "?"),
        ("1-TER", (0.3, 0.2, 0.4), "?"),
        ("wer_acc", (0.3, 0.2, 0.4), "?"),
        ("MetricX-24-Hybrid-XL", (3, 2, 4), "bac"),
        ("alternative", (3, 2, 4), "?"),
    ],
)
def test_error_metrics_are_known_by_name_and_sign(cli, name, values, order):
    paths = [scores(run, [value] * 30, name) for run, value in zip("abc", values, strict=True)]
    assert ("use --lower-is-better" in cli(*paths).out) == (order == "?")
    assert order in ("?", "".join(column(cli.json(*paths)["ranking"], "run_id")))


def test_a_sentence_and_a_baseline_give_one_sign(cli, pair):
    good, poor = pair
    assert re.search(r"good is better .* by \d\S+ \(Δ -\S+ 95% CI -\S+ to -", cli(poor, good).out)
    delta = by_metric(cli.json(*pair)["significance"])["corpus_chrf"]["delta"]
    for order in (pair, pair[::-1]):
        out = cli(*order, "--baseline", "poor", "--top", 1).out
        assert (f"+{delta:.2f}" in out, f"-{delta:.2f}" in out) == (True, False)
        assert "B  poor (baseline)" in out


def test_a_plugin_with_a_few_gaps_is_no_cause_for_a_warning(cli):
    a, b = (with_values(entries(0.2, n), [None] * n + [0.5] * (60 - n)) for n in (1, 3))
    outcome = cli(write_report("a", a), write_report("b", b))
    assert "scores_missing" not in outcome.err
    assert "Entries scored by the other metrics: judge.score 57." in outcome.out


def test_a_gap_between_large_scores_is_no_noise(cli):
    a, b = (scores(name, [1e6 + n + x for n in range(30)]) for name, x in (("a", 0.5), ("b", 2.5)))
    assert cli.json(a, b)["deltas"]["human"] == -2


def test_missing_exact_match_flags_are_missing_for_every_run(cli):
    a = scores("a", [1] * 40 + [0] * 160, "exact_match")
    b = scores("b", [1] * 40 + [None] * 160, "exact_match")
    assert cli.json(a, b)["deltas"] == {"exact_match_rate": 0}
    assert "160 in b" in cli.warnings(a, b)["scores_missing"]
    assert (cli("gate", a, b).code, cli("gate", b, a).code) == (3, 0)


def test_the_source_or_tokenised_text_as_the_reference(cli):
    outputs, references = column(LONG, "predicted"), column(LONG, "expected")
    arguments = texts(outputs, references)
    assert "same as their sources" in cli.warnings(*arguments, "--source", "ref.txt")["misaligned"]
    texts(outputs, [re.sub(r"([.,])(?= |$)", r" \1", text) for text in references])
    assert "tokenised references" in cli.warnings(*arguments)["unprocessed_text"]


def test_a_near_copy_of_the_reference_is_left_out_unless_it_is_the_baseline(cli):
    write_report("copy", changed(entries(0, count=400), {0}, predicted="canary"))
    write_report("a", LONG)
    write_report("b", entries(0.2, 2, 400))
    assert len(cli.json("compare", ".")["runs"]) == 2
    assert len(cli.json("compare", ".", "--baseline", "copy")["runs"]) == 3


def in_cyrillic(lines):
    return ["".join(chr(0x430 + ord(c) % 26) if c.isalpha() else c for c in s) for s in lines]


@pytest.fixture
def three_texts():
    return [
        column(entries(noise, seed, 60), "predicted") for seed, noise in enumerate((0, 0.1, 0.3))
    ]


def test_one_run_in_another_script_is_named(cli, three_texts):
    reference, good, other = three_texts
    arguments = write_lines("a.txt", good), write_lines("b.txt", in_cyrillic(other))
    message = cli.warnings(*arguments, "--ref", write_lines("ref.txt", reference))["other_script"]
    assert message.startswith("The outputs of b are not in the references' script")


@pytest.mark.parametrize(
    ("spoil", "is_stray"),
    [(list, False), (in_cyrillic, True), (lambda lines: [*lines[1:], lines[0]], True)],
)
def test_a_further_reference_must_fit_the_first(cli, three_texts, spoil, is_stray):
    reference, good, other = three_texts
    references = write_lines("ref1.txt", reference), write_lines("ref2.txt", spoil(good))
    arguments = write_lines("a.txt", good), write_lines("b.txt", other)
    arguments += ("--ref", references[0], "--ref", references[1])
    outcome = cli(*arguments, "--export", "-")
    assert outcome.code == (2 if is_stray else 0)
    assert ("ref2.txt does not resemble" in outcome.err) == is_stray
    assert ("stray_reference" in cli.warnings(*arguments, "--as-is")) == is_stray


def test_slips_in_a_command_get_a_way_forward(cli, three_texts):
    for name in ("out/a/de.txt", "out/b/de.txt", "refs/de.txt"):
        write_lines(name, three_texts.pop())
    assert "did you mean `significance`" in cli.error("signficance", "a", "b")
    assert "'out/{system}/{set}.txt'" in cli.error("table", "out", "--ref", "refs/{set}.txt")
    assert "'refs/{set}.txt'" in cli.error("table", "out/{system}/{set}.txt", "--ref", "refs")


def write_two_systems_and_a_reference():
    rows = [entries(noise, seed) for seed, noise in enumerate((0.1, 0.3))]
    texts = [[row[key] for row in run] for run in rows for key in ("predicted", "expected")]
    a, references, b, _ = texts
    for name, lines in (("a", a), ("b", b), ("ref", references)):
        write_lines(f"{name}.txt", lines)
    return a, references, b


@pytest.mark.parametrize(
    "title", [["Results, March;;;"], ["Results;;;", ";;;"], ["Results", ""], []]
)
def test_advice_on_a_table_with_a_title_and_unknown_headings_gives_the_right_gap(cli, title):
    a, references, b = write_two_systems_and_a_reference()
    rows = (
        f'{n};"{x}";"{y}";"{z}"' for n, (x, y, z) in enumerate(zip(references, a, b, strict=True))
    )
    write_lines("all.csv", [*title, "Nr;German reference;Ours;Baseline", *rows])
    command = shlex.split(cli.error("significance", "all.csv").splitlines()[-1])
    expected = cli.json("significance", "a.txt", "b.txt", "--ref", "ref.txt")["deltas"]
    assert cli.json(*command[1:])["deltas"] == expected


def test_no_command_is_advised_if_nothing_tells_the_reference_from_the_outputs(cli):
    a, references, b = write_two_systems_and_a_reference()
    write_lines("all.tsv", map("\t".join, zip(references, a, b, strict=True)))
    assert "mtsig significance" not in cli.error("significance", "all.tsv")


def test_a_file_of_sentences_is_not_taken_for_document_ids(cli):
    write_two_systems_and_a_reference()
    error = cli.error("significance", "a.txt", "b.txt", "--ref", "ref.txt", "--docs", "ref.txt")
    assert "not a document id" in error


def test_entities_that_cost_no_verdict_still_get_a_note(cli):
    a, *_ = write_two_systems_and_a_reference()
    write_lines("a.txt", [f"&quot;{x}&quot;" if n % 6 == 0 else x for n, x in enumerate(a)])
    found = cli.json("significance", "a.txt", "b.txt", "--ref", "ref.txt")
    assert [(each["code"], each["minor"]) for each in found["warnings"]] == [
        ("unprocessed_text", True)
    ]
    assert "withheld" not in found
