"""One entry's texts, stacked, with the words that differ marked."""

import re
import sys
from collections.abc import Iterator

from textual.content import Content, Span

from mtsig_tui.runs.model import is_blank
from mtsig_tui.runs.pairing import Pairing
from mtsig_tui.tui import text
from mtsig_tui.tui.differences import differing_stretches
from mtsig_tui.tui.widgets.pane import Pane, excerpt, labelled


class EntryDetail(Pane):
    def show_entry(self, pairing: Pairing, entry: int, search: str, *, in_full: bool) -> None:
        """Unless `in_full`, long texts are cut so that the start of each is in view."""
        found = re.compile(re.escape(search) or "(?!)", re.IGNORECASE)
        texts = [
            labelled(label, content.highlight_regex(found, style="reverse"), self.text_width)
            for label, content in _texts(pairing, entry)
        ]
        room = self.content_size.height
        spacing = [Content()] * (in_full or sum(len(wrapped) + 1 for wrapped in texts) <= room)
        shares = _shares([len(wrapped) for wrapped in texts], sys.maxsize if in_full else room)
        lines: list[Content] = []
        for wrapped, share in zip(texts, shares, strict=True):
            lines += wrapped[:share]
            if share < len(wrapped):
                lines[-1] = text.joined(
                    lines[-1].truncate(self.text_width - 1), text.styled("…", text.KEY)
                )
            lines += spacing
        facts = [f"Entry {pairing.ids[entry]}"]
        facts += [
            f"{name} {values[entry]}" for name, values in pairing.fields.items() if values[entry]
        ]
        self.show(lines or ["These runs have scores but no text."], " · ".join(facts))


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
