"""Recognising runs that belong to one system: its training seeds, or its checkpoints."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from mtsig_tui.data.model import RunKey
from mtsig_tui.data.systems import numbered

_SEED = re.compile(r"(?i)(?<![a-z])(?:seed|opt|run|rep|repeat)[\W_]?[0-9]{1,9}(?![0-9a-z])")
_NUMBER = re.compile(r"(?i)(?<![0-9])([0-9]{1,12})(k?)(?![0-9a-z])")
_STEP_WORD = re.compile(
    r"(?i)(?:(?<![a-z])(?:global_)?(?:step|ckpt|checkpoint|epoch|iter|update)s?[\W_]*|@)+$"
)
_FEWEST_STEPS = 3
_SMALLEST_BARE_STEP = 100  # A smaller number needs a word such as `epoch` to count as a step.


def as_seeds(names: Iterable[str]) -> list[list[str]]:
    """The groups of names that differ only in the number of a seed."""
    groups = defaultdict(list)
    for name in names:
        family, count = _SEED.subn("", name)
        if count == 1:
            groups[family].append(name)
    return [group for group in groups.values() if len(group) > 1]


def as_checkpoints(names: Iterable[str]) -> dict[str, dict[str, int]]:
    """For each system whose runs differ only in a step's number, the step of each run's name."""
    groups: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for name in names:
        seeds = [seed.end() for seed in _SEED.finditer(name)]
        for number in _NUMBER.finditer(name):
            step = int(number[1]) * (1000 if number[2] else 1)
            if number.end() not in seeds:
                groups[name[: number.start()], name[number.end() :]][name] = step
    families: dict[str, dict[str, int]] = {}
    taken: set[str] = set()
    for (before, after), steps in sorted(groups.items(), key=lambda group: -len(group[1])):
        looks_like_steps = _STEP_WORD.search(before) or max(steps.values()) >= _SMALLEST_BARE_STEP
        is_a_series = len(set(steps.values())) == len(steps) >= _FEWEST_STEPS
        if looks_like_steps and is_a_series and taken.isdisjoint(steps):
            parts = (_STEP_WORD.sub("", before), re.sub(r"\.[a-z]{2,3}$", "", after))
            system = "-".join(filter(None, (part.strip(" ._-/") for part in parts))) or "training"
            families[numbered([*families, system])[-1]] = steps
            taken.update(steps)
    return families


def pooled_as_repeats(names: Sequence[str], taken: Sequence[str]) -> dict[str, RunKey]:
    """Make these runs the repeats of one system, named by what their names have in common."""
    shared = os.path.commonprefix(list(names))
    start = re.sub(r"(?:[\W_]*(?:seed|run|rep|repeat|opt))?[\W_]*\d*$", "", shared) or "pooled"
    system = numbered([*taken, start])[-1]
    repeats = []
    for number, name in enumerate(names, start=1):
        ending = re.sub(r"^[\W_]+|[\W_]+$", "", name[len(shared.rstrip("0123456789")) :])
        repeats.append(ending if ending.isalnum() else str(number))
    return {
        name: RunKey(system, repeat=repeat)
        for name, repeat in zip(names, numbered(repeats), strict=True)
    }
