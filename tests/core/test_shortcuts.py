"""Each shortcut at the edge of where it applies, against the long way."""

import math
import pickle
import sys
from io import BytesIO
from pathlib import Path
from threading import Lock
from types import SimpleNamespace

import numpy as np
import pytest
from sacrebleu import CHRF, TER
from sacrebleu.metrics.lib_ter import translation_edit_rate

from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.sampling import Sampler
from mtsig_tui.metrics import ngrams, workers
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.metrics.chrf import ChrF
from mtsig_tui.metrics.counting import count_texts
from mtsig_tui.metrics.ter import Ter, count_edits
from mtsig_tui.options.settings import Settings
from mtsig_tui.stats.resampling import SegmentStats
from support.builders import column, entries

ONE = frozenset([1])


def first_sum(sums):
    return sums[..., 0]


@pytest.mark.parametrize(
    "value",
    [2**21, 2**22, -(2**22), 2**24 + 1, 1 + 2**-30],
    ids=["at the limit", "a sum past it", "negative", "a value past it", "a fraction"],
)
def test_no_weighted_sum_is_rounded(value):
    runs = [[1] * 8, [value] * 7 + [1]]
    weights = [[1] * 8, [8] + [0] * 7, [7] + [0] * 6 + [1]]
    sample = SegmentStats(np.array(runs, dtype=float)[..., None], first_sum)
    expected = [
        [sum(map(math.prod, zip(run, row, strict=True))) for row in weights] for run in runs
    ]
    assert sample.weighted_sums(np.array(weights, dtype=np.float32))[..., 0].tolist() == expected


def test_one_block_leaves_nothing_behind_for_the_next(monkeypatch):
    monkeypatch.setattr(ngrams, "_REFERENCE_CHARACTERS", 100)
    outputs, references = (column(entries(0.5, count=12), key) for key in ("predicted", "expected"))
    [[rows]] = finish(count_texts([ChrF(2, False, ONE)], [outputs], list(zip(references))))
    theirs = CHRF(word_order=2)._extract_corpus_statistics(outputs, [references])
    assert rows[:, :-1].tolist() == theirs


def test_metrics_with_the_same_statistics_are_remembered_apart():
    statistics = np.arange(20.0).reshape(2, 10, 1)
    samples = {
        "up": SegmentStats(statistics, first_sum),
        "down": SegmentStats(statistics, lambda s: -s[..., 0]),
    }
    draws = np.random.default_rng(1).integers(0, 10, size=(100, 10))
    expected = statistics[:, draws, 0].sum(axis=-1)
    memory = MemoryCache(2**20)
    for name, sign in (("up", 1), ("down", -1)):
        sampler = Sampler({name: samples[name]}, Settings(n_bootstrap=100, seed=1), memory)
        assert np.array_equal(finish(sampler.resample(0, []))[name].resampled, sign * expected)


@pytest.mark.parametrize("distance", [50, 51])
@pytest.mark.parametrize("direction", [1, -1])
def test_the_farthest_shift_is_sacrebleus(distance, direction):
    between = list(map(str, range(distance)))
    pair = (["moved", *between], [*between, "moved"])[::direction]
    assert finish(count_edits(*pair, None)) == translation_edit_rate(*pair)[0]


def test_ter_tokenises_references_twice_as_sacrebleu_does():
    text, theirs = "猫 it's.", TER(normalized=True, asian_support=True)
    [[rows]] = finish(count_texts([Ter(True, ONE)], [[text]], [(text,)]))
    assert rows[:, :-1].tolist() == theirs._extract_corpus_statistics([text], [[text]])
    assert rows[0, 0] > 0


def square(number):
    yield number**2


def test_the_tasks_that_a_worker_dies_with_are_done_here():
    job = workers._Job(square, range(8))
    replies = BytesIO(pickle.dumps(None) + pickle.dumps(0))  # It is ready, does one task, and dies.
    job.feed(SimpleNamespace(stdin=BytesIO(), stdout=replies, kill=lambda: None), Lock())
    done = [step for _ in range(8) for step in job.steps() if step]
    assert sorted(done) == [(number, number**2) for number in range(8)]


def test_a_worker_imports_nothing_from_the_working_folder(monkeypatch):
    monkeypatch.setattr(sys, "path", ["", *sys.path])  # As in a notebook.
    Path("mtsig_tui.py").write_text("open('imported', 'w').close()")
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    with workers.Workers() as team:
        team.start(1)
        [(process, _)] = team._processes
        process.stdin.close()
        process.wait(timeout=60)
    assert not Path("imported").exists()
