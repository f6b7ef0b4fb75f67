"""Files that have no reader of their own: the right answer, or advice that leads to it."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from sacrebleu.metrics import CHRF

from mtsig_tui import InputError, compare
from support.builders import SAMPLES, write_lines

CASES = SAMPLES.with_name("cases")
TEXT = {"corpus_chrf": (82.56, 65.78), "corpus_bleu": (69.35, 47.71)}  # By sacreBLEU.
INSPECT = {"corpus_chrf": (85.83, 67.54), "corpus_bleu": (75.10, 52.05)}
SHEETS = "references-in-a-sheet study.xlsx::outputs --ref study.xlsx::sentences"
TRANSCRIPTS = {"corpus_chrf": (86.98, 74.72), "corpus_bleu": (77.57, 55.07)}
# A folder and the arguments to run in it, then every metric that is tested, with both scores.
ANSWERS = {
    "ids-in-transcripts a.trn b.trn --ref ref.trn": TRANSCRIPTS,
    "ids-in-transcripts a.text b.text --ref ref.text": TRANSCRIPTS,
    "automl-tsv a.tsv b.tsv --column output=3 --column reference=2": TEXT,
    "inspect-log a.json b.json": {**INSPECT, "stored_chrf": (86.44, 66.20)},
    "inspect-log a.json b.json --column output=samples[].output.choices[0].message.content "
    "--column reference=samples[].target --column score:own=samples[].scores.chrf.value": {
        **INSPECT,
        "own": (86.44, 66.20),
    },
    "lighteval-details a.jsonl b.jsonl": TEXT,
    "mateo-workbook mateo-sentences.xlsx": {
        **TEXT,
        "stored_bleu": (67.93, 46.17),
        "stored_chrf": (82.89, 64.98),
        "stored_ter": (14.27, 30.34),
    },
    "minus-one-scores judgments.csv --missing -1": {"score": (8.75, 7.90)},
    "minus-one-scores judgments.csv --as-is": {"score": (5.50, 7.80)},
    "mqm-other-headers a.tsv b.tsv": {"mqm": (1.80, 4.93)},
    "nested-score judged.jsonl": {"summary.total_penalty": (1.30, 3.20)},
    "nested-score judged.jsonl --column score:penalty=summary.total_penalty": {
        "penalty": (1.30, 3.20)
    },
    "pearmut-log campaign.jsonl": {"human": (86.03, 71.13)},
    f"{SHEETS} --column reference=Reference_DE": TEXT,
    f"{SHEETS} --column reference=Reference_DE --column source=English": TEXT,
    "row-counter-id long.csv": {**TEXT, "mqm_avg_score": (-1.49, -2.52)},
    "space-separated-scores judgments.csv": {"score": (86.03, 71.13)},
    "space-separated-scores seg-scores.csv": {"raw.scr": (86.03, 71.13), "z.scr": (0.574, -0.49)},
    "src-is-a-corpus-name a.jsonl b.jsonl --by src": TEXT,
    "stored-bleu-column a.jsonl b.jsonl": {**TEXT, "stored_bleu": (0.679, 0.462)},
    "stored-bleu-column a.jsonl b.jsonl --column score=bleu": {**TEXT, "bleu": (0.679, 0.462)},
    "think-tags a.jsonl b.jsonl --clean": TEXT,
    "unasked-column ratings.tsv --column system=SnippetAlpha --column system=SnippetBeta": {
        "score": (4.07, 3.07)
    },
    "utterance-ids a.text b.text --ref ref.text": TEXT,
}
REFUSALS = {
    "automl-tsv a.tsv b.tsv": "no header",
    "minus-one-scores judgments.csv": "10 scores of exactly -1",
    "one-score-a-file a.comet b.comet": "each whole corpus",
    "promptfoo-csv results.csv": "[PASS] or [FAIL]",
    "source-as-reference out/{system}/news.{set}.* --ref raw/news.{set}.*": "en-de.en does not",
}
ROWS = range(40)


def set_up(case, folders=CASES):
    folder, *arguments = case.split()
    shutil.copytree(folders / folder, ".", dirs_exist_ok=True)
    return arguments


def scores_in(document):
    a, b = document["scores"].values()
    return {name.lower(): (a[name], b[name]) for name in a if name != "exact_match_rate"}


def write_rows(name, rows):
    return write_lines(name, list(map(json.dumps, rows)))


def advised(message):
    """The flags of its last piece of advice."""
    advice = re.split(r"; if it is a score|\nTo see", message)[0]
    return shlex.split(" ".join(re.findall(r"--[a-z-]+(?: '[^']+'| -?[\w=]\S*)?", advice)))


@pytest.mark.parametrize("case", ANSWERS)
def test_known_answers(cli, case):
    found = scores_in(cli.json("significance", *set_up(case)))
    assert found == {name: pytest.approx(both, abs=0.006) for name, both in ANSWERS[case].items()}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusals(cli, case):
    assert REFUSALS[case] in cli.error("significance", *set_up(case))


@pytest.mark.parametrize(
    ("case", "folders"),
    [
        ("automl-tsv a.tsv b.tsv", CASES),
        ("minus-one-scores judgments.csv", CASES),
        ("source-as-reference out/{system}/news.{set}.* --ref raw/news.{set}.*", CASES),
        ("headerless-tsv a.tsv b.tsv", SAMPLES),
    ],
)
def test_advice_works(cli, case, folders):
    arguments = ["significance", *set_up(case, folders)]
    flags = advised(cli.error(*arguments))
    assert flags
    assert cli(*arguments, *flags).code == 0


def test_every_file_can_be_inspected(cli):
    for path in (*CASES.rglob("*.*"), *SAMPLES.rglob("*.*")):
        if path.is_file():
            outcome = cli("inspect", path)
            assert (outcome.code, outcome.err) == (0, "")
            assert outcome.out.startswith(f"{path}: ")


def test_inspecting_a_refused_file_shows_its_fields(cli):
    set_up("automl-tsv")
    before = cli("inspect", "a.tsv").out
    assert "would be refused" in before
    assert re.search(r"1 +– +The bakery", before)
    after = cli("inspect", "a.tsv", "--column", "output=3", "--column", "source=1").out
    assert "1 system (a), with 30 entries" in after
    assert re.search(r"1 +source +The bakery", after)


def test_one_message_for_many_entries_is_named(cli):
    found = cli.warnings(*set_up("error-strings a.txt b.txt --ref ref.txt"))
    assert "'ERROR: request timed out' for 8 in a" in found["repeated_output"]


def test_a_guessed_number_gives_no_verdict(cli):
    rows = [
        {"id": n, "system": name, "warmth": n * 7 % 5 + gap, "zest": n * 3 % 7 + gap, "n": gap}
        for gap, name in enumerate("ab")
        for n in ROWS
    ]
    path = write_rows("all.jsonl", rows)
    message = cli.error("significance", path)
    assert "unclear which number" in message
    assert "warmth, zest." in message
    assert list(scores_in(cli.json(path, *advised(message)))) == ["zest"]
    assert list(scores_in(cli.json(path, "--column", "score=warmth"))) == ["warmth"]


@pytest.mark.parametrize(("field", "code"), [("zest", 0), ("n_ratings", 2), ("worker_id", 2)])
def test_the_only_number_is_the_score_unless_it_is_a_count_or_a_key(cli, field, code):
    rows = [{"id": n, "system": s, field: (n * 7 + ord(s)) % 5} for s in "ab" for n in ROWS]
    assert cli("significance", write_rows("all.jsonl", rows)).code == code


def test_a_nested_number_has_to_be_named(cli):
    rows = [{"id": n, "system": s, "meta": {"heat": n * ord(s) % 5}} for s in "ab" for n in ROWS]
    assert "--metric meta.heat" in cli.error("significance", write_rows("all.jsonl", rows))


@pytest.mark.parametrize("scale", [(-1, 0, 1), (-25, -5, -1, 0), (-1, 0.3, -0.4, 0.9)])
def test_a_scale_with_negative_values_is_left_alone(scale):
    scores = [scale[n % len(scale)] for n in range(48)]
    assert compare({"a": scores, "b": scores[::-1]}).scores["score"]["a"] == pytest.approx(
        sum(scale) / len(scale)
    )


def test_rows_deep_in_a_document_are_found_and_filtered(cli):
    rows = [
        {"id": n, "system": s, "score": n % 4 + gap + 10 * kept, "kept": bool(kept)}
        for gap, s in enumerate("ab")
        for kept in (0, 1)
        for n in range(40 * kept, 40 * kept + 40)
    ]
    Path("all.json").write_text(json.dumps({"run": {"items": rows}}))
    flags = advised(cli.error("significance", "all.json"))
    assert flags == ["--rows", "run.items"]
    assert scores_in(cli.json("all.json", *flags))["score"] == (6.5, 7.5)
    assert compare("all.json", rows="run.items[?kept]").scores["score"] == {"a": 11.5, "b": 12.5}
    assert "some at run.items" in cli.error("significance", "all.json", "--rows", "items")


def test_a_path_leads_into_json_in_a_cell(cli):
    rows = [(n, s, json.dumps({"grade": n % 2 + ord(s) - 97})) for s in "ab" for n in ROWS]
    pd.DataFrame(rows, columns=["id", "system", "judge"]).to_csv("all.csv", index=False)
    found = cli.json("all.csv", "--column", "score:grade=judge.grade")
    assert scores_in(found) == {"grade": (0.5, 1.5)}


def test_winners_give_a_preference(cli):
    winners = ["ours"] * 24 + ["Tie"] * 8 + ["base"] * 8
    frame = pd.DataFrame({"id": ROWS, "better": winners})
    frame.to_csv("votes.csv", index=False)
    expected = {"preference": {"base": 0.3, "ours": 0.7}}
    assert compare("votes.csv", columns={"winner": "better"}).scores == expected
    assert compare(frame, columns={"winner": "better"}).scores == expected
    frame.loc[0, "better"] = "theirs"
    with pytest.raises(InputError, match="two systems"):
        compare(frame, columns={"winner": "better"})


@pytest.mark.parametrize("mark", ["-1", "-1.0", "failed"])
def test_missing_scores_leave_their_entries_out(mark):
    lines = ["id,system,score", *(f"{n},a,{n % 2 + 5}" for n in ROWS)]
    lines += (f"{n},b,{mark if n % 2 else 3}" for n in ROWS)
    missing = -1 if mark != "failed" else mark
    found = compare(write_lines("all.csv", lines), missing=missing)
    assert found.scores == {"score": {"a": 5, "b": 3}}


def test_a_name_in_another_case_is_the_same_system(cli):
    lines = [f"{n},{'Base' if n == 3 else 'base'},{n % 2}" for n in ROWS]
    lines += (f"{n},ours,1" for n in ROWS)
    found = cli.json(write_lines("all.csv", ["id,system,score", *lines]))
    assert found["scores"] == {"base": {"score": 0.5}, "ours": {"score": 1}}


def test_a_score_with_units_is_not_dropped_unseen(cli):
    lines = [f"{n},{s},{n % 3},{n % 7} pts" for s in "ab" for n in ROWS]
    outcome = cli("significance", write_lines("all.csv", ["id,system,score,fluency", *lines]))
    assert "fluency" in outcome.out + outcome.err


def test_a_chat_token_on_every_line_makes_no_table(cli):
    set_up("error-strings")
    lines = Path("b.txt").read_text().splitlines()
    write_lines("a.txt", [f"{line}<|im_end|>" for line in lines])
    found = cli.json("a.txt", "b.txt", "--ref", "ref.txt", "--clean")
    assert scores_in(found)["corpus_chrf"] == pytest.approx((65.78, 65.78), abs=0.006)


def test_inspect_archives_are_read_from_their_folder(cli):
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile
    Path("logs").mkdir()
    for name in "ab":
        log = json.loads((CASES / "inspect-log" / f"{name}.json").read_text())
        with zipfile.ZipFile(f"logs/{name}.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
            for sample in log.pop("samples"):
                archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
            archive.writestr("header.json", json.dumps(log))
    assert scores_in(cli.json("logs"))["corpus_chrf"] == pytest.approx((85.83, 67.54), abs=0.006)
    Path("logs/a.eval").write_bytes(Path("logs/a.eval").read_bytes()[:500])
    assert "a.eval: this file is not a log" in cli.error(
        "significance", "logs/a.eval", "logs/b.eval"
    )


def test_inspects_words_and_grades_are_numbers(cli):
    for name, word, grade in (("a", "Yes", "C"), ("b", "no", "P")):
        log = json.loads((CASES / "inspect-log" / f"{name}.json").read_text())
        for sample in log["samples"]:
            sample["scores"] = {"fluent": {"value": word}, "parts": {"value": {"terms": grade}}}
        Path(f"{name}.json").write_text(json.dumps(log))
    found = scores_in(cli.json("a.json", "b.json", "-m", "fluent", "-m", "parts.terms"))
    assert found == {"fluent": (1, 0), "parts.terms": (1, 0.5)}


def test_pearmut_keeps_a_raters_last_word(cli):
    def page(number, user, a, **more):
        item = {"item_id": f"i{number}", "src": "x", "tgt": {"a": "y", "b": "z"}, **more}
        ratings = {"a": {"score": a}, "b": {"score": 50}}
        return {"annotation": [ratings], "item": [item], "user_id": user, "item_i": number}

    pages = [page(n, user, 0) for n in ROWS for user in ("reset", "redone")]
    pages += ({"annotation": "__RESET__", "user_id": "reset", "item_i": n} for n in ROWS)
    pages += (page(n, "redone", 70) for n in ROWS)
    pages += (page(n, "second", 90) for n in ROWS)
    pages.append(page(99, "second", 0, validation={"a": {"score": [0, 10]}}))
    assert scores_in(cli.json(write_rows("campaign.jsonl", pages))) == {"human": (80, 50)}


def test_scores_that_name_a_reference_choose_it(cli):
    set_up("error-strings")
    first, second = (Path(name).read_text().splitlines() for name in ("ref.txt", "b.txt"))
    outputs = {"one": first[:15] + second[15:], "two": second[:10] + first[10:]}
    write_lines("wmt/references/en-de.refA.txt", first)
    write_lines("wmt/references/en-de.refB.txt", second)
    write_lines("wmt/sources/en-de.txt", [f"Line {n}." for n in range(30)])
    paths = [write_lines(f"wmt/system-outputs/en-de/{n}.txt", own) for n, own in outputs.items()]
    write_lines("COMET-refB.seg.score", [f"{n}\t0.{k % 9}" for n in outputs for k in range(30)])
    for flags, used, other, references in (
        ([], "refA", "refB", first),
        (["--scores", "comet=COMET-refB.seg.score"], "refB", "refA", second),
    ):
        expected = CHRF(word_order=2).corpus_score(outputs["one"], [references]).score
        assert cli.json(*paths, *flags)["scores"]["one"]["corpus_chrf"] == pytest.approx(expected)
        heading = "".join(cli("significance", *paths, *flags).out.splitlines()[:4])
        assert heading.index(used) < heading.index(other)


def test_a_cell_that_says_document_makes_no_header(cli):
    for name, gap in (("a", 0), ("b", 3)):
        write_lines(
            f"{name}.csv", ["item,level,errors", *(f"E{n},document,{n % 4 + gap}" for n in ROWS)]
        )
    assert scores_in(cli.json("a.csv", "b.csv")) == {"errors": (1.5, 4.5)}


@pytest.mark.parametrize("header", [["system id score"], []])
def test_a_title_above_columns_with_spaces_is_no_row(cli, header):
    rows = [f"{name} {n} {n % 4 + gap}" for gap, name in enumerate("ab") for n in ROWS]
    path = write_lines("scores.txt", ["DA scores 2024", "", *header, *rows])
    flags = [] if header else ["--column=system=1", "--column=id=2", "--column=score:score=3"]
    assert scores_in(cli.json(path, *flags)) == {"score": (1.5, 2.5)}


def test_a_winner_may_be_missing_in_another_case_or_looked_up():
    winners = ["ours"] * 14 + ["Ours", "", "N/A", "-1"] + ["base"] * 5
    path = write_lines("votes.csv", ["id,won", *(f"{n},{own}" for n, own in enumerate(winners))])
    expected = {"preference": {"base": 0.25, "ours": 0.75}}
    assert compare(path, columns={"winner": "won"}, missing=-1).scores == expected
    sides = [("left", "ours", "base")] * 10 + [("right", "base", "ours")] * 20
    sides += [("left", "base", "ours")] * 10
    pd.DataFrame(sides, columns=["choice", "l", "r"]).to_csv("sides.csv")
    assert compare("sides.csv", columns={"winner": "choice=='left' && l || r"}).scores == expected


def test_the_users_roles_outrank_a_tools(cli):
    arguments = set_up("inspect-log a.json b.json --column output=target")
    assert scores_in(cli.json("compare", *arguments))["corpus_chrf"] == (100, 100)


@pytest.mark.parametrize("header", [["system id score"], []])
def test_a_blank_line_near_the_top_costs_no_row(cli, header):
    first, *rows = header + [
        f"{s} {n} {40 * (n == 0) + gap}" for gap, s in enumerate("ab") for n in ROWS
    ]
    flags = [] if header else ["--column=system=1", "--column=id=2", "--column=score:score=3"]
    found = cli.json(write_lines("scores.txt", [first, "", *rows]), *flags)
    assert scores_in(found) == {"score": (1, 2)}


@pytest.mark.parametrize(("line", "cause"), [(0, "2 entries have the id"), (None, "line 5")])
def test_a_transcript_with_a_repeated_or_a_lost_id_is_refused(cli, line, cause):
    set_up("ids-in-transcripts")
    lines = Path("b.text").read_text().splitlines()
    lines[4] = "Hier fehlt die Nummer." if line is None else lines[line]
    write_lines("b.text", lines)
    assert cause in cli.error("significance", "a.text", "b.text", "--ref", "ref.text")


def test_closing_rows_are_told_by_their_numbers(cli):
    found = cli.json(*set_up("closing-rows-label-last a.csv b.csv"))
    assert scores_in(found) == {"bleurt_score": pytest.approx((-0.105, 0.013), abs=0.0006)}
    assert found["n_entries"] == 36
    assert "entries_excluded" in [warning["code"] for warning in found["warnings"]]


@pytest.mark.parametrize("name", ["ranks.csv", "weak_third.csv"])
def test_a_judgement_counts_for_the_two_systems_that_it_compares(cli, name):
    set_up("pairwise-ranks")
    winner = "system1rank < system2rank && system1Id || system1rank > system2rank && system2Id"
    command = ["significance", name, "--column", f"winner={winner} || 'tie'"]
    if name == "ranks.csv":
        command += advised(cli.error(*command))
    found = cli.json(*command)
    assert (found["n_entries"], found["significance"][0]["significant"]) == (16, False)
    assert scores_in(found) == {"preference": pytest.approx((0.688, 0.312), abs=0.001)}


def test_a_table_of_whole_test_sets_gets_no_verdict(cli):
    assert "each entry" in cli.error("significance", *set_up("table-of-corpus-scores results.csv"))


def test_a_function_gets_each_systems_own_post_edit(cli):
    found = cli.json(*set_up("own-field edits.csv -m python:metric.py:untouched"))
    assert scores_in(found) == {"untouched": pytest.approx((1 / 3, 1 / 2))}


@pytest.mark.parametrize(
    "case",
    [
        "json-lists-by-test-set a.json b.json --ref refs.json",
        "set-pattern-on-wide-tables data/{set}.csv",
    ],
)
def test_test_sets_by_key_or_by_file(cli, case):
    first, second = cli.json("table", *set_up(case))["test_sets"].values()
    assert scores_in(first)["corpus_chrf"] == pytest.approx((87.71, 78.79), abs=0.006)
    assert scores_in(second)["corpus_bleu"] == pytest.approx((75.69, 50.39), abs=0.006)


@pytest.mark.parametrize("path", ["en_de", "en_de[].{output:@}"])
def test_a_path_to_the_rows_serves_the_references_too(cli, path):
    found = cli.json(
        *set_up("json-lists-by-test-set a.json b.json --ref refs.json"), "--rows", path
    )
    assert scores_in(found)["corpus_chrf"] == pytest.approx((87.71, 78.79), abs=0.006)


BLOCKS = {
    "corpus_chrf": (86.98, 74.72),
    "corpus_bleu": (77.57, 55.07),
    "comet_score": (87.94, 86.16),
}


@pytest.mark.parametrize("layout", ["named", "repeated", "objects", "one object"])
def test_each_systems_block_brings_its_scores(cli, layout):
    set_up("column-blocks")
    rows = pd.read_csv("sheet.csv").to_numpy().tolist()
    roles = ("reference=German: Reference", "output=German: MT1", "output=German: MT2")
    arguments = ["sheet.csv", *(f"--column={role}" for role in roles)]
    if layout == "repeated":
        header = [["", "", "", "one", "", "two", ""], ["id", "src", "ref", *["MT", "Comet"] * 2]]
        pd.DataFrame(header + rows).to_csv("sheet.csv", header=False, index=False)
        arguments = ["sheet.csv"]
    elif layout != "named":
        objects = []
        for key, _, reference, a, a_score, b, b_score in rows:
            systems = {"one": {"mt": a, "comet": a_score}, "two": {"mt": b, "comet": b_score}}
            systems = systems if layout == "objects" else {"engines": systems}
            objects.append({"id": key, "ref": reference, **systems})
        arguments = [write_rows("sheet.jsonl", objects)]
    found = cli.json(*arguments)
    assert scores_in(found) == {name: pytest.approx(x, abs=0.006) for name, x in BLOCKS.items()}
    assert layout == "named" or list(found["scores"]) == ["one", "two"]
