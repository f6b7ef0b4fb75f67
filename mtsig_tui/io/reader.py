"""Reading a file's runs, and joining them with their references, sources and documents."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from mtsig_tui.data.model import (
    InputFile,
    Provenance,
    Run,
    RunKey,
    Scoring,
    StoredResults,
    Texts,
    Uncut,
    is_reference,
)
from mtsig_tui.data.scores import is_human
from mtsig_tui.data.values import line_numbers
from mtsig_tui.errors import InputError, NotARunError, naming
from mtsig_tui.io import patterns
from mtsig_tui.io.content import PLAIN_TEXT_HINT, SavedResult
from mtsig_tui.io.formats.text import NeedsReferenceError, tab_columns
from mtsig_tui.io.glossaries import read_glossary
from mtsig_tui.io.patterns import RunPath, key_for_pattern, matching_paths, wmt_place_of
from mtsig_tui.io.registry import NUMBERS, PLAIN_TEXT, Files, format_of, picked, read_as
from mtsig_tui.io.rows import RunsByKey
from mtsig_tui.io.score_files import ScoreFiles, with_saved_records
from mtsig_tui.io.set_files import (
    TestSetFile,
    entries_of,
    join_by_line,
    join_set_files,
    read_set_files,
)
from mtsig_tui.io.tables.numbers import is_number
from mtsig_tui.io.tables.roles import has_results, why_not_a_run
from mtsig_tui.io.tables.sheet import headerless
from mtsig_tui.messages import Message, Option
from mtsig_tui.options.reading import Choice, ReadOptions
from mtsig_tui.paths import absolute_path, split_key, with_key
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace


class Reader:
    """Reads files under one set of options, sharing their test set files between runs."""

    def __init__(
        self,
        options: ReadOptions,
        choice: Choice | None = None,
        *,
        keep_references_in_runs: bool = False,
        keep_documents: bool = False,
        at_hand: Sequence[TestSetFile] = (),
        files: Files | None = None,
    ) -> None:
        """Create a reader that has read nothing yet.

        A run that declares a test set outside `choice` is not joined with test set files. `at_hand`
        are test set files that are already in memory.
        """
        self._at_hand = at_hand
        self.options = options
        self._keep_documents = keep_documents
        self._keep_references_in_runs = keep_references_in_runs
        self.choice = choice or Choice()
        self._files = files or Files()
        self._set_files = lru_cache(maxsize=2)(partial(read_set_files, files=self._files))
        self._glossary = lru_cache(maxsize=2)(partial(read_glossary, files=self._files))
        self._score_files = ScoreFiles(self._files, options)
        self._last_ids: Texts = ()
        self.inputs: list[Path] = []  # The files that `join` has read, which no run records.

    def __reduce__(self) -> tuple[type["Reader"], tuple[ReadOptions, Choice]]:
        """Pickle only the options and the choice, so that a worker starts with empty caches."""
        return Reader, (self.options, self.choice)

    def check(self) -> None:
        """Read the shared test set files, so that a bad --ref is one error, not one per run."""
        if self.options.language_pair:
            Reader(self.options.without_set_files()).options_for(Path(), RunKey())
        if not any(map(patterns.is_pattern, self.options.set_files)):
            options = _absolute(self.options)
            self._set_files(replace(options, scores=()))
            if options.glossary:
                self._glossary(options.glossary, options.encoding)

    def read(self, target: RunPath) -> list[Run] | SavedResult:
        try:
            return self._read(target)
        except InputError as error:
            is_about_this_file = str(error).startswith(f"{target.path}: ")
            if is_about_this_file and not isinstance(error, NeedsReferenceError):
                error.file = target.path
            raise

    def _read(self, target: RunPath) -> list[Run] | SavedResult:
        path = target.path
        with naming(path):
            file, found = self._runs_in(path, target.key)
            if isinstance(found, SavedResult):
                return found
            found = picked(found, target.key)
            results = {key: run for key, run in found.items() if self._is_a_run(run)}
            if not self.options.plain_text:
                for run in results.values():
                    _require_no_verdict_marks(run)
            if not results:
                if not found:
                    raise NotARunError("it holds no runs")
                raise NotARunError(why_not_a_run(next(iter(found.values()))))
        return [
            self._completed(
                with_saved_records(run), Provenance(file, self.options, key=key), target
            )
            for key, run in results.items()
        ]

    def _is_a_run(self, run: Run) -> bool:
        """Return whether the run has outputs or scores to compare.

        If references were given and the file has nested text, scores that the user did not name are
        not enough: the outputs must have been found.
        """
        if self.options.has_references and run.text_paths and not run.named_scores:
            return bool(run.entries.outputs)
        return has_results(run) or run.is_plain_text

    def join(self, run: Run) -> Run:
        """Return a run that came from no file, joined with its test set files."""
        name = Path(run.name)
        options = self.options_for(name, RunKey(run.name, run.test_set, run.repeat))
        if options.scores:
            raise InputError(
                Option("scores"),
                " can name a file only if the runs are files too. Pass the scores as lists",
            )
        self.inputs += options.set_files
        set_files = self._set_files_for(options, run)
        run = self._with_glossary(_with_heeded_options(run, set_files), options)
        if options.resegment and run.entries.outputs:
            return _resegmented(run, set_files)
        return replace(run, entries=join_set_files(run.entries, set_files, name))

    def _runs_in(self, path: Path, key: str | None) -> tuple[InputFile, RunsByKey | SavedResult]:
        content = self._files.content(path, self.options, key)
        form = format_of(content)
        if form is NUMBERS and self._has_numbers_for_references():
            form = PLAIN_TEXT
        return content.file, read_as(form, content)

    def _has_numbers_for_references(self) -> bool:
        with suppress(InputError):
            set_files = self._set_files(replace(_absolute(self.options), scores=()))
            if set_files:
                references = set_files[0].entries.first_references
                return 2 * sum(map(is_number, references)) > len(references)
        return False

    def _completed(self, run: Run, provenance: Provenance, target: RunPath) -> Run:
        """Return the run with its given name, and joined with its test set, glossary and scores."""
        run = replace(
            run, provenance=provenance, document=run.document if self._keep_documents else None
        )
        run = run.placed(target.given)
        if run.declares_test_set and not self.choice.wants(run.test_set):
            return run
        place = replace(target.given, system=run.name, test_set=run.test_set, repeat=run.repeat)
        options = self.options_for(target.path, place)
        provenance = replace(
            provenance,
            options=options,
            given=target.given,
            patterns=_with_test_set_filled_in(self.options, place),
        )
        if run.is_plain_text:
            run = self._text_joined(run, provenance, target.path)
        else:
            run = self._joined(run, provenance, target.path)
        if run.entries.ids == self._last_ids:  # Share one tuple between runs, to save memory.
            run = replace(run, entries=replace(run.entries, ids=self._last_ids))
        self._last_ids = run.entries.ids
        run = self._with_glossary(run, options)
        if options.scores:
            run = self._with_scores(run, options)
        return run.within(*options.within) if options.within else run

    def _with_glossary(self, run: Run, options: ReadOptions) -> Run:
        if not options.glossary:
            return run
        file, glossary = self._glossary(options.glossary, options.encoding)
        provenance = run.provenance
        if provenance:
            provenance = replace(provenance, set_files=(*provenance.set_files, file))
        return replace(run, glossary=glossary, provenance=provenance)

    def _with_scores(self, run: Run, options: ReadOptions) -> Run:
        try:
            return self._score_files.add_to(run, options.scores)
        except InputError:
            # A copy of the reference, or a system that was not chosen, needs no scores.
            is_chosen = not self.choice.systems or run.name in self.choice.systems
            if is_reference(run.entries) or not is_chosen:
                return run
            raise

    def options_for(self, path: Path, place: RunKey) -> ReadOptions:
        """Return the options with each pattern replaced by the files that it matches for a run."""

        def score_files(name: str, pattern: Path) -> list[Path]:
            try:
                return files(pattern, "scores")
            except InputError:  # People may have rated only some systems.
                is_human_score = is_human(name, self.options.human)
                if is_human_score and place.system and matching_paths(split_key(pattern)[0]):
                    return []
                raise

        def files(pattern: Path | None, flag: str) -> list[Path]:
            if pattern is None:
                return []
            pattern, key = split_key(pattern)
            if not patterns.is_pattern(pattern):
                return [with_key(pattern, key)]
            with naming(Message(f"{path} ({place}): ", Option(flag))):
                known = key_for_pattern(pattern, place)
                if not all(getattr(known, name) for name in patterns.placeholders_in(pattern)):
                    raise InputError(
                        f"mtsig cannot fill in the placeholder in {pattern} for this run. Name the "
                        "runs by a pattern that has the same placeholder, such as "
                        "'out/{system}/{set}.txt'"
                    )
                return [
                    with_key(found, key) for found, _ in patterns.matching_paths(pattern, known)
                ]

        def file(pattern: Path | None, flag: str) -> Path | None:
            if len(found := files(pattern, flag)) > 1:
                raise InputError(
                    f"{path}: ",
                    Option(flag),
                    f" {pattern} matches several files for this run ({listed(map(str, found))}). "
                    "Make the pattern match just one",
                )
            return next(iter(found), None)

        options = self.options
        if options.test_set:
            from mtsig_tui.io.named_sets import with_named_set

            pair = patterns.pair_of(place) or options.language_pair or place.test_set
            options = with_named_set(options, pair)
        return _absolute(
            replace(
                options,
                references=tuple(
                    found for ref in options.references for found in files(ref, "ref")
                ),
                source=file(options.source, "source"),
                documents=file(options.documents, "docs"),
                glossary=file(options.glossary, "glossary"),
                post_edits=file(options.post_edits, "post-edits"),
                scores=tuple(
                    (name, found)
                    for name, given in options.scores
                    for found in score_files(name, given)
                ),
            )
        )

    def _joined(self, run: Run, provenance: Provenance, path: Path) -> Run:
        options = provenance.options
        if self._keep_references_in_runs and run.entries.references and options.references:
            options = replace(options, references=(), source=None, documents=None)
        set_files = self._set_files_for(options, run)
        run = _with_heeded_options(run, set_files)
        provenance = replace(provenance, options=options, set_files=_files_of(set_files))
        can_be_cut = options.references or not self._keep_references_in_runs
        if options.resegment and can_be_cut and run.entries.outputs:
            with naming(path):
                return _resegmented(replace(run, provenance=provenance), set_files)
        if options.references:  # The report's own scores were against other references.
            run = replace(run, stored=StoredResults(comet_model=run.stored.comet_model))
        return replace(
            run,
            entries=join_set_files(run.entries, set_files, provenance.file.path),
            provenance=provenance,
        )

    def _text_joined(self, run: Run, provenance: Provenance, path: Path) -> Run:
        place = wmt_place_of(path)
        options = place.with_layout_files(provenance.options) if place else provenance.options
        if not (options.can_score_text or options.scores or self._at_hand):
            raise NeedsReferenceError(
                f"{path}: plain text needs a reference; name it with ", Option("ref")
            )
        if not options.plain_text and (width := tab_columns(run.entries.outputs or ())) > 1:
            raise InputError(f"{path}: ", *headerless(width), "; ", PLAIN_TEXT_HINT)
        set_files = self._set_files_for(options, run)
        run = _with_heeded_options(run, set_files)
        provenance = replace(provenance, set_files=_files_of(set_files))
        if place and not provenance.options.references:
            others = [path for path in place.all_references() if path not in options.references]
            provenance = replace(provenance, other_references=tuple(path.name for path in others))
        test_set = run.test_set
        if not test_set and options.references:
            test_set = options.references[0].name
        run = replace(run, provenance=provenance, test_set=test_set)
        if options.resegment:
            with naming(path):
                return _resegmented(run, set_files)
        outputs = TestSetFile(provenance.file, run.entries, is_text=True)
        entries, spare_lines = join_by_line(outputs, set_files)
        return replace(run, entries=entries, spare_lines=spare_lines)

    def _set_files_for(self, options: ReadOptions, run: Run) -> list[TestSetFile]:
        """Return the test set files, each narrowed to the part that goes with the run."""
        set_files = self._set_files(replace(options, scores=()))
        return [*(each.part_for(run) for each in set_files), *self._at_hand]


def _resegmented(run: Run, set_files: Sequence[TestSetFile]) -> Run:
    from mtsig_tui.data.resegment import resegmented

    if not (set_files and set_files[0].entries.references):
        raise InputError(
            Option("resegment"), " needs the references; name them with ", Option("ref")
        )
    if run.entries.post_edits or any(each.entries.post_edits for each in set_files):
        raise InputError(
            Option("resegment"),
            " cannot be used with post-edits, because it would cut the outputs and not their "
            "post-edits. Leave one of the two out",
        )
    test_set = entries_of(set_files)
    entries = replace(test_set, outputs=resegmented(run.entries, test_set))
    return replace(
        run,
        entries=entries,
        stored=StoredResults(),
        scoring=Scoring.AS_IT_STANDS,
        uncut=Uncut(run.entries, test_set),
        numbered_by_position=entries.ids == line_numbers(len(entries)),
    )


def _require_no_verdict_marks(run: Run) -> None:
    outputs = (run.entries.outputs or ())[:200]
    marked = [text for text in outputs if text.startswith(("[PASS]", "[FAIL]", "[ERROR]"))]
    if len(marked) > 0.9 * len(outputs):
        raise InputError(
            "the outputs start with a grader's [PASS] or [FAIL], as in promptfoo's CSV, and those "
            "marks would be scored as words. Export the results from promptfoo as JSON instead"
        )


def _with_heeded_options(run: Run, set_files: Sequence[TestSetFile]) -> Run:
    """Return the run, noting the `--column` and `--rows` options that its set files used."""
    return replace(run, heeded=run.heeded.union(*(each.heeded for each in set_files)))


def _files_of(set_files: Sequence[TestSetFile]) -> tuple[InputFile, ...]:
    return tuple(each.provenance for each in set_files if isinstance(each.provenance, InputFile))


def _with_test_set_filled_in(options: ReadOptions, place: RunKey) -> ReadOptions:
    """Return the options with the test set filled into their patterns, but not system or repeat."""
    test_set = replace(place, system="", repeat="")
    return options.with_paths(
        lambda path: patterns.filled_pattern(path, key_for_pattern(path, test_set))
    )


def _absolute(options: ReadOptions) -> ReadOptions:
    def absolute(named: Path) -> Path:
        path, key = split_key(named)
        return with_key(absolute_path(path), key)

    return options.with_paths(absolute)
