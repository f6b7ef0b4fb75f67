import unicodedata

import pytest

from support.builders import changed, entries, with_values, write_report

ROWS, OTHER = entries(0.1, 1, 120), entries(0.6, 2, 120)
EVERY = range(120)


def test_a_clean_comparison_has_none(cli):
    assert cli.warnings(write_report("a", ROWS), write_report("b", OTHER)) == {}


@pytest.mark.parametrize(
    ("code", "a", "b", "detail"),
    [
        ("too_few_entries", ROWS[:9], OTHER[:9], "only 9 entries"),
        ("small_sample", ROWS[:29], OTHER[:29], "only 29 entries"),
        ("errored_entries", changed(ROWS, {0, 1}, error="timeout"), OTHER, "2 in a"),
        ("blank_outputs", ROWS, changed(OTHER, {0}, predicted=None), "EMPTY"),
        ("blank_references", *(changed(r, {0}, expected=" ") for r in (ROWS, OTHER)), "1 entry"),
        ("identical_outputs", ROWS, ROWS, "a = b"),
        ("source_copies", ROWS, [{**row, "predicted": row["source"]} for row in ROWS], "120 in b"),
        ("tokenizer", *(changed(r, EVERY, expected="一座房子") for r in (ROWS, OTHER)), "zh"),
        (
            "unicode_forms",
            ROWS,
            [{**row, "predicted": unicodedata.normalize("NFD", row["predicted"])} for row in OTHER],
            "outputs of b",
        ),
        ("not_testable", with_values(ROWS, [1] * 120), OTHER, "judge.score (missing from b)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_warning_reaches_stderr_and_the_exports(cli, tmp_path, code, a, b, detail):
    paths = write_report("a", a), write_report("b", b)
    assert detail in cli.warnings(*paths)[code]
    assert cli(*paths, "--export", "out.csv").err.count(f"[{code}]") == (code != "tokenizer")
    assert (detail in cli(*paths, "--full").out) or code != "tokenizer"
    assert code in (tmp_path / "out.csv").read_text("utf-8")


@pytest.mark.parametrize(("error", "warns"), [(0.004, False), (0.02, True)])
def test_a_stored_score_is_checked_beyond_its_rounding(cli, pair, error, warns):
    score = cli.json(*pair)["scores"]["good"]["corpus_chrf"]
    write_report("good", entries(0.1, seed=1), overall={"corpus_chrf": score + error})
    assert ("stored_score_differs" in cli.warnings(*pair)) == warns


@pytest.mark.parametrize(
    ("config", "extra", "expected"),
    [
        ({"target_lang": "Welsh"}, [], ""),
        ({"target_lang_code": "cym_Latn"}, [], ""),
        ({"target_lang": "Kapampangan"}, [], "not trained on Kapampangan"),
        ({}, [], "The target language is unknown"),
        ({}, ["--target-lang", "crk"], "not trained on crk"),
    ],
)
def test_comet_on_a_language_that_its_encoder_lacks(cli, config, extra, expected):
    path = write_report("a", changed(ROWS, EVERY, comet_score=0.5), config=config)
    message = cli.warnings(path, path, *extra).get("comet_language", "")
    assert expected in message if expected else not message


def test_comet_scores_of_different_models_and_no_p_value(cli):
    rows = changed(ROWS, EVERY, comet_score=0.5)
    paths = [write_report(name, rows, overall={"comet_model": f"model-{name}"}) for name in "ab"]
    assert "a: model-a, b: model-b" in cli.warnings(*paths)["comet_models"]
    assert "comet-compare" in cli("significance", *paths, "--metric", "comet").out
