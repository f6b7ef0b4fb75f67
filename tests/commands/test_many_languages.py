"""Languages in patterns, groups, macro-averages, and exports that fit."""

import gzip
import json
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
import sacrebleu

from mtsig_tui import InputError, compare, compare_table, load
from mtsig_tui.analysis.engine import experiment
from mtsig_tui.cli.interactive import app_for
from mtsig_tui.io.patterns import matching_paths
from mtsig_tui.metrics import bleu
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import Choice
from support.app_user import User, running
from support.builders import write_lines
from support.tables import (
    BLEU,
    CHRF,
    QUICK,
    TABLE,
    assert_the_command_gives_the_same_bytes,
    lines_of,
    write_sets,
)

PAIRS = {"en-de": 30, "en-fr": 30, "de-en": 36, "zh-Hant-en": 30}


def test_a_file_for_each_language_gives_the_same_table(cli):
    write_sets(sizes={"en-de": 30, "en-zh-Hant": 30, "zh-Hant-en": 36})
    for name, src, tgt in (
        ("en-de", "en", "de"),
        ("en-zh-Hant", "en", "zh-Hant"),
        ("zh-Hant-en", "zh-Hant", "en"),
    ):
        write_lines(f"devtest/{tgt}.devtest", lines_of(f"refs/{name}.txt"))
        for system in ("base", "good", "poor"):
            write_lines(f"{src}-{tgt}/test.{system}.{tgt}", lines_of(f"out/{system}/{name}.txt"))
    usual = cli.json(*TABLE, *QUICK)
    flags = "--ref", "devtest/{tgt}.devtest", *QUICK
    for pattern in ("{src}-{tgt}/test.{system}.{tgt}", TABLE[1]):
        found = cli.json("table", pattern, *flags)
        assert found["test_set_order"] == usual["test_set_order"]
        assert found["average"]["against_baseline"] == usual["average"]["against_baseline"]


def test_a_group_is_the_average_of_a_table_of_just_its_sets(cli):
    write_sets(sizes=PAIRS)
    Path("out/poor/de-en.txt").unlink()
    groups = "--group", "out=en-*", "--group", "in=de-en, zh*"
    found = cli.json(*TABLE, *QUICK, *groups)
    for name, sets in (("out", ["en-*"]), ("in", ["de-en", "zh*"])):
        alone = cli.json(*TABLE, *QUICK, *(f"--set={own}" for own in sets))
        assert found["groups"][name]["test_sets"] == alone["test_set_order"]
        assert found["groups"][name]["against_baseline"] == alone["average"]["against_baseline"]
    assert list(found["groups"]["out"]["scores"]) == ["base", "good", "poor"]
    assert list(found["groups"]["in"]["scores"]) == ["base", "good"]
    Path("saved.json").write_text(json.dumps(found))
    saved = load("saved.json")
    expected = found["groups"]["in"]["against_baseline"]["good"][0]["delta"]
    assert saved.test("good", "base", test_set="in").delta == expected
    body = saved.to_latex().partition("\\begin")[2]
    assert "{out}" in body
    assert "en-de" not in body
    assert re.search(r"System +out +in +Average", cli(*TABLE, *QUICK, *groups).out)


@pytest.mark.parametrize("flag", ["--set=ne-*", "--group=x=ne-*", "--tokenize=ne-*=char"])
def test_a_wildcard_that_matches_nothing_is_refused(cli, flag):
    write_sets(sizes=PAIRS)
    assert re.search("'ne-\\*'.* from: .*en-de", cli.error(*TABLE, flag))


def test_the_baseline_is_the_first_system_with_every_set(cli):
    write_sets(sizes=PAIRS)
    Path("out/base/en-fr.txt").unlink()
    assert cli.json(*TABLE, *QUICK)["baseline"] == "good"


def test_some_sets_get_a_tokenizer_of_their_own(cli):
    write_sets(sizes=PAIRS)
    flags = "--tokenize", "*-en=char", "--tokenize", "intl", "--export", "t.tex"
    found = cli.json(*TABLE, *QUICK, *flags)
    for name, tokenizer in (("de-en", "char"), ("en-de", "intl")):
        texts = lines_of(f"out/good/{name}.txt"), [lines_of(f"refs/{name}.txt")]
        expected = sacrebleu.BLEU(tokenize=tokenizer).corpus_score(*texts).score
        assert found["test_sets"][name]["scores"]["good"][BLEU] == pytest.approx(expected)
    assert re.search(r"(?m)^%.*mixes tokenizers", Path("t.tex").read_text())


def test_spbleu_is_sacrebleus_with_the_pieces_of_flores(cli, monkeypatch):
    import sentencepiece

    write_sets(sizes={"de": 30})
    Path("sacre/models").mkdir(parents=True)
    sentencepiece.SentencePieceTrainer.train(
        input="refs/de.txt", model_prefix="pieces", vocab_size=80, hard_vocab_limit=False
    )
    shutil.move("pieces.model", "sacre/models/flores200sacrebleuspm")
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_spm.SACREBLEU_DIR", "sacre")
    bleu._load.cache_clear()
    found = cli.json(*TABLE, *QUICK, "-m", "spbleu")["test_sets"]["de"]["scores"]["good"]
    texts = lines_of("out/good/de.txt"), [lines_of("refs/de.txt")]
    expected = sacrebleu.BLEU(tokenize="flores200").corpus_score(*texts).score
    assert found == {"corpus_spbleu": pytest.approx(expected)}


def write_campaign():
    """WMT's layout, in which people rated the reference and all but one of the systems."""
    write_sets({"able": 0.3, "best": 0.05, "left": 0.1, "poor": 0.7}, {"en-de": 60})
    write_lines("wmt/references/en-de.refA.txt", lines_of("refs/en-de.txt"))
    domains = ["news"] * 45 + ["chat"] * 15
    write_lines("wmt/documents/en-de.docs", [f"{d}\tdoc{n // 3}" for n, d in enumerate(domains)])
    for system in ("able", "best", "left", "poor"):
        write_lines(f"wmt/system-outputs/en-de/{system}.txt", lines_of(f"out/{system}/en-de.txt"))
    levels = {"able": 60, "best": 80, "poor": 30, "refA": 81}
    ratings = {
        name: [level + (n * len(name) * level) % 7 - 20 * (n >= 45) for n in range(60)]
        for name, level in levels.items()
    }
    rows = [f"{name},{n + 1},{x}" for name, own in ratings.items() for n, x in enumerate(own)]
    write_lines("esa.csv", ["system,id,score", *rows])
    return ratings


CAMPAIGN = ("wmt/system-outputs/en-de", "--scores", "esa=esa.csv")


def test_peoples_ranking_has_the_reference_and_names_the_unrated(cli):
    ratings = write_campaign()
    found = cli.json("significance", *CAMPAIGN, "--export", "t.tex")
    assert found["scores"]["refA"] == {"esa": pytest.approx(fmean(ratings["refA"]))}
    assert "reference_as_run" not in {warning["code"] for warning in found["warnings"]}
    table = Path("t.tex").read_text().partition("\\midrule")[2]
    order = re.findall(r"^(\w+) &|^(\\midrule)", table, re.MULTILINE)
    assert ["".join(row) for row in order][-4:] == ["\\midrule", "able", "\\midrule", "poor"]
    assert "arrow" not in table
    assert "Not rated: left." in table
    Path("saved.json").write_text(json.dumps(found))
    assert load("saved.json").to_latex() == Path("t.tex").read_text()
    cli("significance", *CAMPAIGN, "--baseline", "able", "--export", "t.tex")
    assert "uparrow" in Path("t.tex").read_text()
    assert "Not rated: left." in cli("significance", *CAMPAIGN, "-m", "esa").out


def test_an_average_by_domain_weighs_the_domains_alike(cli):
    ratings = write_campaign()
    found = cli.json("significance", *CAMPAIGN, "-m", "esa", "--average-by", "domain")
    assert found["test_set_order"] == ["chat", "news"]
    for name, own in ratings.items():
        expected = fmean([fmean(own[:45]), fmean(own[45:])])
        assert found["average"]["scores"][name]["esa"] == pytest.approx(expected)
    Path("saved.json").write_text(json.dumps(found))
    assert "ESA on each domain," in load("saved.json").to_latex()
    assert "from: domain" in cli.error("significance", *CAMPAIGN, "--average-by", "genre")


def test_flaws_that_people_saw_need_no_warning(cli):
    write_campaign()
    path = "wmt/system-outputs/en-de/able.txt"
    write_lines(path, [""] * 9 + [f"{line} </s>" for line in lines_of(path)[9:]])
    flaws = {"blank_outputs", "unprocessed_text"}
    for more, expected in (((), set()), (("-m", "bleu"), flaws)):
        warnings = cli.json("significance", *CAMPAIGN, "-m", "esa", *more)["warnings"]
        assert {warning["code"] for warning in warnings} & flaws == expected


def test_an_empty_group_is_refused():
    write_sets()
    with pytest.raises(InputError, match="nothing for 'few'"):
        compare(TABLE[1], references=TABLE[3], groups={"few": []})


@asynccontextmanager
async def opened_with(place, **choice):
    app = app_for([Path(place)], Options(choice=Choice(**choice)))
    async with app.run_test(size=(120, 36), notifications=True) as pilot:
        user = User(pilot)
        await user.wait()
        yield user


def write_wmt():
    write_sets({"a": 0.1, "b": 0.3}, {"en-de": 30, "en-fr": 30})
    for pair in ("en-de", "en-fr"):
        write_lines(f"wmt/references/{pair}.refA.txt", lines_of(f"refs/{pair}.txt"))
        copy = [f"{line}\r" for line in lines_of(f"refs/{pair}.txt")]
        write_lines(f"wmt/system-outputs/{pair}/gold.txt", [f"\ufeff{copy[0]}", *copy[1:]])
        for system in "ab":
            outputs = lines_of(f"out/{system}/{pair}.txt")
            write_lines(f"wmt/system-outputs/{pair}/{system}.txt", outputs)


def test_wmts_folder_gives_the_same_whether_it_is_read_first_or_late(cli):
    write_wmt()
    late = cli.json("table", "wmt")
    assert late["systems"] == ["a", "b"]
    assert late == cli.json("table", "wmt/system-outputs/en-de", "wmt/system-outputs/en-fr")


def test_no_system_or_test_set_drops_out_of_wmts_folder_unseen(cli):
    write_wmt()
    packed = gzip.compress(Path("out/b/en-de.txt").read_bytes())
    Path("wmt/system-outputs/en-de/c.txt.gz").write_bytes(packed)
    assert cli.json("table", "wmt")["systems"] == ["a", "b", "c"]
    Path("wmt/references/en-fr.refA.txt").unlink()
    assert "en-fr has no file in the folder `references`" in cli.error("table", "wmt")
    assert cli.json("table", "wmt", "--set", "en-de")["test_set_order"] == ["en-de"]


async def test_the_apps_table_names_a_test_set_without_a_reference():
    write_wmt()
    Path("wmt/references/en-fr.refA.txt").unlink()
    async with running("wmt", size=(120, 36)) as user:
        await user.press("T")
        assert "are left out: en-fr" in user.reads


@pytest.mark.parametrize("place", ["wmt", "wmt/system-outputs/{set}/{system}.txt"])
async def test_a_table_that_opens_first_reads_its_files_once(cli, place):
    write_wmt()
    write_lines("wmt/system-outputs/en-de/c.txt", lines_of("out/b/en-de.txt"))
    async with opened_with(place, systems=("a", "b")) as user:
        assert "Changed" not in user.reads
        await user.press("e", "ctrl+u")
        await user.type("t.json")
        await user.press("enter")
        assert_the_command_gives_the_same_bytes(cli, user.app)
        await user.press("enter", "3", "enter")
        assert re.search(r"\bc +chrF", user.sees)


async def test_an_average_by_domain_stays_one_when_a_file_changes(cli):
    write_campaign()
    async with opened_with("wmt", average_by="domain") as user:
        write_lines("wmt/system-outputs/en-de/poor.txt", lines_of("out/best/en-de.txt"))
        await user.press("ctrl+r")
        found = user.app.screen.result.test_sets
        assert {name: own.n_entries for name, own in found.items()} == {"chat": 15, "news": 45}
        assert found["news"].delta(CHRF, 1, 3) == 0


def test_of_wmts_folder_only_what_is_chosen_is_read(cli):
    write_wmt()
    write_lines("wmt/system-outputs/en-de/empty.txt", [])
    assert cli.json("table", "wmt", "--system", "b", "--system", "a")["systems"] == ["b", "a"]
    Path("wmt/system-outputs/en-de/empty.txt").unlink()
    write_lines("wmt/system-outputs/en-fr/b.txt", ["too", "short"])
    assert cli.json("table", "wmt", "--set", "en-de")["test_set_order"] == ["en-de"]
    assert "en-fr/b.txt has 2 lines" in cli.error("table", "wmt")
    Path("wmt/references/en-de.refA.txt").rename("reference.md")
    Path("wmt/references/en-de.refA.txt").symlink_to(Path("reference.md").resolve())
    assert "input" in cli.error("table", "wmt", "--set", "en-de", "--export", "reference.md")


async def test_the_app_averages_by_a_field_and_groups_the_sets():
    write_campaign()
    async with running("wmt", size=(120, 36)) as user:
        await user.press("a", "enter")
        await user.find("average over")
        await user.press("enter")
        assert re.search(r"chat +news +Average", user.sees)
        await user.find("group")
        await user.type("both=chat,news")
        await user.press("enter")
        assert re.search(r"both +chat +news +Average", user.sees)
        await user.press("right", "enter")
        assert user.app.screen.result.only.n_entries == 15


def test_wmt24_as_its_own_script_ranks_it(cli, data):
    flags = "--scores", f"esa={data}/wmt24-esa/*.csv", "-m", "esa", "--average-by", "domain"
    found = cli.json("compare", data / "wmt24-all/system-outputs/en-cs", *flags)["average"][
        "scores"
    ]
    expected = {"refA": 93.8756, "ONLINE-W": 92.8150, "Llama3-70B": 74.5754}
    assert {name: found[name]["esa"] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_a_function_gets_the_fields_that_it_names():
    def term_recall(output, terms):
        return sum(term in output.split() for term in terms), len(terms)

    rows = [{"id": n, "reference": f"x{n} y z", "terms": [f"x{n}", "y"]} for n in range(20)]
    write_lines("ref.jsonl", map(json.dumps, rows))
    write_lines("a.txt", [f"y x{n}" for n in range(20)])
    write_lines("b.txt", [f"z x{n}" for n in range(20)])
    found = compare({"a": "a.txt", "b": "b.txt"}, "ref.jsonl", metrics=term_recall)
    assert found.scores == {"term_recall": {"a": 1, "b": 0.5}}
    with pytest.raises(InputError, match="parameter 'terms'"):
        compare({"a": "a.txt", "b": "b.txt"}, "a.txt", metrics=term_recall)


@pytest.mark.parametrize(("n_sets", "n_systems"), [(1, 2), (24, 10), (113, 2), (113, 10)])
def test_the_table_and_the_figure_fit_a_page(n_sets, n_systems):
    luck = np.random.default_rng(1)
    names = [f"system-{n}" for n in range(n_systems)]
    sets = {
        f"en-l{n}": {"systems": {name: luck.normal(80, 5, 12) for name in names}}
        for n in range(n_sets)
    }
    result = compare_table(sets, n_bootstrap=50)
    tex = result.to_latex()
    assert all(float(scale) >= 0.8 for scale in re.findall(r"scalebox\{(.*?)\}", tex))
    assert all(tex.count(f"{name} &") + tex.count(f"{{{name}}}") == 1 for name in sets)
    assert max(part.count("\\\\\n") for part in tex.split("\\begin{tabular}")) <= 62
    assert tex.count("\\caption") - tex.count("\\addtocounter") == 1
    assert ("Average &" in tex) == (n_sets > 1)
    figure = result.plot()
    assert figure.get_size_inches()[1] < 9
    if n_sets > 100 and n_systems == 2:
        gaps = {name: result.test(names[1], names[0], test_set=name).delta for name in sets}
        labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
        assert labels == [max(gaps, key=gaps.get), min(gaps, key=gaps.get), "Average"]


def test_the_page_quotes_the_entries_that_favour_each_side(cli):
    write_sets({"a": 0.3, "b": 0.3}, {"de": 30})
    cli("out/a/de.txt", "out/b/de.txt", "--ref", "refs/de.txt", "--export", "page.html")
    page = Path("page.html").read_text()
    assert all(f"Entries that favour {side}" in page for side in "AB")
    assert sum(line in page for line in lines_of("refs/de.txt")) >= 10


def test_workers_that_take_whole_test_sets_give_the_same_table(cli, monkeypatch):
    write_sets(sizes={**PAIRS, "en-it": 33})
    alone = cli.json(*TABLE, *QUICK)
    monkeypatch.setattr(experiment.Experiment, "_is_worth_sharing", lambda *_: True)
    assert cli.json(*TABLE, *QUICK) == alone
    assert alone["average"]["scores"]["good"][CHRF] > 80
    write_lines("out/good/en-it.txt", ["one line"])
    assert "en-it" in cli.error(*TABLE, *QUICK)


@pytest.mark.parametrize("pair", [("en", "pt-br"), ("pt-br", "en"), ("en", "es-419")])
@pytest.mark.parametrize("between", "-_")
def test_no_pair_of_languages_drops_out(pair, between):
    write_lines(f"out/{between.join(pair)}.txt", ["a"])
    write_lines(f"out/eng_Latn{between}deu_Latn.txt", ["a"])
    found = matching_paths(Path(f"out/{{src}}{between}{{tgt}}.txt"))
    assert {(place.src, place.tgt) for _, place in found} == {pair, ("eng_Latn", "deu_Latn")}


def test_a_wildcard_never_makes_the_gates_candidate_its_baseline(cli):
    write_sets(sizes=PAIRS)
    Path("out/base/en-fr.txt").unlink()
    sides = "out/base/{set}.txt", "out/poor/{set}.txt"
    assert "baseline has no run on en-fr" in cli.error("gate", *sides, *TABLE[2:], "--set", "en-*")


def test_a_pairs_name_stands_for_its_domains(cli):
    write_sets(sizes={"en-de": 30, "en-fr": 30})
    write_lines("docs.txt", [f"{'chat' if n % 2 else 'news'}\td{n}" for n in range(30)])
    flags = "--docs", "docs.txt", "--average-by", "domain", "--group", "German=*-de"
    found = cli.json(*TABLE, *QUICK, *flags)
    assert found["test_set_order"] == ["en-de/chat", "en-de/news", "en-fr/chat", "en-fr/news"]
    assert found["groups"]["German"]["test_sets"] == ["en-de/chat", "en-de/news"]


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_lists_in_memory_reach_a_function_as_lists(kind):
    def term_recall(output, terms):
        return sum(term in output.split() for term in terms), len(terms)

    rows = [
        {"id": n, "system": name, "output": f"{word} x{n}", "terms": kind([f"x{n}", "y"])}
        for name, word in (("a", "y"), ("b", "z"))
        for n in range(20)
    ]
    expected = {"term_recall": {"a": 1, "b": 0.5}}
    frame = pd.DataFrame(rows)
    assert compare(frame, metrics=term_recall).scores == expected
    outputs = {name: list(own.output) for name, own in frame.groupby("system")}
    by = {"terms": list(frame.terms[:20])}
    assert compare(outputs, by=by, metrics=term_recall).scores == expected


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (["*=char", "de=intl"], "intl"),
        (["de=intl", "*=char"], "char"),
        (["de=intl", "zh"], "intl"),
        (["de=zh", "*=char", "de=intl"], "intl"),
    ],
)
def test_the_last_tokenizer_rule_that_fits_counts(cli, rules, expected):
    write_sets()
    flags = [word for rule in rules for word in ("--tokenize", rule)]
    signature = cli.json(*TABLE, *flags)["test_sets"]["de"]["metrics"]["corpus_bleu"]["signature"]
    assert f"|tok:{expected}|" in signature
