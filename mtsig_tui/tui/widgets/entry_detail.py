"""One entry's texts, stacked, with the words that differ marked."""

import re
import sys
from collections.abc import Iterator, Sequence

from textual.content import Content, Span
from textual.message import Message

from mtsig_tui.comparison.result import CloseUp
from mtsig_tui.metrics.names import FAULTS
from mtsig_tui.runs.model import is_blank
from mtsig_tui.runs.pairing import Pairing
from mtsig_tui.tui import text
from mtsig_tui.tui.differences import differing_stretches
from mtsig_tui.tui.widgets.pane import Pane, excerpt, labelled

_LONGEST_WORD = 12


class EntryDetail(Pane):
    class Resized(Message):
        """The texts are wrapped and cut to fit, so they must be shown again."""

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def show_entry(self, near: CloseUp, entry: int, marked: str, *, in_full: bool) -> None:
        """Unless `in_full`, long texts are cut down to the part that is marked, or that differs."""
        pairing, found = near.pairing, re.compile(marked)
        rows = list(_texts(pairing, entry))
        labels = [label for label, _ in rows]
        contents = [content.highlight_regex(found, style="reverse") for _, content in rows]
        texts = [labelled(*row, self.text_width) for row in zip(labels, contents, strict=True)]
        room = self.content_size.height
        spacing = [Content()] * (in_full or sum(len(wrapped) + 1 for wrapped in texts) <= room)
        shares = _shares([len(wrapped) for wrapped in texts], sys.maxsize if in_full else room)
        lines: list[Content] = []
        places = _places_of_interest(contents, found)
        for label, content, wrapped, share, place in zip(
            labels, contents, texts, shares, places, strict=True
        ):
            if start := _start(content.plain, place, share / len(wrapped)):
                rest = text.joined(text.styled("…", text.KEY), content[start:])
                wrapped = labelled(label, rest, self.text_width)
            lines += wrapped[:share]
            if share < len(wrapped):
                lines[-1] = text.joined(
                    lines[-1].truncate(self.text_width - 1), text.styled("…", text.KEY)
                )
            lines += spacing
        faults = zip("AB", near.faults.known_at(entry), strict=False)
        facts = [f"Entry {pairing.ids[entry]}"]
        facts += [f"{side}: {FAULTS[kind].lower()}" for side, kind in faults if kind]
        facts += [
            f"{name} {values[entry]}" for name, values in pairing.fields.items() if values[entry]
        ]
        self.show(lines or ["These runs have scores but no text."], " · ".join(facts))


def _places_of_interest(texts: Sequence[Content], marked: re.Pattern[str]) -> list[float]:
    """In each text, as a share of its length: the mark, or else the outputs' first difference."""
    marks = [found and found.start() / len(t) for t in texts for found in [marked.search(t.plain)]]
    differences = (
        span.start / len(content)
        for content in texts
        for span in content.spans
        if str(span.style).startswith("underline")
    )
    usual = next((mark for mark in marks if mark is not None), min(differences, default=0.0))
    return [usual if mark is None else mark for mark in marks]


def _start(content: str, place: float, in_view: float) -> int:
    """Where to begin a text of which this share fits, so that the place is in view."""
    if in_view >= 1 or place < in_view / 2:
        return 0
    start = int(min(place - in_view / 4, 1 - in_view * 3 / 4) * len(content))
    return content.rfind(" ", max(start - _LONGEST_WORD, 0), start) + 1 or start


def _shares(heights: list[int], room: int) -> list[int]:
    """Take lines from the longest texts, and from the source before the outputs, until all fit."""
    shares = [min(height, room) for height in heights]
    while sum(shares) > max(room, len(shares)):
        shares[shares.index(max(shares))] -= 1
    return [max(share, 1) for share in shares]


def _texts(pairing: Pairing, entry: int) -> Iterator[tuple[Content, Content]]:
    if pairing.sources:
        yield text.styled("src  ", text.MUTED), Content(excerpt(pairing.sources[entry]))
    for reference in pairing.references[entry] if pairing.references else ():
        yield text.styled("ref  ", text.MUTED), Content(excerpt(reference))
    runs = [run.entries for run in pairing.runs]
    outputs = [excerpt(entries.outputs[entry]) if entries.outputs else "" for entries in runs]
    for side, entries, output, stretches in zip(
        "AB", runs, outputs, differing_stretches(*outputs), strict=True
    ):
        colour = text.SIDES[side]
        label = text.joined(text.styled(f" {side} ", f"bold reverse {colour}"), "  ")
        marked = Content(output, [Span(*stretch, f"underline {colour}") for stretch in stretches])
        if entries.outputs:
            yield label, text.styled("(blank)", text.PROVISIONAL) if is_blank(output) else marked
        if entries.errors and entries.errors[entry]:
            yield (
                text.styled("err  ", text.BAD),
                text.styled(excerpt(entries.errors[entry]), text.BAD),
            )
