import pytest

from mtsig_tui.cli.main import run
from support.builders import changed, entries, with_values, write_report

GOOD, ALIKE, POOR = entries(0.2, 1), entries(0.2, 2), entries(0.5, 2)


@pytest.fixture
def gate(cli):
    return lambda a, b, *flags: cli("gate", write_report("a", a), write_report("b", b), *flags)


@pytest.mark.parametrize(
    ("baseline", "candidate", "flags", "code"),
    [
        (GOOD, POOR, [], 1),
        (POOR, GOOD, [], 0),
        (GOOD, ALIKE, [], 0),
        (GOOD, GOOD, ["--margin", 0], 0),
        (GOOD, ALIKE, ["--margin", 30], 0),
        (GOOD, ALIKE, ["--margin", 0.1], 3),
        (GOOD, POOR, ["--margin", 1], 1),
        (GOOD, POOR, ["--margin", 90], 0),
        (POOR, GOOD[:-1], [], 3),
        (GOOD, POOR[:-1], [], 1),
        (POOR[:-1], GOOD, [], 0),
        (POOR, changed(GOOD, {0}, error="timeout"), [], 3),
        (POOR[:9], GOOD[:9], [], 3),
        (GOOD, ALIKE, ["--margin", -1], 2),
        (GOOD, [], [], 2),
    ],
    ids=lambda value: str(value) if len(str(value)) < 30 else "",
)
def test_exit_codes(gate, baseline, candidate, flags, code):
    assert gate(baseline, candidate, *flags).code == code


def test_a_pass_says_what_could_have_gone_unseen(gate):
    assert "is often missed" in gate(GOOD, ALIKE).out


@pytest.mark.parametrize("margin", [[], ["--margin", 0.5]])
def test_the_direction_decides_and_must_be_known(gate, margin):
    runs = with_values(GOOD, [1] * 60), with_values(GOOD, [2] * 60)
    flags = ["--metric", "judge.score", *margin]
    assert gate(*runs, *flags, "--lower-is-better", "judge.score").code == 1
    assert gate(*runs, *flags, "--higher-is-better", "judge.score").code == 0
    assert gate(*runs, *flags).code == 2


def test_a_failure_outranks_an_undecided_metric(gate):
    few = [1] * 5 + [None] * 55
    flags = ["--metric", "judge.score", "--higher-is-better", "judge.score", "--metric", "bleu"]
    assert gate(with_values(GOOD, few), with_values(POOR, few), *flags).code == 1
    assert gate(with_values(POOR, few), with_values(GOOD, few), *flags).code == 3


def test_comet_gates_by_its_interval(gate):
    rows = changed(GOOD, range(60), comet_score=0.5)
    assert gate(rows, rows, "--metric", "bleu", "--metric", "comet").code == 0
    worse = changed(GOOD, range(60), comet_score=0.4)
    assert gate(rows, worse, "--metric", "comet").code == 1


def test_a_crash_looks_like_neither_a_pass_nor_a_failure(pair, monkeypatch, capsys):
    monkeypatch.setattr("mtsig_tui.analysis.questions.gate.run_gate", lambda *_, **__: 1 / 0)
    assert run(["gate", *map(str, pair)]) == 2
    assert "Traceback" not in capsys.readouterr().err
