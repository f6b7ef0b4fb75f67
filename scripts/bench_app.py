"""Time the app as a user meets it: in a pseudo-terminal, from a key to the text that answers it."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
import sys
import tempfile
import termios
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter

from bench import BIN, enlarged, test_set
from mtsig_tui.demo import DEMO_FOLDER

PATIENCE_SECONDS = 120
ESCAPES = re.compile(rb"\x1b\[[\d;]*[a-zA-Z]")  # A sentence may be drawn in pieces.


class Terminal:
    def __init__(self, descriptor: int, pid: int) -> None:
        self._descriptor = descriptor
        self._process = Path(f"/proc/{pid}")

    @property
    def processor_seconds(self) -> float:
        user, system = (self._process / "stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    @property
    def megabytes(self) -> float:
        pages = int((self._process / "statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / 2**20

    def answer(self, keys: str, expected: str) -> float:
        """Seconds from typing `keys` until `expected` is drawn."""
        started, seen = perf_counter(), b""
        os.write(self._descriptor, keys.encode())
        while expected.encode() not in ESCAPES.sub(b"", seen):
            left = started + PATIENCE_SECONDS - perf_counter()
            if left < 0 or not select.select([self._descriptor], [], [], left)[0]:
                sys.exit(f"the app never showed {expected!r}")
            seen = seen[-1000:] + os.read(self._descriptor, 2**16)
        return perf_counter() - started

    def watch(self, seconds: float) -> None:
        deadline = perf_counter() + seconds
        while (left := deadline - perf_counter()) > 0:
            if select.select([self._descriptor], [], [], left)[0]:
                os.read(self._descriptor, 2**16)

    def alternate(self, *turns: tuple[str, str], times: int = 20) -> list[float]:
        waits = []
        for keys, expected in turns * times:
            self.watch(0.15)
            waits.append(self.answer(keys, expected))
        return waits


@contextmanager
def app(*arguments: str | Path) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (36, 120))
    command = [BIN / "mtsig", *arguments, "--no-cache"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            yield Terminal(ours, process.pid)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def first_paint(folder: Path) -> float:
    with app(folder) as terminal:
        return terminal.answer("", "Runs")


def many_reports(folder: Path, count: int) -> Path:
    folder.mkdir()
    reports = [json.loads(path.read_bytes()) for path in sorted(DEMO_FOLDER.glob("*.json"))]
    for number in range(count):
        report = {**reports[number % len(reports)], "run_id": f"run_{number}"}
        (folder / f"run_{number}_report.json").write_text(json.dumps(report), encoding="utf-8")
    return folder


def row(what: str, seconds: list[float]) -> None:
    print(
        f"| {what} | {1000 * median(seconds):.0f} ms | {1000 * max(seconds):.0f} ms |", flush=True
    )


def live(reference: Path, systems: list[Path], reports: Path, scratch: Path) -> None:
    """Beside a job that writes runs."""
    folder = scratch / "live"
    folder.mkdir()
    shutil.copy(systems[0], folder / "base.txt")
    with app(folder, "--ref", reference, "--baseline", "base") as terminal:
        terminal.answer("", "baseline")
        waits = []
        for number, system in enumerate(systems[1:10]):
            terminal.watch(1 + number / 10)
            shutil.copy(system, folder / f"step{number}.txt")
            waits.append(terminal.answer("", f"step{number} against base"))
        row("A run of 998 entries lands, until its verdict", waits)
    with app(systems[0].parent, "--baseline", systems[0].stem) as terminal:
        terminal.answer("", f"{len(systems)} runs")
        ends = ("G", f"B  {systems[0].stem}"), ("g", f"─ {systems[0].stem} ─")
        row("A key while runs are tested against the baseline", terminal.alternate(*ends))
    with app(reports) as terminal:
        terminal.answer("", "1,000 runs")
        before = -1.0
        while (now := terminal.processor_seconds) > before + 0.3:  # It is still scoring.
            before = now
            terminal.watch(3)
        terminal.watch(20)
        print(f"\nIdle on 1,000 files: {(terminal.processor_seconds - now) / 20:.1%} of a core")
    with app(folder, "--ref", reference, "--baseline", "base") as terminal:
        sizes = []
        for batch in range(50):
            for number in range(10):  # Each takes an earlier one's place.
                lines = systems[number].read_bytes().rstrip(b"\n")
                (folder / f"step{number}.txt").write_bytes(lines + b" %d\n" % batch)
            terminal.watch(2.5)
            sizes.append(terminal.megabytes)
        print(f"After 100, 300 and 500 arrivals: {[round(size) for size in sizes[9::20]]} MB")


def main(wmt: Path, scratch: Path) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(
        XDG_CONFIG_HOME=str(scratch), XDG_STATE_HOME=str(scratch), TERM="xterm-256color"
    )
    reference, systems = test_set(wmt, "en-de")
    huge_reference, huge = enlarged(reference, systems, 100_000, scratch)
    reports = many_reports(scratch / "reports", 1000)
    to_entries = ("3", "outputs differ")

    print("\n| In the app, at 120×36 | Median | Slowest |\n|---|---|---|")
    first_paint(DEMO_FOLDER)  # Compiles the modules.
    row("First paint, demo", [first_paint(DEMO_FOLDER) for _ in range(9)])
    row("First paint, 1,000 reports", [first_paint(reports) for _ in range(9)])
    with app(reports) as terminal:
        terminal.answer("", "heron")
        picks = (" ", "Move to B"), (" ", "quit")
        row("A key while 1,000 reports load", terminal.alternate(*picks))
    long_test = *systems[:2], "--n-bootstrap", "1000000"
    with app(*long_test) as terminal:
        terminal.answer("", "Resampling")
        row(
            "A key during 1,000,000 resamples",
            terminal.alternate(to_entries, ("1", "Metric"), times=7),
        )
    cancels = []
    for _ in range(5):
        with app(*long_test) as terminal:
            terminal.answer("", "Resampling")
            terminal.watch(1)
            cancels.append(terminal.answer("\x1b", "Runs"))
    row("Escape during 1,000,000 resamples", cancels)
    with app(*huge, "--ref", huge_reference) as terminal:
        terminal.answer("", "left")
        row("A key while 100,000 paragraphs are scored", terminal.alternate(to_entries, ("1", "╭")))
        terminal.answer("3", "1 of 100,000")
        ends = ("G", "100,000 of 100,000"), ("g", " 1 of 100,000")
        row("A jump through 100,000 entries", terminal.alternate(*ends))
    with app(wmt) as terminal:
        terminal.answer("", "GPT-4")
        terminal.watch(3)
        row("The Table screen opens", [terminal.answer("t", "The average comes")])
        turns = ("?", "How to read"), ("\x1b", "System")
        row("Help opens or closes while the table is computed", terminal.alternate(*turns, times=5))
    live(reference, systems, reports, scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
