"""How a result is shown, and where it is written. None of this changes a number."""

import re
from collections.abc import Mapping
from pathlib import Path

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.options.declaring import Group, Topic, option
from mtsig_tui.options.kinds import ByName, File, OneOf, Several, Switch, Text, Whole
from mtsig_tui.paths import real_path

FIGURES = ("gaps", "matrix", "curve")


class Style(Group):
    digits: Mapping[str, int] = option(
        {},
        ByName("[METRIC=]N", Whole(0, 9)),
        Topic.STYLING,
        "Decimals.",
        usually="enough to show every starred gap",
        is_harmless=True,
    )
    rename: Mapping[str, str] = option(
        {},
        ByName("OLD=NEW", Text(), needs_a_name=True),
        Topic.STYLING,
        "Show a system, a test set or a metric under another name.",
        is_harmless=True,
    )
    sort: str = option(
        "given",
        OneOf(["given", "score", "name"]),
        Topic.STYLING,
        "The order of a table's systems; score adds their ranks.",
        is_harmless=True,
    )
    layout: str | None = option(
        None,
        OneOf(["each", "one"]),
        Topic.STYLING,
        "one puts every metric into a single .tex or .md table, and a row for each system into a "
        ".csv.",
        usually="one for .tex, else each",
        is_harmless=True,
    )
    transpose: bool = option(
        False, Switch(), Topic.STYLING, "Put the test sets down the side.", is_harmless=True
    )
    caption: str = option(
        "", Text("TEXT"), Topic.STYLING, "The start of the table's caption.", is_harmless=True
    )
    label: str = option(
        "", Text("KEY"), Topic.STYLING, "The table's LaTeX label.", is_harmless=True
    )
    figure: str | None = option(
        None,
        OneOf(FIGURES),
        Topic.STYLING,
        "What a .pdf, .svg or .png shows.",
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
    """The command line's. In Python, the result has methods for these."""

    exports: tuple[Path, ...] = option(
        (),
        Several(File()),
        Topic.EXPORTING,
        "Write .json, .md, .tex, .csv, .html, or a figure as .pdf, .svg or .png; - is JSON on "
        "stdout. Repeat for several.",
        flag="export",
        is_for_python=False,
        is_everyday=True,
    )
    full: bool = option(
        False,
        Switch(),
        Topic.EXPORTING,
        "Print all that the exports have, such as each run's interval.",
        is_for_python=False,
        is_harmless=True,
    )
    save_scores: Path | None = option(
        None,
        File(),
        Topic.SCORING,
        "Write a model's or a function's per-entry scores as a .csv that --scores reads back.",
        is_for_python=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if path := self.save_scores:
            is_an_export = real_path(path) in map(real_path, self.exports)
            if is_an_export or path.suffix.lower() != ".csv":
                raise InputError(Option("save-scores", f"{path}"), ": name a .csv file of its own")
