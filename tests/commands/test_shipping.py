"""What must survive translation: markup, numbers, the script and terms. And post-edits."""

import json
from pathlib import Path

import pandas as pd
import pytest
from sacrebleu.metrics import TER

import mtsig_tui
from mtsig_tui.metrics.markup import BAD_NESTING, BAD_ORDER, Markup
from mtsig_tui.metrics.numbers import missing_number, required_numbers
from mtsig_tui.metrics.scripts import ScriptCheck
from mtsig_tui.metrics.term_matching import TermFinder, TermMatcher
from support import translators
from support.builders import SAMPLES, column, entries, write, write_lines, write_table
from support.study import QUICK, named, write_rows, write_study
from support.tables import warnings_of

PLACEHOLDERS = SAMPLES.with_name("cases") / "placeholders"


@pytest.mark.parametrize(
    ("source", "output", "damage"),
    [
        ("%s of %d", "%d von %s", BAD_ORDER),
        ("{a} of {b}", "{b} von {a}", ""),
        ("<b>a <i></b>b</i>", "<b>c <i></b>d</i>", ""),
        ("Hi $USER$", "Hallo $NUTZER$", "$USER$"),
        ("Hi {{- name}}", "Hallo {{- Name}}", "{{-name}}"),
        ("%s of %d", "%2$d von %1$s", ""),
        ("%1$s and %2$s", "%1$s und %1$s", "%2$s"),
        ("%s and %s", "%s und so", "%s"),
        ("Hi %s", "Hallo % s", "%s"),
        ("Hi", "Hallo %s", "%s"),
        ("%.2f%% off", "%.2f%% weniger", ""),
        ("100% sure", "100%ig sicher, 50%der", ""),
        ("Hi {name}", "Hallo {Name}", "{name}"),
        ("Hi {{name}}", "Hallo {{ name }}", ""),
        ("Hi {{name}}", "Hallo {name}", "{{name}}"),
        ("Hi ${x}", "Hallo {x}", "${x}"),
        ("{n, plural, one {file} other {files}}", "{n, plural, one {a} few {b} other {c}}", ""),
        ("{n, plural, one {file}}", "{n, Mehrzahl, one {Datei}}", "{n,plural"),
        ("<b>a</b> <i>b</i>", "<i>b</i> <b>a</b>", ""),
        ("<b>a</b> <i>b</i>", "<b>a <i></b>b</i>", BAD_NESTING),
        ("<b>a</b>", "</b>a<b>", BAD_NESTING),
        ("a<br/>b", "a<br />b", ""),
        ('<a href="x" title="Help">', "<a href='x' title=\"Hilfe\">", ""),
        ('<a href="x">', '<a href="y">', '<a href="x">'),
        ("a < b and c > d", "a ist kleiner", ""),
        ("See https://a.example/b.", "请看https://a.example/b。", ""),
        ("See https://a.example/help", "Siehe https://a.example/hilfe", "https://a.example/help"),
        ("Write to me@a.example", "An mich@a.example", "me@a.example"),
        ("@user1 hi", "@Benutzer1 hallo", "@user1"),
        ("all", "tod@s", ""),
    ],
)
def test_markup(source, output, damage):
    assert Markup(source, ()).damage_in(output) == Markup("", [source]).damage_in(output) == damage


def test_a_piece_is_required_only_if_the_source_has_it_and_a_reference_keeps_it():
    markup = Markup("%s %d", ["%s {x}", "none"])
    assert [markup.damage_in(text) for text in ("%s", "%s %d {x}", "%d")] == ["", "", "%s"]
    assert list(required_numbers("20 and 30", ["zwanzig und 30 und 40"]).values()) == ["30"]


@pytest.mark.parametrize(
    ("source", "output", "missing"),
    [
        ("12 eggs", "zwölf Eier", ""),
        ("13 eggs", "Eier", "13"),
        ("13 eggs", "130 Eier", "13"),
        ("1,250.50", "1.250,5", ""),
        ("1,250", "1 250", ""),
        ("1,250", "1.205", "1,250"),
        ("15.5", "15,7", "15.5"),
        ("2024", "२०२४ / ٢٠٢٤", ""),
        ("50,000", "5万", ""),
        ("50,000", "50 Tausend", ""),
        ("50,000", "5.000", "50,000"),
        ("25", "二十五", ""),
        ("Louis the 14th", "Ludwig XIV.", ""),
        ("the 1980s", "die 80er", ""),
        ("24.12.2023", "2023年12月24日", ""),
        ("@user44 %20s", "", ""),
    ],
)
def test_numbers(source, output, missing):
    assert missing_number(output, required_numbers(source, ())) == missing


@pytest.mark.parametrize(
    ("reference", "output", "script"),
    [
        ("Добар дан, како сте данас", "Dobar dan, kako ste danas", "Latin"),
        ("Добар дан, како сте данас", "Добар дан, Microsoft Windows Server", ""),
        ("这个问题我们还没有讨论", "這個問題我們還沒有討論", "Traditional Chinese"),
        ("這個問題我們還沒有討論", "这个问题我们还没有讨论", "Simplified Chinese"),
        ("この問題について話しました", "問題點の會議について話した", ""),
    ],
)
def test_scripts(reference, output, script):
    assert ScriptCheck([reference]).other_script(output, reference) == script


@pytest.mark.parametrize("texts", [("ref", "source"), ("ref",), ("source",)])
def test_the_gate_fails_damaged_placeholders_and_quotes_one(cli, texts):
    files = {"ref": PLACEHOLDERS / "ref.txt", "source": PLACEHOLDERS / "src.txt"}
    flags = [f"--{name}={files[name]}" for name in texts] + ["-m", "fault.markup"] * (
        "ref" not in texts
    )
    runs = PLACEHOLDERS / "base.txt", PLACEHOLDERS / "new.txt"
    outcome = cli("gate", *runs, *flags, "--export", "gate.json")
    broken = json.loads(Path("gate.json").read_bytes())["gate"]["broken"]
    assert (outcome.code, outcome.err) == (1, "Wrote gate.json\n")
    assert (broken["baseline"], broken["candidate"], broken["kind"]) == (0, 18, "markup")
    assert broken["output"] == runs[1].read_text("utf-8").splitlines()[int(broken["entry_id"]) - 1]
    assert broken["output"] in outcome.out
    assert broken["output"] in cli("gate.json").out


def test_a_broken_batch_within_one_document_fails_the_gate():
    references = [f"{text} %s" for text in column(entries(0, count=400), "expected")]
    broken = [text.replace("%s", "% s") if n < 20 else text for n, text in enumerate(references)]
    sides = ([f"so {text}" for text in texts] for texts in (references, broken))
    documents = [n // 40 for n in range(400)]
    assert mtsig_tui.gate(*sides, references, documents=documents).outcome == "fail"


@pytest.mark.parametrize(
    ("language", "term", "text", "is_used"),
    [
        ("de", "Speicher", "des Datenspeichers", True),
        ("de", "Speicher", "die SPEICHERressourcen", True),
        ("de", "Art", "die Party", False),
        ("es", "tarea pendiente", "Las tareas pendientes.", True),
        ("es", "tarea pendiente", "la tarea no pendiente", False),
        ("ru", "база данных", "в базе данных", True),
        ("is", "skjal", "í skjalinu", True),
        ("ko", "파일", "파일을 열다", True),
        ("zh", "数据库", "打开数据库。", True),
        ("zh", "数据库", "打开数据和库", False),
        ("ja", "API キー", "APIキーを入力", True),
        ("hi", "किताब", "किताबें पढ़ो।", True),
    ],
)
def test_a_term_matches_whatever_its_case_and_inflection(language, term, text, is_used):
    assert TermMatcher(language).has_any(text, [term]) == is_used


def test_a_source_has_only_whole_and_longest_terms():
    finder = TermFinder(["space", "data", "data space", "set", "setting"], TermMatcher("en"))
    assert finder.terms_in("Data Spaces, a workspace, settings and data") == [
        "data space",
        "setting",
        "data",
    ]


GLOSSARY = [("file", "Datei"), ("folder", "Ordner"), ("folder", "Verzeichnis"), ("unused", "x")]
GLOSSARIES = {
    "g.csv": lambda path: write_table(path, "source target", GLOSSARY),
    "no-header.tsv": lambda path: write_lines(path, map("\t".join, GLOSSARY)),
    "reversed.csv": lambda path: write_table(
        path, "note de en", [("n", b, a) for a, b in GLOSSARY]
    ),
    "long.csv": lambda path: write_table(
        path,
        "term lang translation",
        [("file", "fr", "Akte"), *((a, "de", b) for a, b in GLOSSARY)],
    ),
    "g.xlsx": lambda path: pd.DataFrame(GLOSSARY, columns=["English", "German"]).to_excel(path),
    "g.json": lambda path: write(path, '{"file": "Datei", "folder": ["Ordner", "Verzeichnis"]}'),
    "g.tmx": lambda path: translators.tmx(path, [(n, *row) for n, row in enumerate(GLOSSARY)]),
    "g.po": lambda path: translators.po(path, [(n, *row) for n, row in enumerate(GLOSSARY)]),
}
SOURCES = ["Move the files to a folder.", "Open the folder.", "Nothing here."] * 5
OUTPUTS = {
    "a": ["Die Dateien ins Verzeichnis.", "Den Ordner öffnen.", "Keine Datei."] * 5,
    "b": ["Die Akten in Ordnern.", "Die Mappe öffnen.", "Nichts."] * 5,
}


def write_texts():
    for name, lines in {"src": SOURCES, **OUTPUTS}.items():
        write_lines(f"{name}.txt", lines)
    return "a.txt", "b.txt", "--source", "src.txt", "--target-lang", "de", "--source-lang", "en"


@pytest.mark.parametrize("name", GLOSSARIES)
def test_any_table_is_a_glossary(cli, name):
    GLOSSARIES[name](name)
    found = cli.json(*write_texts(), "--glossary", name)
    assert found["scores"] == {"a": {"terms": 1}, "b": {"terms": pytest.approx(1 / 3)}}
    assert "stem:english-german" in found["metrics"]["terms"]["signature"]


def test_why_lists_the_terms_that_each_system_misses(cli):
    GLOSSARIES["g.csv"]("g.csv")
    command = *write_texts(), "--glossary", "g.csv", "--why"
    assert cli.json(*command)["why"]["terms"] == [
        {"source": "file", "target": "Datei", "n": 5, "a": 0, "b": 5},
        {"source": "folder", "target": "Ordner / Verzeichnis", "n": 10, "a": 0, "b": 5},
    ]
    assert "file → Datei" in cli(*command).out


def test_a_glossary_for_another_language_gives_no_score(cli):
    write_table("g.csv", "en fr", [("file", "fichier")])
    assert "not de" in cli.error(*write_texts(), "--glossary", "g.csv")


@pytest.mark.parametrize(
    "cell", [{"file": "Datei"}, ["Datei"], [["file", ["Akte2", "Datei"]]], '{"f": "Datei"}']
)
def test_each_entry_may_bring_its_own_terms(cli, cell):
    for name, outputs in OUTPUTS.items():
        write_rows(f"{name}.jsonl", [{"output": text, "terms": cell} for text in outputs])
    found = cli.json("a.jsonl", "b.jsonl", "--target-lang", "de")
    assert found["scores"] == {"a": {"terms": pytest.approx(2 / 3)}, "b": {"terms": 0}}


def edited(name):
    """A system's outputs, and post-edits that follow them more closely than the references do."""
    rows = entries({"a": 0.1, "b": 0.4}[name], name)
    outputs = column(rows, "predicted")
    return outputs, [row["expected"] if row["id"] % 3 else row["predicted"] for row in rows]


def as_files():
    for name in "ab":
        for folder, lines in zip(("out", "pe"), edited(name), strict=True):
            write_lines(f"{folder}/{name}.txt", lines)
    return "out/a.txt", "out/b.txt", "--post-edits", "pe/{system}.txt"


def as_columns():
    return [
        write_table(f"{name}.csv", "mt Post-Edit", zip(*edited(name), strict=True)) for name in "ab"
    ]


def as_a_wide_table():
    rows = zip(column(entries(0), "source"), *edited("a"), *edited("b"), strict=True)
    write_table(
        "wide.csv",
        "source a a_post_edit b b_post_edit",
        [(f"{s} " * 4, *rest) for s, *rest in rows],
    )
    return "significance", "wide.csv"


@pytest.mark.parametrize("arguments", [as_files, as_columns, as_a_wide_table])
def test_hter_is_sacrebleus_ter_against_each_systems_own_post_edits(cli, arguments):
    found = cli.json(*arguments())
    for name in "ab":
        outputs, post_edits = edited(name)
        unedited = sum(map(str.__eq__, outputs, post_edits)) / 60
        hter = TER().corpus_score(outputs, [post_edits]).score
        assert found["scores"][name] == pytest.approx({"hter": hter, "unedited": unedited})
    assert (found["primary"], found["significance"][0]["winner"], found["warnings"]) == (
        "hter",
        "A",
        [],
    )


def test_hter_leads_beside_references_and_skips_what_nobody_edited(cli):
    arguments = as_files()
    write_lines("ref.txt", column(entries(0), "expected"))
    write_lines("pe/b.txt", ["", *edited("b")[1][1:]])
    found = cli.json(*arguments, "--ref", "ref.txt")
    assert (found["primary"], found["scored_entries"]["hter"]) == ("hter", 59)
    assert list(warnings_of(found)) == ["scores_missing"]


def test_one_file_of_post_edits_for_two_systems_is_refused(cli):
    assert "a pattern with {system}" in cli.error(*as_files()[:3], "pe/a.txt")


def test_a_files_own_hter_column_is_still_a_score(cli):
    for name, gain in (("a", 0), ("b", 0.2)):
        write_table(f"{name}.csv", "id hter", [(n, n % 5 / 10 + gain) for n in range(40)])
    [test] = cli.json("a.csv", "b.csv")["significance"]
    assert (test["metric_name"], test["winner"]) == ("hter", "A")


@pytest.mark.parametrize(("metric", "best"), [("chrf++", "ours"), ("ter", "ours")])
def test_a_table_names_the_cheapest_of_the_systems_that_are_as_good(cli, metric, best):
    write_study()
    runs = [run.replace("de.", "{set}.") for run in named("weak", "base", "ours")]
    found = cli.json("table", *runs, "-m", metric, "--cost", "price", "--alpha", 0.011, *QUICK)
    for name, choice in found["choices"].items():
        [test] = found["test_sets"][name]["significance"]["(base, ours)"]
        as_good = [] if test["significant"] else ["base"]
        assert choice == {"best": best, "as_good": as_good, "cheapest": [*as_good, best][0]}
    assert any(choice["as_good"] for choice in found["choices"].values())


def test_real_systems_damage_markup_as_often_as_a_rough_count_says(cli, data):
    runs = (
        data / "wmt24/system-outputs/en-de" / f"{name}.txt" for name in ("NVIDIA-NeMo", "IKUN-C")
    )
    scores = cli.json(*runs, "-m", "fault.markup")["scores"].values()
    assert [round(998 * each["fault.markup"]) for each in scores] == [84, 0]


def test_a_source_in_miles_may_be_translated_in_kilometres():
    assert list(required_numbers("27 miles in 40 minutes", ["27 Meilen in 40"]).values()) == ["40"]
