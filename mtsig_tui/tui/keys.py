"""The one table of everything that the user can do, and of the keys that do it.

A screen or a widget offers the action `name` by having a method `do_name`. It may also have a
property `can_name`, which says whether the action applies now, and an attribute `name_hint`, which
replaces the action's word on the key bar. The focused widget is asked first, then its parents.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from textual.screen import Screen

from mtsig_tui.records import Record


class Action(Record):
    name: str
    keys: str  # With commas between them. An action without a key is found in the palette.
    purpose: str
    hint: str = ""  # Its word on the key bar, if it is shown there.
    argument: int | None = None

    @property
    def spelled_keys(self) -> list[str]:
        return [_SPELLINGS.get(key, key) for key in self.keys.split(",") if key]


_SPELLINGS = {
    "escape": "esc",
    "question_mark": "?",
    "slash": "/",
    "plus": "+",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "pgup",
    "pagedown": "pgdn",
}
MOVING = "Moving"
GROUPS = {
    "Going in and out": [
        Action("enter", "enter", "Open what is highlighted or picked", "open"),
        Action("back", "escape", "Go back, or cancel what is being computed", "back"),
        *(Action("number", str(n), f"Choose what is numbered {n}", "", n) for n in (1, 2, 3, 4, 0)),
    ],
    "The list of runs": [
        Action("pick", "space", "Pick or unpick this row", "pick"),
        Action("baseline", "b", "Make this system the baseline, or undo that", "baseline"),
        Action("table", "t,T", "Make the table of systems by test sets", "table"),
        Action("pick_all", "a", "Pick every run on this test set, or unpick them", "all"),
        Action("pool", "p", "Pool seeds or checkpoints as one system, or undo that", "pool"),
        Action("roles", "i", "Say what this file is, and what its columns are", "file's role"),
        Action("curve", "", "Show the curve of a training job's checkpoints"),
        Action("alone", "", "Open this run by itself, with its worst entries first"),
        Action("open", "ctrl+o", "Open another folder, or a pattern of files"),
        Action("save", "ctrl+s", "Save the folder's settings in mtsig.toml, to share them"),
    ],
    "A result": [
        Action("kind", "f", "Show the next kind of entries, such as those with faults", "kind"),
        Action("field", "d", "Divide the test set into slices by the next field", "next field"),
        Action("choose", "v", "Choose the systems and the test sets of a table", "choose"),
        Action("metric", "c", "Choose the metric that is shown", "metric"),
        Action("swap", "x", "Swap the systems A and B", "swap"),
        Action("rate", "r", "Rate the outputs of two systems yourself, blind", "rate"),
        Action("export", "e", "Export a table, a figure, a report or the data", "export"),
        Action("copy", "y", "Copy the verdict, or the highlighted entry"),
        Action("warnings", "w", "Read the warnings, the notes and the signatures"),
        Action("direction", "", "Say whether higher or lower is better on the metric in view"),
        Action("average", "", "Average over domains, or over another field's values"),
        Action("group", "", "Group a table's test sets, and test each group's average"),
        Action("choices", "", "Show which system to choose for each test set of a table"),
        Action("transpose", "", "Export a table with the test sets down the side"),
        Action("matrix", "", "Export a ranking as a figure of who beats whom"),
        Action("agreement", "", "Show how far each metric agrees with people's scores"),
    ],
    "Blind rating": [
        Action("skip", "n", "Skip this entry for now", "skip"),
        Action("undo", "u", "Take back the last answer", "undo"),
        Action("reference", "", "Show or hide the reference while rating"),
    ],
    "Most screens": [
        Action("search", "slash", "Search the list", "search"),
        Action("sort", "o", "Sort the list in the next order", "sort"),
        Action(
            "settings", "s", "Change the test method, the metrics and other settings", "settings"
        ),
        Action("add", "plus", "Add a metric: a trained model, or an LLM as the judge"),
        Action("refresh", "ctrl+r,f5", "Read the files again"),
        Action("theme", "", "Switch between the dark and the light theme"),
        Action("palette", "ctrl+p", "Find any action, run, metric or test set", "more"),
        Action("help", "question_mark,f1", "Show the help for this screen", "help"),
        Action("quit", "q", "Quit", "quit"),
    ],
    MOVING: [
        Action("move", "up,k", "Move up", "", -1),
        Action("move", "down,j", "Move down", "", 1),
        Action("sideways", "left,h", "Move left", "", -1),
        Action("sideways", "right,l", "Move right", "", 1),
        Action("page", "pageup", "Move up a page", "", -1),
        Action("page", "pagedown", "Move down a page", "", 1),
        Action("first", "g,home", "Move to the first row"),
        Action("last", "G,end", "Move to the last row"),
        Action("next_pane", "tab", "Move to the next pane, to scroll it"),
    ],
}
ACTIONS = list(chain.from_iterable(GROUPS.values()))
BY_KEY = {key: action for action in ACTIONS for key in action.keys.split(",") if key}


def handler_of(action: Action, screen: Screen[Any]) -> object | None:
    """The widget or the screen that would carry out the action now; None if nothing would."""
    for node in (screen.focused or screen).ancestors_with_self:
        if hasattr(node, f"do_{action.name}") and getattr(node, f"can_{action.name}", True):
            numbers = getattr(node, "NUMBERS", ())
            return node if action.name != "number" or action.argument in numbers else None
    return None


def perform(action: Action, screen: Screen[Any]) -> bool:
    """Carry out the action if it applies now, and say whether it did."""
    handler = handler_of(action, screen)
    if handler is not None:
        arguments = [] if action.argument is None else [action.argument]
        getattr(handler, f"do_{action.name}")(*arguments)
    return handler is not None


def hints_on(screen: Screen[Any]) -> Iterator[tuple[Action, str]]:
    """The actions that belong on the key bar now, each with the word that is shown for it."""
    for action in ACTIONS:
        handler = handler_of(action, screen)
        if handler is not None and (hint := getattr(handler, f"{action.name}_hint", action.hint)):
            yield action, hint
