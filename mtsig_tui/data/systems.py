"""Labels runs, and groups the runs that are repeats of one system."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from mtsig_tui.data.model import Run, RunKey, Texts
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import natural_order


def label_runs(runs: Sequence[Run]) -> Texts:
    """Return a unique label for each run: its name, plus any details needed to tell it apart."""
    labels = [run.name for run in runs]
    refinements: tuple[Callable[[Sequence[Run]], list[str]], ...] = (_traits, _id_ends, _places)
    for refine in refinements:
        namesakes = defaultdict(list)
        for index, label in enumerate(labels):
            namesakes[label].append(index)
        for indices in namesakes.values():
            if len(indices) == 1:
                continue
            details = refine([runs[index] for index in indices])
            if len(set(details)) > 1:
                for index, detail in zip(indices, details, strict=True):
                    labels[index] = f"{labels[index]} {detail}".rstrip()
    return numbered(labels)


def unique_ids(runs: Sequence[Run]) -> Texts:
    return numbered([run.run_id for run in runs])


def numbered(names: Sequence[str]) -> Texts:
    """Make the names unique by numbering the duplicates: `a`, `a#2`, `a#3`."""
    taken = set(names)
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        unique = name
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}#{seen[name]}" in taken:
                seen[name] += 1
            unique = f"{name}#{seen[name]}"
        taken.add(unique)
        result.append(unique)
    return tuple(result)


def _traits(runs: Sequence[Run]) -> list[str]:
    keys = dict.fromkeys(key for run in runs for key in run.traits)
    differing = []
    for key in sorted(keys):
        values = {run.traits.get(key) for run in runs}
        if len(values) > 1:
            differing.append(key)
    return [" ".join(filter(None, map(run.traits.get, differing))) for run in runs]


def _id_ends(runs: Sequence[Run]) -> list[str]:
    ends = [re.split("[_/]", run.run_id)[-1][-12:] for run in runs]
    ids = [run.run_id for run in runs]
    return ends if len(set(ends)) == len(set(ids)) else ids


def _places(runs: Sequence[Run]) -> list[str]:
    """Return the parts of each run's path that not all the runs share, in parentheses."""
    paths = [run.provenance.file.path.parts if run.provenance else () for run in runs]
    common = set(paths[0]).intersection(*paths)
    places = []
    for parts in paths:
        place = "/".join(part for part in parts if part not in common)
        places.append(f"({place})" if place else "")
    return places


def by_system(runs: Sequence[Run]) -> list[list[Run]]:
    """Group the runs by system, in order of appearance, with the repeats in natural order."""
    systems: dict[str | int, list[Run]] = {}
    for position, run in enumerate(runs):
        systems.setdefault(run.name if run.repeat else position, []).append(run)
    return [
        sorted(repeats, key=lambda run: natural_order(run.repeat)) for repeats in systems.values()
    ]


def require_distinct(places: Iterable[tuple[RunKey, str]]) -> None:
    """Raise `InputError` if two runs have the same key. Each item is a key and its file's name."""
    seen: dict[RunKey, str] = {}
    for place, where in places:
        if place in seen:
            raise InputError(
                f"{seen[place]} and {where} are both read as the {place}. Tell them apart with "
                "NAME=PATH, or with {system}, {set} or {repeat} in a pattern"
            )
        seen[place] = where
