"""The parts of the manual that are made from the product, so that they cannot drift."""

import re
import tempfile
from contextlib import chdir
from pathlib import Path

import click

from mtsig_tui import compare_table
from mtsig_tui.api.keywords import COMPARING, GATING, STYLING
from mtsig_tui.cli.flags import section_of
from mtsig_tui.cli.main import COMMANDS
from mtsig_tui.demo.files import write_demo

ROOT = Path(__file__).parents[1]


def flags() -> str:
    """The flags of `mtsig significance`, under the headings that its help has."""
    command = COMMANDS["significance"]
    by_section: dict[str, list[str]] = {title: [] for title in command.SECTIONS}
    for option in command.params:
        if isinstance(option, click.Option) and not option.hidden:
            by_section[section_of(option)].append(f"`{max(option.opts, key=len)}`")
    rows = [f"| {title} | {' '.join(names)} |" for title, names in by_section.items() if names]
    return "\n".join(["| Topic | Flags |", "|---|---|", *rows])


def demo_table(figure: Path | None = None) -> str:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_demo(Path("demo"))
        table = compare_table(
            "demo/sets/out/{system}/{set}.txt", references="demo/sets/refs/{set}.txt"
        )
    if figure:
        table.export(figure)
    return table.styled(layout="one").to_markdown().strip()


def keyword_types() -> str:
    """The source of the `TypedDict`s that tell a type checker the API's keywords."""
    explicit = {"references", "sources", "documents", "scores", "by"}  # They also take lists.
    takers = {
        "CompareKeywords": (COMPARING, {*explicit, "systems"}),
        "GateKeywords": (GATING, explicit - {"scores"}),
        "ReportKeywords": (COMPARING, {"n_bootstrap", "alpha", "seed"}),
        "StyleKeywords": (STYLING, set()),
    }
    lines = []
    for name, (keywords, left_out) in takers.items():
        lines += ["", "", f"class {name}(TypedDict, total=False):"]
        lines += [
            f"    {keyword}: {declared.kind.annotation} | None".replace("'", '"')
            for keyword, declared in keywords.declared.items()
            if keyword not in left_out
        ]
    return "\n".join([*lines, "", ""])


def pages() -> dict[Path, str]:
    """The text that each file with a generated part should have."""
    parts = {
        ROOT / "docs/command-line.md": flags(),
        ROOT / "README.md": demo_table(),
        ROOT / "mtsig_tui/api/keyword_types.py": keyword_types(),
    }
    return {
        path: re.sub(
            r"(?s)(?<= -->\n).*?(?=(# )?<!-- end)",
            lambda _, new=part: f"{new}\n",
            path.read_text("utf-8"),
            count=1,
        )
        for path, part in parts.items()
    }


if __name__ == "__main__":
    demo_table(ROOT / "screenshots/gaps.svg")
    for page, text in pages().items():
        page.write_text(text, "utf-8")
