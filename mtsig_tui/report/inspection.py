"""Sentences and tables that show how mtsig reads a file, for the console and the app."""

import json
import math
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from mtsig_tui.data.model import Run, columns_named
from mtsig_tui.data.values import is_bookkeeping, is_count, is_well_known_score
from mtsig_tui.io.inspecting import Field, Inspection
from mtsig_tui.io.tables.roles import column_name
from mtsig_tui.messages import Message, Option, joined, without_prefix
from mtsig_tui.options.reading import ALL_ROLES
from mtsig_tui.phrases import counted, listed
from mtsig_tui.report.layout import Block, Cell, Examples, Row, Sentence, Table, cells

_A_NUMBER = "a number"
_FIRST_ENTRIES = 2
_LONGEST_EXAMPLES = 44
_LONGEST_LABEL = 30
_LONGEST_TEXT = 90


def inspection_blocks(found: Inspection) -> Iterator[Block]:
    yield Sentence(heading(found), bold=True)
    yield from map(Sentence, outcome(found))
    if found.fields:
        yield fields_table(found)
    if found.runs:
        yield first_entries(found.runs)
    yield from map(Sentence, advice(found))


def heading(found: Inspection) -> str:
    facts = [found.format or "unreadable"]
    if found.n_rows:
        facts.append(counted(found.n_rows, "row"))
    if found.rows_at:
        facts[-1] += f" at {found.rows_at}"
    return f"{found.path}: {', '.join(facts)}"


def outcome(found: Inspection) -> list[str]:
    """Return sentences on the runs that the file holds, or on why it would be refused."""
    if found.problem:
        return [Message("It would be refused: ", without_prefix(found.problem, f"{found.path}: "))]
    runs = found.runs
    if not runs:
        return []
    systems = list(dict.fromkeys(run.name for run in runs))
    sizes = sorted({len(run.entries) for run in runs})
    entries = counted(sizes[-1], "entry")
    if len(sizes) > 1:
        entries = f"{sizes[0]:,} to {entries}"
    lines = [f"{counted(len(systems), 'system')} ({listed(systems, 6)}), with {entries}."]
    if test_sets := listed(dict.fromkeys(run.test_set for run in runs if run.test_set), 8):
        lines.append(f"Test sets: {test_sets}.")
    if repeats := listed(dict.fromkeys(run.repeat for run in runs if run.repeat), 8):
        lines.append(f"Repeats: {repeats}.")
    if scores := listed(dict.fromkeys(name for run in runs for name in run.entries.scores), 8):
        lines.append(f"Numbers: {scores}.")
    return lines


def fields_table(found: Inspection) -> Table:
    rows = []
    for field in found.fields:
        use = Cell(", ".join(field.roles), bold=True)
        if not field.roles:
            use = Cell(_use_of(field, found.runs))
        examples = " | ".join(map(_as_text, field.examples))
        rows.append(Row(cells(field.path, use, _cut(examples, _LONGEST_EXAMPLES))))
    return Table("", ["Field", "Read as", "First values"], "lll", rows)


def _use_of(field: Field, runs: Sequence[Run]) -> str:
    """Return the "Read as" text for a field that has no role, such as "a score"."""
    name = column_name(field.path)
    if any(name == run.name.lower() for run in runs):
        return "a system"
    if any(name in run.unread for run in runs):
        return "ignored (unreadable cells)"
    numbers = {score for run in runs for score in run.entries.scores}
    is_a_number = not numbers.isdisjoint([name, f"stored_{name}"])
    if is_a_number and (is_count(name) or is_bookkeeping(name)):
        return "a count or a key"
    if is_a_number:
        return "a score" if is_well_known_score(name) else _A_NUMBER
    if any(name.removeprefix(run.name.lower()) != name for run in runs if run.entries.scores):
        return "a system's score"
    is_short = all(len(str(text)) < _LONGEST_LABEL for text in field.examples)
    if is_short and any(name in run.entries.fields for run in runs):
        return "a label, to slice by"
    return "–"


def first_entries(runs: Sequence[Run]) -> Examples:
    run = runs[0]
    entries = run.entries
    items = []
    for row in range(min(len(entries), _FIRST_ENTRIES)):
        texts = []
        if entries.sources:
            texts.append(("src", entries.sources[row]))
        if entries.references:
            texts += (("ref", text) for text in entries.references[row])
        if entries.outputs:
            texts.append(("out", entries.outputs[row]))
        scores = {
            name: column.values[row]
            for name, column in entries.scores.items()
            if not math.isnan(column.values[row])
        }
        facts = [
            f"Entry {entries.ids[row]}",
            *(f"{name} {value:g}" for name, value in scores.items()),
        ]
        if entries.documents:
            facts.insert(1, f"in {entries.documents[row]}")
        excerpts = [(label, _cut(text, _LONGEST_TEXT)) for label, text in texts]
        items.append((listed(facts, 6, " · "), excerpts))
    return Examples(f"The first entries of {run.name}", items)


def extreme_scores(runs: Sequence[Run]) -> dict[str, str]:
    """Return each score's lowest and highest value, mapped to a phrase on how often it occurs.

    These are the candidates for `--missing`, since a value that marks a failure lies at one end of
    its scale.
    """
    found = {}
    for name in dict.fromkeys(name for run in runs for name in run.entries.scores):
        values = (value for column in columns_named(name, runs) for value in column.values)
        counts = Counter(value for value in values if not math.isnan(value))
        if not counts:
            continue
        for value in (min(counts), max(counts)):
            found[f"{value:.15g}"] = f"{counted(counts[value], 'time')} in {name}"
    return found


def advice(found: Inspection) -> list[str]:
    """Return sentences on the options that would change how the file is read."""
    lines: list[str] = []
    if len(found.sheets) > 1:
        lines.append(f"Its sheets: {listed(found.sheets, 12)}. FILE::SHEET picks one.")
    if found.rows_at:
        lines.append(
            Message("Say where the rows are with ", Option("rows", shlex.quote(found.rows_at)), ".")
        )
    if found.fields:
        lines.append(
            Message(
                "Give a field a role with ",
                Option("column", _likely_role(found)),
                f". The roles: {', '.join(ALL_ROLES)}.",
            )
        )
    others = [Message(Option("encoding", "NAME"), " reads another encoding")]
    if any(run.entries.scores for run in found.runs):
        others.insert(
            0, Message(Option("missing", "VALUE"), " treats that value as a missing score")
        )
    elif not found.fields and "plain text" not in found.format:
        others.insert(0, Message(Option("plain-text"), " reads each line as a segment"))
    if any(run.entries.outputs and not run.entries.references for run in found.runs):
        others.insert(0, Message(Option("ref", "FILE"), " gives it references"))
    return [*lines, Message(joined(others, "; "), ".")]


def _likely_role(found: Inspection) -> str:
    """Return an example value for `--column`: a likely role for a field that has none yet."""
    has_outputs = any(run.entries.outputs for run in found.runs)
    for field in found.fields:
        if field.roles or found.problem:
            continue
        if _use_of(field, found.runs) == _A_NUMBER:
            return shlex.quote(f"score={field.path}")
        if not has_outputs and all(" " in str(text) for text in field.examples):
            return shlex.quote(f"output={field.path}")
    return "ROLE=FIELD"


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _cut(text: str, width: int) -> str:
    text = " ".join(text[: 4 * width].split())
    return text if len(text) <= width else f"{text[: width - 1]}…"
