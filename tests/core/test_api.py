import dataclasses
import inspect
import json
import random

import pytest
from sacrebleu import BLEU, CHRF

import mtsig_tui
from mtsig_tui import (
    MtsigWarning,
    bootstrap_ci,
    compare_reports,
    corpus_bleu,
    corpus_chrf,
    exact_match_rate,
    paired_bootstrap,
    run_significance_tests,
)
from support.builders import METHODS, changed, column, entries

BUILT_IN = (corpus_chrf, exact_match_rate, corpus_bleu)


def test_the_public_names_fields_and_arguments_stay():
    def fields(kind):
        return " ".join(field.name for field in dataclasses.fields(kind))

    def arguments(function):
        return " ".join(inspect.signature(function).parameters)

    assert all(getattr(mtsig_tui, name) for name in mtsig_tui.__all__)
    assert fields(mtsig_tui.SignificanceResult) == (
        "metric_name system_a_score system_b_score delta p_value n_bootstrap confidence_level "
        "significant winner ci_lower ci_upper"
    )
    assert fields(mtsig_tui.ConfidenceInterval) == (
        "metric_name score ci_lower ci_upper ci_width n_bootstrap confidence_level n_entries seed"
    )
    usual = "n_bootstrap alpha seed"
    how = "method resample_by"
    assert arguments(paired_bootstrap) == f"entries_a entries_b metric_fn {usual} metric_name {how}"
    assert arguments(bootstrap_ci) == f"entries metric_fn {usual} metric_name {how}"
    assert arguments(run_significance_tests).startswith(f"report_a report_b {usual}")
    assert arguments(compare_reports).startswith(f"reports {usual}")


def test_scores_follow_the_rules_for_blank_and_errored_entries():
    rows = changed(changed(entries(0.2), {0}, predicted=" "), {1}, expected="")
    rows = changed(rows, {2}, predicted="[ERROR: timeout]", error="timeout")
    kept = changed(rows, {0}, predicted="EMPTY")
    del kept[1]
    texts = column(kept, "predicted"), [column(kept, "expected")]
    assert corpus_chrf(rows) == pytest.approx(CHRF(word_order=2).corpus_score(*texts).score)
    assert corpus_bleu(rows) == pytest.approx(BLEU().corpus_score(*texts).score)
    assert exact_match_rate(rows) == sum(r["predicted"] == r["expected"] for r in rows) / 59


@pytest.mark.parametrize(
    ("entry", "rate"),
    [
        ({"expected": "Café  noir", "predicted": " cafe\u0301 NOIR"}, 1),
        ({"expected": "yes.", "predicted": "yes"}, 0),
        ({"expected": "empty", "predicted": ""}, 0),
        ({"expected": "", "predicted": ""}, 0),
        ({"expected": "a", "predicted": "b", "exact_match": True}, 1),
        ({"expected": "a", "predicted": "a", "exact_match": False}, 0),
    ],
)
def test_exact_match(entry, rate):
    assert exact_match_rate([entry]) == rate


@pytest.mark.parametrize("metric", BUILT_IN)
def test_the_fast_path_equals_the_slow_one(metric):
    a = changed(entries(0.1, 1, 12), {3}, error="timeout", predicted="")
    b = entries(0.3, 2, 12)

    def slow(rows):
        return metric(rows)

    for method in METHODS[:3]:
        fast_result, slow_result = (
            paired_bootstrap(a, b, f, 50, method=method) for f in (metric, slow)
        )
        assert vars(fast_result) == pytest.approx(vars(slow_result))
    assert vars(bootstrap_ci(a, metric, 50)) == pytest.approx(vars(bootstrap_ci(a, slow, 50)))


def test_randomisation_takes_any_function_too():
    a, b = entries(0.05, 1, 15), entries(0.3, 2, 15)

    def rate(rows):
        return sum(row["predicted"] == row["expected"] for row in rows) / len(rows)

    fast, slow = (paired_bootstrap(a, b, f, method="ar") for f in (exact_match_rate, rate))
    assert fast.p_value == slow.p_value < 1


@pytest.mark.parametrize("metric", [*BUILT_IN, len])
def test_empty_input(metric):
    assert metric([]) == 0
    assert paired_bootstrap([], [], metric).p_value == 1
    assert bootstrap_ci([], metric).n_entries == 0


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        (entries(0, count=59), {}, "60 and 59"),
        (changed(entries(0), {0}, id="x"), {}, "different ids"),
        (changed(entries(0), {0}, id=2), {}, "2 entries have the id '2'"),
        (entries(0), {"n_bootstrap": 39}, "at least 40"),
        (entries(0), {"alpha": 5}, "between 0 and 1"),
        (entries(0), {"method": "t"}, "must be one of auto, bootstrap"),
    ],
)
def test_misuse_is_a_value_error(other, options, message):
    with pytest.raises(ValueError, match=message):
        paired_bootstrap(entries(0.1), other, corpus_chrf, **options)


def test_the_api_gives_the_command_lines_numbers_in_any_order(cli, pair):
    document = cli.json(*pair)
    reports = [json.loads(path.read_text()) for path in pair]
    random.Random(0).shuffle(reports[0]["entries"])
    a, b = (report["entries"] for report in reports)
    expected = document["significance"]
    assert [vars(result) for result in run_significance_tests(*reports)] == expected
    assert [vars(paired_bootstrap(a, b, f, metric_name=f.__name__)) for f in BUILT_IN] == expected
    own = bootstrap_ci(a, corpus_chrf, metric_name="corpus_chrf")
    assert vars(own) == document["confidence_intervals"]["good"]["corpus_chrf"]
    assert compare_reports(pair) == document


@pytest.mark.filterwarnings("ignore::mtsig_tui.MtsigWarning")
def test_three_reports_give_every_pair():
    reports = [{"run_id": name, "entries": entries(0.2, ord(name))} for name in "abc"]
    assert list(compare_reports(reports)["significance"]) == ["(a, b)", "(a, c)", "(b, c)"]


def test_reports_pair_on_shared_ids_and_warn():
    with pytest.warns(MtsigWarning, match="10 from run_1") as caught:
        run_significance_tests({"entries": entries(0.1)}, {"entries": entries(0.6, count=50)})
    assert caught[0].message.code == "entries_excluded"
    assert caught[0].filename == __file__


@pytest.mark.parametrize("metric", BUILT_IN)
@pytest.mark.parametrize(
    "rows",
    [
        [{"hyp": "a", "ref": "a"}],
        [{"predicted": "a", "ref": "a"}],
        [*entries(0), {"id": 99, "hyp": "a"}],
        [*entries(0), {"id": 99, "expected": "a", "prediction": "a"}],
        ["a b"],
        "a b",
        {"expected": "a", "predicted": "a"},
        None,
    ],
)
def test_entries_of_another_shape_are_refused(metric, rows):
    for call in (
        metric,
        lambda r: bootstrap_ci(r, metric),
        lambda r: paired_bootstrap(r, r, metric),
    ):
        with pytest.raises(mtsig_tui.InputError, match='"expected": reference'):
            call(rows)


def test_other_references_are_refused_but_a_callers_own_keys_are_not():
    with pytest.raises(mtsig_tui.InputError, match="references differ on 1 of 60"):
        paired_bootstrap(entries(0), changed(entries(0), {5}, expected="x"), corpus_chrf)
    a, b = ([{"mine": value}] * 20 for value in (3, 1))
    assert paired_bootstrap(a, b, lambda rows: rows[0]["mine"]).delta == 2


def test_bleu_on_chinese_keeps_13a_and_warns():
    rows = [{"expected": "这是一座很大的房子", "predicted": "这是一座很大的屋子"}]
    with pytest.warns(MtsigWarning, match="use zh") as caught:
        assert corpus_bleu(rows) == 0
    assert caught[0].filename == __file__
