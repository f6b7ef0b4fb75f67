"""The process in which a model runs: the real one, with a stand-in for PyTorch and the model."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest

from mtsig_tui.metrics import model_child
from mtsig_tui.metrics.models import ModelScorer
from mtsig_tui.options.models import ModelOptions
from support.app_user import running
from support.builders import column, entries, spawn, write, write_lines

# Scores an output by its length, and dies or hangs where a file tells it to.
PYTHON = f"""#!{sys.executable}
import contextlib, os, pathlib, runpy, sys, time, types
sys.modules["torch"] = types.SimpleNamespace(no_grad=contextlib.nullcontext)
child = runpy.run_path({model_child.__file__!r})
class Fake:
    def __init__(self, request, announce):
        print("chatter")
        self.log = open("log", "a", buffering=1)
        print("started", os.getpid(), file=self.log)
    def score(self, segments):
        if pathlib.Path("fate").exists() and self.log.tell() > 200:
            exec(pathlib.Path("fate").read_text())
        self.log.write("scored\\n" * len(segments))
        return [(len(each.output) / 100, pathlib.Path("cut").exists()) for each in segments]
child["serve"].__globals__["BertScore"] = Fake
child["serve"]()
"""
FLAGS = ("--ref", "ref.txt", "--metric", "bertscore:model@1", "--batch-size", 8)
PAIR = ("significance", "a/de.txt", "b/de.txt", *FLAGS)


@pytest.fixture(autouse=True)
def files(monkeypatch):
    write("model/weights", "1")
    write("python", PYTHON).chmod(0o755)
    monkeypatch.setenv("MTSIG_PYTHON", "./python")
    write_lines("ref.txt", column(entries(0), "expected"))
    for seed, name in enumerate(("a/de", "a/fr", "b/de", "b/fr")):
        write_lines(
            f"{name}.txt", [f"{text} {seed}" for text in column(entries(0.3, seed), "predicted")]
        )


def work_done():
    words = Path("log").read_text().split()
    write("log", "")
    return words.count("started"), words.count("scored")


def test_one_child_serves_a_table_and_only_what_is_new(cli):
    table = ("table", "{system}/{set}.txt", *FLAGS)
    first = cli.json(*table)
    assert work_done() == (1, 240)
    assert "model:model|revision:local-" in first["metrics"]["bertscore"]["signature"]
    assert cli.json(*table) == first
    assert work_done() == (0, 0)
    write("a/de.txt", f"Neu {Path('a/de.txt').read_text()}")
    cli.json(*table)
    assert work_done() == (1, 1)
    write("model/weights", "22")
    cli.json(*table)
    assert work_done() == (1, 240)


@pytest.mark.parametrize(
    ("fate", "message"),
    [
        ("os.kill(os.getpid(), 9)", "was killed (signal 9)"),
        ("import absent", "-m pip install torch transformers"),
        ("raise type('GatedRepoError', (OSError,), {})()", "hf auth login"),
        ("raise type('RepositoryNotFoundError', (OSError,), {})()", "check its name"),
    ],
)
def test_a_failure_gives_its_remedy_and_loses_no_finished_score(cli, fate, message):
    write("fate", fate)
    assert message in cli.error(*PAIR)
    _, before = work_done()
    Path("fate").unlink()
    cli.json(*PAIR)
    assert (before, work_done()[1]) == (32, 88)


def test_a_wrong_python_or_a_missing_source(cli):
    assert "cannot be run" in cli.error(*PAIR, "--python", "absent/python")
    write("other", "#!/bin/sh\necho oops >&2; exit 3").chmod(0o755)
    assert "ended with code 3 (oops)" in cli.error(*PAIR, "--python", "./other")
    assert "COMET needs the source texts" in cli.error(*PAIR, "--metric", "comet")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_child_never_outlives_mtsig(how):
    write("fate", "pathlib.Path('busy').touch(); time.sleep(60)")
    with spawn(
        *PAIR, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
    ) as process:
        while not Path("busy").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(how)
        assert b"Traceback" not in process.communicate()[1]
    status = Path(f"/proc/{Path('log').read_text().split()[1]}/status")
    for _ in range(500):
        if not os.access(status, os.R_OK) or "zombie" in status.read_text():
            return
        time.sleep(0.02)
    pytest.fail("the child lives on")


async def test_the_settings_say_what_a_missing_model_needs(pair, monkeypatch):
    monkeypatch.delenv("MTSIG_PYTHON")
    async with running(*pair, size=(120, 44)) as user:
        await user.press("s")
        user.app.screen._metric_ticks._ticked.add("bertscore")
        await user.press("enter")
        assert "pip install 'mtsig-tui[bertscore]'" in user.reads


def test_a_checkpoint_that_was_saved_again_has_another_signature(scratch):
    path = write("model.ckpt", "weights")
    before = ModelScorer("comet", str(path), "", ModelOptions()).signature
    os.utime(path, (1, 1))
    assert ModelScorer("comet", str(path), "", ModelOptions()).signature != before


def test_saved_scores_keep_the_warning_that_texts_were_cut(cli):
    write("cut", "")
    computed = cli.warnings(*PAIR, "--save-scores", "s.csv")["truncated"]
    assert cli.warnings(*PAIR[:5], "--scores", "bertscore=s.csv")["truncated"] == computed
