"""The command palette. Textual's own can crash when keys come faster than its search."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import Screen
from textual.widgets import Input

from mtsig_tui.tui import text
from mtsig_tui.tui.keys import described_bindings, key
from mtsig_tui.tui.screens.dialog import Dialog
from mtsig_tui.tui.widgets.menu import Menu


@dataclass(frozen=True)
class Command:
    purpose: str
    keys: str
    run: Callable[[], object]


class PaletteDialog(Dialog[Command]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("up", "move(-1)", "Move up"),
        key("down", "move(1)", "Move down"),
    ]

    def __init__(self, screen: Screen[None]) -> None:
        """Offers every action that `screen` has now, and the themes."""
        super().__init__()
        app = screen.app
        self._commands = [
            Command(
                binding.tooltip,
                str(binding.key_display),
                partial(app.run_action, binding.action, node),
            )
            for node, binding, *_ in described_bindings(screen)
        ]
        self._commands += [
            Command(f"Theme: {name}", "", partial(setattr, app, "theme", name))
            for name in sorted(app.available_themes)
        ]
        self._offered = self._commands
        self._menu = Menu(
            [(command.purpose, command.keys) for command in self._commands], focusable=False
        )

    def compose(self) -> ComposeResult:
        frame = Vertical(Input(placeholder="search", compact=True), self._menu, classes="dialog")
        frame.border_title = "Commands"
        frame.border_subtitle = text.key_hints(("enter", "run"), ("esc", "cancel"))
        yield frame

    def on_input_changed(self, event: Input.Changed) -> None:
        words = event.value.casefold().split()
        self._offered = [
            command
            for command in self._commands
            if all(word in command.purpose.casefold() for word in words)
        ]
        self._menu.show([(command.purpose, command.keys) for command in self._offered])

    def on_input_submitted(self) -> None:
        if self._offered:
            self.finish(self._offered[self._menu.cursor])

    def action_move(self, step: int) -> None:
        self._menu.action_move(step)
