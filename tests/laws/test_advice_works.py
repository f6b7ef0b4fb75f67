"""Law 3. Following a message's advice gives the right answer, or a different and true cause."""

import json
import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from mtsig_tui.options.chosen import DECLARED
from mtsig_tui.options.kinds import Switch
from support.builders import SAMPLES, write_lines
from support.option_cases import CASES, prepare
from support.study import QUICK, SHAPES, grouped, run_rows, true_chrf, write_study
from support.writers import WRITERS

ROWS = {system: run_rows(system) for system in ("base", "ours")}
TRUTH = [true_chrf(rows) for rows in ROWS.values()]
# What the user would put where a message leaves a flag's value open.
VALUES = {
    "ref": [["refs/de.txt"]],
    "source": [["sources/de.txt"]],
    "docs": [["docs/de.txt"]],
    "system": [["base,ours"]],
    "set": [["de"]],
    "rows": [["data.items"]],
}
_WORD = r"(?:'[^']*'|[^\s;']*[^\s;',.])"


def advice_in(message, arguments):
    """Each command that a message leads to: its whole commands, or else one for each flag."""
    if whole := re.findall(r"^ +mtsig (.+)$", message, re.MULTILINE):
        return list(map(shlex.split, whole))
    paths = [word for word in arguments if "/" in word][:1]
    found = [[other, *paths] for other in re.findall(r"`mtsig (test|table)`", message)]
    for flag, value in re.findall(rf"--([a-z-]+)(?= ({_WORD})|)", message):
        if f"--{flag}" in arguments or flag not in DECLARED:
            continue
        if isinstance(DECLARED[flag].kind, Switch):
            found += [] if flag in ("as-is", "plain-text") else [[*arguments, f"--{flag}"]]
        elif re.search(r"[=,'].", value) and not value.partition("=")[2].isupper():
            found.append([*arguments, f"--{flag}", *shlex.split(value)])
        else:
            found += ([*arguments, f"--{flag}", *v] for v in VALUES.get(flag, ()))
    return found


def follow(cli, arguments, check, depth=3):
    """Follow every piece of advice, and `check` each answer that one leads to."""
    arguments = list(map(str, arguments))
    first = cli(*arguments)
    if first.code != 2:
        check(arguments)
    is_doubtful = (first.code == 2 and "Usage:" not in first.err) or "No verdict" in first.out
    for advised in advice_in(first.err, arguments) if depth and is_doubtful else ():
        then = cli(*advised)
        assert (then.out, then.err) != (first.out, first.err), (advised, first.err)
        if advised[0] == arguments[0]:
            follow(cli, advised, check, depth - 1)
        else:
            assert then.code == 0, (advised, then.err)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("flag", CASES)
def test_advice_on_an_option_leads_somewhere(cli, flag, shape):
    case = CASES[flag]
    prepare(case, shape)
    arguments = [*SHAPES[shape], *QUICK, *case.context(shape), *case.words(shape)]
    follow(cli, arguments, check=lambda _: None, depth=1)


@pytest.mark.parametrize("run", ["out/ours/{set}.jsonl", "out/ours/de.jsonl", "out/ours"])
@pytest.mark.parametrize("command", ["table", "significance"])
def test_advice_on_a_single_system_leads_somewhere(cli, command, run):
    write_study()
    follow(cli, [command, run, *QUICK], check=lambda _: None)


def outputs(rows):
    return [row["output"] for row in rows]


def n_best(rows):
    weak = outputs(run_rows("weak"))
    return [text for n, best in enumerate(outputs(rows)) for text in (best, weak[n], best[:-3])]


def documents(rows):
    return [" ".join(outputs(part)) for part in grouped(rows, "doc_id").values()]


TROUBLED_TEXT = {
    "a bare n-best list": n_best,
    "whole documents": documents,
    "end tokens": lambda rows: [f"{text}</s>" for text in outputs(rows)],
    "reasoning": lambda rows: [f"<think>Let me see.\n\nWell.</think>{x}" for x in outputs(rows)],
    "every line twice": lambda rows: [text for text in outputs(rows) for _ in range(2)],
    "the file twice": lambda rows: outputs(rows) * 2,
    "ids and tabs": lambda rows: [f"{row['id']}\t{row['output']}" for row in rows],
    "sources and tabs": lambda rows: [f"{row['source']}\t{row['output']}" for row in rows],
}


def checker(cli, truth, tolerance=0.01):
    answers = []

    def check(arguments):
        document = json.loads(cli(*arguments, "--export", "-").out)
        if document["significance"]:
            scores = [system["corpus_chrf"] for system in document["scores"].values()]
            assert scores == pytest.approx(truth, abs=tolerance), arguments
            answers.append(arguments)

    return check, answers


@pytest.mark.parametrize("trouble", TROUBLED_TEXT)
def test_advice_on_text_never_leads_to_a_wrong_answer(cli, trouble):
    write_study()
    write_lines("base.txt", outputs(ROWS["base"]))
    write_lines("ours.txt", TROUBLED_TEXT[trouble](ROWS["ours"]))
    check, _ = checker(cli, TRUTH, tolerance=1)  # Cutting documents anew moves a score a little.
    follow(cli, ["significance", "base.txt", "ours.txt", *QUICK], check)


@pytest.mark.parametrize("name", [name for name in WRITERS if WRITERS[name].has_text])
def test_advice_on_any_format_leads_to_the_answer(cli, name):
    write_study()
    pattern, *_ = WRITERS[name].arguments({(system, 1): rows for system, rows in ROWS.items()})
    check, answers = checker(cli, TRUTH)
    follow(cli, ["significance", pattern, "-m", "chrf++", *QUICK], check)
    assert answers


@dataclass(frozen=True)
class Published:
    files: str
    truth: list[float] = field(default_factory=lambda: [86.98, 74.72])


PUBLISHED = [
    ("reference-named-by-language", Published("a.csv b.csv")),
    ("reference-named-by-language", Published("wide.csv")),
    ("column-blocks", Published("sheet.csv")),
    ("automl-tsv", Published("a.tsv b.tsv", [82.56, 65.78])),
]


@pytest.mark.parametrize(("folder", "case"), PUBLISHED)
def test_a_refused_file_gets_a_whole_command_that_works(cli, folder, case):
    shutil.copytree(SAMPLES.with_name("cases") / folder, Path(), dirs_exist_ok=True)
    check, answers = checker(cli, case.truth)
    follow(cli, ["significance", *case.files.split()], check, depth=1)
    assert answers
