"""Limits, signals, full disks and odd terminals: no traceback, no hang, no half-written file."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mtsig_tui import limits
from mtsig_tui.analysis.engine import experiment, measuring
from mtsig_tui.cli.main import with_wildcards_expanded
from mtsig_tui.io.load import reload_run
from mtsig_tui.metrics.workers import usable_cores
from support.builders import changed, entries, spawn, write, write_lines, write_report


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: write_report("x", changed(entries(0), {0}, expected="x" * 100_001)), "100,000"),
        (
            lambda: write_report("x", changed(entries(0), {0}, predicted="x" * 2_000_001)),
            "2,000,000",
        ),
        (lambda: write("x.json", "[" * 200_000), "nested too deeply"),
        (lambda: write("x.jsonl", "{}\n" * 2_000_001), "2,000,000"),
        (lambda: os.truncate(write("x.json", ""), 512 * 2**20 + 1) or "x.json", "512 MB"),
        (lambda: os.mkfifo("x.json") or "x.json", "an unused pipe"),
        (lambda: Path("x.json").symlink_to("x.json") or "x.json", "symbolic links"),
    ],
)
def test_a_file_past_a_limit_is_refused(cli, pair, make, cause, monkeypatch):
    monkeypatch.setattr("mtsig_tui.io.content._WAIT_FOR_WRITER_SECONDS", 0)
    path = make()
    message = cli.error("significance", pair[0], path)
    assert Path(path).name in message
    assert cause in message


def test_work_past_a_limit_is_refused_before_it_starts(cli, pair, monkeypatch):
    monkeypatch.setattr(measuring, "count_texts", None)
    assert "200" in cli.error("significance", *[pair[0]] * 201)
    assert "1,000,000" in cli.error(*pair, "--n-bootstrap", 1_000_001)
    monkeypatch.setattr(limits, "_machine_memory", lambda: 2**30)
    assert "GB of memory" in cli.error(*pair * 30, "--n-bootstrap", 1_000_000)


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


@pytest.mark.skipif(
    sys.platform != "linux" or usable_cores() < 2, reason="looks for workers in /proc"
)
@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_ter_and_its_workers(sent, code):
    for name, key in (("a.txt", "predicted"), ("ref.txt", "expected")):
        write_lines(name, [" ".join(row[key] for row in entries(0.6, count=300))] * 400)
    process = spawn(
        *("a.txt", "a.txt", "--ref", "ref.txt", "--metric", "ter", "--export", "out.json"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    # Until it has a thread that feeds a worker. One that is half started ends a moment later.
    while not (children(process) and len(list(Path(f"/proc/{process.pid}/task").iterdir())) > 1):
        assert process.poll() is None
        time.sleep(0.05)
    workers = children(process)
    process.send_signal(sent)
    assert (process.communicate(timeout=60), process.returncode) == ((b"", b""), code)
    assert not any(Path(f"/proc/{worker}").exists() for worker in workers)
    assert not Path("out.json").exists()


def test_a_kill_during_an_export_leaves_the_old_file(pair):
    write("out.json", "old")
    script = (
        "import os, sys; os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "from mtsig_tui.cli.main import main; main()"
    )
    result = subprocess.run([sys.executable, "-c", script, *pair, "--export", "out.json"])
    assert (result.returncode, Path("out.json").read_text()) == (-9, "old")


def test_a_full_disk_leaves_the_old_file_and_nothing_else(pair):
    write("out.json", "old")
    process = spawn(
        *(*pair, "--export", "out.json"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert process.communicate()[1].startswith(b"Error: out.json: cannot write it")
    assert (process.returncode, Path("out.json").read_text()) == (2, "old")
    assert len(list(Path().iterdir())) == 3


def test_a_closed_pipe_is_quiet_and_costs_no_export(pair):
    process = spawn("significance", *pair, "--export", "out.json")
    process.stdout.close()
    with process:
        assert (process.stderr.read(), process.wait()) == (b"", 141)
    assert json.loads(Path("out.json").read_bytes())["n_entries"] == 60


def test_a_terminal_that_cannot_show_greek(pair):
    process = spawn(*pair, env={**os.environ, "PYTHONIOENCODING": "latin-1"})
    assert "95% CI on d" in process.communicate()[0].decode("ascii")
    assert process.returncode == 0


def test_a_file_that_changes_mid_run_is_reported_as_it_was_read(cli, pair, monkeypatch):
    before, pair_runs, seen = cli.json(*pair), experiment.pair_runs, []

    def overwrite_then_pair(runs):
        seen.extend(runs)
        write_report("good", entries(0.9))
        return pair_runs(runs)

    monkeypatch.setattr(experiment, "pair_runs", overwrite_then_pair)
    assert cli.json(*pair) == before
    with pytest.raises(ValueError, match="has changed"):
        reload_run(seen[0].provenance)


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("mtsig sig", "significance"),
        ("mtsig gate --mar", "--margin"),
        ("mtsig --method k", "koehn"),
        ("mtsig gate --metric bl", "bleu"),
    ],
)
def test_shell_completion(words, offered):
    asked = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    process = spawn(env={**os.environ, **asked, "_MTSIG_COMPLETE": "bash_complete"})
    assert process.communicate()[0].decode().split() == [f"plain,{offered}"]


def test_an_export_to_a_closed_stdout(pair):
    process = spawn(*pair, "--export", "-", preexec_fn=lambda: os.close(1))
    assert (process.communicate()[1], process.returncode) == (b"", 141)


def test_a_usage_error_shows_escape_codes_as_text(cli, pair):
    assert "␛]0;title␇" in cli.error("gate", *pair, "\x1b]0;title\x07")


def test_a_saved_gate_without_its_tests(cli, pair):
    saved = {**cli.json("gate", *pair[::-1]), "significance": []}
    assert "damaged" in cli.error(write("gate.json", json.dumps(saved)))


def test_wildcards_for_a_shell_that_leaves_them(pair):
    expanded = with_wildcards_expanded(["gate", "????_report.json", "no*ne"])
    assert expanded == ["gate", "good_report.json", "poor_report.json", "no*ne"]
