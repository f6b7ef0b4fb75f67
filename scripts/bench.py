"""Time whole `mtsig` processes beside `sacrebleu --paired-bs`, on a folder in WMT's layout."""

import argparse
import os
import platform
import random
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

BIN = Path(sys.executable).parent
USUAL_METRICS = ("bleu", "chrf", "--chrf-word-order", "2")
FLORES = ("{src}-{tgt}/flores-test.{system}.{tgt}", "{src}-{tgt}/flores-test.{tgt}")
TOKENIZERS = {"zh": "zh", "ja": "char"}  # As mtsig chooses them.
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


def megabytes_in_all(command: Command) -> float:
    """The peak of a process and its workers together, each page once. Only Linux tells that."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):
                children = Path(f"/proc/{process.pid}/task").glob("*/children")
                family = [process.pid, *(x for file in children for x in file.read_text().split())]
                maps = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in family)
                peak = max(peak, sum(map(int, re.findall(r"^Pss: +(\d+)", maps, re.MULTILINE))))
            sleep(0.05)
    if process.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return peak / 1024


def measure_all(commands: list[Command]) -> Cost:
    costs = list(map(measure, commands))
    return Cost(sum(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def row(work: str, ours: Command, theirs: list[Command], repeats: int, their_repeats: int) -> float:
    """The two take turns, so that a slow spell of the machine falls on both."""
    our_costs, their_costs = [], []
    for turn in range(repeats):
        our_costs.append(measure(ours))
        if theirs and (repeats - their_repeats) // 2 <= turn < (repeats + their_repeats) // 2:
            their_costs.append(measure_all(theirs))
    costs = [
        Cost(median(cost.seconds for cost in turns), max(cost.megabytes for cost in turns))
        for turns in filter(None, (our_costs, their_costs))
    ]
    beside = f"{costs[1]} | {costs[1].seconds / costs[0].seconds:.1f}×" if their_costs else "– | –"
    print(f"| {work} | {costs[0]} | {beside} |", flush=True)
    return costs[0].seconds


def mtsig(reference: Path, systems: list[Path], *flags: str) -> Command:
    return [BIN / "mtsig", "significance", *systems, "--ref", reference, *flags]


def sacrebleu(reference: Path, systems: list[Path], *flags: str) -> Command:
    test = ["--paired-bs", "-f", "text", "-m", *(flags or USUAL_METRICS)]
    return [BIN / "sacrebleu", reference, "-i", *systems, *test]


def sacrebleu_loop(folder: Path) -> list[Command]:
    pairs = sorted(path.name for path in folder.glob("system-outputs/*"))
    return [
        sacrebleu(*test_set(folder, pair), *USUAL_METRICS, "-tok", TOKENIZERS.get(pair[-2:], "13a"))
        for pair in pairs
    ]


def many_sets(reference: Path, systems: list[Path], count: int, folder: Path) -> Command:
    """The same files under many names, which mtsig reads and scores each time."""
    for name, path in {"refs": reference, **{f"out/{p.stem}": p for p in systems}}.items():
        (folder / name).mkdir(parents=True)
        for number in range(count):
            (folder / name / f"{number}.txt").symlink_to(path.resolve())
    patterns = folder / "out/{system}/{set}.txt", "--ref", folder / "refs/{set}.txt"
    return [BIN / "mtsig", "table", *patterns, "--no-cache"]


def many_systems(reference: Path, systems: list[Path], count: int, folder: Path) -> Command:
    """Each takes its lines from two real systems, in a mixture of its own."""
    (folder / "crowd").mkdir()
    texts = [path.read_bytes().splitlines(keepends=True) for path in systems]
    for number in range(count):
        chance = random.Random(number)
        lines = map(chance.choice, zip(*chance.sample(texts, 2), strict=True))
        (folder / f"crowd/{number}.txt").write_bytes(b"".join(lines))
    flags = "--ref", reference, "--no-cache", "--export", folder / "crowd.json"
    return [BIN / "mtsig", "table", folder / "crowd/{system}.txt", *flags]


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


def as_streams(
    reference: Path, systems: list[Path], n_words: int, folder: Path
) -> tuple[Path, list[Path]]:
    """Each system's outputs on one line."""
    text = systems[0].read_bytes()
    size = -(-n_words * len(text.splitlines()) // len(text.split()))
    reference, streams = enlarged(reference, systems, size, folder)
    for path in streams:
        path.write_bytes(b" ".join(path.read_bytes().splitlines()))
    return reference, streams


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
    parser.add_argument("--their-repeats", type=int, default=1, help="on the slow rows")
    parser.add_argument("--table", type=Path, help="a folder with more pairs, for the table")
    parser.add_argument("--flores", type=Path, help="firefox-translations-models' evaluation/")
    parser.add_argument("--scale", action="store_true", help="add the rows on very large inputs")
    arguments = parser.parse_args()
    reference, systems = test_set(arguments.folder, arguments.pair)

    def timed(work: str, ours: Command, *theirs: Command, is_slow: bool = True) -> float:
        others = [] if arguments.alone else list(theirs)
        their_repeats = arguments.their_repeats if is_slow else arguments.repeats
        return row(work, ours, others, arguments.repeats, their_repeats)

    def versus(work: str, reference: Path, systems: list[Path], *flags: str) -> float:
        ours, theirs = mtsig(reference, systems, *flags), sacrebleu(reference, systems)
        return timed(work, ours, theirs, is_slow=systems != two)

    two = [path for path in systems if path.stem in ("GPT-4", "ONLINE-B")]
    two = two if len(two) == 2 else systems[:2]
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
        versus("2 systems, no cache", reference, two, "--no-cache")
        versus(f"{len(systems)} systems, no cache", reference, systems, "--no-cache")
        versus(f"{len(systems)} systems, cached", reference, systems)
        large = enlarged(reference, systems, 10_000, Path(scratch))
        versus("2 systems, 10,000 paragraphs, no cache", *large, "--no-cache")
        ter = mtsig(reference, two, "--no-cache", "--metric", "ter")
        timed("2 systems, TER, no cache", ter, sacrebleu(reference, two, "ter"))
        timed("2 systems, `--why`, no cache", mtsig(reference, two, "--no-cache", "--why"))
        stream = as_streams(reference, two, 100_000, Path(scratch))
        work = "2 streams of 100,000 words, `--resegment`, no cache"
        timed(work, mtsig(*stream, "--no-cache", "--resegment"))
        folder = arguments.table or arguments.folder
        loop, runs = sacrebleu_loop(folder), len(list(folder.glob("system-outputs/*/*")))
        table: Command = [BIN / "mtsig", "table", folder, "--no-cache"]
        timed(f"A table of {runs} runs on {len(loop)} test sets, no cache", table, *loop)
        tables = {"The table of all the test sets": table}
        if arguments.flores:
            outputs, reference_of = (arguments.flores / name for name in FLORES)
            directions = [BIN / "mtsig", "table", outputs, "--ref", reference_of, "--no-cache"]
            row("A table of the FLORES directions, no cache", directions, [], 3, 0)
            tables["The FLORES directions"] = directions
        crowd = many_systems(reference, systems, 200, Path(scratch))
        row("A table of 200 systems on one test set, with JSON, no cache", crowd, [], 3, 0)
        if arguments.scale:
            huge = mtsig(*enlarged(reference, systems, 100_000, Path(scratch)), "--no-cache")
            many = mtsig(reference, two, "--no-cache", "--n-bootstrap", "100000")
            sets = many_sets(reference, systems[:5], 200, Path(scratch))
            row("2 systems, 100,000 paragraphs, no cache", huge, [], 1, 0)
            row("2 systems, 100,000 resamples, no cache", many, [], 1, 0)
            row("A table of 5 systems on 200 test sets, no cache", sets, [], 1, 0)
            function = Path(scratch) / "own.py"
            function.write_text("def size(output): return len(output)")
            saving = [*sets, "-m", f"python:{function}:size", "--save-scores", f"{scratch}/all.csv"]
            tables |= {"200 test sets": sets, "The same with `--save-scores`": saving}
        print("\n| Work | All processes together |\n|---|---|")
        for work, command in tables.items():
            print(f"| {work} | {megabytes_in_all(command):,.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
