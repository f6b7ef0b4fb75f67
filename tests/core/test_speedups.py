"""TER, the tokenizers and the workers give exactly what the slow ways give."""

import contextlib
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics.lib_ter import BeamEditDistance, translation_edit_rate
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.metrics import counting, ngrams, workers
from mtsig_tui.metrics.bleu import Bleu, split_13a, tokenize_zh
from mtsig_tui.metrics.chrf import ChrF
from mtsig_tui.metrics.rates import ExactMatch
from mtsig_tui.metrics.ter import Beam, Ter, count_edits
from support.builders import column, entries, write_report
from support.recorded import recorded

ONE = frozenset([1])


def scrambled(choose, longest):
    """A reference, and an output with its parts moved, lost and padded."""
    alphabet = [chr(65 + n) for n in range(choose.choice([2, 4, 12, 50]))]
    reference = choose.choices(alphabet, k=choose.randint(1, longest))
    padding = choose.choices(alphabet, k=choose.choice([1, 2, longest // 2]))
    start, stop = (choose.randint(0, len(reference)) for _ in range(2))
    output = reference[start:] + padding + reference[:stop]
    return output[: choose.choice([1, 2, longest, longest])], reference


@pytest.mark.parametrize(("longest", "count"), [(8, 600), (30, 60), (120, 30)])
def test_edits_are_sacrebleus(longest, count):
    choose = random.Random(longest)
    pairs = [scrambled(choose, longest) for _ in range(count)]
    theirs = recorded(pairs, lambda: [translation_edit_rate(*pair)[0] for pair in pairs])
    assert [finish(count_edits(*pair, None)) for pair in pairs] == theirs


def test_the_beams_distance_and_alignment_are_sacrebleus():
    choose = random.Random(0)
    for _ in range(120):
        output, reference = scrambled(choose, 130)
        beam = Beam("".join(reference), len(output))
        rows = beam.table("".join(output))
        distance, trace = BeamEditDistance(reference)(output)
        alignment = beam.align("".join(output), rows)
        assert beam.distance(rows) == distance
        for errors, others in ((alignment.output_errors, "i"), (alignment.reference_errors, "d")):
            steps = trace.replace(others, "")
            assert errors == sum(1 << n for n, step in enumerate(steps) if step != " ")


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            [
                *"aé中。19 ..,,-'\"<>(\t\u3000☃",
                "&amp;",
                "&quot;",
                "lt;",
                "quot;",
                "&gt;",
                "&E;",
                "<skipped>",
            ]
        ),
        max_size=10,
    )
)
def test_the_quick_tokenizers_give_sacrebleus_tokens(pieces):
    text, slow = "".join(pieces), Tokenizer13a()
    assert [t for word in text.split() for t in split_13a(word, slow)] == slow(text).split()
    assert tokenize_zh(text).split() == TokenizerZh()(text).split()


def counted(team=None):
    metrics = [ChrF(2, False, ONE), Bleu("13a", False, ONE), Ter(False, ONE), ExactMatch()]
    outputs = [tuple(column(entries(0.3, seed=seed), "predicted")) for seed in (1, 2)]
    references = [(text,) for text in column(entries(0), "expected")]
    return finish(counting.count_texts(metrics, outputs, references, workers=team))


@pytest.mark.parametrize("dies", [False, True])
def test_workers_change_no_count(monkeypatch, dies):
    alone = counted()
    monkeypatch.setattr(ngrams, "_REFERENCE_CHARACTERS", 200)
    monkeypatch.setattr(workers, "usable_cores", lambda: 3)
    with workers.Workers() as team:
        team.start(2)
        processes = [process for process, _ in team._processes]
        if dies:
            for process in processes:
                process.kill()
        else:  # Leave all the work to the workers.
            monkeypatch.setattr(workers._Job, "steps", lambda job: [job._finished.get(timeout=60)])
        shared = counted(team)
    assert all(map(np.array_equal, alone, shared))
    assert [process.poll() is None for process in processes] == [False, False]


def test_a_small_comparison_starts_no_worker(cli, pair, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    assert cli(*pair, "--metric", "ter", "--metric", "bleu").code == 0


@pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc")
def test_no_worker_outlives_a_killed_parent():
    script = """
import time
from mtsig_tui.metrics import workers
workers.usable_cores = lambda: 2
team = workers.Workers()
team.start(1)
worker = team._processes[0][0]
for message in (time.sleep, 600):
    workers._send(worker.stdin, message)
worker.stdout.read(1)
print(worker.pid, flush=True)
time.sleep(600)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        command_line = Path(f"/proc/{int(parent.stdout.readline())}/cmdline")
        parent.kill()
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for _ in range(3000):
            if not command_line.read_bytes():
                return
            time.sleep(0.01)
        pytest.fail("the worker is still running")


def test_an_interrupt_as_the_sharing_starts_stays_an_interrupt(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    monkeypatch.setattr(workers.Thread, "start", interrupt)
    team = workers.Workers()
    team.start(1)
    with pytest.raises(KeyboardInterrupt), team:
        counted(team)
    assert team._processes[0][0].poll() is not None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_forked_workers_give_the_same_numbers_and_print_nothing(cli):
    runs = [write_report(f"run{n}", entries(n / 5, n, count=3000)) for n in (1, 2)]
    arguments = ["significance", *map(str, runs), "--no-cache", "--n-bootstrap", "99"]
    script = f"""
import sys
from mtsig_tui.cli import main
from mtsig_tui.metrics import workers
workers.usable_cores = lambda: 2
workers._interpreter = None
fork = workers._Fork
workers._Fork = lambda: print("forked", file=sys.stderr) or fork()
sys.argv[1:] = {arguments}
main.main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, cli(*arguments).out)
    assert done.stderr.count("forked") == 1
