"""One entry's texts, with the differences, the faults and the post-edits marked in them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from textual.content import Content, Span

from mtsig_tui.analysis.results.comparison import CloseUp
from mtsig_tui.analysis.results.findings import TopEntry
from mtsig_tui.data.model import is_blank
from mtsig_tui.data.scores import ErrorSpan
from mtsig_tui.phrases import listed
from mtsig_tui.report.faults import described_fault
from mtsig_tui.tui import text
from mtsig_tui.tui.differences import differing_stretches
from mtsig_tui.tui.widgets.basics import excerpt, labelled

_LONGEST_WORD = 12
_NO_LABEL = Content("     ")
_LOST = "bold on $warning 35%"
LabelledText = tuple[Content, Content]


def entry_texts(
    near: CloseUp, entry: int, title_of: Callable[[str], str]
) -> Iterator[LabelledText]:
    """The source, the references and each run's output. `title_of` gives a metric's title."""
    pairing = near.pairing
    faults = near.faults.known_at(entry)
    lost = [f.detail for f in chain(*faults) if f.kind in ("markup", "numbers")]
    known = [("src", pairing.sources[entry])] if pairing.sources else []
    known += (("ref", reference) for reference in pairing.references_of(entry))
    for name, words in known:
        marked = Content(excerpt(words))
        for piece in lost:
            marked = marked.highlight_regex(re.escape(piece), style=_LOST)
        yield _label(name), marked

    runs = [run.entries for run in pairing.runs]
    outputs = [excerpt(entries.outputs[entry]) if entries.outputs else "" for entries in runs]
    for number, (label, output) in enumerate(_marked_outputs(outputs)):
        entries = runs[number]
        remarks = [described_fault(*fault) for fault in faults[number]]
        remarks = [f"Fault: {remark}." for remark in remarks]
        if near.missed_terms and (missed := near.missed_terms[number][entry]):
            remarks.append(f"Missing terms: {listed(' / '.join(t.targets) for t in missed)}.")
        for name, column in entries.scores.items():
            if column.spans and (errors := column.spans[entry]):
                output = _with_errors(output, errors)
                remarks.append(f"{title_of(name)}: {_kinds_of(errors)}")
        edit = excerpt(entries.post_edits[entry]) if entries.post_edits else ""
        removed, added = differing_stretches(output.plain, edit) if edit else ([], [])
        for stretch in removed:
            output = output.stylize("strike", *stretch)
        if entries.outputs:
            yield (
                label,
                text.styled("(blank)", text.PROVISIONAL) if is_blank(output.plain) else output,
            )
        if edit:
            yield (
                _label("edit"),
                Content(edit, [Span(*each, f"bold {text.GOOD}") for each in added]),
            )
        if remarks:
            yield _NO_LABEL, text.styled(" ".join(remarks), text.WARNING)
        if entries.errors and entries.errors[entry]:
            yield (
                text.styled("err  ", text.BAD),
                text.styled(excerpt(entries.errors[entry]), text.BAD),
            )


def _label(name: str) -> Content:
    return text.styled(name.ljust(_NO_LABEL.cell_length), text.MUTED)


def _marked_outputs(outputs: Sequence[str]) -> Iterator[LabelledText]:
    """The outputs of one run or of two. Words that only one of two has are underlined."""
    if len(outputs) == 1:
        yield _label("out"), Content(outputs[0])
        return
    for side, output, stretches in zip("AB", outputs, differing_stretches(*outputs), strict=True):
        colour = text.SIDES[side]
        label = text.joined(text.styled(f" {side} ", f"bold reverse {colour}"), "  ")
        yield label, Content(output, [Span(*each, f"underline {colour}") for each in stretches])


def _with_errors(output: Content, errors: Iterable[ErrorSpan]) -> Content:
    for error in errors:
        if place := error.place_in(output.plain):
            colour = "$error" if error.severity == "major" else "$warning"
            output = output.stylize(f"bold on {colour} 30%", *place)
    return output


def _kinds_of(errors: Iterable[ErrorSpan]) -> str:
    kinds = Counter(f"{error.severity} {error.category}".strip() for error in errors)
    return ", ".join(kind + text.times(count) for kind, count in kinds.items())


def favouring_lines(
    top: Sequence[TopEntry], labels: Sequence[str], width: int, each_side: int = 3
) -> list[Content]:
    """The entries that most favour A and B in turn, with a line for each output."""
    for_a = [entry for entry in top if entry.favours == "A"][:each_side]
    for_b = [entry for entry in top if entry.favours == "B"][:each_side]
    lines = []
    for entry in filter(None, chain.from_iterable(zip_longest(for_a, for_b))):
        label = labels["AB".index(entry.favours)]
        heading = text.styled(f"Entry {entry.entry_id} favours {label}", text.SIDES[entry.favours])
        lines.append(text.fitted(heading, width))
        outputs = [excerpt(entry.output_a), excerpt(entry.output_b)]
        if any(outputs):
            lines += fitted_texts(list(_marked_outputs(outputs)), width, 2)
    return lines


def fitted_texts(
    texts: Sequence[LabelledText], width: int, height: int, marked: str = "(?!)"
) -> list[Content]:
    """The texts on at most `height` lines, with the regular expression `marked` highlighted.

    A text that does not fit is cut down to the part that is marked, or where the outputs differ.
    """
    found = re.compile(marked)
    labels = [label for label, _ in texts]
    contents = [content.highlight_regex(found, style="reverse") for _, content in texts]
    wrapped_texts = [labelled(*row, width) for row in zip(labels, contents, strict=True)]
    heights = list(map(len, wrapped_texts))
    spacing = [Content()] if sum(heights) + len(heights) <= height else []
    places = _places_of_interest(contents, found)
    dots = text.styled("…", text.KEY)
    lines: list[Content] = []
    for label, content, wrapped, share, place in zip(
        labels, contents, wrapped_texts, _shares(heights, height), places, strict=True
    ):
        if start := _start(content.plain, place, share / len(wrapped)):
            wrapped = labelled(label, text.joined(dots, content[start:]), width)
        lines += wrapped[:share]
        if share < len(wrapped):
            lines[-1] = text.joined(lines[-1].truncate(max(width - 1, 1)), dots)
        lines += spacing
    return lines


def _places_of_interest(texts: Sequence[Content], marked: re.Pattern[str]) -> list[float]:
    """For each text, where the mark or else the first difference is, as a share of its length."""
    marks = []
    for content in texts:
        found = marked.search(content.plain)
        marks.append(found.start() / len(content) if found else None)
    differences = (
        span.start / len(content)
        for content in texts
        for span in content.spans
        if str(span.style).startswith("underline")
    )
    usual = next((mark for mark in marks if mark is not None), min(differences, default=0.0))
    return [usual if mark is None else mark for mark in marks]


def _start(content: str, place: float, in_view: float) -> int:
    """Where to begin, so that `place` is shown if only the share `in_view` of the text fits."""
    if in_view >= 1 or place < in_view / 2:
        return 0
    start = int(min(place - in_view / 4, 1 - in_view * 3 / 4) * len(content))
    return content.rfind(" ", max(start - _LONGEST_WORD, 0), start) + 1 or start


def _shares(heights: list[int], room: int) -> list[int]:
    """How many lines each text gets. Lines are taken from the longest texts until all fit."""
    shares = [min(height, room) for height in heights]
    while sum(shares) > max(room, len(shares)):
        shares[shares.index(max(shares))] -= 1
    return [max(share, 1) for share in shares]
