"""The options for how a result is shown and where it is written. None changes a number."""

import re
from collections.abc import Mapping
from pathlib import Path

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.options.declaring import Group, Topic, option
from mtsig_tui.options.kinds import ByName, FilePath, OneOf, Several, Switch, Text, Whole
from mtsig_tui.paths import real_path

FIGURES = ("gaps", "matrix", "curve")


class Style(Group):
    digits: Mapping[str, int] = option(
        {},
        ByName("[METRIC=]N", Whole(0, 9)),
        Topic.STYLING,
        "The number of decimals to show, for every metric or for the one that is named.",
        usually="enough to tell every significant gap from zero",
        is_harmless=True,
    )
    rename: Mapping[str, str] = option(
        {},
        ByName("OLD=NEW", Text(), needs_a_name=True),
        Topic.STYLING,
        "Show a system, a test set or a metric under another name. Repeat the flag for several.",
        is_harmless=True,
    )
    sort: str = option(
        "given",
        OneOf(["given", "score", "name"]),
        Topic.STYLING,
        "The order of the systems in a table. score puts the best first, and adds a column of "
        "ranks.",
        is_harmless=True,
    )
    layout: str | None = option(
        None,
        OneOf(["each", "one"]),
        Topic.STYLING,
        "The layout of an export. one puts all the metrics into a single table, and each gives "
        "every metric its own tables.",
        usually="one for .tex, else each",
        is_harmless=True,
    )
    transpose: bool = option(
        False,
        Switch(),
        Topic.STYLING,
        "In a table, make the test sets the rows and the systems the columns.",
        is_harmless=True,
    )
    caption: str = option(
        "",
        Text("TEXT"),
        Topic.STYLING,
        "Your own first sentence for the caption of an exported table.",
        is_harmless=True,
    )
    label: str = option(
        "", Text("KEY"), Topic.STYLING, "The LaTeX label of an exported table.", is_harmless=True
    )
    figure: str | None = option(
        None,
        OneOf(FIGURES),
        Topic.STYLING,
        "What an exported figure shows: the gaps with their intervals, a matrix of who beats "
        "whom, or a curve over training steps.",
        usually="gaps, or curve if there are steps",
        is_harmless=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(name.strip() for name in self.rename.values()):
            raise InputError(Option("rename"), " needs a new name for each old one")
        if not re.fullmatch(r"[\w:./-]*", self.label, re.ASCII):
            raise InputError(Option("label"), " takes only letters, digits and : . / _ -")


class Output(Group):
    """The command line's output options. In Python, `Result` has methods instead."""

    exports: tuple[Path, ...] = option(
        (),
        Several(FilePath()),
        Topic.EXPORTING,
        "Write the result to this file. Its suffix chooses the format: .tex, .md, .html, .csv, "
        ".json, or a figure as .pdf, .svg or .png. With -, JSON is printed. Repeat the flag for "
        "several files.",
        flag="export",
        is_for_python=False,
        is_everyday=True,
    )
    full: bool = option(
        False,
        Switch(),
        Topic.EXPORTING,
        "Print all the details, such as the confidence interval of each system's score.",
        is_for_python=False,
        is_harmless=True,
    )
    save_scores: Path | None = option(
        None,
        FilePath(),
        Topic.SCORING,
        "Save the segment scores of a model, an LLM or a function in this .csv file, which "
        "--scores can read later.",
        is_for_python=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if path := self.save_scores:
            is_an_export = real_path(path) in map(real_path, self.exports)
            if is_an_export or path.suffix.lower() != ".csv":
                raise InputError(
                    Option("save-scores", f"{path}"),
                    ": the name must end in .csv, and must differ from that of any export",
                )
