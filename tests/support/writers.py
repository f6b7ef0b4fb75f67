"""For each format that mtsig reads, a way to write one run of the study in it."""

import csv
import io
import json
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd

from support import translators
from support.builders import write, write_lines
from support.study import grouped, write_rows

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

WRITERS = {}
NO_RUNS = {
    "a saved comparison": "It holds results. Law 1 tests it as a saved result.",
    "a format that mtsig does not read": "It is always refused.",
}
PLAIN = ("id", "doc_id", "talk", "source", "reference", "output", "quality")


@dataclass(frozen=True)
class Writer:
    write: object
    file: str
    score: str  # What mtsig calls the study's `quality` here, if the format holds it.
    flags: tuple[str, ...]  # For what the format cannot hold.
    has_text: bool
    talk: str  # The path of the study's `talk`, if the format has room for a field of any name.

    def arguments(self, runs):
        """Write the runs, which are keyed by system and seed, and return the way to name them."""
        for (system, seed), rows in runs.items():
            path = Path(f"runs/{system}/{seed}/{self.file}")
            path.parent.mkdir(parents=True, exist_ok=True)
            self.write(path, rows)
        has_repeats = len({seed for _, seed in runs}) > 1
        return [f"runs/{{system}}/{'{repeat}' if has_repeats else 1}/{self.file}", *self.flags]

    @property
    def metrics(self):
        names = ["chrf++"] * self.has_text + [self.score] * bool(self.score)
        return [word for name in names for word in ("-m", name)]


def writes(name, file, *, score="", lacks=(), has_text=True, talk=""):
    files = {"ref": "refs/de.txt", "docs": "docs/de.txt"}
    flags = tuple(word for flag in lacks for word in (f"--{flag}", files[flag]))

    def register(function):
        WRITERS[name] = Writer(function, file, score, flags, has_text, talk)
        return function

    return register


def plain(rows):
    return [{key: row[key] for key in PLAIN} for row in rows]


def write_json(path, document):
    write(path, json.dumps(document))


def write_csv(path, rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    write(path, text.getvalue())


@writes("JSON", "run.jsonl", score="quality", talk="talk")
def _(path, rows):
    write_rows(path, plain(rows))


@writes("JSON, at a path", "run.json", score="quality", talk="talk")
def _(path, rows):
    write_json(path, {"data": {"items": plain(rows)}})


WRITERS["JSON, at a path"] = Writer(
    **{**vars(WRITERS["JSON, at a path"]), "flags": ("--rows", "data.items")}
)


@writes("a table", "run.csv", score="quality", talk="talk")
def _(path, rows):
    pd.DataFrame(plain(rows)).to_csv(path, index=False)


@writes("an Excel workbook", "run.xlsx", score="quality", talk="talk")
def _(path, rows):
    pd.DataFrame(plain(rows)).to_excel(path, index=False)


@writes("Parquet", "run.parquet", score="quality", talk="talk")
def _(path, rows):
    pd.DataFrame(plain(rows)).to_parquet(path, index=False)


@writes("JSON with a list for each field", "run.json", score="quality", talk="talk")
def _(path, rows):
    write_json(path, {key: [row[key] for row in rows] for key in PLAIN})


@writes("JSON with a list for each test set", "run.json", lacks=("ref", "docs"))
def _(path, rows):
    write_json(path, {"en-de": [row["output"] for row in rows]})


@writes("a report or a log of mt-eval-harness", "run.json", score="quality", talk="talk")
def _(path, rows):
    entries = [
        {key: row[key] for key in ("id", "doc_id", "talk", "source")}
        | {"expected": row["reference"], "predicted": row["output"]}
        | {"scores": {"quality": row["quality"]}}
        for row in rows
    ]
    write_json(path, {"run_id": "run", "entries": entries})


def inspect_log(rows):
    samples = [
        {
            "id": row["id"],
            "epoch": 1,
            "input": row["source"],
            "target": row["reference"],
            "output": {"choices": [{"message": {"content": row["output"]}}]},
            "metadata": {"talk": row["talk"]},
            "scores": {"quality": {"value": row["quality"]}},
        }
        for row in rows
    ]
    return {"eval": {"task": "de", "model": "local/model"}, "samples": samples}


@writes("a log of Inspect", "run.json", score="quality", lacks=["docs"], talk="metadata.talk")
def _(path, rows):
    write_json(path, inspect_log(rows))


@writes("an archive of Inspect", "run.eval", score="quality", lacks=["docs"], talk="metadata.talk")
def _(path, rows):
    log = inspect_log(rows)
    with zipfile.ZipFile(path, "w") as archive:
        for sample in log.pop("samples"):
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
        archive.writestr("header.json", json.dumps(log))


@writes(
    "details of lighteval", "run.jsonl", score="metric.quality", lacks=["docs"], talk="doc.talk"
)
def _(path, rows):
    details = [
        {
            "doc": {"id": r["id"], "talk": r["talk"], "choices": [r["reference"]], "gold_index": 0},
            "model_response": {"text": [r["output"]]},
            "metric": {"quality": r["quality"]},
        }
        for r in rows
    ]
    write_rows(path, details)


@writes("a log of Pearmut", "run.jsonl", score="human")
def _(path, rows):
    pages = [
        {
            "user_id": "simulated",
            "item_i": number,
            "item": [
                {"item_id": r["id"], "src": r["source"], "ref": r["reference"]}
                | {"tgt": {"model": r["output"]}}
                for r in page
            ],
            "annotation": [{"model": {"score": r["quality"]}} for r in page],
        }
        for number, page in enumerate(grouped(rows, "doc_id").values())
    ]
    write_rows(path, pages)


@writes("predictions of LLaMA-Factory", "run.jsonl", lacks=["docs"], talk="talk")
def _(path, rows):
    write_rows(
        path, [{"predict": r["output"], "label": r["reference"], "talk": r["talk"]} for r in rows]
    )


@writes("comet-score's JSON", "run.json", score="comet", talk="talk")
def _(path, rows):
    scored = [
        {"src": r["source"], "mt": r["output"], "ref": r["reference"], "COMET": r["quality"]}
        | {"doc_id": r["doc_id"], "talk": r["talk"]}
        for r in rows
    ]
    write_json(path, {"run.txt": scored})


@writes("results of MT-Lens", "run.json", score="quality", lacks=["docs"])
def _(path, rows):
    lists = {"translations": "output", "targets": "reference", "sources": "source"}
    lists["quality_segments"] = "quality"
    task = {f"{name},none": [row[key] for row in rows] for name, key in lists.items()}
    write_json(path, {"results": {"de": task}})


@writes(
    "samples of lm-evaluation-harness",
    "run.jsonl",
    score="quality",
    lacks=["docs"],
    talk="doc.talk",
)
def _(path, rows):
    samples = [
        {"doc_id": r["id"], "doc": {"source": r["source"], "talk": r["talk"]}}
        | {"target": r["reference"], "filtered_resps": [r["output"]]}
        | {"metrics": ["quality"], "quality": r["quality"]}
        for r in rows
    ]
    write_rows(path, samples)


@writes("samples of BigScience's lm-evaluation-harness", "run.jsonl", lacks=["docs"], talk="talk")
def _(path, rows):
    samples = [
        {"doc_id": r["id"], "pred": r["output"], "target": [r["reference"]], "talk": r["talk"]}
        | {"prompt_name": "plain"}
        for r in rows
    ]
    write_rows(path, samples)


@writes("WMT25's outputs", "run.jsonl", lacks=["ref"])
def _(path, rows):
    documents = [
        {"doc_id": f"en-de_#_news_#_{name}", "hypothesis": "\n\n".join(r["output"] for r in part)}
        for name, part in grouped(rows, "doc_id").items()
    ]
    write_rows(path, documents)


@writes("WMT25's scores", "run.jsonl", score="quality", has_text=False)
def _(path, rows):
    documents = [
        {"language_pair": "en-de", "document_id": name}
        | {"metric_scores": {"quality": [row["quality"] for row in part]}}
        for name, part in grouped(rows, "doc_id").items()
    ]
    write_rows(path, documents)


def segments(rows, key):
    return "".join(f'<seg id="{n}">{escape(row[key])}</seg>\n' for n, row in enumerate(rows, 1))


@writes("WMT's SGML", "run.sgm", lacks=["ref"])
def _(path, rows):
    documents = "".join(
        f'<doc docid="{name}" sysid="model">\n{segments(part, "output")}</doc>\n'
        for name, part in grouped(rows, "doc_id").items()
    )
    write(path, f'<tstset srclang="en" trglang="de">\n{documents}</tstset>\n')


@writes("WMT's XML", "run.xml")
def _(path, rows):
    documents = "".join(
        f'<doc id="{name}"><src lang="en">{segments(part, "source")}</src>'
        f'<ref lang="de" translator="A">{segments(part, "reference")}</ref>'
        f'<hyp lang="de" system="model">{segments(part, "output")}</hyp></doc>'
        for name, part in grouped(rows, "doc_id").items()
    )
    write(path, f"<dataset>{documents}</dataset>")


@writes("a log of fairseq-generate", "run.txt", lacks=["docs"])
def _(path, rows):
    entry = "S-{id}\t{source}\nT-{id}\t{reference}\nH-{id}\t-0.5\t{output}"
    write_lines(path, [entry.format(**row) for row in rows])


@writes("what comet-score prints", "run.comet", score="comet", lacks=["docs"], has_text=False)
def _(path, rows):
    write_lines(path, [f"run.txt\tSegment {n}\tscore: {r['quality']}" for n, r in enumerate(rows)])


@writes("Appraise's ratings", "run.csv", score="esa", has_text=False)
def _(path, rows):
    who = ("simulated", path.parts[-3])
    ratings = [
        (*who, r["id"], "TGT", "eng", "deu", r["quality"], r["doc_id"], False, "[]", 1, 2)
        for r in rows
    ]
    write_csv(path, ratings)


@writes("MQM, a row for each error", "run.tsv", score="mqm", has_text=False, talk="talk")
def _(path, rows):
    errors = [("system", "doc", "seg_id", "rater", "category", "severity", "talk")]
    for row in rows:
        entry = ("model", row["doc_id"], row["id"], "r1", "Style")
        errors += [(*entry, "minor", row["talk"])] * row["quality"]
        errors.append((*entry, "no-error", row["talk"]))
    write_csv(path, errors, "\t")


@writes("MQM's averages", "run.tsv", score="mqm", lacks=["docs"], has_text=False)
def _(path, rows):
    lines = [f"model {row['quality']} {row['id']}" for row in rows]
    write_lines(path, ["system mqm_avg_score seg_id", *lines])


@writes(
    "scores of mt-metrics-eval",
    "quality.seg.score",
    score="quality",
    lacks=["docs"],
    has_text=False,
)
def _(path, rows):
    write_lines(path, [f"model\t{row['quality']}" for row in rows])


@writes("a comparison of OPUS-MT", "run.compare", lacks=["docs"])
def _(path, rows):
    write_lines(path, ["{source}\n{reference}\n{output}\n".format(**row) for row in rows])


@writes("scores, a number a line", "run.txt", score="score", lacks=["docs"], has_text=False)
def _(path, rows):
    write_lines(path, [row["quality"] for row in rows])


@writes("a transcript, with an id on each line", "run.text", lacks=("ref", "docs"))
def _(path, rows):
    write_lines(path, [f"utt_{row['id']:03} {row['output']}" for row in rows])


@writes("plain text, a segment a line", "run.txt", lacks=("ref", "docs"))
def _(path, rows):
    write_lines(path, [row["output"] for row in rows])


def _keyed(rows):
    return [(row["id"], row["source"], row["output"]) for row in rows]


@writes("XLIFF", "run.xlf", lacks=["ref"])
def _(path, rows):
    translators.xliff(path, _keyed(rows), documents=[row["doc_id"] for row in rows])


@writes("TMX", "run.tmx", lacks=["ref", "docs"])
def _(path, rows):
    translators.tmx(path, _keyed(rows))


@writes("a PO catalogue", "run.po", lacks=["ref", "docs"])
def _(path, rows):
    translators.po(path, _keyed(rows))


@writes("JSON of keys and strings", "run.json", lacks=["ref", "docs"])
def _(path, rows):
    translators.strings(path, _keyed(rows))


@writes("subtitles", "run.srt", lacks=["ref", "docs"])
def _(path, rows):
    translators.subtitles(path, _keyed(rows))
