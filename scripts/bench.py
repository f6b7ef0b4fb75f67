"""Time whole `mtsig` processes beside `sacrebleu --paired-bs`, on a folder in WMT's layout."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter

BIN = Path(sys.executable).parent
SACREBLEU_FLAGS = ["--paired-bs", "-m", "bleu", "chrf", "--chrf-word-order", "2", "-f", "text"]
Command = list[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(command: Command) -> Cost:
    started = perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(perf_counter() - started, kilobytes / 1024)


def row(work: str, ours: Command, theirs: Command | None, repeats: int) -> float:
    """The two take turns, so that a slow spell of the machine falls on both."""
    commands = [ours, *([theirs] if theirs else [])]
    turns = [[measure(command) for command in commands] for _ in range(repeats)]
    costs = [
        Cost(median(cost.seconds for cost in own), max(cost.megabytes for cost in own))
        for own in zip(*turns, strict=True)
    ]
    beside = "– | –"
    if theirs:
        beside = f"{costs[1]} | {median(b.seconds / a.seconds for a, b in turns):.1f}×"
    print(f"| {work} | {costs[0]} | {beside} |", flush=True)
    return costs[0].seconds


def mtsig(reference: Path, systems: list[Path], *flags: str) -> Command:
    return [BIN / "mtsig", "significance", *systems, "--ref", reference, *flags]


def sacrebleu(reference: Path, systems: list[Path]) -> Command:
    return [BIN / "sacrebleu", reference, "-i", *systems, *SACREBLEU_FLAGS]


def enlarged(
    reference: Path, systems: list[Path], size: int, folder: Path
) -> tuple[Path, list[Path]]:
    """The test set over and over, with other systems each time and a tag to make lines unique."""
    paths = [folder / f"{name}-{size}.txt" for name in ("ref", "a", "b")]
    for path, sources in zip(paths, ([reference], systems, systems[1:] + systems[:1]), strict=True):
        lines = (
            b"%s %d\n" % (line.rstrip(), copy)
            for copy, source in enumerate(cycle(sources))
            for line in source.read_bytes().splitlines()
        )
        with path.open("wb") as file:
            file.writelines(islice(lines, size))
    return paths[0], paths[1:]


def test_set(folder: Path, pair: str) -> tuple[Path, list[Path]]:
    references = sorted(folder.glob(f"references/{pair}.ref*.txt"))
    systems = sorted(folder.glob(f"system-outputs/{pair}/*.txt"))
    if not references or len(systems) < 2:
        sys.exit(f"{folder} has no {pair} references and systems; name a folder with WMT=")
    return references[0], systems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pair", default="en-de")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--alone", action="store_true", help="do not run sacreBLEU")
    arguments = parser.parse_args()
    reference, systems = test_set(arguments.folder, arguments.pair)

    def versus(work: str, reference: Path, systems: list[Path], *flags: str) -> float:
        theirs = None if arguments.alone else sacrebleu(reference, systems)
        return row(work, mtsig(reference, systems, *flags), theirs, arguments.repeats)

    def alone(work: str, command: Command) -> float:
        return row(work, command, None, arguments.repeats)

    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
        f"NumPy {version('numpy')}, sacreBLEU {version('sacrebleu')}; "
        f"medians of {arguments.repeats}\n"
    )
    print("| Work | mtsig | sacreBLEU | Faster by |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package is compiled.
        measure(mtsig(reference, systems))  # Fills the cache, and compiles the modules.
        two = systems[:2]
        usual = versus("2 systems, no cache", reference, two, "--no-cache")
        versus(f"{len(systems)} systems, no cache", reference, systems, "--no-cache")
        versus(f"{len(systems)} systems, cached", reference, systems)
        large, huge = (enlarged(reference, systems, n, Path(scratch)) for n in (10_000, 100_000))
        base = versus("2 systems, 10,000 paragraphs, no cache", *large, "--no-cache")
        tenfold = alone("2 systems, 100,000 paragraphs, no cache", mtsig(*huge, "--no-cache"))
        many = mtsig(reference, two, "--no-cache", "--n-bootstrap", "100000")
        extra = alone("2 systems, 100,000 resamples, no cache", many) - usual
    print(f"\n100,000 paragraphs take {tenfold / base:.1f}× the time of 10,000.")
    print(f"100,000 resamples take {extra:.1f} s more than 1,000.")


if __name__ == "__main__":
    main()
