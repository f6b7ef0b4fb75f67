"""Works out which runs are on the same test set, and which belong to the same system."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, field

from mtsig_tui.data.join import bare
from mtsig_tui.data.model import Run
from mtsig_tui.data.systems import label_runs
from mtsig_tui.records import replace

# If this many entries, spread over a run, all differ from a group's, the rest are not compared.
_SAMPLED_ENTRIES = 32

Fingerprint = Mapping[str, int]  # A hash of each entry's references or source, keyed by id.


class RunGroup(Struct, eq=False):
    """The runs on one test set."""

    fingerprint: Fingerprint
    given_name: str  # The test set's name as the user gave it, or "".
    declared_name: str  # The name that a file format or a folder layout gave it, or "".
    runs: list[Run] = field(default_factory=list)
    sources: frozenset[int] = frozenset()  # For localisation files, hashes of the source texts.

    @property
    def name(self) -> str:
        named = next((run.test_set for run in self.runs if run.test_set), "")
        paths = [run.provenance.file.path for run in self.runs if run.provenance]
        stems = {path.stem for path in paths}
        # Use the files' common name (`a/en-de.csv`, `b/en-de.csv`), or else the first's folder.
        from_path = paths[0].parent.name if paths else ""
        if len(stems) == 1 and len(paths) > 1:
            from_path = stems.pop()
        return self.given_name or self.declared_name or named or from_path or "test set"

    @property
    def has_text(self) -> bool:
        return set(self.fingerprint.values()) != {hash(None)}

    @property
    def language(self) -> str:
        return next((run.target_language for run in self.runs if run.target_language), "")

    @property
    def n_entries(self) -> int:
        return max(len(run.entries) for run in self.runs)

    def accepts(self, run: Run, given_name: str, fingerprint: Fingerprint) -> bool:
        """Return whether the run is on this group's test set.

        Given or declared names decide first, and then the sources of localisation files. Otherwise
        the rule is that of `pair_runs`: some ids are shared, and at most half of those differ in
        text.
        """
        if self.given_name or given_name:
            return self.given_name == given_name
        if run.declares_test_set and self.declared_name not in ("", run.test_set):
            return False
        run_sources = _sources(run)
        if 2 * len(run_sources & self.sources) > min(len(run_sources), len(self.sources)):
            return True
        known = self.fingerprint
        sampled_ids = run.entries.ids[:: len(run.entries) // _SAMPLED_ENTRIES + 1]
        if all(key in known and known[key] != fingerprint[key] for key in sampled_ids):
            return False
        shared = fingerprint.keys() & known.keys()
        n_differing = sum(known[key] != fingerprint[key] for key in shared)
        return bool(shared) and 2 * n_differing <= len(shared)


def group_for(run: Run, groups: list[RunGroup], given_name: str = "") -> RunGroup:
    """Return the run's group, appending a new one to `groups` if none accepts the run."""
    given_name = given_name or run.given.test_set
    fingerprint = {} if given_name else _fingerprint(run)
    # The latest group first: neighbouring files are usually on one test set.
    fitting = (group for group in reversed(groups) if group.accepts(run, given_name, fingerprint))
    group = next(fitting, None)
    if group is None:
        group = RunGroup(fingerprint, given_name, "", sources=_sources(run))
        groups.append(group)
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


def _sources(run: Run) -> frozenset[int]:
    sources = run.entries.sources if run.is_keyed else None
    return frozenset(hash(bare(source)) for source in sources or ())


def system_names(groups: Sequence[RunGroup]) -> list[list[str]]:
    """Return a system name for each run of each group, consistent across the test sets."""

    def identity(run: Run) -> tuple[object, ...]:
        return run.name, *sorted(run.traits.items())

    distinct = {identity(run): run for group in groups for run in group.runs}
    labels = dict(zip(distinct, label_runs(list(distinct.values())), strict=True))
    names = []
    for group in groups:
        runs = [replace(run, name=labels[identity(run)], traits={}) for run in group.runs]
        unnamed = [run for run in runs if not (run.repeat or run.given.system)]
        folders = [run.provenance.file.path.parent.name for run in unnamed if run.provenance]
        share_a_name = len(unnamed) > 1 and len({run.name for run in unnamed}) == 1
        is_by_folder = share_a_name and len(set(folders)) == len(unnamed)
        new_names = folders if is_by_folder else label_runs(unnamed)
        name_of = dict(zip(unnamed, new_names, strict=True))
        names.append([name_of.get(run, run.name) for run in runs])
    return names
