"""Translators' files: tags in several spellings, termbases and language variants."""

import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from sacrebleu.metrics import TER

import mtsig_tui
from mtsig_tui.metrics.numbers import required_numbers
from mtsig_tui.metrics.term_matching import TermMatcher
from support import translators
from support.builders import write, write_lines, write_table

PLAIN = [
    (n, f"Save the file called part {n % 9}{'x' * n}", f"Datei {n % 9} sichern") for n in range(40)
]
TAGGED = [
    (n, f'<g id="1">{s}</g><x id="2"/>', f'<g id="1">{t}</g><x id="2"/>') for n, s, t in PLAIN
]


def fault_rates(cli, *arguments):
    scores = cli.json("significance", *arguments, "-m", "fault.markup")["scores"]
    return [each["fault.markup"] for each in scores.values()]


def test_a_memory_without_tags_does_not_excuse_losing_them(cli):
    lost = [(n, s, PLAIN[n][2] if n < 10 else t) for n, s, t in TAGGED]
    runs = [
        translators.xliff(f"{name}.xlf", rows, as_is=True)
        for name, rows in (("a", TAGGED), ("b", lost))
    ]
    assert fault_rates(cli, *runs, "--ref", translators.tmx("m.tmx", PLAIN)) == [0, 0.25]


def test_xliff_2_spells_the_same_tags_another_way(cli):
    old = translators.xliff("a.xlf", TAGGED, as_is=True)
    new = translators.xliff_2("b.xlf", TAGGED)
    text = new.read_text().replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"')
    write("b.xlf", re.sub(r"<(/?)g\b", r"<\1pc", text).replace("<x id", "<ph id"))
    assert "<pc id" in new.read_text()
    assert fault_rates(cli, old, new) == [0, 0]


def test_an_engine_keeps_its_name_whatever_its_files_say_of_the_languages(cli):
    translators.xliff("out/acme_en-US_es-ES.xlf", PLAIN, "es-ES")
    translators.xliff("out/bolt/es-419.xlf", PLAIN, "es-419")
    printed = (cli("inspect", path).out for path in sorted(Path("out").rglob("*.xlf")))
    assert [re.search(r"1 system \((.*?)\)", each)[1] for each in printed] == ["acme", "bolt"]


def test_a_memory_with_two_variants_of_a_language_gives_each_its_own(cli):
    rows = [(n, s, {"pt-PT": f"o ficheiro {n}", "pt-BR": f"o arquivo {n}"}) for n, s, _ in PLAIN]
    runs = [
        translators.xliff(f"{name}.xlf", [(n, s, t[code]) for n, s, t in rows], "pt-PT")
        for name, code in (("a", "pt-PT"), ("b", "pt-BR"))
    ]
    found = cli.json(*runs, "--ref", translators.tmx("m.tmx", rows), "-m", "exact")["scores"]
    assert [list(scores.values()) for scores in found.values()] == [[1], [0]]


def term_rates(cli, glossary, source="Ask the people."):
    write_lines("src.txt", [source, "Ask the people now."] * 10)
    write_lines("a.txt", ["Frag die Menschen."] * 20)
    write_lines("b.txt", ["Frag die Leute."] * 20)
    found = cli.json("a.txt", "b.txt", "--source", "src.txt", "--glossary", glossary, "-m", "terms")
    return [scores["terms"] for scores in found["scores"].values()]


def test_a_forbidden_term_is_no_alternative(cli):
    rows = ["en,de,Status", "people,Menschen,approved", "people,Leute,Forbidden"]
    assert term_rates(cli, write_lines("g.csv", rows)) == [1, 0]


def test_a_term_inside_markup_is_not_required(cli):
    glossary = write_lines("g.csv", ["en,de", "people,Menschen", "name,Name"])
    assert term_rates(cli, glossary, "Ask the people, {name}.") == [1, 0]


def test_a_glossary_can_be_one_sheet_of_a_workbook(cli):
    book = openpyxl.Workbook()
    for title, term in (("old", "Leute"), ("new", "Menschen")):
        sheet = book.create_sheet(title)
        sheet.append(["en", "de"])
        sheet.append(["people", term])
    book.save("g.xlsx")
    assert term_rates(cli, "g.xlsx::new") == [1, 0]


def test_a_second_glossary_does_not_silently_replace_the_first(cli):
    term_rates(cli, write_lines("g.csv", ["en,de", "people,Menschen"]))
    assert "--glossary" in cli.error("a.txt", "b.txt", "--glossary", "g.csv", "--glossary", "h.csv")


def test_the_mark_of_repetition_is_a_part_of_a_japanese_term():
    matcher = TermMatcher("ja")
    assert [matcher.has_any(text, ["人々"]) for text in ("多くの人々", "多くの人")] == [True, False]


def test_a_number_is_required_if_any_reference_keeps_it():
    assert required_numbers("It is 250 here.", ["Es sind viele.", "Es sind 250."])


def test_hter_of_japanese_counts_characters(cli):
    outputs = {"a": "今日は良い天気です", "b": "明日は悪い天気だ"}
    edited = {"a": "今日は良い天気ですね", "b": "今日は良い天気だ"}
    for name in outputs:
        write_lines(f"{name}.txt", [outputs[name]] * 12)
        write_lines(f"pe/{name}.txt", [edited[name]] * 12)
    found = cli.json("a.txt", "b.txt", "--post-edits", "pe/{system}.txt")["scores"]
    ter = TER(asian_support=True, normalized=True)
    assert found["b"]["hter"] == pytest.approx(
        ter.corpus_score([outputs["b"]], [[edited["b"]]]).score
    )


def test_webvtt_spells_an_ampersand_as_html_does(cli):
    rows = [(n, "", f"Tom & Jerry {n}") for n in range(12)]
    escaped = [(n, s, t.replace("&", "&amp;")) for n, s, t in rows]
    runs = translators.subtitles("a.srt", rows), translators.subtitles("b.vtt", escaped)
    found = cli.json(*runs, "--ref", translators.subtitles("r.srt", rows), "-m", "exact")
    assert [list(scores.values()) for scores in found["scores"].values()] == [[1], [1]]


def test_the_cheapest_choice_is_never_a_significantly_worse_system(cli):
    levels = {"best": (9, 5), "near": (8.99, 3), "poor": (2, 1)}
    rows = [
        [name, test_set, n, level + n * len(name) * price % 7, price]
        for name, (level, price) in levels.items()
        for test_set in "xy"
        for n in range(42)
    ]
    path = write_table("all.csv", "system set id esa price", rows)
    printed = cli("table", path, "-m", "esa", "--cost", "price").out
    assert re.search(r"(?m)^x +best +near +near$", printed)


@pytest.mark.parametrize(("n_mended", "outcome"), [(0, "fail"), (12, "pass")])
def test_a_batch_in_one_document_fails_only_if_it_is_one_sided(n_mended, outcome):
    sources = [f"Open %s, part {n % 9}" for n in range(400)]
    good = [f"Öffne %s, Teil {n % 9}" for n in range(400)]

    def with_broken(rows):
        return [text.replace("%s", "es") if n in rows else text for n, text in enumerate(good)]

    documents = np.repeat(range(10), 40).astype(str).tolist()
    baseline, candidate = with_broken(range(40, 40 + n_mended)), with_broken(range(30))
    found = mtsig_tui.gate(
        baseline, candidate, sources=sources, documents=documents, metrics="fault_rate"
    )
    assert found.to_dict()["gate"]["outcome"] == outcome
