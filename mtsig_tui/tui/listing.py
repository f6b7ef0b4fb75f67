"""The rows of the Runs screen: what a scan found, labelled, filtered and sorted."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.present.browsing import HEADLINE_METRICS, describe_group
from mtsig_tui.readers.catalogue import Catalogue
from mtsig_tui.readers.discovery import Found
from mtsig_tui.runs.labels import label_runs
from mtsig_tui.runs.model import Origin, Run

Scores = Mapping[Origin | None, Comparison | None]


@dataclass(frozen=True, eq=False)
class Listed:
    key: str  # The same after a rescan.
    label: str
    section: int
    found: Found


@dataclass(frozen=True)
class Section:
    """A test set, or the files of one other kind."""

    title: str
    items: Sequence[Listed]


@dataclass(frozen=True)
class Order:
    column: int = 0  # The name, then each of HEADLINE_METRICS.
    is_reversed: bool = False


def list_sections(catalogue: Catalogue, root: Path) -> list[Section]:
    sections: list[Section] = []
    for group in catalogue.groups:
        runs = zip(group.runs, label_runs(group.runs), strict=True)
        items = [Listed(run.where, label, len(sections), run) for run, label in runs]
        sections.append(Section(describe_group(group), items))
    for title, files in (
        ("Saved comparisons", catalogue.saved),
        ("Text files · r marks the reference", catalogue.texts),
        ("Unreadable", catalogue.broken),
    ):
        items = [Listed(str(f.path), _name(f.path, root), len(sections), f) for f in files]
        sections.append(Section(title, items))
    return sections


def arrange(
    sections: Sequence[Section], scores: Scores, search: str, order: Order
) -> Iterator[Section | Listed]:
    """Each section that has a match, followed by its matches."""
    words = search.casefold().split()
    for section in sections:
        items = [item for item in section.items if _matches(item, section, words)]
        items.sort(
            key=lambda item: item.label.casefold(), reverse=order.is_reversed and not order.column
        )
        if order.column:
            items.sort(key=lambda item: _score_rank(item, scores, order))
        if items:
            yield section
            yield from items


def short_path(path: Path) -> str:
    home = f"{Path.home()}{os.sep}"
    return f"~{os.sep}{str(path).removeprefix(home)}" if str(path).startswith(home) else str(path)


def _name(path: Path, root: Path) -> str:
    return str(path.relative_to(root)) if root in path.parents else path.name


def _matches(item: Listed, section: Section, words: Sequence[str]) -> bool:
    run_id = item.found.run_id if isinstance(item.found, Run) else ""
    text = f"{item.label} {section.title} {run_id}".casefold()
    return all(word in text for word in words)


def _score_rank(item: Listed, scores: Scores, order: Order) -> tuple[bool, float]:
    """The highest first, and those without a score last either way."""
    scored = scores.get(item.found.origin) if isinstance(item.found, Run) else None
    score = scored.scores.get(HEADLINE_METRICS[order.column - 1]) if scored else None
    return (True, 0.0) if score is None else (False, score[0] if order.is_reversed else -score[0])
