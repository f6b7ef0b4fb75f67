"""Write the demo's four reports from demo_sentences.txt. Run it after editing that file."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from mtsig_tui.demo import DEMO_FOLDER

CHOICE = re.compile(r"\{(.*?)\}")
# For each made-up system: its seed, and its chances of an acceptable and of a wrong choice.
SYSTEMS = {
    "heron-xl": (1, 0.36, 0.05),
    "heron-base": (2, 0.38, 0.17),
    "plover-v2": (3, 0.38, 0.17),
    "wren-mini": (4, 0.30, 0.45),
}


def sentences() -> Iterator[tuple[str, str, str, str]]:
    domain = document = ""
    for line in Path(__file__).with_name("demo_sentences.txt").read_text("utf-8").splitlines():
        if line.startswith("## "):
            _, domain, document = line.split()
        elif not line.startswith("#"):
            source, template = line.split(" = ")
            yield domain, document, source, template


def fill(template: str, choices: list[int]) -> str:
    remaining = iter(choices)
    return CHOICE.sub(lambda match: match[1].split("|")[next(remaining)], template)


def report(name: str, seed: int, acceptable: float, wrong: float) -> dict[str, object]:
    generator = random.Random(seed)
    entries = []
    for number, (domain, document, source, template) in enumerate(sentences(), start=1):
        slots = len(CHOICE.findall(template))
        choices = generator.choices(range(3), [1 - acceptable - wrong, acceptable, wrong], k=slots)
        entries.append(
            {
                "id": number,
                "domain": domain,
                "doc_id": document,
                "source": source,
                "expected": fill(template, [0] * slots),
                "predicted": fill(template, choices),
                "plugin_metrics": {
                    "glossary": {"adherence": round(1 - choices.count(2) / slots, 4)}
                },
            }
        )
    return {
        "run_id": name,
        "synthetic": "Model-written sentences, and outputs of a system that does not exist.",
        "config": {
            "model": f"synthetic/{name}",
            "dataset_id": "synthetic demo",
            "source_lang": "English",
            "target_lang": "Spanish",
        },
        "entries": entries,
    }


if __name__ == "__main__":
    DEMO_FOLDER.mkdir(exist_ok=True)
    for name, recipe in SYSTEMS.items():
        text = json.dumps(report(name, *recipe), ensure_ascii=False, indent=1)
        (DEMO_FOLDER / f"{name}_report.json").write_text(text + "\n", "utf-8")
