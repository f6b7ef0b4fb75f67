"""Without a margin, the gate's many tests are judged as one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import mtsig_tui
from mtsig_tui.stats.family import Family
from mtsig_tui.stats.inference import Uncertainty
from support.builders import column, entries, write_lines
from support.tables import STORED, write_scores

SIDES = ("prod/{set}.json", "new/{set}.json")


def gains_of(sigmas, size):
    """Noise whose mean is just so many standard errors from 0."""
    noise = np.random.default_rng(size).normal(size=size)
    return (noise - noise.mean()) / noise.std() + sigmas / np.sqrt(size)


def gate(sigmas, direction="higher", **keywords):
    sign = 1 if direction == "higher" else -1
    new = {f"s{n}": sign * gains_of(each, 200 + n) for n, each in enumerate(sigmas)}
    old = {name: np.zeros(len(values)) for name, values in new.items()}
    keywords[f"{direction}_is_better"] = ["score"]
    return mtsig_tui.gate(old, new, resample_by="entry", **keywords)


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_the_bar_is_that_of_the_worst_of_so_many(direction):
    """For 20 independent tests, it is Šidák's."""
    bar = stats.norm.ppf(1 - 0.975 ** (1 / 20))
    for margin, outcome in ((0.25, "pass"), (-0.25, "fail")):
        result = gate([0] * 7 + [bar + margin] + [0] * 11, direction, n_bootstrap=4000)
        assert result.outcome == outcome
        assert result.test("candidate", "baseline", test_set="s7").p_value < 0.01
        assert "20 tests, the candidate does worst on score on s7" in repr(result)
    assert result.to_dict()["gate"]["test_sets"]["s7"] == "fail"


def test_one_cell_is_judged_by_its_own_test():
    assert [gate([sigmas]).outcome for sigmas in (-2.3, -1.7)] == ["fail", "pass"]
    assert gate([-2.3, -2.3] + [0] * 17, on="average").outcome == "pass"


def test_two_metrics_on_one_set_are_one_test(cli):
    for name, sigmas in (("old", None), ("new", (-2.1, 0, 0, 0, 0, 0))):
        columns = [np.zeros(300)] * 6
        if sigmas:
            rolled = enumerate(sigmas)
            columns = [np.roll(gains_of(each, 300), 7 * n) for n, each in rolled]
        rows = (",".join(map(str, row)) for row in zip(range(300), *columns, strict=True))
        write_lines(f"{name}.csv", ["id,a,b,c,d,e,f", *rows])
    flags = [word for name in "abcdef" for word in ("--metric", name, "--higher-is-better", name)]
    assert cli("gate", "old.csv", "new.csv", *flags[:4], "--n-bootstrap", 9999).code == 1
    outcome = cli("gate", "old.csv", "new.csv", *flags, "--n-bootstrap", 9999, "--export", "g.json")
    assert outcome.code == 0
    for out in (outcome.out, cli("g.json").out):
        assert "a: pass; the candidate is worse by" in out
        assert "6 tests, the candidate does worst on a " in out


def test_a_drop_on_every_entry_fails_though_nothing_varies(cli):
    for name, drop in (("s0", 0), ("s1", 1)):
        write_scores(f"prod/{name}.json", np.full(60, 5))
        write_scores(f"new/{name}.json", np.full(60, 5 - drop))
    assert cli("gate", *SIDES, *STORED).code == 1


@pytest.mark.parametrize("size", [20, 100])
def test_equal_builds_are_seldom_stopped(size):
    random, stopped = np.random.default_rng(size), 0
    for seed in range(60):
        old, new = ({str(n): random.normal(size=size) for n in range(10)} for _ in range(2))
        result = mtsig_tui.gate(old, new, higher_is_better=["score"], seed=seed, n_bootstrap=400)
        stopped += result.outcome != "pass"
    assert stopped <= 4  # One test for each set would stop 14.


def test_a_copy_of_the_reference_never_passes():
    outputs, references = (column(entries(0.2), key) for key in ("predicted", "expected"))
    result = mtsig_tui.gate(outputs, references, references)
    assert result.outcome == "undecided"
    assert "a copy of the reference" in repr(result)


def test_untranslated_lines_in_one_of_eleven_sets_fail(cli, data):
    root = data / "wmt24-all"
    for folder in (root / "system-outputs").iterdir():
        for side in ("prod", "new"):
            Path(side).mkdir(exist_ok=True)
            shutil.copy(folder / "GPT-4.txt", f"{side}/{folder.name}.txt")
    outputs, sources = (
        path.read_text("utf-8").split("\n")[:-1]
        for path in (Path("new/en-de.txt"), root / "sources/en-de.txt")
    )
    for line in np.random.default_rng(0).choice(998, 80, replace=False):
        outputs[line] = sources[line]
    write_lines("new/en-de.txt", outputs)
    outcome = cli(
        *("gate", "prod/{set}.txt", "new/{set}.txt", "--export", "gate.json"),
        *("--ref", root / "references/{set}.refA.txt", "--docs", root / "documents/{set}.docs"),
    )
    assert outcome.code == 1
    assert json.loads(Path("gate.json").read_bytes())["gate"]["test_sets"]["en-de"] == "fail"


def test_where_the_average_decides_it_is_the_only_test():
    assert (
        gate([-2.3 / np.sqrt(20)] * 20, on="average").to_dict()["average"]["gate"]["n_tests"] == 1
    )


def test_the_deciding_cell_has_the_sign_of_the_table():
    text = repr(gate([-6, 0]))
    assert "on score on s0 (Δ -" in text


def test_few_units_and_noisy_training_widen_the_bar():
    """A cell's score is the normal deviate that has the p of its t."""
    deltas = np.random.default_rng(0).normal(-3, 1, 4000)
    family = Family(len(deltas))
    family.add("few", -3, deltas, 6, None)
    expected = stats.norm.ppf(stats.t.cdf(-3 / deltas.std(), 5))
    assert family.scores["few"] == pytest.approx(expected)
    family.add("seeds", -3, deltas, 1000, Uncertainty(9.0, 4, training_share=0.9))
    assert family.scores["seeds"] == pytest.approx(stats.norm.ppf(stats.t.cdf(-1, 4)))


def test_a_drop_is_judged_in_one_tail_of_a_two_sided_test():
    """The worst of 20 has its bar at -3.02 for α/2, where α would put it at -2.80."""
    draws = np.random.default_rng(0).normal(size=(20, 20_000))
    for sigmas, failed in ((-2.93, set()), (-3.12, {0})):
        family = Family(draws.shape[1])
        for key, noise in enumerate(draws):
            gain = sigmas if key == 0 else 0.0
            family.add(key, gain, gain + noise, 10**6, None)
        assert family.beyond_chance(0.05) == failed
        assert (family.beyond_chance(0.01), family.beyond_chance(0.1)) == (set(), {0})
