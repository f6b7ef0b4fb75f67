"""Saying, on the Runs screen, which files are references, sources, documents and scores."""

import re
from collections.abc import Sequence
from pathlib import Path

from mtsig_tui.data.model import Run
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import absolute_path, real_path
from mtsig_tui.records import replace

_LIKELY = {
    "references": r"ref(?:erence)?s?\w?|gold",
    "source": r"src|sources?",
    "documents": r"docs|documents",
}
_NOUNS = {"references": "the reference", "source": "the source", "documents": "the documents"}


def marked(options: ReadOptions, role: str, path: Path, *, also: bool = False) -> ReadOptions:
    """With the file in that role; or without it, if it had the role already."""
    path = absolute_path(path)
    if role == "references":
        others = tuple(each for each in options.references if real_path(each) != real_path(path))
        if others != options.references:
            return replace(options, references=others)
        return replace(options, references=(*others, path) if also else (path,))
    if role == "scores":
        # A table has every system's scores. Any other file is one system's, as `base.comet` is.
        is_table = path.suffix in (".csv", ".tsv", ".xlsx", ".score")
        if is_table:
            name = path.stem
            pattern = path
        else:
            name = path.suffix[1:] or "score"
            pattern = path.with_stem("{system}")
        kept = tuple(each for each in options.scores if each != (name, pattern))
        return replace(options, scores=(*kept, (name, pattern)) if kept == options.scores else kept)
    before: Path | None = getattr(options, role)
    chosen = None if before and real_path(before) == real_path(path) else path
    if role == "source":
        return replace(options, source=chosen)
    return replace(options, documents=chosen)


def with_campaign(options: ReadOptions, rated: Run, runs: Sequence[Run]) -> ReadOptions:
    """With every file of ratings in that one's folder."""
    assert rated.provenance
    name, folder = next(iter(rated.entries.scores)), rated.provenance.file.path.parent
    paths = (run.provenance.file.path for run in runs if run.ratings and run.provenance)
    added = dict.fromkeys((name, path) for path in paths if path.parent == folder)
    return replace(options, scores=(*options.scores, *added))


def role_of(options: ReadOptions, path: Path) -> str:
    roles = {
        "references": options.references,
        "source": [options.source],
        "documents": [options.documents],
    }
    found = (
        role
        for role, paths in roles.items()
        if any(each and real_path(each) == real_path(path) for each in paths)
    )
    return _NOUNS.get(next(found, ""), "")


def suggestions(options: ReadOptions, texts: Sequence[Path]) -> dict[str, Path]:
    """By their names, among the files of the top folder, where only one fits a role."""
    depth = min((len(path.parts) for path in texts), default=0)
    found = {}
    for role, word in _LIKELY.items():
        fitting = [
            p
            for p in texts
            if len(p.parts) == depth and re.search(rf"(?i)(?:^|[._-])(?:{word})(?:$|[._-])", p.name)
        ]
        if len(fitting) == 1 and not getattr(options, role):
            found[role] = fitting[0]
    return found if "references" in found else {}


def described(suggested: dict[str, Path]) -> str:
    return ", ".join(f"{path.name} as {_NOUNS[role]}" for role, path in suggested.items())
