"""Sharing tasks between this process and one more for each other core that it may use.

Workers are fresh interpreters on pipes, not `multiprocessing`: that behaves alike on every
platform, needs no `__main__` guard in a caller's script, and lets a cancel kill them at once.
A command that has its process to itself may fork them instead, which takes no time.
No task depends on a worker: if one is slow to start or has died, this process does its share.
"""

import gc
import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock, Thread, active_count
from typing import IO, TYPE_CHECKING, Any, Generic, Self, TypeAlias, TypeVar

if TYPE_CHECKING:
    from subprocess import Popen

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
# A function that does one task. It yields None now and then, and finally its result.
Work = Callable[[_Task], Iterable[_Result | None]]

_MOST_WORKERS = 7  # This process could not keep more of them busy.
_IN_FLIGHT = 2  # Tasks sent to a worker at once, so that it need not wait between them.
_HEARTBEAT_SECONDS = 0.05


class Workers:
    """A pool of worker processes, started when first needed and killed on leaving `with`."""

    may_fork = False  # Set by a program's `main`, which alone can know that forking is safe.

    def __init__(self, most: int = _MOST_WORKERS) -> None:
        self._most = most
        self._processes: list[tuple[Process, Lock]] = []
        self._feeders: list[Thread] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process, _lock in self._processes:
            process.kill()
        # After an interrupt, a feeder may never have started, and then it cannot be joined.
        for feeder in filter(Thread.is_alive, self._feeders):
            feeder.join()
        for process, _lock in self._processes:
            with suppress(OSError), process:  # Leaving closes its pipes and reaps it.
                pass

    @property
    def start_at_once(self) -> bool:
        """Whether workers can be forked, which takes no time, instead of being started afresh."""
        # Another thread might hold a lock, which the fork would never see released.
        return self.may_fork and sys.platform == "linux" and active_count() == 1

    def start(self, count: int) -> None:
        """Start workers until there are `count` in all, or as many as cores and the limit allow."""
        with suppress(OSError):
            while len(self._processes) < min(count, usable_cores() - 1, self._most):
                process = _Fork() if self.start_at_once else _interpreter()
                self._processes.append((process, Lock()))

    def share(
        self, work: Work[_Task, _Result], tasks: Sequence[_Task]
    ) -> Generator[tuple[int, _Result] | None, None, None]:
        """Do the tasks here and in the workers, yielding each one's position and result.

        The results come in any order, with None between them now and then.
        """
        job = _Job(work, tasks)
        n_done = 0
        self._feeders = [feeder for feeder in self._feeders if feeder.is_alive()]
        for process, lock in self._processes:
            self._feeders.append(Thread(target=job.feed, args=(process, lock), daemon=True))
            self._feeders[-1].start()
        try:
            while n_done < len(tasks):
                for step in job.steps():
                    if step is not None:
                        n_done += 1
                    yield step
        finally:
            job.waiting.clear()


def _interpreter() -> "Popen[bytes]":
    from subprocess import DEVNULL, PIPE, Popen

    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    # Not "", the working folder, which may have changed since this process did its imports.
    folders = [*filter(None, sys.path), Path(__file__).parents[2]]
    settings = {"PYTHONPATH": os.pathsep.join(map(str, folders)), "OPENBLAS_NUM_THREADS": "1"}
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env={**os.environ, **settings})


class _Fork:
    """A copy of this process, with as much of `Popen`'s interface as a worker needs."""

    def __init__(self) -> None:
        their_input, our_output = os.pipe()
        our_input, their_output = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.dup2(their_input, 0)
                os.dup2(their_output, 1)
                os.closerange(2, os.sysconf("SC_OPEN_MAX"))  # Closes the parent's pipe ends.
                _serve_on(os.fdopen(0, "rb"), os.fdopen(1, "wb"))
            finally:
                os._exit(1)
        os.close(their_input)
        os.close(their_output)
        self._is_killed = False
        self.stdin = os.fdopen(our_output, "wb")
        self.stdout = os.fdopen(our_input, "rb")

    def kill(self) -> None:
        if not self._is_killed:  # Once it is reaped, its number may be another process's.
            os.kill(self.pid, signal.SIGKILL)
            self._is_killed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.waitpid(self.pid, 0)
        self.stdout.close()
        self.stdin.close()


Process: TypeAlias = "Popen[bytes] | _Fork"


class _Job(Generic[_Task, _Result]):
    """A list of tasks in progress, from which this process and each worker take the next one."""

    def __init__(self, work: Work[_Task, _Result], tasks: Sequence[_Task]) -> None:
        self.waiting = deque(range(len(tasks)))
        self._work = work
        self._tasks = tasks
        self._finished: SimpleQueue[tuple[int, _Result]] = SimpleQueue()

    def steps(self) -> Iterator[tuple[int, _Result] | None]:
        """Do one waiting task here or, if a result is ready or no task waits, yield a worker's.

        None is yielded whenever there is no result yet.
        """
        if self._finished.empty() and (position := self._take()) is not None:
            for result in self._work(self._tasks[position]):
                if result is None:
                    yield None
                else:
                    yield (position, result)
            return
        try:
            yield self._finished.get(timeout=_HEARTBEAT_SECONDS)
        except Empty:
            yield None

    def feed(self, process: Process, lock: Lock) -> None:
        """Send tasks to one worker and collect its results. If it fails, put its tasks back."""
        assert process.stdin
        assert process.stdout
        sent: deque[int] = deque()
        with lock:
            try:
                _send(process.stdin, self._work)
                pickle.load(process.stdout)  # Wait until the worker is ready.
                while True:
                    # Near the end, a task queued at this worker would leave other workers idle.
                    most = _IN_FLIGHT if len(self.waiting) > 2 * _IN_FLIGHT else 1
                    while len(sent) < most and (position := self._take()) is not None:
                        sent.append(position)
                        _send(process.stdin, self._tasks[position])
                    if not sent:
                        return
                    self._finished.put((sent[0], pickle.load(process.stdout)))
                    sent.popleft()
            except Exception:  # If the task was the cause, doing it here will raise the error.
                process.kill()
                self.waiting += sent

    def _take(self) -> int | None:
        with suppress(IndexError):
            return self.waiting.popleft()
        return None


def serve() -> None:
    """Run a worker that was started as a fresh interpreter, on its stdin and stdout."""
    import_module("numpy")  # On Windows, this import would hang once a thread waits on the pipe.
    gc.set_threshold(50_000)  # Texts make many objects but few cycles.
    bytes(8 * 2**20)  # As in `main`, so that glibc reuses memory.
    _serve_on(sys.stdin.buffer, sys.stdout.buffer)


def _serve_on(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answer pickled requests until the pipe closes, and then end the process.

    A callable sets the work to do, and any other request is a task for that work.
    """
    inbox: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(requests))
        finally:  # The pipe closes however the parent ends, even if it is killed.
            os._exit(0)

    sys.stdout = sys.stderr
    Thread(target=listen, daemon=True).start()
    try:
        while True:
            message = inbox.get()
            if callable(message):
                work = message
                _send(replies, None)
            else:
                result = deque(work(message), maxlen=1)[0]  # The last value that it yields.
                _send(replies, result)
    finally:
        os._exit(1)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # A cluster job may own just a few of the machine's.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
