"""Write the demo's reports from demo_sentences.txt and demo_clauses.txt."""

import json
import random
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from mtsig_tui.demo import DEMO_FOLDERS

CHOICE = re.compile(r"\{(.*?)\}")
# For each made-up system: its seed, and its chances of an acceptable and of a wrong choice.
SYSTEMS = {
    "heron-xl": (1, 0.36, 0.05),
    "heron-base": (2, 0.38, 0.17),
    "plover-v2": (3, 0.38, 0.17),
    "wren-mini": (4, 0.30, 0.45),
}


BROKEN_SYSTEM = "wren-mini"  # In German and French it also copies, loops and stops short.
REPEATED = {
    f"{system} seed {seed}": (seed + offset, 0.37, wrong + 0.02 * seed)
    for system, offset, wrong in (("finch-base", 10, 0.22), ("finch-tuned", 20, 0.08))
    for seed in (1, 2, 3)
}
Sentence = tuple[str, str, str, str]  # The domain, the document, the source and a template.


def combined_sentences(language: str) -> Iterator[Sentence]:
    """Each of the language's subjects with each of its predicates."""
    lines = Path(__file__).with_name("demo_clauses.txt").read_text("utf-8").splitlines()
    rows = [line.split(" = ") for line in lines if not line.startswith("#")]
    clauses = [(row[0], row[1 + ("German", "French").index(language)]) for row in rows]
    for (subject, start), (predicate, end) in product(clauses[:8], clauses[8:]):
        yield "", "", f"{subject} {predicate}", f"{start} {end}"


def sentences() -> Iterator[Sentence]:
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


def report(
    name: str, language: str, test_set: str, seed: int, acceptable: float, wrong: float
) -> dict[str, object]:
    is_spanish = language == "Spanish"
    generator = random.Random(seed if is_spanish else f"{language} {seed}")
    entries = []
    for number, (domain, document, source, template) in enumerate(
        sentences() if is_spanish else combined_sentences(language), start=1
    ):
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
    if name == BROKEN_SYSTEM and not is_spanish:
        for entry in entries[3::8]:
            words = entry["predicted"].split()
            loop = " ".join(words[:2] + words[2:5] * 9)
            entry["predicted"] = generator.choice([entry["source"], loop, words[0]])
    return {
        "run_id": name,
        "synthetic": "Model-written sentences, and outputs of a system that does not exist.",
        "config": {
            "model": f"synthetic/{name}",
            "dataset_id": test_set,
            "source_lang": "English",
            "target_lang": language,
        },
        "entries": entries,
    }


if __name__ == "__main__":
    main, more = DEMO_FOLDERS
    for folder, language, test_set, systems in (
        (main, "Spanish", "en-es", SYSTEMS),
        (more / "en-de", "German", "en-de", SYSTEMS | REPEATED),
        (more / "en-fr", "French", "en-fr", SYSTEMS | REPEATED),
    ):
        folder.mkdir(parents=True, exist_ok=True)
        for name, recipe in systems.items():
            document = report(name, language, test_set, *recipe)
            text = json.dumps(document, ensure_ascii=False, indent=1 if folder == main else None)
            (folder / f"{name.replace(' ', '-')}_report.json").write_text(text + "\n", "utf-8")
