"""The fields of a dialog that are not typed in: a list to tick, and a choice among a few values."""

from collections.abc import Collection, Mapping

from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from mtsig_tui.tui import text
from mtsig_tui.tui.widgets.row_list import RowList


class FieldChanged(Message):
    """The user has ticked a row, or chosen another value."""


class Ticks(RowList):
    heading_height = 0

    def __init__(self, labels: Mapping[str, str], ticked: Collection[str]) -> None:
        """`labels` has the label of each value that can be ticked."""
        super().__init__()
        self._labels = list(labels.items())
        self._ticked = set(ticked)

    @property
    def ticked(self) -> list[str]:
        """The ticked values, in the order of the list."""
        return [value for value, _ in self._labels if value in self._ticked]

    def on_mount(self) -> None:
        self.set_rows(len(self._labels))

    def draw_row(self, row: int, width: int) -> Content:
        value, label = self._labels[row]
        return text.joined("[x] " if value in self._ticked else "[ ] ", label)

    def row_clicked(self, x: int, *, twice: bool) -> None:
        self.do_pick()

    def do_pick(self) -> None:
        self._tick(self._ticked ^ {self._labels[self.cursor][0]})

    def do_pick_all(self) -> None:
        is_full = len(self.ticked) == len(self._labels)
        self._tick(set() if is_full else set(dict(self._labels)))

    def do_move(self, step: int) -> None:
        """Move the cursor; or, past the end of the list, go to the dialog's next field."""
        if 0 <= self.cursor + step < self.row_count:
            super().do_move(step)
        elif step < 0:
            self.screen.focus_previous()
        else:
            self.screen.focus_next()

    def _tick(self, values: set[str]) -> None:
        self._ticked = values
        self.refresh()
        self.post_message(FieldChanged())


class Switcher(Widget, can_focus=True):
    """One of several values, which the left and right arrows step through."""

    ALLOW_SELECT = False

    def __init__(self, labels: Mapping[str, str], value: str) -> None:
        super().__init__()
        self._labels = {**labels, value: labels.get(value, value)}
        self.value = value

    def render(self) -> Content:
        return text.joined("‹ ", self._labels[self.value], " ›")

    def do_sideways(self, step: int) -> None:
        values = list(self._labels)
        self.value = values[(values.index(self.value) + step) % len(values)]
        self.refresh()
        self.post_message(FieldChanged())

    def do_pick(self) -> None:
        self.do_sideways(1)

    def on_click(self) -> None:
        self.do_pick()
