"""Time the score store, the LLM judge and BERTScore. `make bench-models` runs this."""

import os
import sys
import tempfile
import time
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from bench import BIN, Command, measure, measure_all, test_set
from mtsig_tui import Segment, compare
from mtsig_tui.metrics.scorer import _keys
from mtsig_tui.metrics.store import ScoreStore
from mtsig_tui.metrics.user_functions import FunctionScorer

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.judge_server import review, serving

MODEL = "bert-base-multilingual-cased"


class Length:
    name, signature, batch_size = "length", "1", 10_000

    def score(self, segments: list[Segment]) -> list[int]:
        return [len(segment.output) for segment in segments]


def store() -> None:
    systems = {f"s{s}": [f"Satz {n} von System {s}" for n in range(10_000)] for s in range(25)}
    for work in ("written", "served"):
        started = time.perf_counter()
        compare(systems, metrics=[Length()], significance=False)
        print(
            f"| 250,000 scores {work}, in one `compare` | {time.perf_counter() - started:.2f} s |"
        )
    segments = [Segment(output) for outputs in systems.values() for output in outputs]
    [path] = Path(os.environ["XDG_CACHE_HOME"]).rglob("scores.sqlite3")
    started = time.perf_counter()
    found = ScoreStore(path).get(sorted(_keys(FunctionScorer(Length()).signature, segments)))
    print(f"| Of that, finding the {len(found):,} scores | {time.perf_counter() - started:.2f} s |")


def judge() -> None:
    systems = {name: [f"{name} {n}" for n in range(40)] for name in "ab"}
    with serving() as server:
        server.answer = lambda texts: time.sleep(0.1) or review(texts)
        for count in (1, 8):
            started = time.perf_counter()
            options = {"llm_url": server.url, "llm_concurrency": count, "cache": False}
            compare(systems, sources=systems["a"], metrics=["llm:stub"], **options)
            print(
                f"| 80 requests of 100 ms, {count} at once | "
                f"{time.perf_counter() - started:.2f} s |"
            )


def bertscore(folder: Path, scratch: Path) -> None:
    reference, systems = test_set(folder, "en-de")
    paths = [scratch / path.name for path in (reference, *systems[:6])]
    for path, original in zip(paths, (reference, *systems), strict=False):
        path.write_bytes(b"".join(original.read_bytes().splitlines(keepends=True)[:200]))
    flags = "--ref", paths[0], "--metric", "bertscore"
    ours: Command = [BIN / "mtsig", "significance", *paths[1:], *flags]
    theirs: list[Command] = [
        [BIN / "bert-score", "-r", paths[0], "-c", p, "-m", MODEL] for p in paths[1:]
    ]
    print(f"| BERTScore, 6 systems × 200 paragraphs | {measure(ours)} |")
    print(f"| The same by `bert-score`, once for each system | {measure_all(theirs)} |")
    print(f"| mtsig's command again | {measure(ours)} |")
    paths[1].write_bytes(b"Neu: " + paths[1].read_bytes())
    print(f"| After one edited line | {measure(ours)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(HF_HUB_CACHE=HF_HUB_CACHE, XDG_CACHE_HOME=cache)
        print("| Work | Takes |\n|---|---|")
        store()
        judge()
        bertscore(Path(sys.argv[1]), Path(cache))
