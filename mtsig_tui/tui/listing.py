"""What the Runs screen lists, how it is scored, and the rules of picking from it."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean

from textual.notifications import SeverityLevel

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.data.grouping import system_names
from mtsig_tui.data.model import Run, RunKey, Texts, is_reference
from mtsig_tui.data.systems import by_system, label_runs, numbered
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.discovery import BrokenFile, Catalogue, Found, TextFile
from mtsig_tui.paths import absolute_path, real_path
from mtsig_tui.phrases import natural_order
from mtsig_tui.records import Record, replace
from mtsig_tui.report.browsing import describe_group
from mtsig_tui.tui.jobs import Task
from mtsig_tui.tui.recent import Recent
from mtsig_tui.tui.session import Session

_SEED = re.compile(r"(?i)(?<![a-z])(?:seed|opt|run|rep|repeat)[\W_]?[0-9]{1,9}(?![0-9a-z])")
Scores = Mapping[str, Comparison | None]  # By where each run is.


class Listed(Record, eq=False):
    key: str  # The same after a rescan.
    label: str
    section: int
    found: Found | Recent  # For a system with repeats, the first.
    runs: tuple[Run, ...] = ()
    names: Texts = ()  # By which `Session.pools` knows each of the runs.

    @property
    def files(self) -> set[Path]:
        if isinstance(self.found, Run | Recent):
            return {absolute_path(run.provenance.file.path) for run in self.runs if run.provenance}
        return {absolute_path(self.found.path)}


class Section(Record):
    """A test set, or the files of one other kind."""

    title: str
    items: Sequence[Listed]


class Order(Record):
    column: int = 0  # The name, then each score.
    is_reversed: bool = False


def list_sections(
    catalogue: Catalogue, root: Path, pools: Mapping[str, RunKey], recent: Sequence[Recent] = ()
) -> list[Section]:
    sections: list[Section] = []
    for group, names in zip(catalogue.groups, system_names(catalogue.groups), strict=True):
        pooled = dict(map(partial(_pooled, pools), group.runs, names))
        systems = by_system(list(pooled))
        labels = label_runs([repeats[0] for repeats in systems])
        items = [
            Listed(
                runs[0].where,
                label,
                len(sections),
                runs[0],
                tuple(runs),
                tuple(map(pooled.__getitem__, runs)),
            )
            for runs, label in zip(systems, labels, strict=True)
        ]
        sections.append(Section(describe_group(group), items))
    latest = [
        Listed(own.key, f"{own.date}  {own.title}: {own.verdict}", len(sections), own)
        for own in recent
    ]
    sections.append(Section("Recent", latest))
    for title, files in (
        ("Being written", catalogue.unfinished),
        ("Saved comparisons", catalogue.saved),
        ("Text files", catalogue.texts),
        ("Unreadable", catalogue.broken),
    ):
        items = [Listed(str(f.path), _name(f.path, root), len(sections), f) for f in files]
        sections.append(Section(title, items))
    return sections


def _pooled(pools: Mapping[str, RunKey], run: Run, system: str) -> tuple[Run, str]:
    """The run as the user has pooled it, and its name in `pools`."""
    name = f"{system} {run.repeat}".strip()
    if name not in pools or run.provenance is None:
        return run, name
    # Patterns were filled in from its old name, and would not match the new one.
    run = replace(run, repeat="", provenance=replace(run.provenance, patterns=None))
    return run.placed(replace(pools[name], test_set=run.given.test_set)), name


def headline(item: Listed, scores: Scores) -> dict[str, float] | None:
    """The mean of its runs' scores, by metric; None until all are there."""
    if not item.runs or not all(run.where in scores for run in item.runs):
        return None
    found = [scored.scores if (scored := scores[run.where]) else {} for run in item.runs]
    shared = (name for name in found[0] if all(name in each for each in found))
    return {name: fmean(each[name][0] for each in found) for name in shared}


def arrange(
    sections: Sequence[Section], scores: Scores, search: str, order: Order, columns: Sequence[str]
) -> Iterator[Section | Listed]:
    """Each section that has a match, followed by its matches."""
    alternatives = [own.split() for own in search.casefold().split(",") if own.strip()] or [[]]
    for section in sections:
        items = [item for item in section.items if _matches(item, section, alternatives)]
        if items and not isinstance(items[0].found, Recent):
            is_reversed = order.is_reversed and not order.column
            items.sort(key=lambda item: natural_order(item.label.casefold()), reverse=is_reversed)
        if order.column:
            items.sort(key=lambda item: _score_rank(item, scores, order, columns[order.column - 1]))
        if items:
            yield section
            yield from items


def successor(item: Listed, before: Sequence[Listed], after: Sequence[Listed]) -> Listed | None:
    """Where the cursor goes in a rebuilt list: to the same row, the same file, or a neighbour."""
    by_key = {row.key: row for row in after}
    if item.key in by_key:
        return by_key[item.key]
    files, old_keys = item.files, {row.key for row in before}
    # A file that becomes a run, or stops being one, gets a new key.
    of_the_same_file = (row for row in after if row.key not in old_keys and row.files & files)
    place = before.index(item)
    by_nearness = sorted(range(len(before)), key=lambda own: (abs(own - place), own < place))
    neighbours = (by_key[key] for own in by_nearness if (key := before[own].key) in by_key)
    return next(chain(of_the_same_file, neighbours), None)


def describe_paths(paths: Sequence[Path]) -> str:
    first = short_path(real_path(paths[0]))
    return f"{first} and {len(paths) - 1} more" if len(paths) > 1 else first


def short_path(path: Path) -> str:
    home = f"{Path.home()}{os.sep}"
    if str(path).startswith(home):
        return f"~{os.sep}{str(path).removeprefix(home)}"
    return str(path)


def _name(path: Path, root: Path) -> str:
    top = next((own for own in (root, *root.parents) if own in path.parents), None)
    return str(path.relative_to(top)) if top and top != top.parent else path.name


def _matches(item: Listed, section: Section, alternatives: Sequence[Sequence[str]]) -> bool:
    run_id = item.found.run_id if isinstance(item.found, Run) else ""
    text = f"{item.label} {section.title} {run_id}".casefold()
    if alternatives[1:]:  # A few letters of each name would be in some test set's title too.
        text = item.label.casefold()
    return any(all(word in text for word in words) for words in alternatives)


def _score_rank(item: Listed, scores: Scores, order: Order, metric: str) -> tuple[bool, float]:
    """The highest first, and those without a score last either way."""
    score = (headline(item, scores) or {}).get(metric)
    if score is None:
        return (True, 0.0)
    return (False, score if order.is_reversed else -score)


def score_runs(
    runs: Sequence[Run],
    in_view: Callable[[], Sequence[str]],
    session: Session,
    show: Callable[[Scores], None],
    task: Task,
) -> Scores:
    """The runs that are in view at the moment come first."""
    from mtsig_tui.analysis.engine.experiment import headline_scores
    from mtsig_tui.analysis.engine.progress import finish

    scores = {}
    waiting = {run.where: run for run in runs}
    while waiting:
        run = waiting.pop(next(key for key in chain(in_view(), waiting) if key in waiting))
        steps = headline_scores(run, session.settings, session.list_workspace)
        scores[run.where] = finish(steps, lambda _: task.check())
        task.report(scores.copy, show)
    return scores


def why_unpickable(item: Listed, picks: Sequence[Listed]) -> tuple[str, SeverityLevel] | None:
    if isinstance(item.found, BrokenFile):
        return item.found.reason, "error"
    if isinstance(item.found, TextFile):
        return "Plain text needs a reference: move to that file and press r.", "information"
    if isinstance(item.found, SavedResult | Recent):
        return "This is a saved comparison: enter opens it.", "information"
    if picks and picks[0].section != item.section:
        return "That run is on another test set. Esc clears the picks.", "warning"
    return None


def reference_copies(items: Sequence[Listed]) -> list[Listed]:
    """Those to leave out of a ranking of these items, provided that two would remain."""
    copies = [
        item
        for item in items
        if item.runs
        and is_reference(item.runs[0].entries)
        and not item.runs[0].is_a_rated_reference
    ]
    return copies if len(items) - len(copies) >= 2 else []


def pooled(picks: Sequence[Listed], listed: Sequence[Listed]) -> dict[str, RunKey]:
    """One system, named by what the runs' names have in common."""
    taken = [row.label for row in listed if row not in picks and row.section == picks[0].section]
    names = [name for item in picks for name in item.names]
    shared = os.path.commonprefix(names)
    start = re.sub(r"(?:[\W_]*(?:seed|run|rep|repeat|opt))?[\W_]*\d*$", "", shared) or "pooled"
    system = numbered([*taken, start])[-1]
    repeats = [
        re.sub(r"^[\W_]+|[\W_]+$", "", name[len(shared.rstrip("0123456789")) :]) for name in names
    ]
    repeats = [repeat if repeat.isalnum() else str(n) for n, repeat in enumerate(repeats, start=1)]
    return {n: RunKey(system, repeat=r) for n, r in zip(names, numbered(repeats), strict=True)}


def seed_groups(items: Sequence[Listed]) -> list[list[Listed]]:
    """Single runs on one test set whose names differ only in the number of a seed."""
    groups: dict[tuple[int, str], list[Listed]] = defaultdict(list)
    for item in items:
        family, count = _SEED.subn("", item.label)
        if count == 1 and len(item.runs) == 1:
            groups[item.section, family].append(item)
    return [group for group in groups.values() if len(group) > 1]


def unpool(item: Listed, pools: dict[str, RunKey]) -> None:
    for name, run in zip(item.names, item.runs, strict=True):
        # Repeats that came by a pattern become systems of their own.
        if pools.pop(name, RunKey()).repeat != run.repeat:
            pools[name] = RunKey(name)
