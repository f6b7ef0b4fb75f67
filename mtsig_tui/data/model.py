"""The data model of a run and its entries, independent of any file format."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from mtsig_tui import limits
from mtsig_tui.data.scores import (
    Origin,
    Rating,
    ScoreColumn,
    is_human,
)
from mtsig_tui.data.terms import Glossary, Term
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.phrases import quoted
from mtsig_tui.records import PartlyCompared, Record, field, replace

SLICE_FIELDS = ("domain", "difficulty", "segment")

Texts = tuple[str, ...]
JsonObject = Mapping[str, Any]
_T = TypeVar("_T")


def is_blank(text: str) -> bool:
    return not text or text.isspace()


def present(references: Sequence[str]) -> Texts:
    """Return the references that are not blank. Scoring against "" would inflate BLEU."""
    return tuple([reference for reference in references if not is_blank(reference)])


class Entries(Record):
    """A run's entries, column by column. A column that the input lacks is None.

    Within a column, a missing text is "" and a missing score is NaN.
    """

    ids: Texts
    outputs: Texts | None = None
    references: tuple[Texts, ...] | None = None
    sources: Texts | None = None
    documents: Texts | None = None
    errors: Texts | None = None
    exact_flags: tuple[bool | None, ...] | None = None
    fields: Mapping[str, Texts] = field(default_factory=dict)
    scores: Mapping[str, ScoreColumn] = field(default_factory=dict)
    post_edits: Texts | None = None  # Each output as a person corrected it.
    terms: tuple[tuple[Term, ...], ...] | None = None
    averaged_over: Texts = ()  # Columns, such as the rater, lost by averaging an entry's rows.

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def first_references(self) -> list[str]:
        return [texts[0] if texts else "" for texts in self.references or ()]

    @property
    def n_errors(self) -> int:
        return sum(map(bool, self.errors or ()))

    def take(self, positions: Sequence[int]) -> "Entries":
        def pick(column: tuple[_T, ...]) -> tuple[_T, ...]:
            return tuple([column[position] for position in positions])

        return Entries(
            ids=pick(self.ids),
            outputs=self.outputs and pick(self.outputs),
            references=self.references and pick(self.references),
            sources=self.sources and pick(self.sources),
            documents=self.documents and pick(self.documents),
            errors=self.errors and pick(self.errors),
            exact_flags=self.exact_flags and pick(self.exact_flags),
            fields={name: pick(column) for name, column in self.fields.items()},
            scores={name: column.take(positions) for name, column in self.scores.items()},
            post_edits=self.post_edits and pick(self.post_edits),
            terms=self.terms and pick(self.terms),
            averaged_over=self.averaged_over,
        )

    def validate(self) -> None:
        """Raise `InputError` if there are no entries, an id repeats, or a text is too long."""
        if not self.ids:
            raise InputError("the file has no entries. Check that it is complete")
        if any(one == other for one, other in pairwise(sorted(self.ids))):  # Leaner than a set.
            [(repeated, times)] = Counter(self.ids).most_common(1)
            raise InputError(
                f"{times} entries have the id {quoted(repeated)}, but each needs a different one. "
                "Remove the duplicates. If a file has its ids in another column, name it with ",
                Option("column", "id=NAME"),
            )
        references = [text for texts in self.references or () for text in texts]
        require_segment_lengths([*(self.sources or ()), *references, *(self.post_edits or ())])
        require_segment_lengths(self.outputs or (), limits.MAX_OUTPUT_CHARACTERS)


def is_reference(entries: Entries, references: Sequence[Texts] | None = None) -> bool:
    """Return whether the outputs are a copy of `references`, by default the entries' own."""
    references = references or entries.references
    if not (entries.outputs and references and any(references)):
        return False
    pairs = zip(entries.outputs, references, strict=True)
    differing = (out for out, texts in pairs if texts and out.strip() not in map(str.strip, texts))
    # Up to 1% of the lines may differ, since real copies have odd lines, such as a canary.
    n_allowed = len(references) // 100
    first_excess = next(islice(differing, n_allowed, None), None)
    return first_excess is None


class Scoring(StrEnum):
    """How the text metrics treat a blank or errored output. Reports save the member's value."""

    AS_IT_STANDS = "blank"
    OLD_HARNESS = "EMPTY"  # A blank output is scored as the word EMPTY.
    HARNESS = "standard"  # Blank and errored outputs are scored as empty text.


def require_entry_count(count: int) -> None:
    if count > limits.MAX_ENTRIES:
        raise InputError(
            f"{count:,} entries are over the limit of {limits.MAX_ENTRIES:,}. Use a part of the "
            "test set"
        )


def require_segment_lengths(
    segments: Sequence[str], most: int = limits.MAX_SEGMENT_CHARACTERS
) -> None:
    longest = max(segments, key=len, default="")
    if len(longest) > most:
        raise InputError(
            f"the segment {quoted(longest)} has {len(longest):,} characters, over the limit of "
            f"{most:,}. Split it into shorter segments"
        )


class RunKey(Record):
    """The system, test set and repeat that identify a run. An unknown part is ""."""

    system: str = ""
    test_set: str = ""
    repeat: str = ""  # A training seed, or one sample of a language model.
    step: str = ""  # Set only while a pattern is matched, then added to the system's name after @.
    src: str = ""  # A pattern's {src} and {tgt} languages become part of the test set's name.
    tgt: str = ""

    def __str__(self) -> str:
        parts = (("system", self.system), ("test set", self.test_set), ("repeat", self.repeat))
        return ", ".join(f"{noun} {quoted(value)}" for noun, value in parts if value)


class InputFile(Record):
    path: Path
    sha256: str


class Provenance(PartlyCompared):
    """The files and options needed to read a run again, and to see whether it has changed."""

    UNCOMPARED = ("patterns", "other_references")

    file: InputFile
    options: ReadOptions
    set_files: tuple[InputFile, ...] = ()
    key: str | None = None  # Which run, in a file that holds several.
    given: RunKey = RunKey()  # What the user specified, in NAME=PATH or in a pattern.
    # `options` as they were typed, with the placeholders that differ from run to run.
    patterns: ReadOptions | None = None
    # The names of the reference files that the folder's layout has, besides the one that was used.
    other_references: Texts = ()

    @property
    def where(self) -> str:
        return f"{self.file.path}::{self.key}" if self.key else str(self.file.path)

    @property
    def files(self) -> tuple[InputFile, ...]:
        return (self.file, *self.set_files)


def input_paths(provenances: Iterable[Provenance | None]) -> list[Path]:
    return [file.path for provenance in provenances if provenance for file in provenance.files]


class StoredResults(Record):
    """The scores and settings stored in a report. Comparisons never use these numbers."""

    scores: Mapping[str, float] = field(default_factory=dict)
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    comet_model: str = ""
    tokenize: str | None = None
    lowercase: bool = False
    confidence_levels: frozenset[float] = frozenset()
    plugins: Texts = ()


class Uncut(NamedTuple):
    """A run's outputs before resegmentation, and the test set whose segments they are cut into."""

    outputs: Entries
    test_set: Entries


class Run(Record, eq=False):
    """One system's outputs or scores on one test set, with one seed."""

    run_id: str
    name: str
    entries: Entries
    provenance: Provenance | None = None
    traits: Mapping[str, str] = field(default_factory=dict)  # To tell same-named runs apart.
    test_set: str = ""
    # If True, a run that declares another `test_set` is on another set, even with the same texts.
    declares_test_set: bool = False
    repeat: str = ""  # Runs that share a name and each have a repeat are one system.
    source_language: str = ""
    target_language: str = ""
    target_code: str = ""
    stored: StoredResults = field(default_factory=StoredResults)
    # For each score by people that the run lacks, the reason.
    unrated: Mapping[str, str] = field(default_factory=dict)
    ratings: tuple[Rating, ...] = ()  # Rows of a rating campaign, which other files may continue.
    is_score_file: bool = False  # Score files lie beside outputs, and are seldom meant as runs.
    scoring: Scoring = Scoring.AS_IT_STANDS
    is_named: bool = True  # True if the user named the run, False if it was found in a folder.
    numbered_by_position: bool = False
    document: JsonObject | None = (
        None  # The whole harness file, if the reader was asked to keep it.
    )
    text_paths: Texts = ()  # The paths of nested text fields in a table, which were not read.
    # For each field that could not be read as a score, the reason.
    unread: Mapping[str, str] = field(default_factory=dict)
    uncut: "Uncut | None" = None  # The run's text before `--resegment` cut it.
    heeded: frozenset[Option] = frozenset()  # Each `--column` or `--rows` that its files matched.
    kept_rows: tuple[bool, ...] = ()  # For each row of its file, whether `--rows` kept it.
    n_closing_rows: int = 0  # Rows of sums or means at the end of its table, which were left out.
    # The costs that a harness recorded, summed over the entries and keyed by field.
    expenses: Mapping[str, float] = field(default_factory=dict)
    glossary: Glossary = ()
    is_keyed: bool = False  # True for a localisation file, which is matched by key or by source.
    spare_lines: int | None = None  # Plain text only: blank lines past the last entry.

    @property
    def where(self) -> str:
        """The run's file, or its id if it has no file, for use in error messages."""
        return self.provenance.where if self.provenance else self.run_id

    @property
    def is_plain_text(self) -> bool:
        return self.spare_lines is not None

    @property
    def has_ids(self) -> bool:
        return not self.is_plain_text and not self.numbered_by_position

    @property
    def given(self) -> RunKey:
        return self.provenance.given if self.provenance else RunKey()

    def placed(self, given: RunKey) -> "Run":
        """Return the run with the system, test set, repeat and languages that `given` specifies."""
        run = replace(self, provenance=self.provenance and replace(self.provenance, given=given))
        if given.test_set:
            run = replace(run, test_set=given.test_set, declares_test_set=True)
        if given.src or given.tgt:
            run = replace(run, source_language=given.src, target_code=given.tgt)
        if given.system:
            run = replace(run, run_id=given.system, name=given.system, traits={})
        return replace(run, repeat=given.repeat or self.repeat)

    @property
    def is_a_rated_reference(self) -> bool:
        """Whether the run is a copy of the reference that people rated along with the systems.

        Only people's scores of a reference mean anything.
        """
        human = self.provenance.options.human if self.provenance else ()
        is_rated = any(is_human(name, human) for name in self.entries.scores)
        return is_rated and is_reference(self.entries)

    def within(self, field: str, value: str) -> "Run":
        """Return the run with only the entries whose `field` has this value."""
        values = self.entries.fields.get(field, ())
        kept = [position for position, cell in enumerate(values) if cell == value]
        provenance = self.provenance and replace(
            self.provenance, options=replace(self.provenance.options, within=(field, value))
        )
        return replace(
            self,
            entries=self.entries.take(kept),
            provenance=provenance,
            stored=StoredResults(comet_model=self.stored.comet_model),
            numbered_by_position=False,
            spare_lines=None,
        )

    @property
    def named_scores(self) -> list[str]:
        """The names of the columns that the user gave the role of a score."""
        scores = self.entries.scores
        return [name for name in scores if scores[name].origin is Origin.NAMED]

    @property
    def given_outputs(self) -> Texts:
        """The outputs as the system wrote them, before any resegmentation."""
        return (self.uncut.outputs if self.uncut else self.entries).outputs or ()

    def with_column(self, name: str, column: ScoreColumn) -> "Run":
        """Return the run with this score column, dropping any score or stored total of its name."""
        totals = {key: total for key, total in self.stored.scores.items() if key != name}
        return replace(
            self,
            entries=replace(self.entries, scores={**self.entries.scores, name: column}),
            stored=replace(self.stored, scores=totals),
        )

    def scored_outputs(self) -> Texts:
        """Return the outputs for the text metrics, treating blanks and errors by `scoring`."""
        outputs = self.entries.outputs or ()
        if self.scoring is Scoring.OLD_HARNESS:
            return tuple(["EMPTY" if is_blank(output) else output for output in outputs])
        if self.scoring is Scoring.HARNESS and self.entries.errors:
            errored = zip(outputs, self.entries.errors, strict=False)
            return tuple(["" if error else output for output, error in errored])
        return outputs


def columns_named(name: str, runs: Iterable[Run]) -> list[ScoreColumn]:
    """Return the score column called `name` from each run that has one."""
    return [run.entries.scores[name] for run in runs if name in run.entries.scores]
