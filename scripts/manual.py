"""The parts of the manual that are made from the product, so that they cannot drift."""

import re
import tempfile
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import click

from mtsig_tui import compare_table
from mtsig_tui.api.keywords import COMPARING as COMPARING_KEYWORDS
from mtsig_tui.api.keywords import GATING, STYLING
from mtsig_tui.cli.main import COMMANDS, mtsig
from mtsig_tui.demo.files import write_demo

ROOT = Path(__file__).parents[1]
COMPARING = {"mtsig", "significance", "compare", "table", "gate"}


def flags() -> str:
    commands = defaultdict(list)
    for name, command in {"mtsig": mtsig, **COMMANDS}.items():
        context = click.Context(command)
        options = [option for option in command.params if isinstance(option, click.Option)]
        for record in filter(None, (option.get_help_record(context) for option in options)):
            commands[" ".join(record[0].split()), " ".join(record[1].split())].append(name)
    rows = [
        (f"`{flag}`", purpose, "" if set(names) >= COMPARING else ", ".join(names))
        for (flag, purpose), names in sorted(
            commands.items(), key=lambda item: item[0][0].lstrip("-")
        )
    ]
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
    return "\n".join(
        ["| Flag | Does | Only in |", "|---|---|---|", *(f"| {line} |" for line in lines)]
    )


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
    """So that a type checker knows the keywords too."""
    own = {"references", "sources", "documents", "scores", "by"}  # Which take lists as well.
    takers = {
        "CompareKeywords": (COMPARING_KEYWORDS, {*own, "systems"}),
        "GateKeywords": (GATING, own - {"scores"}),
        "ReportKeywords": (COMPARING_KEYWORDS, {"n_bootstrap", "alpha", "seed"}),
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
    """Each as it should be."""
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
