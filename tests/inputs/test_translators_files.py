"""XLIFF, TMX, PO, JSON of strings and subtitles, as runs, references, sources and glossaries."""

import json
import random
from functools import partial
from itertools import product

import pytest

from mtsig_tui.io.load import load_run
from mtsig_tui.io.reader import Reader
from mtsig_tui.options.reading import ReadOptions
from support import translators
from support.builders import SAMPLES, write, write_lines
from support.study import QUICK, run_rows, true_chrf
from support.tables import warnings_of

WRITERS = {
    "xlf": translators.xliff,
    "xliff": translators.xliff_2,
    "tmx": partial(translators.tmx, encoding="utf-16"),
    "po": translators.po,
    "json": translators.strings,
    "srt": translators.subtitles,
    "vtt": translators.subtitles,
}
BILINGUAL = ("xlf", "xliff", "tmx", "po")
TRUTH = [true_chrf(run_rows(system)) for system in ("base", "ours")]


def rows_of(system, field="output", language="de"):
    rows = run_rows(system, language)
    sources = [row["source"] for row in run_rows(system)]
    return [(row["id"], source, row[field]) for row, source in zip(rows, sources, strict=True)]


def renumbered(rows, seed):
    """In another order, with ids that follow that order."""
    rows = random.Random(seed).sample(rows, len(rows))
    return [(number, *row[1:]) for number, row in enumerate(rows, start=1)]


def chrf(document):
    return [scores["corpus_chrf"] for scores in document["scores"].values()]


def entries_in(path):
    return load_run(path, Reader(ReadOptions(without_references=True))).entries


@pytest.mark.parametrize(
    ("kind", "reference"), [*product(BILINGUAL, BILINGUAL), ("json", "json"), ("srt", "vtt")]
)
def test_each_format_gives_sacrebleus_scores(cli, kind, reference):
    runs = [WRITERS[kind](f"{name}.{kind}", rows_of(name)) for name in ("base", "ours")]
    references = rows_of("base", "reference")
    if reference in BILINGUAL:
        references = renumbered([*references, (0, "More than is needed.", "Mehr.")], 0)
    path = WRITERS[reference](f"ref.{reference}", references)
    found = cli.json("significance", *runs, "--ref", path, *QUICK)
    assert (chrf(found), found["warnings"]) == (pytest.approx(TRUTH), [])


@pytest.mark.parametrize(("case", "suffix"), [("xliff-by-name", "mxliff"), ("subtitles", "srt")])
def test_the_known_answers(cli, case, suffix):
    a, b, ref = (
        SAMPLES.with_name("cases") / case / f"{name}.{suffix}" for name in ("a", "b", "ref")
    )
    assert chrf(cli.json(a, b, "--ref", ref)) == pytest.approx([86.98, 74.72], abs=0.005)


def test_runs_whose_keys_differ_are_joined_by_their_sources(cli):
    for seed, name in enumerate(("base", "ours")):
        translators.xliff(f"runs/{name}.xlf", renumbered(rows_of(name), seed))
    translators.tmx("memory.tmx", rows_of("base", "reference"))
    forwards = cli.json("significance", "runs", "--ref", "memory.tmx", *QUICK)
    backwards = cli.json("runs/ours.xlf", "runs/base.xlf", "--ref", "memory.tmx", *QUICK)
    assert (chrf(forwards), forwards["n_entries"]) == (pytest.approx(TRUTH), 60)
    assert forwards["significance"][0]["p_value"] == backwards["significance"][0]["p_value"]


def test_plain_text_finds_its_references_in_a_memory_by_its_sources(cli):
    for name in ("base", "ours"):
        write_lines(f"{name}.txt", [text for _, _, text in rows_of(name)])
    write_lines("src.txt", [source for _, source, _ in rows_of("base")])
    translators.tmx("memory.tmx", renumbered(rows_of("base", "reference"), 0)[:50])
    found = cli.json("base.txt", "ours.txt", "--ref", "memory.tmx", "--source", "src.txt", *QUICK)
    assert found["scored_entries"]["corpus_chrf"] == 50
    assert list(warnings_of(found)) == ["blank_references"]


def test_strings_get_their_sources_by_key_and_their_references_by_source(cli):
    for name in ("base", "ours"):
        translators.strings(f"{name}.json", rows_of(name))
    translators.strings("en.json", rows_of("base", "source")[::-1])
    translators.tmx("memory.tmx", renumbered(rows_of("base", "reference"), 0))
    found = cli.json("base.json", "ours.json", "--ref", "memory.tmx", "--source", "en.json", *QUICK)
    assert chrf(found) == pytest.approx(TRUTH)


def test_a_memory_in_another_language_or_of_other_texts_is_refused(cli):
    runs = [translators.xliff(f"{name}.xlf", rows_of(name)) for name in ("base", "ours")]
    translators.tmx("french.tmx", rows_of("base", "reference"), "fr")
    translators.tmx("other.tmx", [(1, "Hello.", "Hallo.")])
    assert "has only fr" in cli.error("significance", *runs, "--ref", "french.tmx")
    assert "none of the keys" in cli.error("significance", *runs, "--ref", "other.tmx")


def test_one_command_recommends_an_engine_for_each_language(cli):
    best = {"de": "alpha", "fr": "beta", "ja": "gamma", "pt_PT": "alpha"}
    for (language, winner), engine in product(best.items(), ("alpha", "beta", "gamma")):
        rows = rows_of("ours" if engine == winner else "weaker", language=language)
        tag = (
            {"de": "de-DE", "pt_PT": "pt-PT"}.get(language, language)
            if engine != "beta"
            else language
        )
        translators.xliff(f"engines/{engine}_{tag}.xlf", rows, tag)
    references = {code: rows_of("base", "reference", code) for code in best}
    units = [
        (key, source, {code.upper(): rows[key - 1][2] for code, rows in references.items()})
        for key, source, _ in references["de"]
    ]
    translators.tmx("engines/memory.tmx", units, encoding="utf-16")
    terms = [references[code][0][2].split()[1] for code in best]
    write_lines("terms.csv", ["en;de;fr;ja;pt;note", f"line 1;{';'.join(terms)};things"])
    command = "table", "engines", "--ref", "engines/memory.tmx", "--glossary", "terms.csv", *QUICK
    found = cli.json(*command)
    assert found["choices"] == {
        f"en-{code}": {"best": engine, "as_good": [], "cheapest": None}
        for code, engine in best.items()
    }
    assert "terms" in found["metrics"]
    assert "Which system to choose" in cli(*command).out


def test_inline_tags_stay_in_the_text_and_each_file_is_a_document():
    texts = [
        'A <g id="1" ctype="bold">b</g> <x id="2"/>',
        '<bpt id="1">&lt;b&gt;</bpt>c<ept id="1">&lt;/b&gt;</ept> <ph id="2">%s</ph>',
        '<mrk mtype="seg">d &amp; e</mrk>',
    ]
    rows = [(1 + n // 2, text, text) for n, text in enumerate(texts)]
    found = entries_in(translators.xliff("a.xlf", rows, documents="xyy", as_is=True))
    assert found.outputs == ('A <g id="1">b</g> <x id="2"/>', "<b>c</b> %s", "d & e")
    assert (found.ids, found.documents) == (("x:1", "y:1", "y:2"), tuple("xyy"))


def test_xliff_2_has_an_entry_for_each_segment_that_is_to_be_translated():
    segment = '<segment><source>a</source><target><pc id="1">b</pc><ph id="2"/></target></segment>'
    units = f'<unit id="u">{segment * 2}</unit><unit id="v" translate="no">{segment}</unit>'
    found = entries_in(
        write("a.xlf", f'<xliff version="2.0"><file><group>{units}</group></file></xliff>')
    )
    assert (found.ids, found.outputs[0]) == (("u.1", "u.2"), '<g id="1">b</g><x id="2"/>')


@pytest.mark.parametrize(
    ("origin", "output", "post_edits"),
    [("machine-trans", "draft", ("final",)), ("tm", "final", None)],
)
def test_a_machines_draft_beside_the_target_makes_the_target_a_post_edit(
    origin, output, post_edits
):
    target = (
        f'final</target><alt-trans origin="{origin}"><target>draft</target></alt-trans><target>'
    )
    found = entries_in(translators.xliff("a.mxliff", [(1, "source", target)], as_is=True))
    assert (found.outputs, found.post_edits) == ((output,), post_edits)


@pytest.mark.parametrize("root", ["xliff", "tmx"])
def test_entities_are_never_expanded(cli, root):
    path = write(
        f"a.{root}", f'<?xml version="1.0"?><!DOCTYPE x [<!ENTITY e "e">]><{root}>&e;</{root}>'
    )
    assert "declares entities" in cli.error("significance", path, path)


def test_po_entries_have_contexts_plural_forms_and_no_header():
    text = """
        msgid ""
        msgstr "Language: ru\\n"

        msgctxt "menu"
        msgid "Open"
        msgstr "a"

        #, fuzzy
        msgid "Open"
        msgstr ""
        "b \\"c\\""

        msgid "%d file"
        msgid_plural "%d files"
        msgstr[0] "one"
        msgstr[1] "few"
        msgstr[2] ""

        #~ msgid "Old"
        #~ msgstr "old"
    """
    found = entries_in(write_lines("a.po", map(str.strip, text.splitlines())))
    assert found.ids == ("menu|Open", "Open", "%d file [0]", "%d file [1]", "%d file [2]")
    assert found.outputs == ("a", 'b "c"', "one", "few", "")
    assert found.sources[2:] == ("%d file", "%d files", "%d files")


def test_notes_for_translators_are_no_strings():
    strings = {"a": {"message": "Guten Tag", "description": "A greeting"}, "@b": {"x": "y"}}
    found = entries_in(write("a.json", json.dumps({"de": strings | {"b": ["Auf", "und ab"]}})))
    assert dict(zip(found.ids, found.outputs, strict=True)) == {
        "a": "Guten Tag",
        "b.0": "Auf",
        "b.1": "und ab",
    }


def test_a_cue_without_text_is_a_blank_output():
    rows = [(1, "", "one two"), (2, "", ""), (3, "", "<i>three</i>"), (4, "", "")]
    assert entries_in(translators.subtitles("a.srt", rows)).outputs == (
        "one two",
        "",
        "<i>three</i>",
        "",
    )


def test_subtitles_with_other_cues_go_through_resegment(cli):
    translators.subtitles("ref.srt", rows_of("base", "reference"))
    translators.subtitles("a.srt", rows := rows_of("base"))
    pairs = zip(rows[::2], rows[1::2], strict=True)
    translators.subtitles("b.srt", [(one[0] + 100, "", f"{one[2]} {two[2]}") for one, two in pairs])
    command = "significance", "a.srt", "b.srt", "--ref", "ref.srt"
    assert "--resegment" in cli.error(*command)
    assert chrf(cli.json(*command, "--resegment")) == pytest.approx([TRUTH[0]] * 2, abs=0.2)
