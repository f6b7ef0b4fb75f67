"""Law 1. The same data give the same answer, in any format and through any front end."""

import json
from pathlib import Path

import pytest

import mtsig_tui
from mtsig_tui.cli.interactive import app_for
from mtsig_tui.export.json_writer import to_document
from mtsig_tui.io.registry import FORMATS, Files, format_of
from mtsig_tui.options.chosen import DECLARED
from mtsig_tui.options.kinds import Switch
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.with_file import configured
from mtsig_tui.records import replace
from support.app_user import User
from support.builders import write, write_lines
from support.option_cases import CASES, prepare
from support.study import (
    QUICK,
    SHAPES,
    numbers,
    run_rows,
    the_same,
    write_rows,
    write_study,
    write_test_set,
)
from support.writers import NO_RUNS, WRITERS

SYSTEMS = ("base", "ours")


def runs_of(*seeds):
    write_test_set()
    return {(system, seed): run_rows(system, seed=seed) for system in SYSTEMS for seed in seeds}


def gaps_in(document):
    """Whether or not the metric has a p-value."""
    keys = ("system_a_score", "system_b_score", "ci_lower", "ci_upper")
    tests = [*document["significance"], *document.get("untested", ())]
    return [document["n_entries"], *(test[key] for test in tests for key in keys)]


def expected(cli, writer, runs, *flags):
    """What one long table of the same rows gives."""
    rows = [
        {**row, "system": system, "seed": seed}
        for (system, seed), its_rows in runs.items()
        for row in its_rows
    ]
    metrics = ["-m", "chrf++"] * writer.has_text + ["-m", "quality"] * bool(writer.score)
    return gaps_in(cli.json(write_rows("all.jsonl", rows), *metrics, *QUICK, *flags))


def test_every_format_has_a_writer():
    assert sorted([*WRITERS, *NO_RUNS]) == sorted({each.name for each in FORMATS})


@pytest.mark.parametrize("name", WRITERS)
def test_a_writer_writes_its_format(name):
    pattern, *flags = WRITERS[name].arguments(runs_of(1))
    given = dict(zip(flags[::2], flags[1::2], strict=True))
    options = ReadOptions(references=given.get("--ref"), rows=given.get("--rows"))
    assert format_of(Files().content(Path(pattern.format(system="base")), options)).name == name


@pytest.mark.parametrize("seeds", [[1], [1, 2, 3]], ids=["one run", "repeats"])
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_numbers(cli, name, seeds):
    writer, runs = WRITERS[name], runs_of(*seeds)
    found = cli.json("significance", *writer.arguments(runs), *writer.metrics, *QUICK)
    assert gaps_in(found) == the_same(expected(cli, writer, runs))


@pytest.mark.parametrize("literal", ["`7`", "'7'", "`7.0`"])
@pytest.mark.parametrize("name", ["JSON", "a table", "an Excel workbook", "Parquet"])
def test_a_filter_keeps_the_same_rows_whatever_a_cells_type(cli, name, literal):
    writer, runs = WRITERS[name], runs_of(1)
    arguments = ("significance", *writer.arguments(runs), *writer.metrics, *QUICK)
    for comparison, n_kept in (("!=", 59), (">", 53)):
        found = cli.json(*arguments, "--rows", f"[?id {comparison} {literal}]")
        assert found["n_entries"] == n_kept


@pytest.mark.parametrize("name", [name for name, writer in WRITERS.items() if writer.talk])
def test_a_function_gets_each_systems_own_field(cli, name):
    writer, runs = WRITERS[name], runs_of(1)
    if not writer.has_text or "." in writer.talk:
        pytest.skip("a function needs text, and fields that are Python names")
    runs["ours", 1] = [{**row, "talk": "yes"} for row in runs["ours", 1]]
    write("own.py", "def agrees(output, talk): return talk == 'yes'")
    found = cli.json(*writer.arguments(runs), "-m", "python:own.py:agrees", *QUICK)
    assert [scores["agrees"] for scores in found["scores"].values()] == [0, 1]


def without_origins(document):
    """Every number, less what says where and how the runs were found."""
    if isinstance(document, list):
        return list(map(without_origins, document))
    if not isinstance(document, dict):
        return document
    left_out = ("runs", "settings", "warnings", "notes", "baseline_is_named")
    return {key: without_origins(value) for key, value in document.items() if key not in left_out}


DECIDING = [
    flag
    for flag in CASES
    if DECLARED[flag].topic.name not in ("STYLING", "EXPORTING", "GATING")
    and flag not in ("language-pair", "save-scores")  # One needs a download, one writes a file.
]


def asked(flag):
    """The runs, and the flags that go with them, of a shape that takes this flag."""
    case = CASES[flag]
    shape = "table" if flag in ("set", "group") else "pair"
    prepare(case, shape)
    words = [*case.context(shape), *case.words(shape)]
    return SHAPES[shape][1:], [*QUICK, *words]


def as_settings(runs, words):
    settings = {"runs": runs}
    words = iter(words)
    for word in words:
        declared = DECLARED[word.removeprefix("--")]
        if isinstance(declared.kind, Switch):
            settings[declared.flag] = True
        elif declared.kind.repeats:
            settings.setdefault(declared.flag, []).append(next(words))
        else:
            settings[declared.flag] = next(words)
    return settings


def write_settings(settings):
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    return write_lines("mtsig.toml", lines)


def as_keywords(settings):
    keywords = {}
    for flag, given in settings.items():
        declared = DECLARED[flag]
        is_switch = isinstance(declared.kind, Switch)
        keywords[declared.keyword] = (
            not declared.default if is_switch else declared.from_text(given)
        )
    return keywords


@pytest.mark.parametrize("flag", DECIDING)
def test_a_flag_a_keyword_and_a_setting_give_the_same_result(cli, flag):
    runs, words = asked(flag)
    found = without_origins(cli.json("significance", *runs, *words))
    settings = as_settings(runs, words)
    assert without_origins(cli.json("--config", write_settings(settings))) == found
    document = mtsig_tui.compare_reports(settings.pop("runs"), **as_keywords(settings))
    assert without_origins(document) == found


@pytest.mark.parametrize("flag", DECIDING)
async def test_the_app_gives_the_same_result_and_again_from_recent(cli, flag):
    runs, words = asked(flag)
    found = without_origins(cli.json("significance", *runs, *words))
    settings = write_settings(as_settings(runs, words))
    paths, options = configured((), {}, settings, is_trusted=True)
    app = app_for(paths, replace(options, config=None))
    async with app.run_test() as pilot:
        user = User(pilot)
        await user.wait()
        assert without_origins(to_document(app.screen.result)) == found
        await user.press("escape", "G", "enter")
        assert without_origins(to_document(app.screen.result)) == found


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("flag", ["by", "why", "top", "cost", "detect", "sample", "average-by"])
def test_a_saved_result_is_the_same_result(cli, shape, flag):
    write_study()
    first = cli(*SHAPES[shape], *QUICK, *CASES[flag].words(shape), "--export", "saved.json")
    if first.code == 2:
        return  # Law 2 checks that refusal.
    assert cli("saved.json").out == first.out
    assert cli.json("saved.json") == json.loads(Path("saved.json").read_text())


def test_lists_in_python_give_the_numbers_of_the_files(cli):
    write_study()
    runs = {system: run_rows(system) for system in SYSTEMS}
    result = mtsig_tui.compare(
        {system: [row["output"] for row in rows] for system, rows in runs.items()},
        [row["reference"] for row in runs["base"]],
        documents=[row["doc_id"] for row in runs["base"]],
        n_bootstrap=199,
    )
    found = cli.json(*SHAPES["pair"], *QUICK)
    assert numbers(result.to_dict()) == numbers(found, result.scores)
