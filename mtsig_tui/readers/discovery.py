"""Finding the runs and saved comparisons under a folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mtsig_tui.errors import InputError, NotARunError, naming
from mtsig_tui.paths import is_file, is_folder, real_path
from mtsig_tui.readers import patterns, wmt_layout
from mtsig_tui.readers.arguments import Target
from mtsig_tui.readers.content import JSON_SUFFIXES, Content
from mtsig_tui.readers.formats import lm_eval, plain_text, wmt_xml
from mtsig_tui.readers.formats.delimited import TABLE_DELIMITERS
from mtsig_tui.readers.formats.plain_text import NeedsReferenceError
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.readers.reader import Reader
from mtsig_tui.readers.registry import format_of
from mtsig_tui.readers.streams import first_lines
from mtsig_tui.runs.model import ReadOptions, Run

_SKIPPED_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages"})
# Outputs are often named by language code, so no extension that is one (`.sh`, `.pl`) is here.
_NOT_TRANSLATIONS = frozenset(
    """.bib .cfg .ckpt .css .docx .htm .html .ini .ipynb .jpg .js .lock .md .npy .npz .pdf
    .png .py .rst .sql .svg .tex .tar .toml .yaml .yml .zip""".split()  # noqa: SIM905
)
_ONLY_IF_KNOWN = (".log", ".xml")  # A fairseq log is a run, but no other.
_NOT_TRANSLATION_NAMES = frozenset({"license", "makefile", "readme", "requirements"})


@dataclass(frozen=True)
class TextFile:
    """Plain text that waits for a reference, or is one."""

    path: Path


@dataclass(frozen=True)
class BrokenFile:
    path: Path
    reason: str


Found = Run | SavedResult | TextFile | BrokenFile


def discover(targets: Iterable[Target], reader: Reader) -> Iterator[Found | None]:
    """Everything of interest there; None for a file passed over, so that callers can stop."""
    for target in targets:
        if is_folder(target.path):
            yield from _scan(target, reader)
        elif not is_passed_over(target, reader):
            yield from _examine(target, reader)


def is_passed_over(target: Target, reader: Reader) -> bool:
    """A pattern such as `*.txt` matches the reference too, and runs that were made again since."""
    if not target.is_matched:
        return False
    if lm_eval.is_superseded(target.path):
        return True
    with suppress(InputError):  # Reading the run will give the reason.
        companions = reader.options_for(target.path, target.given).companions
        return real_path(target.path) in map(real_path, companions)
    return False


def _scan(root: Target, reader: Reader) -> Iterator[Found | None]:
    companions = set()
    for pattern in reader.options.companions:
        with suppress(InputError):
            companions |= {real_path(path) for path, _ in patterns.matches(pattern, root.given)}
    reported: set[Path] = set()
    for path in _walk(root.path, set()):
        if isinstance(path, BrokenFile):
            yield path
        elif real_path(path) in companions:
            yield TextFile(path)
        elif path in reported or lm_eval.is_superseded(path) or not _is_candidate(path):
            yield None
        elif not is_file(path) and os.path.exists(path):  # noqa: PTH110 (reading a pipe uses it up)
            yield BrokenFile(path, f"{path}: not a regular file")
        elif not (_is_structured(path) or _looks_like_a_run(path, reader.options)):
            yield None if _suffix(path) in _ONLY_IF_KNOWN else TextFile(path)
        else:
            for found in _examine(replace(root, path=path), reader):
                if not isinstance(found, Run):
                    yield found
                    continue
                if path.name.endswith("_report.json"):
                    reported.add(path.with_name(path.name.replace("_report.json", ".json")))
                yield None if _is_corpus(found) else replace(found, is_named=False)


def _examine(target: Target, reader: Reader) -> Iterator[Found | None]:
    path = target.path
    try:
        found = reader.read(target)
    except NotARunError:
        yield None
    except NeedsReferenceError:
        yield TextFile(path)
    except InputError as error:
        yield BrokenFile(path, str(error))
    else:
        yield from found if isinstance(found, list) else [found]


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path | BrokenFile]:
    """Files by name, except that a report comes before the run log that it stands for."""
    if real_path(folder) in visited:  # A link back to a folder above would never end.
        return
    visited.add(real_path(folder))
    try:
        with naming(folder):
            names = [child.name for child in folder.iterdir() if not child.name.startswith(".")]
    except InputError as error:
        yield BrokenFile(folder, str(error))
        return
    names.sort(key=lambda name: name.replace("_report.json", "."))
    skipped = _SKIPPED_FOLDERS.union(
        wmt_layout.COMPANION_FOLDERS if wmt_layout.OUTPUTS_FOLDER in names else ()
    )
    if "pyvenv.cfg" in names:
        return
    folders = dict.fromkeys(name for name in names if is_folder(folder / name))
    yield from (folder / name for name in names if name not in folders)
    for name in folders:
        if name not in skipped:
            yield from _walk(folder / name, visited)


def _suffix(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).suffix.lower()


def _is_structured(path: Path) -> bool:
    return _suffix(path) in (*JSON_SUFFIXES, *TABLE_DELIMITERS, ".xlsx", ".parquet")


def _is_candidate(path: Path) -> bool:
    if path.name.startswith("~$"):  # Excel's lock on an open workbook.
        return False
    if _is_structured(path):
        return True
    if _suffix(path) in _NOT_TRANSLATIONS or path.stem.lower() in _NOT_TRANSLATION_NAMES:
        return False
    try:
        if not path.is_file():
            return False
        if _suffix(path) == ".txt":  # Even in UTF-16, which deserves its error message.
            return True
        start = first_lines(path)[:1024]
    except OSError:
        return True  # Reading it will give the reason.
    return b"\0" not in start and not start.startswith(b"#!")


def _looks_like_a_run(path: Path, options: ReadOptions) -> bool:
    """By its first lines, so that a scan does not read every large corpus whole."""
    could_be_text = (
        options.references
        or options.scores
        or options.without_references
        or wmt_layout.place_of(path)
    )
    if could_be_text and _suffix(path) not in _ONLY_IF_KNOWN:
        return True
    with suppress(InputError, OSError):
        start = Content(path, options, first_lines(path))
        form = format_of(start)
        return form is not plain_text and (form is not wmt_xml or "<dataset" in start.text)
    return False


def _is_corpus(run: Run) -> bool:
    """References without outputs make a test set, even if it has a numeric column."""
    return (
        run.entries.outputs is None and run.entries.references is not None and not run.is_score_file
    )
