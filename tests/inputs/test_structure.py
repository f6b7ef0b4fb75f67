"""A file that has structure is read rightly or refused for what it is, not scored as text."""

import json

import pandas as pd
import pytest

from support.builders import write, write_lines, write_table
from support.two_systems import (
    LINES,
    MEANS,
    OUTPUTS,
    REFERENCES,
    SCORES,
    TEXTS,
    means,
    write_systems,
)

A = OUTPUTS["a"]


@pytest.fixture(autouse=True)
def files(scratch):
    write_systems()


@pytest.fixture
def reads_as_a(cli):
    clean = list(cli.json("compare", *TEXTS)["scores"].values())
    return lambda path, *flags: (
        list(cli.json("compare", path, *TEXTS[1:], *flags)["scores"].values()) == clean
    )


def each(form):
    return "".join(form.format(n=n + 1, text=text) for n, text in enumerate(A))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (each("Dialogue: 0,0:00:{n:02}.00,0:00:{n:02}.90,Default,,0,0,0,,{text}\n"), "subtitle"),
        (each('"key{n}" = "{text}";\n'), "localisation"),
        (each("menu.item{n}={text}\n"), "localisation"),
        ("de:\n" + each('  item{n}: "{text}"\n'), "localisation"),
        ("<resources>\n" + each('<string name="s{n}">{text}</string>\n'), "markup"),
        (each("[{{'translation_text': '{text}'}}]\n"), "Python"),
        (each("Ein Satz {n} ||| {text}\n"), "parallel corpus"),
        (each("BLEU|nrefs:1|case:mixed = {n}.5 60.0/40.0/20.0/10.0 (BP = 1.000)\n"), "printed"),
        ("chrF2|nrefs:1|case:mixed|version:2.6.0 = 52.1\n", "printed"),
        (each("  title{n}: {text}\n"), "localisation"),
        (each("IDS{n}={text}\n"), "localisation"),
        (each("[00:{n:02}.000 --> 00:{n:02}.900] {text}\n"), "transcript"),
        ("| n | text |\n|---|---|\n" + each("| {n} | {text} |\n"), "table"),
        (each("{n}|news|{text}\n"), "table"),
        (each("Sentence {n}: score 0.{n}\n"), "printed"),
        (each("0.{n}\t0.5{n}\t0.7{n}\n"), "printed"),
        ("Loading the model...\n" + each("0.{n}\n"), "must be a plain number"),
    ],
)
@pytest.mark.parametrize("flags", [(), TEXTS[2:]])
def test_refused_for_what_it_is(cli, text, kind, flags):
    assert kind in cli.error("significance", write("x.out", text), "b.txt", *flags)


def test_plain_text_is_taken_at_its_word(cli):
    assert cli(write("x.out", each("menu.item{n}={text}\n")), *TEXTS[1:], "--plain-text").code == 0


@pytest.mark.parametrize("name", ["x.csv", "x.txt"])
def test_the_one_text_column_is_read_whatever_its_name(reads_as_a, name):
    assert reads_as_a(write_table(name, "phrase_id phrase", enumerate(A)))


def test_a_csv_of_one_column(cli, reads_as_a):
    assert reads_as_a(write_table("x.csv", "phrase", zip(A)))
    pd.Series(A).to_csv("x.csv", header=False, index=False)
    assert "no header" in cli.error("x.csv", *TEXTS[1:])


def test_several_text_columns_are_listed(cli):
    path = write_table("x.csv", "phrase_id phrase quality", [(n, A[n], "ok") for n in LINES])
    assert "phrase, quality" in cli.error(path, *TEXTS[1:])


@pytest.mark.parametrize(
    "form", [repr, json.dumps, lambda texts: repr(texts).replace("', '", "'\n '")]
)
def test_lists_in_cells(cli, form):
    rows = [(form([A[n]]), form(["nichts davon", REFERENCES[n]])) for n in LINES]
    objects = ({"hyp": A[n], "ref": ["nichts davon", REFERENCES[n]]} for n in LINES)
    paths = write_table("x.csv", "hyp ref", rows), write_lines("y.jsonl", map(json.dumps, objects))
    assert set(cli.json("compare", *paths)["deltas"].values()) == {0}


@pytest.mark.parametrize(
    "form",
    [
        json.dumps,
        lambda scores: json.dumps({"mean_score": 1.5, "scores": scores}),
        lambda scores: "\n".join(map(str, ["bleurt", *scores])),
    ],
)
def test_scores_in_a_list_or_under_a_heading(cli, form):
    paths = [write(f"{system}.out", form(SCORES[system])) for system in "ab"]
    assert list(means(cli.json(*paths), "score").values()) == [26, 16]


def test_an_n_best_list_may_not_skip_an_entry(cli):
    path = write_lines("x.out", (f"{n} ||| {A[n]} ||| F0= -1.5 ||| -1" for n in LINES if n != 3))
    assert "no translation for the segments 3" in cli.error(path, *TEXTS[1:])


def test_spreadsheet_errors_are_no_translations(cli):
    frame = pd.DataFrame({"hyp": [*A[:2], "#NAME?", *A[3:]]})
    frame.to_excel("x.xlsx", index=False)
    frame.to_csv("x.csv", index=False)
    for path in ("x.xlsx", "x.csv"):
        assert "row 3: 'hyp' is #NAME?" in cli.error(path, *TEXTS[1:])


def test_a_text_that_pandas_took_for_a_formula(cli):
    texts = [f"={text}" for text in A]
    pd.DataFrame({"hyp": texts}).to_excel("x.xlsx", index=False)
    assert set(cli.json("x.xlsx", write_lines("x.txt", texts), *TEXTS[2:])["deltas"].values()) == {
        0
    }


def test_parquets_binary_text_and_translation_struct(reads_as_a):
    pd.DataFrame({"hyp": [text.encode() for text in A]}).to_parquet("x.parquet")
    assert reads_as_a("x.parquet")
    sides = [{"en": f"Sentence {n}", "de": REFERENCES[n]} for n in LINES]
    pd.DataFrame({"translation": sides}).to_parquet("test.parquet")
    assert reads_as_a("a.txt", "--source", "test.parquet::en")


def test_mqm_since_2022(cli):
    header = "system doc docSegId globalSegId rater source target category severity"
    errors = [
        ("a", "d1", 1, 7, "Accuracy/Omission", "critical"),
        ("a", "d2", 1, 8, "Source issue", "major"),
        ("b", "d2", 1, 7, "Accuracy/Creative Reinterpretation", "Minor"),
        ("b", "d1", 1, 8, "Style/Awkward", "minor"),
        ("b", "d1", 1, 8, "Found", "HOTW-test"),
    ]
    rows = [(*row[:4], "r", f'"{row[1]}" said', "so", *row[4:]) for row in errors]
    lines = ["\t".join(map(str, row)) for row in ([*header.split(), "# Documentation: x"], *rows)]
    result = cli.json("compare", write_lines("mqm.tsv", lines))
    assert (means(result, "mqm"), result["n_entries"]) == ({"a": 2.5, "b": 0.5}, 2)
    write_lines("mqm.tsv", [*lines, lines[1].replace("critical", "grave")])
    assert "row 6: unknown severity 'grave'" in cli.error("compare", "mqm.tsv")


def write_samples(folder, task, day, outputs):
    rows = ({"doc_id": n, "target": REFERENCES[n], "filtered_resps": [outputs[n]]} for n in LINES)
    write_lines(
        f"out/{folder}/samples_{task}_2025-01-{day}T00-00-00.1.jsonl", map(json.dumps, rows)
    )


@pytest.mark.parametrize("runs", ["out", "out/*/samples_de_*"])
def test_lm_eval_folders(cli, runs):
    write_samples("one__model", "de", "01", OUTPUTS["b"])
    write_samples("one__model", "de", "02", A)
    write_samples("two__model", "de", "01", OUTPUTS["b"])
    write_samples("two__model", "perplexity", "01", [f"-{n}.5" for n in LINES])
    table, clean = cli.json("table", runs), cli.json(*TEXTS)
    assert table["systems"] == ["model one", "model two"]
    found = means(table["test_sets"]["de"], "corpus_chrf")
    assert list(found.values()) == list(means(clean, "corpus_chrf").values())


def test_mt_metrics_eval_names_its_references_freely(cli):
    write_lines("references/en-de.synthetic.txt", REFERENCES)
    write_lines("documents/en-de.docs", (f"news doc{n // 4}" for n in LINES))
    for system in "ab":
        write_lines(f"system-outputs/en-de/{system}.txt", OUTPUTS[system])
    assert list(cli.json("system-outputs/en-de", "--by", "domain")["slices"]["domain"]) == ["news"]
    lines = (f"{s}\t{score}" for s in "ab" for score in SCORES[s])
    path = write_lines("metric-scores/en-de/COMET-synthetic_ref.seg.score", lines)
    assert means(cli.json("compare", path), "comet_score") == MEANS


def test_metricxs_evaluation_file(cli):
    rows = (
        {"system_id": s, "segment_id": n, "label": -n, "prediction": SCORES[s][n]}
        for s in "ab"
        for n in LINES
    )
    result = cli.json(write_lines("eval.jsonl", map(json.dumps, rows)))
    assert (means(result, "metricx_score"), result["primary"]) == (MEANS, "metricx_score")


@pytest.mark.parametrize("form", ["SPEAKER_0{n}: {text}", "Hans-Peter: {text}"])
def test_a_speakers_name_is_no_key(cli, form):
    path = write_lines("talk.txt", [form.format(n=n % 2, text=text) for n, text in enumerate(A)])
    assert cli("compare", path, *TEXTS[1:]).code == 0


def test_references_in_one_of_two_unknown_columns_must_be_named(cli):
    write_table(
        "both.csv",
        "Nr Englisch Deutsch",
        [(n, f"This is sentence {n}", REFERENCES[n]) for n in LINES],
    )
    flags = ("compare", "a.txt", "b.txt", "--ref", "both.csv")
    assert "--column reference=" in cli.error(*flags)
    assert (
        cli.json(*flags, "--column", "reference=Deutsch")["scores"]
        == cli.json("compare", *TEXTS)["scores"]
    )
