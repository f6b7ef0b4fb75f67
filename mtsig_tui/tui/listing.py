"""The rows of the Runs screen: what they are, in what order they come, and their scores."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.data.grouping import RunGroup, system_names
from mtsig_tui.data.model import Provenance, Run, RunKey, Texts, is_reference
from mtsig_tui.data.systems import by_system, label_runs
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.discovery import BrokenFile, Found, TextFile
from mtsig_tui.metrics.registry import described
from mtsig_tui.paths import absolute_path
from mtsig_tui.phrases import natural_order
from mtsig_tui.records import Record, replace
from mtsig_tui.report.browsing import describe_group
from mtsig_tui.report.expenses import expense_cells
from mtsig_tui.tui.families import as_checkpoints
from mtsig_tui.tui.jobs import Task
from mtsig_tui.tui.recent import Recent
from mtsig_tui.tui.roles import FILE_ROLES, OUTPUT, role_of
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.text import has_all_words

# Keyed by `Run.where`. The value is None if a run has nothing to score.
Scores = Mapping[str, Comparison | None]


class Listed(Record, eq=False):
    """One row: a system on one test set, a file that is no run, or a recent comparison."""

    key: str  # It stays the same after a rescan.
    label: str
    section: int
    found: Found | Recent  # For a system with several runs, the first of them.
    runs: tuple[Run, ...] = ()
    names: Texts = ()  # The name of each run in `Session.pools`.
    n_expected: int = 0  # The number of entries in the whole test set.
    is_curve: bool = False  # Its runs are checkpoints, in the order of their steps.
    remark: str = ""

    @property
    def files(self) -> set[Path]:
        if isinstance(self.found, Run | Recent):
            return {absolute_path(run.provenance.file.path) for run in self.runs if run.provenance}
        return {absolute_path(self.found.path)}

    @property
    def whole_runs(self) -> tuple[Run, ...]:
        """The runs that have every entry of the test set. People's ratings need not have."""
        return tuple(run for run in self.runs if run.ratings or len(run.entries) >= self.n_expected)

    @property
    def scored(self) -> tuple[Run, ...]:
        """The runs whose scores the row shows. For a curve, that is the latest whole checkpoint."""
        return (self.whole_runs or self.runs)[-1:] if self.is_curve else self.runs

    @property
    def provenances(self) -> tuple[Provenance | None, ...]:
        return tuple(run.provenance for run in self.scored)

    @property
    def progress(self) -> str:
        """How far an unfinished run has come, as in "150 of 998"; or "" if it is whole."""
        sizes = [len(run.entries) for run in self.scored if run not in self.whole_runs]
        return f"{min(sizes):,} of {self.n_expected:,}" if sizes else ""


class Section(Record):
    """A heading in the list with its rows: a test set's runs, or a kind of other files."""

    title: str
    items: Sequence[Listed]

    @property
    def has_runs(self) -> bool:
        return bool(self.items and self.items[0].runs)


class Order(Record):
    column: int = 0  # 0 sorts by name, and a higher number sorts by that column of scores.
    is_reversed: bool = False


def list_sections(session: Session, recents: Sequence[Recent]) -> list[Section]:
    catalogue = session.catalogue
    sections: list[Section] = []
    for group, names in zip(catalogue.groups, system_names(catalogue.groups), strict=True):
        systems = _systems(group, names, session.pools, len(sections))
        sections.append(Section(describe_group(group), _with_curves(systems, session.curves)))

    at_hand = {run.where: run for run in catalogue.runs}
    for title, are_ratings in (("Ratings", True), ("Recent", False)):
        rows = [
            Listed(
                each.key,
                f"{each.date}  {each.title}",
                len(sections),
                each,
                remark=_outcome(each, at_hand),
            )
            for each in recents
            if bool(each.ratings) == are_ratings
        ]
        sections.append(Section(title, rows))

    sheets = {Path(each.ratings) for each in recents}
    no_runs = [file for file in catalogue.broken if file.lines or not file.is_a_run]
    other_rows: list[tuple[str, Sequence[SavedResult | TextFile | BrokenFile]]] = [
        ("Being written", catalogue.unfinished),
        ("Saved comparisons", catalogue.saved),
        ("Other files", [*catalogue.texts, *no_runs]),
        ("Unreadable", [file for file in catalogue.broken if file not in no_runs]),
    ]
    for title, files in other_rows:
        rows = [
            _file_row(file, session, len(sections))
            for file in files
            if absolute_path(file.path) not in sheets
        ]
        sections.append(Section(title, rows))
    return sections


def _systems(
    group: RunGroup, names: Sequence[str], pools: Mapping[str, RunKey], section: int
) -> list[Listed]:
    name_of = dict(map(partial(_pooled, pools), group.runs, names))
    systems = by_system(list(name_of))
    rows = []
    for runs, label in zip(systems, label_runs([runs[0] for runs in systems]), strict=True):
        pool_names = tuple(name_of[run] for run in runs)
        first = runs[0]
        rows.append(
            Listed(first.where, label, section, first, tuple(runs), pool_names, group.n_entries)
        )
    return rows


def _with_curves(rows: Sequence[Listed], curves: Collection[str]) -> list[Listed]:
    """The rows, with one row in place of all the checkpoints of each system in `curves`."""
    by_label = {row.label: row for row in rows}
    families = as_checkpoints(by_label) if curves else {}
    for system, steps in families.items():
        if system in curves:
            members = [by_label.pop(label) for label in sorted(steps, key=steps.__getitem__)]
            runs = tuple(
                _renamed(run, RunKey(f"{system}@{steps[member.label]}", repeat=run.repeat))
                for member in members
                for run in member.runs
            )
            by_label[runs[0].name] = replace(members[0], label=system, runs=runs, is_curve=True)
    return list(by_label.values())


def _outcome(recent: Recent, at_hand: Mapping[str, Run]) -> str:
    """A recent comparison's verdict, but only while its files are as they were."""
    if recent.ratings or recent.is_current(at_hand):
        return recent.verdict
    return "Its files may have changed since. Enter compares them again."


def _file_row(file: SavedResult | TextFile | BrokenFile, session: Session, section: int) -> Listed:
    remark = ""
    if isinstance(file, TextFile) and (role := role_of(session.read, file.path)) != OUTPUT:
        remark = FILE_ROLES[role][0]
    if isinstance(file, BrokenFile) and file.lines:
        remark = "{:,} of {:,} lines".format(*file.lines)
    elif isinstance(file, BrokenFile) and not file.is_a_run:
        remark = "Its columns have no roles yet. Enter names them."
    return Listed(str(file.path), _name(file.path, session.paths[0]), section, file, remark=remark)


def _pooled(pools: Mapping[str, RunKey], run: Run, system: str) -> tuple[Run, str]:
    """The run as the user has pooled it, and its name in `pools`."""
    name = f"{system} {run.repeat}".strip()
    return (_renamed(run, pools[name]) if name in pools else run), name


def _renamed(run: Run, place: RunKey) -> Run:
    if run.provenance is None:
        return run
    # Patterns were filled in from the old name, and would not match the new one.
    run = replace(run, repeat="", provenance=replace(run.provenance, patterns=None))
    return run.placed(replace(place, test_set=run.given.test_set))


def headline(item: Listed, scores: Scores) -> dict[str, float] | None:
    """The mean score of the row's runs on each metric; None until they have all been scored."""
    if not item.runs or not all(run.where in scores for run in item.scored):
        return None
    comparisons = [scores[run.where] for run in item.scored]
    by_run = [comparison.scores if comparison else {} for comparison in comparisons]
    means = {}
    for metric in by_run[0]:
        if all(metric in of_run for of_run in by_run):
            means[metric] = fmean(of_run[metric][0] for of_run in by_run)
    return means


def cost_of(item: Listed, scores: Scores) -> dict[str, str]:
    """What the row's first scored run cost, keyed by the heading of each kind of cost."""
    scored = scores.get(item.scored[0].where) if item.runs else None
    return expense_cells(scored.systems[0]) if scored else {}


def arrange(
    sections: Sequence[Section], scores: Scores, search: str, order: Order, columns: Sequence[str]
) -> Iterator[Section | Listed]:
    """Each section with rows that match the search, followed by those rows in order."""
    alternatives = [part.split() for part in search.casefold().split(",") if part.strip()] or [[]]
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
    by_nearness = sorted(range(len(before)), key=lambda row: (abs(row - place), row < place))
    neighbours = (by_key[key] for row in by_nearness if (key := before[row].key) in by_key)
    return next(chain(of_the_same_file, neighbours), None)


def short_path(path: Path) -> str:
    home = f"{Path.home()}{os.sep}"
    if str(path).startswith(home):
        return f"~{os.sep}{str(path).removeprefix(home)}"
    return str(path)


def _name(path: Path, root: Path) -> str:
    top = next((folder for folder in (root, *root.parents) if folder in path.parents), None)
    return str(path.relative_to(top)) if top and top != top.parent else path.name


def _matches(item: Listed, section: Section, alternatives: Sequence[Sequence[str]]) -> bool:
    run_id = item.found.run_id if isinstance(item.found, Run) else ""
    text = f"{item.label} {section.title} {run_id}".casefold()
    if alternatives[1:]:  # A few letters of each name would be in some test set's title too.
        text = item.label.casefold()
    return any(has_all_words(text, words) for words in alternatives)


def _score_rank(item: Listed, scores: Scores, order: Order, metric: str) -> tuple[bool, float]:
    """A key that sorts the best score first, and rows without a score last."""
    score = (headline(item, scores) or {}).get(metric)
    if score is None:
        return (True, 0.0)
    merit = described(metric).sign * score
    return (False, merit if order.is_reversed else -merit)


def score_runs(
    runs: Sequence[Run],
    in_view: Callable[[], Sequence[str]],
    session: Session,
    show: Callable[[Scores], None],
    task: Task,
) -> Scores:
    """Score each run by itself, starting with those that are in view at the moment."""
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


def reference_copies(items: Sequence[Listed]) -> list[Listed]:
    """The rows whose outputs are the reference itself, provided that two other rows remain."""
    copies = [
        item
        for item in items
        if item.runs
        and is_reference(item.runs[0].entries)
        and not item.runs[0].is_a_rated_reference
    ]
    return copies if len(items) - len(copies) >= 2 else []
