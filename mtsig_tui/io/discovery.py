"""Finding the runs in folders."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from mtsig_tui.data.grouping import RunGroup, group_for
from mtsig_tui.data.model import Run
from mtsig_tui.errors import InputError, NotARunError, TooFewLinesError, naming
from mtsig_tui.io import patterns
from mtsig_tui.io.content import JSON_SUFFIXES, Content, SavedResult, first_lines
from mtsig_tui.io.formats.delimited import TABLE_DELIMITERS
from mtsig_tui.io.formats.llm_logs import is_superseded
from mtsig_tui.io.formats.localisation import LOCALISATION_SUFFIXES
from mtsig_tui.io.formats.text import NeedsReferenceError
from mtsig_tui.io.patterns import COMPANION_FOLDERS, OUTPUTS_FOLDER, RunPath, wmt_place_of
from mtsig_tui.io.reader import Reader
from mtsig_tui.io.registry import PLAIN_TEXT, WMT_XML, format_of
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import is_file, is_folder, real_path
from mtsig_tui.records import Record, replace

SKIPPED_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages"})
# Outputs are often named by language code, so no extension that is one (`.sh`, `.pl`) is here.
_NOT_TRANSLATIONS = frozenset(
    """.bib .cfg .ckpt .css .docx .htm .html .ini .ipynb .jpg .js .lock .md .npy .npz .pdf
    .png .py .rst .sql .svg .tex .tar .toml .yaml .yml .zip""".split()  # noqa: SIM905
)
_ONLY_IF_KNOWN = (".log", ".xml")  # A fairseq log is a run, but no other.
_LANGUAGE_SUFFIX = re.compile(r"\.([a-z]{2}([-_][A-Za-z]{2,4})?|[a-z]{3}_[A-Z][a-z]{3})")
_NOT_TRANSLATION_NAMES = frozenset({"license", "makefile", "readme", "requirements"})


class TextFile(Record):
    """Plain text that waits for a reference, or is one."""

    path: Path

    @property
    def unreferenced_set(self) -> str | None:
        """The test set that WMT's layout puts it on, if that has no reference."""
        place = wmt_place_of(self.path)
        return place.test_set if place and not place.all_references() else None


class BrokenFile(Record):
    path: Path
    reason: str
    is_a_run: bool = True  # Or else it may be any other data, which a comparison passes over.
    is_unfinished: bool = False
    lines: tuple[int, int] | None = None  # How many it has, and how many the references have.


Found = Run | SavedResult | TextFile | BrokenFile


def discover(targets: Iterable[RunPath], reader: Reader) -> Iterator[Found | None]:
    """Everything of interest there; None for a file passed over, so that callers can stop."""
    for target in targets:
        if is_folder(target.path):
            yield from _scan(target, reader)
        elif not is_passed_over(target, reader):
            yield from _examine(target, reader)


def candidates_in(folder: Path) -> Iterator[Path]:
    """The files that a scan would look into, and the folders that it cannot."""
    for found in _walk(folder, set()):
        if isinstance(found, BrokenFile):
            yield found.path
        elif _is_candidate(found):
            yield found


def is_passed_over(target: RunPath, reader: Reader) -> bool:
    """A pattern such as `*.txt` matches the reference too, and runs that were made again since."""
    if not target.is_matched:
        return False
    if is_superseded(target.path):
        return True
    with suppress(InputError):  # Reading the run will give the reason.
        set_files = reader.options_for(target.path, target.given).set_files
        return real_path(target.path) in map(real_path, set_files)
    return False


def _scan(root: RunPath, reader: Reader) -> Iterator[Found | None]:
    set_files = set()
    for pattern in reader.options.set_files:
        with suppress(InputError):
            set_files |= {
                real_path(path) for path, _ in patterns.matching_paths(pattern, root.given)
            }
    reported: set[Path] = set()
    for path in _walk(root.path, set()):
        if isinstance(path, BrokenFile):
            yield path
        elif real_path(path) in set_files or is_other_side(path, reader.options.references):
            yield TextFile(path)
        elif path in reported or is_superseded(path) or not _is_candidate(path):
            yield None
        elif not is_file(path) and os.path.exists(path):  # noqa: PTH110 (reading a pipe uses it up)
            yield BrokenFile(path, f"{path}: not a regular file")
        elif not (_is_structured(path) or _looks_like_a_run(path, reader.options)):
            yield _as_text(path)
        else:
            for found in _examine(replace(root, path=path), reader):
                if not isinstance(found, Run):
                    yield found or _as_text(path)
                    continue
                if path.name.endswith("_report.json"):
                    reported.add(path.with_name(path.name.replace("_report.json", ".json")))
                if _is_corpus(found):
                    yield _as_text(path)
                else:
                    yield replace(found, is_named=False)


def is_other_side(path: Path, references: Iterable[Path]) -> bool:
    """Whether a file is a reference's text in another language, as `test.en` is to `test.de`."""
    return any(
        path.stem == reference.stem
        and path.suffix != reference.suffix
        and _LANGUAGE_SUFFIX.fullmatch(path.suffix)
        and _LANGUAGE_SUFFIX.fullmatch(reference.suffix)
        and real_path(path.parent) == real_path(reference.parent)
        for reference in references
    )


def _as_text(path: Path) -> TextFile | None:
    """A file that holds no run, if it could still be the references, the sources or a glossary."""
    if _suffix(path) in (*JSON_SUFFIXES, *_ONLY_IF_KNOWN):
        return None
    return TextFile(path)


def _examine(target: RunPath, reader: Reader) -> Iterator[Found | None]:
    path = target.path
    try:
        found = reader.read(target)
    except NotARunError as error:
        # A table that would be a run once its fields had their roles is worth a row.
        can_be_mended = any(each.flag in ("column", "rows") for each in error.message.options)
        yield BrokenFile(path, error.message, is_a_run=False) if can_be_mended else None
    except NeedsReferenceError:
        yield TextFile(path)
    except TooFewLinesError as error:
        yield BrokenFile(path, error.message, lines=(error.n_lines, error.n_expected))
    except InputError as error:
        yield BrokenFile(path, error.message)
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
        yield BrokenFile(folder, error.message)
        return
    names.sort(key=lambda name: name.replace("_report.json", "."))
    skipped = SKIPPED_FOLDERS.union(COMPANION_FOLDERS if OUTPUTS_FOLDER in names else ())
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
    return _suffix(path) in (
        *JSON_SUFFIXES,
        *TABLE_DELIMITERS,
        ".xlsx",
        ".parquet",
        ".eval",
        *LOCALISATION_SUFFIXES,
    )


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
    could_be_text = options.can_score_text or options.scores or wmt_place_of(path)
    if could_be_text and _suffix(path) not in _ONLY_IF_KNOWN:
        return True
    with suppress(InputError, OSError):
        start = Content(path, options, first_lines(path))
        form = format_of(start)
        return form is not PLAIN_TEXT and (form is not WMT_XML or "<dataset" in start.text)
    return False


def _is_corpus(run: Run) -> bool:
    """References without outputs make a test set, even if it has a numeric column."""
    return (
        run.entries.outputs is None and run.entries.references is not None and not run.is_score_file
    )


class Catalogue(Struct):
    groups: list[RunGroup] = field(default_factory=list)
    saved: list[SavedResult] = field(default_factory=list)
    texts: list[TextFile] = field(default_factory=list)
    broken: list[BrokenFile] = field(default_factory=list)
    unfinished: list[BrokenFile] = field(default_factory=list)  # Perhaps still being written.

    @property
    def runs(self) -> list[Run]:
        return [run for group in self.groups for run in group.runs]

    def copy(self) -> "Catalogue":
        """For another thread to read while the scan goes on."""
        groups = [replace(group, runs=group.runs.copy()) for group in self.groups]
        return replace(
            self,
            groups=groups,
            saved=self.saved.copy(),
            texts=self.texts.copy(),
            broken=self.broken.copy(),
            unfinished=self.unfinished.copy(),
        )

    def add(self, found: Found | None) -> None:
        match found:
            case Run():
                group_for(found, self.groups).runs.append(found)
            case SavedResult():
                self.saved.append(found)
            case TextFile():
                self.texts.append(found)
            case BrokenFile():
                self.broken.append(found)
