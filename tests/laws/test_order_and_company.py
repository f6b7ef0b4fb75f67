"""Law 4. Order, names and company leave a pair's numbers alone, and a page says only what is so."""

import random
import re
from itertools import permutations
from pathlib import Path

import pytest

from mtsig_tui.metrics.registry import BUILT_IN, described
from support.study import (
    QUICK,
    SHAPES,
    named,
    numbers,
    run_rows,
    the_same,
    write_rows,
    write_study,
    write_test_set,
)
from support.writers import WRITERS

METRICS = [name for name in BUILT_IN if not described(name).downloads] + ["quality"]
KEYS = ("system_a_score", "system_b_score", "delta", "ci_lower", "ci_upper", "p_value")
PAIR = ["significance", *named("base", "ours")]


def pair_in(document, a="base", b="ours"):
    """The numbers of `a` − `b`, wherever the document keeps them."""
    document = document.get("test_sets", {"de": document})["de"]
    tests = document["significance"]
    ids = [run["run_id"] for run in document["runs"]]
    is_swapped = ids.index(a) > ids.index(b)
    if isinstance(tests, dict):
        tests = tests[f"({b}, {a})" if is_swapped else f"({a}, {b})"]
    found = []
    for test in tests:
        one, other, delta, lower, upper, p_value = map(test.get, KEYS)
        swapped = [other, one, -delta, -upper, -lower, p_value]
        found += swapped if is_swapped else [one, other, delta, lower, upper, p_value]
    assert found
    return found


@pytest.mark.parametrize("method", ["auto", "bootstrap", "sacrebleu", "koehn", "ar"])
def test_other_systems_sets_and_orders_change_nothing(cli, method):
    write_study()
    flags = [*QUICK, "--method", method, "--n-trials", 199, "--lower-is-better", "quality"]
    flags += [word for name in METRICS for word in ("-m", name)]
    alone = the_same(pair_in(cli.json(*PAIR, *flags)))
    for systems in [("ours", "base"), *permutations(["base", "ours", "weak"])]:
        assert pair_in(cli.json("significance", *named(*systems), *flags)) == alone
    assert pair_in(cli.json("table", "out/{system}/{set}.jsonl", *flags)) == alone
    renamed = ["z=out/base/de.jsonl", "a=out/ours/de.jsonl"]
    assert pair_in(cli.json("significance", *renamed, *flags), "z", "a") == alone


KEYED = [
    name
    for name, writer in WRITERS.items()
    if writer.talk and not writer.flags and name != "comet-score's JSON"
]


@pytest.mark.parametrize("name", KEYED)
def test_rows_with_ids_may_come_in_any_order(cli, name):
    write_test_set()
    writer = WRITERS[name]
    runs = {(system, 1): run_rows(system) for system in ("base", "ours")}
    before = numbers(cli.json(*writer.arguments(runs), *writer.metrics, *QUICK))
    shuffled = {key: random.Random(key[0]).sample(rows, len(rows)) for key, rows in runs.items()}
    assert numbers(cli.json(*writer.arguments(shuffled), *writer.metrics, *QUICK)) == the_same(
        before
    )


@pytest.mark.parametrize("command", ["significance", "table"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_system_with_few_entries_cuts_nobody_down(cli, command, place):
    write_study()
    write_rows("out/weak/de.jsonl", run_rows("weak")[:6])
    systems = ["base", "ours"]
    systems.insert(place, "weak")
    runs = [f"{name}=out/{name}/{{set}}.jsonl" for name in systems]
    flags = ("-m", "chrf++", *QUICK)
    found = cli.json(command, *(runs if command == "table" else named(*systems)), *flags)
    assert pair_in(found) == the_same(pair_in(cli.json(*PAIR, *flags)))
    assert found.get("baseline", "base") == "base"


@pytest.mark.parametrize("id_field", ["id", "segmentId", "seg_id", "item"])
@pytest.mark.parametrize("kind", ["scores", "winners"])
def test_a_rating_that_is_given_twice_narrows_no_interval(cli, kind, id_field):
    pairs = list(zip(run_rows("base"), run_rows("ours"), strict=True))
    flags = list(QUICK)
    if kind == "scores":
        ratings = [
            {id_field: row["id"], "system": system, "esa": row["quality"]}
            for pair in pairs
            for system, row in zip(("base", "ours"), pair, strict=True)
        ]
    else:
        flags += ["--column", "winner=best"]
        ratings = [
            {id_field: a["id"], "best": "base" if a["quality"] > b["quality"] else "ours"}
            for a, b in pairs
        ]
    once = numbers(cli.json(write_rows("once.jsonl", ratings), *flags))
    twice = [{**row, "judge": judge} for judge in ("j1", "j2") for row in ratings]
    assert numbers(cli.json(write_rows("twice.jsonl", twice), *flags)) == the_same(once)


def test_a_tables_warning_says_which_test_set_it_is_about(cli):
    for name, sign in (("de", -1), ("fr", 1)):
        for system, bonus in (("base", 0), ("weak", 3 * sign)):
            rows = [
                {**r, "esa": 50 + r["id"] % 7 - 2 * bonus - (bonus > 0) * 9}
                for r in run_rows(system, name)
            ]
            write_rows(f"out/{system}/{name}.jsonl", rows)
    table = cli.json("table", "out/{system}/{set}.jsonl", *QUICK)
    assert not any(w["code"] == "metrics_disagree" for w in table["test_sets"]["fr"]["warnings"])
    [warning] = [w["message"] for w in table["warnings"] if w["code"] == "metrics_disagree"]
    assert re.search(r"\bde\b", warning)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("unrated", ["", "ours"])
def test_a_caption_speaks_of_bold_only_if_each_best_score_is_there(cli, shape, unrated):
    write_study(lambda rows: [{**row, "esa": row["quality"]} for row in rows])
    for name in ("de", "fr") if unrated else ():
        write_rows(f"out/{unrated}/{name}.jsonl", run_rows(unrated, name))
    flags = ["-m", "chrf++", "-m", "esa", "--layout", "one", "--export", "paper.md"]
    if cli(*SHAPES[shape], *QUICK, *flags).code == 2:
        return
    table, caption, _ = Path("paper.md").read_text().split("\n\n")
    lines = table.splitlines()
    columns = list(zip(*(line.strip("|").split("|") for line in lines), strict=True))
    chrf = [column[2:] for column in columns if "chrF++" in column[0]]
    assert all(any("**" in cell for cell in column) for column in chrf) == ("bold" in caption)
