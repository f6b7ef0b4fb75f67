import gc
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from mtsig_tui.cli.main import run
from mtsig_tui.metrics import languages
from support.builders import entries, write_report

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("MTSIG_EXAMPLES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_collection_finish():
    # As the command line does. Otherwise every collection searches all that was imported.
    gc.freeze()
    gc.set_threshold(20_000, 10, 100)
    sys.setswitchinterval(0.0005)


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, tmp_path, monkeypatch):
    """Every test works in an empty folder, with a cache and preferences of its own."""
    own = tmp_path_factory.mktemp("user")
    for module, function in (
        ("analysis.engine.workspace", "user_cache_path"),
        ("tui.themes", "user_config_path"),
        ("tui.memory", "user_state_path"),
        ("tui.recent", "user_state_path"),
        ("crashes", "user_state_path"),
    ):
        monkeypatch.setattr(f"mtsig_tui.{module}.{function}", lambda _, name=function: own / name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(own))  # For child processes.
    monkeypatch.setenv("XDG_CONFIG_HOME", str(own))
    monkeypatch.setenv("XDG_STATE_HOME", str(own))
    for name in (
        "MTSIG_DATABASE_URL",
        "MTSIG_PYTHON",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        "NO_COLOR",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return own


@dataclass
class Outcome:
    code: int
    out: str
    err: str


class Cli:
    def __init__(self, capture):
        self._capture = capture

    def __call__(self, *arguments):
        self._capture.readouterr()
        outcome = Outcome(run(list(map(str, arguments))), *self._capture.readouterr())
        assert "Error: unexpected" not in outcome.err, outcome.err
        return outcome

    def json(self, *arguments):
        outcome = self(*arguments, "--export", "-")
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    def warnings(self, *arguments):
        return {own["code"]: own["message"] for own in self.json(*arguments)["warnings"]}

    def error(self, *arguments):
        outcome = self(*arguments)
        assert (outcome.code, outcome.out) == (2, "")
        return outcome.err


@pytest.fixture
def cli(capsys):
    return Cli(capsys)


@pytest.fixture
def pair():
    """Two reports; the first is clearly the better."""
    return write_report("good", entries(0.1, seed=1)), write_report("poor", entries(0.4, seed=2))


@pytest.fixture
def no_language(monkeypatch):
    """Saves loading the identifier."""
    monkeypatch.setattr(languages, "language_of", lambda _: None)
    monkeypatch.setattr(languages, "load_ahead", lambda: None)


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("MTSIG_TEST_DATA")
    if not folder:
        pytest.skip("MTSIG_TEST_DATA does not name a folder of real data")
    return Path(folder)
