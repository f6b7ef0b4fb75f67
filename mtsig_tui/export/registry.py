"""Writing a comparison to a file, in the format that its extension names."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mtsig_tui.analysis.result import Result
from mtsig_tui.data.model import input_paths
from mtsig_tui.errors import InputError, naming
from mtsig_tui.export import html_page, latex, markdown, spreadsheet
from mtsig_tui.paths import real_path, write_atomically


@dataclass(frozen=True)
class Exporter:
    description: str
    render: Callable[[Result], str | bytes]


def render_json(result: Result) -> str:
    from mtsig_tui.export import json_writer

    return json_writer.render(result)


def _figure(suffix: str, result: Result) -> bytes:
    from mtsig_tui.export import figures  # Which loads matplotlib.

    return figures.render(result, suffix)


EXPORTERS = {
    ".json": Exporter("JSON: every number; mtsig opens it again", render_json),
    ".md": Exporter("Markdown: tables and a methods sentence", markdown.render),
    ".tex": Exporter("LaTeX: booktabs tables for a paper", latex.render),
    ".csv": Exporter("CSV: a row for each test", spreadsheet.render),
    ".html": Exporter("HTML: one page, with forest plots", html_page.render),
    ".pdf": Exporter("PDF: a figure for a column of a paper", partial(_figure, "pdf")),
    ".svg": Exporter("SVG: the same figure, to edit", partial(_figure, "svg")),
    ".png": Exporter("PNG: the same figure, for slides", partial(_figure, "png")),
}


def inputs_of(result: Result) -> list[Path]:
    return input_paths(
        provenance
        for part in result.parts
        for run in part.systems
        for provenance in run.provenances
    )


def check_export(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse now what would fail, or do harm, after the work is done."""
    check_writable(path, inputs)
    if path.suffix.lower() not in EXPORTERS:
        raise InputError(f"{path}: unknown export format; end the name in {', '.join(EXPORTERS)}")


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    with naming(path):
        target = real_path(path)
        if not target.parent.is_dir():
            raise InputError(f"cannot write it, as there is no folder {target.parent}")
        if target.exists() and not target.is_file():
            raise InputError("cannot write it, as it is not a regular file")
        if any(_is_same_file(target, other) for other in inputs):
            raise InputError("this is one of the input files, which are never overwritten")
        if not all(os.access(each, os.W_OK) for each in (target, target.parent) if each.exists()):
            raise InputError("cannot write it: permission denied")


def export(result: Result, path: Path, also_protect: Iterable[Path] = ()) -> None:
    check_export(path, [*inputs_of(result), *also_protect])
    write_text(path, EXPORTERS[path.suffix.lower()].render(result))


def write_text(path: Path, text: str | bytes) -> None:
    with naming(f"{path}: cannot write it"):
        write_atomically(path, text.encode("utf-8") if isinstance(text, str) else text)


def _is_same_file(one: Path, other: Path) -> bool:
    with suppress(OSError, ValueError):
        return one.samefile(other)
    return False
