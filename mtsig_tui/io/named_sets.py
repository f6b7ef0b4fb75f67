"""Fetching the test sets that `--test-set` names, through sacreBLEU's downloader and cache."""

import atexit
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from mtsig_tui.data.names import matching
from mtsig_tui.downloads import announced
from mtsig_tui.errors import InputError, naming
from mtsig_tui.messages import Option
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import write_atomically
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace


class _Download(NamedTuple):
    """The files of one language pair of one test set."""

    name: str
    source: Path
    references: tuple[Path, ...]
    documents: Path | None
    domains: Path | None


def with_named_set(options: ReadOptions, pair: str) -> ReadOptions:
    """Return the options with the test set's files in place of any that the user left out."""
    downloaded = _files_of(options.test_set or "", pair)
    return replace(
        options,
        references=options.references or downloaded.references,
        source=options.source or downloaded.source,
        documents=options.documents or downloaded.documents,
        test_set=None,
        language_pair=None,
    )


@cache
def _files_of(names: str, pair: str) -> ReadOptions:
    """Download the named test sets, and return their references, source and documents.

    Several test sets, as in `wmt21,wmt22`, are joined end to end, as sacreBLEU joins them.
    """
    from sacrebleu.dataset import DATASETS

    chosen = matching([names], DATASETS, Option("test-set"))
    parts = [_downloaded(DATASETS[name], pair) for name in chosen]
    stem = "+".join(part.name for part in parts)
    if len(parts) == 1:
        [only] = parts
        documents = only.documents
        if only.documents and only.domains:
            documents = _written(f"{stem}.docs", _document_lines(only, prefix=""))
        return ReadOptions(only.references, only.source, documents)
    sources = [line for part in parts for line in _lines(part.source)]
    n_references = max(len(part.references) for part in parts)
    references = [
        _written(f"{stem}.ref{number + 1}", _reference_lines(parts, number))
        for number in range(n_references)
    ]
    documents = None
    if all(part.documents for part in parts):
        lines = chain.from_iterable(_document_lines(part, f"{part.name}/") for part in parts)
        documents = _written(f"{stem}.docs", list(lines))
    return ReadOptions(tuple(references), _written(f"{stem}.src", sources), documents)


def _downloaded(dataset: Any, wanted_pair: str) -> _Download:
    from sacrebleu.utils import SACREBLEU_DIR

    name = dataset.name
    pair = _one_pair(name, list(dataset.langpairs), wanted_pair)
    folder = Path(SACREBLEU_DIR, name)
    stem = f"{name.replace('/', '_')}.{pair}"

    def leftovers() -> list[Path]:
        archives = folder.glob(f"raw/{name.replace('/', '_')}.*")
        return [*filter(Path.is_file, archives), *folder.glob(f"{stem}.*")]

    with announced(f"{name} {pair}", f"sacrebleu -t {name} -l {pair} --echo src", leftovers):
        paths = map(Path, dataset.get_files(pair))
        files = dict(zip(dataset.fieldnames(pair), paths, strict=True))
        references = tuple(map(Path, dataset.get_reference_files(pair)))
        sizes = {len(_lines(path)) for path in (files["src"], *references)}
        if len(sizes) > 1 or sizes == {0}:
            raise ValueError("the downloaded files of this test set are empty or cut short")
    domains = files.get("domain") or files.get("genre")
    return _Download(stem, files["src"], references, files.get("docid"), domains)


def _one_pair(name: str, pairs: Sequence[str], wanted: str) -> str:
    with naming(name):
        chosen = matching([wanted], pairs, Option("language-pair")) if wanted else pairs
    if len(chosen) > 1:
        raise InputError(
            f"{name} has several language pairs ({listed(chosen, 12)}). Choose one with ",
            Option("language-pair"),
            ". For several pairs, name the runs by a pattern such as 'out/{system}/{set}.txt'",
        )
    return chosen[0]


def _reference_lines(parts: Sequence[_Download], number: int) -> list[bytes]:
    """Return the lines of reference `number` across the test sets, blank where one lacks it."""
    lines = []
    for part in parts:
        if number < len(part.references):
            lines += _lines(part.references[number])
        else:
            lines += [b""] * len(_lines(part.source))
    return lines


def _document_lines(part: _Download, prefix: str) -> list[bytes]:
    """Return the lines of a WMT documents file: the domain and a tab, if known, then the id."""
    assert part.documents
    documents = [prefix.encode() + line for line in _lines(part.documents)]
    if not part.domains:
        return documents
    return [b"%s\t%s" % both for both in zip(_lines(part.domains), documents, strict=False)]


def _lines(path: Path) -> list[bytes]:
    return path.read_bytes().splitlines()


def _written(name: str, lines: Sequence[bytes]) -> Path:
    """Write the lines to the cache, or to a temporary file if that fails, and return the path."""
    data = b"".join(line + b"\n" for line in lines)
    path = user_cache_path("mtsig") / "test-sets" / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
    except OSError:
        path = Path(tempfile.mkdtemp(prefix="mtsig-"), name)
        atexit.register(shutil.rmtree, path.parent, ignore_errors=True)
        path.write_bytes(data)
    return path
