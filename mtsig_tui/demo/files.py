"""`mtsig --demo FOLDER`: the synthetic example as ordinary files, to try the commands on."""

import json
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from mtsig_tui.data.join import likeness
from mtsig_tui.demo import DEMO_FOLDERS
from mtsig_tui.errors import InputError, naming

_SYSTEMS = {"base": "heron-base", "ours": "heron-xl", "rival": "plover-v2", "tiny": "wren-mini"}
_SETS = {
    "en-es": DEMO_FOLDERS[0],
    "en-de": DEMO_FOLDERS[1] / "en-de",
    "en-fr": DEMO_FOLDERS[1] / "en-fr",
}
# The simulated raters like `rival` best, so that there is a disagreement to look at.
_RATED_AS = {"base": 74, "ours": 81, "rival": 87, "tiny": 55}
_GLOSSARY = (
    "en,de,fr,es",
    "ferryman,Fährmann,passeur,barquero",
    "neighbour,Nachbarin,voisine,vecina",
    "visitor,Besucher,visiteur,visitante",
    "student,Student,étudiant,estudiante",
    "lorry,Lastwagen,camion,camión",
    "ferry,Fähre,bac,transbordador",
    "reservoir,Stausee,réservoir,embalse",
    "dose,Dosis,dose,dosis",
    "treatment,Behandlung,traitement,tratamiento",
    "code,Code,code,código",
    "ice,Eis,glace,hielo",
)
_ABOUT = """\
Everything here is synthetic. A language model wrote the sentences, the systems do not exist, and
the ratings and the post-edits are simulated. None of it is a result.
"""


_CONFIG = """\
# What `mtsig .` opens here. Each key is a flag of the command line.
runs = ["sets/out/{system}/{set}.txt"]
ref = "sets/refs/{set}.txt"
source = "sets/sources/{set}.txt"
docs = "sets/docs/{set}.txt"
baseline = "base"
"""


def write_demo(folder: Path) -> None:
    with naming(folder):
        if folder.exists() and any(folder.iterdir()):
            raise InputError("this folder is not empty. Name a new folder for the demo's files")
        for name, lines in _files():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


@contextmanager
def temporary_demo() -> Iterator[Path]:
    with TemporaryDirectory(prefix="mtsig-") as temporary:
        folder = Path(temporary, "synthetic-demo")
        write_demo(folder)
        yield folder


def _column(test_set: str, run: str, key: str = "predicted") -> list[str]:
    report = json.loads((_SETS[test_set] / f"{run}_report.json").read_bytes())
    return [entry[key] for entry in report["entries"]]


def _documents(test_set: str) -> Iterator[str]:
    """Yield the lines of a documents file. A sentence without a document gets one to itself."""
    domains, documents = (_column(test_set, "heron-xl", key) for key in ("domain", "doc_id"))
    for number, (domain, document) in enumerate(zip(domains, documents, strict=True), start=1):
        yield f"{domain or 'general'}\t{document or f'sentence-{number}'}"


def _files() -> Iterator[tuple[str, Iterable[str]]]:
    generator = random.Random(0)
    outputs = {name: _column("en-es", run) for name, run in _SYSTEMS.items()}
    references, sources = (_column("en-es", "heron-xl", key) for key in ("expected", "source"))
    yield "README", _ABOUT.splitlines()
    yield "mtsig.toml", _CONFIG.splitlines()
    yield "ref.txt", references
    yield "src.txt", sources
    yield "docs.txt", _documents("en-es")
    for name, texts in outputs.items():
        yield f"{name}.txt", texts
    for test_set in _SETS:
        yield f"sets/refs/{test_set}.txt", _column(test_set, "heron-xl", "expected")
        yield f"sets/sources/{test_set}.txt", _column(test_set, "heron-xl", "source")
        yield f"sets/docs/{test_set}.txt", _documents(test_set)
        for name, run in _SYSTEMS.items():
            yield f"sets/out/{name}/{test_set}.txt", _column(test_set, run)
    yield from _translators_files()
    for name, texts in outputs.items():
        # A simulated editor leaves the closest outputs alone, and rewrites the others.
        pairs = zip(texts, references, strict=True)
        yield (
            f"edited/{name}.txt",
            [text if likeness(text, ref) > 0.8 else ref for text, ref in pairs],
        )
    for name, run in (("base", "finch-base"), ("ours", "finch-tuned")):
        for seed in "123":
            yield f"seeds/{name}/{seed}.txt", _column("en-de", f"{run}-seed-{seed}")
        for step in range(1, 9):
            # Early checkpoints mostly write what the weakest system does.
            mixed = (
                generator.choices(both, [0.55**step * 4, 1])[0]
                for both in zip(outputs["tiny"], outputs[name], strict=True)
            )
            yield f"steps/{name}/{step * 1000}.txt", list(mixed)
    ratings = [
        f"{name},{line},simulated,{min(round(generator.gauss(level, 12)), 100)}"
        for name, level in _RATED_AS.items()
        for line in range(1, len(references) + 1)
    ]
    yield "people/esa.csv", ["system,id,annotator,esa", *ratings]


def _translators_files() -> Iterator[tuple[str, Iterable[str]]]:
    """Yield the first three systems as XLIFF files, a translation memory and a glossary."""
    memory = []
    for test_set in _SETS:
        language = test_set.removeprefix("en-")
        sources = list(map(escape, _column(test_set, "heron-xl", "source")))
        for source, reference in zip(
            sources, _column(test_set, "heron-xl", "expected"), strict=True
        ):
            memory.append(
                f'<tu><tuv xml:lang="en"><seg>{source}</seg></tuv>'
                f'<tuv xml:lang="{language}"><seg>{escape(reference)}</seg></tuv></tu>'
            )
        for name, run in list(_SYSTEMS.items())[:3]:
            yield (
                f"engines/{name}_{language}.xlf",
                _xliff(sources, _column(test_set, run), language),
            )
    yield (
        "memory.tmx",
        ['<tmx version="1.4"><header srclang="en"/><body>', *memory, "</body></tmx>"],
    )
    yield "glossary.csv", _GLOSSARY


def _xliff(sources: Iterable[str], outputs: Iterable[str], language: str) -> Iterator[str]:
    yield '<xliff version="1.2">'
    yield f'<file original="demo" source-language="en" target-language="{language}"><body>'
    for number, (source, output) in enumerate(zip(sources, outputs, strict=True), start=1):
        texts = f"<source>{source}</source><target>{escape(output)}</target>"
        yield f'<trans-unit id="{number}">{texts}</trans-unit>'
    yield "</body></file></xliff>"
