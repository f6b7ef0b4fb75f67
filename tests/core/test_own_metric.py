"""The user's own metric, from Python."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from mtsig_tui import InputError, Segment, compare, compare_table, gate, load, paired_bootstrap
from support.builders import column, entries, write_lines

GOOD, POOR = entries(0.1, seed=1), entries(0.3, seed=2)
SYSTEMS = {"good": column(GOOD, "predicted"), "poor": column(POOR, "predicted")}
REFERENCES, SOURCES = column(GOOD, "expected"), column(GOOD, "source")
GLOSSARY = ("Fluss", "Nebel", "Dorf", "Boote")


def term_recall(output, reference):
    wanted = [term for term in GLOSSARY if term in reference]
    return sum(term in output for term in wanted), len(wanted)


def length(output):
    return len(output)


def recall_of(rows):
    hits, total = np.sum([term_recall(row["predicted"], row["expected"]) for row in rows], axis=0)
    return hits / total


@pytest.mark.parametrize("method", ["bootstrap", "koehn", "sacrebleu"])
def test_hits_and_totals_give_the_numbers_of_paired_bootstrap(method):
    ours = compare(SYSTEMS, REFERENCES, metrics=[term_recall], method=method).test("good", "poor")
    assert ours == paired_bootstrap(GOOD, POOR, recall_of, metric_name="term_recall", method=method)


def test_a_number_is_tested_like_the_same_scores_in_a_list():
    by_function = compare(SYSTEMS, metrics=length).test("good", "poor")
    lists = {name: [float(len(text)) for text in texts] for name, texts in SYSTEMS.items()}
    by_list = compare(lists).test("good", "poor")
    assert vars(by_function) == vars(by_list) | {"metric_name": "length"}


def test_none_leaves_an_entry_out_for_every_system():
    def some(output, source):
        return None if output == SYSTEMS["good"][0] or source == SOURCES[1] else len(output)

    expected = {name: np.mean(list(map(len, texts[2:]))) for name, texts in SYSTEMS.items()}
    systems = {**SYSTEMS, "poor": ["another", *SYSTEMS["poor"][1:]]}
    assert compare(systems, sources=SOURCES, metrics=[some]).scores["some"] == pytest.approx(
        expected
    )


def test_a_blank_output_is_scored_as_the_empty_text():
    scores = compare({"a": [" ", "xx"] * 9, "b": ["x", "x"] * 9}, metrics=[length]).scores
    assert scores == {"length": {"a": 1.0, "b": 1.0}}


def test_it_works_with_rankings_slices_top_repeats_tables_and_exports():
    three = {**SYSTEMS, "seeds": [column(entries(0.2, seed), "predicted") for seed in (3, 4, 5)]}
    ranked = compare(three, REFERENCES, metrics=[term_recall, "bleu"], by=column(GOOD, "domain"))
    assert [row["system"] for row in ranked.ranking] == sorted(
        three, key=ranked.scores["term_recall"].get
    )[::-1]
    news = ranked.to_dict()["slices"]["group"]["news"]["scores"]["good"]["term_recall"]
    assert news == pytest.approx(recall_of([row for row in GOOD if row["domain"] == "news"]))
    top = compare(SYSTEMS, REFERENCES, metrics=[term_recall], top=2, why=True)
    assert top.to_dict()["top_entries"]
    one = {"systems": SYSTEMS, "references": REFERENCES}
    table = compare_table({"de": one, "fr": one}, metrics=[term_recall])
    assert table.scores["term_recall"]["good"] == pytest.approx(recall_of(GOOD))
    assert table.test_sets["de"].test("good", "poor") == top.test("good", "poor")
    for result in (ranked, top, table):
        result.export("out.json")
        assert load("out.json").scores == result.scores
        assert "term\\_recall" in result.to_latex()
        assert "term_recall" in result.to_markdown() + result._repr_html_()


def test_an_error_names_the_function_the_system_and_the_entry_and_keeps_its_cause():
    def fussy(output):
        return 1 / (output != SYSTEMS["poor"][6])

    with pytest.raises(
        InputError, match="fussy, on entry 7 of poor, raised ZeroDivision"
    ) as caught:
        compare(SYSTEMS, metrics=[fussy])
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("value", ["0.5", float("inf"), (1, 2, 3), (1, -1), {"f": 1}])
def test_anything_else_that_it_returns_is_refused(value):
    with pytest.raises(InputError, match="lambda, on entry 1 of good, returned"):
        compare(SYSTEMS, metrics=[lambda output: value])


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (lambda hyp: 1, "has the parameter 'hyp'"),
        (term_recall, "needs references; name them with references="),
        (lambda output, source: 1, "name them with sources="),
        (lambda output: (1, 2) if len(output) % 2 else 1, "the same kind for all"),
        (3, "metrics= takes a name, a function"),
    ],
)
def test_a_metric_that_cannot_work_is_refused(metric, message):
    with pytest.raises(InputError, match=message):
        compare(SYSTEMS, metrics=[metric])


def test_an_object_gets_batches_of_distinct_segments():
    class Batched:
        name, batch_size, direction = "batched", 16, "lower"

        def score(self, segments):
            batches.append(segments)
            return np.array([len(segment.output) for segment in segments])

    batches = []
    systems = {**SYSTEMS, "copy": SYSTEMS["good"]}
    result = compare(systems, REFERENCES, sources=SOURCES, metrics=[Batched()])
    seen = [segment for batch in batches for segment in batch]
    assert seen[0] == Segment(SYSTEMS["good"][0], (REFERENCES[0],), SOURCES[0])
    assert (len(seen), len(batches[0])) == (len(set(seen)), 16)
    assert result.ranking[0]["score"] == min(result.scores["batched"].values())


def test_a_partial_keeps_its_functions_name():
    def scaled(output, by):
        return len(output) * by

    assert list(compare(SYSTEMS, metrics=[partial(scaled, by=2)]).scores) == ["scaled"]


def test_labels_slice_as_a_column_does():
    frame = pd.DataFrame({**SYSTEMS, "reference": REFERENCES, "domain": column(GOOD, "domain")})
    expected = compare(frame, by="domain", columns={"system": ["good", "poor"]}).to_dict()["slices"]
    for by in (frame.domain, {"domain": list(frame.domain)}):
        assert compare(SYSTEMS, REFERENCES, by=by).to_dict()["slices"] == expected
    with pytest.raises(InputError, match="by: there are 59 labels for 60 entries"):
        compare(SYSTEMS, REFERENCES, by=list(frame.domain)[1:])


def test_the_gate_agrees_with_the_command(cli):
    paths = [write_lines(f"{name}.txt", texts) for name, texts in SYSTEMS.items()]
    reference = write_lines("ref.txt", REFERENCES)
    for margin, outcome in ((None, "fail"), (15, "undecided"), (40, "pass")):
        flags = ["--margin", margin] * bool(margin)
        printed = json.loads(cli("gate", *paths, "--ref", reference, *flags, "--export", "-").out)
        assert gate(*paths, reference, margin=margin).to_dict() == printed
        assert gate(*SYSTEMS.values(), REFERENCES, margin=margin).outcome == outcome
    sets = [
        dict.fromkeys(("de", "fr"), texts)
        for texts in (SYSTEMS["poor"], SYSTEMS["good"], REFERENCES)
    ]
    assert gate(*sets).outcome == "pass"
    del sets[1]["fr"]
    assert gate(*sets).outcome == "undecided"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"alpha": 2}, "alpha= must be between"),
        ({"resample_by": "doc"}, 'resample_by="doc" needs document ids.* Add documents=, or'),
        ({"metrics": ["blue"]}, "metrics=: unknown 'blue'"),
        ({"by": "topic"}, "by= 'topic': these runs have no such field"),
    ],
)
def test_errors_name_keywords(keywords, message):
    with pytest.raises(InputError, match=message):
        compare(SYSTEMS, REFERENCES, **keywords)
