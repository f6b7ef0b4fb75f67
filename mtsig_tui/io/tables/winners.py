"""Turns a field that names each entry's better system into the score `preference`."""

import json
import math
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from mtsig_tui.data.model import Entries, Run
from mtsig_tui.data.scores import PREFERENCE, Origin, ScoreColumn
from mtsig_tui.errors import InputError
from mtsig_tui.io.tables.roles import RATER
from mtsig_tui.messages import Option
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.records import replace

_TIES = ("tie", "draw", "equal", "same", "both", "neither", "=")


def contest_in(
    entries: Entries, field: str, headings: Mapping[str, str]
) -> tuple[list[str], Entries]:
    """Return the two systems that the winners name, and the rows that compare those two."""
    winners = _winners(entries, field)
    counts = Counter(name for name in winners if name and not _is_a_tie(name))
    spellings = {name.casefold(): name for name, _ in reversed(counts.most_common())}
    names = sorted(spellings.values())
    # Each of these fields names one of the two systems that a row compares.
    sides = [
        name
        for name, cells in entries.fields.items()
        if name != field and not spellings.keys().isdisjoint(map(str.casefold, cells))
    ]
    if len(names) != 2:
        pair = json.dumps([name for name, _ in counts.most_common(2)], ensure_ascii=False)
        tests = (f"contains(`{pair}`, {json.dumps(headings[side])})" for side in sides)
        path = shlex.quote(f"[?{' && '.join(tests)}]") if len(sides) == 2 else "PATH"
        raise InputError(
            "the column of winners must name exactly two systems, but it names "
            f"{listed(map(quoted, names), 6) or 'none'}. Keep only the rows of one pair, with ",
            Option("rows", path),
        )
    if len(sides) != 2:
        return names, entries
    compared = zip(*(map(str.casefold, entries.fields[side]) for side in sides), strict=True)
    rows = [row for row, pair in enumerate(compared) if set(pair) == spellings.keys()]
    if not rows:
        raise InputError(
            f"the column of winners names {names[0]} and {names[1]}, but no row compares those "
            "two. Keep only the rows of one pair of systems, with ",
            Option("rows", "PATH"),
        )
    entries = entries.take(rows)
    others = {name: cells for name, cells in entries.fields.items() if name not in sides}
    # Keep only the raters' ids. A side's numbers, such as its rank, do not belong to one system.
    numbers = {name: column for name, column in entries.scores.items() if RATER.fullmatch(name)}
    others[field] = tuple(winners[row] for row in rows)
    return names, replace(entries, fields=others, scores=numbers)


def with_wins(run: Run, field: str, systems: Sequence[str], everyone: Collection[str]) -> Run:
    """Return the run with its field of winners replaced by the score `preference`.

    A win is 1, a tie 0.5 and a loss 0. `systems` gives the system that each row is scored for, and
    `everyone` all the systems that may win.
    """
    known = {name.casefold() for name in everyone}
    points = []
    for system, winner in zip(systems, _winners(run.entries, field), strict=True):
        if winner.casefold() in known:
            points.append(float(winner.casefold() == system.casefold()))
        elif not winner or _is_a_tie(winner):
            points.append(0.5 if winner else math.nan)
        else:
            raise InputError(
                f"the winner {quoted(winner)} is neither a tie nor one of the systems "
                f"({listed(sorted(everyone), 8)}). Correct that cell"
            )
    others = {name: texts for name, texts in run.entries.fields.items() if name != field}
    preference = ScoreColumn(points, direction="higher", origin=Origin.NAMED)
    rest = {name: column for name, column in run.entries.scores.items() if name != PREFERENCE}
    scores = {PREFERENCE: preference, **rest}
    return replace(run, entries=replace(run.entries, fields=others, scores=scores))


def _winners(entries: Entries, field: str) -> list[str]:
    """Return each row's winner. A value like `model_a` may name the field that has the system."""
    winners = list(entries.fields.get(field, ("",) * len(entries)))
    for row, name in enumerate(winners):
        if _names_a_field(name, entries):
            winners[row] = entries.fields[name.lower()][row]
    return winners


def _names_a_field(name: str, entries: Entries) -> bool:
    cells = entries.fields.get(name.lower(), ())
    return bool(cells) and len(set(cells[:50])) < len(cells[:50]) / 2


def _is_a_tie(winner: str) -> bool:
    return winner.lower().split()[0] in _TIES
