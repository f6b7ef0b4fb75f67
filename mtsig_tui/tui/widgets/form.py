"""Form fields that leave Enter, up and down to their form."""

from collections.abc import Mapping
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from mtsig_tui.present.safety import elided
from mtsig_tui.tui import text
from mtsig_tui.tui.keys import key


class Choice(Widget, can_focus=True):
    """One of a few values."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        key("left,h", "turn(-1)", "The value before"),
        key("right,l,space", "turn(1)", "The next value"),
    ]

    class Changed(Message):
        pass

    def __init__(self, labels: Mapping[str, str], value: str, id: str) -> None:
        super().__init__(id=id)
        self._labels = {**labels, value: labels.get(value, value)}
        self.value = value

    def render(self) -> Content:
        label = elided(self._labels[self.value], max(self.size.width - 4, 1))
        return text.joined(text.styled("◂ ", text.MUTED), label, text.styled(" ▸", text.MUTED))

    def action_turn(self, step: int) -> None:
        values = list(self._labels)
        self.value = values[(values.index(self.value) + step) % len(values)]
        self.refresh()
        self.post_message(self.Changed())

    def on_click(self, event: events.Click) -> None:
        self.action_turn(-1 if event.x < 2 else 1)


class Tick(Widget, can_focus=True):
    """On or off. Textual's own checkbox shows the difference by colour alone."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [key("space,left,right", "flip", "Tick or untick")]

    class Changed(Message):
        pass

    def __init__(self, label: str, value: bool) -> None:
        super().__init__()
        self._label = label
        self.value = value

    def render(self) -> Content:
        label = elided(self._label, max(self.size.width - 4, 1))
        return text.styled(
            f"[x] {label}" if self.value else f"[ ] {label}", "" if self.value else text.MUTED
        )

    def action_flip(self) -> None:
        self.value = not self.value
        self.refresh()
        self.post_message(self.Changed())

    def on_click(self) -> None:
        self.action_flip()
