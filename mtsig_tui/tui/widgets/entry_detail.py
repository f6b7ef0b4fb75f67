"""One entry's texts, stacked, with the words that differ marked."""

import re
from collections.abc import Iterator

from textual.content import Content, Span

from mtsig_tui.runs.model import is_blank
from mtsig_tui.runs.pairing import Pairing
from mtsig_tui.tui import text
from mtsig_tui.tui.differences import differing_stretches
from mtsig_tui.tui.widgets.pane import Pane, excerpt, labelled


class EntryDetail(Pane):
    def show_entry(self, pairing: Pairing, entry: int, search: str) -> None:
        lines: list[Content] = []
        # The scrollbar's column is always kept free, so that its coming never rewraps the text.
        width = self.content_size.width - 1
        is_roomy = self.content_size.height >= 14
        for label, content in _texts(pairing, entry):
            if search:
                content = content.highlight_regex(
                    re.compile(re.escape(search), re.I), style="reverse"
                )
            lines += [*labelled(label, content, width), *[Content()] * is_roomy]
        facts = [f"Entry {pairing.ids[entry]}"]
        facts += [f"{name} {own[entry]}" for name, own in pairing.fields.items() if own[entry]]
        self.show(lines or ["These runs have scores but no text."], " · ".join(facts))


def _texts(pairing: Pairing, entry: int) -> Iterator[tuple[Content, Content]]:
    if pairing.sources:
        yield text.styled("src  ", text.MUTED), Content(excerpt(pairing.sources[entry]))
    for reference in pairing.references[entry] if pairing.references else ():
        yield text.styled("ref  ", text.MUTED), Content(excerpt(reference))
    runs = [run.entries for run in pairing.runs]
    outputs = [excerpt(own.outputs[entry]) if own.outputs else "" for own in runs]
    for side, own, output, stretches in zip(
        "AB", runs, outputs, differing_stretches(*outputs), strict=True
    ):
        colour = text.SIDES[side]
        label = text.joined(text.styled(f" {side} ", f"bold reverse {colour}"), "  ")
        marked = Content(output, [Span(*stretch, f"underline {colour}") for stretch in stretches])
        if own.outputs:
            yield label, text.styled("(blank)", text.PROVISIONAL) if is_blank(output) else marked
        if own.errors and own.errors[entry]:
            yield text.styled("err  ", text.BAD), text.styled(excerpt(own.errors[entry]), text.BAD)
