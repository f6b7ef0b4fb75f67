"""Key bindings, each described once for the key bar, the help and the command palette."""

from typing import Any

from textual.binding import ActiveBinding, Binding
from textual.screen import Screen

_OBVIOUS = ("Move", "Go to", "Quit")
_SPELLINGS = {
    "escape": "esc",
    "question_mark": "?",
    "slash": "/",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


def key(keys: str, action: str, purpose: str, hint: str = "", *, priority: bool = False) -> Binding:
    """`purpose` is for the help and the palette. A `hint` also puts the key on the key bar."""
    spelling = " ".join(_SPELLINGS.get(name, name) for name in keys.split(","))
    return Binding(
        keys,
        action,
        description=hint or purpose,
        show=bool(hint),
        key_display=spelling,
        priority=priority,
        tooltip=purpose,
    )


def described_bindings(screen: Screen[Any]) -> list[ActiveBinding]:
    """One for each action that works on the screen right now, the focused widget's first."""
    by_action: dict[str, ActiveBinding] = {}
    for active in screen.active_bindings.values():
        if active.enabled and active.binding.tooltip:
            by_action.setdefault(active.binding.action, active)
    # The keys that need no telling come last.
    return sorted(by_action.values(), key=lambda own: own.binding.tooltip.startswith(_OBVIOUS))
