"""An error that mtsig did not expect leaves its traceback in a file, and never exits with 1."""

import pytest

from mtsig_tui.cli.main import run
from support.app_user import running


@pytest.fixture
def traceback(monkeypatch, scratch):
    """Make the bootstrap fail. The fixture reads the file that the failure leaves."""

    def fail(*_):
        raise ZeroDivisionError("with the key sk-secret")

    def read():
        [path] = (scratch / "user_state_path" / "crashes").iterdir()
        return path, path.read_text()

    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.setattr("mtsig_tui.analysis.engine.sampling.bootstrap", fail)
    return read


@pytest.mark.parametrize("debug", ["", "1"])
def test_a_crash_names_its_traceback(traceback, pair, capsys, monkeypatch, debug):
    monkeypatch.setenv("MTSIG_DEBUG", debug)
    assert run(["gate", *map(str, pair)]) == 2
    said = capsys.readouterr().err
    path, text = traceback()
    assert str(path) in said
    assert "in fail" in text
    assert ("Traceback" in said) == bool(debug)
    assert "sk-secret" not in said + text


async def test_a_crash_in_the_background_names_its_traceback(traceback, pair):
    async with running(*pair, size=(400, 30)) as user:
        path, text = traceback()
        assert path.name in "".join(note.message for note in user.app._notifications) + user.sees
    assert "in fail" in text


def test_a_mistyped_flag_is_no_failed_gate(cli, pair, monkeypatch):
    monkeypatch.setenv("MTSIG_DEBUG", "1")
    assert cli("gate", *pair, "--margn", "1").code == 2
