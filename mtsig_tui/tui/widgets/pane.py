"""Text in a frame."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from mtsig_tui.present.safety import visible
from mtsig_tui.tui.text import joined, stacked

_MOST_CHARACTERS = 4000  # Wrapping more than this at every keystroke would be felt.


class Pane(VerticalScroll):
    """Scrolls with the mouse, or with the arrows once Tab has given it the focus."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._text = Static(markup=False)
        self._shown = Content()

    @property
    def text_width(self) -> int:
        """The scrollbar's column is kept free, so that its coming never rewraps the text."""
        return self.content_size.width - 1

    def compose(self) -> ComposeResult:
        yield self._text

    def show(self, lines: Iterable[Content | str], title: Content | str = "") -> None:
        self.border_title = joined(title)
        content = stacked(lines)
        if not content.is_same(self._shown):
            self._shown = content
            self._text.update(content)
            self.scroll_home(animate=False, immediate=True)


def excerpt(text: str, most: int = _MOST_CHARACTERS) -> str:
    rest = len(text) - most
    return visible(text if rest <= 0 else f"{text[:most]}… ({rest:,} more characters)")


def labelled(label: Content, text: Content, width: int) -> list[Content]:
    """`text` wrapped to hang beside its label."""
    indent = label.cell_length
    lines = text.wrap(max(width - indent, 8)) or [Content()]
    return [joined(" " * indent if n else label, line) for n, line in enumerate(lines)]
