"""One made-up experiment, as long rows, and the seven shapes of result that it can give."""

import json
import random
from collections import defaultdict

import pytest
from sacrebleu.metrics import CHRF

from support.builders import write_lines

NOISES = {"base": 0.3, "ours": 0.22, "weak": 0.5, "weaker": 0.6}
SIZE = 60
QUICK = ("--n-bootstrap", "199", "--no-cache")
_SYLLABLES = ["ba", "de", "ki", "lo", "mü", "na", "po", "ri", "su", "te", "wa", "zo"]
WORDS = [a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in ("n", "r", "st")]


def entries_of(name="de"):
    chance = random.Random(name)
    for number in range(1, SIZE + 1):
        words = chance.choices(WORDS, k=chance.randint(5, 14))
        yield {
            "id": number,
            "doc_id": f"d{(number - 1) // 4:02}",
            "domain": "news" if number <= SIZE // 2 - 2 else "chat",
            "talk": f"t{(number - 1) // 5:02}",
            "source": f"This is line {number} of the text, in which {len(words)} things happen.",
            "reference": f"{' '.join(words).capitalize()}.",
        }


def run_rows(system, name="de", seed=1):
    """A row for each entry. `quality` is a whole number, as every format of ratings can hold."""
    chance = random.Random(f"{system} {name} {seed}")
    noise = NOISES[system.partition("@")[0]]
    rows = []
    for entry in entries_of(name):
        words = entry["reference"].removesuffix(".").split()
        output = [chance.choice(WORDS).title() if chance.random() < noise else w for w in words]
        quality = sum(a == b for a, b in zip(words, output, strict=True))
        price = 1 if system == "base" else 3
        rows.append({**entry, "output": f"{' '.join(output)}.", "quality": quality, "price": price})
    return rows


def write_rows(path, rows):
    return write_lines(path, [json.dumps(row, ensure_ascii=False) for row in rows])


def write_test_set(name="de"):
    entries = list(entries_of(name))
    for folder, field in (("refs", "reference"), ("sources", "source"), ("docs", "doc_id")):
        write_lines(f"{folder}/{name}.txt", [entry[field] for entry in entries])


def write_study(change=list):
    """Write every run that the shapes need. `change` gets each run's rows, and may alter them."""
    for name in ("de", "fr"):
        write_test_set(name)
        for system in NOISES:
            write_rows(f"out/{system}/{name}.jsonl", change(run_rows(system, name)))
    for system in ("base", "ours"):
        for seed in (1, 2, 3):
            write_rows(f"seeds/{system}/{seed}.jsonl", change(run_rows(system, seed=seed)))
    for step in (100, 200, 300):
        write_rows(f"steps/ours/{step}.jsonl", change(run_rows("ours", seed=step)))


def named(*systems):
    return [f"{system}=out/{system}/de.jsonl" for system in systems]


SHAPES = {
    "one run": ["table", "ours=out/ours/{set}.jsonl"],
    "pair": ["significance", *named("base", "ours")],
    "ranking": ["significance", *named("base", "ours", "weak")],
    "table": ["table", "base=out/base/{set}.jsonl", "ours=out/ours/{set}.jsonl"],
    "repeats": ["significance", "seeds/{system}/{repeat}.jsonl"],
    "steps": ["significance", "steps/{system}/{step}.jsonl"],
    "gate": ["gate", *named("ours", "base")],
}


def true_chrf(rows):
    outputs, references = ([row[key] for row in rows] for key in ("output", "reference"))
    return CHRF(word_order=2).corpus_score(outputs, [references]).score


def numbers(document, metrics=None):
    """A pair's scores, gaps, intervals and p-values, in the order of its metrics."""
    keys = ("system_a_score", "system_b_score", "delta", "ci_lower", "ci_upper", "p_value")
    tests = [t for t in document["significance"] if not metrics or t["metric_name"] in metrics]
    assert tests
    return [test[key] for test in tests for key in keys]


def the_same(found):
    return pytest.approx(found, abs=1e-9)


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups
