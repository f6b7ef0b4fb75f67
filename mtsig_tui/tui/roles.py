"""The roles that the user can give a whole file, and guessing them from the files' names."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from mtsig_tui.data.model import Run
from mtsig_tui.data.scores import is_human
from mtsig_tui.io.discovery import is_other_side
from mtsig_tui.metrics.registry import RESERVED
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import absolute_path, real_path
from mtsig_tui.records import replace

OUTPUT = "output"
# For each role, its label and what it means.
FILE_ROLES = {
    "references": ("the reference", "what the outputs are scored against"),
    "further": ("a further reference", "used together with the first"),
    "source": ("the source", "the text that was translated"),
    "documents": ("the documents", "a document id on each line"),
    "scores": ("a metric's scores", "a number for each entry"),
    "people": ("people's scores", "ratings, such as ESA or MQM"),
    "glossary": ("the glossary", "terms that the outputs must use"),
    "post_edits": ("post-edits", "outputs as a person corrected them"),
    OUTPUT: ("a system's outputs", "or a file that plays no part"),
}
_SINGLE_FILES = ("source", "documents", "glossary")
_TABLES = (".csv", ".tsv", ".xlsx", ".score")  # Such a file has the scores of every system.
_USUAL_NAMES = {
    "references": r"ref(?:erence)?s?\w?|gold",
    "source": r"src|sources?",
    "documents": r"docs|documents",
    "glossary": r"glossary|termbase",
}


def role_of(options: ReadOptions, path: Path) -> str:
    def is_this(named: Path | None) -> bool:
        return bool(named and fnmatchcase(str(real_path(path)), _as_glob(real_path(named))))

    for number, reference in enumerate(options.references):
        if is_this(reference):
            return "further" if number else "references"
    for name, scores in options.scores:
        if is_this(scores):
            return "people" if is_human(name, options.human) else "scores"
    roles = (role for role in (*_SINGLE_FILES, "post_edits") if is_this(getattr(options, role)))
    return next(roles, OUTPUT)


def _as_glob(pattern: Path) -> str:
    return re.sub(r"\{\w+\}", "*", str(pattern).replace("[", "[[]"))


def with_file_role(
    options: ReadOptions, path: Path, role: str, runs: Sequence[Run] = ()
) -> ReadOptions:
    """The options with the file in this role and no other. `runs` are those of its folder."""
    path = absolute_path(path)
    options = _without(options, path)
    if role == "references":
        return replace(options, references=(path,))
    if role == "further":
        return replace(options, references=(*options.references, path))
    if role in _SINGLE_FILES:
        single: dict[str, Any] = {role: path}
        return replace(options, **single)
    if role == "post_edits":
        return replace(options, post_edits=_for_every_system(path, runs))
    if role == OUTPUT:
        return options
    scores = _scores_in(path, runs)
    if role == "people" and not is_human(scores[0][0]):
        held = (
            name
            for run in runs
            if run.provenance and run.provenance.file.path == path
            for name in run.entries.scores
        )
        scores = [(next(filter(is_human, held), "human"), file) for _, file in scores]
    return replace(options, scores=(*options.scores, *scores))


def _without(options: ReadOptions, path: Path) -> ReadOptions:
    def is_other(named: Path) -> bool:
        return role_of(ReadOptions(source=named), path) == OUTPUT

    dropped = {name for name, scores in options.scores if not is_other(scores)}
    cleared: dict[str, Any] = {
        role: None
        for role in (*_SINGLE_FILES, "post_edits")
        if (named := getattr(options, role)) and not is_other(named)
    }
    return replace(
        options,
        references=tuple(filter(is_other, options.references)),
        scores=tuple(each for each in options.scores if each[0] not in dropped),
        **cleared,
    )


def _scores_in(path: Path, runs: Sequence[Run]) -> list[tuple[str, Path]]:
    """The score's name with each of its files. A campaign of ratings may have several."""
    rated = {run.provenance.file.path: run for run in runs if run.ratings and run.provenance}
    if path in rated:
        name = next(iter(rated[path].entries.scores))
        return [(name, wave) for wave in rated if wave.parent == path.parent]
    if path.suffix in _TABLES:
        name = path.stem
    else:
        name = path.parent.name if path.suffix in ("", ".txt") else path.suffix[1:]
        path = _for_every_system(path, runs)
    return [(f"stored_{name}" if name in RESERVED else name, path)]


def _for_every_system(path: Path, runs: Sequence[Run]) -> Path:
    """One system's file as a pattern for all systems, as `base.comet` gives `{system}.comet`."""
    names = sorted((run.name for run in runs if run.name != path.stem), key=len, reverse=True)
    for name in names:
        if path.name.startswith(f"{name}."):
            return path.with_name(path.name.replace(name, "{system}", 1))
    return path.with_stem("{system}")


def suggested_roles(options: ReadOptions, paths: Sequence[Path]) -> dict[str, Path]:
    """For each role that no file has yet, the one file whose name suggests that role."""
    depth = min((len(path.parts) for path in paths), default=0)
    top = [path for path in paths if len(path.parts) == depth]
    found = {}
    for role, words in _USUAL_NAMES.items():
        name = re.compile(rf"(?i)(?:^|[._-])(?:{words})(?:$|[._-])")
        fitting = [path for path in top if name.search(path.name)]
        if role == "source" and not fitting:
            beside = (path for each in options.references for path in each.parent.glob("*.*"))
            fitting = [path for path in beside if is_other_side(path, options.references)]
        if len(fitting) == 1 and not getattr(options, role):
            found[role] = fitting[0]
    return found


def with_roles(options: ReadOptions, roles: Mapping[str, Path]) -> ReadOptions:
    for role, path in roles.items():
        options = with_file_role(options, path, role)
    return options


def described_roles(roles: Mapping[str, Path]) -> str:
    return ", ".join(f"{path.name} as {FILE_ROLES[role][0]}" for role, path in roles.items())
