"""Worker processes for TER.

They are fresh interpreters on pipes, not `multiprocessing`: that behaves alike on every platform,
needs no `__main__` guard in a caller's script, and lets a cancel kill them in mid-segment.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from mtsig_tui.runs.model import Texts

_WORKER = Path(__file__).with_name("ter_worker.py")
_MOST_WORKERS = 32


class TerPool:
    def __init__(self, asian: bool) -> None:
        self._workers = [_start(asian) for _ in range(min(_usable_cores(), _MOST_WORKERS))]
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers))

    def submit(self, output: str, references: Texts) -> Future[list[float]]:
        """The number of edits, and the references' mean length."""
        return self._threads.submit(self._ask, json.dumps([output, references]).encode())

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            with suppress(OSError), worker:  # Leaving closes its pipes and reaps it.
                pass

    def _ask(self, question: bytes) -> list[float]:
        worker = self._idle.get()
        assert worker.stdin
        assert worker.stdout
        try:
            worker.stdin.write(question + b"\n")
            worker.stdin.flush()
            return list(json.loads(worker.stdout.readline()))
        except (OSError, ValueError):
            raise ChildProcessError(0, "a TER worker process stopped unexpectedly") from None
        finally:
            self._idle.put(worker)


def _start(asian: bool) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", str(_WORKER), *(["--asian"] if asian else [])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # A cluster job may own just a few of the machine's.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
