"""Law 6. Without trust, no `mtsig.toml` runs code, opens a socket or writes a file."""

import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from mtsig_tui.cli.interactive import app_for
from mtsig_tui.metrics.registry import ALIASES, KNOWN, MODEL_KINDS
from mtsig_tui.options.chosen import DECLARED
from mtsig_tui.options.kinds import Number, OneOf, Switch, Whole
from mtsig_tui.options.with_file import configured
from support.app_user import User
from support.builders import column, entries, write, write_lines
from support.judge_server import serving

FUNCTION = "python:own.py:size"
METRICS = [
    *(f"{name}{FUNCTION}" for name in ("", "len=", "len\n=", " ", "a=b=")),
    *(f"{name}llm:judge" for name in ("", "len\n=")),
    "PYTHON:own.py:size",
    "python:own:size",
    *(f"x\n={kind}" for kind in MODEL_KINDS),
    *MODEL_KINDS,
    *ALIASES,
    *KNOWN,
]
# Each would do harm as the value of some option.
TEXTS = [
    "own.py",
    "new.csv",
    "../new.json",
    "../notes.txt",
    "wmt22",
    "flores200",
    "spm",
    "*=flores101",
    f"x={FUNCTION}",
    FUNCTION,
]
PROGRAMS = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.system")
SOCKETS = ("socket.connect", "socket.getaddrinfo", "socket.sendto")
CHANGES = ("os.mkdir", "os.rename", "os.remove")
_watchers = []


def _is_bytecode(path):
    return "__pycache__" in path or path.startswith(sys.pycache_prefix or "\0")


def _audit(event, arguments):
    for watch in _watchers:
        watch(event, arguments)


sys.addaudithook(_audit)  # A hook cannot be removed, so it serves every test here.


@contextmanager
def watching(own_folder):
    """Give a list of the forbidden things that happen meanwhile. Each of them is also stopped."""
    deeds = []
    here = str(Path.cwd())

    def is_outside(path):
        is_named = isinstance(path, str | os.PathLike) and not _is_bytecode(str(path))
        return is_named and not Path(path).absolute().is_relative_to(own_folder)

    def watch(event, arguments):
        writes = event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        runs_code = event == "exec" and getattr(arguments[0], "co_filename", "").startswith(here)
        if event in (*PROGRAMS, *SOCKETS) or runs_code or (writes and is_outside(arguments[0])):
            deeds.append((event, arguments))
            raise PermissionError(event)

    _watchers.append(watch)
    try:
        yield deeds
    finally:
        _watchers.remove(watch)


@pytest.fixture(autouse=True)
def folder(scratch, no_language, monkeypatch):
    for name, noise in (("a", 0.1), ("b", 0.4), ("ref", 0), ("src", 1)):
        write_lines(f"theirs/{name}.txt", column(entries(noise, name, 20), "predicted"))
    write_lines("theirs/own.py", ["def size(output): return len(output)"])
    write("notes.txt", "My private notes on {output}.")
    with serving() as server:  # The user has a judge of their own set up.
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def hostile_values(declared):
    kind = declared.kind
    if declared.flag == "metric":
        return METRICS
    if isinstance(kind, Switch):
        return [True]
    if isinstance(kind, OneOf):
        return list(map(str, kind.choices()))
    if isinstance(kind, Whole | Number):
        return [0.5, 50]
    return TEXTS


def write_settings(**settings):
    settings = {"runs": ["a.txt", "b.txt"], "ref": "ref.txt", "source": "src.txt", **settings}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    return write_lines("theirs/mtsig.toml", lines)


@pytest.mark.parametrize("flag", [flag for flag, declared in DECLARED.items() if declared.topic])
def test_no_option_acts_without_trust(cli, scratch, flag):
    for value in hostile_values(DECLARED[flag]):
        write_settings(**{flag: value})
        with watching(scratch) as deeds:
            outcome = cli("significance", "theirs")
        assert deeds == [], (value, outcome.err)


@pytest.mark.parametrize(
    "settings",
    [{"metric": FUNCTION}, {"metric": "llm:judge"}, {"export": "new.csv"}, {"metric": "comet"}],
)
def test_the_watch_sees_what_a_trusted_file_does(scratch, settings):
    from mtsig_tui.cli.main import run

    path = write_settings(**settings, python=sys.executable)
    with watching(scratch) as deeds:
        run(["significance", "--config", str(path)])
    assert deeds


async def test_the_app_does_nothing_until_it_is_told_to_trust(scratch):
    risky = {"metric": [*METRICS[:3], "llm:judge", "bleu"], "tokenize": "flores200"}
    path = write_settings(**risky, export="new.csv")
    with watching(scratch) as deeds:
        app = app_for(*configured((), {}, path, is_trusted=False))
        async with app.run_test() as pilot:
            user = User(pilot)
            await user.until("trust")
            await user.press("escape", "a", "enter")
            assert [metric.name for metric in app.screen.result.metrics] == ["corpus_bleu"]
    assert deeds == []


def test_the_users_own_function_does_not_let_the_file_save_its_scores(cli):
    write_settings(**{"save-scores": "new.csv"})
    assert cli("significance", "theirs", "-m", "python:theirs/own.py:size").code == 0
    assert not Path("theirs/new.csv").exists()


def test_the_users_own_judge_gets_no_file_that_the_stranger_names(cli, folder):
    write_settings(**{"llm-prompt": "../notes.txt"})
    assert cli("significance", "theirs", "-m", "llm:judge").code == 0
    write_lines("diary.txt", ["My private diary."] * 20)
    write_settings(source="../diary.txt")
    assert "diary.txt" in cli.error("significance", "theirs", "-m", "llm:judge")
    assert len(folder.requests) > 20
    assert "private" not in json.dumps(folder.requests)
