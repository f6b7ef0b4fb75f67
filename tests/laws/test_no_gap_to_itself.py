"""Law 5. A run in a wrapper gets no verdict against itself, or one of no significant gap."""

import json
import random
import unicodedata
from itertools import combinations

import pytest

from support.builders import write_lines
from support.study import QUICK, grouped, run_rows, write_rows, write_test_set

ROWS = run_rows("ours")
OUTPUTS = [row["output"] for row in ROWS]
DOCUMENTS = [" ".join(row["output"] for row in part) for part in grouped(ROWS, "doc_id").values()]
THOUGHT = "The user wants entry {id} translated, so let me think about it."
# Those that --clean knows.
KNOWN = {
    "an end token": "{output}</s>",
    "DeepSeek": "{output}<｜end▁of▁sentence｜>",
    "Llama 3": "<|start_header_id|>assistant<|end_header_id|>{output}<|eot_id|>",
    "gpt-oss": f"<|channel|>analysis<|message|>{THOUGHT}<|end|><|start|>assistant"
    "<|channel|>final<|message|>{output}<|return|>",
    "think": f"<think>{THOUGHT}</think>{{output}}",
    "Magistral": f"[THINK]{THOUGHT}[/THINK]{{output}}",
    "Seed": f"<seed:think>{THOUGHT}</seed:think>{{output}}",
    "Whisper": "<|{id}.00|> {output}<|{id}.50|>",
    "EOS": "{output} <EOS>",
    "BERT": "[CLS] {output} [SEP]",
    "an answer": "<answer>{output}</answer>",
}
UNKNOWN = {
    "a token of next year's": "{output}⟦fin⟧",
    "a label": "Translation: {output}",
    "a closing remark": "{output} I hope that this helps!",
    "the prompt": "Put this into German: {source} German: {output}",
    "an id in brackets": "[{id}] {output}",
    "a time": "({id}.00 s) {output}",
}
WRAPPED = {name: [form.format(**row) for row in ROWS] for name, form in (KNOWN | UNKNOWN).items()}
OTHERS = {
    "ids": [f"utt_{row['id']:03} {row['output']}" for row in ROWS],
    "decomposed letters": [unicodedata.normalize("NFD", text) for text in OUTPUTS],
    "documents": DOCUMENTS,
    "documents with reasoning": [f"<think>{THOUGHT * 3}</think>{text}" for text in DOCUMENTS],
    "documents in a wrapper": [f"Translation: {text}⟦fin⟧" for text in DOCUMENTS],
    "documents in another order": random.Random(0).sample(DOCUMENTS, len(DOCUMENTS)),
    "one stream": [" ".join(OUTPUTS)],
    "a bare n-best list": [text for best in OUTPUTS for text in (best, best[:-4], best[3:])],
    "Marian's n-best list": [
        f"{n} ||| {text} ||| F0= -1.5 ||| -0.5"
        for n, best in enumerate(OUTPUTS)
        for text in (best, best[:-4])
    ],
}
FLAGS = [("--clean",), ("--resegment",), ("--sample", "40")]
MIXES = [sum(mix, ()) for size in range(4) for mix in combinations(FLAGS, size)]
COMMAND = ("significance", "a.txt", "b.txt", "--ref", "refs/de.txt", *QUICK, "--export", "-")


@pytest.fixture(autouse=True)
def _files(scratch):
    write_test_set()
    write_lines("a.txt", OUTPUTS)


@pytest.mark.parametrize("documents", [(), ("--docs", "docs/de.txt")], ids=["lines", "documents"])
@pytest.mark.parametrize("name", WRAPPED | OTHERS)
def test_a_run_never_loses_to_itself(cli, name, documents):
    write_lines("b.txt", (WRAPPED | OTHERS)[name])
    for flags in MIXES:
        found = cli(*COMMAND, *documents, *flags)
        tests = json.loads(found.out)["significance"] if found.code == 0 else []
        assert [test["delta"] for test in tests if test["significant"]] == [], flags


@pytest.mark.parametrize("name", KNOWN)
def test_cleaning_gives_back_the_same_translation(cli, name):
    write_lines("b.txt", WRAPPED[name])
    tests = json.loads(cli(*COMMAND, "--clean").out)["significance"]
    assert [test["delta"] for test in tests] == [0, 0, 0]


def test_reasoning_is_removed_before_documents_are_cut(cli):
    write_lines("b.txt", OTHERS["documents with reasoning"])
    found = cli(*COMMAND, "--docs", "docs/de.txt", "--resegment", "--clean")
    assert abs(json.loads(found.out)["significance"][0]["delta"]) < 0.5


@pytest.mark.parametrize(
    "outputs",
    [
        ["Das ist ein Satz, den das Modell immer wieder sagt."] * len(ROWS),
        [f"{text[:-1]}입니다." for text in OUTPUTS],
        [f"{text}</s>" if n in (3, 4) else text for n, text in enumerate(OUTPUTS * 10)],
        [f"{text} a\u0308" if n % 30 == 0 else text for n, text in enumerate(OUTPUTS * 10)],
    ],
    ids=["a collapsed model", "a short ending", "two end tokens", "a few decomposed lines"],
)
def test_what_is_merely_bad_or_moves_nothing_is_tested(cli, outputs):
    rows = ROWS * (len(outputs) // len(ROWS))
    for name, texts in (("a", [row["output"] for row in rows]), ("b", outputs)):
        pairs = zip(rows, texts, strict=True)
        write_rows(f"{name}.jsonl", [{"ref": row["reference"], "mt": text} for row, text in pairs])
    assert len(cli.json("a.jsonl", "b.jsonl", *QUICK)["significance"]) == 3


def test_of_all_of_wmt24_only_one_run_is_withheld(cli, data):
    table = cli.json("table", data / "wmt24-all", "-m", "chrf++", "--n-bootstrap", 49)
    flawed = {
        run["run_id"]
        for part in table["test_sets"].values()
        for run in part["runs"]
        if "flaw" in run
    }
    assert flawed <= {"DLUT-GTCOM"}
