"""A judge's server that is slow, refuses, fails or stands behind a proxy."""

import json
import time
from email.utils import formatdate

import pytest

from mtsig_tui.metrics import llm_server
from support.builders import write_lines
from support.judge_server import reply, review, serving
from support.judging import COUNT, failing, judged, scores


@pytest.mark.parametrize(
    "fault",
    [
        lambda: (429, {"Retry-After": "0.01"}, "slow down"),
        lambda: (503, {}, "busy"),
        lambda: (500, {}, "context deadline exceeded"),
        lambda: (200, {}, "the provider failed"),
        lambda: {
            "choices": [
                {"error": {"code": 503}, **reply(review({"translation": ""}))["choices"][0]}
            ]
        },
        lambda: None,
        lambda: time.sleep(1.2),
        lambda: "I cannot help with that.",
        lambda: "**Errors:** none. **Score:** 100",
        lambda: '{"errors": [], "score": 850}',
        lambda: '{"score": 50}',
        lambda: "100",
        lambda: '<think>A draft: {"errors": [], "score": 100}',
        lambda: reply('{"errors": [], "score": 100}', "length"),
    ],
)
def test_a_passing_fault_is_retried(cli, server, fault, monkeypatch):
    monkeypatch.setattr(llm_server, "_TIMEOUT_SECONDS", 0.5)
    failing(server, fault, times=2)
    document = cli.json(*judged())
    assert (scores(document), document["warnings"]) == ([95.5, 85.5], [])


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [
        (lambda: "7", 7, 7),
        (lambda: formatdate(time.time() + 60, usegmt=True), 50, 60),
        (lambda: "soon", 0, 0.01),
    ],
)
def test_retry_after_is_in_seconds_or_a_date(cli, server, monkeypatch, header, least, most):
    pauses, start = [], llm_server.Server.__init__

    def recording(self, *arguments):
        start(self, *arguments)
        self.stopped.wait = pauses.append

    monkeypatch.setattr(llm_server.Server, "__init__", recording)
    failing(server, lambda: (429, {"Retry-After": header()}, "slow down"))
    assert scores(cli.json(*judged())) == [95.5, 85.5]
    [pause] = pauses
    assert least <= pause <= most


def test_json_in_a_fence_is_read_and_a_refused_temperature_dropped(cli, server):
    refusal = (400, {}, "Unsupported value: 'temperature'")
    server.answer = lambda t: (
        refusal if "temperature" in server.requests[-1] else f"```json\n{review(t)}\n```"
    )
    for _ in ("asked", "stored"):
        document = cli.json(*judged("--llm-concurrency", 1))
        assert scores(document) == [95.5, 85.5]
        assert document["metrics"]["llm"]["signature"].endswith("|temperature:default")
    assert len(server.requests) == 61


@pytest.mark.parametrize(
    "fault",
    [
        lambda: "No.",
        lambda: (400, {}, "exceeds the context size"),
        lambda: (400, {}, {"code": "invalid_prompt", "message": "Invalid prompt"}),
        lambda: (400, {}, {"message": "Provider returned error", "metadata": {"raw": "unsafe"}}),
        lambda: (403, {}, {"message": "Your input was flagged", "metadata": {"reasons": ["x"]}}),
        lambda: {"choices": [{"finish_reason": "content_filter"}]},
        lambda: {"choices": [{"message": {"content": None, "refusal": "I will not."}}]},
        lambda: reply('{"errors": [], "score": 100}', prompt_tokens=64),
    ],
)
def test_an_entry_without_a_usable_answer_has_no_score(cli, server, fault):
    failing(server, fault, times=3, lines=(7, 9))
    document = cli.json(*judged("--no-cache"))
    assert scores(document) == [95.5, pytest.approx(95.5 - 20 * 18 / 38)]
    assert "2 in beta" in document["warnings"][0]["message"]
    assert document["significance"][0]["significant"]

    failing(server, fault, times=99, lines=(7, 9, 11))
    assert "No verdict on LLM" in cli(*judged("--export", "out.json")).out
    assert "No verdict on LLM" in cli("out.json").out
    assert cli(*judged(command="gate")).code == 3
    server.answer = review
    assert cli(*judged(command="gate")).code == 1


@pytest.mark.parametrize(
    ("answer", "message", "tries"),
    [
        ((401, {}, "Bad key sk-secret"), "check OPENAI_API_KEY", 1),
        ((404, {}, "no model for sk-secret"), "check that it serves judge", 1),
        ((302, {"Location": "/elsewhere"}, ""), "answers 302", 1),
        ((503, {}, "busy"), "after 6 tries", 6),
        ((429, {}, {"code": "insufficient_quota", "message": "No more"}), "no credit", 1),
        ((402, {}, "Pay for sk-sec***cret"), "no credit", 1),
        ((403, {}, "Not with the key …cret"), "check OPENAI_API_KEY", 1),
    ],
)
def test_a_lasting_fault_stops_and_loses_nothing(cli, server, answer, message, tries):
    failing(server, lambda: answer, times=99)
    error = cli.error(*judged("--llm-concurrency", 1))
    assert message in error
    assert "sk-" not in error
    assert "cret" not in error
    assert sum("Satz 7 Nebel" in json.dumps(each) for each in server.requests) == tries
    server.answer = review
    n_judged = len(server.requests) - tries
    assert cli(*judged()).err.startswith(f"judge will get {60 - n_judged} request")


def test_no_server_or_a_dead_one(cli, server, monkeypatch):
    server.shutdown()
    server.server_close()
    assert "cannot be reached" in cli.error(*judged())
    assert "belongs in OPENAI_API_KEY" in cli.error(
        *judged("--llm-url", server.url.replace("//", "//me:key@"))
    )
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert "--llm-url" in cli.error(*judged())


def test_a_server_without_schemas_may_answer_loosely(cli, server):
    def loosely(texts):
        if "response_format" in server.requests[-1]:
            return 400, {}, "json_schema is not supported"
        answer = review(texts).replace('"major"', '"Critical"').replace('"Nebel"', "null")
        return f"Here is my review: {answer} I hope that it helps."

    server.answer = loosely
    document = cli.json(*judged("--why", "--llm-concurrency", 1))
    assert scores(document) == [95.5, 85.5]
    assert document["why"]["errors"]["llm"][0]["bucket"] == "major addition"


@pytest.mark.parametrize("fault", ["Not for sk-secret.", (400, {}, "Not for so long a context")])
def test_the_first_entry_without_a_score_is_explained(cli, server, fault):
    failing(server, lambda: fault, times=99, lines=(7, 9))
    said = cli(*judged()).err
    assert (said.count("Not for"), "sk-secret" in said) == (1, False)


def test_a_judge_that_never_answers_is_soon_asked_no_more(cli, server):
    server.answer = lambda _: (400, {}, "there is no such model")
    assert "there is no such model" in cli.error(*judged("--llm-concurrency", 1))
    assert len(server.requests) < 20


def test_entries_that_always_fail_do_not_end_a_later_run(cli, server):
    write_lines("src.txt", [f"This is sentence {n}" for n in range(400)])
    for name in ("alpha", "beta"):
        write_lines(f"{name}.txt", [f"Satz {n} {name}" for n in range(400)])
    refusal = 400, {}, "Invalid prompt"
    server.answer = lambda t: refusal if int(t["source"].split()[-1]) < 12 else review(t)
    assert (
        cli.json(*judged())["scored_entries"]
        == cli.json(*judged())["scored_entries"]
        == {"llm": 388}
    )


def test_a_judge_on_this_machine_is_reached_without_the_proxy(cli, server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with serving() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        for url in (server.url, server.url.replace("127.0.0.1", "localhost")):
            assert scores(cli.json(*judged("--llm-url", url))) == [95.5, 85.5]
        assert proxy.requests == []
        assert scores(cli.json(*judged("--llm-url", "http://judge.invalid/v1"))) == [95.5, 85.5]
        assert len(proxy.requests) == 60


@pytest.mark.parametrize(
    "answer", [(451, {}, "blocked"), {"choices": None}, {}, (400, {}, "Die Temperature ist 3")]
)
def test_one_filtered_entry_costs_only_that_entry(cli, server, answer):
    failing(server, lambda: answer, times=9)
    document = cli.json(*judged())
    assert document["scored_entries"]["llm"] == COUNT - 1
    assert "temperature" not in document["metrics"]["llm"]["signature"]


def test_an_error_within_a_reply_is_waited_out(cli, server, monkeypatch):
    pauses = []
    monkeypatch.setattr(llm_server.threading.Event, "wait", recording(pauses))
    failing(server, lambda: (200, {}, {"code": 502, "message": "overloaded"}), times=4)
    assert cli.json(*judged())["scored_entries"]["llm"] == COUNT
    assert pauses == [0.001, 0.002, 0.004, 0.008]


def recording(pauses):
    wait = llm_server.threading.Event.wait

    def waiting(event, timeout=None):
        if timeout:
            pauses.append(timeout)
        return wait(event, timeout)

    return waiting


@pytest.fixture
def proxy(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with serving() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        yield proxy


def test_a_connection_that_a_proxy_drops_is_tried_again(cli, proxy):
    failing(proxy, lambda: None, times=2)
    assert scores(cli.json(*judged("--llm-url", "http://judge.invalid/v1"))) == [95.5, 85.5]


@pytest.mark.parametrize(("ranges", "n_proxied"), [("10.0.0.0/8, 127.0.0.0/8", 0), ("::/8", 60)])
def test_a_range_in_no_proxy_keeps_the_key_from_the_proxy(
    cli, proxy, monkeypatch, ranges, n_proxied
):
    monkeypatch.setattr(llm_server, "_is_this_machine", lambda _: False)
    monkeypatch.setenv("no_proxy", ranges)
    assert scores(cli.json(*judged())) == [95.5, 85.5]
    assert len(proxy.requests) == n_proxied


def test_a_deployment_of_azures_gets_its_version_and_its_key(cli, server):
    path = "/openai/deployments/judge/chat/completions?api-version=2024-10-21"
    assert cli(*judged("--llm-url", server.url.removesuffix("/v1") + path)).code == 0
    assert {(each["path"], each["api-key"]) for each in server.requests} == {(path, "sk-secret")}
