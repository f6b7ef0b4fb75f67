"""What the user says about the input files, and which of their runs are wanted."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.options.declaring import Group, Topic, option
from mtsig_tui.options.kinds import File, OneOf, Pairs, ScoreText, Several, Switch, Text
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
    """A score may be given a name, as in `score:fluency`."""

    def accept(self, value: Any) -> str:
        if isinstance(value, str) and re.fullmatch("score:.+", value):
            return value
        return super().accept(value)


class ReadOptions(Group):
    UNCOMPARED = ("without_references", "human", "asked_fields")

    references: tuple[Path, ...] = option(
        (),
        Several(File()),
        Topic.READING,
        "References, one a line. Repeat for several.",
        flag="ref",
        is_everyday=True,
        is_harmless=True,
    )
    source: Path | None = option(
        None, File(), Topic.READING, "Sources, one a line.", keyword="sources", is_harmless=True
    )
    documents: Path | None = option(
        None,
        File(),
        Topic.READING,
        "A document id a line, or a domain, a tab and a document id.",
        flag="docs",
        is_harmless=True,
    )
    test_set: str | None = option(
        None,
        Text(),
        Topic.READING,
        "Take the references, sources and documents from this test set of sacreBLEU's, such as "
        "wmt22.",
        short="-t",
    )
    language_pair: str | None = option(
        None, Text("SRC-TGT"), Topic.READING, "Of that test set, unless a pattern says.", short="-l"
    )
    scores: tuple[tuple[str, Path], ...] = option(
        (),
        Pairs("NAME=FILE", Text(), File()),
        Topic.READING,
        "Per-entry scores to test beside the text, as in 'bleurt=scores/{system}.txt'.",
        is_harmless=True,
    )
    ratings: tuple[Path, ...] = option(
        (),
        Several(File()),
        Topic.EXPLORING,
        "Blind ratings from `mtsig rate`. Repeat for several raters.",
        is_harmless=True,
    )
    plain_text: bool = option(
        False,
        Switch(),
        Topic.READING,
        "Read every line as text, even if it looks like JSON, tags, numbers or cells.",
        is_harmless=True,
    )
    encoding: str | None = option(
        None, Text(), Topic.READING, "Of every input file.", usually="UTF-8", is_harmless=True
    )
    columns: tuple[tuple[str, str], ...] = option(
        (),
        Pairs("ROLE=FIELD", _Role(ALL_ROLES), Text()),
        Topic.READING,
        f"Which field is the {', '.join(ALL_ROLES)}: by its name, a JMESPath or its position from "
        "1. score:NAME=FIELD names a score, and ROLE=- says that no field has the role.",
        flag="column",
        is_harmless=True,
    )
    rows: str | None = option(
        None,
        Text("PATH"),
        Topic.READING,
        "Where the rows are, or which to keep, as a JMESPath.",
        is_harmless=True,
    )
    missing: tuple[str, ...] = option(
        (),
        Several(ScoreText("VALUE")),
        Topic.READING,
        "A score that stands for none, such as -1.",
        is_harmless=True,
    )
    resegment: bool = option(
        False,
        Switch(),
        Topic.READING,
        "Cut whole documents, or a stream of speech, into the references' segments.",
        is_harmless=True,
    )

    glossary: Path | None = option(
        None,
        File(),
        Topic.READING,
        "A table of source terms and their translations. It adds the metric terms, which is the "
        "share of those terms that the outputs use.",
        is_harmless=True,
    )
    post_edits: Path | None = option(
        None,
        File("PATTERN"),
        Topic.READING,
        "Each system's outputs as a person corrected them, such as 'edited/{system}.txt'. They "
        "add the metrics hter and unedited.",
        is_harmless=True,
    )
    # These follow from other options.
    without_references: bool = False  # No metric needs them.
    human: tuple[str, ...] = ()  # More names of people's scores.
    asked_fields: tuple[str, ...] = ()  # By the user's functions.
    within: tuple[str, str] | None = None  # A field, and the value whose entries alone are kept.
    role: str = ""  # What a file beside the runs is read for, such as "reference".

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.language_pair and not self.test_set:
            raise InputError(Option("language-pair"), " goes with ", Option("test-set", "NAME"))

    @property
    def has_references(self) -> bool:
        return bool(self.references or self.test_set)

    @property
    def can_score_text(self) -> bool:
        """Whether a file of bare translations could be scored, and so may be taken for a run."""
        has_yardstick = self.has_references or self.post_edits or self.glossary
        return bool(has_yardstick or self.without_references)

    @property
    def names_fields(self) -> bool:
        """Whether the user may mean fields that a file's format gives no role."""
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
    """Empty means all."""

    systems: tuple[str, ...] = option(
        (),
        Several(Text()),
        Topic.CHOOSING,
        "Compare only these systems. Repeat for several, in order.",
        flag="system",
        is_harmless=True,
    )
    test_sets: tuple[str, ...] = option(
        (),
        Several(Text()),
        Topic.CHOOSING,
        "Use only these test sets, as in 'en-*'. Repeat for several, in order.",
        flag="set",
        keyword="sets",
        is_harmless=True,
    )
    average_by: str | None = option(
        None,
        Text("FIELD"),
        Topic.CHOOSING,
        "Make a test set of each value of this field, such as domain, and test their average.",
        is_harmless=True,
    )

    def wants(self, test_set: str) -> bool:
        return not self.test_sets or any(matches(test_set, own) for own in self.test_sets)
