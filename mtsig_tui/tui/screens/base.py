"""What all screens have in common, and the small dialogs that they open."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.screen import ModalScreen, Screen
from textual.widget import Widget
from textual.widgets import Input, Label, Static

from mtsig_tui.data.model import Run
from mtsig_tui.errors import InputError
from mtsig_tui.tui import text
from mtsig_tui.tui.closing import ClosesOnce
from mtsig_tui.tui.keys import described_bindings, key
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.basics import labelled
from mtsig_tui.tui.widgets.row_list import Menu

_T = TypeVar("_T")


class Dialog(ModalScreen[_T | None], ClosesOnce[_T | None]):
    """Its result is None if the user backs out."""

    BINDINGS: ClassVar[list[BindingType]] = [key("escape", "close", "Close", "close")]

    def action_close(self) -> None:
        self.dismiss(None)


class ChooseDialog(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [key("enter,space", "choose", "Choose")]

    def __init__(
        self,
        title: str,
        options: Mapping[str, tuple[str, str]],
        current: str,
        details: Sequence[str] = (),
    ) -> None:
        """`options` gives each possible answer its label and a remark."""
        super().__init__()
        self._heading = title
        self._details = details
        self._answers = list(options)
        self._menu = Menu(list(options.values()), self._answers.index(current))

    def compose(self) -> ComposeResult:
        details = [Static(text.stacked(self._details), classes="details")] if self._details else []
        frame = Vertical(*details, self._menu, classes="dialog")
        frame.border_title = text.joined(self._heading)
        frame.border_subtitle = text.key_hints(("enter", "choose"), ("esc", "cancel"))
        yield frame

    def action_choose(self) -> None:
        self.dismiss(self._answers[self._menu.cursor])


class FormDialog(Dialog[_T]):
    """Some lines of text. It stays open until `accept` makes something of them."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("up", "app.focus_previous", "Move up"),
        key("down", "app.focus_next", "Move down"),
    ]

    def __init__(
        self,
        title: str,
        remark: str,
        fields: Mapping[str, str],
        accept: Callable[[Mapping[str, str]], _T],
    ) -> None:
        super().__init__()
        self._heading = title
        self._remark = remark
        self._inputs = {label: Input(value, compact=True) for label, value in fields.items()}
        self._accept = accept
        self._problem = Static(classes="problem")

    def compose(self) -> ComposeResult:
        rows = (Horizontal(Label(label), field) for label, field in self._inputs.items())
        remark = Static(text.styled(self._remark, text.MUTED), classes="remark")
        frame = Vertical(remark, *rows, self._problem, classes="dialog")
        frame.border_title = text.joined(self._heading)
        frame.border_subtitle = text.key_hints(
            ("↑↓", "move"), ("enter", "apply"), ("esc", "cancel")
        )
        yield frame

    def on_input_submitted(self) -> None:
        try:
            self.dismiss(
                self._accept({label: own.value.strip() for label, own in self._inputs.items()})
            )
        except InputError as error:
            self._problem.update(text.styled(error.message))


Terms = Sequence[tuple[str, str]]


class _Page(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("k", "scroll_up", "Scroll up"),
        key("j", "scroll_down", "Scroll down"),
        key("g", "scroll_home", "Go to the top"),
        key("G", "scroll_end", "Go to the end"),
    ]


class _Glossary(Widget):
    """Terms and their explanations, under headings. A widget for each would be slow to open."""

    def __init__(self, parts: Mapping[str, Terms]) -> None:
        super().__init__()
        self._parts = parts

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(list(self._lines(width)))

    def render(self) -> Content:
        return text.stacked(self._lines(self.size.width))

    def _lines(self, width: int) -> Iterator[Content]:
        for heading, terms in self._parts.items():
            if terms:
                yield from (Content(), text.styled(heading, "bold"))
            indent = max((len(term) for term, _ in terms), default=0) + text.GAP
            for term, meaning in terms:
                label = text.styled(term.ljust(indent), text.KEY)
                yield from labelled(label, text.styled(meaning), width)


class ReadingDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [key("q,question_mark,f1,w,enter", "close", "Close")]

    def __init__(self, title: str, parts: Mapping[str, Terms]) -> None:
        super().__init__()
        self._heading = title
        self._parts = parts

    def compose(self) -> ComposeResult:
        page = _Page(_Glossary(self._parts), classes="dialog")
        page.border_title = text.joined(self._heading)
        page.border_subtitle = text.key_hints(("↑↓", "scroll"), ("esc", "close"))
        yield page


def help_dialog(screen: Screen[None], guide: Mapping[str, str]) -> ReadingDialog:
    bindings = [active.binding for active in described_bindings(screen)]
    keys = [(str(binding.key_display), binding.tooltip) for binding in bindings]
    return ReadingDialog(
        "Help: the keys, then how to read this screen",
        {"Keys": keys, "How to read this screen": list(guide.items())},
    )


WIDE = 100  # From this many columns on, a screen is laid out more generously.


class FullScreen(ClosesOnce[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "app.focus_next", "Move to the next pane, to scroll it"),
        key("t", "app.toggle_dark", "Switch between dark and light"),
        key("question_mark,f1", "help", "Show the keys, and how to read this screen", "help"),
        key("q", "app.quit", "Quit", "quit"),
    ]
    GUIDE: ClassVar[dict[str, str]] = {}  # Terms on the screen, and what they mean.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @on(events.Compose)
    @on(events.Resize)
    def _class_by_width(self) -> None:
        """Textual's own breakpoints would come only after a first layout, in the wrong shape."""
        is_wide = self.app.size.width >= WIDE
        self.update_classes({"-wide": is_wide, "-narrow": not is_wide}, animate=False)

    def tell(self, message: str, severity: SeverityLevel = "information") -> None:
        self.app.clear_notifications()
        seconds = 10 if severity == "error" else 4
        self.notify(text.styled(message).plain, severity=severity, timeout=seconds, markup=False)

    def copy(self, noun: str, content: str) -> None:
        self.app.copy_to_clipboard(content)
        self.tell(f"Copied the {noun}, if this terminal allows it.")

    def tell_failure(self, message: str) -> None:
        self.tell(message, "error")

    def files_changed(self, paths: Collection[Path]) -> None:
        """Called on every screen, whether it is in view or not."""

    def runs_arrived(self, runs: Sequence[Run]) -> None:
        """Called on every screen too."""

    def findable(self) -> Iterable[tuple[str, Callable[[], object]]]:
        """What the palette offers beside the actions, and how to go to each."""
        return ()

    def action_help(self) -> None:
        self.app.push_screen(help_dialog(self, self.GUIDE))


@dataclass
class RatingWanted(Message):
    screen: FullScreen
    runs: Sequence[Run]


@dataclass
class OutputsWanted(Message):
    """Every system's, for one entry."""

    runs: Sequence[Run]
    entry_id: str


@dataclass
class AverageWanted(Message):
    screen: FullScreen
    runs: Sequence[Run]
    field: str
