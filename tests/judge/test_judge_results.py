"""The LLM judge's scores and verdicts, on the command line and in the app."""

import json
import time
from pathlib import Path

import pytest

from mtsig_tui import limits
from mtsig_tui.metrics import llm
from mtsig_tui.options.models import ModelOptions
from mtsig_tui.options.reading import ReadOptions
from support.app_user import running
from support.builders import write_lines
from support.judge_server import review
from support.judging import COUNT, FILES, failing, judged, scores
from support.tables import GOLDEN


def test_each_distinct_output_is_judged_once_blind_and_kept(cli, server):
    outcome = cli(*judged("--why", "--target-lang", "German", "--export", "out.json"))
    document = json.loads(Path("out.json").read_text())
    assert outcome.err.startswith("judge will get 60 requests.")
    assert (scores(document), document["metrics"]["llm"]["tokens"]) == ([95.5, 85.5], 600)
    [part] = document["why"]["errors"]["llm"]
    assert (part["bucket"], part["a"], part["b"]) == ("major addition", 0, 20)
    assert "loses most on major addition" in outcome.out
    first = server.requests[0]
    assert (first["temperature"], first["key"]) == (0, "Bearer sk-secret")
    assert first["response_format"]["json_schema"]["schema"]["required"] == ["errors", "score"]
    assert '"target_language": "German"' in first["messages"][1]["content"]
    assert not any(name in json.dumps(server.requests) for name in ("alpha", "beta"))
    assert "sk-secret" not in outcome.out + outcome.err + json.dumps(document)
    assert cli.json(*judged("--why", "--target-lang", "German")) == document
    assert cli("out.json").out == outcome.out
    assert len(server.requests) == 60


def test_a_larger_sample_keeps_the_smaller_ones_entries(cli, server):
    assert [cli.json(*judged("--sample", n))["n_entries"] for n in (10, 25, 99)] == [10, 25, 40]
    assert len(server.requests) == 60


def test_very_many_requests_need_a_yes_and_kin_a_warning(cli, server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNASKED_REQUESTS", 59)
    assert "60 requests; add --yes" in cli.error(*judged())
    assert not server.requests
    assert "judges_itself" in cli.warnings(*FILES, "--metric", "llm:org/Beta-7b", "--yes")


async def test_the_app_asks_shows_quick_metrics_first_and_marks_errors(server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNASKED_REQUESTS", 59)
    read = ReadOptions(
        (write_lines("ref.txt", [f"Dies ist Satz {n}" for n in range(COUNT)]),), Path("src.txt")
    )
    scorers = {"llm": llm.Judge("judge", "", ModelOptions())}
    server.answer = lambda texts: time.sleep(0.3 * is_slow) or review(texts)
    is_slow = True
    async with running(*FILES[:2], read=read, scorers=scorers, metrics=("bleu", "llm")) as user:
        assert "60 requests. Go on?" in user.reads
        user.hit("down", "enter")
        await user.until("LLM: scoring…")
        assert "better on BLEU" in user.reads
        is_slow = False
        await user.wait()
        await user.press("3")
        assert "LLM: major addition" in user.reads


def test_ctrl_c_says_that_nothing_is_lost(cli, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(llm, "_next_of", interrupted)
    outcome = cli(*judged())
    assert (outcome.code, "so far are saved" in outcome.err) == (130, True)


def test_a_saved_result_takes_the_flags_that_it_was_saved_with(cli):
    shown = cli(*judged("--why", "--export", "out.json")).out
    assert cli("significance", "out.json", "--why").out == shown
    assert "as it was saved" in cli.error("significance", "out.json", "--seed", 7)


def test_saved_scores_keep_the_lack_of_a_verdict(cli, server):
    failing(server, lambda: "No.", times=99, lines=(7, 9, 11))
    cli(*judged("--save-scores", "new.csv"))
    for path in ("new.csv", GOLDEN / "saved-scores-1.csv"):
        document = cli.json(*FILES, "--scores", f"llm={path}", "--as-is")
        assert (document["significance"], document["withheld"][0]["code"]) == ([], "unscored")
        assert scores(document) == [95.5, pytest.approx(95.5 - 20 * 17 / 37)]


@pytest.mark.parametrize("failed", ["de", "fr"])
def test_failures_on_any_test_set_take_the_averages_verdict(cli, server, failed):
    for name in ("de", "fr"):
        for system in ("alpha", "beta"):
            lines = Path(f"{system}.txt").read_text().splitlines()
            write_lines(f"{name}/{system}.txt", [f"{line} {name}" for line in lines])
    server.answer = lambda t: "No." if t["translation"].endswith(f"1 Nebel {failed}") else review(t)
    table = cli.json("table", "{set}/{system}.txt", *judged()[3:])
    assert (table["metrics"]["llm"]["withheld"], table["average"]["significance"]) == (True, [])
    assert [name for name, part in table["test_sets"].items() if not part["significance"]] == [
        failed
    ]
