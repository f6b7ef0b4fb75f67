"""The options for reading the input files, and for choosing among their runs."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.options.declaring import Group, Topic, option
from mtsig_tui.options.kinds import FilePath, OneOf, Pairs, ScoreText, Several, Switch, Text
from mtsig_tui.paths import split_key
from mtsig_tui.phrases import matches
from mtsig_tui.records import replace

NO_FIELD = "-"
ALL_ROLES = (
    "output",
    "reference",
    "source",
    "id",
    "document",
    "system",
    "set",
    "repeat",
    "score",
    "winner",
    "post_edit",
    "terms",
)


class _Role(OneOf):
    """A column's role. The role `score` may carry a name, as in `score:fluency`."""

    def accept(self, value: Any) -> str:
        if isinstance(value, str) and re.fullmatch("score:.+", value):
            return value
        return super().accept(value)


class ReadOptions(Group):
    UNCOMPARED = ("without_references", "human", "asked_fields")

    references: tuple[Path, ...] = option(
        (),
        Several(FilePath()),
        Topic.READING,
        "The file of reference translations, with one segment on each line. Repeat the flag for "
        "several references.",
        flag="ref",
        is_everyday=True,
        is_harmless=True,
    )
    source: Path | None = option(
        None,
        FilePath(),
        Topic.READING,
        "The file of source texts, with one segment on each line.",
        keyword="sources",
        is_everyday=True,
        is_harmless=True,
    )
    documents: Path | None = option(
        None,
        FilePath(),
        Topic.READING,
        "A file that gives each segment's document, so that whole documents are resampled. Each "
        "line has a document id, or a domain, a tab and a document id.",
        flag="docs",
        is_everyday=True,
        is_harmless=True,
    )
    test_set: str | None = option(
        None,
        Text(),
        Topic.READING,
        "Download one of sacreBLEU's test sets, such as wmt22, and use its references, sources "
        "and documents.",
        short="-t",
    )
    language_pair: str | None = option(
        None,
        Text("SRC-TGT"),
        Topic.READING,
        "The language pair of --test-set, such as en-de. Not needed if a pattern names it.",
        short="-l",
    )
    scores: tuple[tuple[str, Path], ...] = option(
        (),
        Pairs("NAME=FILE", Text(), FilePath()),
        Topic.READING,
        "Test scores from a file too, which has a score for each segment. For example: "
        "'bleurt=scores/{system}.txt'.",
        is_harmless=True,
    )
    ratings: tuple[Path, ...] = option(
        (),
        Several(FilePath()),
        Topic.EXPLORING,
        "Test the blind ratings in this file, which `mtsig rate` wrote. Repeat the flag for "
        "several raters.",
        is_harmless=True,
    )
    plain_text: bool = option(
        False,
        Switch(),
        Topic.READING,
        "Read each line of the input files as one segment, even if it looks like JSON, tags, "
        "numbers or a table.",
        is_harmless=True,
    )
    encoding: str | None = option(
        None,
        Text(),
        Topic.READING,
        "The text encoding of all the input files, such as cp1252.",
        usually="UTF-8",
        is_harmless=True,
    )
    columns: tuple[tuple[str, str], ...] = option(
        (),
        Pairs("ROLE=FIELD", _Role(ALL_ROLES), Text()),
        Topic.READING,
        "Say what a column or field holds, as in output=mt. The roles are "
        f"{', '.join(ALL_ROLES)}. Give the field by its name, by its position from 1, or as a "
        "JMESPath expression. score:NAME=FIELD also names the score, and ROLE=- says that no "
        "field has the role.",
        flag="column",
        is_harmless=True,
    )
    rows: str | None = option(
        None,
        Text("PATH"),
        Topic.READING,
        "A JMESPath expression that chooses the rows of each file, such as '[?seed==`1`]', or "
        "that says where the rows are in a JSON file.",
        is_harmless=True,
    )
    missing: tuple[str, ...] = option(
        (),
        Several(ScoreText("VALUE")),
        Topic.READING,
        "Treat this value, such as -1, as a missing score and not as a real one.",
        is_harmless=True,
    )
    resegment: bool = option(
        False,
        Switch(),
        Topic.READING,
        "Cut the outputs into the same segments as the references. Use this if the outputs are "
        "whole documents or transcribed speech.",
        is_harmless=True,
    )

    glossary: Path | None = option(
        None,
        FilePath(),
        Topic.READING,
        "A table of source terms and their translations. It adds the metric terms, which is the "
        "share of those terms that the outputs use.",
        is_harmless=True,
    )
    post_edits: Path | None = option(
        None,
        FilePath("PATTERN"),
        Topic.READING,
        "Each system's outputs as a person corrected them, such as 'edited/{system}.txt'. They "
        "add the metrics hter and unedited.",
        is_harmless=True,
    )
    # The user does not set the fields below. mtsig derives them from other options.
    without_references: bool = False  # True if no metric needs references.
    human: tuple[str, ...] = ()  # The names of further columns that hold people's scores.
    asked_fields: tuple[str, ...] = ()  # The fields that the user's metric functions need.
    within: tuple[str, str] | None = None  # Keep only the entries with this (field, value).
    role: str = ""  # For a file that is not a run, what it is read as, such as "reference".

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.language_pair and not self.test_set:
            raise InputError(
                Option("language-pair"),
                " chooses a part of one of sacreBLEU's test sets, so it needs ",
                Option("test-set", "NAME"),
            )

    @property
    def has_references(self) -> bool:
        return bool(self.references or self.test_set)

    @property
    def can_score_text(self) -> bool:
        """Whether a file of translations alone could be scored, and so may be taken for a run."""
        has_text_to_match = self.has_references or self.post_edits or self.glossary
        return bool(has_text_to_match or self.without_references)

    @property
    def names_fields(self) -> bool:
        """Whether the user refers to fields, perhaps ones that a file's format would not read."""
        return bool(self.columns or self.rows or self.asked_fields)

    def with_paths(self, change: Callable[[Path], Path]) -> "ReadOptions":
        return replace(
            self,
            references=tuple(map(change, self.references)),
            source=self.source and change(self.source),
            documents=self.documents and change(self.documents),
            scores=tuple((name, change(path)) for name, path in self.scores),
            glossary=self.glossary and change(self.glossary),
            post_edits=self.post_edits and change(self.post_edits),
        )

    def without_set_files(self) -> "ReadOptions":
        return replace(
            self,
            references=(),
            source=None,
            documents=None,
            scores=(),
            glossary=None,
            post_edits=None,
        )

    @property
    def set_files(self) -> tuple[Path, ...]:
        """Every file or pattern that is read beside the runs, without any `::KEY`."""
        named = [*self.references, self.source, self.documents, self.glossary, self.post_edits]
        named += (path for _, path in self.scores)
        return tuple(split_key(path)[0] for path in named if path)


class Choice(Group):
    """The systems and test sets that the user chose. An empty tuple means all of them."""

    systems: tuple[str, ...] = option(
        (),
        Several(Text()),
        Topic.CHOOSING,
        "Compare only this system. Repeat the flag for several, in the order that you want.",
        flag="system",
        is_harmless=True,
    )
    test_sets: tuple[str, ...] = option(
        (),
        Several(Text()),
        Topic.CHOOSING,
        "Use only the test sets with this name, which may have a *, as in 'en-*'. Repeat the flag "
        "for several.",
        flag="set",
        keyword="sets",
        is_harmless=True,
    )
    average_by: str | None = option(
        None,
        Text("FIELD"),
        Topic.CHOOSING,
        "Split the test set by this field, such as domain, and test the average over the parts.",
        is_harmless=True,
    )

    def wants(self, test_set: str) -> bool:
        return not self.test_sets or any(matches(test_set, pattern) for pattern in self.test_sets)
