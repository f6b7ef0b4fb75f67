"""The small dialogs that any screen can open: to choose, to fill in, to read and to search."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Label, Static

from mtsig_tui.errors import InputError
from mtsig_tui.tui import text
from mtsig_tui.tui.widgets.basics import Bar, Item, Pane, labelled
from mtsig_tui.tui.widgets.row_list import Menu

_T = TypeVar("_T")
Terms = Sequence[tuple[str, str]]  # Each term with its explanation.


class Dialog(ModalScreen[None], Generic[_T]):
    """A question to the user. `then` is called with the answer, unless the user backs out."""

    ENTER = "choose"  # What the hint at the bottom says that Enter does.
    HINTS: ClassVar[Terms] = ()  # Further keys, and what each does.

    def __init__(self, title: str, then: Callable[[_T], object] | None = None) -> None:
        super().__init__()
        self._heading = title
        self._then = then
        self._problem = Static(classes="problem")

    def parts(self) -> ComposeResult:
        raise NotImplementedError

    def answer(self) -> _T:
        """The user's answer as it stands. An `InputError` is shown, and keeps the dialog open."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        hints = Bar()
        with Vertical(classes="dialog") as frame:
            frame.border_title = text.joined(self._heading)
            yield from self.parts()
            yield self._problem
            yield hints
        buttons = [hints.key_item("escape", "esc", "back")]
        if self.ENTER:
            buttons.insert(0, hints.key_item("enter", "enter", self.ENTER))
        hints.show([Item(text.key_hints(hint)) for hint in self.HINTS], buttons)

    def complain(self, problem: str) -> None:
        self._problem.update(text.styled(problem))
        self._problem.display = bool(problem)

    def close_with(self, answer: _T) -> None:
        self.dismiss()
        if self._then:
            self._then(answer)

    def do_enter(self) -> None:
        try:
            answer = self.answer()
        except InputError as error:
            self.complain(error.message)
        else:
            self.close_with(answer)

    def do_back(self) -> None:
        self.dismiss()

    def do_move(self, step: int) -> None:
        if step < 0:
            self.focus_previous()
        else:
            self.focus_next()

    def do_next_pane(self) -> None:
        self.focus_next()


class ChooseDialog(Dialog[str]):
    def __init__(
        self,
        title: str,
        options: Mapping[str, tuple[str, str]],
        then: Callable[[str], object],
        *,
        current: str = "",
        details: Sequence[Content | str] = (),
    ) -> None:
        """`options` gives each possible answer its label and a remark."""
        super().__init__(title, then)
        self._details = details
        self._answers = list(options)
        cursor = self._answers.index(current) if current in options else 0
        self._menu = Menu(list(options.values()), cursor)

    def parts(self) -> ComposeResult:
        if self._details:
            yield Static(text.stacked(self._details), classes="remark")
        yield self._menu

    def answer(self) -> str:
        return self._answers[self._menu.cursor]


class FormDialog(Dialog[_T]):
    """A dialog with text fields. `read` turns them into the answer, or raises an `InputError`."""

    ENTER = "apply"

    def __init__(
        self,
        title: str,
        remark: str,
        fields: Mapping[str, str],
        read: Callable[[Mapping[str, str]], _T],
        then: Callable[[_T], object],
    ) -> None:
        super().__init__(title, then)
        self._remark = remark
        self._inputs = {label: Input(value, compact=True) for label, value in fields.items()}
        self._read = read

    def parts(self) -> ComposeResult:
        yield Static(text.styled(self._remark, text.MUTED), classes="remark")
        for label, field in self._inputs.items():
            yield Horizontal(Label(label), field)

    def answer(self) -> _T:
        return self._read({label: field.value.strip() for label, field in self._inputs.items()})


class ReadingDialog(Dialog[None]):
    """A dialog that lists terms and their explanations under headings, as the help does."""

    ENTER = ""
    HINTS = (("↑↓", "scroll"),)

    def __init__(self, title: str, sections: Mapping[str, Terms]) -> None:
        super().__init__(title)
        self._sections = sections
        self._pane = Pane("page")

    def parts(self) -> ComposeResult:
        yield self._pane

    def answer(self) -> None:
        return None

    def do_quit(self) -> None:
        self.dismiss()

    def on_pane_resized(self) -> None:
        lines: list[Content] = []
        for heading, terms in self._sections.items():
            indent = max((cell_len(term) for term, _ in terms), default=0) + text.GAP
            if terms:
                lines += [Content(), text.styled(heading, "bold")]
            for term, meaning in terms:
                label = text.fitted(text.styled(term, text.KEY), indent)
                lines += labelled(label, text.styled(meaning), self._pane.text_width)
        self._pane.show(lines[1:])


class Findable(NamedTuple):
    """An action, a run, a metric or a test set that the palette offers."""

    label: str
    go: Callable[[], object]
    remark: str = ""


class Palette(Dialog[Findable]):
    HINTS = (("↑↓", "move"),)

    def __init__(self, offered: Sequence[Findable]) -> None:
        super().__init__("Find an action, a run, a metric or a test set", lambda found: found.go())
        self._offered = offered
        self._found = list(offered)
        self._input = Input(placeholder="Type a few letters, such as curve", compact=True)
        self._menu = Menu([(each.label, each.remark) for each in offered], focusable=False)

    def parts(self) -> ComposeResult:
        yield from (self._input, self._menu)

    def on_input_changed(self) -> None:
        words = self._input.value.casefold().split()
        self._found = [
            each for each in self._offered if text.has_all_words(each.label.casefold(), words)
        ]
        starts = [re.compile(rf"(?<!\w){re.escape(word)}", re.IGNORECASE) for word in words]
        self._found.sort(key=lambda each: not all(start.search(each.label) for start in starts))
        self._menu.show([(each.label, each.remark) for each in self._found])
        self.complain("")

    def do_move(self, step: int) -> None:
        self._menu.do_move(step)

    def do_page(self, step: int) -> None:
        self._menu.do_page(step)

    def answer(self) -> Findable:
        if not self._found:
            raise InputError("Nothing has these words. Try fewer letters.")
        return self._found[self._menu.cursor]
