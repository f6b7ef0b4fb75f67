"""Documents are resampled by default, wherever there are enough of them."""

import numpy as np
import pytest

from support.builders import METHODS
from support.tables import JUDGE, STORED, warnings_of, write_scores

DRAWS = ("--n-bootstrap", 499, "--n-trials", 499)
DOCUMENTS = [f"doc{n // 10}" for n in range(120)]
LEVEL = np.full(120, 50.0)
# Whole documents go one way or the other, so 120 entries say no more than 12 would.
CLUMPED = LEVEL + np.repeat([1.3, -0.7] * 6, 10)
RUNS = ("significance", "{system}.json", *STORED, *DRAWS)


def write_runs(doc_ids=DOCUMENTS, **runs):
    for name, values in runs.items():
        write_scores(f"{name}.json", values, doc_ids)


def test_a_star_that_documents_do_not_bear_out_is_not_given(cli):
    write_runs(a=CLUMPED, b=LEVEL)
    assert cli.json(*RUNS, "--resample-by", "entry")["significance"][0]["significant"]
    found = cli.json(*RUNS)
    assert not found["significance"][0]["significant"]
    assert (found["settings"]["resample_by"], found["resampled"]) == ("auto", "doc")
    assert found["warnings"] == []
    assert "120 entries in 12 documents)" in cli(*RUNS).out.splitlines()[0]
    assert cli("gate", "a.json", "b.json", *STORED).code == 0


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_methods_that_match_published_numbers_keep_to_entries(cli, method):
    write_runs(a=CLUMPED, b=LEVEL)
    unit = "entry" if method in ("koehn", "sacrebleu") else "doc"
    found = cli.json(*RUNS, "--method", method)
    told = cli.json(*RUNS, "--method", method, "--resample-by", unit)
    assert (found["resampled"], found["significance"]) == (unit, told["significance"])


@pytest.mark.parametrize(
    ("doc_ids", "unit", "n_documents"),
    [
        ([f"doc{n % 6}" for n in range(120)], "doc", 6),
        ([f"doc{n % 5}" for n in range(120)], "entry", 5),
        ([f"doc{n % 2}" for n in range(120)], "entry", 2),
        (["doc"] * 120, "entry", 1),
        (["", *DOCUMENTS[1:]], "doc", 13),
        ([""] * 59 + DOCUMENTS[59:], "doc", 66),
        ([""] * 60 + DOCUMENTS[60:], "entry", 0),
    ],
)
def test_it_takes_six_documents_and_one_for_most_entries(cli, doc_ids, unit, n_documents):
    write_runs(doc_ids, a=CLUMPED, b=LEVEL)
    found = cli.json(*RUNS)
    assert (found["resampled"], found["n_documents"]) == (unit, n_documents)
    assert "too_few_entries" not in warnings_of(found)
    assert (f"on these {n_documents} documents" in cli(*RUNS).out) == (1 < n_documents < 6)


def test_each_slice_goes_by_its_own_documents(cli):
    # Odd entries are chat, in 12 documents. Even ones are news, in 3.
    doc_ids = [f"news{n % 3}" if n % 2 else f"chat{n // 10}" for n in range(120)]
    write_runs(doc_ids, a=CLUMPED, b=LEVEL)
    slices = cli.json(*RUNS, "--by", "domain")["slices"]["domain"]
    assert {name: part["resampled"] for name, part in slices.items()} == {
        "chat": "doc",
        "news": "entry",
    }


def test_repeats_are_resampled_by_document_too(cli):
    for repeat in range(3):
        write_runs(**{f"a/{repeat}": CLUMPED + repeat / 100, f"b/{repeat}": LEVEL + repeat / 100})
    found = cli.json("{system}/{repeat}.json", *STORED, *DRAWS)
    assert not (found["significance"][0]["significant"] or found["test_details"][JUDGE]["halves"])


def test_a_table_says_which_sets_had_documents(cli):
    write_runs(**{"a/de": CLUMPED, "b/de": LEVEL})
    write_runs([""] * 120, **{"a/fr": CLUMPED, "b/fr": LEVEL})
    arguments = "table", "{system}/{set}.json", *STORED, *DRAWS
    table = cli.json(*arguments)
    assert [part["resampled"] for part in table["test_sets"].values()] == ["doc", "entry"]
    assert "documents resampled on de)" in cli(*arguments).out
    assert all(warning["minor"] for warning in table["warnings"])
