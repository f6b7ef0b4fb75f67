"""Running text without document ids is resampled in passages."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

import mtsig_tui
from mtsig_tui.stats.units import passages, suits_passages
from support.builders import column, entries, write_lines, write_table

QUICK = {"n_bootstrap": 199, "metrics": ["chrf++"]}


def running_text(count=300):
    """Each line shares a rare word with the next one."""
    lines = column(entries(0, count=count), "expected")
    return [f"{line} name{n} name{n + 1}" for n, line in enumerate(lines)]


def noisy(lines, noise, seed):
    chance = random.Random(seed)
    return [" ".join(w for w in line.split() if chance.random() > noise) for line in lines]


def pair_on(references):
    return {"a": noisy(references, 0.2, 1), "b": noisy(references, 0.22, 2)}


@pytest.mark.parametrize(
    ("size", "count"), [(100, 10), (329, 10), (330, 11), (900, 30), (5000, 30)]
)
def test_passages_are_runs_of_neighbours_with_equal_amounts_of_text(size, count):
    texts = ["x" * random.Random(n).randint(1, 80) for n in range(size)]
    numbers = passages(texts)
    amounts = np.bincount(numbers, [len(text) for text in texts])
    assert len(amounts) == count
    assert (np.diff(numbers) >= 0).all()
    assert np.abs(amounts - amounts.mean()).max() <= 80


@pytest.mark.parametrize("place", [0, 50, 99])
def test_one_huge_entry_leaves_no_passage_empty(place):
    texts = ["x" * 100_000 if n == place else "x" for n in range(100)]
    assert sorted(set(passages(texts))) == list(range(10))


def test_only_running_text_of_100_lines_suits_passages():
    lines = running_text()
    assert [suits_passages(lines[:size]) for size in (99, 100)] == [False, True]
    assert not suits_passages(random.Random(0).sample(lines, len(lines)))
    assert suits_passages([""] * 100)


def test_text_without_spaces_is_told_by_pairs_of_characters():
    def name(number):
        return chr(0x4E00 + number) + chr(0x6000 + number)

    lines = [f"{name(n)}和{name(n + 1)}来了" for n in range(200)]
    assert suits_passages(lines)
    assert not suits_passages(random.Random(0).sample(lines, len(lines)))


def test_passages_give_the_numbers_of_those_documents():
    references = running_text()
    found = mtsig_tui.compare(pair_on(references), references, **QUICK)
    documents = passages(references).tolist()
    named = mtsig_tui.compare(pair_on(references), references, documents=documents, **QUICK)
    assert (found.to_dict()["resampled"], named.to_dict()["resampled"]) == ("passage", "doc")
    assert found.test("a", "b") == named.test("a", "b")
    assert "300 entries in 10 passages" in repr(found)
    assert "A passage is" in found.to_markdown()


def test_shuffled_lines_keep_the_numbers_of_entries_unless_passages_are_forced():
    references = random.Random(0).sample(running_text(), 300)
    auto, entry, forced = (
        mtsig_tui.compare(pair_on(references), references, resample_by=unit, **QUICK)
        for unit in ("auto", "entry", "passage")
    )
    assert auto.test("a", "b") == entry.test("a", "b") != forced.test("a", "b")


def test_the_outputs_never_decide_what_is_running_text():
    references = column(entries(0, count=300), "expected")
    outputs = {"a": running_text(), "b": noisy(running_text(), 0.1, 1)}
    assert mtsig_tui.compare(outputs, references, **QUICK).to_dict()["resampled"] == "entry"


def test_a_gap_in_a_few_stretches_of_bare_scores_earns_no_star():
    scores = {"a": np.repeat([1.5, -0.5] * 5, 30), "b": np.zeros(300)}
    assert not mtsig_tui.compare(scores).test("a", "b").significant
    assert mtsig_tui.compare(scores, resample_by="entry").test("a", "b").significant


def test_ids_are_read_in_their_natural_order(cli):
    values = np.repeat([1.5, -0.5] * 5, 30)
    for prefix in ("", "seg"):
        for name, scores in (("a", values), ("b", 0 * values)):
            rows = [(f"{prefix}{n}", score) for n, score in enumerate(scores)]
            write_table(f"{prefix}{name}.csv", "id score", rows)
    assert (
        cli.json("a.csv", "b.csv")["significance"]
        == cli.json("sega.csv", "segb.csv")["significance"]
    )


def test_a_score_on_a_few_entries_is_resampled_by_entry():
    references = running_text()
    ratings = {
        name: [n % 7 + gain if n < 40 else None for n in range(300)]
        for name, gain in (("a", 1), ("b", 0))
    }
    found = mtsig_tui.compare(pair_on(references), references, scores={"esa": ratings}).to_dict()
    assert (found["scored_units"]["esa"], found["scored_units"]["corpus_chrf"]) == (40, 10)


def test_each_slice_chooses_its_own_unit():
    references = running_text()
    labels = ["long"] * 240 + ["short"] * 60
    found = mtsig_tui.compare(pair_on(references), references, by={"part": labels}, **QUICK)
    slices = found.to_dict()["slices"]["part"]
    assert [slices[name]["resampled"] for name in ("long", "short")] == ["passage", "entry"]


def test_the_harness_functions_take_passages_only_when_asked():
    references = running_text()
    a, b = (
        [{"expected": x, "predicted": y} for x, y in zip(references, outputs, strict=True)]
        for outputs in pair_on(references).values()
    )
    auto, entry, forced = (
        mtsig_tui.paired_bootstrap(a, b, mtsig_tui.corpus_chrf, 199, resample_by=unit)
        for unit in ("auto", "entry", "passage")
    )
    engine = mtsig_tui.compare(pair_on(references), references, **QUICK).test("a", "b")
    assert auto == entry
    assert (forced.p_value, forced.ci_lower) == pytest.approx((engine.p_value, engine.ci_lower))


@pytest.mark.parametrize(
    "heading", ["doc_id", "document_id", "Doc ID", "DOCUMENT-ID", "docId", "doc"]
)
def test_a_document_column_is_known_however_it_is_spelt(cli, heading):
    for name, noise in (("a", 0.2), ("b", 0.3)):
        rows = entries(noise, name, in_documents=True)
        lines = [f"{row['doc_id']}\t{row['expected']}\t{row['predicted']}" for row in rows]
        write_lines(f"{name}.tsv", [f"{heading}\tReference\tOutput", *lines])
    found = cli.json("a.tsv", "b.tsv")
    assert (found["resampled"], found["n_documents"]) == ("doc", 15)


def test_a_field_that_the_user_names_is_known_however_it_is_spelt(cli):
    for name, noise in (("a", 0.2), ("b", 0.3)):
        rows = [
            {**row, "Talk Name": row["id"] // 8, "text-type": row["id"] % 2 * "x"}
            for row in entries(noise)
        ]
        write_lines(f"{name}.jsonl", map(json.dumps, rows))
    found = cli.json("a.jsonl", "b.jsonl", "--column", "document=talk_name", "--by", "Text Type")
    assert (found["n_documents"], list(found["slices"])) == (8, ["text-type"])


def test_a_saved_comparison_keeps_its_unit(cli):
    references = running_text()
    for name, lines in {"ref": references, **pair_on(references)}.items():
        write_lines(f"{name}.txt", lines)
    saved = cli.json("a.txt", "b.txt", "--ref", "ref.txt", "--resample-by", "entry")
    saved["settings"]["resample_by"] = "auto"  # As the release before passages saved it.
    Path("old.json").write_text(json.dumps(saved))
    opened = cli.json("old.json")
    assert (opened["resampled"], opened["significance"]) == ("entry", saved["significance"])


def test_no_report_of_the_harness_is_taken_for_running_text(data):
    for path in (data / "harness").glob("*_report.json"):
        assert mtsig_tui.compare_reports([path, path], n_bootstrap=99)["resampled"] == "entry"


def test_entries_from_all_over_a_corpus_are_no_running_text(cli):
    for name in "ab":
        write_table(
            f"{name}.csv", "id score", [(f"c_{n * 900}", n % 7 + ord(name)) for n in range(200)]
        )
    assert cli.json("a.csv", "b.csv")["resampled"] == "entry"
