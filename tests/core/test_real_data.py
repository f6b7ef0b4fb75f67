"""Known answers on real reports and on WMT24, and sacreBLEU itself on the same files."""

import json
import subprocess
import sys
from itertools import chain
from pathlib import Path

import pytest
from sacrebleu import BLEU, CHRF, TER

from mtsig_tui.analysis.engine.measuring import TestSet
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.data.align import pair_runs
from mtsig_tui.io.load import load_runs
from mtsig_tui.io.reader import Reader
from mtsig_tui.metrics.counting import count_texts
from mtsig_tui.metrics.ter import Ter
from mtsig_tui.options.reading import ReadOptions
from support.builders import PLAIN_BOOTSTRAP, by_metric, column, write_lines
from support.recorded import recorded


def report(data, ending):
    [path] = (data / "harness").glob(f"*{ending}_report.json")
    return path


def system(data, pair, name):
    return data / "wmt24" / "system-outputs" / pair / f"{name}.txt"


def lines(path):
    return path.read_bytes().decode().removesuffix("\n").split("\n")


def figures(document, metric):
    result = by_metric(document["significance"])[metric]
    keys = ("system_a_score", "system_b_score", "ci_lower", "ci_upper", "p_value")
    return tuple(round(result[key], 4) for key in keys)


@pytest.mark.parametrize(
    ("a", "b", "metric", "expected", "koehn"),
    [
        ("8ef2bc", "dda956", "corpus_chrf", (76.8526, 67.9204, 3.0736, 15.4192, 0.006), 0.002),
        ("dda956", "c6fb75", "corpus_chrf", (67.9204, 60.693, 0.2586, 14.3281, 0.04), 0.019),
        ("dda956", "c6fb75", "corpus_bleu", (50.4537, 43.9833, -3.1142, 16.4808, 0.1878), 0.093),
        ("dda956", "c6fb75", "exact_match_rate", (0.2979, 0.3191, -0.1277, 0.0851, 0.8871), 0.443),
    ],
)
def test_known_answers_on_reports(cli, data, a, b, metric, expected, koehn):
    paths = report(data, a), report(data, b)
    assert figures(cli.json(*paths, *PLAIN_BOOTSTRAP), metric) == expected
    assert figures(cli.json(*paths, "--method", "koehn"), metric)[-1] == koehn


@pytest.mark.parametrize(
    ("a", "b", "metric", "expected"),
    [
        ("8ef2bc", "dda956", "corpus_chrf", (2.4765, 15.9114, 0.006)),
        ("dda956", "c6fb75", "corpus_chrf", (-1.012, 14.8237, 0.0739)),
        ("dda956", "c6fb75", "exact_match_rate", (-0.1481, 0.0952, 0.965)),
    ],
)
def test_known_answers_by_halves(cli, data, a, b, metric, expected):
    document = cli.json(report(data, a), report(data, b))
    assert figures(document, metric)[2:] == expected
    assert document["test_details"][metric]["halves"]


@pytest.mark.parametrize(
    ("pair", "systems", "expected"),
    [
        ("en-de", ("GPT-4", "ONLINE-B"), (-0.875, 0.1789, 0.2018)),
        ("en-zh", ("Gemini-1.5-Pro", "Aya23"), (-0.3006, 3.2814, 0.0719)),
    ],
)
def test_known_answers_by_documents(cli, data, pair, systems, expected):
    paths = [data / "wmt24-all" / "system-outputs" / pair / f"{name}.txt" for name in systems]
    assert figures(cli.json(*paths), "corpus_chrf")[2:] == expected
    outcome = cli("gate", *paths)
    assert (outcome.code, "998 entries in 171 documents" in outcome.out) == (0, True)


def test_known_answers_on_wmt(cli, data):
    german, chinese = (
        [system(data, p, n) for n in ("GPT-4", "ONLINE-B")] for p in ("en-de", "en-zh")
    )
    document = cli.json(*german, "--by", "domain", *PLAIN_BOOTSTRAP)
    assert figures(document, "corpus_chrf") == (58.7354, 59.1027, -0.8071, 0.0577, 0.1019)
    literary = document["slices"]["domain"]["literary"]["significance"][0]
    assert literary["significant"]
    assert literary["delta"] == pytest.approx(-1.5, abs=0.1)
    assert figures(cli.json(*german, "--method", "sacrebleu"), "corpus_chrf")[-1] == 0.049
    assert figures(cli.json(*chinese, *PLAIN_BOOTSTRAP), "corpus_bleu") == (
        41.1298,
        48.2774,
        -7.8751,
        -6.3995,
        0.002,
    )
    assert (
        by_metric(cli.json(*chinese, "--tokenize", "13a")["significance"])["corpus_bleu"]["delta"]
        > 0
    )


@pytest.mark.parametrize(
    ("pair", "n_references", "tokenizer"),
    [("en-de", 1, "13a"), ("en-de", 2, "13a"), ("en-zh", 1, "zh"), ("en-ja", 1, "char")],
)
def test_every_score_is_sacrebleus(cli, data, pair, n_references, tokenizer):
    paths = sorted((data / "wmt24" / "references").glob(f"{pair}.ref*"))[:n_references]
    flags = [flag for path in paths for flag in ("--ref", path)] if n_references > 1 else []
    scores = cli.json("compare", system(data, pair, "any").parent, *flags)["scores"]
    references = list(map(lines, paths))
    outputs = {name: lines(system(data, pair, name)) for name in sorted(scores)}

    def ask():
        metrics = {
            "corpus_chrf": CHRF(word_order=2, references=references),
            "corpus_bleu": BLEU(tokenize=tokenizer, references=references),
        }
        return {
            name: {key: metric.corpus_score(texts, None).score for key, metric in metrics.items()}
            for name, texts in outputs.items()
        }

    theirs = recorded((tokenizer, references, outputs), ask)
    assert (len(scores), len(paths)) == (26 if pair == "en-de" else 3, n_references)
    for name, own in scores.items():
        for key, expected in theirs[name].items():
            assert own[key] == pytest.approx(expected, abs=1e-9), (name, key)


def test_the_sacrebleu_method_gives_its_p_values(cli, data):
    baseline = system(data, "en-de", "GPT-4")
    others = sorted(set(baseline.parent.iterdir()) - {baseline})
    reference = min((data / "wmt24" / "references").glob("en-de.ref*"))
    command = [sys.executable, "-m", "sacrebleu", reference, "-i", baseline, *others, "--paired-bs"]
    command += ["-m", "bleu", "chrf", "--chrf-word-order", "2", "-f", "text"]

    def ask():
        table = subprocess.run(command, capture_output=True, check=True).stdout.decode()
        return [float(part[:6]) for part in table.split("(p = ")[1:]]

    theirs = recorded(("paired-bs", [lines(path) for path in (reference, baseline, *others)]), ask)
    document = cli.json(baseline.parent, "--method", "sacrebleu", "--baseline", "GPT-4")
    ours = [
        by_metric(document["against_baseline"][path.stem])[metric]["p_value"]
        for path in others
        for metric in ("corpus_bleu", "corpus_chrf")
    ]
    assert ours == pytest.approx(theirs, abs=1 / 1001 + 0.00005)


@pytest.mark.parametrize(("pair", "step"), [("en-de", 3), ("en-zh", 12), ("en-ja", 24)])
def test_ter_counts_sacrebleus_edits(data, pair, step):
    references = lines(data / "wmt24" / "references" / f"{pair}.refA.txt")[::step]
    outputs = lines(system(data, pair, "GPT-4"))[::step]
    is_asian = pair != "en-de"
    metric = TER(normalized=is_asian, asian_support=is_asian)
    theirs = recorded(
        ("ter", references, outputs),
        lambda: [
            metric.sentence_score(o, [r]).num_edits
            for o, r in zip(outputs, references, strict=True)
        ],
    )
    steps = count_texts([Ter(is_asian, frozenset([1]))], [outputs], [(r,) for r in references])
    assert finish(steps)[0][0, :, 0].tolist() == theirs


def test_the_ranking_of_26_systems(cli, data):
    document = cli.json(system(data, "en-de", "any").parent)
    assert (len(document["ranking"]), len(document["significance"])) == (26, 325)
    assert {own["p_value"] for own in document["significance"]["(CycleL, CycleL2)"]} == {1}


def test_refusals_to_translate_count_most_against_a_system(cli, data):
    document = cli.json(
        system(data, "en-de", "Claude-3.5"), system(data, "en-de", "GPT-4"), "--top", 3
    )
    against = [own["entry_id"] for own in document["top_entries"] if own["favours"] == "B"]
    assert against == ["713", "726", "970"]


def test_the_harness_own_comparisons_keep_its_numbers(cli, data):
    two, three = sorted((data / "harness-0.4").glob("comparison*"))
    theirs = by_metric(json.loads(two.read_text())["significance"])["corpus_chrf"]
    ours = cli.json(two)["significance"][0]
    assert ours == {key: theirs[key] for key in ours}
    assert len(cli.json(three)["significance"]) == 3


def test_a_real_run_log_gives_a_report_with_intervals(cli, data):
    assert (
        cli("test", data / "harness-0.4" / "toy_run_a.json", "-o", "a.json", "--no-comet").code == 0
    )
    scores = cli.json("a.json", data / "harness-0.4" / "toy_run_a.json")["significance"]
    assert {own["delta"] for own in scores} == {0}


def test_the_harness_current_standard_and_what_its_tools_read(cli, data):
    log, theirs = (data / "harness-0.4" / f"toy_run_a{end}.json" for end in ("", "_report"))
    assert round(cli.json(theirs, theirs)["scores"]["toy_run_a"]["corpus_chrf"], 2) == 77.13
    cli("test", log, "-o", "a.json", "--no-comet")
    ours, theirs = (json.loads(Path(path).read_bytes()) for path in ("a.json", theirs))
    assert ours["source_log"] == str(log.resolve())
    for key in ("scoring_standard", "corpus_chrf", "miss_rate", "miss_count", "total_cost_usd"):
        assert ours["overall"][key] == pytest.approx(theirs["overall"][key], abs=0.005)
    expected = column(theirs["entries"], "chrf_score")
    assert column(ours["entries"], "chrf_score") == pytest.approx(expected, abs=0.005)
    for field in ("by_segment", "by_domain", "by_difficulty"):
        for name, group in theirs[field].items():
            for key in ("count", "exact_match_count", "miss_count", "error_count", "avg_chrf"):
                assert ours[field][name][key] == pytest.approx(group[key], abs=0.01)


def test_of_244_real_runs_one_is_misaligned(data):
    """DLUT-GTCOM's Japanese does hold the translations of lines 50 above, from line 127.

    CycleL's Ukrainian is in Latin letters.
    """
    flagged, flawed = [], []
    for folder in sorted((data / "wmt24-all" / "system-outputs").iterdir()):
        runs = load_runs([folder], Reader(ReadOptions()))
        found = TestSet(runs, pair_runs(runs)).text_review
        flagged += [(own.code, own.message) for own in found.warnings if not own.minor]
        flawed += filter(None, found.flaws)
    assert [code for code, _ in flagged] == ["other_script", "misaligned"]
    assert flawed == ["misaligned"]
    assert flagged[0][1].startswith("The outputs of CycleL are")
    assert flagged[1][1].startswith("DLUT-GTCOM:")


@pytest.mark.parametrize("pair", ["en-de", "en-zh"])
def test_batches_that_were_never_unsorted(cli, data, pair):
    path, outputs = system(data, pair, "GPT-4"), lines(system(data, pair, "GPT-4"))
    batches = (sorted(outputs[start : start + 32], key=len) for start in range(0, 998, 32))
    unsorted = write_lines("unsorted.txt", chain(*batches))
    reference = data / "wmt24" / "references" / f"{pair}.refA.txt"
    assert "unsorted: " in cli.warnings(path, unsorted, "--ref", reference)["misaligned"]
