"""For each option, a value and the circumstances in which it should change the study's result."""

import csv
from dataclasses import dataclass
from pathlib import Path

from mtsig_tui.cli.main import run
from support.builders import write, write_lines
from support.study import SHAPES, SIZE, WORDS, entries_of, run_rows, write_study

FUNCTION = ("--metric", "python:own.py:size", "--lower-is-better", "size")


@dataclass(frozen=True)
class Case:
    flag: str
    value: object = None  # Or a dict of values by shape, in which "" stands for the other shapes.
    needs: tuple[str, ...] = ()  # Flags without which it has nothing to act on.
    change: object = list  # To each run's rows.

    def words(self, shape):
        value = self.value
        if isinstance(value, dict):
            value = value.get(shape, value[""])
        return [f"--{self.flag}", *self._filled(shape, [] if value is None else [value])]

    def context(self, shape):
        return self._filled(shape, self.needs)

    @staticmethod
    def _filled(shape, words):
        has_sets = any("{set}" in word for word in SHAPES[shape])
        return [str(word) if has_sets else str(word).replace("{set}", "de") for word in words]


def with_end_tokens(rows):
    return [{**row, "output": f"{row['output']}</s>"} for row in rows]


def as_documents(rows):
    """With each document's first output holding the second too."""
    rows = [dict(row) for row in rows]
    for first, second in zip(rows[::4], rows[1::4], strict=True):
        first["output"], second["output"] = f"{first['output']} {second['output']}", ""
    return rows


_CASES = [
    Case("ref", "others/{set}.txt"),
    Case(
        "source",
        "others/{set}.txt",
        ("--metric", "python:own.py:echo", "--lower-is-better", "echo"),
    ),
    Case("docs", "talks/{set}.txt"),
    Case("scores", "extra=extra/{system}.txt", ("--metric", "extra", "--lower-is-better", "extra")),
    Case("ratings", "ratings.csv"),
    Case("glossary", "terms.csv"),
    Case("post-edits", "edited/{system}.txt"),
    Case("plain-text", None, ("--ref", "refs/{set}.txt", "--as-is")),
    Case("encoding", "latin-1"),
    Case("column", "document=talk"),
    Case("rows", "[?domain=='chat']"),
    Case("missing", 5, ("--metric", "quality", "--higher-is-better", "quality")),
    Case("resegment", None, ("--ref", "refs/{set}.txt"), as_documents),
    Case("language-pair", "en-de"),
    Case("system", {"": "ours,base", "steps": "ours@100,ours@300", "one run": "base"}),
    Case("set", {"": "elsewhere", "table": "fr", "one run": "fr"}),
    Case("average-by", "domain"),
    Case("method", "koehn"),
    Case("n-bootstrap", 299),
    Case("alpha", 0.2),
    Case("seed", 1),
    Case("n-trials", 49, ("--method", "ar")),
    Case("resample-by", "entry"),
    Case("metric", "ter"),
    Case("tokenize", "char", ("--metric", "bleu")),
    Case("lowercase"),
    Case("lower-is-better", "quality", ("--metric", "quality")),
    Case("higher-is-better", "quality", ("--metric", "quality")),
    Case("by", "domain"),
    Case("baseline", {"": "ours", "steps": "ours@200", "one run": "base"}),
    Case("group", "first=de"),
    Case("detect", "chrf++=0.3"),
    Case("cost", "price"),
    Case("top", 2),
    Case("why"),
    Case("human", "quality", ("--metric", "chrf++", "--metric", "quality")),
    Case("sample", 40),
    Case("clean", None, (), with_end_tokens),
    Case("as-is", None, (), with_end_tokens),
    Case("margin", 30),
    Case("digits", 5),
    Case("rename", "chrF++=Letters"),
    Case("sort", "score"),
    Case("layout", "one"),
    Case("transpose"),
    Case("caption", "Our results."),
    Case("label", "tab:ours"),
    Case("figure", "matrix"),
    Case("export", "new.md"),
    Case("full"),
    Case("save-scores", "saved.csv", FUNCTION),
]
CASES = {case.flag: case for case in _CASES}


def prepare(case, shape):
    """Write the study, and the further files that the case names."""
    write_study(case.change)
    write(
        "own.py",
        "def size(output): return len(output)\n"
        "def echo(output, source): return len(output) % len(source)",
    )
    for name in ("de", "fr"):
        entries = list(entries_of(name))
        write_lines(f"others/{name}.txt", [entry["reference"][:-4] for entry in entries])
        write_lines(f"talks/{name}.txt", [entry["talk"] for entry in entries])
    for system in ("base", "ours", "weak", "ours@100", "ours@200", "ours@300"):
        write_lines(f"extra/{system}.txt", [n * ord(system[0]) % 7 + 0.5 for n in range(SIZE)])
        write_lines(f"edited/{system}.txt", [row["output"][2:] for row in run_rows(system)])
    write_lines("terms.csv", ["source,target", *(f"things,{word}" for word in WORDS[:60])])
    if case.flag == "ratings":
        _write_ratings()


def _write_ratings():
    """A simulated rater always prefers the first output."""
    assert run(["rate", *SHAPES["pair"][1:], "--ratings", "ratings.csv", "--sheet"]) == 0
    with Path("ratings.csv").open(encoding="utf-8-sig") as sheet:
        rows = [{**row, "better": "1"} for row in csv.DictReader(sheet)]
    with Path("ratings.csv").open("w", encoding="utf-8", newline="") as sheet:
        writer = csv.DictWriter(sheet, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
