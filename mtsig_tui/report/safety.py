"""Making users' text safe to display, and shortening names to fit."""

import codecs
import re
from collections.abc import Sequence
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

_VISIBLE = {
    **{point: 0x2400 + point for point in range(0x20)},  # Unicode's pictures of the controls.
    0x7F: 0x2421,
    # The other control characters, the marks that change the text's direction, and surrogates.
    **dict.fromkeys([*range(0x80, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD),
    **dict.fromkeys(range(0xD800, 0xE000), 0xFFFD),
    **dict.fromkeys([0x2028, 0x2029], 0x2424),
}
# One character each, so that columns stay aligned.
_STAND_INS = {
    **dict(zip("Δα−–·…→▸←◂↑↓●○▲▼±", "da--..>><<^v*o^v~", strict=True)),
    **dict.fromkeys("─━╌▔▁╸╺", "-"),
    **dict.fromkeys("│┊┃├┤▌▐▏▕", "|"),
    **dict.fromkeys("╭╮╰╯┼", "+"),
    **dict.fromkeys("▂▃▄▅▆▇█◆", "#"),
    "░": ":",
}


def visible(text: str) -> str:
    """Return the text on one line, with control characters replaced by visible symbols.

    No character of the result can command a terminal. Use it for display only.
    """
    return text if text.isprintable() else text.translate(_VISIBLE)


def stand_in_errors() -> str:
    """Register an encoding error handler that writes ASCII stand-ins, and return its name.

    It is for terminals that cannot show characters such as Δ.
    """
    codecs.register_error("mtsig", _stand_in)
    return "mtsig"


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    characters = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(character, "?") for character in characters), error.end


def shortened(names: Sequence[str], width: int) -> list[str]:
    """Return the names cut to `width`, dropping their shared prefix or suffix first.

    Names are left wider than `width` if cutting them would make two the same.
    """
    names = list(map(visible, names))
    if len(set(names)) > 1 and max(map(cell_len, names)) > width:
        prefix = re.sub(r"[^\W_]*$", "", commonprefix(names))
        reversed_rests = [name[len(prefix) :][::-1] for name in names]
        common_suffix = commonprefix(reversed_rests)[::-1]
        suffix = re.sub(r"^[^\W_]*", "", common_suffix)
        if len(prefix) > 3:
            room = max(width - max(cell_len(name[len(prefix) :]) for name in names) - 1, 0)
            kept = set_cell_size(prefix, room).rstrip() if room > 3 else ""
            names = [f"{kept}…{name[len(prefix) :]}" for name in names]
        if len(suffix) > 3 and max(map(cell_len, names)) > width:
            names = [f"{name[: -len(suffix)]}…" for name in names]
    cut = [elided(name, width) for name in names]
    return cut if len(set(cut)) == len(set(names)) else names


def elided(name: str, width: int) -> str:
    """Return the name cut to `width` in the middle, since names tend to differ at their ends."""
    name = visible(name)
    if cell_len(name) <= width:
        return name
    tail_width = max(width - 1, 0) // 2
    head = set_cell_size(name, max(width - 1 - tail_width, 0))
    tail = set_cell_size(name[::-1], tail_width)[::-1]
    return f"{head}…{tail}"
