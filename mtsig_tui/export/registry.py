"""Writing a comparison to a file, in the format that its extension names."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.data.model import input_paths
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io.replacing import require_replaceable
from mtsig_tui.paths import Pieces, real_path, write_atomically
from mtsig_tui.records import Record


class Exporter(Record):
    description: str
    render: Callable[[Analysis], str | bytes | Pieces]


def _lazily(module: str, **keywords: str) -> Callable[[Analysis], str | bytes | Pieces]:
    """Return a function that imports the module only when called, and runs its `render`.

    A command that only prints then loads no exporter, and in particular not matplotlib.
    """
    return lambda result: import_module(f"{__package__}.{module}").render(result, **keywords)


EXPORTERS = {
    ".json": Exporter("JSON: every number; mtsig opens it again", _lazily("json_writer")),
    ".md": Exporter("Markdown: tables and a methods sentence", _lazily("markdown")),
    ".tex": Exporter("LaTeX: booktabs tables for a paper", _lazily("latex")),
    ".csv": Exporter("CSV: a row for each test", _lazily("spreadsheet")),
    ".html": Exporter("HTML: one page, with forest plots", _lazily("html_page")),
    ".pdf": Exporter("PDF: a figure for a column of a paper", _lazily("figures", suffix="pdf")),
    ".svg": Exporter("SVG: the same figure, to edit", _lazily("figures", suffix="svg")),
    ".png": Exporter("PNG: the same figure, for slides", _lazily("figures", suffix="png")),
}


def inputs_of(result: Analysis) -> list[Path]:
    paths = []
    for part in result.parts:
        for system in part.systems:
            paths += input_paths(system.provenances)
    return paths


def check_export(path: Path, inputs: Iterable[Path]) -> None:
    """Raise InputError if exporting to `path` would fail or destroy data.

    Call it before the work starts, so that the user does not wait for a refusal.
    """
    check_writable(path, inputs)
    if path.suffix.lower() not in EXPORTERS:
        raise InputError(f"{path}: unknown export format; end the name in {', '.join(EXPORTERS)}")


def check_writable(
    path: Path, inputs: Iterable[Path], may_replace: Callable[[Path], bool] | None = None
) -> None:
    """Raise InputError if writing to `path` would fail, or destroy an input or other data."""
    check_place(path, inputs)
    require_replaceable(path, may_replace)


def check_place(path: Path, inputs: Iterable[Path]) -> None:
    with naming(path):
        target = real_path(path)
        if not target.parent.is_dir():
            raise InputError(
                f"the file cannot be written, because there is no folder {target.parent}. Make "
                "that folder first"
            )
        if target.exists() and not target.is_file():
            raise InputError(
                "the file cannot be written, because that name belongs to a folder or a device. "
                "Choose another name"
            )
        if any(_is_same_file(target, other) for other in inputs):
            raise InputError(
                "this is one of the input files, which mtsig never overwrites. Choose another name"
            )
        if not all(os.access(each, os.W_OK) for each in (target, target.parent) if each.exists()):
            raise InputError("the file cannot be written: permission denied. Choose another folder")


def export(result: Analysis, path: Path, also_protect: Iterable[Path] = ()) -> None:
    check_export(path, [*inputs_of(result), *also_protect])
    write_text(path, EXPORTERS[path.suffix.lower()].render(result))


def write_text(path: Path, text: str | bytes | Pieces) -> None:
    with naming(f"{path}: cannot write it"):
        write_atomically(path, text.encode("utf-8") if isinstance(text, str) else text)


def _is_same_file(one: Path, other: Path) -> bool:
    with suppress(OSError, ValueError):
        return one.samefile(other)
    return False
