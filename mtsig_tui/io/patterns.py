"""Reading runs' names from paths: patterns, `NAME=PATH`, `FILE::KEY` and WMT's folders."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from mtsig_tui.data.model import RunKey, Texts
from mtsig_tui.data.systems import numbered
from mtsig_tui.errors import InputError
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import absolute_path, exists, is_stream, reference_name, split_key
from mtsig_tui.phrases import listed, natural_order, suggestion
from mtsig_tui.records import Record, replace

PLACEHOLDERS = {
    "{system}": "system",
    "{set}": "test_set",
    "{src}": "src",
    "{tgt}": "tgt",
    "{repeat}": "repeat",
    "{step}": "step",
}

_WILDCARD = re.compile(r"(\{[A-Za-z_]\w*\}|\*+)")
# Where a name could be split in two ways, the system takes the most: `GPT-3.5` has a dot.
# A script or a region, as in `zh-Hant-en`, stays with the source. The target takes all the rest.
_SOURCE = "[^-.]+?(?:[-_](?:[A-Z][A-Za-z]{1,3}|[0-9]{3}|br|cn|tw|hk|mx|us|gb|han[st]))?"
_TARGET = "[^.]+?"
_EXPRESSIONS = {
    "system": ".+",
    "test_set": ".+?",
    "src": _SOURCE,
    "tgt": _TARGET,
    "repeat": ".+?",
}
_STEP = r"[0-9]{1,15}(?:\.[0-9]{1,6})?[kKmM]|[0-9]{1,18}"
_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet")
_THOUSANDS = {"k": 10**3, "m": 10**6}

Match = tuple[Path, RunKey]


def is_pattern(path: Path) -> bool:
    """Return whether the path has a placeholder or `*`. A path that exists is never a pattern."""
    return bool(_WILDCARD.search(str(path))) and not exists(path)


def placeholders_in(pattern: Path) -> set[str]:
    """Return the RunKey fields that the pattern's placeholders fill, refusing an unknown one."""
    found = [token for token in _WILDCARD.findall(str(pattern)) if not token.startswith("*")]
    for token in found:
        if token not in PLACEHOLDERS:
            raise InputError(
                f"{pattern}: unknown placeholder {token}{suggestion(token, PLACEHOLDERS)}; "
                f"there are {', '.join(PLACEHOLDERS)} and *"
            )
    return {PLACEHOLDERS[token] for token in found}


def matching_paths(pattern: Path, known: RunKey = RunKey()) -> list[Match]:
    """Return each matching path with its placeholders' values, in natural order.

    A placeholder that has a value in `known` matches only that value. It raises InputError if
    nothing matches.
    """
    placeholders_in(pattern)
    found = [(Path(), known)]
    for part in Path(os.path.expanduser(pattern)).parts:  # noqa: PTH111 (never raises)
        deeper = [match for folder, place in found for match in _children(folder, part, place)]
        if not deeper:
            folders = listed((str(folder) for folder, _ in found), 3)
            wanted = filled_pattern(Path(part), found[0][1]) if len(found) == 1 else part
            raise InputError(f"{pattern} matches nothing: there is no {wanted} in {folders}")
        found = deeper
    return found


def filled_pattern(pattern: Path, known: RunKey) -> Path:
    """Return the pattern with each placeholder that has a value in `known` filled in."""

    def fill(token: re.Match[str]) -> str:
        return getattr(known, PLACEHOLDERS.get(token[0], ""), "") or token[0]

    return Path(_WILDCARD.sub(fill, str(pattern)))


def fixed_parts(pattern: Path) -> list[str]:
    """Return the pattern's folder and file names without their wildcards and any `.txt`."""
    parts = (_WILDCARD.sub("", part.removesuffix(".txt")).strip("._- ") for part in pattern.parts)
    return [part for part in parts if part.strip(os.sep)]


def _children(folder: Path, part: str, known: RunKey) -> Iterator[Match]:
    literal = filled_pattern(Path(part), known)
    if not _WILDCARD.search(part) or exists(folder / literal):
        if exists(folder / literal):
            yield folder / literal, known
        return
    # Try a numbered step first, but accept a checkpoint with no number, such as `best`.
    numbered_step, any_step = (_expression(part, known, step) for step in (_STEP, ".+?"))
    with suppress(OSError, ValueError):  # A file where a folder was expected matches nothing.
        for name in sorted(os.listdir(folder), key=natural_order):  # noqa: PTH208
            is_hidden = name.startswith(".") and not part.startswith(".")
            if is_hidden:
                continue
            match = numbered_step.fullmatch(name) or any_step.fullmatch(name)
            if not match:
                continue
            found = match.groupdict()
            if "step" in found:
                found["step"] = _as_number(found["step"])
            if not known.step or "step" not in found or found["step"] == known.step:
                yield folder / name, replace(known, **found)


def _expression(part: str, known: RunKey, step: str) -> re.Pattern[str]:
    """Compile one folder or file name of a pattern, using the regex `step` for {step}.

    Other known values are matched literally. A known step is not, because it has many spellings.
    """
    pieces = []
    seen = set()
    for token in _WILDCARD.split(part):
        name = PLACEHOLDERS.get(token)
        if name is None:
            pieces.append(".*?" if token.startswith("*") else re.escape(token))
        elif name != "step" and (value := getattr(known, name)):
            pieces.append(re.escape(value))
        elif name in seen:
            pieces.append(f"(?P={name})")
        else:
            pieces.append(f"(?P<{name}>{_EXPRESSIONS.get(name, step)})")
            seen.add(name)
    return re.compile("".join(pieces), re.DOTALL)


def _as_number(step: str) -> str:
    """Return a step as plain digits (`1500` for `1.5k` or `01500`), or unchanged if no number."""
    if not re.fullmatch(_STEP, step):
        return step
    factor = _THOUSANDS.get(step[-1].lower(), 1)
    return str(round(Fraction(step.rstrip("kKmM")) * factor))


class RunPath(Record):
    """A file or folder, with the system, test set and repeat that the user gave for its runs."""

    path: Path
    given: RunKey = RunKey()
    key: str | None = None
    is_matched: bool = False  # True if a pattern matched it.
    is_named_by_default: bool = False  # Its system is named after the pattern's fixed parts.

    def __str__(self) -> str:
        return str(self.path)


Argument = Path | RunPath  # A path as typed, or a RunPath from Python that carries its name.


def expand(arguments: Sequence[Argument]) -> list[list[RunPath]]:
    """Return, for each argument, the files or folders that it names or matches."""
    named = [(a.given, a.path) if isinstance(a, RunPath) else _split_name(a) for a in arguments]
    defaults = default_names([path for _, path in named])
    return [
        _targets(path, given, default)
        for (given, path), default in zip(named, defaults, strict=True)
    ]


def default_names(paths: Sequence[Path]) -> Texts:
    """Return a system name for each path, made of the parts that not all the paths share."""
    parts = [fixed_parts(path) for path in paths]

    def is_in_every_path(part: str) -> bool:
        return all(part in path_parts for path_parts in parts)

    names = []
    for path_parts in parts:
        distinct = [part for part in path_parts if not is_in_every_path(part)]
        not_suffixes = [part for part in path_parts if f".{part}" not in _DATA_SUFFIXES]
        names.append("/".join(distinct or not_suffixes[-1:]) or "system")
    return numbered(names)


def _split_name(argument: Path) -> tuple[RunKey, Path]:
    """Split `NAME=PATH` or `NAME::REPEAT=PATH`. A plain path gets an empty key."""
    text = str(argument)
    cuts = [at for at in range(1, len(text) - 1) if text[at] == "="]
    if not cuts or _is_found(argument):
        return RunKey(), argument
    # Both a name and a path may hold `=`, as in `lr=0.1`. A shell does not expand `~` after `=`.
    splits = [(text[:at], Path(os.path.expanduser(text[at + 1 :]))) for at in cuts]  # noqa: PTH111
    name, path = next((split for split in splits if _is_found(split[1])), splits[0])
    if os.sep in name and not _is_found(path):  # As in `runs/lr=0.1/missing.txt`.
        return RunKey(), argument
    system, _, repeat = name.partition("::")
    return RunKey(system, repeat=repeat), path


def _is_found(path: Path) -> bool:
    with suppress(InputError):
        return bool(matching_paths(split_key(path)[0]))
    return exists(path) or is_stream(path)


def _targets(argument: Path, given: RunKey, default_name: str) -> list[RunPath]:
    path, key = split_key(argument)
    if not is_pattern(path):
        return [RunPath(path, given, key)]
    placeholders = placeholders_in(path)
    if given.system and "system" in placeholders:
        raise InputError(
            f"{given.system}={path} names the system twice. Use either NAME= or {{system}}, but "
            "not both"
        )
    is_named_by_default = bool(placeholders) and not (
        "system" in placeholders or key or given.system
    )
    if is_named_by_default:
        given = replace(given, system=default_name)
    keeps_default_name = is_named_by_default and "step" not in placeholders
    return [
        RunPath(
            found,
            _with_full_names(place),
            key,
            is_matched=True,
            is_named_by_default=keeps_default_name,
        )
        for found, place in matching_paths(path, given)
    ]


def _with_full_names(place: RunKey) -> RunKey:
    """Return the key with the step added to the system's name and the languages to the set's."""
    if place.step:
        place = replace(place, system=f"{place.system}@{place.step}", step="")
    return replace(place, test_set=".".join(filter(None, [place.test_set, pair_of(place)])))


def pair_of(place: RunKey) -> str:
    return "-".join(filter(None, [place.src, place.tgt]))


def key_for_pattern(pattern: Path, place: RunKey) -> RunKey:
    """Return the key split into the values that the pattern's placeholders need.

    For example, the system `ours@500` gives a step, and the test set `en-de` gives two languages.
    """
    system, _, step = place.system.rpartition("@")
    if "{step}" in str(pattern) and system:
        place = replace(place, system=system, step=step)
    if pair_of(place):
        has_languages = not placeholders_in(pattern).isdisjoint(["src", "tgt"])
        suite = place.test_set.removesuffix(f".{pair_of(place)}")
        return replace(place, test_set=suite) if has_languages else place
    if pair := re.fullmatch(f"({_SOURCE})-({_TARGET})", place.test_set):
        return replace(place, src=pair[1], tgt=pair[2])
    return place


OUTPUTS_FOLDER = "system-outputs"
COMPANION_FOLDERS = (
    "sources",
    "references",
    "documents",
    "metadata",
    "human-scores",
    "metric-scores",
)

_FLAT_NAME = re.compile(r"(?P<suite>[^.]+)\.(?P<pair>\w+-\w+)\.hyp\.(?P<system>.+)\.\w+")
_MAIN_SUITES = ("newstest", "generaltest", "wmttest")


class WmtPlace(Record):
    """The test set of an output file in WMT's layout, and where that set's other files are."""

    root: Path
    pair: str
    test_set: str
    references: str  # These three are globs under `root`.
    source: str
    documents: str

    def all_references(self) -> list[Path]:
        """Return the test set's reference files, with the usual ones such as `.refA` first."""
        return sorted(
            self.root.glob(self.references), key=lambda path: (".ref" not in path.name, path)
        )

    def with_layout_files(self, options: ReadOptions) -> ReadOptions:
        """Return the options with the layout's files in place of any that the user left out."""

        def first(pattern: str) -> Path | None:
            return min(self.root.glob(pattern), default=None)

        score_names = " ".join(path.name for _, path in options.scores)
        references = self.all_references()
        # A file of scores such as `COMET-refB.seg.score` names the reference that it used.
        used = [
            path for path in references if f"-{reference_name(path.name)}.seg.score" in score_names
        ]
        return replace(
            options,
            references=options.references or tuple((used or references)[:1]),
            source=options.source or first(self.source),
            documents=options.documents or first(self.documents),
        )


def wmt_place_of(path: Path) -> WmtPlace | None:
    """Return the file's place in a WMT layout, or None if it is in neither of the two.

    WMT24 has a folder for each language pair. WMT21 to WMT23 have all the outputs in one folder.
    """
    folder = absolute_path(path).parent
    if folder.parent.name == OUTPUTS_FOLDER:
        pair = glob.escape(folder.name)
        files = f"references/{pair}.*.txt", f"sources/{pair}.txt", f"documents/{pair}.docs"
        return WmtPlace(folder.parents[1], folder.name, folder.name, *files)
    if folder.name == OUTPUTS_FOLDER and (name := _FLAT_NAME.fullmatch(path.name)):
        full = f"{name['suite']}.{name['pair']}"
        test_set = name["pair"] if full.startswith(_MAIN_SUITES) else full
        stem = glob.escape(full)
        files = f"references/{stem}.ref.*", f"sources/{stem}.src.*", f"documents/{stem}.docs"
        return WmtPlace(folder.parent, name["pair"], test_set, *files)
    return None


def wmt_system_in(file_name: str) -> str | None:
    name = _FLAT_NAME.fullmatch(file_name)
    return name["system"] if name else None
