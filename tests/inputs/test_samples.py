"""Each kind of file that people bring gives its known answer, or the right refusal."""

import shutil
from pathlib import Path

import pytest

from support.builders import SAMPLES

TEXT = {"corpus_chrf": (87.6317, 43.6201), "corpus_bleu": (72.8251, 13.7886)}
FRENCH = {"corpus_chrf": (85.27, 75.70), "corpus_bleu": (76.80, 64.44)}
BATCH = "response.body.choices[0].message.content"
COMET = (0.9183, 0.745)
LM_EVAL = "samples_toy-en-de_2020-01-01T00-00-00.000000.jsonl"
# A folder and the arguments to run in it, then each metric's scores for `a` and `b`.
ANSWERS = {
    "annotator-column a.csv b.csv": {"human": (63.2917, 58.9583)},
    "esa wave.csv": {"esa": (91.8333, 74.5)},
    "bert-score-cli a.txt b.txt": {"bertscore": (0.925, 0.901)},
    "column-on-ref-file a.csv b.csv --ref ref.csv --column output=phrase "
    "--column reference=phrase_fr": FRENCH,
    "csv-as-plain-text a.csv b.csv --ref ref.csv": FRENCH,
    "json-of-score-lists a.json b.json": {"comet_score": (0.747, 0.703), "chrf": (59.77, 56.215)},
    "jsonl-named-txt a.txt b.txt --ref ref.txt": TEXT,
    "list-in-a-cell a.csv b.csv": {"corpus_chrf": (85.35, 76.07), "corpus_bleu": (77.33, 65.35)},
    "long-table-no-id ratings.csv::base ratings.csv::ours": FRENCH,
    **{
        f"marian-fields a{kind}.txt b.txt --ref ref.txt": FRENCH
        for kind in ("", "-1best", "-align", "-nbest")
    },
    "nested-references a.jsonl b.jsonl --ref ref.jsonl "
    "--column reference=targets[].translation": FRENCH,
    f"openai-batch a.jsonl b.jsonl --ref ref.txt --column output={BATCH}": FRENCH,
    "runaway-output a.txt b.txt.gz --ref ref.txt": {
        "corpus_chrf": (85.27, 7.72),
        "corpus_bleu": (76.80, 1.80),
    },
    "bigscience-harness a.jsonl b.jsonl": TEXT,
    "bpe-tokenised a.txt b.txt --ref ref.txt": {
        "corpus_chrf": (86.98, 43.38),
        "corpus_bleu": (71.99, 19.39),
    },
    "comet-stdout a.comet b.comet": {"comet_score": COMET},
    "fairseq a/generate-test.txt b/generate-test.txt": TEXT,
    "gate-gaps baseline.csv candidate.csv": {"human": (80, 80)},
    "gzip a.txt.gz b.txt.gz --ref ref.txt.gz": TEXT,
    "hf-run-translation a/generated_predictions.txt b/generated_predictions.txt "
    "--ref test.json": TEXT,
    "hf-run-translation a/generated_predictions.txt b/generated_predictions.txt "
    "--ref test.json::de": TEXT,
    "ja-chrfpp a.txt b.txt --ref ref.txt": {
        "corpus_chrf": (65.14, 60.07),
        "corpus_bleu": (88.06, 82.22),
        "corpus_chrf_plain": (86.85, 80.10),
    },
    "jsonl-named-txt a.txt b.txt --ref ref.txt --column output=text": TEXT,
    "key-column a.csv b.csv": {"bleurt": (0.6324, 0.59)},
    "llama-factory {system}/generated_predictions.jsonl": TEXT,
    f"lm-eval a/{LM_EVAL} b/{LM_EVAL}": TEXT,
    "long-table scores.jsonl": {"esa_score": (91.8333, 74.5)},
    "mqm toy.avg_seg_scores.tsv": {"mqm": (-0.8167, -2.55)},
    "mqm toy.tsv": {"mqm": (2 / 6, 17 / 6)},
    "mt-lens {system}/results_en_de_toy.json": {
        **TEXT,
        "comet_score": COMET,
        "metricx_score": (0.8167, 2.55),
    },
    "opus-compare a.compare b.compare": TEXT,
    "parquet a.parquet b.parquet": TEXT,
    "po-as-plain-text a.po b.po --ref ref.po": FRENCH,
    "pipes a.txt b.txt --ref ref.txt": TEXT,
    "pred-sent-id a.jsonl b.jsonl --ref ref.txt": TEXT,
    "ref-glob a.txt b.txt --ref ref*": TEXT,
    "reference-as-system system-outputs/en-de/a.txt system-outputs/en-de/b.txt": TEXT,
    "score-a-line a.txt b.txt --ref ref.txt": {"score": (0.6345, 0.5867)},
    "summary-rows a.csv b.csv": {"bleurt": (15.178 / 24, 14.165 / 24)},
    "seg-score en-de.mqm.seg.score": {"mqm": (-0.78, -2.16)},
    "sorted-ids a.jsonl b.jsonl --ref ref.txt": TEXT,
    "tab-refs a.txt b.txt --ref refs.txt": TEXT,
    "wide-table systems.csv": TEXT,
    "wmt-sgml a.sgm b.sgm --ref ref.sgm": TEXT,
    "wmt-xml a.xml b.xml --ref ref.xml": TEXT,
    "wmt-xml all.xml": TEXT,
    "wmt25 automatic_scores/a.jsonl automatic_scores/b.jsonl": {"xcomet-xl": COMET},
    "wmt25 systems/a.jsonl systems/b.jsonl --ref ref.txt": TEXT,
    "xlsx a.xlsx b.xlsx": TEXT,
}
REFUSALS = {
    "headerless-tsv a.tsv b.tsv --ref ref.txt": "no header",
    "nested-references a.jsonl b.jsonl --ref ref.jsonl": "reference='targets[].translation'",
    "openai-batch a.jsonl b.jsonl --ref ref.txt": f"--column output='{BATCH}'",
    "runaway-output a.txt b.txt.gz --ref ref.txt --metric ter": "line 5 has",
    "ref-glob a.txt b.txt --ref ref0 ref1": "ref1 looks like another reference",
}
LEFTOVERS = {
    "html-entities a.txt b.txt --ref ref.txt": "HTML entities in a",
    "special-tokens a.txt b.txt --ref ref.txt": "special tokens in a",
    "special-tokens a-joiner.txt b.txt --ref ref.txt": "a tokenizer's marks in a-joiner",
    "special-tokens a-langtag.txt b.txt --ref ref.txt": "language tags in a-langtag",
}


@pytest.fixture(params=["as it is", "BOM and CRLF"])
def arguments(request, case):
    """Puts the sample in the working folder."""
    folder, *arguments = case.split()
    shutil.copytree(SAMPLES / folder, ".", dirs_exist_ok=True)
    if request.param != "as it is":
        for path in Path().rglob("*"):
            if path.is_file() and path.suffix not in (".gz", ".xlsx", ".parquet"):
                path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    return arguments


def test_every_sample_has_a_case():
    assert {case.split()[0] for case in [*ANSWERS, *REFUSALS, *LEFTOVERS]} == {
        folder.name for folder in SAMPLES.iterdir()
    }


@pytest.mark.parametrize("case", ANSWERS)
def test_known_answers(cli, case, arguments):
    if case.startswith("parquet"):
        pytest.importorskip("pyarrow")
    a, b = cli.json("compare", *arguments, "--no-cache")["scores"].values()
    found = {metric: (a[metric], b[metric]) for metric in a if metric != "exact_match_rate"}
    tolerance = 1e-4 if ANSWERS[case] is TEXT else 5e-3
    assert found == {m: pytest.approx(both, abs=tolerance) for m, both in ANSWERS[case].items()}


@pytest.mark.parametrize("case", LEFTOVERS)
def test_what_a_decoder_or_an_api_left_is_named(cli, case, arguments):
    assert LEFTOVERS[case] in cli.warnings(*arguments)["unprocessed_text"]
    # Where the references have it too, it is the test set's own.
    assert "in a" not in cli.warnings(*arguments[:3], arguments[0]).get("unprocessed_text", "")


@pytest.mark.parametrize("case", REFUSALS)
def test_refusals(cli, case, arguments):
    assert REFUSALS[case] in cli.error("significance", *arguments)


@pytest.mark.parametrize(
    ("pattern", "metric", "direction"),
    [
        ("mqm/toy.tsv", "mqm", "lower"),
        ("mqm/toy.avg_seg_scores.tsv", "mqm", "higher"),
        ("seg-score/en-de.mqm.seg.score", "mqm", "higher"),
        ("mt-lens/{system}/results_en_de_toy.json", "metricx_score", "lower"),
    ],
)
def test_a_format_knows_which_way_is_better(cli, pattern, metric, direction):
    assert cli.json("compare", SAMPLES / pattern)["metrics"][metric]["direction"] == direction


def test_shuffled_rows_are_paired_by_their_key(cli):
    (result,) = cli.json(SAMPLES / "key-column/{system}.csv")["significance"]
    assert 0.03 < result["ci_lower"] < result["ci_upper"] < 0.05
