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
# `.sh` and `.pl` are left out, because outputs often have a language code as their extension.
_NOT_TRANSLATIONS = frozenset(
    """.bib .cfg .ckpt .css .docx .htm .html .ini .ipynb .jpg .js .lock .md .npy .npz .pdf
    .png .py .rst .sql .svg .tex .tar .toml .yaml .yml .zip""".split()  # noqa: SIM905
)
# Files with these extensions are runs only in a known format, such as a fairseq log.
_ONLY_IF_KNOWN = (".log", ".xml")
_LANGUAGE_SUFFIX = re.compile(r"\.([a-z]{2}([-_][A-Za-z]{2,4})?|[a-z]{3}_[A-Z][a-z]{3})")
_NOT_TRANSLATION_NAMES = frozenset({"license", "makefile", "readme", "requirements"})


class TextFile(Record):
    """A text file that was not read as a run: outputs without a reference, or a test set file."""

    path: Path

    @property
    def unreferenced_set(self) -> str | None:
        """The file's test set in WMT's layout if that set has no reference, and otherwise None."""
        place = wmt_place_of(self.path)
        return place.test_set if place and not place.all_references() else None


class BrokenFile(Record):
    path: Path
    reason: str
    is_a_run: bool = True  # If False, it may be unrelated data, which a comparison skips.
    is_unfinished: bool = False
    lines: tuple[int, int] | None = None  # The file's line count, and the references'.


Found = Run | SavedResult | TextFile | BrokenFile


def discover(targets: Iterable[RunPath], reader: Reader) -> Iterator[Found | None]:
    """Yield the runs, saved results, text files and broken files that the targets hold.

    None is yielded for a file that holds nothing of use, so that callers can stop between files.
    """
    for target in targets:
        if is_folder(target.path):
            yield from _scan(target, reader)
        elif not is_passed_over(target, reader):
            yield from _examine(target, reader)


def candidates_in(folder: Path) -> Iterator[Path]:
    """Yield the files that a scan would examine, and any folder that cannot be listed."""
    for found in _walk(folder, set()):
        if isinstance(found, BrokenFile):
            yield found.path
        elif _is_candidate(found):
            yield found


def is_passed_over(target: RunPath, reader: Reader) -> bool:
    """Return whether a file that a pattern matched should be skipped.

    A pattern such as `*.txt` also matches the test set's files, and runs that a newer file
    supersedes.
    """
    if not target.is_matched:
        return False
    if is_superseded(target.path):
        return True
    with suppress(InputError):  # The error is reported when the run is read.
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
    logs_with_reports: set[Path] = set()
    for path in _walk(root.path, set()):
        if isinstance(path, BrokenFile):
            yield path
        elif real_path(path) in set_files or is_other_side(path, reader.options.references):
            yield TextFile(path)
        elif path in logs_with_reports or is_superseded(path) or not _is_candidate(path):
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
                    log_name = path.name.replace("_report.json", ".json")
                    logs_with_reports.add(path.with_name(log_name))
                if _is_corpus(found):
                    yield _as_text(path)
                else:
                    yield replace(found, is_named=False)


def is_other_side(path: Path, references: Iterable[Path]) -> bool:
    """Return whether a file is a reference in another language, as `test.en` is to `test.de`."""
    return any(
        path.stem == reference.stem
        and path.suffix != reference.suffix
        and _LANGUAGE_SUFFIX.fullmatch(path.suffix)
        and _LANGUAGE_SUFFIX.fullmatch(reference.suffix)
        and real_path(path.parent) == real_path(reference.parent)
        for reference in references
    )


def _as_text(path: Path) -> TextFile | None:
    """Return a TextFile if the file could be references, sources or a glossary, or else None."""
    if _suffix(path) in (*JSON_SUFFIXES, *_ONLY_IF_KNOWN):
        return None
    return TextFile(path)


def _examine(target: RunPath, reader: Reader) -> Iterator[Found | None]:
    path = target.path
    try:
        found = reader.read(target)
    except NotARunError as error:
        # List the file as broken only if `--column` or `--rows` could make it a run.
        could_be_a_run = any(each.flag in ("column", "rows") for each in error.message.options)
        yield BrokenFile(path, error.message, is_a_run=False) if could_be_a_run else None
    except NeedsReferenceError:
        yield TextFile(path)
    except TooFewLinesError as error:
        yield BrokenFile(path, error.message, lines=(error.n_lines, error.n_expected))
    except InputError as error:
        yield BrokenFile(path, error.message)
    else:
        if isinstance(found, list):
            yield from found
        else:
            yield found


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path | BrokenFile]:
    """Yield the files under a folder by name, and a BrokenFile for each unreadable folder.

    A harness report comes before its run log, so that the caller can skip the log.
    """
    if real_path(folder) in visited:  # A link to a parent folder would loop forever.
        return
    visited.add(real_path(folder))
    try:
        with naming(folder):
            names = [child.name for child in folder.iterdir() if not child.name.startswith(".")]
    except InputError as error:
        yield BrokenFile(folder, error.message)
        return
    names.sort(key=lambda name: name.replace("_report.json", "."))
    skipped = SKIPPED_FOLDERS
    if OUTPUTS_FOLDER in names:
        skipped = skipped.union(COMPANION_FOLDERS)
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
        if _suffix(path) == ".txt":  # Even UTF-16, so that the user sees the encoding error.
            return True
        start = first_lines(path)[:1024]
    except OSError:
        return True  # The error is reported when the file is read.
    return b"\0" not in start and not start.startswith(b"#!")


def _looks_like_a_run(path: Path, options: ReadOptions) -> bool:
    """Return whether the file could be a run, reading at most its first lines.

    This saves a scan from reading every large corpus in full.
    """
    could_be_text = options.can_score_text or options.scores or wmt_place_of(path)
    if could_be_text and _suffix(path) not in _ONLY_IF_KNOWN:
        return True
    with suppress(InputError, OSError):
        start = Content(path, options, first_lines(path))
        form = format_of(start)
        return form is not PLAIN_TEXT and (form is not WMT_XML or "<dataset" in start.text)
    return False


def _is_corpus(run: Run) -> bool:
    """Return whether the run is only a test set: references without outputs.

    A numeric column does not make it a run, unless it is in a format for scores.
    """
    return (
        run.entries.outputs is None and run.entries.references is not None and not run.is_score_file
    )


class Catalogue(Struct):
    """Everything that a scan has found so far, sorted by kind."""

    groups: list[RunGroup] = field(default_factory=list)
    saved: list[SavedResult] = field(default_factory=list)
    texts: list[TextFile] = field(default_factory=list)
    broken: list[BrokenFile] = field(default_factory=list)
    unfinished: list[BrokenFile] = field(default_factory=list)  # Perhaps still being written.

    @property
    def runs(self) -> list[Run]:
        return [run for group in self.groups for run in group.runs]

    def copy(self) -> "Catalogue":
        """Return a snapshot that another thread can read while the scan continues."""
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
