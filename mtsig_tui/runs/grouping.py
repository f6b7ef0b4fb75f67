"""Sorting runs into test sets, which are known by their ids and references more than by name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from mtsig_tui.runs.model import Run

_GLANCE = 32  # If so many entries from all over a run differ, the rest need no look.

Fingerprint = Mapping[str, int]  # By id, a hash of what identifies the entry.


@dataclass(eq=False)
class RunGroup:
    """The runs on one test set."""

    fingerprint: Fingerprint
    given_name: str  # By the user.
    declared_name: str  # By a format or a layout.
    runs: list[Run] = field(default_factory=list)

    @property
    def name(self) -> str:
        named = next((run.test_set for run in self.runs if run.test_set), "")
        paths = [run.origin.file.path for run in self.runs if run.origin]
        stems = {path.stem for path in paths}
        # As in `a/en-de.csv` and `b/en-de.csv`, or else `en-de/a.csv` and `en-de/b.csv`.
        from_path = paths and (
            stems.pop() if len(stems) == 1 < len(paths) else paths[0].parent.name
        )
        return self.declared_name or named or from_path or "test set"

    @property
    def has_text(self) -> bool:
        return set(self.fingerprint.values()) != {hash(None)}

    @property
    def language(self) -> str:
        return next((run.target_language for run in self.runs if run.target_language), "")

    @property
    def n_entries(self) -> int:
        return max(len(run.entries) for run in self.runs)

    def accepts(self, run: Run, fingerprint: Fingerprint) -> bool:
        """Pairing's own rule: some ids are shared, and at most half of those differ in text."""
        if self.given_name or run.given.test_set:
            return self.given_name == run.given.test_set
        if run.declares_test_set and self.declared_name not in ("", run.test_set):
            return False
        ours = self.fingerprint
        glance = run.entries.ids[:: len(run.entries) // _GLANCE + 1]
        if all(key in ours and ours[key] != fingerprint[key] for key in glance):
            return False
        shared = fingerprint.keys() & ours.keys()
        return bool(shared) and 2 * sum(ours[key] != fingerprint[key] for key in shared) <= len(
            shared
        )


def group_for(run: Run, groups: list[RunGroup]) -> RunGroup:
    """The group that the run belongs to, which joins `groups` if it is new."""
    fingerprint = {} if run.given.test_set else _fingerprint(run)
    # The latest group first: neighbouring files are usually on one test set.
    group = next((group for group in reversed(groups) if group.accepts(run, fingerprint)), None)
    if group is None:
        groups.append(group := RunGroup(fingerprint, run.given.test_set, ""))
    if run.declares_test_set:
        group.declared_name = run.test_set
    return group


def _fingerprint(run: Run) -> Fingerprint:
    entries = run.entries
    texts: Iterable[object] = [None] * len(entries)
    if entries.references and any(entries.references):
        texts = (tuple(map(str.strip, references)) for references in entries.references)
    elif entries.sources and any(entries.sources):
        texts = map(str.strip, entries.sources)
    return dict(zip(entries.ids, map(hash, texts), strict=True))
