"""Loading exactly the runs that the user named."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from mtsig_tui import limits
from mtsig_tui.data.model import Entries, InputFile, Provenance, Run
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.data.planning import Contender, gate_plan, only_system, plan_of
from mtsig_tui.data.scores import is_human
from mtsig_tui.data.systems import numbered
from mtsig_tui.errors import InputError
from mtsig_tui.io.choosing import require_heeded
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.discovery import BrokenFile, TextFile, discover, is_passed_over
from mtsig_tui.io.formats.ratings import one_campaign
from mtsig_tui.io.patterns import Argument, RunPath, default_names, expand, wmt_place_of
from mtsig_tui.io.reader import Reader
from mtsig_tui.io.wmt_folder import wmt_specs
from mtsig_tui.messages import Message, Option
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import absolute_path, exists, is_file, is_folder, is_stream, reference_name
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace

# Once this many bytes have been read, further runs may be dropped from memory and read again later.
_BYTES_WORTH_KEEPING = 64 * 2**20


class SavedResultError(InputError):
    """Raised if runs were expected, but the only file named is a saved comparison."""

    def __init__(self, saved: SavedResult) -> None:
        super().__init__(
            f"{saved.path} is a saved comparison, and not a run. Open it by itself, with no other "
            "file"
        )
        self.saved = saved


def plan_from(
    arguments: Sequence[Argument],
    reader: Reader,
    baseline: str | None = None,
    *,
    as_table: bool = False,
) -> Plan:
    """Return the plan for the named files, folders and patterns, on any number of test sets."""
    specs: Iterable[RunSpec] = _specs_of_one_wmt_folder(arguments, baseline, reader)
    if not specs:
        specs = _with_baseline(find_specs(arguments, reader), baseline, reader)
    plan = plan_of(heeding(specs, reader.options), reader.choice, baseline, as_table=as_table)
    return with_ratings(plan, reader.options)


def heeding(specs: Iterable[RunSpec], options: ReadOptions) -> Iterable[RunSpec]:
    """Return `specs`, after checking that each `--column` and `--rows` applies to some file."""
    if not (options.columns or options.rows):
        return specs
    found = list(specs)
    if found:
        require_heeded((spec.load() for spec in found), options)
    return found


def _specs_of_one_wmt_folder(
    arguments: Sequence[Argument], baseline: str | None, reader: Reader
) -> list[RunSpec]:
    """Return the runs, mostly unread, if the only input is a folder in WMT's layout, or else [].

    With any other run, the texts must be read to find out which test set that run is on.
    """
    if len(arguments) != 1 or (baseline and is_file(Path(baseline))):
        return []
    [folder] = arguments
    return wmt_specs(folder, reader) if isinstance(folder, Path) and is_folder(folder) else []


def _with_baseline(
    specs: Iterable[RunSpec], baseline: str | None, reader: Reader
) -> Iterator[RunSpec]:
    """Yield the specs, and then the baseline if it is a file that is not among them."""
    paths = set()
    for spec in specs:
        if spec.run.provenance:
            paths.add(spec.run.provenance.file.path)
        yield spec
    if baseline and is_file(Path(baseline)) and absolute_path(Path(baseline)) not in paths:
        found = find_specs([absolute_path(Path(baseline))], reader)
        [run] = only_system(baseline, [[spec.load()] for spec in found])
        yield RunSpec(run, argument=-1)


def with_ratings(plan: Plan, options: ReadOptions) -> Plan:
    if not options.ratings:
        return plan
    if len(plan.test_sets) > 1:
        raise InputError(
            Option("ratings"),
            " compare two runs on one test set, but these runs are on several. Choose the test "
            "set with ",
            Option("set"),
        )
    from mtsig_tui.io.preferences import with_preference

    [(name, specs)] = plan.test_sets.items()
    runs = with_preference([spec.load() for spec in specs], options.ratings)
    rated = [RunSpec(run, place=spec.place) for run, spec in zip(runs, specs, strict=True)]
    return replace(plan, test_sets={name: rated})


def gate_plan_from(arguments: Sequence[Path], reader: Reader) -> Plan:
    """Return the gate's plan for two arguments: the baseline and then the candidate."""
    found = [list(_specs_of([targets], reader)) for targets in expand(arguments)]
    heeding(chain.from_iterable(found), reader.options)
    given_names = [specs[0].run.given.system if specs else "" for specs in found]
    usual_names = default_names(arguments)
    names = numbered(
        [given or usual for given, usual in zip(given_names, usual_names, strict=True)]
    )
    baseline, candidate = map(Contender, names, map(str, arguments), found)
    return gate_plan(baseline, candidate, reader.choice.test_sets)


def load_runs(arguments: Sequence[Argument], reader: Reader) -> list[Run]:
    return [spec.load() for spec in heeding(find_specs(arguments, reader), reader.options)]


def load_run(argument: Path, reader: Reader) -> Run:
    [run] = only_system(str(argument), [[run] for run in load_runs([argument], reader)])
    return run


def find_specs(arguments: Sequence[Argument], reader: Reader) -> Iterator[RunSpec]:
    """Yield a spec for each run that the arguments name, without holding all their text at once."""
    targets = expand(arguments)
    has_folder_or_pattern = any(each.is_matched or is_folder(each.path) for each in chain(*targets))
    names = set()
    first_of_set: dict[str, RunSpec] = {}
    for spec in _specs_of(targets, reader):
        names.add((spec.run.test_set, spec.run.name))
        first_of_set.setdefault(spec.run.test_set, spec)
        yield spec
    if not first_of_set:
        raise InputError(f"{listed(map(str, arguments))}: no runs found")
    if not has_folder_or_pattern:
        return
    for first in first_of_set.values():
        for run in rated_references(first.run, reader):
            if (run.test_set, run.name) not in names:
                yield RunSpec(run, argument=first.argument)


def rated_references(beside: Run, reader: Reader) -> Iterator[Run]:
    """Yield, as runs, those references of `beside`'s test set that have human scores."""
    options = reader.options
    human = [name for name, _ in options.scores if is_human(name, options.human)]
    if not (human and beside.provenance and reader.choice.wants(beside.test_set)):
        return
    options = replace(beside.provenance.options, scores=options.scores)
    references = list(options.references)
    if place := wmt_place_of(beside.provenance.file.path):
        options = place.with_layout_files(options)
        references = place.all_references()
    for path in references:
        name = reference_name(path.name)
        given = replace(beside.given, system=name, test_set=beside.test_set, repeat="")
        with suppress(InputError):  # The reference has no scores, or is not plain text.
            found = Reader(options).read(RunPath(path, given))
            if isinstance(found, list) and not found[0].entries.scores.keys().isdisjoint(human):
                yield found[0].placed(replace(given, test_set=beside.given.test_set))


def _specs_of(by_argument: Sequence[Sequence[RunPath]], reader: Reader) -> Iterator[RunSpec]:
    targets = [
        (argument, target)
        for argument, matches in enumerate(by_argument)
        for target in _without_needless_default_name(matches, reader)
        if not is_passed_over(target, reader)
    ]
    if reader.options.language_pair and any(target.given.test_set for _, target in targets):
        raise InputError(
            "the pattern names the language pairs, so choose among them with ",
            Option("set"),
            " and not ",
            Option("language-pair"),
        )
    campaign: list[RunSpec] = []  # Files of human ratings are merged, and yielded last.
    n_bytes = 0
    for argument, target in targets:
        if _has_system_and_test_set(target):
            yield replace(_deferred_spec(target, reader), argument=argument)
            continue
        found = _folder_runs(target, reader) if is_folder(target.path) else reader.read(target)
        if isinstance(found, SavedResult):
            error = SavedResultError(found)
            raise error if len(targets) == 1 else InputError(error.message)
        if isinstance(found, list) and found[0].ratings:
            campaign += (RunSpec(run, argument=argument) for run in found)
            continue
        for run in found:
            assert run.provenance
            n_bytes += limits.file_size(run.provenance.file.path)
            reload = None
            if n_bytes > _BYTES_WORTH_KEEPING:
                reload = _reloader(run.provenance, reader)
            yield RunSpec(run, reload, argument=argument)
    for run in one_campaign([spec.run for spec in campaign]):
        if reader.choice.wants(run.test_set):
            yield RunSpec(run, argument=campaign[0].argument)


def _without_needless_default_name(targets: Sequence[RunPath], reader: Reader) -> Sequence[RunPath]:
    """Return the targets without their default system name if the first holds several systems.

    A pattern without {system} is otherwise taken as one system, which is named after the pattern.
    """
    if not (targets and targets[0].is_named_by_default) or targets[0].path.suffix == ".txt":
        return targets
    unnamed = [replace(each, given=replace(each.given, system="")) for each in targets]
    with suppress(InputError):  # The error is reported when the run is read.
        found = reader.read(unnamed[0])
        if isinstance(found, list) and len({run.name for run in found}) > 1:
            return unnamed
    return targets


def _reloader(provenance: Provenance, reader: Reader) -> Callable[[], Run] | None:
    """Return a function that reads the run again, or None if the run should stay in memory.

    A pipe cannot be read again, and a file of many runs would be read again for each of them.
    """
    if provenance.key or not is_file(provenance.file.path):
        return None
    return partial(_read_again, provenance, reader)


def _has_system_and_test_set(target: RunPath) -> bool:
    return bool(target.given.system and target.given.test_set) and not is_folder(target.path)


def reload_run(provenance: Provenance) -> Run:
    """Read a run again, provided that none of its files has changed."""
    for file in provenance.files:
        if is_stream(file.path) or (exists(file.path) and not is_file(file.path)):
            raise InputError(
                f"{file.path} was a pipe, which cannot be read again. Save the text as a file, "
                "and compare it anew"
            )
    run = _read_again(provenance, Reader(provenance.options))
    current = run.provenance.files if run.provenance else ()
    for file in provenance.files:
        if file not in current:
            raise InputError(
                f"{file.path} has changed since the comparison was saved. Compare the runs again"
            )
    return run


def read_as_before(provenance: Provenance, now: ReadOptions) -> Run:
    """Read a run as it was read before, whether or not its files have changed since."""
    options = replace(provenance.options, human=now.human, asked_fields=now.asked_fields)
    return _read_again(provenance, Reader(options))


def _deferred_spec(target: RunPath, reader: Reader) -> RunSpec:
    """Return a spec that defers reading a file whose system and test set are already known.

    A pattern for the reference that matches no file is still refused at once.
    """
    is_wanted = reader.choice.wants(target.given.test_set)
    options = reader.options_for(target.path, target.given) if is_wanted else ReadOptions()
    set_files = tuple(InputFile(path, sha256="") for path in options.set_files)
    provenance = Provenance(
        InputFile(absolute_path(target.path), ""), options, set_files, target.key
    )
    run = Run("", "", Entries(ids=()), provenance).placed(target.given)
    assert run.provenance
    return RunSpec(run, partial(_read_again, run.provenance, reader))


def _read_again(provenance: Provenance, reader: Reader) -> Run:
    found = reader.read(RunPath(provenance.file.path, provenance.given, provenance.key))
    if isinstance(found, SavedResult):
        raise SavedResultError(found)
    [run] = only_system(str(provenance.file.path), [[run] for run in found])
    return run


def _folder_runs(folder: RunPath, reader: Reader) -> Iterator[Run]:
    """Yield the runs in a folder. Score files count only if it has no scorable outputs."""
    reader.check()
    has_runs = has_text = False
    # Score files lie beside outputs, as do outputs that have nothing to be scored against.
    score_files: list[Run] = []
    unscorable: list[Run] = []
    for found in discover([folder], reader):
        if isinstance(found, BrokenFile) and found.is_a_run:
            raise InputError(found.reason)
        if isinstance(found, TextFile):
            has_text = True
            _require_a_reference(found, reader)
        if not isinstance(found, Run):
            continue
        entries = found.entries
        if found.is_score_file:
            score_files.append(found)
        elif not (entries.references or entries.scores or entries.exact_flags):
            unscorable.append(found)
        else:
            has_runs = True
            yield found
    if not has_runs:
        rated = [run for run in score_files if run.ratings]
        yield from one_campaign(rated) or score_files or unscorable
    elif not any(run.declares_test_set for run in unscorable):
        yield from unscorable
    if not (has_runs or score_files or unscorable):
        hint = ""
        if has_text:
            hint = Message("; for plain text, name the reference with ", Option("ref"))
        raise InputError(f"{folder.path}: no runs found", hint)


def _require_a_reference(text: TextFile, reader: Reader) -> None:
    """Raise InputError if the file is on a chosen WMT test set that has no reference.

    Otherwise that test set would silently drop out of the average.
    """
    if (test_set := text.unreferenced_set) and reader.choice.wants(test_set):
        raise InputError(
            f"{text.path}: {test_set} has no file in the folder `references`. Name one with ",
            Option("ref"),
            ", or choose the other test sets with ",
            Option("set"),
        )
