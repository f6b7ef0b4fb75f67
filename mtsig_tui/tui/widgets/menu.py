"""A short list of labels, each with a remark."""

from collections.abc import Sequence

from textual.content import Content

from mtsig_tui.tui import text
from mtsig_tui.tui.widgets.row_list import RowList


class Menu(RowList):
    heading_height = 0

    def __init__(
        self, options: Sequence[tuple[str, str]], cursor: int = 0, *, focusable: bool = True
    ) -> None:
        super().__init__()
        self.can_focus = focusable
        self._options = options
        self.cursor = cursor

    def on_mount(self) -> None:
        self.show(self._options, self.cursor)

    def show(self, options: Sequence[tuple[str, str]], cursor: int = 0) -> None:
        self._options = options
        self._label_width = text.column_widths([("", ""), *options])[0]
        self.set_rows(len(options), cursor)

    def draw_row(self, row: int, width: int) -> Content:
        label, remark = self._options[row]
        widths = [min(self._label_width, width), text.width_left(width, [self._label_width])]
        return text.columns([label, text.styled(remark, text.MUTED)], widths, "ll")
