"""What the palette offers: the screen's actions, what it lists, and the themes."""

from collections.abc import Callable, Iterator
from functools import partial
from inspect import isawaitable

from textual import events
from textual.app import ComposeResult
from textual.command import (
    CommandInput,
    CommandList,
    CommandPalette,
    DiscoveryHit,
    Hit,
    Hits,
    Provider,
    SearchIcon,
)
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import LoadingIndicator

from mtsig_tui.tui import text
from mtsig_tui.tui.closing import ClosesOnce
from mtsig_tui.tui.keys import described_bindings
from mtsig_tui.tui.screens.base import FullScreen

_PLACEHOLDER = "Search the actions, runs, metrics, test sets and themes"


class _Hits(CommandList):
    def on_click(self, click: events.Click) -> None:
        """A row stays on the screen for a moment after a new search has removed it."""
        if click.style.meta.get("option", 0) >= self.option_count:
            click.prevent_default().stop()


class Palette(CommandPalette, ClosesOnce[None]):
    def __init__(self) -> None:
        super().__init__([Actions])

    def compose(self) -> ComposeResult:
        with Vertical(id="--container"):
            with Horizontal(id="--input"):
                yield SearchIcon()
                yield CommandInput(placeholder=_PLACEHOLDER, select_on_focus=False)
            with Vertical(id="--results"):
                yield _Hits()
                yield LoadingIndicator()


class Actions(Provider):
    async def discover(self) -> Hits:
        for purpose, keys, run in self._commands():
            yield DiscoveryHit(_line(Content(purpose), keys), partial(self._run, run), purpose)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for purpose, keys, run in self._commands():
            if score := matcher.match(purpose):
                line = _line(matcher.highlight(purpose), keys)
                yield Hit(score, line, partial(self._run, run), purpose)

    async def _run(self, command: Callable[[], object]) -> None:
        if self.screen.is_active:  # A key typed ahead may have left it since the choice.
            result = command()
            if isawaitable(result):
                await result

    def _commands(self) -> Iterator[tuple[str, str, Callable[[], object]]]:
        for node, binding, *_ in described_bindings(self.screen):
            if binding.action != "command_palette":
                run = partial(self.app.run_action, binding.action, node)
                yield binding.tooltip, str(binding.key_display), run
        if isinstance(self.screen, FullScreen):
            yield from ((name, "", go) for name, go in self.screen.findable())
        for name in sorted(self.app.available_themes):
            yield f"Theme: {name}", "", partial(setattr, self.app, "theme", name)


def _line(purpose: Content, keys: str) -> Content:
    return text.joined(purpose, "  ", text.styled(keys, text.KEY))
