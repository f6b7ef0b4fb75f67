"""Every example in the README and the docs, run on files that have the names which it uses."""

import json
import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from mtsig_tui.cli.interactive import app_for
from mtsig_tui.options.with_file import configured
from mtsig_tui.version import __version__
from support.app_user import User
from support.builders import SAMPLES, entries, write, write_lines, write_report

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLEURT = {f"{side}.bleurt": f"score-a-line/{side}.txt" for side in "ab"}
DATE, LIGHTEVAL = "2026-01-02T03-04-05.678", "../cases/lighteval-details"
# By how a row of the table of formats starts: the samples that stand in for its files.
FILES_BY_MAKER = {
    "Text,": {},
    "A table for": {".": "key-column"},
    "All systems": {"all.csv": "wide-table/systems.csv"},
    "lighteval": {
        f"details/{side}/{DATE}/details_wmt_{DATE}.jsonl": f"{LIGHTEVAL}/{side}.jsonl"
        for side in "ab"
    },
    "Inspect": {"logs": "../cases/inspect-log"},
    "Pearmut": {".": "../cases/pearmut-log"},
    "MATEO": {".": "../cases/mateo-workbook"},
    "Kaldi": {".": "../cases/utterance-ids"},
    "WMT21": {},
    "WMT's XML": {".": "wmt-xml"},
    "WMT's or NIST's": {".": "wmt-sgml"},
    "WMT25": {".": "wmt25", "refs/en-de_DE.txt": "wmt25/ref.txt"},
    "lm-evaluation-harness": {"out": "lm-eval"},
    "BigScience": {".": "bigscience-harness"},
    "LLaMA": {".": "llama-factory"},
    "transformers": {
        name: f"hf-run-translation/{name}"
        for name in ("a/generated_predictions.txt", "b/generated_predictions.txt", "test.json")
    },
    "`fairseq": {".": "fairseq"},
    "Marian": {".": "marian-fields"},
    "Tower-eval": {".": "json-of-score-lists"},
    "OPUS": {".": "opus-compare"},
    "mt-eval-harness": {},
    "BLEURT": BLEURT,
    "`comet-score`": {".": "comet-stdout"},
    "MetricX": {},
    "mt-metrics-eval": {".": "seg-score"},
    "Google's MQM": {"mqm_ted_ende.tsv": "mqm/toy.tsv"},
    "Appraise": {".": "esa"},
    "Outputs in one file": {".": "pipes", **BLEURT},
}


def blocks(language, page):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = (
        line for block in blocks("sh", page) for line in block.replace("\\\n", "").splitlines()
    )
    # Capitals stand for the reader's own values, and `cards` is run beside its database.
    return [line for line in lines if re.match(r"cd |mtsig (?!cards|.*SYSTEM)", line)]


def format_examples():
    parts = (ROOT / "docs/inputs.md").read_text("utf-8").split("\n\n")
    first, second = (part.splitlines() for part in parts if "| Command |" in part)
    rows = [line.strip("| ").split(" | ") for line in (*first[2:], *second[2:])]
    return [(maker, found) for maker, cell in rows for found in re.findall("`(mtsig .*?)`", cell)]


def texts(noise, seed, key="predicted"):
    return [entry[key] for entry in entries(noise, count=30, seed=seed)]


@pytest.fixture(autouse=True)
def files(scratch):
    references, sources = (
        texts(0, 0, "expected"),
        [f"Sentence {n} of the source." for n in range(30)],
    )
    write_lines("ref.txt", references)
    for number, name in enumerate("ab"):
        write_lines(f"{name}.txt", texts(0.3 - number / 5, number))
        report = write_report(name, entries(0.3 - number / 5, count=30, seed=number))
        write(f"{name}.json", report.read_bytes())
        metricx = [{"hypothesis": text, "prediction": number} for text in texts(0.2, number)]
        write_lines(f"{name}.jsonl", map(json.dumps, metricx))
    for pair in ("en-de", "en-zh"):
        write_lines(f"wmt24/references/{pair}.refA.txt", references)
        write_lines(f"wmt24/sources/{pair}.txt", sources)
        write_lines(f"wmt24/documents/{pair}.docs", [f"news\tdoc{n // 2}" for n in range(30)])
        for number, system in enumerate(("GPT-4", "Aya23", "ONLINE-B")):
            write_lines(f"wmt24/system-outputs/{pair}/{system}.txt", texts(0.2, number))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_in_order_on_the_demos_files(cli, page):
    Path("fresh").mkdir()
    os.chdir("fresh")
    printed, lines, names = "", commands(page), {}
    for line in lines if "cd demo" in lines else ["mtsig --demo demo", "cd demo", *lines]:
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            os.chdir(*arguments)
        elif arguments != ["."]:  # That one opens the app, which its own tests drive.
            outcome = cli(*arguments)
            assert outcome.code == 0, outcome.err
            printed += outcome.out
    for code in blocks("python", page):
        exec(code, names)
    for shown in blocks("text", page) if page.name == "tutorial.md" else ():
        assert " ".join(shown.split()) in " ".join(printed.split())


async def test_the_tutorials_steps_in_the_app_give_its_verdict_and_its_table(cli):
    cli("--demo", "demo")
    os.chdir("demo")
    verdict = blocks("text", ROOT / "docs/tutorial.md")[0].strip()
    app = app_for(*configured((), {}, Path("mtsig.toml"), is_trusted=False))
    async with app.run_test() as pilot:
        user = User(pilot)
        await user.wait()
        await user.press(*["down"] * 5, "enter")
        assert verdict in user.reads
        await user.press("2", "3", "4", "escape", "escape", "t", "e", "enter")
    assert "en-fr" in Path("table.tex").read_text("utf-8")


def test_the_citation_has_this_version():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_the_generated_parts_are_up_to_date():
    for page, text in runpy.run_path(str(ROOT / "scripts/manual.py"))["pages"]().items():
        assert page.read_text("utf-8") == text, "run `make screenshots`"


@pytest.mark.parametrize(("maker", "command"), format_examples())
def test_each_formats_command_runs_on_a_file_of_that_format(cli, maker, command):
    [files] = [files for word, files in FILES_BY_MAKER.items() if maker.startswith(word)]
    for name, sample in files.items():
        if (SAMPLES / sample).is_dir():
            shutil.copytree(SAMPLES / sample, name, dirs_exist_ok=True)
        else:
            write(name, (SAMPLES / sample).read_bytes())
    outcome = cli(*shlex.split(command)[1:])
    assert (outcome.code, bool(outcome.out)) == (0, True), outcome.err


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


@pytest.mark.parametrize("command", ["significance", "table", "compare", "gate", "test"])
def test_help_has_an_example_and_then_the_everyday_flags(cli, command):
    out = cli(command, "--help").out
    parts = [
        f"    mtsig {command}",
        "Everyday flags:",
        "  --ref FILE",
        "Reading files:",
        "  --seed",
    ]
    assert sorted(parts, key=out.index) == parts


def test_the_first_help_fits_two_screens_and_leads_to_the_other_flags(cli):
    out = cli("--help").out
    assert len(out.splitlines()) <= 56
    assert [flag in out for flag in ("--ref", "--export", "--seed")] == [True, True, False]
    assert "mtsig significance --help" in out
