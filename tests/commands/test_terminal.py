"""What is printed fits a terminal, and stays whole in a log."""

import sys

import pytest

from support.builders import column, entries, write_lines, write_report


@pytest.fixture
def on_terminal(cli, monkeypatch):
    def lines(*arguments):
        with monkeypatch.context() as patch:
            patch.setenv("COLUMNS", "80")
            patch.setenv("NO_COLOR", "1")
            for stream in (sys.stdout, sys.stderr):
                patch.setattr(stream, "isatty", lambda: True)
            outcome = cli("significance", *arguments)
        assert outcome.code == 0
        warnings = [line for line in outcome.err.splitlines() if "\x1b" not in line]
        return outcome.out.splitlines() + warnings

    return lines


def numbers(lines):
    return sorted(word for line in lines for word in line.split() if word[-1].isdigit())


def scored(name, noise, *metrics):
    rows = entries(noise, count=40)
    plugins = [{"judge": dict.fromkeys(metrics, noise + n / 100)} for n in range(40)]
    return write_report(
        name, [{**r, "plugin_metrics": p} for r, p in zip(rows, plugins, strict=True)]
    )


@pytest.mark.parametrize(
    ("metrics", "is_cut"),
    [
        (["a_name_so_long_that_no_row_fits_beside_it"], True),
        ([f"{'x' * 25}{c}{'x' * 25}" for c in "ab"], False),
    ],
)
def test_long_names_are_cut_if_they_stay_distinct(cli, on_terminal, metrics, is_cut):
    runs = scored("a", 0.1, *metrics), scored("b", 0.3, *metrics)
    shown, logged = on_terminal(*runs), cli("significance", *runs)
    assert max(map(len, shown)) <= 80 < max(map(len, logged.out.splitlines()))
    assert any("…" in line for line in shown) == is_cut
    assert all(name in logged.out for name in metrics)
    assert numbers(shown) == numbers((logged.out + logged.err).splitlines())


@pytest.mark.parametrize("pair", [("8ef2bc", "dda956"), ("dda956", "c6fb75")])
def test_real_reports_fit_a_small_terminal_with_their_warnings(on_terminal, data, pair):
    shown = on_terminal(*(next(data.glob(f"harness/*{end}_report.json")) for end in pair))
    assert max(map(len, shown)) <= 80
    assert len(shown) <= 24


def test_the_reference_that_a_layout_supplied_is_named(cli):
    for name, noise in {
        "system-outputs/en-de/a": 0.1,
        "system-outputs/en-de/b": 0.3,
        "references/en-de.refA": 0,
        "references/en-de.refB": 0.05,
    }.items():
        write_lines(f"wmt/{name}.txt", column(entries(noise), "predicted"))
    arguments = "significance", "wmt/system-outputs/en-de"
    assert "References: en-de.refA.txt." in cli(*arguments, "--export", "saved.json").out
    assert "References: en-de.refA.txt." in cli("significance", "saved.json").out
    assert "References: en-de.refA.txt." in cli("table", "wmt").out
    assert "References" not in cli(*arguments, "--ref", "wmt/references/en-de.refB.txt").out


def test_detect_is_answered_for_a_significant_gap_too(cli, pair):
    assert "To detect a gap of 0.2," in cli(*pair, "--detect", 0.2).out
    assert "would take" not in cli(*pair).out


def test_it_says_where_lower_is_better(cli, pair):
    assert "Lower is better on TER." in cli(*pair, "--metric", "ter", "--metric", "bleu").out
