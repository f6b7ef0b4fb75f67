"""What the judge is asked, and how its answers are read."""

import json
from pathlib import Path

import pytest

from mtsig_tui.metrics import llm, llm_server
from mtsig_tui.metrics.llm_prompt import Prompt
from support.builders import write, write_lines
from support.judge_server import reply, review
from support.judging import COUNT, judged, scores


def test_parts_of_an_answer_and_odd_counts_are_read(cli, server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": '{"score": 1}'}]}
    server.answer = lambda t: reply(
        [thought, {"type": "text", "text": review(t)}], total_tokens=float("inf"), prompt_tokens=300
    )
    assert scores(cli.json(*judged())) == [95.5, 85.5]


@pytest.mark.parametrize(
    ("name", "languages"),
    [
        ("en-de", ["en", "de"]),
        ("wmt24.en-de_DE", ["en", "de_DE"]),
        ("eng_Latn-ayr_Latn", ["eng_Latn", "ayr_Latn"]),
        ("en-pam", ["en", "pam"]),
        ("dev-de", []),
        ("news", []),
    ],
)
def test_a_test_sets_name_gives_the_languages(cli, server, name, languages):
    for system in ("alpha", "beta"):
        write(f"{name}/{system}.txt", Path(f"{system}.txt").read_bytes())
    assert cli("table", "{set}/{system}.txt", *judged("--sample", 1)[3:]).code == 0
    texts = json.loads(server.requests[0]["messages"][1]["content"])
    assert list(texts.values())[:-2] == languages


@pytest.mark.parametrize(
    "form", ["{}", " {}.\n", "**{}**", "Score: {}/100", "<think>3</think>{}\n\nSo."]
)
def test_a_template_is_filled_in_and_may_get_a_bare_number(cli, server, form):
    write(
        "p.txt", 'From {source_lang} to {target_lang}: "{source_seg}" is "{target_seg}". {"a": 1}\n'
    )
    write_lines("src.txt", [f"{{output}} {n}" for n in range(COUNT)])
    server.answer = lambda prompt: form.format(40 if "Nebel" in prompt else 90)
    flags = "--llm-prompt", "p.txt", "--source-lang", "en", "--target-lang", "Low German"
    assert scores(cli.json(*judged(*flags))) == [90, 65]
    content = 'From English to Low German: "{output} 1" is "Das ist Satz 1 Nebel". {"a": 1}'
    assert [{"role": "user", "content": content}] in [each["messages"] for each in server.requests]
    assert "response_format" not in server.requests[0]


@pytest.mark.parametrize("answer", ["-5", "101", "3 errors", "4/5", "1. Accuracy is poor"])
def test_what_only_starts_with_a_number_is_no_score(cli, server, answer):
    write("p.txt", "{output}")
    server.answer = lambda _: answer
    assert "gave no score" in cli.error(*judged("--llm-prompt", "p.txt"))


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{source} {ouput}", "unknown placeholder {ouput} (did you mean 'output'?)"),
        ("{source}", "no {output}"),
        ("{output} {reference_seg}", "--ref"),
        ("{output} in {target_lang}", "--target-lang NAME"),
    ],
)
def test_a_template_that_cannot_be_filled_costs_no_request(cli, server, template, message):
    write("p.txt", template)
    assert message in cli.error(*judged("--llm-prompt", "p.txt"))
    assert server.requests == []


def test_the_prompt_is_an_input(cli, server):
    write("prompt.md", "Be harsh.")
    assert "input files" in cli.error(*judged("--llm-prompt", "prompt.md", "--export", "prompt.md"))
    assert (Path("prompt.md").read_text(), server.requests) == ("Be harsh.", [])


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        ("Score (0-100): 85", 85),
        ("85 out of 100", 85),
        ("85%", 85),
        ("Two small errors.\n**Final score:** 85", 85),
        ('{"score": 85, "errors": ["grammar"]}', 85),
        ('[THINK]{"score": 100}[/THINK]40', 40),
        ("2\n\nFinal score: 80", None),
        ("1.\nThe verb is wrong.\n2.\nGrammar.\nScore: 70", None),
        ("100\n\nWait, it has errors. Score: 40", None),
    ],
)
def test_an_answer_to_a_template_counts_if_it_states_one_score(answer, score):
    found = Prompt("Rate {output}.").score_in(answer)
    assert (found and found.value) == score


def test_a_prompt_that_just_fills_a_usual_context_was_cut():
    prompt = [("user", "Donaudampfschiff " * 500)]
    llm._require_whole_prompt(prompt, llm_server.Reply("", "", False, 2047, 0))
    with pytest.raises(llm_server.UnusableError, match="2,048 tokens"):
        llm._require_whole_prompt(prompt, llm_server.Reply("", "", False, 2048, 0))


def test_a_users_prompt_is_never_followed_by_another_question(cli, server):
    write("stars.txt", "Give {output} one to five stars.")
    server.answer = lambda _: "★★★★☆"
    problem = cli.error(*judged("--llm-prompt", "stars.txt", "--llm-concurrency", 1))
    assert "★★★★☆" in problem
    assert "0 to 100" in problem
    assert {len(request["messages"]) for request in server.requests} == {1}


def test_doubled_braces_reach_the_judge_single(cli, server):
    write("json.txt", 'Judge {output}. Answer as {{"score": 50}}.')
    server.answer = lambda _: '{"score": 70}'
    assert scores(cli.json(*judged("--llm-prompt", "json.txt"))) == [70, 70]
    assert server.requests[0]["messages"][0]["content"].endswith('as {"score": 50}.')


def test_the_two_languages_have_a_key_each(cli, server):
    cli.json(*judged("--source-lang", "en"))
    cli.json(*judged("--target-lang", "en"))
    assert len(server.requests) == 2 * 60


def test_text_that_would_get_no_verdict_costs_no_request(cli, server):
    write("beta.txt", Path("beta.txt").read_text().replace("\n", "</s>\n"))
    assert "--clean" in cli.error(*judged())
    assert server.requests == []
    assert scores(cli.json(*judged("--clean"))) == [95.5, 85.5]
