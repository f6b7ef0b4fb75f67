"""Every example in the README and the docs, run on files that have the names which it uses."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from builders import SAMPLES, entries, write, write_lines, write_report

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLEURT = {f"{side}.bleurt": f"score-a-line/{side}.txt" for side in "ab"}
# By how a row of the table of formats starts: the samples that stand in for its files.
FILES_BY_MAKER = {
    "Anything": {},
    "WMT21": {},
    "WMT's XML": {".": "wmt-xml"},
    "WMT's or NIST's": {".": "wmt-sgml"},
    "WMT25": {".": "wmt25", "refs/en-de_DE.txt": "wmt25/ref.txt"},
    "lm-evaluation-harness": {"out": "lm-eval"},
    "Its BigScience": {".": "bigscience-harness"},
    "LLaMA": {".": "llama-factory"},
    "transformers": {
        name: f"hf-run-translation/{name}"
        for name in ("a/generated_predictions.txt", "b/generated_predictions.txt", "test.json")
    },
    "`fairseq": {".": "fairseq"},
    "Marian": {".": "marian-fields"},
    "Tower-eval": {".": "json-of-score-lists"},
    "Text below": {".": "openai-batch"},
    "OPUS": {".": "opus-compare"},
    "mt-eval-harness": {},
    "A spreadsheet": {".": "key-column", "all.csv": "wide-table/systems.csv"},
    "BLEURT": BLEURT,
    "`comet-score`": {".": "comet-stdout"},
    "MetricX": {},
    "mt-metrics-eval": {".": "seg-score"},
    "Google's MQM": {"mqm_ted_ende.tsv": "mqm/toy.tsv"},
    "Outputs in one file": {".": "pipes", **BLEURT},
}


def blocks(language):
    pattern = rf"^```{language}\n(.*?)^```"
    return [b for page in PAGES for b in re.findall(pattern, page.read_text("utf-8"), re.M | re.S)]


def commands():
    lines = (line for block in blocks("sh") for line in block.replace("\\\n", "").splitlines())
    # Capitals stand for the reader's own values, and `cards` is run beside its database.
    return [line for line in lines if re.match(r"mtsig (?!cards|.*SYSTEM)", line)]


def format_examples():
    table = (ROOT / "docs/inputs.md").read_text("utf-8").split("\n\n")[2]
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    return [(maker, found) for maker, cell in rows for found in re.findall("`(mtsig .*?)`", cell)]


def texts(noise, seed, key="predicted"):
    return [entry[key] for entry in entries(noise, count=30, seed=seed)]


@pytest.fixture(autouse=True)
def files(scratch):
    references, sources = (
        texts(0, 0, "expected"),
        [f"Sentence {n} of the source." for n in range(30)],
    )
    for name in ("ref.txt", "test.ref", "refs/de.txt", "refs/fr.txt"):
        write_lines(name, references)
    write_lines("src.txt", sources)
    write_lines("out.txt", texts(0.2, 1))
    write_lines("docs.tsv", [n // 2 for n in range(30)])
    write_report("run", entries(0.2, count=30)).rename("run.json")
    for number, (name, system) in enumerate({"a": "base", "b": "ours"}.items()):
        write_lines(f"{name}.txt", texts(0.3 - number / 5, number))
        report = write_report(name, entries(0.3 - number / 5, count=30, seed=number))
        for copy in (f"{name}.json", f"logs/{name}.json"):
            write(copy, report.read_bytes())
        metricx = [{"hypothesis": text, "prediction": number} for text in texts(0.2, number)]
        write_lines(f"{name}.jsonl", map(json.dumps, metricx))
        for test_set in ("de", "fr"):
            write_lines(f"{('prod', 'new')[number]}/{test_set}.txt", texts(0.3 - number / 5, 1))
            write_lines(f"out/{system}/{test_set}.txt", texts(0.2, number))
            for seed in (1, 2):
                write_lines(f"seeds/{system}/{seed}/{test_set}.txt", texts(0.2, 2 * number + seed))
                write_lines(f"runs/{system}/seed{seed}/test.hyp", texts(0.2, 2 * number + seed))
    for pair in ("en-de", "en-zh"):
        write_lines(f"wmt24/references/{pair}.refA.txt", references)
        write_lines(f"wmt24/sources/{pair}.txt", sources)
        write_lines(f"wmt24/documents/{pair}.docs", [f"news\tdoc{n // 2}" for n in range(30)])
        for number, system in enumerate(("GPT-4", "Aya23", "ONLINE-B")):
            write_lines(f"wmt24/system-outputs/{pair}/{system}.txt", texts(0.2, number))


@pytest.mark.parametrize("command", commands())
def test_a_command_runs(cli, command):
    outcome = cli(*shlex.split(command, comments=True)[1:])
    assert outcome.code == 0, outcome.err
    assert outcome.out


@pytest.mark.parametrize(("maker", "command"), format_examples())
def test_each_formats_command_runs_on_a_file_of_that_format(cli, maker, command):
    [files] = [files for word, files in FILES_BY_MAKER.items() if maker.startswith(word)]
    for name, sample in files.items():
        if (SAMPLES / sample).is_dir():
            shutil.copytree(SAMPLES / sample, name, dirs_exist_ok=True)
        else:
            write(name, (SAMPLES / sample).read_bytes())
    test_a_command_runs(cli, command)


@pytest.mark.parametrize("code", blocks("python"))
def test_python_runs(code):
    names = {"base": texts(0.4, 1), "ours": texts(0.1, 2), "references": texts(0, 0, "expected")}
    exec(code, names)
    assert {"compare", "compare_table", "gate"} & set(names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
        anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
        assert anchor in ["", *anchors]


def test_a_plain_comparison_fits_a_small_terminal(cli):
    write_lines("close.txt", texts(0.3, 5))
    arguments = "a.txt", "close.txt", "--ref", "ref.txt"
    out = cli(*arguments).out
    assert "Not significant does not mean equal" in out
    assert sum(len(line) // 81 + 1 for line in out.splitlines()) <= 24
    assert "Each run's own" not in out
    assert "Each run's own" in cli(*arguments, "--full").out


@pytest.mark.parametrize("command", ["", "significance", "table", "compare", "gate", "test"])
def test_help_has_an_example_and_then_the_everyday_flags(cli, command):
    out = cli(*command.split(), "--help").out
    assert out.index(f"    mtsig {command}") < out.index("Everyday:") < out.index("  --ref FILE")
    assert out.index("  --ref FILE") < out.index("Reading files:") < out.index("  --seed")
