"""Law 2. For every shape and format, an option changes the result or is refused by name."""

from pathlib import Path

import pytest

from mtsig_tui.options.chosen import DECLARED
from support.option_cases import CASES, prepare
from support.study import QUICK, SHAPES, run_rows, the_same, write_test_set
from support.writers import WRITERS

EVERY_SHAPE = tuple(SHAPES)
_NO_MODEL = "It is for a trained model or an LLM, and tests/judge and tests/models try it."
# The options that may change nothing, the shapes in which they may, and why.
EXCEPTIONS = {
    **dict.fromkeys(
        [
            *("python", "device", "batch-size", "source-lang", "target-lang", "yes"),
            *("llm-url", "llm-id", "llm-reference", "llm-prompt", "llm-concurrency"),
        ],
        (EVERY_SHAPE, _NO_MODEL),
    ),
    "no-cache": (EVERY_SHAPE, "A cache must never change a result."),
    "test-set": (EVERY_SHAPE, "It downloads, so test_many_languages.py tries it on a local set."),
    "on": (EVERY_SHAPE, "Its two rules agree on one test set. test_table_gate.py has several."),
    "significance": (EVERY_SHAPE, "Each command has a flag of its own for it."),
    "human": (["gate"], "The gate needs each score's direction, and judges them all alike."),
    "sort": (["one run"], "One system has no order."),
    "transpose": (["one run"], "One system's test sets are down the side already."),
}
EXPORTS = {
    "figure": ["svg"],
    "higher-is-better": ["csv"],
    **dict.fromkeys(["sort", "layout", "caption", "label"], ("md", "tex")),
}


def outcome_of(cli, flag, *arguments):
    """The exit code, stderr, and all that the command gave."""
    before = set(Path().iterdir())
    exports = (word for suffix in EXPORTS.get(flag, ()) for word in ("--export", f"new.{suffix}"))
    found = cli(*arguments, *exports)
    written = {path: path.read_bytes() for path in set(Path().iterdir()) - before}
    for path in written:
        path.unlink()
    return found.code, found.err, (found.code, found.out, found.err, written)


def test_every_option_has_a_case_or_a_reason():
    excused = {flag for flag, (shapes, _) in EXCEPTIONS.items() if shapes == EVERY_SHAPE}
    assert sorted([*CASES, *excused]) == sorted(DECLARED)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("flag", CASES)
def test_an_option_changes_the_result_or_is_refused_by_name(cli, flag, shape):
    if shape in EXCEPTIONS.get(flag, [()])[0]:
        return
    case = CASES[flag]
    prepare(case, shape)
    command = (*SHAPES[shape], *QUICK, *case.context(shape))
    code, said, after = outcome_of(cli, flag, *command, *case.words(shape))
    if code == 2:
        assert any(f"--{name}" in said for name in (flag, *(w[2:] for w in case.needs[:1]))), said
    else:
        assert after != outcome_of(cli, flag, *command)[2]


# What each shape has the pair or the ranking for, and so must answer.
ANSWERED = {
    "cost": set(SHAPES) - {"gate"},
    "detect": set(SHAPES) - {"gate", "one run"},
    "why": {"pair", "table", "repeats"},
    "top": {"pair", "table", "repeats"},
}


@pytest.mark.parametrize("baseline", [False, True])
@pytest.mark.parametrize(("flag", "shape"), [(f, s) for f in ANSWERED for s in sorted(ANSWERED[f])])
def test_a_further_question_is_answered_wherever_it_can_be(cli, flag, shape, baseline):
    prepare(CASES[flag], shape)
    command = [*SHAPES[shape], *QUICK]
    if baseline and shape != "one run":
        command += CASES["baseline"].words(shape)
    found = cli(*command, *CASES[flag].words(shape))
    assert found.code == 0, found.err
    assert found.out != cli(*command).out


def scores_or_refusal(cli, name, *flags):
    """The size, the documents and the scores of a pair in this format, or else the error."""
    write_test_set()
    writer = WRITERS[name]
    runs = {(system, 1): run_rows(system) for system in ("base", "ours")}
    arguments = writer.arguments(runs)
    if "document" in "".join(flags) and "--docs" in arguments:
        arguments = arguments[:-2]
    command = ("significance", *arguments, *writer.metrics, *QUICK, *flags)
    found = cli(*command)
    if found.code:
        return found.err
    document = cli.json(*command)
    scores = [score for system in document["scores"].values() for score in system.values()]
    return [document["n_entries"], document["n_documents"], *scores]


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_takes_a_column_or_refuses_it(cli, name):
    found = scores_or_refusal(cli, name, "--column", f"document={WRITERS[name].talk or 'talk'}")
    if WRITERS[name].talk:
        assert found[:2] == [60, 12]
    else:
        assert "--column" in found


@pytest.mark.parametrize("role", ["output", "reference", "id", "document", "score", "system"])
@pytest.mark.parametrize("name", WRITERS)
def test_no_format_passes_over_a_column_that_it_lacks(cli, name, role):
    assert "--column" in scores_or_refusal(cli, name, "--column", f"{role}=nothing")


@pytest.mark.parametrize("name", [name for name in WRITERS if "--rows" not in WRITERS[name].flags])
def test_every_format_takes_a_filter_or_refuses_it(cli, name):
    assert "--rows" in scores_or_refusal(cli, name, "--rows", "[?nothing!='t00']")
    if talk := WRITERS[name].talk:
        assert scores_or_refusal(cli, name, "--rows", f"[?{talk}!='t00']")[0] == 55


@pytest.mark.parametrize("name", [name for name, writer in WRITERS.items() if writer.score])
def test_every_format_with_scores_takes_a_mark_of_failure(cli, name):
    pairs = zip(run_rows("base"), run_rows("ours"), strict=True)
    kept = [b["quality"] for a, b in pairs if 5 not in (a["quality"], b["quality"])]
    assert scores_or_refusal(cli, name, "--missing", "5")[-1] == the_same(sum(kept) / len(kept))
