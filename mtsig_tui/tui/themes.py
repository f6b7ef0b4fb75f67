"""The dark and the light theme, and remembering which one the user chose."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path
from textual.theme import Theme

from mtsig_tui.paths import write_atomically

DARK = Theme(
    "mtsig-dark",
    primary="#58a6ff",
    secondary="#8b9bb4",
    accent="#f59e4c",
    success="#4cc38a",
    warning="#e3b341",
    error="#f47067",
    foreground="#dfe5ee",
    background="#12161d",
    surface="#1a2029",
    panel="#252d3a",
    variables={
        "text-primary": "#79b8ff",
        "text-accent": "#ffb93d",
        "text-success": "#50e070",
        "text-error": "#ff6b62",
    },
)
LIGHT = Theme(
    "mtsig-light",
    primary="#0b62c4",
    secondary="#5b687c",
    accent="#c2570c",
    success="#17804d",
    warning="#a36a00",
    error="#c62f2f",
    foreground="#1d232c",
    background="#fcfcfa",
    surface="#f1f2f0",
    panel="#e1e4e8",
    dark=False,
    variables={
        "text-primary": "#0b5cb8",
        "text-accent": "#b04c06",
        "text-success": "#0b7d1a",
        "text-warning": "#8a5a00",
    },
)


def remembered_theme() -> str:
    with suppress(OSError, UnicodeError):
        return _file().read_text(encoding="utf-8").strip()
    return DARK.name


def remember_theme(name: str) -> None:
    with suppress(OSError):  # A read-only home folder must not stop the app.
        _file().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_file(), f"{name}\n".encode(), durable=False)


def _file() -> Path:
    return user_config_path("mtsig") / "theme"
