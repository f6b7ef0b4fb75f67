"""Whole documents and streams, cut into the references' segments."""

import json
import random
from itertools import groupby
from operator import itemgetter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtsig_tui import InputError, compare, gate
from mtsig_tui.data.model import Entries
from mtsig_tui.data.resegment import resegmented
from mtsig_tui.data.values import line_numbers
from support.builders import SAMPLES, write_lines

FOLDER = SAMPLES.with_name("cases") / "error-strings"
REFERENCES, OUTPUTS = ((FOLDER / name).read_text().splitlines() for name in ("ref.txt", "b.txt"))
DOCUMENTS = [f"talk{n // 3}" for n in range(30)]


def by_document(lines, documents=DOCUMENTS, space=" "):
    groups = groupby(zip(documents, lines, strict=True), itemgetter(0))
    return [space.join(line for _, line in own) for _, own in groups]


def cut(stream, references):
    test_set = Entries(line_numbers(len(references)), references=tuple((r,) for r in references))
    return list(resegmented(Entries(("1",), (stream,)), test_set))


def compared(ours, **keywords):
    systems = {"base": by_document(OUTPUTS), "ours": ours}
    return compare(systems, REFERENCES, documents=DOCUMENTS, resegment=True, **keywords)


@pytest.mark.parametrize(
    ("pieces", "references"),
    [
        (["it rains a lot today", "so we stay in"], ["It rains today.", "So we stay inside."]),
        (["Yes, it does, I think.", "Fine."], ["It does.", "That is all very good."]),
        (["", "Well then, one here.", ""], ["", "One here.", ""]),
        (["One here.", "", "Two there."], ["One here.", "", "Two there."]),
        (["今天下雨了。", "我们在Tokyo不出门。"], ["今天下雨。", "我们在Tokyo待在家里。"]),
        (["ฉันกินข้าว", "เขาดื่มน้ำ"], ["ฉันทานข้าว", "เขาดื่มน้ำเย็น"]),
    ],
)
def test_the_cuts_fall_between_the_sentences(pieces, references):
    space = " " if pieces[0].isascii() else ""
    assert cut(space.join(filter(None, pieces)), references) == pieces


@settings(derandomize=True, deadline=None)
@given(st.text("ab .雨了。ั"), st.lists(st.text("ab .雨了。"), min_size=1, max_size=6))
def test_no_word_is_lost_changed_or_moved(stream, references):
    pieces = cut(stream, references)
    assert len(pieces) == len(references)
    assert "".join("".join(pieces).split()) == "".join(stream.split())
    if "".join(references).isascii():
        assert " ".join(pieces).split() == stream.split()


def test_the_refusal_offers_it_and_it_is_signed(cli):
    arguments = [write_lines("a.txt", by_document(REFERENCES)[:9] + by_document(OUTPUTS)[9:])]
    arguments += [write_lines("b.txt", by_document(OUTPUTS))]
    arguments += ["--ref", write_lines("ref.txt", REFERENCES)]
    assert "add --resegment" in cli.error("significance", *arguments)
    arguments += ["--resegment", "--docs", write_lines("docs.txt", DOCUMENTS)]
    found = cli.json(*arguments)
    assert found["scores"]["b"]["corpus_chrf"] == pytest.approx(65.78, abs=0.3)
    assert all(own["signature"].endswith("|reseg:yes") for own in found["metrics"].values())
    assert not found["warnings"]
    assert cli("gate", *arguments).code == 1
    assert "reseg:yes" in cli("table", *arguments).out


@pytest.mark.parametrize("field", ["doc_id", "doc", "id"])
def test_rows_go_by_their_documents_names(cli, field):
    rows = [{field: f"talk{n}", "output": text} for n, text in enumerate(by_document(OUTPUTS))]
    flags = ["--ref", write_lines("ref.txt", REFERENCES), "--resegment"]
    flags += ["--docs", write_lines("docs.txt", DOCUMENTS)]
    write_lines("a.jsonl", list(map(json.dumps, rows)))
    write_lines("b.jsonl", list(map(json.dumps, rows[::-1])))
    a, b = cli.json("a.jsonl", "b.jsonl", *flags)["scores"].values()
    assert a == b
    write_lines("b.jsonl", list(map(json.dumps, rows[1:])))
    assert "the document talk0" in cli.error("significance", "a.jsonl", "b.jsonl", *flags)


def test_a_blank_document_is_scored_as_lost_and_a_missing_one_is_refused():
    whole = by_document(OUTPUTS)
    found = compared(["", *whole[1:]])
    assert "3 in ours" in next(str(w) for w in found.warnings if w.code == "blank_outputs")
    assert found.test("ours", "base").delta < 0
    with pytest.raises(InputError, match=r"9 lines.* 10 documents"):
        compared(whole[1:])


def test_nonsense_never_passes_the_gate():
    draw = random.Random(1)
    nonsense = [" ".join(draw.choices(["zuk", "plo", "wim", "taf"], k=25)) for _ in range(10)]
    found = gate(by_document(OUTPUTS), nonsense, REFERENCES, documents=DOCUMENTS, resegment=True)
    assert found.outcome != "pass"


@pytest.mark.parametrize(("pair", "space"), [("en-de", " "), ("en-zh", " "), ("en-zh", "")])
def test_joined_documents_of_wmt24_keep_their_scores(data, pair, space):
    def lines(path):
        return (data / "wmt24" / path).read_text().split("\n")[:998]

    references, documents = lines(f"references/{pair}.refA.txt"), lines(f"documents/{pair}.docs")
    systems = {name: lines(f"system-outputs/{pair}/{name}.txt") for name in ("GPT-4", "ONLINE-B")}
    joined = {name: by_document(own, documents, space) for name, own in systems.items()}
    keywords = {"documents": documents, "metrics": "chrf++", "significance": False}
    before = compare(systems, references, **keywords).scores["corpus_chrf"]
    after = compare(joined, references, resegment=True, **keywords).scores["corpus_chrf"]
    assert after == pytest.approx(before, abs=0.3)
